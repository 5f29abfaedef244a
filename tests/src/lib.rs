//! What the end-to-end tests share: a differential harness, a generator of random programs and a shrinker.
//!
//! ```
//! use adlc_tests::{Harness, generator};
//!
//! let program = adlc_java::Program::parse(&generator::class("Random", 7..8))?;
//! let method = program.methods().last().unwrap();
//! let cases = adlc_tests::cases::assorted(&method.lower()?.signature, 7, 6);
//! assert_eq!(Harness::new().check(method, &cases).err(), None);
//! # Ok::<(), adlc_java::Diagnostic>(())
//! ```

pub mod cases;
pub mod generator;
mod guarded;
mod harness;
pub mod mutants;
pub mod shrink;

pub use harness::{Harness, Mismatch, Stage, Summary, is_vectorized};

#[cfg(doctest)]
#[doc = include_str!("../../docs/library.md")]
struct LibraryGuide;
