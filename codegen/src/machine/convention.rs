//! Where arguments arrive and results leave.

use adlc_arch::convention::{FLOAT_ARGUMENTS, INTEGER_ARGUMENTS, RESULT, SECOND_RESULT};
use adlc_ir::{FaultId, Function, Signature};

use crate::Entry;

const WORD_BYTES: i64 = 8;
/// The status, and then a packed call's value.
pub const RESULTS: [u8; 2] = [RESULT, SECOND_RESULT];

#[derive(Clone, Copy, Debug)]
pub enum Place {
    Register(i64),
    /// The number of a word that the caller pushed.
    Stack(i64),
    /// Bytes past the address in a register.
    Packed {
        register: i64,
        offset: i64,
    },
}

#[derive(Debug, Default)]
pub struct Convention {
    /// The place of each parameter and of its length. The pointer to the result comes last.
    places: Vec<[Place; 2]>,
    pub stack_words: u32,
}

impl Convention {
    pub fn assign(&mut self, signature: &Signature, entry: Entry) {
        let (mut integers, mut floats, mut words) = (INTEGER_ARGUMENTS.iter(), FLOAT_ARGUMENTS.iter(), 0);
        let mut next = |is_float: bool| {
            let registers = if is_float { &mut floats } else { &mut integers };
            if let (Entry::SystemV, Some(&register)) = (entry, registers.next()) {
                return Place::Register(register.into());
            }
            words += 1;
            match entry {
                Entry::SystemV => Place::Stack(words - 1),
                Entry::Packed => {
                    Place::Packed { register: INTEGER_ARGUMENTS[0].into(), offset: (words - 1) * WORD_BYTES }
                }
            }
        };
        self.places.clear();
        for param in &signature.params {
            let first = next(param.prim.is_float() && !param.is_array);
            self.places.push([first, if param.is_array { next(false) } else { first }]);
        }
        if signature.result.is_some() {
            self.places.push([next(false); 2]);
        }
        self.stack_words = if entry == Entry::SystemV { words as u32 } else { 0 };
    }

    pub fn place(&self, param: usize, is_length: bool) -> Place {
        self.places[param][usize::from(is_length)]
    }
}

/// What the function returns when a check fails.
pub fn status(function: &Function, entry: Entry, fault: FaultId) -> i64 {
    match entry {
        Entry::SystemV => function[fault].kind.status().into(),
        Entry::Packed => fault.index() as i64 + 1,
    }
}
