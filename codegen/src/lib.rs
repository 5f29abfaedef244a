//! A vectorising loop compiler for x86-64, with a JIT and ELF output.
//!
//! ```
//! use adlc_codegen::Kernel;
//!
//! let saxpy = Kernel::<(f32, &[f32], &mut [f32])>::build(["alpha", "x", "y"], |k, (alpha, x, y)| {
//!     k.for_range(0, y.len(), |i| y.set(i, alpha * x.get(i) + y.get(i)));
//! })?;
//!
//! let mut y = vec![1.0; 1000];
//! saxpy.call(2.0, &[3.0; 1000], &mut y)?;
//! assert_eq!(y, [7.0; 1000]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! [`typed`] builds kernels that are written in Rust, and [`dynamic`] those that are put together from data. Below
//! them, a [`Compiler`] turns any function of [`ir`] into code for an [`ObjectFile`] or an [`Executable`].

pub mod calibrate;
mod compile;
mod compiled;
pub mod dynamic;
pub mod expand;
mod jit;
mod kernel;
mod listing;
pub mod loops;
mod machine;
mod object_file;
mod options;
pub mod ruletest;
pub mod typed;

pub use adlc_arch::{Cpu, CpuError, Level, Target};
pub use adlc_ir as ir;
pub use compile::Compiler;
pub use compiled::{Compiled, Error, LoopEstimate, Trace};
pub use jit::{CodePages, Executable, Trap};
pub use kernel::{BuildError, CallError, Element, Location, MAX_SLICE_LENGTH};
pub use listing::{Line, Listing};
pub use object_file::ObjectFile;
pub use options::{Entry, Options, Phase};
pub use typed::Kernel;
