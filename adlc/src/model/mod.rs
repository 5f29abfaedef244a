//! The resolved model: a description with its families expanded and its names turned into indices.

mod expr;
mod registers;
mod types;

pub use expr::{BinaryOp, Expr, UnaryOp};
pub use registers::{Register, RegisterClass, Registers};
pub use types::{Type, TypeId, Types};

/// What `effect(..)` declares for an operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize)]
pub enum Effect {
    /// `USE`: read.
    Use,
    /// `DEF`: written.
    Def,
    /// `USE_DEF`: read and written.
    UseDef,
    /// `KILL`: left with any value.
    Kill,
    /// `USE_KILL`: read, then left with any value.
    UseKill,
    /// `TEMP`: a scratch register, distinct from every input.
    Temp,
    /// `TEMP_DEF`: the result, distinct from every input.
    TempDef,
}
