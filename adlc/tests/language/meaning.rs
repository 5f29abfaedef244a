//! What descriptions without mistakes come to, as `expand` and `explain` show it.

use adlc::model::{Action, Argument, Element, Part, Usage};

use crate::{accepted, binary};

fn listing(text: &str) -> Vec<String> {
    accepted(text).expand(None).unwrap().lines().map(|line| line.trim().to_owned()).collect()
}

/// The rules that `explain` says win, outermost first.
fn winners(compilation: &adlc::Compilation, tree: &str, cpu: Option<&str>) -> Vec<String> {
    let text = compilation.explain(tree, cpu).unwrap();
    let lines = text.lines().filter_map(|line| line.trim().strip_prefix("wins"));
    lines.map(|line| line.split_whitespace().nth(1).unwrap().to_owned()).collect()
}

#[test]
fn a_family_is_the_product_of_its_rows_and_its_operands() {
    let text = "int_def BASE(10);
        instruct neg<Int, Width>(vec<T,W> dst, vsrc<T,W> a) %{
          where(T == i8 || B * 4 == W); where(W > 128);
          match(Set dst (Neg a)); ins_cost(BASE + log2(B)); ins_encode(neg{s}{W}(dst, a)); %}";
    let expected = [
        "neg at case.ad:2:18: 4 rules, 0 dropped",
        "neg<i8,256>  (Neg vec<i8,256>)  cost 13",
        "negb256",
        "neg<i8,256>  (Neg vmem<i8,256>)  cost 13",
        "negb256",
        "neg<i64,256>  (Neg vec<i64,256>)  cost 16",
        "negq256",
        "neg<i64,256>  (Neg vmem<i64,256>)  cost 16",
        "negq256",
    ];
    assert_eq!(listing(text), expected);
}

#[test]
fn a_variant_wraps_the_pattern_and_is_dropped_where_its_tie_is_taken() {
    let text =
        "variant merged(gpr<i32> old, truth k) %{ match(Select k @ old); ins_cost(5); ins_encode(dst = old, mask(k)); %}
        "
        .to_owned() + &binary("match(Set dst (Sub a b)); ins_encode(sub(dst, a, b)); ins_variants(merged);");
    let compilation = accepted(&text);
    let rule = compilation.description().unwrap().rules.last().unwrap();
    let Action::Emit(forms) = &rule.action else { panic!("{rule:?}") };
    assert_eq!((rule.name.as_str(), rule.cost, forms[0].constraints[0].tie), ("op.merged", 105, Some(3)));
    assert_eq!(winners(&compilation, "(Select k<bool> (Sub x<i32> y) z)", None), ["op.merged"]);
    let tied = text.replace("sub(dst, a, b)", "sub(dst = a, b)").replace("(merged)", "(§merged)");
    crate::refused(&tied, "no-encoding", "the result is already tied to another operand");
}

#[test]
fn a_result_that_is_also_read_is_tied_to_its_old_value() {
    let compilation =
        accepted("instruct sub(gpr<i32> dst, gpr<i32> a) %{ match(Set dst (Sub dst a)); ins_encode(sub(dst, a)); %}");
    let rule = compilation.description().unwrap().rules.last().unwrap();
    let Action::Emit(forms) = &rule.action else { panic!("{rule:?}") };
    assert_eq!(rule.pattern[1..], [Element::Param(2), Element::Param(1)]);
    assert_eq!((rule.params[2].usage, forms[0].constraints[0].tie), (Usage::Input, Some(2)));
}

#[test]
fn effects_become_constraints_and_clobbers() {
    let compilation = accepted(
        "instruct neg(gpr<i32> dst, in_rax a, gpr<i32> t, less cr) %{
           match(Set dst (Neg a)); effect(USE_KILL a, TEMP t, KILL cr); ins_encode(neg(dst, t)); %}",
    );
    let description = compilation.description().unwrap();
    let Action::Emit(forms) = &description.rules.last().unwrap().action else { panic!() };
    assert_eq!(forms[0].clobbers, [description.registers.find("rax").unwrap()]);
    assert!(forms[0].writes_flags);
    assert_eq!(
        forms[0].constraints.iter().map(|constraint| constraint.early).collect::<Vec<_>>(),
        [false, false, true, false]
    );
}

#[test]
fn integers_are_sign_extended_and_take_a_lane_type() {
    let text = "instruct dec(vec<i8,128> dst, vec<i8,128> a) %{ match(Set dst (Add a (Splat 0xff))); ins_encode(dec(dst, a)); %}";
    assert_eq!(listing(text)[1], "dec  (Add vec<i8,128> (Splat -1))  cost 100");
    assert_eq!(winners(&accepted(text), "(Add (Splat -1) x<v<i8,128>>)", None), ["dec"]);
}

