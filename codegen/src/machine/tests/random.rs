//! Random control flow over more variables than there are registers, through both entries.
#![allow(unsafe_code)]

use adlc_ir::{
    Arg, Array, Builder, FaultKind, Function, Interpreter, Label, Op, Outcome, Parameter, Prim, Signature, Stmt, Type,
    Value, Var,
};
use fastrand::Rng;

use crate::{CodePages, Compiled, Compiler, Entry, Executable, Options};

const ARRAYS: [Prim; 4] = [Prim::I32, Prim::I32, Prim::I64, Prim::I8];
const SCALARS: [Prim; 3] = [Prim::I32, Prim::I64, Prim::F64];
const TYPES: [Type; 3] = [Type::I32, Type::I64, Type::F64];
const LENGTH: usize = 16;
const ARRAY_BYTES: usize = 8 * LENGTH;

struct Generator {
    rng: Rng,
    b: Builder,
    arrays: Vec<Array>,
    variables: Vec<(Var, Type)>,
    /// The blocks that may be left from here.
    exits: Vec<Label>,
}

impl Generator {
    fn function(seed: u64) -> Function {
        let param = |is_array| move |prim| Parameter { name: "p".into(), prim, is_array };
        let params = ARRAYS.map(param(true)).into_iter().chain(SCALARS.map(param(false))).collect();
        let mut b = Builder::new("random", Signature { params, result: Some(Prim::I64) });
        let arrays = (0..ARRAYS.len()).map(|index| b.array(index)).collect();
        let mut rng = Rng::with_seed(seed);
        let count = if rng.bool() { rng.usize(3..8) } else { rng.usize(8..60) };
        let declare = |n: usize| {
            let init = b.argument(ARRAYS.len() + n % 3);
            (b.declare(init), TYPES[n % 3])
        };
        let variables = (0..count).map(declare).collect();
        let mut generator = Generator { rng, b, arrays, variables, exits: Vec::new() };
        generator.statements(3, count);
        generator.return_all();
        let mut function = generator.b.finish().expect("the generator makes valid programs");

        let mut labels = Vec::new();
        function.walk(function.body, &mut |stmt| {
            if let Stmt::Block { label, .. } | Stmt::Loop { label, .. } = *stmt {
                labels.push(label);
            }
        });
        labels.into_iter().for_each(|label| function[label].cold = generator.rng.u8(..5) == 0);
        function
    }

    fn return_all(&mut self) {
        let mut sum = self.b.int(Type::I64, 1);
        for (variable, _) in self.variables.clone() {
            let (value, factor) = (self.b.get(variable), self.b.int(Type::I64, 31));
            let (scaled, value) = (self.b.binary(Op::Mul, sum, factor), self.convert(value, Type::I64));
            sum = self.b.binary(Op::Add, scaled, value);
        }
        self.b.ret(Some(sum));
    }

    fn statements(&mut self, depth: u32, most: usize) {
        for _ in 0..self.rng.usize(1..=most) {
            match self.rng.u8(if depth == 0 { 0..9 } else { 0..14 }) {
                0..5 => {
                    let (variable, ty) = self.variables[self.rng.usize(..self.variables.len())];
                    let value = self.value(ty, 3);
                    self.b.set(variable, value);
                }
                5..7 => {
                    let (which, index) = (self.rng.usize(..ARRAYS.len()), self.index(1));
                    let value = self.value(ARRAYS[which].value_type(), 2);
                    self.b.store(self.arrays[which], index, value);
                }
                7..9 => {
                    if let Some(&exit) = self.rng.choice(&self.exits) {
                        let cond = self.condition(2);
                        self.b.jump_if(cond, exit);
                    }
                }
                9..11 => self.conditional(depth - 1),
                11 => {
                    self.exits.push(self.b.begin_block());
                    self.statements(depth - 1, 5);
                    self.exits.pop();
                    self.b.end();
                }
                _ => self.counted_loop(depth - 1),
            }
        }
    }

    fn conditional(&mut self, depth: u32) {
        let cond = self.condition(2);
        self.b.begin_if(cond);
        self.statements(depth, 3);
        match self.rng.u8(..12) {
            0 => self.return_all(),
            1..5 => {
                self.b.begin_else();
                self.statements(depth, 3);
            }
            _ => {}
        }
        self.b.end();
    }

