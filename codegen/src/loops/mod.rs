//! Loop analysis and vectorisation.
//!
//! Each loop that can be analysed gets a fast version in front of it, vector or scalar, which has no checks but the
//! guards on entry. The loop as written stays behind it, for whatever the fast version leaves.

mod body;
mod carried;
mod clamp;
mod division;
mod estimate;
mod facts;
mod flatten;
mod fold;
mod logic;
mod memory;
mod nodes;
mod overlap;
mod plan;
mod range;
mod recurrence;
mod remark;
mod reroll;
mod scalar;
mod search;
mod trace;
mod trips;
mod vector;

use adlc_arch::Target;
use adlc_ir::{Function, Label, Region, Stmt, Value, Values};

use self::body::Action;
use self::flatten::flatten;
use self::nodes::{Nodes, deep};
use self::plan::Plan;
pub use self::remark::{Guards, Obstacle, Outcome, Reason, Remark, Tail, Vectorized};
use crate::Options;

/// An inner loop that runs more often than this is worth a fast version of its own, rather than being unrolled.
const MOST_SCALAR_UNROLLED_TRIPS: u32 = 4;

/// Puts a faster version in front of each loop that has one, and says what became of every loop.
pub fn optimize(function: &mut Function, target: &Target, options: &Options) -> Vec<Remark> {
    function.reassociate |= options.reassociate;
    let mut optimizer = Optimizer { target, options, remarks: Vec::new() };
    optimizer.region(function, function.body);
    optimizer.remarks
}

struct Optimizer<'a> {
    target: &'a Target,
    options: &'a Options,
    remarks: Vec<Remark>,
}

/// A loop as the source has it.
struct Source {
    label: Label,
    inits: Values,
    body: Region,
}

impl Source {
    fn plan(&self, f: &mut Function, across_stores: bool) -> Result<Plan, Reason> {
        let body = flatten(f, self.label, &self.inits, self.body, across_stores)?;
        Plan::new(f, body)
    }
}

/// The fast version of a loop.
struct Fast {
    stmts: Vec<Stmt>,
    /// Where it hands the variables to the loop as written.
    slow: Label,
    /// Whether that loop seldom has more to do than to exit.
    rarely_left: bool,
}

