//! A random tree that a rule matches, with values for its leaves and its expected result.
//!
//! Operands are derived through their own rules, so those rules are tested with it.

use adlc_arch::harness::Registers;
use adlc_ir::eval::{Datum, constrain, evaluate};
use adlc_ir::{Op, Type};
use adlc_runtime::{Action, OpId, OperandId, OperandKind, Part, Pattern, RuleId, Tables, Test, TypeId};
use fastrand::Rng;
use rustc_hash::FxHashMap;

use super::Skip;
use super::sample::{self, Style};

/// Operands that are made of operands nest no deeper than this in a derivation.
const MAX_DEPTH: u32 = 6;

pub fn type_of(ty: TypeId) -> Type {
    Type::ALL.get(ty.index()).copied().unwrap_or(Type::VOID)
}

/// The rules that make each operand other than a register, by type and slot.
pub struct Grammar {
    pub tables: &'static Tables<'static>,
    producers: FxHashMap<(TypeId, u8), Vec<RuleId>>,
}

impl Grammar {
    pub fn new(tables: &'static Tables<'static>) -> Grammar {
        let mut producers: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for (id, rule) in (0..).map(RuleId).zip(tables.rules) {
            let ty = match tables.pattern_of(id).first() {
                Some(&(Pattern::Op(_, ty) | Pattern::Constant(_, ty, _))) => ty,
                Some(&Pattern::Operand(operand, _)) => tables.operand(operand).ty,
                _ => continue,
            };
            if matches!(rule.action, Action::Operand | Action::Address(_)) {
                producers.entry((ty, rule.slot)).or_default().push(id);
            }
        }
        Grammar { tables, producers }
    }
}

/// Where a node's value comes from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Source {
    /// A register or a constant, which may hold any value.
    Free,
    /// A constant that the pattern spells out, or a condition that the flags decide.
    Fixed,
    /// The address of read-only data, known once the code is mapped.
    Data,
    /// Whether the branch is taken: its operand, or the opposite. A jump has no operand.
    Branch { when: bool },
    /// An operator.
    Op(Op),
}

pub struct Node {
    pub source: Source,
    pub args: Vec<usize>,
    /// Its result. For a store, what memory holds afterwards.
    pub value: Datum,
    /// For a load or a store: what memory holds beforehand.
    pub memory: Option<Datum>,
}

/// What a parameter stands for. The numbers are nodes.
#[derive(Clone, Copy, Default)]
pub enum Bound {
    #[default]
    None,
    Register(usize),
    Immediate(usize),
    Pool(usize),
    Address(Parts),
}

#[derive(Clone, Copy, Default)]
pub struct Parts {
    pub base: Option<usize>,
    pub index: Option<usize>,
    pub scale: Number,
    pub displacement: Number,
}

/// A constant node's value, if there is one, plus a number.
#[derive(Clone, Copy, Default)]
pub struct Number(Option<usize>, i64);

struct Condition {
    test: Test,
    value: usize,
    params: Vec<Bound>,
}

/// Nodes come after their operands, so the root is last.
#[derive(Default)]
pub struct Tree {
    pub nodes: Vec<Node>,
    /// By the rule's parameters.
    pub params: Vec<Bound>,
    /// An address node, and its base register.
    bases: Vec<(usize, usize)>,
    conditions: Vec<Condition>,
}

impl Tree {
    /// A tree whose values pass every test and lie in every operator's domain.
    pub fn derive(grammar: &Grammar, rule: RuleId, flags: &Registers, rng: &mut Rng) -> Result<Tree, Skip> {
        const ATTEMPTS: u32 = 5000;
        for _ in 0..ATTEMPTS {
            let mut deriver = Deriver { grammar, flags, style: Style::pick(rng), rng, tree: Tree::default() };
            match deriver.rule(rule, 0) {
                Err(Skip::NoInput) => continue,
                derived => deriver.tree.params = derived?.1,
            }
            let mut tree = deriver.tree;
            let in_domain = (0..3).any(|_| tree.evaluate());
            if in_domain && tree.conditions.iter().all(|condition| tree.holds(grammar.tables, condition)) {
                return Ok(tree);
            }
        }
        Err(Skip::NoInput)
    }

