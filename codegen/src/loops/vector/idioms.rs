//! Wide arithmetic whose operands and result are narrow, and that has an operator of its own.
//!
//! Each idiom is proved from value ranges, not from how the source spells its casts.

use adlc_ir::{Op, Stmt, Type, Value};

use super::layout::{Parts, blend, tree, zip, zip_int};
use super::window::{Window, any_lane};
use crate::loops::clamp::as_cast;
use crate::loops::nodes::{Nodes, deep};
use crate::loops::range::Range;

impl Window<'_, '_> {
    /// The lanes of `value`, if an idiom gives them. They may be narrower than `bits` if they hold the whole value.
    pub fn idiom(&mut self, value: Value, bits: u32) -> Option<Parts> {
        let node = self.cx.f[value];
        match node.op {
            Op::Min | Op::Max => self.clamped(value, bits),
            Op::Sar | Op::Shr => {
                let count = self.cx.f.as_int(node.args[1])? as u32 % node.ty.bits();
                let negative = self.range(node.args[0]).low < 0;
                let average = (node.op == Op::Sar || !negative).then(|| self.average(node.args[0], count)).flatten();
                average
                    .or_else(|| self.high_product(node.args[0], if negative { node.op } else { Op::Shr }, count, bits))
            }
            Op::Div if self.cx.f.as_int(node.args[1]) == Some(2) && self.range(node.args[0]).low >= 0 => {
                self.average(node.args[0], 1)
            }
            Op::Select | Op::Sub => self.as_absolute(value).map(|absolute| self.lanes(absolute, bits)),
            Op::Abs => self.absolute_difference(node.args[0]),
            Op::Mul if bits == 64 => {
                let signed = self.narrow_pair(node.args[0], node.args[1], 32, 64)?;
                Some(self.lanewise(value, if signed { Op::MulLow } else { Op::MulLowU }, 64))
            }
            _ => None,
        }
    }

    /// Whether two values fit `bits` bits as signed ones, or else as unsigned, and come from at most `natural` bits.
    pub fn narrow_pair(&mut self, a: Value, b: Value, bits: u32, natural: u32) -> Option<bool> {
        (self.natural_bits(a).max(self.natural_bits(b)) <= natural).then_some(())?;
        let both = self.range(a).hull(self.range(b));
        [false, true].into_iter().find(|&signed| both.fits(bits, signed))
    }

    /// The narrowest width under their own that two values fit, and whether they do so as signed ones.
    fn narrowest_pair(&mut self, a: Value, b: Value) -> Option<(u32, bool)> {
        let own = self.cx.f.ty(a).bits();
        [8, 16, 32]
            .into_iter()
            .filter(|&bits| bits < own)
            .find_map(|bits| Some((bits, self.narrow_pair(a, b, bits, bits)?)))
    }

    /// The operand of any extensions and masks that leave the value as it is.
    pub fn uncast(&mut self, mut value: Value) -> Value {
        while let Some((operand, ..)) = as_cast(self.cx.f, value).filter(|&(operand, bits, signed)| {
            self.cx.f.ty(operand).bits() >= 32 && self.cx.plan.facts.range(self.cx.f, operand).fits(bits, signed)
        }) {
            value = operand;
        }
        value
    }

    fn pair(&mut self, op: Op, a: Value, b: Value, bits: u32) -> Parts {
        let (a, b) = (self.lanes(a, bits), self.lanes(b, bits));
        self.works_at(bits);
        zip(self.cx.f, op, &a, &b)
    }

    /// A minimum or maximum that fits narrow lanes though its operands do not.
    fn clamped(&mut self, value: Value, bits: u32) -> Option<Parts> {
        let node = self.cx.f[value];
        let range = self.range(value);
        let narrow = bits.max(range.bits());
        let (width, _) = self.ordering(node.op, node.args(), narrow);
        (narrow < width && narrow <= 16 && node.args().iter().any(|&limit| self.is_invariant(limit))).then_some(())?;
        let signed = range.low < 0 || range.high == Range::of_bits(narrow, true).high;
        self.cx.usage.note("saturation");
        Some(self.saturated(value, narrow, signed))
    }

