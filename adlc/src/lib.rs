//! Compiles architecture description files into matcher and scheduler tables.

pub mod backend;

pub mod model;

pub mod diagnostic;
pub mod pipeline;
pub mod source;
pub mod syntax;
#[cfg(feature = "x86")]
pub mod x86;
pub mod output;
