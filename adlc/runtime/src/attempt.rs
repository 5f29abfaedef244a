//! Lays one pattern on one labelled node. Nothing recurses deeper than the pattern, or than operands nest.

use crate::cover::CoverId;
use crate::ir::Fold;
use crate::label::{Edge, Forest, Tree};
use crate::matcher::{Label, add_costs};
use crate::tables::*;

/// One try of a pattern on a node. It ends at the first element that does not fit.
#[derive(Clone, Debug, Default)]
pub(crate) struct Attempt {
    swaps: u8,
    /// The number of commutative operators passed.
    commutative: u8,
    /// The last element of the pattern that was tried.
    pub cursor: usize,
    /// The cost of the leaves.
    pub cost: u32,
    pub depth: u8,
    /// The matched value, for tests and immediates.
    pub value: Option<i64>,
    /// Whether it asked if two nodes are one, and the first element at which they were not. That is no misfit.
    pub compared: bool,
    pub differs: Option<u8>,
    /// The edge that each element after the root was tried on.
    pub edges: [Edge; MAX_PATTERN],
    /// The node of each parameter.
    bound: [NodeId; MAX_PARAMS],
    leaves: [CoverId; MAX_PATTERN],
    leaf_count: usize,
}

impl Attempt {
    /// The next exchange of commutative operands that could end differently.
    #[inline]
    pub fn next_swaps(&self) -> Option<u8> {
        let untried = !u32::from(self.swaps) & ((1 << self.commutative) - 1);
        let last = untried.checked_ilog2()?;
        Some(self.swaps & ((1 << last) - 1) | 1 << last)
    }

    /// The cover of each element that has bound a parameter.
    pub fn leaves(&self) -> &[CoverId] {
        &self.leaves[..self.leaf_count]
    }
}

/// The cheaper way to get an operand: folded, or from a register.
pub(crate) struct Choice<'a> {
    /// Its tree, if it is folded.
    pub tree: Option<&'a Tree>,
    /// Where the labels start that it is reduced by.
    labels: u32,
    /// With its whole cost.
    pub label: Label,
}

impl Forest {
    /// The tree of an operand that may fold.
    #[inline]
    pub fn folded(&self, edge: &Edge) -> Option<&Tree> {
        (edge.fold != Fold::Register).then(|| &self.trees[edge.id.index()])
    }

    /// Whether the first tree of `pattern` fits a node that has its operator, with these operands exchanged.
    #[inline]
    pub fn try_pattern(
        &self,
        tables: &Tables<'_>,
        tree: &Tree,
        pattern: &[Pattern],
        swaps: u8,
        attempt: &mut Attempt,
    ) -> bool {
        (attempt.swaps, attempt.commutative, attempt.cursor, attempt.leaf_count) = (swaps, 0, 0, 0);
        (attempt.cost, attempt.depth, attempt.value) = (0, 0, None);
        (attempt.compared, attempt.differs) = (false, None);
        match pattern[0] {
            Pattern::Constant(_, _, value) => tree.imm == value,
            _ => self.try_operands(tables, tree, pattern, attempt),
        }
    }

    fn try_operands(&self, tables: &Tables<'_>, tree: &Tree, pattern: &[Pattern], attempt: &mut Attempt) -> bool {
        let mut swap = false;
        if tables.operators[tree.op.index()].commutative {
            swap = attempt.swaps >> attempt.commutative & 1 != 0;
            attempt.commutative += 1;
        }
        for position in 0..tree.arity {
            let edge = &self.edge(tree, exchanged(position, swap));
            attempt.cursor += 1;
            attempt.edges[attempt.cursor] = *edge;
            let inner = |op, ty| self.folded(edge).filter(|inner| (inner.op, inner.ty) == (op, ty));
            let fits = match pattern[attempt.cursor] {
                Pattern::Operand(operand, param) => {
                    let operand = tables.operand(operand);
                    if operand.ty != edge.ty {
                        return false;
                    }
                    let label = self.choose(edge, operand.slot).label;
                    attempt.bound[usize::from(param)] = edge.id;
                    attempt.leaves[attempt.leaf_count] = label.cover;
                    attempt.leaf_count += 1;
                    attempt.cost = add_costs(attempt.cost, label.cost);
                    attempt.depth = attempt.depth.max(label.depth);
                    label.exists()
                }
                Pattern::Same(param) => {
                    attempt.compared = true;
                    if attempt.bound[usize::from(param)] != edge.id {
                        attempt.differs.get_or_insert(attempt.cursor as u8);
                    }
                    true
                }
                Pattern::Constant(op, ty, value) => inner(op, ty).is_some_and(|inner| inner.imm == value),
                Pattern::Op(op, ty) => inner(op, ty).is_some_and(|inner| {
                    if inner.arity == 0 {
                        attempt.value.get_or_insert(inner.imm);
                    }
                    self.try_operands(tables, inner, pattern, attempt)
                }),
            };
            if !fits {
                return false;
            }
        }
        true
    }

