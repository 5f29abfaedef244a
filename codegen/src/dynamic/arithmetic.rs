//! Rust's operators in terms of the IR's.
//!
//! A value of a type under 32 bits is held extended to 32, so an operation that can leave its range wraps it again.

use adlc_ir::{Op, Value as Id};

use super::{Builder, Prim, Value};

/// An operation on one value, whose result has the same type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnaryOp {
    /// `-x`, of a number. Integers wrap.
    Neg,
    /// `!x`, of an integer or a `bool`.
    Not,
    /// The magnitude of a number. The least signed integer stays as it is.
    Abs,
    /// The square root of a float.
    Sqrt,
    /// A float rounded down.
    Floor,
    /// A float rounded up.
    Ceil,
    /// A float rounded to the nearest whole number, or to the even one of two.
    RoundTiesEven,
    /// The number of an integer's bits that are set.
    CountOnes,
    /// The number of clear bits above an integer's highest set bit.
    LeadingZeros,
    /// The number of clear bits below an integer's lowest set bit.
    TrailingZeros,
    /// An integer's bytes in reverse order.
    SwapBytes,
    /// An integer's bits in reverse order.
    ReverseBits,
}

/// An operation on two values of one type; only the count of a shift or rotation may be of another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BinaryOp {
    /// `+`. Integers wrap.
    Add,
    /// `-`. Integers wrap.
    Sub,
    /// `*`. Integers wrap.
    Mul,
    /// `/`. Integers wrap, and fault on a zero divisor.
    Div,
    /// `%`. Integers wrap, and fault on a zero divisor.
    Rem,
    /// `&`, of integers or `bool`s.
    And,
    /// `|`, of integers or `bool`s.
    Or,
    /// `^`, of integers or `bool`s.
    Xor,
    /// `<<`, by a count modulo the width.
    Shl,
    /// `>>`, by a count modulo the width. Signed types keep their sign.
    Shr,
    /// A rotation of an integer's bits towards the highest.
    RotateLeft,
    /// The lesser number. Of floats, NaN wins and -0 is less than +0.
    Min,
    /// The greater number. Of floats, NaN wins and -0 is less than +0.
    Max,
    /// A sum of integers, clamped to their type.
    SaturatingAdd,
    /// A difference of integers, clamped to their type.
    SaturatingSub,
    /// `==`, of any type.
    Eq,
    /// `!=`, of any type.
    Ne,
    /// `<`, of numbers.
    Lt,
    /// `<=`, of numbers.
    Le,
    /// `>`, of numbers.
    Gt,
    /// `>=`, of numbers.
    Ge,
}

impl UnaryOp {
    /// Every operation.
    pub const ALL: [UnaryOp; 12] = {
        use UnaryOp::*;
        [
            Neg,
            Not,
            Abs,
            Sqrt,
            Floor,
            Ceil,
            RoundTiesEven,
            CountOnes,
            LeadingZeros,
            TrailingZeros,
            SwapBytes,
            ReverseBits,
        ]
    };

    /// Whether the operation is defined on a type.
    pub fn applies_to(self, prim: Prim) -> bool {
        use UnaryOp::*;
        match self {
            Neg | Abs => prim != Prim::Bool,
            Not => !prim.is_float(),
            Sqrt | Floor | Ceil | RoundTiesEven => prim.is_float(),
            CountOnes | LeadingZeros | TrailingZeros | SwapBytes | ReverseBits => prim.is_int(),
        }
    }
}

impl BinaryOp {
    /// Every operation.
    pub const ALL: [BinaryOp; 21] = {
        use BinaryOp::*;
        [
            Add,
            Sub,
            Mul,
            Div,
            Rem,
            And,
            Or,
            Xor,
            Shl,
            Shr,
            RotateLeft,
            Min,
            Max,
            SaturatingAdd,
            SaturatingSub,
            Eq,
            Ne,
            Lt,
            Le,
            Gt,
            Ge,
        ]
    };

    /// Whether the operation is defined on a type.
    pub fn applies_to(self, prim: Prim) -> bool {
        use BinaryOp::*;
        match self {
            Add | Sub | Mul | Div | Rem | Min | Max | Lt | Le | Gt | Ge => prim != Prim::Bool,
            And | Or | Xor => !prim.is_float(),
            Shl | Shr | RotateLeft | SaturatingAdd | SaturatingSub => prim.is_int(),
            Eq | Ne => true,
        }
    }

