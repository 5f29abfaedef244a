use crate::*;

fn bound(work: &[(Timing, u32)], recurrence: u32) -> (f32, String) {
    let mut bound = LoopBound::new(&PIPELINE);
    work.iter().for_each(|(timing, times)| bound.add(timing, *times));
    bound.recurrence(recurrence);
    (bound.cycles(), bound.bottleneck().to_string())
}

#[test]
fn work_is_shared_among_a_choice_of_units() {
    assert_eq!(bound(&[(timing(1, ALU, 1), 5)], 1), (2.5, "ALU".into()));
}

#[test]
fn a_narrower_choice_counts_against_a_wider_one() {
    assert_eq!(bound(&[(timing(1, ALU, 1), 4), (timing(3, MUL, 1), 2)], 1), (3.0, "ALU".into()));
    assert_eq!(bound(&[(timing(1, ALU, 1), 1), (timing(3, MUL, 1), 4)], 1), (4.0, "U1".into()));
}

#[test]
fn overlapping_choices_are_bounded_together() {
    assert_eq!(bound(&[(timing(1, ALU, 1), 6), (timing(1, SHIFT, 1), 6)], 1), (4.0, "ALU+SHIFT".into()));
}

#[test]
fn a_unit_that_is_held_counts_each_cycle() {
    assert_eq!(bound(&[(timing(20, DIV, 7), 2)], 1), (14.0, "DIV".into()));
}

#[test]
fn issue_width_and_recurrences_bound_too() {
    assert_eq!(bound(&[(timing(1, UnitSet::default(), 1), 10)], 1), (2.5, "issue width".into()));
    assert_eq!(bound(&[(timing(3, MUL, 1), 1)], 3), (3.0, "recurrence".into()));
}

#[test]
fn the_estimate_exceeds_the_bound_where_several_things_are_nearly_full() {
    let mut alone = LoopBound::new(&PIPELINE);
    alone.add(&timing(20, DIV, 8), 1);
    assert!((alone.expected_cycles() - 8.0).abs() < 0.001);

    let mut together = alone.clone();
    together.add(&timing(3, MUL, 8), 1);
    together.recurrence(8);
    together.wait(8 * 20);
    assert_eq!(together.cycles(), 8.0);
    assert!((together.expected_cycles() - 8.0 * 2_f32.sqrt()).abs() < 0.001);
}

#[test]
fn a_chain_that_overfills_the_queue_takes_about_its_own_latency() {
    let mut chain = LoopBound::new(&PIPELINE);
    (0..=1000).for_each(|cycles| chain.wait(cycles));
    assert!((chain.expected_cycles() - 1000.0).abs() < 0.1, "{}", chain.expected_cycles());
}
