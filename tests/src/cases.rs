//! Arguments for a test, chosen by the names of the parameters.
//!
//! Among arrays, `idx…` holds indices, `text…` printable characters and `pos…` positive values, and all `same…` arrays
//! are equal. Among scalars, `n` is the length, `side` its square root, `off` and `taps` are small, and `key` is 0.

use adlc_ir::{Parameter, Prim, Signature};
use fastrand::Rng;
use vloop::{Argument, Buffer, Inputs, random_value};

const EDGE_INTEGERS: [i64; 21] = {
    let (int, long) = (i32::MAX as i64, i64::MAX);
    [
        0,
        1,
        -1,
        2,
        -2,
        31,
        32,
        33,
        64,
        127,
        -128,
        255,
        32767,
        -32768,
        65535,
        int,
        !int,
        int - 1,
        long,
        !long,
        (1 << 53) + 1,
    ]
};
const EDGE_FLOATS: [f64; 17] = {
    let (nan, infinity) = (f64::NAN, f64::INFINITY);
    [
        0.0,
        -0.0,
        1.0,
        -1.0,
        0.5,
        -2.5,
        1e-42,
        1e-310,
        2147483648.0,
        -3e9,
        1e19,
        -1e19,
        3e38,
        8388609.0,
        nan,
        infinity,
        -infinity,
    ]
};

/// What the elements and scalars are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Values {
    /// Spread over the type's range.
    Random,
    /// The same elements, and scalars of everyday size.
    Typical,
    /// One in four is at an edge: a limit of some type, a zero, a NaN.
    Edges,
    /// From a handful, so that ties and equal neighbours are common.
    Few,
}

/// How the arrays lie.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layout {
    /// Each on its own.
    Apart,
    /// Each array starts this many elements after the last one of its type. At 0 they are one array.
    Overlapping(isize),
    /// Each on its own, and this one, counted among the arrays, has this many elements fewer.
    OneShort(usize, usize),
}

/// A recipe for the arguments of one call.
#[derive(Clone, Copy, Debug)]
pub struct Case {
    /// The elements of each array.
    pub length: usize,
    /// What they hold.
    pub values: Values,
    /// Where they are.
    pub layout: Layout,
    /// Decides the rest.
    pub seed: u64,
}

/// `count` cases that mix lengths, values and layouts.
pub fn assorted(signature: &Signature, seed: u64, count: usize) -> Vec<Case> {
    let mut random = Rng::with_seed(seed);
    let arrays = signature.params.iter().filter(|param| param.is_array).count().max(1);
    let case = |index: usize| {
        let length = match index % 8 {
            1 => random.usize(..10),
            3 => (8 << random.usize(..6)) + random.usize(..3) - 1,
            7 if index % 16 == 15 => random.usize(1000..4500),
            2 | 5 => random.usize(130..600),
            _ => random.usize(10..130),
        };
        let layout = match random.u8(..10) {
            _ if index == 0 => Layout::Apart,
            0 | 1 => Layout::Overlapping(0),
            2 => Layout::Overlapping(random.isize(-4..=4)),
            3 => Layout::Overlapping(random.isize(-70..=70)),
            4 => Layout::OneShort(random.usize(..arrays), 1 + if random.bool() { 0 } else { random.usize(..=length) }),
            _ => Layout::Apart,
        };
        let values = [Values::Random, Values::Random, Values::Edges, Values::Edges, Values::Few][random.usize(..5)];
        Case { length, values, layout, seed: random.u64(..) }
    };
    (0..count).map(case).collect()
}

