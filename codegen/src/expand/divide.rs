//! Integer quotients and remainders, which are total in the IR and never trap.
//!
//! A divisor that is the same for many dividends becomes a multiplication by its scaled reciprocal.

use adlc_arch::Target;
use adlc_ir::{Function, Op, Type, Value};

use super::expander::Expander;
use super::lanes::{by_halves_if_wide, in_double_lanes};
use super::term::Term;

/// `Div`, `Rem`, `DivU` or `RemU` of two scalars, for a divisor that is the same many times over. The nodes that find
/// its reciprocal depend on it alone, and cost about one division.
///
/// A vector needs no such call: the `Splat` of its divisor says as much.
pub fn divide_by_invariant(f: &mut Function, target: &Target, op: Op, dividend: Value, divisor: Value) -> Value {
    let cx = Expander::new(f, target);
    let divisor = cx.term(divisor);
    divide(op, cx.term(dividend), divisor, Some(divisor)).expect("any type divides by an invariant").value
}

pub(super) fn expand<'a>(op: Op, a: Term<'a>, b: Term<'a>) -> Option<Term<'a>> {
    divide(op, a, b, b.operand_of(Op::Splat))
}

/// `invariant` is `b` as a scalar, if its reciprocal is worth finding.
fn divide<'a>(op: Op, a: Term<'a>, b: Term<'a>, invariant: Option<Term<'a>>) -> Option<Term<'a>> {
    let ty = a.ty();
    let signed = matches!(op, Op::Div | Op::Rem);
    let wants_remainder = matches!(op, Op::Rem | Op::RemU);
    if ty.is_vector() && ty.lane() == Type::I8 && b.as_int().is_none_or(|divisor| divisor.count_ones() != 1) {
        return Some(in_double_lanes([a, b], signed, |[a, b]| a.binary(op, b)));
    }
    let quotient = match (b.as_int(), invariant) {
        (Some(0), _) => return Some(b),
        (Some(divisor), _) if wants_remainder && divisor > 0 && divisor.count_ones() == 1 => {
            let truncates = signed && !a.is_never_negative();
            return Some(if truncates {
                a - (toward_zero(a, divisor.ilog2().into()) & -divisor)
            } else {
                a & (divisor - 1)
            });
        }
        (Some(divisor), _) if !signed || divisor > 0 && a.is_never_negative() => {
            unsigned_by_constant(a, divisor as u64 & ty.max_unsigned())
        }
        (Some(divisor), _) => signed_by_constant(a, divisor),
        (_, Some(divisor)) if signed && ty == Type::I32 => int_by_invariant(a, divisor),
        (_, Some(divisor)) if signed => signed_by_invariant(a, divisor),
        (_, Some(divisor)) => unsigned_by_invariant(a, divisor),
        _ if ty.is_scalar() => return Some(scalar(signed, wants_remainder, a, b)),
        _ if ty.lane() == Type::I16 => in_double_lanes([a, b], signed, |[a, b]| through_floats(true, a, b)),
        _ if ty.lane() == Type::I32 => through_floats(signed, a, b),
        _ => return None,
    };
    Some(if wants_remainder { a - quotient * b } else { quotient })
}

/// The hardware's division, by 1 in place of a divisor that could trap.
fn scalar<'a>(signed: bool, wants_remainder: bool, a: Term<'a>, b: Term<'a>) -> Term<'a> {
    let range = b.range();
    let may_overflow = signed && range.min < 0 && a.range().min == a.ty().min_signed();
    let is_risky = || if may_overflow { (b + 1).lt_u(2) } else { b.equals(0) };
    let safe = if range.min > 0 { b } else { is_risky().select(b.int(1), b) };
    let quotient = || a.binary(if signed { Op::Quotient } else { Op::QuotientU }, safe);
    let operands = [a.value, b.value];
    if !wants_remainder {
        a.cx.last_division.set(operands);
        if may_overflow { is_risky().select(-a, quotient()) } else { quotient() }
    } else if a.cx.last_division.get() == operands {
        a - quotient() * safe
    } else {
        a.binary(if signed { Op::Remainder } else { Op::RemainderU }, safe)
    }
}

