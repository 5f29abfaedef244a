//! Limits, mistakes and their messages.

use adlc_ir::{Arg, Builder, Function, Interpreter, MAX_NESTING, MAX_SIZE, Node, Op, Outcome, Pos, Prim, Stmt, Type};

use crate::source::signature;

/// Builds `fn(a: [i32], n: i32) -> i32`.
fn build(body: impl FnOnce(&mut Builder)) -> Result<Function, String> {
    let mut b = Builder::new("test", signature(&[("a", Prim::I32, true), ("n", Prim::I32, false)], Some(Prim::I32)));
    b.set_pos(Pos { line: 3, column: 9 });
    body(&mut b);
    b.finish().map_err(|error| error.to_string())
}

fn run(f: &Function, n: i64) -> Result<Outcome, String> {
    let args = [Arg::Array { offset: 4, length: 4 }, Arg::Scalar(n)];
    Interpreter::new(f).unwrap().run(&mut [1; 32], &args, 1_000_000).map_err(|error| error.to_string())
}

#[test]
fn mistakes_are_reported_with_their_position() {
    let message = |body: fn(&mut Builder)| build(body).unwrap_err();
    assert_eq!(message(|_| {}), "3:9: the function can end without returning its result");
    assert_eq!(message(Builder::end), "3:9: the beginnings and ends of blocks, loops and conditions do not match");
    assert_eq!(message(|b| _ = b.array(1)), "3:9: parameter 1 is not an array");
    let mixed = |b: &mut Builder| {
        let (n, half) = (b.argument(1), b.float(Type::F32, 0.5));
        b.binary(Op::Add, n, half);
    };
    assert_eq!(message(mixed), "3:9: Add does not take (i32, f32) to i32");
    let escaped = |b: &mut Builder| {
        let (a, n) = (b.array(0), b.argument(1));
        b.begin_block();
        let loaded = b.load(a, n);
        b.end();
        b.ret(Some(loaded));
    };
    assert_eq!(message(escaped), "3:9: a value is used outside the loop, block or branch that made it");
    let late_jump = |b: &mut Builder| {
        let label = b.begin_block();
        b.end();
        b.jump(label);
    };
    assert_eq!(message(late_jump), "3:9: a label is used outside the loop, block or branch that made it");
}

fn chain(length: usize) -> Result<Function, String> {
    build(|b| {
        let n = b.argument(1);
        let power = (0..length).fold(n, |power, _| b.binary(Op::Mul, power, n));
        b.ret(Some(power));
    })
}

#[test]
fn a_long_chain_needs_no_stack() {
    let f = chain(MAX_SIZE - 10).unwrap();
    assert_eq!(run(&f, -1), Ok(Outcome::Returned(Some(-1))));
    assert_eq!(f.to_string().lines().count(), MAX_SIZE - 7);
    assert_eq!(chain(MAX_SIZE).unwrap_err(), "3:9: the function has more than 200000 operations");
}

fn nest(depth: usize) -> Result<Function, String> {
    build(|b| {
        let (a, n) = (b.array(0), b.argument(1));
        let count = b.declare(n);
        for level in 0..depth {
            let (level, index) = (b.int(Type::I32, level as i64), b.int(Type::I32, 0));
            let goes_on = b.binary(Op::Lt, level, n);
            b.begin_if(goes_on);
            b.store(a, index, level);
            b.set(count, level);
        }
        (0..depth).for_each(|_| b.end());
        let count = b.get(count);
        b.ret(Some(count));
    })
}

#[test]
fn nesting_is_accepted_up_to_its_limit() {
    assert_eq!(run(&nest(MAX_NESTING).unwrap(), 100), Ok(Outcome::Returned(Some(99))));
    assert_eq!(nest(MAX_NESTING + 1).unwrap_err(), "3:9: blocks, loops and conditions nest more than 256 deep");
}

#[test]
fn an_endless_loop_stops_at_the_step_limit() {
    let f = build(|b| {
        b.begin_loop();
        b.end();
    });
    assert_eq!(run(&f.unwrap(), 0), Err("stopped after 1000000 steps".into()));
}

