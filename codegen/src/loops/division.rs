//! Division by a value that does not change in the loop, as a multiplication by its reciprocal.

use adlc_ir::{Function, Op, Type, Value};

use super::nodes::Nodes;

/// Makes a quotient in doubles err upwards, by far less than the distance to the next integer.
const ROUNDING_MARGIN: f64 = 1.0 + 1.0 / (1u64 << 40) as f64;

/// `dividend op divisor`, for a scalar or vector dividend and a scalar divisor that is not zero.
/// `condition` is the type of a comparison of dividends.
pub fn divide_by_invariant(f: &mut Function, op: Op, dividend: Value, divisor: Value, condition: Type) -> Value {
    let (ty, signed) = (f.ty(dividend), matches!(op, Op::Div | Op::Rem));
    let divisors = f.spread(divisor, ty);
    let quotient = match ty.lane() {
        Type::I32 if ty.is_vector() && signed => in_doubles(f, dividend, divisor),
        Type::I32 if ty.is_scalar() && signed => in_longs(f, dividend, divisor),
        _ if signed => {
            let (magnitude, by) = (f.unary(Op::Abs, dividend), f.unary(Op::Abs, divisor));
            let quotient = corrected(f, magnitude, by, condition);
            let signs = f.binary(Op::Xor, dividend, divisors);
            with_sign_of(f, quotient, signs)
        }
        _ => corrected(f, dividend, divisor, condition),
    };
    if matches!(op, Op::Div | Op::DivU) {
        return quotient;
    }
    let product = f.binary(Op::Mul, quotient, divisors);
    f.binary(Op::Sub, dividend, product)
}

fn with_sign_of(f: &mut Function, magnitude: Value, signs: Value) -> Value {
    let negative = f.with_int(Op::Sar, signs, i64::from(f.ty(signs).lane_bits()) - 1);
    let flipped = f.binary(Op::Xor, magnitude, negative);
    f.binary(Op::Sub, flipped, negative)
}

/// The one quotient that does not fit, `MIN / -1`, converts to `MIN`, as it should.
fn in_doubles(f: &mut Function, dividend: Value, divisor: Value) -> Value {
    let (margin, divisor) = (f.float(Type::F64, ROUNDING_MARGIN), f.pure(Op::IntToFloat, Type::F64, &[divisor]));
    let reciprocal = f.binary(Op::Div, margin, divisor);
    let ty = f.ty(dividend);
    let half = ty.with_lanes(ty.lanes() / 2);
    let halves = [Op::Resize, Op::High].map(|which| {
        let ints = f.pure(which, half, &[dividend]);
        let doubles = f.pure(Op::IntToFloat, half.with_lane(Type::F64), &[ints]);
        let reciprocals = f.spread(reciprocal, f.ty(doubles));
        let quotients = f.binary(Op::Mul, doubles, reciprocals);
        f.pure(Op::FloatToIntOrMin, half, &[quotients])
    });
    f.pure(Op::Concat, ty, &halves)
}

/// With `m = 2^62 / |d| + 1`, the high half of `4x * m` is the quotient rounded down, and one less for a negative `x`.
fn in_longs(f: &mut Function, dividend: Value, divisor: Value) -> Value {
    let [wide, by] = [dividend, divisor].map(|value| f.resized(value, Type::I64, true));
    let (power, by) = (f.long(1 << 62), f.unary(Op::Abs, by));
    let multiplier = f.binary(Op::DivU, power, by);
    let (multiplier, scaled) = (f.plus_int(multiplier, 1), f.with_int(Op::Shl, wide, 2));
    let floor = f.binary(Op::MulHigh, scaled, multiplier);
    let (floor, negative) = (f.resized(floor, Type::I32, true), f.with_int(Op::Sar, dividend, 31));
    let quotient = f.binary(Op::Sub, floor, negative);
    with_sign_of(f, quotient, divisor)
}

/// An unsigned quotient from a reciprocal that is rounded down, which makes it at most one too small.
fn corrected(f: &mut Function, dividend: Value, divisor: Value, condition: Type) -> Value {
    let (ty, most) = (f.ty(dividend), f.int(f.ty(divisor), -1));
    let reciprocal = f.binary(Op::DivU, most, divisor);
    let (reciprocals, divisors) = (f.spread(reciprocal, ty), f.spread(divisor, ty));
    let estimate = f.binary(Op::MulHighU, dividend, reciprocals);
    let product = f.binary(Op::Mul, estimate, divisors);
    let left = f.binary(Op::Sub, dividend, product);
    let (short, next) = (f.pure(Op::LeU, condition, &[divisors, left]), f.with_int(Op::Add, estimate, 1));
    f.choose(short, next, estimate)
}
