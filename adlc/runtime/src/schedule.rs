//! The list scheduler: orders the instructions of one block by a [`Pipeline`].
//!
//! It keeps data, memory and fault order, and never parts the flags from their user. It never needs more registers
//! than there are, unless the given order did. It works in windows of at most 128 instructions, so a set of them is
//! one integer and the time is linear in the block.

use crate::pipeline::{CycleMask, Pipeline, Timing, UnitSet};
use std::ops::Range;

/// The most register classes whose pressure is tracked.
pub const MAX_PRESSURE_CLASSES: usize = 8;

const WINDOW: usize = u128::BITS as usize;
const ABSENT: u32 = u32::MAX;

/// What, besides its registers, ties an instruction to its place.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Order {
    /// It reads memory of this alias class. Different classes never overlap.
    pub loads: Option<u32>,
    /// It writes memory of this alias class.
    pub stores: Option<u32>,
    /// It may leave the block, as a bounds check does. No store crosses it, and no load or other check passes it.
    pub faults: bool,
    /// It is safe only after the checks before it, as a division is. Loads and stores always are.
    pub guarded: bool,
    /// It stays right after the instruction before it, because it reads that one's flags.
    pub glued: bool,
    /// Nothing crosses it.
    pub barrier: bool,
}

#[derive(Clone, Debug)]
struct Item {
    timing: Timing,
    order: Order,
    /// Where its entries start in [`Scheduler::reads`] and [`Scheduler::values`].
    reads: u32,
    values: u32,
}

/// A register that the block defines.
#[derive(Clone, Copy, Debug)]
struct Value {
    vreg: u32,
    item: u32,
    class: u8,
    /// The reads still to come, counting one after the block if it is live out.
    unread: u32,
}

/// Instructions that are glued together, as one node of a window's graph.
#[derive(Clone, Debug, Default)]
struct Group {
    items: Range<usize>,
    predecessors: u128,
    successors: u128,
    /// The successors that read its results.
    readers: u128,
    latency: u32,
    /// The cycles from its start to the end of the window's longest path through it.
    height: u32,
    /// The first cycle in which its operands are ready.
    earliest: u32,
    /// A bit for the class of each register that it defines.
    classes: u8,
}

type Pressure = [u32; MAX_PRESSURE_CLASSES];

/// Orders blocks. It keeps its memory from one to the next.
///
/// Call [`Scheduler::begin`]; for each instruction in a valid order, [`Scheduler::push`], then [`Scheduler::uses`]
/// and [`Scheduler::defines`] for its registers; then [`Scheduler::run`]. A register is defined at most once.
#[derive(Clone, Debug, Default)]
pub struct Scheduler {
    items: Vec<Item>,
    /// The index in `values` of each register that an instruction reads and the block defines.
    reads: Vec<u32>,
    values: Vec<Value>,
    value_of: Vec<u32>,
    groups: Vec<Group>,
    /// The group of each of the window's items.
    group_of: Vec<u8>,
    /// For each alias class in the window: its last store, and the loads since.
    memory: Vec<(u32, u128, u128)>,
    order: Vec<u32>,
    cycles: u32,
}

impl Scheduler {
    /// Starts a block.
    pub fn begin(&mut self) {
        for value in self.values.drain(..) {
            self.value_of[value.vreg as usize] = ABSENT;
        }
        self.items.clear();
        self.reads.clear();
    }

    /// Adds the next instruction.
    #[inline]
    pub fn push(&mut self, timing: Timing, order: Order) {
        self.items.push(Item { timing, order, reads: self.reads.len() as u32, values: self.values.len() as u32 });
    }

    /// The last instruction reads this virtual register.
    #[inline]
    pub fn uses(&mut self, vreg: u32) {
        if let Some(&value) = self.value_of.get(vreg as usize).filter(|&&value| value != ABSENT) {
            self.values[value as usize].unread += 1;
            self.reads.push(value);
        }
    }

    /// The last instruction writes this virtual register, whose class is below [`MAX_PRESSURE_CLASSES`].
    #[inline]
    pub fn defines(&mut self, vreg: u32, class: usize, live_out: bool) {
        assert!(class < MAX_PRESSURE_CLASSES && !self.items.is_empty(), "no such class, or no instruction");
        if self.value_of.len() <= vreg as usize {
            self.value_of.resize(vreg as usize + 64, ABSENT);
        }
        self.value_of[vreg as usize] = self.values.len() as u32;
        let item = self.items.len() as u32 - 1;
        self.values.push(Value { vreg, item, class: class as u8, unread: live_out.into() });
    }

    /// The instructions in their new order, by their number in the old one. Call it once for a block.
    ///
    /// `registers` says how many of each class are free for the values that the block defines.
    pub fn run(&mut self, pipeline: &Pipeline<'_>, registers: &[u32]) -> &[u32] {
        let limits: Pressure = std::array::from_fn(|class| registers.get(class).copied().unwrap_or(u32::MAX));
        let (mut start, mut live) = (0, Pressure::default());
        self.order.clear();
        self.cycles = 0;
        while start < self.items.len() {
            let end = self.form_groups(start);
            self.link_groups(start);
            self.schedule_window(pipeline, &limits, start..end, &mut live);
            start = end;
        }
        &self.order
    }

