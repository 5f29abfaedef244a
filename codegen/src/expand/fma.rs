//! A multiply and add with one rounding, on a CPU that has no such instruction.

use adlc_ir::{Op, Type};

use super::lanes::by_halves_if_wide;
use super::term::Term;

const FRACTION_BITS: i64 = 52;
const INFINITY: i64 = 0x7ff << FRACTION_BITS;

pub(super) fn expand<'a>(a: Term<'a>, b: Term<'a>, c: Term<'a>) -> Option<Term<'a>> {
    match a.ty() {
        Type::F64 => Some(double(a, b, c)),
        ty if ty.lane() == Type::F32 => Some(by_halves_if_wide([a, b, c], single)),
        _ => None,
    }
}

/// The product of two singles is exact as a double. Rounding the sum to odd makes the second rounding harmless.
fn single(operands: [Term; 3]) -> Term {
    let [a, b, c] = operands.map(|x| x.convert(Op::FloatCast, Type::F64));
    let product = a * b;
    let sum = product + c;
    let part = sum - product;
    let error = (product - (sum - part)) + (c - part);
    let toward_zero = sum.bits() + (sum.bits() ^ error.bits()).sign();
    let inexact = error.float(0.0).lt(error.unary(Op::Abs));
    inexact.select((toward_zero | 1).view(Type::F64), sum).convert(Op::FloatCast, Type::F32)
}

/// An integer of 128 bits.
#[derive(Clone, Copy)]
struct Wide<'a> {
    high: Term<'a>,
    low: Term<'a>,
}

/// 1 if `condition` holds, and otherwise 0.
fn one_if(condition: Term) -> Term {
    condition.convert(Op::ZExt, Type::I64)
}

/// A right shift that sets the lowest bit if it drops any, which is all that rounding needs of them.
fn sticky_shift<'a>(x: Term<'a>, count: Term<'a>) -> Term<'a> {
    x.shr(count) | one_if(x.shr(count).shl(count).differs(x))
}

impl<'a> Wide<'a> {
    fn choose(condition: Term<'a>, then: Self, otherwise: Self) -> Self {
        Self { high: condition.select(then.high, otherwise.high), low: condition.select(then.low, otherwise.low) }
    }

    fn plus(self, other: Self) -> Self {
        let low = self.low + other.low;
        Self { high: self.high + other.high + one_if(low.lt_u(self.low)), low }
    }

    fn negated_if(self, condition: Term<'a>) -> Self {
        Self::choose(condition, Self { high: -self.high - one_if(self.low.differs(0)), low: -self.low }, self)
    }

    /// As [`sticky_shift`], by up to 127 bits. Scalar shifts take their count modulo 64.
    fn sticky_shift(self, count: Term<'a>) -> Self {
        let by_word = Self { high: count.int(0), low: self.high | one_if(self.low.differs(0)) };
        let Self { high, low } = Self::choose(count.lt(64), self, by_word);
        Self { high: high.shr(count), low: high.shl(1).shl(!count) | sticky_shift(low, count) }
    }

    /// The leading 63 bits of a positive number, sticky, and how far the number moved left to give them.
    fn normalise(self) -> (Term<'a>, Term<'a>) {
        let is_small = self.high.equals(0) & !self.low.lt(0);
        let Self { high, low } = Self::choose(is_small, Self { high: self.low, low: self.low.int(0) }, self);
        let count = high.unary(Op::Clz) - 1;
        let leading = high.shl(count) | low.shr(1).shr(!count) | one_if(low.shl(count).differs(0));
        (leading, count + one_if(is_small).shl(6))
    }
}

/// The significand of a finite magnitude other than zero, with its leading one at bit 62, and its biased exponent.
fn unpack(magnitude: Term) -> (Term, Term) {
    let exponent = magnitude.shr(FRACTION_BITS).max(1);
    let significand = magnitude - (exponent - 1).shl(FRACTION_BITS);
    let count = significand.unary(Op::Clz) - 1;
    (significand.shl(count), exponent - count + 10)
}

/// Adds the exact product in integers, without a branch.
fn double<'a>(a: Term<'a>, b: Term<'a>, c: Term<'a>) -> Term<'a> {
    let magnitudes = [a, b, c].map(|x| x.bits() & i64::MAX);
    let [(ma, ea), (mb, eb), (mc, ec)] = magnitudes.map(unpack);
    // Both terms are scaled so that bit 124 has the weight that their exponent gives.
    let product = Wide { high: ma.binary(Op::MulHighU, mb), low: ma * mb };
    let addend = Wide { high: mc.shr(2), low: mc.int(0) };
    let (product_exponent, product_sign) = (ea + eb - 1023, a.bits() ^ b.bits());

    let addend_leads = product_exponent.lt(ec);
    let distance = (product_exponent - ec).unary(Op::Abs).min(127);
    let trailing = Wide::choose(addend_leads, product, addend).sticky_shift(distance);
    let sum = Wide::choose(addend_leads, addend, product).plus(trailing.negated_if((product_sign ^ c.bits()).lt(0)));
    let sign = (addend_leads.select(c.bits(), product_sign) ^ sum.high) & i64::MIN;
    let (significand, moved) = sum.negated_if(sum.high.lt(0)).normalise();
    let rounded = round(significand, product_exponent.max(ec) + 2 - moved) | sign;
    let general = (sum.high | sum.low).differs(0).select(rounded, 0).view(Type::F64);

    // With a zero, an infinity or a NaN among the operands, at most one of the two steps rounds.
    let [a_regular, b_regular, c_regular] = magnitudes.map(|magnitude| (magnitude - 1).lt_u(INFINITY - 1));
    let special_addend = magnitudes[2].equals(0).select(a * b, c);
    (a_regular & b_regular).select(c_regular.select(general, special_addend), a * b + c)
}

/// The magnitude nearest to a significand with its leading one at bit 62.
fn round<'a>(significand: Term<'a>, exponent: Term<'a>) -> Term<'a> {
    let bits = sticky_shift(significand, (exponent.int(1) - exponent).max(0).min(63));
    let nearest_even = (bits + 0x1ff + (bits.shr(10) & 1)).shr(10);
    ((exponent.max(1).min(0x7ff) - 1).shl(FRACTION_BITS) + nearest_even).min_u(INFINITY)
}
