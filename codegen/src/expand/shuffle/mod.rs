//! Moves between lanes by constant indices.
//!
//! A shuffle is first restated in the widest units that it moves whole. [`direct`] then looks for one primitive that
//! does it, and [`composite`] otherwise splits it into simpler shuffles.

mod composite;
mod direct;

use adlc_ir::{Op, Type};
use smallvec::SmallVec;

use super::expander::BLOCK_BITS;
use super::lanes::block_lanes;
use super::term::Term;

const BLOCK_BYTES: usize = BLOCK_BITS as usize / 8;

/// For each unit of the result, its position in the two sources end to end, unless any value will do.
type Picks = SmallVec<[Option<u8>; 64]>;

/// A shuffle of whole registers, in units of a power of two of bytes.
#[derive(Clone)]
struct Shuffle<'a> {
    /// Equal if only one is used. A splat comes second, and its units are picked in place.
    sources: [Term<'a>; 2],
    picks: Picks,
    /// The bytes in a unit: at most a block.
    unit: usize,
    /// If the second source is a splat, the bytes after which it repeats.
    period: Option<usize>,
}

/// The operator `Shuffle`.
pub(super) fn expand<'a>(a: Term<'a>, b: Term<'a>, indices: Term<'a>) -> Term<'a> {
    match indices.as_lanes() {
        Some(indices) => shuffle(a, b, |i| usize::try_from(indices[i]).ok().map(|index| index % (2 * indices.len()))),
        None => a.cx.emit(Op::Permute2, a.ty(), &[a, b, indices & (2 * a.lanes() as i64 - 1)]),
    }
}

/// The vector whose lane `i` is lane `pick(i)` of `a` and `b` end to end, or any value for `None`.
pub(super) fn shuffle<'a>(a: Term<'a>, b: Term<'a>, pick: impl Fn(usize) -> Option<usize>) -> Term<'a> {
    let (ty, lanes) = (a.ty(), a.lanes());
    let whole = lanes.max(block_lanes(ty));
    if whole == lanes {
        return lower([a, b], ty.lane().bytes() as usize, &pick).view(ty);
    }
    let pick = |i| if i < lanes { pick(i).map(|pick| pick / lanes * whole + pick % lanes) } else { None };
    lower([a.resize(whole), b.resize(whole)], ty.lane().bytes() as usize, &pick).view(ty).resize(lanes)
}

/// As [`shuffle`], in units of `unit` bytes. The sources and the result may have any lanes.
fn lower<'a>(sources: [Term<'a>; 2], unit: usize, pick: &dyn Fn(usize) -> Option<usize>) -> Term<'a> {
    let shuffle = Shuffle::new(sources, unit, pick);
    direct::lower(&shuffle).unwrap_or_else(|| composite::lower(&shuffle))
}

/// The bytes after which `source` is known to repeat.
fn period(source: Term) -> Option<usize> {
    let source = source.operand_of(Op::Bitcast).unwrap_or(source);
    (source.op() == Op::Splat).then(|| if source.is_zero() { 1 } else { source.ty().lane().bytes() as usize })
}

