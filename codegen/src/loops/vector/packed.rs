//! Stores that pack the values of some lanes together.

use adlc_ir::{Label, Op, Stmt, Type, Value, Values};

use super::layout::{Layout, Parts, literal, resize, zip};
use super::skeleton::whole_window;
use super::window::{Active, Context, State, Window};
use crate::loops::carried::{Carried, Class};
use crate::loops::memory::{Indexed, indexed_address};
use crate::loops::nodes::Nodes;

impl Context<'_> {
    /// Whether a packed store can do without a mask. Its surplus lanes then spill over elements that later iterations
    /// will store, which a first pass shows by counting some. So nothing may end the loop early or change that count.
    pub fn may_count_ahead(&self, lane: Type) -> bool {
        let plan = &*self.plan;
        let counts =
            |carried: &Carried| matches!(carried.class, Class::Induction | Class::Counter { falls: false, .. });
        let shares_counter = |store: &Indexed| store.is_store && store.counter == plan.memory.indexed[0].counter;
        let only_packs = plan.memory.indexed.iter().all(shares_counter)
            && plan.memory.streams.iter().all(|stream| stream.stores.is_empty());
        let repays = self.target.vector_bits() / lane.bits() >= 4;
        repays
            && only_packs
            && plan.carried.iter().all(counts)
            && plan.bails.is_empty()
            && plan.counter_limits.is_empty()
    }

    /// Counts back from the end to the last window from which a whole vector is still packed, if the store is to do
    /// without a mask. The windows before it may spill.
    pub fn count_ahead(&mut self, layout: Layout, start: &State) {
        let spills = |lane| !self.has_quick_masked_store(lane) && self.may_count_ahead(lane);
        let store = self.plan.memory.indexed.iter().find(|store| store.is_store && spills(store.access.ty));
        let Some(counter) = store.and_then(|store| store.counter) else { return };
        let lanes = i64::from(layout.lanes);
        let whole_windows = self.f.with_int(Op::And, self.plan.trips, -lanes);
        let inits = Values::from([self.f.plus_int(whole_windows, -lanes), self.f.long(0)]);
        let (repeat, finished) = (self.f.label_for(&inits), self.f.label_for(&inits[..1]));
        let (index, so_far) = (self.f[repeat].params[0], self.f[repeat].params[1]);
        let mut window = Window::new(self, layout, whole_window(layout, index), start);
        let counted = window.counted(counter);
        let (mut stmts, f) = (window.early, &mut *self.f);
        let nexts = Values::from([f.plus_int(index, -lanes), f.plus(so_far, counted)]);
        let (needed, found) = (f.long(lanes), Values::from([index]));
        let (enough, more) = (f.test(Op::Le, needed, nexts[1]), f.test(Op::Le, needed, index));
        stmts.extend([
            f.jump_if(enough, finished, found.clone()),
            f.jump_if(more, repeat, nexts),
            Stmt::Jump { label: finished, args: found },
        ]);
        let repeated = Stmt::Loop { label: repeat, inits, body: f.new_region(stmts) };
        self.prelude.push(f.block(finished, vec![repeated]));
        self.spill_limit = Some(f[finished].params[0]);
    }
}

impl Window<'_, '_> {
    pub fn packed_stores(&self) -> Vec<Indexed> {
        self.cx.plan.memory.indexed.iter().filter(|indexed| indexed.is_store).copied().collect()
    }

    /// For each part, the lanes that a packed store writes, and how many they are.
    fn packed_lanes(&mut self, store: &Indexed) -> Vec<(Value, Value)> {
        let counter = store.counter.map(|counter| self.cx.plan.carried[counter].class);
        let Some(Class::Counter { when, .. }) = counter else { unreachable!("any other indexed store is an obstacle") };
        let bits = store.access.ty.bits();
        let mut masks = self.active_mask(when, bits);
        if self.cx.f.is_true(store.when) {
            // The last iteration leaves its value behind even if the counter does not move past it.
            let count = if let Active::First(count) = self.at.active {
                count
            } else {
                self.cx.f.long(self.layout.lanes.into())
            };
            let before = self.cx.f.plus_int(count, -1);
            let [upto, before] =
                [count, before].map(|count| self.lane_range(Active::First(count), false, bits).unwrap_or_default());
            let last = zip(self.cx.f, Op::Xor, &upto, &before);
            masks = zip(self.cx.f, Op::Or, &masks, &last);
        }
        masks.iter().map(|&mask| (mask, self.count_lanes(&[mask]))).collect()
    }

    pub fn count_lanes(&mut self, masks: &[Value]) -> Value {
        let f = &mut *self.cx.f;
        masks.iter().fold(f.long(0), |count, &mask| {
            let lanes = f.pure(Op::MaskBits, Type::I64, &[mask]);
            let on = f.unary(Op::Popcount, lanes);
            f.plus(count, on)
        })
    }

