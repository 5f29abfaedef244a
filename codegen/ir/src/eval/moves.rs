//! Operators that move lanes without changing them.

use super::Datum;
use crate::{Op, Type};

/// The result, if `op` is such an operator.
pub(super) fn evaluate(op: Op, ty: Type, args: &[Datum]) -> Option<Datum> {
    let a = &args[0];
    let lanes = a.lane_count();
    let block = (128 / a.ty().lane_bits().max(1)) as usize;
    let constant = args[args.len() - 1].lane(0) as usize;
    let field = |i: usize, bits: usize| constant >> (i * bits) & ((1 << bits) - 1);
    let build = |lane: &dyn Fn(usize) -> Option<i64>| Some(Datum::from_partial_lanes(ty, lane));
    // Lane i of the first `count` operands end to end; any value beyond them.
    let joined = |count: usize, i: usize| args[..count].get(i / lanes)?.specified(i % lanes);
    let index = |operand: usize, i: usize| usize::try_from(args[operand].specified(i)?).ok();
    match op {
        Op::Bitcast => Some(a.bitcast(ty)),
        Op::Extract => build(&|_| joined(1, constant)),
        Op::Insert => build(&|i| if i == constant { args[1].specified(0) } else { a.specified(i) }),
        Op::Resize => build(&|i| joined(1, i)),
        Op::High => build(&|i| joined(1, lanes / 2 + i)),
        Op::Concat => build(&|i| joined(2, i)),
        Op::Shuffle | Op::Permute2 => build(&|i| joined(2, index(2, i)?)),
        Op::Permute => build(&|i| joined(1, index(1, i)?)),
        Op::ShuffleBytes => build(&|i| match args[1].specified(i)? {
            ..0 => Some(0),
            byte => a.specified(i & !15 | byte as usize & 15),
        }),
        Op::Compress => build(&|i| {
            let source = (0..lanes).filter(|&lane| args[1].is_on(lane)).nth(i)?;
            (0..source).try_for_each(|lane| args[1].specified(lane).map(drop))?;
            a.specified(source)
        }),
        Op::InterleaveLow => build(&|i| args[i % 2].specified(i / block * block + i % block / 2)),
        Op::InterleaveHigh => build(&|i| args[i % 2].specified(i / block * block + (block + i % block) / 2)),
        Op::AlignBytes => {
            let bytes = Type::vector(Type::I8, ty.bits() / 8);
            let halves = [a.bitcast(bytes), args[1].bitcast(bytes)];
            let byte = |i: usize| halves.get((i % 16 + constant) / 16)?.specified(i / 16 * 16 + (i + constant) % 16);
            Some(Datum::from_partial_lanes(bytes, byte).bitcast(ty))
        }
        Op::PickQuad => build(&|i| a.specified(i & !3 | field(i % 4, 2))),
        Op::PickQuad2 => build(&|i| args[i % 4 / 2].specified(i & !3 | field(i % 4, 2))),
        Op::PickPair2 => build(&|i| args[i % 2].specified(i & !1 | field(i, 1))),
        Op::PickBlocks => build(&|i| {
            let source = field(i / block, (lanes / block).ilog2() as usize);
            args[2 * i / lanes].specified(source * block + i % block)
        }),
        Op::Blend => build(&|i| args[field(i % 8, 1)].specified(i)),
        Op::Align => build(&|i| joined(2, constant + i)),
        Op::Broadcast => build(&|_| a.specified(0)),
        _ => None,
    }
}
