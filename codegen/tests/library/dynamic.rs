//! Mistakes with the dynamic builder and its calls.

use std::cell::Cell;

use adlc_codegen::dynamic::{Access, Arg, BinaryOp, Builder, MAX_PARAMETERS, Pos, Prim, Scalar, UnaryOp, Value};

/// The error from a body that has `x: u8` to work with.
fn mistake(body: impl FnOnce(&mut Builder, Value)) -> String {
    let mut b = Builder::new("test", None);
    b.set_pos(Some(Pos { line: 4, column: 2 }));
    let x = b.scalar("x", Prim::U8);
    body(&mut b, x);
    b.finish().unwrap_err().to_string().strip_prefix("4:2: ").unwrap().into()
}

fn store_to(prim: Prim, access: Access) -> impl FnOnce(&mut Builder, Value) {
    move |b, x| {
        let (array, zero) = (b.array("array", prim, access), b.constant(0));
        b.store(array, zero, x);
    }
}

#[test]
fn nothing_is_stored_that_rust_forbids() {
    assert_eq!(mistake(store_to(Prim::U8, Access::Read)), "this array is read-only");
    assert_eq!(mistake(store_to(Prim::Bool, Access::Write)), "the stored value must be bool, not u8");
    assert_eq!(mistake(|b, x| _ = b.cast(x, Prim::Bool)), "u8 cannot be cast to bool; compare it with zero");
    assert_eq!(mistake(|b, x| _ = b.bitcast(x, Prim::Bool)), "the bits of u8 are not those of bool");
}

#[test]
fn each_mistake_has_its_message() {
    assert_eq!(mistake(|b, x| _ = b.unary(UnaryOp::Sqrt, x)), "Sqrt does not apply to u8");
    assert_eq!(mistake(|b, x| _ = b.begin_for(x, x)), "a loop's bound must be i32, not u8");
    assert_eq!(mistake(|b, x| b.ret(Some(x))), "the function has no result");
    assert_eq!(mistake(|b, _| b.begin_loop()), "the beginnings and ends of blocks, loops and conditions do not match");
    assert_eq!(
        mistake(|b, _| (0..100).for_each(|_| b.begin_loop())),
        "blocks, loops and conditions nest more than 256 deep"
    );
    let foreign = Builder::new("other", None).constant(1_u8);
    assert_eq!(mistake(|b, x| _ = b.binary(BinaryOp::Add, x, foreign)), "this operand belongs to another builder");
    let too_many = |b: &mut Builder, _| (0..MAX_PARAMETERS).for_each(|_| _ = b.scalar("y", Prim::I8));
    assert_eq!(mistake(too_many), "a kernel has at most 256 parameters");
}

#[test]
fn a_call_checks_its_arguments() {
    let mut b = Builder::new("test", None);
    let x = b.scalar("x", Prim::U8);
    store_to(Prim::U8, Access::Write)(&mut b, x);
    let kernel = b.finish().unwrap().compile().unwrap();
    let message = |args: &mut [Arg]| kernel.call(args).unwrap_err().to_string();
    assert_eq!(message(&mut []), "the kernel takes 2 arguments, not 0");
    assert_eq!(message(&mut [1_i8.into(), 1_u8.into()]), "`x` must be u8, not i8");
    assert_eq!(message(&mut [1_u8.into(), 1_u8.into()]), "`array` must be &mut [u8], not u8");
    assert_eq!(message(&mut [1_u8.into(), [0_u8].as_slice().into()]), "`array` must be &mut [u8], not &[u8]");
    assert_eq!(
        message(&mut [1_u8.into(), [Cell::new(0_u8)].as_slice().into()]),
        "`array` must be &mut [u8], not &[Cell<u8>]"
    );
    assert_eq!(
        message(&mut [1_u8.into(), [false].as_mut_slice().into()]),
        "`array` must be &mut [u8], not &mut [bool]"
    );
}

#[test]
fn the_most_parameters_are_all_passed() {
    let mut b = Builder::new("test", Some(Prim::I32));
    let arrays: Vec<_> = (0..MAX_PARAMETERS).map(|_| b.array("column", Prim::I32, Access::Write)).collect();
    let zero = b.constant(0);
    let sum = b.variable(zero);
    for array in arrays {
        let (first, before) = (b.load(array, zero), b.get(sum));
        b.store(array, zero, before);
        b.update(sum, BinaryOp::Add, first);
    }
    let sum = b.get(sum);
    b.ret(Some(sum));
    let mut columns = [[2]; MAX_PARAMETERS];
    let mut args: Vec<Arg> = columns.iter_mut().map(|column| column.as_mut_slice().into()).collect();
    assert_eq!(b.finish().unwrap().compile().unwrap().call(&mut args), Ok(Some(Scalar::I32(512))));
    assert_eq!(columns[100], [200]);
}
