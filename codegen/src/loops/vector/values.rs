//! Computes each value of the body in vectors, in the narrowest lanes that give its user the bits that it needs.
//!
//! Sums, products and bit operators need no more bits of their operands than of their result. The other operators
//! need whole operands, so value ranges decide their width.

use adlc_ir::{Node, Op, Type, Value};

use super::layout::{Parts, blend, recast, zip, zip_int};
use super::window::Window;
use crate::loops::clamp::{as_clamp, low_source};
use crate::loops::facts::INNER;
use crate::loops::nodes::{Nodes, deep};
use crate::loops::range::Range;

impl Window<'_, '_> {
    pub fn range(&mut self, value: Value) -> Range {
        self.cx.plan.facts.range(self.cx.f, value)
    }

    pub fn is_invariant(&mut self, value: Value) -> bool {
        self.cx.plan.facts.is_invariant(self.cx.f, value)
    }

    /// The narrowest lanes that hold all of a value without narrowing a wider vector. An invariant needs none.
    pub fn natural_bits(&mut self, value: Value) -> u32 {
        if self.is_invariant(value) { 8 } else { self.cx.plan.facts.natural_bits(self.cx.f, value) }
    }

    /// Notes that lanes of this width do more than pass through.
    pub fn works_at(&mut self, bits: u32) {
        self.cx.usage.working_bits |= bits;
        self.cx.usage.all_bits |= bits;
    }

    /// The lanes of a value at its own width. A condition is 0 or 1 in 32 bits.
    pub fn whole(&mut self, value: Value) -> Parts {
        self.lanes(value, lane_type(self.cx.f.ty(value)).bits())
    }

    /// The low `bits` bits of each lane of an integer, or the lanes of a float of that width.
    pub fn lanes(&mut self, value: Value, bits: u32) -> Parts {
        debug_assert!(bits <= self.cx.f.ty(value).bits() || self.cx.f.ty(value) == Type::BOOL);
        let value = low_source(self.cx.f, value, bits);
        if let Some(known) = self.values.get(&(value, bits)) {
            return known.clone();
        }
        let parts = self.for_operand(|window| window.make_lanes(value, bits));
        self.cx.usage.all_bits |= bits;
        self.values.insert((value, bits), parts.clone());
        parts
    }

    /// Makes an operand, and returns to the source position of its user.
    pub fn for_operand<T>(&mut self, make: impl FnOnce(&mut Self) -> T) -> T {
        let pos = self.cx.f.current_pos();
        let made = deep(|| make(self));
        self.cx.f.set_pos(pos);
        made
    }

    fn make_lanes(&mut self, value: Value, bits: u32) -> Parts {
        let (node, layout) = (self.cx.f[value], self.layout);
        let lane = if node.ty.is_float() { node.ty } else { Type::int(bits) };
        let sources = self.cx.plan.facts.sources(self.cx.f, value);
        if sources == 0 {
            return layout.repeat(layout.splat(self.cx.f, value, lane), bits);
        }
        if let Some(affine) = self.cx.plan.facts.affine(self.cx.f, value).filter(|_| sources & INNER == 0) {
            return self.affine_lanes(affine, bits);
        }
        if let Some(parts) = self.word_of_group(value, bits) {
            return parts;
        }
        if node.ty.is_int() && self.natural_bits(value) < bits && !self.only_adds_loads(value) {
            let from = self.natural_bits(value);
            let signed = self.range(value).low < 0;
            return self.extended(value, from, bits, signed);
        }
        if let Some(parts) = self.leaf(value, bits) {
            return self.fitted(parts, value, bits);
        }
        self.cx.f.set_pos(self.cx.f.pos(value));
        match node.ty {
            Type::BOOL => {
                let mask = self.mask(value, bits);
                let [one, zero] = [1, 0].map(|constant| layout.repeat(self.cx.f.int(layout.ty(lane), constant), bits));
                blend(self.cx.f, &mask, &one, &zero)
            }
            _ if node.ty.is_float() => self.float(value),
            _ => {
                let is_byte = self.cx.byte_functions.is_some() && (bits == 8 || self.range(value).bits() == 8);
                let parts = is_byte.then(|| self.tabulated(value)).flatten().or_else(|| self.idiom(value, bits));
                let parts = parts.unwrap_or_else(|| self.integer(value, bits));
                self.fitted(parts, value, bits)
            }
        }
    }

