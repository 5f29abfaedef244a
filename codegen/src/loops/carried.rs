//! Puts each value that one iteration hands to a later one into a class that says how vectors compute it.

use adlc_ir::{Function, Op, Value};

use super::body::{Access, Variable};
use super::facts::{MOST_CARRIED, Sources};
use super::fold::{Fold, Role};
use super::logic::equivalent;
use super::nodes::Nodes;
use super::plan::{Bail, Plan};
use super::recurrence::{Contest, Update};
use super::remark::{Obstacle, Reason};

#[derive(Clone, Copy)]
pub struct Carried {
    pub current: Value,
    /// For a distance over one, the latest of the values that precede the loop.
    pub init: Value,
    pub next: Value,
    pub origin: Origin,
    pub class: Class,
    /// Whether anything but its own update needs its value in each iteration.
    pub observed: bool,
    /// For the accumulators of a rerolled body: which copy this is, and how many there are.
    pub turn: (u32, u32),
}

#[derive(Clone, Copy)]
pub enum Origin {
    Variable,
    /// A fixed element, to be stored when the fast loop ends.
    Element(Access),
    /// The element at an index that a variable holds.
    Chosen,
    /// A load of what the same stream stored `distance` iterations earlier.
    Stream {
        stream: usize,
        offset: i64,
        distance: u32,
    },
}

#[derive(Clone, Copy)]
pub enum Class {
    /// Moves by an invariant step.
    Induction,
    /// Combines a term from each iteration.
    Fold(Fold),
    /// An earlier iteration's value of something that does not depend on it within one vector.
    Delayed { cyclic: bool },
    /// The best key so far, with the iteration that had it.
    Best(Contest),
    /// The value from the last iteration that met a condition, or that won the contest of `best`.
    Latest { update: Update, best: Option<usize> },
    /// The number of values that stores have packed together.
    Counter { when: Value, falls: bool },
    /// One of the accumulators of a body that is unrolled by hand, held in the lanes of the first of them.
    Copy { first: usize },
    /// Computed one lane after another.
    Serial,
}

impl Carried {
    pub fn new(Variable { current, init, next }: Variable, origin: Origin) -> Carried {
        Carried { current, init, next, origin, class: Class::Serial, observed: false, turn: (0, 1) }
    }

    pub fn variable(&self) -> Variable {
        Variable { current: self.current, init: self.init, next: self.next }
    }

    pub fn distance(&self) -> u32 {
        if let Origin::Stream { distance, .. } = self.origin { distance } else { self.turn.1 }
    }

    /// What to call the class in a remark.
    pub fn feature(&self) -> Option<&'static str> {
        Some(match self.class {
            Class::Induction | Class::Copy { .. } => return None,
            Class::Fold(Fold { scale_varies: true, .. }) => "segmented scan",
            Class::Fold(Fold { scale: Some(_), .. }) => "linear recurrence",
            Class::Fold(Fold { role: Role::Reduce, .. }) => "reduction",
            Class::Fold(_) => "scan",
            Class::Delayed { .. } if !self.observed => "last value",
            Class::Delayed { .. } => "previous value",
            Class::Best(_) | Class::Latest { .. } => "selection",
            Class::Counter { .. } => "filter",
            Class::Serial => "serial value",
        })
    }
}

const CARRIED: Sources = (1 << MOST_CARRIED) - 1;

pub fn members(set: Sources) -> impl Iterator<Item = usize> {
    std::iter::successors(Some(set), |set| Some(set & set.wrapping_sub(1)))
        .take_while(|&set| set != 0)
        .map(|set| set.trailing_zeros() as usize)
}

