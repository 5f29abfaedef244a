//! Counts the vector registers that each loop's invariants take. A constant that finds none left is read from the pool
//! where it is used, which is cheaper than loading it early only to have it spilled.

use adlc_arch::Bank;
use adlc_ir::Type;
use rustc_hash::FxHashMap;

use super::flow::{BlockId, Flow, NONE};
use super::graph::Graph;
use super::select::refill;

/// The registers that are left for the values within an iteration.
const TEMPORARIES: u32 = 6;

#[derive(Debug, Default)]
pub struct Budget {
    /// By loop header.
    free: Vec<u32>,
    /// Whether a node has a register throughout the loop of a header.
    admitted: FxHashMap<(u32, BlockId), bool>,
    pub has_refused: bool,
}

impl Budget {
    pub fn reset(&mut self, graph: &Graph, flow: &Flow, registers: u32) {
        self.admitted.clear();
        self.has_refused = false;
        refill(&mut self.free, flow.blocks.len(), registers - TEMPORARIES);
        for param in flow.params.iter().filter(|param| param.node != NONE) {
            let node = &graph.nodes[param.node as usize];
            let free = &mut self.free[node.block as usize];
            *free = free.saturating_sub((Bank::of(node.ty) == Bank::Vector).into());
        }
    }

    /// Whether node `id` may be kept in a register throughout the loop of `header`. Only constants are refused.
    #[inline]
    pub fn admits(&mut self, id: u32, ty: Type, is_constant: bool, header: BlockId) -> bool {
        Bank::of(ty) != Bank::Vector
            || *self.admitted.entry((id, header)).or_insert_with(|| {
                let free = &mut self.free[header as usize];
                let admitted = *free > 0 || !is_constant;
                *free = free.saturating_sub(1);
                self.has_refused |= !admitted;
                admitted
            })
    }

    /// Whether node `id` has been refused for the loop of `header`.
    pub fn refuses(&self, id: u32, header: BlockId) -> bool {
        self.has_refused && self.admitted.get(&(id, header)) == Some(&false)
    }
}
