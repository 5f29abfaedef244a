//! Runs the built-in rules, and shows that planted mistakes are caught.

use std::collections::HashMap;

use adlc_arch::encoding::{Encodings, Shape, Step};
use adlc_arch::{Cpu, DESCRIPTION, Description, Level};
use adlc_runtime::{Action, Argument, Form, RuleId, Span, Step as Line, Tables};

use super::{Report, RuleTest, Skip};

#[test]
fn every_built_in_rule_is_right() {
    assert_all_right(&RuleTest::new(&DESCRIPTION).trials(8).run());
}

#[test]
fn the_oldest_cpu_runs_its_own_forms_and_decodes_the_rest() {
    assert_all_right(&RuleTest::new(&DESCRIPTION).cpu(Cpu::at(Level::V2)).trials(1).run());
}

fn assert_all_right(report: &Report) {
    println!("{report}");
    assert!(report.failures.is_empty(), "{report}");
    assert!(report.passed > 1000, "{report}");
    for skipped in &report.skipped {
        // These four only make sense in a frame, where every compiled function tests them.
        let frame = matches!(skipped.reason, Skip::NoMeaning("Push" | "Pop" | "Ret" | "ZeroUpper"));
        assert!(frame || matches!(skipped.reason, Skip::Features(_)), "{}: {}", skipped.rule, skipped.reason);
    }
}

#[test]
fn forms_that_the_cpu_lacks_are_skipped() {
    let report = RuleTest::new(&DESCRIPTION).name("copyVector<256>").cpu(Cpu::at(Level::V2)).run();
    let reasons: Vec<_> = report.skipped.iter().map(|skipped| skipped.reason.to_string()).collect();
    assert_eq!((report.passed, reasons.len(), reasons[1].as_str()), (0, 2, "this CPU lacks AVX"));
}

/// Tests the rules of one name after a change to every step and every form.
fn with_mistake(name: &str, step: impl Fn(&mut Step, &mut Shape), form: impl Fn(&mut Form)) -> Report {
    let (mut steps, mut shapes) = (DESCRIPTION.encodings.steps.to_vec(), Vec::new());
    for planted in &mut steps {
        let mut shape = DESCRIPTION.encodings.shapes[usize::from(planted.2)];
        step(planted, &mut shape);
        planted.2 = u16::try_from(shapes.len()).unwrap();
        shapes.push(shape);
    }
    let mut forms = DESCRIPTION.tables.forms.to_vec();
    forms.iter_mut().for_each(form);
    let encodings = Encodings { steps: steps.leak(), shapes: shapes.leak(), ..*DESCRIPTION.encodings };
    let tables = Box::leak(Box::new(Tables { forms: forms.leak(), ..*DESCRIPTION.tables }));
    let description = Description { tables, encodings: Box::leak(Box::new(encodings)), ..DESCRIPTION };
    RuleTest::new(Box::leak(Box::new(description))).name(name).run()
}

fn named(name: &str) -> RuleId {
    (0..).map(RuleId).find(|&rule| DESCRIPTION.tables.rule_name(rule) == name).unwrap()
}

/// Tests a rule whose forms have the opcodes of another's.
fn with_opcodes_of(name: &str, other: &str) -> Report {
    let opcodes = |name| {
        let forms = super::forms_of(DESCRIPTION.tables, named(name)).into_iter().flatten();
        forms.map(|form| DESCRIPTION.encodings.steps[DESCRIPTION.tables.form(form).encoding as usize].0)
    };
    let swaps: HashMap<_, _> = opcodes(name).zip(opcodes(other)).collect();
    with_mistake(name, |step, _| step.0 = *swaps.get(&step.0).unwrap_or(&step.0), |_| {})
}

#[track_caller]
fn assert_caught(report: &Report, message: &str) {
    assert!(report.failures.first().is_some_and(|failure| failure.message.contains(message)), "{report}");
}

#[test]
fn a_wrong_opcode_is_caught() {
    let report = with_opcodes_of("varithmetic<Sub,i16,128>", "varithmetic<SubSat,i16,128>");
    assert_caught(&report, "wrong result\nexpected v<i16,");
}

#[test]
fn swapped_operands_are_caught() {
    assert_caught(&with_mistake("compareFloats<Lt,f32>", |_, shape| swap_registers(shape), |_| {}), "wrong result");
}

fn swap_registers(Shape(args, _): &mut Shape) {
    if args[..2].iter().all(|arg| matches!(arg, adlc_arch::encoding::Arg::Register(..))) {
        args.swap(0, 1);
    }
}

#[test]
fn undeclared_clobbers_are_caught() {
    let report = with_mistake("negate<i32>", |_, _| {}, |form| form.writes_flags = false);
    assert_caught(&report, "it changes the flags, which it does not declare");
    let report = with_mistake("multiplyHigh<MulHigh,i64>", |_, _| {}, |form| form.clobbers.1 = 0);
    assert_caught(&report, "it changes general register 0, which it does not declare");
}

#[test]
fn a_store_that_is_too_wide_is_caught() {
    let report = with_opcodes_of("storeFloat<f32>", "storeFloat<f64>");
    assert_caught(&report, "it writes memory that its pattern does not");
}

#[test]
fn a_mask_that_the_encoder_drops_is_caught() {
    let mask = |_: &mut Step, shape: &mut Shape| shape.1 = adlc_arch::encoding::Masking::Merge(0);
    assert_caught(&with_mistake("copyMask", mask, |_| {}), "was encoded, but");
}

/// Tests `a - b` as an `expand`: negate one parameter into the result, then add the other.
fn subtraction_by_negating(negated: u8, added: u8) -> Report {
    let built_in = DESCRIPTION.tables;
    let steps = vec![Line(named("negate<i32>"), Span(0, 2)), Line(named("add<i32>"), Span(2, 3))];
    let arguments = [0, negated, 0, 0, added].map(Argument::Param).to_vec();
    let mut rules = built_in.rules.to_vec();
    rules[named("subtract<i32>").index()].action = Action::Expand(Span(0, 2));
    let tables = Tables { rules: rules.leak(), steps: steps.leak(), arguments: arguments.leak(), ..*built_in };
    let description = Description { tables: Box::leak(Box::new(tables)), ..DESCRIPTION };
    RuleTest::new(Box::leak(Box::new(description))).name("subtract<i32>").run()
}

#[test]
fn an_expansion_is_run_step_by_step() {
    let report = subtraction_by_negating(2, 1);
    assert!(report.failures.is_empty() && report.skipped.is_empty(), "{report}");
    assert_caught(&subtraction_by_negating(1, 2), "wrong result");
}
