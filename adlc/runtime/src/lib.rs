//! The run-time half of adlc: table types, instruction selection and scheduling, for any IR and any target.

mod bound;
mod builder;
mod explain;
mod ir;
mod label;
mod matcher;
mod pipeline;
mod reduce;
mod schedule;
mod selection;
mod tables;

pub use bound::*;
pub use builder::*;
pub use explain::*;
pub use ir::*;
pub use matcher::Matcher;
pub use pipeline::*;
pub use reduce::*;
pub use schedule::*;
pub use selection::*;
pub use tables::*;
