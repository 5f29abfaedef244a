//! Pipelines: what a tuning resolves to, and each mistake in one.

use adlc::pipeline::{Hold, Tuning};

use crate::{accepted, refused};

fn pipeline(name: &str, body: &str) -> String {
    format!("pipeline {name} %{{ resources(A, B, ANY = A | B); pipe_desc(EX, M, WB); {body} %}}\n")
}

fn class(clauses: &str) -> String {
    pipeline("", &format!("pipe_class slow(reg d, reg a) %{{ {clauses} %}}"))
}

fn tunings(text: &str) -> Vec<Tuning> {
    accepted(text).description().unwrap().pipelines.tunings.clone()
}

fn latencies(figures: &[adlc::pipeline::Figures]) -> Vec<u32> {
    figures.iter().map(|class| class.latency).collect()
}

#[test]
fn a_class_holds_units_from_a_stage_on() {
    let slow = &tunings(&class("fixed_latency(0); ANY : M(3); B : EX;"))[0].classes[0];
    assert_eq!(slow.latency, 0);
    assert_eq!(
        slow.uses,
        [Hold { units: vec![0, 1], first: 1, cycles: 3 }, Hold { units: vec![1], first: 0, cycles: 1 }]
    );
}

#[test]
fn without_a_fixed_latency_the_stages_give_it() {
    assert_eq!(latencies(&tunings(&class("d : WB(write) + 4; a : M(read);"))[0].classes), [5]);
    refused(&class("§d : WB(write) + 30; a : EX(read);"), "latency-overflow", "written 32 cycles after");
}

#[test]
fn a_latency_is_a_whole_number_from_0_to_31() {
    for (latency, code, words) in [
        ("32", "latency-overflow", "for a slower instruction write `fixed_latency(31)`"),
        ("300", "latency-overflow", "the latency is 300 cycles"),
        ("4294967297", "latency-overflow", "the latency is 4294967297 cycles"),
        ("99999999999999999999", "latency-overflow", "the latency is 99999999999999999999 cycles"),
        ("-1", "latency-invalid", "not -1"),
        ("1 - 3", "latency-invalid", "not -2"),
        ("-0.5", "latency-invalid", "not -0.5"),
        ("2 * 1.5", "latency-invalid", "round it up"),
        ("SLOW", "unknown-name", "`SLOW`"),
    ] {
        refused(&class(&format!("fixed_latency(§{latency});")), code, words);
    }
    refused(&class("A : M(§-1);"), "latency-invalid", "the time for which a unit is held");
    refused(&class("A : M(§32);"), "latency-overflow", "`A : M(31);`");
}

#[test]
fn unknown_and_repeated_names_are_refused() {
    refused(&class("§AMY : EX;"), "unknown-name", "did you mean `ANY`?");
    refused(&class("d : §WX(write);"), "unknown-name", "unknown stage `WX`");
    refused(&class("§x : WB(write);"), "unknown-name", "unknown operand `x`");
    refused(&class("§fixed_latancy(3);"), "unknown-clause", "did you mean `fixed_latency`?");
    refused(&pipeline("", "attributes %{ §issue_widht = 2; %}"), "unknown-clause", "did you mean `issue_width`?");
    refused(&pipeline("", "attributes %{ queue_size = §0; %}"), "out-of-range", "from 1 to 65535");
    refused(&pipeline("", "attributes %{ issue_width = §0; %}"), "out-of-range", "from 1 to 255");
    refused("pipeline %{ resources(A, §A); %}", "duplicate-name", "resource `A`");
    refused("pipeline %{ resources(A, B = A | §C); %}", "unknown-name", "unknown resource `C`");
    refused("pipeline %{ pipe_desc(EX, §EX); %}", "duplicate-name", "stage `EX`");
    refused(&pipeline("", "pipe_class a() %{ %} pipe_class §a() %{ %}"), "duplicate-name", "pipe class `a`");
}

#[test]
fn every_tuning_describes_every_class() {
    let full = pipeline("full", "pipe_class fast() %{ %} pipe_class slow() %{ %}");
    let lacking = pipeline("lacking", "pipe_class fast() %{ %}");
    let text = format!("pipe_class fast; pipe_class §slow; {full} {lacking}");
    refused(&text, "pipeline-incomplete", "pipeline `lacking` gives no latency or units for pipe class `slow`");
    let misspelt = pipeline("", "pipe_class §slaw() %{ %}");
    refused(&format!("pipe_class slow; {misspelt}"), "unknown-name", "did you mean `slow`?");
}

#[test]
fn an_extension_adds_a_class_that_is_like_another_except_where_it_says() {
    let described = |name| pipeline(name, "pipe_class old() %{ fixed_latency(3); %}");
    let extension =
        "pipe_class new() %{ like(old); %} pipeline second %{ pipe_class new() %{ fixed_latency(9); A : EX; %} %}";
    let all = tunings(&format!("pipe_class old; {} {} {extension}", described("first"), described("second")));
    assert_eq!(all.iter().map(|tuning| latencies(&tuning.classes)).collect::<Vec<_>>(), [[3, 3], [3, 9]]);
    refused("pipe_class a; pipe_class b() %{ like(§b); %}", "unknown-name", "unknown pipe class `b`");
    refused("pipe_class a() %{ §fixed_latency(1); %}", "unknown-clause", "inside each `pipeline`");
}

#[test]
fn wide_figures_stand_in_for_the_classes_that_they_name() {
    let classes = "pipe_class a() %{ %} pipe_class b() %{ %} pipe_class §w() %{ wide(b); fixed_latency(7); %}";
    let tuning =
        &tunings(&pipeline("", &format!("attributes %{{ wide_bits = 256; %}} {}", classes.replace('§', ""))))[0];
    assert_eq!(
        (tuning.wide_bits, latencies(&tuning.classes), latencies(&tuning.wide_classes)),
        (256, vec![1, 1], vec![1, 7])
    );
    refused(&pipeline("", classes), "missing-clause", "wide_bits");
}
