//! Kernels whose types and shape are known only at run time, as in a query engine.
//!
//! ```
//! use adlc_codegen::dynamic::{Access, BinaryOp, Builder, Prim, Scalar};
//!
//! let mut b = Builder::new("count_above", Some(Prim::I32));
//! let (column, limit) = (b.array("column", Prim::U16, Access::Read), b.scalar("limit", Prim::U16));
//! let (zero, length) = (b.constant(0), b.length(column));
//! let count = b.variable(zero);
//! let row = b.begin_for(zero, length);
//! let value = b.load(column, row);
//! let is_above = b.binary(BinaryOp::Gt, value, limit);
//! let hit = b.cast(is_above, Prim::I32);
//! b.update(count, BinaryOp::Add, hit);
//! b.end();
//! let count = b.get(count);
//! b.ret(Some(count));
//!
//! let kernel = b.finish()?.compile()?;
//! let column: &[u16] = &[3, 60_000, 7, 500];
//! assert_eq!(kernel.call(&mut [column.into(), 100_u16.into()])?, Some(Scalar::I32(2)));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod arithmetic;
mod control;
mod convert;

use std::sync::atomic::{AtomicU64, Ordering};

pub use adlc_ir::{Pos, Prim};
pub use arithmetic::{BinaryOp, UnaryOp};

use crate::kernel::Files;
pub use crate::kernel::{Access, Arg, ArgType, Definition, Kernel, Scalar};
use crate::{BuildError, Element, Location};
use adlc_ir::{Parameter, Signature};
use control::Construct;

/// The most parameters that a kernel has.
pub const MAX_PARAMETERS: usize = 256;

/// Tells the handles of one builder from those of another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Owner(u64);

/// A value in a kernel. It lasts to the end of the loop or branch in which it is loaded or read from a variable.
#[derive(Clone, Copy, Debug)]
pub struct Value {
    id: adlc_ir::Value,
    prim: Prim,
    owner: Owner,
}

impl Value {
    /// The value's type.
    pub fn prim(self) -> Prim {
        self.prim
    }
}

/// A slice parameter or a constant table.
#[derive(Clone, Copy, Debug)]
pub struct Array {
    array: adlc_ir::Array,
    is_writable: bool,
    owner: Owner,
}

impl Array {
    /// The type of the elements.
    pub fn prim(self) -> Prim {
        self.array.prim
    }
}

/// A mutable variable. It lasts to the end of the loop or branch that declares it.
#[derive(Clone, Copy, Debug)]
pub struct Var {
    id: adlc_ir::Var,
    prim: Prim,
    owner: Owner,
}

/// Builds a kernel one operation at a time.
///
/// No method fails or panics. The first mistake is remembered with its [`Location`], and [`Builder::finish`]
/// returns it.
pub struct Builder {
    ir: adlc_ir::Builder,
    owner: Owner,
    types: Vec<ArgType>,
    open: Vec<Construct>,
    files: Files,
    fixed_pos: Option<Pos>,
    /// The first mistake, unless the IR's builder found it.
    mistake: Option<(Pos, String)>,
}

impl Builder {
    /// Starts a kernel with no parameters yet. The name is its symbol in an object file.
    pub fn new(name: &str, result: Option<Prim>) -> Builder {
        static BUILDERS: AtomicU64 = AtomicU64::new(0);
        Builder {
            ir: adlc_ir::Builder::new(name, Signature { params: Vec::new(), result }),
            owner: Owner(BUILDERS.fetch_add(1, Ordering::Relaxed)),
            types: Vec::new(),
            open: Vec::new(),
            files: Files::default(),
            fixed_pos: None,
            mistake: None,
        }
    }

    /// Gives what is built next a position in your own source text. With `None`, as at first, each operation has
    /// the position of the Rust call that builds it.
    pub fn set_pos(&mut self, pos: Option<Pos>) {
        self.fixed_pos = pos;
    }

    /// Appends a scalar parameter.
    #[track_caller]
    pub fn scalar(&mut self, name: &str, prim: Prim) -> Value {
        let index = self.parameter(name, ArgType { prim, access: None });
        let id = self.ir.argument(index);
        self.value(id, prim)
    }

    /// Appends a slice parameter.
    #[track_caller]
    pub fn array(&mut self, name: &str, prim: Prim, access: Access) -> Array {
        let index = self.parameter(name, ArgType { prim, access: Some(access) });
        let mut array = self.ir.array(index);
        // Rust's borrows rule out most overlaps, so loops need no tests for them.
        let types = Prim::ALL.len() as u32;
        array.alias = match access {
            Access::Shared => prim.alias_class(),
            Access::Read => prim.alias_class() + types,
            Access::Write => 2 * types + 1 + index as u32,
        };
        Array { array, is_writable: access != Access::Read, owner: self.owner }
    }

    /// A read-only table that becomes part of the code.
    #[track_caller]
    pub fn table<T: Element>(&mut self, elements: &[T]) -> Array {
        self.locate();
        let bits: Vec<i64> = elements.iter().map(|&element| element.to_word() as i64).collect();
        Array { array: self.ir.constant_array(T::PRIM, &bits), is_writable: false, owner: self.owner }
    }

