//! Stores: unit, reversed, interleaved, conditional and packed.

use adlc_ir::{Label, Op, Stmt, Type, Value, Values};

use super::interleave::shortcut;
use super::layout::{Parts, resize, zip};
use super::loads::MOST_INTERLEAVED;
use super::window::{Active, Window};
use crate::loops::carried::Class;
use crate::loops::clamp::low_source;
use crate::loops::memory::{Indexed, Stream, StreamStore, indexed_address};
use crate::loops::nodes::Nodes;

impl Stream {
    /// Whether the stores of an iteration fill a stride, and do so on one condition.
    pub fn stores_fill_stride(&self) -> bool {
        let (Some(stride), [first, .., last]) = (self.stride.map(i64::abs), &self.stores[..]) else { return false };
        let contiguous = self.stores.len() as i64 == stride && (first.offset - last.offset).abs() == stride - 1;
        contiguous && stride <= MOST_INTERLEAVED && self.stores.iter().all(|store| store.when == first.when)
    }
}

impl Window<'_, '_> {
    /// How many of the window's stores may come before the loads of a stream.
    pub fn first_store_after_loads(&self, stream: usize) -> usize {
        let (streams, read) = (&self.cx.plan.memory.streams, self.stream(stream));
        let stored = streams.iter().filter(|stream| !stream.stores.is_empty());
        stored.take_while(|stream| stream.alias_class != read.alias_class).count()
    }

    /// The overlap guards let streams store in any order.
    pub fn store_all(&mut self) {
        for stream in 0..self.cx.plan.memory.streams.len() {
            let stores = self.stream(stream).stores.clone();
            let mut stmts = Vec::new();
            match self.stream(stream).stride {
                _ if stores.is_empty() => continue,
                Some(1 | -1) => {
                    stores.iter().for_each(|store| self.store_group(stream, std::slice::from_ref(store), &mut stmts))
                }
                _ if self.stream(stream).stores_fill_stride() => self.store_group(stream, &stores, &mut stmts),
                _ => self.store_by_lane(stream, &stores, &mut stmts),
            }
            self.place_stores(stmts);
        }
        for store in self.packed_stores() {
            self.store_packed(&store);
        }
    }

    /// Puts lanes in the order of a stream's memory, one register after another.
    fn in_memory_order(&mut self, stream: usize, mut members: Vec<Parts>) -> Parts {
        let (flipped, layout, f) = (self.is_flipped(stream), self.layout, &mut *self.cx.f);
        if flipped {
            self.cx.usage.note("reversed access");
            members.iter_mut().for_each(|member| *member = layout.reverse(f, member));
        }
        if members.len() == 1 { members.swap_remove(0) } else { self.interleave(members) }
    }

    /// Stores adjacent elements that fill a stride.
    fn store_group(&mut self, stream: usize, stores: &[StreamStore], stmts: &mut Vec<Stmt>) {
        let (layout, &Stream { ty: lane, alias_class, stride, .. }) = (self.layout, self.stream(stream));
        let (bits, when) = (lane.bits(), stores[0].when);
        let mut stores = stores.to_vec();
        stores.sort_by_key(|store| store.offset);
        let members = stores.iter().map(|store| self.lanes(store.access.value, bits)).collect();
        let mut registers = self.in_memory_order(stream, members);
        let moved = |store: &StreamStore| self.cx.f[low_source(self.cx.f, store.access.value, bits)].args().len() <= 1;
        if stores.len() > 1 && stores.iter().all(moved) {
            registers.iter_mut().for_each(|register| *register = shortcut(self.cx.f, *register));
        }
        self.works_at(bits);
        let mut masks = (!self.cx.f.is_true(when)).then(|| self.store_mask(stream, when, stores.len()));
        let blends = !self.cx.has_masked(Op::StoreMasked, lane);
        if self.at.masked || masks.is_some() && !blends {
            let (active, count) = (if self.at.masked { self.at.active } else { Active::All }, stores.len() as u32);
            let range = self.element_range(active, stride < Some(0), bits, count, layout.lanes * count);
            masks = masks.into_iter().chain(range).reduce(|a, b| zip(self.cx.f, Op::And, &a, &b));
        }
        let (start, per_part) = (self.lowest_address(stream, stores[0].offset), layout.per_part(bits));
        let varies = !self.is_invariant(stores[0].access.value);
        let f = &mut *self.cx.f;
        f.set_pos(stores[0].access.pos);
        // With every part computed before the first is stored, no store lies between a load and its use.
        if registers.len() > 1 && varies {
            stmts.extend(
                registers.iter().filter(|&&register| f[register].is_pure()).map(|&register| Stmt::Eval(register)),
            );
        }
        for (at, &register) in registers.iter().enumerate() {
            let address = f.plus_int(start, at as i64 * i64::from(per_part * lane.bytes()));
            let store = match masks.as_ref().map(|masks| masks[at]) {
                Some(mask) if !blends => f.pinned(Op::StoreMasked, Type::VOID, &[address, register, mask], alias_class),
                mask => {
                    let blended = mask.map_or(register, |mask| {
                        let old = f.pinned(Op::Load, Type::vector(lane, per_part), &[address], alias_class);
                        stmts.push(Stmt::Eval(old));
                        let old = resize(f, old, layout.ty(lane).lanes());
                        f.choose(mask, register, old)
                    });
                    let exact = resize(f, blended, per_part);
                    f.pinned(Op::Store, Type::VOID, &[address, exact], alias_class)
                }
            };
            stmts.push(Stmt::Eval(store));
        }
    }

