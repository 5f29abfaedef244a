//! Integer negation, extremes, saturation and averages.

use adlc_ir::{Op, Type};

use super::term::Term;

pub(super) fn expand<'a>(op: Op, args: &[Term<'a>]) -> Option<Term<'a>> {
    let (a, b) = (args[0], args[args.len() - 1]);
    let ty = a.ty();
    Some(match op {
        Op::Not => a ^ -1,
        Op::Neg => a.int(0) - a,
        Op::Abs if ty.is_scalar() => a.lt(0).select(-a, a),
        Op::Abs => (a ^ a.sign()) - a.sign(),
        Op::Min => a.lt(b).select(a, b),
        Op::Max => b.lt(a).select(a, b),
        Op::MinU => a.lt_u(b).select(a, b),
        Op::MaxU => b.lt_u(a).select(a, b),
        Op::AddSat => saturate(a + b, a, ((a + b) ^ a) & ((a + b) ^ b), ty),
        Op::SubSat => saturate(a - b, a, ((a - b) ^ a) & (a ^ b), ty),
        Op::AddSatU => a.min_u(!b) + b,
        Op::SubSatU => a.max_u(b) - b,
        Op::AverageU => (a | b) - (a ^ b).shr(1),
        _ => return None,
    })
}

/// `wrapped`, or the limit on the side of `toward` where `overflow` is negative.
fn saturate<'a>(wrapped: Term<'a>, toward: Term<'a>, overflow: Term<'a>, ty: Type) -> Term<'a> {
    overflow.lt(0).select(toward.sign() ^ ty.max_signed(), wrapped)
}
