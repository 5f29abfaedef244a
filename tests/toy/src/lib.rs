//! A small RISC target with its own IR.
