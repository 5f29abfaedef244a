//! From legal IR to machine code. Every instruction comes from the target's tables.

mod allocate;
mod budget;
mod code;
mod convention;
mod emit;
mod flatten;
mod flow;
mod folding;
mod framing;
mod graph;
mod group;
mod layout;
mod lower;
mod moves;
mod park;
mod pin;
mod place;
mod predict;
mod problem;
mod recipe;
mod registers;
mod report;
mod schedule;
mod select;
mod shape;
#[cfg(test)]
mod tests;

use adlc_arch::{Assembler, Target};
use adlc_ir::Function;
use adlc_runtime::{OpId, Selector};

use crate::{Compiled, Error, Options, Phase, Trace};

/// A function on its way through the back end.
pub struct Job {
    pub function: Function,
    pub compiled: Compiled,
}

pub struct Backend {
    tools: Tools,
    /// One for each function of the largest batch so far.
    states: Vec<State>,
}

/// The passes, with the buffers and the knowledge that they keep from one function to the next.
struct Tools {
    registers: registers::Registers,
    branches: Option<[OpId; 2]>,
    assembler: Assembler,
    passes: Passes,
}

#[derive(Default)]
struct Passes {
    flattener: flatten::Flattener,
    graph: graph::Graph,
    placement: place::Placement,
    selector: Selector,
    lowering: lower::Lowering,
    scheduling: schedule::Scheduling,
    allocator: allocate::Allocator,
    framing: framing::Framing,
    layout: layout::Layout,
    buffers: emit::Buffers,
}

/// What each stage hands on to later ones about one function.
#[derive(Default)]
struct State {
    placed: Placed,
    selected: select::Selected,
    code: code::Code,
    allocated: allocate::Allocated,
}

#[derive(Default)]
struct Placed {
    convention: convention::Convention,
    flow: flow::Flow,
    shape: shape::Shape,
    nodes: Vec<graph::Node>,
    folding: folding::Folding,
}

impl Backend {
    pub fn new(target: &Target) -> Backend {
        let tools = Tools {
            registers: registers::Registers::new(target),
            branches: target.operator("BranchUnless").zip(target.operator("Branch")).map(Into::into),
            assembler: Assembler::new(target),
            passes: Passes::default(),
        };
        Backend { tools, states: Vec::new() }
    }

    /// Fills in the code of each job that has not failed, and the listing and traces that `options` ask for.
    pub fn generate(&mut self, jobs: &mut [Result<Job, Error>], options: &Options) {
        if self.states.len() < jobs.len() {
            self.states.resize_with(jobs.len(), State::default);
        }
        for stage in [Tools::place, Tools::select, Tools::allocate, Tools::emit] {
            advance(jobs, |at, job| stage(&mut self.tools, &mut self.states[at], job, options));
        }
    }
}

/// Takes each job that has not failed through one stage, whose code and tables stay in the processor's caches.
pub fn advance(jobs: &mut [Result<Job, Error>], mut stage: impl FnMut(usize, &mut Job) -> Result<(), Error>) {
    for (at, outcome) in jobs.iter_mut().enumerate() {
        if let Some(error) = outcome.as_mut().ok().and_then(|job| stage(at, job).err()) {
            *outcome = Err(error);
        }
    }
}

impl Job {
    /// The error for a fault of the compiler's own.
    pub fn internal(&self, reason: impl ToString) -> Error {
        Error::Internal { function: self.compiled.name.clone(), reason: reason.to_string() }
    }
}

impl Tools {
    fn subject<'a>(&self, placed: &'a Placed, job: &'a Job) -> Result<select::Subject<'a>, Error> {
        let (Placed { flow, shape, nodes, folding, .. }, Job { function, compiled }) = (placed, job);
        let branches = self.branches.ok_or_else(|| job.internal("the description has no branch operators"))?;
        Ok(select::Subject {
            target: &compiled.target,
            function,
            entry: compiled.entry,
            flow,
            shape,
            nodes,
            folding,
            branches,
        })
    }

    fn place(&mut self, state: &mut State, Job { function, .. }: &mut Job, options: &Options) -> Result<(), Error> {
        let Passes { flattener, graph, placement, .. } = &mut self.passes;
        let Placed { convention, flow, shape, nodes, folding } = &mut state.placed;
        convention.assign(&function.signature, options.entry);
        flattener.run(function, options.entry, flow);
        shape.compute(flow);
        graph.build(function, convention, flow);
        placement.run(graph, shape, flow, self.registers.counts[registers::VECTOR as usize]);
        std::mem::swap(nodes, &mut placement.nodes);
        folding.run(nodes, flow, shape, function);
        Ok(())
    }

    fn select(&mut self, state: &mut State, job: &mut Job, options: &Options) -> Result<(), Error> {
        let State { placed, selected, code, .. } = state;
        let (subject, mut traces) = (self.subject(placed, job)?, Vec::new());
        let Passes { selector, lowering, scheduling, .. } = &mut self.passes;
        selected.run(subject, selector)?;
        lowering.run(subject, selected, &self.registers, code);
        if options.traces(Phase::Select) {
            let text = report::Reporter { subject, selected, code }.selection_trace();
            traces.push(Trace { phase: Phase::Select, text });
        }
        scheduling.scheduled.clear();
        if options.schedule {
            scheduling.run(subject.target, &self.registers, subject.shape, &selected.selection, code);
        }
        if options.traces(Phase::Schedule) {
            let text = report::Reporter { subject, selected, code }.schedule_trace(&scheduling.scheduled);
            traces.push(Trace { phase: Phase::Schedule, text });
        }
        job.compiled.traces.append(&mut traces);
        Ok(())
    }

    fn allocate(&mut self, state: &mut State, job: &mut Job, options: &Options) -> Result<(), Error> {
        let State { placed: Placed { flow, shape, .. }, code, allocated, .. } = state;
        park::park(code, flow, shape);
        let given = group::Given { flow, shape, code, registers: &self.registers };
        self.passes.allocator.run(given, options.verify, allocated).map_err(|reason| job.internal(reason))
    }

    fn emit(&mut self, state: &mut State, job: &mut Job, options: &Options) -> Result<(), Error> {
        let State { placed, selected, code, allocated } = &*state;
        let subject = self.subject(placed, job)?;
        let Tools { assembler, passes: Passes { framing, layout, buffers, .. }, .. } = self;
        framing.run(subject.flow, code, allocated, placed.convention.stack_words);
        layout.run(subject.flow, subject.shape, code, allocated, framing);
        assembler.reset(options.listing);
        emit::Emitter { subject, selected, code, allocated, framing, layout, assembler, buffers }.run();
        let image = assembler.finish().map_err(|error| job.internal(error))?;
        if options.listing {
            let (listing, loops) =
                report::Reporter { subject, selected, code }.listing(image.code(), assembler, layout, allocated);
            (job.compiled.listing, job.compiled.loops) = (Some(listing), loops);
        }
        (job.compiled.bytes, job.compiled.code_size) = (image.bytes, image.code_size);
        Ok(())
    }
}
