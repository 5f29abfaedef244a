//! The IR: a graph of words, and what it means.

use std::collections::BTreeMap;

use adlc_runtime::{Fold, Ir, Node, NodeId, OpId, TypeId};

pub use self::generated::Op;

#[allow(dead_code)]
mod generated {
    include!(concat!(env!("OUT_DIR"), "/ir.rs"));
}

/// The inputs of a program, and the memory that it writes. It reads another memory, in which a word is a hash of its
/// address, so a read may move anywhere.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct World {
    /// By the number of an [`Op::Input`].
    pub inputs: Vec<i32>,
    /// The last word written to each address.
    pub written: BTreeMap<i32, i32>,
}

impl World {
    pub(crate) fn read(address: i32) -> i32 {
        address.wrapping_mul(0x2545_f491).rotate_left(9)
    }
}

/// Nodes, each after its operands.
#[derive(Clone, Debug, Default)]
pub struct Graph {
    nodes: Vec<Node>,
    uses: Vec<u32>,
}

impl Graph {
    /// Adds an [`Op::Number`] of this value, or the [`Op::Input`] of this number.
    pub fn leaf(&mut self, op: Op, value: i32) -> NodeId {
        let id = self.add(op, &[]);
        self.nodes[id.index()].imm = value.into();
        id
    }

    /// Adds an operator.
    pub fn add(&mut self, op: Op, operands: &[NodeId]) -> NodeId {
        let types: Vec<u16> = operands.iter().map(|&operand| self.node(operand).ty.0).collect();
        let ty = (0..crate::TABLES.types.len() as u16).find(|&ty| op.accepts(ty, &types)).expect("the operands fit");
        operands.iter().for_each(|operand| self.uses[operand.index()] += 1);
        self.nodes.push(Node::new(OpId(op.id()), TypeId(ty), operands, 0));
        self.uses.push(0);
        NodeId(self.nodes.len() as u32 - 1)
    }

    /// A node's operator.
    pub fn op(&self, id: NodeId) -> Op {
        Op::ALL[self.node(id).op.index()]
    }

    /// The value of every node. Writes happen in the order in which they were added.
    pub fn evaluate(&self, world: &mut World) -> Vec<i32> {
        let mut values: Vec<i32> = Vec::new();
        for node in &self.nodes {
            let [a, b, c, _] = node.args.map(|arg| values.get(arg.index()).copied().unwrap_or(0));
            values.push(match Op::ALL[node.op.index()] {
                Op::Number => node.imm as i32,
                Op::Input => world.inputs[node.imm as usize],
                Op::Plus => a.wrapping_add(b),
                Op::Minus => a.wrapping_sub(b),
                Op::Times => a.wrapping_mul(b),
                Op::Shift => a.wrapping_shl(b.cast_unsigned()),
                Op::Less => (a < b).into(),
                Op::Choose => [c, b][a as usize],
                Op::Read => World::read(a),
                Op::Write => world.written.insert(a, b).map_or(0, |_| 0),
            });
        }
        values
    }
}

impl Ir for Graph {
    fn node(&self, id: NodeId) -> Node {
        self.nodes[id.index()]
    }

    fn fold(&self, _: NodeId, operand: NodeId) -> Fold {
        match (self.op(operand), self.uses[operand.index()]) {
            (Op::Input, _) => Fold::Register,
            (_, 1) => Fold::Owned,
            (Op::Number, _) => Fold::Shared(1),
            _ => Fold::Register,
        }
    }
}
