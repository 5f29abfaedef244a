//! Operators on one scalar, which is also what the lanewise operators do to each lane.

use crate::{Op, Type};

/// Applies an operator to scalars, which are held as in a `Const`. `source` is the type of the first operand.
///
/// Where any value is allowed, the result is zero.
///
/// # Panics
///
/// If the operator has no meaning on scalars alone: leaves, `Element`, memory accesses and moves between lanes.
#[inline]
pub fn scalar(op: Op, ty: Type, source: Type, args: [i64; 3]) -> i64 {
    let [a, b, c] = args;
    let result = match op {
        Op::Select => [c, b][usize::from(a != 0)],
        Op::And => a & b,
        Op::Or => a | b,
        Op::Xor => a ^ b,
        Op::Not => !a,
        Op::Bitcast | Op::Trunc => a,
        _ if source == Type::F32 => single(op, ty, args),
        _ if source == Type::F64 => double(op, ty, args),
        _ => integer(op, ty, source, a, b),
    };
    ty.wrap(result)
}

/// The low bits of `value` as an unsigned number.
#[inline]
pub(super) fn unsigned(ty: Type, value: i64) -> u64 {
    value as u64 & ty.max_unsigned()
}

/// Clamps to the signed range of `ty`.
pub(super) fn saturate(ty: Type, value: i128) -> i64 {
    value.clamp(ty.min_signed().into(), ty.max_signed().into()) as i64
}

/// Clamps to the unsigned range of `ty`.
pub(super) fn saturate_unsigned(ty: Type, value: i128) -> i64 {
    value.clamp(0, ty.max_unsigned().into()) as i64
}

pub(super) fn is_nan(ty: Type, bits: i64) -> bool {
    ty == Type::F32 && f32::from_bits(bits as u32).is_nan() || ty == Type::F64 && f64::from_bits(bits as u64).is_nan()
}

#[inline]
fn integer(op: Op, ty: Type, source: Type, a: i64, b: i64) -> i64 {
    let bits = source.bits();
    let (ua, ub) = (unsigned(source, a), unsigned(source, b));
    let count = b as u32 & (bits - 1);
    let wide = i128::from;
    match op {
        Op::Add => a.wrapping_add(b),
        Op::Sub => a.wrapping_sub(b),
        Op::Mul => a.wrapping_mul(b),
        _ if b == 0 && divides(op) => 0,
        Op::Div | Op::Quotient => a.wrapping_div(b),
        Op::Rem | Op::Remainder => a.wrapping_rem(b),
        Op::DivU | Op::QuotientU => (ua / ub) as i64,
        Op::RemU | Op::RemainderU => (ua % ub) as i64,
        Op::QuotientWide => (u128::from(ua) << 64).checked_div(ub.into()).unwrap_or(0) as i64,
        Op::Neg => a.wrapping_neg(),
        Op::Abs => a.wrapping_abs(),
        Op::MulHigh => ((wide(a) * wide(b)) >> bits) as i64,
        Op::MulHighU => ((u128::from(ua) * u128::from(ub)) >> bits) as i64,
        Op::Min => a.min(b),
        Op::Max => a.max(b),
        Op::MinU => ua.min(ub) as i64,
        Op::MaxU => ua.max(ub) as i64,
        Op::Shl => a << count,
        Op::Shr => (ua >> count) as i64,
        Op::Sar => a >> count,
        Op::Rotl => (ua << count | ua >> ((bits - count) % bits)) as i64,
        Op::Popcount => ua.count_ones().into(),
        Op::Clz => (ua.leading_zeros() - (64 - bits)).into(),
        Op::Ctz => ua.trailing_zeros().min(bits).into(),
        Op::HighestBit => ua.checked_ilog2().unwrap_or(0).into(),
        Op::LowestBit => (ua.trailing_zeros() % 64).into(),
        Op::ReverseBytes => a.swap_bytes() >> (64 - bits),
        Op::ReverseBits => a.reverse_bits() >> (64 - bits),
        Op::Eq => (a == b).into(),
        Op::Ne => (a != b).into(),
        Op::Lt => (a < b).into(),
        Op::Le => (a <= b).into(),
        Op::LtU => (ua < ub).into(),
        Op::LeU => (ua <= ub).into(),
        Op::SExt if source == Type::BOOL => -a,
        Op::SExt => a,
        Op::ZExt => ua as i64,
        Op::IntToFloat if ty == Type::F32 => (a as f32).to_bits().into(),
        Op::IntToFloat => (a as f64).to_bits() as i64,
        Op::UIntToFloat if ty == Type::F32 => (ua as f32).to_bits().into(),
        Op::UIntToFloat => (ua as f64).to_bits() as i64,
        Op::AddSat => saturate(ty, wide(a) + wide(b)),
        Op::SubSat => saturate(ty, wide(a) - wide(b)),
        Op::AddSatU => saturate_unsigned(ty, i128::from(ua) + i128::from(ub)),
        Op::SubSatU => ua.saturating_sub(ub) as i64,
        Op::AverageU => ((u128::from(ua) + u128::from(ub) + 1) >> 1) as i64,
        Op::MulHighRound => ((wide(a) * wide(b) + 0x4000) >> 15) as i64,
        Op::MulSign => a.wrapping_mul(b.signum()),
        Op::MulLow => i64::from(a as i32) * i64::from(b as i32),
        Op::MulLowU => (u64::from(a as u32) * u64::from(b as u32)) as i64,
        _ => panic!("{op:?} has no meaning on {source:?}"),
    }
}

