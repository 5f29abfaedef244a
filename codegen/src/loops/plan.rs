//! Everything known about a loop before code is made for it.
//!
//! The fast version of a loop only advances its variables by some iterations. The loop as written follows it, and
//! takes whatever is left: the iteration that exits or faults, or all of them if a guard fails.

use adlc_ir::{Function, Pos, Stmt, Type, Value, Values};
use rustc_hash::FxHashMap;

use super::body::{Action, Body};
use super::carried::{Carried, Class, Origin};
use super::counters::CounterLimit;
use super::facts::{Facts, MOST_CARRIED};
use super::memory::Memory;
use super::nest::{Nest, Rows};
use super::remark::{Guards, Obstacle, Reason};

/// One thing to do before the fast loop.
#[derive(Clone, Copy, PartialEq)]
pub enum Entry {
    Guard(Value),
    /// A guard for the entry of the enclosing loop.
    Lifted(Value),
    /// The guard that the loop runs as often as the chosen code needs.
    EnoughTrips,
    Load(Value),
}

/// A condition, known only as the loop runs, on which an iteration is left to the loop as written.
#[derive(Clone, Copy)]
pub struct Bail {
    pub step: usize,
    pub when: Value,
}

/// The fast version of a loop.
pub struct Fast {
    pub stmts: Vec<Stmt>,
    /// The guards that the enclosing loop must test for it.
    pub lifted: Values,
    pub guards: Guards,
    /// Whether the loop as written seldom has more to do than to exit.
    pub rarely_left: bool,
    /// Whether it jumps to the loop as written only before doing anything.
    pub all_or_nothing: bool,
    /// Whether it never does.
    pub is_complete: bool,
    /// What should come between this version and the loop as written.
    pub fallback: Option<Fallback>,
}

#[derive(Clone, Copy)]
pub enum Fallback {
    /// A guard tests a distance within one array, and so may well fail.
    Scalar,
    /// A vector loop of this many lanes, for the iterations that are too few for the wide one.
    Narrow(u32),
}

pub struct Plan {
    pub body: Body,
    pub facts: Facts,
    pub nest: Option<Nest>,
    pub entry: Vec<Entry>,
    /// Whether each step has moved into the entry.
    pub hoisted: Vec<bool>,
    /// How many iterations the fast loop may do, as an `i64` below 2^32 + 1.
    pub trips: Value,
    pub inner_trips: Vec<Value>,
    /// Whether the first step is an exit that is sure to be taken after `trips` iterations.
    pub ends_at_first_exit: bool,
    /// How many first iterations have a conditional access that is sure to be out of bounds, and so cannot be guarded.
    pub leading: u32,
    /// The same where only the running loop knows the number, as an `i64`.
    pub lead_in: Option<Value>,
    /// Whether the loop is not in its source's order, so that no two streams may overlap at any distance.
    pub interchanged: bool,
    pub rerolled: bool,
    pub bails: Vec<Bail>,
    pub counter_limits: Vec<CounterLimit>,
    /// Indices whose whole range a guard has shown to be in bounds.
    pub bounded_indices: Vec<Value>,
    pub lengths: FxHashMap<Value, Value>,
    pub memory: Memory,
    /// The loop's variables, then the elements kept in registers.
    pub carried: Vec<Carried>,
    /// The first reason found not to vectorise.
    pub obstacle: Option<Obstacle>,
}

impl Plan {
    pub fn new(f: &mut Function, body: Body, facts: Facts, rows: Option<Rows>) -> Result<Plan, Reason> {
        if body.variables.len() > MOST_CARRIED / 2 {
            return Err(Reason::TooLarge);
        }
        f.set_pos(body.pos);
        let mut plan = Plan {
            facts,
            nest: rows.map(|rows| Nest::new(f, rows)),
            entry: Vec::new(),
            hoisted: vec![false; body.steps.len()],
            trips: Value::NONE,
            inner_trips: Vec::new(),
            ends_at_first_exit: false,
            leading: 0,
            lead_in: None,
            interchanged: false,
            rerolled: false,
            bails: Vec::new(),
            counter_limits: Vec::new(),
            bounded_indices: Vec::new(),
            lengths: FxHashMap::default(),
            memory: Memory::default(),
            carried: body.variables.iter().map(|&variable| Carried::new(variable, Origin::Variable)).collect(),
            obstacle: None,
            body,
        };
        plan.find_sources(f, true);
        plan.find_inductions(f);
        plan.carry_chosen_elements(f);
        plan.count_trips(f)?;
        plan.group_accesses(f)?;
        if plan.stores_in_inner_loops() {
            plan.guard_columns(f).ok_or(Reason::InnerLoop)?;
        }
        Ok(plan)
    }

    pub fn obstruct(&mut self, pos: Pos, reason: Reason) {
        self.obstacle.get_or_insert(Obstacle { pos, reason });
    }

    /// Whether the loop only looks for the iteration at which to leave.
    pub fn only_searches(&self) -> bool {
        !self.has_stores() && self.carried.iter().all(|carried| matches!(carried.class, Class::Induction))
    }

    /// Whether vector code may stop short of `trips` for a reason that only the running loop shows.
    pub fn may_bail(&self) -> bool {
        !self.bails.is_empty() || self.carried.iter().any(|carried| matches!(carried.class, Class::Counter { .. }))
    }

    /// Whether it loads from an array at a distance from its stores that only a guard can tell.
    pub fn may_load_near_stores(&self) -> bool {
        let streams =
            |stored: bool| self.memory.streams.iter().filter(move |stream| stream.stores.is_empty() != stored);
        streams(false)
            .any(|read| streams(true).any(|written| (read.array, read.stride) == (written.array, written.stride)))
    }

    pub fn exits_early(&self) -> bool {
        self.body.staying().any(|(at, step)| matches!(step.action, Action::Exit(_)) && !self.hoisted[at])
    }

    /// Whether inner loops, if any, do better with the outer loop across the lanes than with vectors of their own.
    pub fn suits_outer_vectors(&self, f: &Function) -> bool {
        let inner = || self.memory.streams.iter().filter(|stream| stream.inner.is_some());
        let contiguous = inner().all(|stream| matches!(stream.stride, Some(-1..=1)));
        let variables = self.body.inner_loops.iter().flat_map(|inner| &inner.variables);
        let ordered = !f.reassociate && variables.into_iter().any(|variable| f.ty(variable.current).is_float());
        let diverges = self.body.inner_loops.iter().any(|inner| inner.divergence.is_some());
        // A lane after one that bails might never leave a loop that its source would not have entered.
        (contiguous || ordered || self.stores_in_inner_loops()) && (!diverges || self.bails.is_empty())
    }

    /// The width of the narrowest elements that the loop goes through.
    pub fn narrowest_bits(&self) -> u32 {
        let streams = self.memory.streams.iter().filter(|stream| stream.stride != Some(0)).map(|stream| stream.ty);
        let packed = self.memory.indexed.iter().filter(|indexed| indexed.is_store).map(|indexed| indexed.access.ty);
        streams.chain(packed).map(Type::bits).min().unwrap_or(32)
    }
}
