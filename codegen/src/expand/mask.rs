//! Masks of both kinds: one bit a lane, and vectors of 0 and -1.

use adlc_ir::{Op, Type};

use super::expander::BLOCK_BITS;
use super::shuffle::shuffle;
use super::term::Term;

/// The size of the widest vector that serves as a mask.
const WIDEST_BYTES: usize = 32;

static ONES_THEN_ZEROS: [u8; 2 * WIDEST_BYTES] = {
    let mut bytes = [0; 2 * WIDEST_BYTES];
    *bytes.first_chunk_mut().unwrap() = [0xff; WIDEST_BYTES];
    bytes
};

/// A bit for each lane of `ty`.
fn all_lanes(ty: Type) -> i64 {
    (u64::MAX >> (64 - ty.lanes())) as i64
}

/// `mask` as lanes of 0 and -1 of the type `ty`.
pub(super) fn to_vector(mask: Term, ty: Type) -> Term {
    mask.fit(Op::SExt, ty)
}

/// `mask` in the form that the target takes beside data of the type `ty`.
pub(super) fn for_data(mask: Term, ty: Type) -> Term {
    match mask.cx.mask_type(ty) {
        native if native == mask.ty() => mask,
        native if native.is_mask() => mask.lt(0),
        native => to_vector(mask, native),
    }
}

/// A mask with every lane as `condition`.
pub(super) fn fill(ty: Type, condition: Term) -> Term {
    let ones = -condition.convert(Op::ZExt, Type::I64);
    if ty.is_mask() { ones.cx.emit(Op::BitsToMask, ty, &[ones & all_lanes(ty)]) } else { ones.spread(ty) }
}

/// The bits of a vector's complement are cheaper to invert than the vector.
pub(super) fn of_complement(op: Op, mask: Term) -> Option<Term> {
    let complement = mask.operand_of(Op::Not).filter(|_| mask.ty().is_vector())?;
    // Any lane size tells whether all lanes are on, and bytes have a rule.
    let complement = if op == Op::AnyTrue && mask.lane_bits() == 16 { complement.view(Type::I8) } else { complement };
    let (bits, all) = (bits(complement), all_lanes(complement.ty()));
    Some(match op {
        Op::AnyTrue if complement.lanes() == 32 => bits.convert(Op::Trunc, Type::I32).differs(all),
        Op::AnyTrue => bits.differs(all),
        _ => bits ^ all,
    })
}

pub(super) fn bits(mask: Term) -> Term {
    mask.cx.emit(Op::MaskBits, Type::I64, &[mask])
}

pub(super) fn expand(op: Op, ty: Type, a: Term) -> Option<Term> {
    let cx = a.cx;
    Some(match op {
        Op::AnyTrue => bits(a).differs(0),
        Op::MaskBits if a.ty().is_mask() => return None,
        Op::MaskBits => vector_bits(a),
        Op::FirstLanes if ty.is_mask() => {
            let low = a.lt(i64::from(ty.lanes())).select(a.int(1).shl(a) - 1, all_lanes(ty));
            cx.emit(Op::BitsToMask, ty, &[low])
        }
        Op::FirstLanes
            if a.is_never_negative()
                && a.range().max <= ty.lanes().into()
                && !cx.target.has_masks()
                && ty.bits() >= BLOCK_BITS =>
        {
            let window =
                cx.data(&ONES_THEN_ZEROS) + (-a).shl(i64::from(ty.lane().bytes().ilog2())) + WIDEST_BYTES as i64;
            cx.emit(Op::ReadData, Type::vector(Type::I8, ty.bytes()), &[window]).view(ty)
        }
        Op::FirstLanes => {
            let count = if ty.lane() == Type::I8 { a.min(i64::from(ty.lanes())) } else { a }.spread(ty);
            to_vector(count.iota().lt(count), ty)
        }
        _ if ty.is_mask() => return None,
        _ => from_bits(ty, a),
    })
}

fn vector_bits(mask: Term) -> Term {
    let (cx, ty) = (mask.cx, mask.ty());
    if ty.bits() < BLOCK_BITS {
        return bits(mask.resize((BLOCK_BITS / ty.lane_bits()) as usize)) & all_lanes(ty);
    }
    if cx.target.has_masks() {
        return bits(mask.lt(0));
    }
    let halves = if ty.bits() == BLOCK_BITS { [mask, mask.int(0)] } else { [mask.low(), mask.high()] };
    bits(cx.emit(Op::PackSat, Type::vector(Type::I8, 2 * halves[0].ty().lanes()), &halves))
}

fn from_bits(ty: Type, bits: Term) -> Term {
    let cx = bits.cx;
    if cx.target.has_masks() {
        return to_vector(cx.emit(Op::BitsToMask, cx.mask_type(ty), &[bits]), ty);
    }
    let copies = if ty.lanes() > ty.lane_bits() {
        let words = bits.spread(Type::vector(Type::I32, ty.bits() / 32)).view(ty);
        shuffle(words, words, |i| Some(i / 16 * 16 + i / 8))
    } else {
        bits.spread(ty)
    };
    let own_bit = cx.literal(ty, |i| 1 << (i % ty.lane_bits() as usize));
    (copies & own_bit).equals(own_bit)
}
