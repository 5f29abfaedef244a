//! Decides whether to vectorise, how wide, how far to unroll and how to finish, by making one window and timing it.

use adlc_ir::{Op, Pos, Type};
use adlc_runtime::LoopBound;

use super::Limits;
use super::layout::{BLOCK_BITS, Layout};
use super::skeleton::Single;
use super::window::{Context, Usage};
use crate::loops::carried::{Carried, Class, Origin};
use crate::loops::estimate::Estimate;
use crate::loops::fold::{Fold, Role};
use crate::loops::nodes::Nodes;
use crate::loops::overlap::may_run_in_place;
use crate::loops::remark::{Obstacle, Reason, Tail, Vectorized};
use crate::loops::scalar::ScalarCycles;

/// More registers than this for one value crowd out the others.
const MOST_PARTS: u32 = 4;
/// A larger window gains nothing from more parts, and each of them costs its compile time again.
const LARGE_WINDOW_NODES: usize = 2048;
const MOST_UNROLLED: u32 = 4;
/// With this many rows side by side, loading them takes as long as waiting for their sums.
const AMPLE_ROWS: u32 = 8;
/// A limit on what the caller may ask for.
const MOST_FORCED_UNROLL: u32 = 16;
/// The cycles of an unrolled body against which its counter and branch no longer show.
const AMPLE_CYCLES: f32 = 3.0;
/// How many iterations of a chain of this many cycles or more the processor overlaps by itself.
const MOST_OVERLAPPED: f32 = 6.0;
const LONG_CHAIN: f32 = 16.0;
/// Chains of vector instructions take somewhat longer than the sum of their latencies.
const CHAIN_SLACK: f32 = 1.5;
/// Vector code must save this share of the scalar time, since the model is rough and vectors take longer to set up.
const LEAST_GAIN: f32 = 0.15;
/// A load, a blend and a store take no longer than this.
const MOST_MASKED_STORE_CYCLES: f32 = 4.0;
const SCALAR_OVERHEAD: f32 = 1.4;
/// Filling lanes one by one takes longer than modelled, and the narrowest registers win little of that back.
const NARROW_BY_LANE_SHARE: f32 = 0.7;

pub struct Shape {
    pub layout: Layout,
    pub unroll: u32,
    /// Whether the unrolled loop is one window of more lanes, so that its chains and inner loops run side by side.
    pub jams: bool,
    /// Whether the unrolled windows share one test of their bails, which puts all their loads first.
    pub shares_test: bool,
    pub tail: Tail,
    /// Whether overlapping windows must load before either stores, since the loop may run in place.
    pub in_pairs: bool,
    /// The stream whose accesses the unrolled loop aligns.
    pub aligned: Option<usize>,
    pub cycles: f32,
}

/// What the pipeline model says of one window.
struct Times {
    /// The cycles that it takes, given enough accumulators.
    cycles: f32,
    /// The latency from an accumulator to its next value.
    accumulator: f32,
    /// The latency of its longest chain.
    deepest: f32,
    loads: u32,
    stores: u32,
}

impl Shape {
    /// How many consecutive iterations may have their accesses reordered.
    pub fn window(&self) -> u32 {
        let together = if self.jams || self.shares_test { self.unroll } else { 1 };
        self.layout.lanes * together.max(1 + u32::from(self.in_pairs))
    }

    pub fn least_trips(&self) -> u32 {
        if self.tail == Tail::Masked { 1 } else { self.layout.lanes }
    }

    /// The iterations that the loops leave for the tail at least.
    pub fn reserve(&self) -> u32 {
        match self.tail {
            Tail::Scalar => 0,
            _ if self.in_pairs => self.layout.lanes,
            _ => 1,
        }
    }

    pub fn describe(&self, usage: Usage) -> Vectorized {
        Vectorized {
            lanes: self.layout.lanes,
            bits: self.layout.ty(Type::int(widest(usage.all_bits))).bits(),
            unroll: self.unroll,
            tail: self.tail,
            aligns: self.aligned.is_some(),
            cycles: self.cycles,
            features: usage.features,
        }
    }
}

fn widest(widths: u32) -> u32 {
    1 << widths.max(8).ilog2()
}

