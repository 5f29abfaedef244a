//! The control-flow graph.
//!
//! Blocks are numbered in source order, so every edge but a loop's back edge goes forwards. No edge is critical, and a
//! loop's header comes right after its preheader. A failed check leaves the function from the middle of a block:
//! nothing is live after it, so the allocator need not know of it.

use std::ops::Range;

use adlc_ir::{FaultId, Pos, Value};
use smallvec::SmallVec;

/// An index into [`Flow::blocks`].
pub type BlockId = u32;
/// An index into [`Flow::uses`].
pub type UseId = u32;
/// Stands for no block, use or node.
pub const NONE: u32 = u32::MAX;

/// Consecutive rows of one of the flat arrays.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Rows {
    pub start: u32,
    pub end: u32,
}

impl Rows {
    /// The rows that `array` has gained since it had `start` of them.
    pub fn since<T>(start: usize, array: &[T]) -> Rows {
        Rows { start: start as u32, end: array.len() as u32 }
    }

    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    pub fn of<T>(self, array: &[T]) -> &[T] {
        &array[self.range()]
    }

    pub fn is_empty(self) -> bool {
        self.start == self.end
    }
}

/// A place where a step or an exit needs a value.
#[derive(Clone, Copy, Debug)]
pub struct Use {
    pub value: Value,
    /// The block by whose end the value is computed.
    pub block: BlockId,
    /// The step before which it is computed, or [`NONE`] for the end of the block.
    pub step: u32,
    /// The node that supplies it: of the graph, and after placement of the placed graph. [`NONE`] if it is dead.
    pub node: u32,
}

/// A condition under which control leaves.
#[derive(Clone, Copy, Debug)]
pub struct Test {
    pub cond: UseId,
    /// The value of the condition that leaves.
    pub when: bool,
}

#[derive(Clone, Copy, Debug)]
pub enum Step {
    /// The point after which a load may be done. It is done when it is needed, or before a store that may alias it.
    Load(Value),
    /// A store, or a pure value that is wanted at this point.
    Eval(UseId),
    /// `index` is [`NONE`] unless the caller is told of it.
    Check { fails: Test, fault: FaultId, index: UseId },
}

#[derive(Clone, Copy, Debug)]
pub enum Exit {
    /// `args` are rows of [`Flow::uses`].
    Jump { to: BlockId, args: Rows },
    /// Goes to `taken` at the first of `tests` that holds. Both successors have this block as their only predecessor.
    Branch { tests: Rows, taken: BlockId, next: BlockId },
    /// `results` are rows of [`Flow::uses`], one for each result register.
    Return { results: Rows },
}

impl Exit {
    pub fn successors(self) -> impl Iterator<Item = BlockId> {
        let (first, second) = match self {
            Exit::Jump { to, .. } => (to, NONE),
            Exit::Branch { taken, next, .. } => (next, taken),
            Exit::Return { .. } => (NONE, NONE),
        };
        [first, second].into_iter().filter(|&block| block != NONE)
    }
}

#[derive(Clone, Debug)]
pub struct Block {
    pub steps: Rows,
    pub exit: Exit,
    /// Rows of [`Flow::params`].
    pub params: Rows,
    /// In ascending order.
    pub preds: SmallVec<BlockId, 4>,
    pub cold: bool,
    /// As in [`adlc_ir::LabelData`].
    pub aside: bool,
    pub brief: bool,
    /// For a loop's header: the header of the loop around it or [`NONE`], and where the source has the loop.
    pub heads: Option<(BlockId, Pos)>,
}

/// A parameter of a block.
#[derive(Clone, Copy, Debug)]
pub struct Parameter {
    pub value: Value,
    /// As [`Use::node`].
    pub node: u32,
}

/// What the flow graph knows of an IR value.
#[derive(Clone, Copy, Debug)]
pub enum Origin {
    Floating,
    /// A label's parameter that only ever gets this value.
    Same(Value),
    /// Row `index` of [`Flow::params`].
    Parameter {
        block: BlockId,
        index: u32,
    },
    Pinned {
        block: BlockId,
        step: u32,
    },
}

#[derive(Debug, Default)]
pub struct Flow {
    pub blocks: Vec<Block>,
    pub steps: Vec<Step>,
    pub tests: Vec<Test>,
    pub uses: Vec<Use>,
    pub params: Vec<Parameter>,
    /// By IR value. Those past the end float.
    pub origins: Vec<Origin>,
}

impl Flow {
    pub fn block(&self, id: BlockId) -> &Block {
        &self.blocks[id as usize]
    }

    pub fn origin(&self, value: Value) -> Origin {
        self.origins.get(value.index()).copied().unwrap_or(Origin::Floating)
    }

    /// The value itself, or the one that it is another name for.
    pub fn resolve(&self, mut value: Value) -> Value {
        while let Origin::Same(other) = self.origin(value) {
            value = other;
        }
        value
    }

    /// The uses that give a value to row `index` of [`Flow::params`], which belongs to `block`.
    pub fn incoming(&self, block: BlockId, index: u32) -> impl Iterator<Item = UseId> {
        let block = self.block(block);
        block.preds.iter().filter_map(move |&pred| match self.block(pred).exit {
            Exit::Jump { args, .. } => Some(args.start + index - block.params.start),
            Exit::Branch { .. } | Exit::Return { .. } => None,
        })
    }

    /// The node that a use has been given.
    pub fn node(&self, id: UseId) -> u32 {
        self.uses[id as usize].node
    }
}
