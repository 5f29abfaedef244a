//! Puts the pipeline model to the test: its predicted cycles against measured ones, the scheduler against none, and
//! its unrolling against fixed factors.

use adlc_arch::{Cpu, Target};
use adlc_codegen::calibrate::least_cycles;
use adlc_codegen::{Compiled, Compiler, LoopEstimate, Options, loops};
use adlc_ir::{Function, Node, Op, Parameter, Prim, Stmt, Type, Value};
use adlc_java::{Method, Program};
use adlc_tests::cases::{Case, Layout, Values};
use clap::Parser;
use std::error::Error;
use std::path::PathBuf;
use std::time::Duration;
use vloop::{Buffer, Ending, Inputs, Native, Reference};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// All the arrays of a call together, which fit any first-level cache.
const BYTES: usize = 30 << 10;
/// Enough calls in a row for the branch predictor to learn where each loop ends.
const MOST_CALLS: u32 = 200;
/// Slow methods get fewer calls, so that most rounds escape interruption.
const LONGEST_ROUND: Duration = Duration::from_micros(100);
const ROUNDS: u32 = 100;
/// An alias class that no array has.
const COUNTERS: i64 = 255;
const CACHE_LINE: usize = 64;
/// Each rival's name, whether it schedules, and its unroll factor. The first is the default.
const RIVALS: [(&str, bool, Option<u32>); 6] = [
    ("default", true, None),
    ("unscheduled", false, None),
    ("unroll 1", true, Some(1)),
    ("unroll 2", true, Some(2)),
    ("unroll 4", true, Some(4)),
    ("unroll 8", true, Some(8)),
];

#[derive(Parser)]
struct Cli {
    /// Java files, whose methods must end when they are called again on their own output
    #[arg(required = true)]
    files: Vec<PathBuf>,
    /// The CPU level
    #[arg(long, default_value = "native")]
    cpu: Cpu,
}

struct Row {
    /// The least, the expected and the measured cycles of an iteration of the main loop.
    cycles: Option<[f32; 3]>,
    is_vectorized: bool,
    /// Each rival's time over the default's.
    times: Vec<f32>,
}

fn main() -> Result<()> {
    let cli = Cli::parse();
    let mut compiler = Compiler::new(Target::new(cli.cpu).tuned_for_host());
    let names: String = RIVALS[1..].iter().map(|rival| format!("{:>12}", rival.0)).collect();
    println!("{:36}{:>10}{:>10}{:>10}  {:16}{names}", "method", "bound", "expected", "measured", "bottleneck");
    let mut rows = Vec::new();
    for file in &cli.files {
        let source =
            std::fs::read_to_string(file).map_err(|error| format!("cannot read {}: {error}", file.display()))?;
        let program = Program::parse(&source).map_err(|error| format!("{}:{error}", file.display()))?;
        for method in program.methods() {
            rows.extend(measure(&mut compiler, method)?);
        }
    }
    summarize(&rows);
    Ok(())
}

/// Times a method that has arrays and does not fault, and prints its row.
fn measure(compiler: &mut Compiler, method: Method) -> Result<Option<Row>> {
    let Ok(function) = method.lower() else { return Ok(None) };
    let element: usize =
        function.signature.params.iter().filter(|param| param.is_array).map(|it| it.prim.bytes()).sum();
    let Some(longest) = BYTES.checked_div(element) else { return Ok(None) };
    // The two lengths differ by whole iterations of any main loop, so that all else takes the same time in both.
    let gap = (longest * 3 / 4 / 512).max(1) * 512;
    let inputs = [longest.max(gap), longest.saturating_sub(gap)].map(|length| {
        Case { length, values: Values::Typical, layout: Layout::Apart, seed: 1 }.inputs(&function.signature)
    });

    let compile = |&(_, schedule, unroll)| {
        Native::new(compiler, method, &Options { schedule, unroll, listing: true, ..Options::default() })
    };
    let rivals: Vec<Native> = RIVALS.iter().map(compile).collect::<std::result::Result<_, _>>()?;
    let (mut memory, mut faults) = (vec![0; 2 * BYTES + 4096 * function.signature.params.len()], false);
    let once = |_| rivals[0].call(&inputs[0], &mut places(&mut memory, &inputs[0]), 1).1;
    let once = (0..5).map(once).min().unwrap_or_default();
    let calls = (LONGEST_ROUND.div_duration_f32(once) as u32).clamp(1, MOST_CALLS);
    let cycles = least_cycles(compiler.target(), RIVALS.len() + 1, ROUNDS, |piece| {
        let inputs = &inputs[piece / RIVALS.len()];
        let (ending, time) = rivals[piece % RIVALS.len()].call(inputs, &mut places(&mut memory, inputs), calls);
        faults |= !matches!(ending, Ending::Returned(_));
        time
    })?;
    if faults {
        return Ok(None);
    }

    let compiled = &rivals[0].compiled;
    let mut row = Row {
        cycles: None,
        is_vectorized: adlc_tests::is_vectorized(compiled),
        times: cycles[1..RIVALS.len()].iter().map(|time| time / cycles[0]).collect(),
    };
    let mut columns = String::new();
    if let Some(main) = main_loop(compiled) {
        let mut optimized = function.clone();
        loops::optimize(&mut optimized, compiler.target(), &Options::default());
        let (long, short) = (iterations(&optimized, &inputs[0])?, iterations(&optimized, &inputs[1])?);
        // A loop that leaves early may run no longer on the longer arrays.
        if let Some(more @ 4..) = long.iter().zip(short).map(|(long, short)| long - short).max() {
            let measured = (cycles[0] - cycles[RIVALS.len()]) / calls as f32 / more as f32;
            row.cycles = Some([main.cycles, main.expected_cycles, measured]);
            columns = format!("{:10.2}{:10.2}{measured:10.2}  {}", main.cycles, main.expected_cycles, main.bottleneck);
        }
    }
    let times: String = row.times.iter().map(|time| format!("{time:12.2}")).collect();
    println!("{:36}{columns:48}{times}", format!("{}.{}", method.class(), method.name()));
    Ok(Some(row))
}

