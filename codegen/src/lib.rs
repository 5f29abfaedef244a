//! A vectorising loop compiler for x86-64, with a JIT and ELF output.
