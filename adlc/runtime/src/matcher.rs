//! The rules that one CPU has, and the questions that need no IR.

use crate::cover::CoverId;
use crate::pipeline::{Pipeline, Timing};
use crate::tables::*;
use smallvec::SmallVec;

/// A description as one CPU sees it. It costs nothing to make or to copy.
#[derive(Clone, Copy, Debug)]
pub struct Matcher<'a> {
    /// The description.
    pub tables: &'a Tables<'a>,
    /// The CPU's features.
    pub cpu: Features,
}

/// The cheapest way to compute an operator from registers.
#[derive(Clone, Debug)]
pub(crate) struct Derivation {
    pub cost: u32,
    /// Its chain rules, the last applied first, and then the operator's own.
    rules: SmallVec<RuleId, 4>,
}

impl Derivation {
    pub fn timing(&self, matcher: &Matcher<'_>, pipeline: &Pipeline<'_>) -> Timing {
        let mut total = Timing::FREE;
        self.rules.iter().for_each(|&rule| total.append(&matcher.rule_timing(pipeline, rule)));
        total
    }
}

/// The cheapest known way to get a node as one operand.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Label {
    pub cost: u32,
    pub rule: RuleId,
    /// The rule with those below it. Only the labeller fills it in.
    pub cover: CoverId,
    /// How many rules deep the derivation is before it reaches registers.
    pub depth: u8,
}

impl Label {
    pub const NONE: Self = Self { cost: u32::MAX, rule: RuleId(u32::MAX), cover: CoverId::NONE, depth: 0 };
    pub const IN_REGISTER: Self = Self { cost: 0, ..Self::NONE };
    /// Making a plan recurses this deep at most. Only a recursive operand, on a long chain of nodes, gets there.
    pub const MAX_DEPTH: u8 = 64;

    #[inline]
    pub fn exists(&self) -> bool {
        self.cost != u32::MAX
    }
}

/// A sum that stays below [`Label::NONE`]'s cost.
#[inline]
pub(crate) fn add_costs(a: u32, b: u32) -> u32 {
    a.saturating_add(b).min(u32::MAX - 1)
}

impl<'a> Matcher<'a> {
    /// The rules of `tables` that a CPU with these features has.
    #[inline]
    pub const fn new(tables: &'a Tables<'a>, cpu: Features) -> Self {
        Self { tables, cpu }
    }

    /// The cost of an operator, if a rule computes it from any values in registers. An operand that is declared
    /// `const` is taken to be an immediate. A [`QueryCache`](crate::QueryCache) makes asking again cheap.
    pub fn cost(&self, op: OpId, ty: TypeId, operands: &[TypeId]) -> Option<u32> {
        self.derive(op, ty, operands).map(|derivation| derivation.cost)
    }

    /// The latency and the units of the instructions that [`Matcher::cost`] counts.
    pub fn timing(&self, pipeline: &Pipeline<'_>, op: OpId, ty: TypeId, operands: &[TypeId]) -> Option<Timing> {
        self.derive(op, ty, operands).map(|derivation| derivation.timing(self, pipeline))
    }

    pub(crate) fn derive(&self, op: OpId, ty: TypeId, operands: &[TypeId]) -> Option<Derivation> {
        let mut labels = [Label::NONE; MAX_SLOTS];
        let source = |&rule: &RuleId| match self.tables.pattern_of(rule) {
            [Pattern::Operand(from, _)] => Some(usize::from(self.tables.operand(*from).slot)),
            _ => None,
        };
        self.label_operator(op, ty, operands, &mut labels).then(|| Derivation {
            cost: labels[0].cost,
            rules: std::iter::successors(Some(labels[0].rule), |rule| Some(labels[source(rule)?].rule)).collect(),
        })
    }

