//! Shows regalloc2 each run of simple instructions as one instruction with temporaries.
//!
//! Its time goes with the operands and values that it sees, and most values live for only a few instructions. A group
//! names each of its inputs once, and values that are never live together share a temporary. regalloc2 still chooses
//! every register, spill and move. A group ends before it would need noticeably more registers than its instructions
//! do one by one.

use std::ops::Range;

use regalloc2::{Allocation, Output, PReg, RegClass, VReg};

use super::code::{Code, CodeBlock, Demand, Instruction, Needs, Operand, Virtual};
use super::flow::{Flow, NONE};
use super::problem::Problem;
use super::registers::Registers;
use super::shape::Shape;

/// A group with this many operands takes no further instruction. regalloc2 can tie a result to only the first 32.
const MOST_OPERANDS: u32 = 24;
/// A holder from here on is no operand, but the register of a pinned argument.
const PINNED: u32 = 1 << 31;

/// A copy into a temporary, for an instruction that overwrites an input which is needed later.
#[derive(Clone, Copy)]
pub struct Copy {
    pub before: u32,
    /// Holders.
    pub from: u32,
    pub to: u32,
}

/// What is known of a virtual register of the code.
#[derive(Clone, Copy)]
struct Value {
    /// The instruction after which its register is free, or [`NONE`] once it is, or if it never will be.
    last_read: u32,
    /// Its name in the problem.
    name: VReg,
    /// The latest of the problem's operands to have held it.
    holder: u32,
}

#[derive(Default)]
pub struct Groups {
    pub problem: Problem,
    /// By operand of the code: the operand of the problem whose place it has.
    pub holders: Vec<u32>,
    pub copies: Vec<Copy>,
    values: Vec<Value>,
}

/// The group that instructions may still join. Each set has a bit for each of its operands.
#[derive(Clone, Copy, Default)]
struct Open {
    /// Its first operand.
    first: u32,
    by_class: [u32; 3],
    /// By class: how many more operands it takes.
    room: [u32; 3],
    temporaries: u32,
    /// Temporaries that hold nothing now.
    free: u32,
    /// Inputs that are no longer needed, but keep their registers to the end of the group.
    spent: u32,
    /// Those of them whose registers a temporary may take over.
    vacant: u32,
    /// Whether one has. regalloc2 arranges that for only one operand of an instruction.
    has_taken_over: bool,
    takes_more: bool,
}

/// How a simple instruction writes its result.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Write {
    Nothing,
    /// Before it has read all its inputs.
    Early,
    Late,
    /// Over an input that is not needed again.
    Over,
    /// Over a copy of an input.
    OverCopy,
}

/// A simple instruction, with the rows of its result and of the input that this overwrites, where it has them.
#[derive(Clone, Copy)]
struct Member {
    write: Write,
    result: usize,
    input: usize,
}

/// What grouping reads.
#[derive(Clone, Copy)]
pub struct Given<'a> {
    pub flow: &'a Flow,
    pub shape: &'a Shape,
    pub code: &'a Code,
    pub registers: &'a Registers,
}

struct Grouper<'a> {
    code: &'a Code,
    registers: &'a Registers,
    groups: &'a mut Groups,
    block: CodeBlock,
    /// The parameters of the innermost loop around the block. Older values may be read again by a later iteration.
    variables: Range<Virtual>,
    open: Open,
}

impl Groups {
    /// Without `joins`, each instruction is a group of its own.
    pub fn run(&mut self, given: Given, pinned: &[(Virtual, PReg)], joins: bool) {
        let Given { flow, shape, code, registers } = given;
        self.problem.reset(code);
        self.copies.clear();
        self.holders.resize(code.operands.len(), NONE);
        self.values.clear();
        let unnamed = |&last_read| Value { last_read, name: VReg::invalid(), holder: NONE };
        self.values.extend(code.last_read.iter().map(unnamed));
        for &(argument, register) in pinned {
            let value = self.value(argument);
            (value.last_read, value.holder) = (NONE, PINNED + register.index() as u32);
        }

        for (id, &block) in (0..).zip(&code.blocks) {
            let variables = code
                .blocks
                .get(shape.header(id) as usize)
                .map_or(0..0, |header| header.first_vreg..header.first_vreg + header.params.range().len() as Virtual);
            for &param in block.params.of(&code.passed) {
                let name = self.problem.new_vreg(code.classes[param as usize]);
                self.value(param).name = name;
                self.problem.passed.push(name);
            }
            let mut grouper = Grouper { code, registers, groups: self, block, variables, open: Open::default() };
            for (at, instruction) in (block.instructions.start..).zip(block.instructions.of(&code.instructions)) {
                match grouper.as_member(at, instruction).filter(|_| joins) {
                    Some(member) => grouper.join(at, instruction, member),
                    None => grouper.alone(at, instruction),
                }
            }
            self.problem.passed.extend(block.args.of(&code.passed).iter().map(|&arg| self.values[arg as usize].name));
            self.problem.end_block(flow.block(id), block.params.range().len());
        }
    }

