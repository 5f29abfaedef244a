//! What testing a rule needs from the target: a way to run code on a given machine state, and a check of its bytes.

use std::mem::offset_of;

use adlc_runtime::FormId;
use iced_x86::{Code, Decoder, DecoderOptions, Encoder, IcedError, Instruction, MemoryOperand, OpKind, Register};

use crate::convention::{CALLEE_SAVED, STACK_POINTER};
use crate::encoding::Reference;
use crate::{Cpu, Description, Level, Operand};

/// Every register that a rule can reach. Those that the host lacks keep their values.
#[derive(Clone, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct Registers {
    /// `zmm0` to `zmm31`.
    pub vector: [[u8; 64]; 32],
    /// `k0` to `k7`.
    pub mask: [u64; 8],
    /// `rax` to `r15`. The stack pointer is neither loaded nor stored.
    pub general: [u64; 16],
    /// `rflags`. Only the bits of [`Registers::STATUS_FLAGS`] may be set on the way in.
    pub flags: u64,
}

impl Default for Registers {
    fn default() -> Self {
        Registers { vector: [[0; 64]; 32], mask: [0; 8], general: [0; 16], flags: 0 }
    }
}

impl Registers {
    /// Carry, parity, adjust, zero, sign and overflow.
    pub const STATUS_FLAGS: u64 = 0x8d5;

    /// Whether the flags meet the condition of a flags operand such as `cc<le>`, if that names one.
    pub fn condition(&self, operand: &str) -> Option<bool> {
        let [carry, parity, zero, sign, overflow] = [0, 2, 6, 7, 11].map(|bit| self.flags >> bit & 1 != 0);
        let code = operand.strip_circumfix("cc<", '>')?;
        let conditions = [
            ("o", "no", overflow),
            ("b", "ae", carry),
            ("e", "ne", zero),
            ("be", "a", carry || zero),
            ("s", "ns", sign),
            ("p", "np", parity),
            ("l", "ge", sign != overflow),
            ("le", "g", zero || sign != overflow),
        ];
        conditions
            .into_iter()
            .find_map(|(yes, no, holds)| (code == yes || code == no).then_some(holds == (code == yes)))
    }
}

/// The code of `extern "sysv64" fn(*mut Registers, code: *const u8)` for a CPU of this level. It loads every register,
/// calls the code, and stores every register.
pub fn trampoline(level: Level) -> Vec<u8> {
    let mut encoder = Encoder::new(64);
    let encoded = trampoline_instructions(level).and_then(|instructions| {
        instructions.iter().try_for_each(|instruction| encoder.encode(instruction, 0).map(drop))
    });
    encoded.expect("the trampoline's instructions exist");
    encoder.take_buffer()
}

