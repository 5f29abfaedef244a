//! The labeller: for each node, the cheapest rule that gives it as each operand of its type.
//!
//! A node is labelled once, after the operands that may fold into it. A node of a familiar shape takes one look-up in
//! the [`Memo`]. The IR is copied on the way, so matching never calls the client.

use crate::attempt::Attempt;
use crate::cover::{Cover, CoverId, Covers};
use crate::ir::{Fold, Ir};
use crate::matcher::{Label, Matcher, add_costs};
use crate::memo::{Condition, Labelling, Memo, Shape, Transition};
use crate::tables::*;
use smallvec::smallvec;

const ABSENT: u32 = u32::MAX;
/// How deep the labeller recurses before it puts a node aside.
const MAX_DESCENT: u32 = 48;

/// A labelled node.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Tree {
    pub id: NodeId,
    pub op: OpId,
    pub ty: TypeId,
    pub imm: i64,
    pub arity: u8,
    pub edges: [Edge; MAX_ARITY],
    pub labelling: Labelling,
    /// The cost of its cheapest label, from which all are counted.
    pub least: u32,
}

impl Tree {
    pub fn operands(&self) -> &[Edge] {
        &self.edges[..self.arity.into()]
    }
}

/// One use of a node.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Edge {
    pub id: NodeId,
    /// Its index in [`Forest::trees`], if it may fold here. Otherwise it is past their end.
    pub tree: u32,
    pub ty: TypeId,
    pub fold: Fold,
}

/// The labelled nodes of one function, and what has been learnt from earlier ones.
#[derive(Clone, Debug, Default)]
pub(crate) struct Forest {
    /// The index in `trees` of each node.
    tree_of: Vec<u32>,
    pub trees: Vec<Tree>,
    /// The address of the tables, and the CPU, that the rest is for.
    matcher: (usize, Features),
    pub memo: Memo,
    pub covers: Covers,
    /// For each type, where the labels of a value in a register start.
    pub in_register: Vec<u32>,
    /// The nodes that wait for a descendant that was too deep.
    put_aside: Vec<NodeId>,
    /// Scratch: the labels of a new shape, and the description of a state.
    labels: Vec<Label>,
    words: Vec<u32>,
}

impl Forest {
    /// Forgets the nodes. What was learnt of their shapes stays, unless that has grown large.
    pub fn forget_nodes(&mut self) {
        self.tree_of.clear();
        self.trees.clear();
        if self.memo.is_large() {
            *self = Self::default();
        }
    }

    /// Labels `root` and whatever may fold into it, and returns its index in `trees`.
    #[inline]
    pub fn label(&mut self, matcher: &Matcher<'_>, ir: &impl Ir, root: NodeId) -> u32 {
        let identity = (std::ptr::from_ref(matcher.tables).addr(), matcher.cpu);
        if self.matcher != identity {
            *self = Self { matcher: identity, ..Self::default() };
        }
        let mut next = root;
        loop {
            next = match self.visit(matcher, ir, next, MAX_DESCENT) {
                Err(deep) => {
                    self.put_aside.push(next);
                    deep
                }
                Ok(tree) => match self.put_aside.pop() {
                    Some(waiting) => waiting,
                    None => return tree,
                },
            };
        }
    }

    /// The index of a node's tree, or else a descendant to label first.
    #[inline(always)]
    fn visit(&mut self, matcher: &Matcher<'_>, ir: &impl Ir, id: NodeId, depth: u32) -> Result<u32, NodeId> {
        match self.tree_of.get(id.index()) {
            Some(&tree) if tree != ABSENT => Ok(tree),
            _ if depth == 0 => Err(id),
            _ => self.label_node(matcher, ir, id, depth - 1),
        }
    }

    fn label_node(&mut self, matcher: &Matcher<'_>, ir: &impl Ir, id: NodeId, depth: u32) -> Result<u32, NodeId> {
        let node = ir.node(id);
        let arity = matcher.tables.operators[node.op.index()].arity;
        let (edges, labelling) = (Default::default(), Labelling::NONE);
        let mut tree = Tree { id, op: node.op, ty: node.ty, imm: node.imm, arity, edges, labelling, least: 0 };
        let (mut shape, mut owned) = (Shape::new(&node), 0);
        for position in 0..usize::from(arity).min(MAX_ARITY) {
            let arg = node.args[position];
            let mut edge = Edge { id: arg, tree: ABSENT, ty: ir.node(arg).ty, fold: ir.fold(id, arg) };
            if edge.fold == Fold::Register {
                shape.set_register(position, edge.ty);
            } else {
                edge.tree = self.visit(matcher, ir, arg, depth)?;
                let operand = &self.trees[edge.tree as usize];
                let state = operand.labelling.state_for(node.op);
                if let Fold::Shared(cost) = edge.fold {
                    shape.set_shared(position, self.memo.shared_state(state, operand.least), cost);
                } else {
                    shape.set_owned(position, state);
                    owned += i64::from(operand.least);
                }
            }
            tree.edges[position] = edge;
        }
        let known = self.memo.find(&shape, |condition| self.recurs(matcher.tables, &tree, condition)).copied();
        let Transition { labelling, offset, .. } = known.unwrap_or_else(|| self.learn(matcher, &tree, &shape, owned));
        (tree.labelling, tree.least) = (labelling, (owned + offset).clamp(0, u32::MAX.into()) as u32);
        if self.tree_of.len() <= id.index() {
            self.tree_of.resize(id.index() + 64, ABSENT);
        }
        let index = self.trees.len() as u32;
        self.tree_of[id.index()] = index;
        self.trees.push(tree);
        Ok(index)
    }