/// Whether the operator is a division when its operands are integers.
#[inline]
pub(super) fn divides(op: Op) -> bool {
    use Op::*;
    matches!(op, Div | Rem | DivU | RemU | Quotient | Remainder | QuotientU | RemainderU)
}

macro_rules! float_operators {
    ($name:ident, $float:ty) => {
        fn $name(op: Op, ty: Type, args: [i64; 3]) -> i64 {
            let [a, b, c] = args.map(|bits| <$float>::from_bits(bits as _));
            let result = match op {
                Op::Add => a + b,
                Op::Sub => a - b,
                Op::Mul => a * b,
                Op::Div => a / b,
                Op::Neg => -a,
                Op::Abs => a.abs(),
                Op::Min | Op::Max if a.is_nan() => a,
                Op::Min | Op::Max if b.is_nan() => b,
                Op::Min => std::cmp::min_by(a, b, <$float>::total_cmp),
                Op::Max => std::cmp::max_by(a, b, <$float>::total_cmp),
                Op::Lesser => [b, a][usize::from(a < b)],
                Op::Greater => [b, a][usize::from(a > b)],
                Op::Sqrt => a.sqrt(),
                Op::Fma => a.mul_add(b, c),
                Op::Floor => a.floor(),
                Op::Ceil => a.ceil(),
                Op::Rint => a.round_ties_even(),
                _ => return from_float(op, ty, a.into(), b.into()),
            };
            result.to_bits() as i64
        }
    };
}
float_operators!(single, f32);
float_operators!(double, f64);

/// Comparisons and conversions, for which widening a single loses nothing.
fn from_float(op: Op, ty: Type, a: f64, b: f64) -> i64 {
    match op {
        Op::Eq => (a == b).into(),
        Op::Ne => (a != b).into(),
        Op::Lt => (a < b).into(),
        Op::Le => (a <= b).into(),
        Op::FloatToInt => saturate(ty, a as i128),
        Op::FloatToUInt => saturate_unsigned(ty, a as i128),
        Op::FloatToIntOrMin if !a.is_nan() && i128::from(saturate(ty, a as i128)) == a as i128 => a as i64,
        Op::FloatToIntOrMin => ty.min_signed(),
        Op::FloatCast if ty == Type::F32 => (a as f32).to_bits().into(),
        Op::FloatCast => a.to_bits() as i64,
        _ => panic!("{op:?} has no meaning on floats"),
    }
}
