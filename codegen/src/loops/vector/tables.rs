//! Small tables, held in registers and looked up by permutation.

use adlc_ir::{Op, Stmt, Type, Value};

use super::layout::{BLOCK_BITS, Parts, insert, resize};
use super::window::Window;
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

impl Window<'_, '_> {
    /// The lanes of a load from a table that fits a few registers.
    pub fn looked_up(&mut self, load: Indexed) -> Option<Parts> {
        let (size, lane, layout) = (load.highest? + 1, load.access.ty, self.layout);
        let ty = layout.ty(lane);
        let (lanes, index_ty, target) = (i64::from(ty.lanes()), ty.as_int(), self.cx.target);
        let permutes = target.cost(Op::Permute, ty, &[ty, index_ty]).is_some();
        let (lookup, chunk) = match () {
            _ if lane == Type::I8 && (size <= 16 || !permutes) => (Lookup::Block, 16),
            _ if size > lanes && target.cost(Op::Permute2, ty, &[ty, ty, index_ty]).is_some() => {
                (Lookup::TwoRegisters, 2 * lanes)
            }
            _ => (Lookup::OneRegister, lanes),
        };
        // Each chunk costs a permutation and a blend, where a gather costs two or three instructions a lane.
        (size <= chunk * (lanes / 2).min(4)).then_some(())?;
        self.cx.usage.note("table in registers");
        self.works_at(lane.bits());
        let index = self.cx.f.resized(load.access.index, Type::int(lane.bits().max(32)), false);
        let indices = self.lanes(index, lane.bits());
        let looked_up = indices.iter().map(|&index| {
            let within = if size > chunk { self.cx.f.with_int(Op::And, index, chunk - 1) } else { index };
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
        let count = (load.highest.unwrap_or_default() + 1 - first).min(ty.lanes().into()) as u32;
        let (f, access) = (&mut *self.cx.f, load.access);
        let start = f.plus_int(access.array, first * i64::from(access.ty.bytes()));
        if let Some(&known) = self.cx.tables.get(&(start, count.into(), ty)) {
            return known;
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
