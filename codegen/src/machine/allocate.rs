//! Register allocation by regalloc2, and what later phases ask of its result.

use regalloc2::checker::Checker;
use regalloc2::{Allocation, Ctx, Edit, Inst, Output, ProgPoint, RegallocOptions};

use super::code::{Code, Instruction};
use super::flow::Flow;
use super::group::Groups;
use super::moves::{Move, Moves};
use super::pin::pinned_arguments;
use super::registers::{GENERAL, Registers};
use super::shape::Shape;

#[derive(Default)]
pub struct Allocator {
    groups: Groups,
    context: Ctx,
    /// By row of [`Code::operands`].
    places: Vec<Allocation>,
    pub moves: Moves,
}

impl Allocator {
    /// With `verify`, regalloc2's checkers examine the input and the result.
    pub fn run(
        &mut self,
        flow: &Flow,
        shape: &Shape,
        code: &Code,
        registers: &Registers,
        verify: bool,
    ) -> Result<(), String> {
        let (pinned, mut env) = (pinned_arguments(code, shape), registers.env.clone());
        pinned.iter().for_each(|&(_, register)| env.preferred_regs_by_class[GENERAL as usize].remove(register));
        self.groups.run(code, shape, registers, &pinned);
        let options = RegallocOptions { validate_ssa: verify, ..RegallocOptions::default() };
        if let Err(error) = regalloc2::run_with_ctx(&self.groups.code, &env, &options, &mut self.context) {
            // A failed run may keep references into the context's arena.
            self.context = Ctx::default();
            return Err(format!("register allocation failed: {error}"));
        }
        self.ungroup();
        if verify {
            self.check(code, registers)?;
        }
        let has_spills = self.spill_slots() > 0;
        self.moves.prune(flow, code, &self.places, has_spills);
        Ok(())
    }

    /// Turns the places and moves of the groups into those of their instructions.
    fn ungroup(&mut self) {
        let (groups, output, moves) = (&self.groups, &self.context.output, &mut self.moves.moves);
        let place = |holder| Groups::place(output, holder);
        self.places.clear();
        self.places.extend(groups.holders.iter().copied().map(place));

        let mut copies =
            groups.copies.iter().map(|copy| Move::new(copy.before, place(copy.from), place(copy.to))).peekable();
        moves.clear();
        for &(point, Edit::Move { from, to }) in &output.edits {
            let before = groups.starts[point.inst().index() + usize::from(point != ProgPoint::before(point.inst()))];
            moves.extend(std::iter::from_fn(|| copies.next_if(|copy| copy.before < before)));
            moves.push(Move::new(before, from, to));
        }
        moves.extend(copies);
    }

    /// Checks the result against the instructions themselves, and so checks their grouping too.
    fn check(&self, code: &Code, registers: &Registers) -> Result<(), String> {
        let mut output = Output { num_spillslots: self.context.output.num_spillslots, ..Output::default() };
        for instruction in &code.instructions {
            output.inst_alloc_offsets.push(output.allocs.len() as u32);
            output.allocs.extend_from_slice(self.operands(instruction));
        }
        let edit = |&Move { before, from, to, .. }| (ProgPoint::before(Inst(before)), Edit::Move { from, to });
        output.edits.extend(self.moves.moves.iter().map(edit));
        let mut checker = Checker::new(code, &registers.env);
        checker.prepare(&output);
        checker.run().map_err(|errors| format!("the register allocation is wrong: {errors:?}"))
    }

    /// Where each operand of an instruction is.
    pub fn operands(&self, instruction: &Instruction) -> &[Allocation] {
        instruction.operands.of(&self.places)
    }

    pub fn spill_slots(&self) -> u32 {
        self.context.output.num_spillslots as u32
    }
}
