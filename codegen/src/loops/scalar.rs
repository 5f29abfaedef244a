//! The fast version of a loop that stays scalar: unrolled, and without the checks that guards cover.

use adlc_arch::Target;
use adlc_ir::{Function, Label, Node, Op, Stmt, Type, Value, Values};

use super::Source;
use super::body::{Access, Action, Step, Variable};
use super::carried::{Carried, Class, Origin};
use super::estimate::Estimate;
use super::logic::equivalent;
use super::memory::indexed_address;
use super::nodes::{Nodes, Rewriter, map_fault};
use super::plan::{Fast, Plan};
use super::recurrence::Update;
use crate::expand::divide_by_invariant;

/// The cycles of an unrolled body against which its counter and branch no longer show.
const AMPLE_CYCLES: f32 = 3.0;
const MOST_UNROLLED: u32 = 4;
/// A stored value that is loaded again within this many iterations stays in a register.
const MOST_SCALAR_DISTANCE: u32 = 4;

/// The cycles of one scalar iteration.
#[derive(Clone, Copy)]
pub struct ScalarCycles {
    pub throughput: f32,
    pub recurrence: f32,
}

impl Carried {
    fn is_in_scalar_registers(&self) -> bool {
        !matches!(self.class, Class::Induction) && self.distance() <= MOST_SCALAR_DISTANCE
    }
}

impl Plan {
    /// The variables that change only when a new value beats one of them, each with that condition. Records are
    /// seldom broken, so a branch is predicted, where conditional moves would make each iteration wait for the last.
    fn record_updates(&mut self, f: &mut Function) -> Vec<(Variable, Value)> {
        let mut updates = Vec::new();
        let mut contested = false;
        for (at, &variable) in self.body.variables.iter().enumerate() {
            if let Some(update) = Update::of(f, &mut self.facts, variable, 1 << at) {
                let own = self.facts.sources(f, update.when) >> at & 1 == 1;
                contested |= own;
                updates.extend((!f.is_true(update.when)).then_some((variable, update.when)));
            }
        }
        let changed = self
            .body
            .variables
            .iter()
            .enumerate()
            .filter(|(_, variable)| updates.iter().any(|(other, _)| other.current == variable.current));
        let sources = changed.fold(0, |sources, (at, _)| sources | 1 << at);
        updates.retain(|&(_, when)| contested && self.facts.sources(f, when) & sources != 0);
        updates
    }

    /// The next values of counters that wrap around to an invariant, which is as rare. Each comes with the condition
    /// for that, and with its value then and otherwise.
    fn wraps(&mut self, f: &mut Function) -> Vec<(Value, Merged)> {
        let wrap = |(at, variable): (usize, &Variable)| {
            let Node { op: Op::Select, args: [cond, then, otherwise], .. } = f[variable.next] else { return None };
            (f.ty(then).is_int() && self.facts.sources(f, cond) == 1 << at).then_some(())?;
            let (cond, taken, skipped) = match [then, otherwise].map(|arm| self.facts.is_invariant(f, arm)) {
                [true, false] => (cond, then, otherwise),
                [false, true] => (f.unary(Op::Not, cond), otherwise, then),
                _ => return None,
            };
            Some((cond, Merged { source: variable.next, taken, skipped }))
        };
        self.body.variables.iter().enumerate().filter_map(wrap).collect()
    }

    pub fn scalar_cycles(&self, f: &Function, target: &Target) -> ScalarCycles {
        let oldest = self.carried.iter().map(|carried| carried.current).min();
        let mut estimate = Estimate::new(f, target, oldest.unwrap_or(Value::new(0)));
        for (_, step) in self.body.staying().filter(|&(at, _)| !self.hoisted[at]) {
            estimate.compute(step.when);
            match &step.action {
                Action::Load(load) => estimate.compute(load.value),
                Action::Store(store) => {
                    estimate.compute(store.value);
                    estimate.add(Op::Store, Type::VOID, &[Type::I64, store.ty]);
                }
                &Action::Check { ok, .. } => estimate.compute(ok),
                _ => {}
            }
        }
        let inner = self.body.inner_loops.iter().flat_map(|inner| inner.variables.iter().copied());
        let outer =
            self.carried.iter().filter(|carried| !matches!(carried.class, Class::Induction) && carried.distance() == 1);
        let variables = outer.map(|carried| carried.variable()).chain(inner);
        variables.clone().for_each(|variable| estimate.compute(variable.next));
        self.body.inner_loops.iter().for_each(|inner| estimate.compute(inner.goes_on));
        let recurrence = variables.map(|variable| estimate.chain(variable.current, variable.next)).max();
        ScalarCycles { throughput: estimate.throughput_cycles(), recurrence: recurrence.unwrap_or(0) as f32 }
    }