impl Plan {
    pub fn classify(&mut self, f: &mut Function, reassociate: bool) {
        self.find_counters(f);
        let inputs: Vec<Sources> =
            self.carried.iter().map(|carried| self.facts.sources(f, carried.next) & CARRIED).collect();
        let by_effects = self.observed_by_effects(f);
        let readers = |at: usize| members(CARRIED).take(inputs.len()).filter(move |&other| other != at);
        let readers = |at: usize| readers(at).filter(|&other| inputs[other] >> at & 1 != 0).collect::<Vec<_>>();
        let mut order: Vec<usize> = (0..inputs.len()).collect();
        let reach = closure(&inputs);
        // A value's range may depend on those of the values that it reads.
        order.sort_by_key(|&at| (reach[at] | 1 << at).count_ones());
        for at in order {
            if !matches!(self.carried[at].class, Class::Serial) {
                continue;
            }
            let readers = readers(at);
            let observed = by_effects >> at & 1 != 0 || !readers.is_empty();
            self.carried[at].observed = observed;
            let entangled = members(reach[at]).any(|other| other != at && reach[other] >> at & 1 != 0);
            let carried = self.carried[at];
            let class = match () {
                _ if reach[at] >> at & 1 == 0 => Some(self.delayed(f, at)),
                _ if entangled => None,
                _ if by_effects >> at & 1 == 0 && self.find_best(f, at, &readers) => continue,
                _ => self
                    .fold(f, at, reassociate)
                    .map(Class::Fold)
                    .or_else(|| self.latest(f, at))
                    .or_else(|| self.chain(f, at).map(Class::Fold)),
            };
            let far = (carried.distance() > 1).then_some(Class::Delayed { cyclic: true });
            self.carried[at].class = class.or(far).unwrap_or(Class::Serial);
        }
        self.check_serial(f);
    }

    /// The carried values that stores, indices and bails depend on.
    pub fn observed_by_effects(&mut self, f: &Function) -> Sources {
        let streams = self.memory.streams.iter().flat_map(|stream| &stream.stores);
        let stores = streams.flat_map(|store| [store.access.value, store.when]);
        let indexed = (self.memory.indexed.iter()).flat_map(|indexed| {
            [indexed.when, if indexed.is_store { indexed.access.value } else { indexed.access.index }]
        });
        let values = stores.chain(indexed).chain(self.bails.iter().map(|bail| bail.when));
        values.fold(0, |sources, value| sources | self.facts.sources(f, value))
    }

    fn delayed(&mut self, f: &Function, at: usize) -> Class {
        let Carried { current, init, next, origin, .. } = self.carried[at];
        if f.ty(current).is_int() && matches!(origin, Origin::Variable) {
            let range = self.facts.range(f, init).hull(self.facts.range(f, next));
            if range.bits() >= self.facts.natural_bits(f, next) {
                self.facts.assume(current, range);
            }
        }
        Class::Delayed { cyclic: false }
    }

    fn latest(&mut self, f: &mut Function, at: usize) -> Option<Class> {
        let carried = self.carried[at];
        let update = Update::of(f, &mut self.facts, carried.variable(), 1 << at)?;
        let independent = self.facts.sources(f, update.when) | self.facts.sources(f, update.value);
        (!carried.observed && independent >> at & 1 == 0).then_some(Class::Latest { update, best: None })
    }

    /// The contest whose winning key a carried value holds.
    pub fn contest(&mut self, f: &mut Function, at: usize) -> Option<Contest> {
        let carried = self.carried[at];
        let update = Update::of(f, &mut self.facts, carried.variable(), 1 << at)?;
        Contest::of(f, &mut self.facts, update.when, carried.current, 1 << at)
            .filter(|contest| contest.key == update.value)
    }

