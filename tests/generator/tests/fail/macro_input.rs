adlc_macros::description!();
adlc_macros::description!(path = "machine.ad");
adlc_macros::description!(file = "absent.ad");

fn main() {}
