//! Lanes that each go along a row of their own, as in a matrix times a vector.
//!
//! A block of each row is loaded, and the blocks are transposed, in place of loading every element on its own. An inner
//! loop does a block's worth of iterations in each round.

use adlc_ir::{Function, Op, Type, Value};

use super::layout::{BLOCK_BITS, Parts, shuffle};
use super::loads::MOST_INTERLEAVED;
use super::window::Window;
use crate::loops::memory::Stream;
use crate::loops::nodes::Nodes;
use crate::loops::plan::Plan;

/// Narrower elements would make a round too long.
const LEAST_ELEMENT_BITS: u32 = 32;

impl Stream {
    fn has_rows(&self) -> bool {
        self.stride.is_none_or(|stride| stride.abs() > MOST_INTERLEAVED)
    }

    /// The first offset of a block of `side` elements that holds `offset`, if an iteration loads much of that block.
    fn block_around(&self, offset: i64, side: i64) -> Option<i64> {
        let first = (offset - (offset - self.lowest) % side).min(self.highest + 1 - side);
        let loaded = self.loads.iter().filter(|load| (first..first + side).contains(&load.offset)).count() as i64;
        (first >= self.lowest && loaded >= (side / 2).max(2)).then_some(first)
    }
}

impl Plan {
    fn walks_rows(&self, f: &Function, stream: &Stream) -> bool {
        let along = |inner: usize| f.as_int(stream.index.inner_steps[self.body.inner_loops[inner].level]);
        stream.inner.and_then(along) == Some(1) && stream.has_rows() && stream.ty.bits() >= LEAST_ELEMENT_BITS
    }

    /// The iterations in each round of an inner loop.
    pub fn round_length(&self, f: &Function, inner: usize) -> u32 {
        let (body, memory) = (&self.body, &self.memory);
        let streams = || memory.streams.iter().filter(|stream| stream.inner == Some(inner));
        let suits = body.inner_loops[inner].divergence.is_none()
            && body.inner_loops.iter().all(|other| other.parent != Some(inner))
            && memory.indexed.iter().all(|indexed| body.steps[indexed.step].inner != Some(inner))
            && streams().all(|stream| matches!(stream.stride, Some(-1..=1)) || self.walks_rows(f, stream));
        let rows = streams().filter(|stream| suits && self.walks_rows(f, stream));
        rows.map(|stream| BLOCK_BITS / stream.ty.bits()).max().unwrap_or(1)
    }

    pub fn longest_round(&self, f: &Function) -> u32 {
        (0..self.body.inner_loops.len()).map(|inner| self.round_length(f, inner)).max().unwrap_or(1)
    }

    /// A block must not reach past the end of its row.
    pub fn guard_rounds(&mut self, f: &mut Function) {
        for inner in 0..self.body.inner_loops.len() {
            if let length @ 2.. = self.round_length(f, inner) {
                self.guard_at_least(f, self.inner_trips[inner], length.into());
            }
        }
    }
}

impl Window<'_, '_> {
    /// One element of each lane's row, if the stream is loaded in blocks.
    pub fn column(&mut self, stream: usize, offset: i64) -> Option<Parts> {
        let &Stream { inner, ty, .. } = self.stream(stream);
        (self.stream(stream).has_rows() && !self.layout.is_padded(ty.bits())).then_some(())?;
        let side = i64::from(BLOCK_BITS / ty.bits());
        let (within, start) = match inner.filter(|&inner| self.cx.plan.round_length(self.cx.f, inner) > 1) {
            Some(inner) => {
                let counter = self.inner[&inner].0;
                let within = self.cx.f.split_constant(counter).1 % side;
                (within, (offset, self.cx.f.plus_int(counter, -within)))
            }
            None => {
                let first = self.stream(stream).block_around(offset, side)?;
                (offset - first, (first, inner.map_or(Value::NONE, |inner| self.inner[&inner].0)))
            }
        };
        let key = (stream, start.0, start.1);
        if !self.columns.contains_key(&key) {
            let columns = self.load_columns(stream, offset - within);
            self.columns.insert(key, columns);
        }
        Some(self.columns[&key][within as usize].clone())
    }

    fn load_columns(&mut self, stream: usize, offset: i64) -> Vec<Parts> {
        self.cx.usage.note("rows transposed in blocks");
        self.cx.usage.by_lane_memory = true;
        let (layout, &Stream { ty, index, .. }) = (self.layout, self.stream(stream));
        let (side, direction) = (BLOCK_BITS / ty.bits(), self.iteration(1) - self.iteration(0));
        let step = self.cx.f.resized(index.step, Type::I64, true);
        let pitch = self.cx.f.times_int(step, direction * i64::from(ty.bytes()));
        // Each group of rows counts from its first, so that all share a few registers of distances.
        let mut first = self.element_address(stream, self.iteration(0), offset);
        let mut blocks = vec![Parts::new(); side as usize];
        for _ in 0..layout.lanes / side {
            for (row, blocks) in (0..).zip(&mut blocks) {
                let address = self.rows_after(first, pitch, row);
                blocks.push(self.load(stream, Type::vector(ty, side), address, None));
            }
            first = self.rows_after(first, pitch, side.into());
        }
        let f = &mut *self.cx.f;
        let mut rows: Vec<Parts> = blocks.iter().map(|blocks| layout.regroup(f, blocks, ty.bits())).collect();
        let (side, lanes) = (i64::from(side), i64::from(layout.ty(ty).lanes()));
        // Interleaving the first half of the rows with the second, often enough, transposes each block.
        for _ in 0..side.ilog2() {
            let interleaved = |at: i64| {
                let source = |lane: i64| lane / side * side + (at % 2 * side + lane % side) / 2 + lane % 2 * lanes;
                let pairs = rows[at as usize / 2].iter().zip(&rows[(at + side) as usize / 2]);
                pairs.map(|(&a, &b)| shuffle(f, a, b, source)).collect()
            };
            rows = (0..side).map(interleaved).collect();
        }
        rows
    }

    fn rows_after(&mut self, address: Value, pitch: Value, rows: i64) -> Value {
        let distance = self.cx.f.times_int(pitch, rows);
        self.cx.f.binary(Op::Add, address, distance)
    }
}