impl Case {
    /// The arguments themselves.
    pub fn inputs(&self, signature: &Signature) -> Inputs {
        let (mut inputs, mut random) = (Inputs::default(), Rng::with_seed(self.seed));
        for (position, param) in signature.params.iter().enumerate() {
            if !param.is_array {
                inputs.push_scalar(self.scalar(param, &mut random));
                continue;
            }
            let (length, distance) = match self.layout {
                Layout::Overlapping(distance) => (self.length, distance),
                Layout::OneShort(array, by) if array == inputs.buffers.len() => (self.length.saturating_sub(by), 0),
                _ => (self.length, 0),
            };
            let shares = |(other, _): &(&Parameter, usize)| {
                other.is_array && other.prim == param.prim && matches!(self.layout, Layout::Overlapping(_))
            };
            let sharers: Vec<usize> = signature.params.iter().zip(0..).filter(shares).map(|(_, at)| at).collect();
            let (rank, last) =
                (sharers.iter().take_while(|&&at| at < position).count(), sharers.len().saturating_sub(1));
            let buffer = match sharers.first().and_then(|&first| inputs.arguments.get(first)) {
                Some(&Argument::Array { buffer, .. }) => buffer,
                _ => {
                    inputs.buffers.push(self.buffer(param, length + last * distance.unsigned_abs(), &mut random));
                    inputs.buffers.len() - 1
                }
            };
            let start = distance.unsigned_abs() * if distance < 0 { last - rank } else { rank };
            inputs.arguments.push(Argument::Array { buffer, start, length });
        }
        inputs
    }

    fn buffer(&self, param: &Parameter, length: usize, random: &mut Rng) -> Buffer {
        let mut own = if param.name.starts_with("same") { Rng::with_seed(self.seed) } else { random.fork() };
        // Rare enough that the loop gets somewhere before it faults or stops.
        let odd_one = (self.values == Values::Edges).then(|| random.usize(..=length * 2));
        let element = |at| match (param.name.get(..3), param.prim) {
            (Some("idx" | "sam" | "tex" | "pos"), prim) if odd_one == Some(at) => edge(prim, random),
            (Some("idx"), _) => own.i64(0..self.length.max(1) as i64),
            (Some("tex"), prim) if prim.is_int() => own.i64(32..127),
            (Some("pos"), prim) if prim.is_int() => own.i64(1..prim.memory_type().max_signed().min(30000)),
            (Some("pos"), prim) if prim.is_float() => prim.memory_type().float_bits(0.001 + own.f64()),
            (_, prim) => self.value(prim, &mut own),
        };
        Buffer::new(param.prim, (0..length).map(element))
    }

    fn scalar(&self, param: &Parameter, random: &mut Rng) -> i64 {
        match param.name.as_str() {
            "n" => self.length as i64,
            "side" => self.length.isqrt() as i64,
            "off" if self.values == Values::Typical => 3,
            "off" => random.i64(-4..20),
            "taps" if self.values == Values::Typical => 9,
            "taps" => random.i64(0..20),
            "key" if matches!(self.values, Values::Random | Values::Typical) => 0,
            _ if self.values == Values::Edges => edge(param.prim, random),
            _ if param.prim.is_int() && (self.values == Values::Typical || random.bool()) => random.i64(1..64) * 2 + 1,
            _ => self.value(param.prim, random),
        }
    }

    fn value(&self, prim: Prim, random: &mut Rng) -> i64 {
        match self.values {
            Values::Edges if random.u8(..4) == 0 => edge(prim, random),
            Values::Few if prim.is_float() => {
                prim.memory_type().float_bits([-1.0, -0.0, 0.0, 0.5, 2.0][random.usize(..5)])
            }
            Values::Few if prim.is_int() => within(prim, random.i64(-2..4)),
            _ => random_value(prim, random),
        }
    }
}

fn within(prim: Prim, value: i64) -> i64 {
    if prim == Prim::U16 { value & 0xffff } else { prim.memory_type().wrap(value) }
}

fn edge(prim: Prim, random: &mut Rng) -> i64 {
    match prim {
        Prim::Bool => random.i64(0..2),
        Prim::F32 | Prim::F64 => prim.memory_type().float_bits(EDGE_FLOATS[random.usize(..EDGE_FLOATS.len())]),
        _ => within(prim, EDGE_INTEGERS[random.usize(..EDGE_INTEGERS.len())]),
    }
}
