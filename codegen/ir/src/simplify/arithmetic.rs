//! Identities of arithmetic. Those of floats are exact, but for the sign and payload of a NaN.

use super::{either_way, fold_chain, operands_of, other_operand};
use crate::{Function, Node, Op, Type, Value};

pub(super) fn integer(f: &mut Function, node: &Node) -> Option<Value> {
    let Node { op, ty, args: [a, b, _], .. } = *node;
    let constant = if op.arity() == 2 { f.as_int(b) } else { None };
    match (op, constant) {
        (Op::Add | Op::Sub, Some(0)) | (Op::Mul | Op::Div | Op::DivU, Some(1)) => Some(a),
        (Op::Mul, Some(0)) | (Op::Rem, Some(1 | -1)) | (Op::RemU, Some(1)) => Some(f.int(ty, 0)),
        (Op::Div, Some(-1)) => Some(f.pure(Op::Neg, ty, &[a])),
        (Op::Add, _) => fold_chain(f, node).or_else(|| add(f, ty, a, b)),
        (Op::Sub, _) => subtract(f, ty, a, b),
        (Op::Mul, _) => fold_chain(f, node),
        (Op::Min | Op::Max | Op::MinU | Op::MaxU, _) => fold_chain(f, node).or_else(|| extreme(f, node, constant)),
        (Op::Neg | Op::Abs, _) => sign(f, node),
        _ => None,
    }
}

fn add(f: &mut Function, ty: Type, a: Value, b: Value) -> Option<Value> {
    either_way([a, b]).into_iter().find_map(|[a, b]| match f[a] {
        Node { op: Op::Neg, args: [negated, ..], .. } => Some(f.pure(Op::Sub, ty, &[b, negated])),
        Node { op: Op::Sub, args: [x, y, _], .. } if y == b => Some(x),
        Node { op: Op::Sub, args: [x, y, _], .. } if f.is_constant(x) && f.is_constant(b) => {
            let constant = f.pure(Op::Add, ty, &[x, b]);
            Some(f.pure(Op::Sub, ty, &[constant, y]))
        }
        _ => None,
    })
}

fn subtract(f: &mut Function, ty: Type, a: Value, b: Value) -> Option<Value> {
    if a == b {
        return Some(f.int(ty, 0));
    }
    if f.is_constant(b) {
        let negated = f.pure(Op::Neg, ty, &[b]);
        return Some(f.pure(Op::Add, ty, &[a, negated]));
    }
    if f.as_int(a) == Some(0) {
        return Some(f.pure(Op::Neg, ty, &[b]));
    }
    if let Some(rest) = other_operand(f, a, Op::Add, b) {
        return Some(rest);
    }
    if let Some(rest) = other_operand(f, b, Op::Add, a) {
        return Some(f.pure(Op::Neg, ty, &[rest]));
    }
    match f[b] {
        Node { op: Op::Neg, args: [negated, ..], .. } => Some(f.pure(Op::Add, ty, &[a, negated])),
        Node { op: Op::Sub, args: [x, y, _], .. } if x == a => Some(y),
        Node { op: Op::Add, args: [x, y, _], .. } if f.is_constant(a) && f.is_constant(y) => {
            let constant = f.pure(Op::Sub, ty, &[a, y]);
            Some(f.pure(Op::Sub, ty, &[constant, x]))
        }
        Node { op: Op::Add, args: [x, y, _], .. } => either_way([x, y]).into_iter().find_map(|[shared, right]| {
            let left = other_operand(f, a, Op::Add, shared)?;
            Some(f.pure(Op::Sub, ty, &[left, right]))
        }),
        _ => None,
    }
}

fn extreme(f: &Function, node: &Node, constant: Option<i64>) -> Option<Value> {
    let Node { op, ty, args: [a, b, _], .. } = *node;
    let (neutral, absorbing) = match op {
        Op::Min => (ty.max_signed(), ty.min_signed()),
        Op::Max => (ty.min_signed(), ty.max_signed()),
        Op::MinU => (-1, 0),
        _ => (0, -1),
    };
    if a == b || constant == Some(neutral) || other_operand(f, a, op, b).is_some() {
        return Some(a);
    }
    (constant == Some(absorbing) || other_operand(f, b, op, a).is_some()).then_some(b)
}

/// `Neg` and `Abs` of each other, for integers and floats alike.
fn sign(f: &mut Function, node: &Node) -> Option<Value> {
    let operand = f[node.args[0]];
    match (node.op, operand.op) {
        (Op::Neg, Op::Neg) => Some(operand.args[0]),
        (Op::Abs, Op::Neg | Op::Abs) => Some(f.pure(Op::Abs, node.ty, operand.args())),
        _ => None,
    }
}

pub(super) fn float(f: &mut Function, node: &Node) -> Option<Value> {
    let Node { op, ty, args: [a, b, _], .. } = *node;
    match op {
        Op::Neg | Op::Abs => sign(f, node),
        Op::Min | Op::Max | Op::Lesser | Op::Greater if a == b => Some(a),
        Op::Add if f.as_int(b) == Some(ty.float_bits(-0.0)) => Some(a),
        Op::Sub if f.as_int(b) == Some(0) => Some(a),
        Op::Sub => operands_of(f, b, Op::Neg).map(|[negated]| f.pure(Op::Add, ty, &[a, negated])),
        Op::Mul if f.as_float(b) == Some(1.0) => Some(a),
        Op::Div => {
            let reciprocal = exact_reciprocal(f.as_float(b)?)?;
            let reciprocal = f.float(ty, reciprocal);
            Some(f.pure(Op::Mul, ty, &[a, reciprocal]))
        }
        _ => None,
    }
}

/// The reciprocal of a power of two, if both are normal as singles.
fn exact_reciprocal(divisor: f64) -> Option<f64> {
    let has_no_fraction = divisor.to_bits() << (65 - f64::MANTISSA_DIGITS) == 0;
    (has_no_fraction && (divisor as f32).is_normal() && (divisor.recip() as f32).is_normal()).then(|| divisor.recip())
}
