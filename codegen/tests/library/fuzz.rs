//! Random calls on the dynamic builder give an error or a kernel, and a kernel does what the interpreter does.

use adlc_codegen::dynamic::{Access, Arg, Array, BinaryOp, Builder, Definition, Prim, Scalar, UnaryOp, Value, Var};
use adlc_codegen::{BuildError, CallError, Compiler, Cpu, Element, Options, Target};
use adlc_ir::{InterpretError, Interpreter, Outcome};
use fastrand::Rng;

const LENGTH: usize = 83;
const EDGES: [u64; 8] = [0, 1, 2, 5, 127, 255, u64::MAX, 1 << 31];

struct Caller {
    rng: Rng,
    b: Builder,
    /// One choice in this many ignores types and scopes.
    carelessness: u32,
    values: Vec<Value>,
    indices: Vec<Value>,
    vars: Vec<Var>,
    arrays: Vec<Array>,
}

impl Caller {
    fn slips(&mut self) -> bool {
        self.rng.u32(..self.carelessness) == 0
    }

    fn recent<T: Copy>(rng: &mut Rng, items: &[T]) -> T {
        items[items.len() - 1 - rng.usize(..items.len().min(5))]
    }

    fn any(&mut self) -> Value {
        Self::recent(&mut self.rng, &self.values)
    }

    fn of(&mut self, prim: Prim) -> Value {
        let value = self.any();
        if self.slips() || value.prim() == prim {
            value
        } else if prim == Prim::Bool {
            let other = self.of(value.prim());
            self.b.binary(self.rng.choice([BinaryOp::Lt, BinaryOp::Ne, BinaryOp::Ge]).unwrap(), value, other)
        } else if self.rng.bool() {
            self.b.cast(value, prim)
        } else {
            self.b.constant(Scalar::from_bits(prim, self.rng.choice(EDGES).unwrap()))
        }
    }

    fn index(&mut self) -> Value {
        if self.rng.u32(..30) == 0 { self.of(Prim::I32) } else { *self.indices.last().unwrap() }
    }

    fn nested(&mut self, depth: u32, loops: usize) {
        let lengths = [self.values.len(), self.indices.len(), self.vars.len()];
        (0..self.rng.u32(1..9)).for_each(|_| self.call(depth, loops));
        if !self.slips() {
            self.values.truncate(lengths[0]);
            self.indices.truncate(lengths[1]);
            self.vars.truncate(lengths[2]);
        }
    }

    fn call(&mut self, depth: u32, loops: usize) {
        let (x, var) = (self.any(), Self::recent(&mut self.rng, &self.vars));
        let value = match self.rng.u32(..if depth == 0 { 15 } else { 18 }) {
            0..=2 => {
                let (array, index) = (Self::recent(&mut self.rng, &self.arrays), self.index());
                self.b.load(array, index)
            }
            3..=6 => {
                let (op, other) = (self.rng.choice(BinaryOp::ALL).unwrap(), self.of(x.prim()));
                if op.applies_to(x.prim()) || self.slips() { self.b.binary(op, x, other) } else { other }
            }
            7 => {
                let op = self.rng.choice(UnaryOp::ALL).unwrap();
                if op.applies_to(x.prim()) || self.slips() { self.b.unary(op, x) } else { x }
            }
            8 => {
                let (cond, other) = (self.of(Prim::Bool), self.of(x.prim()));
                self.b.select(cond, x, other)
            }
            9 => self.b.get(var),
            10 => {
                let prim = self.b.get(var).prim();
                let (op, value) = (if prim == Prim::Bool { BinaryOp::Xor } else { BinaryOp::Add }, self.of(prim));
                return if self.rng.bool() { self.b.update(var, op, value) } else { self.b.set(var, value) };
            }
            11 | 12 => {
                let array = if self.slips() { self.arrays[0] } else { self.arrays[2] };
                let (index, value) = (self.index(), self.of(array.prim()));
                return self.b.store(array, index, value);
            }
            13 => return self.vars.push(self.b.variable(x)),
            14 => return self.stray_call(x, loops),
            15 | 16 => {
                let cond = self.of(Prim::Bool);
                self.b.begin_if(cond);
                self.nested(depth - 1, loops);
                self.b.begin_else();
                self.nested(depth - 1, loops);
                return self.b.end();
            }
            _ => return self.counted_loop(depth - 1, loops),
        };
        self.values.push(value);
    }