    pub fn root(&self) -> &Node {
        &self.nodes[self.nodes.len() - 1]
    }

    pub fn number(&self, Number(node, extra): Number) -> i64 {
        node.map_or(0, |node| self.nodes[node].value.imm()).wrapping_add(extra)
    }

    /// Changes the base register of an address node, so that the address is `wanted`.
    pub fn point(&mut self, address: usize, wanted: i64) -> Result<(), Skip> {
        let &(_, base) = self.bases.iter().find(|(node, _)| *node == address).ok_or(Skip::NoInput)?;
        let moved = self.nodes[base].value.imm().wrapping_add(wanted.wrapping_sub(self.nodes[address].value.imm()));
        self.nodes[base].value = Datum::scalar(Type::I64, moved);
        self.evaluate();
        if self.nodes[address].value.imm() == wanted { Ok(()) } else { Err(Skip::NoInput) }
    }

    fn holds(&self, tables: &Tables<'_>, condition: &Condition) -> bool {
        let constant =
            |bound: &Bound| if let Bound::Immediate(node) = *bound { self.nodes[node].value.imm() } else { 0 };
        let params: Vec<i64> = condition.params.iter().map(constant).collect();
        passes(tables, condition.test, self.nodes[condition.value].value.imm(), &params)
    }

    /// Computes every node. If an operand was outside a domain, moves it in and returns false.
    pub fn evaluate(&mut self) -> bool {
        let mut in_domain = true;
        for at in 0..self.nodes.len() {
            let Node { source, ref args, value, memory } = self.nodes[at];
            let mut values: Vec<Datum> = args.iter().map(|&arg| self.nodes[arg].value).collect();
            if let Source::Branch { when } = source {
                let taken = values.first().is_none_or(|condition| condition.is_on(0) == when);
                self.nodes[at].value = Datum::scalar(Type::BOOL, taken.into());
            }
            let Source::Op(op) = source else { continue };
            constrain(op, value.ty(), &mut values);
            for (position, allowed) in values.iter().enumerate() {
                let arg = self.nodes[at].args[position];
                if allowed.bytes() != self.nodes[arg].value.bytes() {
                    in_domain = false;
                    self.force(arg, *allowed);
                }
            }
            let select = |mask, on, off| evaluate(Op::Select, value.ty(), 0, &[mask, on, off]);
            let result = match (op, memory) {
                (Op::LoadMasked, Some(old)) => select(values[1], old, Datum::from_bytes(old.ty(), &[])),
                (Op::StoreMasked, Some(old)) => select(values[2], values[1], old),
                (Op::Store, _) => Some(values[1]),
                (_, Some(old)) => Some(old),
                (_, None) => evaluate(op, value.ty(), 0, &values),
            };
            self.nodes[at].value = result.unwrap_or(value);
        }
        in_domain
    }

    fn force(&mut self, at: usize, value: Datum) {
        let node = &mut self.nodes[at];
        match node.source {
            Source::Free => node.value = value,
            Source::Op(Op::Load | Op::ReadData) => node.memory = Some(value),
            Source::Op(Op::Splat) => {
                let lane = node.args[0];
                self.force(lane, Datum::scalar(value.ty().lane(), value.lane(0)));
            }
            _ => {}
        }
    }
}

fn passes(tables: &Tables<'_>, test: Test, value: i64, params: &[i64]) -> bool {
    match test {
        Test::None => true,
        Test::Range(first) => (tables.values[first as usize]..=tables.values[first as usize + 1]).contains(&value),
        Test::OneOf(values) => values.of(tables.values).contains(&value),
        Test::Rust(predicate) => tables.predicates.get(predicate as usize).is_none_or(|holds| holds(value, params)),
    }
}

struct Deriver<'a> {
    grammar: &'a Grammar,
    flags: &'a Registers,
    style: Style,
    rng: &'a mut Rng,
    tree: Tree,
}

