//! The labeller: for each node, the cheapest rule that gives it as each operand of its type.
//!
//! A node is labelled once, after the operands that may fold into it. A node of a familiar shape takes one look-up in
//! the [`Memo`]. The IR is copied on the way, so matching never calls the client.

use crate::attempt::Attempt;
use crate::cover::{Cover, CoverId, Covers};
use crate::ir::{Fold, Ir, Node};
use crate::matcher::{Label, Matcher, add_costs};
use crate::memo::{Condition, Labelling, Memo, Shape};
use crate::tables::*;
use smallvec::smallvec;

/// Stands for labels that have not been made.
const ABSENT: u32 = u32::MAX;
/// How deep the labeller recurses before it puts a node aside.
const MAX_DESCENT: u32 = 48;

/// A labelled node.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Tree {
    pub id: NodeId,
    pub op: OpId,
    pub ty: TypeId,
    pub imm: i64,
    pub arity: u8,
    pub args: [NodeId; MAX_ARITY],
    shape: Shape,
    pub labelling: Labelling,
    /// The cost of its cheapest label, from which all are counted.
    pub least: u32,
    /// Unless this is [`Forest::round`], the node has yet to be labelled.
    round: u32,
}

impl Tree {
    /// The cost of getting it into a register, or of performing it.
    #[inline]
    pub fn cost(&self) -> Option<u32> {
        (self.labelling.cover != CoverId::NONE).then(|| add_costs(self.least, self.labelling.cost))
    }
}

/// An operand, as its user has it.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Edge {
    pub id: NodeId,
    pub ty: TypeId,
    pub fold: Fold,
}

/// The labelled nodes of one function, and what has been learnt from earlier ones.
#[derive(Clone, Debug, Default)]
pub(crate) struct Forest {
    /// By node.
    pub trees: Vec<Tree>,
    /// Counts the functions, from 1.
    round: u32,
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
        self.round += 1;
        if self.round == u32::MAX || self.memo.is_large() {
            *self = Self::default();
        }
    }

    /// Labels `root` and whatever may fold into it.
    #[inline]
    pub fn label(&mut self, matcher: &Matcher<'_>, ir: &impl Ir, root: NodeId) {
        let identity = (std::ptr::from_ref(matcher.tables).addr(), matcher.cpu);
        if self.matcher != identity {
            self.serve(identity);
        }
        if self.labelled(root).is_some() {
            return;
        }
        let mut next = Some(root);
        while let Some(id) = next {
            next = self.label_node(matcher, ir, id, MAX_DESCENT).err();
            if next.is_some() { self.put_aside.push(id) } else { next = self.put_aside.pop() }
        }
    }

    #[cold]
    fn serve(&mut self, matcher: (usize, Features)) {
        *self = Self { matcher, round: 1, ..Self::default() };
    }

    #[inline]
    fn labelled(&self, id: NodeId) -> Option<&Tree> {
        self.trees.get(id.index()).filter(|tree| tree.round == self.round)
    }

    /// Labels a node, or else gives a descendant to label first.
    fn label_node(&mut self, matcher: &Matcher<'_>, ir: &impl Ir, id: NodeId, depth: u32) -> Result<(), NodeId> {
        let Node { op, ty, args, imm } = ir.node(id);
        let arity = matcher.tables.operators[op.index()].arity;
        let (mut shape, mut owned) = (Shape::new(op, ty), 0);
        if arity == 0 {
            shape.set_immediate(imm);
        }
        for position in 0..arity {
            let arg = args[usize::from(position)];
            let fold = ir.fold(id, arg);
            if fold == Fold::Register {
                shape.set_operand(position, fold, ir.node(arg).ty.0.into());
                continue;
            }
            if self.labelled(arg).is_none() {
                self.label_node(matcher, ir, arg, depth.checked_sub(1).ok_or(arg)?)?;
            }
            let operand = &self.trees[arg.index()];
            let state = operand.labelling.state_for(op);
            if fold == Fold::Owned {
                shape.set_operand(position, fold, state);
                owned += i64::from(operand.least);
            } else {
                shape.set_operand(position, fold, self.memo.shared_state(state, operand.least));
            }
        }
        if self.trees.len() <= id.index() {
            self.make_room(id);
        }
        let tree = &mut self.trees[id.index()];
        *tree = Tree { id, op, ty, imm, arity, args, shape, round: self.round, ..*tree };
        let known = self.memo.find(&shape, |condition| self.recurs(matcher.tables, id, condition));
        let (labelling, offset) = match known {
            Some(known) => (known.labelling, known.offset),
            None => self.learn(matcher, id, owned),
        };
        let tree = &mut self.trees[id.index()];
        (tree.labelling, tree.least) = (labelling, (owned + offset).clamp(0, u32::MAX.into()) as u32);
        Ok(())
    }

    #[cold]
    fn make_room(&mut self, id: NodeId) {
        self.trees.resize(id.index() + 1, Tree::default());
    }

    /// A node's operand. Past the last, it is some value in a register.
    #[inline]
    pub fn edge(&self, tree: &Tree, position: u8) -> Edge {
        let (id, fold) = (tree.args[usize::from(position)], tree.shape.fold(position));
        let ty = if fold == Fold::Register { tree.shape.register_type(position) } else { self.trees[id.index()].ty };
        Edge { id, ty, fold }
    }

    /// Whether a condition ends at this node as it did before.
    #[inline(never)]
    fn recurs(&self, tables: &Tables<'_>, id: NodeId, condition: &Condition) -> bool {
        let tree = &self.trees[id.index()];
        let (rule, mut attempt) = (tables.rule(condition.rule), Attempt::default());
        self.try_pattern(tables, tree, rule.pattern.of(tables.patterns), condition.swaps, &mut attempt)
            && self.holds(tables, tree, rule, &attempt) == condition.holds
    }

    /// Labels a node of a new shape, whose owned operands cost at least `owned`. Returns what it adds to that, too.
    #[inline(never)]
    fn learn(&mut self, matcher: &Matcher<'_>, id: NodeId, owned: i64) -> (Labelling, i64) {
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
        let (inner_state, reached_by) = self.try_fragments(tables, tree, state, least, &mut attempt);
        let Label { cover, cost, .. } = labels[0];
        let labelling = Labelling { labels: state, inner_state, reached_by, cover, cost: cost - least };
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
