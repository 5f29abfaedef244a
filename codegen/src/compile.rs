//! The driver: the phases from IR to machine code, in order.

use adlc_arch::Target;
use adlc_ir::Function;

use crate::loops::{self, Remark};
use crate::machine::{Backend, Job, advance};
use crate::{Compiled, Entry, Error, Options, Phase, Trace, Trap, expand};

/// A batch ends at this many functions or values. More would push each other out of the caches.
const MOST_IN_BATCH: usize = 16;
const MOST_VALUES_IN_BATCH: usize = 2048;

/// Compiles functions for one target. It keeps its arenas, so later functions compile faster than the first.
pub struct Compiler {
    target: Target,
    backend: Backend,
}

impl Compiler {
    /// A compiler for `target`.
    pub fn new(target: Target) -> Compiler {
        Compiler { backend: Backend::new(&target), target }
    }

    /// The target that it compiles for.
    pub fn target(&self) -> &Target {
        &self.target
    }

    /// Vectorises `function` and turns it into machine code.
    ///
    /// The function must be valid, as the builders' are. [`Options::verify`] checks that.
    pub fn compile(&mut self, function: Function, options: &Options) -> Result<Compiled, Error> {
        let mut jobs = [self.job(function, options)];
        self.run(&mut jobs, options);
        let [job] = jobs;
        job.map(finished)
    }

    /// Compiles each function as [`Compiler::compile`] would, in less time: a batch of them goes through each phase
    /// together, while that phase's code and tables are in the processor's caches.
    pub fn compile_all(
        &mut self,
        functions: impl IntoIterator<Item = Function>,
        options: &Options,
    ) -> impl Iterator<Item = Result<Compiled, Error>> {
        let mut functions = functions.into_iter().fuse();
        let batches = std::iter::from_fn(move || {
            let (mut jobs, mut values) = (Vec::with_capacity(MOST_IN_BATCH), 0);
            while jobs.len() < MOST_IN_BATCH
                && values < MOST_VALUES_IN_BATCH
                && let Some(function) = functions.next()
            {
                values += function.value_count();
                jobs.push(self.job(function, options));
            }
            self.run(&mut jobs, options);
            (!jobs.is_empty()).then_some(jobs)
        });
        batches.flatten().map(|job| job.map(finished))
    }

    fn job(&self, mut function: Function, options: &Options) -> Result<Job, Error> {
        verify(&function, options).map_err(|reason| Error::InvalidIr { function: function.name.clone(), reason })?;
        function.reassociate |= options.reassociate;
        let compiled = Compiled {
            name: function.name.clone(),
            signature: Default::default(),
            remarks: Vec::new(),
            listing: None,
            loops: Vec::new(),
            traces: Vec::new(),
            bytes: Vec::new(),
            code_size: 0,
            entry: options.entry,
            target: self.target.clone(),
            faults: Vec::new(),
        };
        Ok(Job { function, compiled })
    }

    fn run(&mut self, jobs: &mut [Result<Job, Error>], options: &Options) {
        advance(jobs, |_, job| {
            if options.improve_loops {
                job.compiled.remarks = loops::optimize(&mut job.function, &self.target, options);
            }
            verify_after("vectorisation", job, options)?;
            job.compiled.traces = loop_traces(&job.function, &job.compiled.remarks, options);
            Ok(())
        });
        advance(jobs, |_, job| {
            expand::legalize(&mut job.function, &self.target);
            if options.entry == Entry::Packed {
                job.compiled.faults = Trap::all_of(&job.function);
            }
            verify_after("legalisation", job, options)
        });
        self.backend.generate(jobs, options);
    }
}

fn finished(Job { function, compiled }: Job) -> Compiled {
    Compiled { signature: function.signature, ..compiled }
}

fn verify(function: &Function, options: &Options) -> Result<(), String> {
    if options.verify { function.verify().map_err(|error| error.to_string()) } else { Ok(()) }
}

fn verify_after(phase: &str, job: &Job, options: &Options) -> Result<(), Error> {
    verify(&job.function, options).map_err(|reason| job.internal(format_args!("{phase} left invalid IR: {reason}")))
}

fn loop_traces(function: &Function, remarks: &[Remark], options: &Options) -> Vec<Trace> {
    let text_of = |phase| match phase {
        Phase::Loops => Some(remarks.iter().map(|remark| &*remark.structure).collect()),
        Phase::Dependences => Some(remarks.iter().map(|remark| &*remark.dependences).collect()),
        Phase::Vectorize => Some(function.to_string()),
        Phase::Select | Phase::Schedule => None,
    };
    let wanted = Phase::ALL.into_iter().filter(|&phase| options.traces(phase));
    wanted.filter_map(|phase| Some(Trace { phase, text: text_of(phase)? })).collect()
}
