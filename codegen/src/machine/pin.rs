//! Finds the arguments that can stay where they arrive, so that regalloc2 need not follow them through every block.

use regalloc2::{OperandConstraint, PReg, PRegSet, VReg};
use smallvec::SmallVec;

use super::code::Code;
use super::flow::BlockId;
use super::registers::GENERAL;
use super::shape::Shape;

/// The general registers that are left must do for any group of instructions.
const MOST_PINNED: usize = 4;

/// The arguments that every hot innermost loop reads, and so needs a register for anyway, unless some instruction has
/// its own use for their registers.
pub fn pinned_arguments(code: &Code, shape: &Shape) -> SmallVec<[(VReg, PReg); MOST_PINNED]> {
    let (entry, others) = code.instructions.split_first().expect("a function has an entry");
    let arguments = code.operands_of(entry);
    // Arguments are the first virtual registers, and a set of them has a bit for each.
    let bit = |vreg: VReg| 1_u32.unbounded_shl(vreg.vreg() as u32);
    let mut candidates = code.passed.iter().fold(u32::MAX, |set, &passed| set & !bit(passed));
    let mut claimed = code.clobbers.iter().fold(PRegSet::empty(), |all, &clobbers| all | clobbers);
    let mut read_in_loop = 0;
    for (id, block) in (0 as BlockId..).zip(&code.blocks) {
        let is_hot = shape.is_in_innermost_loop(id) && !block.cold;
        for instruction in &others[block.instructions.start.max(1) as usize - 1..block.instructions.end as usize - 1] {
            for operand in code.operands_of(instruction) {
                read_in_loop |= if is_hot { bit(operand.vreg()) } else { 0 };
                if let OperandConstraint::FixedReg(register) = operand.constraint() {
                    claimed.add(register);
                    candidates &= !bit(operand.vreg());
                }
            }
        }
        if is_hot && shape.last_block(shape.header(id)) == id {
            candidates &= std::mem::take(&mut read_in_loop);
        }
    }
    let placed = arguments.iter().filter_map(|argument| match argument.constraint() {
        OperandConstraint::FixedReg(register) => Some((argument.vreg(), register)),
        _ => None,
    });
    placed
        .filter(|&(vreg, register)| {
            vreg.class() == GENERAL && candidates & bit(vreg) != 0 && !claimed.contains(register)
        })
        .take(MOST_PINNED)
        .collect()
}
