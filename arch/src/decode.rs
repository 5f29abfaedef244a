//! Reads machine code back, for listings and for checks.

use iced_x86::{Decoder, DecoderOptions, Formatter, Instruction, IntelFormatter, MemorySizeOptions, OpKind};

use crate::Cpu;

/// One instruction, read back from its bytes.
#[derive(Clone, Debug)]
pub struct Decoded {
    /// Its distance from the first byte.
    pub offset: u32,
    /// Its Intel syntax. Branch targets and pool constants are given as offsets.
    pub text: String,
    instruction: Instruction,
}

impl Decoded {
    /// The number of its bytes.
    pub fn length(&self) -> u32 {
        self.instruction.len() as u32
    }

    /// The first word of its text.
    pub fn mnemonic(&self) -> &str {
        self.text.split(' ').next().unwrap_or_default()
    }

    /// The offset that it may branch to.
    pub fn branch_target(&self) -> Option<u32> {
        (self.instruction.op0_kind() == OpKind::NearBranch64).then(|| self.instruction.near_branch64() as u32)
    }

    /// The offset of the pool constant that it refers to.
    pub fn pool_target(&self) -> Option<u32> {
        self.instruction.is_ip_rel_memory_operand().then(|| self.instruction.ip_rel_memory_address() as u32)
    }

    /// Whether it has an operand in memory that it reads or writes.
    pub fn accesses_memory(&self) -> bool {
        self.instruction.op_kinds().any(|kind| kind == OpKind::Memory) && self.instruction.memory_size().size() > 0
    }

    /// Whether it is a valid instruction that needs no feature beyond those of `cpu`.
    pub fn runs_on(&self, cpu: Cpu) -> bool {
        !self.instruction.is_invalid() && self.instruction.cpuid_features().iter().all(|&feature| cpu.runs(feature))
    }

    /// The instruction as iced-x86 describes it.
    pub fn instruction(&self) -> &Instruction {
        &self.instruction
    }
}

/// Each instruction of `code`, in order.
pub fn disassemble(code: &[u8]) -> impl Iterator<Item = Decoded> {
    let mut formatter = IntelFormatter::new();
    let options = formatter.options_mut();
    options.set_space_after_operand_separator(true);
    options.set_hex_prefix("0x");
    options.set_hex_suffix("");
    options.set_uppercase_hex(false);
    options.set_branch_leading_zeros(false);
    options.set_show_branch_size(false);
    options.set_signed_immediate_operands(true);
    options.set_memory_size_options(MemorySizeOptions::Minimal);
    Decoder::new(64, code, DecoderOptions::NONE).into_iter().map(move |instruction| {
        let mut text = String::new();
        formatter.format(&instruction, &mut text);
        Decoded { offset: instruction.ip() as u32, text, instruction }
    })
}
