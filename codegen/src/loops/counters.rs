//! Stores at a counter that moves by one each time that they run, which pack values together.

use adlc_ir::{Function, Op, Type, Value};

use super::body::{Action, Variable};
use super::carried::{Carried, Class, members};
use super::logic::{conjuncts, equivalent};
use super::memory::Indexed;
use super::nodes::{Nodes, Rewriter, deep};
use super::plan::{Bail, Plan};
use super::recurrence::Linear;
use super::remark::Reason;

/// The loop may end once a counter has reached `limit`, an `i64`.
#[derive(Clone, Copy)]
pub struct CounterLimit {
    pub counter: usize,
    pub limit: Value,
}

impl Plan {
    /// Classifies the counters of packed stores. Other indexed stores are obstacles.
    pub fn find_counters(&mut self, f: &mut Function) {
        for at in 0..self.memory.indexed.len() {
            let store = self.memory.indexed[at];
            if store.is_store {
                self.memory.indexed[at].counter = self.counter_of(f, &store);
                if self.memory.indexed[at].counter.is_none() {
                    self.obstruct(store.access.pos, Reason::IndexedStore);
                }
            }
        }
        if self.memory.indexed.iter().all(|indexed| indexed.counter.is_none()) {
            return;
        }
        // Vector code tests these once a window, on the counter itself.
        for bail in std::mem::take(&mut self.bails) {
            match self.counter_limit(f, bail.when) {
                _ if self.checks_packed_index(f, bail) => {}
                Some(limit) => self.counter_limits.push(limit),
                None => self.bails.push(bail),
            }
        }
        let observed = self.observed_by_effects(f);
        for (at, carried) in self.carried.clone().iter().enumerate() {
            let read =
                |other: &Carried| other.current != carried.current && self.facts.sources(f, other.next) >> at & 1 != 0;
            if matches!(carried.class, Class::Counter { .. })
                && (observed >> at & 1 != 0 || self.carried.iter().any(read))
            {
                self.obstruct(f.pos(carried.next), Reason::Recurrence);
            }
        }
    }

    fn checks_packed_index(&self, f: &Function, bail: Bail) -> bool {
        let step = &self.body.steps[bail.step];
        let Action::Check { ok, .. } = step.action else { return false };
        self.memory.indexed.iter().filter(|store| store.counter.is_some() && store.when == step.when).any(|store| {
            f[ok].op == Op::LtU && f[ok].args[..2] == [store.access.index, self.lengths[&store.access.array]]
        })
    }

    /// A limit that a rising counter must have reached for `cond` to hold.
    fn counter_limit(&mut self, f: &mut Function, cond: Value) -> Option<CounterLimit> {
        conjuncts(f, cond).into_iter().find_map(|cond| {
            let node = f[cond];
            let side = match node.op {
                Op::Le | Op::Lt => 1,
                Op::Eq => usize::from(self.facts.is_invariant(f, node.args[0])),
                _ => return None,
            };
            let (limit, (count, added)) = (node.args[1 - side], f.split_constant(node.args[side]));
            let rises = |carried: &Carried| {
                Some(carried.current) == count && matches!(carried.class, Class::Counter { falls: false, .. })
            };
            let counter = self
                .carried
                .iter()
                .position(rises)
                .filter(|_| self.facts.is_invariant(f, limit) && matches!(added, 0 | 1))?;
            let limit = self.facts.widened(f, limit);
            // Where the test adds one to the counter, it is on the way to counting.
            Some(CounterLimit { counter, limit: f.plus_int(limit, i64::from(node.op == Op::Lt) - added) })
        })
    }

    fn counter_of(&mut self, f: &mut Function, store: &Indexed) -> Option<usize> {
        let sources = self.facts.sources(f, store.access.index);
        let at = members(sources).next().filter(|&at| sources == 1 << at && at < self.body.variables.len())?;
        self.lengths.get(&store.access.array)?;
        let variable = self.carried[at].variable();
        let count = Linear::of(f, &mut self.facts, variable, sources)?;
        let index = Linear::of(f, &mut self.facts, Variable { next: store.access.index, ..variable }, sources)?;
        let plain = |linear: &Linear| {
            f.ty(linear.scale) == Type::I32 && f.as_int(linear.scale) == Some(1) && linear.kept.is_none()
        };
        (plain(&count) && plain(&index) && self.facts.is_invariant(f, index.term)).then_some(())?;
        let (when, falls) = [1, -1].into_iter().find_map(|by| Some((counted_condition(f, count.term, by)?, by < 0)))?;
        // A store that always runs is overwritten unless the counter then moves.
        (f.is_true(store.when) || equivalent(f, when, store.when)).then_some(())?;
        self.carried[at].class = Class::Counter { when, falls };
        Some(at)
    }

    pub fn counter_falls(&self, store: &Indexed) -> bool {
        store.counter.is_some_and(|counter| matches!(self.carried[counter].class, Class::Counter { falls: true, .. }))
    }

    /// The index of a packed store when its counter is `count`.
    pub fn packed_index(&self, f: &mut Function, store: &Indexed, count: Value) -> Value {
        let mut rewriter = Rewriter::new();
        store.counter.iter().for_each(|&counter| rewriter.bind(self.carried[counter].current, count));
        rewriter.rewrite(f, store.access.index)
    }
}

/// The condition under which a term that is either 0 or `by` is `by`.
pub fn counted_condition(f: &mut Function, term: Value, by: i64) -> Option<Value> {
    let node = f[term];
    let [a, b, c] = node.args;
    match node.op {
        Op::Const if node.imm == 0 || node.imm == by => Some(f.bool(node.imm == by)),
        Op::ZExt | Op::SExt if f.ty(a) == Type::BOOL => (by == if node.op == Op::ZExt { 1 } else { -1 }).then_some(a),
        Op::ZExt | Op::SExt if by == 1 || node.op == Op::SExt => counted_condition(f, a, by),
        Op::Neg => counted_condition(f, a, -by),
        Op::Select if f.as_int(b).is_some() || f.as_int(c).is_some() => {
            let (then, otherwise) = deep(|| counted_condition(f, b, by).zip(counted_condition(f, c, by)))?;
            Some(f.choose(a, then, otherwise))
        }
        _ => None,
    }
}
