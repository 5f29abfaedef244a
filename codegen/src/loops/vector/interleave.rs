//! Shuffles between memory that interleaves the members of a group and vectors that each hold one member.
//!
//! Without a two-register permutation, lanes move cheaply only within blocks of 128 bits, or as whole blocks.

use adlc_ir::{Function, Op, Type, Value};
use smallvec::SmallVec;

use super::layout::{BLOCK_BITS, Parts, collect_lanes, shuffle};
use super::window::{Context, Window};
use crate::loops::carried::Class;
use crate::loops::facts::MEMORY;

/// Shuffles of more registers than this take as long as those that they would replace.
const MOST_SHORTCUT_SOURCES: usize = 3;

impl Context<'_> {
    fn permutes_freely(&self, ty: Type) -> bool {
        ty.bits() == BLOCK_BITS || self.target.cost(Op::Permute2, ty, &[ty, ty, ty.as_int()]).is_some()
    }

    /// Whether every load and store would scramble the lanes alike, and nothing else cares which lane is which.
    pub fn may_scramble(&mut self) -> bool {
        let (plan, f) = (&mut *self.plan, &*self.f);
        let Some(first) = plan.memory.streams.first() else { return false };
        let (ty, stride) = (first.ty, first.stride.unwrap_or(0));
        let alike = plan.memory.streams.iter().all(|stream| {
            let whole_group = stream.highest - stream.lowest + 1 == stride;
            let loads_ends =
                [stream.lowest, stream.highest].map(|end| stream.loads.iter().any(|load| load.offset == end));
            let loads_fit = stream.loads.is_empty() || loads_ends == [true; 2];
            let stores_fit = stream.stores.is_empty() || stream.stores_fill_stride();
            (stream.stride, stream.size()) == (first.stride, first.size()) && whole_group && loads_fit && stores_fit
        });
        let mut stored = plan
            .memory
            .streams
            .iter()
            .flat_map(|stream| &stream.stores)
            .flat_map(|store| [store.access.value, store.when]);
        // A load's own index is the one use of an induction that leaves no trace in its lanes.
        let by_loads_alone =
            stored.all(|value| !uses_position(f, value, &mut 0, &mut |leaf| plan.facts.sources(f, leaf)));
        let is_map = plan.carried.iter().all(|carried| matches!(carried.class, Class::Induction))
            && plan.bails.is_empty()
            && plan.memory.indexed.is_empty()
            && plan.body.inner_loops.is_empty();
        // Groups of bytes are better treated as words.
        let within_block = ty != Type::I8
            && stride > 1
            && stride.count_ones() == 1
            && stride * i64::from(ty.bits()) <= BLOCK_BITS.into();
        alike
            && within_block
            && is_map
            && by_loads_alone
            && !self.permutes_freely(Type::vector(ty, self.target.vector_bits() / ty.bits()))
    }
}

/// Whether a value may use a carried value other than through an address.
fn uses_position(f: &Function, value: Value, visits: &mut u32, sources: &mut impl FnMut(Value) -> u64) -> bool {
    *visits += 1;
    match sources(value) {
        0 => false,
        found if found & MEMORY == 0 || *visits > 200 => true,
        _ => f[value].op != Op::Load && f[value].args().iter().any(|&arg| uses_position(f, arg, visits, sources)),
    }
}

impl Window<'_, '_> {
    /// How many lanes of `ty` each shuffle by powers of two works on, and how many lanes a part has in all.
    fn shuffle_span(&self, ty: Type) -> (i64, i64) {
        let per_part = self.layout.per_part(ty.lane_bits());
        (if self.cx.scrambled { per_part.min(BLOCK_BITS / ty.lane_bits()) } else { per_part }.into(), per_part.into())
    }

    /// One member of a group, from registers of which the last is moved back by `overhang` elements.
    pub fn deinterleave(&mut self, registers: &[Value], stride: u32, overhang: i64, member: i64) -> Parts {
        self.cx.usage.note("interleaved access");
        let ty = self.cx.f.ty(registers[0]);
        let ((span, per_part), lanes) = (self.shuffle_span(ty), i64::from(ty.lanes()));
        let (free, f) = (self.cx.permutes_freely(ty), &mut *self.cx.f);
        if stride.is_power_of_two() && overhang == 0 {
            // Halving the stride at each step lets the members share their shuffles.
            let index = |lane: i64, odd: i64| {
                let from = 2 * (lane % span) + odd;
                if lane < per_part { lane / span * span + from % span + from / span * lanes } else { -1 }
            };
            return (0..stride.ilog2()).fold(Parts::from(registers), |registers, bit| {
                registers
                    .chunks(2)
                    .map(|pair| shuffle(f, pair[0], pair[1], |lane| index(lane, member >> bit & 1)))
                    .collect()
            });
        }
        let (stride, last_start) = (i64::from(stride), (registers.len() as i64 - 1) * per_part - overhang);
        let in_memory = |element: i64| {
            let register = element / per_part;
            Some((register as usize, element - last_start.min(register * per_part)))
                .filter(|&(_, lane)| lane < per_part)
        };
        let parts = 0..registers.len() as i64 / stride;
        if free || stride.count_ones() == 1 {
            let source = |part: i64, lane: i64| {
                in_memory((part * per_part + lane) * stride + member).filter(|_| lane < per_part)
            };
            return parts.map(|part| collect_lanes(f, registers, |lane| source(part, lane))).collect();
        }
        let blocks = Blocks::of(ty, stride);
        parts
            .map(|part| {
                let dealt = |register| {
                    collect_lanes(f, registers, |lane| {
                        in_memory(part * per_part * stride + blocks.element(register, lane))
                    })
                };
                let dealt: Parts = (0..stride).map(dealt).collect();
                collect_lanes(f, &dealt, |lane| Some(blocks.place(lane * stride + member)))
            })
            .collect()
    }

