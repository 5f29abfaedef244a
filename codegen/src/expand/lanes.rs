//! Single lanes and halves of vectors, and the ways to do an operator at a type that has no rule for it.

use adlc_ir::{Op, Type};
use smallvec::SmallVec;

use super::expander::BLOCK_BITS;
use super::shuffle::shuffle;
use super::term::{Term, doubled};

/// The lanes of `ty` that fill a block.
pub(super) fn block_lanes(ty: Type) -> usize {
    (BLOCK_BITS / ty.lane_bits()) as usize
}

/// `Splat`, `Extract`, `Insert`, `High` and `Concat`.
pub(super) fn expand<'a>(op: Op, ty: Type, args: &[Term<'a>]) -> Option<Term<'a>> {
    let a = args[0];
    let (cx, lanes, block) = (a.cx, a.lanes(), block_lanes(a.ty()));
    let lane = || args[args.len() - 1].immediate();
    let insert = |into: Term<'a>, lane| cx.emit(Op::Insert, into.ty(), &[into, args[1], a.imm(lane)]);
    Some(match op {
        _ if a.ty().is_mask() => return None,
        Op::Splat if ty.bits() < BLOCK_BITS => a.spread(ty.with_lanes(block as u32)).resize(ty.lanes() as usize),
        Op::High if lanes <= block => {
            let whole = a.resize(block);
            shuffle(whole, whole, |i| (i < lanes / 2).then_some(lanes / 2 + i)).resize(lanes / 2)
        }
        Op::Concat if lanes < block => {
            let pick = |i| (i < 2 * lanes).then_some(i / lanes * block + i % lanes);
            shuffle(a.resize(block), args[1].resize(block), pick).resize(2 * lanes)
        }
        _ if lanes == block => return None,
        Op::Extract if lane() < block => cx.emit(op, ty, &[a.resize(block), args[1]]),
        Op::Extract => {
            let half = if lane() < lanes / 2 { a.low() } else { a.high() };
            cx.emit(op, ty, &[half, a.imm(lane() % (lanes / 2))])
        }
        Op::Insert if lanes < block => insert(a.resize(block), lane()).resize(lanes),
        Op::Insert if lane() < lanes / 2 => insert(a.low(), lane()).concat(a.high()),
        Op::Insert => a.low().concat(insert(a.high(), lane() - lanes / 2)),
        _ => return None,
    })
}

/// One lane of `vector` in every lane of `ty`.
pub(super) fn splat_lane(vector: Term, lane: usize, ty: Type) -> Term {
    let lanes = ty.lanes() as usize;
    let source = vector.resize(lanes.max(vector.lanes()));
    shuffle(source, source, |i| (i < lanes).then_some(lane)).resize(lanes)
}

/// A lanewise operator on vectors that are all smaller than a register, done on a whole one.
pub(super) fn in_whole_register<'a>(op: Op, ty: Type, args: &[Term<'a>]) -> Option<Term<'a>> {
    let types = args.iter().map(|arg| arg.ty()).chain([ty]);
    let widest = types.filter(|ty| ty.is_vector()).map(Type::bits).max()?;
    (op.is_lanewise() && widest < BLOCK_BITS).then(|| {
        let lanes = ty.lanes() * BLOCK_BITS / widest;
        let widen = |arg: &Term<'a>| if arg.ty().is_scalar() { *arg } else { arg.resize(lanes as usize) };
        let args: SmallVec<Term, 3> = args.iter().map(widen).collect();
        args[0].cx.emit(op, ty.with_lanes(lanes), &args).resize(ty.lanes() as usize)
    })
}

/// A lanewise operator on one lane after another: the last resort.
pub(super) fn one_by_one<'a>(op: Op, ty: Type, args: &[Term<'a>]) -> Term<'a> {
    let cx = args[0].cx;
    build(ty, 0, &|lane| {
        let extract = |arg: &Term<'a>| cx.emit(Op::Extract, arg.ty().lane(), &[*arg, arg.imm(lane)]);
        cx.emit(op, ty.lane(), &args.iter().map(extract).collect::<SmallVec<Term, 3>>())
    })
}

/// The vector of `scalar(first)` and those after it.
pub(super) fn build<'a>(ty: Type, first: usize, scalar: &dyn Fn(usize) -> Term<'a>) -> Term<'a> {
    let lanes = ty.lanes() as usize;
    if ty.bits() > BLOCK_BITS {
        let half = ty.with_lanes(ty.lanes() / 2);
        return build(half, first, scalar).concat(build(half, first + lanes / 2, scalar));
    }
    (1..lanes).fold(scalar(first).spread(ty), |vector, lane| {
        vector.cx.emit(Op::Insert, ty, &[vector, scalar(first + lane), vector.imm(lane)])
    })
}

/// Applies `work`, which doubles the width of its operands on the way, to halves if the whole would not fit.
pub(super) fn by_halves_if_wide<'a, const N: usize>(
    args: [Term<'a>; N],
    work: impl Fn([Term<'a>; N]) -> Term<'a>,
) -> Term<'a> {
    if 2 * args[0].ty().bits() <= args[0].cx.target.vector_bits() {
        return work(args);
    }
    work(args.map(Term::low)).concat(work(args.map(Term::high)))
}

/// The lanes 0, 2, 4 and so on, each extended over its neighbour.
pub(super) fn even_lanes(x: Term, signed: bool) -> Term {
    if let Some(splat) = extended_splat(x, signed) {
        return splat;
    }
    let pairs = x.view(doubled(x.ty()));
    if signed { pairs.shl(x.lane_bits()).sar(x.lane_bits()) } else { pairs & x.ty().max_unsigned() as i64 }
}

/// The lanes 1, 3, 5 and so on, each extended over its neighbour.
pub(super) fn odd_lanes(x: Term, signed: bool) -> Term {
    let shift = if signed { Op::Sar } else { Op::Shr };
    extended_splat(x, signed).unwrap_or_else(|| x.view(doubled(x.ty())).binary(shift, x.lane_bits()))
}

fn extended_splat(x: Term, signed: bool) -> Option<Term> {
    let ty = doubled(x.ty());
    Some(x.operand_of(Op::Splat)?.convert(if signed { Op::SExt } else { Op::ZExt }, ty).spread(ty))
}

/// Applies `work` in lanes twice as wide, to the even lanes and to the odd ones, and truncates its results.
pub(super) fn in_double_lanes<'a, const N: usize>(
    args: [Term<'a>; N],
    signed: bool,
    work: impl Fn([Term<'a>; N]) -> Term<'a>,
) -> Term<'a> {
    let ty = args[0].ty();
    let even = work(args.map(|arg| even_lanes(arg, signed)));
    let odd = work(args.map(|arg| odd_lanes(arg, signed)));
    let even = if even.range().fits_unsigned(ty.lane_bits()) { even } else { even & ty.max_unsigned() as i64 };
    (even | odd.shl(args[0].lane_bits())).view(ty)
}
