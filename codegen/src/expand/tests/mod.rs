//! Every operator, at every type and CPU level, is compiled and compared with its meaning.
//!
//! `EXPAND_ROUNDS=n` repeats each test with `n` seeds.

mod cases;
mod harness;
mod trees;

use adlc_arch::{Cpu, Level, Target};
use adlc_ir::eval::Datum;
use adlc_ir::{Op, Type};
use fastrand::Rng;

use super::cost;
use cases::{Case, Form, random_datum, signatures};
use harness::Harness;

/// Runs `test` at each level, and with every further feature that this CPU has.
fn on_each_target(test: impl Fn(&mut Harness, &mut Rng)) {
    let rounds = std::env::var("EXPAND_ROUNDS").map_or(1, |rounds| rounds.parse().unwrap());
    let mut failures = Vec::new();
    for cpu in Level::ALL.map(Cpu::at).into_iter().chain(Cpu::native()) {
        let mut harness = Harness::new(Target::new(cpu));
        for seed in 0..rounds {
            test(&mut harness, &mut Rng::with_seed(seed));
        }
        failures.extend(harness.failures);
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

fn vector_types(target: &Target) -> Vec<Type> {
    Type::ALL.iter().copied().filter(|ty| ty.is_vector() && (128..=target.vector_bits()).contains(&ty.bits())).collect()
}

#[test]
fn every_operator_keeps_its_meaning() {
    let all = signatures();
    on_each_target(|harness, rng| {
        let target = harness.target().clone();
        for signature in all.iter().filter(|signature| signature.fits(&target)) {
            harness.check(&signature.case(rng, true), rng);
            harness.check(&signature.case(rng, false), rng);
        }
    });
}

#[test]
fn constant_and_invariant_operands_keep_their_meaning() {
    use Op::*;
    on_each_target(|harness, rng| {
        let widest = vector_types(harness.target()).into_iter().filter(|ty| ty.is_int());
        let widest: Vec<Type> = widest.filter(|ty| ty.bits() == harness.target().vector_bits()).collect();
        for ty in widest.into_iter().chain([Type::I32, Type::I64]) {
            for op in [Mul, Div, Rem, DivU, RemU, Shl, Shr, Sar, Rotl] {
                for form in [Form::Uniform, Form::Repeated, Form::Repeated, Form::Repeated] {
                    let first = [Form::Varying, Form::Varying, Form::Narrow][rng.usize(..3)];
                    let operands = vec![(first, random_datum(ty, rng)), (form, random_datum(ty, rng))];
                    harness.check(&Case { op, ty, operands }, rng);
                }
            }
        }
    });
}

#[test]
fn shuffles_keep_their_meaning() {
    on_each_target(|harness, rng| {
        for ty in vector_types(harness.target()).into_iter().filter(|ty| ty.lane() != Type::F64) {
            for shape in 0..cases::SHUFFLE_SHAPES {
                let second = [Form::Varying, Form::Varying, Form::Uniform, Form::Zero][rng.usize(..4)];
                let mut operands = vec![(Form::Varying, random_datum(ty, rng)), (second, random_datum(ty, rng))];
                operands.rotate_left(rng.usize(..2));
                operands.push((Form::Constant, cases::shuffle_indices(ty, shape, rng)));
                harness.check(&Case { op: Op::Shuffle, ty, operands }, rng);
            }
        }
    });
}

#[test]
fn trees_keep_their_meaning() {
    on_each_target(|harness, rng| {
        let types: Vec<Type> = vector_types(harness.target()).into_iter().chain([Type::I32, Type::I64]).collect();
        for &ty in types.iter().filter(|ty| ty.is_int()).cycle().take(100) {
            let function = trees::random_tree(ty, harness.target().has_masks(), rng);
            harness.check_tree(&function, ty, rng);
        }
    });
}

/// Sums that cancel almost wholly or fall among the subnormals, which random operands miss.
#[test]
fn fused_multiply_add_rounds_once_without_hardware() {
    let mut harness = Harness::new(Target::new(Cpu::at(Level::V2)));
    let rng = &mut Rng::with_seed(0);
    for (ty, exponents) in [(Type::F32, 80), (Type::F64, 560)] {
        let mut triple = || {
            let mut factor = || (1.0 + rng.f64()) * 2f64.powi(rng.i32(-exponents..exponents));
            let datum = |x: f64| {
                Datum::scalar(ty, if ty == Type::F32 { (x as f32).to_bits().into() } else { x.to_bits() as i64 })
            };
            let (a, b) = (factor(), factor());
            let c = -a * b * [1.0, 1.0, -1.0, 2f64.powi(rng.i32(-70..70))][rng.usize(..4)];
            let sparse =
                |x: Datum, rng: &mut Rng| Datum::scalar(ty, x.imm() & -1 << (rng.u32(..ty.bits() / 2) * rng.u32(..2)));
            vec![sparse(datum(a), rng), sparse(datum(b), rng), Datum::scalar(ty, datum(c).imm() ^ rng.i64(0..3))]
        };
        let inputs: Vec<Vec<Datum>> = (0..20_000).map(|_| triple()).collect();
        let operands = inputs[0].iter().map(|&datum| (Form::Varying, datum)).collect();
        harness.check_on(&Case { op: Op::Fma, ty, operands }, &inputs);
    }
    assert_eq!(harness.failures, [""; 0]);
}

#[test]
fn a_pure_node_that_becomes_a_load_is_not_loaded_again() {
    let mut probe = harness::Probe::new();
    let loaded = probe.load(Type::I32, 0);
    let zero = probe.function.int(Type::I32, 0);
    let same = probe.node(Op::Add, Type::I32, &[loaded, zero]);
    probe.body.push(adlc_ir::Stmt::Eval(same));
    let mut function = probe.finish(same);
    super::legalize(&mut function, &Target::new(Cpu::at(Level::V2)));
    assert_eq!(function.verify().map_err(|error| error.to_string()), Ok(()));
}

#[test]
fn an_expansion_costs_the_sum_of_its_rules() {
    let longs = Type::vector(Type::I64, 2);
    let [v2, v4] = [Level::V2, Level::V4].map(|level| Target::new(Cpu::at(level)));
    let compare_and_blend = cost(&v2, Op::Lt, longs, &[longs; 2]) + cost(&v2, Op::Select, longs, &[longs; 3]);
    assert_eq!(cost(&v2, Op::Min, longs, &[longs; 2]), compare_and_blend);
    assert_eq!(Some(cost(&v4, Op::Min, longs, &[longs; 2])), v4.cost(Op::Min, longs, &[longs; 2]));
}