    /// How to get an operand in this slot.
    #[inline(always)]
    pub fn choose(&self, edge: &Edge, slot: u8) -> Choice<'_> {
        let read = |tree, labels: u32, least: u32| {
            let mut label = self.memo.labels[labels as usize + usize::from(slot)];
            label.cost = if label.exists() { add_costs(least, label.cost) } else { label.cost };
            Choice { tree, labels, label }
        };
        let held = |cost: u16| read(None, self.in_register[edge.ty.index()], cost.into());
        let own = || {
            let tree = &self.trees[edge.id.index()];
            read(Some(tree), tree.labelling.labels, tree.least)
        };
        match edge.fold {
            Fold::Register => held(0),
            Fold::Owned => own(),
            Fold::Shared(cost) if slot == 0 => held(cost),
            Fold::Shared(cost) => std::cmp::min_by_key(own(), held(cost), |choice| choice.label.cost),
        }
    }

    /// Whether a rule that fits has the repeated operands that it asks for, and passes its test.
    #[inline]
    pub fn holds(&self, tables: &Tables<'_>, tree: &Tree, rule: &Rule, attempt: &Attempt) -> bool {
        let constant =
            |element: usize, operand: &Operand<'_>| self.leaf_constant(tables, &attempt.edges[element], operand);
        attempt.differs.is_none() && passes(tables, rule, attempt.value.unwrap_or(tree.imm), constant)
    }

    /// Whether a chain rule's test holds of a node with these labels.
    pub fn chain_passes(&self, tables: &Tables<'_>, tree: &Tree, rule: &Rule, labels: &[Label]) -> bool {
        let constant = |_, operand: &Operand<'_>| self.constant(tables, tree, labels, operand.slot);
        let value = match rule.pattern.of(tables.patterns) {
            [Pattern::Operand(from, _)] if tables.operand(*from).kind == OperandKind::Constant => {
                constant(0, tables.operand(*from))
            }
            _ => tree.imm,
        };
        passes(tables, rule, value, constant)
    }

    fn leaf_constant(&self, tables: &Tables<'_>, edge: &Edge, operand: &Operand<'_>) -> i64 {
        let labels = &self.memo.labels[self.choose(edge, operand.slot).labels as usize..];
        self.folded(edge).map_or(0, |tree| self.constant(tables, tree, labels, operand.slot))
    }

    /// The value of a node as the constant operand of this slot.
    fn constant(&self, tables: &Tables<'_>, tree: &Tree, labels: &[Label], slot: u8) -> i64 {
        if tree.arity == 0 || slot == 0 {
            return tree.imm;
        }
        let label = labels[usize::from(slot)];
        let pattern = tables.pattern_of(label.rule);
        if let [Pattern::Operand(from, _)] = pattern {
            return self.constant(tables, tree, labels, tables.operand(*from).slot);
        }
        let (swaps, mut attempt) = (self.covers.get(label.cover).map_or(0, |cover| cover.swaps), Attempt::default());
        self.try_pattern(tables, tree, pattern, swaps, &mut attempt);
        match leaves(tables, pattern).find(|(_, operand, _)| operand.kind == OperandKind::Constant) {
            Some((element, operand, _)) => self.leaf_constant(tables, &attempt.edges[element], operand),
            None => attempt.value.unwrap_or(tree.imm),
        }
    }
}

/// The operand that an element of a pattern lies on. With `swap`, the first two have changed places.
#[inline]
pub(crate) fn exchanged(position: u8, swap: bool) -> u8 {
    position ^ u8::from(swap && position < 2)
}

/// The elements of a pattern that bind a parameter: their position, operand and parameter.
#[inline]
pub(crate) fn leaves<'a>(
    tables: &'a Tables<'a>,
    pattern: &'a [Pattern],
) -> impl Iterator<Item = (usize, &'a Operand<'a>, usize)> {
    pattern.iter().enumerate().filter_map(|(element, pattern)| match *pattern {
        Pattern::Operand(operand, param) => Some((element, tables.operand(operand), usize::from(param))),
        _ => None,
    })
}

#[inline]
fn passes(tables: &Tables<'_>, rule: &Rule, value: i64, constant: impl Fn(usize, &Operand<'_>) -> i64) -> bool {
    match rule.test {
        Test::None => true,
        Test::Range(at) => (tables.values[at as usize]..=tables.values[at as usize + 1]).contains(&value),
        Test::OneOf(values) => values.of(tables.values).contains(&value),
        Test::Rust(index) => tables.predicates.get(index as usize).is_none_or(|predicate| {
            let mut values = [0; MAX_PARAMS];
            for (element, operand, param) in leaves(tables, rule.pattern.of(tables.patterns)) {
                if operand.kind == OperandKind::Constant {
                    values[param] = constant(element, operand);
                }
            }
            predicate(value, &values[..rule.params.1 as usize])
        }),
    }
}
