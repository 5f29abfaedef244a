//! Sums an expression over the rows of a table that pass a filter, both typed at run time.
//!
//! ```text
//! cargo run --release -p adlc-codegen --example columns -- 'price * (100 - discount)' 'day >= 100 && quantity < 24'
//! ```

mod compiled;
mod query;
mod stepwise;

use std::error::Error;
use std::hint::black_box;
use std::process::ExitCode;
use std::time::{Duration, Instant};

/// Each column's name, and the bound of its random values.
const COLUMNS: [(&str, i32); 4] = [("price", 100_000), ("discount", 11), ("quantity", 50), ("day", 365)];
const ROWS: usize = 30_000;
const TIMED_RUNS: usize = 500;

fn main() -> ExitCode {
    let args: Vec<String> = std::env::args_os().skip(1).map(|arg| arg.to_string_lossy().into_owned()).collect();
    let outcome = match &args[..] {
        [] => report("price * (100 - discount)", "day >= 100 && quantity < 24", TIMED_RUNS),
        [term, filter] => report(term, filter, TIMED_RUNS),
        _ => Err("usage: columns [TERM FILTER]".into()),
    };
    match &outcome {
        Ok(report) => println!("{report}"),
        Err(error) => eprintln!("error: {error}"),
    }
    ExitCode::from(u8::from(outcome.is_err()))
}

/// Runs the query both ways. In a position, line 1 is the term and line 2 the filter.
pub fn report(term_text: &str, filter_text: &str, runs: usize) -> Result<String, Box<dyn Error>> {
    let names = COLUMNS.map(|(name, _)| name);
    let mut rng = fastrand::Rng::with_seed(1);
    let columns = COLUMNS.map(|(_, bound)| (0..ROWS).map(|_| rng.i32(0..bound)).collect::<Vec<_>>());
    let (term, filter) = (query::parse(term_text, &names)?, query::parse(filter_text, &names)?);

    let start = Instant::now();
    let kernel = compiled::compile(&term, &filter, &names)?;
    let compile_time = start.elapsed();

    let sum = compiled::sum(&kernel, &columns)?;
    let expected = stepwise::sum(&term, &filter, &columns);
    if sum != expected {
        return Err(format!("the kernel gives {sum}, but plain Rust gives {expected}").into());
    }
    let fused = fastest(runs, || compiled::sum(&kernel, black_box(&columns)));
    let stepwise = fastest(runs, || stepwise::sum(&term, &filter, black_box(&columns)));
    Ok(format!(
        "sum of {term_text} where {filter_text}, over {ROWS} rows: {sum}\n\
         one operator at a time  {stepwise:.1?}\n\
         one compiled loop       {fused:.1?} ({:.1} times as fast, compiled in {compile_time:.0?})",
        stepwise.div_duration_f64(fused),
    ))
}

fn fastest<T>(runs: usize, run: impl Fn() -> T) -> Duration {
    let time = |_| {
        let start = Instant::now();
        black_box(run());
        start.elapsed()
    };
    (0..runs).map(time).min().unwrap_or_default()
}
