//! Vectors of evenly spaced values, such as the loop's index.

use adlc_ir::{Function, Op, Type, Value, Values};

use super::layout::{Layout, Parts};
use super::window::{Context, Window};
use crate::loops::facts::Affine;
use crate::loops::nodes::Nodes;

/// `start + step * index + lane_step * lane`. A loop carries it in a register and adds to it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Ramp {
    pub start: Value,
    pub step: Value,
    pub lane_step: Value,
    pub lane: Type,
}

impl Ramp {
    fn at(self, f: &mut Function, layout: Layout, index: Value) -> Value {
        let first = Affine::new(f, self.start, self.step).at(f, index);
        let (first, lane_step) = (layout.splat(f, first, self.lane), layout.splat(f, self.lane_step, self.lane));
        let lanes = layout.constant(f, self.lane, |lane| lane)[0];
        let spaced = f.binary(Op::Mul, lanes, lane_step);
        f.binary(Op::Add, first, spaced)
    }

    fn moved(self, f: &mut Function, layout: Layout, vector: Value, iterations: i64) -> Value {
        let by = f.times_int(self.step, iterations);
        let by = layout.splat(f, by, self.lane);
        f.binary(Op::Add, vector, by)
    }
}

impl Context<'_> {
    /// Ends the loop being made. Returns its ramps in iteration `first`, and `period` iterations after the current.
    pub fn take_ramps(&mut self, layout: Layout, first: Value, period: u32) -> (Values, Values) {
        self.repeat = None;
        let ramps = std::mem::take(&mut self.ramps);
        ramps
            .iter()
            .map(|&(ramp, now)| (ramp.at(self.f, layout, first), ramp.moved(self.f, layout, now, period.into())))
            .unzip()
    }
}

impl Window<'_, '_> {
    pub fn ramp(&mut self, ramp: Ramp) -> Value {
        let Some(repeat) = self.cx.repeat else { return ramp.at(self.cx.f, self.layout, self.at.index) };
        self.cx.ramps.iter().find(|&&(known, _)| known == ramp).map(|&(_, param)| param).unwrap_or_else(|| {
            let param = self.cx.f.add_param(repeat, self.layout.ty(ramp.lane));
            self.cx.ramps.push((ramp, param));
            param
        })
    }

    /// The low `bits` bits of a value that moves by a fixed step.
    pub fn affine_lanes(&mut self, affine: Affine, bits: u32) -> Parts {
        let (start, constant) = self.cx.f.split_constant(affine.start);
        let ty = self.cx.f.ty(affine.start);
        let lane_step = self.cx.f.times_int(affine.step, if self.cx.mirrored { -1 } else { 1 });
        let start = start.unwrap_or_else(|| self.cx.f.int(ty, 0));
        let ramp = Ramp { start, step: affine.step, lane_step, lane: Type::int(bits) };
        let (first, layout) = (self.ramp(ramp), self.layout);
        (0..layout.parts(bits))
            .map(|part| {
                let iteration = self.iteration(part * layout.per_part(bits));
                let f = &mut *self.cx.f;
                let by = f.times_int(affine.step, iteration);
                let by = f.plus_int(by, constant);
                let by = layout.splat(f, by, ramp.lane);
                f.binary(Op::Add, first, by)
            })
            .collect()
    }
}
