//! The back end against the interpreter, and the shape of its code.

mod random;
mod shapes;

use adlc_arch::{Cpu, Level, Target};

/// The levels that this host can run.
fn runnable_targets() -> Vec<Target> {
    let targets = [Level::V2, Level::V3, Level::V4].map(|level| Target::new(Cpu::at(level)));
    targets.into_iter().filter(|target| target.check_host().is_ok()).collect()
}
