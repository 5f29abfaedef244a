//! Runs a function directly, as the reference for compiled code.

mod memory;
mod program;

use memory::AddressSpace;
use program::Inst;

use crate::eval::{self, Datum};
use crate::{FaultId, FaultKind, Function, Node, Op, Type, Value, VerifyError};

/// An argument of an interpreted function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arg {
    /// An integer, 0 or 1 for a `bool`, or the bits of a float.
    Scalar(i64),
    /// Part of the memory that [`Interpreter::run`] is given. Arrays may overlap.
    Array {
        /// The first element's distance in bytes from the start of the memory, which counts as aligned to a page.
        offset: usize,
        /// The number of elements.
        length: usize,
    },
}

/// How a function ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// It returned. A result is in the form of a `Const` of its [`Prim::memory_type`](crate::Prim::memory_type).
    Returned(Option<i64>),
    /// A check failed.
    Faulted {
        /// Which.
        fault: FaultId,
        /// The index that was out of bounds, or 0 for a division.
        index: i32,
    },
}

/// Why a function could not be run to its end.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum InterpretError {
    /// An argument is missing, extra, of the wrong kind, or an array that the memory does not hold.
    #[error("argument {0} does not match the signature or lies outside the memory")]
    Argument(usize),
    /// The IR is wrong: an access was not checked.
    #[error("{access} touches {bytes} bytes at offset {offset}, outside every array")]
    WildAccess {
        /// The load or store.
        access: Value,
        /// From the start of the memory.
        offset: i64,
        /// The size of the access.
        bytes: usize,
    },
    /// The function ran too long.
    #[error("stopped after {0} steps")]
    StepLimit(u64),
}

/// A function made ready to run any number of times.
pub struct Interpreter<'f> {
    f: &'f Function,
    program: Vec<Inst<'f>>,
    has_vectors: bool,
}

impl<'f> Interpreter<'f> {
    /// Verifies a function and prepares it.
    pub fn new(f: &'f Function) -> Result<Self, VerifyError> {
        f.verify()?;
        let has_vectors = (0..f.value_count()).any(|index| !f.ty(Value::new(index)).is_scalar());
        Ok(Interpreter { f, program: program::flatten(f), has_vectors })
    }

    /// Runs the function on arrays within `memory`, for at most `max_steps` operations.
    pub fn run(&self, memory: &mut [u8], args: &[Arg], max_steps: u64) -> Result<Outcome, InterpretError> {
        let f = self.f;
        let mut state = State {
            f,
            args,
            space: AddressSpace::new(f, memory, args)?,
            scalars: vec![0; f.value_count()],
            vectors: vec![Datum::scalar(Type::I32, 0); if self.has_vectors { f.value_count() } else { 0 }],
            passed_scalars: Vec::new(),
            passed_vectors: Vec::new(),
        };
        let mut next = 0;
        for _ in 0..max_steps {
            let inst = &self.program[next];
            next += 1;
            match *inst {
                Inst::Scalar { result, op, ty, source, args } => {
                    state.scalars[result.index()] = eval::scalar(op, ty, source, args.map(|arg| state.scalar(arg)));
                }
                Inst::Other(value) => state.execute(value)?,
                Inst::Check { ok, fault } if state.scalar(ok) == 0 => {
                    let index = match f[fault].kind {
                        FaultKind::OutOfBounds { index, .. } => state.scalar(index) as i32,
                        FaultKind::DivideByZero => 0,
                    };
                    return Ok(Outcome::Faulted { fault, index });
                }
                Inst::GotoUnless { cond, target } if state.scalar(cond) == 0 => next = target,
                Inst::Check { .. } | Inst::GotoUnless { .. } => {}
                Inst::Goto { target } => next = target,
                Inst::Pass { params, args } => state.pass(params, args),
                Inst::Return(value) => return Ok(Outcome::Returned(value.map(|value| state.scalar(value)))),
            }
        }
        Err(InterpretError::StepLimit(max_steps))
    }
}

/// The values of one run, each in the array for its kind of type.
struct State<'a> {
    f: &'a Function,
    args: &'a [Arg],
    space: AddressSpace<'a>,
    scalars: Vec<i64>,
    vectors: Vec<Datum>,
    passed_scalars: Vec<i64>,
    passed_vectors: Vec<Datum>,
}

