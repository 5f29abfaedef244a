//! A function in the form that regalloc2 reads.

use regalloc2::{Block, Inst, InstRange, OperandConstraint, OperandKind, OperandPos, PReg, PRegSet, RegClass, VReg};

use super::code::{Code, Demand, Instruction, Kind, Operand};
use super::flow::{self, Rows};
use super::registers::VECTOR;

/// One instruction to regalloc2, and one or more of the [`Code`].
#[derive(Clone, Copy)]
pub struct Group {
    /// The first of the code's instructions.
    pub start: u32,
    operands: Rows,
    clobbers: u32,
    is_branch: bool,
    is_return: bool,
}

#[derive(Clone, Copy)]
struct Span {
    groups: Rows,
    /// Rows of [`Problem::edges`].
    preds: Rows,
    successors: Rows,
    /// Rows of [`Problem::passed`].
    params: Rows,
    args: Rows,
    cold: bool,
}

#[derive(Default)]
pub struct Problem {
    pub groups: Vec<Group>,
    /// In the order of their groups, as regalloc2's results are.
    pub operands: Vec<regalloc2::Operand>,
    /// Each block's parameters, and then the arguments of its jump.
    pub passed: Vec<VReg>,
    blocks: Vec<Span>,
    edges: Vec<Block>,
    clobbers: Vec<PRegSet>,
    vregs: usize,
    vector_slots: usize,
}

impl Problem {
    pub fn reset(&mut self, code: &Code) {
        self.groups.clear();
        self.operands.clear();
        self.passed.clear();
        self.blocks.clear();
        self.edges.clear();
        self.clobbers.clone_from(&code.clobbers);
        (self.vregs, self.vector_slots) = (0, code.vector_slots() as usize);
    }

    pub fn new_vreg(&mut self, class: RegClass) -> VReg {
        self.vregs += 1;
        VReg::new(self.vregs - 1, class)
    }

    /// Starts a group with instruction `at`.
    pub fn begin(&mut self, at: u32, instruction: &Instruction) {
        self.groups.push(Group {
            start: at,
            operands: Rows::since(self.operands.len(), &self.operands),
            clobbers: instruction.clobbers,
            is_branch: false,
            is_return: matches!(instruction.kind, Kind::Return),
        });
    }

    /// Gives the latest group an operand, whose register is `name` here, and returns its row.
    #[inline(always)]
    pub fn push(&mut self, name: VReg, Operand { class, demand, is_written, is_early, .. }: Operand) -> u32 {
        let constraint = match demand {
            Demand::Anywhere => OperandConstraint::Any,
            Demand::Register => OperandConstraint::Reg,
            Demand::Fixed(number) => OperandConstraint::FixedReg(PReg::new(number.into(), class)),
            Demand::Below(limit) => OperandConstraint::Limit(limit.into()),
            Demand::Over(input) => OperandConstraint::Reuse(input.into()),
        };
        let kind = if is_written { OperandKind::Def } else { OperandKind::Use };
        let pos = if is_early { OperandPos::Early } else { OperandPos::Late };
        self.operands.push(regalloc2::Operand::new(VReg::new(name.vreg(), class), constraint, kind, pos));
        let rows = &mut self.groups.last_mut().expect("a group has begun").operands;
        rows.end += 1;
        rows.end - 1
    }

    /// Makes a block of the groups and the passed registers since the last. The first `params` of those are its own.
    pub fn end_block(&mut self, block: &flow::Block, params: usize) {
        let last = self.groups.last_mut().expect("every exit is an instruction");
        last.is_branch = !last.is_return;
        let (groups, passed) = self.blocks.last().map_or((0, 0), |span| (span.groups.end, span.args.end));
        let edges = self.edges.len();
        self.edges.extend(block.preds.iter().copied().map(Block));
        let preds = Rows::since(edges, &self.edges);
        self.edges.extend(block.exit.successors().map(Block));
        self.blocks.push(Span {
            groups: Rows::since(groups as usize, &self.groups),
            preds,
            successors: Rows::since(preds.end as usize, &self.edges),
            params: Rows { start: passed, end: passed + params as u32 },
            args: Rows::since(passed as usize + params, &self.passed),
            cold: block.cold,
        });
    }
}

impl regalloc2::Function for Problem {
    fn num_insts(&self) -> usize {
        self.groups.len()
    }

    fn num_blocks(&self) -> usize {
        self.blocks.len()
    }

    fn entry_block(&self) -> Block {
        Block::new(0)
    }

    fn block_insns(&self, block: Block) -> InstRange {
        let rows = self.blocks[block.index()].groups;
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
        self.groups[inst.index()].is_return
    }

    fn is_branch(&self, inst: Inst) -> bool {
        self.groups[inst.index()].is_branch
    }

    fn branch_blockparams(&self, block: Block, _: Inst, _: usize) -> &[VReg] {
        self.blocks[block.index()].args.of(&self.passed)
    }

    fn inst_operands(&self, inst: Inst) -> &[regalloc2::Operand] {
        self.groups[inst.index()].operands.of(&self.operands)
    }

    fn inst_clobbers(&self, inst: Inst) -> PRegSet {
        self.clobbers[self.groups[inst.index()].clobbers as usize]
    }

    fn num_vregs(&self) -> usize {
        self.vregs
    }

    fn spillslot_size(&self, class: RegClass) -> usize {
        if class == VECTOR { self.vector_slots } else { 1 }
    }

    fn is_block_cold(&self, block: Block) -> bool {
        self.blocks[block.index()].cold
    }
}