impl Carried {
    /// Whether a window may repeat or skip iterations, with their lanes off, without harm to the value.
    fn allows_overlap(&self) -> bool {
        match self.class {
            Class::Induction
            | Class::Copy { .. }
            | Class::Fold(Fold { role: Role::Reduce, .. })
            | Class::Best(_)
            | Class::Latest { .. } => true,
            Class::Delayed { .. } => !self.observed && !matches!(self.origin, Origin::Stream { .. }),
            _ => false,
        }
    }

    /// Whether the order of the lanes and the position of the window are nothing to the value.
    fn ignores_lane_order(&self) -> bool {
        self.turn.1 == 1
            && self.allows_overlap()
            && !matches!(self.class, Class::Fold(Fold { scale: Some(_), .. }) | Class::Delayed { .. })
    }

    pub fn is_weighted_sum(&self) -> bool {
        matches!(self.class, Class::Fold(Fold { role: Role::Reduce, scale: Some(_), .. }))
    }
}

impl Context<'_> {
    pub fn choose_shape(&mut self, limits: Limits) -> Result<(Shape, Single), Obstacle> {
        self.check_accesses()?;
        self.find_checked_tables();
        self.find_sliding_loads();
        if let Some(pos) = self.plan.load_ahead_of_check(self.f) {
            return Err(Obstacle { pos, reason: Reason::UncheckedIndex });
        }
        self.prepare();
        self.scrambled = self.may_scramble();
        let register_bits = self.target.vector_bits();
        let (most_lanes, pos) = self.most_lanes();
        // A packed store of few lanes is mostly tests and counters, which two registers can share.
        let packs = self.plan.memory.indexed.iter().any(|indexed| indexed.is_store);
        let shares = packs && register_bits == BLOCK_BITS && self.plan.narrowest_bits() == 32;
        let window_bits = register_bits << u32::from(shares);
        let lanes = (window_bits / self.plan.narrowest_bits())
            .min(1 << most_lanes.ilog2())
            .min(limits.lanes.unwrap_or(u32::MAX));
        let turns = self.plan.carried.iter().map(|carried| carried.turn.1).max().unwrap_or(1);
        if lanes < turns {
            return Err(Obstacle { pos, reason: Reason::Recurrence });
        }
        if lanes < 2 {
            return Err(Obstacle { pos, reason: Reason::DependentAccess });
        }
        let mut layout = Layout { lanes, register_bits, masks: self.target.has_masks() };
        let (usage, nodes) = (self.usage.clone(), self.f.value_count());
        let mut single = self.single_loop(layout);
        let most_parts = if self.f.value_count() - nodes > LARGE_WINDOW_NODES { 1 } else { MOST_PARTS };
        // Elements that are only loaded and widened need not fill a register.
        let working = 1 << self.usage.working_bits.trailing_zeros().min(6);
        let widest = widest(self.usage.all_bits);
        let lanes = lanes.min(window_bits / working).min(most_parts * register_bits / widest).max(turns);
        let fitted = Layout { lanes, register_bits: register_bits.min(lanes * widest).max(BLOCK_BITS), ..layout };
        if fitted != layout && self.usage.working_bits != 0 {
            (layout, self.usage) = (fitted, usage);
            self.prelude.clear();
            self.tables.clear();
            single = self.single_loop(layout);
        }
        let shape = self.shape_around(layout, &single, limits.unroll, most_lanes)?;
        Ok((if limits.lanes.is_some() { Shape { unroll: 1, aligned: None, ..shape } } else { shape }, single))
    }

    fn check_accesses(&mut self) -> Result<(), Obstacle> {
        for stream in self.plan.memory.streams.iter().filter(|stream| !matches!(stream.stride, Some(1 | -1))) {
            if let Some(store) =
                stream.stores.iter().find(|store| !self.f.is_true(store.when) && !self.stores_interleaved(stream))
            {
                return Err(Obstacle { pos: store.access.pos, reason: Reason::ConditionalStridedStore });
            }
        }
        for (at, indexed) in self.plan.memory.indexed.iter().enumerate() {
            let (memory, access) = (&self.plan.memory, indexed.access);
            let stored = memory.streams.iter().any(|stream| stream.array == access.array && !stream.stores.is_empty());
            let others = memory.indexed[..at].iter().filter(|other| other.access.array == access.array);
            if stored || others.into_iter().any(|other| other.is_store || indexed.is_store) {
                return Err(Obstacle { pos: access.pos, reason: Reason::DependentAccess });
            }
            if indexed.is_store && !self.has_masked(Op::StoreMasked, access.ty) && !self.may_count_ahead(access.ty) {
                return Err(Obstacle { pos: access.pos, reason: Reason::NoMaskedStore });
            }
        }
        Ok(())
    }

    /// The widest vector of a lane type, and its mask.
    fn widest_types(&self, lane: Type) -> (Type, Type) {
        let layout = Layout { lanes: 64, register_bits: self.target.vector_bits(), masks: self.target.has_masks() };
        (layout.ty(lane), layout.mask_ty(lane.bits()))
    }

    /// Whether the CPU has a masked store that is worth using where a whole vector could be stored instead.
    pub fn has_quick_masked_store(&self, lane: Type) -> bool {
        let ((ty, mask), mut bound) = (self.widest_types(lane), LoopBound::new(self.target.pipeline()));
        self.target.timing(Op::StoreMasked, Type::VOID, &[Type::I64, ty, mask]).is_some_and(|timing| {
            bound.add(&timing, 1);
            bound.throughput_cycles() <= MOST_MASKED_STORE_CYCLES
        })
    }

    pub fn has_masked(&self, op: Op, lane: Type) -> bool {
        let (ty, mask) = self.widest_types(lane);
        match op {
            Op::LoadMasked => self.target.cost(op, ty, &[Type::I64, mask]).is_some(),
            _ => self.target.cost(op, Type::VOID, &[Type::I64, ty, mask]).is_some(),
        }
    }

    /// Settles what does not depend on the width.
    fn prepare(&mut self) {
        self.plan.guard_rounds(self.f);
        self.byte_functions = self.may_tabulate().then(Default::default);
        let (f, plan) = (&mut *self.f, &mut *self.plan);
        let direction: i64 = plan.memory.streams.iter().map(|stream| stream.stride.unwrap_or(0).signum()).sum();
        self.mirrored = direction < 0
            && !plan.memory.indexed.iter().any(|indexed| indexed.slides)
            && plan.carried.iter().all(Carried::ignores_lane_order);
        // A weighted sum needs the tail at the top of its window, and scans and bails need it at the bottom.
        if !plan.bails.is_empty() || !plan.carried.iter().all(Carried::allows_overlap) {
            for carried in plan.carried.iter_mut().filter(|carried| carried.is_weighted_sum()) {
                if let Class::Fold(fold) = &mut carried.class {
                    fold.role = Role::Scan;
                }
            }
        }
        for load in plan.memory.indexed.clone().iter().filter(|load| load.awaits_check()) {
            if let Some(&length) = plan.lengths.get(&load.access.array).filter(|_| !f.is_true(load.when)) {
                let zero = f.int(Type::I32, 0);
                let has_first = f.test(Op::LtU, zero, length);
                plan.guard(f, has_first);
            }
        }
        // Stamps are 32 bits wide. A stream that moves has already shown that they fit.
        let stamped = plan.carried.iter().any(|carried| matches!(carried.class, Class::Best(_) | Class::Latest { .. }));
        if stamped && plan.memory.streams.iter().all(|stream| stream.stride.unwrap_or(0) == 0) {
            let most = f.long(i32::MAX.into());
            let fits = f.test(Op::Le, plan.trips, most);
            plan.guard(f, fits);
        }
    }

    /// The most iterations that the loop's dependences let run at once, and the access that says so.
    fn most_lanes(&self) -> (u32, Pos) {
        let cyclic =
            self.plan.carried.iter().filter(|carried| matches!(carried.class, Class::Delayed { cyclic: true }));
        let in_registers = cyclic.map(|carried| (carried.distance(), self.f.pos(carried.current)));
        let in_memory =
            self.plan.memory.shortest_distance.map(|(distance, pos)| (distance.min(u32::MAX.into()) as u32, pos));
        in_registers.chain(in_memory).min().unwrap_or((u32::MAX, self.plan.body.pos))
    }

    fn time(&self, single: &Single) -> Times {
        let (plan, code) = (&*self.plan, &single.code);
        let mut estimate = Estimate::new(self.f, self.target, single.index);
        estimate.run(&code.early);
        estimate.run(&code.late);
        let hits = code.hit.iter().flat_map(|hit| &hit.0);
        code.state.iter().flatten().chain(hits).for_each(|&value| estimate.compute(value));
        let chains = |split: bool| {
            let carried = (0..plan.carried.len()).filter(|&at| plan.carried[at].is_split() == split);
            let pairs = carried.flat_map(|at| single.held[at].iter().zip(&code.state[at]));
            pairs.map(|(&from, &to)| estimate.chain(from, to)).max().unwrap_or(0) as f32
        };
        let Estimate { loads, stores, deepest, .. } = estimate;
        Times {
            cycles: estimate.throughput_cycles().max(chains(false)),
            accumulator: chains(true),
            deepest: deepest as f32,
            loads,
            stores,
        }
    }

    /// The copies of a window that would keep the units busy.
    fn wanted_copies(&self, layout: Layout, single: &Single, times: &Times) -> u32 {
        let plan = &*self.plan;
        if self.plan.longest_round(self.f) > 1 {
            return AMPLE_ROWS / layout.lanes;
        }
        if !plan.body.inner_loops.is_empty() {
            let diverges = plan.body.inner_loops.iter().any(|inner| inner.divergence.is_some());
            return (MOST_PARTS >> u32::from(diverges)) / layout.parts(widest(self.usage.all_bits));
        }
        // Stores as wide as a cache line mostly wait for the caches, and gain less from unrolling.
        let ample = if layout.register_bits < 512 || times.stores == 0 { AMPLE_CYCLES } else { AMPLE_CYCLES - 1.0 };
        // With two copies, each history has a register to move to, and so needs no copying.
        let has_history = (0..plan.carried.len()).any(|at| !plan.carried[at].is_split() && single.held[at].len() > 1);
        ((ample.max(times.accumulator * CHAIN_SLACK) / times.cycles).ceil() as u32).max(1 + u32::from(has_history))
    }

    fn shape_around(
        &mut self,
        layout: Layout,
        single: &Single,
        unroll: Option<u32>,
        most_lanes: u32,
    ) -> Result<Shape, Obstacle> {
        let (plan, times) = (&*self.plan, self.time(single));
        // The estimate has counted a whole round of an inner loop, and all but one iteration of another.
        self.check_gain(layout, times.cycles / (2 * self.plan.longest_round(self.f) - 1) as f32)?;
        let (tail, in_pairs) = self.choose_tail(layout, most_lanes);

        let (nested, shares_test) = (!plan.body.inner_loops.is_empty(), single.code.hit.is_some());
        // The guards of a rerolled body cover only two windows.
        let may_jam = !shares_test
            && !plan.rerolled
            && plan.carried.iter().all(|carried| matches!(carried.class, Class::Induction));
        // One long chain leaves the units idle, since the processor looks only so far ahead.
        let waits = may_jam && times.deepest > (MOST_OVERLAPPED * times.cycles).max(LONG_CHAIN);
        let jams = nested || waits;
        let indexed = || plan.memory.indexed.iter();
        let jumps_inside =
            indexed().any(|indexed| indexed.is_store || indexed.awaits_check() && !plan.bails.is_empty());
        let mut unroll = match unroll {
            _ if jumps_inside || jams && !may_jam => 1,
            Some(forced) => forced.clamp(1, MOST_FORCED_UNROLL).next_power_of_two(),
            None => self
                .wanted_copies(layout, single, &times)
                .clamp(1 + u32::from(waits), MOST_UNROLLED)
                .next_power_of_two(),
        };
        while (jams || shares_test) && unroll > 1 && unroll * layout.lanes > most_lanes {
            unroll /= 2;
        }

        // An access that crosses a cache line takes the time of two.
        let split_accesses_cost = (times.loads + 2 * times.stores) as f32 > times.cycles;
        // Rows of a nest share one tail mask only if none has a head.
        let alone = plan.nest.is_none() && !nested;
        let starts_anywhere =
            plan.carried.iter().all(Carried::ignores_lane_order) && !indexed().any(|indexed| indexed.slides);
        let aligns = split_accesses_cost && alone && starts_anywhere && tail != Tail::Scalar && !jumps_inside;
        let aligned = self.stream_to_align(layout).filter(|_| aligns);
        let cycles = times.cycles.max(times.accumulator / unroll as f32);
        Ok(Shape { layout, unroll, jams, shares_test, tail, in_pairs, aligned, cycles })
    }

    fn check_gain(&self, layout: Layout, window_cycles: f32) -> Result<(), Obstacle> {
        let (plan, pos) = (&*self.plan, self.plan.body.pos);
        if self.usage.all_bits == 0 {
            let serial = plan.first_serial().map(|at| plan.serial_obstacle(self.f, at));
            return Err(serial.unwrap_or(Obstacle { pos, reason: Reason::NothingToDo }));
        }
        // Scalar code would take these through memory, which the model does not see.
        if plan.carried.iter().any(|carried| carried.distance() > 1) && plan.first_serial().is_none() {
            return Ok(());
        }
        // Scalar code needs moves that the estimate leaves out, and so does code that fills lanes one by one.
        let weight = match self.usage.by_lane_memory {
            false => SCALAR_OVERHEAD,
            true if layout.register_bits > BLOCK_BITS => 1.0,
            true => NARROW_BY_LANE_SHARE,
        };
        let beats = |scalar: ScalarCycles| {
            window_cycles / layout.lanes as f32
                <= (scalar.throughput * weight).max(scalar.recurrence) * (1.0 - LEAST_GAIN)
        };
        // Most loops beat a scalar iteration of one instruction, which needs no estimate.
        let throughput = f32::from(self.target.pipeline().issue_width.max(1)).recip();
        if beats(ScalarCycles { throughput, recurrence: 0.0 }) || beats(plan.scalar_cycles(self.f, self.target)) {
            return Ok(());
        }
        Err(plan.first_serial().map_or(Obstacle { pos, reason: Reason::NoGain }, |at| plan.serial_obstacle(self.f, at)))
    }

    fn choose_tail(&self, layout: Layout, most_lanes: u32) -> (Tail, bool) {
        let streams = &self.plan.memory.streams;
        let maskable = !self.usage.by_lane_memory
            && self.spill_limit.is_none()
            && self.plan.first_serial().is_none()
            && streams.iter().all(|stream| {
                self.has_masked(Op::LoadMasked, stream.ty) && self.has_masked(Op::StoreMasked, stream.ty)
            });
        let in_place = streams
            .iter()
            .filter(|written| !written.stores.is_empty())
            .any(|written| !written.loads.is_empty() || streams.iter().any(|read| may_run_in_place(read, written)));
        let pairs = 2 * layout.lanes <= most_lanes && !self.plan.stores_in_inner_loops();
        let overlaps = self.plan.carried.iter().all(Carried::allows_overlap) && (!in_place || pairs);
        let conditional = streams.iter().flat_map(|stream| &stream.stores).any(|store| !self.f.is_true(store.when));
        // Without mask registers a masked tail is the dearer one, but rows of a nest are often shorter than a vector.
        let stores_quickly = || streams.iter().all(|it| it.stores.is_empty() || self.has_quick_masked_store(it.ty));
        let whole_turns = self.plan.carried.iter().any(|carried| carried.turn.1 > 1 && !carried.allows_overlap());
        // A masked store holds up any load of its skipped lanes, and the next row begins in those.
        let updates_rows = self.plan.body.inner_loops.is_empty()
            && !conditional
            && self.plan.nest.is_some()
            && streams.iter().any(|stream| !stream.loads.is_empty() && !stream.stores.is_empty());
        match () {
            // Each window is one iteration of the source, so none is left over.
            _ if whole_turns => (Tail::Scalar, false),
            _ if updates_rows && overlaps => (Tail::Overlapped, in_place),
            _ if maskable && (layout.masks || !self.plan.body.inner_loops.is_empty()) => (Tail::Masked, false),
            _ if maskable && (conditional || self.plan.nest.is_some()) && stores_quickly() => (Tail::Masked, false),
            _ if overlaps => (Tail::Overlapped, in_place),
            _ if maskable && layout.lanes > 4 => (Tail::Masked, false),
            _ => (Tail::Scalar, false),
        }
    }

    /// The stream that gains most from being aligned: a stored one, and a wide one.
    fn stream_to_align(&self, layout: Layout) -> Option<usize> {
        let streams = self.plan.memory.streams.iter().enumerate().rev();
        let wide = streams
            .filter(|(_, stream)| matches!(stream.stride, Some(1 | -1)) && layout.ty(stream.ty).bits() > BLOCK_BITS);
        wide.max_by_key(|(_, stream)| (!stream.stores.is_empty(), stream.size())).map(|(at, _)| at)
    }
}
