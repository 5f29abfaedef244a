//! How many iterations are sure to pass every exit test and index check that moves by a fixed step.
//!
//! Indices wrap in 32 bits, but one that starts in bounds and would end in bounds without wrapping never wraps. So
//! each guard extends the first index and does the rest in 64 bits.

use adlc_ir::{FaultKind, Function, Op, Type, Value};

use super::body::{Action, InnerLoop};
use super::facts::{Affine, Facts, MEMORY};
use super::logic::{conjuncts, either};
use super::nodes::Nodes;
use super::plan::{Bail, Entry, Plan};
use super::remark::Reason;

/// An index of at most this is taken to have an array that long; so is any index under an explicit mask or modulus.
const BYTE_INDEX: i64 = 255;

const MOST_DEEP_TRIPS: i64 = 1 << 30;
const MOST_PEELED: u32 = 4;

/// The checks of indices into one array that differ by constants.
struct IndexRange {
    length: Value,
    index: Affine,
    inner: Option<usize>,
    lowest: i64,
    highest: i64,
    /// When the lowest and the highest index are checked.
    whens: [Value; 2],
}

impl IndexRange {
    /// Whether a loop that never faults may still reach an end of the array before its counted exit.
    fn may_end_first(&self, f: &Function) -> bool {
        self.whens.iter().any(|&when| !f.is_true(when))
    }
}

/// An affine index without its constant, and the constant.
pub fn split_index(f: &mut Function, index: Affine) -> (Affine, i64) {
    let (term, offset) = f.split_constant(index.start);
    (Affine { start: term.unwrap_or_else(|| f.int(Type::I32, 0)), ..index }, offset)
}

impl Plan {
    /// Finds `trips`, guards the checks that it can, and lists the rest as bails.
    pub fn count_trips(&mut self, f: &mut Function) -> Result<(), Reason> {
        for at in 0..self.body.inner_loops.len() {
            let InnerLoop { goes_on, level, ref divergence, .. } = self.body.inner_loops[at];
            if divergence.is_some() {
                self.inner_trips.push(Value::NONE);
                continue;
            }
            let (trips, _) = self.trips_while(f, goes_on, Some(level)).ok_or(Reason::InnerLoop)?;
            self.guard_at_least(f, trips, 1);
            if level > 0 {
                // Three distances of any size could wrap when they are added.
                let most = f.long(MOST_DEEP_TRIPS);
                for trips in [trips, self.inner_trips[self.body.inner_loops[at].parent.unwrap_or(at)]] {
                    let few = f.test(Op::Le, trips, most);
                    self.guard(f, few);
                }
            }
            self.inner_trips.push(trips);
        }
        let (mut ranges, mut counts) = (Vec::new(), Vec::new());
        let mut exits_early = false;
        for at in 0..self.body.steps.len() {
            let step = self.body.steps[at].clone();
            match step.action {
                _ if step.leaving || self.hoisted[at] => {}
                Action::Exit(exit) => {
                    let (stays, bails) = (f.unary(Op::Not, step.when), self.bails.len());
                    let conds = conjuncts(f, stays);
                    for &cond in &conds {
                        if self.facts.is_invariant(f, cond) {
                            self.guard(f, cond);
                        } else if let Some((trips, exact)) = self.trips_while(f, cond, None) {
                            counts.push(trips);
                            self.ends_at_first_exit = exact && at == 0 && exit.is_some() && counts.len() == 1;
                        } else {
                            self.bails.push(Bail { step: at, when: f.unary(Op::Not, cond) });
                        }
                    }
                    self.hoisted[at] = bails == self.bails.len();
                    exits_early |= !self.hoisted[at];
                }
                Action::Check { ok, fault, .. } => {
                    let bounds = matches!(fault.kind, FaultKind::OutOfBounds { .. }) && f[ok].op == Op::LtU;
                    self.hoisted[at] = bounds && self.hoist_bounds(f, ok, step.inner, step.when, &mut ranges);
                    if !self.hoisted[at] {
                        step.inner.map_or(Ok(()), |_| Err(Reason::InnerLoop))?;
                        let fails = f.unary(Op::Not, ok);
                        self.bails.push(Bail { step: at, when: f.binary(Op::And, step.when, fails) });
                    }
                }
                _ => {}
            }
        }
        self.leading = ranges.iter().filter_map(|range| trips_outside(f, range)).max().unwrap_or(0);
        let counted = !counts.is_empty();
        for range in &ranges {
            counts.extend(self.avoid_edges(f, range));
        }
        ranges.retain(|range| {
            let limits = range.may_end_first(f) || exits_early || !counted;
            let trips = limits.then(|| trips_in_bounds(f, range)).flatten();
            counts.extend(trips.filter(|trips| !counts.contains(trips)));
            trips.is_none()
        });
        self.ends_at_first_exit &= counts.len() == 1;
        self.trips = counts.into_iter().reduce(|a, b| f.binary(Op::Min, a, b)).ok_or(Reason::NoTripCount)?;
        self.entry.push(Entry::EnoughTrips);
        ranges.iter().for_each(|range| self.guard_range(f, range));
        Ok(())
    }