fn trampoline_instructions(level: Level) -> Result<Vec<Instruction>, IcedError> {
    use Register::{RAX, RDI, RSI, RSP};
    let field = |offset: usize| MemoryOperand::with_base_displ(RDI, offset as i64);
    let general = |number: u32| field(offset_of!(Registers, general) + 8 * number as usize);
    let flags = field(offset_of!(Registers, flags));
    let (first, count, load, store) = match level {
        Level::V2 => (Register::XMM0, 16, Code::Movups_xmm_xmmm128, Code::Movups_xmmm128_xmm),
        Level::V3 => (Register::YMM0, 16, Code::VEX_Vmovups_ymm_ymmm256, Code::VEX_Vmovups_ymmm256_ymm),
        Level::V4 => (Register::ZMM0, 32, Code::EVEX_Vmovups_zmm_k1z_zmmm512, Code::EVEX_Vmovups_zmmm512_k1z_zmm),
    };
    let state = RDI.number() as u32;
    let vectors = (0..count).map(|n| (first + n, field(offset_of!(Registers, vector) + 64 * n as usize), load, store));
    let masks = (0..if level == Level::V4 { 8 } else { 0 }).map(|n: u32| {
        let place = field(offset_of!(Registers, mask) + 8 * n as usize);
        (Register::K0 + n, place, Code::VEX_Kmovq_kr_km64, Code::VEX_Kmovq_m64_kr)
    });
    let generals = (0..16).filter(|&n| n != STACK_POINTER.into() && n != state);
    let generals = generals.map(|n| (RAX + n, general(n), Code::Mov_r64_rm64, Code::Mov_rm64_r64));
    let moves: Vec<_> = vectors.chain(masks).chain(generals).collect();
    let kept = (0..16u32).filter(|n| CALLEE_SAVED >> n & 1 != 0).map(|n| RAX + n).chain([RDI, RSI]);

    let mut code: Vec<_> = kept.clone().map(|register| Instruction::with1(Code::Push_r64, register)).collect();
    code.extend([Instruction::with1(Code::Push_rm64, flags), Ok(Instruction::with(Code::Popfq))]);
    code.extend(moves.iter().map(|&(register, place, load, _)| Instruction::with2(load, register, place)));
    code.extend([
        Instruction::with2(Code::Mov_r64_rm64, RDI, general(state)),
        Instruction::with1(Code::Call_rm64, MemoryOperand::with_base(RSP)),
        Ok(Instruction::with(Code::Pushfq)),
        Instruction::with1(Code::Push_r64, RDI),
        Instruction::with2(Code::Mov_r64_rm64, RDI, MemoryOperand::with_base_displ(RSP, 24)),
        Instruction::with1(Code::Pop_rm64, general(state)),
        Instruction::with1(Code::Pop_rm64, flags),
    ]);
    code.extend(moves.iter().map(|&(register, place, _, store)| Instruction::with2(store, place, register)));
    code.extend(kept.rev().map(|register| Instruction::with1(Code::Pop_r64, register)));
    code.extend((level > Level::V2).then(|| Ok(Instruction::with(Code::VEX_Vzeroupper))));
    code.push(Ok(Instruction::with(Code::Retnq)));
    code.into_iter().collect()
}

/// Checks that a form's bytes decode to the instructions that were asked for, and that those need no feature that the
/// form does not.
pub fn decode_back(description: &Description, form: FormId, operands: &[Operand]) -> Result<(), String> {
    let (tables, form) = (description.tables, description.tables.form(form));
    let required = tables.needs[usize::from(form.needs)].required;
    let needs = |name: &str| tables.feature(name).is_some_and(|feature| required.contains(feature));
    for &step in description.encodings.steps.iter().skip(form.encoding as usize).take(form.instructions.into()) {
        let mut asked = Instruction::default();
        let reference = description.encodings.build(step, operands, &mut asked).ok_or("an operand does not fit")?;
        let mut encoder = Encoder::new(64);
        let length = encoder.encode(&asked, 0).map_err(|error| error.to_string())?;
        let decoded = Decoder::new(64, &encoder.take_buffer(), DecoderOptions::NONE).decode();
        if decoded.len() != length || !same(&asked, &decoded, reference) {
            return Err(format!("`{asked}` was encoded, but `{decoded}` is decoded"));
        }
        // An EVEX form may be emitted as its VEX twin, which every AVX-512 CPU has.
        let floor = Cpu::at(if asked.code() == step.0 { Level::V2 } else { Level::V3 });
        let unlisted = decoded.cpuid_features().iter().find(|&&used| !floor.runs(used) && !needs(&format!("{used:?}")));
        if let Some(feature) = unlisted {
            return Err(format!("`{decoded}` needs {feature:?}, which the rule does not ask for"));
        }
    }
    Ok(())
}

fn same(asked: &Instruction, decoded: &Instruction, reference: Reference) -> bool {
    let header = |it: &Instruction| (it.code(), it.op_mask(), it.zeroing_masking(), it.is_broadcast());
    let address = |it: &Instruction| (it.memory_base(), it.memory_index(), it.memory_index_scale());
    let same_operand = |at| match asked.op_kind(at) {
        kind if kind != decoded.op_kind(at) => false,
        OpKind::Register => asked.op_register(at) == decoded.op_register(at),
        OpKind::Memory => {
            let relocated = matches!(reference, Reference::Pool(_));
            address(asked) == address(decoded)
                && (relocated || asked.memory_displacement64() == decoded.memory_displacement64())
        }
        OpKind::NearBranch64 => true,
        _ => asked.immediate(at) == decoded.immediate(at),
    };
    header(asked) == header(decoded) && (0..asked.op_count()).all(same_operand)
}
