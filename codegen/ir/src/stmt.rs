//! Statements: the control flow and the order of memory accesses.

use std::fmt;

use smallvec::SmallVec;

use crate::node::{Value, arena_id};

arena_id! {
    /// The target of jumps: a block's end or a loop's start.
    Label, "L"
}
arena_id! {
    /// A list of statements.
    Region, "r"
}
arena_id! {
    /// A [`Fault`] of a function.
    FaultId, "fault"
}

/// A label's parameters, or the arguments for them.
pub type Values = SmallVec<Value, 4>;

/// One step of a region.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Stmt {
    /// Performs a load or store. A loaded value is in scope to the end of the region.
    ///
    /// For a pure value, asks that it be computed here.
    Eval(Value),
    /// Ends the function with a fault unless a condition holds.
    Check {
        /// The condition. For an index it is `LtU(index, length)`.
        ok: Value,
        /// What to report.
        fault: FaultId,
    },
    /// Runs one of two regions, either of which may fall through.
    If {
        /// The condition.
        cond: Value,
        /// Runs when it holds.
        then: Region,
        /// Runs when it does not.
        otherwise: Region,
    },
    /// A region that a jump to `label` leaves. The label's parameters are in scope after the block.
    Block {
        /// Names the end of the block.
        label: Label,
        /// May fall through only if the label has no parameters.
        body: Region,
    },
    /// A region that a jump to `label` repeats. The label's parameters are in scope in the body.
    Loop {
        /// Names the start of the body.
        label: Label,
        /// The parameters' values on entry.
        inits: Values,
        /// Never falls through.
        body: Region,
    },
    /// Leaves an enclosing block or repeats an enclosing loop.
    Jump {
        /// The block or loop.
        label: Label,
        /// The new values of its parameters.
        args: Values,
    },
    /// Ends the function. The value has the result's [`Prim::memory_type`](crate::Prim::memory_type).
    Return(Option<Value>),
}

impl Stmt {
    /// The values that the statement itself uses, without those of nested regions or of a fault.
    #[inline]
    pub fn operands(&self) -> &[Value] {
        match self {
            Stmt::Eval(value) | Stmt::Check { ok: value, .. } | Stmt::If { cond: value, .. } => {
                std::slice::from_ref(value)
            }
            Stmt::Loop { inits: values, .. } | Stmt::Jump { args: values, .. } => values,
            Stmt::Return(value) => value.as_slice(),
            Stmt::Block { .. } => &[],
        }
    }

    /// The regions nested directly in the statement.
    #[inline]
    pub fn regions(&self) -> impl DoubleEndedIterator<Item = Region> + use<> {
        let (first, second) = match *self {
            Stmt::If { then, otherwise, .. } => (Some(then), Some(otherwise)),
            Stmt::Block { body, .. } | Stmt::Loop { body, .. } => (Some(body), None),
            _ => (None, None),
        };
        first.into_iter().chain(second)
    }
}

/// What a function knows of a [`Label`].
#[derive(Clone, Debug, Default)]
pub struct LabelData {
    /// The `Param` nodes that jumps give values to.
    pub params: Values,
    /// For a loop, that it is rarely entered; for a block, that the code after it is rarely reached.
    pub cold: bool,
    /// For a block, that its body after its leading conditional jumps is laid out past the function's main path,
    /// although it is hot. Taking those jumps then costs nothing.
    pub aside: bool,
    /// For a loop, that it makes too few trips to repay aligning it.
    pub brief: bool,
    /// Where the source has the loop or block.
    pub pos: Pos,
}

/// A reason for which a function stops early.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fault {
    /// What went wrong.
    pub kind: FaultKind,
    /// Where the source has the access or division.
    pub pos: Pos,
}

/// What a failed [`Stmt::Check`] means.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FaultKind {
    /// An index is negative, or not below the array's length.
    OutOfBounds {
        /// The array's address, which [`Function::array_name`](crate::Function::array_name) names.
        array: Value,
        /// The `i32` index.
        index: Value,
    },
    /// An integer is divided by zero.
    DivideByZero,
}

impl FaultKind {
    /// What the compiled function returns for this fault.
    pub const fn status(self) -> i32 {
        match self {
            FaultKind::OutOfBounds { .. } => 1,
            FaultKind::DivideByZero => 2,
        }
    }
}

/// A place in the source, counted from 1. Line 0 is nowhere.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Pos {
    /// The line.
    pub line: u32,
    /// The column.
    pub column: u32,
}

impl fmt::Display for Pos {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}:{}", self.line, self.column)
    }
}