    /// The registers of a group's memory, from its members.
    pub fn interleave(&mut self, mut members: Vec<Parts>) -> Parts {
        self.cx.usage.note("interleaved access");
        let ty = self.cx.f.ty(members[0][0]);
        let ((span, per_part), lanes) = (self.shuffle_span(ty), i64::from(ty.lanes()));
        let (free, f) = (self.cx.permutes_freely(ty), &mut *self.cx.f);
        while members.len().is_multiple_of(2) {
            let index = |lane: i64, from: i64| {
                if lane < per_part { lane / span * span + from + lane % span / 2 + lane % 2 * lanes } else { -1 }
            };
            let (low, high) = members.split_at(members.len() / 2);
            let zipped = low.iter().zip(high).map(|(a, b)| {
                let halves = a.iter().zip(b).flat_map(|(&a, &b)| [(a, b, 0), (a, b, span / 2)]);
                halves.map(|(a, b, from)| shuffle(f, a, b, |lane| index(lane, from))).collect()
            });
            members = zipped.collect();
        }
        if members.len() == 1 {
            return members.swap_remove(0);
        }
        let (stride, mut registers) = (members.len() as i64, Parts::new());
        for part in 0..members[0].len() {
            let parts: Parts = members.iter().map(|member| member[part]).collect();
            let in_member = |element: i64| Some(((element % stride) as usize, element / stride));
            if free {
                let source =
                    |register: i64, lane: i64| in_member(register * per_part + lane).filter(|_| lane < per_part);
                registers.extend((0..stride).map(|register| collect_lanes(f, &parts, |lane| source(register, lane))));
                continue;
            }
            let blocks = Blocks::of(ty, stride);
            let dealt: Parts = (0..stride)
                .map(|register| collect_lanes(f, &parts, |lane| in_member(blocks.element(register, lane))))
                .collect();
            registers.extend(
                (0..stride)
                    .map(|register| collect_lanes(f, &dealt, |lane| Some(blocks.place(register * per_part + lane)))),
            );
        }
        registers
    }
}

/// A group's memory with its blocks dealt out to `stride` registers in turn, so that each lies level with the lanes
/// of the iterations that it belongs to.
struct Blocks {
    lanes: i64,
    stride: i64,
}

impl Blocks {
    fn of(ty: Type, stride: i64) -> Blocks {
        Blocks { lanes: (BLOCK_BITS / ty.lane_bits()).into(), stride }
    }

    fn element(&self, register: i64, lane: i64) -> i64 {
        (lane / self.lanes * self.stride + register) * self.lanes + lane % self.lanes
    }

    /// The inverse of [`Blocks::element`].
    fn place(&self, element: i64) -> (usize, i64) {
        let block = element / self.lanes;
        ((block % self.stride) as usize, block / self.stride * self.lanes + element % self.lanes)
    }
}

/// A shuffle of shuffles, as shuffles of what those started from, if that is few vectors.
pub fn shortcut(f: &mut Function, vector: Value) -> Value {
    let (origins, mut sources) = (origins(f, vector), Parts::new());
    for &(source, _) in origins.iter().flatten() {
        if !sources.contains(&source) {
            sources.push(source);
        }
    }
    if !(1..=MOST_SHORTCUT_SOURCES).contains(&sources.len()) {
        return vector;
    }
    let number = |source| sources.iter().position(|&known| known == source);
    collect_lanes(f, &sources, |lane| origins[lane as usize].and_then(|(source, lane)| Some((number(source)?, lane))))
}

/// The vector and lane from which shuffles bring each lane.
fn origins(f: &Function, vector: Value) -> SmallVec<Option<(Value, i64)>, 64> {
    let node = f[vector];
    let lanes = node.ty.lanes() as usize;
    let Some(indices) = (node.op == Op::Shuffle).then(|| f.as_lanes(node.args[2])).flatten() else {
        return (0..lanes as i64).map(|lane| Some((vector, lane))).collect();
    };
    let operands = [0, 1].map(|slot| origins(f, node.args[slot]));
    indices
        .iter()
        .map(|&index| usize::try_from(index).ok().and_then(|index| operands[index / lanes][index % lanes]))
        .collect()
}