    /// The cycles that an in-order machine would take to start the instructions of the last [`Scheduler::run`].
    pub fn cycles(&self) -> u32 {
        self.cycles
    }

    /// Fills the window that starts at this item, and returns its end.
    fn form_groups(&mut self, start: usize) -> usize {
        self.groups.clear();
        self.group_of.clear();
        let mut first = start;
        while first < self.items.len() && self.groups.len() < WINDOW {
            let end = first + 1 + self.items[first + 1..].iter().take_while(|item| item.order.glued).count();
            let items = &self.items[first..end];
            let barrier = items.iter().any(|item| item.order.barrier);
            if barrier && first > start {
                break;
            }
            let latency = |sum: u32, item: &Item| sum.saturating_add(item.timing.latency + item.timing.load_latency);
            self.group_of.resize(end - start, self.groups.len() as u8);
            let latency = items.iter().fold(0, latency);
            let classes =
                self.values[self.values_of(&(first..end))].iter().fold(0, |set, value| set | 1 << value.class);
            self.groups.push(Group { items: first..end, latency, classes, ..Group::default() });
            first = end;
            if barrier {
                break;
            }
        }
        first
    }

    fn reads_of(&self, items: &Range<usize>) -> Range<usize> {
        self.items[items.start].reads as usize
            ..self.items.get(items.end).map_or(self.reads.len(), |next| next.reads as usize)
    }

    fn values_of(&self, items: &Range<usize>) -> Range<usize> {
        self.items[items.start].values as usize
            ..self.items.get(items.end).map_or(self.values.len(), |next| next.values as usize)
    }

    fn link_groups(&mut self, start: usize) {
        self.memory.clear();
        let (mut last_check, mut stores_since_check) = (0, 0);
        for number in 0..self.groups.len() {
            let (this, items) = (1u128 << number, self.groups[number].items.clone());
            let (mut sources, mut before) = (0, 0);
            for &value in &self.reads[self.reads_of(&items)] {
                if let Some(item) = (self.values[value as usize].item as usize).checked_sub(start) {
                    sources |= 1 << self.group_of[item];
                }
            }
            for Item { order, .. } in &self.items[items] {
                if order.faults || order.guarded || order.loads.is_some() || order.stores.is_some() {
                    before |= last_check;
                }
                if let Some(class) = order.loads {
                    let (_, store, loads) = accesses(&mut self.memory, class);
                    before |= *store;
                    *loads |= this;
                }
                if let Some(class) = order.stores {
                    let (_, store, loads) = accesses(&mut self.memory, class);
                    before |= std::mem::replace(store, this) | std::mem::take(loads);
                    stores_since_check |= this;
                }
                if order.faults {
                    before |= std::mem::take(&mut stores_since_check);
                    last_check = this;
                }
            }
            self.groups[number].predecessors = (before | sources) & !this;
            for earlier in members((before | sources) & !this) {
                self.groups[earlier].successors |= this;
                self.groups[earlier].readers |= if sources >> earlier & 1 != 0 { this } else { 0 };
            }
        }
        for number in (0..self.groups.len()).rev() {
            let group = &self.groups[number];
            let through = |later: usize| {
                let wait = if group.readers >> later & 1 != 0 { group.latency } else { 0 };
                self.groups[later].height.saturating_add(wait)
            };
            self.groups[number].height = members(group.successors).map(through).fold(group.latency, u32::max);
        }
    }

    /// Counts the registers that a group frees and takes.
    fn account(&mut self, number: usize, live: &mut Pressure, peak: &mut Pressure) {
        let items = self.groups[number].items.clone();
        for item in items {
            for read in self.reads_of(&(item..item + 1)) {
                let value = &mut self.values[self.reads[read] as usize];
                value.unread -= 1;
                live[usize::from(value.class)] -= u32::from(value.unread == 0);
            }
            for value in &self.values[self.values_of(&(item..item + 1))] {
                let class = usize::from(value.class);
                peak[class] = peak[class].max(live[class] + 1);
                live[class] += u32::from(value.unread > 0);
            }
        }
    }

