//! Remembers the answers to questions about single operators, which a vectoriser asks by the hundred.

use crate::matcher::Matcher;
use crate::pipeline::{Pipeline, Timing};
use crate::tables::{MAX_ARITY, OpId, TypeId};
use rustc_hash::FxBuildHasher;
use std::hash::BuildHasher;
use std::sync::OnceLock;

const CHAINS: usize = 512;
const _: () = assert!(MAX_ARITY <= 4, "a question has 64 bits for the types of its operands");

/// The operator, the type and the number of operands; and the types of the operands.
type Question = (u64, u64);

/// The rest of a list of questions with their answers.
type Chain<'a> = OnceLock<Link<'a>>;

/// What is asked for most lies in the table itself, so that an answer takes one cache line.
#[derive(Debug)]
struct Link<'a> {
    question: Question,
    cost: Option<u32>,
    rest: Box<Rest<'a>>,
}

#[derive(Debug, Default)]
struct Rest<'a> {
    /// The timing in the first pipeline that it was wanted for.
    timing: OnceLock<(&'a Pipeline<'a>, Option<Timing>)>,
    next: Chain<'a>,
}

/// [`Matcher::cost`] and [`Matcher::timing`], remembered. Threads may share it.
#[derive(Debug)]
pub struct QueryCache<'a> {
    matcher: Matcher<'a>,
    chains: [Chain<'a>; CHAINS],
}

impl<'a> QueryCache<'a> {
    /// An empty cache.
    pub const fn new(matcher: Matcher<'a>) -> Self {
        Self { matcher, chains: [const { OnceLock::new() }; CHAINS] }
    }

    /// See [`Matcher::cost`].
    #[inline]
    pub fn cost(&self, op: OpId, ty: TypeId, operands: &[TypeId]) -> Option<u32> {
        self.link(op, ty, operands)?.cost
    }

    /// See [`Matcher::timing`].
    #[inline]
    pub fn timing(&self, pipeline: &'a Pipeline<'a>, op: OpId, ty: TypeId, operands: &[TypeId]) -> Option<Timing> {
        let work_out = || self.matcher.timing(pipeline, op, ty, operands);
        let (known, timing) = self.link(op, ty, operands)?.rest.timing.get_or_init(|| (pipeline, work_out()));
        if std::ptr::eq(*known, pipeline) { *timing } else { work_out() }
    }

    /// `None` if no operator has so many operands.
    #[inline(always)]
    fn link(&self, op: OpId, ty: TypeId, operands: &[TypeId]) -> Option<&Link<'a>> {
        if operands.len() > MAX_ARITY {
            return None;
        }
        let root = (operands.len() as u64) << 32 | u64::from(op.0) << 16 | u64::from(ty.0);
        let types =
            (0..MAX_ARITY).fold(0, |types, at| types | operands.get(at).map_or(0, |ty| u64::from(ty.0)) << (16 * at));
        let question = (root, types);
        let mut chain = &self.chains[FxBuildHasher.hash_one(question) as usize % CHAINS];
        loop {
            let link = chain.get().unwrap_or_else(|| self.extend(chain, question, op, ty, operands));
            if link.question == question {
                return Some(link);
            }
            chain = &link.rest.next;
        }
    }

    /// The link that ends up in `chain`, which is another question's if another thread comes first.
    #[cold]
    fn extend<'c>(
        &self,
        chain: &'c Chain<'a>,
        question: Question,
        op: OpId,
        ty: TypeId,
        operands: &[TypeId],
    ) -> &'c Link<'a> {
        chain.get_or_init(|| Link { question, cost: self.matcher.cost(op, ty, operands), rest: Box::default() })
    }
}