    /// The cost of getting a node into a register, or of performing it.
    #[inline]
    pub fn cost(&self, tree: &Tree) -> Option<u32> {
        let label = &self.memo.labels[tree.labelling.labels as usize];
        label.exists().then(|| add_costs(tree.least, label.cost))
    }

    #[inline(never)]
    fn recurs(&self, tables: &Tables<'_>, tree: &Tree, condition: &Condition) -> bool {
        let (rule, mut attempt) = (tables.rule(condition.rule), Attempt::default());
        self.try_pattern(tables, tree, rule.pattern.of(tables.patterns), condition.swaps, &mut attempt)
            && self.holds(tables, tree, rule, &attempt) == condition.holds
    }

    /// Labels a node of a new shape. `owned` is the sum of the least costs of the operands that it owns.
    #[inline(never)]
    fn learn(&mut self, matcher: &Matcher<'_>, tree: &Tree, shape: &Shape, owned: i64) -> Transition {
        let (tables, mut labels) = (matcher.tables, std::mem::take(&mut self.labels));
        for edge in tree.operands() {
            if self.in_register.get(edge.ty.index()).is_none_or(|&at| at == ABSENT) {
                self.learn_register(matcher, edge.ty, &mut labels);
            }
        }
        blank(tables, tree.ty, &mut labels);
        let (first, mut attempt) = (self.memo.conditions.len() as u32, Attempt::default());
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
        let (inner_state, reached_by) = self.try_fragments(tables, tree, state, least, &mut attempt);
        let transition = Transition {
            labelling: Labelling { labels: state, inner_state, reached_by, cover: labels[0].cover },
            offset: i64::from(least) - owned,
            conditions: Span(first, self.memo.conditions.len() as u32 - first),
        };
        if !is_tested || tree.arity == 0 {
            self.memo.insert(*shape, transition);
        }
        self.labels = labels;
        transition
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
            std::array::from_fn(|position| Some(self.folded(tree.operands().get(position)?)?.op));
        let mut found = 0;
        for &Candidate(id, position, inner) in tables.candidates_for(tree.op, tree.ty) {
            let has_inner = |position: u8| inner_ops[usize::from(position) % MAX_ARITY] == Some(inner);
            if !(position == Candidate::ANYWHERE || has_inner(position) || commutative && has_inner(position ^ 1)) {
                continue;
            }
            let rule = tables.rule(id);
            let (pattern, label) = (rule.pattern.of(tables.patterns), &mut labels[usize::from(rule.slot)]);
            let mut next = Some(0).filter(|_| rule.cost < label.cost);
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
                    let cover = self.covers.number(Cover { rule: id, swaps, leaves: attempt.leaves().into() });
                    *label = Label { cost, rule: id, cover, depth: attempt.depth + 1 };
                    found |= 1 << rule.slot;
                }
            }
        }
        found
    }

    /// Lays the inner parts of patterns on a node, for [`Labelling::inner_state`] and [`Labelling::reached_by`].
    fn try_fragments(
        &mut self,
        tables: &Tables<'_>,
        tree: &Tree,
        state: u32,
        least: u32,
        attempt: &mut Attempt,
    ) -> (u32, u32) {
        let mut reached_by = 0;
        self.words.clear();
        for &Candidate(rule, start, user) in tables.fragments_for(tree.op, tree.ty) {
            let (fragment, mut next) = (&tables.pattern_of(rule)[start.into()..], Some(0));
            while let Some(swaps) = next {
                if self.try_pattern(tables, tree, fragment, swaps, attempt) {
                    reached_by |= Labelling::bit(user);
                    self.words.extend([
                        rule.0,
                        u32::from(start) << 8 | u32::from(swaps),
                        attempt.cost.wrapping_sub(least),
                    ]);
                    self.words.extend(attempt.leaves().iter().map(|cover| cover.0));
                }
                next = attempt.next_swaps();
            }
        }
        (if reached_by == 0 { state } else { self.memo.inner_state(state, &mut self.words) }, reached_by)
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
            labels[slot].cover = self.covers.number(Cover { rule, swaps: 0, leaves: smallvec![source] });
        }
        labels[slot].cover
    }
}

fn blank(tables: &Tables<'_>, ty: TypeId, labels: &mut Vec<Label>) {
    labels.clear();
    labels.resize(tables.slot_counts[ty.index()].into(), Label::NONE);
}
