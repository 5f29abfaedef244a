//! The selector: labels a node, and carries out the plan of its cheapest cover.

use crate::ir::{Fold, Ir};
use crate::label::Forest;
use crate::matcher::Matcher;
use crate::selection::Selection;
use crate::tables::NodeId;
use std::fmt;

/// No rule computes a node. [`Matcher::explain`] says why.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NoRule {
    /// The node. If an operand is to blame, it is that operand.
    pub node: NodeId,
    /// Its operator and types, such as `Add(i32, i32) -> i32`.
    pub signature: String,
}

impl fmt::Display for NoRule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "no rule for {} on this CPU", self.signature)
    }
}

impl std::error::Error for NoRule {}

/// Selects instructions. It keeps its memory from one function to the next.
#[derive(Clone, Debug, Default)]
pub struct Selector {
    forest: Forest,
    /// The nodes that a plan has reached.
    reached: Vec<NodeId>,
    /// The nodes of [`Selector::select_tree`] that are still to be selected.
    work: Vec<NodeId>,
}

impl Selector {
    /// Forgets the nodes. Call it whenever the IR or its folds change.
    ///
    /// The labels of each shape of node are kept, up to a limit, for as long as the matcher is the same, so that a
    /// familiar node costs one look-up. Tables are told apart by their address.
    pub fn reset(&mut self) {
        self.forest.forget_nodes();
    }

    /// Forgets the shapes too. Call it before using other tables that may lie where the last ones did.
    pub fn forget_tables(&mut self) {
        self.forest = Forest::default();
    }

    /// The cost of the cheapest cover of `node` and of the operands that it owns.
    pub fn cost(&mut self, matcher: Matcher<'_>, ir: &impl Ir, node: NodeId) -> Option<u32> {
        self.forest.label(&matcher, ir, node);
        self.forest.trees[node.index()].cost()
    }

    /// Appends the instructions that compute `node` into [`Reg::Node`], or that perform it if it is a statement,
    /// and returns [`Selector::cost`].
    ///
    /// Operands in registers are only listed, in [`Selection::inputs`]. A client that walks a block backwards
    /// therefore learns which nodes need instructions before it meets them.
    #[inline(always)]
    pub fn select(
        &mut self,
        matcher: Matcher<'_>,
        ir: &impl Ir,
        node: NodeId,
        out: &mut Selection,
    ) -> Result<u32, NoRule> {
        let forest = &mut self.forest;
        forest.label(&matcher, ir, node);
        let tree = &forest.trees[node.index()];
        let (Some(cost), Some(plan)) = (tree.cost(), forest.covers.plan(&matcher, tree.labelling.cover)) else {
            return Err(forest.blame(matcher.tables, tree));
        };
        plan.carry_out(&forest.trees, node, &mut self.reached, out);
        Ok(cost)
    }

    /// Like [`Selector::select`], but also computes the operands that `node` owns, and theirs, before their users.
    /// Only the other inputs are listed.
    pub fn select_tree(
        &mut self,
        matcher: Matcher<'_>,
        ir: &impl Ir,
        node: NodeId,
        out: &mut Selection,
    ) -> Result<u32, NoRule> {
        let (start, mut total) = (out.instructions.len(), None);
        self.work.clear();
        self.work.push(node);
        // Users come first here, so each node's instructions are reversed, and then all of them.
        while let Some(next) = self.work.pop() {
            let (first, inputs, folded) = (out.instructions.len(), out.inputs.len(), out.folded.len());
            let cost = self.select(matcher, ir, next, out)?;
            total.get_or_insert(cost);
            out.instructions[first..].reverse();
            let mut kept = inputs;
            for at in inputs..out.inputs.len() {
                let input = out.inputs[at];
                let owns = |&user: &NodeId| {
                    let user_node = ir.node(user);
                    let arity = matcher.tables.operators[user_node.op.index()].arity;
                    user_node.args[..arity.into()].contains(&input) && ir.fold(user, input) == Fold::Owned
                };
                if owns(&next) || out.folded[folded..].iter().any(owns) {
                    self.work.push(input);
                } else {
                    out.inputs[kept] = input;
                    kept += 1;
                }
            }
            out.inputs.truncate(kept);
        }
        out.instructions[start..].reverse();
        Ok(total.unwrap_or_default())
    }
}
