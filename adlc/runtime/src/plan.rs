//! Plans: a cover's instructions, worked out once for any nodes that it may lie on.
//!
//! A plan numbers the nodes that it reaches, from 0 for the root, and its temporaries. It stops at operands in
//! registers, so making one recurses only as deep as operands nest.

use crate::attempt::{exchanged, leaves};
use crate::cover::{Cover, CoverId};
use crate::label::Tree;
use crate::matcher::Matcher;
use crate::selection::{Address, Binding, Instruction, Reg, Selection};
use crate::tables::*;
use smallvec::SmallVec;

const ROOT: NodeId = NodeId(0);

#[derive(Clone, Copy, Debug)]
enum Number {
    Fixed(i64),
    /// The immediate of this node.
    Of(NodeId),
}

/// What becomes a [`Binding`].
#[derive(Clone, Copy, Debug)]
enum Source {
    None,
    Node(NodeId),
    Temp(u32),
    Flags,
    Immediate(Number),
    /// A row of [`Plan::addresses`].
    Address(u32),
    Pool(NodeId),
}

/// What becomes an [`Address`].
#[derive(Clone, Debug, Default)]
struct AddressPlan {
    symbol: Option<NodeId>,
    base: Option<NodeId>,
    index: Option<NodeId>,
    scale: Option<Number>,
    /// The terms of the displacement.
    disp: SmallVec<[Number; 1]>,
}

/// Where a node is found.
#[derive(Clone, Copy, Debug)]
struct Path {
    user: NodeId,
    position: u8,
    /// Whether it is one of [`Selection::folded`].
    folds: bool,
}

/// What a cover adds to a [`Selection`].
#[derive(Clone, Debug, Default)]
pub(crate) struct Plan {
    /// For each node after the root.
    paths: Vec<Path>,
    instructions: Vec<Instruction>,
    bindings: Vec<Source>,
    addresses: Vec<AddressPlan>,
    inputs: Vec<NodeId>,
    temps: u32,
}

impl Plan {
    #[inline(never)]
    pub fn new(matcher: &Matcher<'_>, covers: &[Cover], cover: CoverId) -> Box<Self> {
        let mut planner = Planner { matcher, covers, pending: SmallVec::new(), plan: Box::default() };
        planner.reduce(ROOT, cover, None);
        planner.plan
    }

    /// Appends the instructions for `root`. It uses `nodes` for those that it reaches.
    pub fn carry_out(&self, trees: &[Tree], root: NodeId, nodes: &mut Vec<NodeId>, out: &mut Selection) {
        if nodes.len() <= self.paths.len() {
            nodes.resize(self.paths.len() + 1, root);
        }
        let nodes = &mut nodes[..=self.paths.len()];
        nodes[0] = root;
        for (at, &Path { user, position, folds }) in self.paths.iter().enumerate() {
            nodes[at + 1] = trees[nodes[user.index()].index()].args[usize::from(position) % MAX_ARITY];
            if folds {
                out.folded.push(nodes[at + 1]);
            }
        }
        let node = |local: NodeId| nodes[local.index()];
        let number = |number| match number {
            Number::Fixed(value) => value,
            Number::Of(local) => trees[node(local).index()].imm,
        };
        for &local in &self.inputs {
            out.inputs.push(node(local));
        }
        let first = out.bindings.len();
        for &local in &self.instructions {
            let bindings = Span(first as u32 + local.bindings.0, local.bindings.1);
            out.instructions.push(Instruction { node: node(local.node), bindings, ..local });
        }
        out.bindings.resize_with(first + self.bindings.len(), || Binding::None);
        for (binding, source) in out.bindings[first..].iter_mut().zip(&self.bindings) {
            match *source {
                Source::None => {}
                Source::Node(local) => *binding = Binding::Register(Reg::Node(node(local))),
                Source::Temp(temp) => *binding = Binding::Register(Reg::Temp(out.temps + temp)),
                Source::Flags => *binding = Binding::Flags,
                Source::Immediate(value) => *binding = Binding::Immediate(number(value)),
                Source::Pool(local) => *binding = Binding::Pool(node(local)),
                Source::Address(row) => {
                    let address = &self.addresses[row as usize];
                    *binding = Binding::Address(Address {
                        symbol: address.symbol.map(node),
                        base: address.base.map(node).map(Reg::Node),
                        index: address.index.map(node).map(Reg::Node),
                        scale: address.scale.map_or(0, number) as u8,
                        disp: address.disp.iter().fold(0, |sum, &term| sum.wrapping_add(number(term))),
                    });
                }
            }
        }
        out.temps += self.temps;
    }
}

