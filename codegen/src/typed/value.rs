//! Values and variables, and their methods.

use std::marker::PhantomData;

use super::{Body, Context};
use crate::Element;
use crate::dynamic::{self, BinaryOp, UnaryOp};

/// An integer or a float.
pub trait Number: Element {}
/// An integer or a `bool`.
pub trait Bitwise: Element {}
/// A signed or unsigned integer of 8 to 64 bits.
pub trait Integer: Number + Bitwise {}
/// `f32` or `f64`.
pub trait Float: Number {
    /// The unsigned integer of the same size.
    type Bits: Integer;
}

macro_rules! implement {
    ($trait:ident for $($ty:ty),*) => { $(impl $trait for $ty {})* };
}
implement!(Number for i8, i16, i32, i64, u8, u16, u32, u64, f32, f64);
implement!(Bitwise for i8, i16, i32, i64, u8, u16, u32, u64, bool);
implement!(Integer for i8, i16, i32, i64, u8, u16, u32, u64);

impl Float for f32 {
    type Bits = u32;
}

impl Float for f64 {
    type Bits = u64;
}

/// A value of type `T` in a kernel. It has Rust's operators; on integers they wrap.
///
/// It lasts to the end of the loop or branch in which it is loaded or read from a variable.
#[derive(Clone, Copy)]
#[must_use]
pub struct Val<'k, T> {
    pub(super) context: Context<'k>,
    pub(super) value: dynamic::Value,
    element: PhantomData<T>,
}

/// A mutable variable in a kernel. It has Rust's assigning operators, such as `+=`.
#[derive(Clone, Copy)]
pub struct Var<'k, T> {
    context: Context<'k>,
    var: dynamic::Var,
    element: PhantomData<T>,
}

/// What can stand for a `T` in a kernel: a [`Val`], a [`Var`] for its current value, or a plain `T`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot stand for a `{T}` in a kernel",
    note = "convert with `.cast::<{T}>()`"
)]
pub trait Operand<'k, T: Element> {
    /// The value in the kernel.
    #[track_caller]
    fn into_val(self, body: Body<'k>) -> Val<'k, T>;
}

impl<'k, T: Element> Operand<'k, T> for T {
    fn into_val(self, body: Body<'k>) -> Val<'k, T> {
        body.constant(self)
    }
}

impl<'k, T: Element> Operand<'k, T> for Val<'k, T> {
    fn into_val(self, _: Body<'k>) -> Val<'k, T> {
        self
    }
}

impl<'k, T: Element> Operand<'k, T> for Var<'k, T> {
    fn into_val(self, _: Body<'k>) -> Val<'k, T> {
        self.get()
    }
}

impl<'k> Context<'k> {
    #[track_caller]
    pub(super) fn operand<T: Element>(self, operand: impl Operand<'k, T>) -> dynamic::Value {
        operand.into_val(Body::new(self)).value
    }
}

impl<'k, T: Element> Var<'k, T> {
    pub(super) fn new(context: Context<'k>, var: dynamic::Var) -> Self {
        Var { context, var, element: PhantomData }
    }

    /// The current value.
    #[track_caller]
    pub fn get(self) -> Val<'k, T> {
        Val::new(self.context, self.context.builder().get(self.var))
    }

    /// `var = value`
    #[track_caller]
    pub fn set(self, value: impl Operand<'k, T>) {
        let value = self.context.operand(value);
        self.context.builder().set(self.var, value);
    }
}

