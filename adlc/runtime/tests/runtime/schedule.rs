use crate::*;

/// Instruction `i` defines register `i`.
#[derive(Clone, Debug)]
struct Item {
    timing: Timing,
    order: Order,
    uses: Vec<u32>,
    live_out: bool,
}

fn item(timing: Timing, uses: &[u32]) -> Item {
    Item { timing, order: Order::default(), uses: uses.to_vec(), live_out: false }
}

fn schedule(scheduler: &mut Scheduler, block: &[Item], registers: u32) -> Vec<u32> {
    scheduler.begin();
    for (number, item) in (0..).zip(block) {
        scheduler.push(item.timing, item.order);
        item.uses.iter().for_each(|&vreg| scheduler.uses(vreg));
        scheduler.defines(number, 0, item.live_out);
    }
    scheduler.run(&PIPELINE, &[registers]).to_vec()
}

fn random_block(rng: &mut fastrand::Rng) -> Vec<Item> {
    let count = if rng.u8(..20) == 0 { 300 } else { rng.u32(1..40) };
    let item = |number: u32| Item {
        timing: timing(rng.u32(..32), [ALU, MUL, SHIFT, DIV][rng.usize(..4)], [1, 1, 2, 32][rng.usize(..4)]),
        order: Order {
            loads: (rng.u8(..4) == 0).then(|| rng.u32(..2)),
            stores: (rng.u8(..6) == 0).then(|| rng.u32(..2)),
            faults: rng.u8(..15) == 0,
            guarded: rng.u8(..15) == 0,
            glued: number > 0 && rng.u8(..8) == 0,
            barrier: rng.u8(..60) == 0,
        },
        uses: (0..rng.u32(..3).min(number)).map(|_| rng.u32(number.saturating_sub(6)..number)).collect(),
        live_out: rng.u8(..20) == 0,
    };
    (0..count).map(item).collect()
}

fn must_precede(a: &Order, b: &Order) -> bool {
    let clash = |stores: Option<u32>, other: &Order| stores.is_some() && [other.loads, other.stores].contains(&stores);
    let needs_checks = b.faults || b.guarded || b.loads.is_some() || b.stores.is_some();
    a.barrier
        || b.barrier
        || clash(a.stores, b)
        || clash(b.stores, a)
        || a.faults && needs_checks
        || a.stores.is_some() && b.faults
}

fn peak_pressure(block: &[Item], order: &[u32]) -> u32 {
    let mut end = vec![0; block.len()];
    for (at, &number) in order.iter().enumerate() {
        block[number as usize].uses.iter().for_each(|&vreg| end[vreg as usize] = at);
    }
    let outlives = |vreg: u32, at: usize| block[vreg as usize].live_out || end[vreg as usize] > at;
    (0..order.len()).map(|at| 1 + order[..at].iter().filter(|&&vreg| outlives(vreg, at)).count() as u32).max().unwrap()
}

#[test]
fn random_blocks_keep_every_order_and_their_registers() {
    let (mut rng, mut scheduler, mut changed) = (fastrand::Rng::with_seed(1), Scheduler::default(), 0);
    for _ in 0..600 {
        let (block, registers) = (random_block(&mut rng), rng.u32(2..16));
        let order = schedule(&mut scheduler, &block, registers);
        let given: Vec<u32> = (0..block.len() as u32).collect();
        let mut place = given.clone();
        place.sort_by_key(|&at| order[at as usize]);
        assert!(order.len() == block.len() && place.iter().map(|&at| order[at as usize]).eq(given.iter().copied()));
        for (later, item) in block.iter().enumerate() {
            assert!(!item.order.glued || place[later] == place[later - 1] + 1, "{later} left its flags");
            for earlier in 0..later {
                let tied = item.uses.contains(&(earlier as u32)) || must_precede(&block[earlier].order, &item.order);
                assert!(!tied || place[earlier] < place[later], "{later} passed {earlier} in {block:#?}");
            }
        }
        assert!(peak_pressure(&block, &order) <= peak_pressure(&block, &given).max(registers));
        changed += usize::from(order != given);
    }
    assert!(changed > 300, "only {changed} blocks were reordered");
}

#[test]
fn independent_chains_are_interleaved() {
    let mul = timing(3, MUL, 1);
    let block = [item(mul, &[]), item(mul, &[0]), item(mul, &[]), item(mul, &[2])];
    let mut scheduler = Scheduler::default();
    assert_eq!(schedule(&mut scheduler, &block, 16), [0, 2, 1, 3]);
    assert_eq!(scheduler.cycles(), 5);
}

#[test]
fn other_work_fills_the_time_that_a_unit_is_held() {
    let (div, alu) = (timing(31, DIV, 32), timing(1, ALU, 1));
    let mut scheduler = Scheduler::default();
    assert_eq!(schedule(&mut scheduler, &[item(div, &[]), item(div, &[]), item(alu, &[])], 16), [0, 2, 1]);
    assert_eq!(scheduler.cycles(), 33);
}

#[test]
fn loads_are_hoisted_only_while_there_are_registers() {
    let pair = |number: u32| [item(timing(20, ALU, 1), &[]), item(timing(1, SHIFT, 1), &[number * 2])];
    let block: Vec<Item> = (0..12).flat_map(pair).collect();
    let peak = |registers| peak_pressure(&block, &schedule(&mut Scheduler::default(), &block, registers));
    assert_eq!(peak(32), 12);
    assert!((2..=6).contains(&peak(6)));
}

#[test]
fn a_wait_longer_than_the_masks_is_safe() {
    let mut slow = Timing::FREE;
    (0..10).for_each(|_| slow.append(&timing(31, DIV, 32)));
    let mut scheduler = Scheduler::default();
    assert_eq!(schedule(&mut scheduler, &[item(slow, &[]), item(slow, &[0])], 16), [0, 1]);
    assert_eq!(scheduler.cycles(), 311);
}
