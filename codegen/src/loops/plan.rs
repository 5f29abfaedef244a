//! Everything known about a loop before code is made for it.
//!
//! The fast version of a loop only advances its variables by some iterations. The loop as written follows it, and
//! takes whatever is left: the iteration that exits or faults, or all of them if a guard fails.

use adlc_ir::{FaultKind, Function, Label, Op, Pos, Stmt, Type, Value, Values};
use rustc_hash::FxHashMap;

use super::body::{Access, Action, Body, Variable};
use super::carried::{Carried, Class, Origin};
use super::counters::CounterLimit;
use super::facts::{Affine, Facts, INNER, MEMORY, MOST_CARRIED};
use super::flatten::element;
use super::memory::{Memory, Place};
use super::nest::{Nest, Rows};
use super::nodes::{Nodes, Rewriter};
use super::recurrence::Linear;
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
    /// Whether the loop is not in its source's order, so that no two streams may overlap at any distance.
    pub interchanged: bool,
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
            interchanged: false,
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
        (contiguous || ordered) && (!diverges || self.bails.is_empty())
    }

    /// The width of the narrowest elements that the loop goes through.
    pub fn narrowest_bits(&self) -> u32 {
        let streams = self.memory.streams.iter().filter(|stream| stream.stride != Some(0)).map(|stream| stream.ty);
        let packed = self.memory.indexed.iter().filter(|indexed| indexed.is_store).map(|indexed| indexed.access.ty);
        streams.chain(packed).map(Type::bits).min().unwrap_or(32)
    }

    pub fn guard(&mut self, f: &mut Function, holds: Value) {
        match self.nest.as_mut().and_then(|nest| nest.in_every_row(f, holds)) {
            Some(lifted) => lifted.iter().for_each(|&holds| self.add_guard(f, holds, Entry::Lifted)),
            None => self.add_guard(f, holds, Entry::Guard),
        }
    }

    fn add_guard(&mut self, f: &Function, holds: Value, entry: fn(Value) -> Entry) {
        if !f.is_true(holds) && !self.entry.contains(&entry(holds)) {
            self.entry.push(entry(holds));
        }
    }

    /// Loads an element on entry, once the guards so far have passed.
    pub fn load_on_entry(&mut self, f: &mut Function, address: Value, ty: Type, alias_class: i64) -> Value {
        let loaded = f.pinned(Op::Load, ty, &[address], alias_class);
        self.entry.push(Entry::Load(loaded));
        loaded
    }

    /// Says what each parameter and load depends on. With `hoist`, what depends on nothing moves to the entry.
    pub fn find_sources(&mut self, f: &mut Function, hoist: bool) {
        for (at, carried) in self.carried.iter().enumerate() {
            self.facts.set_leaf(carried.current, 1 << at);
        }
        for at in 0..self.body.steps.len() {
            let step = self.body.steps[at].clone();
            match step.action {
                Action::Enter | Action::Leave => {
                    self.find_inner_sources(f, step.inner.unwrap_or_default(), matches!(step.action, Action::Enter))
                }
                Action::Load(load) if self.hoisted[at] || self.is_carried(load.value) => {}
                Action::Load(load) => {
                    let address = self.facts.sources(f, load.array) | self.facts.sources(f, load.index);
                    if hoist && address == 0 && !step.leaving && self.hoist_load(f, at, load) {
                        continue;
                    }
                    let indexed = matches!(self.memory.places.get(&load.value), Some(Place::Indexed(_)));
                    let condition = if indexed { self.facts.sources(f, step.when) } else { 0 };
                    self.facts.set_leaf(load.value, MEMORY | address | condition);
                }
                Action::Check { ok, fault } if hoist && !step.leaving => {
                    if let (FaultKind::OutOfBounds { array, .. }, Op::LtU) = (fault.kind, f[ok].op) {
                        self.lengths.insert(array, f[ok].args[1]);
                    }
                    self.hoisted[at] = self.facts.is_invariant(f, ok);
                    if self.hoisted[at] {
                        self.guard(f, ok);
                    }
                }
                _ => {}
            }
        }
    }

    /// An inner loop's variables depend on where they start, and its results on all of it.
    fn find_inner_sources(&mut self, f: &Function, number: usize, entering: bool) {
        let inner = &self.body.inner_loops[number];
        if entering {
            for variable in &inner.variables {
                let start = self.facts.sources(f, variable.init);
                self.facts.set_leaf(variable.current, INNER | start);
            }
            return;
        }
        let divergent = inner
            .divergence
            .iter()
            .flat_map(|divergence| divergence.outcomes.iter().copied().chain([divergence.entered]));
        let parts = inner
            .variables
            .iter()
            .flat_map(|variable| [variable.init, variable.next])
            .chain(divergent)
            .chain([inner.goes_on]);
        let sources = parts.fold(MEMORY, |sources, value| sources | self.facts.sources(f, value));
        let sources = if inner.parent.is_some() { sources | INNER } else { sources & !INNER };
        inner.results.iter().for_each(|&result| self.facts.set_leaf(result, sources));
    }

    fn is_carried(&self, value: Value) -> bool {
        self.carried.iter().any(|carried| carried.current == value)
    }

    /// Hoists the load of a fixed element. If the loop also stores to it, the element becomes a carried value.
    fn hoist_load(&mut self, f: &mut Function, at: usize, load: Access) -> bool {
        let changes = |store: &Access| store.array == load.array && !store.same_element(&load);
        let moves_freely = |index: Value| !matches!(f[index].op, Op::Const | Op::Param | Op::Add | Op::Sub);
        if self.body.stores().any(|store| changes(store) && moves_freely(store.index)) {
            return false;
        }
        if self.body.stores().any(|store| store.same_element(&load)) {
            return self.promote(f, load, Some(at));
        }
        self.hoisted[at] = true;
        if !self.entry.contains(&Entry::Load(load.value)) {
            self.entry.push(Entry::Load(load.value));
            self.memory.fixed.push((load, false));
        }
        true
    }

    /// Keeps a fixed element that the loop stores to in a register. `loaded_at` is the step that loads it, if any.
    pub fn promote(&mut self, f: &mut Function, cell: Access, loaded_at: Option<usize>) -> bool {
        let address = element(f, &cell);
        let current =
            loaded_at.map_or_else(|| f.pinned(Op::Load, cell.ty, &[address], cell.alias_class), |_| cell.value);
        let (mut next, mut stored) = (current, false);
        for (_, step) in self.body.staying() {
            match &step.action {
                Action::Store(store) if store.same_element(&cell) => {
                    (next, stored) = (f.choose(step.when, store.value, next), true);
                }
                Action::Load(load)
                    if load.same_element(&cell) && (load.value != current || stored && loaded_at.is_none()) =>
                {
                    return false;
                }
                _ => {}
            }
        }
        if self.carried.len() == MOST_CARRIED {
            return false;
        }
        let init = self.load_on_entry(f, address, cell.ty, cell.alias_class);
        self.facts.set_leaf(current, 1 << self.carried.len());
        self.carried.push(Carried::new(Variable { current, init, next }, Origin::Element(cell)));
        self.memory.fixed.push((cell, true));
        true
    }

    fn find_inductions(&mut self, f: &mut Function) {
        for at in 0..self.body.variables.len() {
            let variable = self.body.variables[at];
            if variable.next == variable.current && !f.ty(variable.next).is_int() {
                self.carried[at].class = Class::Induction;
            } else if let Some(step) = self.fixed_step(f, variable, 1 << at) {
                self.facts.set_induction(variable.current, Affine::new(f, variable.init, step));
                self.carried[at].class = Class::Induction;
            }
        }
        let loops = self.body.inner_loops.iter();
        let inner: Vec<(Variable, usize)> =
            loops.flat_map(|inner| inner.variables.iter().map(|&variable| (variable, inner.level))).collect();
        for (variable, level) in inner {
            let Some(mut affine) = self.facts.affine(f, variable.init) else { continue };
            let (Some(current), step) = f.split_constant(variable.next) else { continue };
            let [a, b, _] = f[variable.next].args;
            // Other inner variables share this one's source, so only a plain sum can be told apart.
            affine.inner_steps[level] = match f[variable.next].op {
                _ if current == variable.current => f.int(f.ty(current), step),
                Op::Add | Op::Sub if a == variable.current && self.facts.is_invariant(f, b) => {
                    f.times_int(b, if f[variable.next].op == Op::Add { 1 } else { -1 })
                }
                Op::Add if b == variable.current && self.facts.is_invariant(f, a) => a,
                _ => continue,
            };
            self.facts.set_induction(variable.current, affine);
        }
    }

    fn fixed_step(&mut self, f: &mut Function, variable: Variable, source: u64) -> Option<Value> {
        let ty = f.ty(variable.current);
        if !ty.is_int() || self.facts.sources(f, variable.next) & MEMORY != 0 {
            return None;
        }
        let linear = Linear::of(f, &mut self.facts, variable, source)?;
        let plain = linear.kept.is_none() && f.as_int(linear.scale) == Some(1);
        (plain && self.facts.is_invariant(f, linear.term)).then_some(linear.term)
    }

    /// The statements of the entry, followed by the `overlaps` guards. A failed guard jumps to `slow`.
    pub fn enter(&mut self, f: &mut Function, least_trips: u32, overlaps: &[Value], slow: Label) -> Fast {
        let inits: Values = self.body.variables.iter().map(|variable| variable.init).collect();
        let least = f.long(least_trips.into());
        let enough = f.test(Op::Le, least, self.trips);
        let mut placed = |holds| match self.nest.as_mut().is_some_and(|nest| nest.is_invariant(f, holds)) {
            true => Entry::Lifted(holds),
            false => Entry::Guard(holds),
        };
        // Rows that are too short for this loop may not be so for the next.
        let enough = if least_trips == 1 { placed(enough) } else { Entry::Guard(enough) };
        let last: Vec<Entry> = overlaps.iter().map(|&apart| placed(apart)).collect();
        let ranges =
            self.entry.iter().filter(|entry| matches!(entry, Entry::Guard(_) | Entry::Lifted(_))).count() as u32;
        let guards = Guards { ranges, overlaps: overlaps.len() as u32 };
        let mut fast = Fast {
            stmts: Vec::new(),
            lifted: Values::new(),
            guards,
            rarely_left: true,
            all_or_nothing: false,
            fallback: None,
        };
        for &entry in self.entry.iter().chain(&last) {
            match if entry == Entry::EnoughTrips { enough } else { entry } {
                Entry::Guard(holds) => fast.stmts.push(f.jump_unless(holds, slow, inits.clone())),
                Entry::Lifted(holds) => fast.lifted.push(holds),
                Entry::Load(load) => fast.stmts.push(Stmt::Eval(load)),
                Entry::EnoughTrips => {}
            }
        }
        fast
    }

    /// The value of each induction after `done` iterations, and `other(position)` for every other variable.
    pub fn variables_after(&mut self, f: &mut Function, done: Value, other: impl Fn(usize) -> Value) -> Values {
        let variables = self.body.variables.iter().enumerate();
        variables
            .map(|(at, variable)| match self.facts.affine(f, variable.current) {
                Some(affine) => affine.at(f, done),
                None => other(at),
            })
            .collect()
    }

    /// Leaves the fast loop with the given variables: by the loop's first exit if that applies, or else to `slow`.
    pub fn leave(&self, f: &mut Function, values: Values, did_all_trips: bool, slow: Label, stmts: &mut Vec<Stmt>) {
        if let Some(step @ super::body::Step { action: Action::Exit(exit), .. }) = self.body.steps.first() {
            let mut rewriter = Rewriter::new();
            self.body
                .variables
                .iter()
                .zip(&values)
                .for_each(|(variable, &value)| rewriter.bind(variable.current, value));
            let exit = rewriter.rewrite_exit(f, exit);
            if did_all_trips && self.ends_at_first_exit {
                return stmts.push(exit);
            }
            // Both ways on need these, and would otherwise each compute them.
            stmts.extend(
                exit.operands()
                    .iter()
                    .filter(|&&value| f[value].is_pure() && !f[value].args().is_empty())
                    .map(|&value| Stmt::Eval(value)),
            );
            let ends = rewriter.rewrite(f, step.when);
            stmts.push(f.only_if(ends, vec![exit]));
        }
        stmts.push(Stmt::Jump { label: slow, args: values });
    }
}
