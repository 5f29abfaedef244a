//! Runs a rule's code on the host, with every register and a block of memory under the test's control.
#![allow(unsafe_code)]

use adlc_arch::harness::{Registers, trampoline};
use adlc_arch::{Bank, Cpu};
use adlc_ir::Type;
use adlc_ir::eval::Datum;
use fastrand::Rng;

use crate::CodePages;

/// Each access has a cell of its own, with room to spare on both sides.
pub const CELL: usize = 256;
pub const CELLS: usize = 4;

/// What a rule can read and write.
#[derive(Clone)]
pub struct State {
    pub registers: Registers,
    pub memory: [u8; CELL * CELLS],
}

impl State {
    pub fn random(rng: &mut Rng) -> State {
        let mut state = State { registers: Registers::default(), memory: [0; CELL * CELLS] };
        rng.fill(&mut state.memory);
        rng.fill(state.registers.vector.as_flattened_mut());
        state.registers.general.fill_with(|| rng.u64(..));
        state.registers.mask.fill_with(|| rng.u64(..));
        state
    }

    /// Puts a value in a register, and leaves the old bits above it wherever the invariants allow.
    pub fn put(&mut self, number: u8, value: &Datum) {
        let (at, ty) = (usize::from(number), value.ty());
        let bits = value.imm().cast_unsigned();
        match Bank::of(ty) {
            Bank::Vector => self.registers.vector[at][..value.bytes().len()].copy_from_slice(value.bytes()),
            Bank::Mask => self.registers.mask[at] = bits,
            Bank::General => {
                let kept = if must_be_clean(ty) { 0 } else { self.registers.general[at] & !ty.max_unsigned() };
                self.registers.general[at] = kept | bits & ty.max_unsigned();
            }
        }
    }

    /// The value in a register, or the register's bits if they break an invariant.
    pub fn get(&self, number: u8, ty: Type) -> Result<Datum, u64> {
        let at = usize::from(number);
        let bits = match Bank::of(ty) {
            Bank::Vector => return Ok(Datum::from_bytes(ty, &self.registers.vector[at])),
            Bank::Mask => self.registers.mask[at],
            Bank::General => self.registers.general[at],
        };
        let dirty = must_be_clean(ty) && bits.unbounded_shr(ty.bits()) != 0;
        if dirty { Err(bits) } else { Ok(Datum::scalar(ty, bits.cast_signed())) }
    }
}

/// Whether the bits above a value of this type are zero in a general or mask register.
fn must_be_clean(ty: Type) -> bool {
    ty != Type::I8 && ty != Type::I16
}

pub struct Machine {
    trampoline: CodePages,
    state: Box<State>,
}

impl Machine {
    /// `None` if this host cannot run code for the CPU.
    pub fn new(cpu: Cpu) -> Option<Machine> {
        cpu.check_host().ok()?;
        let state = Box::new(State::random(&mut Rng::with_seed(0)));
        Some(Machine { trampoline: CodePages::map(&trampoline(cpu.level())).ok()?, state })
    }

    /// Where the state's memory is while code runs.
    pub fn memory_address(&mut self) -> i64 {
        self.state.memory.as_mut_ptr().expose_provenance() as i64
    }

    /// The state that the code leaves.
    ///
    /// # Safety
    ///
    /// The code must return, keep the stack pointer, use only features of this machine's CPU, and access no memory
    /// other than its own constants and that at [`memory_address`](Self::memory_address).
    pub unsafe fn run(&mut self, code: &CodePages, before: &State) -> &State {
        *self.state = before.clone();
        let state: *mut State = &raw mut *self.state;
        state.expose_provenance();
        // SAFETY: the trampoline has this signature, uses only features that `new` found on this host, and restores
        // the registers that the convention preserves. The caller vouches for the code.
        unsafe {
            let call: extern "C" fn(*mut Registers, *const u8) = std::mem::transmute(self.trampoline.start());
            call(&raw mut (*state).registers, code.start());
        }
        &self.state
    }
}
