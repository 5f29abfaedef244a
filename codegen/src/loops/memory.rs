//! Sorts a loop's accesses into streams, and finds the dependences within each stream.

use adlc_ir::{Function, Op, Pos, Type, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::body::{Access, Action, Step, Variable};
use super::carried::{Carried, Origin};
use super::facts::{Affine, MOST_CARRIED};
use super::logic::{either, first_match, implies};
use super::nodes::Nodes;
use super::plan::Plan;
use super::remark::Reason;
use super::trips::split_index;

/// A stored value that is loaded again within this many bytes stays in registers.
const MOST_FORWARDED_BYTES: i64 = 128;
/// Each pair of streams may need a guard.
const MOST_STREAMS: usize = 64;

/// The accesses to one array whose indices move together and differ by constants.
pub struct Stream {
    pub array: Value,
    pub ty: Type,
    pub alias_class: i64,
    /// The index without its constant.
    pub index: Affine,
    /// The step, if it is a constant.
    pub stride: Option<i64>,
    pub inner: Option<usize>,
    pub lowest: i64,
    pub highest: i64,
    /// The address of the element at `lowest` in the first iteration.
    pub origin: Value,
    /// The elements that the enclosing loop has moved that address by, if they are not part of `origin`.
    pub row_offset: Value,
    pub loads: Vec<StreamLoad>,
    /// One for each offset, in the order in which they reach an element.
    pub stores: Vec<StreamStore>,
    /// Whether a stored value reaches a later iteration in a register.
    pub forwards: bool,
    pub pos: Pos,
}

#[derive(Clone, Copy)]
pub struct StreamLoad {
    pub offset: i64,
    pub access: Access,
    pub step: usize,
}

#[derive(Clone)]
pub struct StreamStore {
    pub offset: i64,
    /// The value is the last that the iteration stores there.
    pub access: Access,
    pub when: Value,
    pub first_step: usize,
    /// The condition and value of each store to the element, with those that override others first.
    cases: SmallVec<(Value, Value), 2>,
}

/// An access whose index does not move by a fixed step.
#[derive(Clone, Copy)]
pub struct Indexed {
    pub access: Access,
    pub when: Value,
    pub step: usize,
    pub is_store: bool,
    /// The highest index, if a guard has shown it to be in bounds.
    pub highest: Option<i64>,
    /// For a store that packs values together, the carried value that counts them.
    pub counter: Option<usize>,
    /// For a table that fits registers though its index is checked as the loop runs, the highest that the index can be.
    pub reach: Option<i64>,
    /// Whether a load's index rises so slowly that one vector of memory holds the elements of all lanes.
    pub slides: bool,
}

impl Indexed {
    pub fn new(access: Access, when: Value, step: usize, is_store: bool) -> Indexed {
        Indexed { access, when, step, is_store, highest: None, counter: None, reach: None, slides: false }
    }

    /// Whether this is a load that must not run before the check of its index.
    pub fn awaits_check(&self) -> bool {
        !self.is_store && self.highest.is_none() && self.reach.is_none() && !self.slides
    }
}

#[derive(Clone, Copy)]
pub enum Place {
    Stream { stream: usize, offset: i64 },
    Indexed(usize),
}

#[derive(Default)]
pub struct Memory {
    pub streams: Vec<Stream>,
    pub indexed: Vec<Indexed>,
    /// Elements kept in registers, each with whether the loop stores to it.
    pub fixed: Vec<(Access, bool)>,
    /// Where each loaded value comes from.
    pub places: FxHashMap<Value, Place>,
    /// The fewest iterations between a store and a load of it through memory, with the load's position.
    pub shortest_distance: Option<(i64, Pos)>,
}

impl Stream {
    pub fn size(&self) -> i64 {
        self.ty.bytes().into()
    }

    /// The bytes from the first to the last that one iteration touches.
    pub fn span(&self) -> i64 {
        (self.highest - self.lowest + 1) * self.size()
    }

    /// The lowest address of the first iteration.
    pub fn start(&self, f: &mut Function) -> Value {
        let bytes = f.times_int(self.row_offset, self.size());
        f.plus(self.origin, bytes)
    }

    /// The address of the element at `offset` in iteration `iteration + later`.
    pub fn address(&self, f: &mut Function, iteration: Value, later: i64, offset: i64) -> Value {
        let (moved, offset) = match self.stride {
            // Powers of two come last, so that an addressing mode can take them.
            Some(stride) if stride.trailing_zeros() + self.size().ilog2() <= 3 => {
                let odd = f.times_int(iteration, stride >> stride.trailing_zeros());
                (f.times_int(odd, self.size() << stride.trailing_zeros()), offset + later * stride)
            }
            Some(stride) => {
                let elements = f.times_int(iteration, stride);
                (f.times_int(elements, self.size()), offset + later * stride)
            }
            None => {
                let step = f.resized(self.index.step, Type::I64, true);
                let (elements, more) = (f.times(iteration, step), f.times_int(step, later));
                let elements = f.plus(elements, more);
                (f.times_int(elements, self.size()), offset)
            }
        };
        let start = self.start(f);
        let address = f.plus(start, moved);
        f.plus_int(address, (offset - self.lowest) * self.size())
    }
}

impl Plan {
    pub fn group_accesses(&mut self, f: &mut Function) -> Result<(), Reason> {
        for at in 0..self.body.steps.len() {
            let step = self.body.steps[at].clone();
            match step.action {
                _ if step.leaving || self.hoisted[at] => {}
                Action::Load(access) => self.place(f, at, &step, access, false),
                Action::Store(access) => self.place(f, at, &step, access, true),
                _ => {}
            }
            if self.memory.streams.len() + self.memory.indexed.len() + self.memory.fixed.len() > MOST_STREAMS {
                return Err(Reason::TooLarge);
            }
        }
        let carried = self.carried.len();
        for at in 0..self.memory.streams.len() {
            let stream = &mut self.memory.streams[at];
            let first = f.plus_int(stream.index.start, stream.lowest);
            let first = f.resized(first, Type::I64, false);
            let (first, row_offset) =
                self.nest.as_mut().and_then(|nest| nest.by_row(f, first)).unwrap_or((first, f.long(0)));
            let bytes = f.times_int(first, stream.size());
            stream.row_offset = row_offset;
            stream.origin = f.plus(stream.array, bytes);
            let direction = stream.stride.unwrap_or(1).signum();
            stream.stores.iter_mut().for_each(|store| store.access.value = first_match(f, &store.cases));
            stream.stores.sort_by_key(|store| -store.offset * direction);
            self.find_distances(f, at);
        }
        if self.carried.len() > carried || !self.memory.indexed.is_empty() {
            self.find_sources(f, false);
        }
        Ok(())
    }

    fn place(&mut self, f: &mut Function, at: usize, step: &Step, access: Access, is_store: bool) {
        if self.memory.fixed.iter().any(|(cell, promoted)| *promoted && cell.same_element(&access)) {
            return;
        }
        let steady = self.facts.is_invariant(f, access.array);
        if !steady {
            self.obstruct(access.pos, Reason::VaryingArray);
        }
        if steady && self.facts.is_invariant(f, access.index) {
            if is_store && self.promote(f, access, None) {
                return;
            }
            self.obstruct(access.pos, Reason::DependentAccess);
        }
        let Some(affine) = self.facts.affine(f, access.index).filter(|_| steady) else {
            let highest = self.bounded_indices.contains(&access.index).then(|| self.facts.range(f, access.index).high);
            if !is_store {
                self.memory.places.entry(access.value).or_insert(Place::Indexed(self.memory.indexed.len()));
            }
            return self.memory.indexed.push(Indexed { highest, ..Indexed::new(access, step.when, at, is_store) });
        };
        let (index, offset) = split_index(f, affine);
        let inner = self.moving_loop(f, index, step.inner);
        let streams = &mut self.memory.streams;
        let known = streams
            .iter()
            .position(|stream| (stream.array, stream.index, stream.inner) == (access.array, index, inner));
        let number = known.unwrap_or_else(|| {
            streams.push(Stream {
                array: access.array,
                ty: access.ty,
                alias_class: access.alias_class,
                index,
                stride: f.as_int(index.step),
                inner,
                lowest: offset,
                highest: offset,
                origin: Value::NONE,
                row_offset: Value::NONE,
                loads: Vec::new(),
                stores: Vec::new(),
                forwards: false,
                pos: access.pos,
            });
            streams.len() - 1
        });
        let stream = &mut streams[number];
        (stream.lowest, stream.highest) = (stream.lowest.min(offset), stream.highest.max(offset));
        let earlier = stream.stores.iter_mut().find(|store| store.offset == offset);
        // Flattening forwards a stored value only to accesses that spell the index the same way.
        let unforwarded = earlier.as_ref().is_some_and(|store| store.access.index != access.index);
        match earlier {
            _ if !is_store => {
                stream.loads.push(StreamLoad { offset, access, step: at });
                self.memory.places.insert(access.value, Place::Stream { stream: number, offset });
            }
            Some(store) => {
                let untouched = f.unary(Op::Not, store.when);
                let place = if implies(f, step.when, untouched) { store.cases.len() } else { 0 };
                store.cases.insert(place, (step.when, access.value));
                store.when = either(f, store.when, step.when);
            }
            None => stream.stores.push(StreamStore {
                offset,
                access,
                when: step.when,
                first_step: at,
                cases: [(step.when, access.value)].into(),
            }),
        }
        let respelled =
            is_store && stream.loads.iter().any(|load| load.offset == offset && load.access.index != access.index);
        if unforwarded || respelled && self.body.for_vectors_only {
            self.obstruct(access.pos, Reason::DependentAccess);
        }
    }

    /// Finds the loads of a stream that read what an earlier iteration stored, and carries those values if it can.
    fn find_distances(&mut self, f: &mut Function, number: usize) {
        let stream = &self.memory.streams[number];
        let Some(first_store) = stream.stores.first() else { return };
        let Some(stride) = stream.stride.filter(|&stride| stride != 0) else {
            return self.obstruct(first_store.access.pos, Reason::IndexedStore);
        };
        for load in stream.loads.clone() {
            let stream = &self.memory.streams[number];
            let writers = || stream.stores.iter().filter(|store| (store.offset - load.offset) % stride == 0);
            let distances = writers().map(|store| ((store.offset - load.offset) / stride, store));
            let Some((distance, store)) = distances.filter(|&(distance, _)| distance > 0).min_by_key(|found| found.0)
            else {
                continue;
            };
            let near = distance == 1 || stride.abs() == 1 && distance * stream.size() <= MOST_FORWARDED_BYTES;
            if self.carried.iter().any(|carried| carried.current == load.access.value) {
                continue;
            }
            // Where a store does not run, the element keeps the value that the loop loads from it.
            let old =
                stream.loads.iter().find(|old| old.offset == store.offset && f.is_true(self.body.steps[old.step].when));
            let next = if f.is_true(store.when) {
                Some(store.access.value)
            } else {
                old.map(|old| f.choose(store.when, store.access.value, old.access.value))
            };
            if let Some(next) = next.filter(|_| near && writers().count() == 1 && self.carried.len() < MOST_CARRIED) {
                let (start, Access { ty, alias_class, .. }) = (f.long(0), load.access);
                let address = stream.address(f, start, distance - 1, load.offset);
                let init = self.load_on_entry(f, address, ty, alias_class);
                let variable = Variable { current: load.access.value, init, next };
                let origin = Origin::Stream { stream: number, offset: load.offset, distance: distance as u32 };
                self.carried.push(Carried::new(variable, origin));
                self.memory.streams[number].forwards = true;
            } else if self.memory.shortest_distance.is_none_or(|(shortest, _)| distance < shortest) {
                self.memory.shortest_distance = Some((distance, load.access.pos));
            }
        }
    }

    /// Whether any store is left for vector code to do.
    pub fn has_stores(&self) -> bool {
        self.memory.streams.iter().any(|stream| !stream.stores.is_empty())
            || self.memory.indexed.iter().any(|indexed| indexed.is_store)
    }
}

/// The address of `array[index]` for an `i32` index that is in bounds.
pub fn indexed_address(f: &mut Function, access: &Access, index: Value) -> Value {
    let index = f.pure(Op::ZExt, Type::I64, &[index]);
    let bytes = f.times_int(index, access.ty.bytes().into());
    f.plus(access.array, bytes)
}
