use adlc_runtime::{CycleMask, Latency, PipeClass, UnitSet, UnitUse};

static SLOW: PipeClass = PipeClass {
    name: "slow",
    latency: Latency::new(100),
    instructions: 1,
    uses: &[UnitUse(UnitSet::of(&[31]), CycleMask::span(0, 32))],
};

fn main() {
    assert_eq!(SLOW.latency.cycles(), 100);
}
