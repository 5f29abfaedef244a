//! Mistakes within one instruct.

use crate::{binary, refused};

#[track_caller]
fn pattern(marked: &str, code: &str, words: &str) {
    refused(&binary(&format!("match({marked}); ins_encode(op(dst, a, b));")), code, words);
}

#[track_caller]
fn encoding(marked: &str, code: &str, words: &str) {
    refused(&binary(&format!("match(Set dst (Sub a b)); ins_encode({marked});")), code, words);
}

#[test]
fn names_and_arity_in_patterns() {
    pattern("Set dst (§Ad a b)", "unknown-name", "did you mean `Add`?");
    pattern("Set dst (Add a §bb)", "unknown-name", "unknown operand `bb`");
    pattern("Set §dts (Add a b)", "unknown-name", "did you mean `dst`?");
    pattern("Set dst (§Add a b b)", "wrong-arity", "`Add` takes 2 operands, not 3");
    pattern("§Set dst a b", "wrong-arity", "`Set` takes the result's name and one tree");
    pattern("Set dst (Add a (§Set b a))", "invalid-pattern", "only the root");
    pattern("Set dst (Add §@ (Add a b))", "invalid-pattern", "only a variant can use `@`");
    let unused =
        "instruct op(gpr<i32> dst, gpr<i32> a, gpr<i32> §b) %{ match(Set dst (Neg a)); ins_encode(op(dst, a)); %}";
    refused(unused, "unbound-operand", "the operand `b` gets no value");
}

#[test]
fn types_in_patterns() {
    pattern("§Add a b", "type-mismatch", "this `i32` has nowhere to go");
    pattern("Set dst (Add a (Sqrt §b))", "type-mismatch", "`Sqrt` needs a type that is float here, not `i32`");
    pattern("Set dst (Add a (Load §b))", "type-mismatch", "expected the type `i64`, found `i32`");
    pattern("Set dst (Add a (SExt (§SExt b)))", "unknown-type", "as in `SExt<T>`");
    pattern("Set dst (Add a (Extract (Splat<v<i32,128>> a) §b))", "type-mismatch", "must be a constant");
    pattern("Set dst (Add (Add a b) §0x100000000)", "out-of-range", "4294967296 does not fit the type `i32`");
    let vector = |tree| {
        format!("instruct op(vec<i32,128> dst, vec<i8,128> a) %{{ match(Set dst {tree}); ins_encode(op(dst, a)); %}}")
    };
    refused(&vector("(SExt §a)"), "type-mismatch", "`SExt` keeps the number of lanes");
    refused(
        &vector("(Splat (Extract<i32> (Add a §1) 0))"),
        "type-mismatch",
        "an integer cannot have the type `v<i8,128>`",
    );
}

#[test]
fn a_mistake_in_a_family_is_one_error() {
    let family = "instruct op<Int, Width>(vec<T,W> dst, vsrc<T,W> a, gpr<T> b) %{
        match(Set dst (Add a §b)); ins_encode(op{s}(dst, a, b)); %}";
    refused(family, "type-mismatch", "expected the type `v<i8,128>`, found `i8`");
    let member =
        "instruct op<Int, Width>(vec<T,W> dst, §vec<T,W/2> a) %{ match(Set dst (Splat a)); ins_encode(op(dst, a)); %}";
    refused(member, "unknown-name", "the operand `vec` has no member `vec<i8,64>`");
}

#[test]
fn clauses() {
    let sub = |more: &str| binary(&format!("match(Set dst (Sub a b)); {more}"));
    refused(&sub("§ins_encod(op(dst, a, b));"), "unknown-clause", "did you mean `ins_encode`?");
    refused(&sub("").replace("op(", "§op("), "missing-clause", "has no `ins_encode` or `expand`");
    refused(&sub("§ins_encode %{ emit(1); %}"), "invalid-clause", "expected a list of instructions");
    refused(&sub("ins_cost(1); §ins_cost(2); ins_encode(op(dst, a, b));"), "repeated-clause", "ins_cost");
    refused(&sub("ins_cost(§1000001); ins_encode(op(dst, a, b));"), "out-of-range", "a cost must be from 0 to 1000000");
    refused(&sub("ins_variants(§merged); ins_encode(op(dst, a, b));"), "unknown-name", "unknown variant `merged`");
    refused(&sub("predicate(§has(AVX) && !has(AVX)); ins_encode(op(dst, a, b));"), "unreachable-rule", "no CPU meets");
    let unpiped = sub("ins_encode(op(dst, a, b));").replace("instruct ", "pipe_class alu; instruct §");
    refused(&unpiped, "missing-pipe-class", "the instruct `op` has no pipe class");
    refused("instruct op(gpr<i8> a, gpr<i8> §a) %{ ins_encode(op); %}", "duplicate-name", "the parameter `a`");
}

