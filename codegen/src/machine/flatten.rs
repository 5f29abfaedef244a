//! From nested statements to a [`Flow`]. Chains of `And` and `Or` become branches, and unreachable code is dropped.

use adlc_ir::{FaultId, FaultKind, Function, Label, Node, Op, Region, Stmt, Type, Value};
use smallvec::SmallVec;

use super::flow::{Block, BlockId, Exit, Flow, NONE, Origin, Parameter, Rows, Step, Test, Use, UseId};
use crate::Entry;

/// The most operators of one condition that become branches. Conditions share operands, so a tree could be huge.
const SPLITS_PER_CONDITION: u32 = 64;
/// The alias class of the store of the result, which no load can follow.
const RESULT_CLASS: i64 = 0;

/// A jump whose target has no block yet.
#[derive(Clone, Copy)]
struct Edge {
    from: BlockId,
    /// Rows of [`Flattener::arguments`].
    args: Rows,
}

/// A label of the IR, or the end of an `If` or of a condition.
#[derive(Default)]
struct Join {
    edges: SmallVec<Edge, 4>,
    /// For a loop, its first block.
    header: Option<BlockId>,
}

/// The buffers of [`Flattener::run`].
#[derive(Default)]
pub struct Flattener {
    /// The IR's labels come first.
    joins: Vec<Join>,
    arguments: Vec<Value>,
}

impl Flattener {
    pub fn run(&mut self, function: &mut Function, entry: Entry, flow: &mut Flow) {
        flow.blocks.clear();
        flow.steps.clear();
        flow.tests.clear();
        flow.uses.clear();
        flow.params.clear();
        flow.origins.clear();
        flow.origins.resize(function.value_count(), Origin::Floating);
        self.joins.clear();
        self.joins.resize_with(function.label_count(), Join::default);
        self.arguments.clear();

        let body = function.body;
        let (joins, arguments) = (&mut self.joins, &mut self.arguments);
        let mut walk = Walk { function, entry, flow, joins, arguments, open: false, header: NONE, splits: 0 };
        walk.open_block(&[]);
        walk.region(body);
        if walk.open {
            walk.finish(None);
        }
    }
}

struct Walk<'a> {
    function: &'a mut Function,
    entry: Entry,
    flow: &'a mut Flow,
    joins: &'a mut Vec<Join>,
    arguments: &'a mut Vec<Value>,
    /// Whether control reaches this point, which is then in the last block.
    open: bool,
    /// The header of the innermost loop around this point.
    header: BlockId,
    /// How many more operators of the current condition may become branches.
    splits: u32,
}

