//! Moves between lanes by constant indices.
//!
//! A shuffle is first restated in the widest units that it moves whole. [`direct`] then looks for one primitive that
//! does it, and [`composite`] otherwise splits it into simpler shuffles.

mod composite;
mod direct;

use adlc_ir::{Op, Type};

use super::expander::{BLOCK_BITS, MOST_LANES};
use super::lanes::block_lanes;
use super::term::Term;

const BLOCK_BYTES: usize = BLOCK_BITS as usize / 8;

/// The pick of a unit for which any value will do.
const ANY: u8 = u8::MAX;

/// A shuffle of whole registers, in units of a power of two of bytes.
#[derive(Clone, Copy)]
struct Shuffle<'a> {
    /// Equal if only one is used. A splat comes second, and its units are picked in place.
    sources: [Term<'a>; 2],
    /// For each unit of the result, its position in the two sources end to end, or [`ANY`].
    picks: [u8; MOST_LANES],
    /// The logarithm of the number of units.
    log_count: u32,
    /// The bytes in a unit: at most a block.
    unit: usize,
    /// If the second source is a splat, the bytes after which it repeats.
    period: Option<usize>,
}

/// The operator `Shuffle`.
pub(super) fn expand<'a>(a: Term<'a>, b: Term<'a>, indices: Term<'a>) -> Term<'a> {
    let last = 2 * a.lanes() - 1;
    match indices.as_datum() {
        Some(indices) => shuffle(a, b, |i| usize::try_from(indices.lane(i)).ok().map(|index| index & last)),
        None => a.cx.emit(Op::Permute2, a.ty(), &[a, b, indices & last as i64]),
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

fn defined(pick: u8) -> Option<usize> {
    (pick != ANY).then_some(pick.into())
}

/// The bytes after which `source` is known to repeat.
fn period(source: Term) -> Option<usize> {
    let source = source.operand_of(Op::Bitcast).unwrap_or(source);
    (source.op() == Op::Splat).then(|| if source.is_zero() { 1 } else { source.ty().lane().bytes() as usize })
}

impl<'a> Shuffle<'a> {
    fn new(mut sources: [Term<'a>; 2], unit: usize, pick: &dyn Fn(usize) -> Option<usize>) -> Self {
        let log_count = sources[0].ty().bytes().trailing_zeros() - unit.trailing_zeros();
        let (count, mut picks) = (1u8 << log_count, [ANY; MOST_LANES]);
        picks[..count.into()]
            .iter_mut()
            .enumerate()
            .for_each(|(i, slot)| *slot = pick(i).map_or(ANY, |pick| pick as u8));
        // Loops over the whole array, with no early exit, are done in a few vector instructions.
        let uses = |first: u8| picks.iter().fold(false, |uses, pick| uses | (pick.wrapping_sub(first) < count));
        if !uses(0) || !uses(count) {
            sources = [sources[usize::from(uses(count))]; 2];
        }
        let periods = sources.map(|source| period(source).filter(|&period| period <= unit));
        let swapped = periods[0].is_some() && periods[1].is_none();
        let (kept, flipped) = (if sources[0] == sources[1] { 0 } else { count }, if swapped { count } else { 0 });
        let repeats = periods.map(|period| period.is_some());
        for (i, pick) in picks.iter_mut().enumerate() {
            let is_in_place = if *pick < count { repeats[0] } else { repeats[1] };
            let position = if is_in_place { i as u8 } else { *pick & (count - 1) };
            *pick = if *pick == ANY { ANY } else { (*pick & kept ^ flipped) | position };
        }
        if swapped {
            sources.swap(0, 1);
        }
        let mut shuffle = Self { sources, picks, log_count, unit, period: periods[usize::from(!swapped)] };
        while let Some(picks) = shuffle.picks_of_pairs() {
            (shuffle.picks, shuffle.log_count, shuffle.unit) = (picks, shuffle.log_count - 1, 2 * shuffle.unit);
        }
        shuffle
    }

    /// The picks in units twice as wide, if it moves those whole.
    fn picks_of_pairs(&self) -> Option<[u8; MOST_LANES]> {
        if self.unit == BLOCK_BYTES {
            return None;
        }
        let mut picks = [ANY; MOST_LANES];
        for (pick, &pair) in picks.iter_mut().zip(self.picks().as_chunks().0) {
            *pick = match pair {
                [ANY, ANY] => ANY,
                [ANY, high] if high % 2 == 1 => high / 2,
                [low, high] if low % 2 == 0 && (high == ANY || high == low + 1) => low / 2,
                _ => return None,
            };
        }
        Some(picks)
    }

    /// The same shuffle in units of `unit` bytes, unless it splits those.
    fn at(&self, unit: usize) -> Option<Self> {
        let mut shuffle = (unit <= self.unit).then_some(*self)?;
        while shuffle.unit > unit {
            let (wide, count) = (shuffle.picks, shuffle.count());
            for (halves, &pick) in shuffle.picks.as_chunks_mut().0.iter_mut().zip(&wide[..count]) {
                *halves = if pick == ANY { [ANY; 2] } else { [2 * pick, 2 * pick + 1] };
            }
            (shuffle.log_count, shuffle.unit) = (shuffle.log_count + 1, shuffle.unit / 2);
        }
        Some(shuffle)
    }

    /// The units in a source. As a shift it lets the compiler see that dividing by it is one too.
    fn count(&self) -> usize {
        1 << self.log_count
    }

    /// The units in a block.
    fn block(&self) -> usize {
        1 << (BLOCK_BYTES.trailing_zeros() - self.unit.trailing_zeros())
    }

    fn picks(&self) -> &[u8] {
        &self.picks[..self.count()]
    }

    fn pick(&self, i: usize) -> Option<usize> {
        defined(self.picks[i])
    }

    /// Each position whose value matters, with its pick.
    fn defined(&self) -> impl Iterator<Item = (usize, usize)> {
        self.picks().iter().enumerate().filter_map(|(i, &pick)| Some((i, defined(pick)?)))
    }

    /// As [`Self::defined`], without the picks from a splat, whose position says nothing.
    fn placed(&self) -> impl Iterator<Item = (usize, usize)> {
        self.defined().filter(|&(_, pick)| pick < self.count() || self.period.is_none())
    }

    fn has_one_source(&self) -> bool {
        self.sources[0] == self.sources[1]
    }

    fn stays_in_blocks(&self) -> bool {
        let block_number = (self.count() - self.block()) as u8;
        let stays = |i: usize, pick: u8| (pick == ANY) | ((pick ^ i as u8) & block_number == 0);
        self.picks.iter().enumerate().fold(true, |all, (i, &pick)| all & stays(i, pick))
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
            let is_same = apart == 0 || source == 1 && self.period.is_some_and(|period| apart & (period - 1) == 0);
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
