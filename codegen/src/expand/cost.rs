//! What an operator costs once it is legal, in the units of `ins_cost`.

use adlc_arch::Target;
use adlc_ir::{Function, Node, Op, Signature, Type, Value};
use smallvec::SmallVec;

use super::expander::Expander;

/// One simple instruction.
pub(super) const SIMPLE: u32 = 100;

/// The cost of `op` on operands that nothing is known of: its rule's, or else the sum over its expansion.
///
/// A `Shuffle` is taken to reverse its first operand, and any other `const` operand to be 1.
pub fn cost(target: &Target, op: Op, ty: Type, operands: &[Type]) -> u32 {
    target.cost(op, ty, operands).unwrap_or_else(|| {
        expansion_cost(target, op, ty, |scratch, slot| match (op, slot) {
            (Op::Shuffle, 2) => scratch.literal(operands[2], &(0..ty.lanes().into()).rev().collect::<Vec<i64>>()),
            (Op::Extract, 1) | (Op::Insert, 2) => scratch.int(Type::I32, 1),
            _ => unknown(scratch, operands[slot], slot),
        })
    })
}

/// The cost of one node of `f`, given which of its operands are constants or splats. Work on those alone is free.
pub fn node_cost(target: &Target, f: &Function, value: Value) -> u32 {
    let node = f[value];
    if !node.args().iter().any(|&arg| f.is_constant(arg) || f[arg].op == Op::Splat) {
        let operands: SmallVec<Type, 3> = node.args().iter().map(|&arg| f.ty(arg)).collect();
        return cost(target, node.op, node.ty, &operands);
    }
    expansion_cost(target, node.op, node.ty, |scratch, slot| {
        let arg = node.args[slot];
        match f.as_lanes(arg) {
            Some(lanes) => scratch.literal(f.ty(arg), &lanes),
            None if f[arg].op == Op::Splat => {
                let scalar = scratch.intern(Node::new(Op::Argument, f.ty(f[arg].args[0]), &[], slot as i64));
                scratch.intern(Node::new(Op::Splat, f.ty(arg), &[scalar], 0))
            }
            None => unknown(scratch, f.ty(arg), slot),
        }
    })
}

/// A value that changes in each iteration.
fn unknown(scratch: &mut Function, ty: Type, slot: usize) -> Value {
    scratch.intern(Node::new(Op::Param, ty, &[], slot as i64))
}

fn expansion_cost(target: &Target, op: Op, ty: Type, operand: impl Fn(&mut Function, usize) -> Value) -> u32 {
    if op.arity() == 0 || op == Op::Element {
        return 0;
    }
    if op.is_pinned() {
        return SIMPLE;
    }
    let mut scratch = Function::new("", Signature::default());
    let args: SmallVec<Value, 3> = (0..op.arity()).map(|slot| operand(&mut scratch, slot)).collect();
    let result = Expander::new(&mut scratch, target).emit_node(Node::new(op, ty, &args, 0), None);

    let nodes = || (0..=result.index()).map(|index| (index, &scratch[Value::new(index)]));
    let mut varies = vec![false; result.index() + 1];
    for (index, node) in nodes() {
        varies[index] = node.op == Op::Param || node.args().iter().any(|arg| varies[arg.index()]);
    }
    let mut used = vec![false; result.index() + 1];
    used[result.index()] = true;
    let mut total = 0;
    for (index, node) in nodes().rev() {
        if used[index] && varies[index] && node.op != Op::Param {
            node.args().iter().for_each(|arg| used[arg.index()] = true);
            let operands: SmallVec<Type, 3> = node.args().iter().map(|&arg| scratch.ty(arg)).collect();
            total += target.cost(node.op, node.ty, &operands).unwrap_or(SIMPLE);
        }
    }
    total
}
