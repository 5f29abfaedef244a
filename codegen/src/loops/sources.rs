//! What varies in a loop: the sources of each leaf, the loads and checks that can leave it, and its inductions.

use adlc_ir::{FaultKind, Function, Op, Value};

use super::body::{Access, Action, Variable};
use super::carried::{Carried, Class, Origin};
use super::facts::{Affine, INNER, MEMORY, MOST_CARRIED};
use super::flatten::element;
use super::memory::Place;
use super::nodes::Nodes;
use super::plan::{Entry, Plan};
use super::recurrence::Linear;

impl Plan {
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
                Action::Check { ok, fault, .. } if hoist && !step.leaving => {
                    if let (FaultKind::OutOfBounds { array, .. }, Op::LtU) = (fault.kind, f[ok].op) {
                        self.lengths.insert(array, f[ok].args[1]);
                    }
                    self.hoisted[at] = self.facts.is_invariant(f, ok);
                    if self.hoisted[at] {
                        self.guard_if_reached(f, ok, f.is_true(step.when));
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
        let sources = inner.inputs().fold(MEMORY, |sources, value| sources | self.facts.sources(f, value));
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
        for (at, step) in self.body.staying() {
            match &step.action {
                Action::Store(store) if store.same_element(&cell) => {
                    (next, stored) = (f.choose(step.when, store.value, next), true);
                }
                Action::Load(load) if load.same_element(&cell) && load.value != current => {
                    return false;
                }
                // The carried value is the element as the iteration starts.
                _ if stored && loaded_at == Some(at) => return false,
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

    pub fn find_inductions(&mut self, f: &mut Function) {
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
}
