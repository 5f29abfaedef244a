//! Integer expressions whose only unknowns are a rule's constant operands.

use serde::Serialize;

/// An integer expression. Parts that name no operand are already folded.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub enum Expr {
    /// A known value.
    Int(i64),
    /// The value of the constant operand with this index.
    Operand(usize),
    /// An operation on one value.
    Unary(UnaryOp, Box<Expr>),
    /// An operation on two values.
    Binary(BinaryOp, Box<Expr>, Box<Expr>),
    /// `condition ? then : otherwise`.
    Choice(Box<[Expr; 3]>),
}

/// An operation on one integer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
pub enum UnaryOp {
    /// `-x`
    Neg,
    /// `~x`
    BitNot,
    /// `!x`
    Not,
    /// `log2(x)`, rounded down, of the bits as an unsigned number.
    Log2,
}

/// C's operations on two integers. Comparisons give 0 or 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[allow(missing_docs)]
pub enum BinaryOp {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    Shl,
    Shr,
    BitAnd,
    BitOr,
    BitXor,
    And,
    Or,
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
}

impl UnaryOp {
    /// The result, wrapping, or `None` for the logarithm of zero.
    pub fn apply(self, x: i64) -> Option<i64> {
        Some(match self {
            Self::Neg => x.wrapping_neg(),
            Self::BitNot => !x,
            Self::Not => i64::from(x == 0),
            Self::Log2 => i64::from(x.cast_unsigned().checked_ilog2()?),
        })
    }
}

impl BinaryOp {
    /// The result, wrapping, or `None` for a division by zero or a shift count outside 0 to 63.
    pub fn apply(self, a: i64, b: i64) -> Option<i64> {
        Some(match self {
            Self::Add => a.wrapping_add(b),
            Self::Sub => a.wrapping_sub(b),
            Self::Mul => a.wrapping_mul(b),
            Self::Div => (b != 0).then(|| a.wrapping_div(b))?,
            Self::Rem => (b != 0).then(|| a.wrapping_rem(b))?,
            Self::Shl => a.checked_shl(b.try_into().ok()?)?,
            Self::Shr => a.checked_shr(b.try_into().ok()?)?,
            Self::BitAnd => a & b,
            Self::BitOr => a | b,
            Self::BitXor => a ^ b,
            Self::And => i64::from(a != 0 && b != 0),
            Self::Or => i64::from(a != 0 || b != 0),
            Self::Eq => i64::from(a == b),
            Self::Ne => i64::from(a != b),
            Self::Lt => i64::from(a < b),
            Self::Le => i64::from(a <= b),
            Self::Gt => i64::from(a > b),
            Self::Ge => i64::from(a >= b),
        })
    }
}

impl Expr {
    /// The value, given each constant operand's; `None` if an operation has none.
    pub fn evaluate(&self, operand: &impl Fn(usize) -> i64) -> Option<i64> {
        match self {
            Self::Int(value) => Some(*value),
            Self::Operand(index) => Some(operand(*index)),
            Self::Unary(op, x) => op.apply(x.evaluate(operand)?),
            Self::Binary(op, a, b) => op.apply(a.evaluate(operand)?, b.evaluate(operand)?),
            Self::Choice(parts) => parts[if parts[0].evaluate(operand)? != 0 { 1 } else { 2 }].evaluate(operand),
        }
    }
}
