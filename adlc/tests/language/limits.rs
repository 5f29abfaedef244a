//! Descriptions that would explode are refused, with one error.

use std::fmt::Write;

use crate::{accepted, compile, errors, rendered_errors};

fn repeated(count: usize, item: impl Fn(usize) -> String) -> String {
    (0..count).map(item).collect()
}

#[track_caller]
fn too_much(text: &str, message: &str) {
    let compilation = compile(text);
    let found: Vec<_> = errors(&compilation).iter().map(|error| (error.code, error.message.as_str())).collect();
    assert_eq!(found, [("limit-exceeded", message)], "{:.2000}", rendered_errors(&compilation));
}

#[test]
fn exploding_families() {
    let tables = repeated(12, |n| format!("table T{n}(c{n}) %{{ {} %}}", repeated(10, |row| format!("{row};"))));
    let family = (0..12).map(|n| format!("T{n}")).collect::<Vec<_>>().join(", ");
    too_much(
        &format!("{tables} operand c<{family}> %{{ type(i8); match(Const); %}}"),
        "more than 16384 rows in one family",
    );
    too_much(
        &format!("{tables} type t<T0, T1, T2> %{{ bits(8); %}} type u<T0, T1> %{{ bits(8); %}}"),
        "more than 1024 types",
    );
    let wide = format!("operand c<T0, T1, T2, T3> %{{ type(i8); match(Const); values({}); %}}", "1, ".repeat(10_000));
    too_much(&format!("{tables} {wide}"), "more than 268435456 bytes of text once families are expanded");
    let params = repeated(11, |n| format!(", rm<i32> p{n}"));
    let tree = repeated(10, |n| format!("(Sub p{n} ")) + "p10" + &")".repeat(10);
    let forks = format!("instruct op(gpr<i32> dst{params}) %{{ match(Set dst {tree}); ins_encode(op(dst)); %}}");
    too_much(&forks, "more than 1024 combinations of operands in one instruct");
    let constants = repeated(100, |n| format!("operand c{n} %{{ type(i8); match(Const); %}}"));
    too_much(&constants, "more than 96 operands of one type");
}

#[test]
fn deep_definitions() {
    let classes = repeated(5000, |n| format!("opclass c{n}(c{});", n + 1)) + "opclass c5000(gpr<i8>);";
    too_much(&classes, "more than 32 declarations that are each defined by the next");
    let mut doubling = "instruct e0(gpr<i8> d, gpr<i8> a) %{ effect(DEF d, USE a); ins_encode(op(d, a)); %}".to_owned();
    for n in 0..60 {
        let steps = format!("gpr<i8> t; e{n}(t, a); e{n}(d, t);");
        write!(
            doubling,
            "instruct e{}(gpr<i8> d, gpr<i8> a) %{{ effect(DEF d, USE a); expand %{{ {steps} %}} %}}",
            n + 1
        )
        .unwrap();
    }
    too_much(&doubling, "more than 256 instructs in one expansion");
}

#[test]
fn deep_patterns_and_predicates() {
    let neg = |tree: &str, more: &str| {
        format!("instruct op(gpr<i8> d, gpr<i8> a) %{{ match(Set d {tree}); {more} ins_encode(op(d, a)); %}}")
    };
    too_much(
        &neg(&("(Neg ".repeat(40) + "a" + &")".repeat(40)), ""),
        "more than 32 operators and operands in one pattern",
    );
    let features = repeated(8, |n| format!("(has(A{n}) || has(B{n})) && "));
    too_much(&neg("(Neg a)", &format!("predicate({features} has(C));")), "more than 16 ways to meet one predicate");
    too_much(
        &neg("(Neg a)", &format!("predicate({}true);", "!".repeat(3000))),
        "more than 2048 tokens in one statement of Rust",
    );
    too_much(
        &format!("source %{{ const A: u8 = {}1{}; %}}", "(".repeat(50_000), ")".repeat(50_000)),
        "more than 2048 tokens in one statement of Rust",
    );
    let deepest = accepted(&format!("source %{{ const A: u8 = {}1{}; %}}", "(".repeat(2000), ")".repeat(2000)));
    assert!(deepest.rust().unwrap().contains("((1))"));
}