impl Walk<'_> {
    fn region(&mut self, region: Region) {
        let stmts = std::mem::take(&mut self.function[region]);
        stacker::maybe_grow(64 << 10, 1 << 20, || {
            for stmt in &stmts {
                if !self.open {
                    break;
                }
                self.splits = SPLITS_PER_CONDITION;
                self.statement(stmt);
            }
        });
        self.function[region] = stmts;
    }

    fn statement(&mut self, stmt: &Stmt) {
        match *stmt {
            Stmt::Eval(value) => self.evaluate(value),
            Stmt::Check { ok, fault } => self.check(ok, false, fault),
            Stmt::If { cond, then, otherwise } => self.conditional(cond, then, otherwise),
            Stmt::Block { label, body } => {
                let first = self.current();
                self.region(body);
                self.jump(label.index(), &[]);
                if self.function[label].aside {
                    self.set_aside(label, first);
                }
                self.bind(label.index(), Some(label));
            }
            Stmt::Loop { label, ref inits, body } => {
                let header = self.current() + 1;
                self.close_with_jump(header, inits, header - 1);
                self.open_block(&[header - 1]);
                self.take_params(label);
                let outer = std::mem::replace(&mut self.header, header);
                self.flow.blocks[header as usize].heads = Some((outer, self.function[label].pos));
                self.joins[label.index()].header = Some(header);
                self.region(body);
                self.header = outer;
            }
            Stmt::Jump { label, ref args } => self.jump(label.index(), args),
            Stmt::Return(value) => self.finish(value),
        }
    }

    /// Marks what a block's body has after its leading branches to its end. The body began in block `first`.
    fn set_aside(&mut self, label: Label, first: BlockId) {
        let leading = self.joins[label.index()].edges.iter().zip(first..).take_while(|(edge, next)| {
            let block = self.flow.block(edge.from);
            edge.from == *next
                && matches!(block.exit, Exit::Branch { .. })
                && (*next == first || block.steps.is_empty())
        });
        if let Some((_, last)) = leading.last() {
            self.flow.blocks[last as usize + 1..].iter_mut().for_each(|block| block.aside = true);
        }
    }

    fn evaluate(&mut self, value: Value) {
        let Node { op, ty, .. } = self.function[value];
        if op.is_pinned() {
            self.flow.origins.resize(self.function.value_count(), Origin::Floating);
            self.flow.origins[value.index()] = Origin::Pinned { block: self.current(), step: self.next_step() };
        }
        let is_load = op.is_pinned() && ty != Type::VOID;
        let step = if is_load { Step::Load(value) } else { Step::Eval(self.use_at(value, self.next_step())) };
        self.flow.steps.push(step);
    }

    /// Ends the function with `fault` if `cond` is `when`.
    fn check(&mut self, cond: Value, when: bool, fault: FaultId) {
        let node = self.function[self.flow.resolve(cond)];
        match (node.op, when) {
            (Op::Const, _) if (node.imm != 0) != when => {}
            (Op::Not, _) if self.may_split() => self.check(node.args[0], !when, fault),
            (Op::And, false) | (Op::Or, true) if self.may_split() => {
                self.check(node.args[0], when, fault);
                self.check(node.args[1], when, fault);
            }
            _ => {
                let step = self.next_step();
                let fails = Test { cond: self.use_at(cond, step), when };
                let index = match (self.entry, self.function[fault].kind) {
                    (Entry::Packed, FaultKind::OutOfBounds { index, .. }) => self.use_at(index, step),
                    _ => NONE,
                };
                self.flow.steps.push(Step::Check { fails, fault, index });
            }
        }
    }

    fn conditional(&mut self, cond: Value, then: Region, otherwise: Region) {
        for (when, arm, other) in [(true, then, otherwise), (false, otherwise, then)] {
            if let [Stmt::Jump { label, args }] = &self.function[arm][..] {
                let (label, args) = (*label, args.clone());
                self.leave_if(cond, when, label.index(), &args);
                return self.region(other);
            }
        }
        let (when, first, second) =
            if self.function[then].is_empty() { (true, otherwise, then) } else { (false, then, otherwise) };
        let skip = self.new_join();
        self.leave_if(cond, when, skip, &[]);
        self.region(first);
        if self.function[second].is_empty() {
            self.jump(skip, &[]);
            return self.bind(skip, None);
        }
        let end = self.new_join();
        self.jump(end, &[]);
        self.bind(skip, None);
        self.region(second);
        self.jump(end, &[]);
        self.bind(end, None);
    }

    /// Jumps to `join` if `cond` is `when`.
    fn leave_if(&mut self, cond: Value, when: bool, join: usize, args: &[Value]) {
        if !self.open {
            return;
        }
        let Node { op, args: [left, right, _], imm, .. } = self.function[self.flow.resolve(cond)];
        match (op, when) {
            (Op::Const, _) if (imm != 0) == when => self.jump(join, args),
            (Op::Const, _) => {}
            (Op::Not, _) if self.may_split() => self.leave_if(left, !when, join, args),
            (Op::And, false) | (Op::Or, true) if self.may_split() => {
                self.leave_if(left, when, join, args);
                self.leave_if(right, when, join, args);
            }
            (Op::And | Op::Or, _) if self.may_split() => {
                let skip = self.new_join();
                self.leave_if(left, !when, skip, &[]);
                self.leave_if(right, when, join, args);
                self.jump(skip, &[]);
                self.bind(skip, None);
            }
            _ => self.branch(cond, when, join, args),
        }
    }

    fn may_split(&mut self) -> bool {
        self.splits = self.splits.saturating_sub(1);
        self.splits > 0
    }

    fn branch(&mut self, cond: Value, when: bool, join: usize, args: &[Value]) {
        let extended = self.branch_to_extend(join, args);
        let from = extended.unwrap_or(self.current());
        let first_test = self.flow.tests.len();
        self.flow.tests.push(Test { cond: self.flow.uses.len() as UseId, when });
        self.flow.uses.push(Use { value: cond, block: from, step: NONE, node: NONE });
        if extended.is_some() {
            if let Exit::Branch { tests, .. } = &mut self.flow.blocks[from as usize].exit {
                tests.end += 1;
            }
            return;
        }
        let tests = Rows::since(first_test, &self.flow.tests);
        if let Some(header) = self.joins[join].header {
            self.close(Exit::Branch { tests, taken: from + 1, next: from + 2 });
            self.open_block(&[from]);
            // The next iteration's values are made before the branch, so that the back edge is empty.
            self.close_with_jump(header, args, from);
            self.flow.blocks[header as usize].preds.push(from + 1);
        } else {
            self.close(Exit::Branch { tests, taken: NONE, next: from + 1 });
            self.add_edge(join, from, args);
        }
        self.open_block(&[from]);
    }

    /// The block that has just branched along the same edge, if nothing has happened since. Guards share one block
    /// this way, which leaves the allocator less to do.
    fn branch_to_extend(&self, join: usize, args: &[Value]) -> Option<BlockId> {
        let edge = self.joins[join].edges.last()?;
        let follows = matches!(self.flow.block(edge.from).exit, Exit::Branch { next, .. } if next == self.current());
        let is_empty = self.flow.block(self.current()).steps.start == self.next_step();
        (follows && is_empty && edge.args.of(self.arguments) == args).then_some(edge.from)
    }

    fn jump(&mut self, join: usize, args: &[Value]) {
        if !self.open {
            return;
        }
        let from = self.current();
        if let Some(header) = self.joins[join].header {
            self.close_with_jump(header, args, from);
            self.flow.blocks[header as usize].preds.push(from);
        } else {
            self.close(Exit::Jump { to: NONE, args: Rows::default() });
            self.add_edge(join, from, args);
        }
    }

    fn add_edge(&mut self, join: usize, from: BlockId, args: &[Value]) {
        let start = self.arguments.len();
        self.arguments.extend_from_slice(args);
        self.joins[join].edges.push(Edge { from, args: Rows::since(start, self.arguments) });
    }

    /// Starts the code that the jumps to `join` go to.
    fn bind(&mut self, join: usize, label: Option<Label>) {
        let edges = std::mem::take(&mut self.joins[join].edges);
        let cold = label.is_some_and(|label| self.function[label].cold);
        match edges[..] {
            [] => {}
            [Edge { from, args }] => {
                let params = label.map_or(&[][..], |label| &self.function[label].params);
                for (param, &arg) in params.iter().zip(args.of(self.arguments)) {
                    self.flow.origins[param.index()] = Origin::Same(self.flow.resolve(arg));
                }
                if from == self.current()
                    && !cold
                    && !self.flow.block(from).aside
                    && matches!(self.flow.block(from).exit, Exit::Jump { .. })
                {
                    self.open = true;
                } else {
                    self.follow(from);
                    let block = self.flow.blocks.last_mut().expect("a block is open");
                    (block.cold, block.aside) = (cold, false);
                }
            }
            _ => self.merge(&edges, label),
        }
    }

    fn merge(&mut self, edges: &[Edge], label: Option<Label>) {
        let is_branch = |flow: &Flow, edge: &Edge| matches!(flow.block(edge.from).exit, Exit::Branch { .. });
        let to = (self.flow.blocks.len() + edges.iter().filter(|edge| is_branch(self.flow, edge)).count()) as BlockId;
        let mut preds = SmallVec::<BlockId, 8>::new();
        for edge in edges {
            let mut from = edge.from;
            if is_branch(self.flow, edge) {
                self.follow(from);
                from = self.current();
            }
            let start = self.flow.uses.len();
            let uses = edge.args.of(self.arguments).iter();
            self.flow.uses.extend(uses.map(|&value| Use { value, block: from, step: NONE, node: NONE }));
            self.flow.blocks[from as usize].exit = Exit::Jump { to, args: Rows::since(start, &self.flow.uses) };
            preds.push(from);
        }
        preds.sort_unstable();
        self.open_block(&preds);
        if let Some(label) = label {
            self.take_params(label);
        }
    }

    /// Opens a block as the pending successor of `from`.
    fn follow(&mut self, from: BlockId) {
        self.open_block(&[from]);
        let opened = self.current();
        self.flow.blocks[opened as usize].aside = self.flow.block(from).aside;
        if let Exit::Jump { to, .. } | Exit::Branch { taken: to, .. } = &mut self.flow.blocks[from as usize].exit {
            *to = opened;
        }
    }

    /// Gives the current block a label's parameters and coldness.
    fn take_params(&mut self, label: Label) {
        let (block, start) = (self.current(), self.flow.params.len());
        for &value in &self.function[label].params {
            self.flow.origins[value.index()] = Origin::Parameter { block, index: self.flow.params.len() as u32 };
            self.flow.params.push(Parameter { value, node: NONE });
        }
        let (block, data) = (&mut self.flow.blocks[block as usize], &self.function[label]);
        (block.params, block.cold, block.brief) = (Rows::since(start, &self.flow.params), data.cold, data.brief);
    }

    /// Returns a status of zero and `value`, as the entry convention has it.
    fn finish(&mut self, value: Option<Value>) {
        let mut results: SmallVec<Value, 2> = SmallVec::from([self.function.int(Type::I64, 0)]);
        match (value, self.entry) {
            (None, _) => {}
            (Some(value), Entry::SystemV) => {
                let last = self.function.signature.params.len() as i64;
                let pointer = self.function.intern(Node::new(Op::Argument, Type::I64, &[], last));
                let store = self.function.pinned(Op::Store, Type::VOID, &[pointer, value], RESULT_CLASS);
                self.evaluate(store);
            }
            (Some(mut value), Entry::Packed) => {
                let ty = self.function.ty(value);
                if ty.is_float() {
                    value = self.function.intern(Node::new(Op::Bitcast, ty.as_int(), &[value], 0));
                }
                if ty.bits() < 64 {
                    value = self.function.intern(Node::new(Op::ZExt, Type::I64, &[value], 0));
                }
                results.push(value);
            }
        }
        let results = self.uses_at_end(&results, self.current());
        self.close(Exit::Return { results });
    }

    fn new_join(&mut self) -> usize {
        self.joins.push(Join::default());
        self.joins.len() - 1
    }

    fn current(&self) -> BlockId {
        self.flow.blocks.len() as BlockId - 1
    }

    fn next_step(&self) -> u32 {
        self.flow.steps.len() as u32
    }

    fn use_at(&mut self, value: Value, step: u32) -> UseId {
        self.flow.uses.push(Use { value, block: self.current(), step, node: NONE });
        self.flow.uses.len() as UseId - 1
    }

    fn uses_at_end(&mut self, values: &[Value], block: BlockId) -> Rows {
        let start = self.flow.uses.len();
        self.flow.uses.extend(values.iter().map(|&value| Use { value, block, step: NONE, node: NONE }));
        Rows::since(start, &self.flow.uses)
    }

    fn open_block(&mut self, preds: &[BlockId]) {
        self.flow.blocks.push(Block {
            steps: Rows { start: self.next_step(), end: self.next_step() },
            exit: Exit::Return { results: Rows::default() },
            params: Rows::default(),
            preds: SmallVec::from(preds),
            cold: false,
            aside: false,
            brief: false,
            heads: None,
        });
        self.open = true;
    }

    fn close_with_jump(&mut self, to: BlockId, args: &[Value], computed_in: BlockId) {
        let args = self.uses_at_end(args, computed_in);
        self.close(Exit::Jump { to, args });
    }

    fn close(&mut self, exit: Exit) {
        let end = self.next_step();
        let block = self.flow.blocks.last_mut().expect("a block is open");
        block.steps.end = end;
        block.exit = exit;
        self.open = false;
    }
}
