//! Holds compiled code to the interpreter, at each CPU level that the host has.

use crate::cases::Case;
use crate::guarded::{Guarded, Side};
use adlc_arch::{Cpu, Level, Target};
use adlc_codegen::loops::{self, Outcome};
use adlc_codegen::{Compiled, Compiler, Options};
use adlc_ir::Function;
use adlc_java::Method;
use std::fmt;
use vloop::{Ending, Floats, Inputs, Native, Reference, Run};

const MAX_STEPS: u64 = 200_000_000;

/// The first phase whose output is wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// The front end refused the method, or made IR that the interpreter cannot run.
    Lowering,
    /// The vectorised IR is invalid, or differs when interpreted.
    Vectorizer,
    /// The back end refused the IR, or used an instruction that the CPU lacks.
    Compiler,
    /// The vectorised IR is right, and the machine code is not.
    MachineCode,
}

/// A failed check.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mismatch {
    /// Where to look.
    pub stage: Stage,
    /// The method, the CPU, the case and the difference.
    pub detail: String,
}

impl fmt::Display for Mismatch {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{:?}: {}", self.stage, self.detail)
    }
}

/// What a passed check covered.
#[derive(Clone, Debug, Default)]
pub struct Summary {
    /// The CPUs for which some loop was vectorised.
    pub vectorized_on: Vec<Cpu>,
    /// The cases that ended in a fault.
    pub faults: usize,
}

/// Compiles a method for each CPU and runs it, with each array against an inaccessible page at one end, then the other.
pub struct Harness {
    /// The choices for every compilation.
    pub options: Options,
    /// Whether the vectorised IR is interpreted on every case, which finds stray reads that stay within a page. If
    /// not, it is interpreted only to place the blame for a difference.
    pub interprets_vectors: bool,
    compilers: Vec<Compiler>,
    memory: Vec<Guarded>,
}

impl Default for Harness {
    fn default() -> Self {
        Self::new()
    }
}

struct Expectation {
    case: Case,
    inputs: Inputs,
    run: Run,
}

impl Harness {
    /// For each level, and the host itself.
    pub fn new() -> Self {
        Self::for_targets(Level::ALL.map(Cpu::at).into_iter().chain(Cpu::native()).map(Target::new))
    }

    /// For a CPU that this host cannot stand in for, the vectorised IR is interpreted, and the code is only decoded.
    pub fn for_cpus(cpus: &[Cpu]) -> Self {
        Self::for_targets(cpus.iter().map(|&cpu| Target::new(cpu)))
    }

    /// The same, with a choice of tunings.
    pub fn for_targets(targets: impl IntoIterator<Item = Target>) -> Self {
        let compilers = targets.into_iter().map(Compiler::new).collect();
        Self {
            options: Options { verify: true, ..Options::default() },
            interprets_vectors: false,
            compilers,
            memory: Vec::new(),
        }
    }

    /// Checks that the ending, the result and every element are the interpreter's, in every case on every CPU.
    pub fn check(&mut self, method: Method, cases: &[Case]) -> Result<Summary, Mismatch> {
        let lowering = |why: String| Mismatch { stage: Stage::Lowering, detail: format!("{}: {why}", method.name()) };
        let function = method.lower().map_err(|why| lowering(why.to_string()))?;
        let reference = Reference::new(&function).map_err(|why| lowering(why.to_string()))?;
        let expect = |&case: &Case| {
            let inputs = case.inputs(&function.signature);
            let run = reference.run(&inputs, MAX_STEPS).map_err(|why| lowering(format!("{case:?}: {why}")))?;
            Ok(Expectation { case, inputs, run })
        };
        let expectations = cases.iter().map(expect).collect::<Result<Vec<_>, _>>()?;

        let faults = expectations.iter().filter(|expected| !matches!(expected.run.ending, Ending::Returned(_))).count();
        let mut summary = Summary { vectorized_on: Vec::new(), faults };
        for index in 0..self.compilers.len() {
            let cpu = self.compilers[index].target().cpu();
            let located = |(stage, why)| Mismatch { stage, detail: format!("{} on {cpu}: {why}", method.name()) };
            if self.check_on(index, method, &function, &expectations).map_err(located)? {
                summary.vectorized_on.push(cpu);
            }
        }
        Ok(summary)
    }

