//! Conversions and moves of lanes that undo each other.

use super::operands_of;
use crate::{Function, Node, Op, Type, Value};

/// Moves among equal lanes. This comes before folding, which would fill added lanes with zeros.
pub(super) fn of_splat(f: &mut Function, node: &Node) -> Option<Value> {
    let Node { op, ty, args: [a, b, _], .. } = *node;
    let lane = match op {
        Op::Splat | Op::Bitcast | Op::Resize if f.ty(a) == ty => return Some(a),
        Op::Resize | Op::High | Op::Extract | Op::Broadcast => operands_of::<1>(f, a, Op::Splat)?[0],
        Op::Concat if a == b => operands_of::<1>(f, a, Op::Splat)?[0],
        _ => return None,
    };
    (f.ty(lane) == ty.lane()).then(|| f.pure(Op::Splat, ty, &[lane]))
}

pub(super) fn change_width(f: &mut Function, node: &Node) -> Option<Value> {
    let Node { op, ty, args: [operand, ..], .. } = *node;
    if f.ty(operand) == ty {
        return Some(operand);
    }
    let Node { op: inner, args: [source, ..], .. } = f[operand];
    let combined = match (op, inner) {
        (Op::Trunc, Op::SExt | Op::ZExt) if f.ty(source).lane_bits() < ty.lane_bits() => inner,
        (Op::Trunc, Op::SExt | Op::ZExt | Op::Trunc) => Op::Trunc,
        (Op::SExt | Op::ZExt, Op::ZExt) | (Op::SExt, Op::SExt) => inner,
        _ => return None,
    };
    Some(f.pure(combined, ty, &[source]))
}

/// Computes in singles what is computed in doubles from singles and rounded back.
///
/// A double has more than twice a single's digits, so for these operators the second rounding changes nothing.
pub(super) fn float_cast(f: &mut Function, node: &Node) -> Option<Value> {
    let Node { ty, args: [operand, ..], .. } = *node;
    if f.ty(operand) == ty {
        return Some(operand);
    }
    if ty.lane() != Type::F32 {
        return None;
    }
    let mut inner = f[operand];
    match inner.op {
        Op::FloatCast => return as_single(f, ty, operand),
        Op::Add | Op::Sub | Op::Mul | Op::Div | Op::Sqrt | Op::Min | Op::Max => {}
        Op::Neg | Op::Abs | Op::Floor | Op::Ceil | Op::Rint => {}
        _ => return None,
    }
    for arg in &mut inner.args[..inner.op.arity()] {
        *arg = as_single(f, ty, *arg)?;
    }
    Some(f.pure(inner.op, ty, inner.args()))
}

/// The single that a double equals, if it plainly has one.
fn as_single(f: &mut Function, ty: Type, double: Value) -> Option<Value> {
    match f.as_float(double) {
        Some(constant) => (f64::from(constant as f32) == constant).then(|| f.float(ty, constant)),
        None => operands_of(f, double, Op::FloatCast).map(|[single]| single).filter(|&single| f.ty(single) == ty),
    }
}

pub(super) fn rearrange(f: &mut Function, node: &Node) -> Option<Value> {
    let Node { op, ty, args: [a, b, _], .. } = *node;
    let inner = f[a];
    let [source, second, third] = inner.args;
    match (op, inner.op) {
        (Op::Bitcast, Op::Bitcast) | (Op::Resize, Op::Resize) => Some(f.pure(op, ty, &[source])),
        (Op::Resize, Op::Concat) if ty.lanes() <= f.ty(source).lanes() => Some(f.pure(op, ty, &[source])),
        (Op::High, Op::Concat) => Some(second),
        (Op::Concat, Op::Resize) if f.ty(source) == ty && operands_of(f, b, Op::High) == Some([source]) => Some(source),
        (Op::Extract, Op::Insert) if b == third => Some(second),
        _ => None,
    }
}
