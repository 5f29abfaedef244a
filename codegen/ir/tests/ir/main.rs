//! Tests of the builder, the cleaner, the simplifier, the verifier and the interpreter.

mod errors;
mod programs;
mod shapes;
mod simplifier;
mod source;

/// The seeds of a property test. `ADLC_IR_SEEDS` asks for a longer run.
fn seeds(default: u64) -> std::ops::Range<u64> {
    0..std::env::var("ADLC_IR_SEEDS").map_or(default, |count| count.parse().expect("ADLC_IR_SEEDS is a number"))
}
