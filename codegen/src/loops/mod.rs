//! Loop analysis and vectorisation.
//!
//! Each loop that can be analysed gets a fast version in front of it, vector or scalar, which has no checks but the
//! guards on entry. The loop as written stays behind it, for whatever the fast version leaves.

mod addends;
mod body;
mod boundary;
mod carried;
mod clamp;
mod columns;
mod copy;
mod counters;
mod estimate;
mod facts;
mod flatten;
mod fold;
mod interchange;
mod logic;
mod lookahead;
mod memory;
mod nest;
mod nodes;
mod overlap;
mod pass;
mod plan;
mod proven;
mod range;
mod recurrence;
mod remark;
mod reroll;
mod residues;
mod scalar;
mod search;
mod skip;
mod sources;
mod speculate;
mod trace;
mod trips;
mod vector;

use adlc_arch::Target;
use adlc_ir::{Function, Label, Region, Stmt, Values};

use self::body::Action;
use self::facts::Facts;
use self::flatten::{InnerLoops, Mode, flatten};
use self::nest::{Nest, Rows};
use self::nodes::{Nodes, deep};
use self::plan::{Fallback, Fast, Plan};
pub use self::remark::{Guards, Obstacle, Outcome, Reason, Remark, Tail, Vectorized};
use self::search::Search;
use self::vector::Limits;
use crate::Options;

/// An inner loop that runs more often than this is worth a fast version of its own, rather than being unrolled.
const MOST_SCALAR_UNROLLED_TRIPS: u32 = 4;

/// Puts a faster version in front of each loop that has one, and says what became of every loop.
pub fn optimize(function: &mut Function, target: &Target, options: &Options) -> Vec<Remark> {
    function.reassociate |= options.reassociate;
    let mut optimizer = Optimizer { target, options, remarks: Vec::new(), depth: 0 };
    optimizer.region(function, function.body, None);
    optimizer.remarks
}

struct Optimizer<'a> {
    target: &'a Target,
    options: &'a Options,
    remarks: Vec<Remark>,
    /// The depth of the loop being improved, from one.
    depth: u32,
}

/// A loop as the source has it.
struct Source {
    label: Label,
    inits: Values,
    body: Region,
    /// The enclosing loop, if it can test this one's guards.
    rows: Option<Rows>,
}

impl Source {
    fn plan(&self, f: &mut Function, for_vectors: bool) -> Result<Plan, Reason> {
        self.plan_with(f, for_vectors, InnerLoops::InStep).or_else(|reason| match reason {
            Reason::InnerLoop if for_vectors => self.plan_with(f, true, InnerLoops::Diverging),
            _ => Err(reason),
        })
    }

    fn plan_with(&self, f: &mut Function, for_vectors: bool, inner_loops: InnerLoops) -> Result<Plan, Reason> {
        let mode = Mode { across_stores: for_vectors, inner_loops, excluded: None };
        let mut body = flatten(f, self.label, &self.inits, self.body, mode)?;
        if for_vectors {
            if let Some((unset, init)) = body.first_time_test(f) {
                body = flatten(f, self.label, &self.inits, self.body, Mode { excluded: Some(unset), ..mode })?;
                body.skip_first_time(f, init);
            }
            body.freeze_flags(f);
        }
        body.choose_addends(f);
        Plan::new(f, body, Facts::new(), self.rows)
    }
}

