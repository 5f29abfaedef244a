//! Values and the nodes that define them.

use std::hash::{Hash, Hasher};

use crate::{Op, Type};

/// Declares an index into one of a function's arenas.
macro_rules! arena_id {
    ($(#[$doc:meta])* $name:ident, $prefix:literal) => {
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $name(u32);

        impl $name {
            /// The id at `index` in its arena.
            #[inline]
            pub const fn new(index: usize) -> Self {
                Self(index as u32)
            }

            /// The position in its arena.
            #[inline]
            pub const fn index(self) -> usize {
                self.0 as usize
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                write!(out, concat!($prefix, "{}"), self.0)
            }
        }

        impl std::fmt::Debug for $name {
            fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                std::fmt::Display::fmt(self, out)
            }
        }
    };
}
pub(crate) use arena_id;

arena_id! {
    /// The result of a [`Node`]. Operands have smaller ids than their users.
    Value, "v"
}

impl Value {
    /// Fills unused operand slots.
    pub const NONE: Value = Value(u32::MAX);
}

/// An operator applied to operands.
#[derive(Clone, Copy, Debug, Eq)]
pub struct Node {
    /// The operator.
    pub op: Op,
    /// The type of the result.
    pub ty: Type,
    /// The operands, padded with [`Value::NONE`].
    pub args: [Value; 3],
    /// What the operator needs beside its operands, or 0.
    ///
    /// | Operator | Meaning |
    /// | --- | --- |
    /// | `Const` | The value, as [`Type::wrap`] gives it |
    /// | `Literal`, `Data` | An index into the function's pool |
    /// | `Element` | The logarithm of the element's size |
    /// | `Argument`, `Length` | The parameter's index |
    /// | `Param` | The label's index |
    /// | Loads and stores | The alias class. Different classes never overlap; class 0 is `Data` |
    pub imm: i64,
}

impl PartialEq for Node {
    #[inline]
    fn eq(&self, other: &Node) -> bool {
        self.words() == other.words()
    }
}

impl Hash for Node {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        let (first, second, imm) = self.words();
        [first, second, imm].into_iter().for_each(|word| state.write_u64(word));
    }
}

impl Node {
    /// A node with up to three operands.
    #[inline]
    pub fn new(op: Op, ty: Type, args: &[Value], imm: i64) -> Node {
        debug_assert_eq!(args.len(), op.arity(), "operands of {op}");
        Node { op, ty, args: std::array::from_fn(|slot| args.get(slot).copied().unwrap_or(Value::NONE)), imm }
    }

    /// The fields in three words, since every node that is made is hashed and compared.
    #[inline]
    fn words(&self) -> (u64, u64, u64) {
        let [a, b, c] = self.args.map(|arg| u64::from(arg.0));
        (a | b << 32, c | (self.op as u64) << 32 | u64::from(self.ty.code()) << 48, self.imm as u64)
    }

    /// The operands.
    #[inline]
    pub fn args(&self) -> &[Value] {
        &self.args[..self.op.arity()]
    }

    /// The same node over other operands.
    #[inline]
    pub fn map_args(mut self, mut map: impl FnMut(Value) -> Value) -> Node {
        for arg in &mut self.args[..self.op.arity()] {
            *arg = map(*arg);
        }
        self
    }

    /// Whether the node floats: it is neither a load, a store nor a label's parameter.
    #[inline]
    pub fn is_pure(&self) -> bool {
        !self.op.is_pinned() && self.op != Op::Param
    }
}
