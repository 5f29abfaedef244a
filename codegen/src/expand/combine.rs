//! Trees of several nodes that are cheaper as a whole. They are found among the original nodes, since the legal form
//! of an inner node no longer shows what it was.

use adlc_ir::{Op, Type, Value};
use smallvec::SmallVec;

use super::expander::BLOCK_BITS;
use super::term::Term;
use super::{Use, divide, lanes};

/// The most comparisons that one test of a mask merges: enough for an unrolled loop's.
const MERGED_TESTS: usize = 16;

/// The legal form of each original value so far, and its use.
#[derive(Clone, Copy)]
pub(super) struct Legal<'v> {
    pub values: &'v [Value],
    pub uses: &'v [Use],
}

impl Legal<'_> {
    fn is_used_once(self, original: Term) -> bool {
        self.uses[original.value.index()] == Use::Once
    }

    pub fn of<'a>(self, original: Term<'a>) -> Term<'a> {
        original.cx.term(self.values[original.value.index()])
    }
}

/// The order that a comparison of integers tests.
struct Order {
    is_signed: bool,
    is_strict: bool,
    least: Op,
    greatest: Op,
}

impl Order {
    fn of(test: Term) -> Option<Self> {
        let (is_signed, least, greatest) = match test.op() {
            Op::Lt | Op::Le if test.arg(0).ty().is_int() => (true, Op::Min, Op::Max),
            Op::LtU | Op::LeU => (false, Op::MinU, Op::MaxU),
            _ => return None,
        };
        Some(Self { is_signed, is_strict: matches!(test.op(), Op::Lt | Op::LtU), least, greatest })
    }
}

#[inline]
pub(super) fn combine<'a>(root: Term<'a>, legal: Legal) -> Option<Term<'a>> {
    let ty = root.ty();
    match root.op() {
        Op::Splat if ty.is_vector() && root.arg(0).op() == Op::Extract => {
            let extract = root.arg(0);
            Some(lanes::splat_lane(legal.of(extract.arg(0)), extract.arg(1).immediate(), ty))
        }
        Op::ZExt | Op::SExt if ty.is_vector() => extend_upper_half(root, legal),
        Op::And if ty.is_vector() && root.arg(0).op() == Op::Sar => bit_field(root, legal),
        Op::Select if ty.is_vector() => distance(root, legal).or_else(|| mask_the_other_arm(root, legal)),
        Op::Eq | Op::Ne => divisibility(root, legal),
        Op::And | Op::Or if !ty.is_scalar() => interval_test(root, legal),
        Op::AnyTrue => any_beyond(root.arg(0), legal),
        _ => None,
    }
}

/// In one block, interleaving extends the upper half where it lies.
fn extend_upper_half<'a>(root: Term<'a>, legal: Legal) -> Option<Term<'a>> {
    let whole = root.arg(0).operand_of(Op::High).filter(|whole| whole.ty().is_vector())?;
    if whole.ty().bits() != BLOCK_BITS || root.ty().bits() != BLOCK_BITS {
        return None;
    }
    let whole = legal.of(whole);
    let range = whole.range();
    let upper = match root.op() {
        Op::SExt if range.fits_signed(1) => whole,
        Op::SExt if range.min < 0 => return None,
        _ => whole.int(0),
    };
    Some(root.cx.try_emit(Op::InterleaveHigh, whole.ty(), &[whole, upper])?.view(root.ty()))
}

/// A comparison with a constant.
struct Bound<'a> {
    of: Term<'a>,
    is_signed: bool,
    /// The last value for which it holds.
    limit: i128,
    is_upper: bool,
}

impl<'a> Bound<'a> {
    /// What `test` says, or its opposite.
    fn new(test: Term<'a>, opposite: bool) -> Option<Self> {
        let Order { is_signed, is_strict, .. } = Order::of(test)?;
        let slot = usize::from(test.arg(1).as_int().is_some());
        let (of, constant) = (test.arg(1 - slot), test.arg(slot).as_int()?);
        let constant = if is_signed { constant.into() } else { i128::from(constant as u64 & of.ty().max_unsigned()) };
        let is_upper = (slot == 1) != opposite;
        let limit = constant + i128::from(is_strict != opposite) * if is_upper { -1 } else { 1 };
        Some(Self { of, is_signed, limit, is_upper })
    }
}

/// `low <= x && x <= high`, or its opposite, as one comparison.
fn interval_test<'a>(root: Term<'a>, legal: Legal) -> Option<Term<'a>> {
    let outside = root.op() == Op::Or;
    let (first, second) = (Bound::new(root.arg(0), outside)?, Bound::new(root.arg(1), outside)?);
    let is_interval = first.of == second.of && first.is_signed == second.is_signed && first.is_upper != second.is_upper;
    let (low, high) = if first.is_upper { (second.limit, first.limit) } else { (first.limit, second.limit) };
    let ty = first.of.ty();
    (is_interval && (0..ty.max_unsigned().into()).contains(&(high - low))).then(|| {
        // Moves the interval to the bottom of the signed range.
        let moved = legal.of(first.of) + ty.min_signed().wrapping_sub(low as i64);
        let top = ty.min_signed().wrapping_add((high - low) as i64);
        let operands = if outside { [moved.int(top), moved] } else { [moved, moved.int(top + 1)] };
        root.cx.emit(Op::Lt, root.ty(), &operands)
    })
}

