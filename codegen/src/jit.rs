//! Running compiled code in this process. A page is never writable and executable at once.
#![allow(unsafe_code)]

use adlc_ir::{Fault, FaultKind, Function};
use memmap2::{Mmap, MmapMut};

use crate::{Compiled, Entry, Error};

/// What packed code returns, in the two result registers.
#[repr(C)]
struct Outcome {
    /// Zero, or one more than the number of the fault.
    site: u64,
    /// The result, or the index that was out of bounds.
    value: u64,
}

/// Machine code in executable, read-only pages, which are unmapped on drop.
#[derive(Debug)]
pub struct CodePages(Mmap);

impl CodePages {
    /// Copies x86-64 code into fresh pages and makes them executable.
    pub fn map(bytes: &[u8]) -> Result<CodePages, Error> {
        if !cfg!(all(target_arch = "x86_64", unix)) {
            let (arch, os) = (std::env::consts::ARCH, std::env::consts::OS);
            return Err(Error::Host(format!("it is for x86-64 with the System V convention, and this is {arch} {os}")));
        }
        let mut pages = MmapMut::map_anon(bytes.len().max(1)).map_err(Error::Map)?;
        pages[..bytes.len()].copy_from_slice(bytes);
        pages.make_exec().map(CodePages).map_err(Error::Map)
    }

    /// The address of the first byte, which is page-aligned.
    pub fn start(&self) -> *const u8 {
        self.0.as_ptr()
    }
}

/// A function compiled with [`Entry::Packed`], loaded and callable from any thread.
///
/// It is called with 64-bit words: one for a scalar (its bits, in the low bytes) and two for an array (the address,
/// then the length).
#[derive(Debug)]
pub struct Executable {
    pages: CodePages,
    word_count: usize,
    faults: Vec<Trap>,
}

/// A call that stopped at a failed check.
#[derive(Clone, Copy, Debug)]
pub struct Trap {
    /// Which check failed, and its place in the source.
    pub fault: Fault,
    /// The parameter that holds the array, for an access out of bounds, unless the array is chosen at run time.
    pub array: Option<usize>,
    /// The offending index, for an access out of bounds.
    pub index: i32,
}

impl Trap {
    /// The trap of each of a function's faults, with an index of 0.
    pub(crate) fn all_of(function: &Function) -> Vec<Trap> {
        let array = |kind| match kind {
            FaultKind::OutOfBounds { array, .. } => function.array_parameter(array),
            FaultKind::DivideByZero => None,
        };
        function.faults().iter().map(|&fault| Trap { fault, array: array(fault.kind), index: 0 }).collect()
    }
}

impl Executable {
    /// Maps `function`, unless this host lacks a CPU feature that it was compiled for.
    pub fn load(function: &Compiled) -> Result<Executable, Error> {
        if function.entry != Entry::Packed {
            return Err(Error::WrongEntry { function: function.name.clone(), needed: Entry::Packed });
        }
        let pages = CodePages::map(function.bytes())?;
        function.target.check_host().map_err(|missing| Error::Host(missing.to_string()))?;
        let word_count = function.signature.params.iter().map(|param| 1 + usize::from(param.is_array)).sum();
        Ok(Executable { pages, word_count, faults: function.faults.clone() })
    }

    /// How many words a call takes.
    pub fn word_count(&self) -> usize {
        self.word_count
    }

    /// Runs the function. The result's bits are in the low bytes of the word returned, and the rest are zero
    /// unless there is no result.
    ///
    /// # Safety
    ///
    /// Each array's address must be valid for reads of its length in elements, and for writes if the function stores
    /// to it, with no other thread writing to it. A length must be from 0 to `i32::MAX`, and a boolean 0 or 1. The IR
    /// must check each index that it uses, as the builders' does.
    ///
    /// # Panics
    ///
    /// If there are fewer than [`word_count`](Self::word_count) words.
    #[inline]
    pub unsafe fn call(&self, words: &[u64]) -> Result<u64, Trap> {
        assert!(words.len() >= self.word_count, "the call needs {} words", self.word_count);
        // SAFETY: the pages hold a whole function of this type, for features that `load` found on this host. It reads
        // `word_count` words; the caller vouches for the arrays.
        let Outcome { site, value } = unsafe {
            let entry: extern "C" fn(*const u64) -> Outcome = std::mem::transmute(self.pages.start());
            entry(words.as_ptr())
        };
        match site {
            0 => Ok(value),
            site => Err(Trap { index: value as i32, ..self.faults[site as usize - 1] }),
        }
    }
}
