//! The masks, the scheduler and the loop bound. The matcher is tested with a description, in `adlc-toy`.

mod bound;
mod masks;
mod schedule;

use adlc_runtime::*;

const ALU: UnitSet = UnitSet::of(&[0, 1]);
const MUL: UnitSet = UnitSet::of(&[1]);
const SHIFT: UnitSet = UnitSet::of(&[1, 2]);
const DIV: UnitSet = UnitSet::of(&[31]);

const PIPELINE: Pipeline<'static> = Pipeline {
    name: "test",
    issue_width: 4,
    queue_size: Some(20),
    resources: &[
        Resource("U0", UnitSet::of(&[0])),
        Resource("U1", MUL),
        Resource("U2", UnitSet::of(&[2])),
        Resource("DIV", DIV),
        Resource("ALU", ALU),
        Resource("SHIFT", SHIFT),
    ],
    classes: &[],
    wide_classes: &[],
    wide_bits: u32::MAX,
    folded_loads: [None; 2],
};

fn timing(latency: u32, units: UnitSet, cycles: u32) -> Timing {
    let uses = [UnitUse(units, CycleMask::span(0, cycles))];
    Timing::of(&PipeClass { name: "", latency: Latency::new(latency), instructions: 1, uses: &uses })
}
