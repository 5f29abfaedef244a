use super::*;

fn vector(lane: Type, lanes: &[i64]) -> Datum {
    Datum::from_lanes(Type::vector(lane, lanes.len() as u32), |i| lanes[i])
}

#[test]
fn integers_follow_java() {
    let int = |op, a, b| scalar(op, Type::I32, Type::I32, [a, b, 0]);
    assert_eq!(int(Op::Div, i32::MIN.into(), -1), i32::MIN.into());
    assert_eq!(int(Op::Rem, -7, 2), -1);
    assert_eq!(int(Op::Shr, -1, 33), i32::MAX.into());
    assert_eq!(int(Op::Rotl, i32::MIN.into(), -31), 1);
    assert_eq!(int(Op::MulHighU, -1, -1), -2);
    assert_eq!(int(Op::Clz, 0, 0), 32);
}

#[test]
fn floats_follow_java() {
    let bits = |x: f32| i64::from(x.to_bits());
    let apply = |op, ty, a, b| scalar(op, ty, Type::F32, [bits(a), bits(b), 0]);
    assert_eq!(apply(Op::Min, Type::F32, 0.0, -0.0), bits(-0.0));
    assert_eq!(apply(Op::Max, Type::F32, 1.0, f32::NAN), bits(f32::NAN));
    assert_eq!(apply(Op::FloatToInt, Type::I32, 3e9, 0.0), i32::MAX.into());
    assert_eq!(apply(Op::FloatToInt, Type::I32, f32::NAN, 0.0), 0);
    assert_eq!(apply(Op::FloatToIntOrMin, Type::I32, 3e9, 0.0), i32::MIN.into());
}

#[test]
fn unspecified_lanes_spread_and_admit_anything() {
    let data = vector(Type::I32, &[1, 2, 3, 4]);
    let kept = evaluate(Op::Compress, data.ty(), 0, &[data, Datum::scalar(Type::mask(4), 0b1010)]).unwrap();
    let sum = evaluate(Op::Add, data.ty(), 0, &[kept, data]).unwrap();
    assert!(sum.admits(&vector(Type::I32, &[3, 6, 77, 88])));
    assert!(!sum.admits(&vector(Type::I32, &[3, 7, 3, 4])));
}

#[test]
fn constraining_reaches_the_domain() {
    let mut args = [vector(Type::I32, &[1, 2, 3, 4]), vector(Type::I32, &[0, 31, 32, -1])];
    assert!(!in_domain(Op::Shl, args[0].ty(), &args));
    constrain(Op::Shl, args[0].ty(), &mut args);
    assert_eq!(args[1], vector(Type::I32, &[0, 31, 0, 31]));
}