    fn counted_loop(&mut self, depth: u32) {
        let (zero, one, limit) = (self.b.int(Type::I32, 0), self.b.int(Type::I32, 1), self.index(0));
        let (counter, tests_first) = (self.b.declare(zero), self.rng.bool());
        let exit = self.b.begin_block();
        let repeat = self.b.begin_loop();
        let count = self.b.get(counter);
        let (next, more) = (self.b.binary(Op::Add, count, one), self.b.binary(Op::Lt, count, limit));
        if tests_first {
            self.b.jump_unless(more, exit);
        }
        self.b.set(counter, next);
        self.b.set(self.variables[0].0, count);
        self.exits.push(exit);
        self.statements(depth, 5);
        self.exits.pop();
        self.b.jump_if(more, repeat);
        self.b.jump(exit);
        self.b.end();
        self.b.end();
    }

    /// An index that is seldom out of bounds.
    fn index(&mut self, depth: u32) -> Value {
        let value = self.value(Type::I32, depth);
        let mask = self.b.int(Type::I32, if self.rng.u8(..60) == 0 { 31 } else { LENGTH as i64 - 1 });
        self.b.binary(Op::And, value, mask)
    }

    fn condition(&mut self, depth: u32) -> Value {
        if depth > 0 && self.rng.u8(..3) == 0 {
            let (left, right) = (self.condition(depth - 1), self.condition(depth - 1));
            let both = self.b.binary(if self.rng.bool() { Op::And } else { Op::Or }, left, right);
            return if self.rng.bool() { both } else { self.b.unary(Op::Not, both) };
        }
        let ty = TYPES[self.rng.usize(..3)];
        let ops = [Op::Eq, Op::Ne, Op::Lt, Op::Le, Op::LtU, Op::LeU];
        let op = ops[self.rng.usize(..if ty.is_float() { 4 } else { 6 })];
        let (left, right) = (self.value(ty, depth.min(1)), self.value(ty, depth.min(1)));
        self.b.binary(op, left, right)
    }

    fn value(&mut self, ty: Type, depth: u32) -> Value {
        match self.rng.u8(if depth == 0 { 0..4 } else { 2..14 }) {
            0 if ty.is_float() => self.b.float(ty, self.rng.i8(-2..5).into()),
            0 => {
                let constant = self.rng.i64(..) >> [0, 33, 56, 60, 61, 62][self.rng.usize(..6)];
                self.b.int(ty, constant)
            }
            1..4 => {
                let value = self.b.get(self.variables[self.rng.usize(..self.variables.len())].0);
                self.convert(value, ty)
            }
            4..6 => {
                let (array, index) = (self.arrays[self.rng.usize(..ARRAYS.len())], self.index(depth - 1));
                let value = self.b.load(array, index);
                self.convert(value, ty)
            }
            6 => {
                let (cond, then, otherwise) = (self.condition(0), self.value(ty, depth - 1), self.value(ty, depth - 1));
                self.b.select(cond, then, otherwise)
            }
            7 if ty.is_int() => {
                let (dividend, divisor) = (self.value(ty, depth - 1), self.value(ty, 0));
                let spare = self.b.int(ty, (self.rng.u8(..20) != 0).into());
                let divisor = self.b.binary(Op::Or, divisor, spare);
                self.b.divide(if self.rng.bool() { Op::Div } else { Op::Rem }, dividend, divisor)
            }
            _ => {
                use Op::*;
                let ops = [Add, Add, Sub, Mul, Min, Max, And, Or, Xor, Shl, Sar, Rotl, MulHigh];
                let op = ops[self.rng.usize(..if ty.is_float() { 6 } else { ops.len() })];
                let (left, right) = (self.value(ty, depth - 1), self.value(ty, depth - 1));
                self.b.binary(op, left, right)
            }
        }
    }

