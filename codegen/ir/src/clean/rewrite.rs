//! Copies a function in program order, simplifying with what is known at each point.
//!
//! New statements wait on one stack until their region ends, so a block or arm that proves needless costs nothing
//! to dissolve: its statements just stay there.

use super::facts::{Classes, Facts, Mark, Memory};
use super::usage::Usage;
use crate::{FaultId, FaultKind, Function, Label, Node, Op, Stmt, Type, Value, Values};

/// Whether control reaches the end of what was just copied.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Flow {
    Continues,
    Ends,
}

pub(super) struct Pending {
    pub stmt: Stmt,
    /// What was known before it.
    pub facts: Mark,
}

/// What an old label has become.
#[derive(Clone, Copy, Default)]
pub(super) struct NewLabel {
    pub label: Option<Label>,
    pub is_loop: bool,
    /// How many labels enclose it, itself included.
    pub depth: usize,
    /// The memory after the jumps to it so far.
    pub memory: Option<Memory>,
}

pub(super) struct Rewriter<'a> {
    pub old: &'a Function,
    pub usage: &'a Usage,
    pub new: Function,
    pub values: Vec<Value>,
    pub labels: Vec<NewLabel>,
    pub facts: Facts,
    pub stack: Vec<Pending>,
    /// Where the innermost open arm or loop body starts on the stack.
    pub region_start: usize,
    pub depth: usize,
    /// For each new value, how much of the stack it needs to be in scope.
    heights: Vec<u32>,
    unmapped: Vec<Value>,
}

pub(super) fn rewrite(old: &Function, usage: &Usage) -> Function {
    let mut new = Function::new(old.name.clone(), old.signature.clone());
    new.reassociate = old.reassociate;
    let mut rewriter = Rewriter {
        old,
        usage,
        new,
        values: vec![Value::NONE; old.value_count()],
        labels: vec![NewLabel::default(); old.label_count()],
        facts: Facts::with_capacity(old.value_count()),
        stack: Vec::with_capacity(32),
        region_start: 0,
        depth: 0,
        heights: Vec::with_capacity(old.value_count()),
        unmapped: Vec::with_capacity(16),
    };
    rewriter.inline(&old[old.body]);
    let Rewriter { mut new, stack, .. } = rewriter;
    let body = new.body;
    new[body] = stack.into_iter().map(|pending| pending.stmt).collect();
    new
}

