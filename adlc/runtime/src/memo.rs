//! The shapes of tree that have been labelled: an automaton whose states are made when they are first needed.
//!
//! A node's labels follow from its shape, in which a value in a register is only its type. The one exception is a
//! pattern that repeats an operand. So the few tries that compared two nodes are kept with the labels, and are
//! repeated before those are used again.

use crate::ir::Node;
use crate::matcher::Matcher;
use crate::tables::{Features, MAX_ARITY, RuleId, Span};
use rustc_hash::FxHashMap;
use std::hash::{Hash, Hasher};

/// A node's operator, type and immediate, and the shapes of its operands with how they fold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Shape([u64; 2 + MAX_ARITY]);

impl Shape {
    /// `repeats` says whether the first two operands are one node, which is too common a question to ask each time.
    #[inline]
    pub fn new(node: &Node, repeats: bool) -> Self {
        let mut words = [0; 2 + MAX_ARITY];
        words[0] = u64::from(node.op.0) | u64::from(node.ty.0) << 16 | u64::from(repeats) << 32;
        words[1] = node.imm.cast_unsigned();
        Self(words)
    }

    /// `operand` identifies its shape if it folds, and otherwise its type.
    #[inline]
    pub fn set_operand(&mut self, position: usize, operand: u32, folds: bool, register_cost: Option<u16>) {
        let register_cost = register_cost.map_or(0, |cost| u64::from(cost) + 1);
        self.0[2 + position] = u64::from(operand) | u64::from(folds) << 32 | register_cost << 33;
    }
}

impl Hash for Shape {
    #[inline]
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.0.iter().for_each(|&word| hasher.write_u64(word));
    }
}

/// How far a try of a rule got.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Outcome {
    pub rule: RuleId,
    pub swaps: u8,
    pub fits: bool,
    pub cursor: u8,
}

#[derive(Clone, Copy, Debug)]
struct Entry {
    labels: u32,
    /// Rows of [`Memo::outcomes`].
    outcomes: Span,
    /// The entry of the same shape that this one displaced.
    other: Option<u32>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Memo {
    /// The address of the tables, and the CPU, that the entries are for.
    matcher: (usize, Features),
    latest: FxHashMap<Shape, Entry>,
    displaced: Vec<Entry>,
    outcomes: Vec<Outcome>,
    /// Where the outcomes of the next entry start.
    next_outcomes: u32,
}

fn identity(matcher: Matcher<'_>) -> (usize, Features) {
    (std::ptr::from_ref(matcher.tables).addr(), matcher.cpu)
}

impl Memo {
    /// The most entries of one shape that a look-up tries.
    const MAX_TRIED: usize = 8;

    #[inline]
    pub fn serves(&self, matcher: Matcher<'_>) -> bool {
        self.matcher == identity(matcher)
    }

    pub fn serve(&mut self, matcher: Matcher<'_>) {
        self.matcher = identity(matcher);
    }

    pub fn clear(&mut self) {
        self.latest.clear();
        self.displaced.clear();
        self.outcomes.clear();
        self.next_outcomes = 0;
    }

    /// Where the labels of a shape start, if it has some whose outcomes all recur.
    #[inline]
    pub fn find(&self, shape: &Shape, recurs: impl Fn(&Outcome) -> bool) -> Option<u32> {
        let entries =
            std::iter::successors(self.latest.get(shape), |entry| Some(&self.displaced[entry.other? as usize]));
        let valid = |entry: &&Entry| entry.outcomes.of(&self.outcomes).iter().all(&recurs);
        entries.take(Self::MAX_TRIED).find(valid).map(|entry| entry.labels)
    }

    /// The labels that are inserted next hold only where a try ends like this.
    pub fn depend_on(&mut self, outcome: Outcome) {
        self.outcomes.push(outcome);
    }

    pub fn insert(&mut self, shape: Shape, labels: u32) {
        let first = std::mem::replace(&mut self.next_outcomes, self.outcomes.len() as u32);
        let entry = Entry { labels, outcomes: Span(first, self.next_outcomes - first), other: None };
        let latest = self.latest.entry(shape).or_insert(entry);
        if latest.labels != labels {
            let other = Some(self.displaced.len() as u32);
            self.displaced.push(std::mem::replace(latest, Entry { other, ..entry }));
        }
    }
}
