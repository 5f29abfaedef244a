//! Products of integer vectors.

use adlc_ir::{Op, Type};
use smallvec::SmallVec;

use super::cost::SIMPLE;
use super::lanes::{even_lanes, in_double_lanes, odd_lanes};
use super::shuffle::shuffle;
use super::term::Term;

/// About what the expansion of a product takes.
const EXPANDED_PRODUCT: u32 = 6 * SIMPLE;

/// Shifts and adds for a constant factor, or a narrower multiply for narrow ones, where that costs less.
pub(super) fn improve<'a>(a: Term<'a>, b: Term<'a>) -> Option<Term<'a>> {
    let (cx, ty) = (a.cx, a.ty());
    let cost = |op, operands: Type| cx.target.cost(op, ty, &[operands; 2]);
    let full = cost(Op::Mul, ty).unwrap_or(EXPANDED_PRODUCT);
    let narrow = narrow_product(a, b).and_then(|(op, lane)| {
        let operands = Type::vector(lane, ty.bits() / lane.bits());
        Some((op, lane, cost(op, operands).filter(|&cost| cost < full)?))
    });
    let limit = narrow.map_or(full, |(_, _, cost)| cost);
    b.as_int()
        .and_then(|factor| shifts_and_adds(a, factor, limit))
        .or_else(|| narrow.map(|(op, lane, _)| cx.emit(op, ty, &[a.view(lane), b.view(lane)])))
}

/// An operator that gives the whole product from the low half of each lane, and the lanes that it takes.
fn narrow_product(a: Term, b: Term) -> Option<(Op, Type)> {
    let half = a.ty().lane_bits() / 2;
    if half < 16 {
        return None;
    }
    let (a, b) = (a.range(), b.range());
    let both = a.union(b);
    match half {
        // The upper halves must add nothing, so one of them has to be zero.
        16 if both.fits_signed(16) && (a.min >= 0 || b.min >= 0) => Some((Op::DotPairs, Type::I16)),
        32 if both.fits_unsigned(32) => Some((Op::MulLowU, Type::I64)),
        32 if both.fits_signed(32) => Some((Op::MulLow, Type::I64)),
        _ => None,
    }
}

fn shifts_and_adds(a: Term, factor: i64, limit: u32) -> Option<Term> {
    // The non-adjacent form has the fewest signed powers of two.
    let mut powers = SmallVec::<(i64, bool), 8>::new();
    let mut rest = factor;
    while rest != 0 {
        let position = rest.trailing_zeros();
        let subtracts = rest >> position & 3 == 3 && factor != 3 && position + 1 < a.ty().lane_bits();
        powers.push((position.into(), subtracts));
        rest = a.ty().wrap(rest.wrapping_add((if subtracts { 1 } else { -1 }) << position));
    }
    powers.sort_by_key(|&(_, subtracts)| subtracts);
    let &(first, negated) = powers.first()?;
    let shift_cost = if a.lane_bits() == 8 { 2 } else { 1 };
    let shifts = powers.iter().filter(|&&(position, _)| position != 0).count() as u32;
    let steps = shifts * shift_cost + powers.len() as u32 - 1 + u32::from(negated);
    (steps <= 1 || steps * SIMPLE < limit).then(|| {
        let start = if negated { -a.shl(first) } else { a.shl(first) };
        powers[1..].iter().fold(start, |sum, &(position, subtracts)| {
            sum.binary(if subtracts { Op::Sub } else { Op::Add }, a.shl(position))
        })
    })
}

