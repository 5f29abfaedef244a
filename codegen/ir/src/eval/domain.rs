//! The operands that each operator is defined on.

use super::Datum;
use super::lane::unsigned;
use crate::{Op, Type};

/// Whether `ir.ad` gives `op` a meaning on these operands, for a result of type `ty`.
pub fn in_domain(op: Op, ty: Type, args: &[Datum]) -> bool {
    let mut constrained = args.to_vec();
    constrain(op, ty, &mut constrained);
    args.iter().zip(&constrained).all(|(given, allowed)| given.bytes() == allowed.bytes())
}

/// Moves arbitrary operands into the domain of `op`, and leaves alone those that are in it.
pub fn constrain(op: Op, ty: Type, args: &mut [Datum]) {
    let Some(&first) = args.first() else { return };
    let lanes = first.lane_count() as u64;
    let lane_bits = first.ty().lane_bits() as u64;
    let last = args.len() - 1;
    match op {
        Op::Select | Op::MaskBits | Op::AnyTrue => make_mask(&mut args[0]),
        Op::Compress | Op::LoadMasked | Op::StoreMasked => make_mask(&mut args[last]),
        Op::Shl | Op::Shr | Op::Sar if ty.is_vector() => reduce(&mut args[1], lane_bits),
        Op::ShlImm | Op::ShrImm | Op::SarImm => reduce(&mut args[1], lane_bits),
        Op::ShlAll | Op::ShrAll | Op::SarAll => {
            map(&mut args[1], |i, count| if i == 0 { (count as u64 % lane_bits) as i64 } else { count });
        }
        Op::Extract | Op::Insert | Op::Permute | Op::Align => reduce(&mut args[last], lanes),
        Op::Permute2 => reduce(&mut args[2], 2 * lanes),
        Op::Shuffle => map(&mut args[2], |_, index| if index == -1 { -1 } else { index.rem_euclid(2 * lanes as i64) }),
        Op::AlignBytes => reduce(&mut args[2], 16),
        Op::PickQuad | Op::PickQuad2 | Op::FirstLanes => reduce(&mut args[last], 256),
        Op::PickPair2 | Op::Blend => reduce(&mut args[2], 1 << lanes.min(8)),
        Op::PickBlocks => reduce(&mut args[2], if ty.bits() == 256 { 4 } else { 256 }),
        Op::BitsToMask if ty.lanes() < 64 => reduce(&mut args[0], 1 << ty.lanes()),
        Op::Quotient | Op::Remainder | Op::QuotientU | Op::RemainderU => {
            let overflows = matches!(op, Op::Quotient | Op::Remainder) && first.imm() == ty.min_signed();
            map(&mut args[1], |_, divisor| if divisor == 0 || divisor == -1 && overflows { 1 } else { divisor });
        }
        Op::QuotientWide => {
            map(&mut args[1], |_, divisor| if divisor == 0 { 1 } else { divisor });
            let divisor = args[1].imm() as u64;
            reduce(&mut args[0], divisor);
        }
        _ => {}
    }
}

fn map(datum: &mut Datum, change: impl Fn(usize, i64) -> i64) {
    *datum = Datum::from_lanes(datum.ty(), |i| change(i, datum.lane(i)));
}

fn reduce(datum: &mut Datum, limit: u64) {
    let lane = datum.ty().lane();
    map(datum, |_, value| (unsigned(lane, value) % limit) as i64);
}

fn make_mask(datum: &mut Datum) {
    if datum.ty().is_vector() {
        map(datum, |_, value| value >> 63);
    }
}
