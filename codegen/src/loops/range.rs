//! Value ranges, which say how narrow a lane can be.

use adlc_ir::{Function, Op, Type, Value, Values};

use super::facts::Facts;
use super::nodes::deep;

/// Invariant expressions are shared by every later loop, so each loop looks only this far into them.
const INVARIANT_DEPTH: u32 = 5;

/// The signed values from `low` to `high`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Range {
    pub low: i64,
    pub high: i64,
}

impl Range {
    /// What `bits` bits hold. Unsigned 64-bit values are those that also fit a signed one.
    pub fn of_bits(bits: u32, signed: bool) -> Range {
        let high = (u64::MAX >> (64 - bits) >> u32::from(signed || bits == 64)) as i64;
        Range { low: if signed { !high } else { 0 }, high }
    }

    pub fn within(self, outer: Range) -> bool {
        outer.low <= self.low && self.high <= outer.high
    }

    pub fn fits(self, bits: u32, signed: bool) -> bool {
        self.within(Range::of_bits(bits, signed))
    }

    pub fn hull(self, other: Range) -> Range {
        Range { low: self.low.min(other.low), high: self.high.max(other.high) }
    }

    /// The narrowest lane that holds every value, signed or not.
    pub fn bits(self) -> u32 {
        [8, 16, 32].into_iter().find(|&bits| self.fits(bits, true) || self.fits(bits, false)).unwrap_or(64)
    }

    fn spanning(values: impl IntoIterator<Item = i128>) -> Option<Range> {
        let (low, high) = values.into_iter().fold((i128::MAX, i128::MIN), |(low, high), x| (low.min(x), high.max(x)));
        Some(Range { low: low.try_into().ok()?, high: high.try_into().ok()? })
    }

    fn corners(self, other: Range, op: impl Fn(i128, i128) -> i128) -> Option<Range> {
        let pairs = [(self.low, other.low), (self.low, other.high), (self.high, other.low), (self.high, other.high)];
        Range::spanning(pairs.map(|(a, b)| op(a.into(), b.into())))
    }

    fn magnitude(self) -> i128 {
        i128::from(self.low).abs().max(i128::from(self.high).abs())
    }

    /// The smallest range of the form `0..2^n` or `-2^n..2^n` around this one, which bit operators cannot leave.
    fn whole_bits(self) -> Range {
        let high = u64::MAX.checked_shr((self.high.max(!self.low).max(0)).leading_zeros()).unwrap_or(0) as i64;
        Range { low: if self.low < 0 { !high } else { 0 }, high }
    }
}

impl Facts {
    /// Records the range of a carried value.
    pub fn assume(&mut self, value: Value, range: Range) {
        self.assumed_ranges.insert(value, range);
        self.ranges.clear();
        self.natural_bits.clear();
    }

    /// The range of an integer, or 0 to 1 for a condition.
    pub fn range(&mut self, f: &Function, value: Value) -> Range {
        self.range_within(f, value, INVARIANT_DEPTH)
    }

    fn range_within(&mut self, f: &Function, value: Value, mut depth: u32) -> Range {
        let node = f[value];
        if node.op == Op::Const {
            return Range { low: node.imm, high: node.imm };
        }
        if let Some(&known) = self.ranges.get(&value).or_else(|| self.assumed_ranges.get(&value)) {
            return known;
        }
        let whole = Range::of_bits(node.ty.bits(), node.ty != Type::BOOL);
        depth -= u32::from(self.is_invariant(f, value));
        let derived = if node.ty.is_int() && depth > 0 { deep(|| self.derive_range(f, value, depth)) } else { None };
        let range = derived.filter(|range| range.within(whole)).unwrap_or(whole);
        // Even a range cut short is kept, so that every question about a value gets one answer.
        self.ranges.insert(value, range);
        range
    }

