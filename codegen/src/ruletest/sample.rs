//! Edge and random values.

use adlc_ir::Type;
use adlc_ir::eval::Datum;
use fastrand::Rng;

/// How the values of one trial are drawn. The narrow styles meet the domains of nested operators.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Style {
    /// Edges and random bits.
    Mixed,
    /// From 0 to 7, so that operands are often equal.
    Small,
    /// Each integer lane is 0 or -1.
    Truth,
}

impl Style {
    pub fn pick(rng: &mut Rng) -> Style {
        match rng.u8(..10) {
            0 => Style::Small,
            1 => Style::Truth,
            _ => Style::Mixed,
        }
    }
}

pub fn datum(ty: Type, style: Style, rng: &mut Rng) -> Datum {
    if ty.lane() == Type::BOOL {
        let bits = match rng.u8(..8) {
            0 => 0,
            1 => -1,
            2 => 1 << rng.u32(..ty.lanes()),
            _ => rng.i64(..),
        };
        return Datum::scalar(ty, bits);
    }
    // Tests of a whole vector need some that are zero, or nearly.
    if ty.is_vector() && rng.u8(..12) == 0 {
        let only = rng.usize(..2 * ty.lanes() as usize);
        return Datum::from_lanes(ty, |at| if at == only { lane(ty.lane(), style, rng) } else { 0 });
    }
    Datum::from_lanes(ty, |_| lane(ty.lane(), style, rng))
}

fn lane(ty: Type, style: Style, rng: &mut Rng) -> i64 {
    match style {
        _ if ty.is_float() => float(ty, style, rng),
        Style::Small => rng.i64(0..8),
        Style::Truth => -i64::from(rng.bool()),
        Style::Mixed => integer(ty.lane_bits(), rng),
    }
}

fn integer(bits: u32, rng: &mut Rng) -> i64 {
    let near = rng.i64(-1..=1);
    match rng.u8(..8) {
        0 => near,
        1 => (1i64 << (bits - 1)).wrapping_add(near),
        2 => (1i64 << rng.u32(..bits)).wrapping_add(near),
        3 => (-1i64 << rng.u32(..bits)).wrapping_add(near),
        4 => rng.i64(-4..70),
        5 => rng.i64(..) >> rng.u32(..64),
        _ => rng.i64(..),
    }
}

fn float(ty: Type, style: Style, rng: &mut Rng) -> i64 {
    const EDGES: [f64; 8] = [0.0, 0.0, 1.0, f64::NAN, f64::INFINITY, f64::MAX, 1e-40, 1e-310];
    let magnitude = match if style == Style::Mixed { rng.u8(..6) } else { 0 } {
        0 => f64::from(rng.u8(..8)) / 2.0,
        1 | 2 => EDGES[rng.usize(..EDGES.len())],
        // The limits of the integer types, and their neighbours.
        3 => 2f64.powi([31, 32, 63, 64][rng.usize(..4)]) * [1.0, 1.0 - 1e-7, 1.0 - 1e-15][rng.usize(..3)],
        4 => rng.f64() * 2f64.powi(rng.i32(-4..66)),
        _ => return rng.i64(..),
    };
    let value = if rng.bool() { -magnitude } else { magnitude };
    if ty == Type::F32 { (value as f32).to_bits().into() } else { value.to_bits().cast_signed() }
}

/// A value from `least` to `most`, often at an end or near zero.
pub fn within(least: i64, most: i64, rng: &mut Rng) -> i64 {
    match rng.u8(..6) {
        0 => least,
        1 => most,
        2..=4 => Some(integer(64, rng)).filter(|value| (least..=most).contains(value)).unwrap_or(rng.i64(least..=most)),
        _ => rng.i64(least..=most),
    }
}
