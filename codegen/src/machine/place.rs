//! Gives each floating node its blocks.
//!
//! A node goes as late as it can, but out of the loops in which it does not change. Where branches need it that are
//! together less likely than their common dominator, each computes it. A node has at most [`MOST_COPIES`] copies,
//! which keeps the code linear in the source; an integer constant is made wherever it is wanted.

use std::hint::select_unpredictable;

use adlc_ir::Op;
use smallvec::SmallVec;

use super::budget::Budget;
use super::flow::{Block, BlockId, Exit, Flow, NONE, Use, UseId};
use super::graph::{Class, Graph, Node};
use super::shape::Shape;

const MOST_COPIES: usize = 4;
const MOST_SHARED_CONSTANTS: usize = 8;
/// Chances are sums of rounded halves.
const CERTAIN: f32 = 0.99;

/// Where one node of the graph is computed. An integer constant counts none, and has its latest copy in the first slot.
#[derive(Clone, Copy, Debug)]
struct Sites {
    blocks: [BlockId; MOST_COPIES],
    /// The placed node in each of the blocks.
    copies: [u32; MOST_COPIES],
    count: usize,
    /// Whether its users decide its blocks, and the earliest that they may choose.
    floats: bool,
    earliest: BlockId,
}

impl Sites {
    fn of(node: &Node) -> Sites {
        let (block, count) = if node.class == Class::Tied { (node.block, 1) } else { (NONE, 0) };
        let floats = matches!(node.class, Class::Floating | Class::Constant);
        Sites { blocks: [block; MOST_COPIES], copies: [NONE; MOST_COPIES], count, floats, earliest: node.block }
    }

    fn blocks(&self) -> &[BlockId] {
        &self.blocks[..self.count]
    }

    /// The latest of the copies that dominate `block`.
    fn nearest(&self, shape: &Shape, block: BlockId) -> u32 {
        let reaching = self.blocks().iter().zip(self.copies).filter(|&(&site, _)| shape.dominates(site, block));
        reaching.max().map_or(self.copies[0], |(_, copy)| copy)
    }

    fn remove(&mut self, at: usize) {
        self.count -= 1;
        self.blocks[at] = self.blocks[self.count];
    }
}

#[derive(Debug, Default)]
pub struct Placement {
    /// The copies, operands first, each with its block.
    pub nodes: Vec<Node>,
    sites: Vec<Sites>,
    /// The constant arguments of jumps, each after the block that makes it.
    constants: Vec<(BlockId, UseId)>,
    /// By block: where the integer constants that its nodes read are made.
    integer_homes: Vec<BlockId>,
    budget: Budget,
}

impl Placement {
    /// Places `graph`, and points the uses and parameters of `flow` at the copies.
    pub fn run(&mut self, graph: &Graph, shape: &Shape, flow: &mut Flow, vector_registers: u32) {
        let is_own_constant = |site: &Use| site.step == NONE && graph.nodes[site.node as usize].is_constant();
        let mut chooser = Chooser { graph, shape, flow, is_tight: false };
        loop {
            self.budget.reset(graph, flow, vector_registers);
            self.choose_sites(&chooser, flow.uses.iter().filter(|site| site.node != NONE && !is_own_constant(site)));
            if !self.budget.has_refused || std::mem::replace(&mut chooser.is_tight, true) {
                break;
            }
        }

        self.make_copies(&chooser);
        self.constants.clear();
        for (id, site) in flow.uses.iter_mut().enumerate().filter(|(_, site)| site.node != NONE) {
            if is_own_constant(site) {
                self.constants.push((before_branch(&flow.blocks, shape, site.block), id as UseId));
            } else {
                site.node = self.reach(graph, shape, site.node, site.block);
            }
        }
        self.place_constants(graph, flow);
        for param in flow.params.iter_mut().filter(|param| param.node != NONE) {
            param.node = self.sites[param.node as usize].copies[0];
        }
    }

