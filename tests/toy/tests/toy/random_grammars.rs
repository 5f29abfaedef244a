//! The matcher on grammars that nobody would write: chain cycles, free rules, deep commutative patterns.

use crate::brute_force::Search;
use adlc_runtime::*;
use fastrand::Rng;

const OPERATORS: [(&str, u8, bool); 5] =
    [("Const", 0, false), ("Neg", 1, false), ("Add", 2, true), ("Sub", 2, false), ("MulAdd", 3, true)];
const TY: TypeId = TypeId(0);
/// Operand 0 is a register, and the others are in the flags, so that every rule is an instruction.
const OPERANDS: u16 = 4;

fn pattern(rng: &mut Rng, depth: u32, spec: &mut RuleSpec) {
    if depth == 0 || !spec.pattern.is_empty() && rng.u8(..4) > 0 {
        if spec.params.len() > 1 && rng.u8(..8) == 0 {
            let param = rng.usize(1..spec.params.len());
            return spec.pattern.push(Pattern::Operand(spec.params[param].0, param as u8));
        }
        let operand = OperandId(if depth > 0 && rng.bool() { 0 } else { rng.u16(..OPERANDS) });
        spec.pattern.push(Pattern::Operand(operand, spec.params.len() as u8));
        return spec.params.push(Param(operand, Role::Input));
    }
    let op = OpId(rng.u16(..OPERATORS.len() as u16));
    let is_literal = op.0 == 0 && rng.bool();
    spec.pattern.push(if is_literal { Pattern::Constant(op, TY, rng.i64(0..3)) } else { Pattern::Op(op, TY) });
    (0..OPERATORS[op.index()].1).for_each(|_| pattern(rng, depth - 1, spec));
}

/// Rules with up to `most_tested` elements in their pattern may have a test.
fn grammar(rng: &mut Rng, most_tested: usize) -> TableBuilder<'static> {
    let mut builder = TableBuilder::default();
    builder.types.push(TypeInfo { name: "word", bits: 32 });
    builder.features = vec!["A", "B"];
    let operator = |(name, arity, commutative)| Operator { name, arity, commutative, constant_operands: 0 };
    builder.operators.extend(OPERATORS.map(operator));
    let class = builder.class("all", &[]);
    for number in 0..OPERANDS {
        builder.operand("x", TY, if number == 0 { OperandKind::Register(class) } else { OperandKind::Flags }).unwrap();
    }
    for _ in 0..rng.usize(15..45) {
        let result = OperandId(rng.u16(..OPERANDS));
        let form = |rng: &mut Rng| {
            let needs = Needs { required: Features(rng.u128(..2)), forbidden: Features(2 * rng.u128(..2)) };
            FormSpec { needs, instructions: 1, ..FormSpec::default() }
        };
        let mut spec = RuleSpec {
            result: Some(result),
            params: vec![Param(result, Role::Result)],
            cost: rng.u32(..6),
            action: ActionSpec::Emit(vec![form(rng), form(rng), form(rng)]),
            ..RuleSpec::default()
        };
        let depth = [0, 1, 1, 2, 2][rng.usize(..5)];
        pattern(rng, depth, &mut spec);
        if spec.pattern.len() <= most_tested && rng.u8(..4) == 0 {
            spec.test = TestSpec::Range(0, 1);
        }
        builder.rule(spec).unwrap();
    }
    builder
}

/// Nodes, each with how it folds.
struct Graph(Vec<(Node, Fold)>);

impl Ir for Graph {
    fn node(&self, id: NodeId) -> Node {
        self.0[id.index()].0
    }

    fn fold(&self, _: NodeId, operand: NodeId) -> Fold {
        self.0[operand.index()].1
    }
}

