//! Shuffles that one primitive does, the cheapest first: those in a block before those across, and those that need no
//! constant vector before those that do.

use adlc_ir::{Op, Type};

use super::{BLOCK_BYTES, Shuffle};
use crate::expand::term::Term;

pub(super) fn lower<'a>(s: &Shuffle<'a>) -> Option<Term<'a>> {
    if let Some([source, _]) = s.fit(|i| i).filter(|[a, b]| a == b) {
        return Some(source);
    }
    let widest = s.at(s.unit.min(8))?;
    let words = s.at(4);
    let in_blocks = || {
        blend_by_constant(words.as_ref().unwrap_or(s))
            .or_else(|| shift(s))
            .or_else(|| words.as_ref().and_then(pick_quad))
            .or_else(|| interleave(&widest))
            .or_else(|| align_bytes(s))
            .or_else(|| words.as_ref().and_then(pick_quad2))
            .or_else(|| pick_pair2(&widest))
            .or_else(|| blend_by_mask(&widest))
            .or_else(|| shuffle_bytes(s))
    };
    let across = || {
        halves(s)
            .or_else(|| pick_blocks(s))
            .or_else(|| Some(&widest).filter(|s| s.unit == 8).and_then(pick_quad))
            .or_else(|| align(&widest))
    };
    broadcast(&widest)
        .or_else(|| if s.stays_in_blocks() { in_blocks() } else { across() })
        .or_else(|| permute(&widest))
        .or_else(|| words.as_ref().and_then(permute))
}

/// `op` at the type `ty` on as many of the operands as it takes, and on `constant`, if the target has a rule.
fn apply<'a>(op: Op, ty: Type, operands: [Term<'a>; 2], constant: Option<usize>) -> Option<Term<'a>> {
    let cx = operands[0].cx;
    let vectors = op.arity() - usize::from(constant.is_some());
    let types: [Type; 3] = std::array::from_fn(|slot| if slot < vectors { ty } else { Type::I32 });
    cx.has(op, ty, &types[..op.arity()]).then(|| {
        let arg =
            |slot: usize| if slot < vectors { operands[slot].view(ty) } else { operands[0].imm(constant.unwrap_or(0)) };
        cx.emit(op, ty, &std::array::from_fn::<_, 3, _>(arg)[..op.arity()])
    })
}

/// Packs fields of `width` bits, given as pairs of a field's number and its value. Disagreements are left to `fit`.
fn pack_fields(width: usize, fields: impl Iterator<Item = (usize, usize)>) -> usize {
    fields.fold(0, |packed, (field, value)| packed | (value & ((1 << width) - 1)) << (field * width))
}

fn field(packed: usize, width: usize, field: usize) -> usize {
    packed >> (field * width) & ((1 << width) - 1)
}

fn broadcast<'a>(s: &Shuffle<'a>) -> Option<Term<'a>> {
    apply(Op::Broadcast, s.ty(), s.fit(|_| 0)?, None)
}

fn blend_by_constant<'a>(s: &Shuffle<'a>) -> Option<Term<'a>> {
    let count = s.count();
    let bits = pack_fields(1, s.defined().map(|(i, pick)| (i % 8, pick / count)));
    let operands = s.fit(|i| field(bits, 1, i % 8) * count + i)?;
    apply(Op::Blend, s.ty(), operands, Some(bits))
}

fn blend_by_mask<'a>(s: &Shuffle<'a>) -> Option<Term<'a>> {
    let (ty, count) = (s.ty(), s.count());
    s.defined().all(|(i, pick)| pick % count == i).then(|| {
        let [a, b] = s.sources.map(|source| source.view(ty));
        let from_a = |i| -i64::from(s.pick(i).is_none_or(|pick| pick < count));
        let mask_type = if b.is_zero() { ty.as_int() } else { a.cx.mask_type(ty) };
        a.cx.literal(mask_type, from_a).select(a, b)
    })
}

/// A slide within lanes of up to 8 bytes that brings in zeros.
fn shift<'a>(s: &Shuffle<'a>) -> Option<Term<'a>> {
    let (count, (i, pick)) = (s.count(), s.placed().next()?);
    let (op, distance) = (if pick > i { Op::Shr } else { Op::Shl }, pick.abs_diff(i));
    let mut sizes = [2, 4, 8].into_iter().filter(|&size| s.sources[1].is_zero() && size > distance.max(1) * s.unit);
    let size = sizes.find(|size| {
        let group = size / s.unit;
        let source = |i: usize| if op == Op::Shr { i + distance } else { i.wrapping_sub(distance) };
        s.defined().all(|(i, pick)| if source(i) / group == i / group { pick == source(i) } else { pick >= count })
    })?;
    Some(s.sources[0].view(Type::int(8 * size as u32)).binary(op, (8 * distance * s.unit) as i64))
}

