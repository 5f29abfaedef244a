//! Orders the blocks of hot innermost loops by the pipeline model. Elsewhere the core's own reordering is enough.

use adlc_arch::Target;
use adlc_runtime::{Binding, FormId, Order, Role, Scheduler, Selection, Timing};
use rustc_hash::FxHashMap;

use super::code::{Code, Instruction, Kind, Operand};
use super::flow::BlockId;
use super::registers::Registers;
use super::select::{Item, Purpose};
use super::shape::Shape;

/// Fewer instructions than this leave nothing to choose.
const LEAST_INSTRUCTIONS: usize = 4;

#[derive(Default)]
pub struct Scheduling {
    scheduler: Scheduler,
    /// The timing of each form that has come up, and whether it reads the flags.
    forms: FxHashMap<FormId, (Timing, bool)>,
    /// The virtual registers that are defined before the current block's instructions and read in them or later.
    live: Vec<usize>,
    reordered: Vec<Instruction>,
    /// Each scheduled block, with the cycles that an in-order core would take to start it.
    pub scheduled: Vec<(BlockId, u32)>,
}

pub fn timing(target: &Target, selection: &Selection, item: Item) -> Timing {
    let instruction = &selection.instructions[item.instruction as usize];
    target.pipeline().timing(target.tables(), instruction.rule, instruction.form)
}

impl Scheduling {
    pub fn run(
        &mut self,
        target: &Target,
        registers: &Registers,
        shape: &Shape,
        selection: &Selection,
        code: &mut Code,
    ) {
        self.live.clear();
        let mut unseen = 0;
        for block in 0..code.blocks.len() as BlockId {
            let rows = code.block(block).free_order;
            if code.block(block).cold || !shape.is_in_innermost_loop(block) || rows.range().len() < LEAST_INSTRUCTIONS {
                continue;
            }
            let own = code.block(block).first_vreg as usize + code.block(block).params.range().len();
            self.live.extend(std::mem::replace(&mut unseen, own)..own);
            self.live.retain(|&vreg| code.last_read[vreg] >= rows.start);
            // No order is worth a push, let alone a spill.
            let mut free = registers.scratch_counts;
            for class in self.live.iter().map(|&vreg| code.classes[vreg] as usize) {
                free[class] = free[class].saturating_sub(1);
            }
            self.scheduler.begin();
            for instruction in rows.of(&code.instructions) {
                let Kind::Selected(item) = instruction.kind else { unreachable!("only rules are in free order") };
                let form = selection.instructions[item.instruction as usize].form;
                let describe = || (timing(target, selection, item), reads_flags(target, selection, item));
                let &mut (timing, glued) = self.forms.entry(form).or_insert_with(describe);
                self.scheduler.push(timing, order(item, glued));
                for &Operand { vreg, class, is_written, .. } in code.operands_of(instruction) {
                    if is_written {
                        self.scheduler.defines(vreg, class as usize, code.last_read[vreg as usize] >= rows.end);
                    } else {
                        self.scheduler.uses(vreg);
                    }
                }
            }
            let given = &mut code.instructions[rows.range()];
            self.reordered.clear();
            self.reordered.extend(self.scheduler.run(target.pipeline(), &free).iter().map(|&at| given[at as usize]));
            given.copy_from_slice(&self.reordered);
            code.note_last_reads(rows);
            self.scheduled.push((block, self.scheduler.cycles()));
        }
    }
}

fn reads_flags(target: &Target, selection: &Selection, item: Item) -> bool {
    let instruction = &selection.instructions[item.instruction as usize];
    let mut params = target.tables().params_of(instruction.rule).iter().zip(selection.bindings_of(instruction));
    params.any(|(param, &binding)| param.1 == Role::Input && binding == Binding::Flags)
}

fn order(item: Item, glued: bool) -> Order {
    Order {
        loads: item.accesses.loads,
        stores: item.accesses.stores,
        faults: item.purpose != Purpose::Compute,
        guarded: false,
        glued,
        barrier: item.accesses.is_mixed,
    }
}
