adlc_macros::description! {r"
    pipeline %{
        resources(
            U0, U1, U2, U3, U4, U5, U6, U7, U8, U9, U10, U11, U12, U13, U14, U15,
            U16, U17, U18, U19, U20, U21, U22, U23, U24, U25, U26, U27, U28, U29, U30, U31
        );
        pipe_desc(EX, WB);
        pipe_class slow() %{ fixed_latency(31); U31 : EX(32); U0 : WB(31); %}
    %}
"}

fn main() {
    use adlc_runtime::{CycleMask, UnitSet, UnitUse};
    let slow = PIPELINES[0].classes[0];
    assert_eq!(slow.latency.cycles(), 31);
    assert_eq!(slow.uses[0], UnitUse(UnitSet::of(&[31]), CycleMask::span(0, 32)));
    assert_eq!(slow.uses[1], UnitUse(UnitSet::of(&[0]), CycleMask::span(1, 31)));
}
