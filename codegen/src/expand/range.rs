//! Bounds on the lanes of a term, from a look at the few nodes under it.

use adlc_ir::{Op, Type};

use super::term::Term;

/// Deep enough for a clamp or a masked shift, and shallow enough to keep legalisation linear.
const DEPTH: u32 = 4;

/// The least and the greatest signed value of a lane.
#[derive(Clone, Copy)]
pub(super) struct Range {
    pub min: i64,
    pub max: i64,
}

impl Range {
    fn of(ty: Type) -> Self {
        Self { min: ty.min_signed(), max: ty.max_signed() }
    }

    fn up_to(max: i64) -> Self {
        Self { min: 0, max }
    }

    pub fn union(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    pub fn fits_signed(self, bits: u32) -> bool {
        self.min >> (bits - 1) >= -1 && self.max >> (bits - 1) <= 0
    }

    pub fn fits_unsigned(self, bits: u32) -> bool {
        self.min >= 0 && self.max >> bits == 0
    }
}

impl Term<'_> {
    /// Bounds on each specified lane of an integer.
    pub fn range(self) -> Range {
        bounds(self, DEPTH)
    }

    pub fn is_never_negative(self) -> bool {
        self.range().min >= 0
    }
}

fn bounds(term: Term, depth: u32) -> Range {
    if let Some(value) = term.as_int() {
        return Range { min: value, max: value };
    }
    let derived = if depth == 0 { None } else { derive(term, depth - 1) };
    derived.filter(|range| range.fits_signed(term.ty().lane_bits())).unwrap_or_else(|| Range::of(term.ty()))
}

/// Bounds that hold unless they exceed the type.
fn derive(term: Term, depth: u32) -> Option<Range> {
    use Op::*;
    let ty = term.ty();
    let arg = |slot| bounds(term.arg(slot), depth);
    let non_negative = |range: Range| Some(range).filter(|range| range.min >= 0);
    let count = || Some(term.arg(1).as_int()? as u32 % ty.lane_bits());
    Some(match term.op() {
        Literal => {
            let literal = term.as_datum()?;
            (0..term.lanes())
                .map(|i| literal.lane(i))
                .map(|lane| Range { min: lane, max: lane })
                .reduce(Range::union)?
        }
        Eq | Ne | Lt | Le | LtU | LeU => Range { min: -1, max: 0 },
        SExt | ZExt if !term.arg(0).ty().is_int() => Range { min: -i64::from(term.op() == SExt), max: 1 },
        ZExt => non_negative(arg(0)).unwrap_or(Range::up_to(term.arg(0).ty().max_unsigned() as i64)),
        SExt | Trunc | Splat | Resize | High => arg(0),
        Concat | PackBlocksSat => arg(0).union(arg(1)),
        PackBlocksSatU => non_negative(arg(0).union(arg(1)))?,
        Bitcast => bounds(super::pack::before_gathering(term)?, depth + 1),
        Select => arg(1).union(arg(2)),
        Not => {
            let Range { min, max } = arg(0);
            Range { min: !max, max: !min }
        }
        And | MinU | Or | Xor => {
            let (a, b) = (arg(0), arg(1));
            let limit = [a, b].into_iter().filter_map(non_negative).map(|range| range.max).min();
            let both = a.union(b);
            let ones = (u64::MAX >> 1 >> ((both.max | !both.min.min(-1)).max(0).leading_zeros() - 1)) as i64;
            match limit {
                Some(limit) if matches!(term.op(), And | MinU) => Range::up_to(limit),
                _ => Range { min: if both.min < 0 { !ones } else { 0 }, max: ones },
            }
        }
        Min | Max => {
            let (a, b, pick) = (arg(0), arg(1), if term.op() == Min { i64::min } else { i64::max });
            Range { min: pick(a.min, b.min), max: pick(a.max, b.max) }
        }
        Add => {
            let (a, b) = (arg(0), arg(1));
            Range { min: a.min.checked_add(b.min)?, max: a.max.checked_add(b.max)? }
        }
        Shr | ShrImm => {
            let max = non_negative(arg(0)).map_or(ty.max_unsigned(), |range| range.max as u64);
            Range::up_to(i64::try_from(max >> count()?).ok()?)
        }
        Sar | SarImm => {
            let Range { min, max } = arg(0);
            Range { min: min >> count()?, max: max >> count()? }
        }
        MaskBits => Range::up_to(i64::try_from(u64::MAX >> (64 - term.arg(0).lanes())).ok()?),
        Popcount => {
            Range::up_to(non_negative(arg(0)).map_or(term.lane_bits(), |x| (64 - x.max.leading_zeros()).into()))
        }
        Clz | Ctz => Range::up_to(term.lane_bits()),
        Length => Range::up_to(i32::MAX.into()),
        _ => return None,
    })
}