#[test]
fn an_expand_picks_the_form_that_fits_and_costs_its_steps() {
    let compilation = accepted(
        "instruct sub(gpr<i32> dst, gpr<i32> a, rm<i32> b) %{ match(Set dst (Sub a b)); expand %{
           gpr<i32> t; neg<i32>(t, b); add(dst, t, a, 3); %} %}
         instruct neg<Int>(gpr<T> dst, rm<T> a) %{ match(Set dst (Neg a)); ins_cost(B); ins_encode(neg(dst, a)); %}
         instruct add(gpr<i32> dst, gpr<i32> a, gpr<i32> b, small<i32> c, less cr) %{
           effect(DEF dst, USE a, USE b, USE c, KILL cr); ins_encode(add(dst, a, b, c)); %}",
    );
    let description = compilation.description().unwrap();
    let rule = description.rules.iter().rfind(|rule| rule.name == "sub").unwrap();
    let Action::Expand(steps) = &rule.action else { panic!("{rule:?}") };
    assert_eq!(rule.cost, 132);
    assert_eq!(description.pattern_text(&description.rules[steps[0].0]), "(Neg mem<i32>)");
    let param = Argument::Param;
    assert_eq!(steps[1].1, [param(0), param(3), param(1), Argument::Int(3), Argument::Fresh]);
}

#[test]
fn an_address_names_its_parts() {
    let compilation = accepted(
        "operator Element(i64, i64) -> i64;
         operand element(gpr<i64> b, gpr<i64> i) %{
           match(Element b i); interface(MEMORY_INTER) %{ base($b); index($i); scale(node); disp(16); %} %}",
    );
    let rule = compilation.description().unwrap().rules.iter().find(|rule| rule.name == "element").unwrap();
    std::assert_matches!(rule.action, Action::Address([Part::Param(0), Part::Param(1), Part::Node, Part::Fixed(16)]));
}

const PRODUCTS: &str = "
    operand power<Int> %{ type(T); match(Const); predicate(value > 0 && value < B && value.count_ones() == 1); %}
    instruct mul(gpr<i32> dst, gpr<i32> a, imm<i32> c) %{ match(Set dst (Mul a c)); ins_cost(300); ins_encode(mul(dst, a, c)); %}
    instruct fast(gpr<i32> dst, gpr<i32> a, imm<i32> c) %{
      match(Set dst (Mul a c)); predicate(has(AVX) || has(BMI2)); ins_cost(200); ins_encode(fast(dst, a, c)); %}
    instruct shl(gpr<i32> dst, gpr<i32> a, power<i32> c) %{ match(Set dst (Mul a c)); ins_encode(shl(dst, a, log2(c))); %}";

#[test]
fn explain_follows_the_cpu_and_simple_predicates() {
    let compilation = accepted(PRODUCTS);
    let winner = |tree, cpu| winners(&compilation, tree, Some(cpu)).remove(0);
    assert_eq!(winner("(Mul x<i32> 8)", "old"), "shl");
    assert_eq!(winner("(Set y (Mul 64 x<i32>))", "old"), "mul");
    assert_eq!(winner("(Mul x<i32> 7)", "new"), "fast");
    assert_eq!(winner("(Mul x<i32> 7)", "old+bmi2"), "fast");
    assert!(compilation.explain("(Mul x<i32> 7)", Some("old")).unwrap().contains("needs AVX"));
}

#[test]
fn explain_and_expand_say_what_is_wrong_with_a_question() {
    let compilation = accepted(PRODUCTS);
    let refusal = |tree, cpu| compilation.explain(tree, cpu).unwrap_err();
    assert!(refusal("(Mull x y)", None).contains("did you mean `Mul`?"));
    assert!(refusal("(Mul x y)", None).contains("state its result's type, as in `Mul<T>`"));
    assert!(refusal("(Mul x", None).starts_with("error[syntax]"));
    assert_eq!(refusal("x<i32>", None), "error: the tree has no operator");
    assert_eq!(refusal("(Neg x<i8>)", Some("z80")), "error: unknown cpu `z80`; the description declares old, new");
    assert_eq!(refusal("(Neg x<i8>)", Some("old+AVX3")), "error: no rule uses the feature `AVX3`; did you mean `AVX`?");
    assert_eq!(compilation.expand(Some("fats")).unwrap_err(), "no rule is named `fats`; did you mean `fast`?");
}

#[cfg(feature = "x86")]
#[test]
fn forms_that_x86_lacks_are_dropped_with_a_reason() {
    let text = "instruct add<Int, Width>(vec<T,W> dst, vec<T,W> a, vsrc<T,W> b) %{
        match(Set dst (Add a b)); ins_encode(vpadd{s}(dst, a, b) | padd{s}(dst = a, b)); %}";
    let compilation = crate::sound(crate::compile_with(text, adlc::x86::X86Backend::default()));
    let listing = compilation.expand(Some("add<i32, 128>")).unwrap();
    assert!(listing.starts_with("add at case.ad:1:10: 2 rules, 1 dropped"), "{listing}");
    assert!(
        listing.contains("paddd  [SSE2]")
            && listing.contains("dropped add<i32,128>(vec<i32,128>, vec<i32,128>, vmem<i32,128>): ")
    );
    let misspelt = text.replace("| padd", "| §pad");
    crate::refused_with(
        adlc::x86::X86Backend::default(),
        &misspelt,
        "no-encoding",
        "no member of the family has this form",
    );
}

#[test]
fn declared_attributes_are_clauses_with_defaults() {
    let text = "ins_attrib ins_cost(7); ins_attrib ins_alignment(1);".to_owned()
        + &binary("match(Set dst (Sub a b)); ins_alignment(4); format %{ \"sub\" %} ins_encode(sub(dst, a, b));");
    assert_eq!(listing(&text)[1], "op  (Sub gpr<i32> gpr<i32>)  cost 7");
}
