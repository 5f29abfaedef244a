//! What vectors cannot do at once is done one lane at a time: gathers, wide strides and serial values.

use adlc_ir::{Op, Type, Value};

use super::layout::{BLOCK_BITS, Parts, extract, insert};
use super::values::lane_type;
use super::window::Window;
use crate::loops::carried::Class;
use crate::loops::facts::INNER;
use crate::loops::memory::{Indexed, Place, indexed_address};
use crate::loops::nodes::{Nodes, deep};

/// An index this few operators away from its load is cheaper to load and compute again than to extract.
const MOST_RECOMPUTED: u32 = 3;

impl Window<'_, '_> {
    /// The vectors whose lanes are the scalars that `scalar` gives.
    pub fn assemble(&mut self, ty: Type, mut scalar: impl FnMut(&mut Self, u32) -> Value) -> Parts {
        let (layout, per_block) = (self.layout, BLOCK_BITS / ty.bits());
        let mut blocks = Parts::new();
        for first in (0..layout.lanes).step_by(per_block as usize) {
            let mut block = self.cx.f.int(Type::vector(ty, per_block), 0);
            for lane in first..layout.lanes.min(first + per_block) {
                let value = scalar(self, lane);
                block = insert(self.cx.f, block, value, lane - first);
            }
            blocks.push(block);
        }
        layout.regroup(self.cx.f, &blocks, ty.bits())
    }

    pub fn stream_lane(&mut self, stream: usize, offset: i64, lane: u32) -> Value {
        self.cx.usage.by_lane_memory |= self.stream(stream).stride != Some(0);
        let address = self.element_address(stream, self.iteration(lane), offset);
        self.load(stream, self.stream(stream).ty, address, None)
    }

    pub fn gathered(&mut self, load: Indexed) -> Parts {
        self.cx.usage.note("gather");
        self.assemble(load.access.ty, |window, lane| window.gathered_lane(load, lane))
    }

    fn gathered_lane(&mut self, load: Indexed, lane: u32) -> Value {
        self.cx.usage.by_lane_memory = true;
        let mut index = load.access.index;
        if load.highest.is_none() {
            // A lane that does not load reads the first element, which a guard has shown to be there.
            let first = self.cx.f.int(Type::I32, 0);
            index = self.cx.f.choose(load.when, index, first);
        }
        let index = self.scalar(index, lane);
        let address = indexed_address(self.cx.f, &load.access, index);
        self.cx.f.set_pos(load.access.pos);
        let loaded = self.cx.f.pinned(Op::Load, load.access.ty, &[address], load.access.alias_class);
        self.place_load(loaded, usize::MAX, self.cx.plan.body.steps[load.step].inner)
    }

    /// One lane of a value.
    pub fn scalar(&mut self, value: Value, lane: u32) -> Value {
        if self.is_invariant(value) {
            return value;
        }
        if let Some(&known) = self.scalars.get(&(value, lane)) {
            return known;
        }
        let made = deep(|| self.make_scalar(value, lane));
        self.scalars.insert((value, lane), made);
        made
    }

    fn make_scalar(&mut self, value: Value, lane: u32) -> Value {
        let (node, sources) = (self.cx.f[value], self.cx.plan.facts.sources(self.cx.f, value));
        if let Some(affine) = self.cx.plan.facts.affine(self.cx.f, value).filter(|_| sources & INNER == 0) {
            let iteration = self.iteration(lane);
            let iteration = self.cx.f.plus_int(self.at.index, iteration);
            return affine.at(self.cx.f, iteration);
        }
        if let Some(at) = self.carried_by(value) {
            return match self.cx.plan.carried[at].class {
                Class::Serial if lane == 0 => self.held[at][0],
                Class::Serial => self.scalar(self.cx.plan.carried[at].next, lane - 1),
                _ => self.extracted(value, lane),
            };
        }
        match self.cx.plan.memory.places.get(&value).copied() {
            Some(Place::Stream { stream, offset }) => self.stream_lane(stream, offset, lane),
            Some(Place::Indexed(at))
                if self.cx.plan.memory.indexed[at].slides || self.cx.plan.memory.indexed[at].reach.is_some() =>
            {
                self.extracted(value, lane)
            }
            Some(Place::Indexed(at)) => self.gathered_lane(self.cx.plan.memory.indexed[at], lane),
            None if node.is_pure() && (sources & self.cx.plan.serial_sources() != 0 || self.is_near_load(value)) => {
                let node = node.map_args(|arg| self.scalar(arg, lane));
                self.cx.f.make(node)
            }
            None => self.extracted(value, lane),
        }
    }

    fn is_near_load(&mut self, mut value: Value) -> bool {
        for _ in 0..=MOST_RECOMPUTED {
            let node = self.cx.f[value];
            match node.op {
                Op::Load => return self.carried_by(value).is_none(),
                Op::SExt | Op::ZExt | Op::Trunc => value = node.args[0],
                Op::Add | Op::And | Op::Shl | Op::Shr | Op::Sar if self.is_invariant(node.args[1]) => {
                    value = node.args[0]
                }
                _ => break,
            }
        }
        false
    }

    /// One lane of a value, taken from its vectors.
    pub fn extracted(&mut self, value: Value, lane: u32) -> Value {
        if self.is_invariant(value) {
            return value;
        }
        let (ty, parts) = (self.cx.f.ty(value), self.whole(value));
        let per_block = BLOCK_BITS / lane_type(ty).bits();
        let block = self.layout.slice(self.cx.f, &parts, lane / per_block * per_block, per_block);
        let scalar = extract(self.cx.f, block, lane % per_block);
        from_lane(self.cx.f, scalar, ty)
    }
}

/// A scalar of type `ty`, from a lane that holds all of it.
pub fn from_lane(f: &mut adlc_ir::Function, lane: Value, ty: Type) -> Value {
    if ty != Type::BOOL {
        return lane;
    }
    let (wide, zero) = (f.resized(lane, Type::I32, false), f.int(Type::I32, 0));
    f.test(Op::Ne, wide, zero)
}
