//! Trees of several nodes that are cheaper as a whole. They are found among the original nodes, since the legal form
//! of an inner node no longer shows what it was.

use adlc_ir::{Op, Type, Value};
use smallvec::SmallVec;

use super::expander::BLOCK_BITS;
use super::lanes;
use super::term::Term;

/// The most comparisons that one test of a mask merges: enough for an unrolled loop's.
const MERGED_TESTS: usize = 16;

/// Maps an original term to its legal form.
#[derive(Clone, Copy)]
pub(super) struct Legal<'v>(pub &'v [Value]);

impl Legal<'_> {
    pub fn of<'a>(self, original: Term<'a>) -> Term<'a> {
        original.cx.term(self.0[original.value.index()])
    }
}

pub(super) fn combine<'a>(root: Term<'a>, legal: Legal) -> Option<Term<'a>> {
    let ty = root.ty();
    match root.op() {
        Op::Splat if ty.is_vector() && root.arg(0).op() == Op::Extract => {
            let extract = root.arg(0);
            Some(lanes::splat_lane(legal.of(extract.arg(0)), extract.arg(1).immediate(), ty))
        }
        Op::ZExt | Op::SExt if ty.is_vector() => extend_upper_half(root, legal),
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

/// A signed comparison with a constant.
struct Bound<'a> {
    of: Term<'a>,
    /// The last value for which it holds.
    limit: i64,
    is_upper: bool,
}

impl<'a> Bound<'a> {
    /// What `test` says, or its opposite.
    fn new(test: Term<'a>, opposite: bool) -> Option<Self> {
        let op = Some(test.op()).filter(|op| matches!(op, Op::Lt | Op::Le) && test.arg(0).ty().is_int())?;
        let slot = usize::from(test.arg(1).as_int().is_some());
        let (is_upper, is_strict) = ((slot == 1) != opposite, (op == Op::Lt) != opposite);
        let limit = test.arg(slot).as_int()?.checked_add(i64::from(is_strict) * if is_upper { -1 } else { 1 })?;
        Some(Self { of: test.arg(1 - slot), limit, is_upper })
    }
}

/// `low <= x && x <= high`, or its opposite, as one comparison.
fn interval_test<'a>(root: Term<'a>, legal: Legal) -> Option<Term<'a>> {
    let outside = root.op() == Op::Or;
    let (first, second) = (Bound::new(root.arg(0), outside)?, Bound::new(root.arg(1), outside)?);
    let is_interval = first.of == second.of && first.is_upper != second.is_upper;
    let (low, high) = if first.is_upper { (second.limit, first.limit) } else { (first.limit, second.limit) };
    let ty = first.of.ty();
    // Moves the interval to the bottom of the signed range.
    let top = ty.min_signed().checked_add(high.checked_sub(low)?)?;
    (is_interval && low <= high && top < ty.max_signed()).then(|| {
        let moved = legal.of(first.of) + ty.min_signed().wrapping_sub(low);
        let operands = if outside { [moved.int(top), moved] } else { [moved, moved.int(top + 1)] };
        root.cx.emit(Op::Lt, root.ty(), &operands)
    })
}

/// Whether any of several vectors passes the same limit, from their extreme.
fn any_beyond<'a>(mask: Term<'a>, legal: Legal) -> Option<Term<'a>> {
    let mut tests = SmallVec::<[Term; MERGED_TESTS]>::from_elem(mask, 1);
    while let Some(position) = tests.iter().position(|test| test.op() == Op::Or).filter(|_| tests.len() < MERGED_TESTS)
    {
        let either = tests.remove(position);
        tests.insert_from_slice(position, &[either.arg(0), either.arg(1)]);
    }
    let (first, op) = (tests[0], tests[0].op());
    let [least, greatest] = match op {
        Op::Lt | Op::Le => [Op::Min, Op::Max],
        Op::LtU | Op::LeU => [Op::MinU, Op::MaxU],
        _ => return None,
    };
    let shared = (0..2).find(|&slot| tests.iter().all(|test| test.op() == op && test.arg(slot) == first.arg(slot)))?;
    let (ty, extreme) = (first.arg(0).ty(), if shared == 0 { greatest } else { least });
    (tests.len() > 1 && ty.is_int() && mask.cx.has_plain(extreme, ty)).then(|| {
        let mut operands = [legal.of(first.arg(shared)); 2];
        let values = tests.iter().map(|test| legal.of(test.arg(1 - shared)));
        operands[1 - shared] = values.reduce(|a, b| a.binary(extreme, b)).expect("there are several tests");
        mask.cx.emit(Op::AnyTrue, Type::BOOL, &[mask.cx.emit(op, mask.ty(), &operands)])
    })
}
