//! A method after checking: names resolved, conversions explicit, constants folded, `switch` and enhanced `for` gone.

use adlc_ir::{Op, Pos, Prim};
use std::fmt;
use std::ops::{Index, Range};
use std::sync::Arc;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Ty {
    Void,
    Prim(Prim),
    Array(Prim),
}

impl Ty {
    pub const BOOLEAN: Ty = Ty::Prim(Prim::Bool);
    pub const INT: Ty = Ty::Prim(Prim::I32);

    pub fn number(self) -> Option<Prim> {
        match self {
            Ty::Prim(prim) if prim != Prim::Bool => Some(prim),
            _ => None,
        }
    }

    /// The type itself, or that of an array's elements.
    pub fn prim(self) -> Option<Prim> {
        match self {
            Ty::Void => None,
            Ty::Prim(prim) | Ty::Array(prim) => Some(prim),
        }
    }

    /// Whether a value converts without a cast.
    pub fn widens_to(self, wider: Ty) -> bool {
        self == wider
            || self.number().zip(wider.number()).is_some_and(|(from, to)| rank(from) < rank(to) && to != Prim::U16)
    }
}

fn rank(number: Prim) -> usize {
    number.bytes() + if number.is_float() { 8 } else { 0 }
}

/// The type in which an operator works on two numbers.
pub(crate) fn promoted(left: Prim, right: Prim) -> Prim {
    [left, right].into_iter().fold(Prim::I32, |widest, prim| if rank(prim) > rank(widest) { prim } else { widest })
}

/// Java's name for one of its eight primitive types.
pub fn type_name(prim: Prim) -> &'static str {
    match prim {
        Prim::Bool => "boolean",
        Prim::I8 => "byte",
        Prim::I16 => "short",
        Prim::U16 => "char",
        Prim::I32 => "int",
        Prim::I64 => "long",
        Prim::F32 => "float",
        Prim::F64 => "double",
        Prim::U8 | Prim::U32 | Prim::U64 => prim.name(),
    }
}

impl fmt::Display for Ty {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Ty::Void => out.write_str("void"),
            Ty::Prim(prim) => out.write_str(type_name(prim)),
            Ty::Array(prim) => write!(out, "{}[]", type_name(prim)),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Constant {
    pub prim: Prim,
    /// An integer's value, 0 or 1, or a float's bits.
    pub bits: i64,
}

impl Constant {
    pub const fn int(value: i32) -> Self {
        Self { prim: Prim::I32, bits: value as i64 }
    }

    pub const fn boolean(value: bool) -> Self {
        Self { prim: Prim::Bool, bits: value as i64 }
    }

    pub const fn float(value: f32) -> Self {
        Self { prim: Prim::F32, bits: value.to_bits() as i64 }
    }

    pub const fn double(value: f64) -> Self {
        Self { prim: Prim::F64, bits: value.to_bits() as i64 }
    }

    /// Whether this is an `int` or narrower, with a value that the narrow type holds.
    pub fn fits(self, narrow: Prim) -> bool {
        Ty::Prim(self.prim).widens_to(Ty::INT)
            && match narrow {
                Prim::I8 => i8::try_from(self.bits).is_ok(),
                Prim::I16 => i16::try_from(self.bits).is_ok(),
                Prim::U16 => u16::try_from(self.bits).is_ok(),
                _ => false,
            }
    }
}

/// A binary operator that evaluates both its operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Operator {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    And,
    Or,
    Xor,
    Shl,
    Sar,
    Shr,
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
}

impl Operator {
    pub fn spelled(text: &str) -> Option<Self> {
        Some(match text {
            "+" => Self::Add,
            "-" => Self::Sub,
            "*" => Self::Mul,
            "/" => Self::Div,
            "%" => Self::Rem,
            "&" => Self::And,
            "|" => Self::Or,
            "^" => Self::Xor,
            "<<" => Self::Shl,
            ">>" => Self::Sar,
            ">>>" => Self::Shr,
            "==" => Self::Eq,
            "!=" => Self::Ne,
            "<" => Self::Lt,
            "<=" => Self::Le,
            ">" => Self::Gt,
            ">=" => Self::Ge,
            _ => return None,
        })
    }

    pub fn compares(self) -> bool {
        matches!(self, Self::Eq | Self::Ne | Self::Lt | Self::Le | Self::Gt | Self::Ge)
    }

