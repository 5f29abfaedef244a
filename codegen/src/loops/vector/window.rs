//! One vector step: the code for a window of consecutive iterations.
//!
//! Values are made on demand, at the lane width that their user needs. A window first tests its bails, so that it
//! either does all its stores or none.

use adlc_arch::Target;
use adlc_ir::{Function, Label, Op, Stmt, Type, Value, Values};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::layout::{Layout, Parts, tree, zip};
use super::ramps::Ramp;
use super::tabulate::ByteFunctions;
use crate::loops::memory::Indexed;
use crate::loops::nodes::{Nodes, presized};
use crate::loops::plan::Plan;

/// What the registers hold of each carried value between windows.
pub type State = Vec<Parts>;

/// Which iterations of a window count.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Active {
    All,
    First(Value),
    Last(Value),
}

/// Where a window lies in the loop.
#[derive(Clone, Copy)]
pub struct Position {
    /// The first iteration is `index + offset`.
    pub index: Value,
    pub offset: i64,
    /// The iterations from this window to the next that is given its accumulators.
    pub period: u32,
    pub active: Active,
    /// Whether the inactive iterations must not touch memory. Otherwise they repeat their stores.
    pub masked: bool,
    /// Whether all loads come before all stores, so that windows can share one test or overlap.
    pub eager: bool,
    /// Whether a bail only turns off its own lane and the later ones.
    pub stops_short: bool,
}

/// What all windows of a loop have in common, and what they found that they need.
pub struct Context<'a> {
    pub f: &'a mut Function,
    pub plan: &'a mut Plan,
    pub target: &'a Target,
    /// Whether lane 0 is the last iteration of a window, which suits a loop that runs down its arrays.
    pub mirrored: bool,
    /// Whether iterations may lie in whatever lanes the shuffles within blocks leave them in.
    pub scrambled: bool,
    /// Loads to do once, after the guards.
    pub prelude: Vec<Stmt>,
    pub tables: FxHashMap<(Value, i64, Type), Value>,
    /// What is known of functions of one byte, if the loop may have any that a table can replace.
    pub byte_functions: Option<ByteFunctions>,
    /// The loop being made, if any, and the ramps that it carries in parameters of its label.
    pub repeat: Option<Label>,
    pub ramps: Vec<(Ramp, Value)>,
    /// Where packed stores have no mask, the iteration before which their surplus lanes are sure to be overwritten.
    pub spill_limit: Option<Value>,
    pub usage: Usage,
}

#[derive(Clone, Default)]
pub struct Usage {
    /// Each lane width, as a bit, at which something was computed or stored.
    pub working_bits: u32,
    /// The same for every value, loaded ones too.
    pub all_bits: u32,
    /// Whether memory is accessed one lane at a time, which no mask can turn off.
    pub by_lane_memory: bool,
    /// Whether any sum has a scalar part.
    pub scalar_sums: bool,
    pub features: Vec<&'static str>,
}

impl Usage {
    pub fn note(&mut self, feature: &'static str) {
        if !self.features.contains(&feature) {
            self.features.push(feature);
        }
    }
}

/// The code of a window.
pub struct Code {
    /// Loads and tests that come before any store.
    pub early: Vec<Stmt>,
    /// The lanes that bail, with their width, unless `early` has dealt with them.
    pub hit: Option<(Parts, u32)>,
    pub late: Vec<Stmt>,
    pub state: State,
    /// The iterations that it did, if bails may have cut them short.
    pub done: Option<Value>,
}

pub struct Window<'w, 'a> {
    pub cx: &'w mut Context<'a>,
    pub layout: Layout,
    pub at: Position,
    pub held: &'w State,
    pub values: FxHashMap<(Value, u32), Parts>,
    pub masks: FxHashMap<Value, (Parts, u32)>,
    pub scalars: FxHashMap<(Value, u32), Value>,
    pub loaded: FxHashMap<(usize, i64, Type, u32), Parts>,
    /// The transposed blocks of each stream and offset, by the inner iteration at which they start.
    pub columns: FxHashMap<(usize, i64, Value), Vec<Parts>>,
    /// The current and next lanes of each scan, with its state for the next window.
    pub scans: FxHashMap<usize, [Parts; 3]>,
    /// The loads and tests that precede every store, and then each stream's stores with the loads that follow them.
    pub early: Vec<Stmt>,
    late: SmallVec<Vec<Stmt>, 2>,
    /// The counter and loads of each inner loop that has been started.
    pub inner: FxHashMap<usize, (Value, Vec<Stmt>)>,
    /// The lanes of the parameters that are not carried values: those of inner loops, and the holes of a template.
    pub given: FxHashMap<Value, Parts>,
}

