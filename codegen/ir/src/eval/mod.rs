//! The meaning of every pure operator, on scalars, vectors and masks.
//!
//! The interpreter, the constant folder and the hardware tests of the rules all answer to this module.
//!
//! ```
//! use adlc_ir::eval::{Datum, evaluate};
//! use adlc_ir::{Op, Type};
//!
//! let bytes = Type::vector(Type::I8, 16);
//! let hundreds = Datum::from_lanes(bytes, |_| 100);
//! let sum = evaluate(Op::AddSat, bytes, 0, &[hundreds, hundreds]).unwrap();
//! assert_eq!(sum.lane(3), 127);
//! ```

mod datum;
mod domain;
mod lane;
mod moves;
mod vector;

pub use datum::Datum;
pub use domain::{constrain, in_domain};
pub use lane::scalar;

use crate::{Op, Type};

/// Applies `op` to well-typed operands, for a result of type `ty`. `imm` is the node's, which only `Const` and
/// `Element` use.
///
/// Returns `None` for operators that depend on more than that: the other leaves, and memory accesses. Outside an
/// operator's domain the result is some value of the type.
pub fn evaluate(op: Op, ty: Type, imm: i64, args: &[Datum]) -> Option<Datum> {
    Some(match op {
        Op::Literal | Op::Data | Op::Argument | Op::Length | Op::Param => return None,
        Op::Load | Op::Store | Op::LoadMasked | Op::StoreMasked | Op::ReadData => return None,
        Op::Const => Datum::scalar(ty, imm),
        Op::Element => Datum::scalar(ty, args[0].imm().wrapping_add(args[1].imm() << imm)),
        _ => moves::evaluate(op, ty, args).unwrap_or_else(|| vector::evaluate(op, ty, args)),
    })
}

#[cfg(test)]
mod tests;
