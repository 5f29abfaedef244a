//! Variables whose tests come out the same way in nearly every iteration: a flag that ends the loop, a first match,
//! or an index that is negative only at first.
//!
//! The fast version takes that outcome for granted, and bails where it would change.

use adlc_ir::{Function, Op, Type, Value};

use super::body::{Access, Action, Body, Step};
use super::facts::{Facts, MEMORY};
use super::flatten::load_element;
use super::logic::{conjuncts, implies};
use super::nodes::{Nodes, Rewriter};
use super::recurrence::Update;

impl Body {
    pub fn freeze_flags(&mut self, f: &mut Function) {
        for at in 0..self.variables.len() {
            let next = f[self.variables[at].next];
            if (next.op == Op::Select || next.ty == Type::BOOL) && self.inner_loops.is_empty() {
                self.freeze_flag(f, at);
            }
        }
    }

    /// Facts in which variable `at` is source 1.
    pub fn facts_about(&self, f: &Function, at: usize) -> Facts {
        let mut facts = Facts::new();
        self.variables
            .iter()
            .enumerate()
            .for_each(|(other, variable)| facts.set_leaf(variable.current, if other == at { 1 } else { 2 }));
        for step in &self.steps {
            if let Action::Load(load) = step.action {
                let address = facts.sources(f, load.index);
                facts.set_leaf(load.value, MEMORY | address);
            }
        }
        facts
    }

    /// Makes vector code leave to the loop as written the iterations in which `cond` holds.
    pub fn bail_if(&mut self, cond: Value) {
        self.steps.push(Step { action: Action::Exit(None), when: cond, leaving: false, inner: None });
        self.for_vectors_only = true;
    }

    /// Finds the first test of `if (best < 0 || a[i] > a[best]) best = i`, which fails once `best` has taken an index.
    /// Returns it with the value that `best` starts from.
    pub fn first_time_test(&self, f: &mut Function) -> Option<(Value, Value)> {
        self.variables.iter().enumerate().find_map(|(at, &best)| {
            (f.ty(best.current) == Type::I32 && f[best.next].op == Op::Select && self.inner_loops.is_empty())
                .then_some(())?;
            let mut facts = self.facts_about(f, at);
            let update = Update::of(f, &mut facts, best, 1)?;
            let [zero, none] = [0, -1].map(|constant| f.int(Type::I32, constant));
            let tests = [f.test(Op::Lt, best.current, zero), f.test(Op::Eq, best.current, none)];
            let unset = tests.into_iter().find(|&unset| implies(f, unset, update.when))?;
            let set = f.unary(Op::Not, unset);
            let checks = |step: &Step| {
                matches!(step.action, Action::Load(load) if load.index == update.value) && implies(f, set, step.when)
            };
            self.steps.iter().any(checks).then_some((unset, best.init))
        })
    }

    /// Limits a body that was flattened without its first-time test to the iterations in which that fails.
    pub fn skip_first_time(&mut self, f: &mut Function, init: Value) {
        self.leading = u32::from(f.as_int(init).is_some_and(|init| init < 0));
        let zero = f.int(Type::I32, 0);
        self.bail_if(f.test(Op::Lt, init, zero));
    }

    /// Gives a new node to each load whose address `frozen` changes. One that becomes invariant is hoisted as it stands.
    fn move_loads(&mut self, f: &mut Function, frozen: &mut Rewriter) {
        for step in &mut self.steps {
            let Action::Load(load) = &mut step.action else { continue };
            let [array, index] = [load.array, load.index].map(|value| frozen.rewrite(f, value));
            if (array, index) != (load.array, load.index) {
                f.set_pos(load.pos);
                let moved = load_element(f, &Access { array, index, ..*load });
                frozen.bind(std::mem::replace(&mut load.value, moved), moved);
            }
        }
    }

    fn freeze_flag(&mut self, f: &mut Function, at: usize) -> Option<()> {
        let (flag, mut facts) = (self.variables[at], self.facts_about(f, at));
        let update = Update::of(f, &mut facts, flag, 1)?;
        let exits = self.steps.iter().filter(|step| matches!(step.action, Action::Exit(_)));
        let mut tests: Vec<Value> = exits.map(|exit| f.unary(Op::Not, exit.when)).collect();
        // A flag that its own update tests, but that nothing else reads, is a first match.
        let unread =
            self.variables.iter().all(|other| other.current == flag.current || facts.sources(f, other.next) & 1 == 0);
        tests.extend((unread && f.ty(flag.current).is_int()).then_some(update.when));
        let mut conds = tests.into_iter().flat_map(|test| conjuncts(f, test)).collect::<Vec<_>>().into_iter();
        conds.find(|&cond| facts.sources(f, cond) == 1)?;

        let mut frozen = Rewriter::new();
        frozen.bind(flag.current, flag.init);
        self.move_loads(f, &mut frozen);
        self.rewrite(f, &mut frozen);
        let changes =
            if f.ty(flag.current) == Type::BOOL { f.binary(Op::Xor, flag.next, flag.init) } else { update.when };
        let changes = frozen.rewrite(f, changes);
        let mut unchanged = Rewriter::new();
        unchanged.assume_false(f, changes);
        if !f.is_constant(changes) {
            self.variables.iter_mut().for_each(|variable| variable.next = unchanged.rewrite(f, variable.next));
        }
        self.variables[at].next = flag.current;
        self.bail_if(changes);
        Some(())
    }
}
