//! The reducer: follows the labels of one node, binds operands and emits instructions.
//!
//! It stops at operands in registers, so it recurses only as deep as operands nest.

use crate::ir::{Fold, Ir};
use crate::label::{Forest, Place, State, leaves};
use crate::matcher::Matcher;
use crate::selection::{Address, Binding, Instruction, Reg, Selection};
use crate::tables::*;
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
    /// The operands of the rules that are being reduced, innermost last.
    pending: Vec<Binding>,
    /// The nodes of [`Selector::select_tree`] that are still to be selected.
    work: Vec<NodeId>,
}

impl Selector {
    /// Forgets the nodes. Call it whenever the IR or its folds change.
    ///
    /// The labels of each shape of tree are kept, up to a limit, for as long as the matcher is the same, so that a
    /// familiar node costs one look-up. Tables are told apart by their address.
    pub fn reset(&mut self) {
        self.forest.forget_nodes();
    }

    /// Forgets the shapes too. Call it before using other tables that may lie where the last ones did.
    pub fn forget_tables(&mut self) {
        self.forest.forget_nodes();
        self.forest.forget_shapes();
    }

    /// The cost of the cheapest cover of `node` and of the operands that it owns.
    pub fn cost(&mut self, matcher: Matcher<'_>, ir: &impl Ir, node: NodeId) -> Option<u32> {
        let place = self.forest.label(matcher, ir, node);
        let label = self.forest.labels[place.labels as usize];
        label.exists().then_some(label.cost)
    }

    /// Appends the instructions that compute `node` into [`Reg::Node`], or that perform it if it is a statement,
    /// and returns [`Selector::cost`].
    ///
    /// Operands in registers are only listed, in [`Selection::inputs`]. A client that walks a block backwards
    /// therefore learns which nodes need instructions before it meets them.
    pub fn select(
        &mut self,
        matcher: Matcher<'_>,
        ir: &impl Ir,
        node: NodeId,
        out: &mut Selection,
    ) -> Result<u32, NoRule> {
        let place = self.forest.label(matcher, ir, node);
        let label = self.forest.labels[place.labels as usize];
        if !label.exists() {
            return Err(self.forest.blame(matcher.tables, place));
        }
        let mut reducer = Reducer { matcher, forest: &self.forest, pending: &mut self.pending, out, root: node };
        reducer.reduce(place, 0, None);
        Ok(label.cost)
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

struct Reducer<'a> {
    matcher: Matcher<'a>,
    forest: &'a Forest,
    pending: &'a mut Vec<Binding>,
    out: &'a mut Selection,
    root: NodeId,
}

/// The reducer's way through one pattern.
struct Walk<'a> {
    rest: &'a [Pattern],
    /// The exchanges of the commutative operators in `rest`.
    swaps: u8,
    /// Where the rule's parameters start in [`Selector::pending`].
    frame: usize,
    value: Option<i64>,
    /// A flags operand that is still to be bound, and where.
    flags: Option<(Place, OperandId, usize)>,
}

