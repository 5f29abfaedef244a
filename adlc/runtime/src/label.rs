//! The labeller: for each node, the cheapest rule that gives it as each operand of its type.
//!
//! A node is labelled once, after the operands that may fold into it. The IR is read into flat arrays on the way,
//! so matching never calls the client. Nothing recurses deeper than a pattern. Nodes of one shape share their
//! labels through a [`Memo`].

use crate::ir::{Fold, Ir, Node};
use crate::matcher::{Label, Matcher, add_costs};
use crate::memo::{Memo, Outcome, Shape};
use crate::tables::*;

const ABSENT: u32 = u32::MAX;
/// The labels that are kept from one function to the next: 1.5 MB, or several thousand shapes.
const MAX_KEPT_LABELS: usize = 1 << 17;

/// A labelled node.
#[derive(Clone, Copy, Debug)]
pub(crate) struct State {
    pub id: NodeId,
    pub op: OpId,
    pub ty: TypeId,
    pub imm: i64,
    pub arity: u8,
    pub commutative: bool,
    /// Where its operands start in [`Forest::edges`].
    pub edges: u32,
    /// Where its labels start in [`Forest::labels`].
    pub labels: u32,
}

impl State {
    /// The edge of an operand. With a `swap` of 1, the first two have changed places.
    #[inline]
    pub fn edge(&self, position: u32, swap: u32) -> u32 {
        self.edges + if position < 2 { position ^ swap } else { position }
    }
}

/// One use of a node.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Edge {
    pub id: NodeId,
    pub ty: TypeId,
    /// The node's operator, if it may fold here.
    pub op: Option<OpId>,
    /// Its index in [`Forest::states`], if it may fold here.
    pub state: u32,
    /// What taking it from a register costs, unless this use pays for the node.
    pub register_cost: Option<u16>,
}

/// A node with the labels to reduce it by: its own, or those of any value in a register.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Place {
    pub id: NodeId,
    pub state: u32,
    pub labels: u32,
}

/// One try of a pattern on a node. It ends at the first element that does not fit.
#[derive(Clone, Debug, Default)]
pub(crate) struct Attempt {
    pub swaps: u8,
    /// The number of commutative operators passed.
    commutative: u8,
    /// The last element of the pattern that was tried.
    pub cursor: usize,
    /// The cost of the leaves.
    pub cost: u32,
    pub depth: u8,
    /// The matched value, for tests and immediates.
    pub value: Option<i64>,
    /// Whether it asked if two nodes are one, which a [`Shape`] does not tell.
    compared: bool,
    /// The edge that each element after the root was tried on.
    pub edges: [u32; MAX_PATTERN],
    /// The element that binds each parameter.
    bound: [u8; MAX_PARAMS],
}

impl Attempt {
    /// The next exchange of commutative operands that could end differently.
    #[inline]
    pub fn next_swaps(&self) -> Option<u8> {
        let untried = !u32::from(self.swaps) & ((1 << self.commutative) - 1);
        let last = untried.checked_ilog2()?;
        Some(self.swaps & ((1 << last) - 1) | 1 << last)
    }
}

/// The labelled nodes of one function.
#[derive(Clone, Debug, Default)]
pub(crate) struct Forest {
    /// The index in `states` of each node.
    state_of: Vec<u32>,
    pub states: Vec<State>,
    pub edges: Vec<Edge>,
    pub labels: Vec<Label>,
    /// For each type, where the labels of a value in a register start.
    in_register: Vec<u32>,
    memo: Memo,
    /// Nodes on the way, each with the start of its edges once its operands are on the way too.
    stack: Vec<(NodeId, Node, Option<u32>)>,
}

impl Forest {
    /// Forgets the nodes. What was learnt of their shapes stays, unless that has grown large.
    pub fn forget_nodes(&mut self) {
        self.state_of.clear();
        self.states.clear();
        self.edges.clear();
        if self.labels.len() > MAX_KEPT_LABELS {
            self.forget_shapes();
        }
    }

    pub fn forget_shapes(&mut self) {
        self.labels.clear();
        self.in_register.clear();
        self.memo.clear();
    }

    #[inline]
    fn state_of(&self, id: NodeId) -> u32 {
        self.state_of.get(id.index()).copied().unwrap_or(ABSENT)
    }

