//! Rust's operators on values, variables, and numbers to the left of a value.

use std::ops;

use super::{Bitwise, Body, Integer, Number, Operand, Val, Var};
use crate::dynamic::{BinaryOp, UnaryOp};

macro_rules! operators {
    ($bound:ident $types:tt: $($trait:ident $method:ident, $assign_trait:ident $assign:ident = $op:ident;)*) => {$(
        impl<'k, T: $bound, O: Operand<'k, T>> ops::$trait<O> for Val<'k, T> {
            type Output = Self;

            #[track_caller]
            fn $method(self, other: O) -> Self {
                self.binary(BinaryOp::$op, other)
            }
        }

        impl<'k, T: $bound, O: Operand<'k, T>> ops::$assign_trait<O> for Var<'k, T> {
            #[track_caller]
            fn $assign(&mut self, other: O) {
                self.set(self.get().binary::<T>(BinaryOp::$op, other));
            }
        }

        operators!(@constant $trait $method $op $types);
    )*};
    (@constant $trait:ident $method:ident $op:ident [$($ty:ty),*]) => {$(
        impl<'k> ops::$trait<Val<'k, $ty>> for $ty {
            type Output = Val<'k, $ty>;

            #[track_caller]
            fn $method(self, other: Val<'k, $ty>) -> Val<'k, $ty> {
                Body::<()>::new(other.context).constant(self).binary(BinaryOp::$op, other)
            }
        }
    )*};
}

operators! {
    Number [i8, i16, i32, i64, u8, u16, u32, u64, f32, f64]:
    Add add, AddAssign add_assign = Add;
    Sub sub, SubAssign sub_assign = Sub;
    Mul mul, MulAssign mul_assign = Mul;
    Div div, DivAssign div_assign = Div;
    Rem rem, RemAssign rem_assign = Rem;
}

operators! {
    Bitwise [i8, i16, i32, i64, u8, u16, u32, u64, bool]:
    BitAnd bitand, BitAndAssign bitand_assign = And;
    BitOr bitor, BitOrAssign bitor_assign = Or;
    BitXor bitxor, BitXorAssign bitxor_assign = Xor;
}

operators! {
    Integer [i8, i16, i32, i64, u8, u16, u32, u64]:
    Shl shl, ShlAssign shl_assign = Shl;
    Shr shr, ShrAssign shr_assign = Shr;
}

impl<T: Number> ops::Neg for Val<'_, T> {
    type Output = Self;

    #[track_caller]
    fn neg(self) -> Self {
        self.unary(UnaryOp::Neg)
    }
}

impl<T: Bitwise> ops::Not for Val<'_, T> {
    type Output = Self;

    #[track_caller]
    fn not(self) -> Self {
        self.unary(UnaryOp::Not)
    }
}
