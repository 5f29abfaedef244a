//! Arguments and array elements, which are narrower in memory than in computation.

use super::{BuildErrorKind, Builder, Scope, Step};
use crate::{FaultKind, Node, Op, Prim, Stmt, Type, Value};

/// An array whose accesses are checked against its length.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Array {
    /// The `i64` address of element 0.
    pub base: Value,
    /// The `i32` number of elements.
    pub length: Value,
    /// The type of the elements.
    pub prim: Prim,
    /// Arrays of different classes never overlap.
    pub alias: u32,
}

impl Array {
    /// An array that may overlap any other of its element type.
    pub fn new(base: Value, length: Value, prim: Prim) -> Array {
        Array { base, length, prim, alias: prim.alias_class() }
    }
}

impl Builder {
    /// The scalar parameter at `index`, as its [`Prim::value_type`].
    pub fn argument(&mut self, index: usize) -> Value {
        let prim = self.parameter(index, false);
        let passed = self.node(Node::new(Op::Argument, prim.memory_type(), &[], index as i64), Scope(0));
        self.widen(prim, passed)
    }

    /// The array parameter at `index`.
    pub fn array(&mut self, index: usize) -> Array {
        let prim = self.parameter(index, true);
        let base = self.node(Node::new(Op::Argument, Type::I64, &[], index as i64), Scope(0));
        let length = self.node(Node::new(Op::Length, Type::I32, &[], index as i64), Scope(0));
        Array::new(base, length, prim)
    }

    /// A read-only array with the given elements, floats as their bits. It must never be stored to.
    pub fn constant_array(&mut self, prim: Prim, elements: &[i64]) -> Array {
        self.grow(elements.len() / 16);
        let bytes: Vec<u8> =
            elements.iter().flat_map(|bits| bits.to_le_bytes().into_iter().take(prim.bytes())).collect();
        let data = self.f.pool_node(Op::Data, Type::I64, &bytes);
        let base = self.node(data, Scope(0));
        Array { base, length: self.int(Type::I32, elements.len() as i64), prim, alias: 0 }
    }

    /// Checks the index and reads an element, as its [`Prim::value_type`].
    pub fn load(&mut self, array: Array, index: Value) -> Value {
        let address = self.checked_address(array, index);
        let loaded = self.eval(Node::new(Op::Load, array.prim.memory_type(), &[address], array.alias.into()));
        self.widen(array.prim, loaded)
    }

    /// Checks the index and writes an element, given as its [`Prim::value_type`] and truncated if need be.
    pub fn store(&mut self, array: Array, index: Value, value: Value) {
        if array.alias == 0 {
            self.fail(BuildErrorKind::Type("a constant array cannot be stored to".into()));
        }
        let address = self.checked_address(array, index);
        let stored = self.narrow(array.prim, value);
        self.eval(Node::new(Op::Store, Type::VOID, &[address, stored], array.alias.into()));
    }

    /// Wraps a value of `prim`'s [`Prim::value_type`] into `prim`'s range, as Java's cast to `byte` does.
    pub fn wrap(&mut self, prim: Prim, value: Value) -> Value {
        let narrow = self.narrow(prim, value);
        self.widen(prim, narrow)
    }

    fn parameter(&mut self, index: usize, is_array: bool) -> Prim {
        match self.f.signature.params.get(index) {
            Some(param) if param.is_array == is_array => param.prim,
            _ => {
                let wanted = if is_array { "an array" } else { "a scalar" };
                self.fail(BuildErrorKind::Type(format!("parameter {index} is not {wanted}")));
                Prim::I32
            }
        }
    }

    fn checked_address(&mut self, array: Array, index: Value) -> Value {
        self.expect(array.base, Type::I64);
        self.expect(index, Type::I32);
        let ok = self.binary(Op::LtU, index, array.length);
        self.check(ok, FaultKind::OutOfBounds { array: array.base, index });
        let log_size = array.prim.bytes().ilog2().into();
        self.node(Node::new(Op::Element, Type::I64, &[array.base, index], log_size), self.scope)
    }

    fn eval(&mut self, node: Node) -> Value {
        let value = self.node(node, self.scope);
        self.record(Step::Plain(Stmt::Eval(value)));
        value
    }

    fn widen(&mut self, prim: Prim, value: Value) -> Value {
        if prim.memory_type() == prim.value_type() {
            return value;
        }
        let extend = if matches!(prim, Prim::I8 | Prim::I16) { Op::SExt } else { Op::ZExt };
        let wide = self.pure(extend, Type::I32, &[value]);
        if prim != Prim::Bool {
            return wide;
        }
        let zero = self.int(Type::I32, 0);
        self.binary(Op::Ne, wide, zero)
    }

    pub(super) fn narrow(&mut self, prim: Prim, value: Value) -> Value {
        self.expect(value, prim.value_type());
        if prim.memory_type() == prim.value_type() {
            return value;
        }
        let wide = if prim == Prim::Bool { self.pure(Op::ZExt, Type::I32, &[value]) } else { value };
        self.pure(Op::Trunc, prim.memory_type(), &[wide])
    }
}
