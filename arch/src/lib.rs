//! The x86-64 target that adlc generates from the architecture description: its tables, CPU levels, calling
//! convention and assembler.
//!
//! ```
//! use adlc_arch::{Assembler, Cpu, Frame, Level, Storage, Target, convention, disassemble};
//! use adlc_ir::{Op, Type};
//!
//! let target = Target::new(Cpu::at(Level::V3));
//! let longs = Type::vector(Type::I64, 4);
//! assert!(target.cost(Op::Add, longs, &[longs, longs]).is_some());
//!
//! let mut assembler = Assembler::new(&target);
//! assembler.copy(Storage::General, convention::RESULT, convention::INTEGER_ARGUMENTS[0]);
//! assembler.epilogue(&Frame::default());
//! let image = assembler.finish()?;
//! let lines: Vec<String> = disassemble(image.code()).map(|instruction| instruction.text).collect();
//! assert_eq!(lines, ["mov rax, rdi", "ret"]);
//! # Ok::<(), adlc_arch::EncodeError>(())
//! ```

// Generated code names this crate in the same way here and in an extension.
extern crate self as adlc_arch;

mod assembler;
pub mod convention;
mod cpu;
mod decode;
#[doc(hidden)]
pub mod encoding;
mod frame;
mod glue;
pub mod harness;
mod layout;
mod operand;
mod target;
mod tuning;

pub use assembler::{Assembler, EncodeError, Image};
pub use cpu::{Cpu, CpuError, Level};
pub use decode::{Decoded, disassemble};
pub use frame::Frame;
pub use glue::Storage;
pub use operand::{Address, Bank, Label, Operand, PoolOffset};
pub use target::{Description, Target};

/// Defines `pub static DESCRIPTION: Description` from a file that `adlc::Build` wrote to `OUT_DIR`.
///
/// The crate must also depend on `adlc-runtime`.
#[macro_export]
macro_rules! include_description {
    ($file:literal) => {
        #[allow(missing_docs, dead_code, unused_imports)]
        mod generated {
            include!(concat!(env!("OUT_DIR"), "/", $file));
        }

        /// The tables that were generated from this crate's architecture description.
        pub static DESCRIPTION: $crate::Description = $crate::Description {
            tables: &generated::TABLES,
            pipelines: generated::PIPELINES,
            encodings: &generated::ENCODINGS,
        };
    };
}

include_description!("x86.rs");
