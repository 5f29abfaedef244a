//! Gives each floating node its blocks.
//!
//! A node goes as late as it can, but out of the loops in which it does not change. Where branches need it that are
//! together less likely than their common dominator, each computes it. A node has at most [`MOST_COPIES`] copies,
//! which keeps the code linear in the source; an integer constant is made wherever it is wanted.

use adlc_ir::Op;
use smallvec::SmallVec;

use super::budget::Budget;
use super::flow::{Block, BlockId, Exit, Flow, NONE, Use, UseId};
use super::graph::{Graph, Node};
use super::shape::Shape;

const MOST_COPIES: usize = 4;
const MOST_SHARED_CONSTANTS: usize = 8;
/// Chances are sums of rounded halves.
const CERTAIN: f32 = 0.99;

/// Where one node of the graph is computed.
#[derive(Clone, Copy, Debug, Default)]
struct Sites {
    blocks: [BlockId; MOST_COPIES],
    count: usize,
    /// The latest block of an operand that cannot move.
    earliest: BlockId,
    /// Its copies are consecutive placed nodes, from this one on. For an integer constant, this is the latest copy.
    first_copy: u32,
}

impl Sites {
    fn blocks(&self) -> &[BlockId] {
        &self.blocks[..self.count]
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
    budget: Budget,
}

impl Placement {
    /// Places `graph`, and points the uses and parameters of `flow` at the copies.
    pub fn run(&mut self, graph: &Graph, shape: &Shape, flow: &mut Flow, vector_registers: u32) {
        let is_own_constant =
            |site: &Use| site.step == NONE && graph.nodes[site.node as usize].is_constant(&graph.nodes);
        let mut chooser = Chooser { graph, shape, flow, is_tight: false };
        loop {
            self.budget.reset(graph, flow, vector_registers);
            self.choose_sites(&chooser, flow.uses.iter().filter(|site| site.node != NONE && !is_own_constant(site)));
            if !self.budget.has_refused || std::mem::replace(&mut chooser.is_tight, true) {
                break;
            }
        }

        self.nodes.clear();
        for id in 0..graph.nodes.len() {
            self.copy(id, &chooser);
        }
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
            param.node = self.sites[param.node as usize].first_copy;
        }
    }

