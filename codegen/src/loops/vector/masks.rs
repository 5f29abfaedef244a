//! Computes conditions in vectors.

use adlc_ir::{Op, Type, Value};

use super::layout::{Parts, zip};
use super::window::Window;
use crate::loops::nodes::Nodes;

impl Window<'_, '_> {
    /// A condition, for use on lanes of `bits` bits.
    pub fn mask(&mut self, cond: Value, bits: u32) -> Parts {
        if self.is_invariant(cond) {
            let part = self.cx.f.spread(cond, self.layout.mask_ty(bits));
            return self.layout.repeat(part, bits);
        }
        let (parts, natural) = self.natural_mask(cond);
        self.layout.convert_mask(self.cx.f, parts, natural, bits)
    }

    /// The lane width at which a condition comes out.
    pub fn mask_bits(&mut self, cond: Value) -> u32 {
        if self.is_invariant(cond) { self.cx.plan.narrowest_bits() } else { self.natural_mask(cond).1 }
    }

    fn natural_mask(&mut self, cond: Value) -> (Parts, u32) {
        if let Some(known) = self.masks.get(&cond) {
            return known.clone();
        }
        let made = self.for_operand(|window| window.make_mask(cond));
        self.masks.insert(cond, made.clone());
        made
    }

    fn make_mask(&mut self, cond: Value) -> (Parts, u32) {
        let node = self.cx.f[cond];
        let [a, b, c] = node.args;
        if let Some(parts) = self.leaf(cond, 1).or_else(|| self.tabulated(cond)) {
            let f = &mut *self.cx.f;
            let ty = f.ty(parts[0]);
            let zero = f.int(ty, 0);
            return (parts.iter().map(|&part| self.layout.compare(f, Op::Ne, part, zero)).collect(), ty.lane_bits());
        }
        let simpler = match node.op {
            Op::Not => {
                let (parts, bits) = self.natural_mask(a);
                return (parts.iter().map(|&part| self.cx.f.unary(Op::Not, part)).collect(), bits);
            }
            Op::And | Op::Or | Op::Xor => {
                let widths = [a, b].map(|side| if self.is_invariant(side) { 64 } else { self.mask_bits(side) });
                let bits = widths[0].min(widths[1]);
                let (a, b) = (self.mask(a, bits), self.mask(b, bits));
                return (zip(self.cx.f, node.op, &a, &b), bits);
            }
            Op::Select => {
                let f = &mut *self.cx.f;
                let (then, unless) = (f.binary(Op::And, a, b), f.unary(Op::Not, a));
                let otherwise = f.binary(Op::And, unless, c);
                f.intern(adlc_ir::Node::new(Op::Or, Type::BOOL, &[then, otherwise], 0))
            }
            Op::Eq | Op::Ne if self.cx.f.ty(a) == Type::BOOL => {
                let b = if node.op == Op::Eq { self.cx.f.unary(Op::Not, b) } else { b };
                self.cx.f.intern(adlc_ir::Node::new(Op::Xor, Type::BOOL, &[a, b], 0))
            }
            _ => match self.against_wider_invariant(cond) {
                Some(narrowed) => narrowed,
                None => return self.comparison(cond),
            },
        };
        let bits = self.mask_bits(simpler);
        (self.mask(simpler, bits), bits)
    }

    fn comparison(&mut self, cond: Value) -> (Parts, u32) {
        let node = self.cx.f[cond];
        let [a, b, _] = node.args;
        let ty = self.cx.f.ty(a);
        let (bits, op) = if ty.is_float() { (ty.bits(), node.op) } else { self.ordering(node.op, &[a, b], 8) };
        let (a, b) = (self.lanes(a, bits), self.lanes(b, bits));
        self.works_at(bits);
        self.cx.f.set_pos(self.cx.f.pos(cond));
        (a.iter().zip(b).map(|(&a, b)| self.layout.compare(self.cx.f, op, a, b)).collect(), bits)
    }

    /// Compares narrow lanes with an invariant that may not fit them: with the nearest value that does, unless the
    /// answer is the same for every lane.
    fn against_wider_invariant(&mut self, cond: Value) -> Option<Value> {
        let node = self.cx.f[cond];
        (matches!(node.op, Op::Eq | Op::Ne | Op::Lt | Op::Le) && self.cx.f.ty(node.args[0]).is_int()).then_some(())?;
        let side = (0..2).find(|&side| self.is_invariant(node.args[side]))?;
        let (limit, varying) = (node.args[side], node.args[1 - side]);
        let (range, bits) = (self.range(varying), self.natural_bits(varying));
        (self.ordering(node.op, &[limit, varying], 8).0 > bits).then_some(())?;
        let f = &mut *self.cx.f;
        let above = f.with_int(Op::Max, limit, range.low);
        let nearest = f.with_int(Op::Min, above, range.high);
        (self.ordering(node.op, &[nearest, varying], 8).0 == bits).then_some(())?;
        let f = &mut *self.cx.f;
        let compared = |f: &mut adlc_ir::Function, limit, other| {
            let [a, b] = if side == 0 { [limit, other] } else { [other, limit] };
            f.test(node.op, a, b)
        };
        let (narrowed, for_all) = (compared(f, nearest, varying), compared(f, limit, nearest));
        let (inside, outside) = (f.test(Op::Eq, nearest, limit), f.test(Op::Ne, nearest, limit));
        Some(match node.op {
            Op::Eq => f.binary(Op::And, narrowed, inside),
            Op::Le => f.binary(Op::And, narrowed, for_all),
            Op::Ne => f.binary(Op::Or, narrowed, outside),
            _ => f.binary(Op::Or, narrowed, for_all),
        })
    }
}
