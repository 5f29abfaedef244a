//! Values that each lane takes from earlier lanes: previous values, short distances and scans.
//!
//! All rest on a history: the last parts of a value, from which a shuffle makes the value of some iterations before.
//! A scan doubles a sliding window of terms until it spans a register, and then adds the result from that far back.
//! So only one operation a register waits for the iteration before.

use adlc_ir::{Op, Stmt, Type, Value};

use super::by_lane::from_lane;
use super::layout::{Layout, Parts, extract, insert, zip, zip_int};
use super::linear::{leap, power};
use super::window::{Active, Context, Window};
use crate::loops::carried::{Class, Origin};
use crate::loops::fold::{Fold, Role, as_bits, identity};
use crate::loops::nodes::Nodes;

/// The distances from which a scan adds terms, and last, results.
fn scan_distances(layout: Layout, fold: &Fold, distance: u32) -> impl Iterator<Item = u32> + Clone {
    let per_part = layout.per_part(fold.ty.bits());
    // A result that needs a shuffle has a longer wait, which two registers share.
    let reach = if distance.is_power_of_two() || distance.is_multiple_of(per_part) { per_part } else { 2 * per_part };
    std::iter::successors(Some(distance), move |&distance| (distance < reach).then_some(2 * distance))
}

fn history_length(layout: Layout, lane: Type, distance: u32) -> usize {
    distance.div_ceil(layout.per_part(lane.bits())) as usize
}

impl Context<'_> {
    fn history_lane(&mut self, at: usize) -> Type {
        let current = self.plan.carried[at].current;
        match self.f.ty(current) {
            Type::BOOL => Type::int(self.plan.narrowest_bits()),
            ty if ty.is_int() => Type::int(self.plan.facts.natural_bits(self.f, current)),
            ty => ty,
        }
    }

    /// Parts that end in the values that precede the loop, with `filler` before them.
    fn preceding(&mut self, layout: Layout, at: usize, lane: Type, filler: Value) -> Parts {
        let (carried, f) = (self.plan.carried[at], &mut *self.f);
        let (per_part, distance) = (layout.per_part(lane.bits()), carried.distance());
        let mut parts: Parts = std::iter::repeat_n(filler, history_length(layout, lane, distance)).collect();
        let unused = parts.len() as u32 * per_part - distance;
        let Origin::Stream { stream, offset, distance: 2.. } = carried.origin else {
            let init = as_bits(f, carried.init, lane);
            return Parts::from([insert(f, filler, init, per_part - 1)]);
        };
        let (stream, start) = (&self.plan.memory.streams[stream], f.long(0));
        let mut iteration = 0;
        while iteration < distance {
            let (part, position) = (((unused + iteration) / per_part) as usize, (unused + iteration) % per_part);
            let lanes = if position == 0 && stream.stride == Some(1) { per_part } else { 1 };
            let address = stream.address(f, start, iteration.into(), offset);
            let loaded = f.pinned(Op::Load, Type::vector(stream.ty, lanes), &[address], stream.alias_class);
            self.prelude.push(Stmt::Eval(loaded));
            let loaded = if lanes == 1 { as_bits(f, loaded, lane) } else { super::layout::recast(f, loaded, lane) };
            parts[part] = match lanes {
                1 => insert(f, parts[part], loaded, position),
                _ => super::layout::resize(f, loaded, f.ty(filler).lanes()),
            };
            iteration += lanes;
        }
        parts
    }

    pub fn start_history(&mut self, layout: Layout, at: usize) -> Parts {
        let (lane, carried) = (self.history_lane(at), self.plan.carried[at]);
        let latest = layout.splat(self.f, carried.init, lane);
        if carried.turn.1 > 1 {
            let others =
                self.plan.carried.iter().filter(|other| matches!(other.class, Class::Copy { first } if first == at));
            return Parts::from([others.fold(latest, |lanes, other| insert(self.f, lanes, other.init, other.turn.0))]);
        }
        if carried.distance() == 1 { Parts::from([latest]) } else { self.preceding(layout, at, lane, latest) }
    }

    pub fn finish_history(&mut self, layout: Layout, at: usize, held: &[Value]) -> Value {
        let (current, lane) = (self.plan.carried[at].current, self.history_lane(at));
        let (last, ty) = (extract(self.f, held[held.len() - 1], layout.per_part(lane.bits()) - 1), self.f.ty(current));
        if !ty.is_int() {
            return from_lane(self.f, last, ty);
        }
        let signed = self.plan.facts.range(self.f, current).low < 0;
        self.f.resized(last, ty, signed)
    }

    /// The values that precede the loop count as its first terms, with the identity before them.
    pub fn start_scan(&mut self, layout: Layout, at: usize, fold: &Fold) -> Parts {
        let none = self.f.int(layout.ty(fold.ty), identity(fold.op, fold.ty));
        let first = self.preceding(layout, at, fold.ty, none);
        let history = |distance| {
            std::iter::repeat_n(none, history_length(layout, fold.ty, distance) - first.len()).chain(first.clone())
        };
        let distances = scan_distances(layout, fold, self.plan.carried[at].distance());
        let scales =
            distances.clone().filter(|_| fold.scale_varies).map(|distance| history_length(layout, fold.ty, distance));
        std::iter::repeat_n(none, scales.sum()).chain(distances.flat_map(history)).collect()
    }
}

