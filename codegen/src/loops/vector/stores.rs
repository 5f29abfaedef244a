//! Stores: unit, reversed, interleaved and conditional.

use adlc_ir::{Op, Stmt, Type, Value, Values};
use smallvec::SmallVec;

use super::interleave::shortcut;
use super::layout::{Layout, Parts, literal, resize, zip};
use super::loads::MOST_INTERLEAVED;
use super::window::{Active, Context, Window};
use crate::loops::clamp::low_source;
use crate::loops::memory::{Stream, StreamStore};
use crate::loops::nodes::Nodes;

impl Stream {
    /// Whether the stores of an iteration fill a stride, and do so on one condition.
    pub fn stores_fill_stride(&self) -> bool {
        let (Some(stride), [first, .., last]) = (self.stride.map(i64::abs), &self.stores[..]) else { return false };
        let contiguous = self.stores.len() as i64 == stride && (first.offset - last.offset).abs() == stride - 1;
        contiguous && stride <= MOST_INTERLEAVED && self.stores.iter().all(|store| store.when == first.when)
    }
}

impl Context<'_> {
    /// Whether a strided stream's stores are made by interleaving. Gaps must be masked, since they may be outside the array.
    pub fn stores_interleaved(&self, stream: &Stream) -> bool {
        let (Some(stride), Some(first), Some(last)) =
            (stream.stride.map(i64::abs), stream.stores.first(), stream.stores.last())
        else {
            return false;
        };
        let within = stride <= MOST_INTERLEAVED && (first.offset - last.offset).abs() < stride;
        within && (stream.stores_fill_stride() || self.has_masked(Op::StoreMasked, stream.ty))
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
            if self.stream(stream).stores.is_empty() {
                continue;
            }
            let mut stmts = Vec::new();
            match self.stream(stream).inner {
                Some(inner) => self.run_inner_loop(inner),
                None => self.store_stream(stream, &mut stmts),
            }
            self.place_stores(stmts);
        }
        for store in self.packed_stores() {
            self.store_packed(&store);
        }
    }

    pub fn store_stream(&mut self, stream: usize, stmts: &mut Vec<Stmt>) {
        let stores = self.stream(stream).stores.clone();
        match self.stream(stream).stride {
            Some(1 | -1) => {
                stores.iter().for_each(|store| self.store_group(stream, std::slice::from_ref(store), stmts))
            }
            _ if self.cx.stores_interleaved(self.stream(stream)) => self.store_group(stream, &stores, stmts),
            _ => self.store_by_lane(stream, &stores, stmts),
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

    /// Stores elements that lie within one stride.
    fn store_group(&mut self, stream: usize, stores: &[StreamStore], stmts: &mut Vec<Stmt>) {
        let (layout, &Stream { ty: lane, alias_class, stride, .. }) = (self.layout, self.stream(stream));
        let (bits, count, never) = (lane.bits(), stride.map_or(1, i64::abs), self.cx.f.bool(false));
        let lowest = stores.iter().map(|store| store.offset).min().unwrap_or_default();
        let at_offset = |offset| stores.iter().find(|store| store.offset == offset);
        let whens: Values =
            (lowest..lowest + count).map(|offset| at_offset(offset).map_or(never, |store| store.when)).collect();
        // A gap is masked off, so any value will do for it.
        let members: SmallVec<&StreamStore, 4> =
            (lowest..lowest + count).map(|offset| at_offset(offset).unwrap_or(&stores[0])).collect();
        let always = whens.iter().all(|&when| self.cx.f.is_true(when));
        let words = always.then(|| self.group_of_word(stream, &members)).flatten();
        let layout = Layout { lanes: layout.lanes * if words.is_some() { count as u32 } else { 1 }, ..layout };
        let values: Values = members.iter().map(|store| store.access.value).collect();
        let registers = words.or_else(|| self.in_channels(stream, &values)).unwrap_or_else(|| {
            self.works_at(bits);
            let lanes = members.iter().map(|store| self.lanes(store.access.value, bits)).collect();
            let registers = self.in_memory_order(stream, lanes);
            let moved =
                |store: &StreamStore| self.cx.f[low_source(self.cx.f, store.access.value, bits)].args().len() <= 1;
            let permutes = count > 1 && (stores.iter().all(moved) || stores.len() == 1);
            registers.iter().map(|&register| if permutes { shortcut(self.cx.f, register) } else { register }).collect()
        });
        let mut masks = (!always).then(|| self.store_mask(stream, &whens));
        let may_write_all = !self.at.masked && stores.len() == whens.len();
        let blends = masks.is_some() && may_write_all && !self.cx.has_quick_masked_store(lane);
        if self.at.masked || masks.is_some() && !blends {
            let (active, count) = (if self.at.masked { self.at.active } else { Active::All }, count as u32);
            let range = self.element_range(active, stride < Some(0), layout, bits, count, self.layout.lanes * count);
            masks = masks.into_iter().chain(range).reduce(|a, b| zip(self.cx.f, Op::And, &a, &b));
        }
        let (start, per_part) = (self.lowest_address(stream, lowest), layout.per_part(bits));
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

    /// The conditions of adjacent elements, in the order of a stream's memory.
    fn store_mask(&mut self, stream: usize, whens: &[Value]) -> Parts {
        let (layout, bits) = (self.layout, self.stream(stream).ty.bits());
        if let Some(on) = whens.iter().map(|&when| self.cx.f.as_int(when)).collect::<Option<Vec<i64>>>() {
            let (per_part, count) = (i64::from(layout.per_part(bits)), on.len() as i64);
            let register = |at: i64| {
                literal(self.cx.f, layout.mask_ty(bits), |lane| -on[((at * per_part + lane) % count) as usize])
            };
            return (0..i64::from(layout.parts(bits)) * count).map(register).collect();
        }
        self.cx.usage.note("conditional store");
        if !layout.masks || whens.len() == 1 && !self.is_flipped(stream) {
            let masks = whens.iter().map(|&when| self.mask(when, bits)).collect();
            return self.in_memory_order(stream, masks);
        }
        let flags = whens.iter().map(|&when| self.lanes(when, bits)).collect();
        let (flags, zero) = (self.in_memory_order(stream, flags), self.cx.f.int(layout.ty(Type::int(bits)), 0));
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
}
