//! Which instructions are selected, and why.

use adlc_runtime::*;
use adlc_toy::{Graph, Op, PIPELINES, TABLES, compile, matcher};

/// Builds a graph over inputs `v0` and `v1`, and prints the instructions for its root.
fn listing(build: impl FnOnce(&mut Graph, NodeId, NodeId) -> NodeId) -> String {
    let (graph, root) = graph(build);
    compile(matcher("small"), &graph, &[root]).unwrap().to_string()
}

fn graph(build: impl FnOnce(&mut Graph, NodeId, NodeId) -> NodeId) -> (Graph, NodeId) {
    let mut graph = Graph::default();
    let [a, b] = [graph.leaf(Op::Input, 0), graph.leaf(Op::Input, 1)];
    let root = build(&mut graph, a, b);
    (graph, root)
}

fn with_number(graph: &mut Graph, op: Op, a: NodeId, value: i32) -> NodeId {
    let number = graph.leaf(Op::Number, value);
    graph.add(op, &[a, number])
}

#[test]
fn a_constant_is_an_immediate_only_within_its_range() {
    assert_eq!(listing(|g, a, _| with_number(g, Op::Plus, a, 127)), "add v3, v0, 127\n");
    assert_eq!(listing(|g, a, _| with_number(g, Op::Plus, a, 128)), "li v2, 128\nadd v3, v0, v2\n");
}

#[test]
fn a_rust_predicate_and_an_expansion_beat_a_multiplication() {
    assert_eq!(listing(|g, a, _| with_number(g, Op::Times, a, 1024)), "sll v3, v0, 10\n");
    assert_eq!(listing(|g, a, _| with_number(g, Op::Times, a, 7)), "sll t0, v0, 3\nsub v3, t0, v0\n");
    assert_eq!(listing(|g, a, _| with_number(g, Op::Times, a, 6)), "li v2, 6\nmul v3, v0, v2\n");
}

#[test]
fn an_address_matches_with_its_operands_either_way() {
    let read = |swap: bool| {
        listing(|g, a, b| {
            let scaled = with_number(g, Op::Shift, b, 2);
            let address = g.add(Op::Plus, &if swap { [scaled, a] } else { [a, scaled] });
            g.add(Op::Read, &[address])
        })
    };
    assert_eq!([read(false), read(true)], ["ld v5, [v0 + v1 << 2]\n"; 2]);
}

#[test]
fn a_repeated_operand_must_be_one_node() {
    let choose = |swap: bool| {
        listing(|g, a, b| {
            let less = g.add(Op::Less, &[a, b]);
            g.add(Op::Choose, &if swap { [less, b, a] } else { [less, a, b] })
        })
    };
    assert_eq!([choose(false), choose(true)], ["min v3, v0, v1\n", "cmp v0, v1\nsellt v3, v1, v0\n"]);
}

#[test]
fn a_shared_condition_goes_through_a_register_by_chain_rules() {
    let code = listing(|g, a, b| {
        let less = g.add(Op::Less, &[a, b]);
        let first = g.add(Op::Choose, &[less, b, a]);
        g.add(Op::Choose, &[less, first, a])
    });
    assert_eq!(code, "cmp v0, v1\nsetlt v2\ncmp 0, v2\nsellt v3, v1, v0\ncmp 0, v2\nsellt v4, v3, v0\n");
}

#[test]
fn the_cost_and_timing_of_an_operator_come_from_its_rules() {
    let (rules, [void, word, cond]) = (matcher("small"), [0, 1, 2].map(TypeId));
    let cache = QueryCache::new(rules);
    let cost = |op: Op, ty, operands: &[TypeId]| {
        let cost = rules.cost(OpId(op.id()), ty, operands);
        assert_eq!([(); 2].map(|()| cache.cost(OpId(op.id()), ty, operands)), [cost; 2]);
        cost
    };
    assert_eq!(cost(Op::Times, word, &[word, word]), Some(8));
    assert_eq!(cost(Op::Shift, word, &[word, word]), Some(2), "a `const` operand is an immediate");
    assert_eq!(cost(Op::Less, cond, &[word, word]), Some(4), "a comparison, and a chain rule to a register");
    assert_eq!(cost(Op::Choose, word, &[cond, word, word]), Some(4));
    assert_eq!(cost(Op::Write, void, &[word, word]), Some(3));
    assert_eq!(cost(Op::Plus, word, &[word, cond]), None);
    assert_eq!(cost(Op::Input, word, &[]), None);
    let latency =
        |op: Op, operands: &[TypeId]| rules.timing(&PIPELINES[0], OpId(op.id()), word, operands).map(|t| t.latency);
    assert_eq!([latency(Op::Times, &[word, word]), latency(Op::Read, &[word])], [Some(6), Some(3)]);
}