    /// Labels `root` and whatever may fold into it.
    pub fn label(&mut self, matcher: Matcher<'_>, ir: &impl Ir, root: NodeId) -> Place {
        if !self.memo.serves(matcher) {
            self.forget_nodes();
            self.forget_shapes();
            self.memo.serve(matcher);
        }
        if self.state_of(root) == ABSENT {
            self.stack.push((root, ir.node(root), None));
        }
        while let Some(&(id, node, edges)) = self.stack.last() {
            match edges {
                None if self.state_of(id) != ABSENT => drop(self.stack.pop()),
                None => self.read_operands(matcher, ir, id, &node),
                Some(edges) => {
                    self.stack.pop();
                    self.label_node(matcher, id, &node, edges);
                }
            }
        }
        self.place(self.state_of(root))
    }

    #[inline]
    pub fn place(&self, state: u32) -> Place {
        let State { id, labels, .. } = self.states[state as usize];
        Place { id, state, labels }
    }

    fn read_operands(&mut self, matcher: Matcher<'_>, ir: &impl Ir, id: NodeId, node: &Node) {
        let top = self.stack.len() - 1;
        self.stack[top].2 = Some(self.edges.len() as u32);
        for &arg in &node.args[..usize::from(matcher.tables.operators[node.op.index()].arity)] {
            let operand = ir.node(arg);
            let (op, register_cost) = match ir.fold(id, arg) {
                Fold::Register => (None, Some(0)),
                Fold::Owned => (Some(operand.op), None),
                Fold::Shared(cost) => (Some(operand.op), Some(cost)),
            };
            if register_cost.is_some() && self.in_register.get(operand.ty.index()).is_none_or(|&at| at == ABSENT) {
                self.label_register(matcher, operand.ty);
            }
            if op.is_some() && self.state_of(arg) == ABSENT {
                self.stack.push((arg, operand, None));
            }
            self.edges.push(Edge { id: arg, ty: operand.ty, op, state: ABSENT, register_cost });
        }
    }

    fn new_labels(&mut self, tables: &Tables<'_>, ty: TypeId) -> usize {
        let start = self.labels.len();
        self.labels.resize(start + usize::from(tables.slot_counts[ty.index()]), Label::NONE);
        start
    }

    #[cold]
    fn label_register(&mut self, matcher: Matcher<'_>, ty: TypeId) {
        let start = self.new_labels(matcher.tables, ty);
        matcher.label_register(ty, &mut self.labels[start..]);
        self.in_register.resize(matcher.tables.types.len(), ABSENT);
        self.in_register[ty.index()] = start as u32;
    }

    fn label_node(&mut self, matcher: Matcher<'_>, id: NodeId, node: &Node, edges: u32) {
        let Operator { arity, commutative, .. } = matcher.tables.operators[node.op.index()];
        let mut shape = Shape::new(node, arity > 1 && node.args[0] == node.args[1]);
        for (position, edge) in self.edges[edges as usize..][..arity.into()].iter_mut().enumerate() {
            // Labels are stored once for each shape, so their place stands for the operand's.
            let mut operand = u32::from(edge.ty.0);
            if edge.op.is_some() {
                edge.state = self.state_of[edge.id.index()];
                operand = self.states[edge.state as usize].labels;
            }
            shape.set_operand(position, operand, edge.op.is_some(), edge.register_cost);
        }
        let mut state =
            State { id, op: node.op, ty: node.ty, imm: node.imm, arity, commutative, edges, labels: ABSENT };
        let known = self.memo.find(&shape, |expected| {
            let mut attempt = Attempt::default();
            let fits =
                self.try_rule(matcher.tables, &state, matcher.tables.rule(expected.rule), expected.swaps, &mut attempt);
            (fits, attempt.cursor as u8) == (expected.fits, expected.cursor)
        });
        state.labels = known.unwrap_or_else(|| self.new_labels(matcher.tables, node.ty) as u32);
        if self.state_of.len() <= id.index() {
            self.state_of.resize(id.index() + 64, ABSENT);
        }
        self.state_of[id.index()] = self.states.len() as u32;
        self.states.push(state);
        if known.is_none() {
            self.try_candidates(matcher, &state);
            self.memo.insert(shape, state.labels);
        }
    }

