//! The order of the blocks in memory, once it is known which of them are empty.

use super::allocate::Allocated;
use super::code::Code;
use super::flow::{BlockId, Exit, Flow, NONE};
use super::framing::Framing;
use super::select::refill;
use super::shape::Shape;

/// The most instructions that are copied to save a jump: of a way out of the function, and of a loop's test.
const LONGEST_COPIED_EXIT: u32 = 8;
const LONGEST_COPIED_TEST: u32 = 8;

/// Blocks are sorted by this, and otherwise stay in source order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Section {
    cold: bool,
    aside: bool,
    /// An early exit from a loop, or the moves of a branch that skips ahead.
    stray: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Spot {
    /// Where a branch to the block really goes: past it, if it is empty.
    pub destination: BlockId,
    /// Whether a hot innermost loop's backward branch comes here.
    pub starts_loop: bool,
    /// Its instructions and moves, and those up to the return if only jumps lead there.
    size: u32,
    size_to_return: u32,
    section: Section,
}

#[derive(Default)]
pub struct Layout {
    pub order: Vec<BlockId>,
    spots: Vec<Spot>,
    open_loops: Vec<BlockId>,
}

impl Layout {
    pub fn run(&mut self, flow: &Flow, shape: &Shape, code: &Code, allocated: &Allocated, framing: &Framing) {
        let blank =
            Spot { destination: 0, starts_loop: false, size: 0, size_to_return: NONE, section: Section::default() };
        refill(&mut self.spots, flow.blocks.len(), blank);
        for (id, block) in flow.blocks.iter().enumerate().rev() {
            let (this, rows) = (id as BlockId, code.blocks[id].instructions);
            let size = rows.end - rows.start - 1 + allocated.moves.before(rows).len() as u32;
            let mut spot = Spot { destination: this, size, ..blank };
            match block.exit {
                Exit::Return { .. } => spot.size_to_return = size,
                Exit::Jump { to, .. } => {
                    let changes_frame = framing.changes_on_entry(this) || framing.changes_on_jump(this, to);
                    if size == 0 && !changes_frame && id > 0 && block.heads.is_none() {
                        spot.destination = if to > this { self.spot(to).destination } else { to };
                    }
                    spot.size_to_return = self.spot(to).size_to_return.saturating_add(size);
                }
                Exit::Branch { .. } => {}
            }
            self.spots[id] = spot;
        }
        self.arrange(flow, shape);
        for header in (0..flow.blocks.len() as BlockId).filter(|&id| shape.header(id) == id) {
            if shape.is_in_innermost_loop(header) && !flow.block(header).cold {
                let top = self.body_if_rotated(flow, shape, header).unwrap_or(header);
                self.spots[top as usize].starts_loop = true;
            }
        }
    }

    fn arrange(&mut self, flow: &Flow, shape: &Shape) {
        self.order.clear();
        self.open_loops.clear();
        let target_of = |spots: &[Spot], block: BlockId| match flow.block(block).exit {
            Exit::Jump { to, .. } => Some(spots[to as usize].destination),
            _ => None,
        };
        // The latest block that is not a stray, of each other section.
        let mut latest = [[0; 2]; 2];
        for (id, block) in (0..).zip(&flow.blocks) {
            while self.open_loops.pop_if(|&mut header| shape.last_block(header) < id).is_some() {}
            let is_outside = |&header: &BlockId| !shape.is_within(id, header) || self.spot(header).section.stray;
            let (cold, aside) = (block.cold && id > 0, block.aside);
            let previous = &mut latest[usize::from(cold)][usize::from(aside)];
            let target = target_of(&self.spots, id);
            let is_skip = block.steps.is_empty()
                && matches!(block.preds[..], [pred] if pred + 1 != id && pred != *previous)
                && target.is_some_and(|to| to > id)
                && target == target_of(&self.spots, *previous);
            let section = Section { cold, aside, stray: is_skip || self.open_loops.last().is_some_and(is_outside) };
            self.spots[id as usize].section = section;
            if shape.header(id) == id {
                self.open_loops.push(id);
            }
            if self.spot(id).destination == id {
                self.order.push(id);
                *previous = if section.stray { *previous } else { id };
            }
        }
        self.order.sort_by_key(|&block| self.spots[block as usize].section);
    }

    pub fn spot(&self, block: BlockId) -> &Spot {
        &self.spots[block as usize]
    }

    /// The block after a loop's test, if that test is copied to the loop's end.
    pub fn body_if_rotated(&self, flow: &Flow, shape: &Shape, header: BlockId) -> Option<BlockId> {
        let Exit::Branch { taken, next, .. } = flow.block(header).exit else { return None };
        let body = match (shape.is_within(taken, header), shape.is_within(next, header)) {
            (true, false) => self.spot(taken).destination,
            (false, true) => self.spot(next).destination,
            _ => return None,
        };
        let last = shape.last_block(header);
        let ends_in_jump = self.spot(last).destination == last;
        (ends_in_jump && body != header && self.spot(header).size <= LONGEST_COPIED_TEST).then_some(body)
    }

    /// Whether the way from `block` out of the function is short enough to copy.
    pub fn is_short_exit(&self, block: BlockId) -> bool {
        self.spot(block).size_to_return <= LONGEST_COPIED_EXIT
    }
}