/// One rule's pattern, while it is being derived.
struct Match {
    rest: std::slice::Iter<'static, Pattern>,
    params: Vec<Bound>,
    param_nodes: Vec<usize>,
    /// The first operator without operands, whose value the rule's test sees.
    constant: Option<usize>,
    depth: u32,
}

impl Deriver<'_> {
    fn push(&mut self, source: Source, args: Vec<usize>, value: Datum, memory: Option<Datum>) -> usize {
        self.tree.nodes.push(Node { source, args, value, memory });
        self.tree.nodes.len() - 1
    }

    fn free(&mut self, ty: Type) -> usize {
        let value = sample::datum(ty, self.style, self.rng);
        self.push(Source::Free, Vec::new(), value, None)
    }

    /// The root of a rule's pattern, its parameters, and the node that its test sees.
    fn rule(&mut self, id: RuleId, depth: u32) -> Result<(usize, Vec<Bound>, usize), Skip> {
        let tables = self.grammar.tables;
        let count = tables.params_of(id).len();
        let (params, param_nodes) = (vec![Bound::None; count], vec![0; count]);
        let mut matched = Match { rest: tables.pattern_of(id).iter(), params, param_nodes, constant: None, depth };
        let root = self.element(&mut matched)?;
        let (test, value) = (tables.rule(id).test, matched.constant.unwrap_or(root));
        if test != Test::None {
            self.aim(value, test, count);
            self.tree.conditions.push(Condition { test, value, params: matched.params.clone() });
        }
        Ok((root, matched.params, value))
    }

    /// Draws a constant again, with a good chance of passing its test.
    fn aim(&mut self, node: usize, test: Test, param_count: usize) {
        let (tables, ty) = (self.grammar.tables, self.tree.nodes[node].value.ty());
        if self.tree.nodes[node].source != Source::Free || ty.is_vector() {
            return;
        }
        let params = vec![0; param_count];
        let mut draws = std::iter::repeat_with(|| match test {
            Test::Range(at) => sample::within(tables.values[at as usize], tables.values[at as usize + 1], self.rng),
            Test::OneOf(values) => self.rng.choice(values.of(tables.values)).copied().unwrap_or(0),
            _ => sample::datum(ty, Style::Mixed, self.rng).imm(),
        });
        let passing = |&value: &i64| param_count > 0 || passes(tables, test, ty.wrap(value), &params);
        if let Some(value) = draws.by_ref().take(200).find(passing) {
            self.tree.nodes[node].value = Datum::scalar(ty, value);
        }
    }

    fn element(&mut self, matched: &mut Match) -> Result<usize, Skip> {
        match *matched.rest.next().ok_or(Skip::NoInput)? {
            Pattern::Same(param) => Ok(matched.param_nodes[usize::from(param)]),
            Pattern::Constant(_, ty, value) => {
                let node = self.push(Source::Fixed, Vec::new(), Datum::scalar(type_of(ty), value), None);
                matched.constant.get_or_insert(node);
                Ok(node)
            }
            Pattern::Operand(operand, param) => {
                let (node, bound) = self.operand(operand, matched.depth)?;
                (matched.params[usize::from(param)], matched.param_nodes[usize::from(param)]) = (bound, node);
                Ok(node)
            }
            Pattern::Op(op, ty) => {
                let arity = self.grammar.tables.operators[op.index()].arity;
                let args = (0..arity).map(|_| self.element(matched)).collect::<Result<_, _>>()?;
                let node = self.operator(op, type_of(ty), args)?;
                if arity == 0 {
                    matched.constant.get_or_insert(node);
                }
                Ok(node)
            }
        }
    }

    fn operator(&mut self, id: OpId, ty: Type, args: Vec<usize>) -> Result<usize, Skip> {
        let name = self.grammar.tables.operators[id.index()].name;
        let source = match (Op::ALL.get(id.index()), name) {
            (Some(Op::Const | Op::Literal), _) => return Ok(self.free(ty)),
            (Some(Op::Data), _) => Source::Data,
            (Some(Op::Argument | Op::Length | Op::Param), _) => return Err(Skip::NoMeaning(name)),
            (Some(&op), _) => Source::Op(op),
            (None, "Copy") => Source::Op(Op::Bitcast),
            (None, "Spill") => Source::Op(Op::Store),
            (None, "Reload") => Source::Op(Op::Load),
            (None, "MoveStack") => Source::Op(Op::Add),
            (None, "AlignStack") => Source::Op(Op::And),
            (None, "Branch" | "Goto") => Source::Branch { when: true },
            (None, "BranchUnless") => Source::Branch { when: false },
            (None, _) => return Err(Skip::NoMeaning(name)),
        };
        let accessed = match source {
            Source::Op(Op::Store | Op::StoreMasked) => Some(self.tree.nodes[args[1]].value.ty()),
            Source::Op(Op::Load | Op::LoadMasked | Op::ReadData) => Some(ty),
            _ => None,
        };
        // Accesses through one address see the same memory.
        let earlier = self.tree.nodes.iter().find(|node| node.memory.is_some() && node.args.first() == args.first());
        let earlier = earlier.and_then(|node| node.memory);
        let memory = accessed.map(|ty| match earlier {
            Some(earlier) => Datum::from_bytes(ty, earlier.bytes()),
            None => sample::datum(ty, self.style, self.rng),
        });
        Ok(self.push(source, args, Datum::from_bytes(accessed.unwrap_or(ty), &[]), memory))
    }

    fn operand(&mut self, id: OperandId, depth: u32) -> Result<(usize, Bound), Skip> {
        let tables = self.grammar.tables;
        let operand = tables.operand(id);
        match operand.kind {
            OperandKind::Register(_) if type_of(operand.ty) == Type::VOID => return Err(Skip::NoMeaning(operand.name)),
            OperandKind::Register(_) => {
                let node = self.free(type_of(operand.ty));
                return Ok((node, Bound::Register(node)));
            }
            OperandKind::Flags => {
                let holds = self.flags.condition(operand.name).ok_or(Skip::NoMeaning(operand.name))?;
                return Ok((
                    self.push(Source::Fixed, Vec::new(), Datum::scalar(Type::BOOL, holds.into()), None),
                    Bound::None,
                ));
            }
            _ => {}
        }
        let producers = self.grammar.producers.get(&(operand.ty, operand.slot)).filter(|_| depth < MAX_DEPTH);
        let &rule = producers.and_then(|rules| self.rng.choice(rules)).ok_or(Skip::NoInput)?;
        let (node, params, constant) = self.rule(rule, depth + 1)?;
        let first = tables.pattern_of(rule).iter().find_map(|element| match *element {
            Pattern::Operand(_, param) => Some(params[usize::from(param)]),
            _ => None,
        });
        let bound = match (tables.rule(rule).action, operand.kind) {
            (Action::Address(row), _) => {
                let parts = address(tables.addresses[usize::from(row)], &params);
                self.tree.bases.extend(parts.base.map(|base| (node, base)));
                Bound::Address(parts)
            }
            (_, OperandKind::Pool) => Bound::Pool(node),
            _ => first.unwrap_or(Bound::Immediate(constant)),
        };
        Ok((node, bound))
    }
}

fn address([base, index, scale, displacement]: [Part; 4], params: &[Bound]) -> Parts {
    let bound = |part| if let Part::Param(param) = part { params[usize::from(param)] } else { Bound::None };
    let register = |part| if let Bound::Register(node) = bound(part) { Some(node) } else { None };
    let number = |part, inner: Number| match (part, bound(part)) {
        (Part::Fixed(value), _) => Number(inner.0, inner.1 + i64::from(value)),
        (_, Bound::Immediate(node)) => Number(Some(node), inner.1),
        _ => inner,
    };
    let inner = if let Bound::Address(inner) = bound(base) { inner } else { Parts::default() };
    Parts {
        base: register(base).or(inner.base),
        index: register(index).or(inner.index),
        scale: number(scale, inner.scale),
        displacement: number(displacement, inner.displacement),
    }
}