impl Rewriter<'_> {
    /// The new form of an old value. Pure nodes are copied when first needed, so unused ones vanish.
    pub fn value(&mut self, root: Value) -> Value {
        let mut value = root;
        while self.values[root.index()] == Value::NONE {
            let node = self.old[value];
            if let Some(&arg) = node.args().iter().find(|arg| self.values[arg.index()] == Value::NONE) {
                self.unmapped.push(std::mem::replace(&mut value, arg));
                continue;
            }
            self.new.set_pos(self.old.pos(value));
            let node = match node.op {
                Op::Literal | Op::Data => self.new.pool_node(node.op, node.ty, self.old.bytes(value)),
                _ => node.map_args(|arg| self.values[arg.index()]),
            };
            self.values[value.index()] = self.new.make(node);
            value = self.unmapped.pop().unwrap_or(root);
        }
        self.values[root.index()]
    }

    /// How much of the stack must be in scope for a new value to be.
    pub fn height(&mut self, value: Value) -> usize {
        for index in self.heights.len()..=value.index() {
            let args = self.new[Value::new(index)].args();
            self.heights.push(args.iter().map(|arg| self.heights[arg.index()]).max().unwrap_or(0));
        }
        self.heights[value.index()] as usize
    }

    /// Notes that the next statement on the stack defines a load or parameter that was just made.
    pub fn define(&mut self, value: Value) -> Value {
        self.height(value);
        self.heights[value.index()] = self.stack.len() as u32 + 1;
        value
    }

    pub fn push(&mut self, stmt: Stmt) {
        self.stack.push(Pending { stmt, facts: self.facts.mark() });
    }

    /// Takes statements off the stack, and forgets what they established.
    pub fn pop_from(&mut self, start: usize) -> Vec<Stmt> {
        if let Some(first) = self.stack.get(start) {
            self.facts.forget_since(first.facts);
        }
        self.stack.drain(start..).map(|pending| pending.stmt).collect()
    }

    /// Copies statements to the end of the open region.
    pub fn inline(&mut self, stmts: &[Stmt]) -> Flow {
        let old = self.old;
        for (index, stmt) in stmts.iter().enumerate() {
            let flow = match *stmt {
                Stmt::Eval(value) => self.access(value),
                Stmt::Check { ok, fault } => self.check(ok, fault),
                Stmt::If { cond, then, otherwise } => match &stmts[index + 1..] {
                    // A lone exit after the condition is its other arm, and may be the better one to nest.
                    exit @ [Stmt::Jump { .. } | Stmt::Return(_)]
                        if old[otherwise].is_empty() && self.exit_depth(&old[then]) != usize::MAX =>
                    {
                        self.branch(cond, &old[then], exit)
                    }
                    _ => self.branch(cond, &old[then], &old[otherwise]),
                },
                Stmt::Block { label, body } => self.block(label, &old[body]),
                Stmt::Loop { label, ref inits, body } => self.repeat(label, inits, &old[body]),
                Stmt::Jump { label, ref args } => self.jump(label, args),
                Stmt::Return(value) => {
                    let value = value.map(|value| self.value(value));
                    self.exit(Stmt::Return(value))
                }
            };
            if flow == Flow::Ends {
                return flow;
            }
        }
        Flow::Continues
    }

    /// Copies statements as a region of their own.
    fn nested(&mut self, stmts: &[Stmt], assumed: Option<(Value, bool)>) -> (Vec<Stmt>, Flow) {
        let outer_start = std::mem::replace(&mut self.region_start, self.stack.len());
        let mark = self.facts.mark();
        if let Some((cond, truth)) = assumed {
            self.facts.assume(&self.new, cond, truth);
        }
        let flow = self.inline(stmts);
        let stmts = self.pop_from(self.region_start);
        self.facts.forget_since(mark);
        self.region_start = outer_start;
        (stmts, flow)
    }

    fn access(&mut self, old: Value) -> Flow {
        if self.usage.uses(old) == 0 {
            return Flow::Continues;
        }
        if self.old[old].is_pure() {
            let value = self.value(old);
            if self.new[value].is_pure() {
                self.push(Stmt::Eval(value));
            }
            return Flow::Continues;
        }
        let node = self.old[old].map_args(|arg| self.value(arg));
        if node.op == Op::Load
            && let Some(content) = self.facts.content(&self.new, &node)
        {
            self.values[old.index()] = content;
            return Flow::Continues;
        }
        self.new.set_pos(self.old.pos(old));
        let value = self.new.push(node);
        self.values[old.index()] = self.define(value);
        self.push(Stmt::Eval(value));
        if node.op.writes() {
            self.facts.clobber(Classes::of(node.imm));
        }
        match node.op {
            Op::Load => self.facts.note_content(&self.new, &node, value),
            Op::Store => self.facts.note_content(&self.new, &node, node.args[1]),
            _ => {}
        }
        Flow::Continues
    }

    fn check(&mut self, ok: Value, fault: FaultId) -> Flow {
        let ok = self.value(ok);
        let mut fault = self.old[fault];
        let is_redundant = match fault.kind {
            // An access keeps a check even under an equal `If`, which a vectoriser may not honour.
            FaultKind::OutOfBounds { .. } => self.facts.is_checked(ok) || self.new.as_int(ok) == Some(1),
            FaultKind::DivideByZero => self.facts.truth(&self.new, ok) == Some(true),
        };
        if !is_redundant {
            if let FaultKind::OutOfBounds { array, index } = &mut fault.kind {
                (*array, *index) = (self.value(*array), self.value(*index));
            }
            let fault = self.new.new_fault(fault.kind, fault.pos);
            self.push(Stmt::Check { ok, fault });
            self.facts.note_checked(ok);
        }
        Flow::Continues
    }

    /// The depth of the label that old statements end by jumping to: the less, the more they are a side exit.
    fn exit_depth(&self, stmts: &[Stmt]) -> usize {
        match stmts.last() {
            Some(Stmt::Return(_)) => 0,
            Some(Stmt::Jump { label, .. }) => self.labels[label.index()].depth,
            _ => usize::MAX,
        }
    }

    fn branch(&mut self, cond: Value, then: &[Stmt], otherwise: &[Stmt]) -> Flow {
        let cond = self.value(cond);
        if let Some(truth) = self.facts.truth(&self.new, cond) {
            return self.inline(if truth { then } else { otherwise });
        }
        let truth = self.exit_depth(then) <= self.exit_depth(otherwise);
        let (first, second) = if truth { (then, otherwise) } else { (otherwise, then) };
        let before = self.facts.memory;
        let (first, first_flow) = self.nested(first, Some((cond, truth)));
        let after_first = std::mem::replace(&mut self.facts.memory, before);
        if first_flow == Flow::Ends {
            self.push_if(cond, truth, first, Vec::new());
            self.facts.assume(&self.new, cond, !truth);
            return self.inline(second);
        }
        let (second, second_flow) = self.nested(second, Some((cond, !truth)));
        self.facts.memory =
            if second_flow == Flow::Ends { after_first } else { self.facts.joined_with(Some(after_first)) };
        self.push_if(cond, truth, first, second);
        Flow::Continues
    }

    fn push_if(&mut self, cond: Value, truth: bool, first: Vec<Stmt>, second: Vec<Stmt>) {
        let (then, otherwise) = if truth { (first, second) } else { (second, first) };
        if let Some(stmt) = new_if(&mut self.new, cond, then, otherwise) {
            self.push(stmt);
        }
    }

    fn repeat(&mut self, old_label: Label, inits: &[Value], body: &[Stmt]) -> Flow {
        let label = self.open_label(old_label, true);
        let mut new_inits = Values::new();
        for (&param, &init) in self.old[old_label].params.iter().zip(inits) {
            if self.usage.uses(param) > 0 {
                let init = self.value(init);
                self.values[param.index()] = init;
                if self.usage.varies(param) {
                    new_inits.push(init);
                    self.add_param(label, param);
                }
            }
        }
        if self.usage.repeats(old_label) {
            self.facts.clobber(self.usage.stored_in(old_label));
            let (stmts, _) = self.nested(body, None);
            let body = self.new.new_region(stmts);
            self.push(Stmt::Loop { label, inits: new_inits, body });
        } else {
            self.inline(body);
        }
        self.depth -= 1;
        Flow::Ends
    }

    pub fn open_label(&mut self, old: Label, is_loop: bool) -> Label {
        self.new.set_pos(self.old[old].pos);
        let label = self.new.new_label(&[]);
        self.new[label].cold = self.old[old].cold;
        self.depth += 1;
        self.labels[old.index()] = NewLabel { label: Some(label), is_loop, depth: self.depth, memory: None };
        label
    }

    pub fn add_param(&mut self, label: Label, old_param: Value) {
        self.new.set_pos(self.new[label].pos);
        let param = self.new.add_param(label, self.old.ty(old_param));
        self.values[old_param.index()] = self.define(param);
    }

    fn jump(&mut self, old_label: Label, old_args: &[Value]) -> Flow {
        let target = self.labels[old_label.index()];
        let mut args = Values::new();
        for (&param, &arg) in self.old[old_label].params.iter().zip(old_args) {
            if self.usage.uses(param) > 0 && (!target.is_loop || self.usage.varies(param)) {
                let arg = self.value(arg);
                let is_flag = !target.is_loop && self.new.ty(arg) == Type::BOOL;
                let truth = if is_flag { self.facts.truth(&self.new, arg) } else { None };
                args.push(truth.map_or(arg, |truth| self.new.bool(truth)));
            }
        }
        self.labels[old_label.index()].memory = Some(self.facts.joined_with(target.memory));
        self.exit(Stmt::Jump { label: target.label.expect("a jump is inside its label"), args })
    }

    /// Ends the region with a jump or return, into which it merges conditional ones just before it.
    fn exit(&mut self, mut stmt: Stmt) -> Flow {
        while let [.., Pending { stmt: Stmt::If { cond, then, otherwise }, facts }] = self.stack[self.region_start..]
            && self.new[otherwise].is_empty()
            && let [earlier] = &self.new[then][..]
        {
            let earlier = earlier.clone();
            let mut select = |then: Value, otherwise: &mut Value| {
                self.new.set_pos(self.new.pos(cond));
                *otherwise = self.new.make(Node::new(Op::Select, self.new.ty(then), &[cond, then, *otherwise], 0));
            };
            match (earlier, &mut stmt) {
                (Stmt::Jump { label, args: earlier }, Stmt::Jump { label: later, args }) if label == *later => {
                    earlier.into_iter().zip(args).for_each(|(then, otherwise)| select(then, otherwise));
                }
                (Stmt::Return(earlier), Stmt::Return(value)) => {
                    earlier.into_iter().zip(value).for_each(|(then, otherwise)| select(then, otherwise));
                }
                _ => break,
            }
            self.stack.pop();
            self.facts.forget_since(facts);
        }
        self.push(stmt);
        Flow::Ends
    }
}

/// An `If` whose first arm is not empty, or nothing if both are.
pub(super) fn new_if(f: &mut Function, cond: Value, then: Vec<Stmt>, otherwise: Vec<Stmt>) -> Option<Stmt> {
    let (cond, then, otherwise) = match (then.is_empty(), otherwise.is_empty()) {
        (true, true) => return None,
        (true, false) => {
            f.set_pos(f.pos(cond));
            (f.pure(Op::Not, Type::BOOL, &[cond]), otherwise, then)
        }
        (false, _) => (cond, then, otherwise),
    };
    Some(Stmt::If { cond, then: f.new_region(then), otherwise: f.new_region(otherwise) })
}
