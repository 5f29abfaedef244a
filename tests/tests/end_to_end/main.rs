//! Java in, machine code out: its results against the interpreter's, and its instructions against the expected ones.

mod costs;
mod files;
mod random;
mod shapes;
