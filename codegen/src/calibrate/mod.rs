//! Measures each pipe class on the host, with chains that are generated from the rules.
//!
//! Every instruction that a rule emits alone is run in a loop twice: feeding itself, for its latency, and on
//! rotating registers, for its throughput. A cycle is the time of one dependent integer subtraction. A class's figures
//! are the medians of its instructions'.
//!
//! ```no_run
//! let target = adlc_codegen::Target::native()?;
//! println!("{}", adlc_codegen::calibrate::calibrate(&target, "")?);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod chain;
mod probe;
mod report;
#[cfg(all(test, target_arch = "x86_64"))]
mod tests;

use std::time::Duration;

use adlc_arch::Target;
use adlc_runtime::{LoopBound, Timing};

use self::chain::{Bench, Clock, Shape};
use self::probe::Probe;
pub use self::report::{Calibration, ClassReport, Figure, Measurement};
use crate::Error;

/// Measures the instructions whose pipe class, rule or mnemonic contains `filter`, and compares them with the
/// target's tuning. It takes a few seconds, and other work on the same core disturbs it.
pub fn calibrate(target: &Target, filter: &str) -> Result<Calibration, Error> {
    let (pipeline, mut bench) = (target.pipeline(), Bench::new(target)?);
    let mut classes: Vec<ClassReport> = Vec::new();
    let probes = probe::all(target);
    for (id, class) in pipeline.classes.iter().enumerate() {
        let own = probes.iter().filter(|probe| probe.pipe.index() == id);
        let named = |probe: &&Probe| [class.name, probe.name, &probe.mnemonic].iter().any(|name| name.contains(filter));
        let first = classes.len();
        for wide in [false, true] {
            let chosen = own.clone().filter(|probe| probe.wide == wide).filter(named);
            let instructions = chosen.map(|probe| measure(&mut bench, target, probe)).collect::<Result<Vec<_>, _>>()?;
            if !instructions.is_empty() {
                classes.push(ClassReport { name: class.name, wide, instructions });
            }
        }
        if classes.len() == first && class.name.contains(filter) {
            classes.push(ClassReport { name: class.name, wide: false, instructions: Vec::new() });
        }
    }
    Ok(Calibration { tuning: pipeline.name, classes })
}

/// The host's cycles in the least time that each of some pieces of work reports. They are run in turn, `rounds` times,
/// so that a change in the core's frequency or load meets them all.
pub fn least_cycles(
    target: &Target,
    pieces: usize,
    rounds: u32,
    mut run: impl FnMut(usize) -> Duration,
) -> Result<Vec<f32>, Error> {
    let mut bench = Bench::new(target)?;
    let (mut clock, mut least) = (Clock::start(&mut bench)?, vec![Duration::MAX; pieces]);
    for _ in 0..rounds.max(1) {
        least.iter_mut().enumerate().for_each(|(piece, least)| *least = run(piece).min(*least));
        clock.read(&mut bench);
    }
    Ok(least.into_iter().map(|time| clock.cycles(time)).collect())
}

fn measure(bench: &mut Bench, target: &Target, probe: &Probe) -> Result<Measurement, Error> {
    let timing = |probe: &Probe| target.pipeline().timing(target.tables(), probe.rule, probe.form);
    let own = timing(probe);
    let bridge = bench.bridge(probe).map_or(Timing::FREE, timing);
    let mut bound = LoopBound::new(target.pipeline());
    bound.add(&own, 1);
    // A way back to the first register file is part of the chain, and is taken off at the model's figure.
    let latency = bench.cycles(probe, Shape::Dependent)?.map(|cycles| cycles - bridge.latency as f32);
    let throughput = bench.cycles(probe, Shape::Independent)?;
    let (file, line) = target.tables().rule_position(probe.rule);
    Ok(Measurement {
        mnemonic: probe.mnemonic.clone(),
        rule: probe.name,
        file,
        line,
        latency: latency.map(|measured| Figure { measured, model: (own.latency + own.load_latency) as f32 }),
        throughput: throughput.map(|measured| Figure { measured, model: bound.cycles() }),
    })
}
