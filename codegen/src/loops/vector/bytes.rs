//! Words put together from the members of a group, or taken apart into them, by shifts and masks alone. Whatever the
//! byte order, that is one shuffle of the group's memory.

use adlc_ir::{Function, Op, Type, Value};

use super::layout::{Parts, recast, shuffle};
use super::window::Window;
use crate::loops::memory::StreamStore;

/// The visits that one word may take, since expressions share their parts.
const MOST_VISITS: u32 = 96;

#[derive(Clone, Copy, PartialEq)]
enum Byte {
    Zero,
    Of(Value, i64),
    Unknown,
}

/// Where each byte of an integer comes from, lowest first.
fn bytes_of(f: &Function, value: Value, visits: &mut u32) -> [Byte; 8] {
    let node = f[value];
    let ([a, b, _], size) = (node.args, i64::from(node.ty.bytes()));
    let each = |byte: &dyn Fn(i64) -> Byte| {
        std::array::from_fn(|at| if (at as i64) < size { byte(at as i64) } else { Byte::Unknown })
    };
    *visits += 1;
    let constant = node.args().get(1).and_then(|&b| f.as_int(b));
    match (node.op, constant) {
        _ if *visits > MOST_VISITS => each(&|at| Byte::Of(value, at)),
        (Op::Or | Op::Add | Op::Xor, None) => {
            let (a, b) = (bytes_of(f, a, visits), bytes_of(f, b, visits));
            let disjoint = (0..size as usize).all(|at| a[at] == Byte::Zero || b[at] == Byte::Zero);
            each(&|at| match (a[at as usize], b[at as usize]) {
                (Byte::Zero, byte) | (byte, _) if disjoint => byte,
                _ => Byte::Of(value, at),
            })
        }
        (Op::And, Some(mask)) if mask.to_le_bytes().iter().all(|byte| matches!(byte, 0 | 255)) => {
            let a = bytes_of(f, a, visits);
            each(&|at| if mask >> (8 * at) & 1 == 1 { a[at as usize] } else { Byte::Zero })
        }
        (Op::Shl | Op::Shr | Op::Sar, Some(count)) if count % 8 == 0 && (0..size * 8).contains(&count) => {
            let (a, by) = (bytes_of(f, a, visits), if node.op == Op::Shl { -count / 8 } else { count / 8 });
            let outside = if node.op == Op::Sar { Byte::Unknown } else { Byte::Zero };
            each(&|at| if (0..size).contains(&(at + by)) { a[(at + by) as usize] } else { outside })
        }
        (Op::SExt | Op::ZExt | Op::Trunc, _) if f.ty(a).is_int() => {
            let (from, a) = (i64::from(f.ty(a).bytes()), bytes_of(f, a, visits));
            each(&|at| {
                if at < from {
                    a[at as usize]
                } else if node.op == Op::ZExt {
                    Byte::Zero
                } else {
                    Byte::Unknown
                }
            })
        }
        _ => each(&|at| Byte::Of(value, at)),
    }
}

/// Shuffles the bytes within each word of `picks.len()` bytes. A pick of `None` is zero.
fn pick_bytes(f: &mut Function, words: Value, picks: &[Option<i64>], lane: Type) -> Value {
    let (bytes, size) = (recast(f, words, Type::I8), picks.len() as i64);
    let (zero, lanes) = (f.int(f.ty(bytes), 0), i64::from(f.ty(bytes).lanes()));
    let picked =
        shuffle(f, bytes, zero, |at| picks[(at % size) as usize].map_or(lanes + at, |pick| at / size * size + pick));
    recast(f, picked, lane)
}

impl Window<'_, '_> {
    /// The low `bits` bits of a value, if they are all bytes of one group that is as wide.
    pub fn word_of_group(&mut self, value: Value, bits: u32) -> Option<Parts> {
        let node = self.cx.f[value];
        let fills = |stream: &crate::loops::memory::Stream| {
            stream.stride > Some(1) && stream.stride.map(|stride| stride * stream.size() * 8) == Some(bits.into())
        };
        (matches!(node.op, Op::Or | Op::Add | Op::Xor)
            && node.ty.is_int()
            && self.cx.plan.memory.streams.iter().any(fills))
        .then_some(())?;
        let (mut picks, mut found) = (Vec::new(), None);
        for &byte in &bytes_of(self.cx.f, value, &mut 0)[..bits as usize / 8] {
            picks.push(match byte {
                Byte::Zero => None,
                Byte::Unknown => return None,
                Byte::Of(member, at) => {
                    let (group, field) = self.field_of_word(member, bits)?;
                    (*found.get_or_insert(group) == group).then_some(())?;
                    Some(field * i64::from(self.cx.f.ty(member).bytes()) + at)
                }
            });
        }
        let words = self.words(found?).into_iter().map(|(words, skipped)| {
            let picks: Vec<_> = picks.iter().map(|pick| pick.map(|pick| pick + skipped)).collect();
            pick_bytes(self.cx.f, words, &picks, Type::int(bits))
        });
        Some(words.collect())
    }

    /// The memory of a group whose members, in order, are all bytes of one value that is as wide.
    pub fn group_of_word(&mut self, stream: usize, members: &[&StreamStore]) -> Option<Parts> {
        let lane = self.stream(stream).ty;
        let bits = lane.bits() * members.len() as u32;
        (lane.is_int()
            && members.len() > 1
            && !self.is_flipped(stream)
            && !self.cx.scrambled
            && !self.layout.is_padded(lane.bits()))
        .then_some(())?;
        let (mut picks, mut found) = (Vec::new(), None);
        for member in members {
            for &byte in &bytes_of(self.cx.f, member.access.value, &mut 0)[..lane.bytes() as usize] {
                let Byte::Of(word, at) = byte else { return None };
                (*found.get_or_insert(word) == word).then_some(())?;
                picks.push(Some(at));
            }
        }
        let word = found.filter(|&word| {
            self.cx.f.ty(word).bits() == bits
                && self.layout.parts(bits) == self.layout.parts(lane.bits()) * members.len() as u32
        })?;
        Some(self.whole(word).iter().map(|&words| pick_bytes(self.cx.f, words, &picks, lane)).collect())
    }
}
