//! Rules that compete for the same nodes: those that can never win, and ties that only their order would settle.
//!
//! A cheaper special case may hide some members of a family. Only an instruct whose every rule is hidden is a mistake.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::shape::{Shape, Shapes};
use crate::diagnostic::{Diagnostic, Diagnostics};
use crate::model::{Action, Description, Needs, Rule, Test};
use crate::source::Span;

/// A rule is compared with this many of the cheapest rules of its shape, which keeps the time linear.
const MAX_RIVALS: usize = 64;
/// An `expand` that CPUs can have in more ways than this is not compared.
const MAX_WAYS: usize = 64;

struct Contender<'d> {
    index: usize,
    rule: &'d Rule,
    shape: Shape<'d>,
    /// A CPU has the rule if it meets one of these.
    ways: Vec<Needs>,
}

impl Contender<'_> {
    /// Whether it applies wherever `other` does.
    fn covers(&self, other: &Self) -> bool {
        (self.rule.test == Test::None)
            && other.shape.constants.iter().zip(&self.shape.constants).all(|(other, own)| other.within(*own))
            && other.ways.iter().all(|way| self.ways.iter().any(|own| way.implies(*own)))
    }

    /// Whether both surely apply to some node on some CPU.
    fn meets(&self, other: &Self) -> bool {
        (self.rule.test == Test::None && other.rule.test == Test::None)
            && other.shape.constants.iter().zip(&self.shape.constants).all(|(other, own)| other.overlaps(*own))
            && other.ways.iter().any(|way| self.ways.iter().any(|own| way.and(*own).is_some()))
    }

    fn has_code_of(&self, other: &Self) -> bool {
        self.shape.params == other.shape.params
            && match (&self.rule.action, &other.rule.action) {
                (Action::Emit(own), Action::Emit(other)) => {
                    own.iter().map(|form| form.encoding).eq(other.iter().map(|form| form.encoding))
                }
                (Action::Expand(own), Action::Expand(other)) => own == other,
                _ => false,
            }
    }
}

fn ways(description: &Description, rule: &Rule) -> Option<Vec<Needs>> {
    match &rule.action {
        Action::Emit(forms) => Some(forms.iter().filter_map(|form| form.needs.and(rule.needs)).collect()),
        Action::Expand(steps) => steps.iter().try_fold(vec![rule.needs], |so_far, (step, _)| {
            let step = ways(description, &description.rules[*step])?;
            let mut both: Vec<_> = so_far.iter().flat_map(|a| step.iter().filter_map(|b| a.and(*b))).collect();
            both.sort_by_key(|way| (way.required, way.forbidden));
            both.dedup();
            (both.len() <= MAX_WAYS).then_some(both)
        }),
        Action::Operand | Action::Address(_) => None,
    }
}

/// Why a rule is never chosen.
#[derive(Clone, Copy)]
enum Fate<'d> {
    HiddenBy(&'d Rule),
    NoCpu,
}

pub(super) fn check(description: &Description, diagnostics: &mut Diagnostics) {
    let shapes = Shapes::new(description);
    let mut fates = vec![None; description.rules.len()];
    let mut contenders = Vec::new();
    for (index, rule) in description.rules.iter().enumerate() {
        match ways(description, rule) {
            Some(ways) if ways.is_empty() => fates[index] = Some(Fate::NoCpu),
            Some(ways) if !rule.pattern.is_empty() => {
                contenders.push(Contender { index, rule, shape: shapes.of(rule), ways })
            }
            _ => {}
        }
    }
    contenders.sort_by_key(|contender| contender.shape.cost);
    let mut winners: FxHashMap<_, Vec<&Contender<'_>>> = FxHashMap::default();
    for contender in &contenders {
        let rivals = winners.entry(&contender.shape.tokens).or_default();
        // The forks of one member are one rule to their author.
        let others = || rivals.iter().filter(|rival| rival.rule.name != contender.rule.name);
        let is_tie = |rival: &Contender<'_>| rival.shape.cost == contender.shape.cost && !rival.has_code_of(contender);
        if let Some(rival) = others().find(|rival| !is_tie(rival) && rival.covers(contender)) {
            fates[contender.index] = Some(Fate::HiddenBy(rival.rule));
            continue;
        }
        if let Some(rival) = others().find(|rival| is_tie(rival) && rival.meets(contender)) {
            diagnostics.push(tie(description, rival, contender));
        }
        if rivals.len() < MAX_RIVALS {
            rivals.push(contender);
        }
    }
    report_losers(description, &fates, diagnostics);
}

fn tie(description: &Description, first: &Contender<'_>, second: &Contender<'_>) -> Diagnostic {
    let (name, other, cost) = (&second.rule.name, &first.rule.name, second.shape.cost);
    let message = format!("`{name}` and `{other}` give different code for the same nodes at the same cost");
    let error = Diagnostic::error("ambiguous-rules", second.rule.span, message)
        .note(format!("both match {} at a cost of {cost}", description.pattern_text(second.rule)))
        .help("change one cost, join them with `|`, or part them with `where` or `predicate(!has(..))`");
    if first.rule.span == second.rule.span { error } else { error.label(first.rule.span, "the other rule") }
}

fn report_losers(description: &Description, fates: &[Option<Fate<'_>>], diagnostics: &mut Diagnostics) {
    let steps = description.rules.iter().flat_map(|rule| match &rule.action {
        Action::Expand(steps) => steps.as_slice(),
        _ => &[],
    });
    let expanded: FxHashSet<Span> = steps.map(|(step, _)| description.rules[*step].span).collect();
    let mut rest = fates;
    for rules in description.rules.chunk_by(|a, b| a.span == b.span) {
        let (own, rule) = (rest.split_off(..rules.len()).unwrap_or_default(), &rules[0]);
        match own[0].filter(|_| own.iter().all(Option::is_some)) {
            Some(Fate::HiddenBy(winner)) if !expanded.contains(&rule.span) => {
                let message =
                    format!("`{}` can never win: `{}` matches whatever it does, for no more", rule.name, winner.name);
                let error = Diagnostic::error("duplicate-rule", rule.span, message)
                    .label(winner.span, format!("this costs {}", winner.cost))
                    .label(rule.span, format!("this costs {}", rule.cost));
                diagnostics.push(error.help("remove it, or make it cheaper"));
            }
            Some(Fate::NoCpu) => {
                let message = format!("the predicate of `{}` forbids a feature that its instructions need", rule.name);
                diagnostics.push(Diagnostic::error("unreachable-rule", rule.span, message));
            }
            _ => {}
        }
    }
}

/// Reports each `|` alternative that needs, in every member, all that an earlier one needs.
pub(super) fn check_alternatives(description: &Description, diagnostics: &mut Diagnostics) {
    let mut hidden: BTreeMap<Span, Option<Span>> = BTreeMap::new();
    for rule in &description.rules {
        let Action::Emit(forms) = &rule.action else { continue };
        for (position, form) in forms.iter().enumerate() {
            let earlier =
                forms[..position].iter().find(|earlier| form.needs.implies(earlier.needs)).map(|earlier| earlier.span);
            let first = hidden.entry(form.span).or_insert(earlier);
            *first = earlier.and(*first);
        }
    }
    for (span, earlier) in hidden {
        diagnostics.extend(earlier.map(|earlier| {
            Diagnostic::error("unreachable-rule", span, "this alternative is never chosen")
                .label(earlier, "every CPU that has it has this one, which comes first")
        }));
    }
}