    /// The value, clamped to the range of `bits` bits.
    fn saturated(&mut self, value: Value, bits: u32, signed: bool) -> Parts {
        let (limits, range) = (Range::of_bits(bits, signed), self.range(value));
        let (node, layout) = (self.cx.f[value], self.layout);
        let [a, b, _] = node.args;
        if self.is_invariant(value) {
            let above = self.cx.f.with_int(Op::Max, value, limits.low);
            let within = self.cx.f.with_int(Op::Min, above, limits.high);
            return self.lanes(within, bits);
        }
        match node.op {
            // Clamping keeps the order, so it can be done first.
            Op::Min | Op::Max if self.is_invariant(a) || self.is_invariant(b) => deep(|| {
                let others = self.range(b);
                let first = self.saturated(a, bits, signed);
                if if node.op == Op::Min { others.low >= limits.high } else { others.high <= limits.low } {
                    return first;
                }
                let second = self.saturated(b, bits, signed);
                let op = match (node.op, signed) {
                    (op, true) => op,
                    (Op::Min, _) => Op::MinU,
                    _ => Op::MaxU,
                };
                zip(self.cx.f, op, &first, &second)
            }),
            _ if range.within(limits) => self.lanes(value, bits),
            Op::Add | Op::Sub if self.fit_for(&[a, b], bits, signed) => {
                let ops = if signed { [Op::AddSat, Op::SubSat] } else { [Op::AddSatU, Op::SubSatU] };
                self.pair(ops[usize::from(node.op == Op::Sub)], a, b, bits)
            }
            Op::Add
                if !signed
                    && self.cx.f.as_int(b).is_some_and(|by| (-limits.high..0).contains(&by))
                    && self.fit_for(&[a], bits, false) =>
            {
                let by = self.cx.f.unary(Op::Neg, b);
                self.pair(Op::SubSatU, a, by, bits)
            }
            Op::FloatToInt if self.cx.f.ty(a) == Type::F32 && node.ty == Type::I32 => {
                self.saturated_floats(a, bits, signed)
            }
            _ => {
                let width = self.width_for(&[value], bits * 2, true);
                let parts = self.lanes(value, width);
                layout.narrow(self.cx.f, parts, bits, if signed { Op::PackSat } else { Op::PackSatU })
            }
        }
    }

    /// Floats as integers of `bits` bits: NaN is zero, and the rest are clamped.
    fn saturated_floats(&mut self, floats: Value, bits: u32, signed: bool) -> Parts {
        let (f, layout) = (&mut *self.cx.f, self.layout);
        let pack = if signed { Op::PackSat } else { Op::PackSatU };
        // Too small a number converts to the least integer, which saturates as it should.
        let (most, is_number) =
            (f.float(Type::F32, Range::of_bits(bits, signed).high as f64), f.test(Op::Eq, floats, floats));
        let capped = f.binary(Op::Lesser, floats, most);
        let [capped, plain] = [capped, floats].map(|floats| f.pure(Op::FloatToIntOrMin, Type::I32, &[floats]));
        let (capped, numbers) = (self.lanes(capped, 32), self.mask(is_number, 32));
        let zero = layout.repeat(self.cx.f.int(layout.ty(Type::I32), 0), 32);
        let exact = blend(self.cx.f, &numbers, &capped, &zero);
        let exact = layout.narrow(self.cx.f, exact, bits, pack);
        let steady = self.cx.repeat.is_some() && self.cx.plan.body.inner_loops.is_empty();
        if bits > 8 || layout.parts(32) < 4 || !steady {
            return exact;
        }
        // On the way to bytes, all that needs such care shows as the least short, which few data come near.
        let plain = self.lanes(plain, 32);
        let f = &mut *self.cx.f;
        let shorts: Parts = plain.chunks(2).map(|pair| f.pure(Op::PackBlocksSat, layout.ty(Type::I16), pair)).collect();
        let least = tree(f, &shorts, &|f, a, b| f.binary(Op::Min, a, b));
        let floor = f.int(f.ty(least), i16::MIN.into());
        let suspect = layout.compare(f, Op::Eq, least, floor);
        let (suspect, merged) = (any_lane(f, &[suspect]), f.label_for(&exact));
        let usual = Stmt::Jump { label: merged, args: layout.narrow(f, plain, bits, pack) };
        let arms = vec![f.jump_if(suspect, merged, exact), usual];
        let block = f.block(merged, arms);
        self.place(block, usize::MAX, None);
        self.cx.f[merged].params.clone()
    }

    fn fit_for(&mut self, values: &[Value], bits: u32, signed: bool) -> bool {
        values.iter().all(|&value| self.natural_bits(value) <= bits && self.range(value).fits(bits, signed))
    }

