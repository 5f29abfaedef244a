//! The boundary between the generator, which knows no target, and a target's instruction encodings.
//!
//! For each expanded rule, and each `|` alternative of its `ins_encode`, the generator makes a [`Request`]. The
//! [`Backend`] answers with what the instructions need and do, and keeps the encoding itself in its own tables.

mod generic;

pub use generic::Generic;
use proc_macro2::TokenStream;

use crate::model::{Effect, Expr, RegisterClass, Registers, TypeId, Types};

/// Binds `ins_encode` sequences to a target's instructions.
pub trait Backend {
    /// The CPU features that `has(..)` and `features(..)` may name, or `None` if any name will do.
    fn feature_names(&self) -> Option<Vec<String>>;

    /// Binds one sequence to concrete operands. Several bindings are in order of preference: a CPU uses the first
    /// whose features it has.
    fn bind(&mut self, request: &Request<'_>) -> Result<Vec<Binding>, Refusal>;

    /// The Rust items that hold every encoding bound so far. `features` gives each feature's bit in the tables.
    fn tables(&self, features: &[String]) -> TokenStream;
}

/// One alternative of one expanded rule.
#[derive(Clone, Copy, Debug)]
pub struct Request<'a> {
    /// The description's types.
    pub types: &'a Types,
    /// The description's registers and classes.
    pub registers: &'a Registers,
    /// The rule's operands, in the order that the matcher reports them. Steps name them by index.
    pub operands: &'a [Operand],
    /// The instructions, in order. Never empty.
    pub steps: &'a [Step],
}

impl Request<'_> {
    /// The class of a register operand.
    pub fn class_of(&self, operand: usize) -> Option<&RegisterClass> {
        match self.operands[operand].kind {
            OperandKind::Register { class, .. } => Some(&self.registers.classes[class]),
            _ => None,
        }
    }
}

/// An operand of an expanded rule.
#[derive(Clone, Debug, PartialEq, Eq, Hash, serde::Serialize)]
pub struct Operand {
    /// Its name in the `instruct`.
    pub name: String,
    /// What stands for it in an instruction.
    pub kind: OperandKind,
    /// What the pattern does with it.
    pub role: Role,
    /// What `effect(..)` declares for it.
    pub effect: Option<Effect>,
}

/// What a rule's pattern does with an operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize)]
pub enum Role {
    /// The target of `Set`.
    Result,
    /// A leaf of the pattern.
    Input,
    /// Not in the pattern: a temporary, a clobbered register or a label.
    Extra,
}

/// What stands for an operand in an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize)]
pub enum OperandKind {
    /// A register.
    Register {
        /// An index into [`Registers::classes`].
        class: usize,
        /// The type of its value.
        ty: TypeId,
    },
    /// An integer known when the rule is selected.
    Constant {
        /// The type of the constant node.
        ty: TypeId,
        /// The least value that the operand accepts.
        min: i64,
        /// The greatest value that the operand accepts.
        max: i64,
    },
    /// A memory operand.
    Memory(Access),
    /// A branch target (`LABEL_INTER`).
    Label,
}

/// What a rule's pattern does with a memory operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize)]
pub enum Access {
    /// Only computes the address.
    Address,
    /// Reads a value of this type, at any alignment.
    Read(TypeId),
    /// Writes a value of this type, at any alignment.
    Write(TypeId),
    /// Reads one value of this scalar type for all lanes (`BROADCAST_INTER`).
    Broadcast(TypeId),
    /// Reads a constant of this type, aligned to its size, from the constant pool (`POOL_INTER`).
    Pool(TypeId),
}

/// One instruction of a sequence.
#[derive(Clone, Debug, PartialEq, Eq, Hash, serde::Serialize)]
pub struct Step {
    /// The mnemonic as written, after substitution.
    pub mnemonic: String,
    /// The arguments as written. A variant's additions, such as `mask(k)`, come last.
    pub args: Vec<Arg>,
}

/// An argument of an instruction. Operands are indices into [`Request::operands`].
#[derive(Clone, Debug, PartialEq, Eq, Hash, serde::Serialize)]
pub enum Arg {
    /// A register, memory or label operand: `a`, `a.r32`, `dst = a`.
    Operand {
        /// Which operand.
        operand: usize,
        /// The name after the dot.
        view: Option<String>,
        /// The input that must be in the same register.
        tied: Option<usize>,
    },
    /// An integer. A constant operand on its own is `Integer(Expr::Operand(i))`.
    Integer(Expr),
    /// `[base + index * scale + displacement]`, over register operands.
    Address {
        /// The register that is not scaled.
        base: Option<usize>,
        /// The scaled register, and its factor (not its log2).
        index: Option<(usize, Expr)>,
        /// The sum of the other terms.
        displacement: Expr,
    },
    /// A named register operand, such as `mask(k)` or `zeroing(k)`.
    Modifier {
        /// The name before the parentheses.
        name: String,
        /// The operand within them.
        operand: usize,
    },
}

/// What a bound sequence needs and does.
#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize)]
pub struct Binding {
    /// The backend's index of the encoding in its own tables. The matcher's tables carry it unchanged.
    pub encoding: u32,
    /// The CPU features needed, all of them.
    pub features: Vec<String>,
    /// Registers that the sequence changes and no operand accounts for, as indices into [`Registers::defs`].
    pub clobbers: Vec<usize>,
    /// Pairs of a written operand and the input whose register it must share, the written `dst = a` included.
    pub ties: Vec<(usize, usize)>,
    /// Operands that must be among the first so many registers of their class.
    pub limits: Vec<(usize, u8)>,
    /// Whether the result is written before the last input is read, so that it may share no input's register.
    pub early_result: bool,
}

/// Why a sequence has no binding.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
pub struct Refusal {
    /// The stable error code, such as `no-encoding`.
    pub code: &'static str,
    /// What is wrong.
    pub message: String,
    /// What to write instead.
    pub help: Option<String>,
    /// The step to point at.
    pub step: usize,
    /// Whether the target merely lacks this form. Such a form is dropped with its reason, and is an error only if
    /// the family's row is left with no form at all. Any other refusal is an error at once.
    pub droppable: bool,
}
