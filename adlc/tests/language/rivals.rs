//! Rules against each other, and against what is required.

use crate::{accepted, refused};

fn add(name: &str, second: &str, tree: &str, more: &str) -> String {
    let mnemonic = name.trim_start_matches('§');
    format!(
        "instruct {name}(gpr<i32> dst, gpr<i32> a, {second} b) %{{ match(Set dst {tree}); {more} ins_encode({mnemonic}(dst, a, b)); %}}\n"
    )
}

#[test]
fn a_rule_that_can_never_win() {
    let dear = add("§dear", "imm<i32>", "(Add a b)", "ins_cost(101);");
    let cheap = add("cheap", "imm<i32>", "(Add b a)", "");
    refused(&(dear.clone() + &cheap), "duplicate-rule", "`dear` can never win: `cheap` matches whatever it does");
    refused(&(cheap.clone() + &dear), "duplicate-rule", "`dear` can never win");
    refused(&(cheap.clone() + &dear.replace("imm<", "small<")), "duplicate-rule", "`dear` can never win");
    refused(&(cheap.clone() + &dear.replace("ins_cost", "predicate(has(AVX)); ins_cost")), "duplicate-rule", "`dear`");
    refused(
        &(cheap.clone() + &cheap.replace("instruct cheap", "instruct §again")),
        "duplicate-rule",
        "`again` can never win",
    );
}

#[test]
fn a_dearer_rule_that_can_win() {
    let dear = add("dear", "imm<i32>", "(Sub a b)", "ins_cost(101);");
    accepted(&(dear.clone() + &add("cheap", "imm<i32>", "(Sub b a)", "")));
    accepted(&(dear.clone() + &add("cheap", "small<i32>", "(Sub a b)", "")));
    accepted(&(dear.clone() + &add("cheap", "imm<i32>", "(Sub a b)", "predicate(has(AVX));")));
    accepted(&(dear.clone() + &add("cheap", "imm<i32>", "(Sub a b)", "predicate(b > 0);")));
    let user = "instruct neg(gpr<i32> dst, gpr<i32> a) %{ match(Set dst (Neg a)); expand %{ dear(dst, a, 1); %} %}";
    accepted(&(dear + &add("cheap", "imm<i32>", "(Sub a b)", "") + user));
    let family =
        "instruct any<Int>(gpr<T> dst, gpr<T> a, gpr<T> b) %{ match(Set dst (Sub a b)); ins_encode(sub(dst, a, b)); %}";
    accepted(&(add("special", "gpr<i32>", "(Sub a b)", "ins_cost(50);") + family));
    let twice = "instruct twice(gpr<i32> dst, gpr<i32> a) %{ match(Set dst (Add a a)); ins_cost(1); ins_encode(shl(dst, a)); %}";
    accepted(&(add("sum", "gpr<i32>", "(Add a b)", "") + twice));
}

#[test]
fn ties() {
    let first = add("first", "imm<i32>", "(Add a b)", "predicate(has(AVX));");
    let words = "`second` and `first` give different code for the same nodes at the same cost";
    refused(&(first.clone() + &add("§second", "imm<i32>", "(Add b a)", "")), "ambiguous-rules", words);
    refused(&(first.clone() + &add("§second", "small<i32>", "(Add a b)", "")), "ambiguous-rules", words);
    accepted(&(first + &add("second", "imm<i32>", "(Add a b)", "predicate(!has(AVX));")));
    let large = "operand large %{ type(i32); match(Const); values(8, 9); %}";
    accepted(&(add("first", "large", "(Add a b)", "") + &add("second", "small<i32>", "(Add a b)", "") + large));
}

#[test]
fn chain_cycles() {
    let both_ways = |cost| {
        format!(
            "instruct test(less cr, truth a) %{{ match(Set cr a); ins_cost({cost}); ins_encode(test(a)); %}}
             instruct §set(truth dst, less cr) %{{ match(Set dst cr); ins_cost(0); ins_encode(set(dst)); %}}"
        )
    };
    refused(&both_ways(0), "chain-cycle", "`set` closes a cycle of chain rules that costs nothing");
    accepted(&both_ways(1).replace('§', ""));
    let copy = "instruct §copy(gpr<i32> dst, in_rax a) %{ match(Set dst a); ins_encode(mov(dst, a)); %}";
    refused(copy, "chain-cycle", "`copy` turns a register into a register");
}

#[test]
fn holes_in_what_is_required() {
    let rule = "instruct sub<Int>(gpr<T> dst, gpr<T> a, rm<T> b) %{
        where(B > 8); match(Set dst (Sub a b)); predicate(has(AVX)); ins_encode(sub(dst, a, b)); %}";
    accepted(&format!("{rule} require Sub<T> for Int where(B > 8) on new;"));
    refused(&format!("{rule} require §Sub<T> for Int on new;"), "missing-rule", "no rule computes `Sub<i8>` on new");
    refused(
        &format!("{rule} require §Sub<T> for Int where(B > 8) on new, old;"),
        "missing-rule",
        "nor `Sub<i64>` on old",
    );
    let immediate = add("sub", "imm<i32>", "(Sub a b)", "");
    refused(&format!("{immediate} require §Sub<i32> on old;"), "missing-rule", "no rule computes `Sub<i32>` on old");
}
