//! Reductions: each lane folds its own share of the terms, and the lanes are combined after the loop.

use adlc_ir::{Function, Op, Type, Value};

use super::layout::{Layout, Parts, blend, extract, insert, recast, tree};
use super::linear::{power, powers};
use super::window::{Active, Context, Window};
use crate::loops::carried::Carried;
use crate::loops::fold::{Fold, Role, identity};
use crate::loops::nodes::Nodes;

impl Fold {
    /// Whether this is a plain integer sum, which has a full register of partial sums and a scalar one.
    pub fn is_sum(&self) -> bool {
        self.op == Op::Add && self.ty.is_int() && self.scale.is_none() && !self.keeps_lanes
    }

    pub fn combine(&self, f: &mut Function, newer: Value, older: Value) -> Value {
        if self.op != Op::Max
            || f[self.term].op != Op::Abs
            || self.ty.is_int()
            || f.ty(newer).is_scalar()
            || self.role != Role::Reduce
        {
            return f.binary(self.op, newer, older);
        }
        // Floats without a sign are ordered as their bits are, with NaN above the rest.
        let [newer, older] = [newer, older].map(|vector| recast(f, vector, self.ty.as_int()));
        let larger = f.binary(Op::Max, newer, older);
        recast(f, larger, self.ty)
    }
}

impl Context<'_> {
    /// Accumulators that hold nothing yet. Only a linear recurrence needs `init` in them.
    pub fn start_reduction(&mut self, layout: Layout, fold: &Fold, init: Option<Value>) -> Parts {
        let (f, bits) = (&mut *self.f, fold.ty.bits());
        if fold.is_sum() {
            return Parts::from([f.int(Type::vector(fold.ty, layout.register_bits / bits), 0), f.long(0)]);
        }
        let mut empty = f.int(layout.ty(fold.ty), identity(fold.op, fold.ty));
        if let Some(init) = init.filter(|_| fold.scale.is_some()) {
            let init = f.resized(init, fold.ty, true);
            empty = insert(f, empty, init, layout.per_part(bits) - 1);
        }
        Parts::from([empty])
    }

    pub fn merge_reduction(&mut self, layout: Layout, fold: &Fold, copies: &[&Parts]) -> Parts {
        let column = |at: usize| copies.iter().map(|copy| copy[at]).collect::<Parts>();
        match fold.scale {
            Some(scale) => Parts::from([horner(self.f, layout, scale, layout.lanes, &column(0))]),
            None => {
                (0..copies[0].len()).map(|at| tree(self.f, &column(at), &|f, a, b| fold.combine(f, a, b))).collect()
            }
        }
    }

    pub fn finish_fold(&mut self, layout: Layout, carried: &Carried, fold: &Fold, held: &[Value]) -> Value {
        let (f, per_part) = (&mut *self.f, layout.per_part(fold.ty.bits()));
        let ty = f.ty(carried.current);
        let combine = |f: &mut Function, a, b| fold.combine(f, a, b);
        let lane = match (fold.role, fold.scale) {
            (Role::Generate, _) => extract(f, held[0], 0),
            (Role::Scan, _) => extract(f, held[held.len() - 1], per_part - 1),
            (Role::Reduce, Some(scale)) => {
                let (weights, _) = powers(f, layout, fold.ty, scale, |lane| (i64::from(per_part) - 1 - lane).max(0));
                let weighted = f.binary(Op::Mul, held[0], weights);
                Layout::reduce(f, &[weighted], per_part, combine)
            }
            (Role::Reduce, None) if fold.ty.is_float() => {
                let total = Layout::reduce(f, held, per_part, combine);
                return f.binary(fold.op, total, carried.init);
            }
            (Role::Reduce, None) => {
                let wide = if ty == Type::I64 { ty } else { Type::I32 };
                let total = Layout::reduce(f, &held[..1], if fold.is_sum() { u32::MAX } else { per_part }, combine);
                let terms = [fold.whole(f, total, wide), f.resized(carried.init, wide, fold.kept.1)];
                let counts = held.get(1).filter(|_| self.usage.scalar_sums).map(|&count| f.resized(count, wide, true));
                let all = terms.into_iter().chain(counts).reduce(|a, b| f.binary(fold.whole_op, a, b)).unwrap_or(total);
                if !matches!(fold.op, Op::Add | Op::Mul) {
                    return f.resized(all, ty, true);
                }
                f.resized(all, fold.ty, true)
            }
        };
        fold.whole(f, lane, ty)
    }
}

/// The sum of `vectors`, each weighted by `scale` to the power of `apart` more than the next.
fn horner(f: &mut Function, layout: Layout, scale: Value, apart: u32, vectors: &[Value]) -> Value {
    let apart = f.long(apart.into());
    let factor = power(f, scale, apart);
    let factor = layout.splat(f, factor, f.ty(vectors[0]).lane());
    vectors[1..].iter().fold(vectors[0], |sum, &vector| {
        let scaled = f.binary(Op::Mul, sum, factor);
        f.binary(Op::Add, scaled, vector)
    })
}

impl Window<'_, '_> {
    pub fn advance_reduction(&mut self, fold: &Fold, held: &[Value]) -> Parts {
        if fold.is_sum() {
            return self.advance_sum(fold, held);
        }
        let (layout, bits) = (self.layout, fold.ty.bits());
        let mut terms = self.lanes(fold.term, bits);
        self.works_at(bits);
        if let Some(active) =
            self.lane_range(self.at.active, self.cx.mirrored, bits).filter(|_| self.at.active != Active::All)
        {
            let none = layout.repeat(self.cx.f.int(layout.ty(fold.ty), identity(fold.op, fold.ty)), bits);
            terms = blend(self.cx.f, &active, &terms, &none);
        }
        let f = &mut *self.cx.f;
        let next = match fold.scale {
            Some(scale) => {
                let iterations =
                    if let Active::Last(count) = self.at.active { count } else { f.long(self.at.period.into()) };
                let factor = power(f, scale, iterations);
                let factor = layout.splat(f, factor, fold.ty);
                let (aged, added) =
                    (f.binary(Op::Mul, held[0], factor), horner(f, layout, scale, layout.per_part(bits), &terms));
                f.binary(Op::Add, aged, added)
            }
            // These ignore NaN only as their first operand, so no term may be the second.
            None if matches!(fold.op, Op::Greater | Op::Lesser) => {
                terms.iter().fold(held[0], |so_far, &term| fold.combine(f, term, so_far))
            }
            None => {
                let added = tree(f, &terms, &|f, a, b| fold.combine(f, a, b));
                fold.combine(f, added, held[0])
            }
        };
        Parts::from([next])
    }
}
