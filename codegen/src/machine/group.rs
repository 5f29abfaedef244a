//! Shows regalloc2 each run of simple instructions as one instruction with temporaries.
//!
//! Its time goes with the operands and values that it sees, and most values live for only a few instructions. A group
//! names each of its inputs once, and values that are never live together share a temporary. regalloc2 still chooses
//! every register, spill and move. A group ends before it would need noticeably more registers than its instructions
//! do one by one.

use std::ops::Range;

use regalloc2::{Allocation, Operand, OperandConstraint, OperandKind, OperandPos, Output, PReg, RegClass, VReg};

use super::code::{Code, CodeBlock, Instruction, Kind};
use super::flow::{BlockId, NONE, Rows};
use super::registers::Registers;
use super::select::refill;
use super::shape::Shape;

/// A group with this many operands takes no further instruction. regalloc2 can tie a result to only the first 32.
const MOST_OPERANDS: u32 = 24;

/// A holder from here on is no operand, but the register of a pinned argument.
const PINNED: u32 = 1 << 31;

/// A copy into a temporary, for an instruction that overwrites an input which is needed later.
#[derive(Clone, Copy)]
pub struct Copy {
    pub before: u32,
    /// Rows of the groups' operands.
    pub from: u32,
    pub to: u32,
}

/// What is known of a virtual register of the given code.
#[derive(Clone, Copy)]
struct Value {
    /// The instruction after which its register is free, or [`NONE`] once it is.
    last_read: u32,
    /// Its name among the groups.
    name: VReg,
    /// The latest of the groups' operands to have held it.
    holder: u32,
}

#[derive(Default)]
pub struct Groups {
    /// The same blocks, with an instruction for each group.
    pub code: Code,
    /// By group, and then for the end: the first of its instructions.
    pub starts: Vec<u32>,
    /// By operand of the given code: the operand of its group whose place it has.
    pub holders: Vec<u32>,
    pub copies: Vec<Copy>,
    values: Vec<Value>,
}

/// The instructions that have been joined so far. Each set has a bit for each of the group's operands.
#[derive(Default)]
struct Group {
    /// Its first operand, among those of all groups.
    first: u32,
    by_class: [u32; 3],
    temporaries: u32,
    /// Temporaries that hold nothing now.
    free: u32,
    /// Inputs that are no longer needed, but keep their registers to the end of the group.
    spent: u32,
    /// Those of them whose registers a temporary may take over.
    vacant: u32,
    /// Whether one has. regalloc2 arranges that for only one operand of an instruction.
    has_taken_over: bool,
    is_full: bool,
}

/// How a simple instruction writes its result.
#[derive(Clone, Copy)]
enum Write {
    /// Before it has read all its inputs.
    Early,
    Late,
    /// Over the input in this row, which is not needed again.
    Over(usize),
    /// Over a copy of it.
    OverCopy(usize),
}

struct Grouper<'a> {
    given: &'a Code,
    groups: &'a mut Groups,
    registers: &'a Registers,
    block: CodeBlock,
    /// The parameters of the innermost loop around the block. Older values may be read again by a later iteration.
    variables: Range<usize>,
    open: Option<Group>,
}

impl Groups {
    pub fn run(&mut self, given: &Code, shape: &Shape, registers: &Registers, pinned: &[(VReg, PReg)]) {
        self.code.clear();
        self.code.edges.extend_from_slice(&given.edges);
        self.code.clobbers.clone_from(&given.clobbers);
        self.code.widest = given.widest;
        self.starts.clear();
        self.copies.clear();
        refill(&mut self.holders, given.operands.len(), NONE);
        self.values.clear();
        let unnamed = |&last_read| Value { last_read, name: VReg::invalid(), holder: NONE };
        self.values.extend(given.last_read.iter().map(unnamed));
        for &(argument, register) in pinned {
            let value = &mut self.values[argument.vreg()];
            (value.last_read, value.holder) = (NONE, PINNED + register.index() as u32);
        }

        let mut grouper =
            Grouper { given, groups: self, registers, block: CodeBlock::default(), variables: 0..0, open: None };
        (0..given.blocks.len() as BlockId).for_each(|block| grouper.block(block, shape.header(block)));
        self.starts.push(given.instructions.len() as u32);
    }

    /// The place that regalloc2 has given a holder.
    pub fn place(output: &Output, holder: u32) -> Allocation {
        // The groups' operands lie in the order of their instructions, as regalloc2's results do.
        let pinned = || Allocation::reg(PReg::from_index((holder - PINNED) as usize));
        output.allocs.get(holder as usize).copied().unwrap_or_else(pinned)
    }

    fn value(&mut self, operand: Operand) -> &mut Value {
        &mut self.values[operand.vreg().vreg()]
    }

    fn begin(&mut self, at: u32, instruction: &Instruction) {
        self.starts.push(at);
        let operands = Rows::since(self.code.operands.len(), &self.code.operands);
        self.code.instructions.push(Instruction { operands, ends_block: false, ..*instruction });
    }

