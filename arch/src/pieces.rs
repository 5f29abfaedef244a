//! Encodes single instructions. Functions repeat the same few, so the bytes of each are kept.

use std::collections::hash_map::Entry;

use iced_x86::{Code, Encoder, Instruction};
use rustc_hash::FxHashMap;

use crate::encoding::{Encodings, Reference, Step};
use crate::layout::Opcode;
use crate::{Address, Operand};

/// The most instructions that are kept. They fill a table of 460 KB.
const MAX_KEPT: usize = 7000;

/// An encoded instruction, which lacks only the distance to its label or to its constant.
#[derive(Clone, Copy)]
pub(crate) struct Piece {
    /// Its bytes, of which a branch has none.
    pub padded: [u8; 16],
    pub length: u8,
    pub lack: Lack,
}

#[derive(Clone, Copy)]
pub(crate) enum Lack {
    Nothing,
    /// The displacement that reaches a parameter's constant. It starts `tail` bytes before the end.
    Pool {
        parameter: u8,
        tail: u8,
    },
    Branch {
        parameter: u8,
        short: Option<Opcode>,
        long: Opcode,
    },
}

/// A row of steps, and the [`pack`]ed operands.
type Key = (u32, u64, u64);

pub(crate) struct Pieces {
    encodings: &'static Encodings,
    encoder: Encoder,
    known: FxHashMap<Key, Piece>,
}

impl Pieces {
    pub fn new(encodings: &'static Encodings) -> Pieces {
        Pieces { encodings, encoder: Encoder::new(64), known: FxHashMap::default() }
    }

    /// The instruction of this row of steps.
    #[inline]
    pub fn get(&mut self, row: u32, operands: &[Operand]) -> Result<&Piece, String> {
        let key = pack(operands).map(|bits| (row, bits as u64, (bits >> 64) as u64));
        if self.known.len() >= MAX_KEPT {
            self.known.clear();
        }
        // Operands that are too many to pack are encoded each time, under a key that no others have.
        match self.known.entry(key.unwrap_or_default()) {
            Entry::Occupied(known) if key.is_some() => Ok(known.into_mut()),
            entry => Ok(entry.insert_entry(encode(&mut self.encoder, self.encodings, row, operands)?).into_mut()),
        }
    }
}

#[inline(never)]
fn encode(encoder: &mut Encoder, encodings: &Encodings, row: u32, operands: &[Operand]) -> Result<Piece, String> {
    let (step, mut instruction) = (encodings.steps[row as usize], Instruction::default());
    match encodings.build(step, operands, &mut instruction).ok_or("an operand does not fit its instruction")? {
        Reference::None => whole(encoder, &instruction),
        Reference::Pool(parameter) => {
            let piece = whole(encoder, &instruction)?;
            let tail = piece.length - encoder.get_constant_offsets().displacement_offset() as u8;
            Ok(Piece { lack: Lack::Pool { parameter, tail }, ..piece })
        }
        Reference::Label(parameter) => {
            let mut opcode = |code, displacement: u8| {
                instruction.set_code(code);
                let Piece { padded: [first, second, third, ..], length, .. } = whole(encoder, &instruction)?;
                Ok::<_, String>(Opcode { bytes: [first, second, third], length: length - displacement })
            };
            let Step(long, short, ..) = step;
            let (long, short) = (opcode(long, 4)?, (short != Code::INVALID).then(|| opcode(short, 1)).transpose()?);
            Ok(Piece { padded: [0; 16], length: 0, lack: Lack::Branch { parameter, short, long } })
        }
    }
}

#[inline(always)]
fn whole(encoder: &mut Encoder, instruction: &Instruction) -> Result<Piece, String> {
    let length = encoder.encode(instruction, 0);
    let (mut buffer, mut padded) = (encoder.take_buffer(), [0; 16]);
    let length = length.map_err(|error| error.to_string())?;
    padded[..length].copy_from_slice(&buffer);
    buffer.clear();
    encoder.set_buffer(buffer);
    Ok(Piece { padded, length: length as u8, lack: Lack::Nothing })
}

/// A number that tells all that a [`Piece`] depends on, unless there is too much of it.
///
/// Each operand is some bits and then three that say which and how many. A 1 goes before them all.
#[inline]
fn pack(operands: &[Operand]) -> Option<u128> {
    let optional = |register: Option<u8>| register.map_or(0, |number| u64::from(number) + 1);
    operands.iter().try_fold(1, |packed: u128, operand| {
        let with = |kind: u128, value: u64, bits: u32| {
            (packed >> (u128::BITS - 3 - bits) == 0).then(|| (packed << bits | u128::from(value)) << 3 | kind)
        };
        match *operand {
            Operand::None => with(0, 0, 0),
            Operand::Pool(_) => with(1, 0, 0),
            Operand::Label(_) => with(2, 0, 0),
            Operand::Register(number) => with(3, number.into(), 8),
            Operand::Immediate(value) => match i32::try_from(value) {
                Ok(narrow) => with(4, narrow.cast_unsigned().into(), 32),
                Err(_) => with(5, value.cast_unsigned(), 64),
            },
            Operand::Address(Address { base, index, scale, displacement }) => {
                let registers = (optional(base) << 9 | optional(index)) << 8 | u64::from(scale);
                with(6, registers << 32 | u64::from(displacement.cast_unsigned()), 58)
            }
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn different_operands_pack_differently() {
        let (mut rng, mut seen) = (fastrand::Rng::with_seed(1), FxHashMap::default());
        for trial in 0..50_000 {
            let operand = |_| {
                let value = [0, 1, 3, -1, 255, i32::MIN.into(), u32::MAX.into(), i64::MIN][rng.usize(..8)];
                let [base, index] = [(); 2].map(|()| [None, Some(0), Some(255)][rng.usize(..3)]);
                match rng.u8(..4) {
                    0 => Operand::None,
                    1 => Operand::Register(value as u8),
                    2 => Operand::Immediate(value),
                    _ => Operand::Address(Address { base, index, scale: rng.u8(..2), displacement: value as i32 }),
                }
            };
            let operands: Vec<_> = (0..trial % 6).map(operand).collect();
            if let Some(packed) = pack(&operands) {
                assert_eq!(*seen.entry(packed).or_insert_with(|| operands.clone()), operands);
            }
        }
        assert!(seen.len() > 5000, "only {} lists were packed", seen.len());
    }
}
