//! Remembers the answers to questions about single operators, which a vectoriser asks by the hundred.

use crate::matcher::{Derivation, Matcher};
use crate::pipeline::{Pipeline, Timing};
use crate::tables::{MAX_ARITY, OpId, TypeId};
use rustc_hash::FxBuildHasher;
use std::hash::BuildHasher;
use std::sync::OnceLock;

const CHAINS: usize = 512;
const _: () = assert!(MAX_ARITY <= 4, "a question has 64 bits for the types of its operands");

/// The rest of a list of questions with their answers.
type Chain = OnceLock<Box<Link>>;

#[derive(Debug)]
struct Link {
    question: u128,
    answer: Option<Derivation>,
    next: Chain,
}

/// [`Matcher::cost`] and [`Matcher::timing`], remembered. Threads may share it.
#[derive(Debug)]
pub struct QueryCache<'a> {
    matcher: Matcher<'a>,
    chains: [Chain; CHAINS],
}

impl<'a> QueryCache<'a> {
    /// An empty cache.
    pub const fn new(matcher: Matcher<'a>) -> Self {
        Self { matcher, chains: [const { OnceLock::new() }; CHAINS] }
    }

    /// See [`Matcher::cost`].
    #[inline]
    pub fn cost(&self, op: OpId, ty: TypeId, operands: &[TypeId]) -> Option<u32> {
        self.answer(op, ty, operands).map(|derivation| derivation.cost)
    }

    /// See [`Matcher::timing`].
    pub fn timing(&self, pipeline: &Pipeline<'_>, op: OpId, ty: TypeId, operands: &[TypeId]) -> Option<Timing> {
        self.answer(op, ty, operands).map(|derivation| derivation.timing(&self.matcher, pipeline))
    }

    #[inline]
    fn answer(&self, op: OpId, ty: TypeId, operands: &[TypeId]) -> Option<&Derivation> {
        if operands.len() > MAX_ARITY {
            return None;
        }
        let root = (operands.len() as u64) << 32 | u64::from(op.0) << 16 | u64::from(ty.0);
        let types = operands.iter().fold(0, |types, operand| types << 16 | u64::from(operand.0));
        let question = u128::from(root) << 64 | u128::from(types);
        let mut chain = &self.chains[FxBuildHasher.hash_one(question) as usize % CHAINS];
        loop {
            let link = chain.get_or_init(|| {
                Box::new(Link { question, answer: self.matcher.derive(op, ty, operands), next: Chain::new() })
            });
            if link.question == question {
                return link.answer.as_ref();
            }
            chain = &link.next;
        }
    }
}
