//! Dominators, loops, coldness and rough probabilities of a [`Flow`].

use super::flow::{BlockId, Exit, Flow, NONE};

#[derive(Clone, Copy, Debug)]
struct Facts {
    dominator: BlockId,
    /// The block's number in a preorder of the dominator tree, and the size of its subtree.
    number: u32,
    descendants: u32,
    /// The next free number in its subtree.
    cursor: u32,
    /// The header of the innermost loop that can repeat the block.
    header: BlockId,
    /// For a header: its loop's last block, and whether that loop holds another.
    last: BlockId,
    has_inner: bool,
    /// `header`, if the block is as cold as the one before that loop, and otherwise 0.
    leavable_header: BlockId,
    /// The chance of reaching the block, were every loop run once.
    chance: f32,
}

#[derive(Debug, Default)]
pub struct Shape {
    facts: Vec<Facts>,
}

impl Shape {
    /// Analyses `flow`, and spreads its blocks' coldness.
    pub fn compute(&mut self, flow: &mut Flow) {
        let blank = Facts {
            dominator: 0,
            number: 0,
            descendants: 1,
            cursor: 1,
            header: NONE,
            last: 0,
            has_inner: false,
            leavable_header: 0,
            chance: 1.0,
        };
        self.facts.clear();
        self.facts.resize(flow.blocks.len(), blank);
        self.find_dominators(flow);
        self.find_loops(flow);
        spread_coldness(flow);
        self.estimate_chances(flow);
        for (facts, block) in self.facts.iter_mut().zip(&flow.blocks) {
            if facts.header != NONE && flow.block(facts.header - 1).cold == block.cold {
                facts.leavable_header = facts.header;
            }
        }
    }

    fn find_dominators(&mut self, flow: &Flow) {
        for (id, block) in flow.blocks.iter().enumerate().skip(1) {
            // Latest first, so that the walks over a long chain of exits add up to its length.
            let forward = block.preds.iter().rev().copied().filter(|&pred| (pred as usize) < id);
            let meet = |mut left: BlockId, mut right: BlockId| {
                while left != right {
                    let later = if left > right { &mut left } else { &mut right };
                    *later = self.of(*later).dominator;
                }
                left
            };
            self.facts[id].dominator = forward.reduce(meet).unwrap_or(0);
        }
        for id in (1..self.facts.len()).rev() {
            let Facts { dominator, descendants, .. } = self.facts[id];
            self.facts[dominator as usize].descendants += descendants;
        }
        for id in 1..self.facts.len() {
            let Facts { dominator, descendants, .. } = self.facts[id];
            let number = self.of(dominator).cursor;
            self.facts[dominator as usize].cursor += descendants;
            (self.facts[id].number, self.facts[id].cursor) = (number, number + 1);
        }
    }

    fn find_loops(&mut self, flow: &Flow) {
        for (id, block) in flow.blocks.iter().enumerate().rev() {
            let loop_through = |successor: BlockId| match flow.block(successor).heads {
                _ if successor as usize <= id => successor,
                Some((outer, _)) => outer,
                None => self.header(successor),
            };
            // Of two loops around a block, the inner one has the later header. `NONE` wraps to the least.
            let header = block.exit.successors().map(loop_through).max_by_key(|header| header.wrapping_add(1));
            let header = header.unwrap_or(NONE);
            self.facts[id].header = header;
            if let Some(facts) = self.facts.get_mut(header as usize) {
                facts.last = facts.last.max(id as BlockId);
            }
            if let Some((outer, _)) = block.heads.filter(|&(outer, _)| outer != NONE) {
                let last = self.facts[id].last;
                let outer = &mut self.facts[outer as usize];
                (outer.last, outer.has_inner) = (outer.last.max(last), true);
            }
        }
    }

    fn estimate_chances(&mut self, flow: &Flow) {
        for (id, block) in flow.blocks.iter().enumerate().skip(1) {
            let along = |&pred: &BlockId| match flow.block(pred).exit {
                _ if pred as usize >= id || flow.block(pred).cold != block.cold && !block.cold => 0.0,
                Exit::Branch { taken, next, .. }
                    if flow.block(taken).cold == flow.block(next).cold && self.header(taken) == self.header(next) =>
                {
                    self.chance(pred) / 2.0
                }
                _ => self.chance(pred),
            };
            let sum: f32 = block.preds.iter().map(along).sum();
            self.facts[id].chance = sum.min(self.chance(self.facts[id].dominator));
        }
    }

    #[inline]
    fn of(&self, block: BlockId) -> &Facts {
        &self.facts[block as usize]
    }

    /// Whether every path to `block` goes through `dominator`, which holds for the block itself.
    #[inline]
    pub fn dominates(&self, dominator: BlockId, block: BlockId) -> bool {
        let dominator = self.of(dominator);
        self.of(block).number.wrapping_sub(dominator.number) < dominator.descendants
    }

    /// The latest block that dominates both.
    pub fn common_dominator(&self, left: BlockId, right: BlockId) -> BlockId {
        let (mut earlier, later) = (left.min(right), left.max(right));
        while !self.dominates(earlier, later) {
            earlier = self.of(earlier).dominator;
        }
        earlier
    }

    /// The header of the innermost loop around `block`, or [`NONE`].
    #[inline]
    pub fn header(&self, block: BlockId) -> BlockId {
        self.of(block).header
    }

    /// The block before the loop around `block`, if a node whose operands are ready in `earliest` may move there.
    #[inline]
    pub fn preheader(&self, block: BlockId, earliest: BlockId) -> Option<BlockId> {
        let header = self.of(block).leavable_header;
        (earliest < header).then(|| header - 1)
    }

    /// Whether `block` can be repeated by the loop of `header`. Every block is in the loop [`NONE`].
    #[inline]
    pub fn is_within(&self, block: BlockId, header: BlockId) -> bool {
        let innermost = self.header(block);
        header == NONE || innermost != NONE && (header..=self.last_block(header)).contains(&innermost)
    }

    #[inline]
    pub fn last_block(&self, header: BlockId) -> BlockId {
        self.of(header).last
    }

    /// Whether `block` is in a loop that holds no other.
    #[inline]
    pub fn is_in_innermost_loop(&self, block: BlockId) -> bool {
        self.header(block) != NONE && !self.of(self.header(block)).has_inner
    }

    pub fn chance(&self, block: BlockId) -> f32 {
        self.of(block).chance
    }
}

/// A block is cold if it only leads to cold blocks, or is only reached from them.
fn spread_coldness(flow: &mut Flow) {
    for id in (0..flow.blocks.len()).rev() {
        let mut successors = flow.blocks[id].exit.successors().peekable();
        let leads_to_cold = successors.peek().is_some() && successors.all(|to| to as usize > id && flow.block(to).cold);
        flow.blocks[id].cold |= leads_to_cold;
    }
    for id in 1..flow.blocks.len() {
        let from_cold = flow.blocks[id].preds.iter().all(|&pred| pred as usize >= id || flow.block(pred).cold);
        flow.blocks[id].cold |= from_cold;
    }
}
