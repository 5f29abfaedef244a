use crate::*;

#[test]
fn a_mask_shifts_by_any_distance() {
    let all = CycleMask::span(0, 32);
    for distance in (0..=300).chain([u32::MAX]) {
        assert_eq!(all.after(distance).count(), 32u32.saturating_sub(distance));
    }
}

#[test]
fn the_last_cycle_and_unit_fit() {
    assert_eq!(Latency::new(31).cycles(), 31);
    assert!(CycleMask::span(31, 1).overlaps(CycleMask::span(0, 32)));
    assert_eq!(UnitSet::of(&[31, 0]).iter().collect::<Vec<_>>(), [0, 31]);
}

#[test]
#[should_panic(expected = "a latency is at most 31 cycles")]
fn a_latency_of_32_is_refused_at_run_time_too() {
    Latency::new(std::hint::black_box(32));
}

#[test]
#[should_panic(expected = "a unit cannot be held past cycle 31")]
fn a_span_that_would_wrap_is_refused() {
    CycleMask::span(1, std::hint::black_box(u32::MAX));
}

#[test]
fn a_sequence_adds_latencies_and_fills_a_mask_no_further_than_its_end() {
    let mut sequence = Timing::FREE;
    (0..3).for_each(|_| sequence.append(&timing(31, DIV, 20)));
    assert_eq!((sequence.latency, sequence.instructions), (93, 3));
    assert_eq!(sequence.uses(), [UnitUse(DIV, CycleMask::span(0, 32))]);
}
