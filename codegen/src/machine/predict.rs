//! What the pipeline model says of each finished loop.

use adlc_runtime::{LoopBound, Timing};
use rustc_hash::FxHashMap;

use super::allocate::Allocated;
use super::code::{Operand, Virtual};
use super::flow::{BlockId, Exit};
use super::report::Reporter;
use super::schedule::timing;
use super::select::Subject;
use crate::LoopEstimate;

/// The cycle in which each value of a chain is ready.
#[derive(Default)]
struct Ready(FxHashMap<Virtual, u32>);

impl Ready {
    /// When an instruction can start, if it depends on the chain.
    fn start(&self, operands: &[Operand]) -> Option<u32> {
        operands.iter().filter_map(|operand| self.0.get(&operand.vreg).copied()).max()
    }

    fn finish(&mut self, operands: &[Operand], done: u32) {
        let results = operands.iter().filter(|operand| operand.is_written);
        self.0.extend(results.map(|result| (result.vreg, done)));
    }
}

impl Reporter<'_> {
    pub fn estimate(&self, header: BlockId, label: String, allocated: &Allocated) -> LoopEstimate {
        let Subject { target, flow, shape, .. } = self.subject;
        let in_loop = |&block: &BlockId| shape.header(block) == header && !flow.block(block).cold;
        let blocks: Vec<BlockId> = (header..=shape.last_block(header)).filter(in_loop).collect();
        let mut bound = LoopBound::new(target.pipeline());
        let mut moves = Timing::FREE;
        let (mut instructions, mut bytes_moved, mut ready) = (0, 0, Ready::default());
        // Blocks that an iteration can skip add nothing to a lower bound.
        for &block in blocks.iter().filter(|&&block| shape.dominates(block, shape.last_block(header))) {
            moves.instructions += allocated.moves.before(self.code.block(block).instructions).len() as u32;
            for (instruction, item) in self.items(block) {
                let (timing, operands) =
                    (timing(target, &self.selected.selection, item), self.code.operands_of(instruction));
                let start = ready.start(operands).unwrap_or(0).max(timing.load_latency);
                ready.finish(operands, start + timing.latency);
                bound.add(&timing, 1);
                bound.wait(start);
                let form = self.selected.selection.instructions[item.instruction as usize].form;
                instructions += u32::from(target.tables().form(form).instructions);
                bytes_moved += item.accesses.bytes;
            }
        }
        bound.add(&moves, 1);
        for variable in 0..self.code.block(header).params.range().len() {
            bound.recurrence(self.recurrence(&blocks, variable));
        }
        LoopEstimate {
            pos: flow.block(header).heads.map_or_default(|(_, pos)| pos),
            label,
            instructions: instructions + moves.instructions,
            bytes_moved,
            cycles: bound.cycles(),
            expected_cycles: bound.expected_cycles(),
            bottleneck: bound.bottleneck().to_string(),
        }
    }

    /// The longest chain from a variable of the loop of `blocks` to its next value.
    fn recurrence(&self, blocks: &[BlockId], variable: usize) -> u32 {
        let (code, header) = (self.code, blocks[0]);
        let mut ready = Ready::default();
        ready.0.insert(code.block(header).params.of(&code.passed)[variable], 0);
        let mut longest = 0;
        for &block in blocks {
            for (instruction, item) in self.items(block) {
                let operands = code.operands_of(instruction);
                if let Some(start) = ready.start(operands) {
                    ready.finish(operands, start + timing(self.subject.target, &self.selected.selection, item).latency);
                }
            }
            let Exit::Jump { to, .. } = self.subject.flow.block(block).exit else { continue };
            let passed = code.block(block).args.of(&code.passed).iter().zip(code.block(to).params.of(&code.passed));
            for (at, (arg, &param)) in passed.enumerate() {
                match ready.0.get(arg).copied() {
                    Some(time) if to != header => {
                        let latest = ready.0.entry(param).or_insert(time);
                        *latest = time.max(*latest);
                    }
                    Some(time) if at == variable => longest = longest.max(time),
                    _ => {}
                }
            }
        }
        longest
    }
}
