//! Selects each block's instructions, on demand.
//!
//! Blocks are taken last first. By the time a block's turn comes, it is therefore known which of its nodes other
//! blocks read from registers, and a node that every user has folded costs nothing.

use adlc_arch::Target;
use adlc_ir::{Function, Op, Type};
use adlc_runtime::{MAX_ARITY, NodeId, OpId, Selection, Selector, TypeId};

use super::convention;
use super::flow::{BlockId, Exit, Flow, NONE, Rows, Step, Test};
use super::folding::{Folding, Trees};
use super::graph::Node;
use super::shape::Shape;
use crate::{Entry, Error};

/// What an instruction of the [`Selection`] is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    Compute,
    /// The branch of a check. `status` is the instruction that loads the status, and `index` a node or [`NONE`].
    Check {
        status: u32,
        index: u32,
    },
    /// A branch to the block's `taken` successor.
    Leave,
}

/// The memory that the instructions of one node touch.
#[derive(Clone, Copy, Debug, Default)]
pub struct Accesses {
    /// Alias classes.
    pub loads: Option<u32>,
    pub stores: Option<u32>,
    /// Whether it loads from more than one class.
    pub is_mixed: bool,
    pub bytes: u32,
}

impl Accesses {
    /// Adds node `id`, if it is a load or a store.
    #[inline(always)]
    fn add(&mut self, nodes: &[Node], id: u32) {
        let Some(node) = nodes.get(id as usize).filter(|node| node.step != NONE) else { return };
        let class = node.imm as u32;
        if node.ty == Type::VOID {
            self.stores = Some(class);
            self.bytes += nodes[node.args[1] as usize].ty.bytes();
        } else {
            self.is_mixed |= self.loads.replace(class).is_some_and(|other| other != class);
            self.bytes += node.ty.bytes();
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Item {
    /// An index into [`Selection::instructions`].
    pub instruction: u32,
    pub purpose: Purpose,
    pub accesses: Accesses,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct SelectedBlock {
    /// Rows of [`Selected::items`].
    pub items: Rows,
    /// The first of the items that step loop variables and branch, which keep their order.
    pub closing: u32,
}

/// A node whose instructions wait for those of its inputs.
struct Waiting {
    instructions: Rows,
    /// The rows of [`Selection::inputs`] that are still to be computed.
    inputs: Rows,
    accesses: Accesses,
}

#[derive(Default)]
pub struct Selected {
    pub selection: Selection,
    pub items: Vec<Item>,
    pub blocks: Vec<SelectedBlock>,
    /// The nodes that the IR does not have. See [`Trees::extra`].
    pub extra: Vec<adlc_runtime::Node>,
    /// By node: whether it is computed, or is on its block's list of exports.
    is_demanded: Vec<bool>,
    /// Linked lists of the nodes that later blocks read: the first of each block, and the next of each node.
    first_export: Vec<u32>,
    next_export: Vec<u32>,
    is_computed: Vec<bool>,
    exports: Vec<u32>,
    waiting: Vec<Waiting>,
    /// The latest status and the instruction that loads it.
    status: Option<(i64, u32)>,
}

/// What selection reads.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub target: &'a Target,
    pub function: &'a Function,
    pub entry: Entry,
    pub flow: &'a Flow,
    pub shape: &'a Shape,
    pub nodes: &'a [Node],
    pub folding: &'a Folding,
    /// `BranchUnless` and `Branch`.
    pub branches: [OpId; 2],
}

impl Selected {
    pub fn run(&mut self, subject: Subject, selector: &mut Selector) -> Result<(), Error> {
        let (block_count, node_count) = (subject.flow.blocks.len(), subject.nodes.len());
        self.selection.clear();
        selector.reset();
        self.items.clear();
        self.extra.clear();
        self.waiting.clear();
        self.status = None;
        refill(&mut self.blocks, block_count, SelectedBlock::default());
        refill(&mut self.first_export, block_count, NONE);
        refill(&mut self.next_export, node_count, NONE);
        refill(&mut self.is_demanded, node_count, false);
        refill(&mut self.is_computed, node_count, false);

        let mut forced = &subject.folding.forced[..];
        for block in (0..block_count as BlockId).rev() {
            let first_step = subject.flow.block(block).steps.start;
            let own = forced.iter().rev().take_while(|&&(step, _)| step >= first_step).count();
            let (earlier, own) = forced.split_at(forced.len() - own);
            forced = earlier;
            BlockSelector { out: self, selector, subject, block }.run(own)?;
        }
        Ok(())
    }

    /// The placed node that an instruction works for. For a branch, that is its condition.
    pub fn node_of<'a>(&self, instruction: u32, nodes: &'a [Node]) -> Option<&'a Node> {
        let id = self.selection.instructions[instruction as usize].node.index();
        nodes.get(id).or_else(|| nodes.get(self.extra[id - nodes.len()].args[0].index()))
    }
}

pub fn refill<T: Clone>(buffer: &mut Vec<T>, length: usize, value: T) {
    buffer.clear();
    buffer.resize(length, value);
}

struct BlockSelector<'a> {
    out: &'a mut Selected,
    selector: &'a mut Selector,
    subject: Subject<'a>,
    block: BlockId,
}

