//! What a compilation gives back.

use adlc_arch::Target;
use adlc_ir::{Pos, Signature};

use crate::loops::Remark;
use crate::{Entry, Listing, Phase, Trap};

/// One function as machine code, ready for an [`ObjectFile`](crate::ObjectFile) or an
/// [`Executable`](crate::Executable).
#[derive(Clone)]
pub struct Compiled {
    /// The function's name, which is its symbol in an object file.
    pub name: String,
    /// Its parameters and result.
    pub signature: Signature,
    /// What the vectoriser decided about each loop, and why.
    pub remarks: Vec<Remark>,
    /// The annotated assembly, if [`Options::listing`](crate::Options::listing) asked for it.
    pub listing: Option<Listing>,
    /// The pipeline model's prediction for each hot innermost loop, if a listing was asked for.
    pub loops: Vec<LoopEstimate>,
    /// The traces that [`Options::trace`](crate::Options::trace) asked for.
    pub traces: Vec<Trace>,
    pub(crate) bytes: Vec<u8>,
    pub(crate) code_size: usize,
    pub(crate) entry: Entry,
    pub(crate) target: Target,
    /// The faults by the number that packed code returns.
    pub(crate) faults: Vec<Trap>,
}

impl Compiled {
    /// The alignment that [`bytes`](Self::bytes) needs in memory.
    pub const ALIGNMENT: usize = 64;

    /// The position-independent image: the instructions, entered at the first, then their constants.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The estimate of the part of the source loop at `pos` that does the most in an iteration.
    pub fn main_loop(&self, pos: Pos) -> Option<&LoopEstimate> {
        let parts = self.loops.iter().filter(|estimate| estimate.pos == pos);
        parts.rev().max_by_key(|estimate| (estimate.bytes_moved, estimate.instructions))
    }

    /// The instructions without the constants.
    pub fn code(&self) -> &[u8] {
        &self.bytes[..self.code_size]
    }
}

/// The pipeline model's bound and estimate for one innermost loop.
#[derive(Clone, Debug, PartialEq)]
pub struct LoopEstimate {
    /// The source loop. A vectorised loop has several estimates.
    pub pos: Pos,
    /// The loop's label in the listing.
    pub label: String,
    /// The instructions that every iteration runs.
    pub instructions: u32,
    /// The bytes that one iteration loads and stores.
    pub bytes_moved: u32,
    /// The least number of cycles that one iteration takes.
    pub cycles: f32,
    /// The unit or recurrence that sets that bound.
    pub bottleneck: String,
    /// The cycles that one iteration is likely to take, with its data in the first-level cache.
    pub expected_cycles: f32,
}

/// What one phase did, for people to read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Trace {
    /// The phase.
    pub phase: Phase,
    /// Its account, in whole lines.
    pub text: String,
}

/// Why a function could not be compiled, written or loaded.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The function breaks a rule of the IR.
    #[error("`{function}` is not valid IR: {reason}")]
    InvalidIr {
        /// The function's name.
        function: String,
        /// The rule that it breaks.
        reason: String,
    },
    /// The description has no rule for a node.
    #[error("{}:{}: no rule of this target covers {node}", pos.line, pos.column)]
    NoRule {
        /// The operator with its types.
        node: String,
        /// Where it came from.
        pos: Pos,
    },
    /// A later phase refused what an earlier one made. This is a bug in the compiler or in the description.
    #[error("internal error in `{function}`: {reason}")]
    Internal {
        /// The function's name.
        function: String,
        /// What went wrong.
        reason: String,
    },
    /// Two functions of one object file have the same name.
    #[error("two functions would share the symbol `{0}`")]
    DuplicateSymbol(String),
    /// A function's name is empty or holds a NUL.
    #[error("{0:?} cannot be a symbol")]
    InvalidSymbol(String),
    /// The code was compiled for the other [`Entry`].
    #[error("`{function}` must be compiled with `Entry::{needed:?}` for this use")]
    WrongEntry {
        /// The function's name.
        function: String,
        /// The entry that this use needs.
        needed: Entry,
    },
    /// The object file could not be laid out.
    #[error("cannot write the object file: {0}")]
    Object(String),
    /// This host cannot run the code.
    #[error("this host cannot run the code: {0}")]
    Host(String),
    /// The operating system refused memory for the code.
    #[error("cannot map executable memory: {0}")]
    Map(#[source] std::io::Error),
}
