//! The loop bodies, written once for both compilers and for the check of their results.

/// Wrapping arithmetic on `int`s, or on vectors of them.
pub trait Arithmetic {
    type Value: Copy;

    fn add(&mut self, a: Self::Value, b: Self::Value) -> Self::Value;
    fn xor(&mut self, a: Self::Value, b: Self::Value) -> Self::Value;
    fn times(&mut self, a: Self::Value, factor: i32) -> Self::Value;
    fn shift_right(&mut self, a: Self::Value, count: i32) -> Self::Value;
}

/// `a * 5 + b * 10`, then some rounds of four more operations.
#[derive(Clone, Copy)]
pub struct Body {
    pub name: &'static str,
    rounds: i32,
    /// Added to each round's factor.
    pub variation: i32,
}

pub const BODIES: [Body; 3] = [
    Body { name: "3 operations", rounds: 0, variation: 0 },
    Body { name: "43 operations", rounds: 10, variation: 0 },
    Body { name: "403 operations", rounds: 100, variation: 0 },
];

impl Body {
    pub fn build<A: Arithmetic>(&self, with: &mut A, a: A::Value, b: A::Value) -> A::Value {
        let (left, right) = (with.times(a, 5), with.times(b, 10));
        (0..self.rounds).fold(with.add(left, right), |x, round| {
            let (product, high) =
                (with.times(x, 1001 + 2 * round + self.variation), with.shift_right(x, 3 + round % 13));
            let mixed = with.xor(product, high);
            with.add(mixed, if round % 2 == 0 { a } else { b })
        })
    }
}

/// Computes at once.
pub struct Direct;

impl Arithmetic for Direct {
    type Value = i32;

    fn add(&mut self, a: i32, b: i32) -> i32 {
        a.wrapping_add(b)
    }

    fn xor(&mut self, a: i32, b: i32) -> i32 {
        a ^ b
    }

    fn times(&mut self, a: i32, factor: i32) -> i32 {
        a.wrapping_mul(factor)
    }

    fn shift_right(&mut self, a: i32, count: i32) -> i32 {
        a >> count
    }
}
