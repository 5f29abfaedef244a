//! What a call did, and how two calls differ.

use crate::{Argument, Buffer, Inputs, real};
use adlc_ir::{Pos, Prim, Signature};

/// How a call ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// Normally, with its result if it has one.
    Returned(Option<i64>),
    /// At an index outside its array.
    OutOfBounds {
        /// Where the source has the access.
        pos: Pos,
        /// The index.
        index: i32,
    },
    /// At an integer division by zero.
    DivideByZero {
        /// Where the source has the division.
        pos: Pos,
    },
}

impl Ending {
    /// In words. `result` is the type of what the function returns.
    pub fn describe(self, result: Option<Prim>) -> String {
        match self {
            Ending::Returned(Some(value)) => format!("returns {}", show(result.unwrap_or(Prim::I64), value)),
            Ending::Returned(None) => "returns".into(),
            Ending::OutOfBounds { pos, index } => format!("index {index} is out of bounds at {pos}"),
            Ending::DivideByZero { pos } => format!("divides by zero at {pos}"),
        }
    }
}

/// When two floats count as the same. Any NaN is the same as any other.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Floats {
    /// They have the same bits.
    Exact,
    /// They differ by at most a thousandth of the larger, or of 1: for code that may reorder sums.
    Close,
}

impl Floats {
    fn same(self, prim: Prim, one: i64, other: i64) -> bool {
        let (x, y) = (real(prim, one), real(prim, other));
        let is_close = || self == Floats::Close && (x - y).abs() / x.abs().max(y.abs()).max(1.0) <= 1e-3;
        one == other || prim.is_float() && (x.is_nan() && y.is_nan() || is_close())
    }
}

/// A value as text.
pub fn show(prim: Prim, value: i64) -> String {
    match prim {
        Prim::Bool => (value != 0).to_string(),
        Prim::F32 => format!("{:?}", f32::from_bits(value as u32)),
        Prim::F64 => format!("{:?}", real(prim, value)),
        _ => value.to_string(),
    }
}

/// Everything that a call did.
#[derive(Clone, Debug)]
pub struct Run {
    /// How it ended.
    pub ending: Ending,
    /// The [`Inputs::buffers`] afterwards.
    pub buffers: Vec<Buffer>,
}

impl Run {
    /// The first way in which this run departs from `expected`, in words.
    pub fn difference(&self, expected: &Run, signature: &Signature, inputs: &Inputs, floats: Floats) -> Option<String> {
        let ends_alike = match (self.ending, expected.ending, signature.result) {
            (Ending::Returned(Some(got)), Ending::Returned(Some(wanted)), Some(prim)) => floats.same(prim, got, wanted),
            (got, wanted, _) => got == wanted,
        };
        if !ends_alike {
            let [got, wanted] = [self, expected].map(|run| run.ending.describe(signature.result));
            return Some(format!("got `{got}`, expected `{wanted}`"));
        }
        let mut changed =
            self.buffers.iter().zip(&expected.buffers).enumerate().filter(|(_, (got, wanted))| got != wanted);
        changed.find_map(|(buffer, (got, wanted))| {
            let (prim, mut pairs) = (got.prim, got.values().zip(wanted.values()).enumerate());
            let (at, (got, wanted)) = pairs.find(|&(_, (got, wanted))| !floats.same(prim, got, wanted))?;
            let place = element_name(signature, inputs, buffer, at);
            Some(format!("{place} is {}, expected {}", show(prim, got), show(prim, wanted)))
        })
    }
}

fn element_name(signature: &Signature, inputs: &Inputs, holder: usize, at: usize) -> String {
    let name = signature.params.iter().zip(&inputs.arguments).find_map(|(param, argument)| match *argument {
        Argument::Array { buffer, start, length } if buffer == holder && (start..start + length).contains(&at) => {
            Some(format!("{}[{}]", param.name, at - start))
        }
        _ => None,
    });
    name.unwrap_or_else(|| format!("element {at} of buffer {holder}, outside every array,"))
}
