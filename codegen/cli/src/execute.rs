//! The two ways to run a function.

use crate::inputs::normalized;
use crate::{Argument, Buffer, Ending, Inputs, Run};
use adlc_codegen::{Compiler, Entry, Error, Executable, Options};
use adlc_ir::{Arg, Fault, FaultKind, Function, InterpretError, Interpreter, Outcome, Prim, Signature, VerifyError};
use std::time::{Duration, Instant};

fn faulted(Fault { kind, pos }: Fault, index: i32) -> Ending {
    match kind {
        FaultKind::OutOfBounds { .. } => Ending::OutOfBounds { pos, index },
        FaultKind::DivideByZero => Ending::DivideByZero { pos },
    }
}

/// A function in the interpreter.
pub struct Reference<'f> {
    function: &'f Function,
    interpreter: Interpreter<'f>,
}

impl<'f> Reference<'f> {
    /// Verifies a function and prepares it.
    pub fn new(function: &'f Function) -> Result<Self, VerifyError> {
        Ok(Self { function, interpreter: Interpreter::new(function)? })
    }

    /// Runs it on a copy of `inputs`, for at most `max_steps` operations.
    pub fn run(&self, inputs: &Inputs, max_steps: u64) -> Result<Run, InterpretError> {
        let (mut memory, mut offsets) = (Vec::new(), Vec::new());
        for buffer in &inputs.buffers {
            // With a gap, so that two empty arrays still have different addresses.
            memory.resize((memory.len() + 1).next_multiple_of(8), 0);
            offsets.push(memory.len());
            memory.extend_from_slice(&buffer.bytes);
        }
        let args = inputs.arguments.iter().map(|argument| match *argument {
            Argument::Scalar(value) => Arg::Scalar(value),
            Argument::Array { buffer, start, length } => {
                Arg::Array { offset: offsets[buffer] + start * inputs.buffers[buffer].prim.bytes(), length }
            }
        });
        let ending = match self.interpreter.run(&mut memory, &args.collect::<Vec<_>>(), max_steps)? {
            Outcome::Returned(value) => {
                Ending::Returned(self.function.signature.result.zip(value).map(|(prim, bits)| normalized(prim, bits)))
            }
            Outcome::Faulted { fault, index } => faulted(self.function[fault], index),
        };
        let buffers = inputs.buffers.iter().zip(offsets);
        let buffers =
            buffers.map(|(old, at)| Buffer { prim: old.prim, bytes: memory[at..][..old.bytes.len()].to_vec() });
        Ok(Run { ending, buffers: buffers.collect() })
    }
}

/// A method as machine code in this process.
pub struct Native {
    /// What the compiler made of it.
    pub compiled: adlc_codegen::Compiled,
    /// How long that took.
    pub compile_time: Duration,
    executable: Executable,
}

impl Native {
    /// Compiles and loads a Java method's function. Taking no other IR keeps calls safe: Java checks every index.
    pub fn new(compiler: &mut Compiler, method: adlc_java::Method, options: &Options) -> Result<Self, Error> {
        let (options, start) = (Options { entry: Entry::Packed, ..options.clone() }, Instant::now());
        let invalid =
            |why: adlc_java::Diagnostic| Error::InvalidIr { function: method.name().into(), reason: why.to_string() };
        let compiled = compiler.compile(method.lower().map_err(invalid)?, &options)?;
        Ok(Self { compile_time: start.elapsed(), executable: Executable::load(&compiled)?, compiled })
    }

    /// Copies `inputs` to `places`, which has a slice as long as each buffer, and calls it there `calls` times, but
    /// at least once. Returns the last call's ending and the time of all.
    ///
    /// # Panics
    ///
    /// If the inputs do not suit the signature, or the places the inputs.
    #[allow(unsafe_code)]
    pub fn call(&self, inputs: &Inputs, places: &mut [&mut [u8]], calls: u32) -> (Ending, Duration) {
        places.iter_mut().zip(&inputs.buffers).for_each(|(place, buffer)| place.copy_from_slice(&buffer.bytes));
        let words = argument_words(&self.compiled.signature, inputs, places);
        // SAFETY: `argument_words` checked that each array lies in memory that is borrowed mutably for this call, and
        // that lengths and booleans are in range. The function came from Java, which checks every index.
        let call = || unsafe { self.executable.call(&words) };
        let start = Instant::now();
        (1..calls).for_each(|_| _ = call());
        let outcome = call();
        let time = start.elapsed();
        let ending = match outcome {
            Ok(bits) => Ending::Returned(self.compiled.signature.result.map(|prim| normalized(prim, bits as i64))),
            Err(trap) => faulted(trap.fault, trap.index),
        };
        (ending, time)
    }

    /// One [`Native::call`], with the memory as it is afterwards.
    pub fn run(&self, inputs: &Inputs, places: &mut [&mut [u8]]) -> Run {
        let (ending, _) = self.call(inputs, places, 1);
        let buffers =
            inputs.buffers.iter().zip(places).map(|(old, place)| Buffer { prim: old.prim, bytes: place.to_vec() });
        Run { ending, buffers: buffers.collect() }
    }
}

fn argument_words(signature: &Signature, inputs: &Inputs, places: &mut [&mut [u8]]) -> Vec<u64> {
    assert_eq!(inputs.arguments.len(), signature.params.len(), "one argument for each parameter");
    let places: Vec<(u64, usize)> = places.iter_mut().map(|place| (place.as_mut_ptr() as u64, place.len())).collect();
    let mut words = Vec::with_capacity(2 * inputs.arguments.len());
    for (param, argument) in signature.params.iter().zip(&inputs.arguments) {
        match *argument {
            Argument::Scalar(value) if !param.is_array => {
                words.push(if param.prim == Prim::Bool { u64::from(value != 0) } else { value as u64 });
            }
            Argument::Array { buffer, start, length } if param.is_array => {
                let ((address, bytes), size) = (places[buffer], param.prim.bytes());
                assert!(
                    i32::try_from(length).is_ok() && start.saturating_add(length) <= bytes / size,
                    "`{}` must fit",
                    param.name
                );
                words.extend([address + (start * size) as u64, length as u64]);
            }
            _ => panic!("`{}` has the wrong kind of argument", param.name),
        }
    }
    words
}
