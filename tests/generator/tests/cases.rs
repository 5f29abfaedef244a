//! Each case under `fail` has its exact errors beside it. `TRYBUILD=overwrite` records them anew.

#[test]
fn mistakes_fail_to_compile_and_the_limits_themselves_do_not() {
    let cases = trybuild::TestCases::new();
    cases.pass("tests/pass/*.rs");
    cases.compile_fail("tests/fail/*.rs");
}