    fn convert(&mut self, value: Value, to: Type) -> Value {
        let op = match self.b.ty(value) {
            from if from == to => return value,
            from if from.is_float() => Op::FloatToInt,
            _ if to.is_float() => Op::IntToFloat,
            Type::I64 => Op::Trunc,
            _ if self.rng.bool() => Op::SExt,
            _ => Op::ZExt,
        };
        self.b.pure(op, to, &[value])
    }
}

/// Where each array starts. The first two overlap.
const OFFSETS: [usize; 4] = [0, 8, ARRAY_BYTES, 2 * ARRAY_BYTES];

/// The status, and the result or the index that was out of bounds.
type Seen = (i32, i64);

fn call(compiled: &Compiled, memory: &mut [u8], scalars: [i64; 3]) -> Seen {
    // The convention leaves the upper half of an `int` argument undefined.
    const JUNK: u64 = 0xdead << 40;
    let start = memory.as_mut_ptr() as u64;
    let arrays = OFFSETS.into_iter().flat_map(|offset| [start + offset as u64, LENGTH as u64 | JUNK]);
    let mut words: Vec<u64> = arrays.chain(scalars.map(|scalar| scalar as u64)).collect();
    words[8] ^= JUNK;
    if compiled.entry == Entry::Packed {
        // SAFETY: the arrays lie within `memory`, and the builder checks every index.
        return match unsafe { Executable::load(compiled).expect("the host runs it").call(&words) } {
            Ok(result) => (0, result as i64),
            Err(trap) if trap.fault.kind == FaultKind::DivideByZero => (2, 0),
            Err(trap) => (1, trap.index.into()),
        };
    }
    type Native = extern "C" fn(u64, u64, u64, u64, u64, u64, u64, u64, u64, u64, f64, &mut i64) -> i32;
    let (pages, w, mut result) = (CodePages::map(compiled.bytes()).expect("the host runs it"), words, 0);
    // SAFETY: as above, and this is the C signature of the generated function.
    let native: Native = unsafe { std::mem::transmute(pages.start()) };
    let status = native(w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7], w[8], w[9], f64::from_bits(w[10]), &mut result);
    (status, result)
}

#[test]
fn random_programs_do_what_the_interpreter_does() {
    let count = std::env::var("ADLC_PROGRAMS").map_or(60, |count| count.parse().expect("a number of programs"));
    let mut compilers: Vec<_> = super::runnable_targets().into_iter().map(Compiler::new).collect();
    let mut returned = 0;
    for seed in 0..if compilers.is_empty() { 0 } else { count } {
        let function = Generator::function(seed);
        let interpreter = Interpreter::new(&function).expect("it is valid");
        let entry = if seed % 2 == 0 { Entry::Packed } else { Entry::SystemV };
        let options = Options { entry, improve_loops: false, verify: true, ..Options::default() };
        let level = (seed / 2) as usize % compilers.len();
        let compiled = compilers[level].compile(function.clone(), &options);
        let compiled = compiled.unwrap_or_else(|error| panic!("seed {seed}: {error}"));

        let mut rng = Rng::with_seed(seed);
        for _ in 0..4 {
            let mut expected_memory: Vec<u8> = (0..3 * ARRAY_BYTES).map(|_| rng.u8(..)).collect();
            let mut memory = expected_memory.clone();
            let scalars = [rng.i8(..).into(), rng.i64(..), (rng.f64() * 9.0).to_bits() as i64];
            let arrays = OFFSETS.map(|offset| Arg::Array { offset, length: LENGTH });
            let args = [&arrays[..], &scalars.map(Arg::Scalar)].concat();
            let expected = match interpreter.run(&mut expected_memory, &args, u64::MAX).expect("it ends") {
                Outcome::Returned(result) => (0, result.expect("it has a result")),
                Outcome::Faulted { fault, index } => {
                    (function[fault].kind.status(), if entry == Entry::Packed { index.into() } else { 0 })
                }
            };
            returned += u64::from(expected.0 == 0);
            assert_eq!(call(&compiled, &mut memory, scalars), expected, "seed {seed}\n{function}");
            assert_eq!(memory, expected_memory, "seed {seed}\n{function}");
        }
    }
    assert!(compilers.is_empty() || returned > 2 * count, "only {returned} runs got to the end");
}
