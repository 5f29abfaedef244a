//! Kernels written in Rust, whose types the Rust compiler checks.
//!
//! The closure given to [`Kernel::build`] runs once, on stand-ins for the arguments, and what it does with them
//! becomes the kernel. So Rust's own `if` and `for` decide what to build, and [`Body`]'s run in the kernel.
//!
//! ```
//! use adlc_codegen::Kernel;
//!
//! let find = Kernel::<(&[u8], u8), i32>::build(["text", "key"], |k, (text, key)| {
//!     k.for_range(0, text.len(), |i| k.when(text.get(i).eq(key), || k.ret(i)));
//!     k.constant(-1)
//! })?;
//! assert_eq!(find.call(b"key=value", b'=')?, 3);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! A kernel cannot store through a shared slice,
//!
//! ```compile_fail,E0599
//! adlc_codegen::Kernel::<(&[u8],)>::build(["text"], |_, (text,)| text.set(0, 1));
//! ```
//!
//! mix types without a cast,
//!
//! ```compile_fail,E0277
//! adlc_codegen::Kernel::<(i32, u32), i32>::build(["a", "b"], |_, (a, b)| a + b);
//! ```
//!
//! or let a value escape:
//!
//! ```compile_fail,E0521
//! let mut kept = None;
//! adlc_codegen::Kernel::<(i32,)>::build(["a"], |_, (a,)| kept = Some(a));
//! ```

mod body;
mod operators;
mod params;
mod value;

use std::cell::RefCell;
use std::marker::PhantomData;

pub use body::{Body, Returned};
pub use params::{Param, Params, Slice, SliceMut};
pub use value::{Bitwise, Float, Integer, Number, Operand, Val, Var};

use crate::loops::Remark;
use crate::{BuildError, Compiler, Options, dynamic};

/// The builder of one kernel. The lifetime cannot change, so the values of two kernels have different types.
#[derive(Clone, Copy)]
struct Context<'k> {
    builder: &'k RefCell<dynamic::Builder>,
    brand: PhantomData<fn(&'k ()) -> &'k ()>,
}

impl<'k> Context<'k> {
    /// No user code runs while the builder is borrowed.
    fn builder(self) -> std::cell::RefMut<'k, dynamic::Builder> {
        self.builder.borrow_mut()
    }
}

/// A kernel with parameters `P` and result `R` that is built but not compiled, for choosing how to compile it.
pub struct Definition<P, R = ()> {
    inner: dynamic::Definition,
    signature: PhantomData<fn(P) -> R>,
}

impl<P: Params, R: Returned> Definition<P, R> {
    /// Builds a kernel as [`Kernel::build`] does. `name` is its symbol in an object file.
    #[track_caller]
    pub fn new(
        name: &str,
        parameter_names: P::Names<'_>,
        build: impl for<'k> FnOnce(Body<'k, R>, P::Handles<'k>) -> R::Value<'k>,
    ) -> Result<Self, BuildError> {
        let builder = RefCell::new(dynamic::Builder::new(name, R::PRIM));
        let body = Body::new(Context { builder: &builder, brand: PhantomData });
        body.ret(build(body, P::declare(Body::new(body.context), parameter_names)));
        Ok(Definition { inner: builder.into_inner().finish()?, signature: PhantomData })
    }

    /// The IR, to print, interpret, or compile into an [`ObjectFile`](crate::ObjectFile).
    pub fn function(&self) -> &adlc_ir::Function {
        self.inner.function()
    }

    /// Compiles for this CPU, with the default options.
    pub fn compile(self) -> Result<Kernel<P, R>, BuildError> {
        Ok(Kernel { inner: self.inner.compile()?, signature: PhantomData })
    }

    /// Compiles for the compiler's target, which this CPU must be able to run.
    pub fn compile_with(self, compiler: &mut Compiler, options: &Options) -> Result<Kernel<P, R>, BuildError> {
        Ok(Kernel { inner: self.inner.compile_with(compiler, options)?, signature: PhantomData })
    }
}

/// Compiled code that is called like a function. It is `Send + Sync`, and dropping it frees the code.
///
/// `P` is a tuple of up to twelve [`Param`]s, and `R` is the result. `call` takes one argument for each parameter.
/// The lifetimes in `P` mean nothing: write `'static` where Rust asks for one.
#[derive(Debug)]
pub struct Kernel<P, R = ()> {
    inner: dynamic::Kernel,
    signature: PhantomData<fn(P) -> R>,
}

impl<P: Params, R: Returned> Kernel<P, R> {
    /// Builds a kernel and compiles it for this CPU. The parameters' names are for faults.
    #[track_caller]
    pub fn build(
        parameter_names: P::Names<'_>,
        build: impl for<'k> FnOnce(Body<'k, R>, P::Handles<'k>) -> R::Value<'k>,
    ) -> Result<Self, BuildError> {
        Definition::new("kernel", parameter_names, build)?.compile()
    }

    /// For each loop: whether and how it was vectorised, or what prevented it.
    pub fn remarks(&self) -> &[Remark] {
        self.inner.remarks()
    }

    /// The same code with its types forgotten, to keep beside kernels of other signatures.
    pub fn into_dynamic(self) -> dynamic::Kernel {
        self.inner
    }
}
