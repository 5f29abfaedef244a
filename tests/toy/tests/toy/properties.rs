//! Random programs: their covers are the cheapest, their code is right, and the two kinds of cost stay apart.

use crate::brute_force::Search;
use adlc_runtime::*;
use adlc_toy::{Graph, Op, PIPELINES, Program, TABLES, World, compile, matcher};
use fastrand::Rng;

struct Grower {
    rng: Rng,
    graph: Graph,
    words: Vec<NodeId>,
}

impl Grower {
    fn number(&mut self) -> NodeId {
        self.graph.leaf(Op::Number, [0, 1, 2, 3, 7, 8, -128, 128, 4096, i32::MIN][self.rng.usize(..10)])
    }

    fn word(&mut self, depth: u32) -> NodeId {
        let op = [Op::Plus, Op::Plus, Op::Minus, Op::Times, Op::Shift, Op::Choose, Op::Read][self.rng.usize(..7)];
        let operands = match op {
            _ if depth == 0 || self.rng.u8(..6) == 0 => {
                return if self.rng.bool() { self.number() } else { self.words[self.rng.usize(..self.words.len())] };
            }
            Op::Read => vec![self.word(depth - 1)],
            Op::Shift => vec![self.word(depth - 1), self.number()],
            Op::Choose => {
                let (a, b) = (self.word(depth - 1), self.word(depth - 1));
                let less = self.graph.add(Op::Less, &[a, b]);
                if self.rng.bool() { vec![less, a, b] } else { vec![less, self.word(depth - 1), self.word(0)] }
            }
            _ => vec![self.word(depth - 1), self.word(depth - 1)],
        };
        self.words.push(self.graph.add(op, &operands));
        self.words[self.words.len() - 1]
    }
}

/// A graph of some writes, with those writes.
fn random_program(seed: u64, writes: usize) -> (Graph, Vec<NodeId>) {
    let mut graph = Graph::default();
    let words = (0..3).map(|number| graph.leaf(Op::Input, number)).collect();
    let mut grower = Grower { rng: Rng::with_seed(seed), graph, words };
    let write = |_| {
        let operands = [grower.word(2), grower.word(3)];
        grower.graph.add(Op::Write, &operands)
    };
    let roots = (0..writes).map(write).collect();
    (grower.graph, roots)
}

fn assert_right(graph: &Graph, program: &Program<'_>, rng: &mut Rng) {
    let mut expected = World { inputs: vec![rng.i32(..), rng.i32(-4..4), rng.i32(-4..4)], ..World::default() };
    let mut actual = expected.clone();
    let values = graph.evaluate(&mut expected);
    for (register, value) in program.run(&mut actual) {
        assert!(!matches!(register, Reg::Node(node) if values[node.index()] != value), "{register:?} in\n{program}");
    }
    assert_eq!(actual, expected, "{program}");
}

#[test]
fn the_matchers_cost_is_that_of_a_brute_force_search() {
    let (mut selector, mut used) = (Selector::default(), std::collections::BTreeSet::new());
    for seed in 0..600 {
        let ((graph, roots), matcher) = (random_program(seed, 1), matcher(["small", "large"][seed as usize % 2]));
        let mut selection = Selection::default();
        selector.reset();
        let cost = selector.select_tree(matcher, &graph, roots[0], &mut selection).unwrap();
        assert_eq!(
            Some(cost),
            Search { matcher, ir: &graph }.cheapest(roots[0]),
            "{}",
            matcher.explain(&graph, roots[0])
        );
        used.extend(selection.instructions.iter().map(|instruction| TABLES.rule_name(instruction.rule)));
    }
    for name in ["madd", "min", "neg", "scale", "long", "choose", "load"] {
        assert!(used.contains(name), "no tree used `{name}`");
    }
}

#[test]
fn with_any_latencies_the_rules_and_the_results_are_the_same() {
    let (mut rng, mut reordered) = (Rng::with_seed(3), 0);
    for seed in 0..200 {
        let (graph, roots) = random_program(seed, 4);
        let unscheduled = compile(matcher("large"), &graph, &roots).unwrap();
        assert_right(&graph, &unscheduled, &mut rng);

        let relabel = |class: &PipeClass<'static>| PipeClass { latency: Latency::new(rng.u32(..32)), ..*class };
        let classes: Vec<_> = PIPELINES[0].classes.iter().map(relabel).collect();
        let mut scheduled = unscheduled.clone();
        scheduled.schedule(&Pipeline { classes: &classes, ..PIPELINES[0] });
        assert_right(&graph, &scheduled, &mut rng);

        let [mut before, mut after] = [&unscheduled, &scheduled].map(|program| program.selection.instructions.clone());
        reordered += usize::from(before != after);
        [&mut before, &mut after].into_iter().for_each(|list| list.sort_by_key(|instruction| instruction.bindings.0));
        assert_eq!(before, after);
    }
    assert!(reordered > 80, "only {reordered} programs were reordered");
}

#[test]
fn a_cost_changes_the_selection() {
    let mut graph = Graph::default();
    let operands = [graph.leaf(Op::Input, 0), graph.leaf(Op::Number, 7)];
    let product = graph.add(Op::Times, &operands);
    let with_multiplication_at = |cost| {
        let recost = |(id, rule): (u32, &Rule)| {
            if TABLES.rule_name(RuleId(id)) == "mul" { Rule { cost, ..*rule } } else { *rule }
        };
        let rules: Vec<Rule> = (0..).zip(TABLES.rules).map(recost).collect();
        compile(Matcher::new(&Tables { rules: &rules, ..TABLES }, Features::NONE), &graph, &[product])
            .unwrap()
            .to_string()
    };
    assert_eq!(with_multiplication_at(8), "sll t0, v0, 3\nsub v2, t0, v0\n");
    assert_eq!(with_multiplication_at(1), "li v1, 7\nmul v2, v0, v1\n");
}

#[test]
fn the_schedule_hides_a_multiplications_latency() {
    let mut graph = Graph::default();
    let [a, b] = [graph.leaf(Op::Input, 0), graph.leaf(Op::Input, 1)];
    let difference = graph.add(Op::Minus, &[a, b]);
    let product = graph.add(Op::Times, &[a, b]);
    let root = graph.add(Op::Minus, &[difference, product]);
    let mut program = compile(matcher("small"), &graph, &[root]).unwrap();
    assert_eq!(program.schedule(&PIPELINES[0]), 7);
    assert_eq!(program.to_string(), "mul v3, v0, v1\nsub v2, v0, v1\nsub v4, v2, v3\n");
}
