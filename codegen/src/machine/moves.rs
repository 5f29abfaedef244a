//! The allocator's moves, less those that change nothing or that nothing reads.
//!
//! regalloc2 stores a value again each time it leaves a register, and carries it through registers that no instruction
//! reads. It only notices within a block.

use regalloc2::{Allocation, PReg};
use smallvec::SmallVec;

use super::code::{Code, Kind};
use super::flow::{BlockId, Flow, NONE, Rows};
use super::select::refill;

/// A bit for each register. The general registers come first, by number.
pub type RegisterSet = u64;
const FIRST_BIT_OF_CLASS: [usize; 3] = [0, 16, 48];

/// For each register, the spill slot that is known to hold the same value, or [`NONE`].
type Mirrors = [u32; RegisterSet::BITS as usize];

fn bit(register: PReg) -> usize {
    FIRST_BIT_OF_CLASS[register.class() as usize] + register.hw_enc()
}

/// The set of just `place`, which is empty for a spill slot.
pub fn set_of(place: Allocation) -> RegisterSet {
    place.as_reg().map_or(0, |register| 1 << bit(register))
}

#[derive(Clone, Copy, Debug)]
pub struct Move {
    pub from: Allocation,
    pub to: Allocation,
    /// The instruction that it comes right before.
    pub before: u32,
    is_needed: bool,
}

impl Move {
    pub fn new(before: u32, from: Allocation, to: Allocation) -> Move {
        Move { from, to, before, is_needed: true }
    }

    /// Turns the registers that are live after the move into those live before it, and says whether it matters.
    fn step_back(&self, live: &mut RegisterSet) -> bool {
        let matters = self.to.is_stack() || *live & set_of(self.to) != 0;
        if matters {
            *live = *live & !set_of(self.to) | set_of(self.from);
        }
        matters
    }
}

/// What an instruction does to the registers.
#[derive(Clone, Copy, Debug, Default)]
pub struct Effect {
    pub reads: RegisterSet,
    pub writes: RegisterSet,
    pub uses_slot: bool,
}

#[derive(Default)]
pub struct Moves {
    /// In the order of their instructions.
    pub moves: Vec<Move>,
    /// By instruction, and then for the end: the first of the moves before it.
    first: Vec<u32>,
    pub effects: Vec<Effect>,
    live_in: Vec<RegisterSet>,
    /// At the end of each block that has been visited.
    mirrors: Vec<Option<Mirrors>>,
}

impl Moves {
    /// `places` has a row for each operand of `code`.
    pub fn prune(&mut self, flow: &Flow, code: &Code, places: &[Allocation], has_spills: bool) {
        self.effects.clear();
        self.effects.extend(code.instructions.iter().map(|instruction| {
            let clobbers = code.clobbers[instruction.clobbers as usize];
            let uses_slot = matches!(instruction.kind, Kind::Park(_) | Kind::Fetch(_));
            let mut effect = Effect { uses_slot, ..Effect::default() };
            if instruction.clobbers != 0 {
                effect.writes = clobbers.into_iter().fold(0, |set, register| set | 1 << bit(register));
            }
            for (operand, &place) in code.operands_of(instruction).iter().zip(instruction.operands.of(places)) {
                let set = if operand.is_written { &mut effect.writes } else { &mut effect.reads };
                *set |= set_of(place);
                effect.uses_slot |= place.is_stack();
            }
            effect
        }));
        self.keep_needed();
        if has_spills {
            refill(&mut self.mirrors, flow.blocks.len(), None);
            while self.find_repeats(flow, code) {}
            self.keep_needed();
        }
        refill(&mut self.live_in, flow.blocks.len(), 0);
        if !self.moves.is_empty() {
            while self.find_unread(flow, code) {}
            self.keep_needed();
        }
    }

