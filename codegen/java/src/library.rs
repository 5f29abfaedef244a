//! The part of `java.lang` in the subset: constants, methods that are one IR operator, and `library.java`.

use crate::check::Context;
use crate::declarations::Declarations;
use crate::syntax::Tree;
use crate::typed::{Body, Constant, Ty};
use adlc_ir::Op;
use adlc_ir::Prim::{self, F32, F64, I8, I16, I32, I64, U16};
use std::sync::LazyLock;

pub(crate) fn has_class(name: &str) -> bool {
    matches!(name, "Math" | "StrictMath") || boxed(name).is_some()
}

fn boxed(class: &str) -> Option<Prim> {
    Some(match class {
        "Byte" => I8,
        "Short" => I16,
        "Character" => U16,
        "Integer" => I32,
        "Long" => I64,
        "Float" => F32,
        "Double" => F64,
        _ => return None,
    })
}

pub(crate) fn constant(class: &str, name: &str) -> Option<Constant> {
    let Some(prim) = boxed(class) else {
        let value = match name {
            "PI" => std::f64::consts::PI,
            "E" => std::f64::consts::E,
            "TAU" => std::f64::consts::TAU,
            _ => return None,
        };
        return has_class(class).then_some(Constant::double(value));
    };
    let real = |single, double| if prim == F32 { Constant::float(single) } else { Constant::double(double) };
    let count = |single, double| Constant::int(if prim == F32 { single } else { double });
    let ty = prim.memory_type();
    Some(match name {
        "BYTES" => Constant::int(prim.bytes() as i32),
        "SIZE" => Constant::int(prim.bytes() as i32 * 8),
        "MIN_VALUE" if prim.is_int() => Constant { prim, bits: if prim == U16 { 0 } else { ty.min_signed() } },
        "MAX_VALUE" if prim.is_int() => Constant { prim, bits: if prim == U16 { 0xffff } else { ty.max_signed() } },
        _ if prim.is_int() => return None,
        "MIN_VALUE" => Constant { prim, bits: 1 },
        "MAX_VALUE" => real(f32::MAX, f64::MAX),
        "MIN_NORMAL" => real(f32::MIN_POSITIVE, f64::MIN_POSITIVE),
        "POSITIVE_INFINITY" => real(f32::INFINITY, f64::INFINITY),
        "NEGATIVE_INFINITY" => real(f32::NEG_INFINITY, f64::NEG_INFINITY),
        "NaN" => real(f32::from_bits(0x7fc0_0000), f64::from_bits(0x7ff8 << 48)),
        "MAX_EXPONENT" => count(127, 1023),
        "MIN_EXPONENT" => count(-126, -1022),
        "PRECISION" => count(24, 53),
        _ => return None,
    })
}

/// A method that is one operator.
#[derive(Clone, Copy)]
pub(crate) struct Intrinsic {
    pub op: Op,
    /// The type of each parameter, in each overload.
    pub overloads: &'static [Prim],
    pub arity: usize,
    /// The result's type, where it is not the parameters'.
    pub result: Option<Prim>,
}

pub(crate) fn intrinsic(class: &str, name: &str) -> Option<Intrinsic> {
    const NUMBERS: &[Prim] = &[I32, I64, F32, F64];
    let (is_math, is_integer) = (matches!(class, "Math" | "StrictMath"), matches!(class, "Integer" | "Long"));
    let own: &[Prim] = match class {
        "Integer" => &[I32],
        "Long" => &[I64],
        "Float" => &[F32],
        "Double" => &[F64],
        _ if is_math => NUMBERS,
        _ => return None,
    };
    let (op, overloads, arity, result): (_, &[Prim], _, _) = match name {
        "min" => (Op::Min, own, 2, None),
        "max" => (Op::Max, own, 2, None),
        "sum" if !is_math => (Op::Add, own, 2, None),
        "abs" if is_math => (Op::Abs, own, 1, None),
        "sqrt" if is_math => (Op::Sqrt, &[F64], 1, None),
        "floor" if is_math => (Op::Floor, &[F64], 1, None),
        "ceil" if is_math => (Op::Ceil, &[F64], 1, None),
        "rint" if is_math => (Op::Rint, &[F64], 1, None),
        "fma" if is_math => (Op::Fma, &[F32, F64], 3, None),
        "multiplyHigh" if is_math => (Op::MulHigh, &[I64], 2, None),
        "unsignedMultiplyHigh" if is_math => (Op::MulHighU, &[I64], 2, None),
        "bitCount" if is_integer => (Op::Popcount, own, 1, Some(I32)),
        "numberOfLeadingZeros" if is_integer => (Op::Clz, own, 1, Some(I32)),
        "numberOfTrailingZeros" if is_integer => (Op::Ctz, own, 1, Some(I32)),
        "reverse" if is_integer => (Op::ReverseBits, own, 1, None),
        "reverseBytes" if is_integer => (Op::ReverseBytes, own, 1, None),
        // The distance is an `int` for both; the checker widens it.
        "rotateLeft" | "rotateRight" if is_integer => (Op::Rotl, own, 2, None),
        "divideUnsigned" if is_integer => (Op::DivU, own, 2, None),
        "remainderUnsigned" if is_integer => (Op::RemU, own, 2, None),
        "floatToRawIntBits" if class == "Float" => (Op::Bitcast, own, 1, Some(I32)),
        "intBitsToFloat" if class == "Float" => (Op::Bitcast, &[I32], 1, Some(F32)),
        "doubleToRawLongBits" if class == "Double" => (Op::Bitcast, own, 1, Some(I64)),
        "longBitsToDouble" if class == "Double" => (Op::Bitcast, &[I64], 1, Some(F64)),
        _ => return None,
    };
    Some(Intrinsic { op, overloads, arity, result })
}

pub(crate) struct Method {
    class: String,
    name: String,
    pub params: Vec<Ty>,
    pub result: Ty,
    pub body: Body,
}

/// Read on first use, which most files never come to.
pub(crate) static METHODS: LazyLock<Vec<Method>> = LazyLock::new(|| {
    const VALID: &str = "library.java is in the subset";
    let tree = Tree::parse(include_str!("library.java")).expect(VALID);
    let declarations = Declarations::collect(tree.root()).expect(VALID);
    let mut context = Context::new(&tree, &declarations);
    let checked = declarations.methods.iter().map(|method| Method {
        class: declarations.classes[method.class].name.trim_end_matches('_').into(),
        name: method.name.text().into(),
        params: method.params.as_ref().expect(VALID).iter().map(|param| param.ty).collect(),
        result: method.result.clone().expect(VALID),
        body: context.check_method(method).expect(VALID),
    });
    checked.collect()
});

/// The overloads in `library.java`, as indices into [`METHODS`].
pub(crate) fn methods(class: &str, name: &str) -> impl Iterator<Item = (u32, &'static Method)> {
    let class = if class == "StrictMath" { "Math" } else { class };
    (0..).zip(METHODS.iter()).filter(move |(_, method)| method.class == class && method.name == name)
}
