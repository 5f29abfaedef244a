//! Inner loops of a vectorised outer loop. Each lane keeps its own order of operations.

use adlc_ir::{Label, Op, Stmt, Value, Values};

use super::layout::{Parts, blend, zip};
use super::values::lane_type;
use super::window::{Window, any_lane};
use crate::loops::body::{Divergence, InnerLoop};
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
        if !self.inner.contains_key(&number) {
            self.run_inner_loop(number);
        }
        Some(self.given[&value].clone())
    }

    /// Adds parameters to a loop for the parts of one value.
    fn carry(&mut self, round: &mut Round, inits: &[Value]) -> Parts {
        round.inits.extend_from_slice(inits);
        inits.iter().map(|&init| self.cx.f.add_param(round.repeat, self.cx.f.ty(init))).collect()
    }

    fn run_inner_loop(&mut self, number: usize) {
        self.cx.usage.note("outer loop across the lanes");
        let inner = self.cx.plan.body.inner_loops[number].clone();
        self.cx.f.set_pos(self.cx.plan.body.pos);
        let (repeat, finished, zero) = (self.cx.f.new_label(&[]), self.cx.f.new_label(&[]), self.cx.f.long(0));
        let mut round = Round { repeat, inits: Values::new(), nexts: Values::new() };
        let counter = self.carry(&mut round, &[zero])[0];
        let carried: Vec<usize> = (0..inner.variables.len())
            .filter(|&at| !self.cx.plan.facts.is_induction(inner.variables[at].current))
            .collect();
        for variable in carried.iter().map(|&at| inner.variables[at]) {
            let init = self.whole(variable.init);
            let current = self.carry(&mut round, &init);
            self.given.insert(variable.current, current);
        }
        self.inner.insert(number, (counter, Vec::new()));
        round.nexts.push(self.cx.f.plus_int(counter, 1));
        let mut results: Vec<(Value, Parts)> =
            carried.iter().map(|&at| (inner.variables[at].current, self.whole(inner.variables[at].next))).collect();
        round.nexts.extend(results.iter().flat_map(|(_, parts)| parts.clone()));
        let more = match &inner.divergence {
            Some(divergence) => self.follow_lanes(&inner, divergence, &mut round, &mut results),
            None => {
                results.iter_mut().zip(&carried).for_each(|(result, &at)| result.0 = inner.results[at]);
                self.cx.f.test(Op::Lt, round.nexts[0], self.cx.plan.inner_trips[number])
            }
        };
        let mut stmts = self.inner.get_mut(&number).map(|(_, stmts)| std::mem::take(stmts)).unwrap_or_default();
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
        round.nexts.extend_from_slice(&stay);
        results.clear();
        for (&result, &outcome) in inner.results.iter().zip(&divergence.outcomes) {
            let lane = lane_type(self.cx.f.ty(result));
            let nothing = self.layout.repeat(self.cx.f.int(self.layout.ty(lane), 0), lane.bits());
            let (left_with, outcome) = (self.carry(round, &nothing), self.whole(outcome));
            let inside = self.layout.convert_mask(self.cx.f, inside.clone(), bits, lane.bits());
            let latest = blend(self.cx.f, &inside, &outcome, &left_with);
            round.nexts.extend_from_slice(&latest);
            results.push((result, latest));
        }
        any_lane(self.cx.f, &stay)
    }
}