struct Planner<'a> {
    matcher: &'a Matcher<'a>,
    covers: &'a [Cover],
    /// The operands of the rules that are being reduced, innermost last.
    pending: SmallVec<[Source; MAX_PARAMS]>,
    plan: Box<Plan>,
}

/// The planner's way through one pattern.
struct Walk<'a> {
    rest: &'a [Pattern],
    /// The exchanges of the commutative operators in `rest`, and the covers of its leaves.
    swaps: u8,
    leaves: &'a [CoverId],
    /// Where the rule's parameters start in [`Planner::pending`].
    frame: usize,
    value: Option<Number>,
    /// A flags operand that is still to be bound, and where.
    flags: Option<(NodeId, CoverId, OperandId, usize)>,
}

impl Planner<'_> {
    fn bind(&mut self, node: NodeId, cover: CoverId, operand: OperandId) -> Source {
        if cover != CoverId::NONE {
            return self.reduce(node, cover, Some(self.matcher.tables.operand(operand).kind));
        }
        self.plan.inputs.push(node);
        Source::Node(node)
    }

    /// Reduces a node to an operand of this kind, or to its own register.
    fn reduce(&mut self, node: NodeId, cover: CoverId, kind: Option<OperandKind>) -> Source {
        let (tables, cover) = (self.matcher.tables, &self.covers[cover.0 as usize]);
        let (rule, pattern) = (tables.rule(cover.rule), tables.pattern_of(cover.rule));
        // A class of operands is whichever member matched.
        if let (Action::Operand, &[Pattern::Operand(member, _)]) = (rule.action, pattern)
            && cover.leaves[0] != CoverId::NONE
        {
            return self.bind(node, cover.leaves[0], member);
        }
        let frame = self.pending.len();
        self.pending.resize(frame + rule.params.1 as usize, Source::None);

        let mut walk =
            Walk { rest: &pattern[1..], swaps: cover.swaps, leaves: &cover.leaves, frame, value: None, flags: None };
        let mut imm = Number::Fixed(0);
        if let Pattern::Operand(from, param) = pattern[0] {
            self.pending[frame + usize::from(param)] = self.bind(node, cover.leaves[0], from);
        } else {
            imm = Number::Of(node);
            self.bind_operands(node, pattern[0], &mut walk);
            // Last, so that nothing comes between the flags and their user.
            if let Some((node, cover, operand, at)) = walk.flags {
                self.pending[at] = self.bind(node, cover, operand);
            }
        }

        let result = match rule.action {
            Action::Emit(_) | Action::Expand(_) => {
                let result = if rule.slot == 0 { Source::Node(node) } else { Source::Flags };
                self.emit(cover.rule, node, frame, result);
                result
            }
            Action::Address(parts) => self.address(parts, frame, node, imm),
            Action::Operand if kind == Some(OperandKind::Pool) => Source::Pool(node),
            Action::Operand => match leaves(tables, pattern).next() {
                Some((_, _, param)) => self.pending[frame + param],
                None => Source::Immediate(walk.value.unwrap_or(imm)),
            },
        };
        self.pending.truncate(frame);
        result
    }

    /// Lays an operator of a pattern on a node, and what follows it on the node's operands.
    fn bind_operands(&mut self, user: NodeId, element: Pattern, walk: &mut Walk<'_>) {
        let tables = self.matcher.tables;
        if let Some(path) = user.index().checked_sub(1) {
            self.plan.paths[path].folds = true;
        }
        let Pattern::Op(op, _) = element else { return };
        let Operator { arity, commutative, .. } = tables.operators[op.index()];
        if arity == 0 {
            walk.value.get_or_insert(Number::Of(user));
        }
        let swap = commutative && walk.swaps & 1 != 0;
        walk.swaps >>= u8::from(commutative);
        for position in 0..arity {
            let Some(&element) = walk.rest.split_off_first() else { return };
            self.plan.paths.push(Path { user, position: exchanged(position, swap), folds: false });
            let node = NodeId(self.plan.paths.len() as u32);
            match element {
                Pattern::Operand(operand, param) => {
                    let Some(&cover) = walk.leaves.split_off_first() else { return };
                    let at = walk.frame + usize::from(param);
                    if tables.operand(operand).kind == OperandKind::Flags && walk.flags.is_none() {
                        walk.flags = Some((node, cover, operand, at));
                    } else {
                        self.pending[at] = self.bind(node, cover, operand);
                    }
                }
                Pattern::Op(..) | Pattern::Constant(..) => self.bind_operands(node, element, walk),
                Pattern::Same(_) => {}
            }
        }
    }

    fn address(&mut self, parts: u16, frame: usize, node: NodeId, imm: Number) -> Source {
        let [base, index, scale, disp] = self.matcher.tables.addresses[usize::from(parts)];
        let bound = |part| match part {
            Part::None => Source::None,
            Part::Param(param) => self.pending[frame + usize::from(param)],
            Part::Fixed(value) => Source::Immediate(Number::Fixed(value.into())),
            Part::Node => Source::Immediate(imm),
        };
        let mut address = match bound(base) {
            _ if base == Part::Node => AddressPlan { symbol: Some(node), ..AddressPlan::default() },
            Source::Address(inner) => self.plan.addresses[inner as usize].clone(),
            Source::Node(base) => AddressPlan { base: Some(base), ..AddressPlan::default() },
            _ => AddressPlan::default(),
        };
        if let Source::Node(index) = bound(index) {
            address.index = Some(index);
        }
        if let Source::Immediate(scale) = bound(scale) {
            address.scale = Some(scale);
        }
        if let Source::Immediate(disp) = bound(disp) {
            address.disp.push(disp);
        }
        self.plan.addresses.reserve_exact(1);
        self.plan.addresses.push(address);
        Source::Address(self.plan.addresses.len() as u32 - 1)
    }

    /// A new home for a value of this operand.
    fn fresh(&mut self, operand: OperandId) -> Source {
        if self.matcher.tables.operand(operand).kind == OperandKind::Flags {
            return Source::Flags;
        }
        self.plan.temps += 1;
        Source::Temp(self.plan.temps - 1)
    }

    /// Emits a rule whose inputs are bound at `frame`.
    fn emit(&mut self, id: RuleId, node: NodeId, frame: usize, result: Source) {
        let tables = self.matcher.tables;
        let params = tables.params_of(id);
        let Some(form) = tables.form_on(id, self.matcher.cpu) else { return self.expand(id, node, frame, result) };
        let bindings = Span(self.plan.bindings.len() as u32, params.len() as u32);
        for (at, &Param(operand, role)) in params.iter().enumerate() {
            let binding = match role {
                Role::Result => result,
                Role::Input => self.pending[frame + at],
                Role::Temp => self.fresh(operand),
                Role::Kill => Source::None,
            };
            self.plan.bindings.push(binding);
        }
        self.plan.instructions.push(Instruction { rule: id, form, node, bindings });
    }

    /// Emits the steps of an `expand`. Every write gets a new register, but for the last one to the result.
    fn expand(&mut self, id: RuleId, node: NodeId, frame: usize, result: Source) {
        let tables = self.matcher.tables;
        let Action::Expand(steps) = tables.rule(id).action else { return };
        let steps = steps.of(tables.steps);
        let written = |step: &Step| {
            let mut arguments = tables.params_of(step.0).iter().zip(step.1.of(tables.arguments));
            arguments.find(|(param, _)| param.1 == Role::Result).map(|(param, &argument)| (param.0, argument))
        };
        let own = tables.params_of(id).iter().position(|param| param.1 == Role::Result);
        let own = own.map(|param| Argument::Param(param as u8));
        let last = steps.iter().rposition(|step| written(step).map(|(_, argument)| argument) == own);
        for (number, step) in steps.iter().enumerate() {
            let inner = self.pending.len();
            for argument in step.1.of(tables.arguments) {
                self.pending.push(match *argument {
                    Argument::Param(param) => self.pending[frame + usize::from(param)],
                    Argument::Int(value) => Source::Immediate(Number::Fixed(value)),
                    Argument::Fresh => Source::None,
                });
            }
            let mut home = Source::None;
            if let Some((operand, argument)) = written(step) {
                home = if last == Some(number) { result } else { self.fresh(operand) };
                if let Argument::Param(param) = argument {
                    self.pending[frame + usize::from(param)] = home;
                }
            }
            self.emit(step.0, node, inner, home);
            self.pending.truncate(inner);
        }
    }
}
