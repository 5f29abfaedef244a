//! Finds clamps that are written as conditions, and sees through casts.

use adlc_ir::{Function, Op, Type, Value};

use super::nodes::Nodes;

/// The operand of a cast or mask that keeps only its low bits, with how many it keeps and whether it extends the sign.
pub fn as_cast(f: &Function, value: Value) -> Option<(Value, u32, bool)> {
    let node = f[value];
    let [operand, mask, _] = node.args;
    match node.op {
        Op::SExt | Op::ZExt if f.ty(operand).is_int() => Some((operand, f.ty(operand).bits(), node.op == Op::SExt)),
        Op::Trunc => Some((operand, node.ty.bits(), true)),
        Op::And if node.ty.is_int() => {
            let mask = f.as_int(mask).filter(|&mask| mask > 0 && mask & mask.wrapping_add(1) == 0)?;
            Some((operand, mask.count_ones(), false))
        }
        _ => None,
    }
}

/// The innermost value that has the same low `bits` bits.
pub fn low_source(f: &Function, mut value: Value, bits: u32) -> Value {
    while let Some((operand, ..)) = as_cast(f, value).filter(|&(_, kept, _)| kept >= bits) {
        value = operand;
    }
    value
}

/// A minimum or maximum with the same low `bits` bits as a `Select` of a constant beyond a constant limit.
pub fn as_clamp(f: &mut Function, value: Value, bits: u32) -> Option<Value> {
    clamp_within(f, value, bits, 2)
}

fn clamp_within(f: &mut Function, value: Value, bits: u32, limits: u32) -> Option<Value> {
    let node = f[value];
    if node.op != Op::Select || !node.ty.is_int() || limits == 0 {
        return None;
    }
    let test = f[node.args[0]];
    let [left, right, _] = test.args;
    if !matches!(test.op, Op::Lt | Op::Le) || !f.ty(left).is_int() || f.ty(left).bits() < bits {
        return None;
    }
    // The test separates `tested <= below` from `tested > below`.
    let strict = i64::from(test.op == Op::Lt);
    let (tested, below, low_arm, high_arm) = match (f.as_int(left), f.as_int(right)) {
        (_, Some(limit)) => (left, limit.checked_sub(strict)?, node.args[1], node.args[2]),
        (Some(limit), _) => (right, limit.checked_sub(1 - strict)?, node.args[2], node.args[1]),
        _ => return None,
    };
    let (op, inner_op, constant, rest) = match (f.as_int(low_arm), f.as_int(high_arm)) {
        (Some(constant), _) => (Op::Max, Op::Min, constant, high_arm),
        (_, Some(constant)) => (Op::Min, Op::Max, constant, low_arm),
        _ => return None,
    };
    let (low, ty) = (Type::int(bits), f.ty(tested));
    let limit = [below, below.checked_add(1)?]
        .into_iter()
        .find(|&limit| low.wrap(limit) == low.wrap(constant) && ty.wrap(limit) == limit)?;
    let rest = low_source(f, rest, bits);
    let rest = clamp_within(f, rest, bits, limits - 1).unwrap_or(rest);
    let inner = f[rest];
    let operand = if rest == low_source(f, tested, bits) {
        tested
    } else {
        let other = f.as_int(*inner.args().get(1)?).filter(|_| inner.op == inner_op && inner.args[0] == tested)?;
        (if op == Op::Min { other <= limit } else { other >= limit }).then_some(rest)?
    };
    let clamped = f.with_int(op, operand, limit);
    Some(if bits == node.ty.bits() { f.resized(clamped, node.ty, true) } else { clamped })
}