    /// Whether a value is one cheap step from loads, which extend as they load and so leave nothing to save.
    fn only_adds_loads(&mut self, value: Value) -> bool {
        let node = self.cx.f[value];
        let loaded = |window: &mut Self, arg| {
            window.is_invariant(arg) || window.cx.f[low_source(window.cx.f, arg, 8)].op == Op::Load
        };
        matches!(node.op, Op::Add | Op::Sub) && node.args().iter().all(|&arg| loaded(self, arg))
    }

    /// Brings the lanes of `value` to `bits` bits.
    pub fn fitted(&mut self, parts: Parts, value: Value, bits: u32) -> Parts {
        let (ty, layout) = (self.cx.f.ty(parts[0]), self.layout);
        if ty.lane_bits() == bits {
            return parts;
        }
        let range = self.range(value);
        if ty.lane_bits() < bits {
            let (pieces, op) =
                (layout.regroup(self.cx.f, &parts, bits), if range.low < 0 { Op::SExt } else { Op::ZExt });
            return pieces.iter().map(|&piece| self.cx.f.pure(op, layout.ty(Type::int(bits)), &[piece])).collect();
        }
        // Without masks, only the saturating packs are single instructions.
        let saturates = !layout.masks && ty.lane_bits() < 64;
        let pack = match () {
            _ if saturates && range.fits(bits, true) => Op::PackSat,
            _ if saturates && range.fits(bits, false) => Op::PackSatU,
            _ => Op::Pack,
        };
        layout.narrow(self.cx.f, parts, bits, pack)
    }

    /// The low `from` bits of a value, extended to `to` bits.
    fn extended(&mut self, value: Value, from: u32, to: u32, signed: bool) -> Parts {
        let source = low_source(self.cx.f, value, from);
        self.extended_in_place(source, from, to, signed)
            .unwrap_or_else(|| self.converted(if signed { Op::SExt } else { Op::ZExt }, source, from, Type::int(to)))
    }

    /// Applies a conversion to lanes of `from` bits. Where they are loaded, each piece is loaded on its own.
    fn converted(&mut self, op: Op, value: Value, from: u32, to: Type) -> Parts {
        let (layout, wider) = (self.layout, from.max(to.bits()));
        let source = low_source(self.cx.f, value, from);
        let pieces = self.for_operand(|window| window.loaded_pieces(source, from, wider)).unwrap_or_else(|| {
            let parts = self.lanes(source, from);
            layout.regroup(self.cx.f, &parts, wider)
        });
        let f = &mut *self.cx.f;
        let made: Parts = pieces.iter().map(|&piece| f.pure(op, f.ty(piece).with_lane(to), &[piece])).collect();
        layout.regroup(f, &made, to.bits())
    }

    /// Applies the value's own operator, or `op` in its place, to its operands at `bits` bits.
    pub fn lanewise(&mut self, value: Value, op: Op, bits: u32) -> Parts {
        let node = self.cx.f[value];
        let args = node.args.map(|arg| if arg == Value::NONE { Parts::new() } else { self.lanes(arg, bits) });
        self.works_at(bits);
        let f = &mut *self.cx.f;
        f.set_pos(f.pos(value));
        let operands = |part: usize| args.each_ref().map(|arg| arg.get(part).copied().unwrap_or(Value::NONE));
        (0..args[0].len()).map(|part| f.make(Node { op, ty: f.ty(args[0][0]), args: operands(part), imm: 0 })).collect()
    }

    fn select(&mut self, value: Value, bits: u32) -> Parts {
        let [cond, then, otherwise] = self.cx.f[value].args;
        let (mask, then, otherwise) = (self.mask(cond, bits), self.lanes(then, bits), self.lanes(otherwise, bits));
        self.works_at(bits);
        blend(self.cx.f, &mask, &then, &otherwise)
    }

