//! Finds the arguments that can stay where they arrive, so that regalloc2 need not follow them through every block.

use regalloc2::{PReg, PRegSet};
use smallvec::SmallVec;

use super::code::{Code, Demand, Operand, Virtual};
use super::flow::BlockId;
use super::registers::GENERAL;
use super::shape::Shape;

/// The general registers that are left must do for any group of instructions.
const MOST_PINNED: usize = 4;

/// The arguments that every hot innermost loop reads, and so needs a register for anyway, unless some instruction has
/// its own use for their registers.
pub fn pinned_arguments(code: &Code, shape: &Shape) -> SmallVec<(Virtual, PReg), MOST_PINNED> {
    let (arguments, others) = code.operands.split_at(code.instructions[0].operands.end as usize);
    // Arguments are the first virtual registers, and a set of them has a bit for each.
    let bit = |vreg: Virtual| 1_u32.unbounded_shl(vreg);
    let fixed = |&Operand { vreg, class, demand, .. }: &Operand| match demand {
        Demand::Fixed(number) if class == GENERAL => Some((vreg, PReg::new(number.into(), GENERAL))),
        _ => None,
    };
    let mut candidates = code.passed.iter().fold(u32::MAX, |set, &passed| set & !bit(passed));
    let mut claimed = code.clobbers.iter().fold(PRegSet::empty(), |all, &clobbers| all | clobbers);
    for (vreg, register) in others.iter().filter_map(fixed) {
        claimed.add(register);
        candidates &= !bit(vreg);
    }
    let mut read_in_loop = 0;
    for (id, block) in (0 as BlockId..).zip(&code.blocks) {
        if shape.is_in_innermost_loop(id) && !block.cold {
            let operands = block.operands.of(&code.operands);
            read_in_loop = operands.iter().fold(read_in_loop, |set, operand| set | bit(operand.vreg));
            if shape.last_block(shape.header(id)) == id {
                candidates &= std::mem::take(&mut read_in_loop);
            }
        }
    }
    let is_free = |&(vreg, register): &(Virtual, PReg)| candidates & bit(vreg) != 0 && !claimed.contains(register);
    arguments.iter().filter_map(fixed).filter(is_free).take(MOST_PINNED).collect()
}
