//! Decides which placed nodes may become part of their users' instructions, and shows them to the matcher.
//!
//! Within a block a node is computed when a step or the exit first needs it. So a load sinks to its user, where it can
//! fold, unless a store that may alias it comes first.

use std::cmp::Reverse;

use adlc_ir::{Function, Op, Type};
use adlc_runtime::{Fold, NodeId, OpId, TypeId};

use super::flow::{BlockId, Flow, NONE, Step};
use super::graph::{Class, Node};
use super::select::refill;
use super::shape::Shape;

/// A value is computed within two such runs of steps after its loads, so that a long block does not hold them all.
const STEPS_PER_RUN: u32 = 32;
/// The levels of operators in the deepest address.
const ADDRESS_DEPTH: u8 = 3;
/// What it costs to put a constant, and a comparison's outcome, in a register.
const CONSTANT_COST: u16 = 60;
const TRUTH_COST: u16 = 200;
/// A scaled index is seldom wanted in a register, so a sum that can scale it had better.
const SCALING_COST: u16 = 25;
const MOST_ADDRESS_COST: u16 = 200;

/// What matters here about an operator, as a table so that nothing branches on it.
#[derive(Clone, Copy)]
#[repr(align(8))]
struct Traits {
    is_commutative: bool,
    /// Whether it tests its operands, and so gives a condition if its result is a scalar.
    is_test: bool,
    /// Whether a rule for it can read or keep the upper half of a register that holds an `i32`.
    reads_upper_half: bool,
    /// How many levels of an address its first operand may make up.
    address_depth: u8,
    /// What it adds to the cost of an address that it is part of, or 0 if it cannot be.
    address_cost: u16,
}

static TRAITS: [Traits; Op::ALL.len()] = {
    let mut traits = [Traits::of(Op::Const); Op::ALL.len()];
    let mut id = 0;
    while id < traits.len() {
        traits[id] = Traits::of(Op::ALL[id]);
        id += 1;
    }
    traits
};

impl Traits {
    const fn of(op: Op) -> Traits {
        use Op::*;
        let ignores_upper_half = op.is_compare()
            || matches!(op, Add | Sub | Mul | And | Or | Xor | Shl | Shr | Sar | Min | Max | MinU | MaxU | Select)
            || matches!(op, Neg | Not | SExt | Trunc | Store | Splat | IntToFloat);
        Traits {
            is_commutative: op.is_commutative(),
            is_test: op.is_compare() || matches!(op, AnyTrue),
            reads_upper_half: !ignores_upper_half,
            address_depth: if op.is_pinned() || matches!(op, ReadData) { ADDRESS_DEPTH } else { 0 },
            address_cost: match op {
                Add => 1,
                Shl => SCALING_COST,
                _ => 0,
            },
        }
    }
}

#[derive(Clone, Copy, Debug, Default)]
struct Facts {
    fold: Fold,
    uses: u32,
    /// Those of its uses that repeat exactly as often as it does, and the last node among them.
    uses_in_loop: u32,
    reader: u32,
    /// Whether another block uses it.
    is_exported: bool,
    /// Whether a loop that it is not in uses it.
    is_hoisted: bool,
    /// Whether a user relies on the upper half of its register.
    upper_half_matters: bool,
    /// Whether it is a link of a loop variable's update, and is the only reader of the link before.
    is_carried: bool,
    /// Whether a user of it may be matched more than once.
    user_repeats: bool,
    /// How many levels of an address it may make up.
    address_depth: u8,
    /// What it costs in a register, as part of an address: more than its own parts do. 0 if it cannot be one.
    address_cost: u16,
    /// The longest chain of operands under it in its block.
    height: u32,
    /// One more than the last step of its block that it depends on, or 0.
    ready: u32,
    /// The step by which it is computed, or [`NONE`] for the end of the block.
    needed: u32,
}