    /// Labels a node of a new shape.
    #[inline(never)]
    fn try_candidates(&mut self, matcher: Matcher<'_>, state: &State) {
        let tables = matcher.tables;
        let edges = &self.edges[state.edges as usize..][..state.arity.into()];
        let inner_ops: [_; MAX_ARITY] = std::array::from_fn(|position| edges.get(position).and_then(|edge| edge.op));
        let (mut found, mut attempt) = (0u128, Attempt::default());
        for &Candidate(id, position, inner) in tables.candidates_for(state.op, state.ty) {
            let has_inner = |position: u8| inner_ops[usize::from(position) % MAX_ARITY] == Some(inner);
            if !(position == Candidate::ANYWHERE || has_inner(position) || state.commutative && has_inner(position ^ 1))
            {
                continue;
            }
            let rule = tables.rule(id);
            let at = state.labels as usize + usize::from(rule.slot);
            let mut next = Some(0).filter(|_| rule.cost < self.labels[at].cost);
            while let Some(swaps) = next {
                let fits = self.try_rule(tables, state, rule, swaps, &mut attempt);
                if (fits || attempt.compared) && !tables.available(id, matcher.cpu) {
                    break;
                }
                if attempt.compared {
                    self.memo.depend_on(Outcome { rule: id, swaps, fits, cursor: attempt.cursor as u8 });
                }
                let cost = add_costs(rule.cost, attempt.cost);
                if fits
                    && cost < self.labels[at].cost
                    && attempt.depth < Label::MAX_DEPTH
                    && self.passes(tables, state, rule, &attempt)
                {
                    self.labels[at] = Label { cost, rule: id, swaps, depth: attempt.depth + 1 };
                    found |= 1 << rule.slot;
                }
                next = attempt.next_swaps();
            }
        }
        self.close(matcher, state, found);
    }

    fn close(&mut self, matcher: Matcher<'_>, state: &State, found: u128) {
        let (tables, start) = (matcher.tables, state.labels as usize);
        let mut untested = false;
        matcher.close(state.ty, &mut self.labels[start..], found, |rule, _| {
            untested |= rule.test != Test::None;
            rule.test == Test::None
        });
        // A test reads the forest, so the rare node that needs one is closed again on a copy of its labels.
        if untested {
            let mut labels = [Label::NONE; MAX_SLOTS];
            let own = &self.labels[start..];
            labels[..own.len()].copy_from_slice(own);
            let known =
                own.iter().enumerate().fold(0, |known, (slot, label)| known | u128::from(label.exists()) << slot);
            matcher.close(state.ty, &mut labels, known, |rule, labels| self.chain_passes(tables, state, rule, labels));
            let count = own.len();
            self.labels[start..].copy_from_slice(&labels[..count]);
        }
    }

    /// Tries a rule that is not a chain rule, with these operands exchanged.
    #[inline]
    pub fn try_rule(&self, tables: &Tables<'_>, state: &State, rule: &Rule, swaps: u8, attempt: &mut Attempt) -> bool {
        (attempt.swaps, attempt.commutative, attempt.cursor) = (swaps, 0, 0);
        (attempt.cost, attempt.depth, attempt.value, attempt.compared) = (0, 0, None, false);
        match rule.pattern.of(tables.patterns) {
            [Pattern::Constant(_, _, value)] => state.imm == *value,
            pattern => self.try_operands(tables, state, pattern, attempt),
        }
    }

    fn try_operands(&self, tables: &Tables<'_>, state: &State, pattern: &[Pattern], attempt: &mut Attempt) -> bool {
        let mut swap = 0;
        if state.commutative {
            swap = u32::from(attempt.swaps >> attempt.commutative & 1);
            attempt.commutative += 1;
        }
        for position in 0..u32::from(state.arity) {
            let index = state.edge(position, swap);
            let edge = &self.edges[index as usize];
            attempt.cursor += 1;
            attempt.edges[attempt.cursor] = index;
            let fits = match pattern[attempt.cursor] {
                Pattern::Operand(operand, param) => {
                    let operand = tables.operand(operand);
                    if operand.ty != edge.ty {
                        return false;
                    }
                    let (_, cost, depth) = self.choose(edge, operand.slot);
                    attempt.bound[usize::from(param)] = attempt.cursor as u8;
                    attempt.cost = add_costs(attempt.cost, cost);
                    attempt.depth = attempt.depth.max(depth);
                    cost != u32::MAX
                }
                Pattern::Same(param) => {
                    let first = attempt.edges[usize::from(attempt.bound[usize::from(param)])];
                    attempt.compared |= state.arity < 2 || position > 1 || first.wrapping_sub(state.edges) > 1;
                    self.edges[first as usize].id == edge.id
                }
                Pattern::Constant(op, ty, value) => {
                    edge.op == Some(op) && edge.ty == ty && self.states[edge.state as usize].imm == value
                }
                Pattern::Op(op, ty) if edge.op == Some(op) && edge.ty == ty => {
                    let inner = &self.states[edge.state as usize];
                    if inner.arity == 0 {
                        attempt.value.get_or_insert(inner.imm);
                    }
                    self.try_operands(tables, inner, pattern, attempt)
                }
                Pattern::Op(..) => false,
            };
            if !fits {
                return false;
            }
        }
        true
    }