impl Context<'_> {
    /// Makes the code of one window. A test that cannot wait for the caller jumps to `bail`.
    pub fn window(&mut self, layout: Layout, at: Position, held: &State, bail: (Label, &Values)) -> Code {
        let mut window = Window::new(self, layout, at, held);
        let mut hit = window.bails(bail);
        let done = hit.take_if(|_| at.stops_short).map(|hit| window.stop_at(hit, bail));
        window.check_packed_stores(bail);
        window.store_all();
        let state = (0..held.len()).map(|carried| window.advance(carried)).collect();
        let mut runs = window.late.into_iter();
        let mut late = runs.next().unwrap_or_default();
        late.extend(runs.flatten());
        Code { early: window.early, hit, late, state, done }
    }
}

impl<'w, 'a> Window<'w, 'a> {
    pub fn new(cx: &'w mut Context<'a>, layout: Layout, at: Position, held: &'w State) -> Self {
        Window {
            cx,
            layout,
            at,
            held,
            values: presized(),
            masks: FxHashMap::default(),
            scalars: FxHashMap::default(),
            loaded: FxHashMap::default(),
            columns: FxHashMap::default(),
            scans: FxHashMap::default(),
            early: Vec::new(),
            late: SmallVec::new(),
            inner: FxHashMap::default(),
            given: FxHashMap::default(),
        }
    }

    /// Places a load before store `latest` at the latest, or in the inner loop that repeats it.
    pub fn place_load(&mut self, load: Value, latest: usize, inner: Option<usize>) -> Value {
        self.place(Stmt::Eval(load), latest, inner);
        load
    }

    pub fn place(&mut self, stmt: Stmt, latest: usize, inner: Option<usize>) {
        let stored = if self.at.eager { 0 } else { latest.min(self.late.len()) };
        let straight = self.late[..stored].last_mut().unwrap_or(&mut self.early);
        let repeated = inner.and_then(|inner| self.inner.get_mut(&inner));
        repeated.map_or(straight, |(_, stmts)| stmts).push(stmt);
    }

    pub fn place_stores(&mut self, stores: Vec<Stmt>) {
        self.late.push(stores);
    }

    /// The iteration, counted from `at.index`, of a lane.
    pub fn iteration(&self, lane: u32) -> i64 {
        self.at.offset + i64::from(if self.cx.mirrored { self.layout.lanes - 1 - lane } else { lane })
    }

    fn bails(&mut self, (label, args): (Label, &Values)) -> Option<(Parts, u32)> {
        // An index must pass its check before the next test can load through it.
        let in_order = self.cx.plan.memory.indexed.iter().any(Indexed::awaits_check);
        let mut any = self.cx.f.bool(false);
        for at in 0..self.cx.plan.bails.len() {
            let when = self.cx.plan.bails[at].when;
            if in_order {
                let (hit, _) = self.running_lanes_where(when);
                let hit = any_lane(self.cx.f, &hit);
                self.early.push(self.cx.f.jump_if(hit, label, args.clone()));
            } else {
                any = self.cx.f.binary(Op::Or, any, when);
            }
        }
        (self.cx.f.as_int(any) != Some(0)).then(|| self.running_lanes_where(any))
    }

    /// Turns off the first iteration that bails and all after it, and returns how many are left.
    fn stop_at(&mut self, hit: (Parts, u32), (label, args): (Label, &Values)) -> Value {
        let Active::First(count) = self.at.active else { unreachable!("a loop with bails masks its last lanes") };
        let f = &mut *self.cx.f;
        let first = first_hit(f, self.layout, &hit, self.cx.mirrored);
        let done = f.binary(Op::Min, first, count);
        if !self.cx.plan.only_searches() {
            let zero = f.long(0);
            let none = f.test(Op::Eq, done, zero);
            self.early.push(f.jump_if(none, label, args.clone()));
        }
        self.at.active = Active::First(done);
        done
    }

    fn running_lanes_where(&mut self, cond: Value) -> (Parts, u32) {
        let bits = self.mask_bits(cond);
        (self.running_mask(cond, bits), bits)
    }

    /// Like [`Window::active_mask`], for the lanes that store: in a window that is not masked, all of them.
    pub fn running_mask(&mut self, cond: Value, bits: u32) -> Parts {
        let running = if self.at.masked { self.at.active } else { Active::All };
        self.mask_within(running, cond, bits)
    }

    /// The active lanes in which `cond` holds, at whatever width is cheapest.
    pub fn active_lanes_where(&mut self, cond: Value) -> (Parts, u32) {
        let bits = self.mask_bits(cond);
        (self.active_mask(cond, bits), bits)
    }