#[test]
fn an_explanation_gives_each_rivals_cost_or_its_reason() {
    let (graph, root) = graph(|g, a, b| {
        let product = with_number(g, Op::Times, b, 8);
        g.add(Op::Plus, &[a, product])
    });
    let explanation = matcher("small").explain(&graph, root);
    let verdicts = |contest: usize, name: &str| -> Vec<Verdict> {
        let rivals = explanation.contests[contest].rivals.iter().filter(|rival| TABLES.rule_name(rival.rule) == name);
        rivals.map(|rival| rival.verdict.clone()).collect()
    };
    assert_eq!(verdicts(0, "add"), [Verdict::Chosen(4), Verdict::Fails("needs imm8, found Times<word>".into())]);
    assert_eq!(verdicts(0, "madd"), [Verdict::Unavailable("needs FUSED".into())]);
    assert_eq!(verdicts(1, "mul"), [Verdict::Matches(10)]);
    assert_eq!(verdicts(1, "times7"), [Verdict::Fails("needs 7, found Number<word> 8".into())]);
    assert!(
        explanation
            .to_string()
            .starts_with("total cost 4\n\nPlus(word, word) -> word\n  wins     4  add (Plus reg reg)")
    );
}

#[test]
fn a_node_without_a_rule_is_named() {
    let (graph, root) = graph(|g, a, b| {
        let shift = g.add(Op::Shift, &[a, b]);
        g.add(Op::Minus, &[a, shift])
    });
    let error = compile(matcher("large"), &graph, &[root]).unwrap_err();
    assert_eq!(
        (error.node, error.to_string()),
        (NodeId(2), "no rule for Shift(word, word) -> word on this CPU".into())
    );
}

#[test]
fn a_long_chain_needs_no_stack() {
    let (graph, root) = graph(|g, a, b| (0..100_000).fold(a, |sum, _| g.add(Op::Minus, &[sum, b])));
    let mut selection = Selection::default();
    assert_eq!(Selector::default().select_tree(matcher("small"), &graph, root, &mut selection), Ok(200_000));
    assert!(selection.instructions.iter().map(|instruction| instruction.node.0).eq(2..100_002));
}

#[test]
fn a_crowded_cache_tells_its_questions_apart() {
    let (cache, word) = (QueryCache::new(matcher("small")), TypeId(1));
    for absent in 3..5000 {
        assert_eq!(cache.cost(OpId(Op::Plus.id()), word, &[word, TypeId(absent)]), None);
    }
    assert_eq!(cache.cost(OpId(Op::Plus.id()), word, &[word, word]), Some(2));
}

#[test]
fn a_cache_times_an_operator_in_each_pipeline() {
    let (rules, times, word) = (matcher("small"), OpId(Op::Times.id()), TypeId(1));
    let instant = adlc_runtime::Pipeline { classes: &[], ..PIPELINES[0] };
    let cache = QueryCache::new(rules);
    let latency = |pipeline| cache.timing(pipeline, times, word, &[word; 2]).map(|timing| timing.latency);
    assert_eq!([&PIPELINES[0], &instant, &PIPELINES[0]].map(latency), [Some(6), Some(0), Some(6)]);
}

#[test]
fn trees_of_one_shape_differ_by_which_nodes_are_one() {
    let mut graph = Graph::default();
    let [a, b] = [graph.leaf(Op::Input, 0), graph.leaf(Op::Input, 1)];
    let roots = [[a, b], [b, a], [a, b], [b, a]].map(|[then, otherwise]| {
        let less = graph.add(Op::Less, &[a, b]);
        graph.add(Op::Choose, &[less, then, otherwise])
    });
    let mut selector = Selector::default();
    assert_eq!(roots.map(|root| selector.cost(matcher("small"), &graph, root).unwrap()), [3, 4, 3, 4]);
}
