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
type Chain<'a> = OnceLock<Box<Link<'a>>>;

#[derive(Debug)]
struct Link<'a> {
    question: u128,
    answer: Option<Derivation>,
    /// The answer's timing in the first pipeline that it was wanted for.
    timing: OnceLock<Box<(&'a Pipeline<'a>, Timing)>>,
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
        self.link(op, ty, operands)?.answer.as_ref().map(|derivation| derivation.cost)
    }

    /// See [`Matcher::timing`].
    #[inline]
    pub fn timing(&self, pipeline: &'a Pipeline<'a>, op: OpId, ty: TypeId, operands: &[TypeId]) -> Option<Timing> {
        let link = self.link(op, ty, operands)?;
        let derivation = link.answer.as_ref()?;
        let work_out = || derivation.timing(&self.matcher, pipeline);
        let (known, timing) = &**link.timing.get_or_init(|| Box::new((pipeline, work_out())));
        Some(if std::ptr::eq(*known, pipeline) { *timing } else { work_out() })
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
        let question = u128::from(root) << 64 | u128::from(types);
        let mut chain = &self.chains[FxBuildHasher.hash_one(question) as usize % CHAINS];
        loop {
            let link = chain.get().map_or_else(|| self.extend(chain, question, op, ty, operands), |link| link);
            if link.question == question {
                return Some(link);
            }
            chain = &link.next;
        }
    }

    /// The link that ends up in `chain`, which is another question's if another thread comes first.
    #[cold]
    fn extend<'c>(
        &self,
        chain: &'c Chain<'a>,
        question: u128,
        op: OpId,
        ty: TypeId,
        operands: &[TypeId],
    ) -> &'c Link<'a> {
        let answer = self.matcher.derive(op, ty, operands);
        chain.get_or_init(|| Box::new(Link { question, answer, timing: OnceLock::new(), next: Chain::new() }))
    }
}
