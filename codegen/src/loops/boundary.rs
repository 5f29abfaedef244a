//! The way into a fast version, through its guards, and the way out of it.

use adlc_ir::{Function, Label, Op, Stmt, Type, Value, Values};

use super::body::{Action, Step};
use super::nodes::{Nodes, Rewriter};
use super::plan::{Entry, Fast, Plan};
use super::remark::Guards;

impl Plan {
    pub fn guard(&mut self, f: &mut Function, holds: Value) {
        match self.nest.as_mut().and_then(|nest| nest.in_every_row(f, holds)) {
            Some(lifted) => lifted.iter().for_each(|&holds| self.add_guard(f, holds, Entry::Lifted)),
            None => self.add_guard(f, holds, Entry::Guard),
        }
    }

    /// Guards a check. One that is not `always` made may fail in a row that skips it, and so stays out of a nest's entry.
    pub fn guard_if_reached(&mut self, f: &mut Function, holds: Value, always: bool) {
        if always { self.guard(f, holds) } else { self.add_guard(f, holds, Entry::Guard) }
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

    pub fn inits(&self) -> Values {
        self.body.variables.iter().map(|variable| variable.init).collect()
    }

    /// The statements of the entry, followed by the `overlaps` guards. A failed guard jumps to `slow`.
    pub fn enter(&mut self, f: &mut Function, least_trips: u32, overlaps: &[Value], slow: Label) -> Fast {
        let inits = self.inits();
        let least = f.long(least_trips.into());
        let enough = f.test(Op::Le, least, self.trips);
        let may_be_too_near = least_trips > 1 && self.may_load_near_stores();
        let mut placed = |holds| match self.nest.as_mut().is_some_and(|nest| nest.is_invariant(f, holds)) {
            true => Entry::Lifted(holds),
            false => Entry::Guard(holds),
        };
        // Rows that are too short or too near for this loop may not be so for the next.
        let enough = if least_trips == 1 { placed(enough) } else { Entry::Guard(enough) };
        let last: Vec<Entry> =
            overlaps.iter().map(|&apart| if may_be_too_near { Entry::Guard(apart) } else { placed(apart) }).collect();
        let ranges =
            self.entry.iter().filter(|entry| matches!(entry, Entry::Guard(_) | Entry::Lifted(_))).count() as u32;
        let guards = Guards { ranges, overlaps: overlaps.len() as u32 };
        let mut fast = Fast {
            stmts: Vec::new(),
            lifted: Values::new(),
            guards,
            rarely_left: true,
            all_or_nothing: false,
            is_complete: false,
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

    /// Makes a version that does all or nothing complete, if its only guard is that the loop runs at all.
    pub fn complete(&self, f: &mut Function, fast: &mut Fast, slow: Label) {
        let zero = f.long(0);
        let is_counted = f.test(Op::Le, zero, self.trips);
        if f.is_true(is_counted) && fast.guards == Guards::default() && self.entry.first() == Some(&Entry::EnoughTrips)
        {
            let (none, mut exit) = (f.test(Op::Eq, self.trips, zero), Vec::new());
            self.leave(f, self.inits(), true, slow, &mut exit);
            let [runs, empty] = [(); 2].map(|()| f.new_label(&[]));
            f[empty].cold = true;
            let tests = vec![f.jump_unless(none, runs, Values::new())];
            exit.insert(0, f.block(empty, tests));
            (fast.stmts[0], fast.is_complete) = (f.block(runs, exit), true);
        }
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
        if let Some(step @ Step { action: Action::Exit(Some(exit)), .. }) = self.body.steps.first() {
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
