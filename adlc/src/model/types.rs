//! The types that a description declares.

use serde::Serialize;

/// A type's position in the order of declaration.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct TypeId(pub u16);

/// A declared type, or one member of a family of types.
#[derive(Clone, Debug, Serialize)]
pub struct Type {
    /// Its name without spaces, such as `i32` or `v<i32,256>`.
    pub name: String,
    /// Its size.
    pub bits: u32,
    /// The type of its lanes, if it has lanes.
    pub lane: Option<TypeId>,
    /// The names in its `kinds(..)`.
    pub kinds: Vec<String>,
}

/// Every declared type.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Types(pub Vec<Type>);

impl Types {
    /// The type of the lanes, or the type itself if it has none.
    pub fn lane(&self, ty: TypeId) -> TypeId {
        self[ty].lane.unwrap_or(ty)
    }

    /// How many lanes the type has; 1 for a scalar.
    pub fn lanes(&self, ty: TypeId) -> u32 {
        self[ty].bits.checked_div(self[self.lane(ty)].bits).unwrap_or(1)
    }

    /// Whether the type or its lane type has the kind.
    pub fn has_kind(&self, ty: TypeId, kind: &str) -> bool {
        [ty, self.lane(ty)].iter().any(|&ty| self[ty].kinds.iter().any(|own| own == kind))
    }

    /// The least and the greatest constant of the type. Integers are sign-extended, and a single bit is 0 or 1.
    pub fn range(&self, ty: TypeId) -> (i64, i64) {
        let Type { bits, lane, .. } = self[ty];
        match bits {
            1 => (0, 1),
            2..64 if lane.is_none() && self.has_kind(ty, "int") => (-1 << (bits - 1), (1 << (bits - 1)) - 1),
            _ => (i64::MIN, i64::MAX),
        }
    }

    /// The id of every type, in order.
    pub fn ids(&self) -> impl Iterator<Item = TypeId> + use<> {
        (0..self.0.len()).map(|index| TypeId(index as u16))
    }
}

impl std::ops::Index<TypeId> for Types {
    type Output = Type;

    fn index(&self, ty: TypeId) -> &Type {
        &self.0[usize::from(ty.0)]
    }
}