    /// Where a test of the counter keeps a rising index inside its array, leaves to the loop as written the iterations
    /// at the edges, in which the index would lie outside. Returns a limit on `trips`, if [`trips_in_bounds`] gives none.
    fn avoid_edges(&mut self, f: &mut Function, range: &IndexRange) -> Option<Value> {
        let step = f.as_int(range.index.step).filter(|&step| step > 0 && range.may_end_first(f))?;
        let within_iteration = Affine { step: f.int(Type::I32, 0), ..range.index };
        let [down, up] = self.travel(f, within_iteration, range.inner);
        if self.follows_counter(f, range.whens[0], 1) && (range.inner.is_some() || trips_outside(f, range).is_none()) {
            let first = f.plus_int(range.index.start, range.lowest);
            let first = self.facts.widened(f, first);
            let below = f.minus(down, first);
            // The count is needed before the entry, and so before the loads that the entry makes.
            let mut loaded = Facts::new();
            self.memory.fixed.iter().for_each(|(load, _)| loaded.set_leaf(load.value, MEMORY));
            if loaded.is_invariant(f, below) && self.facts.range(f, below).high > 0 {
                let outside = ceiling(f, below, step);
                self.lead_in = Some(self.lead_in.map_or(outside, |other| f.binary(Op::Max, other, outside)));
            }
        }
        (range.inner.is_some() && self.follows_counter(f, range.whens[1], 0)).then_some(())?;
        let (first, length) = first_and_length(f, range);
        let last = f.plus(first, up);
        let room = f.minus(length, last);
        let room = f.plus_int(room, range.lowest - range.highest);
        Some(ceiling(f, room, step))
    }

    /// Whether `when` needs an ordering whose operand `side` rises with the counter.
    fn follows_counter(&mut self, f: &mut Function, when: Value, side: usize) -> bool {
        conjuncts(f, when).into_iter().any(|cond| {
            let node = f[cond];
            let rising = matches!(node.op, Op::Lt | Op::Le).then(|| self.facts.affine(f, node.args[side])).flatten();
            rising.is_some_and(|rising| f.as_int(rising.step) > Some(0))
        })
    }

    pub fn guard_at_least(&mut self, f: &mut Function, value: Value, least: i64) {
        let least = f.int(f.ty(value), least);
        let enough = f.test(Op::Le, least, value);
        self.guard(f, enough);
    }

