//! The sizes past which input is refused. [`adlc_ir::MAX_NESTING`] and [`adlc_ir::MAX_SIZE`] hold too.

/// Bytes in one file.
pub const SOURCE_BYTES: usize = 16 << 20;

/// Levels of expressions, statements and constants inside one another.
pub const NESTING: u32 = 1000;

/// Levels of classes inside one another.
pub const CLASS_NESTING: u32 = 100;

/// Levels of calls inside one another.
pub const INLINING_DEPTH: usize = 100;

/// Expressions and statements in one method, after inlining.
pub const METHOD_SIZE: u32 = 200_000;

/// Parameters of one method: the JVM's own limit.
pub const PARAMETERS: usize = 255;

/// Methods of one name in one class.
pub const OVERLOADS: usize = 255;

/// Runs one level of a recursion, on a new stack segment if this one is nearly full.
pub(crate) fn with_stack<T>(level: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(128 << 10, 2 << 20, level)
}
