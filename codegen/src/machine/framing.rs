//! Decides where the stack frame exists, and where wide vectors may have been written.
//!
//! A block has the frame if it lies on a path between two blocks that touch a spill slot or a callee-saved register.
//! The prologue and epilogue go on the edges into and out of that set, so a hot path pays nothing for a cold one.

use adlc_arch::Frame;
use adlc_arch::convention::CALLEE_SAVED;

use super::allocate::Allocated;
use super::code::{Code, SLOT_BYTES};
use super::flow::{BlockId, Flow};
use super::moves::{Move, set_of};
use super::registers::VECTOR;

/// The bits of the vectors that leave the upper parts of registers clean.
pub const NARROW_BITS: u32 = 128;

#[derive(Clone, Copy, Debug, Default)]
struct Facts {
    after_touch: bool,
    before_touch: bool,
    after_wide: bool,
    changes_on_entry: bool,
}

#[derive(Default)]
pub struct Framing {
    pub frame: Frame,
    facts: Vec<Facts>,
}

impl Framing {
    pub fn run(&mut self, flow: &Flow, code: &Code, allocated: &Allocated, stack_arguments: u32) {
        let spill_bytes = allocated.spill_slots * SLOT_BYTES;
        self.frame = Frame { spill_bytes, stack_arguments, ..Frame::default() };
        self.facts.clear();
        for block in &code.blocks {
            let (mut touched, mut spills) = (0, false);
            for &Move { from, to, .. } in allocated.moves.before(block.instructions) {
                touched |= set_of(from) | set_of(to);
                spills |= from.is_stack() || to.is_stack();
                if from.is_stack() && to.as_reg().is_some_and(|register| register.class() == VECTOR) {
                    self.frame.spill_alignment = code.widest / 8;
                }
            }
            for effect in block.instructions.of(&allocated.moves.effects) {
                touched |= effect.reads | effect.writes;
                spills |= effect.uses_slot;
            }
            let written = touched as u16;
            self.frame.written |= written;
            let touches = spills || written & CALLEE_SAVED != 0;
            self.facts.push(Facts {
                after_touch: touches,
                before_touch: touches,
                after_wide: block.widest > NARROW_BITS,
                changes_on_entry: false,
            });
        }
        if !self.frame.can_open_anywhere() {
            self.facts.iter_mut().for_each(|facts| (facts.after_touch, facts.before_touch) = (true, true));
        }
        while self.spread(flow) {}
        for (id, block) in flow.blocks.iter().enumerate() {
            let framed = self.is_framed(id as BlockId);
            let differs = block.preds.iter().all(|&pred| self.is_framed(pred) != framed);
            self.facts[id].changes_on_entry = if id == 0 { framed } else { differs };
        }
    }

    /// Carries the facts along every edge once, and says whether a back edge changed any.
    fn spread(&mut self, flow: &Flow) -> bool {
        let mut changed = false;
        for (id, block) in flow.blocks.iter().enumerate() {
            let Facts { after_touch, after_wide, .. } = self.facts[id];
            for to in block.exit.successors() {
                let next = &mut self.facts[to as usize];
                changed |= to as usize <= id && (after_touch && !next.after_touch || after_wide && !next.after_wide);
                next.after_touch |= after_touch;
                next.after_wide |= after_wide;
            }
        }
        for (id, block) in flow.blocks.iter().enumerate().rev() {
            let before_touch = self.facts[id].before_touch;
            for &pred in &block.preds {
                let earlier = &mut self.facts[pred as usize];
                changed |= pred as usize >= id && before_touch && !earlier.before_touch;
                earlier.before_touch |= before_touch;
            }
        }
        changed
    }

    pub fn is_framed(&self, block: BlockId) -> bool {
        let facts = self.facts[block as usize];
        facts.after_touch && facts.before_touch
    }

    /// Whether a wide vector may have been written by the end of `block`.
    pub fn is_after_wide(&self, block: BlockId) -> bool {
        self.facts[block as usize].after_wide
    }

    /// Whether the frame opens or closes at the start of `block`, because all its predecessors differ from it.
    pub fn changes_on_entry(&self, block: BlockId) -> bool {
        self.facts[block as usize].changes_on_entry
    }

    /// Whether the frame opens or closes before the jump from `block` to `to`.
    pub fn changes_on_jump(&self, block: BlockId, to: BlockId) -> bool {
        self.is_framed(block) != self.is_framed(to) && !self.changes_on_entry(to)
    }
}