impl Window<'_, '_> {
    /// The history of a delayed value, followed by this window's parts.
    fn line(&mut self, at: usize) -> Parts {
        let bits = self.cx.history_lane(at).bits();
        let newer = self.lanes(self.cx.plan.carried[at].next, bits);
        self.held[at].iter().copied().chain(newer).collect()
    }

    pub fn delayed(&mut self, at: usize) -> Parts {
        let (distance, layout) = (self.cx.plan.carried[at].distance(), self.layout);
        let line = if distance >= layout.lanes { self.held[at].clone() } else { self.line(at) };
        let (bits, first) = (self.cx.history_lane(at).bits(), self.held[at].len());
        (first..first + layout.parts(bits) as usize)
            .map(|part| layout.delayed(self.cx.f, &line, part, distance))
            .collect()
    }

    pub fn advance_history(&mut self, at: usize) -> Parts {
        let (line, length) = (self.line(at), self.held[at].len());
        self.ending_in_last_active(Parts::from(&line[line.len() - length..]), &line[length..])
    }

    /// After a window whose last lanes are off, only the final value matters; it goes where finishing reads it.
    fn ending_in_last_active(&mut self, mut held: Parts, values: &[Value]) -> Parts {
        if let (Active::First(count), Some(last)) = (self.at.active, held.last_mut()) {
            let lane = self.cx.f.plus_int(count, -1);
            *last = self.layout.pick(self.cx.f, values, lane);
        }
        held
    }

    /// A scan's value before and after each iteration, and its registers after the window.
    pub fn scan(&mut self, at: usize, fold: &Fold) -> [Parts; 3] {
        if let Some(known) = self.scans.get(&at) {
            return known.clone();
        }
        self.works_at(fold.ty.bits());
        let mut made = if fold.role == Role::Generate { self.generate(at, fold) } else { self.slide(at, fold) };
        if fold.kept.0 < fold.ty.bits() {
            for parts in &mut made[..2] {
                *parts = zip_int(self.cx.f, Op::And, parts, (1 << fold.kept.0) - 1);
            }
        }
        let ty = self.cx.f.ty(self.cx.plan.carried[at].current);
        if ty.is_float() {
            made[..2].iter_mut().flatten().for_each(|part| *part = super::layout::recast(self.cx.f, *part, ty));
        }
        self.scans.insert(at, made.clone());
        made
    }

