//! What a function takes and returns, in the source language's terms.

use std::fmt;

use crate::Type;

/// The type of a scalar argument, an array element or a result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Prim {
    /// Java's `boolean`: one byte, 0 or 1.
    Bool,
    /// Java's `byte`.
    I8,
    /// Java's `short`.
    I16,
    /// Java's `int`.
    I32,
    /// Java's `long`.
    I64,
    /// An unsigned byte.
    U8,
    /// Java's `char`.
    U16,
    /// An unsigned 32-bit integer.
    U32,
    /// An unsigned 64-bit integer.
    U64,
    /// Java's `float`.
    F32,
    /// Java's `double`.
    F64,
}

impl Prim {
    /// Every primitive type.
    pub const ALL: [Prim; 11] = {
        use Prim::*;
        [Bool, I8, I16, I32, I64, U8, U16, U32, U64, F32, F64]
    };

    /// The type of an element in an array, of an `Argument` node, and of a returned value.
    pub const fn memory_type(self) -> Type {
        match self {
            Prim::Bool | Prim::I8 | Prim::U8 => Type::I8,
            Prim::I16 | Prim::U16 => Type::I16,
            Prim::I32 | Prim::U32 => Type::I32,
            Prim::I64 | Prim::U64 => Type::I64,
            Prim::F32 => Type::F32,
            Prim::F64 => Type::F64,
        }
    }

    /// The type to compute in: `BOOL` for `Bool`, and at least 32 bits for a number.
    pub const fn value_type(self) -> Type {
        match self {
            Prim::Bool => Type::BOOL,
            Prim::I8 | Prim::U8 | Prim::I16 | Prim::U16 => Type::I32,
            _ => self.memory_type(),
        }
    }

    /// The size of an element.
    pub const fn bytes(self) -> usize {
        self.memory_type().bytes() as usize
    }

    /// Whether this is an integer type without negative values.
    pub const fn is_unsigned(self) -> bool {
        matches!(self, Prim::U8 | Prim::U16 | Prim::U32 | Prim::U64)
    }

    /// Whether this is an integer type.
    pub const fn is_int(self) -> bool {
        self.value_type().is_int()
    }

    /// Whether this is `F32` or `F64`.
    pub const fn is_float(self) -> bool {
        self.value_type().is_float()
    }

    /// The alias class for a language in which any two arrays of one element type may overlap.
    pub const fn alias_class(self) -> u32 {
        self as u32 + 1
    }

    /// Rust's name for the type.
    pub const fn name(self) -> &'static str {
        ["bool", "i8", "i16", "i32", "i64", "u8", "u16", "u32", "u64", "f32", "f64"][self as usize]
    }
}

impl fmt::Display for Prim {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(self.name())
    }
}

/// One parameter of a function.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Parameter {
    /// The name in the source.
    pub name: String,
    /// The type of the scalar, or of the array's elements.
    pub prim: Prim,
    /// Whether it is passed as an address and an `i32` length.
    pub is_array: bool,
}

/// A function's parameters and result.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Signature {
    /// The parameters, in order.
    pub params: Vec<Parameter>,
    /// The result, if there is one.
    pub result: Option<Prim>,
}