    /// Adds an operand to the latest group, and returns its row.
    fn push(&mut self, operand: Operand) -> u32 {
        self.code.operands.push(operand);
        let rows = &mut self.code.instructions.last_mut().expect("a group has begun").operands;
        rows.end += 1;
        rows.end - 1
    }
}

impl Group {
    /// The set of just the operand in `row`, which is empty if that is not of this group.
    fn bit(&self, row: u32) -> u32 {
        1_u32.unbounded_shl(row.wrapping_sub(self.first))
    }

    fn push(&mut self, groups: &mut Groups, operand: Operand, registers: &Registers) -> u32 {
        let (row, class) = (groups.push(operand), operand.class() as usize);
        self.by_class[class] |= self.bit(row);
        // The other half is for the values that the group does not name, which would otherwise be spilled around it.
        self.is_full |=
            self.by_class[class].count_ones() >= registers.counts[class] / 2 || row + 1 - self.first >= MOST_OPERANDS;
        row
    }

    fn may_take_over(&self, class: RegClass) -> u32 {
        if self.has_taken_over { 0 } else { self.vacant & self.by_class[class as usize] }
    }

    fn temporary(&mut self, groups: &mut Groups, class: RegClass, registers: &Registers) -> u32 {
        let (free, vacant) = (self.free & self.by_class[class as usize], self.may_take_over(class));
        if free != 0 {
            self.free ^= 1 << free.trailing_zeros();
            return self.first + free.trailing_zeros();
        }
        self.new_temporary(groups, class, (vacant != 0).then(|| vacant.trailing_zeros()), registers)
    }

    /// A further temporary, which may be in the register of the group's operand number `input`.
    fn new_temporary(
        &mut self,
        groups: &mut Groups,
        class: RegClass,
        input: Option<u32>,
        registers: &Registers,
    ) -> u32 {
        let name = groups.code.new_vreg(class);
        let operand = input.map_or(Operand::reg_temp(name), |input| {
            self.has_taken_over = true;
            self.spent &= !(1 << input);
            Operand::reg_reuse_def(name, input as usize)
        });
        let row = self.push(groups, operand, registers);
        self.temporaries |= self.bit(row);
        row
    }
}

