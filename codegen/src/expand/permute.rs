//! Moves between lanes by indices that are not constant.

use adlc_ir::{Op, Type};

use super::expander::BLOCK_BITS;
use super::lanes::block_lanes;
use super::shuffle::{self, shuffle};
use super::term::Term;

pub(super) fn permute<'a>(table: Term<'a>, indices: Term<'a>) -> Term<'a> {
    table.cx.emit(Op::Permute, table.ty(), &[table, indices])
}

pub(super) fn one<'a>(table: Term<'a>, indices: Term<'a>) -> Term<'a> {
    let (ty, lanes) = (table.ty(), table.lanes());
    if indices.is_constant() {
        return shuffle::expand(table, table, indices);
    }
    if indices.ty() != ty.as_int() {
        return permute(table, indices.fit(Op::ZExt, ty.as_int()));
    }
    if ty.bits() < BLOCK_BITS {
        return permute(table.resize(block_lanes(ty)), indices.resize(block_lanes(ty))).resize(lanes);
    }
    if ty.lane() == Type::I8 {
        return bytes(table, indices);
    }
    let part = if ty.lane_bits() == 64 && ty.bits() > BLOCK_BITS { Type::I32 } else { Type::I8 };
    let parts = (ty.lane_bits() / part.bits()) as usize;
    let firsts = indices.shl(i64::from(parts.ilog2())).view(part);
    let offsets = table.cx.literal(firsts.ty(), |i| (i % parts) as i64);
    permute(table.view(part), shuffle(firsts, firsts, |i| Some(i - i % parts)) + offsets).view(ty)
}

/// Looks in each block of the table that the indices can reach.
fn bytes<'a>(table: Term<'a>, indices: Term<'a>) -> Term<'a> {
    let range = indices.range();
    let reach = if range.min >= 0 { table.lanes().min(range.max as usize + 1) } else { table.lanes() };
    let look_up = |first: usize| shuffle(table, table, |i| Some(first + i % 16)).binary(Op::ShuffleBytes, indices);
    (16..reach).step_by(16).fold(look_up(0), |found, first| indices.lt(first as i64).select(found, look_up(first)))
}

pub(super) fn two<'a>(a: Term<'a>, b: Term<'a>, indices: Term<'a>) -> Term<'a> {
    let (ty, lanes) = (a.ty(), a.lanes() as i64);
    if indices.is_constant() {
        return shuffle::expand(a, b, indices);
    }
    if indices.ty() != ty.as_int() {
        return a.cx.emit(Op::Permute2, ty, &[a, b, indices.fit(Op::ZExt, ty.as_int())]);
    }
    let within = indices & (lanes - 1);
    indices.lt(lanes).select(permute(a, within), permute(b, within))
}