    fn keep_needed(&mut self) {
        self.moves.retain(|step| step.is_needed);
        self.first.clear();
        for (at, step) in self.moves.iter().enumerate() {
            self.first.resize(step.before as usize + 1, at as u32);
        }
        self.first.resize(self.effects.len() + 1, self.moves.len() as u32);
    }

    fn rows(&self, instructions: Rows) -> std::ops::Range<usize> {
        self.first[instructions.start as usize] as usize..self.first[instructions.end as usize] as usize
    }

    /// One pass that marks the spills and reloads whose two places are already equal. Says whether to go again.
    fn find_repeats(&mut self, flow: &Flow, code: &Code) -> bool {
        let mut again = false;
        for (id, block) in flow.blocks.iter().enumerate() {
            let agree = |left: Mirrors, right: Mirrors| {
                std::array::from_fn(|at| if left[at] == right[at] { left[at] } else { NONE })
            };
            let known = block.preds.iter().filter_map(|&pred| self.mirrors[pred as usize]);
            let mut mirrors = known.reduce(agree).unwrap_or([NONE; _]);
            let instructions = code.blocks[id].instructions;
            for at in instructions.start..instructions.end {
                for row in self.rows(Rows { start: at, end: at + 1 }) {
                    self.moves[row].is_needed = mirror(&mut mirrors, self.moves[row]);
                }
                let mut written = self.effects[at as usize].writes;
                while written != 0 {
                    mirrors[written.trailing_zeros() as usize] = NONE;
                    written &= written - 1;
                }
            }
            let changed = self.mirrors[id].replace(mirrors) != Some(mirrors);
            again |= changed && block.exit.successors().any(|to| to as usize <= id);
        }
        again
    }

    /// One pass that marks the moves to registers that nothing goes on to read. Says whether to go again.
    fn find_unread(&mut self, flow: &Flow, code: &Code) -> bool {
        let mut again = false;
        for (id, block) in flow.blocks.iter().enumerate().rev() {
            let mut live = block.exit.successors().fold(0, |live, to| live | self.live_in[to as usize]);
            let instructions = code.blocks[id].instructions;
            for at in (instructions.start..instructions.end).rev() {
                let Effect { reads, writes, .. } = self.effects[at as usize];
                live = live & !writes | reads;
                for row in self.rows(Rows { start: at, end: at + 1 }).rev() {
                    self.moves[row].is_needed = self.moves[row].step_back(&mut live);
                }
            }
            again |= std::mem::replace(&mut self.live_in[id], live) != live && block.heads.is_some();
        }
        again
    }

    /// The moves that come right before each of `instructions`.
    pub fn before(&self, instructions: Rows) -> &[Move] {
        &self.moves[self.rows(instructions)]
    }

    /// Those of the moves before `instructions`, the last of their block, that its successor `to` depends on.
    pub fn needed_by(&self, instructions: Rows, to: BlockId) -> SmallVec<Move, 4> {
        let mut live = self.live_in[to as usize];
        let mut needed: SmallVec<_, _> =
            self.before(instructions).iter().rev().copied().filter(|step| step.step_back(&mut live)).collect();
        needed.reverse();
        needed
    }
}

/// Applies a move to `mirrors`, and says whether it changes anything.
fn mirror(mirrors: &mut Mirrors, Move { from, to, .. }: Move) -> bool {
    match (from.as_reg(), to.as_reg()) {
        (Some(from), Some(to)) => mirrors[bit(to)] = mirrors[bit(from)],
        (None, Some(to)) => {
            return std::mem::replace(&mut mirrors[bit(to)], from.index() as u32) != from.index() as u32;
        }
        (Some(from), None) if mirrors[bit(from)] == to.index() as u32 => return false,
        (Some(from), None) => {
            let slot = to.index() as u32;
            mirrors.iter_mut().filter(|known| **known == slot).for_each(|known| *known = NONE);
            mirrors[bit(from)] = slot;
        }
        (None, None) => unreachable!("regalloc2 never moves from stack to stack"),
    }
    true
}