    /// Whether the result is a `bool`, whatever the operands are.
    pub fn is_comparison(self) -> bool {
        use BinaryOp::*;
        matches!(self, Eq | Ne | Lt | Le | Gt | Ge)
    }
}

pub(super) fn width(prim: Prim) -> i64 {
    prim.memory_type().bits().into()
}

/// The bits of the computing type that `prim` does not have.
pub(super) fn spare_bits(prim: Prim) -> i64 {
    i64::from(prim.value_type().bits()) - width(prim)
}

impl Builder {
    /// Applies an operation to one value.
    #[track_caller]
    pub fn unary(&mut self, op: UnaryOp, operand: Value) -> Value {
        self.locate();
        let (prim, x) = (operand.prim, self.id(operand));
        if !op.applies_to(prim) {
            self.fail(format!("{op:?} does not apply to {prim}"));
            return self.zero(prim);
        }
        let id = match op {
            UnaryOp::Abs if prim.is_unsigned() => x,
            UnaryOp::Neg => self.ir.unary(Op::Neg, x),
            UnaryOp::Not => self.ir.unary(Op::Not, x),
            UnaryOp::Abs => self.ir.unary(Op::Abs, x),
            UnaryOp::Sqrt => self.ir.unary(Op::Sqrt, x),
            UnaryOp::Floor => self.ir.unary(Op::Floor, x),
            UnaryOp::Ceil => self.ir.unary(Op::Ceil, x),
            UnaryOp::RoundTiesEven => self.ir.unary(Op::Rint, x),
            UnaryOp::CountOnes => self.on_own_bits(Op::Popcount, prim, x),
            UnaryOp::LeadingZeros => {
                let zeros = self.on_own_bits(Op::Clz, prim, x);
                self.with_constant(Op::Sub, zeros, spare_bits(prim))
            }
            UnaryOp::TrailingZeros => {
                let bounded = self.with_constant(Op::Or, x, if spare_bits(prim) > 0 { 1 << width(prim) } else { 0 });
                self.ir.unary(Op::Ctz, bounded)
            }
            UnaryOp::SwapBytes | UnaryOp::ReverseBits => {
                let reversed =
                    self.ir.unary(if op == UnaryOp::SwapBytes { Op::ReverseBytes } else { Op::ReverseBits }, x);
                self.with_constant(Op::Shr, reversed, spare_bits(prim))
            }
        };
        self.wrapped(id, prim)
    }

    /// Applies an operation to two values.
    #[track_caller]
    pub fn binary(&mut self, op: BinaryOp, left: Value, right: Value) -> Value {
        use BinaryOp::*;
        let prim = left.prim;
        let right =
            if matches!(op, Shl | Shr | RotateLeft) && right.prim.is_int() { self.cast(right, prim) } else { right };
        self.locate();
        let result = if op.is_comparison() { Prim::Bool } else { prim };
        if !op.applies_to(prim) || right.prim != prim {
            self.fail(format!("{op:?} does not apply to {prim} and {}", right.prim));
            return self.zero(result);
        }
        let (a, b) = (self.id(left), self.id(right));
        // Extended to 32 bits, a narrow unsigned value is a positive signed one, which vectorises more readily.
        let by_sign = |signed, unsigned| if matches!(prim, Prim::U32 | Prim::U64) { unsigned } else { signed };
        let id = match op {
            Add => self.ir.binary(Op::Add, a, b),
            Sub => self.ir.binary(Op::Sub, a, b),
            Mul => self.ir.binary(Op::Mul, a, b),
            Div => self.ir.divide(by_sign(Op::Div, Op::DivU), a, b),
            Rem => self.ir.divide(by_sign(Op::Rem, Op::RemU), a, b),
            And => self.ir.binary(Op::And, a, b),
            Or => self.ir.binary(Op::Or, a, b),
            Xor => self.ir.binary(Op::Xor, a, b),
            Shl => self.shift(Op::Shl, prim, a, b),
            Shr => self.shift(if prim.is_unsigned() { Op::Shr } else { Op::Sar }, prim, a, b),
            RotateLeft => self.rotate_left(prim, a, b),
            Min => self.ir.binary(by_sign(Op::Min, Op::MinU), a, b),
            Max => self.ir.binary(by_sign(Op::Max, Op::MaxU), a, b),
            SaturatingAdd => self.saturating(Op::Add, prim, a, b),
            SaturatingSub => self.saturating(Op::Sub, prim, a, b),
            Eq => self.ir.binary(Op::Eq, a, b),
            Ne => self.ir.binary(Op::Ne, a, b),
            Lt => self.ir.binary(by_sign(Op::Lt, Op::LtU), a, b),
            Le => self.ir.binary(by_sign(Op::Le, Op::LeU), a, b),
            Gt => self.ir.binary(by_sign(Op::Lt, Op::LtU), b, a),
            Ge => self.ir.binary(by_sign(Op::Le, Op::LeU), b, a),
        };
        let can_overflow = matches!(op, Add | Sub | Mul | Div | Shl | RotateLeft);
        if can_overflow { self.wrapped(id, prim) } else { self.value(id, result) }
    }

