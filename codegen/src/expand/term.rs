//! Legal values with arithmetic notation, in which the expansions are written.

use adlc_ir::eval::Datum;
use adlc_ir::{Node, Op, Type, Value};

use super::expander::Expander;

/// A legal value. Each operation on it gives another.
#[derive(Clone, Copy)]
pub(super) struct Term<'a> {
    pub cx: &'a Expander<'a>,
    pub value: Value,
    op: Op,
    ty: Type,
}

/// A second operand: a term, or an integer that stands for a constant of the first operand's type.
pub(super) trait Operand<'a> {
    fn beside(self, other: Term<'a>) -> Term<'a>;
}

impl<'a> Operand<'a> for Term<'a> {
    fn beside(self, _: Term<'a>) -> Term<'a> {
        self
    }
}

impl<'a> Operand<'a> for i64 {
    fn beside(self, other: Term<'a>) -> Term<'a> {
        other.cx.int(other.ty(), self)
    }
}

impl PartialEq for Term<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.value == other.value
    }
}

/// Looking at a term.
impl<'a> Term<'a> {
    #[inline]
    pub fn new(cx: &'a Expander<'a>, value: Value) -> Self {
        let Node { op, ty, .. } = cx.function()[value];
        Self { cx, value, op, ty }
    }

    #[inline]
    pub fn node(self) -> Node {
        self.cx.function()[self.value]
    }

    #[inline]
    pub fn op(self) -> Op {
        self.op
    }

    #[inline]
    pub fn ty(self) -> Type {
        self.ty
    }

    #[inline]
    pub fn lanes(self) -> usize {
        self.ty().lanes() as usize
    }

    pub fn lane_bits(self) -> i64 {
        self.ty().lane_bits().into()
    }

    #[inline]
    pub fn arg(self, slot: usize) -> Self {
        self.cx.term(self.node().args[slot])
    }

    /// The first operand, if the operator is `op`.
    #[inline]
    pub fn operand_of(self, op: Op) -> Option<Self> {
        (self.op() == op).then(|| self.arg(0))
    }

    /// Both operands, if the operator is `op` and the second is a constant.
    pub fn constant_operand(self, op: Op) -> Option<(Self, i64)> {
        Some((self.operand_of(op)?, self.arg(1).as_int()?))
    }

    #[inline]
    pub fn as_int(self) -> Option<i64> {
        matches!(self.op, Op::Const | Op::Splat).then(|| self.cx.function().as_int(self.value))?
    }

    pub fn as_datum(self) -> Option<Datum> {
        self.cx.function().as_datum(self.value)
    }

    #[inline]
    pub fn is_constant(self) -> bool {
        self.op == Op::Literal || self.as_int().is_some()
    }

    #[inline]
    pub fn is_zero(self) -> bool {
        self.as_int() == Some(0)
    }

    /// The value of an operand that `ir.ad` declares `const`.
    pub fn immediate(self) -> usize {
        debug_assert_eq!(self.op(), Op::Const);
        self.node().imm as usize
    }
}

/// Making terms.
impl<'a> Term<'a> {
    pub fn int(self, value: i64) -> Self {
        self.cx.int(self.ty(), value)
    }

    pub fn float(self, value: f64) -> Self {
        self.cx.float(self.ty(), value)
    }

    pub fn unary(self, op: Op) -> Self {
        self.cx.emit(op, self.ty(), &[self])
    }

    pub fn binary(self, op: Op, other: impl Operand<'a>) -> Self {
        self.cx.emit(op, self.ty(), &[self, other.beside(self)])
    }

    pub fn compare(self, op: Op, other: impl Operand<'a>) -> Self {
        self.cx.emit(op, self.cx.mask_type(self.ty()), &[self, other.beside(self)])
    }

