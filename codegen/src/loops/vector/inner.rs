//! Inner loops of a vectorised outer loop. Every lane runs them as often, so each keeps its own order of operations.

use adlc_ir::{Op, Stmt, Value, Values};

use super::layout::{Parts, zip};
use super::values::lane_type;
use super::window::Window;
use crate::loops::nodes::Nodes;

impl Window<'_, '_> {
    /// The lanes of an inner loop's variable or result, if `value` is one.
    pub fn inner_lanes(&mut self, value: Value) -> Option<Parts> {
        let loops = &self.cx.plan.body.inner_loops;
        let (inner, at, is_result) = loops.iter().enumerate().find_map(|(number, inner)| {
            let variable =
                inner.variables.iter().position(|variable| variable.current == value).map(|at| (number, at, false));
            variable.or_else(|| inner.results.iter().position(|&result| result == value).map(|at| (number, at, true)))
        })?;
        let variable = loops[inner].variables[at];
        if let Some(affine) = self.cx.plan.facts.affine(self.cx.f, variable.current) {
            let (first, ty) = (self.whole(variable.init), self.cx.f.ty(value));
            let f = &mut *self.cx.f;
            let trips =
                f.resized(if is_result { self.cx.plan.inner_trips[inner] } else { self.inner[&inner].0 }, ty, true);
            let moved = f.times(trips, affine.inner_step);
            let moved = self.layout.repeat(self.layout.splat(f, moved, ty), ty.bits());
            return Some(zip(f, Op::Add, &first, &moved));
        }
        if !self.inner.contains_key(&inner) {
            self.run_inner_loop(inner);
        }
        Some(self.inner_values[&value].clone())
    }

    fn run_inner_loop(&mut self, inner: usize) {
        self.cx.usage.note("outer loop across the lanes");
        let source = self.cx.plan.body.inner_loops[inner].clone();
        let carried = source.variables.iter().zip(source.results);
        let carried: Vec<_> =
            carried.filter(|(variable, _)| !self.cx.plan.facts.is_induction(variable.current)).collect();
        let mut inits = Values::from_slice(&[self.cx.f.long(0)]);
        carried.iter().for_each(|(variable, _)| inits.extend(self.whole(variable.init)));
        let (repeat, finished) = (self.cx.f.label_for(&inits), self.cx.f.label_for(&inits[1..]));
        self.cx.f[repeat].pos = self.cx.plan.body.pos;
        let (params, results) = (self.cx.f[repeat].params.clone(), self.cx.f[finished].params.clone());
        let mut first = 0;
        for &(variable, result) in &carried {
            let parts = first..first + self.layout.parts(lane_type(self.cx.f.ty(result)).bits()) as usize;
            self.inner_values.insert(variable.current, Parts::from_slice(&params[1..][parts.clone()]));
            self.inner_values.insert(result, Parts::from_slice(&results[parts.clone()]));
            first = parts.end;
        }
        self.inner.insert(inner, (params[0], Vec::new()));
        let mut nexts = Values::from_slice(&[self.cx.f.plus_int(params[0], 1)]);
        carried.iter().for_each(|(variable, _)| nexts.extend(self.whole(variable.next)));
        let mut stmts = self.inner.get_mut(&inner).map(|(_, stmts)| std::mem::take(stmts)).unwrap_or_default();
        let f = &mut *self.cx.f;
        let more = f.test(Op::Lt, nexts[0], self.cx.plan.inner_trips[inner]);
        stmts.extend([f.jump_if(more, repeat, nexts.clone()), Stmt::Jump { label: finished, args: nexts[1..].into() }]);
        let repeated = Stmt::Loop { label: repeat, inits, body: f.new_region(stmts) };
        let slot = if self.at.eager { 0 } else { self.stores.len() };
        self.loads[slot].push(f.block(finished, vec![repeated]));
    }
}