    fn stray_call(&mut self, x: Value, loops: usize) {
        let prim = self.rng.choice(Prim::ALL).unwrap();
        match (self.slips(), self.rng.u32(..8)) {
            (true, 0) => self.b.end(),
            (true, 1) => self.b.begin_else(),
            (true, 2) => self.b.begin_loop(),
            (true, 3) => self.values.push(self.b.bitcast(x, prim)),
            (true, 4) => self.values.push(self.b.mul_add(x, x, x)),
            (true, 5) => self.values.push(Builder::new("other", None).scalar("foreign", prim)),
            (true, 6) => self.b.ret(None),
            (true, _) => self.b.break_loop(self.rng.usize(..)),
            (false, exit) => {
                let (cond, result) = (self.of(Prim::Bool), self.of(Prim::I64));
                self.b.begin_if(cond);
                match exit {
                    0 => self.b.ret(Some(result)),
                    1 | 2 if loops > 0 => self.b.break_loop(self.rng.usize(..loops)),
                    3 | 4 if loops > 0 => self.b.continue_loop(self.rng.usize(..loops)),
                    _ => {}
                }
                self.b.end();
            }
        }
    }

    fn counted_loop(&mut self, depth: u32, loops: usize) {
        let start = self.b.constant(self.rng.i32(0..3));
        let end = if loops == 0 { self.b.length(self.arrays[2]) } else { self.b.constant(4) };
        let index =
            if self.rng.u32(..4) == 0 { self.b.begin_for_rev(start, end) } else { self.b.begin_for(start, end) };
        self.indices.push(index);
        let loaded = self.b.load(self.arrays[self.rng.usize(..2)], index);
        let outside = self.values.len();
        self.values.extend([index, loaded]);
        self.nested(depth, loops + 1);
        self.b.end();
        self.indices.pop();
        self.values.truncate(outside);
    }
}

/// `fn(a: &[A], b: &[B], out: &mut [B], n: i32) -> i64`
fn random_kernel(seed: u64, carelessness: u32, [a, b]: [Prim; 2]) -> Result<Definition, BuildError> {
    let mut builder = Builder::new("fuzz", Some(Prim::I64));
    let params = [("a", a, Access::Read), ("b", b, Access::Read), ("out", b, Access::Write)];
    let arrays = params.map(|(name, prim, access)| builder.array(name, prim, access)).into();
    let (n, zero) = (builder.scalar("n", Prim::I32), builder.constant(0_i64));
    let result = builder.variable(zero);
    let rng = Rng::with_seed(seed);
    let mut caller =
        Caller { rng, b: builder, carelessness, values: vec![n], indices: vec![n], vars: vec![result], arrays };
    caller.counted_loop((seed % 3) as u32, 0);
    caller.nested(1, 0);
    let result = caller.b.get(result);
    caller.b.ret(Some(result));
    caller.b.finish()
}

fn seeds(default: u64) -> std::ops::Range<u64> {
    0..std::env::var("ADLC_LIBRARY_SEEDS")
        .map_or(default, |count| count.parse().expect("ADLC_LIBRARY_SEEDS is a number"))
}

#[test]
fn careless_calls_give_an_error_or_valid_ir() {
    let mut accepted = 0;
    for seed in seeds(3000) {
        let prims = [0, 1].map(|slot| Prim::ALL[(seed as usize >> (4 * slot)) % Prim::ALL.len()]);
        if let Ok(definition) = random_kernel(seed, 2 + seed as u32 % 40, prims) {
            definition.function().verify().unwrap_or_else(|error| panic!("seed {seed}: {error}"));
            accepted += 1;
        }
    }
    assert!((seeds(3000).end / 20..seeds(3000).end * 19 / 20).contains(&accepted), "{accepted} were accepted");
}