    /// Whether a loop rebuilt from the steps would both branch and choose its variables by the same conditions.
    pub fn branches_between_stores(&self, f: &Function) -> bool {
        let stores = || self.body.staying().filter(|(_, step)| matches!(step.action, Action::Store(_)));
        let mut pairs = stores().zip(stores().skip(1)).map(|((_, first), (_, second))| [first.when, second.when]);
        pairs.any(|[first, second]| first != second && !f.is_true(first))
            && self.carried.len() == self.body.variables.len()
            && self.body.unrolled_trips == 0
    }

    /// The loop with the branches of its source.
    pub fn unchecked_copy(&mut self, f: &mut Function, source: &Source, slow: Label) -> Option<Fast> {
        let overlaps = self.overlap_guards(f, 1)?;
        let (mut fast, copy) = (self.enter(f, 1, &overlaps, slow), self.counted_copy(f, source));
        self.repeat_rows(f, copy, slow, &mut fast.stmts);
        Some(fast)
    }

    /// The statements that run the loop's iterations, but for a few last ones, and then leave it or jump to `slow`.
    pub fn scalar_loop(&mut self, f: &mut Function, target: &Target, slow: Label) -> Option<Fast> {
        let overlaps = self.overlap_guards(f, 1)?;
        let cycles = self.scalar_cycles(f, target);
        let wanted = AMPLE_CYCLES / cycles.throughput;
        let unroll = (wanted.ceil() as u32).clamp(1, MOST_UNROLLED).next_power_of_two();
        let mut fast = self.enter(f, unroll, &overlaps, slow);
        // Each carried value has a parameter for each iteration of its distance, the oldest first.
        let (mut inits, mut held) = (Values::from([f.long(0)]), Vec::new());
        for (at, carried) in self.carried.iter().enumerate().filter(|(_, carried)| carried.is_in_scalar_registers()) {
            held.push((at, inits.len()..inits.len() + carried.distance() as usize));
            if let Origin::Stream { stream, offset, distance } = carried.origin {
                for iteration in 0..distance - 1 {
                    let stream = &self.memory.streams[stream];
                    let address = stream.address(f, inits[0], iteration.into(), offset);
                    inits.push(f.pinned(Op::Load, stream.ty, &[address], stream.alias_class));
                    fast.stmts.extend(inits.last().copied().map(Stmt::Eval));
                }
            }
            inits.push(carried.init);
        }
        let waits = cycles.recurrence > cycles.throughput;
        let (rare, wraps) = if waits { (self.record_updates(f), self.wraps(f)) } else { Default::default() };
        f.set_pos(self.body.pos);
        let (repeat, finished) = (f.label_for(&inits), f.label_for(&inits));
        let (mut values, mut repeated) = (f[repeat].params.clone(), Vec::new());
        let index = values[0];
        for later in 0..unroll {
            let mut iteration = Iteration {
                plan: self,
                f,
                rewriter: Rewriter::new(),
                counted: Some((index, later.into())),
                target: Some(target),
            };
            held.iter().for_each(|(at, params)| {
                iteration.rewriter.bind(iteration.plan.carried[*at].current, values[params.start])
            });
            iteration.run(&mut repeated);
            iteration.branch_on(&rare, &mut repeated);
            for &(cond, Merged { source, taken, skipped }) in &wraps {
                let (cond, skipped) = (iteration.rewrite(cond), iteration.rewrite(skipped));
                iteration.conditionally(cond, Vec::new(), &[Merged { source, taken, skipped }], &mut repeated);
            }
            for (at, params) in &held {
                values[params.start] = iteration.rewrite(iteration.plan.carried[*at].next);
                values[params.clone()].rotate_left(1);
            }
        }
        values[0] = f.plus_int(index, unroll.into());
        let last_start = f.plus_int(self.trips, -i64::from(unroll));
        let more = f.test(Op::Le, values[0], last_start);
        repeated.extend([f.jump_if(more, repeat, values.clone()), Stmt::Jump { label: finished, args: values }]);
        let repeated = Stmt::Loop { label: repeat, inits, body: f.new_region(repeated) };
        fast.stmts.push(f.block(finished, vec![repeated]));
        let finals = f[finished].params.clone();
        let mut last: Values = self.carried.iter().map(|carried| carried.init).collect();
        held.iter().for_each(|(at, params)| last[*at] = finals[params.start]);
        let values = self.variables_after(f, finals[0], |at| last[at]);
        self.leave(f, values, unroll == 1, slow, &mut fast.stmts);
        Some(Fast { rarely_left: unroll == 1, ..fast })
    }
}

