adlc_macros::description!(file = "../ad/machine.ad", file = "../ad/two_mistakes.ad");

fn main() {}
