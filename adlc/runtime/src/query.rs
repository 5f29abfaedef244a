//! Remembers the answers to questions about single operators, which a vectoriser asks by the hundred.

use crate::matcher::{Derivation, Matcher};
use crate::pipeline::{Pipeline, Timing};
use crate::tables::{MAX_ARITY, OpId, TypeId};
use rustc_hash::FxBuildHasher;
use std::hash::BuildHasher;
use std::sync::OnceLock;

const PAGES: usize = 64;
const PAGE_SLOTS: usize = 32;

type Page = [OnceLock<(u128, Option<Derivation>)>; PAGE_SLOTS];

/// [`Matcher::cost`] and [`Matcher::timing`], remembered. Threads may share it. It has room for 2,048 answers, in
/// pages that are made when first used, and works out any further ones each time.
#[derive(Debug)]
pub struct QueryCache<'a> {
    matcher: Matcher<'a>,
    pages: [OnceLock<Box<Page>>; PAGES],
}

impl<'a> QueryCache<'a> {
    /// An empty cache.
    pub const fn new(matcher: Matcher<'a>) -> Self {
        Self { matcher, pages: [const { OnceLock::new() }; PAGES] }
    }

    /// See [`Matcher::cost`].
    #[inline]
    pub fn cost(&self, op: OpId, ty: TypeId, operands: &[TypeId]) -> Option<u32> {
        match self.answer(op, ty, operands) {
            Some(answer) => answer.as_ref().map(|derivation| derivation.cost),
            None => self.matcher.cost(op, ty, operands),
        }
    }

    /// See [`Matcher::timing`].
    pub fn timing(&self, pipeline: &Pipeline<'_>, op: OpId, ty: TypeId, operands: &[TypeId]) -> Option<Timing> {
        match self.answer(op, ty, operands) {
            Some(answer) => answer.as_ref().map(|derivation| derivation.timing(&self.matcher, pipeline)),
            None => self.matcher.timing(pipeline, op, ty, operands),
        }
    }

    /// `None` if the question's page is full of others.
    #[inline]
    fn answer(&self, op: OpId, ty: TypeId, operands: &[TypeId]) -> Option<&Option<Derivation>> {
        if operands.len() > MAX_ARITY {
            return None;
        }
        // The leading 1 tells the number of operands.
        let root = 1 << 32 | u128::from(op.0) << 16 | u128::from(ty.0);
        let key = operands.iter().fold(root, |key, operand| key << 16 | u128::from(operand.0));
        let hash = FxBuildHasher.hash_one(key) as usize;
        let page = self.pages[hash % PAGES].get_or_init(Box::default);
        let slots = (0..PAGE_SLOTS).map(|step| &page[(hash / PAGES + step) % PAGE_SLOTS]);
        let mut filled = slots.map(|slot| slot.get_or_init(|| (key, self.matcher.derive(op, ty, operands))));
        filled.find(|slot| slot.0 == key).map(|slot| &slot.1)
    }
}