    /// How far a counter moves in this window.
    fn counted(&mut self, counter: usize) -> Value {
        let Class::Counter { when, falls } = self.cx.plan.carried[counter].class else {
            unreachable!("it counts a store")
        };
        let packed = self.cx.plan.memory.indexed.iter().find(|store| store.counter == Some(counter));
        let mask = self.active_mask(when, packed.map_or(32, |store| store.access.ty.bits()));
        let count = self.count_lanes(&mask);
        self.cx.f.times_int(count, if falls { -1 } else { 1 })
    }

    pub fn advance_counter(&mut self, counter: usize) -> Parts {
        let moved = self.counted(counter);
        let moved = self.cx.f.resized(moved, Type::I32, true);
        Parts::from([self.cx.f.plus(self.held[counter][0], moved)])
    }

    fn first_packed_index(&mut self, store: &Indexed) -> Value {
        let count = self.held[store.counter.unwrap_or_default()][0];
        self.cx.plan.packed_index(self.cx.f, store, count)
    }

    /// Bails unless all that the window packs will fit, and no counter reaches a limit.
    pub fn check_packed_stores(&mut self, (label, args): (Label, &Values)) {
        let mut conds = Values::new();
        for store in self.packed_stores() {
            let (lanes, first) = (self.packed_lanes(&store), self.first_packed_index(&store));
            let f = &mut *self.cx.f;
            let [first, length] =
                [first, self.cx.plan.lengths[&store.access.array]].map(|value| f.resized(value, Type::I64, false));
            let count = lanes.iter().fold(f.long(0), |total, &(_, count)| f.plus(total, count));
            if let Some(limit) = self.cx.spill_limit {
                let end = f.plus_int(first, self.layout.lanes.into());
                conds.extend([f.test(Op::Lt, self.at.index, limit), f.test(Op::LeU, end, length)]);
            } else if self.cx.plan.counter_falls(&store) {
                let room = f.plus_int(first, 1);
                conds.extend([f.test(Op::LeU, count, room), f.test(Op::LtU, first, length)]);
            } else {
                let end = f.plus(first, count);
                conds.push(f.test(Op::LeU, end, length));
            }
        }
        for limit in self.cx.plan.counter_limits.clone() {
            let (moved, f) = (self.counted(limit.counter), &mut *self.cx.f);
            let count = f.resized(self.held[limit.counter][0], Type::I64, true);
            let reached = f.plus(count, moved);
            // The counter must not wrap on the way either.
            let limit = f.with_int(Op::Min, limit.limit, i32::MAX.into());
            conds.push(f.test(Op::Lt, reached, limit));
        }
        self.early.extend(conds.into_iter().map(|holds| self.cx.f.jump_unless(holds, label, args.clone())));
    }

    pub fn store_packed(&mut self, store: &Indexed) {
        let (lanes, parts) = (self.packed_lanes(store), self.whole(store.access.value));
        let (first, falls, layout) = (self.first_packed_index(store), self.cx.plan.counter_falls(store), self.layout);
        self.works_at(store.access.ty.bits());
        let (f, size) = (&mut *self.cx.f, i64::from(store.access.ty.bytes()));
        let spills = self.cx.spill_limit.is_some();
        let mut edge = indexed_address(f, &store.access, first);
        let stores = lanes.into_iter().zip(parts).map(|((mask, count), part)| {
            let ty = f.ty(part);
            let (mut packed, filled) =
                (f.pure(Op::Compress, ty, &[part, mask]), f.pure(Op::FirstLanes, f.ty(mask), &[count]));
            let (bytes, mut address) = (f.times_int(count, size), edge);
            edge = if falls { f.minus(edge, bytes) } else { f.plus(edge, bytes) };
            if falls {
                let (counts, back) =
                    (layout.splat(f, count, ty.lane().as_int()), literal(f, ty.as_int(), |lane| -1 - lane));
                let reversed = f.binary(Op::Add, counts, back);
                let reversed = f.with_int(Op::And, reversed, i64::from(ty.lanes()) - 1);
                (packed, address) = (f.binary(Op::Permute, packed, reversed), f.plus_int(edge, size));
            }
            if spills {
                let packed = resize(f, packed, layout.per_part(ty.lane_bits()));
                return Stmt::Eval(f.pinned(Op::Store, Type::VOID, &[address, packed], store.access.alias_class));
            }
            Stmt::Eval(f.pinned(Op::StoreMasked, Type::VOID, &[address, packed, filled], store.access.alias_class))
        });
        let stores = stores.collect();
        self.place_stores(stores);
    }
}
