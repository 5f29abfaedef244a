//! The driver: the phases from IR to machine code, in order.

use adlc_arch::Target;
use adlc_ir::Function;

use crate::loops::{self, Remark};
use crate::machine::Backend;
use crate::{Compiled, Entry, Error, Options, Phase, Trace, Trap, expand};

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
    pub fn compile(&mut self, mut function: Function, options: &Options) -> Result<Compiled, Error> {
        verify(&function, options).map_err(|reason| Error::InvalidIr { function: function.name.clone(), reason })?;
        function.reassociate |= options.reassociate;

        let remarks =
            if options.improve_loops { loops::optimize(&mut function, &self.target, options) } else { Vec::new() };
        verify_after("vectorisation", &function, options)?;
        let traces = loop_traces(&function, &remarks, options);

        expand::legalize(&mut function, &self.target);
        verify_after("legalisation", &function, options)?;

        let mut compiled = Compiled {
            name: std::mem::take(&mut function.name),
            signature: Default::default(),
            remarks,
            listing: None,
            loops: Vec::new(),
            traces,
            bytes: Vec::new(),
            code_size: 0,
            entry: options.entry,
            target: self.target.clone(),
            faults: if options.entry == Entry::Packed { Trap::all_of(&function) } else { Vec::new() },
        };
        self.backend.generate(&mut function, options, &mut compiled)?;
        compiled.signature = function.signature;
        Ok(compiled)
    }
}

fn verify(function: &Function, options: &Options) -> Result<(), String> {
    if options.verify { function.verify().map_err(|error| error.to_string()) } else { Ok(()) }
}

fn verify_after(phase: &str, function: &Function, options: &Options) -> Result<(), Error> {
    verify(function, options).map_err(|reason| Error::Internal {
        function: function.name.clone(),
        reason: format!("{phase} left invalid IR: {reason}"),
    })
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
