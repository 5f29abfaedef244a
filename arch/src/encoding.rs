//! The encodings that adlc's x86 backend generates, and how one becomes an instruction.
//!
//! Every choice that needs iced-x86's metadata was made at build time. A row holds no pointer.

pub use iced_x86::Code;
use iced_x86::{Instruction, OpKind, Register};

use crate::{Address, Label, Operand, PoolOffset};

/// A description's encodings. A form's `encoding` is the row of its first step.
pub struct Encodings {
    pub steps: &'static [Step],
    pub shapes: &'static [Shape],
    /// Integer expressions over a rule's constant operands.
    pub integers: &'static [fn(&[Operand]) -> i64],
}

/// One instruction: its code, a shorter code or `INVALID`, its row of shapes, and whether it ends its sequence.
///
/// The shorter code is either the VEX twin of an EVEX code, or one with a narrower immediate.
#[derive(Clone, Copy)]
pub struct Step(pub Code, pub Code, pub u16, pub bool);

/// An instruction's arguments, and the parameter that masks it.
#[derive(Clone, Copy)]
pub struct Shape(pub [Arg; 5], pub Masking);

#[derive(Clone, Copy)]
pub enum Masking {
    None,
    Merge(u8),
    Zero(u8),
}

/// Where an argument comes from. A `u8` is a parameter, and a `u16` a row of integers.
#[derive(Clone, Copy)]
#[repr(u8)]
pub enum Arg {
    None,
    Register(u8, View),
    Memory(u8),
    Broadcast(u8),
    /// A base, an index, the index's factor and a displacement.
    Sum(Option<u8>, Option<u8>, u16, u16),
    /// A value, its field in the code, and its field in the shorter code.
    Integer(u16, Field, Field),
    Label(u8),
}

/// The part of a register that an instruction names.
#[derive(Clone, Copy)]
pub enum View {
    R8,
    R16,
    R32,
    R64,
    Xmm,
    Ymm,
    Zmm,
    K,
}

/// An immediate field: its bits, then those that it is sign-extended to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Field {
    I8,
    I8Second,
    I8To16,
    I8To32,
    I8To64,
    I16,
    I32,
    I32To64,
    I64,
}

/// The value of a constant parameter, for generated expressions.
#[inline]
pub fn constant(operands: &[Operand], parameter: usize) -> i64 {
    match operands.get(parameter) {
        Some(&Operand::Immediate(value)) => value,
        _ => 0,
    }
}

impl View {
    #[inline]
    fn register(self, number: u8) -> Option<Register> {
        const FIRST: [Register; 8] = {
            use Register::*;
            [AL, AX, EAX, RAX, XMM0, YMM0, ZMM0, K0]
        };
        const COUNT: [u8; 8] = [16, 16, 16, 16, 32, 32, 32, 8];
        // `ah` to `bh` lie between `bl` and `spl`.
        let skipped = 4 * usize::from(matches!(self, View::R8) & (number >= 4));
        let register = Register::try_from(FIRST[self as usize] as usize + skipped + usize::from(number));
        register.ok().filter(|_| number < COUNT[self as usize])
    }
}

impl Field {
    /// Whether the field gives back the value, at the width of the operation.
    #[inline]
    fn holds(self, value: i64) -> bool {
        match self {
            Field::I8To16 => i8::try_from(value as i16).is_ok(),
            Field::I8To32 => i8::try_from(value as i32).is_ok(),
            Field::I8To64 => i8::try_from(value).is_ok(),
            Field::I32To64 => i32::try_from(value).is_ok(),
            Field::I8 | Field::I8Second | Field::I16 | Field::I32 | Field::I64 => true,
        }
    }

    #[inline]
    fn kind(self) -> OpKind {
        match self {
            Field::I8 => OpKind::Immediate8,
            Field::I8Second => OpKind::Immediate8_2nd,
            Field::I8To16 => OpKind::Immediate8to16,
            Field::I8To32 => OpKind::Immediate8to32,
            Field::I8To64 => OpKind::Immediate8to64,
            Field::I16 => OpKind::Immediate16,
            Field::I32 => OpKind::Immediate32,
            Field::I32To64 => OpKind::Immediate32to64,
            Field::I64 => OpKind::Immediate64,
        }
    }
}

/// What an instruction refers to that has no address yet.
#[derive(Clone, Copy)]
pub(crate) enum Reference {
    None,
    Pool(PoolOffset),
    Label(Label),
}

