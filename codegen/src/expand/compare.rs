//! Comparisons and selections.

use adlc_ir::{Op, Type};

use super::mask;
use super::term::Term;

pub(super) fn expand<'a>(op: Op, result: Type, a: Term<'a>, b: Term<'a>) -> Option<Term<'a>> {
    let (cx, ty) = (a.cx, a.ty());
    if ty.lane() == Type::BOOL {
        return match op {
            Op::Eq => Some(!(a ^ b)),
            Op::Ne => Some(a ^ b),
            _ => None,
        };
    }
    if result != cx.mask_type(ty) {
        return Some(mask::to_vector(a.compare(op, b), result));
    }
    if !ty.is_vector() || !ty.is_int() {
        return None;
    }
    let below = |x: Term, limit: i64| x.as_int().is_some_and(|x| x != limit);
    Some(match op {
        Op::Ne => !a.equals(b),
        Op::Le if below(b, ty.max_signed()) => a.lt(b + 1),
        Op::Le if below(a, ty.min_signed()) => (a - 1).lt(b),
        Op::Le => !b.lt(a),
        Op::LtU | Op::LeU if a.is_never_negative() && b.is_never_negative() => {
            a.compare(if op == Op::LtU { Op::Lt } else { Op::Le }, b)
        }
        // Most users of a mask take its complement for nothing.
        Op::LtU if !a.is_constant() && !b.is_constant() && cx.has_plain(Op::MinU, ty) => !b.compare(Op::LeU, a),
        Op::LtU => flip_sign(a).lt(flip_sign(b)),
        Op::LeU if below(b, -1) && a.constant_operand(Op::Add).is_some() => a.lt_u(b + 1),
        Op::LeU if cx.has_plain(Op::MinU, ty) => a.min_u(b).equals(a),
        Op::LeU => flip_sign(a).le(flip_sign(b)),
        _ => return None,
    })
}

/// Maps the unsigned order to the signed one. That is free in a test of a range, which adds a constant anyway.
fn flip_sign(x: Term) -> Term {
    let sign = x.ty().min_signed();
    x.constant_operand(Op::Add).map_or_else(|| x ^ sign, |(rest, offset)| rest + (offset ^ sign))
}

/// Plain logic in place of a blend by a vector of 0 and -1.
pub(super) fn improve_select<'a>(mask: Term<'a>, a: Term<'a>, b: Term<'a>) -> Option<Term<'a>> {
    let ty = a.ty();
    if mask.ty() != ty.as_int() {
        return None;
    }
    let keep = |mask: Term<'a>, x: Term<'a>| match x.as_int() {
        Some(-1) => mask.view(ty),
        _ => (mask & x.bits()).view(ty),
    };
    // `changed` is `base` combined with something, for which zero stands where the mask is off.
    let update = |on: &dyn Fn() -> Term<'a>, changed: Term<'a>, base: Term<'a>| {
        let op = Some(changed.op()).filter(|op| matches!(op, Op::Add | Op::Sub | Op::Or | Op::Xor) && ty.is_int())?;
        let slot = (0..1 + usize::from(op.is_commutative())).find(|&slot| changed.arg(slot) == base)?;
        let step = changed.arg(1 - slot);
        Some(match (op, step.as_int(), on().operand_of(Op::Not)) {
            (Op::Add, Some(1), None) => base - on(),
            (Op::Add, Some(1), Some(off)) => base + (off + 1),
            _ => base.binary(op, keep(on(), step)),
        })
    };
    match (a.as_int(), b.as_int()) {
        (_, Some(0)) => Some(keep(mask, a)),
        (Some(0), _) => Some(keep(!mask, b)),
        (Some(-1), _) if ty.is_int() => Some(mask | b),
        _ => update(&|| mask, a, b).or_else(|| update(&|| !mask, b, a)),
    }
}

pub(super) fn select<'a>(condition: Term<'a>, a: Term<'a>, b: Term<'a>) -> Option<Term<'a>> {
    let (cx, ty) = (a.cx, a.ty());
    let native = cx.mask_type(ty);
    Some(if condition.ty().is_scalar() && !ty.is_scalar() {
        mask::fill(native, condition).select(a, b)
    } else if ty.lane() == Type::BOOL {
        (condition & a) | (!condition & b)
    } else if condition.ty() != native {
        mask::for_data(condition, ty).select(a, b)
    } else if ty.is_float() {
        condition.select(a.bits(), b.bits()).view(ty)
    } else if ty.is_scalar() && ty.bits() < 32 {
        condition.select(a.convert(Op::ZExt, Type::I32), b.convert(Op::ZExt, Type::I32)).convert(Op::Trunc, ty)
    } else {
        return None;
    })
}
