//! A structured loop IR with a builder, printer, verifier and interpreter.

mod builder;
mod clean;
pub mod eval;
mod function;
mod interpret;
mod node;
mod print;
mod signature;
mod simplify;
mod stmt;
mod types;
mod verify;

pub use builder::{Array, BuildError, BuildErrorKind, Builder, MAX_NESTING, MAX_SIZE, Var};
pub use function::{Function, Lanes};
pub use interpret::{Arg, InterpretError, Interpreter, Outcome};
pub use node::{Node, Value};
pub use signature::{Parameter, Prim, Signature};
pub use stmt::{Fault, FaultId, FaultKind, Label, LabelData, Pos, Region, Stmt, Values};
pub use types::{Op, Type};
pub use verify::VerifyError;