    /// Returns whether a loop was vectorised.
    fn check_on(
        &mut self,
        index: usize,
        method: Method,
        function: &Function,
        all: &[Expectation],
    ) -> Result<bool, (Stage, String)> {
        let (target, options) = (self.compilers[index].target().clone(), self.options.clone());
        let check_vectors =
            |cases| interpret_vectorized(function, &target, &options, cases).map_err(|why| (Stage::Vectorizer, why));
        let runs = target.check_host().is_ok();
        if self.interprets_vectors || !runs {
            check_vectors(all)?;
        }
        let refused = |why: &dyn std::fmt::Display| (Stage::Compiler, why.to_string());
        let check_level = |compiled: &Compiled| {
            let foreign = adlc_arch::disassemble(compiled.code()).find(|decoded| !decoded.runs_on(target.cpu()));
            foreign.map_or(Ok(is_vectorized(compiled)), |it| {
                Err(refused(&format_args!("`{}` is beyond this CPU", it.text)))
            })
        };
        if !runs {
            return check_level(
                &self.compilers[index].compile(function.clone(), &options).map_err(|why| refused(&why))?,
            );
        }
        let native = Native::new(&mut self.compilers[index], method, &options).map_err(|why| refused(&why))?;
        let vectorized = check_level(&native.compiled)?;
        for expected in all {
            if let Some(why) =
                [Side::End, Side::Start].into_iter().find_map(|side| self.difference(&native, expected, side))
            {
                check_vectors(std::slice::from_ref(expected))?;
                return Err((Stage::MachineCode, format!("{why}; {}", describe(expected))));
            }
        }
        Ok(vectorized)
    }

    fn difference(
        &mut self,
        native: &Native,
        Expectation { inputs, run, .. }: &Expectation,
        side: Side,
    ) -> Option<String> {
        self.memory.resize_with(self.memory.len().max(inputs.buffers.len()), Guarded::new);
        let lengths = inputs.buffers.iter().map(|buffer| buffer.bytes.len());
        let mut places: Vec<_> =
            self.memory.iter_mut().zip(lengths.clone()).map(|(room, length)| room.place(length, side)).collect();
        let got = native.run(inputs, &mut places);
        let damaged =
            self.memory.iter_mut().zip(lengths).position(|(room, length)| !room.margin_is_intact(length, side));
        let damage = damaged.map(|buffer| format!("bytes outside buffer {buffer} were written"));
        damage.or_else(|| got.difference(run, &native.compiled.signature, inputs, Floats::Exact))
    }
}

/// Whether any of a function's loops is vectorised.
pub fn is_vectorized(compiled: &Compiled) -> bool {
    compiled.remarks.iter().any(|remark| matches!(remark.outcome, Outcome::Vectorized(_)))
}

fn describe(Expectation { case, inputs, .. }: &Expectation) -> String {
    let scalars = inputs.arguments.iter().filter_map(|argument| match argument {
        vloop::Argument::Scalar(value) => Some(value),
        vloop::Argument::Array { .. } => None,
    });
    format!("length {}, {:?}, {:?}, scalars {:?}", case.length, case.values, case.layout, scalars.collect::<Vec<_>>())
}

fn interpret_vectorized(
    function: &Function,
    target: &Target,
    options: &Options,
    cases: &[Expectation],
) -> Result<(), String> {
    let mut vectorized = function.clone();
    loops::optimize(&mut vectorized, target, options);
    let reference = Reference::new(&vectorized).map_err(|why| why.to_string())?;
    cases.iter().try_for_each(|expected| {
        let why = match reference.run(&expected.inputs, 4 * MAX_STEPS) {
            Ok(got) => got.difference(&expected.run, &function.signature, &expected.inputs, Floats::Exact),
            Err(why) => Some(why.to_string()),
        };
        why.map_or(Ok(()), |why| Err(format!("{why}; {}", describe(expected))))
    })
}