impl<'a> Shuffle<'a> {
    fn new(mut sources: [Term<'a>; 2], unit: usize, pick: &dyn Fn(usize) -> Option<usize>) -> Self {
        let count = 1 << (sources[0].ty().bytes().trailing_zeros() - unit.trailing_zeros());
        let mut picks: Picks = (0..count).map(|i| pick(i).map(|pick| pick as u8)).collect();
        let uses = |source| picks.iter().flatten().any(|&pick| usize::from(pick) / count == source);
        if !uses(0) || !uses(1) {
            sources = [sources[usize::from(uses(1))]; 2];
        }
        let periods = sources.map(|source| period(source).filter(|&period| period <= unit));
        let swapped = periods[0].is_some() && periods[1].is_none();
        for (i, pick) in picks.iter_mut().enumerate() {
            let Some(pick) = pick else { continue };
            let source = usize::from(*pick) / count;
            let position = if periods[source].is_some() { i } else { usize::from(*pick) % count };
            let source = if sources[0] == sources[1] { 0 } else { source ^ usize::from(swapped) };
            *pick = (source * count + position) as u8;
        }
        if swapped {
            sources.swap(0, 1);
        }
        let mut shuffle = Self { sources, picks, unit, period: periods[usize::from(!swapped)] };
        while let Some(wider) = shuffle.widened() {
            shuffle = wider;
        }
        shuffle
    }

    fn widened(&self) -> Option<Self> {
        if self.unit == BLOCK_BYTES {
            return None;
        }
        let pair = |pair: &[Option<u8>]| match *pair {
            [None, None] => Some(None),
            [Some(low), high] if low % 2 == 0 && high.is_none_or(|high| high == low + 1) => Some(Some(low / 2)),
            [None, Some(high)] if high % 2 == 1 => Some(Some(high / 2)),
            _ => None,
        };
        Some(Self { picks: self.picks.chunks(2).map(pair).collect::<Option<_>>()?, unit: 2 * self.unit, ..*self })
    }

    /// The same shuffle in units of `unit` bytes, unless it splits those.
    fn at(&self, unit: usize) -> Option<Self> {
        let parts = Some(self.unit / unit).filter(|&parts| parts > 0)?;
        let pick = |i: usize| self.pick(i / parts).map(|pick| (pick * parts + i % parts) as u8);
        Some(Self { picks: (0..self.count() * parts).map(pick).collect(), unit, ..*self })
    }

    /// The units in a source. As a shift it lets the compiler see that dividing by it is one too.
    fn count(&self) -> usize {
        1 << self.picks.len().trailing_zeros()
    }

    /// The units in a block.
    fn block(&self) -> usize {
        1 << (BLOCK_BYTES.trailing_zeros() - self.unit.trailing_zeros())
    }

    fn pick(&self, i: usize) -> Option<usize> {
        self.picks[i].map(usize::from)
    }

    /// Each position whose value matters, with its pick.
    fn defined(&self) -> impl Iterator<Item = (usize, usize)> {
        (0..self.count()).filter_map(|i| Some((i, self.pick(i)?)))
    }

    /// As [`Self::defined`], without the picks from a splat, whose position says nothing.
    fn placed(&self) -> impl Iterator<Item = (usize, usize)> {
        self.defined().filter(|&(_, pick)| pick < self.count() || self.period.is_none())
    }

    fn has_one_source(&self) -> bool {
        self.sources[0] == self.sources[1]
    }

    fn stays_in_blocks(&self) -> bool {
        self.defined().all(|(i, pick)| pick % self.count() / self.block() == i / self.block())
    }

    /// A vector type whose lanes are the units, which must be at most 8 bytes. Floats stay floats where they can.
    fn ty(&self) -> Type {
        let own = self.sources[0].ty();
        if own.lanes() as usize == self.count() {
            own
        } else {
            Type::vector(Type::int(8 * self.unit as u32), self.count() as u32)
        }
    }

    /// The operands with which a primitive that takes unit `i` from `takes(i)` does this shuffle, if there are any.
    fn fit(&self, takes: impl Fn(usize) -> usize) -> Option<[Term<'a>; 2]> {
        let count = self.count();
        let mut operands = [None; 2];
        for (i, pick) in self.defined() {
            let (taken, source) = (takes(i), pick / count);
            let apart = (taken % count).abs_diff(pick % count) * self.unit;
            let is_same = apart == 0 || source == 1 && self.period.is_some_and(|period| apart.is_multiple_of(period));
            if !is_same || *operands[taken / count].get_or_insert(source) != source {
                return None;
            }
        }
        Some([0, 1].map(|slot| self.sources[operands[slot].or(operands[1 - slot]).unwrap_or(0)]))
    }

    /// By how many units a slide within groups of `group` would have to move, judging by the first pick.
    fn slide(&self, group: usize) -> Option<usize> {
        self.placed().next().map(|(i, pick)| (pick + self.count() - i) % group)
    }
}
