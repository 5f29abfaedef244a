//! Gives each floating node its blocks.
//!
//! A node goes as late as it can, but out of the loops in which it does not change. Where branches need it that are
//! together less likely than their common dominator, each computes it. A node has at most [`MOST_COPIES`] copies,
//! which keeps the code linear in the source; an integer constant is made wherever it is wanted.

use adlc_ir::Op;

use super::flow::{Block, BlockId, Exit, Flow, NONE, Use};
use super::graph::{Graph, Node};
use super::shape::Shape;

const MOST_COPIES: usize = 4;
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
}

impl Placement {
    /// Places `graph`, and points the uses and parameters of `flow` at the copies.
    pub fn run(&mut self, graph: &Graph, shape: &Shape, flow: &mut Flow) {
        self.sites.clear();
        for node in &graph.nodes {
            let mut sites = Sites { first_copy: NONE, ..Sites::default() };
            if node.block == NONE {
                sites.earliest = node.args().iter().map(|&arg| self.sites[arg as usize].earliest).max().unwrap_or(0);
            } else {
                (sites.earliest, sites.blocks[0], sites.count) = (node.block, node.block, 1);
            }
            self.sites.push(sites);
        }

        let chooser = Chooser { graph, shape, flow };
        let is_own_constant = |site: &Use| site.step == NONE && graph.nodes[site.node as usize].is_constant(&graph.nodes);
        for site in flow.uses.iter().filter(|site| site.node != NONE && !is_own_constant(site)) {
            chooser.demand(site.node, site.block, &mut self.sites);
        }
        for (id, node) in graph.nodes.iter().enumerate().rev() {
            let sites = self.sites[id];
            for &block in sites.blocks() {
                node.args().iter().for_each(|&arg| chooser.demand(arg, block, &mut self.sites));
            }
        }

        self.nodes.clear();
        for id in 0..graph.nodes.len() {
            self.copy(id, &chooser);
        }
        for site in flow.uses.iter_mut().filter(|site| site.node != NONE) {
            site.node = if is_own_constant(site) {
                self.own_constant(graph, site.node, before_branch(&flow.blocks, shape, site.block))
            } else {
                self.reach(graph, shape, site.node, site.block)
            };
        }
        for param in flow.params.iter_mut().filter(|param| param.node != NONE) {
            param.node = self.sites[param.node as usize].first_copy;
        }
    }

    fn copy(&mut self, id: usize, chooser: &Chooser) {
        let Chooser { graph, shape, .. } = *chooser;
        let sites = self.sites[id];
        let mut copies = [graph.nodes[id]; MOST_COPIES];
        for (copy, &block) in copies.iter_mut().zip(sites.blocks()) {
            copy.block = block;
            for arg in &mut copy.args[..copy.op.arity()] {
                let is_integer = graph.nodes[*arg as usize].is_scalar_integer_constant();
                // Should it need a register, one loop is far enough to keep it in one.
                let block = if is_integer { chooser.preheader(block, 0).unwrap_or(block) } else { block };
                *arg = self.reach(graph, shape, *arg, block);
            }
        }
        if sites.count > 0 {
            self.sites[id].first_copy = self.nodes.len() as u32;
            self.nodes.extend_from_slice(&copies[..sites.count]);
        }
    }

    /// A copy of a constant for one argument of a jump, which can then be made in the parameter's register.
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
    let is_bare = edge.steps.is_empty() && matches!(edge.exit, Exit::Jump { to, .. } if blocks[to as usize].heads.is_none());
    if is_taken && is_bare && !edge.cold && shape.header(pred) == shape.header(block) { pred } else { block }
}

struct Chooser<'a> {
    graph: &'a Graph,
    shape: &'a Shape,
    flow: &'a Flow,
}

impl Chooser<'_> {
    /// Sees to it that node `id` has a copy that `block` can use.
    fn demand(&self, id: u32, mut block: BlockId, sites: &mut [Sites]) {
        let (node, sites) = (&self.graph.nodes[id as usize], &mut sites[id as usize]);
        if node.block != NONE || node.is_scalar_integer_constant() {
            return;
        }
        // Cold code reads these again, rather than have hot code keep them for it.
        let is_cheap = matches!(node.op, Op::Load | Op::Const | Op::Literal | Op::Data);
        let serves = |site: BlockId, user: BlockId| {
            self.shape.dominates(site, user) && !(is_cheap && self.is_cold(user) && !self.is_cold(site))
        };
        loop {
            while let Some(preheader) = self.preheader(block, sites.earliest) {
                block = preheader;
            }
            if sites.blocks().iter().any(|&site| serves(site, block)) {
                return;
            }
            while let Some(at) = sites.blocks().iter().position(|&site| serves(block, site)) {
                sites.remove(at);
            }
            let mut partner = sites.blocks().iter().position(|&site| self.worth_sharing(site, block));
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
