#![deny(deprecated)]

adlc_macros::description!(file = "../ad/machine.ad", "int_def SPARE(1);");

fn main() {}
