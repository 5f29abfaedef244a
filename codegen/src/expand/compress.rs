//! Moves the lanes that a mask keeps to the front, by a table of permutations.

use adlc_ir::{Op, Type};

use super::expander::BLOCK_BITS;
use super::lanes::block_lanes;
use super::mask;
use super::permute::permute;
use super::term::Term;

/// The most lanes that get a table, whose size doubles with each.
const TABLE_LANES: usize = 8;

/// For each mask of `lanes` bits, the indices that compress lanes of `parts` parts each.
const fn table<const SIZE: usize>(lanes: usize, parts: usize) -> [u8; SIZE] {
    let mut table = [0; SIZE];
    let mut mask = 0;
    while mask < 1 << lanes {
        let (mut part, mut next) = (0, mask * lanes * parts);
        while part < lanes * parts {
            if mask >> (part / parts) & 1 != 0 {
                table[next] = part as u8;
                next += 1;
            }
            part += 1;
        }
        mask += 1;
    }
    table
}

static EIGHT_SINGLES: [u8; 8 << 8] = table(8, 1);
static EIGHT_PAIRS: [u8; 16 << 8] = table(8, 2);
static FOUR_PAIRS: [u8; 8 << 4] = table(4, 2);
static FOUR_QUADS: [u8; 16 << 4] = table(4, 4);
static TWO_OCTETS: [u8; 16 << 2] = table(2, 8);

pub(super) fn expand<'a>(data: Term<'a>, mask: Term<'a>) -> Term<'a> {
    let (cx, ty) = (data.cx, data.ty());
    if ty.bits() < BLOCK_BITS {
        let lanes = block_lanes(ty);
        return cx
            .emit(Op::Compress, ty.with_lanes(lanes as u32), &[data.resize(lanes), mask.resize(lanes)])
            .resize(data.lanes());
    }
    let native = mask::for_data(mask, ty);
    cx.try_emit(Op::Compress, ty, &[data, native]).unwrap_or_else(|| by_bits(data, mask::bits(mask)))
}

fn by_bits<'a>(data: Term<'a>, bits: Term<'a>) -> Term<'a> {
    let (cx, ty, lanes) = (data.cx, data.ty(), data.lanes());
    if lanes <= TABLE_LANES {
        return by_table(data, bits);
    }
    let (words, mask) = (ty.with_lane(Type::I32), Type::mask(ty.lanes()));
    if words.is_declared() && cx.has(Op::Compress, words, &[words, mask]) {
        let operands = [data.convert(Op::ZExt, words), cx.emit(Op::BitsToMask, mask, &[bits])];
        return cx.emit(Op::Compress, words, &operands).convert(Op::Trunc, ty);
    }
    // Compresses each half, and closes the gap between them.
    let half = lanes as i64 / 2;
    let low_bits = bits & ((1 << half) - 1);
    let halves = by_bits(data.low(), low_bits).concat(by_bits(data.high(), bits.shr(half)));
    let (kept, iota) = (low_bits.unary(Op::Popcount).spread(ty.as_int()), data.iota());
    permute(halves, (iota + iota.lt(kept).select(kept.int(0), kept.int(half) - kept)) & (2 * half - 1))
}

fn by_table<'a>(data: Term<'a>, bits: Term<'a>) -> Term<'a> {
    let (cx, ty) = (data.cx, data.ty());
    let part = if ty.bits() > BLOCK_BITS { Type::I32 } else { Type::I8 };
    let parts = data.view(part);
    let table: &[u8] = match (data.lanes(), parts.lanes()) {
        (8, 8) => &EIGHT_SINGLES,
        (8, _) => &EIGHT_PAIRS,
        (4, 8) => &FOUR_PAIRS,
        (4, _) => &FOUR_QUADS,
        _ => &TWO_OCTETS,
    };
    let address = cx.data(table) + bits.shl(i64::from(parts.lanes().ilog2()));
    let indices = cx.emit(Op::ReadData, parts.ty().with_lane(Type::I8), &[address]);
    permute(parts, indices.convert(Op::ZExt, part)).view(ty)
}
