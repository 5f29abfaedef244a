//! Removes the trivial nodes that expansions make when they meet constants and each other.

use adlc_ir::eval::{self, Datum};
use adlc_ir::{Op, Type};
use smallvec::SmallVec;

use super::term::Term;

#[inline]
pub(super) fn fold<'a>(op: Op, ty: Type, args: &[Term<'a>]) -> Option<Term<'a>> {
    use Op::*;
    let a = args[0];
    let cx = a.cx;
    if a.ty() == ty && matches!(op, Bitcast | Resize | SExt | ZExt | Trunc) {
        return Some(a);
    }
    if a.is_constant() {
        if args[1..].iter().all(|arg| arg.is_constant()) {
            return constant(op, ty, args);
        }
        if op.is_commutative() {
            return Some(cx.emit(op, ty, &[args[1], a]));
        }
    }
    match op {
        Add | Sub | Or | Xor | Shl | Shr | Sar | Rotl if ty.is_int() && args[1].is_zero() => Some(a),
        And | Mul | MulLow | MulLowU if ty.is_int() && args[1].is_zero() => Some(args[1]),
        And if ty.is_int() && args[1].as_int() == Some(-1) => Some(a),
        And if ty.is_vector() && args[1].is_constant() && a.op() == And && a.arg(1).is_constant() => {
            Some(a.arg(0) & (a.arg(1) & args[1]))
        }
        Add if ty.is_int() => a.operand_of(Sub).filter(|_| a.arg(1) == args[1]),
        Not => a.operand_of(Not),
        Neg if ty.is_int() => a.operand_of(Sub).map(|minuend| a.arg(1) - minuend),
        // Neither form of a pair of complements needs both.
        And if ty.is_vector() => Some(!(a.operand_of(Not)? | args[1].operand_of(Not)?)),
        Or if ty.is_vector() => Some(!(a.operand_of(Not)? & args[1].operand_of(Not)?)),
        Select if args[1] == args[2] => Some(args[1]),
        Select if a.is_zero() => Some(args[2]),
        Select if args[1].op() == LoadMasked && args[1].arg(1) == a && args[2].is_zero() => Some(args[1]),
        Select => Some(a.operand_of(Not)?.select(args[2], args[1])),
        Bitcast => a.operand_of(Bitcast).filter(|inner| inner.ty().is_vector()).map(|inner| cx.emit(op, ty, &[inner])),
        Resize => resize(ty, a),
        High if a.op() == Concat => Some(a.arg(1)),
        High if a.op() == Splat && ty.bits() >= super::expander::BLOCK_BITS => Some(a.low()),
        Extract => a.operand_of(Splat),
        _ => None,
    }
}

#[inline(never)]
fn constant<'a>(op: Op, ty: Type, args: &[Term<'a>]) -> Option<Term<'a>> {
    let data: SmallVec<Datum, 3> = args.iter().filter_map(|arg| arg.as_datum()).collect();
    let result = eval::evaluate(op, ty, 0, &data)?;
    // Unspecified lanes copy the first, so that a splat stays one.
    Some(args[0].cx.literal(ty, |i| result.specified(i).unwrap_or_else(|| result.lane(0))))
}

fn resize<'a>(ty: Type, a: Term<'a>) -> Option<Term<'a>> {
    let lanes = ty.lanes() as usize;
    match a.op() {
        Op::Resize => Some(a.arg(0).resize(lanes)),
        Op::Concat if lanes < a.lanes() => Some(a.arg(0).resize(lanes)),
        Op::Splat if ty.is_vector() && lanes > a.lanes() => Some(a.arg(0).spread(ty)),
        _ => None,
    }
}