impl Grouper<'_> {
    fn block(&mut self, id: BlockId, header: BlockId) {
        let (given, block) = (self.given, *self.given.block(id));
        self.block = block;
        self.variables = given.blocks.get(header as usize).map_or(0..0, |header| {
            header.first_vreg as usize..header.first_vreg as usize + header.params.range().len()
        });

        let Groups { code, values, .. } = self.groups;
        let (first_group, first_param) = (code.instructions.len(), code.passed.len());
        for &param in block.params.of(&given.passed) {
            let name = code.new_vreg(param.class());
            values[param.vreg()].name = name;
            code.passed.push(name);
        }
        let params = Rows::since(first_param, &code.passed);

        self.open = None;
        for (at, instruction) in (block.instructions.start..).zip(block.instructions.of(&given.instructions)) {
            match self.result_if_simple(at, instruction) {
                Some(result) => self.join(at, instruction, result),
                None => self.alone(at, instruction),
            }
        }

        let Groups { code, values, .. } = self.groups;
        code.instructions.last_mut().expect("every exit is an instruction").ends_block = true;
        code.passed.extend(block.args.of(&given.passed).iter().map(|arg| values[arg.vreg()].name));
        let (instructions, args) =
            (Rows::since(first_group, &code.instructions), Rows::since(params.end as usize, &code.passed));
        code.blocks.push(CodeBlock { instructions, params, args, ..block });
    }

    /// The row of the result, if any, of an instruction that takes any registers and has at most one result, which
    /// stays in the block. Results that leave it are best placed one by one, so that each can share a register with the
    /// parameter that it is passed to.
    fn result_if_simple(&self, at: u32, instruction: &Instruction) -> Option<Option<(usize, Write)>> {
        (matches!(instruction.kind, Kind::Selected(_)) && instruction.clobbers == 0).then_some(())?;
        let (operands, rows) = (self.given.operands_of(instruction), self.block.instructions);
        let last_read = |operand: Operand| self.groups.values[operand.vreg().vreg()].last_read;
        let mut result = None;
        for (row, &operand) in (instruction.operands.start as usize..).zip(operands) {
            if operand == Operand::reg_use(operand.vreg()) || operand == Operand::any_use(operand.vreg()) {
                continue;
            }
            (operand.kind() == OperandKind::Def && result.is_none() && last_read(operand) + 1 < rows.end)
                .then_some(())?;
            let write = match (operand.constraint(), operand.pos()) {
                (OperandConstraint::Reg, OperandPos::Early) => Write::Early,
                (OperandConstraint::Reg, OperandPos::Late) => Write::Late,
                (OperandConstraint::Reuse(tied), _) => {
                    let (input, row) = (operands[tied], instruction.operands.start as usize + tied);
                    let is_invariant = input.vreg().vreg() < self.variables.start;
                    match last_read(input) {
                        last if last == at && !is_invariant => Write::Over(row),
                        last if last < rows.end || last == NONE || is_invariant || rows.start == 0 => {
                            Write::OverCopy(row)
                        }
                        // Only regalloc2 knows whether the block that reads it can follow this one.
                        _ => return None,
                    }
                }
                _ => return None,
            };
            result = Some((row, write));
        }
        Some(result)
    }

    fn alone(&mut self, at: u32, instruction: &Instruction) {
        self.open = None;
        self.groups.begin(at, instruction);
        let (groups, operands) = (&mut *self.groups, self.given.operands_of(instruction));
        let (first, first_row) = (groups.code.operands.len() as u32, instruction.operands.start as usize);
        // Inputs come first, so that a result can name the one whose register it takes.
        for kind in [OperandKind::Use, OperandKind::Def] {
            for (row, &operand) in (first_row..).zip(operands).filter(|(_, operand)| operand.kind() == kind) {
                let (value, mut constraint, mut pos) = (*groups.value(operand), operand.constraint(), operand.pos());
                if (PINNED..NONE).contains(&value.holder) {
                    groups.holders[row] = value.holder;
                    continue;
                }
                let name = if kind == OperandKind::Def { groups.code.new_vreg(operand.class()) } else { value.name };
                if let OperandConstraint::Reuse(tied) = constraint {
                    let (from, to) = (groups.holders[first_row + tied], groups.code.operands.len() as u32);
                    constraint = OperandConstraint::Reuse((from - first) as usize);
                    if from >= PINNED {
                        (constraint, pos, groups.holders[first_row + tied]) =
                            (OperandConstraint::Reg, OperandPos::Early, to);
                        groups.copies.push(Copy { before: at, from, to });
                    }
                }
                groups.holders[row] = groups.push(Operand::new(name, constraint, kind, pos));
                groups.value(operand).name = name;
            }
        }
    }

    fn has_room(&self, group: &Group, result: Option<(usize, Write)>) -> bool {
        !group.is_full
            && result.is_none_or(|(row, write)| {
                if let Write::Over(input) = write {
                    let holder = self.groups.values[self.given.operands[input].vreg().vreg()].holder;
                    return !group.has_taken_over || group.temporaries & group.bit(holder) != 0;
                }
                let class = self.given.operands[row].class();
                let (members, scratch) =
                    (group.by_class[class as usize], self.registers.scratch_counts[class as usize]);
                let wasted = (group.spent & members).count_ones();
                group.free & members != 0
                    || group.may_take_over(class) != 0
                    || self.block.cold
                    || wasted <= scratch / 16
            })
    }

    fn join(&mut self, at: u32, instruction: &Instruction, result: Option<(usize, Write)>) {
        let open = self.open.take().filter(|group| self.has_room(group, result));
        let Grouper { given, groups, registers, variables, .. } = self;
        let group = self.open.insert(open.unwrap_or_else(|| {
            groups.begin(at, instruction);
            Group { first: groups.code.operands.len() as u32, ..Group::default() }
        }));

        let mut written = NONE;
        match result {
            Some((row, Write::Early | Write::OverCopy(_))) => {
                written = group.temporary(groups, given.operands[row].class(), registers);
            }
            Some((_, Write::Over(input))) => groups.value(given.operands[input]).last_read = NONE,
            _ => {}
        }
        for (row, &input) in instruction.operands.range().zip(given.operands_of(instruction)) {
            if input.kind() == OperandKind::Def {
                continue;
            }
            let (mut value, vreg) = (*groups.value(input), input.vreg().vreg());
            if value.holder == NONE || value.holder < group.first {
                value.holder = group.push(groups, Operand::reg_use(value.name), registers);
            }
            if value.last_read == at && vreg >= variables.start {
                value.last_read = NONE;
                let bit = group.bit(value.holder);
                group.free |= bit & group.temporaries;
                group.spent |= bit & !group.temporaries;
                // The register of a loop's variable is kept for its next value.
                group.vacant |= if vreg < variables.end { 0 } else { bit & !group.temporaries };
            }
            (groups.holders[row], *groups.value(input)) = (value.holder, value);
        }

        let Some((row, write)) = result else { return };
        let result = given.operands[row];
        match write {
            Write::Early => {}
            Write::Late => written = group.temporary(groups, result.class(), registers),
            Write::Over(input) => {
                written = groups.holders[input];
                if group.temporaries & group.bit(written) == 0 {
                    written = group.new_temporary(groups, result.class(), Some(written - group.first), registers);
                }
            }
            Write::OverCopy(input) => {
                let from = std::mem::replace(&mut groups.holders[input], written);
                groups.copies.push(Copy { before: at, from, to: written });
            }
        }
        groups.holders[row] = written;
        let (name, value) = (groups.code.operands[written as usize].vreg(), groups.value(result));
        (value.name, value.holder) = (name, written);
        if value.last_read <= at {
            group.free |= group.bit(written);
        }
    }
}