    pub fn advance_scan(&mut self, at: usize, fold: &Fold) -> Parts {
        let [_, next, held] = self.scan(at, fold);
        let next: Parts = next.iter().map(|&part| super::layout::recast(self.cx.f, part, fold.ty)).collect();
        self.ending_in_last_active(held, &next)
    }

    fn generate(&mut self, at: usize, fold: &Fold) -> [Parts; 3] {
        let (layout, bits, first) = (self.layout, fold.ty.bits(), self.held[at][0]);
        let [current, next] = [0, 1].map(|later| {
            (0..layout.parts(bits))
                .map(|part| leap(self.cx.f, layout, fold, first, part * layout.per_part(bits) + later))
                .collect()
        });
        [current, next, Parts::from([leap(self.cx.f, layout, fold, first, self.at.period)])]
    }

    /// For each distance of a scan, what the sum from that far back is multiplied by, and by which operator.
    /// Takes the histories that it needs from `histories`, and adds their successors to `held`.
    fn scales(
        &mut self,
        fold: &Fold,
        distance: u32,
        histories: &mut impl Iterator<Item = Value>,
        held: &mut Parts,
    ) -> (Op, Vec<Parts>) {
        let (layout, bits) = (self.layout, fold.ty.bits());
        let distances = scan_distances(layout, fold, distance);
        let Some(scale) = fold.scale else { return (Op::Mul, Vec::new()) };
        if !fold.scale_varies {
            let f = &mut *self.cx.f;
            let factors = distances.map(|back| {
                let steps = f.long((back / distance).into());
                let factor = power(f, scale, steps);
                layout.repeat(layout.splat(f, factor, fold.ty), bits)
            });
            return (Op::Mul, factors.collect());
        }
        // To multiply by 0 or 1 is to mask with 0 or -1.
        let masks = self.range(scale).fits(1, false);
        let (op, scale) = if masks { (Op::And, self.cx.f.unary(Op::Neg, scale)) } else { (Op::Mul, scale) };
        let mut products = self.lanes(scale, bits);
        let factors = distances.map(|back| {
            let length = history_length(layout, fold.ty, back);
            let line: Parts = histories.take(length).chain(products.clone()).collect();
            held.extend_from_slice_copy(&line[line.len() - length..]);
            let older: Parts = (length..line.len()).map(|part| layout.delayed(self.cx.f, &line, part, back)).collect();
            let longer = zip(self.cx.f, op, &products, &older);
            std::mem::replace(&mut products, longer)
        });
        (op, factors.collect())
    }

    fn slide(&mut self, at: usize, fold: &Fold) -> [Parts; 3] {
        let (layout, distance) = (self.layout, self.cx.plan.carried[at].distance());
        let mut sums = self.lanes(fold.term, fold.ty.bits());
        let (mut held, mut line, mut histories) = (Parts::new(), Parts::new(), self.held[at].iter().copied());
        let (scale_op, scales) = self.scales(fold, distance, &mut histories, &mut held);
        let (f, distances) = (&mut *self.cx.f, scan_distances(layout, fold, distance));
        let farthest = distances.clone().last();
        for (level, back) in distances.enumerate() {
            let length = history_length(layout, fold.ty, back);
            line = histories.by_ref().take(length).collect();
            for (part, sum) in sums.iter_mut().enumerate() {
                line.push(*sum);
                let older = layout.delayed(f, &line, line.len() - 1, back);
                let older = scales.get(level).map_or(older, |factors| f.binary(scale_op, older, factors[part]));
                *sum = fold.combine(f, *sum, older);
                if let Some(last) = line.last_mut().filter(|_| Some(back) == farthest) {
                    *last = *sum;
                }
            }
            held.extend_from_slice_copy(&line[line.len() - length..]);
        }
        let current =
            (line.len() - sums.len()..line.len()).map(|part| layout.delayed(f, &line, part, distance)).collect();
        [current, sums, held]
    }
}