impl State<'_> {
    #[inline]
    fn scalar(&self, value: Value) -> i64 {
        self.scalars[value.index()]
    }

    fn datum(&self, value: Value) -> Datum {
        let ty = self.f.ty(value);
        if ty.is_scalar() { Datum::scalar(ty, self.scalar(value)) } else { self.vectors[value.index()] }
    }

    /// Assigns all the parameters at once, since an argument may be one of them.
    fn pass(&mut self, params: &[Value], args: &[Value]) {
        for &arg in args.iter().rev() {
            if self.f.ty(arg).is_scalar() {
                self.passed_scalars.push(self.scalar(arg));
            } else {
                self.passed_vectors.push(self.vectors[arg.index()]);
            }
        }
        for &param in params {
            if self.f.ty(param).is_scalar() {
                self.scalars[param.index()] = self.passed_scalars.pop().expect("verified types");
            } else {
                self.vectors[param.index()] = self.passed_vectors.pop().expect("verified types");
            }
        }
    }

    fn execute(&mut self, value: Value) -> Result<(), InterpretError> {
        let Node { op, ty, args: [a, b, _], imm } = self.f[value];
        self.scalars[value.index()] = match op {
            Op::Const if ty.is_scalar() => imm,
            Op::Element => self.scalar(a).wrapping_add(self.scalar(b) << imm),
            Op::Data => AddressSpace::data_address(value),
            Op::Argument | Op::Length => match self.args[imm as usize] {
                Arg::Scalar(bits) => ty.wrap(bits),
                Arg::Array { length, .. } if op == Op::Length => length as i64,
                Arg::Array { offset, .. } => AddressSpace::array_address(offset),
            },
            Op::Load if ty.is_scalar() => {
                let bytes = self.space.read(value, self.scalar(a), ty.bytes() as usize)?;
                ty.wrap(bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | i64::from(byte)))
            }
            Op::Store if self.f.ty(b).is_scalar() => {
                let bytes = self.scalar(b).to_le_bytes();
                return self.space.write(value, self.scalar(a), &bytes[..self.f.ty(b).bytes() as usize]);
            }
            Op::Store => return self.space.write(value, self.scalar(a), self.vectors[b.index()].bytes()),
            Op::StoreMasked => return self.store_masked(value),
            _ if ty.is_scalar() => self.compute(value)?.imm(),
            _ => {
                self.vectors[value.index()] = self.compute(value)?;
                0
            }
        };
        Ok(())
    }

    fn compute(&self, value: Value) -> Result<Datum, InterpretError> {
        let node = &self.f[value];
        let Node { op, ty, args: [a, b, _], imm } = *node;
        Ok(match op {
            Op::Literal => Datum::from_bytes(ty, self.f.bytes(value)),
            Op::Load | Op::ReadData => {
                Datum::from_bytes(ty, self.space.read(value, self.scalar(a), ty.bytes() as usize)?)
            }
            Op::LoadMasked => {
                let (mut bytes, size) = ([0; 64], ty.lane().bytes() as usize);
                for (start, address) in self.active_lanes(a, b, size) {
                    bytes[start..][..size].copy_from_slice(self.space.read(value, address, size)?);
                }
                Datum::from_bytes(ty, &bytes)
            }
            _ => {
                let operands: smallvec::SmallVec<Datum, 3> = node.args().iter().map(|&arg| self.datum(arg)).collect();
                eval::evaluate(op, ty, imm, &operands).expect("the other operators are handled above")
            }
        })
    }

    fn store_masked(&mut self, store: Value) -> Result<(), InterpretError> {
        let [address, data, mask] = self.f[store].args;
        let size = self.f.ty(data).lane().bytes() as usize;
        let data = self.datum(data);
        self.active_lanes(address, mask, size)
            .try_for_each(|(start, address)| self.space.write(store, address, &data.bytes()[start..][..size]))
    }

    /// For each lane that is on, its offset in the vector and its address.
    fn active_lanes(&self, address: Value, mask: Value, size: usize) -> impl Iterator<Item = (usize, i64)> + use<> {
        let (address, mask) = (self.scalar(address), self.datum(mask));
        let lanes = (0..mask.lane_count()).filter(move |&lane| mask.is_on(lane));
        lanes.map(move |lane| (lane * size, address.wrapping_add((lane * size) as i64)))
    }
}
