//! Loops that end by setting a flag, or that record only their first match.
//!
//! Such a variable changes once at most, so the fast version takes it to be invariant and bails where it would change.

use adlc_ir::{Function, Op, Stmt, Type, Value};

use super::body::{Action, Body, Step};
use super::facts::{Facts, MEMORY};
use super::logic::conjuncts;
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

    fn freeze_flag(&mut self, f: &mut Function, at: usize) -> Option<()> {
        let (flag, mut facts) = (self.variables[at], Facts::new());
        self.variables.iter().for_each(|variable| {
            facts.set_leaf(variable.current, if variable.current == flag.current { 1 } else { 2 })
        });
        for step in &self.steps {
            if let Action::Load(load) = step.action {
                let address = facts.sources(f, load.index);
                facts.set_leaf(load.value, MEMORY | address);
            }
        }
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
        self.rewrite(f, &mut frozen);
        let changes =
            if f.ty(flag.current) == Type::BOOL { f.binary(Op::Xor, flag.next, flag.init) } else { update.when };
        let changes = frozen.rewrite(f, changes);
        let mut unchanged = Rewriter::new();
        for (cond, holds) in [(changes, false), (f.unary(Op::Not, changes), true)] {
            unchanged.bind(cond, f.bool(holds));
        }
        if !f.is_constant(changes) {
            self.variables.iter_mut().for_each(|variable| variable.next = unchanged.rewrite(f, variable.next));
        }
        self.variables[at].next = flag.current;
        // Vector code never takes an exit itself, so this one needs no destination.
        self.steps.push(Step { action: Action::Exit(Stmt::Return(None)), when: changes, leaving: false, inner: None });
        self.for_vectors_only = true;
        Some(())
    }
}