    fn schedule_window(
        &mut self,
        pipeline: &Pipeline<'_>,
        limits: &Pressure,
        items: Range<usize>,
        live: &mut Pressure,
    ) {
        let (live_in, mut peak) = (*live, Pressure::default());
        let mut machine = Machine::new(pipeline);
        let (mut done, mut blocked) = (0u128, 0u128);
        let mut ready =
            (0..self.groups.len()).filter(|&n| self.groups[n].predecessors == 0).fold(0, |set, n| set | 1 << n);
        while ready != 0 {
            // Short of registers, a group that would take one waits for its turn in the given order.
            let oldest = done.trailing_ones() as usize;
            let tight = (0..MAX_PRESSURE_CLASSES)
                .fold(0, |set, class| set | u8::from(live[class] + 2 >= limits[class]) << class);
            // The earliest start, then the greatest height, then the first.
            let mut best = (u64::MAX, None);
            for number in members(ready & !blocked) {
                let group = &self.groups[number];
                let rank = u64::from(group.earliest.saturating_sub(machine.now)) << 32 | u64::from(!group.height);
                if (group.classes & tight == 0 || number == oldest) && (rank < best.0 || best.1.is_none()) {
                    best = (rank, Some(number));
                }
            }
            let (delay, best) = ((best.0 >> 32) as u32, best.1);
            let Some(number) = best.filter(|_| delay == 0) else {
                machine.advance(if best.is_some() && blocked == 0 { delay } else { 1 });
                blocked = 0;
                continue;
            };
            let Group { items: own, successors, readers, latency, .. } = self.groups[number].clone();
            if !machine.can_start(&self.items[own.start].timing) {
                blocked |= 1 << number;
                continue;
            }
            let result_cycle = machine.now.saturating_add(latency);
            for item in own {
                machine.start(&self.items[item].timing);
                self.order.push(item as u32);
            }
            if machine.is_full() {
                machine.advance(1);
                blocked = 0;
            }
            self.account(number, live, &mut peak);
            done |= 1 << number;
            ready &= !done;
            for later in members(successors) {
                let group = &mut self.groups[later];
                if readers >> later & 1 != 0 {
                    group.earliest = group.earliest.max(result_cycle);
                }
                ready |= u128::from(group.predecessors & !done == 0) << later;
            }
        }
        self.cycles = self.cycles.saturating_add(machine.now + u32::from(machine.started > 0));
        if peak.iter().zip(limits).any(|(peak, limit)| peak > limit) {
            self.keep_order_if_leaner(limits, items, live_in, &peak);
        }
    }

    /// Goes back to the given order if the new one is further over a limit.
    fn keep_order_if_leaner(&mut self, limits: &Pressure, items: Range<usize>, mut live: Pressure, peak: &Pressure) {
        for read in self.reads_of(&items) {
            self.values[self.reads[read] as usize].unread += 1;
        }
        let mut given = Pressure::default();
        (0..self.groups.len()).for_each(|number| self.account(number, &mut live, &mut given));
        if (0..MAX_PRESSURE_CLASSES).any(|class| peak[class] > limits[class].max(given[class])) {
            self.order.truncate(items.start);
            self.order.extend(items.map(|item| item as u32));
        }
    }
}

fn accesses(memory: &mut Vec<(u32, u128, u128)>, class: u32) -> &mut (u32, u128, u128) {
    let at = memory.iter().position(|known| known.0 == class).unwrap_or_else(|| {
        memory.push((class, 0, 0));
        memory.len() - 1
    });
    &mut memory[at]
}

/// The halves are taken in turn, since 128-bit arithmetic is slow.
fn members(set: u128) -> impl Iterator<Item = usize> {
    let (mut bits, mut later, mut first) = (set as u64, (set >> u64::BITS) as u64, 0);
    std::iter::from_fn(move || {
        if bits == 0 {
            (bits, first) = (std::mem::take(&mut later), u64::BITS);
        }
        let lowest = (bits != 0).then(|| (first + bits.trailing_zeros()) as usize);
        bits &= bits.wrapping_sub(1);
        lowest
    })
}

/// The cycles for which each unit is taken.
struct Machine {
    busy: [CycleMask; UnitSet::UNITS as usize],
    now: u32,
    started: u32,
    width: u32,
}

impl Machine {
    fn new(pipeline: &Pipeline<'_>) -> Self {
        Self { busy: Default::default(), now: 0, started: 0, width: pipeline.issue_width.max(1).into() }
    }

    fn advance(&mut self, cycles: u32) {
        self.busy = self.busy.map(|busy| busy.after(cycles));
        self.now = self.now.saturating_add(cycles);
        self.started = 0;
    }

    fn is_full(&self) -> bool {
        self.started >= self.width
    }

    fn free_unit(&self, units: UnitSet, cycles: CycleMask) -> Option<usize> {
        units.iter().map(|unit| unit as usize).find(|&unit| !self.busy[unit].overlaps(cycles))
    }

    fn can_start(&self, timing: &Timing) -> bool {
        timing.uses().iter().all(|used| used.0 == UnitSet::default() || self.free_unit(used.0, used.1).is_some())
    }

    fn start(&mut self, timing: &Timing) {
        self.started = self.started.saturating_add(timing.instructions);
        for used in timing.uses() {
            if let Some(unit) = self.free_unit(used.0, used.1) {
                self.busy[unit] = self.busy[unit].union(used.1);
            }
        }
    }
}