/// Returns lane 1 of the four elements at `a[n]`, unchecked, of which a mask lets `active` be read.
fn masked_load(active: i64) -> Function {
    let mut f = chain(0).unwrap();
    let [base, n] = [(Type::I64, 0), (Type::I32, 1)].map(|(ty, index)| f.make(Node::new(Op::Argument, ty, &[], index)));
    let (address, mask) = (f.make(Node::new(Op::Element, Type::I64, &[base, n], 2)), f.int(Type::mask(4), active));
    let (loaded, one) =
        (f.pinned(Op::LoadMasked, Type::vector(Type::I32, 4), &[address, mask], 1), f.int(Type::I32, 1));
    let lane = f.pure(Op::Extract, Type::I32, &[loaded, one]);
    f.body = f.new_region(vec![Stmt::Eval(loaded), Stmt::Return(Some(lane))]);
    f
}

#[test]
fn only_lanes_that_are_on_must_be_inside_an_array() {
    assert_eq!(run(&masked_load(0b0011), 2), Ok(Outcome::Returned(Some(0x0101_0101))));
    assert_eq!(run(&masked_load(0b0001), 2), Ok(Outcome::Returned(Some(0))));
    assert_eq!(run(&masked_load(0b0111), 2), Err("v4 touches 4 bytes at offset 20, outside every array".into()));
}

#[test]
fn the_verifier_names_what_is_wrong() {
    let message = |change: fn(&mut Function, Vec<Stmt>) -> Vec<Stmt>| {
        let mut f = masked_load(1);
        let stmts = f[f.body].clone();
        let stmts = change(&mut f, stmts);
        f.body = f.new_region(stmts);
        f.verify().unwrap_err().message
    };
    assert_eq!(message(|_, stmts| stmts[..1].to_vec()), "the body falls through");
    assert_eq!(message(|_, stmts| [&stmts[..1], &stmts].concat()), "v4 is defined twice");
    assert_eq!(message(|_, _| vec![Stmt::Return(None)]), "a return does not match the signature");
    assert_eq!(
        message(|f, _| vec![Stmt::Jump { label: f.new_label(&[]), args: [][..].into() }]),
        "a jump to L0 is outside it"
    );
    let hidden_load = |f: &mut Function, stmts: Vec<Stmt>| {
        vec![Stmt::Block { label: f.new_label(&[]), body: f.new_region(stmts[..1].to_vec()) }, stmts[1].clone()]
    };
    assert_eq!(message(hidden_load), "v6 is used where v4 is out of scope");
}

#[test]
fn the_float_remainder_is_exact() {
    let edges = [0.0, -0.0, 1.0, -3.0, 5e-324, 1e-45, 3e-310, 0.1, -7.5, 1e38, f64::MAX, f64::INFINITY, f64::NAN];
    for prim in [Prim::F32, Prim::F64] {
        let mut b = Builder::new("rem", signature(&[("x", prim, false), ("y", prim, false)], Some(prim)));
        let (x, y) = (b.argument(0), b.argument(1));
        let rest = b.divide(Op::Rem, x, y);
        b.ret(Some(rest));
        let (f, ty) = (b.finish().unwrap(), prim.value_type());
        let interpreter = Interpreter::new(&f).unwrap();
        for (x, y) in edges.iter().flat_map(|&x| edges.map(|y| (x, y))) {
            let expected = if prim == Prim::F32 { f64::from(x as f32 % y as f32) } else { x % y };
            let outcome = interpreter.run(&mut [], &[x, y].map(|value| Arg::Scalar(ty.float_bits(value))), 100_000);
            let Ok(Outcome::Returned(Some(bits))) = outcome else { panic!("{x} % {y} gives {outcome:?}") };
            let [expected, actual] = [ty.float_bits(expected), bits].map(|bits| adlc_ir::eval::Datum::scalar(ty, bits));
            assert!(expected.admits(&actual), "{x} % {y} as {prim} is {expected:?}, not {actual:?}");
        }
    }
}
