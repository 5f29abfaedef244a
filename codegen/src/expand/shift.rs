//! Shifts of vectors, by a constant, by one count or by a count for each lane, and rotations.

use adlc_ir::{Op, Type};

use super::bits::transform_bytes;
use super::expander::BLOCK_BITS;
use super::lanes::in_double_lanes;
use super::shuffle::shuffle;
use super::term::{Term, doubled};

/// The primitives that do `op` by a constant, and by one count in a vector.
fn primitives(op: Op) -> (Op, Op) {
    match op {
        Op::Shl => (Op::ShlImm, Op::ShlAll),
        Op::Shr => (Op::ShrImm, Op::ShrAll),
        _ => (Op::SarImm, Op::SarAll),
    }
}

pub(super) fn improve<'a>(op: Op, a: Term<'a>, count: Term<'a>) -> Option<Term<'a>> {
    if a.ty().bits() < BLOCK_BITS {
        return None;
    }
    match count.as_int() {
        Some(count) => by_constant(op, a, count & (a.lane_bits() - 1)),
        None if a.cx.has_plain(op, a.ty()) => None,
        None => by_scalar(op, a, count.operand_of(Op::Splat)?.fit(Op::ZExt, Type::I32)),
    }
}

fn by_constant(op: Op, a: Term, count: i64) -> Option<Term> {
    let (cx, ty) = (a.cx, a.ty());
    if op == Op::Shl && count == 1 {
        return Some(a + a);
    }
    if op == Op::Sar && count == a.lane_bits() - 1 && !cx.target.has_masks() {
        return Some(a.lt(0));
    }
    cx.try_emit(primitives(op).0, ty, &[a, a.imm(count as usize)]).or_else(|| {
        if op == Op::Sar && count == 32 {
            // A signed product of the lower halves extends them.
            let lower =
                a.constant_operand(Op::ShlImm).filter(|&(_, up)| up == 32).map_or_else(|| a.shr(32), |(x, _)| x);
            return Some(lower.binary(Op::MulLow, 1));
        }
        let source_bit = |bit: i64| match op {
            Op::Shl => Some(bit - count).filter(|&source| source >= 0),
            Op::Shr => Some(bit + count).filter(|&source| source < 8),
            _ => Some((bit + count).min(7)),
        };
        let at_once = if ty.lane() == Type::I8 { transform_bytes(a, source_bit) } else { None };
        at_once.or_else(|| derived(op, a, a.imm(count as usize)))
    })
}

/// `count` is an i32.
fn by_scalar<'a>(op: Op, a: Term<'a>, count: Term<'a>) -> Option<Term<'a>> {
    let counts = Type::vector(Type::I64, 2);
    if a.cx.has(primitives(op).1, a.ty(), &[a.ty(), counts]) {
        return Some(a.cx.emit(primitives(op).1, a.ty(), &[a, count.spread(counts)]));
    }
    derived(op, a, count)
}

/// A shift by one i32, from a logical shift or from one of wider lanes.
fn derived<'a>(op: Op, a: Term<'a>, count: Term<'a>) -> Option<Term<'a>> {
    let ty = a.ty();
    if op == Op::Sar {
        return Some(arithmetic_from_logical(a, count.spread(ty)));
    }
    (ty.lane() == Type::I8).then(|| {
        let kept = count.int(0xff).binary(op, count).spread(ty);
        a.view(Type::I16).binary(op, count.spread(doubled(ty))).view(ty) & kept
    })
}

fn arithmetic_from_logical<'a>(a: Term<'a>, count: Term<'a>) -> Term<'a> {
    let sign = a.int(a.ty().min_signed()).shr(count);
    (a.shr(count) ^ sign) - sign
}

/// A shift whose counts differ from lane to lane.
pub(super) fn by_lane<'a>(op: Op, a: Term<'a>, counts: Term<'a>) -> Term<'a> {
    let (cx, ty, bits) = (a.cx, a.ty(), a.lane_bits());
    match op {
        Op::Shl if counts.is_constant() && bits < 64 => a * a.int(1).shl(counts),
        // The count, as the exponent of a float, is the factor.
        Op::Shl if bits == 32 => {
            let power = (counts.shl(23) + i64::from(1f32.to_bits())).view(Type::F32);
            a * power.convert(Op::FloatToIntOrMin, ty)
        }
        Op::Sar if bits == 64 => arithmetic_from_logical(a, counts),
        _ if bits < 32 && cx.has_plain(op, doubled(ty)) => {
            in_double_lanes([a, counts], op == Op::Sar, |[a, counts]| a.binary(op, counts))
        }
        _ if bits >= 32 && ty.bits() == BLOCK_BITS => each_count(op, a, counts),
        _ => (0..bits.ilog2()).fold(a, |shifted, bit| {
            counts.shl(bits - 1 - i64::from(bit)).lt(0).select(shifted.binary(op, 1 << bit), shifted)
        }),
    }
}

/// Shifts the whole vector by each count, and keeps one lane of each result.
fn each_count<'a>(op: Op, a: Term<'a>, counts: Term<'a>) -> Term<'a> {
    let lanes = a.lanes();
    (0..lanes).fold(a, |result, lane| {
        let count = shuffle(counts, counts.int(0), |i| (i < lanes / 2).then_some(if i == 0 { lane } else { lanes }));
        let shifted = a.cx.emit(primitives(op).1, a.ty(), &[a, count.view(Type::I64)]);
        shuffle(result, shifted, |i| (i <= lane).then_some(if i == lane { lanes + i } else { i }))
    })
}

pub(super) fn rotate<'a>(a: Term<'a>, count: Term<'a>) -> Term<'a> {
    let (ty, last_bit) = (a.ty(), a.lane_bits() - 1);
    if let Some(count) = count.as_int().filter(|count| count % 8 == 0 && ty.is_vector()) {
        let (bytes, size, step) = (a.view(Type::I8), ty.lane().bytes() as usize, (count & last_bit) as usize / 8);
        return shuffle(bytes, bytes, |i| Some(i / size * size + (i + size - step) % size)).view(ty);
    }
    let [left, right] = match count.operand_of(Op::Splat).map(|count| count.fit(Op::ZExt, Type::I32)) {
        Some(count) => [count, -count].map(|count| (count & last_bit).spread(ty)),
        None => [count, -count].map(|count| count & last_bit),
    };
    a.shl(left) | a.shr(right)
}
