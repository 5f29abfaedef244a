//! One Java file: its object code and its data, in a folder that goes when it does.

use crate::Result;
use adlc_arch::Target;
use adlc_codegen::{Compiler, ObjectFile, Options};
use adlc_ir::{Function, Signature};
use adlc_java::Program;
use adlc_tests::cases::{Case, Layout, Values};
use std::path::Path;
use tempfile::TempDir;
use vloop::{Argument, Buffer, Ending, Reference};

pub struct Suite {
    pub class: String,
    pub source: String,
    pub kernels: Vec<Kernel>,
    /// Holds `vloop.o` and each call's file.
    pub folder: TempDir,
}

pub struct Kernel {
    pub name: String,
    pub signature: Signature,
    pub is_vectorized: bool,
    calls: Vec<Call>,
}

pub struct Call {
    pub length: usize,
    /// The arguments as little-endian 64-bit words: a scalar is one, and an array is its length and one an element.
    pub file: String,
    /// Over the result, if any, then each element of each array, as words: `sum * 31 + word`.
    pub checksum: i64,
}

impl Suite {
    pub fn new(file: &Path, target: &Target, lengths: &[usize], only: &str) -> Result<Self> {
        let source =
            std::fs::read_to_string(file).map_err(|error| format!("cannot read {}: {error}", file.display()))?;
        let program = Program::parse(&source).map_err(|error| format!("{}:{error}", file.display()))?;
        let (folder, mut compiler, mut object) = (TempDir::new()?, Compiler::new(target.clone()), ObjectFile::new());
        let (mut class, mut kernels) = (String::new(), Vec::new());
        for method in program.methods().filter(|method| method.name().contains(only)) {
            let function = method.lower().map_err(|error| format!("{}:{error}", file.display()))?;
            if function.signature.params.iter().all(|param| !param.is_array) {
                continue;
            }
            let calls =
                lengths.iter().map(|&length| prepare(&function, length, folder.path())).collect::<Result<_>>()?;
            let compiled = compiler.compile(function, &Options::default())?;
            object.add(&compiled)?;
            let is_vectorized = adlc_tests::is_vectorized(&compiled);
            kernels.push(Kernel { name: method.name().into(), signature: compiled.signature, is_vectorized, calls });
            class = method.class().into();
        }
        std::fs::write(folder.path().join("vloop.o"), object.finish()?)?;
        Ok(Self { class, source, kernels, folder })
    }

    pub fn calls(&self) -> impl Iterator<Item = (&Kernel, &Call)> {
        self.kernels.iter().flat_map(|kernel| kernel.calls.iter().map(move |call| (kernel, call)))
    }
}

fn prepare(function: &Function, length: usize, folder: &Path) -> Result<Call> {
    let inputs = Case { length, values: Values::Typical, layout: Layout::Apart, seed: 1 }.inputs(&function.signature);
    let words = inputs.arguments.iter().flat_map(|argument| match *argument {
        Argument::Scalar(value) => vec![value],
        Argument::Array { buffer, .. } => [length as i64].into_iter().chain(inputs.buffers[buffer].values()).collect(),
    });
    let file = format!("{}-{length}", function.name);
    std::fs::write(folder.join(&file), words.flat_map(i64::to_le_bytes).collect::<Vec<_>>())?;

    let run = Reference::new(function)?.run(&inputs, u64::MAX)?;
    let Ending::Returned(result) = run.ending else {
        return Err(format!("{file}: {}", run.ending.describe(None)).into());
    };
    let words = result.into_iter().chain(run.buffers.iter().flat_map(Buffer::values));
    Ok(Call { length, file, checksum: words.fold(0, |sum: i64, word| sum.wrapping_mul(31).wrapping_add(word)) })
}
