//! What the pipeline model says of each finished loop.

use adlc_runtime::{LoopBound, Timing};
use regalloc2::OperandKind;
use rustc_hash::FxHashMap;

use super::allocate::Allocator;
use super::flow::{BlockId, Exit};
use super::report::Reporter;
use super::schedule::timing;
use super::select::Subject;
use crate::LoopEstimate;

impl Reporter<'_> {
    pub fn estimate(&self, header: BlockId, label: String, allocator: &Allocator) -> LoopEstimate {
        let Subject { target, flow, shape, .. } = self.subject;
        let in_loop = |&block: &BlockId| shape.header(block) == header && !flow.block(block).cold;
        let blocks: Vec<BlockId> = (header..=shape.last_block(header)).filter(in_loop).collect();
        let mut bound = LoopBound::new(target.pipeline());
        let mut moves = Timing::FREE;
        let (mut instructions, mut bytes_moved) = (0, 0);
        // Blocks that an iteration can skip add nothing to a lower bound.
        for &block in blocks.iter().filter(|&&block| shape.dominates(block, shape.last_block(header))) {
            moves.instructions += allocator.moves.before(self.code.block(block).instructions).len() as u32;
            for (_, item) in self.items(block) {
                bound.add(&timing(target, &self.selected.selection, item), 1);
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
            pos: flow.block(header).heads.map(|(_, pos)| pos).unwrap_or_default(),
            label,
            instructions: instructions + moves.instructions,
            bytes_moved,
            cycles: bound.cycles(),
            bottleneck: bound.bottleneck().to_string(),
        }
    }

    /// The longest chain from a variable of the loop of `blocks` to its next value.
    fn recurrence(&self, blocks: &[BlockId], variable: usize) -> u32 {
        let (code, header) = (self.code, blocks[0]);
        let mut ready = FxHashMap::default();
        ready.insert(code.block(header).params.of(&code.passed)[variable], 0);
        let mut longest = 0;
        for &block in blocks {
            for (instruction, item) in self.items(block) {
                let operands = code.operands_of(instruction);
                let Some(&start) = operands.iter().filter_map(|operand| ready.get(&operand.vreg())).max() else {
                    continue;
                };
                let done = start + timing(self.subject.target, &self.selected.selection, item).latency;
                let results = operands.iter().filter(|operand| operand.kind() == OperandKind::Def);
                ready.extend(results.map(|result| (result.vreg(), done)));
            }
            let Exit::Jump { to, .. } = self.subject.flow.block(block).exit else { continue };
            let passed = code.block(block).args.of(&code.passed).iter().zip(code.block(to).params.of(&code.passed));
            for (at, (arg, &param)) in passed.enumerate() {
                match ready.get(arg).copied() {
                    Some(time) if to != header => {
                        let latest = ready.entry(param).or_insert(time);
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
