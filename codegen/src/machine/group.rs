//! Shows regalloc2 runs of instructions as single ones, because its time goes with the number of values and uses.
//!
//! A value that is made and used up within a run shares a *slot* with those before and after it, and regalloc2 sees
//! only each slot's last value. Only a run's first instruction reads a value from outside for the last time. So a run
//! needs no more registers than its instructions did, and a loop variable can still hand its register on.

use regalloc2::{Inst, Operand, OperandConstraint, OperandKind, OperandPos, Output, ProgPoint};
use smallvec::SmallVec;

use super::code::{Code, Instruction, Program};
use super::flow::{NONE, Rows};
use super::select::refill;
use super::shape::Shape;

/// The most registers of each class that one run may want at once. Any target has more.
const MOST_REGISTERS: [u8; 3] = [7, 12, 5];

#[derive(Default)]
pub struct Groups {
    instructions: Vec<Instruction>,
    operands: Vec<Operand>,
    blocks: Vec<Rows>,
    /// By group, and then for the end: its first instruction.
    starts: Vec<u32>,
    /// By row of [`Code::operands`]: the row of `operands` that gives its place.
    stand_ins: Vec<u32>,
    /// By virtual register: the reads that are still to come, and its latest row of `operands`.
    unread: Vec<u32>,
    rows: Vec<u32>,
    /// By virtual register: the last instruction of the current block that names it. It may be dead after that even if
    /// later blocks read it, since they may be on other paths.
    last_in_block: Vec<u32>,
    /// Of the open run: its slots that hold no value, and the registers that it wants.
    free: SmallVec<[u32; 8]>,
    wanted: [u8; 3],
}

impl Groups {
    pub fn form(&mut self, code: &Code, shape: &Shape) {
        self.instructions.clear();
        self.operands.clear();
        self.blocks.clear();
        self.starts.clear();
        self.unread.clone_from(&code.read_counts);
        refill(&mut self.stand_ins, code.operands.len(), 0);
        refill(&mut self.rows, code.read_counts.len(), NONE);
        self.last_in_block.resize(code.read_counts.len(), 0);
        for (id, block) in (0..).zip(&code.blocks) {
            // Values from before a loop outlive their last read in it.
            let first_mortal = code.blocks.get(shape.header(id) as usize).map_or(0, |header| header.first_vreg);
            for (at, instruction) in (block.instructions.start..).zip(block.instructions.of(&code.instructions)) {
                code.operands_of(instruction).iter().for_each(|operand| self.last_in_block[operand.vreg().vreg()] = at);
            }
            let (start, mut is_open) = (self.instructions.len(), false);
            for at in block.instructions.start..block.instructions.end {
                let instruction = &code.instructions[at as usize];
                let (operands, is_plain) = (code.operands_of(instruction), is_plain(code, instruction));
                if is_open && is_plain && self.can_join(operands, at, first_mortal as usize) {
                    self.join(operands, instruction.operands.start);
                } else {
                    self.starts.push(at);
                    self.open(operands, instruction);
                }
                is_open = is_plain;
            }
            block.args.of(&code.passed).iter().for_each(|vreg| self.unread[vreg.vreg()] -= 1);
            self.blocks.push(Rows::since(start, &self.instructions));
        }
        self.starts.push(code.instructions.len() as u32);
    }

    pub fn program<'a>(&'a self, code: &'a Code) -> Program<'a> {
        Program { code, instructions: &self.instructions, operands: &self.operands, blocks: Some(&self.blocks) }
    }

    /// Turns an allocation of the groups into one of the instructions.
    pub fn expand(&self, code: &Code, grouped: &Output, out: &mut Output) {
        out.num_spillslots = grouped.num_spillslots;
        out.allocs.clear();
        out.inst_alloc_offsets.clear();
        for instruction in &code.instructions {
            out.inst_alloc_offsets.push(out.allocs.len() as u32);
            out.allocs.extend(instruction.operands.of(&self.stand_ins).iter().map(|&row| grouped.allocs[row as usize]));
        }
        out.edits.clear();
        out.edits.extend(grouped.edits.iter().map(|(point, edit)| {
            let next = point.inst().index() + usize::from(*point != ProgPoint::before(point.inst()));
            (ProgPoint::before(Inst(self.starts[next])), edit.clone())
        }));
    }

    /// Starts a run with an instruction's own operands.
    fn open(&mut self, operands: &[Operand], instruction: &Instruction) {
        let start = self.operands.len();
        self.free.clear();
        self.wanted = [0; 3];
        for (&operand, row) in operands.iter().zip(instruction.operands.range()) {
            self.stand_ins[row] = self.operands.len() as u32;
            self.wanted[operand.class() as usize] += 1;
            match operand.kind() {
                OperandKind::Use => self.unread[operand.vreg().vreg()] -= 1,
                OperandKind::Def => self.rows[operand.vreg().vreg()] = self.operands.len() as u32,
            }
            self.operands.push(operand);
        }
        self.instructions.push(Instruction { operands: Rows::since(start, &self.operands), ..*instruction });
    }