    #[inline(never)]
    fn choose_sites<'a>(&mut self, chooser: &Chooser, uses: impl Iterator<Item = &'a Use>) {
        let nodes = &chooser.graph.nodes;
        self.sites.clear();
        self.sites.extend(nodes.iter().map(Sites::of));
        let (sites, budget) = (&mut self.sites[..], &mut self.budget);
        uses.for_each(|site| chooser.demand(site.node, site.block, sites, budget));
        for (id, node) in nodes.iter().enumerate().rev().filter(|(_, node)| node.args[0] != NONE) {
            for at in 0..sites[id].count {
                let block = sites[id].blocks[at];
                let [a, b, c] = chooser.in_registers(node.args, block);
                chooser.demand(a, block, sites, budget);
                chooser.demand(b, block, sites, budget);
                chooser.demand(c, block, sites, budget);
            }
        }
    }

    #[inline(never)]
    fn make_copies(&mut self, chooser: &Chooser) {
        self.nodes.clear();
        self.integer_homes.clear();
        self.integer_homes.extend((0..chooser.flow.blocks.len() as BlockId).map(|block| chooser.integer_home(block)));
        for (id, node) in chooser.graph.nodes.iter().enumerate() {
            for at in 0..self.sites[id].count {
                self.sites[id].copies[at] = self.copy(node, self.sites[id].blocks[at], chooser);
            }
        }
    }

    /// Places a copy of `node` in `block`.
    #[inline]
    fn copy(&mut self, node: &Node, block: BlockId, chooser: &Chooser) -> u32 {
        let [a, b, c] = node.args;
        let args = [self.operand(a, block, chooser), self.operand(b, block, chooser), self.operand(c, block, chooser)];
        self.push(Node { args, block, ..*node })
    }

    /// The copy of node `id`, which may be [`NONE`], that a node in `block` reads.
    #[inline(always)]
    fn operand(&mut self, id: u32, mut block: BlockId, chooser: &Chooser) -> u32 {
        let Chooser { graph, shape, .. } = *chooser;
        let Some(sites) = self.sites.get(id as usize) else { return NONE };
        if chooser.is_read_in_place(id, block) {
            return self.own_constant(graph, id, block);
        }
        if sites.count == 0 {
            block = self.integer_homes[block as usize];
        }
        self.reach(graph, shape, id, block)
    }

    /// Gives each constant argument of a jump a copy of its own, which can then be made in the parameter's register.
    /// Jumps that branch off one after another share their copies, since they usually start the same variables.
    fn place_constants(&mut self, graph: &Graph, flow: &mut Flow) {
        self.constants.sort_unstable();
        // The constant, its copy, and the block and the jump that last took the copy.
        let mut recent = SmallVec::<(u32, u32, BlockId, BlockId), 8>::new();
        for at in 0..self.constants.len() {
            let (block, id) = self.constants[at];
            let Use { node, block: jump, .. } = flow.uses[id as usize];
            let follows = |earlier| {
                flow.block(block).preds[..] == [earlier] && flow.block(earlier).cold == flow.block(block).cold
            };
            recent.retain(|&(.., earlier, _)| earlier == block || follows(earlier));
            let spare = recent.iter().position(|known| known.0 == node && known.3 != jump);
            let copy = spare.map_or_else(|| self.own_constant(graph, node, block), |at| recent.remove(at).1);
            if recent.len() < MOST_SHARED_CONSTANTS {
                recent.push((node, copy, block, jump));
            }
            flow.uses[id as usize].node = copy;
        }
    }

    fn own_constant(&mut self, graph: &Graph, id: u32, block: BlockId) -> u32 {
        let mut node = Node { block, ..graph.nodes[id as usize] };
        if node.op == Op::Splat {
            node.args[0] = self.own_constant(graph, node.args[0], block);
        }
        self.push(node)
    }

    #[inline]
    fn push(&mut self, node: Node) -> u32 {
        let id = self.nodes.len() as u32;
        self.nodes.push(node);
        id
    }

    /// The copy of a node that `block` uses.
    #[inline(always)]
    fn reach(&mut self, graph: &Graph, shape: &Shape, id: u32, block: BlockId) -> u32 {
        let sites = &mut self.sites[id as usize];
        if (sites.count == 1) | (sites.blocks[0] == block) {
            return sites.copies[0];
        }
        if sites.count > 1 {
            return sites.nearest(shape, block);
        }
        (sites.blocks[0], sites.copies[0]) = (block, self.nodes.len() as u32);
        self.push(Node { block, ..graph.nodes[id as usize] })
    }
}

/// Where the constants that `block` hands on are made: before a hot branch to it, if that may leave it empty.
fn before_branch(blocks: &[Block], shape: &Shape, block: BlockId) -> BlockId {
    let edge = &blocks[block as usize];
    let [pred] = edge.preds[..] else { return block };
    let is_taken = matches!(blocks[pred as usize].exit, Exit::Branch { taken, .. } if taken == block);
    let is_bare =
        edge.steps.is_empty() && matches!(edge.exit, Exit::Jump { to, .. } if blocks[to as usize].heads.is_none());
    if is_taken && is_bare && !edge.cold && shape.header(pred) == shape.header(block) { pred } else { block }
}

struct Chooser<'a> {
    graph: &'a Graph,
    shape: &'a Shape,
    flow: &'a Flow,
    /// Whether some loop has more vector constants than registers for them.
    is_tight: bool,
}