    /// `a * b + c` of floats, rounded once.
    #[track_caller]
    pub fn mul_add(&mut self, a: Value, b: Value, c: Value) -> Value {
        self.locate();
        if !a.prim.is_float() {
            self.fail(format!("mul_add does not apply to {}", a.prim));
        }
        let operands = [a, b, c].map(|operand| self.expect(operand, a.prim, "each operand"));
        let id = self.ir.pure(Op::Fma, a.prim.value_type(), &operands);
        self.value(id, a.prim)
    }

    /// One of two values of a type, both of which are computed.
    #[track_caller]
    pub fn select(&mut self, cond: Value, then: Value, otherwise: Value) -> Value {
        self.locate();
        let cond = self.expect(cond, Prim::Bool, "a condition");
        let [first, second] = [then, otherwise].map(|arm| self.expect(arm, then.prim, "each choice"));
        let id = self.ir.select(cond, first, second);
        self.value(id, then.prim)
    }

    pub(super) fn wrapped(&mut self, id: Id, prim: Prim) -> Value {
        let id = self.ir.wrap(prim, id);
        self.value(id, prim)
    }

    fn with_constant(&mut self, op: Op, x: Id, constant: i64) -> Id {
        let constant = self.ir.int(self.ir.ty(x), constant);
        self.ir.binary(op, x, constant)
    }

    /// Clamps an `i32` to the range of a narrower type.
    pub(super) fn clamp(&mut self, prim: Prim, x: Id) -> Id {
        let ty = prim.memory_type();
        let (min, max) =
            if prim.is_unsigned() { (0, ty.max_unsigned() as i64) } else { (ty.min_signed(), ty.max_signed()) };
        let capped = self.with_constant(Op::Min, x, max);
        self.with_constant(Op::Max, capped, min)
    }

    /// Clears the copies of the sign that extend a narrow value.
    fn own_bits(&mut self, prim: Prim, x: Id) -> Id {
        self.with_constant(Op::And, x, prim.memory_type().max_unsigned() as i64)
    }

    fn on_own_bits(&mut self, op: Op, prim: Prim, x: Id) -> Id {
        let bits = self.own_bits(prim, x);
        self.ir.unary(op, bits)
    }

    fn shift(&mut self, op: Op, prim: Prim, x: Id, count: Id) -> Id {
        let count = self.with_constant(Op::And, count, width(prim) - 1);
        self.ir.binary(op, x, count)
    }

    fn rotate_left(&mut self, prim: Prim, x: Id, count: Id) -> Id {
        if spare_bits(prim) == 0 {
            return self.ir.binary(Op::Rotl, x, count);
        }
        let (bits, opposite) = (self.own_bits(prim, x), self.ir.unary(Op::Neg, count));
        let (high, low) = (self.shift(Op::Shl, prim, bits, count), self.shift(Op::Shr, prim, bits, opposite));
        self.ir.binary(Op::Or, high, low)
    }

    fn saturating(&mut self, op: Op, prim: Prim, a: Id, b: Id) -> Id {
        if spare_bits(prim) > 0 {
            let exact = self.ir.binary(op, a, b);
            return self.clamp(prim, exact);
        }
        // With no wider type to compute in, limit `b` to what `a` leaves room for.
        let limited = if prim.is_unsigned() {
            let room = if op == Op::Add { self.ir.unary(Op::Not, a) } else { a };
            self.ir.binary(Op::MinU, b, room)
        } else {
            let ty = prim.value_type();
            let basis = if op == Op::Add { a } else { self.ir.unary(Op::Not, a) };
            let [least, greatest] = [(ty.min_signed(), Op::Min), (ty.max_signed(), Op::Max)].map(|(limit, side)| {
                let (limit, used) = (self.ir.int(ty, limit), self.with_constant(side, basis, 0));
                self.ir.binary(Op::Sub, limit, used)
            });
            let capped = self.ir.binary(Op::Min, b, greatest);
            self.ir.binary(Op::Max, capped, least)
        };
        self.ir.binary(op, a, limited)
    }
}
