//! Short ways to make nodes and statements, and to substitute values in them.

use adlc_ir::{Fault, FaultKind, Function, Label, Op, Stmt, Type, Value, Values};
use rustc_hash::FxHashMap;

/// Runs one level of a recursion whose depth follows the user's expressions.
pub fn deep<R>(level: impl FnOnce() -> R) -> R {
    stacker::maybe_grow(128 << 10, 2 << 20, level)
}

/// A map with room for the values of a usual loop, so that it need not grow.
pub fn presized<K, V>() -> FxHashMap<K, V> {
    FxHashMap::with_capacity_and_hasher(28, Default::default())
}

/// Node constructors that take their type from the operands.
pub trait Nodes {
    fn unary(&mut self, op: Op, a: Value) -> Value;
    fn binary(&mut self, op: Op, a: Value, b: Value) -> Value;
    /// `a op constant`, in each lane.
    fn with_int(&mut self, op: Op, a: Value, constant: i64) -> Value;
    /// A scalar comparison.
    fn test(&mut self, op: Op, a: Value, b: Value) -> Value;
    fn choose(&mut self, cond: Value, then: Value, otherwise: Value) -> Value;
    fn long(&mut self, constant: i64) -> Value;
    /// Truncates or extends an integer to `ty`.
    fn resized(&mut self, a: Value, ty: Type, signed: bool) -> Value;
    /// A scalar in each lane of `ty`, which may itself be a scalar.
    fn spread(&mut self, a: Value, ty: Type) -> Value;
    fn is_true(&self, cond: Value) -> bool;
    /// Splits an integer into a term, if it has one, and the constant added to it.
    fn split_constant(&self, a: Value) -> (Option<Value>, i64);
    /// An integer sum with its constant outermost, so that sums that differ by a constant share the rest.
    fn plus(&mut self, a: Value, b: Value) -> Value;
    fn minus(&mut self, a: Value, b: Value) -> Value;
    fn plus_int(&mut self, a: Value, constant: i64) -> Value;
    fn times(&mut self, a: Value, b: Value) -> Value;
    fn times_int(&mut self, a: Value, constant: i64) -> Value;
    /// `If cond { stmts }`.
    fn only_if(&mut self, cond: Value, stmts: Vec<Stmt>) -> Stmt;
    fn jump_if(&mut self, cond: Value, label: Label, args: Values) -> Stmt;
    fn jump_unless(&mut self, cond: Value, label: Label, args: Values) -> Stmt;
    fn block(&mut self, label: Label, stmts: Vec<Stmt>) -> Stmt;
    /// A label with a parameter for each of `values`.
    fn label_for(&mut self, values: &[Value]) -> Label;
}

impl Nodes for Function {
    fn unary(&mut self, op: Op, a: Value) -> Value {
        self.pure(op, self.ty(a), &[a])
    }

    fn binary(&mut self, op: Op, a: Value, b: Value) -> Value {
        self.pure(op, self.ty(a), &[a, b])
    }

    fn with_int(&mut self, op: Op, a: Value, constant: i64) -> Value {
        let b = self.int(self.ty(a), constant);
        self.binary(op, a, b)
    }

    fn test(&mut self, op: Op, a: Value, b: Value) -> Value {
        self.pure(op, Type::BOOL, &[a, b])
    }

    fn choose(&mut self, cond: Value, then: Value, otherwise: Value) -> Value {
        self.pure(Op::Select, self.ty(then), &[cond, then, otherwise])
    }

    fn long(&mut self, constant: i64) -> Value {
        self.int(Type::I64, constant)
    }

    fn resized(&mut self, a: Value, ty: Type, signed: bool) -> Value {
        match ty.lane_bits().cmp(&self.ty(a).lane_bits()) {
            std::cmp::Ordering::Equal => a,
            std::cmp::Ordering::Less => self.pure(Op::Trunc, ty, &[a]),
            std::cmp::Ordering::Greater => self.pure(if signed { Op::SExt } else { Op::ZExt }, ty, &[a]),
        }
    }

    fn spread(&mut self, a: Value, ty: Type) -> Value {
        let mut a = a;
        if self.ty(a) == Type::BOOL && ty.is_vector() {
            a = self.pure(Op::SExt, Type::I64, &[a]);
            a = self.resized(a, ty.lane(), true);
        }
        if ty.is_scalar() { a } else { self.pure(Op::Splat, ty, &[a]) }
    }

    fn is_true(&self, cond: Value) -> bool {
        self.as_int(cond) == Some(1)
    }

    fn split_constant(&self, a: Value) -> (Option<Value>, i64) {
        let node = self[a];
        match node.op {
            Op::Const => (None, node.imm),
            Op::Add => self.as_int(node.args[1]).map_or((Some(a), 0), |constant| (Some(node.args[0]), constant)),
            _ => (Some(a), 0),
        }
    }

    fn plus(&mut self, a: Value, b: Value) -> Value {
        match (self.split_constant(a), self.split_constant(b)) {
            (_, (None, constant)) => self.plus_int(a, constant),
            ((None, constant), _) => self.plus_int(b, constant),
            ((Some(x), c), (Some(y), d)) => {
                let sum = self.binary(Op::Add, x, y);
                self.plus_int(sum, c.wrapping_add(d))
            }
        }
    }

