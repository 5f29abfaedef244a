//! The stack frame of a function that calls no other, with its prologue and epilogue.
//!
//! From high addresses to low: stack arguments, the return address, saved registers, spill slots. A frame whose slots
//! need more alignment than the caller gives rounds the stack pointer down. It then keeps the old stack pointer and a
//! copy of the stack arguments above its slots, so that no register is tied up as a frame pointer.

use crate::convention::{CALLEE_SAVED, ENTRY_SCRATCH, RED_ZONE, STACK_POINTER};
use crate::glue::Choice;
use crate::{Address, Assembler, Operand, Storage};

const WORD: u32 = 8;
/// The caller's alignment of the stack.
const STACK_ALIGNMENT: u32 = 16;
const PAGE: u32 = 4096;

/// What a function needs of the stack.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Frame {
    /// A bit for each general register that the function writes. Those that must be preserved are saved.
    pub written: u16,
    /// The size of the spill area.
    pub spill_bytes: u32,
    /// The alignment that the spill area should have: the size of its widest slot, or 0.
    pub spill_alignment: u32,
    /// How many words of arguments the caller passes on the stack.
    pub stack_arguments: u32,
    /// Whether the function writes vectors wider than 128 bits.
    pub wide_vectors: bool,
}

impl Frame {
    /// The address of the byte at `offset` in the spill area.
    #[inline]
    pub fn spill_slot(&self, offset: u32) -> Address {
        let below = if self.in_red_zone() { self.spill_area() } else { 0 };
        Address::at(STACK_POINTER, offset as i32 - below as i32)
    }

    /// The address of a word that the caller passed on the stack.
    pub fn stack_argument(&self, index: u32) -> Address {
        let first = if self.is_realigned() { self.spill_area() + WORD } else { self.reserved() + self.pushed() };
        Address::at(STACK_POINTER, (first + index * WORD) as i32)
    }

    /// Whether the prologue keeps every register, so that it can go in the middle of a function.
    pub fn can_open_anywhere(&self) -> bool {
        !self.is_realigned()
    }

    fn saved(&self) -> impl DoubleEndedIterator<Item = u8> + use<> {
        let saved = self.written & CALLEE_SAVED;
        (0..16).filter(move |number| saved >> number & 1 != 0)
    }

    /// The bytes of the return address and the saved registers.
    fn pushed(&self) -> u32 {
        (1 + (self.written & CALLEE_SAVED).count_ones()) * WORD
    }

    fn is_realigned(&self) -> bool {
        self.spill_bytes > 0 && self.spill_alignment > STACK_ALIGNMENT
    }

    /// The spill slots, padded so that the first is aligned as the caller's stack is.
    fn spill_area(&self) -> u32 {
        match self.spill_bytes {
            0 => 0,
            bytes => (bytes + self.pushed()).next_multiple_of(STACK_ALIGNMENT) - self.pushed(),
        }
    }

    fn in_red_zone(&self) -> bool {
        !self.is_realigned() && self.spill_area() <= RED_ZONE
    }

    /// How far the stack pointer moves after the pushes, before any rounding.
    fn reserved(&self) -> u32 {
        match (self.in_red_zone(), self.is_realigned()) {
            (true, _) => 0,
            (false, false) => self.spill_area(),
            (false, true) => self.spill_area() + (1 + self.stack_arguments) * WORD,
        }
    }

    fn old_stack_pointer(&self) -> Address {
        Address::at(STACK_POINTER, self.spill_area() as i32)
    }
}

impl Assembler {
    /// Saves registers and reserves the frame. It keeps every argument register.
    pub fn prologue(&mut self, frame: &Frame) {
        let [old_stack, scratch] = ENTRY_SCRATCH;
        for register in frame.saved() {
            self.emit_glue(self.target.glue.push, &[Operand::Register(register)]);
        }
        if frame.is_realigned() {
            self.copy(Storage::General, old_stack, STACK_POINTER);
        }
        let mut left = frame.reserved();
        // Touching each page in turn keeps a large frame from stepping over the stack's guard page.
        while left > PAGE / 2 {
            self.adjust_stack(self.target.glue.move_stack, -i64::from(PAGE / 2));
            self.spill(Storage::General, Address::at(STACK_POINTER, 0), scratch);
            left -= PAGE / 2;
        }
        self.adjust_stack(self.target.glue.move_stack, -i64::from(left));
        if frame.is_realigned() {
            self.adjust_stack(self.target.glue.align_stack, -i64::from(frame.spill_alignment));
            self.spill(Storage::General, frame.old_stack_pointer(), old_stack);
            for index in 0..frame.stack_arguments {
                self.reload(Storage::General, scratch, Address::at(old_stack, (frame.pushed() + index * WORD) as i32));
                self.spill(Storage::General, frame.stack_argument(index), scratch);
            }
        }
    }

    /// Undoes the prologue and returns. It keeps the result register.
    pub fn epilogue(&mut self, frame: &Frame) {
        if frame.wide_vectors {
            self.emit_glue(self.target.glue.zero_upper, &[]);
        }
        self.close_frame(frame);
        self.emit_glue(self.target.glue.ret, &[]);
    }

    /// Undoes the prologue. It keeps every register that the caller does not expect preserved.
    pub fn close_frame(&mut self, frame: &Frame) {
        if frame.is_realigned() {
            self.reload(Storage::General, STACK_POINTER, frame.old_stack_pointer());
        } else {
            self.adjust_stack(self.target.glue.move_stack, frame.reserved().into());
        }
        for register in frame.saved().rev() {
            self.emit_glue(self.target.glue.pop, &[Operand::Register(register)]);
        }
    }

    fn adjust_stack(&mut self, rule: Choice, amount: i64) {
        if amount != 0 {
            let stack = Operand::Register(STACK_POINTER);
            self.emit_glue(rule, &[stack, stack, Operand::Immediate(amount)]);
        }
    }
}
