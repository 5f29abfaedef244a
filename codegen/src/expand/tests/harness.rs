//! Compiles one node between loads and a store, and runs it.
#![allow(unsafe_code)]

use adlc_arch::Target;
use adlc_ir::eval::{Datum, evaluate};
use adlc_ir::{Arg, Function, Interpreter, Node, Op, Parameter, Prim, Signature, Stmt, Type, Value};
use fastrand::Rng;

use super::cases::{Case, Form, random_datum};
use crate::expand::{divide_by_invariant, legalize};
use crate::{Compiler, Entry, Executable, Options};

/// The bytes for each of three operands and for the result, in one array.
const SLOT: usize = 64;
const RESULT: usize = 3;
const INPUTS_A_CASE: usize = 6;

enum Code {
    Native(Executable),
    Interpreted(Box<Function>),
}

impl Code {
    /// The array after a call.
    fn run(&self, inputs: &[Datum]) -> [u8; 4 * SLOT] {
        let mut memory = [0; 4 * SLOT];
        for (slot, input) in inputs.iter().enumerate() {
            memory[slot * SLOT..][..input.bytes().len()].copy_from_slice(input.bytes());
        }
        match self {
            Code::Native(code) => {
                // SAFETY: the function accesses the four slots of its one array and nothing else.
                unsafe { code.call(&[memory.as_mut_ptr() as u64, memory.len() as u64]) }.unwrap();
            }
            Code::Interpreted(function) => {
                let array = Arg::Array { offset: 0, length: memory.len() };
                Interpreter::new(function).unwrap().run(&mut memory, &[array], u64::MAX).unwrap();
            }
        }
        memory
    }
}

pub struct Harness {
    compiler: Compiler,
    pub failures: Vec<String>,
}

impl Harness {
    pub fn new(target: Target) -> Self {
        Self { compiler: Compiler::new(target), failures: Vec::new() }
    }

    pub fn target(&self) -> &Target {
        self.compiler.target()
    }

    pub fn check(&mut self, case: &Case, rng: &mut Rng) {
        let inputs: Vec<_> = (0..INPUTS_A_CASE).map(|_| case.inputs(rng)).collect();
        self.check_on(case, &inputs);
    }

    pub fn check_on(&mut self, case: &Case, inputs: &[Vec<Datum>]) {
        if let Err(failure) = self.compare(case, inputs) {
            let operands: Vec<_> = case.operands.iter().map(|(form, datum)| (form, datum.ty())).collect();
            self.failures.push(format!("{}: {} {} {operands:?}: {failure}", self.target().cpu(), case.op, case.ty));
        }
    }

    /// Compares the machine code of `function` with the interpreter, on random operands of the type `ty`.
    pub fn check_tree(&mut self, function: &Function, ty: Type, rng: &mut Rng) {
        let code = self.compile(function).unwrap_or_else(|error| panic!("{error}\n{function}"));
        for _ in 0..INPUTS_A_CASE {
            let inputs = [(); 3].map(|()| random_datum(ty, rng));
            if code.run(&inputs) != Code::Interpreted(function.clone().into()).run(&inputs) {
                return self.failures.push(format!("{}: on {inputs:?}\n{function}", self.target().cpu()));
            }
        }
    }

    /// On a host that lacks the level, the interpreter runs the legal nodes in place of the machine code.
    fn compile(&mut self, function: &Function) -> Result<Code, String> {
        let options = Options { entry: Entry::Packed, vectorize: false, ..Options::default() };
        let compiled = self.compiler.compile(function.clone(), &options).map_err(|error| error.to_string())?;
        if self.target().check_host().is_ok() {
            return Ok(Code::Native(Executable::load(&compiled).unwrap()));
        }
        let mut legal = function.clone();
        legalize(&mut legal, self.target());
        Ok(Code::Interpreted(legal.into()))
    }

    fn compare(&mut self, case: &Case, inputs: &[Vec<Datum>]) -> Result<(), String> {
        let code = self.compile(&build(case, &inputs[0], Some(self.target())))?;
        for inputs in inputs {
            let memory = code.run(inputs);
            let operands: Vec<Datum> = (0..inputs.len()).map(|slot| as_seen(case, slot, inputs[slot])).collect();
            let expected = evaluate(case.op, case.ty, 0, &operands).unwrap();
            // To the interpreter, no bit of a mask is certain once one of its lanes is not.
            let is_partial = (0..expected.lane_count()).any(|lane| expected.specified(lane).is_none());
            if is_partial && case.ty.is_mask() && matches!(code, Code::Interpreted(_)) {
                continue;
            }
            let actual = Datum::from_bytes(case.ty, &memory[RESULT * SLOT..]);
            let has_stray_bits =
                case.ty.lane() == Type::BOOL && memory[RESULT * SLOT..][..8] != actual.imm().to_le_bytes();
            if !expected.admits(&actual) || has_stray_bits {
                return Err(format!("{operands:?} gave {actual:?}, not {expected:?}"));
            }
        }
        Ok(())
    }
}

