//! The labeller's automaton, whose states and transitions are made when they are first needed.
//!
//! A node's labels follow from its [`Shape`]: its operator, its type and the states of its operands. A state is what
//! a user's rules can tell of a node. Its costs are counted from the node's cheapest label, so trees of any depth come
//! to few states. What a state does not tell is whether two nodes are one, and whether a test holds of an operator
//! with operands. So the few tries that asked are kept with the labels, and are repeated before those are used again.

use crate::cover::CoverId;
use crate::ir::Fold;
use crate::matcher::Label;
use crate::tables::{OpId, RuleId, Span, TypeId};
use rustc_hash::FxHashMap;

/// A node's operator and type, and how it has each operand. It is packed so that it is built and compared in registers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Shape {
    /// The operator, the type, and two bits for each operand's kind of [`Fold`].
    head: u64,
    /// Each operand's state if it folds, and otherwise its type. A node without operands has its immediate here.
    states: (u64, u64),
    /// What each shared operand costs in a register.
    register_costs: u64,
}

impl Shape {
    #[inline]
    pub fn new(op: OpId, ty: TypeId) -> Self {
        Self { head: u64::from(op.0) | u64::from(ty.0) << 16, ..Self::default() }
    }

    #[inline]
    pub fn set_immediate(&mut self, imm: i64) {
        self.states.0 = imm.cast_unsigned();
    }

    #[inline(always)]
    pub fn set_operand(&mut self, position: u8, fold: Fold, state: u32) {
        let (kind, register_cost) = match fold {
            Fold::Register => (0, 0),
            Fold::Owned => (1, 0),
            Fold::Shared(cost) => (2, cost),
        };
        let state = u64::from(state) << (position % 2 * 32);
        if position < 2 {
            self.states.0 |= state
        } else {
            self.states.1 |= state
        }
        self.head |= kind << (32 + 2 * position);
        self.register_costs |= u64::from(register_cost) << (16 * position);
    }

    #[inline]
    pub fn fold(&self, position: u8) -> Fold {
        match self.head >> (32 + 2 * position) & 3 {
            0 => Fold::Register,
            1 => Fold::Owned,
            _ => Fold::Shared((self.register_costs >> (16 * position)) as u16),
        }
    }

    /// The type of an operand that does not fold.
    #[inline]
    pub fn register_type(&self, position: u8) -> TypeId {
        let pair = if position < 2 { self.states.0 } else { self.states.1 };
        TypeId((pair >> (position % 2 * 32)) as u16)
    }
}

/// What is known of the nodes of one shape.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Labelling {
    /// Where their labels start in [`Memo::labels`]. This is also their state, to most users.
    pub labels: u32,
    /// Their state to the users whose patterns reach into them, or [`Labelling::UNEXAMINED`].
    pub inner_state: u32,
    /// Has [`Labelling::bit`] of those users' operators, and of more while unexamined.
    pub reached_by: u32,
    /// How they get into a register, or are performed, and what that costs beyond their cheapest label.
    pub cover: CoverId,
    pub cost: u32,
}

impl Labelling {
    /// Most nodes never have a user that could reach into them, so their inner state is made on demand.
    pub const UNEXAMINED: u32 = 1 << 31;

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

/// With its shape, it fills one cache line.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Transition {
    pub labelling: Labelling,
    /// The least cost of a node, less those of the operands that it owns.
    pub offset: i64,
    /// Its row of [`Memo::provisos`], or [`NO_PROVISO`].
    proviso: u32,
}

/// That of a transition that holds of every node of its shape.
const NO_PROVISO: u32 = u32::MAX;

/// When a transition holds.
#[derive(Clone, Copy, Debug)]
struct Proviso {
    /// Rows of [`Memo::conditions`].
    conditions: Span,
    /// The transition to try if those end otherwise.
    earlier: Option<Transition>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Memo {
    /// Of each state. The first has only a cost, as users take nothing else from it.
    pub labels: Vec<Label>,
    pub conditions: Vec<Condition>,
    provisos: Vec<Proviso>,
    transitions: FxHashMap<Shape, Transition>,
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

    /// With room for what a first function needs.
    pub fn new() -> Self {
        let mut memo = Self::default();
        memo.transitions.reserve(100);
        memo.states.reserve(100);
        memo.labels.reserve(1000);
        memo
    }

    pub fn is_large(&self) -> bool {
        self.transitions.len() + self.conditions.len() + self.labels.len() / 4 > Self::MAX_KEPT
    }

    /// A transition of this shape whose conditions all end as they did.
    #[inline]
    pub fn find(&self, shape: &Shape, recurs: impl Fn(&Condition) -> bool) -> Option<&Transition> {
        let mut transition = self.transitions.get(shape)?;
        for _ in 0..Self::MAX_TRIED {
            match self.provisos.get(transition.proviso as usize) {
                Some(proviso) if !proviso.conditions.of(&self.conditions).iter().all(&recurs) => {
                    transition = proviso.earlier.as_ref()?;
                }
                _ => return Some(transition),
            }
        }
        None
    }

    /// Adds a transition that holds where the conditions from `first` on end as they did.
    pub fn insert(&mut self, shape: Shape, labelling: Labelling, offset: i64, first: usize) {
        let conditions = Span(first as u32, (self.conditions.len() - first) as u32);
        let proviso = if conditions.1 == 0 { NO_PROVISO } else { self.provisos.len() as u32 };
        let earlier = self.transitions.insert(shape, Transition { labelling, offset, proviso });
        if conditions.1 > 0 {
            self.provisos.push(Proviso { conditions, earlier });
        }
    }

    /// Replaces the labelling of a shape, if it holds of all its nodes.
    pub fn refine(&mut self, shape: &Shape, labelling: Labelling) {
        if let Some(transition) = self.transitions.get_mut(shape).filter(|known| known.proviso == NO_PROVISO) {
            transition.labelling = labelling;
        }
    }

    /// The state of these labels, whose costs are counted from `least`. It uses `words` for scratch.
    pub fn state(&mut self, ty: TypeId, labels: &[Label], least: u32, words: &mut Vec<u32>) -> u32 {
        words.clear();
        words.push(ty.0.into());
        for (slot, label) in labels.iter().enumerate().filter(|(_, label)| label.exists()) {
            words.extend([label.cost - least, if slot == 0 { CoverId::NONE.0 } else { label.cover.0 }]);
        }
        self.states.get(&words[..]).copied().unwrap_or_else(|| {
            let start = self.labels.len();
            self.labels.extend_from_slice(labels);
            self.labels[start] = Label { cost: labels[0].cost, ..Label::NONE };
            self.labels[start..].iter_mut().filter(|label| label.exists()).for_each(|label| label.cost -= least);
            self.states.insert(words[..].into(), start as u32);
            start as u32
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