/// Methods that each apply one operation of the dynamic builder.
macro_rules! methods {
    ($($(#[$doc:meta])* $name:ident($($other:ident)?) -> $result:ty = $op:ident;)*) => {$(
        $(#[$doc])*
        #[track_caller]
        pub fn $name(self $(, $other: impl Operand<'k, T>)?) -> Val<'k, $result> {
            methods!(@apply self, $op $(, $other)?)
        }
    )*};
    (@apply $self:ident, $op:ident) => { $self.unary(UnaryOp::$op) };
    (@apply $self:ident, $op:ident, $other:ident) => { $self.binary(BinaryOp::$op, $other) };
}

impl<'k, T: Element> Val<'k, T> {
    pub(super) fn new(context: Context<'k>, value: dynamic::Value) -> Self {
        Val { context, value, element: PhantomData }
    }

    #[track_caller]
    pub(super) fn unary(self, op: UnaryOp) -> Self {
        Val::new(self.context, self.context.builder().unary(op, self.value))
    }

    #[track_caller]
    pub(super) fn binary<U: Element>(self, op: BinaryOp, other: impl Operand<'k, T>) -> Val<'k, U> {
        let other = self.context.operand(other);
        Val::new(self.context, self.context.builder().binary(op, self.value, other))
    }

    /// `self as U`
    #[track_caller]
    pub fn cast<U: Number>(self) -> Val<'k, U> {
        Val::new(self.context, self.context.builder().cast(self.value, U::PRIM))
    }

    methods! {
        /// `self == other`
        eq(other) -> bool = Eq;
        /// `self != other`
        ne(other) -> bool = Ne;
    }
}

impl<'k, T: Number> Val<'k, T> {
    methods! {
        /// `self < other`
        lt(other) -> bool = Lt;
        /// `self <= other`
        le(other) -> bool = Le;
        /// `self > other`
        gt(other) -> bool = Gt;
        /// `self >= other`
        ge(other) -> bool = Ge;
        /// The magnitude. The least signed integer stays as it is.
        abs() -> T = Abs;
    }
}

impl<'k, T: Integer> Val<'k, T> {
    methods! {
        /// The lesser.
        min(other) -> T = Min;
        /// The greater.
        max(other) -> T = Max;
        /// The sum, clamped to the type.
        saturating_add(other) -> T = SaturatingAdd;
        /// The difference, clamped to the type.
        saturating_sub(other) -> T = SaturatingSub;
        /// The bits rotated towards the highest.
        rotate_left(count) -> T = RotateLeft;
        /// The number of bits that are set.
        count_ones() -> T = CountOnes;
        /// The number of clear bits above the highest that is set.
        leading_zeros() -> T = LeadingZeros;
        /// The number of clear bits below the lowest that is set.
        trailing_zeros() -> T = TrailingZeros;
        /// The bytes in reverse order.
        swap_bytes() -> T = SwapBytes;
        /// The bits in reverse order.
        reverse_bits() -> T = ReverseBits;
    }

    /// `self.min(high).max(low)`
    #[track_caller]
    pub fn clamp(self, low: impl Operand<'k, T>, high: impl Operand<'k, T>) -> Self {
        self.min(high).max(low)
    }

    /// The float with these bits.
    #[track_caller]
    pub fn bits_to_float<F: Float<Bits = T>>(self) -> Val<'k, F> {
        Val::new(self.context, self.context.builder().bitcast(self.value, F::PRIM))
    }
}

impl<'k, T: Float> Val<'k, T> {
    methods! {
        /// The lesser, where NaN wins and -0 is less than +0.
        minimum(other) -> T = Min;
        /// The greater, where NaN wins and -0 is less than +0.
        maximum(other) -> T = Max;
        /// The square root.
        sqrt() -> T = Sqrt;
        /// Rounded down.
        floor() -> T = Floor;
        /// Rounded up.
        ceil() -> T = Ceil;
        /// Rounded to the nearest whole number, or to the even one of two.
        round_ties_even() -> T = RoundTiesEven;
    }

    /// `self * factor + addend`, rounded once.
    #[track_caller]
    pub fn mul_add(self, factor: impl Operand<'k, T>, addend: impl Operand<'k, T>) -> Self {
        let (factor, addend) = (self.context.operand(factor), self.context.operand(addend));
        Val::new(self.context, self.context.builder().mul_add(self.value, factor, addend))
    }

    /// The bits.
    #[track_caller]
    pub fn to_bits(self) -> Val<'k, T::Bits> {
        Val::new(self.context, self.context.builder().bitcast(self.value, T::Bits::PRIM))
    }
}

impl<'k> Val<'k, bool> {
    /// `if self { then } else { otherwise }`, where both are computed.
    #[track_caller]
    pub fn select<T: Element>(self, then: impl Operand<'k, T>, otherwise: impl Operand<'k, T>) -> Val<'k, T> {
        let (then, otherwise) = (self.context.operand(then), self.context.operand(otherwise));
        Val::new(self.context, self.context.builder().select(self.value, then, otherwise))
    }

    /// `if self { then() } else { otherwise() }`, where only one is computed, so the other cannot fault.
    #[track_caller]
    pub fn choose<T: Element>(
        self,
        then: impl FnOnce() -> Val<'k, T>,
        otherwise: impl FnOnce() -> Val<'k, T>,
    ) -> Val<'k, T> {
        let body = Body::<()>::new(self.context);
        let result = body.var::<T>(T::from_word(0));
        body.if_else(self, || result.set(then()), || result.set(otherwise()));
        result.get()
    }

    /// `self && other()`
    #[track_caller]
    pub fn and_then(self, other: impl FnOnce() -> Self) -> Self {
        self.choose(other, || self)
    }

    /// `self || other()`
    #[track_caller]
    pub fn or_else(self, other: impl FnOnce() -> Self) -> Self {
        self.choose(|| self, other)
    }
}
