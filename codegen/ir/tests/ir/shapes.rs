//! The shapes that the cleaner leaves of common loop bodies.

use adlc_ir::Op;

use crate::source::{Cond, Expr, Stmt, lower};

const I: Expr = Expr::Var(0);
const RESULT: Expr = Expr::Var(1);
const N: Expr = Expr::Var(3);

fn load(array: usize) -> Expr {
    Expr::Load(array, I.into())
}

fn add(left: Expr, right: Expr) -> Expr {
    Expr::Binary(Op::Add, [left, right].into())
}

fn less(left: Expr, right: Expr) -> Cond {
    Cond::Compare(Op::Lt, left, right)
}

fn and(left: Cond, right: Cond) -> Cond {
    Cond::ShortCircuit(false, [left, right].into())
}

fn when(cond: Cond, stmt: Stmt) -> Stmt {
    Stmt::If(cond, vec![stmt], vec![])
}

/// The loop of `for (i = 0; cond; i++) body`, as printed, with its statements on one line.
fn for_loop(cond: Cond, body: Vec<Stmt>) -> String {
    let steps =
        vec![when(Cond::Not(cond.into()), Stmt::Jump(1)), Stmt::Block(body), Stmt::Set(0, add(I, Expr::Int(1)))];
    let f = lower(&[Stmt::Block(vec![Stmt::Loop(steps)])]);
    f.verify().unwrap();
    let text = f.to_string();
    let words = text.lines().skip(1).filter_map(|line| {
        let word = line.split_once(" = ").filter(|_| !line.ends_with('{')).map_or(line, |(_, node)| node).trim();
        let is_shown = !["Element", "LtU", "Add", "Lt ", "Le "].iter().any(|hidden| word.starts_with(hidden));
        let params = if word.contains('(') && word.ends_with('{') {
            format!("/{}", word.matches(':').count())
        } else {
            String::new()
        };
        let (head, tail) = (word.split(' ').next()?, if word.ends_with('{') { " {" } else { "" });
        is_shown.then(|| if word == "} else {" { word.into() } else { format!("{head}{params}{tail}") })
    });
    let all = words.collect::<Vec<_>>().join(" ");
    all[all.find("loop").unwrap()..].strip_suffix(" } return }").unwrap().into()
}

fn counted(body: Vec<Stmt>) -> String {
    for_loop(less(I, Expr::Length(0)), body)
}

#[test]
fn a_function_prints_with_its_names() {
    let f = lower(&[when(less(N, Expr::Length(0)), Stmt::Store(0, N, Expr::Int(7)))]);
    let expected = "\
fn test(a: [i32], b: [i32], n: i32) -> i32 {
  v2: bool = Lt n, a.length
  if v2 {
    v3: bool = LtU n, a.length
    check v3 else a[n]
    v5: i64 = Element a, n
    Store v5, 7
  }
  return 0
}";
    assert_eq!(f.to_string(), expected);
}

#[test]
fn a_conditional_assignment_is_a_pure_node() {
    let body = vec![when(less(RESULT, load(0)), Stmt::Set(1, load(0)))];
    assert_eq!(counted(body), "loop/2 { if { jump } check Load Max jump }");
}

#[test]
fn a_short_circuit_over_one_load_is_a_pure_node() {
    let body = vec![when(and(less(N, load(0)), less(load(0), Expr::Int(9))), Stmt::Set(1, add(RESULT, load(0))))];
    assert_eq!(counted(body), "loop/2 { if { jump } check Load And Select jump }");
}

#[test]
fn continue_over_pure_code_is_a_select() {
    let body = vec![when(less(load(0), N), Stmt::Jump(0)), Stmt::Set(1, add(RESULT, load(0)))];
    assert_eq!(counted(body), "loop/2 { if { jump } check Load Select jump }");
}

#[test]
fn a_short_circuit_loop_condition_is_two_exits() {
    let shape = for_loop(and(less(I, Expr::Length(0)), less(load(0), load(1))), vec![]);
    assert_eq!(shape, "loop/1 { if { jump } check Load check Load if { jump } jump }");
}

#[test]
fn a_short_circuit_exit_is_nested_conditions() {
    let body = vec![when(and(less(N, load(0)), less(N, load(1))), Stmt::Return(I))];
    assert_eq!(counted(body), "loop/1 { if { jump } check Load if { check Load if { return } } jump }");
}

#[test]
fn a_load_in_a_short_circuit_serves_the_arm() {
    let body = vec![when(and(less(N, load(0)), less(N, load(1))), Stmt::Set(1, add(RESULT, load(1))))];
    assert_eq!(counted(body), "loop/2 { if { jump } check Load block/1 { if { jump } check Load Select jump } jump }");
}

#[test]
fn a_store_is_forwarded_until_its_class_is_stored_to() {
    let body = vec![Stmt::Store(0, I, N), Stmt::Store(1, I, load(0)), Stmt::Set(1, load(0))];
    assert_eq!(counted(body), "loop/2 { if { jump } check Store check Store Load jump }");
}

#[test]
fn a_store_in_one_arm_does_not_affect_the_other() {
    let body = vec![Stmt::If(less(load(0), N), vec![Stmt::Store(1, I, N)], vec![Stmt::Store(1, I, load(0))])];
    assert_eq!(counted(body), "loop/1 { if { jump } check Load if { check Store } else { check Store } jump }");
}

#[test]
fn dead_and_unchanging_variables_are_not_carried() {
    let never = less(Expr::Int(1), Expr::Int(0));
    let body = vec![Stmt::Set(2, add(Expr::Var(2), load(0))), when(never, Stmt::Set(1, I)), Stmt::Store(1, I, RESULT)];
    assert_eq!(counted(body), "loop/1 { if { jump } check check Store jump }");
}