    /// The active lanes in which `cond` holds, without padding, for lanes of `bits` bits.
    pub fn active_mask(&mut self, cond: Value, bits: u32) -> Parts {
        self.mask_within(self.at.active, cond, bits)
    }

    fn mask_within(&mut self, active: Active, cond: Value, bits: u32) -> Parts {
        let mask = self.mask(cond, bits);
        match self.lane_range(active, self.cx.mirrored, bits) {
            Some(active) => zip(self.cx.f, Op::And, &active, &mask),
            None => mask,
        }
    }

    /// The mask of the `active` lanes, unless that is all of them.
    pub fn lane_range(&mut self, active: Active, backwards: bool, bits: u32) -> Option<Parts> {
        let lanes = self.layout.lanes;
        self.element_range(active, backwards, self.layout, bits, 1, lanes)
    }

    /// The same for a window of memory that has `stride` elements an iteration and `length` in all, in
    /// registers of the given layout.
    pub fn element_range(
        &mut self,
        active: Active,
        backwards: bool,
        registers: Layout,
        bits: u32,
        stride: u32,
        length: u32,
    ) -> Option<Parts> {
        let (f, layout) = (&mut *self.cx.f, self.layout);
        let total = i64::from(layout.lanes * stride);
        let (count, from_top) = match active {
            Active::All if !registers.is_padded(bits) && i64::from(length) == total => return None,
            Active::All => (f.long(layout.lanes.into()), false),
            Active::First(count) => (count, backwards),
            Active::Last(count) => (count, !backwards),
        };
        let elements = f.times_int(count, stride.into());
        let below =
            |f: &mut Function, limit| elements_below(f, registers, bits, limit, total, i64::from(length) < total);
        if !from_top {
            let limit = f.plus_int(elements, i64::from(length) - total);
            return Some(below(f, limit));
        }
        let (total_value, length_value) = (f.long(total), f.long(length.into()));
        let skipped = f.minus(total_value, elements);
        let (off, within) = (below(f, skipped), below(f, length_value));
        let on: Parts = off.iter().map(|&off| f.unary(Op::Not, off)).collect();
        Some(zip(f, Op::And, &on, &within))
    }
}

/// Masks, one for each register of a run of `total` elements, of the elements before `limit`.
/// A gap at the end of each group makes the limit negative if no iteration is active.
fn elements_below(f: &mut Function, layout: Layout, bits: u32, limit: Value, total: i64, has_gap: bool) -> Parts {
    let (per_part, ty) = (i64::from(layout.per_part(bits)), layout.mask_ty(bits));
    // One bit mask can serve several registers.
    let chunk = if layout.masks && !layout.is_padded(bits) {
        (total as u64).next_power_of_two().min(64) as i64
    } else {
        per_part
    };
    let chunk_ty = if chunk > per_part { Type::mask(chunk as u32) } else { ty };
    (0..total / per_part)
        .map(|part| {
            let start = part * per_part / chunk * chunk;
            let mut count = f.plus_int(limit, -start);
            if total > chunk || has_gap {
                count = f.with_int(Op::Max, count, 0);
            }
            if total - start > 255 || layout.is_padded(bits) && total > per_part {
                count = f.with_int(Op::Min, count, chunk);
            }
            let on = f.pure(Op::FirstLanes, chunk_ty, &[count]);
            Layout { lanes: u32::MAX, ..layout }.slice(f, &[on], (part * per_part - start) as u32, ty.lanes())
        })
        .collect()
}

pub fn any_lane(f: &mut Function, masks: &[Value]) -> Value {
    let any = tree(f, masks, &|f, a, b| f.binary(Op::Or, a, b));
    f.pure(Op::AnyTrue, Type::BOOL, &[any])
}

/// How many iterations of a window come before the first whose lane is on; at least all of them if none is.
pub fn first_hit(f: &mut Function, layout: Layout, (masks, bits): &(Parts, u32), mirrored: bool) -> Value {
    let mut all = f.long(0);
    for (at, &mask) in masks.iter().enumerate() {
        let lanes = f.pure(Op::MaskBits, Type::I64, &[mask]);
        let placed = f.with_int(Op::Shl, lanes, at as i64 * i64::from(layout.per_part(*bits)));
        all = f.binary(Op::Or, all, placed);
    }
    if !mirrored {
        return f.unary(Op::Ctz, all);
    }
    let above = f.unary(Op::Clz, all);
    f.plus_int(above, i64::from(layout.lanes) - 64)
}
