//! Operands, and the rules that the matcher chooses between.

use serde::{Serialize, Serializer};

use super::{FeatureSet, TypeId};
use crate::source::Span;

/// One member of an `operand`, or an `opclass` of addresses.
#[derive(Clone, Debug, Serialize)]
pub struct Operand {
    /// Its name with its arguments, as in `vmem<i32,256>`.
    pub name: String,
    /// The type of the nodes that it matches. A label has none.
    pub ty: Option<TypeId>,
    /// What it is to an instruction.
    pub interface: Interface,
    /// The name in its declaration.
    pub span: Span,
}

/// What an operand is to an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum Interface {
    /// Any value, in a register of this class.
    Register(usize),
    /// A condition, in the register of this class, whose name is `flags`.
    Flags(usize),
    /// An immediate.
    Constant {
        /// Its least value.
        min: i64,
        /// Its greatest value.
        max: i64,
    },
    /// An address.
    Address,
    /// A folded load of this type.
    Memory(TypeId),
    /// A folded load of this type, repeated in every lane.
    Broadcast(TypeId),
    /// Constant bytes in memory.
    Pool,
    /// A branch target.
    Label,
}

impl Interface {
    /// The register class, for a register or a condition.
    pub fn class(self) -> Option<usize> {
        match self {
            Self::Register(class) | Self::Flags(class) => Some(class),
            _ => None,
        }
    }
}

/// One `match` of an instruct or an operand, at concrete types and operands.
#[derive(Clone, Debug, Serialize)]
pub struct Rule {
    /// The member of the family, with its variant: `vadd<i32,256>.merged`.
    pub name: String,
    /// The name in its declaration.
    pub span: Span,
    /// The operand that it produces; none for a statement.
    pub result: Option<usize>,
    /// Its parameters, then its variant's, then the locals of its `expand`.
    pub params: Vec<Param>,
    /// Its pattern in preorder; empty if only an `expand` can use it.
    pub pattern: Vec<Element>,
    /// Its own cost.
    pub cost: u32,
    /// The feature test of its `predicate`.
    pub needs: Needs,
    /// A further test of the match.
    pub test: Test,
    /// What choosing it gives.
    pub action: Action,
    /// The number of its pipe class.
    pub pipe: Option<u16>,
}

/// A parameter of a rule.
#[derive(Clone, Debug, Serialize)]
pub struct Param {
    /// Its name.
    pub name: String,
    /// The operand that it stands for.
    pub operand: usize,
    /// What the rule does with it.
    pub usage: Usage,
}

/// What a rule does with a parameter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
pub enum Usage {
    /// Writes its result there.
    Result,
    /// Reads it.
    Input,
    /// Uses it for scratch.
    Temp,
    /// Destroys it.
    Kill,
}

/// What `effect(..)` declares for an operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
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

/// One node of a pattern.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
pub enum Element {
    /// An operator and its result's type. Its operands follow.
    Op(usize, TypeId),
    /// A constant operator, its type and its value.
    Constant(usize, TypeId, i64),
    /// The parameter of this number.
    Param(usize),
}

/// A condition on the CPU.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize)]
pub struct Needs {
    /// It has all of these.
    #[serde(serialize_with = "bit_numbers")]
    pub required: FeatureSet,
    /// It has none of these.
    #[serde(serialize_with = "bit_numbers")]
    pub forbidden: FeatureSet,
}

/// JSON has no numbers of 128 bits.
pub(super) fn bit_numbers<S: Serializer>(set: &FeatureSet, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq((0..FeatureSet::BITS).filter(|bit| set >> bit & 1 == 1))
}

impl Needs {
    /// The condition that both hold, unless no CPU can meet it.
    pub fn and(self, other: Self) -> Option<Self> {
        let both = Self { required: self.required | other.required, forbidden: self.forbidden | other.forbidden };
        (both.required & both.forbidden == 0).then_some(both)
    }

    /// Whether every CPU that meets this meets `other`.
    pub fn implies(self, other: Self) -> bool {
        other.required & !self.required == 0 && other.forbidden & !self.forbidden == 0
    }

    /// Whether a CPU with these features qualifies.
    pub fn met_by(self, cpu: FeatureSet) -> bool {
        self.required & !cpu == 0 && self.forbidden & cpu == 0
    }
}

/// A test of a match, beyond its shape.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize)]
pub enum Test {
    /// There is none.
    #[default]
    None,
    /// The constant is between these, inclusive.
    Range(i64, i64),
    /// The constant is one of these.
    OneOf(Vec<i64>),
    /// Rust decides.
    Rust(Box<Predicate>),
}

/// The Rust of a `predicate`, with what is in its scope.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Predicate {
    /// Where the expressions are that must all hold.
    pub conditions: Vec<Span>,
    /// The `range` or `values` beside them.
    pub within: Test,
    /// The integer columns and `int_def`s that they name.
    pub constants: Vec<(String, i64)>,
    /// The constant parameters that they name, with their numbers.
    pub params: Vec<(String, usize)>,
}

/// What choosing a rule gives.
#[derive(Clone, Debug, Serialize)]
pub enum Action {
    /// Instructions, in the first of these forms that the CPU has.
    Emit(Vec<Form>),
    /// The instructions of other rules, each with an argument for each of its parameters.
    Expand(Vec<(usize, Vec<Argument>)>),
    /// The matched constant, or what the only parameter is bound to.
    Operand,
    /// An address: base, index, log2 of the scale, and displacement.
    Address([Part; 4]),
}

/// One alternative of an `ins_encode`, bound to a target's instructions.
#[derive(Clone, Debug, Serialize)]
pub struct Form {
    /// The alternative in the description.
    pub span: Span,
    /// The mnemonics, separated by commas; empty if there is no instruction.
    pub mnemonics: String,
    /// The number of instructions.
    pub instructions: u8,
    /// The features that they need.
    pub needs: Needs,
    /// The backend's number for them.
    pub encoding: u32,
    /// One for each parameter.
    pub constraints: Vec<Constraint>,
    /// The registers that they destroy, other than the parameters and the flags.
    pub clobbers: Vec<usize>,
    /// Whether they change the flags.
    pub writes_flags: bool,
}

/// What a form asks of the register of one parameter.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Constraint {
    /// The input whose register it takes over.
    pub tie: Option<u8>,
    /// Its encoding is below this.
    pub limit: Option<u8>,
    /// Whether it is written while inputs are still to be read.
    pub early: bool,
}

/// What an `expand` passes for a parameter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum Argument {
    /// The expanding rule's parameter of this number.
    Param(usize),
    /// An immediate.
    Int(i64),
    /// Nothing, for a temporary or a killed register.
    Fresh,
}

/// Where one part of an address comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum Part {
    /// The address has none.
    None,
    /// The parameter of this number.
    Param(usize),
    /// This value.
    Fixed(i32),
    /// The matched node: as a base its address, and otherwise its immediate.
    Node,
}