impl Facts {
    /// Counts a use of a node of `block` by `user`, a node or [`NONE`]. Returns whether they are in one block.
    #[inline]
    fn count(&mut self, block: BlockId, user: u32, user_block: BlockId, shape: &Shape) -> bool {
        self.uses += 1;
        if block != user_block {
            self.is_exported = true;
            if shape.header(block) != shape.header(user_block) {
                self.is_hoisted |= shape.is_within(user_block, shape.header(block));
                return false;
            }
        }
        (self.uses_in_loop, self.reader) = (self.uses_in_loop + 1, user);
        block == user_block
    }

    /// Whether `node` only clears an upper half that its users ignore.
    #[inline]
    fn is_idle(&self, node: &Node) -> bool {
        node.op == Op::Trunc && node.ty == Type::I32 && !self.upper_half_matters
    }

    fn is_owned(&self) -> bool {
        (self.uses == 1) & !(self.is_exported | self.user_repeats)
    }

    fn fold_of_constant(&self, class: Class) -> Fold {
        match class {
            Class::Integer => Fold::Shared(if self.is_hoisted { 1 } else { CONSTANT_COST }),
            _ if self.is_hoisted => Fold::Shared(0),
            _ if self.is_owned() => Fold::Owned,
            _ => Fold::Shared(CONSTANT_COST),
        }
    }
}

#[derive(Debug, Default)]
pub struct Folding {
    facts: Vec<Facts>,
    /// Steps, and the nodes that are computed before each although it does not need them. Sorted.
    pub forced: Vec<(u32, u32)>,
    /// For the step of each load, the next step of its block that may change what it reads.
    overwritten_at: Vec<u32>,
    /// Alias classes and their next stores.
    next_stores: Vec<(i64, u32)>,
}

impl Folding {
    /// Analyses `nodes`, and orders the operands of commutative ones for two-address instructions.
    pub fn run(&mut self, nodes: &mut [Node], flow: &Flow, shape: &Shape, function: &Function) {
        self.find_overwrites(flow, function);
        self.count_uses(nodes, flow, shape);
        self.find_carried(nodes, flow);
        self.forced.clear();
        let mut decider =
            Decider { facts: &mut self.facts[..nodes.len()], nodes, flow, overwritten_at: &self.overwritten_at };
        for id in (0..decider.nodes.len()).rev() {
            decider.decide(id, &mut self.forced);
        }
        self.forced.sort_unstable();
    }

    fn find_overwrites(&mut self, flow: &Flow, function: &Function) {
        self.overwritten_at.clear();
        self.overwritten_at.resize(flow.steps.len(), NONE);
        for block in &flow.blocks {
            self.next_stores.clear();
            for step in block.steps.range().rev() {
                let node = match flow.steps[step] {
                    Step::Load(value) => &function[value],
                    Step::Eval(id) => &function[flow.uses[id as usize].value],
                    Step::Check { .. } => continue,
                };
                let next = self.next_stores.iter_mut().find(|(class, _)| *class == node.imm);
                match (next, node.ty == Type::VOID) {
                    (Some((_, next)), true) => *next = step as u32,
                    (None, true) => self.next_stores.push((node.imm, step as u32)),
                    (Some((_, next)), false) => self.overwritten_at[step] = *next,
                    (None, false) => {}
                }
            }
        }
    }

