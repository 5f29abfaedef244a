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
mod scalar;
mod trace;
mod trips;
mod vector;

use adlc_arch::Target;
use adlc_ir::{Function, Label, Region, Stmt, Values};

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

    fn improve(&mut self, f: &mut Function, source: Source) -> Vec<Stmt> {
        let Source { label, inits, body } = source;
        let pos = f[label].pos;
        let slow = f.label_for(&inits);
        let mut remark = Remark::scalar(pos, Reason::InnerLoop);
        let fast = self.fast_version(f, &Source { label, inits: inits.clone(), body }, slow, &mut remark);
        let vectorized = matches!(remark.outcome, Outcome::Vectorized(_));
        self.remarks.push(remark.clone());
        let Some((fast, rarely_left)) = fast else {
            self.region(f, body);
            return vec![Stmt::Loop { label, inits, body }];
        };
        f.walk(body, &mut |stmt| {
            if let Stmt::Loop { label, .. } = stmt {
                let mut inner = Remark::scalar(f[*label].pos, Reason::Unrolled);
                inner.outcome = if vectorized { Outcome::InsideVectorized } else { inner.outcome };
                self.remarks.push(inner);
            }
        });
        (f[slow].cold, f[label].cold) = (rarely_left, rarely_left);
        vec![f.block(slow, fast), Stmt::Loop { label, inits: f[slow].params.clone(), body }]
    }

    fn plan(&self, f: &mut Function, source: &Source, across_stores: bool) -> Result<Plan, Reason> {
        let body = flatten(f, source.label, &source.inits, source.body, across_stores)?;
        Plan::new(f, body)
    }

    /// The statements of the fast version, and whether they seldom jump to `slow` with much left to do.
    fn fast_version(&mut self, f: &mut Function, source: &Source, slow: Label, remark: &mut Remark) -> Option<(Vec<Stmt>, bool)> {
        let mut nested = false;
        f.walk(source.body, &mut |stmt| nested |= matches!(stmt, Stmt::Loop { .. }));
        let pos = remark.pos;
        let refuse = |remark: &mut Remark, reason| {
            remark.outcome = Outcome::Scalar(Obstacle { pos, reason: if nested { Reason::InnerLoop } else { reason } });
        };
        let mut plan = self.plan(f, source, self.options.vectorize).map_err(|reason| refuse(remark, reason)).ok()?;
        let entry = plan.entry.clone();
        if self.options.vectorize {
            plan.classify(f, f.reassociate);
        } else {
            plan.obstruct(pos, Reason::Disabled);
        }
        if !plan.suits_outer_vectors(f) {
            plan.obstruct(pos, Reason::InnerLoop);
        }
        trace::describe(f, &plan, self.options, remark);
        match vector::vectorize(f, &mut plan, self.target, self.options.unroll, slow) {
            Ok((stmts, guards, vectorized)) => {
                let rarely_left = vectorized.tail != Tail::Scalar;
                (remark.outcome, remark.guards) = (Outcome::Vectorized(vectorized), guards);
                return Some((stmts, rarely_left));
            }
            Err(obstacle) if !nested || plan.body.inner_loops.is_empty() => remark.outcome = Outcome::Scalar(obstacle),
            Err(_) => return None,
        }
        if plan.body.unrolled_trips > MOST_SCALAR_UNROLLED_TRIPS {
            refuse(remark, Reason::InnerLoop);
            return None;
        }
        plan.entry = entry;
        if plan.body.assumes_no_overlap {
            plan = self.plan(f, source, false).ok()?;
        }
        let mut checks = plan.body.staying().filter(|(_, step)| matches!(step.action, Action::Check { .. }));
        checks.any(|(at, _)| plan.hoisted[at]).then_some(())?;
        drop(checks);
        let (stmts, guards) = plan.scalar_loop(f, self.target, slow)?;
        remark.guards = guards;
        Some((stmts, false))
    }
}
