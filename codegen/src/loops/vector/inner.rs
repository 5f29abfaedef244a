//! Inner loops of a vectorised outer loop. Each lane keeps its own order of operations.

use adlc_ir::{Label, Op, Stmt, Value, Values};

use super::layout::{Parts, blend, zip};
use super::values::lane_type;
use super::window::{Window, any_lane};
use crate::loops::body::{Divergence, InnerLoop, Variable};
use crate::loops::facts::INNER;
use crate::loops::nodes::Nodes;

/// The arguments of a loop in the making.
struct Round {
    repeat: Label,
    inits: Values,
    nexts: Values,
}

impl Window<'_, '_> {
    /// The lanes of an inner loop's variable or result, if `value` is one.
    pub fn inner_lanes(&mut self, value: Value) -> Option<Parts> {
        let loops = &self.cx.plan.body.inner_loops;
        let (number, at, is_result) = loops.iter().enumerate().find_map(|(number, inner)| {
            let variable =
                inner.variables.iter().position(|variable| variable.current == value).map(|at| (number, at, false));
            variable.or_else(|| inner.results.iter().position(|&result| result == value).map(|at| (number, at, true)))
        })?;
        let inner = &loops[number];
        let variable = inner.variables.get(at).copied().filter(|_| !is_result || inner.divergence.is_none());
        let level = inner.level;
        if let Some((variable, affine)) =
            variable.and_then(|variable| Some((variable, self.cx.plan.facts.affine(self.cx.f, variable.current)?)))
        {
            let (first, ty) = (self.whole(variable.init), self.cx.f.ty(value));
            let f = &mut *self.cx.f;
            let trips =
                f.resized(if is_result { self.cx.plan.inner_trips[number] } else { self.inner[&number].0 }, ty, true);
            let moved = f.times(trips, affine.inner_steps[level]);
            let moved = self.layout.repeat(self.layout.splat(f, moved, ty), ty.bits());
            return Some(zip(f, Op::Add, &first, &moved));
        }
        self.run_inner_loop(number);
        Some(self.given[&value].clone())
    }

    /// Adds parameters to a loop for the parts of one value.
    fn carry(&mut self, round: &mut Round, inits: &[Value]) -> Parts {
        round.inits.extend_from_slice_copy(inits);
        inits.iter().map(|&init| self.cx.f.add_param(round.repeat, self.cx.f.ty(init))).collect()
    }

    /// Makes an inner loop, unless that has been started.
    pub fn run_inner_loop(&mut self, number: usize) {
        if self.inner.contains_key(&number) {
            return;
        }
        self.cx.usage.note("outer loop across the lanes");
        let inner = self.cx.plan.body.inner_loops[number].clone();
        self.cx.f.set_pos(self.cx.plan.body.pos);
        let carried: Vec<usize> = (0..inner.variables.len())
            .filter(|&at| !self.cx.plan.facts.is_induction(inner.variables[at].current))
            .collect();
        let variables: Vec<Variable> = carried.iter().map(|&at| inner.variables[at]).collect();
        let inits = variables.iter().map(|variable| self.whole(variable.init)).collect();
        let length = i64::from(self.cx.plan.round_length(self.cx.f, number));
        let (first, inits) = self.run_odd_iterations(number, length, &variables, inits);
        let [repeat, finished] = [(); 2].map(|()| self.cx.f.new_label(&[]));
        let mut round = Round { repeat, inits: Values::new(), nexts: Values::new() };
        let counter = self.carry(&mut round, &[first])[0];
        let mut held: Vec<Parts> = inits.iter().map(|init| self.carry(&mut round, init)).collect();
        for later in 0..length {
            let counter = self.cx.f.plus_int(counter, later);
            held = self.iterate(number, counter, &variables, held);
        }
        round.nexts.push(self.cx.f.plus_int(counter, length));
        round.nexts.extend(held.iter().flatten().copied());
        let mut results: Vec<(Value, Parts)> = variables.iter().map(|variable| variable.current).zip(held).collect();
        let more = match &inner.divergence {
            Some(divergence) => self.follow_lanes(&inner, divergence, &mut round, &mut results),
            None => {
                results.iter_mut().zip(&carried).for_each(|(result, &at)| result.0 = inner.results[at]);
                self.cx.f.test(Op::Lt, round.nexts[0], self.cx.plan.inner_trips[number])
            }
        };
        let mut stmts = std::mem::take(self.repeated_stmts(number));
        let f = &mut *self.cx.f;
        for (result, parts) in &results {
            self.given.insert(*result, parts.iter().map(|&part| f.add_param(finished, f.ty(part))).collect());
        }
        let args = results.into_iter().flat_map(|(_, parts)| parts).collect();
        stmts.extend([f.jump_if(more, repeat, round.nexts), Stmt::Jump { label: finished, args }]);
        let repeated = Stmt::Loop { label: repeat, inits: round.inits, body: f.new_region(stmts) };
        let block = f.block(finished, vec![repeated]);
        self.place(block, usize::MAX, inner.parent);
    }

