//! Expressions: integers, types, table cells and the steps of an encoding.

use serde::Serialize;

use super::ast::{Name, Path};
use crate::source::Span;

/// An expression. Each place that takes one says which kinds make sense there.
#[derive(Clone, Debug, Serialize)]
pub struct Expr {
    /// Its root.
    pub kind: ExprKind,
    /// All of it.
    pub span: Span,
}

/// The root of an [`Expr`].
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum ExprKind {
    /// `42`, `0xff`, `0b101`. Hexadecimal and binary literals may use all 64 bits.
    Integer(i64),
    /// A number that no `i64` holds, as written: `1.5`, `99999999999999999999`.
    Number(String),
    /// `"text"`, with escapes as written.
    String(String),
    /// `W`, `dst`, `vec<T,W>`
    Path(Path),
    /// `log2(c)`, `vpadd{s}(dst, a, b)`
    Call(Name, Vec<Expr>),
    /// `dst.r32`
    View(Box<Expr>, Name),
    /// `dst = a`
    Tie(Box<Expr>, Box<Expr>),
    /// `[a + b * 4 + c]`
    Address(Box<Expr>),
    /// `-a`
    Unary(UnaryOp, Box<Expr>),
    /// `a + b`
    Binary(BinaryOp, Box<Expr>, Box<Expr>),
    /// `a ? b : c`
    Conditional(Box<Expr>, Box<Expr>, Box<Expr>),
    /// Rust or C++, as written.
    Opaque(String),
}

/// An operator with one operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum UnaryOp {
    /// `-`
    Neg,
    /// `!`
    Not,
    /// `~`
    Complement,
}

/// An operator with two operands. Precedence is C's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum BinaryOp {
    /// `*`
    Mul,
    /// `/`
    Div,
    /// `%`
    Rem,
    /// `+`
    Add,
    /// `-`
    Sub,
    /// `<<`
    Shl,
    /// `>>`
    Shr,
    /// `<`
    Lt,
    /// `<=`
    Le,
    /// `>`
    Gt,
    /// `>=`
    Ge,
    /// `==`
    Eq,
    /// `!=`
    Ne,
    /// `&`
    BitAnd,
    /// `^`
    BitXor,
    /// `|`
    BitOr,
    /// `&&`
    And,
    /// `||`
    Or,
}

impl Expr {
    /// The name, if the expression is only a name.
    pub fn as_name(&self) -> Option<&Name> {
        match &self.kind {
            ExprKind::Path(path) if path.args.is_empty() => Some(&path.name),
            _ => None,
        }
    }
}
