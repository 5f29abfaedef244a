//! Loads whose index rises by at most one an iteration, such as `a[i / 2]`, `a[max(i - 1, 0)]` and `a[k++]` under a
//! condition. All lanes of a register then lie within one register of memory, so a permutation replaces the gather.

use adlc_ir::{Function, Op, Type, Value, Values};

use super::layout::Parts;
use super::window::{Context, Window};
use crate::loops::carried::Class;
use crate::loops::fold::{Fold, Role};
use crate::loops::memory::{Indexed, indexed_address};
use crate::loops::nodes::Nodes;
use crate::loops::plan::Plan;

const MOST_DEPTH: u32 = 4;

impl Plan {
    /// Whether an index rises by 0 or 1 each iteration, modulo 2^32, as long as `guards` hold.
    fn creeps(&mut self, f: &mut Function, index: Value, guards: &mut Values) -> bool {
        let [a, b, _] = f[index].args;
        if let Some(carried) = self.carried.iter().find(|carried| carried.current == index)
            && let Class::Fold(Fold { op: Op::Add, scale: None, role: Role::Scan, term, kept: (32, _), .. }) =
                carried.class
        {
            return carried.distance() == 1 && self.facts.range(f, term).fits(1, false);
        }
        if f[index].op == Op::Add && (self.facts.is_invariant(f, a) || self.facts.is_invariant(f, b)) {
            let moving = if self.facts.is_invariant(f, a) { b } else { a };
            return self.creeps(f, moving, guards);
        }
        self.slope(f, index, guards, MOST_DEPTH) == Some(1)
    }

    /// The most that a value rises in an iteration, if it never falls or wraps as long as `guards` hold.
    fn slope(&mut self, f: &mut Function, value: Value, guards: &mut Values, depth: u32) -> Option<i64> {
        let node = f[value];
        (node.ty == Type::I32 && depth > 0).then_some(())?;
        if let Some(affine) = self.facts.affine(f, value) {
            let step = f.as_int(affine.step).filter(|&step| step >= 0 && affine.is_flat(f))?;
            let (start, moved, most) =
                (self.facts.widened(f, affine.start), f.times_int(self.trips, step), f.long(i32::MAX.into()));
            let end = f.plus(start, moved);
            guards.push(f.test(Op::Le, end, most));
            return Some(step);
        }
        let [a, b, _] = node.args;
        let divisor = match node.op {
            Op::Min | Op::Max => {
                return Some(self.slope(f, a, guards, depth - 1)?.max(self.slope(f, b, guards, depth - 1)?));
            }
            Op::Div => f.as_int(b).filter(|&divisor| divisor > 0)?,
            Op::Sar => 1 << (f.as_int(b)? & 31),
            Op::Shr => {
                let (zero, start) = (f.int(Type::I32, 0), self.facts.affine(f, a)?.start);
                guards.push(f.test(Op::Le, zero, start));
                1 << (f.as_int(b)? & 31)
            }
            _ => return None,
        };
        Some((self.slope(f, a, guards, depth - 1)? + divisor - 1) / divisor)
    }
}

impl Context<'_> {
    /// Marks the loads that can slide. Without mask registers, their arrays must fill a vector.
    pub fn find_sliding_loads(&mut self) {
        let (f, plan) = (&mut *self.f, &mut *self.plan);
        for at in 0..plan.memory.indexed.len() {
            let (load, mut guards) = (plan.memory.indexed[at], Values::new());
            let Some(&length) = plan.lengths.get(&load.access.array) else { continue };
            if load.awaits_check() && !plan.bails.is_empty() && plan.creeps(f, load.access.index, &mut guards) {
                let lanes = f.int(Type::I32, (self.target.vector_bits() / load.access.ty.bits()).into());
                guards.extend((!self.target.has_masks()).then(|| f.test(Op::Le, lanes, length)));
                guards.into_iter().for_each(|holds| plan.guard(f, holds));
                plan.memory.indexed[at].slides = true;
            }
        }
    }
}

impl Window<'_, '_> {
    pub fn slid(&mut self, load: Indexed) -> Parts {
        self.cx.usage.note("sliding index");
        let (access, layout) = (load.access, self.layout);
        let (ty, bits) = (layout.ty(access.ty), access.ty.bits());
        let index = self.cx.f.resized(access.index, Type::int(bits.max(32)), true);
        let indices = self.lanes(index, bits);
        self.works_at(bits);
        let (f, length) = (&mut *self.cx.f, self.cx.plan.lengths[&access.array]);
        let loaded = if layout.masks {
            f.with_int(Op::Min, length, ty.lanes().into())
        } else {
            f.int(Type::I32, ty.lanes().into())
        };
        let (last_start, count) = (f.minus(length, loaded), f.resized(loaded, Type::I64, false));
        let inside = layout.masks.then(|| f.pure(Op::FirstLanes, layout.mask_for(ty), &[count]));
        let parts = indices.iter().zip(0..).map(|(&indices, part)| {
            let first = self.scalar(access.index, part * layout.per_part(bits));
            let f = &mut *self.cx.f;
            // Kept inside the array, the load need not wait for the check of the indices.
            let first = f.with_int(Op::Max, first, 0);
            let start = f.binary(Op::Min, first, last_start);
            let (address, starts) = (indexed_address(f, &access, start), layout.splat(f, start, access.ty.as_int()));
            let near = match inside {
                Some(inside) => f.pinned(Op::LoadMasked, ty, &[address, inside], access.alias_class),
                None => f.pinned(Op::Load, ty, &[address], access.alias_class),
            };
            let lanes = f.binary(Op::Sub, indices, starts);
            let lanes = f.with_int(Op::And, lanes, i64::from(ty.lanes()) - 1);
            self.place_load(near, usize::MAX, None);
            self.cx.f.binary(Op::Permute, near, lanes)
        });
        parts.collect()
    }
}