/// A float quotient truncates to the integer one whenever the float holds the operands exactly.
fn through_floats<'a>(signed: bool, a: Term<'a>, b: Term<'a>) -> Term<'a> {
    let range = a.range().union(b.range());
    let signed = signed || range.min >= 0;
    let (to_float, to_int) =
        if signed { (Op::IntToFloat, Op::FloatToIntOrMin) } else { (Op::UIntToFloat, Op::FloatToUInt) };
    let divide = |[a, b]: [Term<'a>; 2], float| {
        (a.convert(to_float, float) / b.convert(to_float, float)).convert(to_int, Type::I32)
    };
    if signed && range.fits_signed(24) {
        divide([a, b], Type::F32)
    } else {
        by_halves_if_wide([a, b], |operands| divide(operands, Type::F64))
    }
}

/// `a`, raised where it is negative so that dropping `bits` low bits rounds toward zero.
fn toward_zero(a: Term, bits: i64) -> Term {
    match bits {
        0 => a,
        1 => a + a.shr(a.lane_bits() - 1),
        _ => a + a.sign().shr(a.lane_bits() - bits),
    }
}

/// The multiplier and the least `shift` from `first_shift` on such that `n * multiplier >> shift` is `n / divisor` for
/// each `n` up to `limit`, and one less than the truncated quotient for each negative `n` down to `-limit - 1`.
/// The divisor is no power of two, and less than 2^63.
fn reciprocal(divisor: u64, limit: u64, first_shift: u32) -> (u128, u32) {
    let divisor = u128::from(divisor);
    let candidate = |shift: u32| ((1 << shift) / divisor + 1, shift);
    let is_exact = |&(multiplier, shift): &(u128, u32)| {
        let excess = multiplier * divisor - (1 << shift);
        excess * (u128::from(limit) + 1) <= 1 << shift
    };
    (first_shift..).map(candidate).find(is_exact).expect("the excess is less than the divisor")
}

fn signed_by_constant(a: Term, divisor: i64) -> Term {
    let (ty, magnitude) = (a.ty(), divisor.unsigned_abs());
    let quotient = if magnitude.is_power_of_two() {
        let bits = magnitude.ilog2().into();
        toward_zero(a, bits).sar(bits)
    } else {
        let (multiplier, shift) = reciprocal(magnitude, ty.max_signed() as u64, ty.lane_bits());
        let floor = if ty == Type::I32 {
            (a.convert(Op::SExt, Type::I64) * multiplier as i64).sar(i64::from(shift)).convert(Op::Trunc, ty)
        } else {
            let high = a.binary(Op::MulHigh, multiplier as i64);
            let reads_as_negative = multiplier > ty.max_signed() as u128;
            (if reads_as_negative { high + a } else { high }).sar(i64::from(shift - ty.lane_bits()))
        };
        floor - a.sign()
    };
    if divisor < 0 { -quotient } else { quotient }
}

fn unsigned_by_constant(a: Term, divisor: u64) -> Term {
    let ty = a.ty();
    if divisor.is_power_of_two() {
        return a.shr(i64::from(divisor.ilog2()));
    }
    if divisor > ty.max_signed() as u64 {
        return a.lt_u(divisor as i64).select(a.int(0), 1);
    }
    let range = a.range();
    let limit = if range.min >= 0 { range.max as u64 } else { ty.max_unsigned() };
    let (multiplier, shift) = reciprocal(divisor, limit, ty.lane_bits());
    let fits = multiplier <= ty.max_unsigned().into();
    if fits && ty == Type::I32 {
        return (a.convert(Op::ZExt, Type::I64) * multiplier as i64).shr(i64::from(shift)).convert(Op::Trunc, ty);
    }
    let (high, shift) = (a.binary(Op::MulHighU, multiplier as i64), i64::from(shift - ty.lane_bits()));
    // The multiplier's extra bit adds `a`, which is done by halves so that it cannot overflow.
    if fits { high.shr(shift) } else { ((a - high).shr(1) + high).shr(shift - 1) }
}

/// `numerator * 2^bits / divisor` for a numerator less than the divisor, both unsigned values of `bits` bits in an i64.
fn scaled_quotient<'a>(numerator: Term<'a>, divisor: Term<'a>, bits: i64) -> Term<'a> {
    if bits == 64 {
        numerator.binary(Op::QuotientWide, divisor)
    } else {
        numerator.shl(bits).binary(Op::QuotientU, divisor)
    }
}

/// The least `n` with `2^n >= x`, for an unsigned i64 other than zero.
fn ceiling_log2(x: Term) -> Term {
    x.int(64) - (x - 1).unary(Op::Clz)
}

