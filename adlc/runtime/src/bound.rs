//! A lower bound on the cycles that an iteration of a loop takes.

use crate::pipeline::{Pipeline, Resource, Timing, UnitSet};
use smallvec::SmallVec;
use std::fmt;

/// What holds a loop back.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bottleneck<'a> {
    /// The number of instructions that start in a cycle.
    Issue,
    /// A value that each iteration takes from the last.
    Recurrence,
    /// These units, with the pipeline's resources to name them by.
    Units(UnitSet, &'a [Resource<'a>]),
}

impl fmt::Display for Bottleneck<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Issue => f.write_str("issue width"),
            Self::Recurrence => f.write_str("recurrence"),
            Self::Units(units, resources) => {
                let mut named = UnitSet::default();
                let adds = |resource: &&Resource<'_>, named: UnitSet| {
                    units.contains(resource.1) && !named.contains(resource.1)
                };
                while let Some(widest) = resources.iter().rev().filter(|r| adds(r, named)).max_by_key(|r| r.1.count()) {
                    write!(f, "{}{}", if named.count() == 0 { "" } else { "+" }, widest.0)?;
                    named = named.union(widest.1);
                }
                Ok(())
            }
        }
    }
}

/// Sums the instructions of a loop's body into a bound on its cycles.
///
/// However instructions are dealt out, a set of units must do all the work that no other unit can. The bound is
/// the greatest such work for each unit, or the issue slots over the issue width, or the longest recurrence.
#[derive(Clone, Debug)]
pub struct LoopBound<'a> {
    pipeline: &'a Pipeline<'a>,
    /// The cycles of work for each choice of units.
    demand: SmallVec<[(UnitSet, f32); 12]>,
    instructions: f32,
    recurrence: f32,
}

impl<'a> LoopBound<'a> {
    /// The most unions of choices that are examined. Any fewer still give a lower bound.
    const MAX_UNIONS: usize = 64;

    /// An empty loop.
    pub fn new(pipeline: &'a Pipeline<'a>) -> Self {
        Self { pipeline, demand: SmallVec::new(), instructions: 0.0, recurrence: 0.0 }
    }

    /// Adds instructions that run `times` in each iteration.
    pub fn add(&mut self, timing: &Timing, times: u32) {
        self.instructions += timing.instructions as f32 * times as f32;
        for used in timing.uses().iter().filter(|used| used.0.count() > 0) {
            let cycles = used.1.count() as f32 * times as f32;
            match self.demand.iter_mut().find(|(units, _)| *units == used.0) {
                Some((_, work)) => *work += cycles,
                None => self.demand.push((used.0, cycles)),
            }
        }
    }

    /// Adds a chain of this many cycles from a value to the same value in the next iteration.
    pub fn recurrence(&mut self, cycles: u32) {
        self.recurrence = self.recurrence.max(cycles as f32);
    }

    /// The bound.
    pub fn cycles(&self) -> f32 {
        self.throughput_cycles().max(self.recurrence)
    }

    /// The bound by units and issue width alone, which enough independent accumulators would reach.
    pub fn throughput_cycles(&self) -> f32 {
        self.busiest().0
    }

    /// The longest recurrence.
    pub fn recurrence_cycles(&self) -> f32 {
        self.recurrence
    }

    /// What sets the bound.
    pub fn bottleneck(&self) -> Bottleneck<'a> {
        let (cycles, busiest) = self.busiest();
        if self.recurrence > cycles { Bottleneck::Recurrence } else { busiest }
    }

    fn busiest(&self) -> (f32, Bottleneck<'a>) {
        let mut worst = (0.0, Bottleneck::Issue);
        // Only a union of overlapping choices can be busier than each of its parts.
        let mut sets: SmallVec<[UnitSet; 32]> = self.demand.iter().map(|&(units, _)| units).collect();
        let mut next = 0;
        while let Some(&set) = sets.get(next) {
            let mut work = 0.0;
            for &(units, cycles) in &self.demand {
                if set.contains(units) {
                    work += cycles;
                } else if set.overlaps(units) && sets.len() < Self::MAX_UNIONS && !sets.contains(&set.union(units)) {
                    sets.push(set.union(units));
                }
            }
            if work / set.count() as f32 > worst.0 {
                worst = (work / set.count() as f32, Bottleneck::Units(set, self.pipeline.resources));
            }
            next += 1;
        }
        let issue = self.instructions / f32::from(self.pipeline.issue_width.max(1));
        if issue > worst.0 { (issue, Bottleneck::Issue) } else { worst }
    }
}