    /// The place that regalloc2 has given a holder.
    pub fn place(output: &Output, holder: u32) -> Allocation {
        let pinned = || Allocation::reg(PReg::from_index((holder - PINNED) as usize));
        output.allocs.get(holder as usize).copied().unwrap_or_else(pinned)
    }

    fn value(&mut self, vreg: Virtual) -> &mut Value {
        &mut self.values[vreg as usize]
    }
}

impl Open {
    /// The set of just `holder`, which is empty if that is not of this group.
    fn bit(&self, holder: u32) -> u32 {
        1_u32.unbounded_shl(holder.wrapping_sub(self.first))
    }

    fn may_take_over(&self, class: RegClass) -> u32 {
        if self.has_taken_over { 0 } else { self.vacant & self.by_class[class as usize] }
    }
}

impl Grouper<'_> {
    fn value_in(&self, row: usize) -> Value {
        self.groups.values[self.code.operands[row].vreg as usize]
    }

    /// A simple instruction whose result stays in the block. Results that leave it are best placed one by one, so that
    /// each can share a register with the parameter that it is passed to.
    fn as_member(&self, at: u32, instruction: &Instruction) -> Option<Member> {
        let (first, rows) = (instruction.operands.start as usize, self.block.instructions);
        let result = match instruction.needs {
            Needs::More => return None,
            Needs::SimpleWithoutResult => return Some(Member { write: Write::Nothing, result: 0, input: 0 }),
            Needs::Simple(position) => first + usize::from(position),
        };
        (self.value_in(result).last_read + 1 < rows.end).then_some(())?;
        let Operand { demand, is_early, .. } = self.code.operands[result];
        let Demand::Over(position) = demand else {
            return Some(Member { write: if is_early { Write::Early } else { Write::Late }, result, input: 0 });
        };
        let input = first + usize::from(position);
        let is_invariant = self.code.operands[input].vreg < self.variables.start;
        let write = match self.value_in(input).last_read {
            last if last == at && !is_invariant => Write::Over,
            last if last < rows.end || last == NONE || is_invariant || rows.start == 0 => Write::OverCopy,
            // Only regalloc2 knows whether the block that reads it can follow this one.
            _ => return None,
        };
        Some(Member { write, result, input })
    }

    fn alone(&mut self, at: u32, instruction: &Instruction) {
        let Groups { problem, holders, copies, values } = self.groups;
        self.open.takes_more = false;
        problem.begin(at, instruction);
        let (first, first_row) = (problem.operands.len() as u32, instruction.operands.start as usize);
        let operands = (first_row..).zip(self.code.operands_of(instruction));
        // Inputs come first, so that a result can name the one whose register it takes.
        for (row, &input) in operands.clone().filter(|(_, operand)| !operand.is_written) {
            let Value { name, holder, .. } = values[input.vreg as usize];
            holders[row] = if (PINNED..NONE).contains(&holder) { holder } else { problem.push(name, input) };
        }
        for (row, &(mut result)) in operands.filter(|(_, operand)| operand.is_written) {
            let value = &mut values[result.vreg as usize];
            if value.holder != NONE {
                holders[row] = value.holder;
                continue;
            }
            if let Demand::Over(position) = result.demand {
                let (input, to) = (&mut holders[first_row + usize::from(position)], problem.operands.len() as u32);
                result.demand = Demand::Over((*input - first) as u8);
                if *input >= PINNED {
                    (result.demand, result.is_early) = (Demand::Register, true);
                    copies.push(Copy { before: at, from: std::mem::replace(input, to), to });
                }
            }
            value.name = problem.new_vreg(result.class);
            holders[row] = problem.push(value.name, result);
        }
    }

    fn has_room(&self, Member { write, result, input }: Member) -> bool {
        let open = &self.open;
        open.takes_more
            && match write {
                Write::Nothing => true,
                Write::Over => !open.has_taken_over || open.temporaries & open.bit(self.value_in(input).holder) != 0,
                _ => {
                    let class = self.code.operands[result].class;
                    let members = open.by_class[class as usize];
                    let most_wasted = self.registers.scratch_counts[class as usize] / 16;
                    open.free & members | open.may_take_over(class) != 0
                        || self.block.cold
                        || (open.spent & members).count_ones() <= most_wasted
                }
            }
    }

    fn join(&mut self, at: u32, instruction: &Instruction, member @ Member { write, result, input }: Member) {
        if !self.has_room(member) {
            self.groups.problem.begin(at, instruction);
            // The other half is for the values that the group does not name, which would otherwise be spilled around it.
            let (first, room) =
                (self.groups.problem.operands.len() as u32, self.registers.counts.map(|count| count / 2));
            self.open = Open { first, room, takes_more: true, ..Open::default() };
        }
        let operands = &self.code.operands;
        let mut written = NONE;
        match write {
            Write::Early | Write::OverCopy => written = self.temporary(operands[result].class),
            Write::Over => self.groups.value(operands[input].vreg).last_read = NONE,
            Write::Nothing | Write::Late => {}
        }
        for (row, operand) in instruction.operands.range().zip(self.code.operands_of(instruction)) {
            if !operand.is_written {
                self.groups.holders[row] = self.read(operand, at);
            }
        }
        match write {
            Write::Nothing => return,
            Write::Early => {}
            Write::Late => written = self.temporary(operands[result].class),
            Write::Over => {
                written = self.groups.holders[input];
                if self.open.temporaries & self.open.bit(written) == 0 {
                    written = self.take_over(operands[result].class, written - self.open.first);
                }
            }
            Write::OverCopy => {
                let from = std::mem::replace(&mut self.groups.holders[input], written);
                self.groups.copies.push(Copy { before: at, from, to: written });
            }
        }
        self.groups.holders[result] = written;
        let name = self.groups.problem.operands[written as usize].vreg();
        let value = self.groups.value(operands[result].vreg);
        (value.name, value.holder) = (name, written);
        self.open.free |= if value.last_read <= at { self.open.bit(written) } else { 0 };
    }

    /// The holder of an input of instruction `at`.
    #[inline(always)]
    fn read(&mut self, &Operand { vreg, class, .. }: &Operand, at: u32) -> u32 {
        let Value { last_read, name, mut holder } = *self.groups.value(vreg);
        if holder == NONE || holder < self.open.first {
            holder = self.push(name, Operand::input(vreg, class, Demand::Register));
        }
        let (dies, open) = (last_read == at && vreg >= self.variables.start, &mut self.open);
        let freed = if dies { open.bit(holder) } else { 0 };
        open.free |= freed & open.temporaries;
        open.spent |= freed & !open.temporaries;
        // The register of a loop's variable is kept for its next value.
        open.vacant |= if vreg < self.variables.end { 0 } else { freed & !open.temporaries };
        *self.groups.value(vreg) = Value { last_read: if dies { NONE } else { last_read }, name, holder };
        holder
    }

    fn temporary(&mut self, class: RegClass) -> u32 {
        match (self.open.free & self.open.by_class[class as usize], self.open.may_take_over(class)) {
            (0, 0) => self.new_temporary(class, Demand::Register),
            (0, vacant) => self.take_over(class, vacant.trailing_zeros()),
            (free, _) => {
                self.open.free ^= 1 << free.trailing_zeros();
                self.open.first + free.trailing_zeros()
            }
        }
    }

    /// A temporary in the register of the group's input at `position`.
    fn take_over(&mut self, class: RegClass, position: u32) -> u32 {
        self.open.has_taken_over = true;
        self.open.spent &= !(1 << position);
        self.new_temporary(class, Demand::Over(position as u8))
    }

    #[inline(always)]
    fn new_temporary(&mut self, class: RegClass, demand: Demand) -> u32 {
        let (name, is_early) = (self.groups.problem.new_vreg(class), demand == Demand::Register);
        let holder = self.push(name, Operand { vreg: NONE, class, demand, is_written: true, is_early });
        self.open.temporaries |= self.open.bit(holder);
        holder
    }

    #[inline(always)]
    fn push(&mut self, name: VReg, operand: Operand) -> u32 {
        let (holder, open, class) = (self.groups.problem.push(name, operand), &mut self.open, operand.class as usize);
        open.by_class[class] |= open.bit(holder);
        open.room[class] = open.room[class].saturating_sub(1);
        open.takes_more &= (open.room[class] > 0) & (holder + 1 - open.first < MOST_OPERANDS);
        holder
    }
}
