//! Powers of a multiplier, which let a linear recurrence leap many iterations at once.

use adlc_ir::{Function, Op, Type, Value};

use super::layout::{Layout, Parts, literal};
use super::window::Context;
use crate::loops::fold::Fold;
use crate::loops::nodes::Nodes;

/// No window has more lanes than this.
const MOST_LANES: u32 = 64;

/// `base` to the power of `exponent`, an `i64` that is a constant or at most the lanes of a window.
pub fn power(f: &mut Function, base: Value, exponent: Value) -> Value {
    let ty = f.ty(base);
    let most = f.as_int(exponent).unwrap_or(MOST_LANES.into());
    if let Some(base) = f.as_int(base) {
        if f.is_constant(exponent) {
            return f.int(ty, base.wrapping_pow(most as u32));
        }
        // The table is read as a pair of lanes, so it has one more.
        let powers = std::iter::successors(Some(1i64), |power| Some(power.wrapping_mul(base))).take(most as usize + 2);
        let table = f.data(&powers.flat_map(i64::to_le_bytes).collect::<Vec<u8>>());
        let offset = f.times_int(exponent, 8);
        let address = f.plus(table, offset);
        let pair = f.pure(Op::ReadData, Type::vector(Type::I8, 16), &[address]);
        let pair = super::layout::recast(f, pair, ty);
        return super::layout::extract(f, pair, 0);
    }
    let (mut result, mut square, zero) = (f.int(ty, 1), base, f.long(0));
    for bit in 0..i64::BITS - most.leading_zeros() {
        let set = f.with_int(Op::And, exponent, 1 << bit);
        let (set, product) = (f.test(Op::Ne, set, zero), f.binary(Op::Mul, result, square));
        (result, square) = (f.choose(set, product, result), f.binary(Op::Mul, square, square));
    }
    result
}

/// For each lane of one part, with `e = exponent(lane)`: `base^e`, and `1 + base + ... + base^(e - 1)`.
pub fn powers(
    f: &mut Function,
    layout: Layout,
    lane: Type,
    base: Value,
    exponent: impl Fn(i64) -> i64,
) -> (Value, Value) {
    let ty = layout.ty(lane);
    if let Some(base) = f.as_int(base) {
        let series = |at| (0..exponent(at)).fold(0i64, |sum, _| sum.wrapping_mul(base).wrapping_add(1));
        return (literal(f, ty, |at| base.wrapping_pow(exponent(at) as u32)), literal(f, ty, series));
    }
    let (mut power, mut series) = (f.int(ty, 1), f.int(ty, 0));
    for bit in 0..ty.lanes().ilog2() {
        let set = literal(f, layout.mask_for(ty), |at| -(exponent(at) >> bit & 1));
        let [factor, sum] = doubled(f, base, 1 << bit).map(|scalar| layout.splat(f, scalar, lane));
        let (higher, longer) = (f.binary(Op::Mul, power, factor), f.binary(Op::Mul, series, factor));
        let longer = f.binary(Op::Add, longer, sum);
        (power, series) = (f.choose(set, higher, power), f.choose(set, longer, series));
    }
    (power, series)
}

/// The scalars `base^count` and `1 + base + ... + base^(count - 1)`.
fn doubled(f: &mut Function, base: Value, count: u32) -> [Value; 2] {
    let (mut power, mut series) = (f.int(f.ty(base), 1), f.int(f.ty(base), 0));
    for bit in (0..count.bit_width()).rev() {
        let both = f.plus_int(power, 1);
        (power, series) = (f.binary(Op::Mul, power, power), f.binary(Op::Mul, series, both));
        if count >> bit & 1 == 1 {
            (power, series) = (f.binary(Op::Mul, power, base), f.binary(Op::Add, series, power));
        }
    }
    [power, series]
}

fn scale_of(f: &mut Function, fold: &Fold) -> Value {
    fold.scale.unwrap_or_else(|| f.int(f.ty(fold.term), 1))
}

/// Each lane of a recurrence with an invariant term, `iterations` later.
pub fn leap(f: &mut Function, layout: Layout, fold: &Fold, lanes: Value, iterations: u32) -> Value {
    let scale = scale_of(f, fold);
    let [power, series] = doubled(f, scale, iterations);
    let added = f.binary(Op::Mul, series, fold.term);
    let [power, added] = [power, added].map(|scalar| layout.splat(f, scalar, fold.ty));
    let scaled = f.binary(Op::Mul, lanes, power);
    f.binary(Op::Add, scaled, added)
}

impl Context<'_> {
    /// The values of the first iterations, one in each lane of a part.
    pub fn start_generator(&mut self, layout: Layout, fold: &Fold, init: Value) -> Parts {
        let f = &mut *self.f;
        let scale = scale_of(f, fold);
        let (power, series) = powers(f, layout, fold.ty, scale, |lane| lane);
        let [init, term] = [init, fold.term].map(|scalar| layout.splat(f, scalar, fold.ty));
        let (scaled, added) = (f.binary(Op::Mul, init, power), f.binary(Op::Mul, series, term));
        Parts::from([f.binary(Op::Add, scaled, added)])
    }
}
