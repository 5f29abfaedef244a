//! Variables, branches, loops and exits.

use std::marker::PhantomData;

use super::{Context, Operand, Slice, Val, Var};
use crate::Element;
use crate::dynamic::{self, Prim};
use crate::kernel::Bits;

/// What a kernel returns: `()` or an [`Element`].
pub trait Returned: sealed::Returned {
    /// `()`, or a [`Val`] of this type.
    type Value<'k>: sealed::Yielded<'k>;
}

mod sealed {
    use super::{Prim, dynamic};

    pub trait Returned {
        const PRIM: Option<Prim>;
        fn from_result(bits: u64) -> Self;
    }

    pub trait Yielded<'k> {
        fn into_dynamic(self) -> Option<dynamic::Value>;
    }
}
use sealed::Yielded;

impl Returned for () {
    type Value<'k> = ();
}

impl<T: Element> Returned for T {
    type Value<'k> = Val<'k, T>;
}

impl sealed::Returned for () {
    const PRIM: Option<Prim> = None;

    fn from_result(_: u64) {}
}

impl<T: Element> sealed::Returned for T {
    const PRIM: Option<Prim> = Some(T::PRIM);

    #[inline]
    fn from_result(bits: u64) -> T {
        Bits::from_word(bits)
    }
}

impl Yielded<'_> for () {
    fn into_dynamic(self) -> Option<dynamic::Value> {
        None
    }
}

impl<'k, T> Yielded<'k> for Val<'k, T> {
    fn into_dynamic(self) -> Option<dynamic::Value> {
        Some(self.value)
    }
}

/// The body of a kernel that returns `R`, under construction.
pub struct Body<'k, R = ()> {
    pub(super) context: Context<'k>,
    result: PhantomData<fn(R)>,
}

impl<R> Clone for Body<'_, R> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<R> Copy for Body<'_, R> {}

impl<'k, R: Returned> Body<'k, R> {
    pub(super) fn new(context: Context<'k>) -> Self {
        Body { context, result: PhantomData }
    }

    /// A constant. Most methods also take a plain Rust number in place of a [`Val`].
    pub fn constant<T: Element>(self, value: T) -> Val<'k, T> {
        Val::new(self.context, self.context.builder().constant(value))
    }

    /// A read-only table that becomes part of the code.
    #[track_caller]
    pub fn table<T: Element>(self, elements: &[T]) -> Slice<'k, T> {
        Slice::new(self.context, self.context.builder().table(elements))
    }

    /// Declares a variable, which carries a value around a loop or out of a branch.
    #[track_caller]
    pub fn var<T: Element>(self, init: impl Operand<'k, T>) -> Var<'k, T> {
        let init = self.context.operand(init);
        Var::new(self.context, self.context.builder().variable(init))
    }

    /// `if cond { then }`
    #[track_caller]
    pub fn when(self, cond: impl Operand<'k, bool>, then: impl FnOnce()) {
        self.if_else(cond, then, || ());
    }

    /// `if cond { then } else { otherwise }`. For a result, see [`Val::select`] and [`Val::choose`].
    #[track_caller]
    pub fn if_else(self, cond: impl Operand<'k, bool>, then: impl FnOnce(), otherwise: impl FnOnce()) {
        let cond = self.context.operand(cond);
        self.context.builder().begin_if(cond);
        then();
        self.context.builder().begin_else();
        otherwise();
        self.context.builder().end();
    }

    /// `for i in start..end { body(i) }`
    #[track_caller]
    pub fn for_range(self, start: impl Operand<'k, i32>, end: impl Operand<'k, i32>, body: impl FnOnce(Val<'k, i32>)) {
        let (start, end) = (self.context.operand(start), self.context.operand(end));
        let index = self.context.builder().begin_for(start, end);
        self.end_after(|| body(Val::new(self.context, index)));
    }

    /// `for i in (start..end).rev() { body(i) }`
    #[track_caller]
    pub fn for_range_rev(
        self,
        start: impl Operand<'k, i32>,
        end: impl Operand<'k, i32>,
        body: impl FnOnce(Val<'k, i32>),
    ) {
        let (start, end) = (self.context.operand(start), self.context.operand(end));
        let index = self.context.builder().begin_for_rev(start, end);
        self.end_after(|| body(Val::new(self.context, index)));
    }

    /// `while cond() { body }`
    #[track_caller]
    pub fn while_loop(self, cond: impl FnOnce() -> Val<'k, bool>, body: impl FnOnce()) {
        self.repeat(|| {
            self.when(!cond(), || self.break_loop());
            body();
        });
    }

    /// `loop { body }`
    #[track_caller]
    pub fn repeat(self, body: impl FnOnce()) {
        self.context.builder().begin_loop();
        self.end_after(body);
    }

    /// `break`
    #[track_caller]
    pub fn break_loop(self) {
        self.break_outer(0);
    }

    /// Leaves the innermost loop and `levels` more around it.
    #[track_caller]
    pub fn break_outer(self, levels: usize) {
        self.context.builder().break_loop(levels);
    }

    /// `continue`
    #[track_caller]
    pub fn continue_loop(self) {
        self.continue_outer(0);
    }

    /// Goes on to the next iteration of the loop `levels` around the innermost.
    #[track_caller]
    pub fn continue_outer(self, levels: usize) {
        self.context.builder().continue_loop(levels);
    }

    /// `return value`
    #[track_caller]
    pub fn ret(self, value: R::Value<'k>) {
        self.context.builder().ret(value.into_dynamic());
    }

    #[track_caller]
    fn end_after(self, body: impl FnOnce()) {
        body();
        self.context.builder().end();
    }
}