impl Optimizer<'_> {
    /// Improves the loops of a region. If it is one of `rows`, returns the guards that its statements rely on.
    fn region(&mut self, f: &mut Function, region: Region, mut rows: Option<Rows>) -> Values {
        let (mut lifted, mut nest) = (Values::new(), rows.map(|rows| Nest::new(f, rows)));
        for stmt in std::mem::take(&mut f[region]) {
            match stmt {
                Stmt::Loop { label, inits, body } => {
                    self.depth += 1;
                    let stmts = deep(|| self.improve(f, Source { label, inits, body, rows }, &mut lifted));
                    self.depth -= 1;
                    f[region].extend(stmts);
                    continue;
                }
                Stmt::Check { ok, .. } if rows.is_some() => {
                    if let Some(guards) = nest.as_mut().and_then(|nest| nest.in_every_row(f, ok)) {
                        lifted.extend(guards);
                        continue;
                    }
                }
                Stmt::Block { body, .. } => lifted.extend(deep(|| self.region(f, body, rows))),
                Stmt::If { then, otherwise, .. } => {
                    // A guard for code that some rows skip might fail in just those rows.
                    rows = rows.filter(|_| f.falls_through(then) && f.falls_through(otherwise));
                    [then, otherwise].into_iter().for_each(|arm| drop(deep(|| self.region(f, arm, None))));
                }
                _ => {}
            }
            f[region].push(stmt);
        }
        lifted
    }

    /// The statements that take the place of a loop.
    fn improve(&mut self, f: &mut Function, mut source: Source, lifted: &mut Values) -> Vec<Stmt> {
        let (label, body, number) = (source.label, source.body, self.remarks.len());
        let (mut stmts, mut inner_loops) = (Vec::new(), Vec::new());
        f.walk(body, &mut |stmt| {
            inner_loops.extend(if let Stmt::Loop { label, .. } = stmt { Some(f[*label].pos) } else { None })
        });
        let (slow, mut remark) = (f.label_for(&source.inits), Remark::scalar(f[label].pos, Reason::InnerLoop));
        let interchanged = (inner_loops.len() == 1).then(|| self.interchanged(f, &source, &mut stmts)).flatten();
        let mut fast = match self.peeled_plan(f, &mut source, &mut stmts) {
            Ok(plan) => self.fast_version(f, plan, &source, slow, &mut remark),
            Err(reason) => {
                remark.outcome = Outcome::Scalar(Obstacle { pos: remark.pos, reason });
                None
            }
        };
        if fast.is_some() {
            let vectorized = matches!(remark.outcome, Outcome::Vectorized(_));
            self.remarks.extend(inner_loops.into_iter().map(|pos| {
                let unrolled = Remark::scalar(pos, Reason::Unrolled);
                if vectorized { Remark { outcome: Outcome::InsideVectorized, ..unrolled } } else { unrolled }
            }));
        } else if !inner_loops.is_empty() {
            remark = Remark::scalar(remark.pos, Reason::InnerLoop);
            if inner_loops.len() == 1
                && let Some(skipping) = self.skipping_version(f, &source, &mut remark)
            {
                self.remarks.insert(number, remark);
                stmts.push(skipping);
                return stmts;
            }
            fast = self.nest_version(f, &source, slow);
            if let (Some(feature), Some(inner)) = (interchanged, self.remarks.get_mut(number))
                && let Outcome::Vectorized(long_rows) = &mut inner.outcome
            {
                long_rows.features.push(feature);
            }
        }
        remark.guards = fast.as_ref().map_or(Guards::default(), |fast| fast.guards);
        self.remarks.insert(number, remark);
        let Some(fast) = fast else {
            self.region(f, body, None);
            proven::drop_checks(f, label, &source.inits, body);
            stmts.push(Stmt::Loop { label, inits: source.inits, body });
            return stmts;
        };
        lifted.extend(fast.lifted);
        if fast.is_complete {
            stmts.extend(fast.stmts);
            return stmts;
        }
        stmts.push(f.block(slow, fast.stmts));
        let inits = source.inits.clone();
        let (mut slow, mut rarely_left) = (slow, fast.rarely_left);
        if let Some(fallback) = fast.fallback {
            // A version that does all or nothing leaves the loop at its start, where the guards of a nest apply.
            let rest = if source.rows.is_some() && fast.all_or_nothing {
                source
            } else {
                Source { inits: f[slow].params.clone(), rows: None, ..source }
            };
            let slower = f.label_for(&rest.inits);
            if let Some(second) = self.fallback_version(f, &rest, fallback, slower) {
                lifted.extend(second.lifted);
                stmts.push(f.block(slower, second.stmts));
                (slow, rarely_left) = (slower, second.rarely_left);
            }
        }
        (f[slow].cold, f[label].cold) = (rarely_left, rarely_left);
        proven::drop_checks(f, label, &inits, body);
        stmts.push(Stmt::Loop { label, inits: f[slow].params.clone(), body });
        stmts
    }

    fn fallback_version(&self, f: &mut Function, source: &Source, fallback: Fallback, slow: Label) -> Option<Fast> {
        let Fallback::Narrow(lanes) = fallback else {
            let plan = source.plan(f, false).ok()?;
            return self.scalar_version(f, plan, source, slow);
        };
        let mut plan = source.plan(f, true).ok()?;
        plan.classify(f, f.reassociate);
        let (fast, _) =
            vector::vectorize(f, &mut plan, self.target, Limits { unroll: None, lanes: Some(lanes) }, slow).ok()?;
        Some(fast)
    }

    /// Analyses a loop, after moving into `stmts` any first iterations that no guard could cover.
    fn peeled_plan(&self, f: &mut Function, source: &mut Source, stmts: &mut Vec<Stmt>) -> Result<Plan, Reason> {
        let mut plan = source.plan(f, self.options.vectorize)?;
        if let Some(count) = plan.lead_in {
            let (first, inits) = copy::first_iterations(f, source, count);
            stmts.push(first);
            source.inits = inits;
            plan = source.plan(f, self.options.vectorize)?;
        }
        // A search inside another loop is often a comparison that fails at once.
        let leading = plan
            .leading
            .max(plan.body.leading)
            .max(u32::from(self.depth > 1 && plan.exits_early() && !plan.has_stores()));
        if leading == 0 || !plan.body.inner_loops.is_empty() {
            return Ok(plan);
        }
        let mut in_order = source.plan(f, false)?;
        for _ in 0..leading {
            source.inits = in_order.peel(f, &source.inits, stmts);
        }
        source.plan(f, self.options.vectorize)
    }

    fn fast_version(
        &mut self,
        f: &mut Function,
        mut plan: Plan,
        source: &Source,
        slow: Label,
        remark: &mut Remark,
    ) -> Option<Fast> {
        let entry = plan.entry.clone();
        if self.options.vectorize {
            plan.classify(f, f.reassociate);
        } else {
            plan.obstruct(remark.pos, Reason::Disabled);
        }
        if !plan.suits_outer_vectors(f) {
            plan.obstruct(remark.pos, Reason::InnerLoop);
        }
        trace::describe(f, &plan, self.options, remark);
        if let Some(search) = plan.as_search(f) {
            let how =
                if let Search::Last(_) = search { "search from the end" } else { "best key first, then a search" };
            return Some(self.passes_version(f, plan, slow, (remark, &["selection", how]), |f, plan, found| {
                let passes = plan.search(f, search, found);
                [f.new_region(passes); 2]
            }));
        }
        if let Some(residues) = plan.as_residues(f) {
            plan.guard_residues(f, &residues);
            return Some(self.passes_version(f, plan, slow, (remark, &["remainders deferred"]), |f, plan, done| {
                let (chunks, pass) = plan.chunks(f, &residues, [done, slow]);
                [f.new_region(vec![chunks]), pass]
            }));
        }
        match vector::vectorize(f, &mut plan, self.target, Limits { unroll: self.options.unroll, lanes: None }, slow) {
            Ok((fast, vectorized)) => {
                remark.outcome = Outcome::Vectorized(vectorized);
                return Some(fast);
            }
            Err(obstacle) => remark.outcome = Outcome::Scalar(obstacle),
        }
        plan.entry = entry;
        if plan.body.for_vectors_only {
            plan = source.plan(f, false).ok()?;
        }
        self.scalar_version(f, plan, source, slow)
    }

    fn scalar_version(&self, f: &mut Function, mut plan: Plan, source: &Source, slow: Label) -> Option<Fast> {
        (plan.body.inner_loops.is_empty() && plan.body.unrolled_trips <= MOST_SCALAR_UNROLLED_TRIPS).then_some(())?;
        plan.body
            .staying()
            .any(|(at, step)| plan.hoisted[at] && matches!(step.action, Action::Check { .. }))
            .then_some(())?;
        if plan.branches_between_stores(f) {
            return plan.unchecked_copy(f, source, slow);
        }
        plan.scalar_loop(f, self.target, slow)
    }

    /// Puts into `stmts` a version of a nest with its loops swapped, which falls through if it does not apply.
    fn interchanged(&mut self, f: &mut Function, source: &Source, stmts: &mut Vec<Stmt>) -> Option<&'static str> {
        let (swapped, exit) = interchange::swap(f, source).filter(|_| self.options.vectorize)?;
        let mut plan = swapped.plan(f, true).ok()?;
        plan.classify(f, f.reassociate);
        let feature = plan.interchange(f)?;
        let refused = f.label_for(&swapped.inits);
        let (fast, _) =
            vector::vectorize(f, &mut plan, self.target, Limits { unroll: self.options.unroll, lanes: None }, refused)
                .ok()?;
        fast.all_or_nothing.then_some(())?;
        let (finished, leave) = exit;
        let (skipped, refusing) = (f.new_label(&[]), f.block(refused, fast.stmts));
        let finishing = f.block(finished, vec![refusing, Stmt::Jump { label: skipped, args: Values::new() }]);
        stmts.push(f.block(skipped, vec![finishing, leave]));
        Some(feature)
    }

    fn nest_version(&mut self, f: &mut Function, source: &Source, slow: Label) -> Option<Fast> {
        let (body, facts) = nest::outline(f, source.label, &source.inits, source.body)?;
        let mut plan = Plan::new(f, body, facts, source.rows).ok().filter(|plan| plan.bails.is_empty())?;
        let copy = plan.counted_copy(f, source);
        self.region(f, copy.row, Some(copy.rows)).into_iter().for_each(|holds| plan.guard(f, holds));
        let mut fast = plan.enter(f, 1, &[], slow);
        plan.repeat_rows(f, copy, slow, &mut fast.stmts);
        Some(fast)
    }

    /// A version in which `build` replaces the loop by passes. It is given the label at which they end, and returns
    /// them with the region that holds those to be improved.
    fn passes_version(
        &mut self,
        f: &mut Function,
        mut plan: Plan,
        slow: Label,
        (remark, features): (&mut Remark, &[&'static str]),
        build: impl FnOnce(&mut Function, &mut Plan, Label) -> [Region; 2],
    ) -> Fast {
        let mut fast = plan.enter(f, 1, &[], slow);
        let done = f.label_for(&f[slow].params.clone());
        let ([body, passes], remarks) = (build(f, &mut plan, done), self.remarks.len());
        // The passes take this loop's place, rather than lying inside it.
        self.depth -= 1;
        self.region(f, passes, None);
        self.depth += 1;
        if let Some(first) = self.remarks.drain(remarks..).next() {
            remark.outcome = first.outcome;
        }
        if let Outcome::Vectorized(vectorized) = &mut remark.outcome {
            vectorized.features = features.to_vec();
        }
        fast.stmts.push(Stmt::Block { label: done, body });
        let last = f[done].params.clone();
        let values = plan.variables_after(f, plan.trips, |at| last[at]);
        plan.leave(f, values, true, slow, &mut fast.stmts);
        fast
    }
}