    fn repeated_stmts(&mut self, number: usize) -> &mut Vec<Stmt> {
        &mut self.inner.entry(number).or_insert((Value::NONE, Vec::new())).1
    }

    /// The variables after iteration `counter` of an inner loop, from those before it.
    fn iterate(&mut self, number: usize, counter: Value, variables: &[Variable], held: Vec<Parts>) -> Vec<Parts> {
        let (reached, _) = self.inner.entry(number).or_insert((Value::NONE, Vec::new()));
        if std::mem::replace(reached, counter) != Value::NONE {
            let (f, plan) = (&*self.cx.f, &mut *self.cx.plan);
            self.loaded.retain(|&(stream, ..), _| plan.memory.streams[stream].inner != Some(number));
            let mut outlives = |value| plan.facts.sources(f, value) & INNER == 0;
            self.values.retain(|&(value, _), _| outlives(value));
            self.scalars.retain(|&(value, _), _| outlives(value));
            self.masks.retain(|&value, _| outlives(value));
        }
        self.given.extend(variables.iter().map(|variable| variable.current).zip(held));
        let nexts = variables.iter().map(|variable| self.whole(variable.next)).collect();
        let mut stores = Vec::new();
        for stream in 0..self.cx.plan.memory.streams.len() {
            if self.stream(stream).inner == Some(number) && !self.stream(stream).stores.is_empty() {
                self.store_stream(stream, &mut stores);
            }
        }
        self.repeated_stmts(number).append(&mut stores);
        nexts
    }

    /// Does the first iterations, so that rounds of `length` do the rest. Returns their number, and the variables.
    fn run_odd_iterations(
        &mut self,
        number: usize,
        length: i64,
        variables: &[Variable],
        mut held: Vec<Parts>,
    ) -> (Value, Vec<Parts>) {
        if length == 1 {
            return (self.cx.f.long(0), held);
        }
        let odd = self.cx.f.with_int(Op::And, self.cx.plan.inner_trips[number], length - 1);
        let (done, all) = (self.cx.f.new_label(&[]), |held: &[Parts]| held.iter().flatten().copied().collect());
        for iteration in 0..length - 1 {
            let counter = self.cx.f.long(iteration);
            let enough = self.cx.f.test(Op::Eq, odd, counter);
            let leave = self.cx.f.jump_if(enough, done, all(&held));
            self.repeated_stmts(number).push(leave);
            held = self.iterate(number, counter, variables, held);
        }
        let mut stmts = std::mem::take(self.repeated_stmts(number));
        stmts.push(Stmt::Jump { label: done, args: all(&held) });
        let f = &mut *self.cx.f;
        held.iter_mut().flatten().for_each(|part| *part = f.add_param(done, f.ty(*part)));
        let block = f.block(done, stmts);
        self.place(block, usize::MAX, self.cx.plan.body.inner_loops[number].parent);
        (odd, held)
    }

    /// Keeps track of the lanes that are still in the loop, and of what the others left it with.
    /// Returns whether any is still in it.
    fn follow_lanes(
        &mut self,
        inner: &InnerLoop,
        divergence: &Divergence,
        round: &mut Round,
        results: &mut Vec<(Value, Parts)>,
    ) -> Value {
        let bits = self.mask_bits(inner.goes_on);
        let entered = self.running_mask(divergence.entered, bits);
        let (inside, goes_on) = (self.carry(round, &entered), self.mask(inner.goes_on, bits));
        let stay = zip(self.cx.f, Op::And, &inside, &goes_on);
        round.nexts.extend_from_slice_copy(&stay);
        results.clear();
        for (&result, &outcome) in inner.results.iter().zip(&divergence.outcomes) {
            let lane = lane_type(self.cx.f.ty(result));
            let nothing = self.layout.repeat(self.cx.f.int(self.layout.ty(lane), 0), lane.bits());
            let (left_with, outcome) = (self.carry(round, &nothing), self.whole(outcome));
            let inside = self.layout.convert_mask(self.cx.f, inside.clone(), bits, lane.bits());
            let latest = blend(self.cx.f, &inside, &outcome, &left_with);
            round.nexts.extend_from_slice_copy(&latest);
            results.push((result, latest));
        }
        any_lane(self.cx.f, &stay)
    }
}