impl Plan {
    /// Makes one iteration with all its checks, and returns the variables after it.
    pub fn peel(&mut self, f: &mut Function, inits: &[Value], stmts: &mut Vec<Stmt>) -> Values {
        let variables = self.body.variables.clone();
        let mut iteration = Iteration { plan: self, f, rewriter: Rewriter::new(), counted: None, target: None };
        variables.iter().zip(inits).for_each(|(variable, &init)| iteration.rewriter.bind(variable.current, init));
        iteration.run(stmts);
        variables.iter().map(|variable| iteration.rewrite(variable.next)).collect()
    }
}

/// What a value of the body is after a branch, by whether that was taken.
struct Merged {
    source: Value,
    taken: Value,
    skipped: Value,
}

/// Makes the statements of one iteration.
struct Iteration<'a> {
    pub plan: &'a mut Plan,
    pub f: &'a mut Function,
    pub rewriter: Rewriter,
    /// The iteration as an index and a constant, if the plan's entry has run. Otherwise every step is made.
    pub counted: Option<(Value, i64)>,
    /// Given if the iteration repeats, so that dividing by an invariant is worth a reciprocal.
    pub target: Option<&'a Target>,
}

impl Iteration<'_> {
    pub fn rewrite(&mut self, value: Value) -> Value {
        let (facts, repeats) = (&mut self.plan.facts, self.target);
        self.rewriter.rewrite_with(self.f, value, &mut |f, source, made| {
            let (node, divisor) = (f[made], f[source].args[1]);
            let divides = matches!(node.op, Op::Div | Op::Rem | Op::DivU | Op::RemU)
                && node.ty.is_int()
                && node.op == f[source].op;
            if let Some(target) = repeats
                && divides
                && !f.is_constant(divisor)
                && facts.is_invariant(f, divisor)
                && !facts.is_invariant(f, source)
            {
                return divide_by_invariant(f, target, node.op, node.args[0], divisor);
            }
            made
        })
    }

    pub fn run(&mut self, stmts: &mut Vec<Stmt>) {
        if let Some((index, later)) = self.counted {
            let iteration = self.f.plus_int(index, later);
            for at in 0..self.plan.body.variables.len() {
                let current = self.plan.carried[at].current;
                if let Some(affine) = self.plan.facts.affine(self.f, current) {
                    self.rewriter.bind(current, affine.at(self.f, iteration));
                } else if let Class::Induction = self.plan.carried[at].class {
                    self.rewriter.bind(current, self.plan.carried[at].init);
                }
            }
        }
        let steps = self.plan.body.steps.iter().enumerate().filter(|&(at, step)| !self.is_done_on_entry(at, step));
        let steps: Vec<Step> = steps.map(|(_, step)| step.clone()).collect();
        let mut groups = steps.chunk_by(|a, b| a.when == b.when && !matches!(a.action, Action::Exit(_))).peekable();
        while let Some(group) = groups.next() {
            let guarded = |step: &Step| matches!(step.action, Action::Load(load) if self.stream_of(&load).is_some() && !step.leaving);
            let when = if group.iter().all(guarded) { self.f.bool(true) } else { self.rewrite(group[0].when) };
            let (mut made, mut merged) = (Vec::new(), Vec::new());
            group.iter().for_each(|step| self.step(step, &mut made, &mut merged));
            if groups.peek().is_none()
                && !self.f.is_true(when)
                && !matches!(made.last(), Some(Stmt::Jump { .. } | Stmt::Return(_)))
            {
                self.merge_updates(group[0].when, &mut merged);
            }
            self.conditionally(when, made, &merged, stmts);
        }
    }

    /// Gives the variables their next values in a branch that is taken only if one of them changes.
    fn branch_on(&mut self, updates: &[(Variable, Value)], stmts: &mut Vec<Stmt>) {
        let Some(any) = updates.iter().map(|&(_, when)| when).reduce(|a, b| self.f.binary(Op::Or, a, b)) else {
            return;
        };
        let merged = |&(variable, _): &(Variable, Value)| Merged {
            source: variable.next,
            taken: self.rewrite(variable.next),
            skipped: self.rewrite(variable.current),
        };
        let (merged, any): (Vec<Merged>, _) = (updates.iter().map(merged).collect(), self.rewrite(any));
        self.conditionally(any, Vec::new(), &merged, stmts);
    }

    /// A variable that changes on the condition of the last branch does so inside it, with no conditional move.
    fn merge_updates(&mut self, when: Value, merged: &mut Vec<Merged>) {
        for at in 0..self.plan.body.variables.len() {
            let Variable { current, next, .. } = self.plan.body.variables[at];
            let Node { op: Op::Select, args: [cond, then, otherwise], .. } = self.f[next] else { continue };
            let (cond, changed) = if then == current { (self.f.unary(Op::Not, cond), otherwise) } else { (cond, then) };
            if [then, otherwise].contains(&current) && equivalent(self.f, cond, when) {
                merged.push(Merged { source: next, taken: self.rewrite(changed), skipped: self.rewrite(current) });
            }
        }
    }

    fn is_done_on_entry(&self, at: usize, step: &Step) -> bool {
        let carried = |load: &Access| {
            self.plan.carried.iter().any(|carried| carried.current == load.value && carried.is_in_scalar_registers())
        };
        self.counted.is_some() && (self.plan.hoisted[at] || matches!(&step.action, Action::Load(load) if carried(load)))
    }

    /// Runs `made` if `when` holds.
    fn conditionally(&mut self, when: Value, mut made: Vec<Stmt>, merged: &[Merged], stmts: &mut Vec<Stmt>) {
        let f = &mut *self.f;
        let leaves = matches!(made.last(), Some(Stmt::Jump { .. } | Stmt::Return(_)));
        if f.is_true(when) && !leaves {
            return stmts.append(&mut made);
        }
        if merged.is_empty() || leaves {
            return stmts.push(f.only_if(when, made));
        }
        let (taken, skipped): (Values, Values) = merged.iter().map(|merged| (merged.taken, merged.skipped)).unzip();
        let label = f.label_for(&taken);
        made.push(Stmt::Jump { label, args: taken });
        let arms = vec![f.only_if(when, made), Stmt::Jump { label, args: skipped }];
        stmts.push(f.block(label, arms));
        merged.iter().zip(&f[label].params).for_each(|(merged, &param)| self.rewriter.bind(merged.source, param));
    }

    fn step(&mut self, step: &Step, made: &mut Vec<Stmt>, merged: &mut Vec<Merged>) {
        let stmt = match &step.action {
            Action::Load(load) => {
                let address = self.address(load);
                let loaded = self.f.pinned(Op::Load, load.ty, &[address], load.alias_class);
                self.rewriter.bind(load.value, loaded);
                // Where the load does not run, nothing reads its value.
                merged.push(Merged { source: load.value, taken: loaded, skipped: self.f.int(load.ty, 0) });
                Stmt::Eval(loaded)
            }
            Action::Store(store) => {
                let (value, address) = (self.rewrite(store.value), self.address(store));
                Stmt::Eval(self.f.pinned(Op::Store, Type::VOID, &[address, value], store.alias_class))
            }
            &Action::Check { ok, fault, .. } => {
                let fault = map_fault(fault, |value| self.rewrite(value));
                Stmt::Check { ok: self.rewrite(ok), fault: self.f.new_fault(fault.kind, fault.pos) }
            }
            Action::Exit(Some(exit)) => self.rewriter.rewrite_exit(self.f, exit),
            Action::Exit(None) | Action::Enter | Action::Leave => unreachable!("only vector code has these steps"),
        };
        made.push(stmt);
    }

    fn stream_of(&self, access: &Access) -> Option<(usize, i64)> {
        let streams = self.plan.memory.streams.iter().enumerate().filter(|_| self.counted.is_some());
        streams.into_iter().find_map(|(at, stream)| {
            let loads = stream.loads.iter().map(|load| (&load.access, load.offset));
            let mut accesses = loads.chain(stream.stores.iter().map(|store| (&store.access, store.offset)));
            accesses.find(|(other, _)| other.same_element(access)).map(|(_, offset)| (at, offset))
        })
    }

    fn address(&mut self, access: &Access) -> Value {
        let address = match self.stream_of(access).zip(self.counted) {
            Some(((stream, offset), (index, later))) => {
                self.plan.memory.streams[stream].address(self.f, index, later, offset)
            }
            None => {
                let access = Access { array: self.rewrite(access.array), index: self.rewrite(access.index), ..*access };
                if self.counted.is_some() {
                    indexed_address(self.f, &access, access.index)
                } else {
                    super::flatten::element(self.f, &access)
                }
            }
        };
        self.f.set_pos(access.pos);
        address
    }
}

impl Plan {
    /// Stores the elements that the vector loop kept in registers. `value` gives each by its place among the carried.
    pub fn store_elements(&self, f: &mut Function, value: impl Fn(usize) -> Value, stmts: &mut Vec<Stmt>) {
        for (at, carried) in self.carried.iter().enumerate() {
            if let Origin::Element(cell) = carried.origin {
                let address = super::flatten::element(f, &cell);
                stmts.push(Stmt::Eval(f.pinned(Op::Store, Type::VOID, &[address, value(at)], cell.alias_class)));
            }
        }
    }
}