/// Room for each array, one after the other, at the start of a cache line.
fn places<'a>(mut memory: &'a mut [u8], inputs: &Inputs) -> Vec<&'a mut [u8]> {
    let mut take = |bytes: usize| {
        _ = memory.split_off_mut(..memory.as_ptr().addr().wrapping_neg() % CACHE_LINE);
        memory.split_off_mut(..bytes).expect("the lengths were chosen to fit")
    };
    inputs.buffers.iter().map(|buffer| take(buffer.bytes.len())).collect()
}

/// The estimate of the main loop, in a method of one loop that is vectorised.
fn main_loop(compiled: &Compiled) -> Option<&LoopEstimate> {
    let [only] = &compiled.remarks[..] else { return None };
    compiled.main_loop(only.pos).filter(|_| adlc_tests::is_vectorized(compiled))
}

/// How often each loop of a function is entered or repeated, by interpreting a copy that counts.
fn iterations(function: &Function, inputs: &Inputs) -> Result<Vec<i64>> {
    let (mut f, mut inputs, mut bodies) = (function.clone(), inputs.clone(), Vec::new());
    f.walk(f.body, &mut |stmt| bodies.extend(if let Stmt::Loop { body, .. } = stmt { Some(*body) } else { None }));
    let first = inputs.buffers.len();
    for body in bodies {
        let imm = f.signature.params.len() as i64;
        f.signature.params.push(Parameter { name: format!("count{imm}"), prim: Prim::I64, is_array: true });
        inputs.push_array(Prim::I64, [0]);
        let counter = f.make(Node { op: Op::Argument, ty: Type::I64, args: [Value::NONE; 3], imm });
        let operands = [f.pinned(Op::Load, Type::I64, &[counter], COUNTERS), f.int(Type::I64, 1)];
        let sum = f.pure(Op::Add, Type::I64, &operands);
        let store = f.pinned(Op::Store, Type::VOID, &[counter, sum], COUNTERS);
        f[body].splice(..0, [Stmt::Eval(operands[0]), Stmt::Eval(store)]);
    }
    let run = Reference::new(&f)?.run(&inputs, u64::MAX)?;
    Ok(run.buffers[first..].iter().flat_map(Buffer::values).collect())
}

fn summarize(rows: &[Row]) {
    let predictions = rows.iter().filter_map(|row| row.cycles);
    let [bounds, estimates] = [0, 1]
        .map(|at| predictions.clone().filter(|cycles| (cycles[at] - cycles[2]).abs() <= 0.25 * cycles[2]).count());
    let all = predictions.count();
    println!("\nWithin 25% of the measured cycles: {estimates} of {all} expected figures, and {bounds} of the bounds.");
    println!("\nTime over the default's: geometric mean, least, greatest, and methods over 3% slower and faster.");
    for (at, &(name, _, unroll)) in RIVALS[1..].iter().enumerate() {
        let compared = rows.iter().filter(|row| unroll.is_none() || row.is_vectorized);
        let times: Vec<f32> = compared.map(|row| row.times[at]).collect();
        let mean = (times.iter().map(|time| time.ln()).sum::<f32>() / times.len() as f32).exp();
        let [least, greatest] = [f32::min, f32::max].map(|pick| times.iter().copied().fold(f32::NAN, pick));
        let [slower, faster] =
            [1.03..f32::MAX, 0.0..0.97].map(|range| times.iter().filter(|&time| range.contains(time)).count());
        println!("{name:12}{mean:7.3}{least:7.2}{greatest:7.2}{slower:5}{faster:5} of {}", times.len());
    }
}
