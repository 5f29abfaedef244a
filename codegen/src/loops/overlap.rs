//! The guards that let accesses of different streams change places.
//!
//! Arrays of one type may overlap in any way, so the guards compare bytes. Once they pass, the fast loop may order
//! the accesses of `window` consecutive iterations freely, except that a load stays before the stores that follow it.

use adlc_ir::{Function, Op, Type, Value};

use super::flatten::element;
use super::memory::{Indexed, Stream, indexed_address};
use super::nodes::Nodes;
use super::plan::Plan;

/// Bytes that the loop may touch.
#[derive(Clone, Copy)]
struct Extent {
    kind: Kind,
    alias_class: i64,
    stored: bool,
}

#[derive(Clone, Copy)]
enum Kind {
    Stream(usize),
    Indexed(usize),
    Fixed(usize),
}

impl Plan {
    /// The conditions for running `window` iterations at once, or `None` if an array's extent is unknown.
    /// A window of one keeps the order of all accesses but those that moved to registers.
    pub fn overlap_guards(&mut self, f: &mut Function, window: u32) -> Option<Vec<Value>> {
        let memory = &self.memory;
        let streams = memory.streams.iter().enumerate().map(|(at, stream)| Extent {
            kind: Kind::Stream(at),
            alias_class: stream.alias_class,
            stored: !stream.stores.is_empty(),
        });
        let indexed = memory.indexed.iter().enumerate().map(|(at, indexed)| Extent {
            kind: Kind::Indexed(at),
            alias_class: indexed.access.alias_class,
            stored: indexed.is_store,
        });
        let fixed = memory.fixed.iter().enumerate().map(|(at, &(access, stored))| Extent {
            kind: Kind::Fixed(at),
            alias_class: access.alias_class,
            stored,
        });
        let extents: Vec<Extent> = streams.chain(indexed).chain(fixed).collect();
        let mut guards = Vec::new();
        for (at, &b) in extents.iter().enumerate() {
            for &a in extents[..at].iter().filter(|a| a.alias_class == b.alias_class && (a.stored || b.stored)) {
                if window > 1 || self.outlives_store(a, b) || self.outlives_store(b, a) {
                    let apart = self.apart(f, a, b, window.into())?;
                    let apart = self.apart_in_every_row(f, a, b, apart).unwrap_or(apart);
                    if !f.is_true(apart) && !guards.contains(&apart) {
                        guards.push(apart);
                    }
                }
            }
        }
        Some(guards)
    }

    /// Whether scalar code keeps elements of `held` in registers while `other` stores.
    fn outlives_store(&self, held: Extent, other: Extent) -> bool {
        other.stored
            && match held.kind {
                Kind::Stream(stream) => self.memory.streams[stream].forwards,
                Kind::Indexed(_) => false,
                Kind::Fixed(_) => true,
            }
    }

    fn apart(&mut self, f: &mut Function, a: Extent, b: Extent, window: i64) -> Option<Value> {
        match (a.kind, b.kind) {
            (Kind::Stream(a), Kind::Stream(b)) if !self.interchanged => {
                if let Some(apart) = keep_their_distance(f, &self.memory.streams[a], &self.memory.streams[b], window) {
                    return Some(apart);
                }
            }
            (Kind::Stream(read), Kind::Indexed(packed)) if self.packs_behind(read, packed) => {
                // Packed stores never overtake the loads if they start no later.
                let ((from, bytes), store) = (self.bounds(f, a)?, self.memory.indexed[packed]);
                let first = self.packed_index(f, &store, self.carried[store.counter?].init);
                let to = indexed_address(f, &store.access, first);
                let ahead = f.minus(to, from);
                let zero = f.long(0);
                return Some(outside(f, ahead, zero, bytes));
            }
            _ => {}
        }
        let (a, b) = (self.bounds(f, a)?, self.bounds(f, b)?);
        Some(disjoint(f, a, b))
    }

    /// In place of a guard that each row of a nest would test, the condition that two whole arrays do not overlap.
    fn apart_in_every_row(&mut self, f: &mut Function, a: Extent, b: Extent, apart: Value) -> Option<Value> {
        (!self.nest.as_mut()?.is_invariant(f, apart)).then_some(())?;
        let [a, b] = [a, b].map(|extent| match extent.kind {
            Kind::Stream(at) => (self.memory.streams[at].array, self.memory.streams[at].ty),
            Kind::Indexed(at) => (self.memory.indexed[at].access.array, self.memory.indexed[at].access.ty),
            Kind::Fixed(at) => (self.memory.fixed[at].0.array, self.memory.fixed[at].0.ty),
        });
        (a.0 != b.0).then_some(())?;
        let (a, b) = (self.whole_array(f, a.0, a.1)?, self.whole_array(f, b.0, b.1)?);
        let apart = disjoint(f, a, b);
        self.nest.as_mut()?.is_invariant(f, apart).then_some(apart)
    }

