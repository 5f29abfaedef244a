//! Comparisons whose outcome is plain from their operands.

use super::operands_of;
use crate::{Function, Node, Op, Type, Value};

/// The comparison that holds exactly when `node` does not. An ordering of floats has none, because of NaN.
pub(crate) fn inverse_compare(f: &Function, node: Node) -> Option<Node> {
    let [a, b, _] = node.args;
    let (op, args) = match node.op {
        Op::Eq => (Op::Ne, [a, b]),
        Op::Ne => (Op::Eq, [a, b]),
        Op::Lt if f.ty(a).is_int() => (Op::Le, [b, a]),
        Op::Le if f.ty(a).is_int() => (Op::Lt, [b, a]),
        Op::LtU => (Op::LeU, [b, a]),
        Op::LeU => (Op::LtU, [b, a]),
        _ => return None,
    };
    Some(Node::new(op, node.ty, &args, 0))
}

pub(super) fn compare(f: &mut Function, node: &Node) -> Option<Value> {
    let Node { op, ty, args: [a, b, _], .. } = *node;
    if f.ty(a) == Type::BOOL && matches!(op, Op::Eq | Op::Ne) {
        let differs = f.pure(Op::Xor, ty, &[a, b]);
        return Some(if op == Op::Ne { differs } else { f.pure(Op::Not, ty, &[differs]) });
    }
    if !f.ty(a).is_int() {
        return None;
    }
    if let Some(holds) = outcome(f, op, a, b) {
        return Some(f.int(ty, -i64::from(holds)));
    }
    // Two values are equal exactly when their difference is zero, and they may be narrower than it.
    if matches!(op, Op::Eq | Op::Ne) && f.as_int(b) == Some(0) && matches!(f[a].op, Op::Sub | Op::Xor) {
        let [first, second, _] = f[a].args;
        return Some(f.pure(op, ty, &[first, second]));
    }
    // A truth value that was stored and loaded again.
    let [truth] = operands_of(f, a, Op::ZExt).filter(|&[truth]| f.ty(truth) == ty && ty.lane() == Type::BOOL)?;
    match (op, f.as_int(b)?) {
        (Op::Ne, 0) | (Op::Eq, 1) => Some(truth),
        (Op::Eq, 0) | (Op::Ne, 1) => Some(f.pure(Op::Not, ty, &[truth])),
        _ => None,
    }
}

fn outcome(f: &Function, op: Op, a: Value, b: Value) -> Option<bool> {
    if a == b {
        return Some(matches!(op, Op::Eq | Op::Le | Op::LeU));
    }
    let [(a_min, a_max), (b_min, b_max)] =
        [a, b].map(|value| if matches!(op, Op::LtU | Op::LeU) { unsigned_range(f, value) } else { range(f, value) });
    let (always, never) = match op {
        Op::Eq => (false, a_max < b_min || b_max < a_min),
        Op::Ne => (a_max < b_min || b_max < a_min, false),
        Op::Lt | Op::LtU => (a_max < b_min, b_max <= a_min),
        _ => (a_max <= b_min, b_max < a_min),
    };
    (always || never).then_some(always)
}

/// The least and greatest signed value of each lane, judged from one node.
fn range(f: &Function, value: Value) -> (i128, i128) {
    let Node { op, ty, args: [a, b, _], .. } = f[value];
    let constant = if op.arity() == 2 { f.as_int(b) } else { f.as_int(value) };
    let (min, max) = match (op, constant) {
        (Op::Const | Op::Splat, Some(constant)) => (constant, constant),
        (Op::Length, _) => (0, ty.max_signed()),
        (Op::ZExt, _) => (0, f.ty(a).max_unsigned() as i64),
        (Op::SExt, _) => (f.ty(a).min_signed(), f.ty(a).max_signed()),
        (Op::And, Some(mask @ 0..)) => (0, mask),
        (Op::Shr, Some(count @ 1..)) if count < ty.lane_bits().into() => (0, (ty.max_unsigned() >> count) as i64),
        _ => (ty.min_signed(), ty.max_signed()),
    };
    (min.into(), max.into())
}

fn unsigned_range(f: &Function, value: Value) -> (i128, i128) {
    let all = i128::from(f.ty(value).max_unsigned());
    match range(f, value) {
        (min, max) if min < 0 && max >= 0 => (0, all),
        (min, max) => (min & all, max & all),
    }
}
