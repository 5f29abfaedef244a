//! Data for a method that came with none.

use adlc_ir::{Parameter, Prim, Signature};
use vloop::{Inputs, random_value};

/// Ways to fill the arguments, tried in order until one lets the method finish without a fault.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Style {
    /// Integers over their whole range, or printable characters where the name says text.
    Any,
    /// Positive integers that serve as indices and divisors.
    Indices,
    /// The same, with small values even for scalars whose names suggest a length.
    SmallScalars,
}

impl Style {
    pub const ALL: [Style; 3] = [Style::Any, Style::Indices, Style::SmallScalars];
}

pub fn generate(signature: &Signature, length: usize, style: Style) -> Inputs {
    let (mut inputs, mut random) = (Inputs::default(), fastrand::Rng::with_seed(1));
    for (position, param) in signature.params.iter().enumerate() {
        if param.is_array {
            inputs.push_array(param.prim, (0..length).map(|_| element(param, length, style, &mut random)));
        } else {
            inputs.push_scalar(scalar(param, position, length, style));
        }
    }
    inputs
}

fn element(param: &Parameter, length: usize, style: Style, random: &mut fastrand::Rng) -> i64 {
    if param.prim.is_int() && param.name.starts_with("text") {
        random.i64(32..127)
    } else if param.prim.is_int() && style != Style::Any {
        random.i64(1..(length as i64).min(param.prim.memory_type().max_signed()).max(2))
    } else {
        random_value(param.prim, random)
    }
}

fn scalar(param: &Parameter, position: usize, length: usize, style: Style) -> i64 {
    let is_size = param.prim == Prim::I32 && style != Style::SmallScalars;
    match param.name.as_str() {
        "n" | "len" | "length" | "count" | "size" | "end" | "to" if is_size => length as i64,
        "side" | "width" | "height" | "rows" | "cols" | "columns" | "stride" if is_size => length.isqrt() as i64,
        _ if param.prim == Prim::Bool => 1,
        _ if param.prim.is_float() => param.prim.memory_type().float_bits(0.75 + position as f64 / 16.0),
        _ => 3 + position as i64 % 8,
    }
}