    fn float(&mut self, value: Value) -> Parts {
        let node = self.cx.f[value];
        let (bits, operand) = (node.ty.bits(), node.args[0]);
        let from = self.cx.f.ty(operand).bits();
        match node.op {
            Op::Select => self.select(value, bits),
            Op::Bitcast => self.lanes(operand, bits).iter().map(|&part| recast(self.cx.f, part, node.ty)).collect(),
            Op::IntToFloat | Op::UIntToFloat
                if self.range(operand).fits(32 - u32::from(node.op == Op::UIntToFloat), node.op == Op::IntToFloat) =>
            {
                self.works_at(bits);
                self.converted(Op::IntToFloat, operand, 32, node.ty)
            }
            Op::IntToFloat | Op::UIntToFloat | Op::FloatCast => {
                self.works_at(bits.max(from));
                self.converted(node.op, operand, from, node.ty)
            }
            op => self.lanewise(value, op, bits),
        }
    }

    /// The lanes of an integer, at least `bits` wide.
    fn integer(&mut self, value: Value, bits: u32) -> Parts {
        let node = self.cx.f[value];
        let ([a, b, _], own) = (node.args, node.ty.bits());
        match node.op {
            Op::Add | Op::Sub | Op::Mul | Op::Neg | Op::And | Op::Or | Op::Xor | Op::Not => {
                self.lanewise(value, node.op, bits)
            }
            Op::Select => match as_clamp(self.cx.f, value, bits) {
                Some(clamp) => self.lanes(clamp, bits),
                None => self.select(value, bits),
            },
            Op::SExt if self.cx.f.ty(a) == Type::BOOL => {
                self.lanes(a, bits).iter().map(|&part| self.cx.f.unary(Op::Neg, part)).collect()
            }
            Op::ZExt if self.cx.f.ty(a) == Type::BOOL => self.lanes(a, bits),
            Op::SExt | Op::ZExt => self.extended(a, self.cx.f.ty(a).bits(), bits, node.op == Op::SExt),
            Op::Shl | Op::Shr | Op::Sar => self.shift(value, bits),
            Op::Min | Op::Max | Op::MinU | Op::MaxU => {
                let (width, op) = self.ordering(node.op, &[a, b], bits);
                self.lanewise(value, op, width)
            }
            Op::Abs => {
                let width = self.width_for(&[a], bits, true);
                self.lanewise(value, Op::Abs, width)
            }
            Op::Popcount => {
                let width = self.width_for(&[a], bits, false);
                self.lanewise(value, Op::Popcount, width)
            }
            Op::Div | Op::Rem | Op::DivU | Op::RemU => self.quotient(value, bits),
            Op::FloatToInt | Op::FloatToUInt | Op::FloatToIntOrMin => {
                let from = self.cx.f.ty(a).bits();
                self.works_at(from.max(own));
                self.converted(node.op, a, from, node.ty)
            }
            Op::Bitcast => self.lanes(a, own).iter().map(|&part| recast(self.cx.f, part, node.ty)).collect(),
            op => self.lanewise(value, op, own),
        }
    }

    /// The narrowest lanes of at least `least` bits in which all `values` fit, or else their own width.
    pub fn width_for(&mut self, values: &[Value], least: u32, signed: bool) -> u32 {
        let own = self.cx.f.ty(values[0]).bits();
        let mut bits = values.iter().fold(least, |bits, &value| bits.max(self.natural_bits(value)));
        while bits < own && !values.iter().all(|&value| self.range(value).fits(bits, signed)) {
            bits *= 2;
        }
        bits.min(own)
    }

