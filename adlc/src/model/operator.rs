//! The operators that a description declares.

use serde::Serialize;

use super::{TypeId, Types};
use crate::source::Span;

/// An `operator`.
#[derive(Clone, Debug, Serialize)]
pub struct Operator {
    /// Its name.
    pub name: String,
    /// Its type variables.
    pub variables: Vec<TypeVariable>,
    /// Its operands.
    pub inputs: Vec<Input>,
    /// Its result's type.
    pub result: TypeRef,
    /// The clauses of its block.
    pub properties: Vec<Property>,
    /// Its whole declaration.
    pub span: Span,
}

/// `T: int | float`
#[derive(Clone, Debug, Serialize)]
pub struct TypeVariable {
    /// Its name.
    pub name: String,
    /// The kinds that it may have; any if empty.
    pub bounds: Vec<String>,
}

/// An operand of an [`Operator`].
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Input {
    /// Its type.
    pub ty: TypeRef,
    /// Whether it is always a constant.
    pub constant: bool,
}

/// A type in an operator's signature.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum TypeRef {
    /// A declared type.
    Exact(TypeId),
    /// An index into [`Operator::variables`].
    Variable(usize),
}

/// Something that holds of an operator.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum Property {
    /// Its first two operands may change places.
    Commutative,
    /// Its operands and result have the same number of lanes, and no lane affects another.
    Lanewise,
    /// It reads its result from the address in its first operand.
    Reads,
    /// Like `Reads`, but from memory that never changes.
    ReadsConstants,
    /// It writes its second operand to the address in its first.
    Writes,
    /// Its value is known when it is compiled.
    Constant,
}

impl Property {
    /// Every property, with its keyword.
    pub const ALL: [(Self, &'static str); 6] = [
        (Self::Commutative, "commutative"),
        (Self::Lanewise, "lanewise"),
        (Self::Reads, "reads"),
        (Self::ReadsConstants, "reads_constants"),
        (Self::Writes, "writes"),
        (Self::Constant, "constant"),
    ];
}

impl Operator {
    /// Whether it has the property.
    pub fn is(&self, property: Property) -> bool {
        self.properties.contains(&property)
    }

    /// Whether its first operand is an address that it reads.
    pub fn loads(&self) -> bool {
        self.is(Property::Reads) || self.is(Property::ReadsConstants)
    }
}

impl TypeVariable {
    /// Whether it may stand for the type.
    pub fn admits(&self, types: &Types, ty: TypeId) -> bool {
        self.bounds.is_empty() || self.bounds.iter().any(|kind| types.has_kind(ty, kind))
    }
}