    /// The timing of one rule. The steps of an `expand` are taken to depend on each other.
    pub fn rule_timing(&self, pipeline: &Pipeline<'_>, rule: RuleId) -> Timing {
        if let Some(form) = self.tables.form_on(rule, self.cpu) {
            return pipeline.timing(self.tables, rule, form);
        }
        let mut total = Timing::FREE;
        if let Action::Expand(steps) = self.tables.rule(rule).action {
            for step in steps.of(self.tables.steps) {
                total.append(&self.rule_timing(pipeline, step.0));
            }
        }
        total
    }

    fn label_operator(&self, op: OpId, ty: TypeId, operands: &[TypeId], labels: &mut [Label]) -> bool {
        let (mut found, own_types) = (0u128, Candidate::digest(operands.iter().copied()));
        for &Candidate(id, position, _, types) in self.tables.candidates_for(op, ty) {
            if types != own_types || position != Candidate::ANYWHERE {
                continue;
            }
            let rule = self.tables.rule(id);
            let label = &mut labels[usize::from(rule.slot)];
            if rule.cost >= label.cost || rule.test != Test::None || !self.tables.available(id, self.cpu) {
                continue;
            }
            let Some(leaves) = self.leaves_cost(rule.pattern.of(self.tables.patterns), operands) else { continue };
            let cost = add_costs(rule.cost, leaves);
            if cost < label.cost {
                *label = Label { cost, rule: id, depth: 1, ..Label::NONE };
                found |= 1 << rule.slot;
            }
        }
        self.close(ty, labels, found, |rule, _| rule.test == Test::None);
        labels[0].exists()
    }

    /// What it costs to make the leaves of a pattern with one operator from registers.
    fn leaves_cost(&self, pattern: &[Pattern], operands: &[TypeId]) -> Option<u32> {
        let [Pattern::Op(op, _), leaves @ ..] = pattern else { return None };
        if leaves.len() != operands.len() {
            return None;
        }
        let constants = self.tables.operators[op.index()].constant_operands;
        leaves.iter().zip(operands).enumerate().try_fold(0, |total, (position, (leaf, &ty))| {
            let Pattern::Operand(operand, _) = *leaf else { return None };
            let operand = self.tables.operand(operand);
            match operand.kind {
                _ if operand.ty != ty => None,
                OperandKind::Register(_) => Some(total),
                OperandKind::Constant if constants >> position & 1 != 0 => Some(total),
                OperandKind::Constant | OperandKind::Pool => None,
                _ => {
                    let mut labels = [Label::NONE; MAX_SLOTS];
                    self.label_register(ty, &mut labels);
                    let label = labels[usize::from(operand.slot)];
                    label.exists().then(|| add_costs(total, label.cost))
                }
            }
        })
    }

    /// Labels a value of which nothing is known but that it is in a register.
    pub(crate) fn label_register(&self, ty: TypeId, labels: &mut [Label]) {
        labels[0] = Label::IN_REGISTER;
        self.close(ty, labels, 1, |rule, _| rule.test == Test::None);
    }

    /// Applies chain rules until no label improves. `changed` has a bit for each slot to start from.
    #[inline]
    pub(crate) fn close(
        &self,
        ty: TypeId,
        labels: &mut [Label],
        mut changed: u128,
        mut passes: impl FnMut(&Rule, &[Label]) -> bool,
    ) {
        let chains = self.tables.chains_for(ty);
        while changed != 0 {
            let sources = std::mem::take(&mut changed);
            for &Candidate(id, from, ..) in chains {
                if sources >> from & 1 == 0 {
                    continue;
                }
                let (rule, source) = (self.tables.rule(id), labels[usize::from(from)]);
                let cost = add_costs(source.cost, rule.cost);
                if cost < labels[usize::from(rule.slot)].cost
                    && self.tables.available(id, self.cpu)
                    && passes(rule, labels)
                {
                    let depth = if from == 0 { 1 } else { source.depth.saturating_add(1) };
                    labels[usize::from(rule.slot)] = Label { cost, rule: id, depth, ..Label::NONE };
                    changed |= 1 << rule.slot;
                }
            }
        }
    }
}