#[test]
fn effects() {
    let with = |extra: &str, effect: &str| {
        format!(
            "instruct op(gpr<i32> dst, gpr<i32> a{extra}) %{{ match(Set dst (Neg a)); effect({effect}); ins_encode(op(dst, a)); %}}"
        )
    };
    refused(&with("", "§TEMP a"), "effect-mismatch", "`a` is an input, so it cannot have this effect");
    refused(&with("", "§KILL dst"), "effect-mismatch", "`dst` is the result");
    refused(&with(", gpr<i32> t", "§TMP t"), "unknown-name", "did you mean `TEMP`?");
    refused(&with(", gpr<i32> t", "TEMP t, KILL §t"), "effect-mismatch", "`t` has two effects");
    refused(&with(", §gpr<i32> t", "KILL t"), "effect-mismatch", "its class must be one register");
    refused(&with(", §imm<i32> t", "TEMP t"), "effect-mismatch", "`t` is written, so it must be a register");
}

#[test]
fn encodings() {
    encoding("op(dst, a, §c)", "unknown-name", "unknown operand `c`");
    encoding("op(§a = b, dst)", "invalid-encoding", "these operands cannot share a register");
    encoding("op(dst, §a * 2, b)", "invalid-encoding", "`a` is not a constant");
    encoding("op(dst, [a + b + §a])", "invalid-encoding", "an address is `base + index * scale + constant`");
    encoding("op(dst, [a - §b])", "invalid-encoding", "an address is");
    encoding("§dst = a, op(b)", "invalid-encoding", "no instruction leaves `dst` free to be tied");
    encoding("§dst = a, dst = b", "invalid-encoding", "the result must be tied to one input");
    encoding("op(dst, a, b) | §other(dst, a, b)", "unreachable-rule", "this alternative is never chosen");
}

#[test]
fn expansions() {
    let with = |steps: &str| {
        let neg = "instruct neg(gpr<i32> dst, gpr<i32> a) %{ match(Set dst (Neg a)); ins_encode(neg(dst, a)); %}
            instruct shift(gpr<i32> dst, gpr<i32> a, small<i32> c) %{ effect(DEF dst, USE a, USE c); ins_encode(s(dst, a, c)); %}";
        neg.to_owned() + &binary(&format!("match(Set dst (Sub a b)); expand %{{ {steps} %}}"))
    };
    refused(&with("§nge(dst, a);"), "unknown-name", "did you mean `neg`?");
    refused(&with("§neg(dst, a, b);"), "wrong-arity", "`neg` takes 2 operands, not 3");
    refused(&with("gpr<i64> t; neg(§t, a); neg(dst, b);"), "type-mismatch", "no form of `neg` takes this as its `dst`");
    refused(&with("shift(dst, a, §8);"), "type-mismatch", "no form of `shift` takes this as its `c`");
    refused(&with("gpr<i32> t; neg(dst, §t);"), "invalid-expand", "`t` is read before any step writes it");
    refused(&with("neg(dst, a); neg(§dst, b);"), "invalid-expand", "`dst` already has a value");
    refused(
        &with("gpr<i32> t; neg(t, a);").replace("instruct op", "instruct §op"),
        "invalid-expand",
        "no step writes the result",
    );
    refused(&with("§op(dst, a, b);"), "definition-cycle", "the instruct `op` is defined in terms of itself");
}

#[test]
fn the_flags_hold_one_condition() {
    let two = "instruct op(truth dst, less c, §less d) %{ match(Set dst (Select c d d)); ins_encode(op(dst)); %}";
    refused(two, "effect-mismatch", "`d` is a second condition, but the flags hold only one");
    let with = |steps: &str| {
        let parts = "instruct cmp(less c, gpr<i32> a) %{ effect(DEF c, USE a); ins_encode(cmp(a)); %}
            instruct neg(gpr<i32> d, gpr<i32> a, less c) %{ effect(DEF d, USE a, KILL c); ins_encode(neg(d, a)); %}
            instruct pick(gpr<i32> d, less c, gpr<i32> a) %{ effect(DEF d, USE c, USE a); ins_encode(pick(d, a)); %}";
        parts.to_owned() + &binary(&format!("match(Set dst (Sub a b)); expand %{{ less c; gpr<i32> t; {steps} %}}"))
    };
    crate::accepted(&with("neg(t, b); cmp(c, a); pick(dst, c, t);"));
    refused(
        &with("cmp(c, a); neg(t, b); pick(dst, §c, t);"),
        "invalid-expand",
        "`c` is lost: a step has changed the flags",
    );
}
