//! The exact remainder of floats, by long division, since the generated code has no library to call.

use super::Builder;
use crate::{Op, Value};

impl Builder {
    /// `dividend % divisor` as in Java and Rust: exact, with the dividend's sign.
    pub fn float_remainder(&mut self, dividend: Value, divisor: Value) -> Value {
        let ty = self.ty(dividend);
        let [zero, half, infinity, nan] = [0.0, 0.5, f64::INFINITY, f64::NAN].map(|value| self.float(ty, value));
        let [magnitude, unit] = [dividend, divisor].map(|value| self.unary(Op::Abs, value));
        let is_finite = self.binary(Op::Lt, magnitude, infinity);
        let is_divisor = self.binary(Op::Lt, zero, unit);
        let is_defined = self.binary(Op::And, is_finite, is_divisor);
        let start = self.select(is_defined, magnitude, nan);
        let (rest, multiple) = (self.declare(start), self.declare(unit));

        // Double the divisor while it fits. A NaN ends this loop and the next at once.
        let scaled = self.begin_block();
        self.begin_loop();
        let step = self.get(multiple);
        let doubled = self.binary(Op::Add, step, step);
        let fits = self.binary(Op::Le, doubled, start);
        self.jump_unless(fits, scaled);
        self.set(multiple, doubled);
        self.end();
        self.end();

        // The rest stays below twice the multiple, which makes each subtraction exact.
        let reduced = self.begin_block();
        self.begin_loop();
        let (before, step) = (self.get(rest), self.get(multiple));
        let fits = self.binary(Op::Le, step, before);
        let difference = self.binary(Op::Sub, before, step);
        let after = self.select(fits, difference, before);
        self.set(rest, after);
        let has_more = self.binary(Op::Lt, unit, step);
        self.jump_unless(has_more, reduced);
        let halved = self.binary(Op::Mul, step, half);
        self.set(multiple, halved);
        self.end();
        self.end();

        let rest = self.get(rest);
        let [rest, signed] = [rest, dividend].map(|value| self.pure(Op::Bitcast, ty.as_int(), &[value]));
        let sign_bit = self.int(ty.as_int(), i64::MIN >> (64 - ty.lane_bits().max(1)));
        let sign = self.binary(Op::And, signed, sign_bit);
        let bits = self.binary(Op::Or, rest, sign);
        self.pure(Op::Bitcast, ty, &[bits])
    }
}
