//! Two vectors narrowed into one.

use adlc_ir::{Op, Type};

use super::expander::BLOCK_BITS;
use super::shuffle::shuffle;
use super::term::Term;

pub(super) fn expand<'a>(op: Op, ty: Type, a: Term<'a>, b: Term<'a>) -> Term<'a> {
    let cx = a.cx;
    let even_lanes = |a: Term<'a>, b: Term<'a>| shuffle(a.view(ty), b.view(ty), |i| Some(2 * i));
    if !cx.has(Op::PackBlocksSat, ty, &[a.ty(); 2]) {
        let clamp = |x: Term<'a>| match op {
            Op::PackSat => x.max(ty.min_signed()).min(ty.max_signed()),
            Op::PackSatU => x.max(0).min(ty.max_unsigned() as i64),
            _ => x,
        };
        return even_lanes(clamp(a), clamp(b));
    }
    let range = a.range().union(b.range());
    let low_half = |x: Term<'a>| x & ty.max_unsigned() as i64;
    match op {
        Op::PackSat => in_order(Op::PackBlocksSat, ty, a, b),
        Op::PackSatU => in_order(Op::PackBlocksSatU, ty, a, b),
        _ if ty.bits() > BLOCK_BITS && cx.has_plain(Op::Permute2, ty) => even_lanes(a, b),
        _ if range.fits_signed(ty.lane_bits()) => in_order(Op::PackBlocksSat, ty, a, b),
        _ if range.fits_unsigned(ty.lane_bits()) => in_order(Op::PackBlocksSatU, ty, a, b),
        _ => in_order(Op::PackBlocksSatU, ty, low_half(a), low_half(b)),
    }
}

/// Packs within blocks, and then gathers each operand's pieces. Two levels of packing share one gathering.
fn in_order<'a>(op: Op, ty: Type, a: Term<'a>, b: Term<'a>) -> Term<'a> {
    let cx = a.cx;
    let blocks = (ty.bits() / BLOCK_BITS) as usize;
    let gather = |packed: Term<'a>, piece: Type| {
        let pieces = packed.view(piece);
        shuffle(pieces, pieces, |i| Some(i % blocks * (pieces.lanes() / blocks) + i / blocks)).view(ty)
    };
    if let (Some(a), Some(b)) = (before_gathering(a), before_gathering(b)) {
        return gather(cx.emit(op, ty, &[a, b]), Type::I32);
    }
    let packed = cx.emit(op, ty, &[a, b]);
    let ordered = gather(packed, Type::I64);
    if ordered != packed {
        cx.packs.borrow_mut().push((ordered.value, packed.value));
    }
    ordered
}

/// If `term` is a recent pack of one level, the same lanes in the order that the blocks gave them.
pub(super) fn before_gathering(term: Term) -> Option<Term> {
    /// Enough for an unrolled loop's packs, which come close together.
    const RECENT: usize = 16;
    let packs = term.cx.packs.borrow();
    packs.iter().rev().take(RECENT).find(|pack| pack.0 == term.value).map(|pack| term.cx.term(pack.1))
}
