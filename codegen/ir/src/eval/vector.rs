//! Operators that compute new lanes. A lane that depends on an unspecified one is unspecified.

use super::Datum;
use super::lane::{divides, saturate, saturate_unsigned, scalar, unsigned};
use crate::{Op, Type};

pub(super) fn evaluate(op: Op, ty: Type, args: &[Datum]) -> Datum {
    Datum::from_partial_lanes(ty, |i| lane(op, ty, args, i))
}

/// Truth as a lane of either kind of mask, or as a `bool`.
fn truth(on: bool) -> i64 {
    -i64::from(on)
}

fn lane(op: Op, ty: Type, args: &[Datum], i: usize) -> Option<i64> {
    let a = &args[0];
    let byte = |value: i64| value & 0xff;
    let shift = |op, count| Some(scalar(op, ty.lane(), ty.lane(), [a.specified(i)?, count?, 0]));
    match op {
        Op::Select => args[if a.specified(i.min(a.lane_count() - 1))? != 0 { 1 } else { 2 }].specified(i),
        Op::Splat if a.ty() == Type::BOOL => Some(truth(a.specified(0)? != 0)),
        Op::Splat => a.specified(0),
        Op::ShlImm | Op::ShlAll => shift(Op::Shl, args[1].specified(0)),
        Op::ShrImm | Op::ShrAll => shift(Op::Shr, args[1].specified(0)),
        Op::SarImm | Op::SarAll => shift(Op::Sar, args[1].specified(0)),
        Op::MaskBits => mask_bits(a),
        Op::AnyTrue => Some(truth(mask_bits(a)? != 0)),
        Op::FirstLanes => Some(truth((i as i64) < a.specified(0)?)),
        Op::BitsToMask => Some(truth(a.specified(0)? >> i & 1 != 0)),
        Op::TransformBits => (0..8).try_fold(0, |bits, bit| {
            let shared = byte(a.specified(i)? & args[1].specified(i / 8 * 8 + 7 - bit)?);
            Some(bits | i64::from(shared.count_ones() & 1) << bit)
        }),
        Op::DotPairs => sum_adjacent(a, &args[1], i, 2, |x, y| x * y),
        Op::DotBytePairs => Some(saturate(Type::I16, sum_adjacent(a, &args[1], i, 2, |x, y| byte(x) * y)?.into())),
        Op::DotQuads => Some(a.specified(i)? + sum_adjacent(&args[1], &args[2], i, 4, |x, y| byte(x) * y)?),
        Op::SumAbsDiff => sum_adjacent(a, &args[1], i, 8, |x, y| (byte(x) - byte(y)).abs()),
        Op::Pack | Op::PackSat | Op::PackSatU | Op::PackBlocksSat | Op::PackBlocksSatU => pack(op, ty, args, i),
        _ => lanewise(op, ty, args, i),
    }
}

fn lanewise(op: Op, ty: Type, args: &[Datum], i: usize) -> Option<i64> {
    let source = args[0].ty().lane();
    // Clearing or filling a lane is how a program disposes of one that is unspecified.
    if matches!(op, Op::And | Op::Or) {
        let absorbing = if op == Op::And { 0 } else { ty.lane().wrap(-1) };
        if args.iter().any(|arg| arg.specified(i) == Some(absorbing)) {
            return Some(absorbing);
        }
    }
    let mut lanes = [0; 3];
    for (lane, arg) in lanes.iter_mut().zip(args) {
        *lane = arg.specified(i)?;
    }
    match op {
        Op::Eq | Op::Ne | Op::Lt | Op::Le | Op::LtU | Op::LeU => Some(-scalar(op, Type::BOOL, source, lanes)),
        Op::HighestBit | Op::LowestBit if lanes[0] == 0 => None,
        _ if divides(op) && source.is_int() && unsigned(source, lanes[1]) == 0 => None,
        _ => Some(scalar(op, ty.lane(), source, lanes)),
    }
}

fn mask_bits(mask: &Datum) -> Option<i64> {
    (0..mask.lane_count()).try_fold(0, |bits, i| Some(bits | i64::from(mask.specified(i)? != 0) << i))
}

fn sum_adjacent(a: &Datum, b: &Datum, group: usize, size: usize, term: impl Fn(i64, i64) -> i64) -> Option<i64> {
    (group * size..(group + 1) * size).map(|i| Some(term(a.specified(i)?, b.specified(i)?))).sum()
}

fn pack(op: Op, ty: Type, args: &[Datum], i: usize) -> Option<i64> {
    let in_blocks = matches!(op, Op::PackBlocksSat | Op::PackBlocksSatU);
    let run = if in_blocks { 64 / ty.lane_bits() as usize } else { args[0].lane_count() };
    let value = args[i / run % 2].specified(i / (2 * run) * run + i % run)?;
    Some(match op {
        Op::PackSat | Op::PackBlocksSat => saturate(ty.lane(), value.into()),
        Op::PackSatU | Op::PackBlocksSatU => saturate_unsigned(ty.lane(), value.into()),
        _ => value,
    })
}
