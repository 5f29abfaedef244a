//! A vectorising loop compiler for x86-64, with a JIT and ELF output.

mod compile;
mod compiled;
pub mod expand;
mod jit;
mod listing;
pub mod loops;
mod machine;
mod object_file;
mod options;
pub mod ruletest;

pub use adlc_arch::{Cpu, CpuError, Level, Target};
pub use compile::Compiler;
pub use compiled::{Compiled, Error, LoopEstimate, Trace};
pub use jit::{CodePages, Executable, Trap};
pub use listing::{Line, Listing};
pub use object_file::ObjectFile;
pub use options::{Entry, Options, Phase};
