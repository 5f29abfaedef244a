//! The selected instructions over virtual registers.

use regalloc2::{PRegSet, RegClass};

use super::flow::{BlockId, Rows};
use super::select::Item;

/// The number of a virtual register. Lowering numbers them in the order of their definitions.
pub type Virtual = u32;

/// Where an operand may be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Demand {
    /// In a register or a spill slot.
    Anywhere,
    Register,
    /// In the register of this number.
    Fixed(u8),
    /// In a register whose number is less.
    Below(u8),
    /// In the register of the instruction's input at this position.
    Over(u8),
}

#[derive(Clone, Copy, Debug)]
pub struct Operand {
    pub vreg: Virtual,
    pub class: RegClass,
    pub demand: Demand,
    pub is_written: bool,
    /// For a result, whether it is written before all inputs are read. For an input, whether it is read before that.
    pub is_early: bool,
}

impl Operand {
    pub fn input(vreg: Virtual, class: RegClass, demand: Demand) -> Operand {
        Operand { vreg, class, demand, is_written: false, is_early: true }
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Kind {
    /// Defines the argument registers.
    Entry,
    Selected(Item),
    /// Stores its operand in this of the parked slots.
    Park(u32),
    /// Loads it from there.
    Fetch(u32),
    Jump,
    Return,
}

/// What an instruction needs of the registers. A simple one takes any, and clobbers none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Needs {
    SimpleWithoutResult,
    /// With the position of its only result.
    Simple(u8),
    #[default]
    More,
}

#[derive(Clone, Copy, Debug)]
pub struct Instruction {
    pub kind: Kind,
    /// Rows of [`Code::operands`]: the registers of the rule's parameters, in order. A check's index follows them.
    pub operands: Rows,
    /// A row of [`Code::clobbers`].
    pub clobbers: u32,
    pub needs: Needs,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct CodeBlock {
    pub instructions: Rows,
    /// Those of all its instructions.
    pub operands: Rows,
    /// The rows that the scheduler may reorder.
    pub free_order: Rows,
    /// Rows of [`Code::passed`]: the block's parameters, and the arguments of its jump.
    pub params: Rows,
    pub args: Rows,
    pub cold: bool,
    /// The first of the virtual registers that it defines.
    pub first_vreg: Virtual,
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
    pub passed: Vec<Virtual>,
    /// By virtual register: the last instruction that reads it.
    pub last_read: Vec<u32>,
    pub classes: Vec<RegClass>,
    /// The spill slots of the values that regalloc2 does not follow. They come after its own.
    pub parked_slots: u32,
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
        self.passed.clear();
        self.last_read.clear();
        self.classes.clear();
        self.parked_slots = 0;
    }

    /// The spill slots that a vector takes.
    pub fn vector_slots(&self) -> u32 {
        self.widest / 8 / SLOT_BYTES
    }

    #[inline]
    pub fn new_vreg(&mut self, class: RegClass) -> Virtual {
        self.last_read.push(0);
        self.classes.push(class);
        self.last_read.len() as Virtual - 1
    }

    /// Brings [`Code::last_read`] up to date, after the instructions in `rows` have changed places.
    pub fn note_last_reads(&mut self, rows: Rows) {
        for (at, instruction) in (rows.start..).zip(rows.of(&self.instructions)) {
            for operand in instruction.operands.of(&self.operands) {
                let last_read = &mut self.last_read[operand.vreg as usize];
                *last_read = if !operand.is_written && *last_read < rows.end { at } else { *last_read };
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
