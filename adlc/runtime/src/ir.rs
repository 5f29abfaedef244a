//! What the matcher needs to know of a client's IR.

use crate::tables::{MAX_ARITY, NodeId, OpId, TypeId};

/// A node, as the matcher sees it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Node {
    /// Its operator.
    pub op: OpId,
    /// Its result type.
    pub ty: TypeId,
    /// Its operands. Those past the operator's arity are ignored.
    pub args: [NodeId; MAX_ARITY],
    /// A constant's value. For other operators, any number that an address rule may use.
    pub imm: i64,
}

impl Node {
    /// A node with at most [`MAX_ARITY`] operands.
    #[inline]
    pub fn new(op: OpId, ty: TypeId, operands: &[NodeId], imm: i64) -> Self {
        let mut args = [NodeId(0); MAX_ARITY];
        args[..operands.len()].copy_from_slice(operands);
        Self { op, ty, args, imm }
    }
}

/// Whether an operand may become part of its user's instruction.
///
/// Folding is transitive: a load that is folded into a user moves with it, if that is folded in turn.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Fold {
    /// It may not. It is in a register, at no cost to this user.
    #[default]
    Register,
    /// It may, and nothing else uses it, so this user pays for it either way.
    Owned,
    /// It may be matched again here, as constants, conditions and addresses are. Taking it from a register
    /// instead has this cost: 1 breaks ties towards folding.
    Shared(u16),
}

/// A graph without cycles to select instructions for.
pub trait Ir {
    /// The node of this id.
    fn node(&self, id: NodeId) -> Node;

    /// Whether `operand`, an operand of `user`, may be folded into it.
    fn fold(&self, user: NodeId, operand: NodeId) -> Fold;
}