fn bytes<T: Element>(elements: &[T]) -> impl Iterator<Item = u8> {
    elements
        .iter()
        .flat_map(|&element| Into::<Scalar>::into(element).to_bits().to_le_bytes().into_iter().take(T::PRIM.bytes()))
}

fn compare<A: Element, B: Element>(seed: u64, compiler: &mut Compiler, to_a: fn(u64) -> A, to_b: fn(u64) -> B) {
    let definition = random_kernel(seed, u32::MAX, [A::PRIM, B::PRIM]).unwrap();
    let mut rng = Rng::with_seed(seed);
    let mut word = || if rng.u32(..8) == 0 { rng.choice(EDGES).unwrap() } else { rng.u64(..) >> rng.u32(..60) };
    let a: Vec<A> = (0..LENGTH).map(|_| to_a(word())).collect();
    let [b, mut out] = [(); 2].map(|()| (0..LENGTH).map(|_| to_b(word())).collect::<Vec<B>>());

    let mut memory: Vec<u8> = bytes(&out).chain(bytes(&b)).chain(bytes(&a)).collect();
    let [at_a, at_b, at_out] =
        [2, 1, 0].map(|slot| adlc_ir::Arg::Array { offset: slot * LENGTH * B::PRIM.bytes(), length: LENGTH });
    let f = definition.function().clone();
    let expected =
        match Interpreter::new(&f).unwrap().run(&mut memory, &[at_a, at_b, at_out, adlc_ir::Arg::Scalar(3)], 1_000_000)
        {
            Ok(Outcome::Returned(value)) => Ok(value.map(Scalar::I64)),
            Ok(Outcome::Faulted { fault, index }) => Err((f[fault].kind.status(), index)),
            Err(InterpretError::StepLimit(_)) => return,
            Err(error) => panic!("seed {seed}: {error}\n{f}"),
        };

    let kernel = definition
        .compile_with(compiler, &Options::default())
        .unwrap_or_else(|error| panic!("seed {seed}: {error}\n{f}"));
    let mut args: [Arg; 4] = [a.as_slice().into(), b.as_slice().into(), out.as_mut_slice().into(), 3.into()];
    let actual = kernel.call(&mut args).map_err(|error| match error {
        CallError::OutOfBounds { index, .. } => (1, index),
        CallError::DivideByZero { .. } => (2, 0),
        error => panic!("seed {seed}: {error}"),
    });
    let word_of = |element: &[u8]| element.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
    let expected_out =
        memory.chunks(B::PRIM.bytes()).take(LENGTH).map(|element| Scalar::from_bits(B::PRIM, word_of(element)));
    // As text, any NaN equals any other.
    let [actual_out, expected_out] = [out.into_iter().map(Into::into).collect::<Vec<Scalar>>(), expected_out.collect()]
        .map(|out| format!("{out:?}"));
    assert_eq!((actual, actual_out), (expected, expected_out), "seed {seed} for {}:\n{f}", compiler.target().cpu());
}

#[test]
fn careful_calls_compile_to_what_the_interpreter_does() {
    let mut compilers: Vec<_> = Cpu::all_on_host().into_iter().map(|cpu| Compiler::new(Target::new(cpu))).collect();
    let levels = compilers.len();
    for seed in seeds(240) {
        let compiler = &mut compilers[seed as usize / 7 % levels];
        match seed % 7 {
            0 => compare(seed, compiler, |word| word as u8, |word| word as i16),
            1 => compare(seed, compiler, |word| word as i8, |word| word as u8),
            2 => compare(seed, compiler, |word| word as u16, |word| word as u32),
            3 => compare(seed, compiler, |word| word as i32, |word| word),
            4 => compare(seed, compiler, |word| word as u32, |word| word as i16 as f32 / 8.0),
            5 => compare(seed, compiler, |word| word as i32 as f64, |word| word as i64),
            _ => compare(seed, compiler, |word| word as i32, |word| word % 2 == 0),
        }
    }
}
