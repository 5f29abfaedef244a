use adlc_runtime::{CycleMask, Latency, PipeClass, UnitSet, UnitUse};

static SLOW: PipeClass = PipeClass {
    name: "slow",
    latency: Latency::new(31),
    instructions: 1,
    uses: &[UnitUse(UnitSet::of(&[31]), CycleMask::span(1, 32))],
};

fn main() {
    assert_eq!(SLOW.latency.cycles(), 31);
}