fn interleave<'a>(s: &Shuffle<'a>) -> Option<Term<'a>> {
    let block = s.block();
    [(Op::InterleaveLow, 0), (Op::InterleaveHigh, block / 2)].into_iter().find_map(|(op, first)| {
        apply(op, s.ty(), s.fit(|i| i % 2 * s.count() + i / block * block + first + i % block / 2)?, None)
    })
}

fn align_bytes<'a>(s: &Shuffle<'a>) -> Option<Term<'a>> {
    let block = s.block();
    let by = s.slide(block)?;
    let operands = s.fit(|i| (i % block + by) / block * s.count() + i / block * block + (i + by) % block)?;
    apply(Op::AlignBytes, s.sources[0].ty(), operands, Some(by * s.unit))
}

fn align<'a>(s: &Shuffle<'a>) -> Option<Term<'a>> {
    let by = s.slide(s.count())?;
    apply(Op::Align, s.ty(), s.fit(|i| i + by)?, Some(by))
}

fn quad_fields(s: &Shuffle) -> usize {
    pack_fields(2, s.placed().map(|(i, pick)| (i % 4, pick)))
}

fn pick_quad<'a>(s: &Shuffle<'a>) -> Option<Term<'a>> {
    let fields = quad_fields(s);
    apply(Op::PickQuad, s.ty(), s.fit(|i| i & !3 | field(fields, 2, i % 4))?, Some(fields))
}

fn pick_quad2<'a>(s: &Shuffle<'a>) -> Option<Term<'a>> {
    let fields = quad_fields(s);
    let operands = s.fit(|i| i % 4 / 2 * s.count() + (i & !3 | field(fields, 2, i % 4)))?;
    apply(Op::PickQuad2, s.ty(), operands, Some(fields))
}

fn pick_pair2<'a>(s: &Shuffle<'a>) -> Option<Term<'a>> {
    let fields = (s.unit == 8).then(|| pack_fields(1, s.placed()))?;
    apply(Op::PickPair2, s.ty(), s.fit(|i| i % 2 * s.count() + (i & !1 | field(fields, 1, i)))?, Some(fields))
}

fn pick_blocks<'a>(s: &Shuffle<'a>) -> Option<Term<'a>> {
    let (count, width) = (s.count(), s.count().ilog2() as usize);
    let fields = (s.unit == BLOCK_BYTES).then(|| pack_fields(width, s.placed()))?;
    let operands = s.fit(|i| 2 * i / count * count + field(fields, width, i))?;
    apply(Op::PickBlocks, s.sources[0].ty(), operands, Some(fields))
}

/// The upper half of one source moved down, or the lower halves of two side by side.
fn halves<'a>(s: &Shuffle<'a>) -> Option<Term<'a>> {
    let (half, ty) = (s.count() / 2, s.sources[0].ty());
    if s.defined().all(|(i, pick)| i < half && pick == half + i) {
        return Some(s.sources[0].high().resize(ty.lanes() as usize));
    }
    let [low, high] = s.fit(|i| i / half * s.count() + i % half).filter(|[low, _]| !low.is_zero())?;
    Some(low.view(ty).low().concat(high.view(ty).low()))
}

fn shuffle_bytes<'a>(s: &Shuffle<'a>) -> Option<Term<'a>> {
    let bytes = (s.has_one_source() || s.sources[1].is_zero()).then(|| s.at(1))??;
    let source = s.sources[0].view(Type::I8);
    let index = |i| bytes.pick(i).filter(|&pick| pick < bytes.count()).map_or(-1, |pick| (pick % BLOCK_BYTES) as i64);
    Some(source.binary(Op::ShuffleBytes, source.cx.literal(source.ty(), index)))
}

fn permute<'a>(s: &Shuffle<'a>) -> Option<Term<'a>> {
    let (cx, ty, count) = (s.sources[0].cx, s.ty(), s.count());
    let op =
        if s.has_one_source() || s.sources[1].is_zero() && cx.target.has_masks() { Op::Permute } else { Op::Permute2 };
    let skipped = 3 - op.arity();
    if !cx.has(op, ty, &[ty, ty, ty.as_int()][skipped..]) {
        return None;
    }
    let [a, b] = s.sources.map(|source| source.view(ty));
    let indices = cx.literal(ty.as_int(), |i| (s.pick(i).unwrap_or(i) % ((op.arity() - 1) * count)) as i64);
    Some(match op {
        Op::Permute2 => cx.emit(op, ty, &[a, b, indices]),
        _ if s.has_one_source() => cx.emit(op, ty, &[a, indices]),
        // Zeroing by a mask is free, and leaves the indices in their register.
        _ => {
            let from_a = cx.literal(cx.mask_type(ty), |i| s.pick(i).is_none_or(|pick| pick < count).into());
            from_a.select(cx.emit(op, ty, &[a, indices]), b)
        }
    })
}