    /// The width at which to order `values`, and the form of `op` that does it there.
    pub fn ordering(&mut self, op: Op, values: &[Value], least: u32) -> (u32, Op) {
        let (signed, unsigned) = (self.width_for(values, least, true), self.width_for(values, least, false));
        match op {
            _ if signed <= unsigned => (signed, op),
            Op::Min => (unsigned, Op::MinU),
            Op::Max => (unsigned, Op::MaxU),
            Op::Lt => (unsigned, Op::LtU),
            Op::Le => (unsigned, Op::LeU),
            _ => (unsigned, op),
        }
    }

    fn shift(&mut self, value: Value, bits: u32) -> Parts {
        let node = self.cx.f[value];
        let ([shifted, count, _], own) = (node.args, node.ty.bits());
        let count = if self.range(count).fits(own.ilog2(), false) {
            count
        } else {
            self.cx.f.with_int(Op::And, count, (own - 1).into())
        };
        let (most, range) = (self.range(count).high as u32, self.range(shifted));
        let (mut width, mut op) = (bits, node.op);
        if op != Op::Shl {
            let whole = self.natural_bits(shifted).max(range.bits()).max(bits);
            let zeros_show = op == Op::Shr && range.low < 0 && bits + most >= own;
            width = if zeros_show { own } else { whole.min((bits + most).next_power_of_two()) };
            let sign_shows = range.low < 0 && range.fits(width, true);
            op = if sign_shows && (op == Op::Sar || width < own) { Op::Sar } else { Op::Shr };
        }
        // A count that differs by lane needs lanes that it cannot empty.
        let uniform = self.is_invariant(count);
        if most >= width && !uniform {
            (width, op) = (own, node.op);
        }
        let (parts, layout, lane) = (self.lanes(shifted, width), self.layout, Type::int(width));
        self.works_at(width);
        if most < width {
            let counts = self.lanes(count, width);
            return zip(self.cx.f, op, &parts, &counts);
        }
        let f = &mut *self.cx.f;
        let limited = f.with_int(Op::Min, count, (width - 1).into());
        let counts = layout.repeat(layout.splat(f, limited, lane), width);
        let moved = zip(f, op, &parts, &counts);
        if op == Op::Sar {
            return moved;
        }
        let survives = f.test(Op::Eq, limited, count);
        let survivors = f.pure(Op::SExt, node.ty, &[survives]);
        let survivors = layout.repeat(layout.splat(f, survivors, lane), width);
        zip(f, Op::And, &moved, &survivors)
    }

    fn quotient(&mut self, value: Value, bits: u32) -> Parts {
        let node = self.cx.f[value];
        let ([dividend, divisor, _], own) = (node.args, node.ty.bits());
        let least = bits.max(if self.cx.f.as_int(divisor).is_some() { 16 } else { 32 });
        let non_negative = self.range(dividend).low >= 0 && self.range(divisor).low >= 0;
        let (width, op) = match node.op {
            Op::Div | Op::DivU if non_negative && least < 32 => {
                (self.width_for(&[dividend, divisor], least, false), Op::DivU)
            }
            Op::Rem | Op::RemU if non_negative && least < 32 => {
                (self.width_for(&[dividend, divisor], least, false), Op::RemU)
            }
            Op::Div | Op::Rem => (self.width_for(&[dividend, divisor], least, true), node.op),
            op => (own, op),
        };
        self.lanewise(value, op, width)
    }

    /// Field `field` of lanes that each hold several of `bits` bits.
    pub fn field(&mut self, parts: &[Value], field: i64, bits: u32, signed: bool) -> Parts {
        let (f, bits) = (&mut *self.cx.f, i64::from(bits));
        let width = i64::from(f.ty(parts[0]).lane_bits());
        if signed {
            let top = zip_int(f, Op::Shl, parts, width - bits * (field + 1));
            return zip_int(f, Op::Sar, &top, width - bits);
        }
        let low = zip_int(f, Op::Shr, parts, bits * field);
        if bits * (field + 1) == width { low } else { zip_int(f, Op::And, &low, (1 << bits) - 1) }
    }
}

/// The type of the lanes that hold all of a scalar.
pub fn lane_type(ty: Type) -> Type {
    if ty == Type::BOOL { Type::I32 } else { ty }
}