/// The multiplier, less `2^bits`, lies between `-2^(bits - 1)` and 1, which leaves no case to branch on.
fn signed_by_invariant<'a>(a: Term<'a>, divisor: Term<'a>) -> Term<'a> {
    let ty = a.ty();
    let divisor = divisor.convert(Op::SExt, Type::I64);
    let magnitude = divisor.unary(Op::Abs).max_u(1);
    let shift = ceiling_log2(magnitude).max(1) - 1;
    // For a magnitude of 1 the quotient is 2^bits, which wraps to that of a zero numerator.
    let numerator = magnitude.equals(1).select(shift, shift.int(1).shl(shift));
    let multiplier = scaled_quotient(numerator, magnitude, a.lane_bits()) + 1;
    let (floor, negative) = ((a.binary(Op::MulHigh, multiplier.spread(ty)) + a).sar(shift.spread(ty)), a.sign());
    if ty.is_vector() && a.cx.target.has_masks() {
        return divisor.spread(ty).lt(0).select(negative - floor, floor - negative);
    }
    let (quotient, sign) = (floor - negative, divisor.sign().spread(ty));
    a.cx.try_emit(Op::MulSign, ty, &[quotient, divisor.spread(ty)]).unwrap_or_else(|| (quotient ^ sign) - sign)
}

/// With 30 bits to spare, the multiplier can carry the sign, and needs no shift.
fn int_by_invariant<'a>(a: Term<'a>, divisor: Term<'a>) -> Term<'a> {
    let divisor = divisor.convert(Op::SExt, Type::I64);
    let magnitude = divisor.int(1 << 62).binary(Op::QuotientU, divisor.unary(Op::Abs).max_u(1)) + 1;
    let multiplier = (magnitude ^ divisor.sign()) - divisor.sign();
    let floor = a.convert(Op::SExt, Type::I64).shl(2).binary(Op::MulHigh, multiplier);
    (floor - floor.sign()).convert(Op::Trunc, Type::I32)
}

fn unsigned_by_invariant<'a>(a: Term<'a>, divisor: Term<'a>) -> Term<'a> {
    let ty = a.ty();
    let divisor = divisor.convert(Op::ZExt, Type::I64).max_u(1);
    let log = ceiling_log2(divisor);
    let (first_shift, second_shift) = (log.min(1), log.max(1) - 1);
    let power = log.int(1).shl(first_shift).shl(second_shift);
    let multiplier = scaled_quotient(power - divisor, divisor, a.lane_bits()) + 1;
    let high = a.binary(Op::MulHighU, multiplier.spread(ty));
    ((a - high).shr(first_shift.spread(ty)) + high).shr(second_shift.spread(ty))
}

/// Whether the scalar `divisor` divides each lane of `a`, as a condition of the type `result`.
///
/// Multiplying by the inverse of the divisor's odd part, and rotating its zeros away, permutes the integers. That takes
/// each multiple to its quotient, so every other number falls outside the range of quotients.
pub(super) fn is_multiple<'a>(signed: bool, a: Term<'a>, divisor: Term<'a>, result: Type) -> Term<'a> {
    let (cx, ty) = (a.cx, a.ty());
    let wide = divisor.convert(if signed { Op::SExt } else { Op::ZExt }, Type::I64);
    let magnitude = if signed { wide.unary(Op::Abs) } else { wide }.max_u(1);
    let zeros = magnitude.unary(Op::Ctz);
    let odd = magnitude.shr(zeros);
    if odd.as_int() == Some(1) {
        return cx.emit(Op::Eq, result, &[a & (magnitude - 1).spread(ty), a.int(0)]);
    }
    // The first guess is right in five bits, and each step of Newton's doubles them.
    let inverse = (2..ty.lane_bits().ilog2()).fold((odd * 3) ^ 2, |guess, _| guess * (odd.int(2) - odd * guess));
    let greatest = odd.int(if signed { ty.max_signed() } else { ty.max_unsigned() as i64 });
    let positive = greatest.binary(Op::QuotientU, magnitude);
    let negative = if signed { positive + odd.equals(1).convert(Op::ZExt, Type::I64) } else { odd.int(0) };
    let shifted = a * inverse.spread(ty) + negative.shl(zeros).spread(ty);
    let quotient = shifted.binary(Op::Rotl, (-zeros).spread(ty));
    cx.emit(Op::LeU, result, &[quotient, (positive + negative).spread(ty)])
}
