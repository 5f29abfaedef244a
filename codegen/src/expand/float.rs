//! Float signs and extremes.

use adlc_ir::Op;

use super::term::Term;

pub(super) fn expand<'a>(op: Op, args: &[Term<'a>]) -> Option<Term<'a>> {
    let (a, b) = (args[0], args[args.len() - 1]);
    let sign = a.ty().as_int().min_signed();
    Some(match op {
        Op::Neg => a ^ sign,
        Op::Abs => a & !sign,
        Op::Not => (!a.bits()).view(a.ty()),
        Op::And | Op::Or | Op::Xor => a.bits().binary(op, b.bits()).view(a.ty()),
        Op::Lesser => a.lt(b).select(a, b),
        Op::Greater => b.lt(a).select(a, b),
        Op::Min | Op::Max => extreme(op, a, b),
        _ => return None,
    })
}

/// Java's minimum or maximum. `Lesser` and `Greater` give their second operand for a NaN and for two zeros, so the
/// two orders differ only there.
fn extreme<'a>(op: Op, a: Term<'a>, b: Term<'a>) -> Term<'a> {
    let plain = if op == Op::Min { Op::Lesser } else { Op::Greater };
    let (one, other) = (a.binary(plain, b), b.binary(plain, a));
    // A NaN survives the `|`. For a maximum, subtracting the difference turns -0 | +0 into +0.
    if op == Op::Min { one | other } else { (one | other) - (one ^ other) }
}

/// Against a constant that is no NaN, one order is enough.
pub(super) fn extreme_with_constant<'a>(op: Op, a: Term<'a>, b: Term<'a>) -> Option<Term<'a>> {
    let limit = a.cx.function().as_float(b.value).filter(|limit| !limit.is_nan())?;
    let plain = || b.binary(if op == Op::Min { Op::Lesser } else { Op::Greater }, a);
    match op {
        // Adding +0 changes nothing but -0.
        Op::Max if b.is_zero() => Some(plain() + b),
        Op::Min if limit == 0.0 && !b.is_zero() => None,
        _ => Some(plain()),
    }
}

/// A product in place of a quotient, where the reciprocal is exact.
pub(super) fn divide_by_power_of_two<'a>(a: Term<'a>, b: Term<'a>) -> Option<Term<'a>> {
    let divisor = a.cx.function().as_float(b.value)?;
    let is_power = divisor.to_bits() << 12 == 0;
    (is_power && (divisor as f32).is_normal() && (divisor.recip() as f32).is_normal())
        .then(|| a * a.float(divisor.recip()))
}