    fn count_uses(&mut self, nodes: &[Node], flow: &Flow, shape: &Shape) {
        refill(&mut self.facts, nodes.len(), Facts { needed: NONE, ..Facts::default() });
        let all = &mut self.facts[..nodes.len()];
        for (id, user) in nodes.iter().enumerate().filter(|(_, user)| user.args[0] != NONE) {
            let (mut height, mut ready, mut parts_cost) = (0, user.step.wrapping_add(1), 0);
            let (traits, mut last_class) = (TRAITS[user.op as usize], Class::Floating);
            for arg in user.args {
                let Some(node) = nodes.get(arg as usize) else { break };
                let facts = &mut all[arg as usize];
                (parts_cost, last_class) = (parts_cost + facts.address_cost, node.class);
                facts.upper_half_matters |= traits.reads_upper_half;
                if facts.count(node.block, id as u32, user.block, shape) {
                    (height, ready) = (height.max(facts.height + 1), ready.max(facts.ready));
                }
            }
            // A displacement takes no register, and must not make one load seem deeper than the next.
            let is_displaced = (user.op == Op::Add) & (last_class == Class::Integer);
            let facts = &mut all[id];
            (facts.height, facts.ready) = (height.saturating_sub(is_displaced.into()), ready);
            facts.address_cost =
                (traits.address_cost + u16::from(user.op == Op::Add) * parts_cost).min(MOST_ADDRESS_COST);
        }
        for site in &flow.uses {
            let Some(node) = nodes.get(site.node as usize) else { continue };
            let facts = &mut all[site.node as usize];
            facts.upper_half_matters |= site.step == NONE;
            if facts.count(node.block, NONE, site.block, shape) {
                facts.needed = facts.needed.min(site.step);
            }
        }
    }

    /// Follows each parameter through the nodes that can take over its register.
    fn find_carried(&mut self, nodes: &[Node], flow: &Flow) {
        for param in flow.params.iter().filter(|param| param.node != NONE) {
            let (mut id, ty) = (param.node as usize, nodes[param.node as usize].ty);
            while nodes.get(id).is_some_and(|node| node.ty == ty) && !self.facts[id].is_carried {
                let facts = &mut self.facts[id];
                facts.is_carried = true;
                id = if facts.uses_in_loop == 1 { facts.reader } else { NONE } as usize;
            }
        }
    }

    /// Orders nodes that are wanted together. The deepest comes first, so that few results wait in registers, and
    /// otherwise loads keep their order, which prefetchers follow.
    pub fn urgency(&self, id: u32) -> impl Ord + use<> {
        let facts = &self.facts[id as usize];
        (Reverse(facts.height), facts.ready)
    }

    /// Whether node `id` steps a loop variable that has other readers, which it had best follow.
    pub fn is_induction(&self, nodes: &[Node], id: u32) -> bool {
        let is_shared_variable = |arg: u32| nodes[arg as usize].op == Op::Param && self.facts[arg as usize].uses > 1;
        let node = &nodes[id as usize];
        matches!(node.op, Op::Add | Op::Sub)
            && self.facts[id as usize].height <= 1
            && node.args().any(is_shared_variable)
    }

    /// The node whose register node `id` is read from: its own, unless it only clears an upper half that its users ignore.
    #[inline]
    pub fn holder(&self, nodes: &[Node], id: u32) -> u32 {
        let node = &nodes[id as usize];
        if self.facts[id as usize].is_idle(node) { node.args[0] } else { id }
    }
}

/// The pass from users to operands.
struct Decider<'a> {
    nodes: &'a mut [Node],
    facts: &'a mut [Facts],
    flow: &'a Flow,
    overwritten_at: &'a [u32],
}

