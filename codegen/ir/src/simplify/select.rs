//! Choices, and the minima, maxima and absolute values that programs write as choices.

use super::logic::are_opposite;
use super::{is_all_ones, operands_of};
use crate::{Function, Node, Op, Type, Value};

pub(super) fn select(f: &mut Function, node: &Node) -> Option<Value> {
    let Node { ty, args: [cond, then, otherwise], .. } = *node;
    if then == otherwise || is_all_ones(f, cond) {
        return Some(then);
    }
    if f.as_int(cond) == Some(0) {
        return Some(otherwise);
    }
    if let Some([opposite]) = operands_of(f, cond, Op::Not) {
        return Some(f.pure(Op::Select, ty, &[opposite, otherwise, then]));
    }
    if ty.lane() == Type::BOOL && f.ty(cond) == ty {
        return Some(of_truths(f, ty, cond, then, otherwise));
    }
    of_operands(f, node).or_else(|| at_threshold(f, node)).or_else(|| of_unit(f, node)).or_else(|| nested(f, node))
}

fn of_truths(f: &mut Function, ty: Type, cond: Value, then: Value, otherwise: Value) -> Value {
    if then == cond || is_all_ones(f, then) {
        return f.pure(Op::Or, ty, &[cond, otherwise]);
    }
    if otherwise == cond || f.as_int(otherwise) == Some(0) {
        return f.pure(Op::And, ty, &[cond, then]);
    }
    let opposite = f.pure(Op::Not, ty, &[cond]);
    if is_all_ones(f, otherwise) {
        return f.pure(Op::Or, ty, &[opposite, then]);
    }
    let when_true = f.pure(Op::And, ty, &[cond, then]);
    let when_false = f.pure(Op::And, ty, &[opposite, otherwise]);
    f.pure(Op::Or, ty, &[when_true, when_false])
}

/// A choice between the two values that the condition compares.
fn of_operands(f: &mut Function, node: &Node) -> Option<Value> {
    let Node { ty, args: [cond, then, otherwise], .. } = *node;
    let Node { op, args: [a, b, _], .. } = f[cond];
    let picks_first = [then, otherwise] == [a, b];
    if !picks_first && [then, otherwise] != [b, a] {
        return None;
    }
    let (lesser, greater) = match op {
        Op::Eq if ty.is_int() => return Some(otherwise),
        Op::Ne if ty.is_int() => return Some(then),
        Op::Lt | Op::Le if ty.is_int() => (Op::Min, Op::Max),
        Op::LtU | Op::LeU => (Op::MinU, Op::MaxU),
        Op::Lt if ty.is_float() => (Op::Lesser, Op::Greater),
        _ => return None,
    };
    Some(f.pure(if picks_first { lesser } else { greater }, ty, &[then, otherwise]))
}

/// `x < k ? below : above` for a constant `k`: an absolute value, or one side of a clamp.
fn at_threshold(f: &mut Function, node: &Node) -> Option<Value> {
    let Node { ty, args: [cond, then, otherwise], .. } = *node;
    let Node { op: op @ (Op::Lt | Op::Le), args: [a, b, _], .. } = f[cond] else { return None };
    if !ty.is_int() || f.ty(a) != ty {
        return None;
    }
    let (x, threshold, below, above) = match f.as_int(b) {
        Some(bound) => (a, bound.checked_add((op == Op::Le).into())?, then, otherwise),
        None => (b, f.as_int(a)?.checked_add((op == Op::Lt).into())?, otherwise, then),
    };
    if matches!(threshold, 0 | 1) && above == x && operands_of(f, below, Op::Neg) == Some([x]) {
        return Some(f.pure(Op::Abs, ty, &[x]));
    }
    let bound_in = |arm| f.as_int(arm).filter(|&bound| bound == threshold || bound.checked_add(1) == Some(threshold));
    let other_bound = |arm, op| operands_of(f, arm, op).filter(|&[of, _]| of == x).and_then(|[_, by]| f.as_int(by));
    if let Some(low) = bound_in(below)
        && (above == x || other_bound(above, Op::Min).is_some_and(|high| low <= high))
    {
        return Some(f.pure(Op::Max, ty, &[above, below]));
    }
    let high = bound_in(above)?;
    (below == x || other_bound(below, Op::Max).is_some_and(|low| low <= high))
        .then(|| f.pure(Op::Min, ty, &[below, above]))
}

/// `cond ? 1 : 0` and its kin.
fn of_unit(f: &mut Function, node: &Node) -> Option<Value> {
    let Node { ty: ty @ (Type::I32 | Type::I64), args: [cond, then, otherwise], .. } = *node else { return None };
    let (unit, cond) = match (f.as_int(then)?, f.as_int(otherwise)?) {
        (unit @ (1 | -1), 0) => (unit, cond),
        (0, unit @ (1 | -1)) => (unit, f.pure(Op::Not, Type::BOOL, &[cond])),
        _ => return None,
    };
    Some(f.pure(if unit == 1 { Op::ZExt } else { Op::SExt }, ty, &[cond]))
}

/// An arm that is itself a choice, on the same condition or with an arm in common.
fn nested(f: &mut Function, node: &Node) -> Option<Value> {
    let Node { ty, args: [cond, then, otherwise], .. } = *node;
    let mask = f.ty(cond);
    [(then, otherwise, true), (otherwise, then, false)].into_iter().find_map(|(arm, other, truth)| {
        let [inner, if_true, if_false] =
            operands_of(f, arm, Op::Select).filter(|&[inner, _, _]| f.ty(inner) == mask)?;
        let (cond, chosen) = if inner == cond || are_opposite(f, inner, cond) {
            (cond, if truth == (inner == cond) { if_true } else { if_false })
        } else if truth && if_false == other {
            (f.pure(Op::And, mask, &[cond, inner]), if_true)
        } else if !truth && if_true == other {
            (f.pure(Op::Or, mask, &[cond, inner]), if_false)
        } else {
            return None;
        };
        Some(f.pure(Op::Select, ty, &if truth { [cond, chosen, other] } else { [cond, other, chosen] }))
    })
}
