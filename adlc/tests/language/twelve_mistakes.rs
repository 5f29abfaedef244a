//! Twelve common mistakes, on which HotSpot's adlc is silent, crashes, or reports errors that are not there.

use adlc::model::Action;
use adlc::x86::X86Backend;

use crate::{compile_with, errors, refused_with, sound};

const SOUND: &str = "
pipeline %{
  resources(ALU);
  pipe_desc(S0, S1);
  pipe_class alu(gpr<i32> dst) %{ fixed_latency(1); dst : S1(write); ALU : S0; %}
%}

instruct add(gpr<i32> dst, gpr<i32> a, gpr<i32> b) %{
  match(Set dst (Add a b));
  ins_encode(add(dst = a, b));
  ins_pipe(alu);
%}

instruct neg(gpr<i32> dst, gpr<i32> x) %{
  match(Set dst (Neg x));
  ins_encode(neg(dst = x));
  ins_pipe(alu);
%}
";

#[track_caller]
fn mistake(right: &str, wrong: &str, code: &str, words: &str) {
    assert!(SOUND.contains(right));
    refused_with(X86Backend::default(), &SOUND.replacen(right, wrong, 1), code, words);
}

#[test]
fn a_latency_of_100() {
    mistake("fixed_latency(1)", "fixed_latency(§100)", "latency-overflow", "100");
}

#[test]
fn a_negative_latency() {
    mistake("fixed_latency(1)", "fixed_latency(§-1)", "latency-invalid", "-1");
}

#[test]
fn a_missing_kill_is_derived() {
    let compilation = sound(compile_with(SOUND, X86Backend::default()));
    let add = compilation.description().unwrap().rules.iter().find(|rule| rule.name == "add").unwrap();
    std::assert_matches!(&add.action, Action::Emit(forms) if forms[0].writes_flags);
}

#[test]
fn a_shadowed_rule() {
    let slow = "instruct §slow(gpr<i32> dst, gpr<i32> a, gpr<i32> b) %{
      match(Set dst (Add b a)); ins_cost(200); ins_encode(lea(dst, [a + b])); ins_pipe(alu); %} instruct neg";
    mistake("instruct neg", slow, "duplicate-rule", "`slow` can never win: `add` matches");
}

#[test]
fn too_few_operands() {
    mistake("(Add a b)", "(§Add a)", "wrong-arity", "`Add` takes 2 operands, not 1");
}

#[test]
fn an_unknown_stage() {
    mistake("S1(write)", "§S9(write)", "unknown-name", "unknown stage `S9`");
}

#[test]
fn an_unknown_operator() {
    mistake("(Add a b)", "(§Addd a b)", "unknown-name", "did you mean `Add`?");
}

#[test]
fn an_unknown_operand() {
    mistake("gpr<i32> b", "§grp<i32> b", "unknown-name", "did you mean `gpr`?");
}

#[test]
fn an_unknown_pipe_class() {
    mistake("ins_pipe(alu)", "ins_pipe(§ialu)", "unknown-name", "did you mean `alu`?");
}

#[test]
fn a_duplicate_name() {
    mistake("instruct neg", "instruct §add", "duplicate-name", "the instruct `add` is declared twice");
}

#[test]
fn an_unterminated_block() {
    let compilation = compile_with(&SOUND.replacen("ins_pipe(alu);\n%}", "ins_pipe(alu);\n", 1), X86Backend::default());
    let [error] = errors(&compilation)[..] else { panic!("{}", crate::rendered_errors(&compilation)) };
    assert_eq!((error.code, compilation.sources.location(error.span).line), ("unterminated-block", 8));
    assert_eq!(error.message, "a block of `instruct add` has no `%}`");
}

#[test]
fn two_unknown_operators() {
    let compilation = compile_with(&SOUND.replace("(Add a b)", "(Plus a (Minus b))"), X86Backend::default());
    let messages: Vec<_> = errors(&compilation).iter().map(|error| error.message.as_str()).collect();
    assert_eq!(messages, ["unknown operator `Plus`", "unknown operator `Minus`"]);
}
