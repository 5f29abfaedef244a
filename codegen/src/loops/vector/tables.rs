//! Small tables, held in registers and looked up by permutation.

use adlc_ir::{Op, Stmt, Type, Value};

use super::layout::{BLOCK_BITS, Parts, insert, resize};
use super::window::{Context, Window};
use crate::loops::memory::Indexed;
use crate::loops::nodes::Nodes;

/// How a register of indices picks from a chunk of the table.
#[derive(Clone, Copy, PartialEq)]
enum Lookup {
    /// From one block of bytes, repeated across the register.
    Block,
    OneRegister,
    TwoRegisters,
}

impl Context<'_> {
    /// How to look up a table of `size` elements in registers of type `ty`, and how many one look-up covers.
    fn lookup(&self, size: i64, ty: Type) -> Option<(Lookup, i64)> {
        let (lanes, has) =
            (i64::from(ty.lanes()), |op, operands: &[Type]| self.target.cost(op, ty, operands).is_some());
        let (lookup, chunk) = match () {
            _ if ty.lane() == Type::I8 && (size <= 16 || !has(Op::Permute, &[ty, ty])) => (Lookup::Block, 16),
            _ if size > lanes && has(Op::Permute2, &[ty, ty, ty.as_int()]) => (Lookup::TwoRegisters, 2 * lanes),
            _ => (Lookup::OneRegister, lanes),
        };
        // Each chunk costs a permutation and a blend, where a gather costs two or three instructions a lane.
        (size <= chunk * (lanes / 2).min(4)).then_some((lookup, chunk))
    }

    pub fn holds_table(&self, size: i64, lane: Type) -> bool {
        self.lookup(size, Type::vector(lane, self.target.vector_bits() / lane.bits())).is_some()
    }

    /// Marks the tables that a small index may overrun. A masked load takes as much of each as there is.
    pub fn find_checked_tables(&mut self) {
        for at in 0..self.plan.memory.indexed.len() {
            let load = self.plan.memory.indexed[at];
            let (lane, highest) = (load.access.ty, self.plan.facts.range(self.f, load.access.index).high);
            let fits = (0..256).contains(&highest) && self.holds_table(highest + 1, lane);
            let loadable = self.target.has_masks() && self.plan.lengths.contains_key(&load.access.array);
            if load.awaits_check() && fits && loadable {
                self.plan.memory.indexed[at].reach = Some(highest);
            }
        }
    }
}

impl Window<'_, '_> {
    /// The lanes of a load from a table that fits a few registers.
    pub fn looked_up(&mut self, load: Indexed) -> Option<Parts> {
        let (size, lane, layout) = (load.highest.or(load.reach)? + 1, load.access.ty, self.layout);
        let ty = layout.ty(lane);
        let (lanes, index_ty) = (i64::from(ty.lanes()), ty.as_int());
        // A checked table was promised registers before it was known how wide they would be.
        let (lookup, chunk) = self.cx.lookup(size, ty).or(load.reach.map(|_| (Lookup::OneRegister, lanes)))?;
        self.cx.usage.note("table in registers");
        self.works_at(lane.bits());
        let index = self.cx.f.resized(load.access.index, Type::int(lane.bits().max(32)), false);
        let indices = self.lanes(index, lane.bits());
        let looked_up = indices.iter().map(|&index| {
            let within = if size > chunk || load.reach.is_some() {
                self.cx.f.with_int(Op::And, index, chunk - 1)
            } else {
                index
            };
            let mut found = Value::NONE;
            for first in (0..size).step_by(chunk as usize) {
                let low =
                    self.table_register(&load, first, if lookup == Lookup::Block { ty.with_lanes(16) } else { ty });
                let picked = match lookup {
                    Lookup::Block => {
                        let repeated = (0..(ty.bits() / BLOCK_BITS).ilog2()).fold(low, |half, step| {
                            self.cx.f.pure(Op::Concat, ty.with_lanes(32 << step), &[half, half])
                        });
                        self.cx.f.binary(Op::ShuffleBytes, repeated, within)
                    }
                    Lookup::OneRegister => self.cx.f.binary(Op::Permute, low, within),
                    Lookup::TwoRegisters => {
                        let high =
                            if first + lanes < size { self.table_register(&load, first + lanes, ty) } else { low };
                        self.cx.f.pure(Op::Permute2, ty, &[low, high, within])
                    }
                };
                if first > 0 {
                    let (op, limit) = (if size > 128 { Op::LtU } else { Op::Lt }, self.cx.f.int(index_ty, first - 1));
                    let beyond = layout.compare(self.cx.f, op, limit, index);
                    found = self.cx.f.choose(beyond, picked, found);
                } else {
                    found = picked;
                }
            }
            found
        });
        Some(looked_up.collect())
    }

    /// The table's elements from `first` on, loaded once without reading past its last.
    fn table_register(&mut self, load: &Indexed, first: i64, ty: Type) -> Value {
        let count = (load.highest.or(load.reach).unwrap_or_default() + 1 - first).min(ty.lanes().into()) as u32;
        let (f, access) = (&mut *self.cx.f, load.access);
        let start = f.plus_int(access.array, first * i64::from(access.ty.bytes()));
        if let Some(&known) = self.cx.tables.get(&(start, count.into(), ty)) {
            return known;
        }
        if load.reach.is_some() {
            let length = f.resized(self.cx.plan.lengths[&access.array], Type::I64, false);
            let left = f.plus_int(length, -first);
            let left = f.with_int(Op::Max, left, 0);
            let left = f.with_int(Op::Min, left, count.into());
            let there = f.pure(Op::FirstLanes, self.layout.mask_for(ty), &[left]);
            let register = f.pinned(Op::LoadMasked, ty, &[start, there], access.alias_class);
            self.cx.prelude.push(Stmt::Eval(register));
            self.cx.tables.insert((start, count.into(), ty), register);
            return register;
        }
        let mut load = |f: &mut adlc_ir::Function, at: u32, lanes: u32| {
            let address = f.plus_int(start, (at * access.ty.bytes()).into());
            let loaded = f.pinned(Op::Load, Type::vector(access.ty, lanes), &[address], access.alias_class);
            self.cx.prelude.push(Stmt::Eval(loaded));
            loaded
        };
        let whole = 1 << count.ilog2();
        let head = load(f, 0, whole);
        let mut register = if whole == 1 { f.spread(head, ty) } else { resize(f, head, ty.lanes()) };
        if count == whole + 1 {
            let last = load(f, whole, 1);
            register = insert(f, register, last, whole);
        } else if count > whole {
            let tail = load(f, count - whole, whole);
            let (tail, moved) = (resize(f, tail, ty.lanes()), i64::from(ty.lanes() + whole - count));
            register = super::layout::shuffle(f, register, tail, |lane| match lane as u32 {
                at if at < whole => lane,
                at if at < count => lane + moved,
                _ => -1,
            });
        }
        self.cx.tables.insert((start, count.into(), ty), register);
        register
    }
}
