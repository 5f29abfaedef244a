//! The labeller: for each node, the cheapest rule that gives it as each operand of its type.
//!
//! A node is labelled once, after the operands that may fold into it. A node of a familiar shape takes one look-up in
//! the [`Memo`]. The IR is copied on the way, so matching never calls the client.

use crate::cover::{CoverId, Covers};
use crate::ir::{Fold, Ir, Node};
use crate::matcher::{Label, Matcher, add_costs};
use crate::memo::{Labelling, Memo, Shape};
use crate::tables::*;

/// How deep the labeller recurses before it puts a node aside.
const MAX_DESCENT: u32 = 48;

/// A labelled node.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Tree {
    pub id: NodeId,
    pub op: OpId,
    pub ty: TypeId,
    pub imm: i64,
    pub arity: u8,
    pub args: [NodeId; MAX_ARITY],
    pub shape: Shape,
    pub labelling: Labelling,
    /// The cost of its cheapest label, from which all are counted.
    pub least: u32,
    /// Unless this is [`Forest::round`], the node has yet to be labelled.
    round: u32,
}

impl Tree {
    /// The cost of getting it into a register, or of performing it.
    #[inline]
    pub fn cost(&self) -> Option<u32> {
        (self.labelling.cover != CoverId::NONE).then(|| add_costs(self.least, self.labelling.cost))
    }
}

/// An operand, as its user has it.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Edge {
    pub id: NodeId,
    pub ty: TypeId,
    pub fold: Fold,
}

/// The labelled nodes of one function, and what has been learnt from earlier ones.
#[derive(Clone, Debug, Default)]
pub(crate) struct Forest {
    /// By node.
    pub trees: Vec<Tree>,
    /// Counts the functions, from 1.
    round: u32,
    /// The address of the tables, and the CPU, that the rest is for.
    matcher: (usize, Features),
    pub memo: Memo,
    pub covers: Covers,
    /// For each type, where the labels of a value in a register start.
    pub in_register: Vec<u32>,
    /// The nodes that wait for a descendant that was too deep.
    put_aside: Vec<NodeId>,
    /// Scratch: the labels of a new shape, and the description of a state.
    pub labels: Vec<Label>,
    pub words: Vec<u32>,
}

impl Forest {
    /// Forgets the nodes. What was learnt of their shapes stays, unless that has grown large.
    pub fn forget_nodes(&mut self) {
        self.round += 1;
        if self.round == u32::MAX || self.memo.is_large() {
            *self = Self::default();
        }
    }

    /// Labels `root` and whatever may fold into it.
    #[inline]
    pub fn label(&mut self, matcher: &Matcher<'_>, ir: &impl Ir, root: NodeId) {
        let identity = (std::ptr::from_ref(matcher.tables).addr(), matcher.cpu);
        if self.matcher != identity {
            self.serve(identity);
        }
        if self.labelled(root).is_some() {
            return;
        }
        let mut next = Some(root);
        while let Some(id) = next {
            next = self.label_node(matcher, ir, id, MAX_DESCENT).err();
            if next.is_some() { self.put_aside.push(id) } else { next = self.put_aside.pop() }
        }
    }

    #[cold]
    fn serve(&mut self, matcher: (usize, Features)) {
        *self = Self { matcher, round: 1, memo: Memo::new(), covers: Covers::new(), ..Self::default() };
    }

    #[inline]
    fn labelled(&self, id: NodeId) -> Option<&Tree> {
        self.trees.get(id.index()).filter(|tree| tree.round == self.round)
    }

    /// Labels a node, or else gives a descendant to label first.
    fn label_node(&mut self, matcher: &Matcher<'_>, ir: &impl Ir, id: NodeId, depth: u32) -> Result<(), NodeId> {
        let Node { op, ty, args, imm } = ir.node(id);
        let arity = matcher.tables.operators[op.index()].arity;
        let (mut shape, mut owned) = (Shape::new(op, ty), 0);
        if arity == 0 {
            shape.set_immediate(imm);
        }
        for position in 0..arity {
            let arg = args[usize::from(position)];
            let fold = ir.fold(id, arg);
            if fold == Fold::Register {
                shape.set_operand(position, fold, ir.node(arg).ty.0.into());
                continue;
            }
            if self.labelled(arg).is_none() {
                self.label_node(matcher, ir, arg, depth.checked_sub(1).ok_or(arg)?)?;
            }
            let operand = &self.trees[arg.index()];
            let (mut state, least) = (operand.labelling.state_for(op), operand.least);
            if state == Labelling::UNEXAMINED {
                state = self.examine(matcher.tables, arg).state_for(op);
            }
            if fold == Fold::Owned {
                shape.set_operand(position, fold, state);
                owned += i64::from(least);
            } else {
                shape.set_operand(position, fold, self.memo.shared_state(state, least));
            }
        }
        if self.trees.len() <= id.index() {
            self.make_room(id);
        }
        let tree = &mut self.trees[id.index()];
        *tree = Tree { id, op, ty, imm, arity, args, shape, round: self.round, ..*tree };
        let known = self.memo.find(&shape, |condition| self.recurs(matcher.tables, id, condition));
        let (labelling, offset) = match known {
            Some(known) => (known.labelling, known.offset),
            None => self.learn(matcher, id, owned),
        };
        let tree = &mut self.trees[id.index()];
        (tree.labelling, tree.least) = (labelling, (owned + offset).clamp(0, u32::MAX.into()) as u32);
        Ok(())
    }

    #[cold]
    fn make_room(&mut self, id: NodeId) {
        self.trees.resize(id.index() + 1, Tree::default());
    }

    /// A node's operand. Past the last, it is some value in a register.
    #[inline]
    pub fn edge(&self, tree: &Tree, position: u8) -> Edge {
        let (id, fold) = (tree.args[usize::from(position)], tree.shape.fold(position));
        let ty = if fold == Fold::Register { tree.shape.register_type(position) } else { self.trees[id.index()].ty };
        Edge { id, ty, fold }
    }
}