    /// A constant.
    pub fn constant(&mut self, value: impl Into<Scalar>) -> Value {
        let value = value.into();
        let id = self.ir.int(value.prim().value_type(), value.to_bits() as i64);
        self.value(id, value.prim())
    }

    /// The number of elements, as an `i32`.
    #[track_caller]
    pub fn length(&mut self, array: Array) -> Value {
        self.locate();
        if self.owns(array.owner) { self.value(array.array.length, Prim::I32) } else { self.zero(Prim::I32) }
    }

    /// Reads the element at an `i32` index, or faults.
    #[track_caller]
    pub fn load(&mut self, array: Array, index: Value) -> Value {
        self.locate();
        let index = self.expect(index, Prim::I32, "an index");
        if !self.owns(array.owner) {
            return self.zero(array.prim());
        }
        let id = self.ir.load(array.array, index);
        self.value(id, array.prim())
    }

    /// Writes the element at an `i32` index, or faults.
    #[track_caller]
    pub fn store(&mut self, array: Array, index: Value, value: Value) {
        self.locate();
        let (index, value) =
            (self.expect(index, Prim::I32, "an index"), self.expect(value, array.prim(), "the stored value"));
        if !array.is_writable {
            self.fail("this array is read-only".into());
        } else if self.owns(array.owner) {
            self.ir.store(array.array, index, value);
        }
    }

    /// Declares a variable, which carries a value around a loop or out of a branch.
    #[track_caller]
    pub fn variable(&mut self, init: Value) -> Var {
        self.locate();
        let id = self.id(init);
        Var { id: self.ir.declare(id), prim: init.prim, owner: self.owner }
    }

    /// A variable's current value.
    #[track_caller]
    pub fn get(&mut self, var: Var) -> Value {
        self.locate();
        if !self.owns(var.owner) {
            return self.zero(var.prim);
        }
        let id = self.ir.get(var.id);
        self.value(id, var.prim)
    }

    /// Assigns a variable.
    #[track_caller]
    pub fn set(&mut self, var: Var, value: Value) {
        self.locate();
        let value = self.expect(value, var.prim, "the assigned value");
        if self.owns(var.owner) {
            self.ir.set(var.id, value);
        }
    }

    /// `var = var op value`.
    #[track_caller]
    pub fn update(&mut self, var: Var, op: BinaryOp, value: Value) {
        let current = self.get(var);
        let updated = self.binary(op, current, value);
        self.set(var, updated);
    }

    /// The kernel, or the first mistake made in building it.
    #[track_caller]
    pub fn finish(mut self) -> Result<Definition, BuildError> {
        self.locate();
        let (pos, message) = match self.mistake {
            Some(mistake) => mistake,
            None => match self.ir.finish() {
                Ok(function) => return Ok(Definition { function, types: self.types.into(), files: self.files }),
                Err(error) => (error.pos, error.kind.to_string()),
            },
        };
        Err(BuildError::Invalid { location: self.files.locate(pos), message })
    }

    #[track_caller]
    fn parameter(&mut self, name: &str, ty: ArgType) -> usize {
        self.locate();
        if self.types.len() == MAX_PARAMETERS {
            self.fail(format!("a kernel has at most {MAX_PARAMETERS} parameters"));
        }
        self.types.push(ty);
        self.ir.signature_mut().params.push(Parameter {
            name: name.into(),
            prim: ty.prim,
            is_array: ty.access.is_some(),
        });
        self.types.len() - 1
    }

    /// Gives what is built next its caller's position.
    #[track_caller]
    fn locate(&mut self) {
        let caller = std::panic::Location::caller();
        let location = match self.fixed_pos {
            Some(pos) => Location { file: None, pos },
            None => Location { file: Some(caller.file()), pos: Pos { line: caller.line(), column: caller.column() } },
        };
        self.files.note(location);
        self.ir.set_pos(location.pos);
    }

    fn value(&self, id: adlc_ir::Value, prim: Prim) -> Value {
        Value { id, prim, owner: self.owner }
    }

    /// Stands in for the result of a mistake.
    fn zero(&mut self, prim: Prim) -> Value {
        self.constant(Scalar::from_bits(prim, 0))
    }

    fn owns(&mut self, owner: Owner) -> bool {
        if owner != self.owner {
            self.fail("this operand belongs to another builder".into());
        }
        owner == self.owner
    }

    fn id(&mut self, value: Value) -> adlc_ir::Value {
        if self.owns(value.owner) { value.id } else { self.zero(value.prim).id }
    }

    fn expect(&mut self, value: Value, prim: Prim, role: &str) -> adlc_ir::Value {
        if value.prim == prim {
            return self.id(value);
        }
        self.fail(format!("{role} must be {prim}, not {}", value.prim));
        self.zero(prim).id
    }

    #[cold]
    fn fail(&mut self, message: String) {
        if self.ir.error().is_none() {
            self.mistake.get_or_insert((self.ir.pos(), message));
        }
    }
}