    /// Recognises a minimum or maximum whose winning iteration matters: to `followers`, or to the sign of a zero.
    fn find_best(&mut self, f: &mut Function, at: usize, followers: &[usize]) -> bool {
        let best = self.carried[at];
        let ty = f.ty(best.current);
        if followers.is_empty() && !ty.is_float() || best.distance() > 1 {
            return false;
        }
        let Some(mut contest) = self.contest(f, at) else { return false };
        if followers.is_empty() && zero_has_one_sign(f, &contest, best.init) {
            return false;
        }
        let mut updates = Vec::new();
        for &follower in followers {
            let carried = self.carried[follower];
            let read = self.observed_by_effects(f) >> follower & 1 != 0
                || (self.carried.iter()).any(|other| {
                    other.current != carried.current && self.facts.sources(f, other.next) >> follower & 1 != 0
                });
            let Some(update) = Update::of(f, &mut self.facts, carried.variable(), 1 << follower) else { return false };
            let Some(theirs) = Contest::of(f, &mut self.facts, update.when, best.current, 1 << at) else {
                return false;
            };
            // Equal integers are alike, so only the followers say who wins a tie.
            if ty.is_int() && updates.is_empty() {
                contest.ties_win = theirs.ties_win;
            }
            let same = Contest { only_when: contest.only_when, ..theirs } == contest;
            let independent = self.facts.sources(f, update.value) & (1 << at | 1 << follower) == 0;
            if read || !independent || !same || !equivalent(f, theirs.only_when, contest.only_when) {
                return false;
            }
            updates.push(update);
        }
        if contest.unordered_wins {
            self.exclude_nan(f, best.init, &contest);
        }
        self.carried[at].class = Class::Best(contest);
        for (&follower, update) in followers.iter().zip(updates) {
            self.carried[follower].class = Class::Latest { update, best: Some(at) };
        }
        true
    }

    /// Leaves NaN to the loop as written.
    fn exclude_nan(&mut self, f: &mut Function, init: Value, contest: &Contest) {
        let is_number = f.test(Op::Eq, init, init);
        self.guard(f, is_number);
        let is_nan = f.test(Op::Ne, contest.key, contest.key);
        self.bails.push(Bail { step: self.body.steps.len(), when: f.binary(Op::And, contest.only_when, is_nan) });
    }

    /// A serial value can share a loop with vectors only if no address, bail or inner loop waits for it.
    fn check_serial(&mut self, f: &Function) {
        let serial = self.serial_sources();
        let addresses = self.memory.indexed.iter().flat_map(|indexed| [indexed.access.index, indexed.when]);
        let results = self.body.inner_loops.iter().flat_map(|inner| inner.results.iter().copied());
        let waiting = addresses.chain(results).chain(self.bails.iter().map(|bail| bail.when));
        let awaited = waiting.fold(0, |sources, value| sources | self.facts.sources(f, value));
        if let Some(at) = members(serial & awaited).next() {
            self.obstacle = self.obstacle.or(Some(self.serial_obstacle(f, at)));
        }
    }

    pub fn serial_sources(&self) -> Sources {
        let serial = self.carried.iter().enumerate().filter(|(_, carried)| matches!(carried.class, Class::Serial));
        serial.fold(0, |sources, (at, _)| sources | 1 << at)
    }

    pub fn first_serial(&self) -> Option<usize> {
        members(self.serial_sources()).next()
    }

    pub fn serial_obstacle(&self, f: &Function, at: usize) -> Obstacle {
        let next = self.carried[at].next;
        Obstacle {
            pos: f.pos(next),
            reason: if f.ty(next).is_float() { Reason::FloatOrder } else { Reason::Recurrence },
        }
    }
}

/// Whether the order of equal keys cannot show in a float contest: at most one kind of zero can win it.
pub fn zero_has_one_sign(f: &Function, contest: &Contest, init: Value) -> bool {
    let beats_zero = |init: f64| if contest.greater_wins { init >= 0.0 } else { init <= 0.0 };
    let key = f[contest.key];
    let never_negative = matches!(key.op, Op::Abs | Op::IntToFloat) || key.op == Op::Mul && key.args[0] == key.args[1];
    !contest.ties_win && !contest.unordered_wins && (never_negative || f.as_float(init).is_some_and(beats_zero))
}

/// For each carried value, all those that it depends on through any number of iterations.
fn closure(inputs: &[Sources]) -> Vec<Sources> {
    let mut reach = inputs.to_vec();
    for via in 0..reach.len() {
        for at in 0..reach.len() {
            if reach[at] >> via & 1 != 0 {
                reach[at] |= reach[via];
            }
        }
    }
    reach
}