impl Chooser<'_> {
    /// Whether each user in `block` reads node `id` from the pool, so that it need not outlive the inner loops.
    #[inline]
    fn is_read_in_place(&self, id: u32, block: BlockId) -> bool {
        let is_vector_constant = |node: &Node| node.ty.is_vector() && node.is_constant();
        self.is_tight && is_vector_constant(&self.graph.nodes[id as usize]) && !self.shape.is_in_innermost_loop(block)
    }

    /// The operands of a user in `block`, with [`NONE`] for those that it reads in place.
    #[inline]
    fn in_registers(&self, args: [u32; 3], block: BlockId) -> [u32; 3] {
        if self.is_tight {
            args.map(|arg| if arg != NONE && self.is_read_in_place(arg, block) { NONE } else { arg })
        } else {
            args
        }
    }

    /// Sees to it that node `id`, which may be [`NONE`], has a copy that `block` can use.
    #[inline(always)]
    fn demand(&self, id: u32, block: BlockId, sites: &mut [Sites], budget: &mut Budget) {
        let Some(sites) = sites.get_mut(id as usize) else { return };
        let is_alone = (sites.count == 0) | (sites.blocks[0] == block);
        if sites.floats & (!is_alone | self.shape.preheader(block, sites.earliest).is_some()) {
            self.choose(id, block, sites, budget);
        } else {
            sites.blocks[0] = select_unpredictable(sites.floats, block, sites.blocks[0]);
            sites.count = sites.count.max(sites.floats.into());
        }
    }

    /// Meets a demand for a node that may leave a loop, or that has a site elsewhere.
    #[inline(never)]
    fn choose(&self, id: u32, mut block: BlockId, sites: &mut Sites, budget: &mut Budget) {
        let node = &self.graph.nodes[id as usize];
        let (is_constant, header) = (node.is_constant(), self.shape.header(block));
        let stays =
            self.shape.preheader(block, node.block).is_some() && !budget.admits(id, node.ty, is_constant, header);
        // A value that is as quick to make as to reload is not worth a register throughout a nest.
        let is_slight = node.op == Op::Add && self.graph.nodes[node.args[1] as usize].class == Class::Integer;
        let serves = |site: BlockId, user: BlockId| {
            // Cold code reads these again, rather than have hot code keep them for it.
            let is_read_again = || (is_constant || node.op == Op::Load) && self.is_cold(user) && !self.is_cold(site);
            let is_across_loop = || stays && self.shape.header(site) != self.shape.header(user);
            self.shape.dominates(site, user) && !is_read_again() && !is_across_loop()
        };
        let is_refused =
            |site| is_constant && budget.refuses(id, self.shape.header(site)) && self.shape.header(site) != header;
        loop {
            while let Some(preheader) = self.shape.preheader(block, node.block)
                && !stays
                && (!is_slight || self.shape.is_in_innermost_loop(block))
            {
                block = preheader;
            }
            if sites.blocks().iter().any(|&site| serves(site, block)) {
                return;
            }
            while let Some(at) = sites.blocks().iter().position(|&site| serves(block, site) && !is_refused(site)) {
                sites.remove(at);
            }
            let mut partner =
                sites.blocks().iter().position(|&site| !stays && !is_refused(site) && self.worth_sharing(site, block));
            if partner.is_none() && sites.count == MOST_COPIES {
                partner = (0..MOST_COPIES).max_by_key(|&at| self.shape.common_dominator(sites.blocks[at], block));
            }
            let Some(at) = partner else { break };
            block = self.shape.common_dominator(sites.blocks[at], block);
            sites.remove(at);
        }
        sites.blocks[sites.count] = block;
        sites.count += 1;
    }

    /// Should an integer need a register, only a hot inner loop is worth keeping it in one for.
    fn integer_home(&self, block: BlockId) -> BlockId {
        let is_hot = |_: &BlockId| self.shape.is_in_innermost_loop(block) && !self.is_cold(block);
        self.shape.preheader(block, 0).filter(is_hot).unwrap_or(block)
    }

    /// Whether one copy in the common dominator of two blocks runs no more often than one in each.
    fn worth_sharing(&self, left: BlockId, right: BlockId) -> bool {
        if self.is_cold(left) != self.is_cold(right) {
            return false;
        }
        let common = self.shape.common_dominator(left, right);
        let repeats_with_it = |&site: &BlockId| self.shape.is_within(site, self.shape.header(common));
        let together: f32 = [left, right].into_iter().filter(repeats_with_it).map(|site| self.shape.chance(site)).sum();
        self.is_cold(common) == self.is_cold(left) && together >= CERTAIN * self.shape.chance(common)
    }

    fn is_cold(&self, block: BlockId) -> bool {
        self.flow.block(block).cold
    }
}