impl BlockSelector<'_> {
    fn run(&mut self, mut forced: &[(u32, u32)]) -> Result<(), Error> {
        let Subject { flow, function, entry, .. } = self.subject;
        let start = self.out.items.len();
        for step in flow.block(self.block).steps.range() {
            while let Some((&(_, node), rest)) = forced.split_first().filter(|(first, _)| first.0 as usize == step) {
                self.compute(node)?;
                forced = rest;
            }
            match flow.steps[step] {
                Step::Load(_) => {}
                Step::Eval(id) => self.compute(flow.node(id))?,
                Step::Check { fails, fault, index } => {
                    let index = if index == NONE { NONE } else { flow.node(index) };
                    if index != NONE {
                        self.compute(index)?;
                    }
                    let status = self.status(convention::status(function, entry, fault))?;
                    let branch = self.prepare_branch(fails)?;
                    self.append(branch, Purpose::Check { status, index });
                }
            }
        }
        let closing = self.exit()?;
        self.out.blocks[self.block as usize] = SelectedBlock { items: Rows::since(start, &self.out.items), closing };
        Ok(())
    }

    /// Computes what later blocks read, then branches. Returns [`SelectedBlock::closing`].
    fn exit(&mut self) -> Result<u32, Error> {
        let Subject { flow, nodes, folding, .. } = self.subject;
        let (handed_on, tests) = match flow.block(self.block).exit {
            Exit::Jump { args: uses, .. } | Exit::Return { results: uses } => (uses.of(&flow.uses), &[][..]),
            Exit::Branch { tests, .. } => (&[][..], tests.of(&flow.tests)),
        };
        handed_on.iter().filter(|site| site.node != NONE).for_each(|site| self.export(site.node));

        let mut exports = std::mem::take(&mut self.out.exports);
        exports.clear();
        let first = Some(self.out.first_export[self.block as usize]).filter(|&node| node != NONE);
        let next = |&node: &u32| Some(self.out.next_export[node as usize]).filter(|&node| node != NONE);
        exports.extend(std::iter::successors(first, next));
        // A loop variable's successor comes last, so that it can take over the variable's register.
        exports.sort_unstable_by_key(|&node| (folding.is_induction(nodes, node), folding.urgency(node), node));
        let (values, inductions) = exports.split_at(exports.partition_point(|&id| !folding.is_induction(nodes, id)));

        values.iter().try_for_each(|&node| self.compute(node))?;
        let mut closing = self.out.items.len() as u32;
        let mut first_branch = None;
        if let Some(&test) = tests.first() {
            let branch = self.begin_branch(test)?;
            for input in branch.inputs.range() {
                let input = self.out.selection.inputs[input].0;
                if !folding.is_induction(nodes, input) {
                    self.compute(input)?;
                }
            }
            (closing, first_branch) = (self.out.items.len() as u32, Some(branch));
        }
        inductions.iter().try_for_each(|&node| self.compute(node))?;
        self.out.exports = exports;
        for &test in tests {
            let branch = first_branch.take().map_or_else(|| self.begin_branch(test), Ok)?;
            self.compute_inputs(&branch)?;
            self.append(branch, Purpose::Leave);
        }
        Ok(closing)
    }

    fn prepare_branch(&mut self, test: Test) -> Result<Waiting, Error> {
        let branch = self.begin_branch(test)?;
        self.compute_inputs(&branch)?;
        Ok(branch)
    }

    fn begin_branch(&mut self, test: Test) -> Result<Waiting, Error> {
        let op = self.subject.branches[usize::from(test.when)];
        self.select_extra(op, Type::VOID, self.subject.flow.node(test.cond), 0)
    }

    fn compute_inputs(&mut self, waiting: &Waiting) -> Result<(), Error> {
        waiting.inputs.range().try_for_each(|input| self.compute(self.out.selection.inputs[input].0))
    }

    /// The instruction that puts `status` in a register. It belongs to no block.
    fn status(&mut self, status: i64) -> Result<u32, Error> {
        if let Some((_, instruction)) = self.out.status.filter(|&(known, _)| known == status) {
            return Ok(instruction);
        }
        let instruction = self.select_extra(OpId(Op::Const as u16), Type::I32, NONE, status)?.instructions.start;
        self.out.status = Some((status, instruction));
        Ok(instruction)
    }

    fn select_extra(&mut self, op: OpId, ty: Type, operand: u32, imm: i64) -> Result<Waiting, Error> {
        let id = self.subject.nodes.len() + self.out.extra.len();
        self.out.extra.push(adlc_runtime::Node { op, ty: TypeId(ty.id()), args: [NodeId(operand); MAX_ARITY], imm });
        self.select(id as u32)
    }

    /// Has `node` computed by the end of its block.
    fn export(&mut self, node: u32) {
        if !std::mem::replace(&mut self.out.is_demanded[node as usize], true) {
            let first = &mut self.out.first_export[self.subject.nodes[node as usize].block as usize];
            self.out.next_export[node as usize] = std::mem::replace(first, node);
        }
    }

    /// Appends the instructions of `root`, after those of its inputs that this block has yet to compute.
    #[inline]
    fn compute(&mut self, root: u32) -> Result<(), Error> {
        self.demand(root).map_or(Ok(()), |root| self.compute_tree(root))
    }

    fn compute_tree(&mut self, root: u32) -> Result<(), Error> {
        let mut next = Some(root);
        while let Some(id) = next.take() {
            let mut top = self.select(id)?;
            loop {
                while next.is_none() && !top.inputs.is_empty() {
                    next = self.demand(self.out.selection.inputs[top.inputs.start as usize].0);
                    top.inputs.start += 1;
                }
                if next.is_some() {
                    break self.out.waiting.push(top);
                }
                self.append(top, Purpose::Compute);
                let Some(user) = self.out.waiting.pop() else { break };
                top = user;
            }
        }
        Ok(())
    }

    /// Notes that a node is read from a register. Returns the node to select for it, if this block has yet to.
    #[inline(always)]
    fn demand(&mut self, id: u32) -> Option<u32> {
        let Subject { nodes, folding, .. } = self.subject;
        let id = folding.holder(nodes, id);
        let node = &nodes[id as usize];
        if matches!(node.op, Op::Param | Op::Argument) {
            return None;
        }
        if node.block != self.block {
            self.export(id);
            return None;
        }
        (!std::mem::replace(&mut self.out.is_computed[id as usize], true)).then_some(id)
    }

    #[inline(always)]
    fn select(&mut self, id: u32) -> Result<Waiting, Error> {
        let Subject { target, function, nodes, folding, shape, .. } = self.subject;
        let (Selected { selection, extra, .. }, selector) = (&mut *self.out, &mut *self.selector);
        let (instructions, inputs) = (selection.instructions.len(), selection.inputs.len());
        selection.folded.clear();
        let trees = Trees { nodes, folding, shape, extra };
        selector.select(target.matcher(), &trees, NodeId(id), selection).map_err(|missing| Error::NoRule {
            pos: nodes.get(missing.node.index()).map_or_default(|node| function.pos(node.value)),
            node: missing.signature,
        })?;
        let (own, urgency) = (&mut selection.inputs[inputs..], |input: &NodeId| folding.urgency(input.0));
        if !own.is_sorted_by_key(urgency) {
            own.sort_by_key(urgency);
        }

        let mut accesses = Accesses::default();
        selection.folded.iter().for_each(|id| accesses.add(nodes, id.0));
        accesses.add(nodes, id);
        let instructions = Rows::since(instructions, &selection.instructions);
        Ok(Waiting { instructions, inputs: Rows::since(inputs, &selection.inputs), accesses })
    }

    /// Appends a node's instructions. `purpose` is that of the last.
    #[inline(always)]
    fn append(&mut self, Waiting { instructions, mut accesses, .. }: Waiting, purpose: Purpose) {
        for instruction in instructions.start..instructions.end {
            let purpose = if instruction + 1 == instructions.end { purpose } else { Purpose::Compute };
            self.out.items.push(Item { instruction, purpose, accesses });
            accesses.bytes = 0;
        }
    }
}
