//! Counts and reversals of bits.

use adlc_ir::{Op, Type};

use super::lanes::{even_lanes, in_double_lanes, odd_lanes};
use super::shuffle::shuffle;
use super::term::{Term, doubled};

pub(super) fn expand(op: Op, a: Term) -> Option<Term> {
    if a.ty().is_scalar() {
        return scalar(op, a);
    }
    let (cx, ty) = (a.cx, a.ty());
    Some(match op {
        Op::Popcount => popcount(a),
        Op::Clz => leading_zeros(a),
        Op::Ctz => {
            let trailing = !a & (a + -1);
            if cx.has_plain(Op::Clz, ty) && !cx.has_plain(Op::Popcount, ty) {
                a.int(a.lane_bits()) - trailing.unary(Op::Clz)
            } else {
                trailing.unary(Op::Popcount)
            }
        }
        Op::ReverseBytes => {
            let bytes = a.view(Type::I8);
            shuffle(bytes, bytes, |i| Some(i ^ (ty.lane().bytes() as usize - 1))).view(ty)
        }
        _ => {
            let bytes = a.unary(Op::ReverseBytes).view(Type::I8);
            let by_table = || by_nibbles(bytes, Op::Or, |byte| byte.reverse_bits().into());
            transform_bytes(bytes, |bit| Some(7 - bit)).unwrap_or_else(by_table).view(ty)
        }
    })
}

fn scalar(op: Op, a: Term) -> Option<Term> {
    let bits = a.lane_bits();
    Some(match op {
        Op::Clz => a.equals(0).select(a.int(2 * bits - 1), a.unary(Op::HighestBit)) ^ (bits - 1),
        Op::Ctz => a.equals(0).select(a.int(bits), a.unary(Op::LowestBit)),
        Op::ReverseBits => [(4, 0x0f), (2, 0x33), (1, 0x55)].into_iter().fold(a.unary(Op::ReverseBytes), |x, step| {
            let (distance, lower) = (step.0, i64::from_le_bytes([step.1; 8]));
            (x & lower).shl(distance) | (x.shr(distance) & lower)
        }),
        _ => return None,
    })
}

/// Bit `i` of each byte becomes its bit `source(i)`, or zero, if the target can do that at once.
pub(super) fn transform_bytes(bytes: Term, source: impl Fn(i64) -> Option<i64>) -> Option<Term> {
    let (cx, ty) = (bytes.cx, bytes.ty());
    cx.has_plain(Op::TransformBits, ty).then(|| {
        bytes.binary(Op::TransformBits, cx.literal(ty, |i| source(7 - i as i64 % 8).map_or(0, |bit| 1 << bit)))
    })
}

/// A function of each byte that `combine` makes up from its values on the two nibbles alone.
fn by_nibbles(bytes: Term, combine: Op, function: fn(u8) -> i64) -> Term {
    let look_up = |shift: i64| {
        let table = bytes.cx.literal(bytes.ty(), |i| function((i as u8 % 16) << shift));
        table.binary(Op::ShuffleBytes, bytes.view(Type::I16).shr(shift).view(Type::I8) & 15)
    };
    look_up(0).binary(combine, look_up(4))
}

fn popcount(a: Term) -> Term {
    let (cx, ty) = (a.cx, a.ty());
    if ty.lane() == Type::I8 {
        return by_nibbles(a, Op::Add, |byte| byte.count_ones().into());
    }
    let (sum, part, other) = match ty.lane() {
        Type::I16 => (Op::DotBytePairs, Type::I8, 1),
        Type::I32 => (Op::DotPairs, Type::I16, 1),
        _ => (Op::SumAbsDiff, Type::I8, 0),
    };
    let counts = a.view(part).unary(Op::Popcount);
    cx.emit(sum, ty, &[counts, counts.int(other)])
}

fn leading_zeros(a: Term) -> Term {
    let (ty, bits) = (a.ty(), a.lane_bits());
    match bits {
        8 => by_nibbles(a, Op::MinU, |byte| byte.leading_zeros().into()),
        16 if a.cx.has_plain(Op::Clz, doubled(ty)) => in_double_lanes([a], false, |[a]| a.unary(Op::Clz) - bits),
        32 => {
            // Clearing a bit under the leading one keeps the conversion from rounding up to the next power of two.
            let exponent = (!a.shr(8) & a).convert(Op::IntToFloat, Type::F32).bits().shr(23);
            a.int(127 + 31).view(Type::I16).binary(Op::SubSatU, exponent.view(Type::I16)).view(ty).min(32)
        }
        _ => {
            let halves = a.view(Type::int(bits as u32 / 2)).unary(Op::Clz);
            let upper = odd_lanes(halves, false);
            upper + upper.equals(bits / 2).select(even_lanes(halves, false), 0)
        }
    }
}
