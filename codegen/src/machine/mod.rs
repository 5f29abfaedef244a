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
mod pin;
mod place;
mod predict;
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
use adlc_runtime::OpId;

use crate::{Compiled, Error, Options, Phase, Trace};

/// The passes, each with the buffers that it keeps from one function to the next.
pub struct Backend {
    registers: registers::Registers,
    branches: Option<[OpId; 2]>,
    assembler: Assembler,
    passes: Passes,
}

#[derive(Default)]
struct Passes {
    convention: convention::Convention,
    flattener: flatten::Flattener,
    flow: flow::Flow,
    shape: shape::Shape,
    graph: graph::Graph,
    placement: place::Placement,
    folding: folding::Folding,
    selected: select::Selected,
    lowering: lower::Lowering,
    code: code::Code,
    scheduling: schedule::Scheduling,
    allocator: allocate::Allocator,
    framing: framing::Framing,
    layout: layout::Layout,
    buffers: emit::Buffers,
}

impl Backend {
    pub fn new(target: &Target) -> Backend {
        Backend {
            registers: registers::Registers::new(target),
            branches: target.operator("BranchUnless").zip(target.operator("Branch")).map(Into::into),
            assembler: Assembler::new(target),
            passes: Passes::default(),
        }
    }

    /// Fills in the code of `out`, and the listing and traces that `options` ask for.
    pub fn generate(&mut self, function: &mut Function, options: &Options, out: &mut Compiled) -> Result<(), Error> {
        let Backend { registers, branches, assembler, passes } = self;
        let Passes { convention, flattener, flow, shape, graph, placement, folding, selected, .. } = passes;
        let Passes { lowering, code, scheduling, allocator, framing, layout, buffers, .. } = passes;
        let (target, entry) = (&out.target, options.entry);
        let internal = |reason: String| Error::Internal { function: out.name.clone(), reason };
        let branches = branches.ok_or_else(|| internal("the description has no branch operators".into()))?;

        convention.assign(&function.signature, entry);
        flattener.run(function, entry, flow);
        shape.compute(flow);
        graph.build(function, convention, flow);
        placement.run(graph, shape, flow, registers.counts[registers::VECTOR as usize]);
        folding.run(&mut placement.nodes, flow, shape, function);

        let nodes = &placement.nodes;
        let subject = select::Subject { target, function, entry, flow, shape, nodes, folding, branches };
        selected.run(subject)?;
        lowering.run(subject, selected, registers, code);
        if options.traces(Phase::Select) {
            let text = report::Reporter { subject, selected, code }.selection_trace();
            out.traces.push(Trace { phase: Phase::Select, text });
        }
        scheduling.scheduled.clear();
        if options.schedule {
            scheduling.run(target, registers, shape, &selected.selection, code);
        }
        allocator.run(flow, shape, code, registers, options.verify).map_err(internal)?;

        framing.run(flow, code, allocator, convention.stack_words);
        layout.run(flow, shape, code, allocator, framing);
        assembler.reset(options.listing);
        emit::Emitter { subject, selected, code, allocator, framing, layout, assembler, buffers }.run();
        let image = assembler.finish().map_err(|error| internal(error.to_string()))?;

        let reporter = report::Reporter { subject, selected, code };
        if options.traces(Phase::Schedule) {
            out.traces.push(Trace { phase: Phase::Schedule, text: reporter.schedule_trace(&scheduling.scheduled) });
        }
        if options.listing {
            let (listing, loops) = reporter.listing(image.code(), assembler, layout, allocator);
            (out.listing, out.loops) = (Some(listing), loops);
        }
        (out.bytes, out.code_size) = (image.bytes, image.code_size);
        Ok(())
    }
}
