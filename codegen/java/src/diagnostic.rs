//! What is wrong with a file, or why one method is not compiled.

use adlc_ir::Pos;

/// A message about one place in the source.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}:{}: {message}", pos.line, pos.column)]
pub struct Diagnostic {
    /// The line and the column in characters, each from 1.
    pub pos: Pos,
    /// One sentence, without the position.
    pub message: String,
}

impl Diagnostic {
    pub(crate) fn new(pos: Pos, message: impl Into<String>) -> Self {
        Self { pos, message: message.into() }
    }
}

/// Why checking stopped.
#[derive(Clone, Debug)]
pub(crate) enum Stop {
    /// The file is not Java.
    Error(Box<Diagnostic>),
    /// It may be Java, but this method is outside the subset.
    Unsupported(Box<Diagnostic>),
}

pub(crate) type Checked<T> = Result<T, Stop>;

#[cold]
pub(crate) fn error<T>(pos: Pos, message: impl Into<String>) -> Checked<T> {
    Err(Stop::Error(Box::new(Diagnostic::new(pos, message))))
}

#[cold]
pub(crate) fn unsupported<T>(pos: Pos, message: impl Into<String>) -> Checked<T> {
    Err(Stop::Unsupported(Box::new(Diagnostic::new(pos, message))))
}