    /// A condition in the order of a stream's memory, repeated for each of `members` adjacent elements.
    fn store_mask(&mut self, stream: usize, when: Value, members: usize) -> Parts {
        let (layout, bits) = (self.layout, self.stream(stream).ty.bits());
        self.cx.usage.note("conditional store");
        let mask = self.mask(when, bits);
        if members == 1 && !self.is_flipped(stream) {
            return mask;
        }
        if !layout.masks {
            return self.in_memory_order(stream, vec![mask; members]);
        }
        let flags = self.lanes(when, bits);
        let (flags, zero) =
            (self.in_memory_order(stream, vec![flags; members]), self.cx.f.int(layout.ty(Type::int(bits)), 0));
        flags.iter().map(|&flags| layout.compare(self.cx.f, Op::Ne, flags, zero)).collect()
    }

    fn store_by_lane(&mut self, stream: usize, stores: &[StreamStore], stmts: &mut Vec<Stmt>) {
        self.cx.usage.note("strided access");
        self.cx.usage.by_lane_memory = true;
        for store in stores {
            for lane in 0..self.layout.lanes {
                let value = self.extracted(store.access.value, lane);
                let address = self.element_address(stream, self.iteration(lane), store.offset);
                stmts.push(Stmt::Eval(self.cx.f.pinned(
                    Op::Store,
                    Type::VOID,
                    &[address, value],
                    store.access.alias_class,
                )));
            }
        }
    }

    fn packed_stores(&self) -> Vec<Indexed> {
        self.cx.plan.memory.indexed.iter().filter(|indexed| indexed.is_store).copied().collect()
    }

    /// For each part, the lanes that a packed store writes, and how many they are.
    fn packed_lanes(&mut self, store: &Indexed) -> Vec<(Value, Value)> {
        let counter = store.counter.map(|counter| self.cx.plan.carried[counter].class);
        let Some(Class::Counter { when }) = counter else { unreachable!("any other indexed store is an obstacle") };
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

    fn first_packed_index(&mut self, store: &Indexed) -> Value {
        let count = self.held[store.counter.unwrap_or_default()][0];
        self.cx.plan.packed_index(self.cx.f, store, count)
    }

    /// Bails unless all that the window packs will fit.
    pub fn check_packed_stores(&mut self, (label, args): (Label, &Values)) {
        for store in self.packed_stores() {
            let (lanes, first) = (self.packed_lanes(&store), self.first_packed_index(&store));
            let f = &mut *self.cx.f;
            let [first, length] =
                [first, self.cx.plan.lengths[&store.access.array]].map(|value| f.resized(value, Type::I64, false));
            let end = lanes.iter().fold(first, |end, &(_, count)| f.plus(end, count));
            let fits = f.test(Op::LeU, end, length);
            self.loads[0].push(f.jump_unless(fits, label, args.clone()));
        }
    }

    fn store_packed(&mut self, store: &Indexed) {
        let (lanes, parts) = (self.packed_lanes(store), self.whole(store.access.value));
        let first = self.first_packed_index(store);
        self.works_at(store.access.ty.bits());
        let f = &mut *self.cx.f;
        let mut address = indexed_address(f, &store.access, first);
        let stores = lanes.into_iter().zip(parts).map(|((mask, count), part)| {
            let (packed, filled) =
                (f.pure(Op::Compress, f.ty(part), &[part, mask]), f.pure(Op::FirstLanes, f.ty(mask), &[count]));
            let stored = f.pinned(Op::StoreMasked, Type::VOID, &[address, packed, filled], store.access.alias_class);
            let bytes = f.times_int(count, store.access.ty.bytes().into());
            address = f.plus(address, bytes);
            Stmt::Eval(stored)
        });
        let stores = stores.collect();
        self.place_stores(stores);
    }
}
