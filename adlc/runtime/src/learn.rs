//! Labels the nodes whose shapes the [`Memo`](crate::memo::Memo) lacks, by trying the rules, and adds them to it.

use crate::attempt::Attempt;
use crate::cover::{Cover, CoverId};
use crate::label::{Forest, Tree};
use crate::matcher::{Label, Matcher, add_costs};
use crate::memo::{Condition, Labelling};
use crate::tables::*;
use smallvec::SmallVec;

/// Stands for labels that have not been made.
const ABSENT: u32 = u32::MAX;

impl Forest {
    /// Whether a condition ends at this node as it did before.
    #[inline(never)]
    pub fn recurs(&self, tables: &Tables<'_>, id: NodeId, condition: &Condition) -> bool {
        let tree = &self.trees[id.index()];
        let (rule, mut attempt) = (tables.rule(condition.rule), Attempt::default());
        self.try_pattern(tables, tree, rule.pattern.of(tables.patterns), condition.swaps, &mut attempt)
            && self.holds(tables, tree, rule, &attempt) == condition.holds
    }

    /// Labels a node of a new shape, whose owned operands cost at least `owned`. Returns what it adds to that, too.
    #[inline(never)]
    pub fn learn(&mut self, matcher: &Matcher<'_>, id: NodeId, owned: i64) -> (Labelling, i64) {
        let tree = &{ self.trees[id.index()] };
        let (tables, mut labels) = (matcher.tables, std::mem::take(&mut self.labels));
        for position in 0..tree.arity {
            let edge = self.edge(tree, position);
            if self.in_register.get(edge.ty.index()).is_none_or(|&at| at == ABSENT) {
                self.learn_register(matcher, edge.ty, &mut labels);
            }
        }
        blank(tables, tree.ty, &mut labels);
        let (first, mut attempt) = (self.memo.conditions.len(), Attempt::default());
        let found = self.try_candidates(matcher, tree, &mut labels, &mut attempt);
        // A chain rule's test depends on the labels so far, so it cannot be repeated by itself.
        let mut is_tested = false;
        matcher.close(tree.ty, &mut labels, found, |rule, labels| {
            is_tested |= rule.test != Test::None;
            rule.test == Test::None || self.chain_passes(tables, tree, rule, labels)
        });
        let least = labels.iter().map(|label| label.cost).min().filter(|&cost| cost != Label::NONE.cost);
        let least = least.unwrap_or(owned as u32);
        let state = self.state(tables, tree.ty, &mut labels, least);
        let reached_by = self.fragments(tables, tree).fold(0, |users, fragment| users | Labelling::bit(fragment.2));
        let Label { cover, cost, .. } = labels[0];
        let labelling =
            Labelling { labels: state, inner_state: Labelling::UNEXAMINED, reached_by, cover, cost: cost - least };
        let offset = i64::from(least) - owned;
        if !is_tested || tree.arity == 0 {
            self.memo.insert(tree.shape, labelling, offset, first);
        }
        self.labels = labels;
        (labelling, offset)
    }

    #[cold]
    fn learn_register(&mut self, matcher: &Matcher<'_>, ty: TypeId, labels: &mut Vec<Label>) {
        blank(matcher.tables, ty, labels);
        matcher.label_register(ty, labels);
        self.in_register.resize(matcher.tables.types.len(), ABSENT);
        self.in_register[ty.index()] = self.state(matcher.tables, ty, labels, 0);
    }

