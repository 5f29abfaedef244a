//! The System V calling convention. Registers are given by their number in their [`Bank`](crate::Bank).

/// `rsp`.
pub const STACK_POINTER: u8 = 4;
/// `rax`, which holds an integer result.
pub const RESULT: u8 = 0;
/// `rdx`, which holds the second word of a result.
pub const SECOND_RESULT: u8 = 2;
/// `rdi`, `rsi`, `rdx`, `rcx`, `r8` and `r9`. Later integer arguments are on the stack, a word each.
pub const INTEGER_ARGUMENTS: [u8; 6] = [7, 6, 2, 1, 8, 9];
/// `xmm0` to `xmm7`. Later float arguments are on the stack, a word each.
pub const FLOAT_ARGUMENTS: [u8; 8] = [0, 1, 2, 3, 4, 5, 6, 7];
/// A bit for each general register that a function must preserve: `rbx`, `rbp` and `r12` to `r15`.
pub const CALLEE_SAVED: u16 = 0b1111_0000_0010_1000;
/// The bytes below the stack pointer that a function may use without moving it.
pub(crate) const RED_ZONE: u32 = 128;
/// `rax` and `r11`, which hold no argument and need not be preserved.
pub(crate) const ENTRY_SCRATCH: [u8; 2] = [0, 11];