/// `a < b ? b - a : a - b`, as the greater less the lesser.
fn distance<'a>(root: Term<'a>, legal: Legal) -> Option<Term<'a>> {
    let test = root.arg(0);
    let Order { least, greatest, .. } = Order::of(test)?;
    let (a, b) = (test.arg(0), test.arg(1));
    let subtracts = |term: Term<'a>, x, y| term.operand_of(Op::Sub) == Some(x) && term.arg(1) == y;
    (subtracts(root.arg(1), b, a) && subtracts(root.arg(2), a, b) && root.cx.has_plain(least, root.ty())).then(|| {
        let (a, b) = (legal.of(a), legal.of(b));
        a.binary(greatest, b) - a.binary(least, b)
    })
}

/// A mask is free on the operator that gives a selection's first arm, so a comparison is turned to suit.
fn mask_the_other_arm<'a>(root: Term<'a>, legal: Legal) -> Option<Term<'a>> {
    use Op::*;
    let (cx, test) = (root.cx, root.arg(0));
    let takes_mask = |arm: Term| {
        legal.is_used_once(arm)
            && matches!(legal.of(arm).op(), Add | Sub | Mul | Div | And | Or | Xor | ShlImm | ShrImm | SarImm)
    };
    let is_better = takes_mask(root.arg(2)) && !takes_mask(root.arg(1));
    if !is_better || !test.ty().is_mask() || !legal.is_used_once(test) || root.ty().bits() < BLOCK_BITS {
        return None;
    }
    let test = Some(legal.of(test)).filter(|test| test.op().is_compare())?;
    let (a, b) = (test.arg(0), test.arg(1));
    let opposite = match test.op() {
        Eq => a.differs(b),
        Ne => a.equals(b),
        _ if a.ty().is_float() => cx.try_emit(Not, test.ty(), &[test])?,
        Lt => b.le(a),
        Le => b.lt(a),
        LtU => b.compare(LeU, a),
        _ => b.lt_u(a),
    };
    Some(cx.exactly(Select, root.ty(), &[opposite, legal.of(root.arg(2)), legal.of(root.arg(1))]))
}

/// A field that is masked out of an arithmetic shift, from the logical one, which more lane types have.
fn bit_field<'a>(root: Term<'a>, legal: Legal) -> Option<Term<'a>> {
    let ((shifted, mask), ty) = (root.constant_operand(Op::And)?, root.ty());
    let (source, count) = shifted.constant_operand(Op::Sar)?;
    let drops_sign = mask as u64 <= ty.max_unsigned() >> (count & (root.lane_bits() - 1));
    (drops_sign && !root.cx.has(Op::SarImm, ty, &[ty, Type::I32])).then(|| legal.of(source).shr(count) & mask)
}

/// `x % d == 0` or its opposite, where nothing else needs the remainder.
fn divisibility<'a>(root: Term<'a>, legal: Legal) -> Option<Term<'a>> {
    let remainder = root.arg(0);
    let is_remainder = matches!(remainder.op(), Op::Rem | Op::RemU);
    if !is_remainder || !root.arg(1).is_zero() || !legal.is_used_once(remainder) {
        return None;
    }
    let (a, b) = (legal.of(remainder.arg(0)), legal.of(remainder.arg(1)));
    let divisor = b.operand_of(Op::Splat).or(Some(b).filter(|b| b.op() == Op::Const))?;
    let holds = divide::is_multiple(remainder.op() == Op::Rem, a, divisor, root.ty());
    Some(if root.op() == Op::Eq { holds } else { !holds })
}

/// Whether any of several vectors passes the same limit, from their extreme.
#[inline(never)]
fn any_beyond<'a>(mask: Term<'a>, legal: Legal) -> Option<Term<'a>> {
    let mut tests = SmallVec::<Term, MERGED_TESTS>::from([mask]);
    while let Some(position) = tests.iter().position(|test| test.op() == Op::Or).filter(|_| tests.len() < MERGED_TESTS)
    {
        let either = tests.remove(position);
        tests.insert_from_slice_copy(position, &[either.arg(0), either.arg(1)]);
    }
    let (first, op) = (tests[0], tests[0].op());
    let Order { least, greatest, .. } = Order::of(first)?;
    let shared = (0..2).find(|&slot| tests.iter().all(|test| test.op() == op && test.arg(slot) == first.arg(slot)))?;
    let (ty, extreme) = (first.arg(0).ty(), if shared == 0 { greatest } else { least });
    (tests.len() > 1 && mask.cx.has_plain(extreme, ty)).then(|| {
        let mut operands = [legal.of(first.arg(shared)); 2];
        let values = tests.iter().map(|test| legal.of(test.arg(1 - shared)));
        operands[1 - shared] = values.reduce(|a, b| a.binary(extreme, b)).expect("there are several tests");
        mask.cx.emit(Op::AnyTrue, Type::BOOL, &[mask.cx.emit(op, mask.ty(), &operands)])
    })
}