    /// For how many iterations `cond` holds, which may come out negative, and whether it then surely fails.
    fn trips_while(&mut self, f: &mut Function, cond: Value, level: Option<usize>) -> Option<(Value, bool)> {
        let (node, inner) = (f[cond], level.is_some());
        if !node.op.is_compare() || node.op == Op::Eq || f.ty(node.args[0]).bits() < 32 {
            return None;
        }
        let mut side = |value: Value| {
            // A counter compared as a `long`: the limit below keeps it from wrapping.
            let extended = f[value].op == Op::SExt && f.ty(f[value].args[0]) == Type::I32 && node.op == Op::Lt;
            let extended = extended && !self.facts.is_invariant(f, value);
            let affine = self.facts.affine(f, if extended { f[value].args[0] } else { value })?;
            let (mut others, zero) = (affine, f.int(f.ty(affine.step), 0));
            let step = std::mem::replace(level.map_or(&mut others.step, |level| &mut others.inner_steps[level]), zero);
            (others.step == zero && others.is_flat(f)).then_some((affine.start, step))
        };
        let ((mut low, mut low_step), (mut high, mut high_step)) = (side(node.args[0])?, side(node.args[1])?);
        let mut exact = true;
        if f.ty(low) != f.ty(high) {
            (f.ty(low) == Type::I32 && f.as_int(high_step) == Some(0) && !inner).then_some(())?;
            let limit = f.with_int(Op::Min, high, i32::MAX.into());
            let limit = f.with_int(Op::Max, limit, i32::MIN.into());
            (high, high_step, exact) = (f.resized(limit, Type::I32, true), f.int(Type::I32, 0), false);
        }
        if node.op == Op::Ne && (f.as_int(low_step) == Some(-1) || f.as_int(high_step) == Some(1)) {
            (low, low_step, high, high_step) = (high, high_step, low, low_step);
        }
        let closing = match (f.as_int(low_step), f.as_int(high_step)) {
            (Some(up), Some(down)) if up >= 0 && down <= 0 => {
                Some(up.checked_sub(down).filter(|closing| (1..=i32::MAX.into()).contains(closing))?)
            }
            (None, Some(0)) if f.ty(low) == Type::I32 => None,
            _ => return None,
        };
        let inclusive = matches!(node.op, Op::Le | Op::LeU);
        // A counter that passes its limit may wrap, and then the loop goes on.
        let passes = inclusive || closing != Some(1);
        exact &= !passes;
        if inner && passes {
            (f.ty(low) == Type::I32 && matches!(node.op, Op::Lt | Op::Le)).then_some(())?;
            self.guard_no_wrap(f, [low, high], [low_step, high_step]);
        }
        let distance = match (node.op, f.ty(low)) {
            (Op::Ne, _) if closing != Some(1) => return None,
            (Op::Lt | Op::Le | Op::Ne, Type::I32) => {
                let [low, high] = [low, high].map(|value| self.facts.widened(f, value));
                f.minus(high, low)
            }
            (_, Type::I32) => {
                let [low, high] = [low, high].map(|value| f.resized(value, Type::I64, false));
                f.minus(high, low)
            }
            _ if inner => return None,
            _ => {
                let entered = f.test(if node.op == Op::Ne { Op::Lt } else { node.op }, low, high);
                self.guard(f, entered);
                exact = false;
                let distance = f.minus(high, low);
                f.with_int(Op::MinU, distance, i32::MAX.into())
            }
        };
        let distance = f.plus_int(distance, inclusive.into());
        let trips = match closing {
            Some(closing) => ceiling(f, distance, closing),
            None => {
                self.guard_at_least(f, low_step, 1);
                let step = f.resized(low_step, Type::I64, false);
                let padded = f.plus(distance, step);
                let padded = f.plus_int(padded, -1);
                f.binary(Op::Div, padded, step)
            }
        };
        Some((trips, exact))
    }

    /// Guards that neither side of a test wraps as it steps past the other's start.
    fn guard_no_wrap(&mut self, f: &mut Function, [low, high]: [Value; 2], [low_step, high_step]: [Value; 2]) {
        let (above, below) = (f.binary(Op::Add, high, low_step), f.binary(Op::Add, low, high_step));
        for in_order in [f.test(Op::Le, high, above), f.test(Op::Le, below, low)] {
            self.guard(f, in_order);
        }
    }

    /// Whether the check `index < length` is covered by a guard, or by one of `ranges`.
    fn hoist_bounds(
        &mut self,
        f: &mut Function,
        ok: Value,
        inner: Option<usize>,
        when: Value,
        ranges: &mut Vec<IndexRange>,
    ) -> bool {
        let [index, length, _] = f[ok].args;
        if !self.facts.is_invariant(f, length) {
            return false;
        }
        let Some(affine) = self.facts.affine(f, index) else {
            let range = self.facts.range(f, index);
            let bounded = range.low >= 0 && (range.high <= BYTE_INDEX || is_explicitly_bounded(f, index));
            if bounded {
                let highest = f.int(Type::I32, range.high);
                let long_enough = f.test(Op::LtU, highest, length);
                self.guard(f, long_enough);
                self.bounded_indices.push(index);
            }
            return bounded;
        };
        let (index, offset) = split_index(f, affine);
        let inner = self.moving_loop(f, index, inner);
        if inner.is_some_and(|inner| self.body.inner_loops[inner].divergence.is_some()) {
            return false;
        }
        match ranges.iter_mut().find(|range| (range.length, range.index, range.inner) == (length, index, inner)) {
            Some(range) => {
                for (known, beyond) in range.whens.iter_mut().zip([range.lowest - offset, offset - range.highest]) {
                    *known = match beyond {
                        0 => either(f, *known, when),
                        1.. => when,
                        _ => *known,
                    };
                }
                (range.lowest, range.highest) = (range.lowest.min(offset), range.highest.max(offset));
            }
            None => {
                ranges.push(IndexRange { length, index, inner, lowest: offset, highest: offset, whens: [when; 2] });
            }
        }
        true
    }