    /// Tries the rules that are not chain rules, and returns a bit for each slot that has one.
    fn try_candidates(
        &mut self,
        matcher: &Matcher<'_>,
        tree: &Tree,
        labels: &mut [Label],
        attempt: &mut Attempt,
    ) -> u128 {
        let tables = matcher.tables;
        let commutative = tables.operators[tree.op.index()].commutative;
        let inner_ops: [_; MAX_ARITY] =
            std::array::from_fn(|position| Some(self.folded(&self.edge(tree, position as u8))?.op));
        let (mut found, types) = (0, self.digest(tree));
        for &Candidate(id, position, inner, _) in
            tables.candidates_for(tree.op, tree.ty).iter().filter(|it| it.3 == types)
        {
            let has_inner = |position: u8| inner_ops[usize::from(position) % MAX_ARITY] == Some(inner);
            if !(position == Candidate::ANYWHERE || has_inner(position) || commutative && has_inner(position ^ 1)) {
                continue;
            }
            let rule = tables.rule(id);
            let (pattern, label) = (rule.pattern.of(tables.patterns), &mut labels[usize::from(rule.slot)]);
            let mut next = (rule.cost < label.cost).then_some(0);
            while let Some(swaps) = next {
                let fits = self.try_pattern(tables, tree, pattern, swaps, attempt);
                let cost = add_costs(rule.cost, attempt.cost);
                next = attempt.next_swaps();
                if !(fits && cost < label.cost && attempt.depth < Label::MAX_DEPTH) {
                    continue;
                }
                if !tables.available(id, matcher.cpu) {
                    break;
                }
                let holds = self.holds(tables, tree, rule, attempt);
                if attempt.compared || rule.test != Test::None && tree.arity > 0 {
                    self.memo.conditions.push(Condition { rule: id, swaps, holds });
                }
                if holds {
                    let cover = self.covers.number(Cover { rule: id, swaps, leaves: SmallVec::from(attempt.leaves()) });
                    *label = Label { cost, rule: id, cover, depth: attempt.depth + 1 };
                    found |= 1 << rule.slot;
                }
            }
        }
        found
    }

    fn digest(&self, tree: &Tree) -> u8 {
        Candidate::digest((0..tree.arity).map(|position| self.edge(tree, position).ty))
    }

    /// The inner parts of patterns that may fit a node.
    fn fragments<'a>(&self, tables: &Tables<'a>, tree: &Tree) -> impl Iterator<Item = &'a Candidate> + use<'a> {
        let types = self.digest(tree);
        tables.fragments_for(tree.op, tree.ty).iter().filter(move |fragment| fragment.3 == types)
    }

    /// Lays the inner parts of patterns on a labelled node, to settle [`Labelling::inner_state`].
    #[inline(never)]
    pub fn examine(&mut self, tables: &Tables<'_>, id: NodeId) -> Labelling {
        let (tree, mut attempt) = (&self.trees[id.index()], Attempt::default());
        let mut labelling = Labelling { inner_state: tree.labelling.labels, reached_by: 0, ..tree.labelling };
        self.words.clear();
        for &Candidate(rule, start, user, _) in self.fragments(tables, tree) {
            let (fragment, mut next) = (&tables.pattern_of(rule)[start.into()..], Some(0));
            while let Some(swaps) = next {
                if self.try_pattern(tables, tree, fragment, swaps, &mut attempt) {
                    labelling.reached_by |= Labelling::bit(user);
                    let way = u32::from(start) << 8 | u32::from(swaps);
                    self.words.extend([rule.0, way, attempt.cost.wrapping_sub(tree.least)]);
                    self.words.extend(attempt.leaves().iter().map(|cover| cover.0));
                }
                next = attempt.next_swaps();
            }
        }
        if labelling.reached_by != 0 {
            labelling.inner_state = self.memo.inner_state(labelling.labels, &mut self.words);
        }
        self.memo.refine(&tree.shape, labelling);
        self.trees[id.index()].labelling = labelling;
        labelling
    }

    /// The state of labels that have been closed under the chain rules.
    fn state(&mut self, tables: &Tables<'_>, ty: TypeId, labels: &mut [Label], least: u32) -> u32 {
        for slot in 0..labels.len() {
            if labels[slot].rule != Label::NONE.rule {
                self.cover(tables, labels, slot);
            }
        }
        self.memo.state(ty, labels, least, &mut self.words)
    }

    /// The cover of a label. That of a chain rule is numbered only here, when its source is settled.
    fn cover(&mut self, tables: &Tables<'_>, labels: &mut [Label], slot: usize) -> CoverId {
        let Label { rule, cover, .. } = labels[slot];
        if cover == CoverId::NONE
            && let [Pattern::Operand(from, _)] = *tables.pattern_of(rule)
        {
            let from = usize::from(tables.operand(from).slot);
            let source = if from == 0 { CoverId::NONE } else { self.cover(tables, labels, from) };
            labels[slot].cover = self.covers.number(Cover { rule, swaps: 0, leaves: SmallVec::from([source]) });
        }
        labels[slot].cover
    }
}

fn blank(tables: &Tables<'_>, ty: TypeId, labels: &mut Vec<Label>) {
    labels.clear();
    labels.resize(tables.slot_counts[ty.index()].into(), Label::NONE);
}
