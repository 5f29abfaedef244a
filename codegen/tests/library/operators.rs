//! Every operation at every type means what Rust's does.

use adlc_codegen::dynamic::{Access, BinaryOp, Builder, Definition, Prim, Scalar, UnaryOp, Value};
use adlc_codegen::{Compiler, Element, Options, Target};

/// `out[i] = build(a[i], b[i])`
fn map(operand: Prim, result: Prim, build: impl FnOnce(&mut Builder, Value, Value) -> Value) -> Definition {
    let mut b = Builder::new("map", None);
    let inputs = ["a", "b"].map(|name| b.array(name, operand, Access::Read));
    let out = b.array("out", result, Access::Write);
    let (zero, length) = (b.constant(0), b.length(out));
    let i = b.begin_for(zero, length);
    let [left, right] = inputs.map(|input| b.load(input, i));
    let value = build(&mut b, left, right);
    b.store(out, i, value);
    b.end();
    b.finish().unwrap()
}

struct Table<T> {
    compiler: Compiler,
    pairs: Vec<(T, T)>,
}

impl<T: Element> Table<T> {
    fn new(values: &[T]) -> Self {
        let pairs = values.iter().flat_map(|&a| values.iter().map(move |&b| (a, b))).collect();
        Table { compiler: Compiler::new(Target::native().unwrap()), pairs }
    }

    /// `rust` gives `None` where the kernel would fault.
    fn check<U: Element>(
        &mut self,
        name: &str,
        build: impl FnOnce(&mut Builder, Value, Value) -> Value,
        rust: impl Fn(T, T) -> Option<U>,
    ) {
        let (a, b): (Vec<T>, Vec<T>) = self.pairs.iter().copied().filter(|&(a, b)| rust(a, b).is_some()).unzip();
        let mut out = vec![rust(a[0], b[0]).unwrap(); a.len()];
        let kernel = map(T::PRIM, U::PRIM, build).compile_with(&mut self.compiler, &Options::default());
        let kernel = kernel.unwrap_or_else(|error| panic!("{name} of {}: {error}", T::PRIM));
        kernel.call(&mut [a.as_slice().into(), b.as_slice().into(), out.as_mut_slice().into()]).unwrap();
        for ((&a, &b), &actual) in a.iter().zip(&b).zip(&out) {
            // As text, any NaN equals any other, and -0 differs from 0.
            let [actual, expected] = [actual, rust(a, b).unwrap()].map(|value| Into::<Scalar>::into(value).to_string());
            assert_eq!(actual, expected, "{name} of {:?} and {:?}", Into::<Scalar>::into(a), Into::<Scalar>::into(b));
        }
    }

    fn binary<U: Element>(&mut self, op: BinaryOp, rust: impl Fn(T, T) -> U) {
        self.check(&format!("{op:?}"), |b, left, right| b.binary(op, left, right), |a, b| Some(rust(a, b)));
    }

    fn unary(&mut self, op: UnaryOp, rust: impl Fn(T) -> T) {
        self.check(&format!("{op:?}"), |b, operand, _| b.unary(op, operand), |a, _| Some(rust(a)));
    }

    fn cast<U: Element>(&mut self, rust: impl Fn(T) -> U) {
        self.check(&format!("cast to {}", U::PRIM), |b, operand, _| b.cast(operand, U::PRIM), |a, _| Some(rust(a)));
    }

    fn comparisons(&mut self)
    where
        T: PartialOrd,
    {
        self.binary(BinaryOp::Eq, |a, b| a == b);
        self.binary(BinaryOp::Ne, |a, b| a != b);
        self.binary(BinaryOp::Lt, |a, b| a < b);
        self.binary(BinaryOp::Le, |a, b| a <= b);
        self.binary(BinaryOp::Gt, |a, b| a > b);
        self.binary(BinaryOp::Ge, |a, b| a >= b);
    }
}

macro_rules! casts {
    ($table:ident: $($to:ty)*) => { $($table.cast(|a| a as $to);)* };
}