    /// The innermost of the loops around a step in which an index moves.
    pub fn moving_loop(&self, f: &Function, index: Affine, inner: Option<usize>) -> Option<usize> {
        self.body
            .enclosing(inner)
            .find(|&inner| f.as_int(index.inner_steps[self.body.inner_loops[inner].level]) != Some(0))
    }

    /// How far an index moves down and up from its first value, over the whole loop. Neither is negative.
    pub fn travel(&mut self, f: &mut Function, index: Affine, inner: Option<usize>) -> [Value; 2] {
        let mut travel = [f.long(0); 2];
        let inner = self
            .body
            .enclosing(inner)
            .map(|inner| (index.inner_steps[self.body.inner_loops[inner].level], self.inner_trips[inner]));
        for (step, trips) in [(index.step, self.trips)].into_iter().chain(inner) {
            let (range, wide) = (self.facts.range(f, step), self.facts.widened(f, step));
            for (total, sign, possible) in [(0, -1, range.low < 0), (1, 1, range.high > 0)] {
                if possible {
                    let step = f.times_int(wide, sign);
                    let step = if range.low < 0 && range.high > 0 { f.with_int(Op::Max, step, 0) } else { step };
                    let repeats = f.plus_int(trips, -1);
                    let moved = f.times(repeats, step);
                    travel[total] = f.plus(travel[total], moved);
                }
            }
        }
        travel
    }

    fn guard_range(&mut self, f: &mut Function, range: &IndexRange) {
        let (first, length) = first_and_length(f, range);
        let [down, up] = self.travel(f, range.index, range.inner);
        let end = f.plus(first, up);
        let end = f.plus_int(end, range.highest - range.lowest + 1);
        for in_bounds in [f.test(Op::LeU, end, length), f.test(Op::LeU, down, first)] {
            self.guard_if_reached(f, in_bounds, !range.may_end_first(f));
        }
    }
}

/// The lowest index of the first iteration, where a negative one comes out above any length, and the length.
fn first_and_length(f: &mut Function, range: &IndexRange) -> (Value, Value) {
    let first = f.plus_int(range.index.start, range.lowest);
    (f.resized(first, Type::I64, false), f.resized(range.length, Type::I64, false))
}

/// For how many iterations an index with a constant step stays in bounds.
fn trips_in_bounds(f: &mut Function, range: &IndexRange) -> Option<Value> {
    let step = f.as_int(range.index.step).filter(|&step| step != 0 && range.inner.is_none())?;
    let (first, length) = first_and_length(f, range);
    let last = f.plus_int(first, range.highest - range.lowest);
    let room = if step > 0 {
        f.minus(length, last)
    } else {
        let (starts_inside, below, none) = (f.test(Op::LtU, last, length), f.plus_int(first, 1), f.long(0));
        f.choose(starts_inside, below, none)
    };
    Some(ceiling(f, room, step.abs()))
}

/// For how many first iterations a conditional index is known to lie outside its array, if those are few.
fn trips_outside(f: &Function, range: &IndexRange) -> Option<u32> {
    let step = f.as_int(range.index.step).filter(|_| range.may_end_first(f))?;
    let outside = match f.as_int(range.index.start) {
        Some(_) if step > 0 => -range.lowest,
        None if step < 0 && range.index.start == range.length => range.highest + 1,
        _ => return None,
    };
    u32::try_from((outside + step.abs() - 1) / step.abs()).ok().filter(|&trips| trips <= MOST_PEELED)
}

/// `distance / step` rounded up, or at most zero if the distance is.
fn ceiling(f: &mut Function, distance: Value, step: i64) -> Value {
    let padded = f.plus_int(distance, step - 1);
    if step.count_ones() == 1 {
        f.with_int(Op::Sar, padded, step.ilog2().into())
    } else {
        f.with_int(Op::Div, padded, step)
    }
}

/// Whether the source itself limits an index, rather than the type of the element that it comes from.
fn is_explicitly_bounded(f: &Function, index: Value) -> bool {
    let node = f[index];
    let limit = node.args().get(1).and_then(|&limit| f.as_int(limit));
    matches!(node.op, Op::And | Op::Rem | Op::RemU | Op::Shr | Op::Min) && limit.is_some_and(|limit| limit < 0xffff)
}