    /// `(a + b) >> count` and `(a + b + 1) >> count`, without the bit that the sum carries out.
    fn average(&mut self, sum: Value, count: u32) -> Option<Parts> {
        let f = &*self.cx.f;
        let (Some(sum), rounding @ (0 | 1)) = f.split_constant(sum) else { return None };
        (count == 1 && f[sum].op == Op::Add).then_some(())?;
        let ((Some(a), first), (Some(b), second)) =
            (f.split_constant(f[sum].args[0]), f.split_constant(f[sum].args[1]))
        else {
            return None;
        };
        let rounding = [rounding, first, second]
            .into_iter()
            .try_fold(0i64, i64::checked_add)
            .filter(|sum| matches!(sum, 0 | 1))?;
        let (bits, signed) = self.narrowest_pair(a, b)?;
        self.cx.usage.note("average");
        if rounding == 1 && !signed && bits < 32 {
            return Some(self.pair(Op::AverageU, a, b, bits));
        }
        let (shared, differing) =
            (self.pair(if rounding == 1 { Op::Or } else { Op::And }, a, b, bits), self.pair(Op::Xor, a, b, bits));
        let half = zip_int(self.cx.f, if signed { Op::Sar } else { Op::Shr }, &differing, 1);
        Some(zip(self.cx.f, if rounding == 1 { Op::Sub } else { Op::Add }, &shared, &half))
    }

    /// `(a * b) >> count`, and the rounded product of two fractions of 15 bits.
    fn high_product(&mut self, shifted: Value, shift: Op, count: u32, bits: u32) -> Option<Parts> {
        let (product, rounding) = self.cx.f.split_constant(shifted);
        let node = self.cx.f[product?];
        let [a, b, _] = node.args;
        let half = node.ty.bits() / 2;
        (node.op == Op::Mul && bits <= half && self.natural_bits(product?) > half).then_some(())?;
        if rounding == 0x4000 && count == 15 && half == 16 && self.fit_for(&[a, b], 16, true) {
            self.cx.usage.note("high product");
            return Some(self.pair(Op::MulHighRound, a, b, 16));
        }
        let signed = self.narrow_pair(a, b, half, half).filter(|_| rounding == 0 && bits + count > half)?;
        self.cx.usage.note("high product");
        let high = self.pair(if signed { Op::MulHigh } else { Op::MulHighU }, a, b, half);
        if count >= half {
            return Some(zip_int(self.cx.f, shift, &high, (count - half).into()));
        }
        let low = self.pair(Op::Mul, a, b, half);
        let f = &mut *self.cx.f;
        let (high, low) = (zip_int(f, Op::Shl, &high, (half - count).into()), zip_int(f, Op::Shr, &low, count.into()));
        Some(zip(f, Op::Or, &high, &low))
    }

    /// The operands of a difference that are narrower than it, with their width and whether they are signed.
    pub fn narrow_difference(&mut self, difference: Value) -> Option<(Value, Value, u32, bool)> {
        let node = self.cx.f[difference];
        let [a, b, _] = node.args;
        let b = match node.op {
            Op::Sub => b,
            Op::Add if self.cx.f.as_int(b).is_some() => self.cx.f.unary(Op::Neg, b),
            _ => return None,
        };
        self.narrowest_pair(a, b).map(|(bits, signed)| (a, b, bits, signed))
    }

    /// `a > b ? a - b : b - a` and `max(a, b) - min(a, b)`, as the absolute difference of narrow values.
    pub fn as_absolute(&mut self, value: Value) -> Option<Value> {
        let f = &mut *self.cx.f;
        let [_, second, third] = f[value].args;
        let inner = f[*f[value].args().first()?];
        let [a, b, _] = inner.args;
        (f.ty(value).is_int() && inner.args().len() == 2 && f.ty(a) == f.ty(value)).then_some(())?;
        let spelled = match (f[value].op, inner.op) {
            (Op::Select, Op::Lt | Op::Le) => [second, third] == [f.binary(Op::Sub, b, a), f.binary(Op::Sub, a, b)],
            (Op::Sub, Op::Max) => second == f.binary(Op::Min, a, b),
            _ => false,
        };
        spelled.then(|| self.narrowest_pair(a, b))??;
        let difference = self.cx.f.binary(Op::Sub, a, b);
        Some(self.cx.f.unary(Op::Abs, difference))
    }

    fn absolute_difference(&mut self, difference: Value) -> Option<Parts> {
        let (a, b, bits, signed) = self.narrow_difference(difference)?;
        let [high, low] =
            (if signed { [Op::Max, Op::Min] } else { [Op::MaxU, Op::MinU] }).map(|op| self.pair(op, a, b, bits));
        self.cx.usage.note("absolute difference");
        Some(zip(self.cx.f, Op::Sub, &high, &low))
    }
}
