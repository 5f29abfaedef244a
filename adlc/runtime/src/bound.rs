//! A lower bound on the cycles that an iteration of a loop takes, and an estimate of them.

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
    demand: SmallVec<(UnitSet, f32), 12>,
    instructions: f32,
    recurrence: f32,
    /// The cycles that the instructions spend in the queue, all together.
    waiting: f32,
    longest_wait: f32,
}

impl<'a> LoopBound<'a> {
    /// The most unions of choices that are examined. Any fewer still give a lower bound.
    const MAX_UNIONS: usize = 64;

    /// An empty loop.
    pub fn new(pipeline: &'a Pipeline<'a>) -> Self {
        Self { pipeline, demand: SmallVec::new(), instructions: 0.0, recurrence: 0.0, waiting: 0.0, longest_wait: 0.0 }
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

    /// Adds an instruction's wait for its operands, counted from the start of its iteration.
    pub fn wait(&mut self, cycles: u32) {
        self.waiting += cycles as f32;
        self.longest_wait = self.longest_wait.max(cycles as f32);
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

    /// An estimate of the real cycles, which is no less than the bound.
    ///
    /// A loop reaches its bound only if one thing holds it back. Units, issue slots, a recurrence and the queue that
    /// are all nearly full also wait for each other, so the estimate is the 4-norm of what each would take alone.
    pub fn expected_cycles(&self) -> f32 {
        // A full queue at worst keeps iterations from overlapping.
        let queue =
            self.pipeline.queue_size.map_or(0.0, |size| (self.waiting / f32::from(size)).min(self.longest_wait));
        let mut powers: f32 = [self.issue_cycles(), self.recurrence, queue].iter().map(|cycles| cycles.powi(4)).sum();
        let mut loads = self.loads();
        while let Some((units, cycles)) = heaviest(&loads) {
            powers += cycles.powi(4);
            loads.retain(|load| !load.0.overlaps(units));
        }
        powers.sqrt().sqrt().max(self.cycles())
    }

    fn issue_cycles(&self) -> f32 {
        self.instructions / f32::from(self.pipeline.issue_width.max(1))
    }

    fn busiest(&self) -> (f32, Bottleneck<'a>) {
        let issue = self.issue_cycles();
        match heaviest(&self.loads()) {
            Some((units, cycles)) if cycles >= issue => (cycles, Bottleneck::Units(units, self.pipeline.resources)),
            _ => (issue, Bottleneck::Issue),
        }
    }

    /// Sets of units, each with the cycles that it needs for the work that no other unit can do.
    fn loads(&self) -> SmallVec<(UnitSet, f32), 32> {
        // Only a union of overlapping choices can be busier than each of its parts.
        let mut sets = SmallVec::<_, 32>::from(&self.demand[..]);
        let mut next = 0;
        while let Some(&(set, _)) = sets.get(next) {
            let mut work = 0.0;
            for &(units, cycles) in &self.demand {
                if set.contains(units) {
                    work += cycles;
                } else if set.overlaps(units)
                    && sets.len() < Self::MAX_UNIONS
                    && sets.iter().all(|known| known.0 != set.union(units))
                {
                    sets.push((set.union(units), 0.0));
                }
            }
            sets[next].1 = work / set.count() as f32;
            next += 1;
        }
        sets
    }
}

/// The first of the loads that take longest.
fn heaviest(loads: &[(UnitSet, f32)]) -> Option<(UnitSet, f32)> {
    loads.iter().copied().reduce(|worst, load| if load.1 > worst.1 { load } else { worst })
}
