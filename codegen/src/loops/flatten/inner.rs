//! Loops inside the body: unrolled if they run a few times, and otherwise kept as [`InnerLoop`]s.

use adlc_ir::{FaultKind, Label, Op, Stmt, Value, Values};

use super::{Flattener, InnerLoops, Pending, first_exit};
use crate::loops::body::{Access, Action, Divergence, InnerLoop, MOST_INNER_LEVELS, Variable};
use crate::loops::columns::accesses_along_rows;
use crate::loops::facts::Facts;
use crate::loops::logic::{both, first_match};
use crate::loops::nodes::Nodes;
use crate::loops::remark::Reason;

/// Inner loops that run a constant number of times, up to this, are unrolled.
const MOST_UNROLLED_TRIPS: u32 = 16;
/// Two elements in a row seldom match by chance.
const BRIEF_TRIPS: u32 = 2;

/// An element that an inner loop keeps updating, held in a variable while it runs.
#[derive(Clone, Copy)]
pub struct Cell {
    pub element: Access,
    pub value: Value,
}

impl Flattener<'_> {
    pub(super) fn inner_loop(
        &mut self,
        label: Label,
        inits: &[Value],
        stmts: &[Stmt],
        when: Value,
    ) -> Result<(), Reason> {
        let inits = self.rewriter.rewrite_all(self.f, inits);
        if self.mode.inner_loops == InnerLoops::Brief {
            return self.brief_loop(label, inits, stmts, when);
        }
        let (steps, loops, pending) = (self.body.steps.len(), self.body.inner_loops.len(), self.pending.len());
        let exit = match first_exit(self.f, stmts) {
            Some((ends, Stmt::Jump { label, args }, rest)) if self.open_labels.contains(&label) => {
                Some((ends, label, args, rest))
            }
            _ => None,
        };
        if let Some((ends, out, results, repeated)) = &exit {
            if self.unroll(label, inits.clone(), *ends, repeated, when, pending)? {
                self.jump(*out, results);
                return Ok(());
            }
            self.body.steps.truncate(steps);
            self.body.inner_loops.truncate(loops);
            self.pending.truncate(pending);
        }
        let level = self.inner.map_or(0, |parent| self.body.inner_loops[parent].level + 1);
        if level == MOST_INNER_LEVELS || self.leaving {
            return Err(Reason::InnerLoop);
        }
        let inner = InnerLoop {
            variables: Vec::new(),
            results: Vec::new(),
            goes_on: when,
            parent: self.inner,
            level,
            divergence: None,
        };
        self.body.inner_loops.push(inner);
        match exit {
            _ if self.mode.inner_loops == InnerLoops::Diverging => {
                self.divergent_loop(loops, label, &inits, stmts, when)
            }
            Some((ends, out, results, repeated)) => {
                self.counted_loop(loops, label, &inits, ends, repeated, when)?;
                (self.pending.len() == pending).then(|| self.jump(out, &results)).ok_or(Reason::InnerLoop)
            }
            None => Err(Reason::InnerLoop),
        }
    }

    fn brief_loop(&mut self, label: Label, mut values: Values, stmts: &[Stmt], when: Value) -> Result<(), Reason> {
        let mut repeats = self.f.bool(true);
        for _ in 0..BRIEF_TRIPS {
            self.bind_params(label, &values);
            let (first, entered) = (self.pending.len(), both(self.f, when, repeats));
            values = self.labelled(label, stmts, entered)?.ok_or(Reason::InnerLoop)?;
            self.pending[first..].iter_mut().for_each(|jump| jump.when = both(self.f, repeats, jump.when));
            let again = self.arrives();
            repeats = both(self.f, repeats, again);
        }
        self.body.bail_if(both(self.f, when, repeats));
        Ok(())
    }

    /// Walks an inner loop once for each iteration, if its one exit's test is a constant each time and soon true.
    fn unroll(
        &mut self,
        label: Label,
        mut values: Values,
        ends: Value,
        stmts: &[Stmt],
        when: Value,
        pending: usize,
    ) -> Result<bool, Reason> {
        for trips in 0..=MOST_UNROLLED_TRIPS {
            self.bind_params(label, &values);
            let ends = self.rewrite(ends);
            match self.f.as_int(ends).filter(|_| self.pending.len() == pending) {
                Some(0) => values = self.labelled(label, stmts, when)?.ok_or(Reason::InnerLoop)?,
                Some(_) => {
                    self.body.unrolled_trips = self.body.unrolled_trips.max(trips.max(1));
                    return Ok(true);
                }
                None => break,
            }
        }
        Ok(false)
    }

    /// Walks one iteration of inner loop `number`, between its markers.
    fn repeated(
        &mut self,
        number: usize,
        label: Label,
        inits: &[Value],
        stmts: &[Stmt],
    ) -> Result<Vec<Variable>, Reason> {
        // The same source loop may be walked more than once, so its variables are new values.
        let (always, own) = (self.f.bool(true), self.f.label_for(inits));
        let parent = self.inner.replace(number);
        self.push(Action::Enter, always);
        let variables = self.iteration(label, &self.f[own].params.clone(), inits, stmts)?;
        self.push(Action::Leave, always);
        self.inner = parent;
        Ok(variables)
    }

    fn fresh(&mut self, like: &[Value]) -> Vec<Value> {
        let label = self.f.label_for(like);
        self.f[label].params.to_vec()
    }

    /// A loop that every lane leaves at once, by its first statement.
    fn counted_loop(
        &mut self,
        number: usize,
        label: Label,
        inits: &[Value],
        ends: Value,
        stmts: &[Stmt],
        when: Value,
    ) -> Result<(), Reason> {
        let promoted = self.inner.is_none().then(|| self.promote_cell(label, stmts, when)).flatten();
        // Its steps take no account of `when`, which only loads can do without.
        let stores_columns = self.inner.is_none()
            && self.mode.across_stores
            && promoted.is_none()
            && self.f.is_true(when)
            && !accesses_along_rows(self.f, label, stmts).any(|access| access == (Op::Store, true));
        let outer_stores_columns = std::mem::replace(&mut self.stores_columns, stores_columns);
        let mut variables = self.repeated(number, label, inits, stmts)?;
        self.stores_columns = outer_stores_columns;
        let ends = self.rewrite(ends);
        if let Some((access, current)) = promoted {
            variables.extend(self.cell.take().map(|cell| Variable { current, init: access.value, next: cell.value }));
        }
        let results = self.fresh(&variables.iter().map(|variable| variable.current).collect::<Values>());
        self.bind_params(label, &results);
        if let Some((access, _)) = promoted {
            self.push(Action::Store(Access { value: results[results.len() - 1], ..access }), when);
        }
        let inner = &mut self.body.inner_loops[number];
        (inner.variables, inner.results, inner.goes_on) = (variables, results, self.f.unary(Op::Not, ends));
        Ok(())
    }

    /// If an inner loop stores to an element that it does not move from, loads that and returns what stands for it.
    fn promote_cell(&mut self, label: Label, stmts: &[Stmt], when: Value) -> Option<(Access, Value)> {
        let store = stmts.iter().find_map(|stmt| match *stmt {
            Stmt::Eval(store) if self.f[store].op == Op::Store => Some(store),
            _ => None,
        })?;
        let (address, oldest) = (self.f[store].args[0], self.f[label].params.iter().copied().min()?);
        Facts::varying_from(oldest).is_invariant(self.f, address).then_some(())?;
        let mut access = self.source_access(store).ok()?;
        // The load moves out of the inner loop, and must not pass the check of its index.
        let [array, index, _] = self.f[address].args;
        for stmt in stmts {
            if let &Stmt::Check { ok, fault } = stmt
                && self.f[fault].kind == (FaultKind::OutOfBounds { array, index })
            {
                self.check(ok, fault, when);
            }
        }
        access.value = self.load(access, when).ok()?;
        // Storing it back here tells the overlap guards that the loop's loads come after a store.
        self.push(Action::Store(access), when);
        let current = self.fresh(&[access.value])[0];
        self.cell = Some(Cell { element: access, value: current });
        Some((access, current))
    }

    /// A loop that each lane leaves in its own time.
    fn divergent_loop(
        &mut self,
        number: usize,
        label: Label,
        inits: &[Value],
        stmts: &[Stmt],
        entered: Value,
    ) -> Result<(), Reason> {
        let first = self.pending.len();
        let variables = self.repeated(number, label, inits, stmts)?;
        let exits: Vec<Pending> = self.pending.drain(first..).collect();
        let out = exits
            .first()
            .map(|exit| exit.label)
            .filter(|&out| exits.iter().all(|exit| exit.label == out) && self.inner.is_none());
        let out = out.ok_or(Reason::InnerLoop)?;
        let outcome =
            |at: usize| first_match(self.f, &exits.iter().map(|exit| (exit.when, exit.args[at])).collect::<Vec<_>>());
        let outcomes: Values = (0..exits[0].args.len()).map(outcome).collect();
        let ends = exits.iter().fold(self.f.bool(false), |ends, exit| self.f.binary(Op::Or, ends, exit.when));
        let results = self.fresh(&outcomes);
        self.pending.push(Pending { label: out, when: self.f.bool(true), args: results[..].into() });
        let inner = &mut self.body.inner_loops[number];
        (inner.variables, inner.results, inner.goes_on) = (variables, results, self.f.unary(Op::Not, ends));
        inner.divergence = Some(Divergence { entered, outcomes });
        Ok(())
    }
}