impl Reducer<'_> {
    #[inline]
    fn input(&mut self, node: NodeId) -> Binding {
        self.out.inputs.push(node);
        Binding::Register(Reg::Node(node))
    }

    #[inline]
    fn bind(&mut self, place: Place, operand: &Operand<'_>) -> Binding {
        if operand.slot == 0 { self.input(place.id) } else { self.reduce(place, operand.slot, Some(operand.kind)) }
    }

    /// Reduces a node to an operand of this slot and kind, or to its own register.
    fn reduce(&mut self, place: Place, mut slot: u8, mut kind: Option<OperandKind>) -> Binding {
        let (tables, forest) = (self.matcher.tables, self.forest);
        let (label, rule, pattern) = loop {
            let label = forest.labels[place.labels as usize + usize::from(slot)];
            let rule = tables.rule(label.rule);
            match (rule.action, rule.pattern.of(tables.patterns)) {
                // A class of operands is whichever member matched.
                (Action::Operand, &[Pattern::Operand(member, _)]) if tables.operand(member).slot != 0 => {
                    (slot, kind) = (tables.operand(member).slot, Some(tables.operand(member).kind));
                }
                (_, pattern) => break (label, rule, pattern),
            }
        };
        let frame = self.pending.len();
        self.pending.extend(std::iter::repeat_n(Binding::None, rule.params.1 as usize));

        let mut walk = Walk { rest: &pattern[1..], swaps: label.swaps, frame, value: None, flags: None };
        let mut imm = 0;
        if let Pattern::Operand(from, param) = pattern[0] {
            self.pending[frame + usize::from(param)] = self.bind(place, tables.operand(from));
        } else {
            let state = &forest.states[place.state as usize];
            imm = state.imm;
            if place.id != self.root {
                self.out.folded.push(place.id);
            }
            self.bind_operands(state, &mut walk);
            // Last, so that nothing comes between the flags and their user.
            if let Some((place, operand, at)) = walk.flags {
                self.pending[at] = self.bind(place, tables.operand(operand));
            }
        }

        let result = match rule.action {
            Action::Emit(_) | Action::Expand(_) => {
                let result = if slot == 0 { Binding::Register(Reg::Node(place.id)) } else { Binding::Flags };
                self.emit(label.rule, place.id, frame, result);
                result
            }
            Action::Address(parts) => Binding::Address(self.address(parts, frame, place.id, imm)),
            Action::Operand if kind == Some(OperandKind::Pool) => Binding::Pool(place.id),
            Action::Operand => match leaves(tables, pattern).next() {
                Some((_, _, param)) => self.pending[frame + param],
                None => Binding::Immediate(walk.value.unwrap_or(imm)),
            },
        };
        self.pending.truncate(frame);
        result
    }

    /// Lays the rest of a pattern on a node's operands, where the labeller has found that it fits.
    fn bind_operands(&mut self, state: &State, walk: &mut Walk<'_>) {
        let (tables, forest) = (self.matcher.tables, self.forest);
        let swap = u32::from(state.commutative) & u32::from(walk.swaps);
        walk.swaps >>= u8::from(state.commutative);
        for position in 0..u32::from(state.arity) {
            let edge = &forest.edges[state.edge(position, swap) as usize];
            let Some(&element) = walk.rest.split_off_first() else { return };
            match element {
                Pattern::Operand(id, param) => {
                    let (operand, at) = (tables.operand(id), walk.frame + usize::from(param));
                    if operand.slot == 0 {
                        self.pending[at] = self.input(edge.id);
                    } else if operand.kind == OperandKind::Flags && walk.flags.is_none() {
                        walk.flags = Some((forest.place_of(edge, operand.slot), id, at));
                    } else {
                        self.pending[at] = self.bind(forest.place_of(edge, operand.slot), operand);
                    }
                }
                Pattern::Op(..) => {
                    let inner = &forest.states[edge.state as usize];
                    self.out.folded.push(edge.id);
                    if inner.arity == 0 {
                        walk.value.get_or_insert(inner.imm);
                    } else {
                        self.bind_operands(inner, walk);
                    }
                }
                Pattern::Constant(..) => self.out.folded.push(edge.id),
                Pattern::Same(_) => {}
            }
        }
    }

    fn address(&self, parts: u16, frame: usize, node: NodeId, imm: i64) -> Address {
        let [base, index, scale, disp] = self.matcher.tables.addresses[usize::from(parts)];
        let bound = |part| match part {
            Part::None => Binding::None,
            Part::Param(param) => self.pending[frame + usize::from(param)],
            Part::Fixed(value) => Binding::Immediate(value.into()),
            Part::Node => Binding::Immediate(imm),
        };
        let mut address = match bound(base) {
            _ if base == Part::Node => Address { symbol: Some(node), ..Address::default() },
            Binding::Address(inner) => inner,
            Binding::Register(base) => Address { base: Some(base), ..Address::default() },
            _ => Address::default(),
        };
        if let Binding::Register(index) = bound(index) {
            address.index = Some(index);
        }
        if let Binding::Immediate(scale) = bound(scale) {
            address.scale = scale as u8;
        }
        if let Binding::Immediate(disp) = bound(disp) {
            address.disp = address.disp.wrapping_add(disp);
        }
        address
    }

    /// A new home for a value of this operand.
    fn fresh(&mut self, operand: OperandId) -> Binding {
        if self.matcher.tables.operand(operand).kind == OperandKind::Flags {
            return Binding::Flags;
        }
        self.out.temps += 1;
        Binding::Register(Reg::Temp(self.out.temps - 1))
    }

    /// Emits a rule whose inputs are bound at `frame`.
    fn emit(&mut self, id: RuleId, node: NodeId, frame: usize, result: Binding) {
        let tables = self.matcher.tables;
        let params = tables.params_of(id);
        let Some(form) = tables.form_on(id, self.matcher.cpu) else { return self.expand(id, node, frame, result) };
        let bindings = Span(self.out.bindings.len() as u32, params.len() as u32);
        for (at, &Param(operand, role)) in params.iter().enumerate() {
            let binding = match role {
                Role::Result => result,
                Role::Input => self.pending[frame + at],
                Role::Temp => self.fresh(operand),
                Role::Kill => Binding::None,
            };
            self.out.bindings.push(binding);
        }
        self.out.instructions.push(Instruction { rule: id, form, node, bindings });
    }

    /// Emits the steps of an `expand`. Every write gets a new register, but for the last one to the result.
    fn expand(&mut self, id: RuleId, node: NodeId, frame: usize, result: Binding) {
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
                    Argument::Int(value) => Binding::Immediate(value),
                    Argument::Fresh => Binding::None,
                });
            }
            let mut home = Binding::None;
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
