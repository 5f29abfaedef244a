use adlc_runtime::{Features, Matcher, OpId, TypeId};

adlc_macros::description! {
    file = "../ad/machine.ad",
    "instruct neg(reg dst, reg a) %{ match(Set dst (Neg a)); ins_cost(3); ins_encode(neg(dst, a)); %}",
}

fn main() {
    let (matcher, word) = (Matcher::new(&TABLES, Features::NONE), TypeId(0));
    assert_eq!(matcher.cost(OpId(0), word, &[word, word]), Some(2));
    assert_eq!(matcher.cost(OpId(1), word, &[word]), Some(3));
}