/// The shift that makes a narrow operand, logical for some cases and arithmetic for others, and its count.
fn narrowing(case: &Case, slot: usize) -> (Op, i64) {
    let (given, first) = (case.operands[slot].1, case.operands[0].1);
    let bits = i64::from(given.ty().lane_bits());
    (if first.lane(0) % 2 == 0 { Op::Shr } else { Op::Sar }, bits / 2 + given.lane(0).rem_euclid(3) - 1)
}

fn as_seen(case: &Case, slot: usize, input: Datum) -> Datum {
    if case.operands[slot].0 != Form::Narrow {
        return input;
    }
    let (shift, count) = narrowing(case, slot);
    evaluate(shift, input.ty(), 0, &[input, Datum::from_lanes(input.ty(), |_| count)]).unwrap()
}

/// A function of one byte array, whose nodes are not simplified.
pub struct Probe {
    pub function: Function,
    pub body: Vec<Stmt>,
}

impl Probe {
    pub fn new() -> Self {
        let params = vec![Parameter { name: "slots".into(), prim: Prim::I8, is_array: true }];
        Self { function: Function::new("probe", Signature { params, result: None }), body: Vec::new() }
    }

    pub fn node(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        self.function.intern(Node::new(op, ty, args, 0))
    }

    fn access(&mut self, op: Op, ty: Type, slot: usize, stored: Option<Value>) -> Value {
        let operands = [self.node(Op::Argument, Type::I64, &[]), self.function.int(Type::I32, (slot * SLOT) as i64)];
        let args: Vec<Value> = [self.node(Op::Element, Type::I64, &operands)].into_iter().chain(stored).collect();
        let access = self.function.pinned(op, ty, &args, 1);
        self.body.push(Stmt::Eval(access));
        access
    }

    /// Truth is in memory as the bits of an i64.
    pub fn load(&mut self, ty: Type, slot: usize) -> Value {
        if ty.lane() != Type::BOOL {
            return self.access(Op::Load, ty, slot, None);
        }
        let (bits, zero) = (self.load(Type::I64, slot), self.function.int(Type::I64, 0));
        if ty.is_mask() { self.node(Op::BitsToMask, ty, &[bits]) } else { self.node(Op::Ne, ty, &[bits, zero]) }
    }

    pub fn finish(mut self, result: Value) -> Function {
        let stored = match self.function.ty(result) {
            Type::BOOL => self.node(Op::ZExt, Type::I64, &[result]),
            ty if ty.is_mask() => self.node(Op::MaskBits, Type::I64, &[result]),
            _ => result,
        };
        self.access(Op::Store, Type::VOID, RESULT, Some(stored));
        self.body.push(Stmt::Return(None));
        self.function.body = self.function.new_region(self.body);
        self.function
    }
}

fn build(case: &Case, inputs: &[Datum], target: Option<&Target>) -> Function {
    let mut probe = Probe::new();
    let operand = |(slot, input): (usize, &Datum)| {
        let ty = input.ty();
        match case.operands[slot].0 {
            form if form.is_constant() => {
                probe.function.literal(ty, &(0..input.lane_count()).map(|i| input.lane(i)).collect::<Vec<_>>())
            }
            Form::Uniform if !ty.is_scalar() => {
                let lane = probe.load(ty.lane(), slot);
                probe.node(Op::Splat, ty, &[lane])
            }
            Form::Narrow => {
                let (shift, count) = narrowing(case, slot);
                let operands = [probe.load(ty, slot), probe.function.int(ty, count)];
                probe.node(shift, ty, &operands)
            }
            _ => probe.load(ty, slot),
        }
    };
    let args: Vec<Value> = inputs.iter().enumerate().map(operand).collect();
    let divides_scalars = matches!(case.op, Op::Div | Op::Rem | Op::DivU | Op::RemU) && case.ty.is_scalar();
    let result = match target {
        Some(target) if divides_scalars && case.ty.is_int() && case.operands[1].0 == Form::Uniform => {
            divide_by_invariant(&mut probe.function, target, case.op, args[0], args[1])
        }
        _ => probe.node(case.op, case.ty, &args),
    };
    probe.finish(result)
}

/// Whether the verifier takes the operator at these types.
pub fn is_well_typed(op: Op, ty: Type, operands: &[Type]) -> bool {
    let zeros: Vec<Datum> = operands.iter().map(|&ty| Datum::from_bytes(ty, &[])).collect();
    let case = Case { op, ty, operands: zeros.iter().map(|&zero| (Form::Zero, zero)).collect() };
    build(&case, &zeros, None).verify().is_ok()
}
