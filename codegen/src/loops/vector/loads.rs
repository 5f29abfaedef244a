//! Loads of streams: unit, reversed and interleaved.

use adlc_ir::{Op, Type, Value};

use super::layout::{Layout, Parts, recast, resize};
use super::window::{Active, Window};
use crate::loops::memory::{Place, Stream};
use crate::loops::nodes::Nodes;

/// Up to this stride, loading everything and picking lanes beats loading each lane.
pub const MOST_INTERLEAVED: i64 = 8;

/// The loads of one iteration that lie within one stride of each other.
#[derive(Clone, Copy, PartialEq)]
pub struct Group {
    stream: usize,
    first: i64,
    /// The elements from the first to the last of them.
    width: u32,
    stride: u32,
}

impl Window<'_, '_> {
    pub fn stream(&self, stream: usize) -> &Stream {
        &self.cx.plan.memory.streams[stream]
    }

    /// Whether a stream's elements lie in memory in the opposite order to the lanes.
    pub fn is_flipped(&self, stream: usize) -> bool {
        (self.stream(stream).stride < Some(0)) != self.cx.mirrored
    }

    /// The address of `offset` in the iteration of the window, counted from `at.index`, that `iteration` gives.
    pub fn element_address(&mut self, stream: usize, iteration: i64, offset: i64) -> Value {
        let (f, stream) = (&mut *self.cx.f, &self.cx.plan.memory.streams[stream]);
        let mut address = stream.address(f, self.at.index, iteration, offset);
        for inner in self.cx.plan.body.enclosing(stream.inner) {
            let step = f.resized(stream.index.inner_steps[self.cx.plan.body.inner_loops[inner].level], Type::I64, true);
            let elements = f.times(self.inner[&inner].0, step);
            let bytes = f.times_int(elements, stream.size());
            address = f.plus(address, bytes);
        }
        address
    }

    /// The lowest address of `offset` in the window.
    pub fn lowest_address(&mut self, stream: usize, offset: i64) -> Value {
        let downwards = self.stream(stream).stride < Some(0);
        self.element_address(
            stream,
            self.at.offset + if downwards { i64::from(self.layout.lanes) - 1 } else { 0 },
            offset,
        )
    }

    /// Loads from a stream, before every store that follows any of its loads.
    pub fn load(&mut self, stream: usize, ty: Type, address: Value, mask: Option<Value>) -> Value {
        let (latest, &Stream { alias_class, inner, pos, .. }) =
            (self.first_store_after_loads(stream), self.stream(stream));
        self.cx.f.set_pos(pos);
        let load = match mask {
            Some(mask) => self.cx.f.pinned(Op::LoadMasked, ty, &[address, mask], alias_class),
            None => self.cx.f.pinned(Op::Load, ty, &[address], alias_class),
        };
        self.place_load(load, latest, inner)
    }

    pub fn stream_lanes(&mut self, stream: usize, offset: i64) -> Parts {
        let (ty, layout) = (self.stream(stream).ty, self.layout);
        if self.stream(stream).stride == Some(0) {
            let element = self.stream_lane(stream, offset, 0);
            return layout.repeat(layout.splat(self.cx.f, element, ty), ty.bits());
        }
        if let Some(column) = self.column(stream, offset) {
            return column;
        }
        let Some(group) = self.group(stream, offset) else {
            self.cx.usage.note("strided access");
            return self.assemble(ty, |window, lane| window.stream_lane(stream, offset, lane));
        };
        let registers = self.registers(group, layout);
        let in_order = if group.stride == 1 {
            registers
        } else {
            self.deinterleave(&registers, group.stride, self.overhang(group, layout), offset - group.first)
        };
        if self.is_flipped(stream) {
            self.cx.usage.note("reversed access");
            return layout.reverse(self.cx.f, &in_order);
        }
        in_order
    }

    fn group(&self, stream: usize, offset: i64) -> Option<Group> {
        let stride =
            self.stream(stream).stride.map(i64::abs).filter(|stride| (1..=MOST_INTERLEAVED).contains(stride))?;
        let offsets = || self.stream(stream).loads.iter().map(|load| load.offset);
        let lowest = offsets().min()?;
        let members = || offsets().filter(|other| (other - lowest) / stride == (offset - lowest) / stride);
        let first = members().min()?;
        Some(Group { stream, first, width: (members().max()? - first + 1) as u32, stride: stride as u32 })
    }

    /// How far the last register of a group is moved back, so that it ends at the last element that is loaded.
    fn overhang(&self, group: Group, layout: Layout) -> i64 {
        if self.is_masked(group, layout) { 0 } else { (group.stride - group.width).into() }
    }

    /// A group's only register cannot be moved back, since it would then start too early.
    fn is_masked(&self, group: Group, layout: Layout) -> bool {
        let single = layout.per_part(self.stream(group.stream).ty.bits()) == self.layout.lanes * group.stride;
        self.at.masked || single && group.width < group.stride
    }

