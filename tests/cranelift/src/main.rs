//! Times the way from a builder to callable code, beside Cranelift, on loops of the form `c[i] = f(a[i], b[i])`.
//!
//! Run it with `cargo run --release` in this folder.

mod body;
mod ours;
mod peer;

use std::process::Command;
use std::time::Instant;

use body::{BODIES, Body};

const LENGTH: usize = 61;
const WARM_ROUNDS: usize = 2000;
const FRESH_PROCESSES: usize = 21;

/// A compiler under test.
trait Engine {
    const NAME: &str;

    fn new() -> Self;

    /// Builds, compiles and maps the loop, and calls it once.
    fn compile_and_call(&mut self, body: &Body, a: &[i32; LENGTH], b: &[i32; LENGTH], c: &mut [i32; LENGTH]);
}

/// The microseconds that each of `rounds` compilations takes. The first includes making the compiler.
fn measure<E: Engine>(body: &Body, rounds: usize) -> Vec<f64> {
    let (a, b) = (std::array::from_fn(|i| i as i32 * 7919), std::array::from_fn(|i| 1000 - i as i32));
    let expected: [i32; LENGTH] = std::array::from_fn(|i| body.build(&mut body::Direct, a[i], b[i]));
    let mut engine = None;
    let round = |_| {
        let (mut c, start) = ([0; LENGTH], Instant::now());
        engine.get_or_insert_with(E::new).compile_and_call(body, &a, &b, &mut c);
        let elapsed = start.elapsed();
        assert_eq!(c, expected, "{} computes {} wrongly", E::NAME, body.name);
        elapsed.as_secs_f64() * 1e6
    };
    (0..rounds).map(round).collect()
}

fn median(mut times: Vec<f64>) -> f64 {
    times.sort_by(f64::total_cmp);
    times[times.len() / 2]
}

/// The medians of the first compilation in a fresh process, and of later ones.
fn first_and_warm<E: Engine>(body: &Body) -> [f64; 2] {
    let in_fresh_process = |_| {
        let program = std::env::current_exe().expect("this program has a path");
        let output = Command::new(program).args([E::NAME, body.name]).output().expect("this program runs");
        String::from_utf8_lossy(&output.stdout).parse().expect("it prints a time")
    };
    [median((0..FRESH_PROCESSES).map(in_fresh_process).collect()), median(measure::<E>(body, WARM_ROUNDS))]
}

/// Compiles and drops many kernels, each with other constants, and prints how much memory the process holds.
fn watch_memory() {
    let (mut engine, mut body) = (ours::Adlc::new(), BODIES[1]);
    for count in 1..=100_000 {
        body.variation = count * 64;
        engine.compile_and_call(&body, &[1; LENGTH], &[2; LENGTH], &mut [0; LENGTH]);
        if count == 1000 || count % 25_000 == 0 {
            let status = std::fs::read_to_string("/proc/self/status").expect("this host is Linux");
            let resident = status.lines().find_map(|line| line.strip_prefix("VmRSS:")).unwrap_or_default();
            println!("resident after {count:6} kernels: {}", resident.trim());
        }
    }
}

fn main() {
    if let [engine, name] = &std::env::args().skip(1).collect::<Vec<_>>()[..] {
        let body = BODIES.iter().find(|body| body.name == name).expect("a body of that name");
        let measure = if engine == ours::Adlc::NAME { measure::<ours::Adlc> } else { measure::<peer::Cranelift> };
        return print!("{}", measure(body, 1)[0]);
    }
    println!("Median microseconds from builder to the end of the first call");
    println!(
        "{:16} {:>12} {:>16} {:>12} {:>16}",
        "body", "adlc first", "Cranelift first", "adlc warm", "Cranelift warm"
    );
    for body in &BODIES {
        let ([first, warm], [peer_first, peer_warm]) =
            (first_and_warm::<ours::Adlc>(body), first_and_warm::<peer::Cranelift>(body));
        println!("{:16} {first:12.0} {peer_first:16.0} {warm:12.1} {peer_warm:16.1}", body.name);
    }
    watch_memory();
}
