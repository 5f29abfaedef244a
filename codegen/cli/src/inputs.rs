//! The arguments of one call. A value is held as an `i64`: an integer itself, 0 or 1, or a float's bits.

use adlc_ir::Prim;

/// Memory that one or more arrays lie in.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Buffer {
    /// The type of the elements.
    pub prim: Prim,
    /// The elements, each with its low byte first.
    pub bytes: Vec<u8>,
}

impl Buffer {
    /// A buffer of the given values.
    pub fn new(prim: Prim, values: impl IntoIterator<Item = i64>) -> Self {
        let mut bytes = Vec::new();
        values.into_iter().for_each(|value| bytes.extend_from_slice(&value.to_le_bytes()[..prim.bytes()]));
        Self { prim, bytes }
    }

    /// Its values.
    pub fn values(&self) -> impl ExactSizeIterator<Item = i64> {
        let bits = |bytes: &[u8]| bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | i64::from(byte));
        self.bytes.chunks(self.prim.bytes()).map(move |bytes| normalized(self.prim, bits(bytes)))
    }
}

/// The value of type `prim` in the low bytes of `bits`.
pub(crate) fn normalized(prim: Prim, bits: i64) -> i64 {
    let unused = 64 - 8 * prim.bytes();
    if prim.is_int() && !prim.is_unsigned() {
        bits << unused >> unused
    } else {
        ((bits as u64) << unused >> unused) as i64
    }
}

/// The number that a `float` or `double` value holds.
pub fn real(prim: Prim, bits: i64) -> f64 {
    if prim == Prim::F32 { f32::from_bits(bits as u32).into() } else { f64::from_bits(bits as u64) }
}

/// Any integer of the type, or a float from -1 to 1.
pub fn random_value(prim: Prim, random: &mut fastrand::Rng) -> i64 {
    match prim {
        Prim::Bool => random.i64(0..2),
        Prim::F32 | Prim::F64 => prim.memory_type().float_bits(random.f64() * 2.0 - 1.0),
        _ => normalized(prim, random.i64(..)),
    }
}

/// What one parameter receives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Argument {
    /// A value.
    Scalar(i64),
    /// Part of a buffer. Arrays of one buffer may overlap.
    Array {
        /// An index into [`Inputs::buffers`].
        buffer: usize,
        /// The buffer's element that is the array's first.
        start: usize,
        /// The number of elements.
        length: usize,
    },
}

/// The arguments of one call, with the memory that they point to.
#[derive(Clone, Debug, Default)]
pub struct Inputs {
    /// The memory.
    pub buffers: Vec<Buffer>,
    /// One for each parameter.
    pub arguments: Vec<Argument>,
}

impl Inputs {
    /// Appends a scalar argument.
    pub fn push_scalar(&mut self, value: i64) {
        self.arguments.push(Argument::Scalar(value));
    }

    /// Appends an array that overlaps no other.
    pub fn push_array(&mut self, prim: Prim, values: impl IntoIterator<Item = i64>) {
        let buffer = Buffer::new(prim, values);
        self.arguments.push(Argument::Array { buffer: self.buffers.len(), start: 0, length: buffer.values().len() });
        self.buffers.push(buffer);
    }
}