pub(super) fn expand<'a>(op: Op, args: &[Term<'a>]) -> Option<Term<'a>> {
    let (a, b) = (args[0], args[1]);
    let bits = a.lane_bits();
    Some(match (op, bits) {
        (Op::DotQuads, _) => dot_quads(a, b, args[2]),
        (Op::Mul, 8) => {
            let (a, b) = (a.view(Type::I16), b.view(Type::I16));
            (((a * b) & 0xff) | (a.shr(8) * (b & 0xff00))).view(Type::I8)
        }
        (Op::Mul, 64) if is_simple_factor(a) => low_of_64(b, a),
        (Op::Mul, 64) => low_of_64(a, b),
        (Op::MulHigh | Op::MulHighU, 8 | 16) => in_double_lanes([a, b], op == Op::MulHigh, |[a, b]| (a * b).shr(bits)),
        (Op::MulHighRound, 8 | 16) => in_double_lanes([a, b], true, |[a, b]| (a * b + 0x4000).sar(15)),
        (Op::MulHigh, 32) => high_of_32(Op::MulLow, a, b),
        (Op::MulHighU, 32) => high_of_32(Op::MulLowU, a, b),
        // Two scalar multiplies beat four partial products on two lanes.
        (Op::MulHigh | Op::MulHighU, 64) if a.lanes() == 2 => return None,
        (Op::MulHighU, 64) => high_of_64(a, b),
        (Op::MulHigh, 64) => high_of_64(a, b) - (a.sign() & b) - (b.sign() & a),
        _ => return None,
    })
}

fn low_product<'a>(a: Term<'a>, b: Term<'a>) -> Term<'a> {
    a.binary(Op::MulLowU, b)
}

fn upper_half(x: Term) -> Term {
    if x.range().fits_unsigned(32) { x.int(0) } else { x.shr(32) }
}

/// Whether a factor is invariant or has no upper half, so that its own shifts are free or needless.
fn is_simple_factor(x: Term) -> bool {
    x.op() == Op::Splat || x.range().fits_unsigned(32)
}

fn low_of_64<'a>(a: Term<'a>, b: Term<'a>) -> Term<'a> {
    let by_upper_b = low_product(a, upper_half(b));
    if !is_simple_factor(b) || upper_half(a).is_zero() {
        return low_product(a, b) + (low_product(upper_half(a), b) + by_upper_b).shl(32);
    }
    // A product of 32-bit lanes leaves this term where it belongs.
    let by_upper_a = (a.view(Type::I32) * b.shl(32).view(Type::I32)).view(Type::I64);
    low_product(a, b) + by_upper_a + by_upper_b.shl(32)
}

fn high_of_32<'a>(product: Op, a: Term<'a>, b: Term<'a>) -> Term<'a> {
    let odd = |x: Term<'a>| if x.op() == Op::Splat { x } else { shuffle(x, x, |i| Some(i | 1)) };
    let multiply = |a: Term<'a>, b: Term<'a>| a.view(Type::I64).binary(product, b.view(Type::I64)).view(Type::I32);
    shuffle(multiply(a, b), multiply(odd(a), odd(b)), |i| Some(i % 2 * a.lanes() + (i | 1)))
}

fn high_of_64<'a>(a: Term<'a>, b: Term<'a>) -> Term<'a> {
    let (a_high, b_high) = (upper_half(a), upper_half(b));
    let first = low_product(a_high, b) + low_product(a, b).shr(32);
    let second = low_product(a, b_high) + (first & 0xffff_ffff);
    low_product(a_high, b_high) + first.shr(32) + second.shr(32)
}

fn dot_quads<'a>(sum: Term<'a>, unsigned: Term<'a>, signed: Term<'a>) -> Term<'a> {
    let pairs = |a: Term<'a>, b: Term<'a>| a.cx.emit(Op::DotPairs, sum.ty(), &[a, b]);
    let range = signed.range();
    let cannot_saturate = range.min >= -64 && range.max <= 64 || unsigned.is_never_negative();
    if cannot_saturate {
        let products = sum.cx.emit(Op::DotBytePairs, super::term::doubled(signed.ty()), &[unsigned, signed]);
        return sum + pairs(products, products.int(1));
    }
    sum + (pairs(even_lanes(unsigned, false), even_lanes(signed, true))
        + pairs(odd_lanes(unsigned, false), odd_lanes(signed, true)))
}