impl Decider<'_> {
    /// Settles node `id`, whose users are settled.
    #[inline]
    fn decide(&mut self, id: usize, forced: &mut Vec<(u32, u32)>) {
        let (node, facts) = (&self.nodes[id], &mut self.facts[id]);
        if node.is_constant() {
            facts.fold = facts.fold_of_constant(node.class);
        }
        if node.args[0] == NONE {
            return;
        }
        let traits = TRAITS[node.op as usize];
        let is_condition = traits.is_test & (node.ty == Type::BOOL);
        let is_address = (facts.address_depth > 0) & (node.ty == Type::I64) & (traits.address_cost > 0);

        let mut deadline = self.overwritten_at.get(node.step as usize).copied().unwrap_or(NONE);
        if self.flow.steps.len() as u32 > 2 * STEPS_PER_RUN
            && node.step == NONE
            && facts.ready > 0
            && !is_condition
            && !is_address
        {
            let end_of_run = (facts.ready / STEPS_PER_RUN + 2) * STEPS_PER_RUN;
            deadline = if end_of_run < self.flow.block(node.block).steps.end { end_of_run } else { NONE };
        }
        let is_forced = deadline < facts.needed;
        if is_forced {
            forced.push((deadline, id as u32));
            facts.needed = deadline;
        }
        facts.fold = match node.class {
            Class::Constant => facts.fold,
            _ if facts.is_idle(node) => Fold::Register,
            _ if facts.is_owned() & !is_forced => Fold::Owned,
            _ if is_condition => Fold::Shared(TRUTH_COST),
            _ if is_address => Fold::Shared(facts.address_cost),
            _ => Fold::Register,
        };

        let (needed, repeats) = (facts.needed, matches!(facts.fold, Fold::Shared(_)));
        let depth_of_parts = (facts.address_depth - u8::from(is_address)) * u8::from(is_address & (node.op == Op::Add));
        let mut address_depth = traits.address_depth | depth_of_parts;
        for arg in node.args {
            let Some(source) = self.nodes.get(arg as usize) else { break };
            let operand = &mut self.facts[arg as usize];
            operand.user_repeats |= repeats;
            operand.address_depth = operand.address_depth.max(address_depth);
            operand.needed = operand.needed.min(if source.block == node.block { needed } else { NONE });
            address_depth = depth_of_parts;
        }
        // Scalar sums have three operands, and their order says which is an address's base.
        if traits.is_commutative & !((node.op == Op::Add) & (node.ty == Type::I64)) {
            self.order_operands(id);
        }
    }

    /// Puts first the operand whose register the result had best take over: a loop variable, or else one that dies.
    #[inline]
    fn order_operands(&mut self, id: usize) {
        let Node { ty, args: [a, b, c], .. } = self.nodes[id];
        let merit = |arg: u32| {
            let (operand, facts) = (&self.nodes[arg as usize], &self.facts[arg as usize]);
            let dies = (facts.uses_in_loop == 1) & (facts.reader == id as u32);
            match operand.op {
                Op::Const => 0,
                _ if dies & facts.is_carried & (operand.ty == ty) => 3,
                _ => 1 + u32::from(dies & (facts.uses == 1)),
            }
        };
        if merit(b) > merit(a) {
            self.nodes[id].args = [b, a, c];
        }
    }
}

/// The placed nodes as the matcher sees them.
pub struct Trees<'a> {
    pub nodes: &'a [Node],
    pub folding: &'a Folding,
    pub shape: &'a Shape,
    /// Nodes that the IR does not have, such as branches. Their ids follow those of `nodes`.
    pub extra: &'a [adlc_runtime::Node],
}

impl adlc_runtime::Ir for Trees<'_> {
    #[inline]
    fn node(&self, id: NodeId) -> adlc_runtime::Node {
        let Some(node) = self.nodes.get(id.index()) else { return self.extra[id.index() - self.nodes.len()] };
        let [a, b, c] = node.args.map(NodeId);
        adlc_runtime::Node { op: OpId(node.op as u16), ty: TypeId(node.ty.id()), args: [a, b, c, a], imm: node.imm }
    }

    #[inline]
    fn fold(&self, user: NodeId, operand: NodeId) -> Fold {
        let (node, facts) = (&self.nodes[operand.index()], &self.folding.facts[operand.index()]);
        // The invariant part of an address stays out of the loop.
        let header = |node: &Node| self.shape.header(node.block);
        let is_invariant_part = facts.is_hoisted
            && matches!(node.op, Op::Add | Op::Shl)
            && self.nodes.get(user.index()).is_some_and(|user| header(user) != header(node));
        if is_invariant_part { Fold::Register } else { facts.fold }
    }
}
