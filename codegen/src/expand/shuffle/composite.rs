//! Shuffles that take several primitives. Each way leaves simpler shuffles: with fewer sources, within blocks, or in
//! wider units.

use adlc_ir::{Op, Type};
use smallvec::SmallVec;

use super::{BLOCK_BYTES, Shuffle, defined, lower as shuffle};
use crate::expand::lanes::build;
use crate::expand::term::Term;

pub(super) fn lower<'a>(s: &Shuffle<'a>) -> Term<'a> {
    let narrow = || {
        [BLOCK_BYTES, 8, 4]
            .into_iter()
            .find_map(|unit| fetch_then_arrange(s, unit))
            .or_else(|| arrange_then_send(s))
            .or_else(|| through_pairs(s))
            .or_else(|| from_two_blocks(s))
    };
    let across = || interleave(s).or_else(|| slide(s)).or_else(|| (s.unit < 4).then(narrow)?);
    deinterleave(s)
        .or_else(|| if s.stays_in_blocks() { None } else { across() })
        .or_else(|| by_source(s))
        .unwrap_or_else(|| one_by_one(s))
}

/// The even or the odd units of two sources. The other parity shares the first step.
fn deinterleave<'a>(s: &Shuffle<'a>) -> Option<Term<'a>> {
    let (count, block) = (s.count(), s.block());
    let half = Some(block / 2).filter(|&half| half > 0 && !s.has_one_source())?;
    let (parity, sources) = (0..2).find_map(|parity| Some((parity, s.fit(|i| 2 * i + parity)?)))?;
    let words = count / half;
    let mixed = if s.unit >= 4 {
        let takes = |i| i % block / half * count + i / block * block + i % half * 2 + parity;
        super::direct::lower(&Shuffle::new(sources, s.unit, &|i| Some(takes(i))))?
    } else {
        let sort = |x| shuffle([x, x], s.unit, &|i| Some(i / block * block + i % half * 2 + i % block / half));
        shuffle(sources.map(sort), 8, &|i| Some(i % 2 * words + (i & !1) + parity))
    };
    Some(shuffle([mixed; 2], 8, &|i| Some(2 * i % words + 2 * i / words)))
}

/// The lower or the upper halves of two sources in turn. The other half shares the first step.
fn interleave<'a>(s: &Shuffle<'a>) -> Option<Term<'a>> {
    let (count, block) = (s.count(), Some(s.block()).filter(|&block| block > 1)?);
    let (half, sources) = (0..2).find_map(|half| Some((half, s.fit(|i| i % 2 * count + (half * count + i) / 2)?)))?;
    let within =
        |first: usize| shuffle(sources, s.unit, &|i| Some(i % 2 * count + i / block * block + first + i % block / 2));
    let blocks = count / block;
    Some(shuffle([within(0), within(block / 2)], BLOCK_BYTES, &|i| Some(i % 2 * blocks + (half * blocks + i) / 2)))
}

/// A window on two sources end to end: the two nearest windows of whole blocks, aligned within each block.
fn slide<'a>(s: &Shuffle<'a>) -> Option<Term<'a>> {
    let (count, block) = (s.count(), s.block());
    let by = s.slide(count).filter(|by| by % block != 0)?;
    let sources = s.fit(|i| i + by)?;
    let windows = [0, 1].map(|next| shuffle(sources, BLOCK_BYTES, &|i| Some(i + by / block + next)));
    let by = by % block;
    Some(shuffle(windows, s.unit, &|i| Some((i % block + by) / block * count + i / block * block + (i + by) % block)))
}

/// What one block holds: four pieces at most, and one more that shows it to be full.
type Slots<T> = SmallVec<T, 5>;

/// The position of `item` in `list`, to which it is added if it is new and there is room.
fn slot<T: PartialEq>(list: &mut Slots<T>, item: T, room: usize) -> Option<usize> {
    list.iter().position(|known| *known == item).or_else(|| {
        list.push(item);
        (list.len() <= room).then(|| list.len() - 1)
    })
}

/// Brings to each block the pieces of `piece` bytes that it needs, if they fit, and arranges them there.
fn fetch_then_arrange<'a>(s: &Shuffle<'a>, piece: usize) -> Option<Term<'a>> {
    let (count, block) = (s.count(), s.block());
    let (units, room) = (piece / s.unit, BLOCK_BYTES / piece);
    let zeros = s.sources[1].is_zero();
    let mut fetched: [Slots<usize>; 4] = Default::default();
    let mut arranged = s.picks;
    for (i, pick) in s.defined().filter(|&(_, pick)| !zeros || pick < count) {
        let slot = slot(&mut fetched[i / block], pick / units, room)?;
        arranged[i] = (i / block * block + slot * units + pick % units) as u8;
    }
    let pieces = shuffle(s.sources, piece, &|i| fetched[i / room].get(i % room).copied());
    Some(shuffle([pieces, s.sources[1]], s.unit, &|i| defined(arranged[i])))
}