    fn derive_range(&mut self, f: &Function, value: Value, depth: u32) -> Option<Range> {
        let node = f[value];
        let bits = node.ty.bits();
        let mut arg = |slot: usize| self.range_within(f, node.args[slot], depth);
        let non_negative = |range: Range| Some(range).filter(|range| range.low >= 0);
        let count = |range: Range| match range {
            _ if range.low == range.high => {
                Range { low: range.low & (i64::from(bits) - 1), high: range.low & (i64::from(bits) - 1) }
            }
            _ if range.fits(bits.ilog2(), false) => range,
            _ => Range::of_bits(bits.ilog2(), false),
        };
        match node.op {
            Op::Length => Some(Range::of_bits(31, false)),
            Op::Add => arg(0).corners(arg(1), |a, b| a + b),
            Op::Sub => arg(0).corners(arg(1), |a, b| a - b),
            Op::Mul if node.args[0] == node.args[1] => Range::spanning([0, arg(0).magnitude().pow(2)]),
            Op::Mul => arg(0).corners(arg(1), |a, b| a * b),
            Op::Neg => arg(0).corners(arg(0), |a, _| -a),
            Op::Not => arg(0).corners(arg(0), |a, _| !a),
            Op::Abs => Range::spanning([0, arg(0).magnitude()]),
            Op::Min => arg(0).corners(arg(1), i128::min),
            Op::Max => arg(0).corners(arg(1), i128::max),
            Op::MinU | Op::MaxU => Some(arg(0).hull(arg(1))),
            Op::Select => Some(arg(1).hull(arg(2))),
            Op::And => match [arg(0), arg(1)].into_iter().filter_map(non_negative).map(|range| range.high).min() {
                Some(high) => Some(Range { low: 0, high }),
                None => Some(arg(0).hull(arg(1)).whole_bits()),
            },
            Op::Or | Op::Xor => Some(arg(0).hull(arg(1)).whole_bits()),
            Op::Shl => arg(0).corners(count(arg(1)), |a, b| a << b),
            Op::Sar => arg(0).corners(count(arg(1)), |a, b| a >> b),
            Op::Shr if arg(0).low >= 0 => arg(0).corners(count(arg(1)), |a, b| a >> b),
            Op::Shr => Range::spanning([0, i128::from(node.ty.max_unsigned()) >> count(arg(1)).low]),
            Op::Div if arg(1).low > 0 || arg(1).high < 0 => arg(0).corners(arg(1), |a, b| a / b),
            Op::DivU if arg(1).low > 0 => non_negative(arg(0))?.corners(arg(1), |a, b| a / b),
            // A remainder by zero may be any value, so its range must not prove an index in bounds.
            Op::Rem if arg(1).low > 0 || arg(1).high < 0 => {
                let most = (arg(1).magnitude() - 1).min(arg(0).magnitude());
                Range::spanning([if arg(0).low < 0 { -most } else { 0 }, most])
            }
            Op::RemU if arg(1).low > 0 => Some(Range { low: 0, high: arg(1).high - 1 }),
            Op::Popcount | Op::Clz | Op::Ctz => Some(Range { low: 0, high: bits.into() }),
            Op::SExt if f.ty(node.args[0]) == Type::BOOL => Some(Range { low: -1, high: 0 }),
            Op::SExt | Op::Trunc => Some(arg(0)),
            Op::ZExt => non_negative(arg(0)).or(Some(Range::of_bits(f.ty(node.args[0]).bits(), false))),
            _ => None,
        }
    }

    /// The narrowest lane in which the whole of an integer can be computed without first narrowing a wider vector.
    pub fn natural_bits(&mut self, f: &Function, value: Value) -> u32 {
        if let Some(&known) = self.natural_bits.get(&value) {
            return known;
        }
        let node = f[value];
        let mut bits = if node.ty.is_float() { node.ty.bits() } else { self.range(f, value).bits() };
        if node.is_pure() && !node.ty.is_float() && !self.assumed_ranges.contains_key(&value) {
            let varying: Values = node.args().iter().copied().filter(|&arg| !self.is_invariant(f, arg)).collect();
            // A condition is cheap to use at any width, and counts only where nothing else does.
            let by_conditions = varying.iter().all(|&arg| f.ty(arg) == Type::BOOL);
            for &arg in varying.iter().filter(|&&arg| by_conditions || f.ty(arg) != Type::BOOL) {
                let converted = f.ty(arg).is_float() && node.ty.is_int();
                bits = bits.max(if converted { 64 } else { deep(|| self.natural_bits(f, arg)) });
            }
        }
        if node.ty != Type::BOOL {
            bits = bits.min(node.ty.bits());
        }
        self.natural_bits.insert(value, bits);
        bits
    }

    /// An `i32` or `i64` as an `i64`. Zero extension, where it is right, is free.
    pub fn widened(&mut self, f: &mut Function, value: Value) -> Value {
        let signed = self.range(f, value).low < 0;
        super::nodes::Nodes::resized(f, value, Type::I64, signed)
    }
}