    fn whole_array(&self, f: &mut Function, array: Value, element: Type) -> Option<(Value, Value)> {
        let length = f.resized(*self.lengths.get(&array)?, Type::I64, false);
        Some((array, f.times_int(length, element.bytes().into())))
    }

    fn packs_behind(&self, read: usize, packed: usize) -> bool {
        let (read, packed) = (&self.memory.streams[read], &self.memory.indexed[packed]);
        let loaded_first = read.loads.iter().all(|load| load.step < packed.step);
        packed.counter.is_some()
            && !self.counter_falls(packed)
            && read.stride == Some(1)
            && read.inner.is_none()
            && read.stores.is_empty()
            && loaded_first
    }

    /// The first address of an extent, and its size.
    fn bounds(&mut self, f: &mut Function, extent: Extent) -> Option<(Value, Value)> {
        match extent.kind {
            Kind::Stream(at) => {
                let stream = &self.memory.streams[at];
                let (origin, size, span) = (stream.start(f), stream.size(), stream.span());
                let [down, up] = self.travel(f, stream.index, stream.inner).map(|elements| f.times_int(elements, size));
                let travelled = f.plus(down, up);
                Some((f.minus(origin, down), f.plus_int(travelled, span)))
            }
            Kind::Indexed(at) => {
                let Indexed { access, highest, .. } = self.memory.indexed[at];
                self.facts.is_invariant(f, access.array).then_some(())?;
                match highest {
                    Some(highest) => Some((access.array, f.long((highest + 1) * i64::from(access.ty.bytes())))),
                    None => self.whole_array(f, access.array, access.ty),
                }
            }
            Kind::Fixed(at) => {
                let (access, _) = self.memory.fixed[at];
                Some((element(f, &access), f.long(access.ty.bytes().into())))
            }
        }
    }
}

/// Whether the guards let one stream store to the elements that the other has just loaded.
pub fn may_run_in_place(read: &Stream, written: &Stream) -> bool {
    read.alias_class == written.alias_class && common_stride(read, written).is_some() && reads_before(read, written)
}

/// The stride of two streams that keep their distance. Any others must lie wholly apart.
fn common_stride(a: &Stream, b: &Stream) -> Option<i64> {
    a.stride.filter(|&stride| stride != 0 && b.stride == Some(stride) && a.inner.is_none() && b.inner.is_none())
}

/// Whether a stream only loads, and does so before the other stores in the same iteration.
fn reads_before(read: &Stream, written: &Stream) -> bool {
    let first_store = written.stores.iter().map(|store| store.first_step).min();
    read.stores.is_empty() && read.loads.iter().all(|load| Some(load.step) < first_store)
}

/// For two streams with one stride, the condition that their distance keeps them from meeting within a window.
fn keep_their_distance(f: &mut Function, a: &Stream, b: &Stream, window: i64) -> Option<Value> {
    let stride = common_stride(a, b)?;
    let (first, second) = if a.stores.is_empty() { (a, b) } else { (b, a) };
    let (step, reach) = (stride.abs() * a.size(), (window - 1) * stride.abs() * a.size());
    // How far the second stream starts ahead of the first, in the direction in which they move.
    let [from, to] =
        [first, second].map(|stream| if a.row_offset == b.row_offset { stream.origin } else { stream.start(f) });
    let ahead = if stride > 0 {
        f.minus(to, from)
    } else {
        let behind = f.minus(from, to);
        f.plus_int(behind, first.span() - second.span())
    };
    let nearest = if reads_before(first, second) { step } else { -reach };
    let (low, high) = (f.long(nearest - second.span()), f.long(reach + first.span()));
    Some(outside(f, ahead, low, high))
}

/// Whether two runs of bytes, each a start and a size, have none in common.
fn disjoint(f: &mut Function, a: (Value, Value), b: (Value, Value)) -> Value {
    let (distance, before) = (f.minus(b.0, a.0), f.times_int(b.1, -1));
    outside(f, distance, before, a.1)
}

/// Whether `value <= low || value >= high`, by one comparison.
fn outside(f: &mut Function, value: Value, low: Value, high: Value) -> Value {
    let [above, width] = [value, high].map(|value| {
        let above = f.minus(value, low);
        f.plus_int(above, -1)
    });
    f.test(Op::LeU, width, above)
}
