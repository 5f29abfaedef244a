//! Parameters: what the caller passes for each, and what stands in for it while the kernel is built.

use std::cell::Cell;
use std::marker::PhantomData;
use std::ops::Deref;

use super::{Body, Context, Kernel, Operand, Returned, Val};
use crate::dynamic::{self, Access, Arg};
use crate::{CallError, Element};

/// A slice that a kernel reads. Indices are `i32`, and one that is out of bounds is a fault.
#[derive(Clone, Copy)]
pub struct Slice<'k, T> {
    context: Context<'k>,
    array: dynamic::Array,
    element: PhantomData<T>,
}

impl<'k, T: Element> Slice<'k, T> {
    pub(super) fn new(context: Context<'k>, array: dynamic::Array) -> Self {
        Slice { context, array, element: PhantomData }
    }

    /// The number of elements.
    #[track_caller]
    pub fn len(self) -> Val<'k, i32> {
        Val::new(self.context, self.context.builder().length(self.array))
    }

    /// `slice[index]`
    #[track_caller]
    pub fn get(self, index: impl Operand<'k, i32>) -> Val<'k, T> {
        let index = self.context.operand(index);
        Val::new(self.context, self.context.builder().load(self.array, index))
    }
}

/// A slice that a kernel also writes. It has the methods of [`Slice`].
#[derive(Clone, Copy)]
pub struct SliceMut<'k, T>(Slice<'k, T>);

impl<'k, T: Element> SliceMut<'k, T> {
    /// `slice[index] = value`
    #[track_caller]
    pub fn set(self, index: impl Operand<'k, i32>, value: impl Operand<'k, T>) {
        let Slice { context, array, .. } = self.0;
        let (index, value) = (context.operand(index), context.operand(value));
        context.builder().store(array, index, value);
    }
}

impl<'k, T> Deref for SliceMut<'k, T> {
    type Target = Slice<'k, T>;

    fn deref(&self) -> &Slice<'k, T> {
        &self.0
    }
}

/// A parameter's type: an [`Element`] `T`, `&[T]`, `&mut [T]`, or `&[Cell<T>]` for slices that may overlap.
pub trait Param {
    /// The type itself, for any lifetime.
    type Arg<'a>: Into<Arg<'a>>;
    /// A [`Val`], [`Slice`] or [`SliceMut`].
    type Handle<'k>;

    /// Appends the parameter to a kernel.
    fn declare<'k>(body: Body<'k>, name: &str) -> Self::Handle<'k>;
}

impl<T: Element> Param for T {
    type Arg<'a> = T;
    type Handle<'k> = Val<'k, T>;

    fn declare<'k>(body: Body<'k>, name: &str) -> Val<'k, T> {
        Val::new(body.context, body.context.builder().scalar(name, T::PRIM))
    }
}

macro_rules! slice_param {
    ($param:ty, $arg:ty, $access:ident, $handle:ident, $wrap:expr) => {
        impl<T: Element> Param for $param {
            type Arg<'a> = $arg;
            type Handle<'k> = $handle<'k, T>;

            fn declare<'k>(body: Body<'k>, name: &str) -> $handle<'k, T> {
                $wrap(Slice::new(body.context, body.context.builder().array(name, T::PRIM, Access::$access)))
            }
        }
    };
}

slice_param!(&[T], &'a [T], Read, Slice, std::convert::identity);
slice_param!(&mut [T], &'a mut [T], Write, SliceMut, SliceMut);
slice_param!(&[Cell<T>], &'a [Cell<T>], Shared, SliceMut, SliceMut);

/// A tuple of up to twelve [`Param`]s.
pub trait Params {
    /// An array of as many names.
    type Names<'a>;
    /// A tuple of their handles.
    type Handles<'k>;

    /// Appends the parameters to a kernel.
    fn declare<'k>(body: Body<'k>, names: Self::Names<'_>) -> Self::Handles<'k>;
}

macro_rules! tuples {
    ($($count:literal: $($name:ident $param:ident),*;)*) => {$(
        impl<$($param: Param),*> Params for ($($param,)*) {
            type Names<'a> = [&'a str; $count];
            type Handles<'k> = ($($param::Handle<'k>,)*);

            fn declare<'k>(body: Body<'k>, [$($name),*]: [&str; $count]) -> Self::Handles<'k> {
                ($($param::declare(body, $name),)*)
            }
        }

        impl<$($param: Param,)* R: Returned> Kernel<($($param,)*), R> {
            /// Runs the kernel.
            #[inline]
            #[allow(clippy::too_many_arguments)]
            pub fn call<'a>(&self, $($name: $param::Arg<'a>),*) -> Result<R, CallError> {
                self.inner.call_for_bits(&mut [$($name.into()),*]).map(R::from_result)
            }
        }
    )*};
}

tuples! {
    1: a A;
    2: a A, b B;
    3: a A, b B, c C;
    4: a A, b B, c C, d D;
    5: a A, b B, c C, d D, e E;
    6: a A, b B, c C, d D, e E, f F;
    7: a A, b B, c C, d D, e E, f F, g G;
    8: a A, b B, c C, d D, e E, f F, g G, h H;
    9: a A, b B, c C, d D, e E, f F, g G, h H, i I;
    10: a A, b B, c C, d D, e E, f F, g G, h H, i I, j J;
    11: a A, b B, c C, d D, e E, f F, g G, h H, i I, j J, k K;
    12: a A, b B, c C, d D, e E, f F, g G, h H, i I, j J, k K, l L;
}
