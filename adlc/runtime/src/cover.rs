//! Covers: trees of rules that reach down to registers. Equal covers have one number, and one [`Plan`].

use crate::matcher::Matcher;
use crate::plan::Plan;
use crate::planner::plan;
use crate::tables::RuleId;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// The number of a [`Cover`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct CoverId(pub u32);

impl CoverId {
    /// No cover: the value is taken from a register, or its label is still being worked out.
    pub const NONE: Self = Self(u32::MAX);
}

/// A rule as it lies on a node.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Cover {
    pub rule: RuleId,
    /// Bit `i` is set if the pattern's `i`th commutative operator has its operands exchanged.
    pub swaps: u8,
    /// One for each element of the pattern that binds a parameter.
    pub leaves: SmallVec<CoverId, 4>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Covers {
    covers: Vec<Cover>,
    numbers: FxHashMap<Cover, CoverId>,
    /// Only the covers that have been selected have one.
    plans: Vec<Option<Plan>>,
}

impl Covers {
    /// With room for what a first function needs.
    pub fn new() -> Self {
        let mut covers = Self { covers: Vec::with_capacity(200), plans: Vec::with_capacity(200), ..Self::default() };
        covers.numbers.reserve(200);
        covers
    }

    pub fn number(&mut self, cover: Cover) -> CoverId {
        *self.numbers.entry(cover).or_insert_with_key(|cover| {
            self.covers.push(cover.clone());
            self.plans.push(None);
            CoverId(self.covers.len() as u32 - 1)
        })
    }

    pub fn get(&self, id: CoverId) -> Option<&Cover> {
        self.covers.get(id.0 as usize)
    }

    #[inline]
    pub fn plan(&mut self, matcher: &Matcher<'_>, id: CoverId) -> Option<&Plan> {
        Some(self.plans.get_mut(id.0 as usize)?.get_or_insert_with(|| plan(matcher, &self.covers, id)))
    }
}
