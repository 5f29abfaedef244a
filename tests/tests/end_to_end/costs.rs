//! The two costs stay apart: `ins_cost` decides which rules are selected, and latencies only their order.

use adlc_arch::{Cpu, DESCRIPTION, Description, Level, Target};
use adlc_codegen::{Compiler, Line, Options, loops};
use adlc_ir::Function;
use adlc_java::Program;
use adlc_runtime::{Latency, PipeClass, Pipeline, Rule, RuleId, Tables};
use adlc_tests::cases::assorted;
use adlc_tests::generator;
use fastrand::Rng;
use vloop::{Floats, Native, Reference};

/// The built-in rules, with a tuning in which every latency is random.
fn with_random_latencies(rng: &mut Rng) -> &'static Description {
    let generic = DESCRIPTION.pipelines[0];
    let random = |class: &PipeClass<'static>| PipeClass { latency: Latency::new(rng.u32(..=Latency::MAX)), ..*class };
    let classes = generic.classes.iter().map(random).collect::<Vec<_>>().leak();
    let pipelines = vec![Pipeline { classes, wide_classes: &[], ..generic }].leak();
    Box::leak(Box::new(Description { pipelines, ..DESCRIPTION }))
}

/// The rules of a function's instructions, in order, without the moves and jumps that allocation and layout add.
fn rules(target: Target, function: &Function, schedule: bool) -> Vec<String> {
    let options = Options { improve_loops: false, listing: true, schedule, ..Options::default() };
    let listing = Compiler::new(target).compile(function.clone(), &options).unwrap().listing.unwrap();
    let tables = DESCRIPTION.tables;
    let is_glue = |name: &str| {
        let mut named = (0..tables.rules.len() as u32).map(RuleId).filter(|&id| tables.rule_name(id) == name);
        named.all(|id| tables.rule_position(id).0.ends_with("control.ad"))
    };
    let selected = |line| match line {
        Line::Instruction { rule, pos: Some(_), .. } if !is_glue(&rule) => Some(rule),
        _ => None,
    };
    listing.lines.into_iter().filter_map(selected).collect()
}

#[test]
fn with_any_latencies_or_no_scheduling_an_ir_selects_the_same_rules() {
    let (mut rng, mut reordered) = (Rng::with_seed(1), 0);
    for seed in 0..12 {
        let (program, cpu) =
            (Program::parse(&generator::class("A", seed..seed + 1)).unwrap(), Cpu::at(Level::ALL[seed as usize % 3]));
        let mut function = program.methods().last().unwrap().lower().unwrap();
        loops::optimize(&mut function, &Target::new(cpu), &Options::default());
        let mut plain = rules(Target::new(cpu), &function, false);
        let mut scheduled = rules(Target::with_description(with_random_latencies(&mut rng), cpu), &function, true);
        reordered += usize::from(plain != scheduled);
        plain.sort();
        scheduled.sort();
        assert_eq!(plain, scheduled, "program {seed}");
    }
    assert!(reordered >= 6, "only {reordered} programs were reordered");
}

#[test]
fn with_any_latencies_the_results_are_the_same() {
    let mut rng = Rng::with_seed(2);
    for (seed, cpu) in (20..44).zip(Cpu::all_on_host().into_iter().cycle()) {
        let program = Program::parse(&generator::class("A", seed..seed + 1)).unwrap();
        let method = program.methods().last().unwrap();
        let target = Target::with_description(with_random_latencies(&mut rng), cpu);
        let code = Native::new(&mut Compiler::new(target), method, &Options::default()).unwrap();
        let function = method.lower().unwrap();
        for case in assorted(&function.signature, seed, 4) {
            let inputs = case.inputs(&function.signature);
            let mut memory: Vec<Vec<u8>> = inputs.buffers.iter().map(|buffer| buffer.bytes.clone()).collect();
            let actual = code.run(&inputs, &mut memory.iter_mut().map(Vec::as_mut_slice).collect::<Vec<_>>());
            let expected = Reference::new(&function).unwrap().run(&inputs, u64::MAX).unwrap();
            assert_eq!(
                actual.difference(&expected, &function.signature, &inputs, Floats::Exact),
                None,
                "program {seed} on {cpu}"
            );
        }
    }
}

#[test]
fn a_cost_changes_the_selection() {
    let program = Program::parse("class A { static int f(int a, int b) { return ~a & b; } }").unwrap();
    let (function, cpu) = (program.methods().next().unwrap().lower().unwrap(), Cpu::at(Level::V3));
    let before = rules(Target::new(cpu), &function, true);
    let tables = DESCRIPTION.tables;
    let dearer = |(id, rule): (u32, &Rule)| Rule {
        cost: rule.cost + if tables.rule_name(RuleId(id)) == before[0] { 1000 } else { 0 },
        ..*rule
    };
    let tables = Box::leak(Box::new(Tables {
        rules: (0..).zip(tables.rules).map(dearer).collect::<Vec<_>>().leak(),
        ..*tables
    }));
    let after = rules(
        Target::with_description(Box::leak(Box::new(Description { tables, ..DESCRIPTION })), cpu),
        &function,
        true,
    );
    assert!(after.len() == before.len() + 1 && !after.contains(&before[0]), "{before:?} became {after:?}");
}
