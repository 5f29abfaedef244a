//! Generates the toy target's tables, and its IR's operators.

fn main() {
    adlc::build("toy.ad");
    adlc::Build::new().path("toy.ad").write_ir("ir.rs");
}