    /// `then` where this mask is on, and `otherwise` elsewhere.
    pub fn select(self, then: Self, otherwise: impl Operand<'a>) -> Self {
        self.cx.emit(Op::Select, then.ty(), &[self, then, otherwise.beside(then)])
    }

    /// Converts each lane to the type `lane`.
    pub fn convert(self, op: Op, lane: Type) -> Self {
        self.cx.emit(op, self.ty().with_lane(lane), &[self])
    }

    /// Truncates each lane to `lane`, or extends it by `extend`.
    pub fn fit(self, extend: Op, lane: Type) -> Self {
        self.convert(if lane.lane_bits() < self.ty().lane_bits() { Op::Trunc } else { extend }, lane)
    }

    /// The same bits as lanes of the type `lane`.
    pub fn view(self, lane: Type) -> Self {
        self.cx.emit(Op::Bitcast, Type::vector(lane, self.ty().bits() / lane.lane_bits()), &[self])
    }

    /// The same bits as integers.
    pub fn bits(self) -> Self {
        self.view(self.ty().as_int())
    }

    pub fn resize(self, lanes: usize) -> Self {
        self.cx.emit(Op::Resize, self.ty().with_lanes(lanes as u32), &[self])
    }

    pub fn low(self) -> Self {
        self.resize(self.lanes() / 2)
    }

    pub fn high(self) -> Self {
        self.cx.emit(Op::High, self.ty().with_lanes(self.ty().lanes() / 2), &[self])
    }

    pub fn concat(self, high: Self) -> Self {
        self.cx.emit(Op::Concat, self.ty().with_lanes(self.ty().lanes() * 2), &[self, high])
    }

    /// This scalar in every lane of `ty`, an integer cut or zero-extended to fit. `ty` may be a scalar type.
    pub fn spread(self, ty: Type) -> Self {
        let lane = if ty.is_int() { self.fit(Op::ZExt, ty) } else { self };
        if ty.is_scalar() { lane } else { self.cx.emit(Op::Splat, ty, &[lane]) }
    }

    /// The constant whose lane `i` is `i`.
    pub fn iota(self) -> Self {
        self.cx.literal(self.ty().as_int(), |i| i as i64)
    }

    /// A `const` operand.
    pub fn imm(self, value: usize) -> Self {
        self.cx.int(Type::I32, value as i64)
    }

    /// -1 in each negative lane, and 0 in the others.
    pub fn sign(self) -> Self {
        self.sar(self.lane_bits() - 1)
    }
}

macro_rules! methods {
    ($via:ident: $($name:ident => $op:ident),*) => {
        impl<'a> Term<'a> {
            $(pub fn $name(self, other: impl Operand<'a>) -> Self {
                self.$via(Op::$op, other)
            })*
        }
    };
}
methods!(binary: shl => Shl, shr => Shr, sar => Sar, min => Min, max => Max, min_u => MinU, max_u => MaxU);
methods!(compare: equals => Eq, differs => Ne, lt => Lt, le => Le, lt_u => LtU);

macro_rules! operators {
    ($($trait:ident $name:ident => $op:ident),*) => {
        $(impl<'a, O: Operand<'a>> std::ops::$trait<O> for Term<'a> {
            type Output = Self;

            fn $name(self, other: O) -> Self {
                self.binary(Op::$op, other)
            }
        })*
    };
}
operators!(Add add => Add, Sub sub => Sub, Mul mul => Mul, Div div => Div);
operators!(BitAnd bitand => And, BitOr bitor => Or, BitXor bitxor => Xor);

impl std::ops::Neg for Term<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        self.unary(Op::Neg)
    }
}

impl std::ops::Not for Term<'_> {
    type Output = Self;

    fn not(self) -> Self {
        self.unary(Op::Not)
    }
}

/// The integer type with lanes twice as wide as those of `ty`, and half as many.
pub(super) fn doubled(ty: Type) -> Type {
    Type::vector(Type::int(ty.lane_bits() * 2), ty.lanes() / 2)
}
