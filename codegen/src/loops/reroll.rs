//! Turns a body that is unrolled by hand back into one copy, whose accesses are contiguous.
//!
//! A body is unrolled if moving each load on by one element turns the first copy's values into the second's, and so
//! on. Equal nodes are one value, so this is a comparison of ids, whatever the order of operands or statements.

use adlc_ir::{Function, Op, Value, Values};

use super::carried::{Carried, Class, Origin};
use super::facts::Affine;
use super::fold::{Fold, Role};
use super::nodes::{Nodes, Rewriter};
use super::plan::Plan;

const MOST_COPIES: i64 = 64;

impl Plan {
    /// How many copies the body may consist of: the one stride that all its streams have.
    pub fn copies(&self) -> Option<i64> {
        let memory = &self.memory;
        let copies = memory.streams.first()?.stride?.abs();
        let regular =
            memory.streams.iter().all(|stream| stream.stride.map(i64::abs) == Some(copies) && !stream.forwards);
        let plain = |class| {
            matches!(
                class,
                Class::Induction | Class::Serial | Class::Fold(Fold { role: Role::Reduce, scale: None, .. })
            )
        };
        let simple = self.bails.is_empty() && memory.indexed.is_empty() && self.body.inner_loops.is_empty();
        let independent = memory.shortest_distance.is_none() && self.carried.iter().all(|carried| plain(carried.class));
        (regular && simple && independent && (2..=MOST_COPIES).contains(&copies)).then_some(copies)
    }

    /// Makes each of the body's `copies` an iteration of its own, if they are all alike.
    pub fn reroll(&mut self, f: &mut Function, copies: i64, register_bits: u32) -> Option<()> {
        let mut moved: Vec<Rewriter> = (0..copies).map(|by| self.mover(f, by, copies)).collect();
        for stream in self.memory.streams.iter().filter(|stream| !stream.stores.is_empty()) {
            (stream.stores.len() as i64 == copies).then_some(())?;
            let (first, direction) = (stream.stores.last()?, stream.stride?.signum());
            for ((store, mover), by) in stream.stores.iter().rev().zip(&mut moved).zip(0..) {
                let expected = [first.access.value, first.when].map(|value| mover.rewrite(f, value));
                (store.offset == first.offset + by * direction && [store.access.value, store.when] == expected)
                    .then_some(())?;
            }
        }
        let mut rerolled = self.carried.clone();
        for at in 0..rerolled.len() {
            if let Class::Fold(fold) = &mut rerolled[at].class
                && let Some(term) = first_copy(f, fold, &mut moved)
            {
                fold.term = term;
            } else if rerolled[at].turn.1 == 1 && !matches!(rerolled[at].class, Class::Induction) {
                let bits = f.ty(rerolled[at].current).bits();
                (copies as u32 * bits <= register_bits && self.facts.natural_bits(f, rerolled[at].current) == bits)
                    .then_some(())?;
                take_turns(f, &mut rerolled, at, &mut moved)?;
            }
        }
        self.carried = rerolled;
        for carried in &self.carried {
            if let Some(affine) = self.facts.affine(f, carried.current) {
                // An induction whose step does not divide is in no value, and only its final value is needed.
                let affine = divided(f, affine, copies).unwrap_or_else(|| Affine {
                    start: affine.at(f, self.trips),
                    step: f.int(f.ty(affine.step), 0),
                    ..affine
                });
                self.facts.set_induction(carried.current, affine);
            }
        }
        for stream in &mut self.memory.streams {
            stream.stride = stream.stride.map(i64::signum);
            let first_step = stream.stores.iter().map(|store| store.first_step).min().unwrap_or_default();
            stream.stores.drain(..stream.stores.len().saturating_sub(1));
            stream.stores.iter_mut().for_each(|store| store.first_step = first_step);
        }
        self.trips = f.times_int(self.trips, copies);
        (self.rerolled, self.body.for_vectors_only) = (true, true);
        Some(())
    }