    /// The cheaper of folding an operand and taking it from a register: where its labels start, its cost, and the
    /// depth of its derivation.
    #[inline]
    pub fn choose(&self, edge: &Edge, slot: u8) -> (u32, u32, u8) {
        let read = |labels: u32| (labels, self.labels[labels as usize + usize::from(slot)]);
        let own = || read(self.states[edge.state as usize].labels);
        let (labels, label) = match edge.register_cost {
            None => own(),
            Some(cost) if slot == 0 => return (ABSENT, cost.into(), 0),
            Some(cost) => {
                let (labels, mut held) = read(self.in_register[edge.ty.index()]);
                held.cost = held.cost.saturating_add(cost.into());
                edge.op.map(|_| own()).filter(|own| own.1.cost <= held.cost).unwrap_or((labels, held))
            }
        };
        (labels, label.cost, if slot == 0 { 0 } else { label.depth })
    }

    /// Where to reduce the operand that an element of a pattern matched.
    #[inline]
    pub fn leaf(&self, attempt: &Attempt, element: usize, slot: u8) -> Place {
        self.place_of(&self.edges[attempt.edges[element] as usize], slot)
    }

    #[inline]
    pub fn place_of(&self, edge: &Edge, slot: u8) -> Place {
        Place { id: edge.id, state: edge.state, labels: self.choose(edge, slot).0 }
    }

    /// Whether a rule's test holds of a match.
    #[inline]
    pub fn passes(&self, tables: &Tables<'_>, state: &State, rule: &Rule, attempt: &Attempt) -> bool {
        holds(tables, rule, attempt.value.unwrap_or(state.imm), |element, operand| {
            let place = self.leaf(attempt, element, operand.slot);
            self.constant(tables, place.state, &self.labels[place.labels as usize..], operand.slot)
        })
    }

    /// Whether a chain rule's test holds of a node with these labels.
    pub fn chain_passes(&self, tables: &Tables<'_>, state: &State, rule: &Rule, labels: &[Label]) -> bool {
        let constant = |_, operand: &Operand<'_>| self.constant(tables, self.state_of(state.id), labels, operand.slot);
        let value = match rule.pattern.of(tables.patterns) {
            [Pattern::Operand(from, _)] if tables.operand(*from).kind == OperandKind::Constant => {
                constant(0, tables.operand(*from))
            }
            _ => state.imm,
        };
        holds(tables, rule, value, constant)
    }

    /// The value of a node as the constant operand of this slot.
    pub fn constant(&self, tables: &Tables<'_>, state: u32, labels: &[Label], slot: u8) -> i64 {
        let Some(node) = self.states.get(state as usize) else { return 0 };
        if node.arity == 0 || slot == 0 {
            return node.imm;
        }
        let label = labels[usize::from(slot)];
        let pattern = tables.pattern_of(label.rule);
        if let [Pattern::Operand(from, _)] = pattern {
            return self.constant(tables, state, labels, tables.operand(*from).slot);
        }
        let mut attempt = Attempt::default();
        self.try_rule(tables, node, tables.rule(label.rule), label.swaps, &mut attempt);
        match leaves(tables, pattern).find(|(_, operand, _)| operand.kind == OperandKind::Constant) {
            Some((element, operand, _)) => {
                let place = self.leaf(&attempt, element, operand.slot);
                self.constant(tables, place.state, &self.labels[place.labels as usize..], operand.slot)
            }
            None => attempt.value.unwrap_or(node.imm),
        }
    }
}

/// The elements of a pattern that bind a parameter: their position, operand and parameter.
#[inline]
pub(crate) fn leaves<'a>(
    tables: &'a Tables<'a>,
    pattern: &'a [Pattern],
) -> impl Iterator<Item = (usize, &'a Operand<'a>, usize)> {
    pattern.iter().enumerate().filter_map(|(element, pattern)| match *pattern {
        Pattern::Operand(operand, param) => Some((element, tables.operand(operand), usize::from(param))),
        _ => None,
    })
}

#[inline]
fn holds(tables: &Tables<'_>, rule: &Rule, value: i64, constant: impl Fn(usize, &Operand<'_>) -> i64) -> bool {
    match rule.test {
        Test::None => true,
        Test::Range(at) => (tables.values[at as usize]..=tables.values[at as usize + 1]).contains(&value),
        Test::OneOf(values) => values.of(tables.values).contains(&value),
        Test::Rust(index) => tables.predicates.get(index as usize).is_none_or(|predicate| {
            let mut values = [0; MAX_PARAMS];
            for (element, operand, param) in leaves(tables, rule.pattern.of(tables.patterns)) {
                if operand.kind == OperandKind::Constant {
                    values[param] = constant(element, operand);
                }
            }
            predicate(value, &values[..rule.params.1 as usize])
        }),
    }
}
