//! Register allocation by regalloc2, and what later phases ask of its result.

use regalloc2::checker::Checker;
use regalloc2::{Allocation, Ctx, Edit, Function, Inst, Output, ProgPoint, RegallocOptions, SpillSlot};

use super::code::Instruction;
use super::group::{Given, Groups};
use super::moves::{Move, Moves};
use super::pin::pinned_arguments;
use super::registers::GENERAL;

#[derive(Default)]
pub struct Allocator {
    groups: Groups,
    context: Ctx,
}

#[derive(Default)]
pub struct Allocated {
    /// By operand of the code.
    places: Vec<Allocation>,
    pub moves: Moves,
    /// How many of the spill slots are regalloc2's, and how many there are with the parked ones.
    own_slots: u32,
    pub spill_slots: u32,
}

impl Allocator {
    /// With `verify`, regalloc2's checkers examine the input and the result.
    pub fn run(&mut self, given: Given, verify: bool, out: &mut Allocated) -> Result<(), String> {
        let (pinned, mut env) = (pinned_arguments(given.code, given.shape), given.registers.env.clone());
        pinned.iter().for_each(|&(_, register)| env.preferred_regs_by_class[GENERAL as usize].remove(register));
        self.groups.run(given, &pinned, true);
        let options = RegallocOptions { validate_ssa: verify, ..RegallocOptions::default() };
        if let Err(error) = regalloc2::run_with_ctx(&self.groups.problem, &env, &options, &mut self.context) {
            // A failed run may keep references into the context's arena.
            self.context = Ctx::default();
            return Err(format!("register allocation failed: {error}"));
        }
        self.ungroup(out);
        let alignment = if given.code.parked_slots > 0 { given.code.vector_slots() } else { 1 };
        out.own_slots = (self.context.output.num_spillslots as u32).next_multiple_of(alignment);
        out.spill_slots = out.own_slots + given.code.parked_slots;
        if verify {
            self.check(given, out)?;
        }
        out.moves.prune(given.flow, given.code, &out.places, out.own_slots > 0);
        Ok(())
    }

    /// Turns the places and moves of the groups into those of their instructions.
    fn ungroup(&self, out: &mut Allocated) {
        let (groups, output, moves) = (&self.groups, &self.context.output, &mut out.moves.moves);
        let place = |holder| Groups::place(output, holder);
        out.places.clear();
        out.places.extend(groups.holders.iter().copied().map(place));

        let copies = groups.copies.iter().map(|copy| Move::new(copy.before, place(copy.from), place(copy.to)));
        let mut copies = copies.peekable();
        moves.clear();
        for &(point, Edit::Move { from, to }) in &output.edits {
            let following = point.inst().index() + usize::from(point != ProgPoint::before(point.inst()));
            let before = groups.problem.groups[following].start;
            moves.extend(std::iter::from_fn(|| copies.next_if(|copy| copy.before < before)));
            moves.push(Move::new(before, from, to));
        }
        moves.extend(copies);
    }

    /// Checks the result against the instructions one by one, and so checks their grouping too.
    fn check(&mut self, given: Given, allocated: &Allocated) -> Result<(), String> {
        self.groups.run(given, &[], false);
        let Groups { problem, holders, .. } = &self.groups;
        let mut output = Output { num_spillslots: allocated.own_slots as usize, ..Output::default() };
        output.allocs.resize(holders.len(), Allocation::none());
        holders.iter().zip(&allocated.places).for_each(|(&holder, &place)| output.allocs[holder as usize] = place);
        let mut offset = 0;
        for instruction in 0..problem.num_insts() {
            output.inst_alloc_offsets.push(offset);
            offset += problem.inst_operands(Inst::new(instruction)).len() as u32;
        }
        let edit = |&Move { before, from, to, .. }| (ProgPoint::before(Inst(before)), Edit::Move { from, to });
        output.edits.extend(allocated.moves.moves.iter().map(edit));
        let mut checker = Checker::new(problem, &given.registers.env);
        checker.prepare(&output);
        checker.run().map_err(|errors| format!("the register allocation is wrong: {errors:?}"))
    }
}

impl Allocated {
    pub fn parked(&self, slot: u32) -> Allocation {
        Allocation::stack(SpillSlot::new((self.own_slots + slot) as usize))
    }

    /// Where each operand of an instruction is.
    pub fn operands(&self, instruction: &Instruction) -> &[Allocation] {
        instruction.operands.of(&self.places)
    }
}
