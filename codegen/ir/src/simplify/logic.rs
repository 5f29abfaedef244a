//! Identities of bits, truth values and masks.

use super::{either_way, fold_chain, inverse_compare, is_all_ones, operands_of, other_operand};
use crate::{Function, Node, Op, Type, Value};

/// Whether `a` is `Not(b)`, in any of its canonical forms.
pub(super) fn are_opposite(f: &Function, a: Value, b: Value) -> bool {
    operands_of(f, a, Op::Not) == Some([b])
        || operands_of(f, b, Op::Not) == Some([a])
        || inverse_compare(f, f[a]) == Some(f[b])
}

pub(super) fn and_or(f: &mut Function, node: &Node) -> Option<Value> {
    let Node { op, ty, args: [a, b, _], .. } = *node;
    let (dual, absorbing) = if op == Op::And { (Op::Or, 0) } else { (Op::And, -1) };
    if a == b || f.as_int(b) == Some(ty.wrap(!absorbing)) {
        return Some(a);
    }
    if f.as_int(b) == Some(ty.wrap(absorbing)) || are_opposite(f, a, b) {
        return Some(f.int(ty, absorbing));
    }
    fold_chain(f, node)
        .or_else(|| either_way([a, b]).into_iter().find_map(|pair| absorb(f, op, dual, ty, pair)))
        .or_else(|| if op == Op::And { mask_extension(f, node) } else { rotation(f, node) })
}

/// Written for `Or`, whose dual is `And`; the reverse holds as well.
fn absorb(f: &mut Function, op: Op, dual: Op, ty: Type, [a, b]: [Value; 2]) -> Option<Value> {
    // a | (a | c)
    if other_operand(f, b, op, a).is_some() {
        return Some(b);
    }
    either_way(operands_of(f, b, dual)?).into_iter().find_map(|[p, c]| {
        // a | (a & c), and (p & !c) | (p & c)
        if p == a || other_operand(f, a, dual, p).is_some_and(|other| are_opposite(f, other, c)) {
            return Some(p);
        }
        // a | (!a & c)
        are_opposite(f, a, p).then(|| f.pure(op, ty, &[a, c]))
    })
}

/// `x & 0xff` of an extended byte is its zero extension.
fn mask_extension(f: &mut Function, node: &Node) -> Option<Value> {
    let Node { op: Op::SExt | Op::ZExt, args: [narrow, ..], .. } = f[node.args[0]] else { return None };
    (f.as_int(node.args[1])? as u64 == f.ty(narrow).max_unsigned()).then(|| f.pure(Op::ZExt, node.ty, &[narrow]))
}

/// Two shifts of one value that together keep every bit.
fn rotation(f: &mut Function, node: &Node) -> Option<Value> {
    either_way([node.args[0], node.args[1]]).into_iter().find_map(|[high, low]| {
        let ([x, left], [y, right]) = (operands_of(f, high, Op::Shl)?, operands_of(f, low, Op::Shr)?);
        let keeps_all = f.as_int(left)?.checked_add(f.as_int(right)?) == Some(node.ty.lane_bits().into());
        (x == y && keeps_all).then(|| f.pure(Op::Rotl, node.ty, &[x, left]))
    })
}

pub(super) fn xor(f: &mut Function, node: &Node) -> Option<Value> {
    let Node { ty, args: [a, b, _], .. } = *node;
    if a == b {
        return Some(f.int(ty, 0));
    }
    if f.as_int(b) == Some(0) {
        return Some(a);
    }
    if is_all_ones(f, b) && !ty.is_float() {
        return Some(f.pure(Op::Not, ty, &[a]));
    }
    other_operand(f, a, Op::Xor, b)
        .or_else(|| other_operand(f, b, Op::Xor, a))
        .or_else(|| fold_chain(f, node))
        .or_else(|| rotation(f, node))
}

pub(super) fn not(f: &mut Function, node: &Node) -> Option<Value> {
    let operand = f[node.args[0]];
    if operand.op == Op::Not {
        Some(operand.args[0])
    } else {
        inverse_compare(f, operand).map(|inverse| f.make(inverse))
    }
}

pub(super) fn shift(f: &mut Function, node: &Node) -> Option<Value> {
    let Node { op, ty, args: [x, count, _], .. } = *node;
    let last_bit = i64::from(ty.lane_bits()) - 1;
    if f.as_int(x) == Some(0) {
        return Some(x);
    }
    let Some(given) = f.as_int(count) else {
        // Only a scalar shift masks its own count.
        let [unmasked, mask] = operands_of(f, count, Op::And)?;
        return (ty.is_scalar() && f.as_int(mask)? & last_bit == last_bit).then(|| f.pure(op, ty, &[x, unmasked]));
    };
    let earlier = operands_of(f, x, op).and_then(|[x, count]| Some((x, f.as_int(count)? & last_bit)));
    let (source, total) = earlier.map_or((x, given & last_bit), |(x, count)| (x, count + (given & last_bit)));
    let total = match op {
        Op::Rotl => total & last_bit,
        Op::Sar => total.min(last_bit),
        _ if total > last_bit => return Some(f.int(ty, 0)),
        _ => total,
    };
    if total == 0 {
        return Some(source);
    }
    (source != x || total != given).then(|| {
        let count = f.int(f.ty(count), total);
        f.pure(op, ty, &[source, count])
    })
}
