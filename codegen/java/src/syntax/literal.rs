//! The values of literals.

use super::Node;
use crate::diagnostic::{Checked, error};
use crate::typed::Constant;
use adlc_ir::Prim;
use std::borrow::Cow;

fn without_underscores(text: &str) -> Cow<'_, str> {
    if text.contains('_') { text.replace('_', "").into() } else { text.into() }
}

/// `negated` admits the one decimal value that exists only after a minus sign.
pub(crate) fn integer(node: Node, negated: bool) -> Checked<Constant> {
    let text = without_underscores(node.text());
    let (text, prim, bits) = match text.strip_suffix(['l', 'L']) {
        Some(text) => (text, Prim::I64, 64),
        None => (&*text, Prim::I32, 32),
    };
    let (digits, radix) = match text.as_bytes() {
        [b'0', b'x' | b'X', ..] => (&text[2..], 16),
        [b'0', b'b' | b'B', ..] => (&text[2..], 2),
        [b'0', b'o' | b'O', ..] => return error(node.pos(), "an octal literal starts with `0`, not `0o`"),
        [b'0', _, ..] => (text, 8),
        _ => (text, 10),
    };
    let largest = if radix == 10 { (1 << (bits - 1)) - u64::from(!negated) } else { u64::MAX >> (64 - bits) };
    match u64::from_str_radix(digits, radix) {
        Ok(value) if value <= largest => Ok(Constant { prim, bits: (value as i64) << (64 - bits) >> (64 - bits) }),
        _ => error(node.pos(), format!("this number is too large for `{}`", crate::typed::Ty::Prim(prim))),
    }
}

pub(crate) fn real(node: Node) -> Checked<Constant> {
    let text = without_underscores(node.text());
    let single = text.ends_with(['f', 'F']);
    let text = text.strip_suffix(['f', 'F', 'd', 'D']).unwrap_or(&text);
    let (value, mantissa) = if matches!(text.as_bytes(), [b'0', b'x' | b'X', ..]) {
        let parts = text[2..].split_once(['p', 'P']);
        (parts.map(|(mantissa, exponent)| hexadecimal(mantissa, exponent, single)), parts.unwrap_or_default().0)
    } else {
        let value = if single { text.parse::<f32>().map(f64::from) } else { text.parse() };
        (value.ok(), text.split(['e', 'E']).next().unwrap_or_default())
    };
    let name = if single { "float" } else { "double" };
    match value {
        None => error(node.pos(), "a hexadecimal floating-point literal needs an exponent, as in `0x1.8p1`"),
        Some(f64::INFINITY) => error(node.pos(), format!("this number is too large for `{name}`")),
        Some(0.0) if mantissa.contains(|digit| digit != '0' && digit != '.') => {
            error(node.pos(), format!("this number is too small for `{name}`"))
        }
        Some(value) => Ok(if single { Constant::float(value as f32) } else { Constant::double(value) }),
    }
}

/// Rounds once, to nearest even, at the precision of the literal's type.
fn hexadecimal(mantissa: &str, exponent: &str, single: bool) -> f64 {
    let huge = if exponent.starts_with('-') { i32::MIN } else { i32::MAX };
    let mut exponent = i64::from(exponent.parse().unwrap_or(huge));
    let (mut digits, mut in_fraction) = (0u128, false);
    for character in mantissa.chars() {
        match character.to_digit(16) {
            None => in_fraction = true,
            Some(digit) if digits >> 64 == 0 => {
                digits = digits << 4 | u128::from(digit);
                exponent -= 4 * i64::from(in_fraction);
            }
            // Digits far below the last place only break ties.
            Some(digit) => {
                digits |= u128::from(digit != 0);
                exponent += 4 * i64::from(!in_fraction);
            }
        }
    }
    let (precision, least_place) = if single { (24, -149) } else { (53, -1074) };
    let dropped = (i64::from(digits.bit_width()) - precision).max(least_place - exponent).clamp(0, 100);
    if dropped > 0 {
        digits = (digits + (1 << (dropped - 1)) - 1 + (digits >> dropped & 1)) >> dropped;
    }
    // In two steps, since the power alone may be out of range.
    let scale = (exponent + dropped).clamp(-2000, 2000);
    let power = |exponent: i64| f64::from_bits(((exponent + 1023) as u64) << 52);
    let value = digits as f64 * power(scale / 2) * power(scale - scale / 2);
    if single { f64::from(value as f32) } else { value }
}

pub(crate) fn character(node: Node) -> Checked<Constant> {
    let text = node.text();
    let body = text.get(1..text.len().saturating_sub(1)).unwrap_or_default();
    let code = match body.strip_prefix('\\') {
        None => body.parse::<char>().ok().and_then(|character| u16::try_from(character).ok()),
        Some(escape) => escaped(escape),
    };
    match code {
        Some(code) => Ok(Constant { prim: Prim::U16, bits: code.into() }),
        None => error(node.pos(), "a character literal holds one UTF-16 unit or one escape"),
    }
}

fn escaped(escape: &str) -> Option<u16> {
    let number = |digits: &str, radix| u16::from_str_radix(digits, radix).ok().filter(|_| !digits.starts_with('+'));
    match escape {
        "b" => Some(8),
        "t" => Some(9),
        "n" => Some(10),
        "f" => Some(12),
        "r" => Some(13),
        "s" => Some(32),
        "\"" | "'" | "\\" => Some(escape.as_bytes()[0].into()),
        _ if escape.starts_with('u') => Some(escape.trim_start_matches('u'))
            .filter(|digits| digits.len() == 4)
            .and_then(|digits| number(digits, 16)),
        _ => number(escape, 8).filter(|&code| code < 256 && escape.len() <= 3),
    }
}
