//! Asks iced-x86 what one instruction reads and writes.
//!
//! The answer depends on the operands, so the probe has a register of its own for each of the rule's operands, a
//! non-zero immediate, and the rule's masking.

use iced_x86::OpCodeOperandKind as Kind;
use iced_x86::{Code, Instruction, InstructionInfoFactory, Mnemonic, OpAccess, OpKind, Register};

use super::arguments::{Actual, Bank, Call, View};

/// The probe's own registers start here, above every register that an instruction uses without naming it.
const FIRST_FREE: usize = 8;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Touch {
    pub reads: bool,
    pub writes: bool,
}

impl From<OpAccess> for Touch {
    fn from(access: OpAccess) -> Touch {
        use OpAccess::{CondRead, CondWrite, Read, ReadCondWrite, ReadWrite, Write};
        Touch {
            // What may stay unwritten shows through.
            reads: matches!(access, Read | CondRead | CondWrite | ReadWrite | ReadCondWrite),
            writes: matches!(access, Write | CondWrite | ReadWrite | ReadCondWrite),
        }
    }
}

pub(super) struct Probe {
    /// For each argument.
    pub arguments: Vec<Touch>,
    /// The registers that it uses without naming them, by bank and number.
    pub implicit: Vec<(Bank, u16, Touch)>,
    pub flags: Touch,
}

pub(super) fn probe(call: &Call, code: Code) -> Probe {
    let instruction = instruction(call, code);
    let mut factory = InstructionInfoFactory::new();
    let info = factory.info(&instruction);
    let implicit = info.used_registers().iter().filter_map(|used| {
        let register = used.register().full_register();
        let bank = if register.is_gpr() { Bank::General } else { Bank::Vector };
        let allocatable = register.is_vector_register() || register.is_gpr() && register != Register::RSP;
        // `vzeroupper` keeps every value that is live where it is used.
        (allocatable && register.number() < FIRST_FREE && code.mnemonic() != Mnemonic::Vzeroupper)
            .then(|| (bank, register.number() as u16, used.access().into()))
    });
    Probe {
        arguments: (0..instruction.op_count()).map(|at| info.op_access(at).into()).collect(),
        implicit: implicit.collect(),
        flags: Touch { reads: instruction.rflags_read() != 0, writes: instruction.rflags_modified() != 0 },
    }
}

fn instruction(call: &Call, code: Code) -> Instruction {
    let mut instruction = Instruction::default();
    instruction.set_code(code);
    for ((at, actual), &kind) in (0..).zip(&call.actuals).zip(code.op_code().op_kinds()) {
        match *actual {
            Actual::Register { .. } if kind == Kind::cl => instruction.set_op_register(at, Register::CL),
            Actual::Register { operand, view, .. } => {
                let same = |other: &Actual| matches!(*other, Actual::Register { operand: o, .. } if o == operand);
                instruction.set_op_register(at, register(view, call.actuals.iter().position(same).unwrap_or(0)));
            }
            Actual::Memory { .. } | Actual::Sum { .. } => {
                instruction.set_op_kind(at, OpKind::Memory);
                instruction.set_memory_base(Register::R15);
            }
            Actual::Integer { .. } => {
                instruction.set_op_kind(at, OpKind::Immediate8);
                instruction.set_immediate8(1);
            }
            Actual::Label(_) => instruction.set_op_kind(at, OpKind::NearBranch64),
        }
    }
    if let Some(mask) = call.mask {
        instruction.set_op_mask(Register::K7);
        instruction.set_zeroing_masking(mask.zeroing);
    }
    instruction
}

fn register(view: View, position: usize) -> Register {
    let first = match view {
        View::R8 => Register::R8L,
        View::R16 => Register::R8W,
        View::R32 => Register::R8D,
        View::R64 => Register::R8,
        View::Xmm => Register::XMM8,
        View::Ymm => Register::YMM8,
        View::Zmm => Register::ZMM8,
        View::K => Register::K1,
    };
    first + position as u32
}