    /// The memory of a group, in as many registers of the given layout as it takes.
    fn registers(&mut self, group: Group, layout: Layout) -> Parts {
        let (lane, total) = (self.stream(group.stream).ty, self.layout.lanes * group.stride);
        let (ty, per_part) = (layout.ty(lane), layout.per_part(lane.bits()));
        if let Some(known) = self.loaded.get(&(group.stream, group.first, ty, per_part)) {
            return known.clone();
        }
        let length = total - group.stride + group.width;
        let downwards = self.stream(group.stream).stride < Some(0);
        let active = if self.at.masked { self.at.active } else { Active::All };
        let masks = self
            .is_masked(group, layout)
            .then(|| self.element_range(active, downwards, layout, lane.bits(), group.stride, length))
            .flatten();
        let start = self.lowest_address(group.stream, group.first);
        let last_start = i64::from(total - per_part) - self.overhang(group, layout);
        let registers: Parts = (0..total / per_part)
            .map(|at| {
                let address =
                    self.cx.f.plus_int(start, last_start.min((at * per_part).into()) * i64::from(lane.bytes()));
                let mask = masks.as_ref().map(|masks| masks[at as usize]);
                let loaded =
                    self.load(group.stream, if mask.is_some() { ty } else { ty.with_lanes(per_part) }, address, mask);
                resize(self.cx.f, loaded, ty.lanes())
            })
            .collect();
        self.loaded.insert((group.stream, group.first, ty, per_part), registers.clone());
        registers
    }

    /// The stream element that `value` loads from memory in vectors, if it is one.
    fn loaded_group(&self, value: Value, bits: u32) -> Option<(Group, i64)> {
        let &Place::Stream { stream, offset } = self.cx.plan.memory.places.get(&value)? else { return None };
        let plain =
            self.stream(stream).ty.bits() == bits && !self.is_flipped(stream) && self.carried_by(value).is_none();
        Some((self.group(stream, offset).filter(|_| plain)?, offset))
    }

    /// A unit-stride value, loaded in as many pieces as lanes of `wider` bits have parts.
    pub fn loaded_pieces(&mut self, value: Value, bits: u32, wider: u32) -> Option<Parts> {
        let (group, offset) = self.loaded_group(value, bits)?;
        (group.stride == 1 && !self.at.masked && wider > bits).then_some(())?;
        let (per_part, lane) = (self.layout.per_part(wider), self.stream(group.stream).ty);
        let key = (group.stream, offset, Type::vector(lane, per_part), per_part);
        if let Some(known) = self.loaded.get(&key) {
            return Some(known.clone());
        }
        let start = self.lowest_address(group.stream, offset);
        let pieces: Parts = (0..self.layout.parts(wider))
            .map(|part| {
                let address = self.cx.f.plus_int(start, (part * per_part * lane.bytes()).into());
                self.load(group.stream, Type::vector(lane, per_part), address, None)
            })
            .collect();
        self.loaded.insert(key, pieces.clone());
        Some(pieces)
    }

    /// The group of a loaded value and its place in it, if the group fills a lane of `bits` bits.
    pub fn field_of_word(&self, value: Value, bits: u32) -> Option<(Group, i64)> {
        let from = self.cx.f.ty(value).bits();
        let (group, offset) = self.loaded_group(value, from)?;
        let whole = Layout { lanes: self.layout.lanes * group.stride, ..self.layout };
        let loadable =
            !self.is_masked(group, whole) || self.cx.has_masked(Op::LoadMasked, self.stream(group.stream).ty);
        (group.stride * from == bits && loadable && !self.layout.is_padded(bits) && !self.cx.scrambled)
            .then_some((group, offset - group.first))
    }

    /// The registers of such a group, each with the bytes by which its fields lie higher than they should.
    pub fn words(&mut self, group: Group) -> Vec<(Value, i64)> {
        self.cx.usage.note("interleaved access");
        let whole = Layout { lanes: self.layout.lanes * group.stride, ..self.layout };
        let (registers, skipped) =
            (self.registers(group, whole), self.overhang(group, whole) * self.stream(group.stream).size());
        registers
            .iter()
            .enumerate()
            .map(|(at, &words)| (words, if at + 1 == registers.len() { skipped } else { 0 }))
            .collect()
    }

    /// A member of a group that is as wide as the lanes wanted, which shifts take out of it without a shuffle.
    pub fn extended_in_place(&mut self, value: Value, from: u32, to: u32, signed: bool) -> Option<Parts> {
        let (group, field) = self.field_of_word(value, to).filter(|_| self.cx.f.ty(value).bits() == from)?;
        let fields = self.words(group).into_iter().flat_map(|(words, skipped)| {
            let words = recast(self.cx.f, words, Type::int(to));
            self.field(&[words], field + skipped * 8 / i64::from(from), from, signed)
        });
        Some(fields.collect())
    }
}
