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
        self.picked_from_group(&bytes_of(self.cx.f, value, &mut 0)[..bits as usize / 8], Type::int(bits))
    }

    /// Words of the given bytes, as lanes of type `lane`, if all come from one group that is as wide.
    fn picked_from_group(&mut self, bytes: &[Byte], lane: Type) -> Option<Parts> {
        let (mut picks, mut found, bits) = (Vec::new(), None, bytes.len() as u32 * 8);
        for &byte in bytes {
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
        self.works_at(bits);
        let words = self.words(found?).into_iter().map(|(words, skipped)| {
            let picks: Vec<_> = picks.iter().map(|pick| pick.map(|pick| pick + skipped)).collect();
            pick_bytes(self.cx.f, words, &picks, lane)
        });
        Some(words.collect())
    }

    /// The memory of a group whose members, in order, are all bytes of one value or group that is as wide.
    pub fn group_of_word(&mut self, stream: usize, members: &[&StreamStore]) -> Option<Parts> {
        let lane = self.stream(stream).ty;
        let bits = lane.bits() * members.len() as u32;
        let in_order = !self.is_flipped(stream) && !self.cx.scrambled;
        (lane.is_int()
            && members.len() > 1
            && matches!(bits, 16 | 32 | 64)
            && in_order
            && !self.layout.is_padded(bits))
        .then_some(())?;
        let bytes_of = |member: &&StreamStore| {
            bytes_of(self.cx.f, member.access.value, &mut 0).into_iter().take(lane.bytes() as usize)
        };
        let bytes: Vec<Byte> = members.iter().flat_map(bytes_of).collect();
        self.picked_from_group(&bytes, lane).or_else(|| {
            let Byte::Of(word, _) = bytes[0] else { return None };
            let pick = |&byte: &Byte| {
                if let Byte::Of(source, at) = byte { (source == word).then_some(Some(at)) } else { None }
            };
            let picks: Vec<_> =
                bytes.iter().map(pick).collect::<Option<_>>().filter(|_| self.cx.f.ty(word).bits() == bits)?;
            self.works_at(bits);
            Some(self.whole(word).iter().map(|&words| pick_bytes(self.cx.f, words, &picks, lane)).collect())
        })
    }
}