impl Graph {
    fn grow(&mut self, rng: &mut Rng, depth: u32) -> NodeId {
        let shared = (0..self.0.len()).rfind(|&id| self.0[id].1 != Fold::Owned);
        if let Some(id) = shared.filter(|_| rng.u8(..5) == 0) {
            return NodeId(id as u32);
        }
        let op = OpId(if depth == 0 { 0 } else { rng.u16(..OPERATORS.len() as u16) });
        let args: Vec<_> = (0..OPERATORS[op.index()].1).map(|_| self.grow(rng, depth - 1)).collect();
        let fold = [Fold::Register, Fold::Shared(rng.u16(..3)), Fold::Owned, Fold::Owned, Fold::Owned][rng.usize(..5)];
        self.0.push((Node::new(op, TY, &args, rng.i64(0..3)), fold));
        NodeId(self.0.len() as u32 - 1)
    }
}

#[test]
fn the_cover_is_the_cheapest_in_any_grammar() {
    let (mut rng, mut selector, mut covered) = (Rng::with_seed(2), Selector::default(), 0);
    for _ in 0..250 {
        let mut builder = grammar(&mut rng, 1);
        let tables = builder.finish();
        selector.forget_tables();
        for trial in 0..8 {
            let (matcher, mut graph) = (Matcher::new(&tables, Features(trial / 2)), Graph(Vec::new()));
            let root = graph.grow(&mut rng, 2);
            let mut selection = Selection::default();
            selector.reset();
            let cost = selector.select_tree(matcher, &graph, root, &mut selection).ok();
            let explanation = matcher.explain(&graph, root);
            assert_eq!(cost, Search { matcher, ir: &graph }.cheapest(root), "{explanation}");
            assert_eq!(cost, explanation.cost);
            if let Some(cost) = cost.filter(|_| graph.0.iter().all(|node| !matches!(node.1, Fold::Shared(_)))) {
                assert_eq!(cost, selection.instructions.iter().map(|done| tables.rule(done.rule).cost).sum());
            }
            covered += usize::from(cost.is_some());
        }
    }
    assert!(covered > 500, "only {covered} trees had a cover");
}

#[test]
fn states_that_other_trees_have_made_give_the_cheapest_cover() {
    let (mut rng, mut covered) = (Rng::with_seed(3), 0);
    for _ in 0..20 {
        let mut builder = grammar(&mut rng, 1);
        let tables = builder.finish();
        let (matcher, mut veteran) = (Matcher::new(&tables, Features(1)), Selector::default());
        for _ in 0..100 {
            let mut graph = Graph(Vec::new());
            let root = graph.grow(&mut rng, 2);
            veteran.reset();
            let cost = veteran.cost(matcher, &graph, root);
            assert_eq!(cost, Search { matcher, ir: &graph }.cheapest(root));
            covered += usize::from(cost.is_some());
        }
    }
    assert!(covered > 500, "only {covered} trees had a cover");
}

#[test]
fn a_selector_that_remembers_shapes_selects_what_a_new_one_does() {
    let mut rng = Rng::with_seed(4);
    for trial in 0..40 {
        let mut builder = grammar(&mut rng, [0, MAX_PATTERN][trial % 2]);
        let tables = builder.finish();
        let (matcher, mut veteran) = (Matcher::new(&tables, Features(1)), Selector::default());
        for trial in 0..40 {
            let mut graph = Graph(Vec::new());
            let root = graph.grow(&mut rng, 1 + trial % 4);
            // Each round makes some operand a copy of itself: the shapes stay, and which nodes are one changes.
            for _ in 0..8 {
                let [old, new] = [&mut veteran, &mut Selector::default()].map(|selector| {
                    let mut selection = Selection::default();
                    selector.reset();
                    (
                        selector.select_tree(matcher, &graph, root, &mut selection),
                        selection.instructions,
                        selection.bindings,
                        selection.inputs,
                    )
                });
                assert_eq!(old, new);
                let (user, position) = (rng.usize(..graph.0.len()), rng.usize(..3));
                let operand = graph.0[user].0.args[position];
                if graph.node(operand).op == OpId(0) {
                    graph.0[user].0.args[position] = NodeId(graph.0.len() as u32);
                    graph.0.push(graph.0[operand.index()]);
                }
            }
        }
    }
}
