//! The live nodes of a function, operands first, with each argument replaced by the place where it arrives.

use adlc_ir::{Function, Op, Type, Value};

use super::convention::{Convention, Place};
use super::flow::{BlockId, Exit, Flow, NONE, Origin, Step, UseId};

/// A node of the IR, except that the `imm` of an `Argument` is its register's number. If that is negative, the node is
/// the address of a [word on the stack](Node::stack_word).
#[derive(Clone, Copy, Debug)]
pub struct Node {
    pub op: Op,
    pub ty: Type,
    pub args: [u32; 3],
    pub imm: i64,
    /// The IR value that it stands for, which has its position and its bytes.
    pub value: Value,
    /// The block that a parameter, an argument register, a load or a store is tied to; for a placed node, its block.
    pub block: BlockId,
    /// The step of a load or a store.
    pub step: u32,
}

impl Node {
    pub fn args(&self) -> &[u32] {
        &self.args[..self.op.arity()]
    }

    /// The number of the stack argument that this is the address of.
    pub fn stack_word(&self) -> Option<u32> {
        (self.op == Op::Argument && self.imm < 0).then_some(!self.imm as u32)
    }

    pub fn is_constant(&self, nodes: &[Node]) -> bool {
        match self.op {
            Op::Const | Op::Literal | Op::Data => true,
            Op::Splat => nodes[self.args[0] as usize].op == Op::Const,
            _ => false,
        }
    }

    pub fn is_scalar_integer_constant(&self) -> bool {
        self.op == Op::Const && self.ty.is_scalar() && !self.ty.is_float()
    }
}

#[derive(Debug, Default)]
pub struct Graph {
    pub nodes: Vec<Node>,
    /// By IR value.
    node_of: Vec<u32>,
    /// The node that packed arguments are read through.
    packed_words: Option<u32>,
    stack: Vec<Value>,
    pending: Vec<UseId>,
}

impl Graph {
    /// Finds what the steps and exits of `flow` need, and sets the nodes of its live uses and parameters.
    pub fn build(&mut self, function: &Function, convention: &Convention, flow: &mut Flow) {
        self.nodes.clear();
        self.packed_words = None;
        self.node_of.clear();
        self.node_of.resize(function.value_count(), NONE);
        drop_trivial_params(flow);

        self.pending.clear();
        for block in &flow.blocks {
            if let Exit::Return { results } = block.exit {
                self.pending.extend(results.start..results.end);
            }
        }
        self.pending.extend(flow.tests.iter().map(|test| test.cond));
        for step in &flow.steps {
            match *step {
                Step::Load(_) => {}
                Step::Eval(id) => self.pending.push(id),
                Step::Check { fails, index: NONE, .. } => self.pending.push(fails.cond),
                Step::Check { fails, index, .. } => self.pending.extend([fails.cond, index]),
            }
        }
        while let Some(id) = self.pending.pop() {
            let value = flow.resolve(flow.uses[id as usize].value);
            self.visit(function, convention, flow, value);
            flow.uses[id as usize].node = self.node_of[value.index()];
        }
    }

    fn visit(&mut self, function: &Function, convention: &Convention, flow: &mut Flow, root: Value) {
        self.stack.push(root);
        while let Some(&value) = self.stack.last() {
            if self.node_of[value.index()] != NONE {
                self.stack.pop();
                continue;
            }
            let source = &function[value];
            let (mut args, depth) = ([NONE; 3], self.stack.len());
            for (slot, &arg) in source.args().iter().enumerate() {
                let arg = flow.resolve(arg);
                args[slot] = self.node_of[arg.index()];
                if args[slot] == NONE {
                    self.stack.push(arg);
                }
            }
            if self.stack.len() > depth {
                continue;
            }
            let mut node = Node { op: source.op, ty: source.ty, args, imm: source.imm, value, block: NONE, step: NONE };
            match flow.origin(value) {
                Origin::Pinned { block, step } => (node.block, node.step) = (block, step),
                Origin::Parameter { block, index } => {
                    node.block = block;
                    flow.params[index as usize].node = self.nodes.len() as u32;
                    self.pending.extend(flow.incoming(block, index));
                }
                _ if matches!(node.op, Op::Argument | Op::Length) => node = self.argument(node, convention),
                _ => {}
            }
            self.node_of[value.index()] = self.push(node);
            self.stack.pop();
        }
    }

    /// The node that gives an argument. One in memory is a load that floats, since nothing writes there.
    fn argument(&mut self, node: Node, convention: &Convention) -> Node {
        let made = |op, ty, args, imm| Node { op, ty, args, imm, ..node };
        let incoming = |ty, register| Node { block: 0, ..made(Op::Argument, ty, [NONE; 3], register) };
        match convention.place(node.imm as usize, node.op == Op::Length) {
            // The caller may leave anything in the upper half.
            Place::Register(register) if node.ty == Type::I32 => {
                let whole = self.push(incoming(Type::I64, register));
                Node { block: 0, ..made(Op::Trunc, Type::I32, [whole, NONE, NONE], 0) }
            }
            Place::Register(register) => incoming(node.ty, register),
            Place::Stack(word) => {
                let address = self.push(incoming(Type::I64, !word));
                made(Op::Load, node.ty, [address, NONE, NONE], 0)
            }
            Place::Packed { register, offset } => {
                let base = self.packed_words.unwrap_or_else(|| self.push(incoming(Type::I64, register)));
                self.packed_words = Some(base);
                let offset = self.push(made(Op::Const, Type::I64, [NONE; 3], offset));
                let address = self.push(made(Op::Add, Type::I64, [base, offset, NONE], 0));
                made(Op::Load, node.ty, [address, NONE, NONE], 0)
            }
        }
    }

    fn push(&mut self, node: Node) -> u32 {
        self.nodes.push(node);
        self.nodes.len() as u32 - 1
    }
}

/// Makes each parameter that only gets one value, besides itself, another name for that value.
fn drop_trivial_params(flow: &mut Flow) {
    for block in 0..flow.blocks.len() as BlockId {
        for index in flow.block(block).params.range() {
            let param = flow.params[index].value;
            let values = flow.incoming(block, index as u32).map(|id| flow.resolve(flow.uses[id as usize].value));
            let mut others = values.filter(|&value| value != param);
            let only = others.next().filter(|&first| others.all(|value| value == first));
            drop(others);
            if let Some(value) = only {
                flow.origins[param.index()] = Origin::Same(value);
            }
        }
    }
}
