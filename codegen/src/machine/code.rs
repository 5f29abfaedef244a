//! The selected instructions over virtual registers, in the form that regalloc2 reads.

use regalloc2::{Block, Inst, InstRange, Operand, OperandKind, PRegSet, RegClass, VReg};

use super::flow::{BlockId, Rows};
use super::select::Item;

#[derive(Clone, Copy, Debug)]
pub enum Kind {
    /// Defines the argument registers.
    Entry,
    Selected(Item),
    Jump,
    Return,
}

#[derive(Clone, Copy, Debug)]
pub struct Instruction {
    pub kind: Kind,
    /// Rows of [`Code::operands`]: the registers of the rule's parameters, in order. A check's index follows them.
    pub operands: Rows,
    /// A row of [`Code::clobbers`].
    pub clobbers: u32,
    pub ends_block: bool,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct CodeBlock {
    pub instructions: Rows,
    /// The rows that the scheduler may reorder.
    pub free_order: Rows,
    /// Rows of [`Code::edges`].
    pub preds: Rows,
    pub successors: Rows,
    /// Rows of [`Code::passed`]: the block's parameters, and the arguments of its jump.
    pub params: Rows,
    pub args: Rows,
    pub cold: bool,
    /// Virtual registers are numbered in the order of their definitions. This is the first of its own.
    pub first_vreg: u32,
    /// The bits of the widest vector that one of its rules names.
    pub widest: u32,
}

#[derive(Debug, Default)]
pub struct Code {
    pub blocks: Vec<CodeBlock>,
    pub instructions: Vec<Instruction>,
    pub operands: Vec<Operand>,
    /// The first is empty.
    pub clobbers: Vec<PRegSet>,
    pub edges: Vec<Block>,
    pub passed: Vec<VReg>,
    /// By virtual register: the last instruction that reads it.
    pub last_read: Vec<u32>,
    pub classes: Vec<RegClass>,
    /// The bits of the widest vector in any block, and at least 128.
    pub widest: u32,
}

/// The unit of regalloc2's spill slots.
pub const SLOT_BYTES: u32 = 8;

impl Code {
    pub fn clear(&mut self) {
        self.blocks.clear();
        self.instructions.clear();
        self.operands.clear();
        self.edges.clear();
        self.passed.clear();
        self.last_read.clear();
        self.classes.clear();
    }

    #[inline]
    pub fn new_vreg(&mut self, class: RegClass) -> VReg {
        self.last_read.push(0);
        self.classes.push(class);
        VReg::new(self.last_read.len() - 1, class)
    }

    /// Brings [`Code::last_read`] up to date, after the instructions in `rows` have changed places.
    pub fn note_last_reads(&mut self, rows: Rows) {
        for (at, instruction) in (rows.start..).zip(rows.of(&self.instructions)) {
            for operand in instruction.operands.of(&self.operands) {
                let last_read = &mut self.last_read[operand.vreg().vreg()];
                if operand.kind() == OperandKind::Use && *last_read < rows.end {
                    *last_read = at;
                }
            }
        }
    }

    pub fn block(&self, id: BlockId) -> &CodeBlock {
        &self.blocks[id as usize]
    }

    pub fn operands_of(&self, instruction: &Instruction) -> &[Operand] {
        instruction.operands.of(&self.operands)
    }
}

impl regalloc2::Function for Code {
    fn num_insts(&self) -> usize {
        self.instructions.len()
    }

    fn num_blocks(&self) -> usize {
        self.blocks.len()
    }

    fn entry_block(&self) -> Block {
        Block::new(0)
    }

    fn block_insns(&self, block: Block) -> InstRange {
        let rows = self.blocks[block.index()].instructions;
        InstRange::new(Inst(rows.start), Inst(rows.end))
    }

    fn block_succs(&self, block: Block) -> &[Block] {
        self.blocks[block.index()].successors.of(&self.edges)
    }

    fn block_preds(&self, block: Block) -> &[Block] {
        self.blocks[block.index()].preds.of(&self.edges)
    }

    fn block_params(&self, block: Block) -> &[VReg] {
        self.blocks[block.index()].params.of(&self.passed)
    }

    fn is_ret(&self, inst: Inst) -> bool {
        matches!(self.instructions[inst.index()].kind, Kind::Return)
    }

    fn is_branch(&self, inst: Inst) -> bool {
        self.instructions[inst.index()].ends_block && !self.is_ret(inst)
    }

    fn branch_blockparams(&self, block: Block, _: Inst, _: usize) -> &[VReg] {
        self.blocks[block.index()].args.of(&self.passed)
    }

    fn inst_operands(&self, inst: Inst) -> &[Operand] {
        self.operands_of(&self.instructions[inst.index()])
    }

    fn inst_clobbers(&self, inst: Inst) -> PRegSet {
        self.clobbers[self.instructions[inst.index()].clobbers as usize]
    }

    fn num_vregs(&self) -> usize {
        self.last_read.len()
    }

    fn spillslot_size(&self, class: RegClass) -> usize {
        if class == super::registers::VECTOR { (self.widest / 8 / SLOT_BYTES) as usize } else { 1 }
    }

    fn is_block_cold(&self, block: Block) -> bool {
        self.blocks[block.index()].cold
    }
}
