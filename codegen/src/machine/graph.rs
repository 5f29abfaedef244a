//! The live nodes of a function, operands first, with each argument replaced by the place where it arrives.

use adlc_ir::{Function, Op, Type, Value};

use super::convention::{Convention, Place};
use super::flow::{BlockId, Exit, Flow, NONE, Origin, Step, UseId};

/// The levels of operands between two looks at the room on the stack.
const LEVELS_PER_STACK_CHECK: u32 = 32;

/// How freely a node is placed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    /// A parameter, an argument register, a load or a store.
    Tied,
    /// Any other that is not a constant.
    Floating,
    /// A constant that is not an integer.
    Constant,
    /// A scalar integer constant.
    Integer,
}

/// A node of the IR, except that the `imm` of an `Argument` is its register's number. If that is negative, the node is
/// the address of a [word on the stack](Node::stack_word).
#[derive(Clone, Copy, Debug)]
pub struct Node {
    pub op: Op,
    pub ty: Type,
    pub class: Class,
    /// Padded with [`NONE`].
    pub args: [u32; 3],
    pub imm: i64,
    /// The IR value that it stands for, which has its position and its bytes.
    pub value: Value,
    /// The block of a tied or a placed node. For any other, the earliest block that has its operands.
    pub block: BlockId,
    /// The step of a load or a store.
    pub step: u32,
}

impl Node {
    #[inline]
    pub fn args(&self) -> impl Iterator<Item = u32> + use<> {
        self.args.into_iter().take_while(|&arg| arg != NONE)
    }

    /// The number of the stack argument that this is the address of.
    pub fn stack_word(&self) -> Option<u32> {
        (self.op == Op::Argument && self.imm < 0).then_some(!self.imm as u32)
    }

    #[inline]
    pub fn is_constant(&self) -> bool {
        matches!(self.class, Class::Constant | Class::Integer)
    }
}

#[derive(Debug, Default)]
pub struct Graph {
    pub nodes: Vec<Node>,
    /// By IR value.
    node_of: Vec<u32>,
    /// The node that packed arguments are read through.
    packed_words: Option<u32>,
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
        let mut walk = Walk { graph: self, function, convention, flow };
        while let Some(id) = walk.graph.pending.pop() {
            walk.flow.uses[id as usize].node = walk.node(walk.flow.uses[id as usize].value, 0);
        }
    }

    /// The node that gives an argument. One in memory is a load that floats, since nothing writes there.
    #[inline(never)]
    fn argument(&mut self, node: Node, convention: &Convention) -> Node {
        let made = |op, ty, args, imm| Node { op, ty, args, imm, ..node };
        let incoming = |ty, register| Node { class: Class::Tied, ..made(Op::Argument, ty, [NONE; 3], register) };
        match convention.place(node.imm as usize, node.op == Op::Length) {
            // The caller may leave anything in the upper half.
            Place::Register(register) if node.ty == Type::I32 => {
                let whole = self.push(incoming(Type::I64, register));
                Node { class: Class::Tied, ..made(Op::Trunc, Type::I32, [whole, NONE, NONE], 0) }
            }
            Place::Register(register) => incoming(node.ty, register),
            Place::Stack(word) => {
                let address = self.push(incoming(Type::I64, !word));
                made(Op::Load, node.ty, [address, NONE, NONE], 0)
            }
            Place::Packed { register, offset } => {
                let base = self.packed_words.unwrap_or_else(|| self.push(incoming(Type::I64, register)));
                self.packed_words = Some(base);
                let offset = self.push(Node { class: Class::Integer, ..made(Op::Const, Type::I64, [NONE; 3], offset) });
                let address = self.push(made(Op::Add, Type::I64, [base, offset, NONE], 0));
                made(Op::Load, node.ty, [address, NONE, NONE], 0)
            }
        }
    }

    #[inline]
    fn push(&mut self, node: Node) -> u32 {
        self.nodes.push(node);
        self.nodes.len() as u32 - 1
    }
}

struct Walk<'a> {
    graph: &'a mut Graph,
    function: &'a Function,
    convention: &'a Convention,
    flow: &'a mut Flow,
}

impl Walk<'_> {
    /// The node of `value`, which is `depth` operands below a use.
    #[inline]
    fn node(&mut self, value: Value, depth: u32) -> u32 {
        match self.graph.node_of[value.index()] {
            NONE if depth == LEVELS_PER_STACK_CHECK => self.add_deep(value),
            NONE => self.add(value, depth + 1),
            known => known,
        }
    }

    #[cold]
    fn add_deep(&mut self, value: Value) -> u32 {
        stacker::maybe_grow(128 << 10, 1 << 20, || self.add(value, 0))
    }

    fn add(&mut self, value: Value, depth: u32) -> u32 {
        let source = &self.function[value];
        let (mut args, mut block) = ([NONE; 3], 0);
        for slot in [2, 1, 0] {
            if source.args[slot] != Value::NONE {
                args[slot] = self.node(source.args[slot], depth);
                block = block.max(self.graph.nodes[args[slot] as usize].block);
            }
        }
        let &adlc_ir::Node { op, ty, imm, .. } = source;
        let node = Node { op, ty, class: Class::Floating, args, imm, value, block, step: NONE };
        let graph = &mut *self.graph;
        let id = match self.flow.origin(value) {
            Origin::Floating => match op {
                Op::Argument | Op::Length => {
                    let node = graph.argument(node, self.convention);
                    graph.push(node)
                }
                _ => graph.push(Node { class: floating_class(&node, &graph.nodes), ..node }),
            },
            Origin::Pinned { block, step } => graph.push(Node { class: Class::Tied, block, step, ..node }),
            Origin::Parameter { block, index } => {
                self.flow.params[index as usize].node = graph.nodes.len() as u32;
                self.flow.incoming(block, index).for_each(|id| graph.pending.push(id));
                graph.push(Node { class: Class::Tied, block, ..node })
            }
            Origin::Same(other) => self.node(other, depth),
        };
        self.graph.node_of[value.index()] = id;
        id
    }
}

#[inline]
fn floating_class(node: &Node, nodes: &[Node]) -> Class {
    match node.op {
        Op::Const if node.ty.is_scalar() && !node.ty.is_float() => Class::Integer,
        Op::Const | Op::Literal | Op::Data => Class::Constant,
        Op::Splat if nodes[node.args[0] as usize].op == Op::Const => Class::Constant,
        _ => Class::Floating,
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