    fn choose_sites<'a>(&mut self, chooser: &Chooser, uses: impl Iterator<Item = &'a Use>) {
        let nodes = &chooser.graph.nodes;
        self.sites.clear();
        for node in nodes {
            let mut sites = Sites { first_copy: NONE, ..Sites::default() };
            if node.block == NONE {
                sites.earliest = node.args().iter().map(|&arg| self.sites[arg as usize].earliest).max().unwrap_or(0);
            } else {
                (sites.earliest, sites.blocks[0], sites.count) = (node.block, node.block, 1);
            }
            self.sites.push(sites);
        }
        uses.for_each(|site| chooser.demand(site.node, site.block, &mut self.sites, &mut self.budget));
        for (id, node) in nodes.iter().enumerate().rev() {
            let sites = self.sites[id];
            for &block in sites.blocks() {
                for &arg in node.args().iter().filter(|&&arg| !chooser.is_read_in_place(arg, block)) {
                    chooser.demand(arg, block, &mut self.sites, &mut self.budget);
                }
            }
        }
    }

    fn copy(&mut self, id: usize, chooser: &Chooser) {
        let Chooser { graph, shape, .. } = *chooser;
        let sites = self.sites[id];
        let mut copies = [graph.nodes[id]; MOST_COPIES];
        for (copy, &block) in copies.iter_mut().zip(sites.blocks()) {
            copy.block = block;
            for arg in &mut copy.args[..copy.op.arity()] {
                if chooser.is_read_in_place(*arg, block) {
                    *arg = self.own_constant(graph, *arg, block);
                    continue;
                }
                let is_integer = graph.nodes[*arg as usize].is_scalar_integer_constant();
                // Should it need a register, only a hot inner loop is worth keeping it in one for.
                let is_hoisted = is_integer && shape.is_in_innermost_loop(block) && !chooser.is_cold(block);
                let block = if is_hoisted { chooser.preheader(block, 0).unwrap_or(block) } else { block };
                *arg = self.reach(graph, shape, *arg, block);
            }
        }
        if sites.count > 0 {
            self.sites[id].first_copy = self.nodes.len() as u32;
            self.nodes.extend_from_slice(&copies[..sites.count]);
        }
    }

    /// Gives each constant argument of a jump a copy of its own, which can then be made in the parameter's register.
    /// Jumps that branch off one after another share their copies, since they usually start the same variables.
    fn place_constants(&mut self, graph: &Graph, flow: &mut Flow) {
        self.constants.sort_unstable();
        // The constant, its copy, and the block and the jump that last took the copy.
        let mut recent = SmallVec::<[(u32, u32, BlockId, BlockId); 8]>::new();
        for at in 0..self.constants.len() {
            let (block, id) = self.constants[at];
            let Use { node, block: jump, .. } = flow.uses[id as usize];
            let follows = |earlier| {
                flow.block(block).preds[..] == [earlier] && flow.block(earlier).cold == flow.block(block).cold
            };
            recent.retain(|&mut (.., earlier, _)| earlier == block || follows(earlier));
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
        self.nodes.push(node);
        self.nodes.len() as u32 - 1
    }

    /// The copy of a node that `block` uses.
    fn reach(&mut self, graph: &Graph, shape: &Shape, id: u32, block: BlockId) -> u32 {
        let (node, sites) = (&graph.nodes[id as usize], &mut self.sites[id as usize]);
        if node.is_scalar_integer_constant() {
            if self.nodes.get(sites.first_copy as usize).is_none_or(|copy| copy.block != block) {
                sites.first_copy = self.nodes.len() as u32;
                self.nodes.push(Node { block, ..*node });
            }
            return sites.first_copy;
        }
        let reaching = sites.blocks().iter().zip(0..).filter(|&(&site, _)| shape.dominates(site, block));
        sites.first_copy + reaching.max().map_or(0, |(_, copy)| copy)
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
    fn is_read_in_place(&self, id: u32, block: BlockId) -> bool {
        let node = &self.graph.nodes[id as usize];
        self.is_tight
            && node.ty.is_vector()
            && node.is_constant(&self.graph.nodes)
            && !self.shape.is_in_innermost_loop(block)
    }

    /// Sees to it that node `id` has a copy that `block` can use.
    fn demand(&self, id: u32, mut block: BlockId, sites: &mut [Sites], budget: &mut Budget) {
        let (node, sites) = (&self.graph.nodes[id as usize], &mut sites[id as usize]);
        if node.block != NONE || node.is_scalar_integer_constant() {
            return;
        }
        let is_constant = node.is_constant(&self.graph.nodes);
        let header = self.shape.header(block);
        let stays = self.preheader(block, sites.earliest).is_some() && !budget.admits(id, node.ty, is_constant, header);
        // A value that is as quick to make as to reload is not worth a register throughout a nest.
        let is_slight = node.op == Op::Add && self.graph.nodes[node.args[1] as usize].is_scalar_integer_constant();
        let serves = |site: BlockId, user: BlockId| {
            // Cold code reads these again, rather than have hot code keep them for it.
            let is_read_again = (is_constant || node.op == Op::Load) && self.is_cold(user) && !self.is_cold(site);
            let is_across_loop = stays && self.shape.header(site) != self.shape.header(user);
            self.shape.dominates(site, user) && !is_read_again && !is_across_loop
        };
        loop {
            while let Some(preheader) = self.preheader(block, sites.earliest)
                && !stays
                && (!is_slight || self.shape.is_in_innermost_loop(block))
            {
                block = preheader;
            }
            if sites.blocks().iter().any(|&site| serves(site, block)) {
                return;
            }
            let is_refused =
                |site| is_constant && budget.refuses(id, self.shape.header(site)) && self.shape.header(site) != header;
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

    /// The block before the loop around `block`, if a node whose operands are ready in `earliest` may move there.
    fn preheader(&self, block: BlockId, earliest: BlockId) -> Option<BlockId> {
        let header = self.shape.header(block);
        (header != NONE && earliest < header && self.is_cold(header - 1) == self.is_cold(block)).then(|| header - 1)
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
