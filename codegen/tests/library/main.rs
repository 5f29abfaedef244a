//! Tests of the typed and dynamic builders, and of the examples.
#![cfg(all(target_arch = "x86_64", unix))]

#[allow(dead_code, reason = "its `main` is not called")]
#[path = "../../examples/c_program/main.rs"]
mod c_program;
#[allow(dead_code, reason = "its `main` is not called")]
#[path = "../../examples/columns/main.rs"]
mod columns;
mod dynamic;
mod fuzz;
mod operators;
mod typed;

#[test]
fn the_c_program_calls_the_object_file() {
    let expected =
        "status 0: out[100] = 4000, out[999] = 32767, 180 samples clipped\nstatus 1 with an array that is too short\n";
    assert_eq!(c_program::link_and_run().unwrap(), expected);
}

#[test]
fn the_column_example_agrees_with_plain_rust() {
    let first_line = |term, filter| match columns::report(term, filter, 1) {
        Ok(report) => report.lines().next().unwrap().to_owned(),
        Err(error) => error.to_string(),
    };
    assert_eq!(first_line("2 * -3", "day >= 0"), "sum of 2 * -3 where day >= 0, over 30000 rows: -180000");
    let mixed = first_line("price * (100 - discount) / (day + 1) % 977", "day >= 100 && quantity < 24 || price == 5");
    assert!(mixed.starts_with("sum of "), "{mixed}");
    assert_eq!(first_line("price / discount", "day > 1"), "1:7: division by zero");
    assert_eq!(first_line("price", "day > 1 && 3"), "2:9: And does not apply to bool and i32");
    assert_eq!(first_line("price", "day"), "2:1: a condition must be bool, not i32");
    assert_eq!(first_line("(price", "day"), "expected `)` at character 7 of \"(price\"");
}