/// Makes each four bytes of the result in the block that holds their parts, if there is one, and sends them on.
fn arrange_then_send<'a>(s: &Shuffle<'a>) -> Option<Term<'a>> {
    let (block, units) = (s.block(), 4 / s.unit);
    let mut made: [Slots<&[u8]>; 4] = Default::default();
    let mut sent = [None; 16];
    for (word, parts) in s.has_one_source().then_some(s.picks())?.chunks(units).enumerate() {
        let mut homes = parts.iter().filter_map(|&pick| Some(defined(pick)? / block));
        let Some(home) = homes.next() else { continue };
        homes.all(|other| other == home).then_some(())?;
        sent[word] = Some(4 * home + slot(&mut made[home], parts, 4)?);
    }
    let words = shuffle(s.sources, s.unit, &|i| defined(made[i / block].get(i % block / units)?[i % units]));
    Some(shuffle([words; 2], 4, &|i| sent[i]))
}

/// Bytes, where pairs of bytes can go anywhere: fetches the pair of each even byte, and that of each odd one.
fn through_pairs<'a>(s: &Shuffle<'a>) -> Option<Term<'a>> {
    let (cx, count) = (s.sources[0].cx, s.count());
    (s.unit == 1 && cx.has_plain(Op::Permute2, Type::vector(Type::I16, count as u32 / 2))).then(|| {
        let pairs = [0, 1].map(|parity| shuffle(s.sources, 2, &|i| Some(s.pick(2 * i + parity)? / 2)));
        shuffle(pairs, 1, &|i| Some(i % 2 * count + (i & !1) + s.pick(i)? % 2))
    })
}

/// Lines up two blocks under each block of the result, if it needs no more, and picks from those.
fn from_two_blocks<'a>(s: &Shuffle<'a>) -> Option<Term<'a>> {
    let (count, block) = (s.count(), s.block());
    let mut needed: [Slots<usize>; 4] = Default::default();
    // Blocks that are in place come first, in the hope that the first line-up is a source as it is.
    let in_place = s.defined().filter(|&(i, pick)| pick / block == i / block);
    for (i, pick) in in_place.chain(s.defined()) {
        slot(&mut needed[i / block], pick / block, 2)?;
    }
    let lined_up = [0, 1].map(|slot| shuffle(s.sources, BLOCK_BYTES, &|i| needed[i].get(slot).copied()));
    Some(shuffle(lined_up, s.unit, &|i| {
        let pick = s.pick(i)?;
        Some(usize::from(needed[i / block][0] != pick / block) * count + i / block * block + pick % block)
    }))
}

/// Shuffles of one source, and a blend before or after.
fn by_source<'a>(s: &Shuffle<'a>) -> Option<Term<'a>> {
    let count = s.count();
    let is_blend = s.defined().all(|(i, pick)| pick % count == i);
    if s.has_one_source() || is_blend {
        return None;
    }
    let from = |source: usize, i: usize| s.pick(i).filter(|pick| pick / count == source).map(|pick| pick % count);
    if s.unit < 4 && s.stays_in_blocks() && s.period.is_none() {
        let [a, b] = [0, 1].map(|source| {
            let own = s.sources[source];
            shuffle([own, own.int(0)], s.unit, &|i| from(source, i).or(Some(count))).view(Type::I8)
        });
        return Some(a | b);
    }
    let mut taken = [None; 64];
    if s.period.is_none() && s.defined().all(|(_, pick)| *taken[pick % count].get_or_insert(pick) == pick) {
        let blended = shuffle(s.sources, s.unit, &|i| taken[i]);
        return Some(shuffle([blended; 2], s.unit, &|i| Some(s.pick(i)? % count)));
    }
    let moved = [0, 1].map(|source| shuffle([s.sources[source]; 2], s.unit, &|i| from(source, i)));
    Some(shuffle(moved, s.unit, &|i| Some(s.pick(i)? / count * count + i)))
}

fn one_by_one<'a>(s: &Shuffle<'a>) -> Term<'a> {
    let s = s.at(s.unit.min(8)).expect("a unit splits into any smaller one");
    let (ty, count) = (s.ty(), s.count());
    build(ty, 0, &|i| {
        let pick = s.pick(i).unwrap_or(0);
        let source = s.sources[pick / count].view(ty);
        source.cx.emit(Op::Extract, ty.lane(), &[source, source.imm(pick % count)])
    })
}
