//! What can go wrong in making a kernel, and in calling one.

use std::fmt;

use adlc_arch::CpuError;
use adlc_ir::Pos;

use super::{ArgType, MAX_SLICE_LENGTH};

/// The place that built an operation: in Rust source, or wherever
/// [`Builder::set_pos`](crate::dynamic::Builder::set_pos) said.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Location {
    /// The Rust file, or `None` for a position that was set.
    pub file: Option<&'static str>,
    /// The line and column.
    pub pos: Pos,
}

impl fmt::Display for Location {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.file {
            Some(file) => write!(out, "{file}:{}", self.pos),
            None => self.pos.fmt(out),
        }
    }
}

/// Why a kernel could not be made.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum BuildError {
    /// The builder was misused, or the kernel is too large. This is the first such place.
    #[error("{location}: {message}")]
    Invalid {
        /// Where.
        location: Location,
        /// What is wrong.
        message: String,
    },
    /// This host has no CPU to compile for.
    #[error(transparent)]
    Cpu(#[from] CpuError),
    /// The code could not be generated, or cannot run on this host.
    #[error(transparent)]
    Compile(#[from] crate::Error),
}

/// Why a call was refused, or stopped early. After a fault, every earlier store is done and no later one.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum CallError {
    /// A fault: an index was negative or too great.
    #[error("{location}: index {index} is out of bounds for `{array}`")]
    OutOfBounds {
        /// The parameter's name, or `table` for a constant table.
        array: String,
        /// The index.
        index: i32,
        /// The load or store.
        location: Location,
    },
    /// A fault: an integer was divided by zero.
    #[error("{location}: division by zero")]
    DivideByZero {
        /// The division or remainder.
        location: Location,
    },
    /// A slice is longer than [`MAX_SLICE_LENGTH`].
    #[error("`{array}` has {length} elements, and a kernel takes at most {MAX_SLICE_LENGTH}")]
    TooLong {
        /// The parameter's name.
        array: String,
        /// The slice's length.
        length: usize,
    },
    /// A dynamic call has too few or too many arguments.
    #[error("the kernel takes {expected} arguments, not {given}")]
    ArgumentCount {
        /// The number of parameters.
        expected: usize,
        /// The number of arguments.
        given: usize,
    },
    /// An argument of a dynamic call has the wrong type.
    #[error("`{parameter}` must be {expected}, not {given}")]
    ArgumentType {
        /// The parameter's name.
        parameter: String,
        /// Its type.
        expected: ArgType,
        /// The argument's type.
        given: ArgType,
    },
}
