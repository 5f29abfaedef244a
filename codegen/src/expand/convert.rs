//! Conversions between lane types.

use adlc_ir::{Op, Type};

use super::expander::BLOCK_BITS;
use super::mask;
use super::shuffle::shuffle;
use super::term::Term;

/// `SExt`, `ZExt`, `Trunc` and `Bitcast`.
pub(super) fn integer(op: Op, ty: Type, a: Term) -> Option<Term> {
    let (cx, source) = (a.cx, a.ty());
    Some(match op {
        Op::Bitcast if source.is_mask() => mask::bits(a).fit(Op::ZExt, Type::int(ty.bits())).view(ty),
        Op::Bitcast if ty.is_mask() => {
            cx.emit(Op::BitsToMask, ty, &[a.view(Type::int(ty.bits())).convert(Op::ZExt, Type::I64)])
        }
        Op::Bitcast if source.is_vector() && ty.is_scalar() => {
            let whole = a.resize((BLOCK_BITS / source.lane_bits()) as usize).view(ty);
            cx.emit(Op::Extract, ty, &[whole, a.imm(0)])
        }
        Op::Bitcast if source.is_scalar() && ty.is_vector() => {
            a.spread(source.with_lanes(BLOCK_BITS / source.bits())).view(ty).resize(ty.lanes() as usize)
        }
        Op::SExt | Op::ZExt if source.is_mask() => a.select(cx.int(ty, if op == Op::SExt { -1 } else { 1 }), 0),
        Op::Trunc if ty.is_vector() => truncate(ty, a),
        Op::SExt if source == Type::BOOL && ty.bits() >= 32 => -a.convert(Op::ZExt, ty),
        Op::SExt | Op::ZExt if ty.is_scalar() && source != Type::I32 && ty != Type::I32 => {
            a.convert(op, Type::I32).fit(op, ty)
        }
        Op::Trunc if source != Type::I32 && ty != Type::I32 => a.fit(Op::ZExt, Type::I32).convert(op, ty),
        _ => return None,
    })
}

fn truncate(ty: Type, a: Term) -> Term {
    let (lanes, ratio) = (a.lanes(), (a.ty().lane_bits() / ty.lane_bits()) as usize);
    let parts = a.view(ty);
    shuffle(parts, parts, |i| (i < lanes).then_some(i * ratio)).resize(lanes)
}

/// `IntToFloat` and `UIntToFloat`.
pub(super) fn to_float(op: Op, ty: Type, a: Term) -> Option<Term> {
    let signed = op == Op::IntToFloat;
    let convert = |x| Term::convert(x, Op::IntToFloat, ty);
    let float = |value| a.cx.float(ty, value);
    Some(match (a.ty().lane(), ty.lane()) {
        (Type::I8 | Type::I16, _) => convert(a.convert(if signed { Op::SExt } else { Op::ZExt }, Type::I32)),
        _ if !signed && a.is_never_negative() => convert(a),
        (Type::I64, _) if ty.is_vector() && a.range().fits_signed(32) && signed => {
            convert(a.convert(Op::Trunc, Type::I32))
        }
        (Type::I64, Type::F64) if ty.is_vector() => double_from_halves(a, signed),
        _ if signed => return None,
        (Type::I32, _) if ty.is_scalar() => convert(a.convert(Op::ZExt, Type::I64)),
        (Type::I32, Type::F32) => convert(a.shr(16)) * float(65536.0) + convert(a & 0xffff),
        (Type::I32, _) => convert(a ^ i64::from(i32::MIN)) + float(power_of_two(31)),
        _ if ty.is_scalar() => {
            // The lowest bit stays, to break a tie.
            let half = convert(a.shr(1) | (a & 1));
            a.lt(0).select(half + half, convert(a))
        }
        _ => return None,
    })
}

fn power_of_two(exponent: u32) -> f64 {
    (1u128 << exponent) as f64
}

/// Each half becomes the fraction of a double of known exponent, so only the last addition rounds.
fn double_from_halves(a: Term, signed: bool) -> Term {
    let (low_unit, high_unit) = (power_of_two(52), power_of_two(84));
    let bias = if signed { power_of_two(63) } else { 0.0 };
    let (halves, exponents) = (a.view(Type::I32), a.int(low_unit.to_bits() as i64).view(Type::I32));
    let low = shuffle(halves, exponents, |i| Some(i % 2 * halves.lanes() + i)).view(Type::F64);
    let high = (a.shr(32) ^ (high_unit + bias).to_bits() as i64).view(Type::F64);
    (high - high.float(high_unit + bias + low_unit)) + low
}

/// Java's cast: it saturates, and NaN becomes 0.
pub(super) fn to_signed(ty: Type, a: Term) -> Term {
    // Of scalars, an order is cheaper to test than equality.
    let is_number = a.le(a);
    let limit = power_of_two(ty.lane_bits() - 1);
    let convert = |x| Term::convert(x, Op::FloatToIntOrMin, ty);
    if ty.is_vector() && ty.lane_bits() > a.ty().lane_bits() {
        return to_signed(ty, a.convert(Op::FloatCast, Type::F64));
    }
    if ty.lane_bits() < a.ty().lane_bits() {
        // A double holds the greatest int exactly.
        let clamped = a.binary(Op::Lesser, a.float(limit - 1.0));
        return if ty.is_scalar() {
            is_number.select(convert(clamped), 0)
        } else {
            convert(is_number.select(clamped, 0))
        };
    }
    let (too_large, converted) = (a.float(limit).le(a), is_number.select(convert(a), 0));
    if too_large.ty() == ty {
        converted ^ too_large
    } else {
        too_large.select(converted.int(ty.max_signed()), converted)
    }
}

pub(super) fn to_unsigned(ty: Type, a: Term) -> Term {
    let a = a.binary(Op::Greater, 0);
    let half = power_of_two(ty.lane_bits() - 1);
    let convert = |x| Term::convert(x, Op::FloatToIntOrMin, ty);
    if ty.lane_bits() > a.ty().lane_bits() {
        return to_unsigned(ty, a.convert(Op::FloatCast, Type::F64));
    }
    if ty.lane_bits() < a.ty().lane_bits() {
        let whole = a.binary(Op::Lesser, a.float(2.0 * half - 1.0)).unary(Op::Floor);
        return convert(whole - a.float(half)) ^ ty.min_signed();
    }
    // From `half` on, the plain conversion gives just the top bit.
    let plain = convert(a);
    let exact = plain | (plain.sign() & convert(a - a.float(half)));
    a.float(2.0 * half).le(a).select(exact.int(-1), exact)
}
