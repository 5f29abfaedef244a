//! The labeller's automaton, whose states and transitions are made when they are first needed.
//!
//! A node's labels follow from its [`Shape`]: its operator, its type and the states of its operands. A state is what
//! a user's rules can tell of a node. Its costs are counted from the node's cheapest label, so trees of any depth come
//! to few states. What a state does not tell is whether two nodes are one, and whether a test holds of an operator
//! with operands. So the few tries that asked are kept with the labels, and are repeated before those are used again.

use crate::cover::CoverId;
use crate::ir::Fold;
use crate::label::Tree;
use crate::matcher::Label;
use crate::tables::{MAX_ARITY, OpId, RuleId, Span, TypeId};
use rustc_hash::FxHashMap;
use std::hash::{Hash, Hasher};

/// How a node has one of its operands: the way in which it folds, and its state or else its type.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Use(u64);

impl Use {
    #[inline]
    pub fn register(ty: TypeId) -> Self {
        Self(ty.0.into())
    }

    #[inline]
    pub fn owned(state: u32) -> Self {
        Self(u64::from(state) | 1 << 32)
    }

    #[inline]
    pub fn shared(state: u32, register_cost: u16) -> Self {
        Self(u64::from(state) | 2 << 32 | u64::from(register_cost) << 48)
    }

    #[inline]
    pub fn fold(self) -> Fold {
        match self.0 >> 32 {
            0 => Fold::Register,
            1 => Fold::Owned,
            shared => Fold::Shared((shared >> 16) as u16),
        }
    }

    /// The type of an operand that does not fold.
    #[inline]
    pub fn register_type(self) -> TypeId {
        TypeId(self.0 as u16)
    }
}

/// A node's operator and type, and then its operands or, if it has none, its immediate.
#[derive(Clone, Copy, Debug, Eq)]
pub(crate) struct Shape([u64; 1 + MAX_ARITY]);

impl Shape {
    #[inline]
    pub fn of(tree: &Tree) -> Self {
        let [first, second, third, fourth] = tree.uses.map(|operand| operand.0);
        let first = if tree.arity == 0 { tree.imm.cast_unsigned() } else { first };
        Self([u64::from(tree.op.0) | u64::from(tree.ty.0) << 16, first, second, third, fourth])
    }
}

impl PartialEq for Shape {
    /// Word by word, since a vector load of words that have just been stored stalls.
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.0.iter().zip(&other.0).all(|(own, other)| own == other)
    }
}

impl Hash for Shape {
    #[inline]
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.0.iter().for_each(|&word| hasher.write_u64(word));
    }
}

/// What is known of the nodes of one shape.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Labelling {
    /// Where their labels start in [`Memo::labels`]. This is also their state, to most users.
    pub labels: u32,
    /// Their state to the users whose patterns reach into them.
    pub inner_state: u32,
    /// Has [`Labelling::bit`] of those users' operators.
    pub reached_by: u32,
    /// How they get into a register, or are performed.
    pub cover: CoverId,
}

impl Labelling {
    /// Operators that share a bit only make more states.
    #[inline]
    pub fn bit(user: OpId) -> u32 {
        1 << (u32::from(user.0) % u32::BITS)
    }

    #[inline]
    pub fn state_for(&self, user: OpId) -> u32 {
        if self.reached_by & Self::bit(user) == 0 { self.labels } else { self.inner_state }
    }
}

/// A try that fits every node of a shape, and that wins where it holds.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Condition {
    pub rule: RuleId,
    pub swaps: u8,
    pub holds: bool,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Transition {
    pub labelling: Labelling,
    /// The least cost of a node, less those of the operands that it owns.
    pub offset: i64,
    /// Rows of [`Memo::conditions`].
    pub conditions: Span,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Memo {
    /// Of each state. The first has only a cost, as users take nothing else from it.
    pub labels: Vec<Label>,
    pub conditions: Vec<Condition>,
    /// Each with the one before it of the same shape.
    transitions: Vec<(Transition, Option<u32>)>,
    latest: FxHashMap<Shape, u32>,
    states: FxHashMap<Box<[u32]>, u32>,
    /// For each state of a shared node with its least cost, a state that tells both.
    shared_states: FxHashMap<(u32, u32), u32>,
    /// How many states have no labels of their own. They are numbered downwards.
    derived: u32,
}

impl Memo {
    /// The most transitions of one shape that a look-up tries.
    const MAX_TRIED: usize = 8;
    /// The transitions and labels that are kept from one function to the next: a few megabytes.
    const MAX_KEPT: usize = 1 << 15;

    pub fn is_large(&self) -> bool {
        self.transitions.len() + self.conditions.len() + self.labels.len() / 4 > Self::MAX_KEPT
    }

    /// A transition of this shape whose conditions all end as they did.
    #[inline]
    pub fn find(&self, shape: &Shape, recurs: impl Fn(&Condition) -> bool) -> Option<&Transition> {
        let mut at = *self.latest.get(shape)?;
        for _ in 0..Self::MAX_TRIED {
            let (transition, earlier) = &self.transitions[at as usize];
            if transition.conditions.1 == 0 || transition.conditions.of(&self.conditions).iter().all(&recurs) {
                return Some(transition);
            }
            at = (*earlier)?;
        }
        None
    }

    pub fn insert(&mut self, shape: Shape, transition: Transition) {
        let earlier = self.latest.insert(shape, self.transitions.len() as u32);
        self.transitions.push((transition, earlier));
    }

    /// The state of these labels, whose costs are counted from `least`. It uses `words` for scratch.
    pub fn state(&mut self, ty: TypeId, labels: &[Label], least: u32, words: &mut Vec<u32>) -> u32 {
        let relative = |(slot, &label): (usize, &Label)| match label.exists() {
            true if slot == 0 => Label { cost: label.cost - least, ..Label::NONE },
            true => Label { cost: label.cost - least, ..label },
            false => label,
        };
        let labels = labels.iter().enumerate().map(relative);
        words.clear();
        words.push(ty.0.into());
        labels.clone().filter(Label::exists).for_each(|label| words.extend([label.cost, label.cover.0]));
        self.states.get(&words[..]).copied().unwrap_or_else(|| {
            let start = self.labels.len() as u32;
            self.labels.extend(labels);
            self.states.insert(words[..].into(), start);
            start
        })
    }

    /// The state that tells a node's own `state` and `fits`, which say how parts of patterns lie on it.
    pub fn inner_state(&mut self, state: u32, fits: &mut Vec<u32>) -> u32 {
        // No type has the first number.
        fits.splice(..0, [u32::MAX, state]);
        self.states.get(&fits[..]).copied().unwrap_or_else(|| {
            self.derived += 1;
            self.states.insert(fits[..].into(), self.derived.wrapping_neg());
            self.derived.wrapping_neg()
        })
    }

    /// Folding a shared node is weighed against a register, so its whole cost matters.
    #[inline]
    pub fn shared_state(&mut self, state: u32, least: u32) -> u32 {
        if least == 0 { state } else { self.costly_state(state, least) }
    }

    fn costly_state(&mut self, state: u32, least: u32) -> u32 {
        *self.shared_states.entry((state, least)).or_insert_with(|| {
            self.derived += 1;
            self.derived.wrapping_neg()
        })
    }
}