macro_rules! integers {
    ($($test:ident: $ty:ty;)*) => {$(
        #[test]
        fn $test() {
            let edges = [0, 1, 2, 7, 9, 33, 127, 128, 255, -1, -2, -100, 0x1234_5678_9abc_def0_i64].map(|value| value as $ty);
            let mut table = Table::new(&[&edges[..], &[<$ty>::MIN, <$ty>::MAX]].concat());
            table.binary(BinaryOp::Add, <$ty>::wrapping_add);
            table.binary(BinaryOp::Sub, <$ty>::wrapping_sub);
            table.binary(BinaryOp::Mul, <$ty>::wrapping_mul);
            table.check("Div", |b, x, y| b.binary(BinaryOp::Div, x, y), |a, b| (b != 0).then(|| a.wrapping_div(b)));
            table.check("Rem", |b, x, y| b.binary(BinaryOp::Rem, x, y), |a, b| (b != 0).then(|| a.wrapping_rem(b)));
            table.binary(BinaryOp::And, |a, b| a & b);
            table.binary(BinaryOp::Or, |a, b| a | b);
            table.binary(BinaryOp::Xor, |a, b| a ^ b);
            table.binary(BinaryOp::Shl, |a, b| a.wrapping_shl(b as u32));
            table.binary(BinaryOp::Shr, |a, b| a.wrapping_shr(b as u32));
            table.binary(BinaryOp::RotateLeft, |a, b| a.rotate_left(b as u32));
            table.binary(BinaryOp::Min, Ord::min);
            table.binary(BinaryOp::Max, Ord::max);
            table.binary(BinaryOp::SaturatingAdd, <$ty>::saturating_add);
            table.binary(BinaryOp::SaturatingSub, <$ty>::saturating_sub);
            table.comparisons();
            table.unary(UnaryOp::Neg, <$ty>::wrapping_neg);
            table.unary(UnaryOp::Not, |a| !a);
            table.unary(UnaryOp::Abs, |a| a.abs_diff(0) as $ty);
            table.unary(UnaryOp::CountOnes, |a| a.count_ones() as $ty);
            table.unary(UnaryOp::LeadingZeros, |a| a.leading_zeros() as $ty);
            table.unary(UnaryOp::TrailingZeros, |a| a.trailing_zeros() as $ty);
            table.unary(UnaryOp::SwapBytes, <$ty>::swap_bytes);
            table.unary(UnaryOp::ReverseBits, <$ty>::reverse_bits);
            casts!(table: i8 i16 i32 i64 u8 u16 u32 u64 f32 f64);
        }
    )*};
}

integers! {
    on_i8: i8; on_i16: i16; on_i32: i32; on_i64: i64;
    on_u8: u8; on_u16: u16; on_u32: u32; on_u64: u64;
}

macro_rules! floats {
    ($($test:ident: $ty:ident;)*) => {$(
        #[test]
        fn $test() {
            let edges = [0.0, -0.0, 1.0, -1.5, 2.5, 0.1, 300.7, -4e4, 3e9, 1e19, $ty::MAX, $ty::NEG_INFINITY, $ty::NAN];
            let mut table = Table::new(&edges);
            let extreme = |a: $ty, b: $ty, pick: fn(&$ty, &$ty) -> bool| if a.is_nan() || !b.is_nan() && pick(&a, &b) { a } else { b };
            table.binary(BinaryOp::Add, |a, b| a + b);
            table.binary(BinaryOp::Sub, |a, b| a - b);
            table.binary(BinaryOp::Mul, |a, b| a * b);
            table.binary(BinaryOp::Div, |a, b| a / b);
            table.binary(BinaryOp::Rem, |a, b| a % b);
            table.binary(BinaryOp::Min, |a, b| extreme(a, b, |a, b| a.total_cmp(b).is_lt()));
            table.binary(BinaryOp::Max, |a, b| extreme(a, b, |a, b| a.total_cmp(b).is_gt()));
            table.comparisons();
            table.check("mul_add", |b, x, y| b.mul_add(x, y, x), |a, b| Some(a.mul_add(b, a)));
            table.check("bitcast", |b, x, _| b.bitcast(x, prim_of($ty::to_bits)), |a, _| Some(a.to_bits()));
            table.unary(UnaryOp::Neg, |a| -a);
            table.unary(UnaryOp::Abs, $ty::abs);
            table.unary(UnaryOp::Sqrt, $ty::sqrt);
            table.unary(UnaryOp::Floor, $ty::floor);
            table.unary(UnaryOp::Ceil, $ty::ceil);
            table.unary(UnaryOp::RoundTiesEven, $ty::round_ties_even);
            casts!(table: i8 i16 i32 i64 u8 u16 u32 u64 f32 f64);
        }
    )*};
}

floats! { on_f32: f32; on_f64: f64; }

fn prim_of<T, U: Element>(_: fn(T) -> U) -> Prim {
    U::PRIM
}

#[test]
fn on_bool() {
    let mut table = Table::new(&[false, true].repeat(5));
    table.binary(BinaryOp::And, |a, b| a & b);
    table.binary(BinaryOp::Or, |a, b| a | b);
    table.binary(BinaryOp::Xor, |a, b| a ^ b);
    table.binary(BinaryOp::Eq, |a, b| a == b);
    table.unary(UnaryOp::Not, |a| !a);
    table.cast(i8::from);
    table.cast(u64::from);
    table.cast(f32::from);
}