    /// The row of the open run that holds an operand's value while later instructions of the run are done.
    fn row_of(&self, operand: Operand) -> Option<usize> {
        let (row, run) = (self.rows[operand.vreg().vreg()], self.instructions.last()?.operands);
        run.range().contains(&(row as usize)).then_some(row as usize)
    }

    fn is_slot(&self, row: usize) -> bool {
        self.operands[row].kind() == OperandKind::Def
    }

    fn can_join(&self, operands: &[Operand], at: u32, first_mortal: usize) -> bool {
        let is_last_read = |operand: Operand| {
            let reads = operands.iter().filter(|other| other.vreg() == operand.vreg()).count();
            self.unread[operand.vreg().vreg()] as usize == reads
        };
        let slot_of = |operand: Operand| self.row_of(operand).filter(|&row| self.is_slot(row));
        let mut wanted = self.wanted;
        operands.iter().all(|&operand| {
            let class = operand.class() as usize;
            wanted[class] += u8::from(self.row_of(operand).is_none());
            let fits = match (operand.kind(), operand.constraint(), slot_of(operand)) {
                (_, OperandConstraint::Reuse(input), _) => {
                    slot_of(operands[input]).is_some() && is_last_read(operands[input])
                }
                (OperandKind::Def, ..) => true,
                (_, OperandConstraint::Limit(_), Some(slot)) => !is_reused(self.operands[slot]),
                (.., Some(_)) => true,
                (.., None) => operand.vreg().vreg() < first_mortal || self.last_in_block[operand.vreg().vreg()] > at,
            };
            fits && wanted[class] <= MOST_REGISTERS[class]
        })
    }

    fn join(&mut self, operands: &[Operand], first_row: u32) {
        let rows = (first_row as usize..).zip(operands);
        for (at, &operand) in rows.clone().filter(|(_, operand)| operand.kind() == OperandKind::Use) {
            let late = Operand::new(operand.vreg(), operand.constraint(), OperandKind::Use, OperandPos::Late);
            let row = self.row_of(operand).unwrap_or_else(|| self.add(late));
            self.settle(at, row, operand);
            self.unread[operand.vreg().vreg()] -= 1;
            if self.unread[operand.vreg().vreg()] == 0 && self.is_slot(row) {
                self.free.push(row as u32);
            }
        }
        for (at, &operand) in rows.filter(|(_, operand)| operand.kind() == OperandKind::Def) {
            let suits = |&row: &u32| match (operand.constraint(), self.operands[row as usize]) {
                (OperandConstraint::Reuse(input), _) => row == self.stand_ins[first_row as usize + input],
                (OperandConstraint::Limit(_), slot) if is_reused(slot) => false,
                (_, slot) => slot.class() == operand.class(),
            };
            let row = match self.free.iter().rposition(suits) {
                Some(free) => self.free.remove(free) as usize,
                None => self.add(operand),
            };
            self.settle(at, row, operand);
        }
    }

    fn add(&mut self, operand: Operand) -> usize {
        self.wanted[operand.class() as usize] += 1;
        self.operands.push(operand);
        self.instructions.last_mut().expect("a run is open").operands.end += 1;
        self.operands.len() - 1
    }

    /// Makes `row` stand in for `operand`, which is row `original` of the code, and meet its constraint too.
    fn settle(&mut self, original: usize, row: usize, operand: Operand) {
        use OperandConstraint::{Any, Limit};
        let known = self.operands[row];
        let constraint = match (known.constraint(), operand.constraint()) {
            (Limit(old), Limit(new)) => Limit(old.min(new)),
            (Any, stricter) | (_, stricter @ Limit(_)) => stricter,
            (old, _) => old,
        };
        self.operands[row] = Operand::new(operand.vreg(), constraint, known.kind(), known.pos());
        self.stand_ins[original] = row as u32;
        self.rows[operand.vreg().vreg()] = row as u32;
    }
}

/// regalloc2 cannot limit such an operand.
fn is_reused(operand: Operand) -> bool {
    matches!(operand.constraint(), OperandConstraint::Reuse(_))
}

/// Whether an instruction can be part of a run: it reads its inputs, then writes one result, in any registers.
fn is_plain(code: &Code, instruction: &Instruction) -> bool {
    let mut results = 0;
    let is_free = code.operands_of(instruction).iter().all(|operand| {
        let is_result = operand.kind() == OperandKind::Def;
        results += u32::from(is_result);
        is_result == (operand.pos() == OperandPos::Late)
            && !matches!(operand.constraint(), OperandConstraint::FixedReg(_))
    });
    is_free && results <= 1 && instruction.clobbers == 0 && !instruction.ends_block
}