impl Encodings {
    /// Fills a blank instruction from a step, or gives `None` if the operands are not of the kinds that it takes.
    #[inline]
    pub(crate) fn build(&self, step: Step, operands: &[Operand], instruction: &mut Instruction) -> Option<Reference> {
        let Step(code, shorter, shape, _) = step;
        let Shape(args, masking) = &self.shapes[usize::from(shape)];
        let number = |parameter: u8| match operands.get(usize::from(parameter)) {
            Some(&Operand::Register(number)) => Some(number),
            _ => None,
        };
        let optional = |parameter: Option<u8>| parameter.map_or(Some(None), |parameter| number(parameter).map(Some));
        let integer = |row: u16| self.integers[usize::from(row)](operands);
        let mut reference = Reference::None;
        let mut shorten = shorter != Code::INVALID;
        // Setting a register by its position would branch on that.
        let mut registers = [Register::None; 5];
        for (position, arg) in args.iter().enumerate() {
            let at = position as u32;
            match *arg {
                Arg::None => break,
                Arg::Register(parameter, view) => {
                    let number = number(parameter)?;
                    shorten &= number < 16;
                    registers[position] = view.register(number)?;
                }
                Arg::Memory(parameter) | Arg::Broadcast(parameter) => {
                    instruction.set_op_kind(at, OpKind::Memory);
                    instruction.set_is_broadcast(matches!(arg, Arg::Broadcast(_)));
                    match *operands.get(usize::from(parameter))? {
                        Operand::Address(address) => set_address(instruction, address)?,
                        Operand::Pool(offset) => {
                            instruction.set_memory_base(Register::RIP);
                            reference = Reference::Pool(offset);
                        }
                        _ => return None,
                    }
                }
                Arg::Sum(base, index, factor, displacement) => {
                    instruction.set_op_kind(at, OpKind::Memory);
                    let scale = [1, 2, 4, 8].iter().position(|&valid| valid == integer(factor))? as u8;
                    let displacement = integer(displacement) as i32;
                    set_address(
                        instruction,
                        Address { base: optional(base)?, index: optional(index)?, scale, displacement },
                    )?;
                }
                Arg::Integer(row, field, narrower) => {
                    let value = integer(row);
                    shorten &= narrower.holds(value);
                    let field = if shorten { narrower } else { field };
                    field.holds(value).then(|| instruction.set_op_kind(at, field.kind()))?;
                    instruction.try_set_immediate_i64(at, value).ok()?;
                }
                Arg::Label(parameter) => {
                    let &Operand::Label(label) = operands.get(usize::from(parameter))? else { return None };
                    instruction.set_op_kind(at, OpKind::NearBranch64);
                    reference = Reference::Label(label);
                    shorten = false;
                }
            }
        }
        instruction.set_op0_register(registers[0]);
        instruction.set_op1_register(registers[1]);
        instruction.set_op2_register(registers[2]);
        instruction.set_op3_register(registers[3]);
        if let Masking::Merge(mask) | Masking::Zero(mask) = *masking {
            // The encoder would take `k0` for no mask at all.
            instruction.set_op_mask(View::K.register(number(mask).filter(|&number| number != 0)?)?);
            instruction.set_zeroing_masking(matches!(masking, Masking::Zero(_)));
        }
        instruction.set_code(if shorten { shorter } else { code });
        Some(reference)
    }
}

#[inline]
fn set_address(instruction: &mut Instruction, mut address: Address) -> Option<()> {
    // rbp and r13 as a base need a displacement, which costs a byte, and a cycle in a sum. As an index they need none.
    if let Address { base: Some(5 | 13), index: Some(_), scale: 0, displacement: 0 } = address {
        std::mem::swap(&mut address.base, &mut address.index);
    }
    if let Some(base) = address.base {
        instruction.set_memory_base(View::R64.register(base)?);
    }
    if let Some(index) = address.index {
        instruction.set_memory_index(View::R64.register(index)?);
        instruction.set_memory_index_scale([1, 2, 4, 8].get(usize::from(address.scale)).copied()?);
    }
    instruction.set_memory_displacement64(i64::from(address.displacement) as u64);
    // Size 1 asks for the shortest displacement, compressed under EVEX.
    instruction.set_memory_displ_size(u32::from(address.displacement != 0));
    Some(())
}
