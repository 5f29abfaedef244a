//! Keeps values on the stack where very many of them stay live across very many blocks.
//!
//! regalloc2 would spill nearly all of them too, but only after following each through every block, in a time that goes
//! with the square of the function's size.

use super::code::{Code, CodeBlock, Demand, Instruction, Kind, Needs, Operand, Virtual};
use super::flow::{BlockId, Flow, NONE, Rows};
use super::registers::VECTOR;
use super::shape::Shape;

/// Values are parked if more than so many are each live across more than so many blocks.
const MOST_FAR_VALUES: usize = 64;
const MOST_BLOCKS_CROSSED: BlockId = 128;

/// Stores each such value where it is defined, and loads it for each use.
pub fn park(code: &mut Code, flow: &Flow, shape: &Shape) {
    if code.blocks.len() as BlockId <= MOST_BLOCKS_CROSSED {
        return;
    }
    let far = far_values(code, flow, shape);
    if far.len() <= MOST_FAR_VALUES {
        return;
    }
    let mut slots = vec![NONE; code.classes.len()];
    // Vectors come first, so that their slots are aligned.
    for is_vector in [true, false] {
        for &vreg in far.iter().filter(|&&vreg| (code.classes[vreg as usize] == VECTOR) == is_vector) {
            slots[vreg as usize] = code.parked_slots;
            code.parked_slots += if is_vector { code.vector_slots() } else { 1 };
        }
    }
    let (instructions, operands) = (std::mem::take(&mut code.instructions), std::mem::take(&mut code.operands));
    let mut parker = Parker { code, slots };
    parker.code.last_read.fill(0);
    for id in 0..parker.code.blocks.len() {
        let block = parker.code.blocks[id];
        parker.code.blocks[id] = parker.block(block, block.instructions.of(&instructions), &operands);
    }
}

fn far_values(code: &Code, flow: &Flow, shape: &Shape) -> Vec<Virtual> {
    let is_far = |&vreg: &Virtual| {
        let defined = code.blocks.partition_point(|block| block.first_vreg <= vreg).saturating_sub(1) as BlockId;
        let last_read = code.last_read[vreg as usize];
        let read = code.blocks.partition_point(|block| block.instructions.end <= last_read) as BlockId;
        // A value that a loop reads is live in all of it.
        let outer = |&header: &BlockId| flow.blocks.get(header as usize)?.heads.map(|(outer, _)| outer);
        let loops = std::iter::successors(Some(shape.header(read)), outer);
        let outermost = loops.take_while(|&header| header != NONE && header > defined).last();
        outermost.map_or(read, |header| shape.last_block(header)) > defined + MOST_BLOCKS_CROSSED
    };
    (0..code.classes.len() as Virtual).filter(is_far).collect()
}

struct Parker<'a> {
    code: &'a mut Code,
    /// By virtual register of the given code: its slot, or [`NONE`].
    slots: Vec<u32>,
}

impl Parker<'_> {
    fn block(&mut self, block: CodeBlock, instructions: &[Instruction], operands: &[Operand]) -> CodeBlock {
        let (first, first_operand) = (self.code.instructions.len(), self.code.operands.len());
        block.params.range().for_each(|row| self.store(self.code.passed[row]));
        for instruction in instructions {
            let mut operands = instruction.operands.of(operands).to_vec();
            let given = operands.clone();
            for at in (0..given.len()).filter(|&at| !given[at].is_written) {
                let earlier = given[..at].iter().position(|other| other.vreg == given[at].vreg);
                operands[at].vreg = earlier.map_or_else(|| self.load(given[at].vreg), |earlier| operands[earlier].vreg);
            }
            if matches!(instruction.kind, Kind::Jump) {
                block.args.range().for_each(|row| self.code.passed[row] = self.load(self.code.passed[row]));
                for &arg in block.args.of(&self.code.passed) {
                    self.code.last_read[arg as usize] = self.code.instructions.len() as u32;
                }
            }
            self.push(*instruction, &operands);
            operands.iter().filter(|operand| operand.is_written).for_each(|result| self.store(result.vreg));
        }
        let instructions = Rows::since(first, &self.code.instructions);
        let operands = Rows::since(first_operand, &self.code.operands);
        CodeBlock { instructions, operands, free_order: Rows::default(), ..block }
    }

    fn store(&mut self, vreg: Virtual) {
        if self.slots[vreg as usize] != NONE {
            let operand = Operand::input(vreg, self.code.classes[vreg as usize], Demand::Register);
            self.push_move(Kind::Park(self.slots[vreg as usize]), operand);
        }
    }

    /// A register that has the value at this point.
    fn load(&mut self, parked: Virtual) -> Virtual {
        let (slot, class) = (self.slots[parked as usize], self.code.classes[parked as usize]);
        if slot == NONE {
            return parked;
        }
        let vreg = self.code.new_vreg(class);
        self.push_move(
            Kind::Fetch(slot),
            Operand { vreg, class, demand: Demand::Register, is_written: true, is_early: false },
        );
        vreg
    }

    fn push_move(&mut self, kind: Kind, operand: Operand) {
        self.push(Instruction { kind, operands: Rows::default(), clobbers: 0, needs: Needs::More }, &[operand]);
    }

    fn push(&mut self, instruction: Instruction, operands: &[Operand]) {
        let Code { instructions, operands: all, last_read, .. } = self.code;
        for input in operands.iter().filter(|operand| !operand.is_written) {
            last_read[input.vreg as usize] = instructions.len() as u32;
        }
        all.extend_from_slice(operands);
        instructions.push(Instruction { operands: Rows::since(all.len() - operands.len(), all), ..instruction });
    }
}
