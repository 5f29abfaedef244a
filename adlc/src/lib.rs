//! Compiles architecture description files into matcher and scheduler tables.
//!
//! A build script calls [`build`], or [`Build`] for more control. A tool makes a [`Compilation`]:
//!
//! ```
//! use adlc::{Compilation, backend::Generic, source::Sources};
//!
//! let mut sources = Sources::new();
//! sources.add("tiny.ad", r"
//!     type word %{ bits(32); %}
//!     operator Add(word, word) -> word %{ commutative; %}
//!     register %{ reg_def r0(SOC, 0); reg_def r1(SOC, 1); reg_class any(r0, r1); %}
//!     operand reg %{ type(word); constraint(ALLOC_IN_RC(any)); %}
//!     instruct add(reg dst, reg a, reg b) %{ match(Set dst (Add a b)); ins_encode(add(dst, a, b)); %}
//! ");
//! let compilation = Compilation::new(sources, Box::new(Generic::default()));
//! assert!(compilation.diagnostics.is_empty());
//! assert_eq!(compilation.description().unwrap().rules[0].name, "add");
//! assert!(compilation.rust().unwrap().contains("pub static TABLES"));
//! ```

pub mod backend;
mod build_script;
mod check;
mod compilation;
pub mod diagnostic;
mod generate;
pub mod hotspot;
pub mod model;
pub mod output;
pub mod pipeline;
pub mod resolve;
pub mod source;
pub mod syntax;
mod view;
#[cfg(feature = "x86")]
pub mod x86;

pub use build_script::{Build, BuildError, build};
pub use compilation::{Compilation, compile_ir};

/// Runs something whose recursion has a limit, but one that a debug build may not reach on a small stack. Only the
/// part of the new stack that is used is ever touched.
fn with_deep_stack<T>(run: impl FnOnce() -> T) -> T {
    stacker::grow(256 << 20, run)
}
