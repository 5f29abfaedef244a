//! The planner: follows the rules of one cover, binds their operands and lists their instructions as a [`Plan`].
//!
//! It stops at operands in registers, so it recurses only as deep as operands nest.

use crate::attempt::{exchanged, leaves};
use crate::cover::{Cover, CoverId};
use crate::matcher::Matcher;
use crate::plan::{Move, Plan};
use crate::tables::*;
use smallvec::SmallVec;

const ROOT: NodeId = NodeId(0);

#[derive(Clone, Copy, Debug)]
enum Number {
    Fixed(i64),
    /// The immediate of this node.
    Of(NodeId),
}

/// What becomes a [`Binding`](crate::Binding).
#[derive(Clone, Copy, Debug)]
enum Source {
    None,
    Node(NodeId),
    Temp(u32),
    Flags,
    Immediate(Number),
    /// A row of [`Planner::addresses`].
    Address(usize),
    Pool(NodeId),
}

/// What becomes an [`Address`](crate::Address).
#[derive(Clone, Debug, Default)]
struct AddressSource {
    symbol: Option<NodeId>,
    base: Option<NodeId>,
    index: Option<NodeId>,
    scale: Option<Number>,
    /// The terms of the displacement.
    disp: SmallVec<Number, 2>,
}

/// The plan of a cover.
#[inline(never)]
pub(crate) fn plan(matcher: &Matcher<'_>, covers: &[Cover], cover: CoverId) -> Plan {
    let (pending, addresses, moves) = Default::default();
    let mut planner = Planner { matcher, covers, pending, addresses, moves, nodes: 1, temps: 0 };
    planner.reduce(ROOT, cover, None);
    if planner.temps > 0 {
        planner.moves.push(Move::Temps(planner.temps));
    }
    Plan(planner.moves[..].into())
}

struct Planner<'a> {
    matcher: &'a Matcher<'a>,
    covers: &'a [Cover],
    /// The operands of the rules that are being reduced, innermost last.
    pending: SmallVec<Source, MAX_PARAMS>,
    addresses: SmallVec<AddressSource, 2>,
    moves: SmallVec<Move, 32>,
    /// How many of each it has numbered.
    nodes: u32,
    temps: u32,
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
    flags: Option<((NodeId, u8), CoverId, OperandId, usize)>,
}

impl Planner<'_> {
    fn bind(&mut self, node: NodeId, cover: CoverId, operand: OperandId) -> Source {
        if cover != CoverId::NONE {
            return self.reduce(node, cover, Some(self.matcher.tables.operand(operand).kind));
        }
        // Only chain rules have been followed since the node was reached.
        if let Some(last) = self.moves.last_mut()
            && let Move::Fold(user, position) = *last
        {
            *last = Move::Input(user, position);
        }
        Source::Node(node)
    }

    /// Numbers an operand of a node. It is folded unless [`Planner::bind`] finds it in a register.
    fn reach(&mut self, (user, position): (NodeId, u8)) -> NodeId {
        self.moves.push(Move::Fold(user, position));
        self.nodes += 1;
        NodeId(self.nodes - 1)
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
            if let Some((path, cover, operand, at)) = walk.flags {
                let node = self.reach(path);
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
        let Pattern::Op(op, _) = element else { return };
        let Operator { arity, commutative, .. } = tables.operators[op.index()];
        if arity == 0 {
            walk.value.get_or_insert(Number::Of(user));
        }
        let swap = commutative && walk.swaps & 1 != 0;
        walk.swaps >>= u8::from(commutative);
        for position in 0..arity {
            let Some(&element) = walk.rest.split_off_first() else { return };
            let path = (user, exchanged(position, swap));
            match element {
                Pattern::Operand(operand, param) => {
                    let Some(&cover) = walk.leaves.split_off_first() else { return };
                    let at = walk.frame + usize::from(param);
                    if tables.operand(operand).kind == OperandKind::Flags && walk.flags.is_none() {
                        walk.flags = Some((path, cover, operand, at));
                    } else {
                        let node = self.reach(path);
                        self.pending[at] = self.bind(node, cover, operand);
                    }
                }
                Pattern::Op(..) | Pattern::Constant(..) => {
                    let node = self.reach(path);
                    self.bind_operands(node, element, walk);
                }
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
            _ if base == Part::Node => AddressSource { symbol: Some(node), ..AddressSource::default() },
            Source::Address(inner) => self.addresses[inner].clone(),
            Source::Node(base) => AddressSource { base: Some(base), ..AddressSource::default() },
            _ => AddressSource::default(),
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
        self.addresses.push(address);
        Source::Address(self.addresses.len() - 1)
    }

    /// A new home for a value of this operand.
    fn fresh(&mut self, operand: OperandId) -> Source {
        if self.matcher.tables.operand(operand).kind == OperandKind::Flags {
            return Source::Flags;
        }
        self.temps += 1;
        Source::Temp(self.temps - 1)
    }

    /// Emits a rule whose inputs are bound at `frame`.
    fn emit(&mut self, id: RuleId, node: NodeId, frame: usize, result: Source) {
        let tables = self.matcher.tables;
        let params = tables.params_of(id);
        let Some(form) = tables.form_on(id, self.matcher.cpu) else { return self.expand(id, node, frame, result) };
        for (at, &Param(operand, role)) in params.iter().enumerate() {
            let binding = match role {
                Role::Result => result,
                Role::Input => self.pending[frame + at],
                Role::Temp => self.fresh(operand),
                Role::Kill => Source::None,
            };
            self.push_binding(binding);
        }
        self.moves.push(Move::Emit(id, form, node));
    }

    fn push_binding(&mut self, source: Source) {
        let number = |number, fixed: fn(i64) -> Move, of: fn(NodeId) -> Move| match number {
            Number::Fixed(value) => fixed(value),
            Number::Of(node) => of(node),
        };
        let next = match source {
            Source::None => Move::None,
            Source::Node(node) => Move::Node(node),
            Source::Temp(temp) => Move::Temp(temp),
            Source::Flags => Move::Flags,
            Source::Immediate(value) => number(value, Move::Fixed, Move::Immediate),
            Source::Pool(node) => Move::Pool(node),
            Source::Address(row) => {
                let AddressSource { symbol, base, index, scale, ref disp } = self.addresses[row];
                self.moves.push(Move::Address(base.unwrap_or(Move::NO_NODE), index.unwrap_or(Move::NO_NODE)));
                self.moves.extend(symbol.map(Move::Symbol));
                self.moves.extend(scale.map(|scale| number(scale, Move::FixedScale, Move::Scale)));
                return self.moves.extend(disp.iter().map(|&term| number(term, Move::FixedDisp, Move::Disp)));
            }
        };
        self.moves.push(next);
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
