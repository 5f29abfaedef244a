//! Loops that compare a pattern at each position, as a search for a substring does.
//!
//! Vectors skip the positions at which the first elements differ. The loop as written then does one iteration, and the
//! search goes on.

use adlc_ir::{Function, Op, Stmt};

use super::body::Action;
use super::copy::Copier;
use super::facts::MEMORY;
use super::flatten::InnerLoops;
use super::logic::conjuncts;
use super::nodes::Nodes;
use super::plan::Plan;
use super::remark::{Outcome, Remark};
use super::vector::{self, Limits};
use super::{Optimizer, Source};

impl Optimizer<'_> {
    /// The loop that takes the place of `source`, if its one inner loop goes on only while elements are equal.
    pub fn skipping_version(&mut self, f: &mut Function, source: &Source, remark: &mut Remark) -> Option<Stmt> {
        (self.options.vectorize && compares_elements(f, source)).then_some(())?;
        let again = f.label_for(&source.inits);
        f[again].pos = remark.pos;
        let resumed = Source { inits: f[again].params.clone(), rows: None, ..*source };
        let mut plan = resumed.plan_with(f, true, InnerLoops::Brief).ok()?;
        plan.seldom_bails(f).then_some(())?;
        plan.classify(f, f.reassociate);
        let stopped = f.label_for(&source.inits);
        let limits = Limits { unroll: Some(1), lanes: None };
        let (fast, mut vectorized) = vector::vectorize(f, &mut plan, self.target, limits, stopped).ok()?;
        vectorized.features.push("search for the start of a match");
        (remark.outcome, remark.guards) = (Outcome::Vectorized(vectorized), fast.guards);

        let mut copier = Copier::new();
        f[source.label].params.iter().zip(&f[stopped].params).for_each(|(&old, &new)| copier.rewriter.bind(old, new));
        copier.labels.insert(source.label, again);
        let body = copier.stmts(f, &f[source.body].clone());
        self.region(f, body, None);
        let search = f.block(stopped, fast.stmts);
        f[body].insert(0, search);
        Some(Stmt::Loop { label: again, inits: source.inits.clone(), body })
    }
}

/// A quick test, to save analysing other nests.
fn compares_elements(f: &Function, source: &Source) -> bool {
    let mut compares = false;
    f.walk(source.body, &mut |stmt| {
        compares |= matches!(*stmt, Stmt::If { cond, .. } if matches!(f[cond].op, Op::Eq | Op::Ne))
    });
    compares
}

impl Plan {
    /// Whether the bail of the inner loop needs elements to be equal.
    fn seldom_bails(&mut self, f: &mut Function) -> bool {
        let mut bails = self.body.steps.iter().filter(|step| matches!(step.action, Action::Exit(None)));
        bails.any(|bail| {
            let conds = conjuncts(f, bail.when);
            conds.into_iter().any(|cond| f[cond].op == Op::Eq && self.facts.sources(f, cond) & MEMORY != 0)
        })
    }
}
