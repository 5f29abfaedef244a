//! Register allocation by regalloc2, and what later phases ask of its result.

use regalloc2::checker::Checker;
use regalloc2::{Allocation, Ctx, Edit, Inst, Output, ProgPoint, RegallocOptions};

use super::code::Code;
use super::flow::Rows;
use super::registers::Registers;

#[derive(Default)]
pub struct Allocator {
    context: Ctx,
    /// By instruction, and then for the end: the first of the moves that come after the instruction before it.
    first_move: Vec<u32>,
}

impl Allocator {
    /// With `verify`, regalloc2's checkers examine the input and the result.
    pub fn run(&mut self, code: &Code, registers: &Registers, verify: bool) -> Result<(), String> {
        let options = RegallocOptions { validate_ssa: verify, ..RegallocOptions::default() };
        if let Err(error) = regalloc2::run_with_ctx(code, &registers.env, &options, &mut self.context) {
            // A failed run may keep references into the context's arena.
            self.context = Ctx::default();
            return Err(format!("register allocation failed: {error}"));
        }
        let output = &self.context.output;
        if verify {
            let mut checker = Checker::new(code, &registers.env);
            checker.prepare(output);
            checker.run().map_err(|errors| format!("the register allocation is wrong: {errors:?}"))?;
        }
        self.first_move.clear();
        self.first_move.push(0);
        let mut next = 0;
        for inst in 0..code.instructions.len() {
            let before = ProgPoint::before(Inst::new(inst));
            next += output.edits[next..].iter().take_while(|&&(point, _)| point <= before).count();
            self.first_move.push(next as u32);
        }
        Ok(())
    }

    fn output(&self) -> &Output {
        &self.context.output
    }

    /// Where each operand of an instruction is.
    pub fn operands(&self, instruction: u32) -> &[Allocation] {
        self.output().inst_allocs(Inst(instruction))
    }

    /// The sources and destinations of the moves that come right before each of `instructions`.
    pub fn moves(&self, instructions: Rows) -> impl ExactSizeIterator<Item = (Allocation, Allocation)> {
        let rows = self.first_move[instructions.start as usize]..self.first_move[instructions.end as usize];
        let edits = &self.output().edits[rows.start as usize..rows.end as usize];
        edits.iter().map(|&(_, Edit::Move { from, to })| (from, to))
    }

    pub fn spill_slots(&self) -> u32 {
        self.output().num_spillslots as u32
    }
}
