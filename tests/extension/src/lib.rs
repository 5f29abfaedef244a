//! The x86-64 description with the funnel shifts of AVX-512 VBMI2.
//!
//! ```
//! use adlc_arch::{Cpu, Level, Target};
//!
//! let cpu = Cpu::at(Level::V4).with("AVX512_VBMI2")?;
//! let target = Target::with_description(&adlc_extension::DESCRIPTION, cpu);
//! assert!(target.tables().rules.len() > Target::new(cpu).tables().rules.len());
//! # Ok::<(), adlc_arch::CpuError>(())
//! ```

adlc_arch::include_description!("x86.rs");