    fn minus(&mut self, a: Value, b: Value) -> Value {
        let ((x, c), (y, d)) = (self.split_constant(a), self.split_constant(b));
        let difference = match (x, y) {
            (_, None) => return self.plus_int(a, d.wrapping_neg()),
            (None, Some(y)) => self.unary(Op::Neg, y),
            (Some(x), Some(y)) => self.binary(Op::Sub, x, y),
        };
        self.plus_int(difference, c.wrapping_sub(d))
    }

    fn plus_int(&mut self, a: Value, constant: i64) -> Value {
        if constant == 0 { a } else { self.with_int(Op::Add, a, constant) }
    }

    fn times(&mut self, a: Value, b: Value) -> Value {
        match (self.as_int(a), self.as_int(b)) {
            (_, Some(constant)) => self.times_int(a, constant),
            (Some(constant), _) => self.times_int(b, constant),
            _ => self.binary(Op::Mul, a, b),
        }
    }

    fn times_int(&mut self, a: Value, constant: i64) -> Value {
        if constant == 1 || self.as_int(a) == Some(0) {
            return a;
        }
        let (term, added) = self.split_constant(a);
        let product = match (term, constant) {
            (None, _) | (_, 0) => return self.int(self.ty(a), added.wrapping_mul(constant)),
            (Some(term), -1) => self.unary(Op::Neg, term),
            (Some(term), 2..) if constant.count_ones() == 1 && constant.ilog2() < self.ty(a).bits() => {
                self.with_int(Op::Shl, term, constant.ilog2().into())
            }
            (Some(term), _) => self.with_int(Op::Mul, term, constant),
        };
        self.plus_int(product, added.wrapping_mul(constant))
    }

    fn only_if(&mut self, cond: Value, stmts: Vec<Stmt>) -> Stmt {
        Stmt::If { cond, then: self.new_region(stmts), otherwise: self.new_region(Vec::new()) }
    }

    fn jump_if(&mut self, cond: Value, label: Label, args: Values) -> Stmt {
        self.only_if(cond, vec![Stmt::Jump { label, args }])
    }

    fn jump_unless(&mut self, cond: Value, label: Label, args: Values) -> Stmt {
        let cond = self.unary(Op::Not, cond);
        self.jump_if(cond, label, args)
    }

    fn block(&mut self, label: Label, stmts: Vec<Stmt>) -> Stmt {
        Stmt::Block { label, body: self.new_region(stmts) }
    }

    fn label_for(&mut self, values: &[Value]) -> Label {
        let label = self.new_label(&[]);
        for &value in values {
            self.add_param(label, self.ty(value));
        }
        label
    }
}

/// The same fault, about other values.
pub fn map_fault(mut fault: Fault, map: impl FnMut(Value) -> Value) -> Fault {
    if let FaultKind::OutOfBounds { array, index } = &mut fault.kind {
        [*array, *index] = [*array, *index].map(map);
    }
    fault
}

/// Rebuilds expressions with some values replaced.
pub struct Rewriter {
    /// What each value has become, and whether it was bound rather than rebuilt.
    known: FxHashMap<Value, (Value, bool)>,
    /// No bound value is older than this, so no older value changes.
    oldest: Value,
}

impl Rewriter {
    pub fn new() -> Rewriter {
        Rewriter { known: presized(), oldest: Value::NONE }
    }

    /// Replaces `old` from now on. Whatever was rebuilt from an earlier replacement of it is forgotten.
    pub fn bind(&mut self, old: Value, new: Value) {
        self.oldest = self.oldest.min(old);
        if self.known.insert(old, (new, true)).is_some_and(|(_, was_bound)| was_bound) {
            self.known.retain(|_, &mut (_, is_bound)| is_bound);
        }
    }

    pub fn assume_false(&mut self, f: &mut Function, cond: Value) {
        self.bind(cond, f.bool(false));
        self.bind(f.unary(Op::Not, cond), f.bool(true));
    }

    pub fn rewrite(&mut self, f: &mut Function, value: Value) -> Value {
        self.rewrite_with(f, value, &mut |_, _, made| made)
    }

    /// Rewrites a value, and passes each node and what it became through `improve`.
    pub fn rewrite_with(
        &mut self,
        f: &mut Function,
        value: Value,
        improve: &mut dyn FnMut(&mut Function, Value, Value) -> Value,
    ) -> Value {
        if value < self.oldest {
            return value;
        }
        if let Some(&(known, _)) = self.known.get(&value) {
            return known;
        }
        let node = f[value];
        if !node.is_pure() || node.args().is_empty() {
            return value;
        }
        let changed = deep(|| node.map_args(|arg| self.rewrite_with(f, arg, improve)));
        f.set_pos(f.pos(value));
        let made = if changed == node { value } else { f.make(changed) };
        let made = improve(f, value, made);
        self.known.insert(value, (made, false));
        made
    }

    pub fn rewrite_all(&mut self, f: &mut Function, values: &[Value]) -> Values {
        values.iter().map(|&value| self.rewrite(f, value)).collect()
    }

    /// Rewrites a jump or a return.
    pub fn rewrite_exit(&mut self, f: &mut Function, exit: &Stmt) -> Stmt {
        match exit {
            Stmt::Jump { label, args } => Stmt::Jump { label: *label, args: self.rewrite_all(f, args) },
            Stmt::Return(value) => Stmt::Return(value.map(|value| self.rewrite(f, value))),
            other => other.clone(),
        }
    }
}
