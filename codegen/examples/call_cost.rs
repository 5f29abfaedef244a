//! Measures what the safe calls add to a raw one, on a kernel of four parameters that does almost nothing.
//!
//! ```text
//! cargo run --release -p adlc-codegen --example call_cost
//! ```

use std::error::Error;
use std::hint::black_box;
use std::time::Instant;

use adlc_codegen::typed::Definition;
use adlc_codegen::{Compiler, Entry, Executable, Options, Target};

const CALLS: u32 = 100_000;
const ROUNDS: u32 = 200;

/// The time of one call in the fastest round.
fn nanoseconds<T>(mut call: impl FnMut() -> T) -> f64 {
    let round = |_| {
        let start = Instant::now();
        (0..CALLS).for_each(|_| drop(black_box(call())));
        start.elapsed().as_secs_f64() * 1e9 / f64::from(CALLS)
    };
    (0..ROUNDS).map(round).fold(f64::INFINITY, f64::min)
}

#[allow(unsafe_code)]
fn main() -> Result<(), Box<dyn Error>> {
    let definition =
        Definition::<(&[i32], &[i32], &mut [i32], i32)>::new("add", ["a", "b", "out", "i"], |_, (a, b, out, i)| {
            out.set(i, a.get(i) + b.get(i));
        })?;
    let options = Options { entry: Entry::Packed, ..Options::default() };
    let code = Executable::load(&Compiler::new(Target::native()?).compile(definition.function().clone(), &options)?)?;
    let kernel = definition.compile()?;
    let (a, b, mut out) = ([1; 4], [2; 4], [0; 4]);

    let raw = nanoseconds(|| {
        let words = [a.as_ptr() as u64, 4, b.as_ptr() as u64, 4, out.as_mut_ptr() as u64, 4, 1];
        // SAFETY: the words describe three live arrays of four `i32`s, and the kernel stores only to the last.
        unsafe { code.call(black_box(&words)) }.is_ok()
    });
    let typed = nanoseconds(|| kernel.call(black_box(&a), black_box(&b), black_box(&mut out), 1).is_ok());
    let kernel = kernel.into_dynamic();
    let dynamic = nanoseconds(|| {
        kernel.call(black_box(&mut [a.as_slice().into(), b.as_slice().into(), (&mut out[..]).into(), 1.into()])).is_ok()
    });

    println!("raw      {raw:.1} ns");
    println!("typed    {typed:.1} ns (+{:.1})", typed - raw);
    println!("dynamic  {dynamic:.1} ns (+{:.1})", dynamic - raw);
    Ok(())
}