    /// Rewrites a value of the first copy into that of copy `by`. What has no counterpart becomes a value of its own.
    fn mover(&mut self, f: &mut Function, by: i64, copies: i64) -> Rewriter {
        let (mut mover, unmatched) = (Rewriter::new(), f.new_label(&[]));
        for stream in self.memory.streams.iter().filter(|_| by > 0) {
            for load in &stream.loads {
                let wanted = load.offset + by * stream.stride.unwrap_or(1).signum();
                let counterpart =
                    stream.loads.iter().find(|other| other.offset == wanted).map(|other| other.access.value);
                mover.bind(load.access.value, counterpart.unwrap_or_else(|| f.add_param(unmatched, stream.ty)));
            }
        }
        for carried in self.carried.iter().filter(|_| by > 0) {
            if let Some(affine) = self.facts.affine(f, carried.current) {
                let step = divided(f, affine, copies).and_then(|affine| f.as_int(affine.step));
                let later = match step {
                    Some(step) => f.plus_int(carried.current, step * by),
                    None => f.add_param(unmatched, f.ty(carried.current)),
                };
                mover.bind(carried.current, later);
            }
        }
        mover
    }
}

/// Finds, for each copy, an accumulator that is updated as `first` is. Rerolled, they take turns: lane `l` of their
/// vector belongs to accumulator `l` modulo their number.
fn take_turns(f: &mut Function, carried: &mut [Carried], first: usize, moved: &mut [Rewriter]) -> Option<()> {
    let (leader, copies) = (carried[first], moved.len() as u32);
    let ty = f.ty(leader.current);
    let alone =
        |other: &Carried| !other.observed && matches!(other.origin, Origin::Variable) && f.ty(other.current) == ty;
    let candidates: Vec<usize> =
        (0..carried.len()).filter(|&at| at != first && alone(&carried[at]) && carried[at].turn.1 == 1).collect();
    (alone(&leader) && copies.is_power_of_two() && ty.bits() >= 32).then_some(())?;
    for (mover, turn) in moved.iter_mut().zip(0..).skip(1) {
        let shifted = mover.rewrite(f, leader.next);
        let at = *candidates.iter().find(|&&at| {
            let mut renamed = Rewriter::new();
            renamed.bind(leader.current, carried[at].current);
            renamed.rewrite(f, shifted) == carried[at].next
        })?;
        (carried[at].turn.1 == 1).then_some(())?;
        (carried[at].class, carried[at].turn) = (Class::Copy { first }, (turn, copies));
    }
    carried[first].turn = (0, copies);
    match &mut carried[first].class {
        Class::Fold(fold) if fold.ty == ty && fold.kept.0 == ty.bits() => fold.keeps_lanes = true,
        _ => (carried[first].class, carried[first].observed) = (Class::Delayed { cyclic: true }, true),
    }
    Some(())
}

fn divided(f: &mut Function, affine: Affine, copies: i64) -> Option<Affine> {
    let step = f.as_int(affine.step).filter(|step| step % copies == 0)?;
    Some(Affine { step: f.int(f.ty(affine.step), step / copies), ..affine })
}

/// The first copy's share of a fold's term, if the term is just the shares of all copies.
fn first_copy(f: &mut Function, fold: &Fold, moved: &mut [Rewriter]) -> Option<Value> {
    let (mut shares, mut pending) = (Values::new(), vec![fold.term]);
    while let Some(term) = pending.pop().filter(|_| shares.len() <= 4 * MOST_COPIES as usize) {
        if f[term].op == fold.whole_op && !matches!(fold.op, Op::Greater | Op::Lesser) {
            pending.extend(f[term].args());
        } else {
            shares.push(term);
        }
    }
    let mut firsts = Values::new();
    let copies_of = |f: &mut Function, moved: &mut [Rewriter], share| {
        moved.iter_mut().map(|mover| mover.rewrite(f, share)).collect::<Values>()
    };
    while !shares.is_empty() {
        let orbits = shares.iter().map(|&share| copies_of(f, moved, share));
        let orbit =
            orbits.into_iter().find(|orbit| orbit[0] != orbit[1] && orbit.iter().all(|copy| shares.contains(copy)))?;
        for copy in &orbit {
            shares.swap_remove(shares.iter().position(|share| share == copy)?);
        }
        firsts.push(orbit[0]);
    }
    pending.is_empty().then_some(())?;
    firsts.into_iter().reduce(|a, b| f.binary(fold.whole_op, a, b))
}