impl Optimizer<'_> {
    fn region(&mut self, f: &mut Function, region: Region) {
        for at in 0..f[region].len() {
            match f[region][at].clone() {
                // A loop never falls through, so it is its region's last statement.
                Stmt::Loop { label, inits, body } => {
                    let stmts = deep(|| self.improve(f, Source { label, inits, body }));
                    f[region].splice(at..=at, stmts);
                    return;
                }
                stmt => stmt.regions().for_each(|nested| deep(|| self.region(f, nested))),
            }
        }
    }

    /// The statements that take the place of a loop.
    fn improve(&mut self, f: &mut Function, mut source: Source) -> Vec<Stmt> {
        let (label, body) = (source.label, source.body);
        let mut remark = Remark::scalar(f[label].pos, Reason::InnerLoop);
        let (mut stmts, mut inner_loops) = (Vec::new(), Vec::new());
        f.walk(body, &mut |stmt| {
            inner_loops.extend(if let Stmt::Loop { label, .. } = stmt { Some(f[*label].pos) } else { None })
        });
        let fast = match self.peeled_plan(f, &mut source, &mut stmts) {
            Ok(plan) => self.fast_version(f, plan, &source, &mut remark),
            Err(reason) => {
                remark.outcome = Outcome::Scalar(Obstacle { pos: remark.pos, reason });
                None
            }
        };
        let Some(Fast { stmts: fast, slow, rarely_left }) = fast else {
            self.remarks.push(if inner_loops.is_empty() {
                remark
            } else {
                Remark::scalar(remark.pos, Reason::InnerLoop)
            });
            self.region(f, body);
            stmts.push(Stmt::Loop { label, inits: source.inits, body });
            return stmts;
        };
        let vectorized = matches!(remark.outcome, Outcome::Vectorized(_));
        self.remarks.push(remark);
        self.remarks.extend(inner_loops.into_iter().map(|pos| {
            let unrolled = Remark::scalar(pos, Reason::Unrolled);
            if vectorized { Remark { outcome: Outcome::InsideVectorized, ..unrolled } } else { unrolled }
        }));
        (f[slow].cold, f[label].cold) = (rarely_left, rarely_left);
        stmts.extend([f.block(slow, fast), Stmt::Loop { label, inits: f[slow].params.clone(), body }]);
        stmts
    }

    /// Analyses a loop, after moving into `stmts` any first iterations that no guard could cover.
    fn peeled_plan(&self, f: &mut Function, source: &mut Source, stmts: &mut Vec<Stmt>) -> Result<Plan, Reason> {
        let plan = source.plan(f, self.options.vectorize)?;
        if plan.leading == 0 || !plan.body.inner_loops.is_empty() {
            return Ok(plan);
        }
        let mut in_order = source.plan(f, false)?;
        for _ in 0..plan.leading {
            source.inits = in_order.peel(f, &source.inits, stmts);
        }
        source.plan(f, self.options.vectorize)
    }

    fn fast_version(&mut self, f: &mut Function, mut plan: Plan, source: &Source, remark: &mut Remark) -> Option<Fast> {
        let (slow, entry) = (f.label_for(&source.inits), plan.entry.clone());
        if self.options.vectorize {
            plan.classify(f, f.reassociate);
        } else {
            plan.obstruct(remark.pos, Reason::Disabled);
        }
        if !plan.suits_outer_vectors(f) {
            plan.obstruct(remark.pos, Reason::InnerLoop);
        }
        trace::describe(f, &plan, self.options, remark);
        if let Some(matches) = plan.last_match(f) {
            return Some(self.search_backwards(f, plan, matches, slow, remark));
        }
        match vector::vectorize(f, &mut plan, self.target, self.options.unroll, slow) {
            Ok((stmts, guards, vectorized)) => {
                let rarely_left = vectorized.tail != Tail::Scalar;
                (remark.outcome, remark.guards) = (Outcome::Vectorized(vectorized), guards);
                return Some(Fast { stmts, slow, rarely_left });
            }
            Err(obstacle) => remark.outcome = Outcome::Scalar(obstacle),
        }
        (plan.body.inner_loops.is_empty() && plan.body.unrolled_trips <= MOST_SCALAR_UNROLLED_TRIPS).then_some(())?;
        plan.entry = entry;
        if plan.body.assumes_no_overlap {
            plan = source.plan(f, false).ok()?;
        }
        plan.body
            .staying()
            .any(|(at, step)| plan.hoisted[at] && matches!(step.action, Action::Check { .. }))
            .then_some(())?;
        let (stmts, guards) = plan.scalar_loop(f, self.target, slow)?;
        remark.guards = guards;
        Some(Fast { stmts, slow, rarely_left: false })
    }

    fn search_backwards(
        &mut self,
        f: &mut Function,
        mut plan: Plan,
        matches: Value,
        slow: Label,
        remark: &mut Remark,
    ) -> Fast {
        let (mut stmts, guards) = plan.enter(f, 1, &[], slow);
        let found = f.label_for(&f[slow].params.clone());
        let search = plan.backward_search(f, matches, found);
        let (search, remarks) = (f.new_region(vec![search]), self.remarks.len());
        self.region(f, search);
        remark.guards = guards;
        if let Some(searched) = self.remarks.drain(remarks..).next() {
            remark.outcome = searched.outcome;
        }
        if let Outcome::Vectorized(vectorized) = &mut remark.outcome {
            vectorized.features = vec!["selection", "search from the end"];
        }
        stmts.push(Stmt::Block { label: found, body: search });
        let last = f[found].params.clone();
        let values = plan.variables_after(f, plan.trips, |at| last[at]);
        plan.leave(f, values, true, slow, &mut stmts);
        Fast { stmts, slow, rarely_left: true }
    }
}
