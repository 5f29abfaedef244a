//! From text to a syntax tree: one grammar for this project's dialect and HotSpot's.

pub mod ast;
mod expr;
