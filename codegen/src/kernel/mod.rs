//! The safe way into compiled code, which the typed and the dynamic builder share.

mod element;
mod error;

use adlc_arch::Target;
use adlc_ir::{FaultKind, Function, Pos, Signature};
use rustc_hash::FxHashMap;

pub(crate) use element::Bits;
pub use element::{Access, Arg, ArgType, Element, Scalar};
pub use error::{BuildError, CallError, Location};

use crate::loops::Remark;
use crate::{Compiler, Entry, Executable, Options, Trap};

/// The most elements in a slice that a kernel takes. Indices and lengths are `i32`.
pub const MAX_SLICE_LENGTH: usize = i32::MAX as usize;

/// Calls with more arguments than this allocate.
const INLINE_ARGUMENTS: usize = 8;

/// The Rust file behind each position, which the IR has no room for.
#[derive(Clone, Debug, Default)]
pub(crate) struct Files(FxHashMap<Pos, &'static str>);

impl Files {
    pub fn note(&mut self, location: Location) {
        if let Some(file) = location.file {
            self.0.insert(location.pos, file);
        }
    }

    pub fn locate(&self, pos: Pos) -> Location {
        Location { file: self.0.get(&pos).copied(), pos }
    }
}

/// A kernel that is built and checked, but not compiled.
///
/// Only the builders make one. That is what makes calling it safe: its every access is checked, it stores only to
/// slices that allow it, and only 0 or 1 to those of `bool`.
#[derive(Clone, Debug)]
pub struct Definition {
    pub(crate) function: Function,
    pub(crate) types: Box<[ArgType]>,
    pub(crate) files: Files,
}

impl Definition {
    /// The IR, to print, interpret, or compile into an [`ObjectFile`](crate::ObjectFile).
    pub fn function(&self) -> &Function {
        &self.function
    }

    /// Compiles for this CPU, with the default options.
    pub fn compile(self) -> Result<Kernel, BuildError> {
        self.compile_with(&mut Compiler::new(Target::native()?), &Options::default())
    }

    /// Compiles for the compiler's target, which this CPU must be able to run. [`Options::entry`] is ignored.
    pub fn compile_with(self, compiler: &mut Compiler, options: &Options) -> Result<Kernel, BuildError> {
        let compiled = compiler.compile(self.function, &Options { entry: Entry::Packed, ..options.clone() })?;
        let code = Executable::load(&compiled)?;
        Ok(Kernel {
            code,
            types: self.types,
            signature: compiled.signature,
            remarks: compiled.remarks,
            files: self.files,
        })
    }
}

/// Compiled code whose argument types are checked at each call. It is `Send + Sync`, and dropping it frees the code.
#[derive(Debug)]
pub struct Kernel {
    code: Executable,
    types: Box<[ArgType]>,
    signature: Signature,
    remarks: Vec<Remark>,
    files: Files,
}

impl Kernel {
    /// Runs the kernel, and returns its result if it has one.
    #[inline]
    pub fn call(&self, args: &mut [Arg<'_>]) -> Result<Option<Scalar>, CallError> {
        let bits = self.call_for_bits(args)?;
        Ok(self.signature.result.map(|prim| Scalar::from_bits(prim, bits)))
    }

    /// The names and types of the parameters, and the type of the result.
    pub fn signature(&self) -> &Signature {
        &self.signature
    }

    /// For each loop: whether and how it was vectorised, or what prevented it.
    pub fn remarks(&self) -> &[Remark] {
        &self.remarks
    }

    #[inline(always)]
    pub(crate) fn call_for_bits(&self, args: &mut [Arg<'_>]) -> Result<u64, CallError> {
        if args.len() <= INLINE_ARGUMENTS {
            self.call_through(args, &mut [0; 2 * INLINE_ARGUMENTS])
        } else {
            self.call_through(args, &mut vec![0; 2 * args.len()])
        }
    }

    /// `words` has room for two words an argument.
    #[inline(always)]
    #[allow(unsafe_code)]
    fn call_through(&self, args: &mut [Arg<'_>], words: &mut [u64]) -> Result<u64, CallError> {
        if args.len() != self.types.len() {
            return Err(CallError::ArgumentCount { expected: self.types.len(), given: args.len() });
        }
        let mut next = 0;
        for (index, (arg, ty)) in args.iter().zip(&self.types).enumerate() {
            if !ty.accepts(arg.ty) || arg.length > MAX_SLICE_LENGTH {
                return Err(self.refusal(index, arg.ty, arg.length));
            }
            words[next..][..2].copy_from_slice(&[arg.word, arg.length as u64]);
            next += 1 + usize::from(arg.ty.access.is_some());
        }
        // SAFETY: each array is a live slice of the parameter's type and of a length that fits, which `args` keeps
        // borrowed and this call has to itself. The code comes from a `Definition`, so it checks every index, and
        // stores only valid values to parameters for which `accepts` demands a `&mut [T]` or a `&[Cell<T>]`.
        unsafe { self.code.call(words) }.map_err(|trap| self.fault(trap))
    }

    #[cold]
    fn refusal(&self, index: usize, given: ArgType, length: usize) -> CallError {
        let (name, expected) = (self.signature.params[index].name.clone(), self.types[index]);
        if expected.accepts(given) {
            CallError::TooLong { array: name, length }
        } else {
            CallError::ArgumentType { parameter: name, expected, given }
        }
    }

    #[cold]
    fn fault(&self, trap: Trap) -> CallError {
        let location = self.files.locate(trap.fault.pos);
        match trap.fault.kind {
            FaultKind::DivideByZero => CallError::DivideByZero { location },
            FaultKind::OutOfBounds { .. } => {
                let array = trap.array.map_or("table", |index| &self.signature.params[index].name);
                CallError::OutOfBounds { array: array.into(), index: trap.index, location }
            }
        }
    }
}