    pub fn divides(self) -> bool {
        matches!(self, Self::Div | Self::Rem)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct ExprId(pub u32);

#[derive(Clone, Copy, Debug)]
pub(crate) struct StmtId(pub u32);

/// A variable of one method. The parameters come first.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Local(pub u32);

/// The end of a loop or a labelled statement.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Exit(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Callee {
    /// A method of the same file.
    Own(u32),
    /// A method of `library.java`.
    Library(u32),
}

#[derive(Clone, Debug)]
pub(crate) struct Expr {
    pub kind: ExprKind,
    pub ty: Ty,
    pub pos: Pos,
    /// It neither reads memory, writes anything nor faults.
    pub is_pure: bool,
}

#[derive(Clone, Debug)]
pub(crate) enum ExprKind {
    /// One of Java's constant expressions.
    Const(Constant),
    /// A value known when compiling that Java's rules do not count as constant.
    Known(Constant),
    /// The elements of a `static final` array that nothing writes.
    Table(Arc<[i64]>),
    Local(Local),
    Length(ExprId),
    Element {
        array: ExprId,
        index: ExprId,
    },
    Convert(ExprId),
    /// Both operands have one type.
    Binary(Operator, ExprId, ExprId),
    /// An IR operator that works in its first operand's type.
    Primitive(Op, Range<u32>),
    /// `||` if `stops_on` is true, otherwise `&&`.
    ShortCircuit {
        stops_on: bool,
        left: ExprId,
        right: ExprId,
    },
    Conditional {
        test: ExprId,
        then: ExprId,
        otherwise: ExprId,
    },
    Assign {
        place: ExprId,
        value: ExprId,
    },
    /// `place op= operand`, worked out in the operand's type.
    Update {
        place: ExprId,
        operator: Operator,
        operand: ExprId,
        yields_old: bool,
    },
    Call(Callee, Range<u32>),
    /// Runs a statement, then reads the variable that it set.
    Switch {
        body: StmtId,
        result: Local,
    },
}

#[derive(Clone, Debug)]
pub(crate) struct Stmt {
    pub kind: StmtKind,
    pub pos: Pos,
}

#[derive(Clone, Debug)]
pub(crate) enum StmtKind {
    Expr(ExprId),
    Declare(Local, Option<ExprId>),
    Block(Range<u32>),
    If {
        test: ExprId,
        then: StmtId,
        otherwise: Option<StmtId>,
    },
    Loop(Loop),
    Labeled(Exit, StmtId),
    /// Also `continue`, which leaves a labelled statement around the loop's body.
    Break(Exit),
    /// A jump that the source does not spell out, and that may therefore be unreachable.
    Leave(Exit),
    Return(Option<ExprId>),
}

#[derive(Clone, Debug)]
pub(crate) struct Loop {
    pub exit: Exit,
    pub test: Option<ExprId>,
    pub tests_first: bool,
    pub body: StmtId,
    pub update: Option<StmtId>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct LocalData {
    pub ty: Ty,
    /// It is written after its declaration.
    pub is_assigned: bool,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Body {
    pub exprs: Vec<Expr>,
    /// The last is the whole body.
    pub stmts: Vec<Stmt>,
    pub arguments: Vec<ExprId>,
    pub blocks: Vec<StmtId>,
    pub locals: Vec<LocalData>,
    pub exits: u32,
    pub callees: Vec<Callee>,
}

impl Body {
    pub fn root(&self) -> StmtId {
        StmtId(self.stmts.len() as u32 - 1)
    }

    pub fn size(&self) -> u32 {
        (self.exprs.len() + self.stmts.len()) as u32
    }

    pub fn arguments(&self, list: &Range<u32>) -> &[ExprId] {
        &self.arguments[list.start as usize..list.end as usize]
    }

    pub fn block(&self, list: &Range<u32>) -> &[StmtId] {
        &self.blocks[list.start as usize..list.end as usize]
    }

    pub fn constant(&self, expr: ExprId) -> Option<Constant> {
        if let ExprKind::Const(constant) = self[expr].kind { Some(constant) } else { None }
    }

    pub fn known(&self, expr: ExprId) -> Option<Constant> {
        if let ExprKind::Const(value) | ExprKind::Known(value) = self[expr].kind { Some(value) } else { None }
    }
}

impl Index<ExprId> for Body {
    type Output = Expr;

    fn index(&self, id: ExprId) -> &Expr {
        &self.exprs[id.0 as usize]
    }
}

impl Index<StmtId> for Body {
    type Output = Stmt;

    fn index(&self, id: StmtId) -> &Stmt {
        &self.stmts[id.0 as usize]
    }
}
