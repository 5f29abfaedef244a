//! The run-time half of adlc: table types, instruction selection and scheduling, for any IR and any target.

mod builder;
mod ir;
mod selection;
mod tables;

pub use builder::*;
pub use ir::*;
pub use selection::*;
pub use tables::*;
