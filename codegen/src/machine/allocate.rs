//! Register allocation by regalloc2, and what later phases ask of its result.

use regalloc2::checker::Checker;
use regalloc2::{Allocation, Ctx, Inst, Output, RegallocOptions};

use super::code::Code;
use super::flow::Flow;
use super::group::Groups;
use super::moves::Moves;
use super::registers::Registers;
use super::shape::Shape;

#[derive(Default)]
pub struct Allocator {
    groups: Groups,
    context: Ctx,
    output: Output,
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
        let options = RegallocOptions { validate_ssa: verify, ..RegallocOptions::default() };
        self.groups.form(code, shape);
        if let Err(error) =
            regalloc2::run_with_ctx(&self.groups.program(code), &registers.env, &options, &mut self.context)
        {
            // A failed run may keep references into the context's arena.
            self.context = Ctx::default();
            return Err(format!("register allocation failed: {error}"));
        }
        self.groups.expand(code, &self.context.output, &mut self.output);
        let output = &self.output;
        if verify {
            let program = code.program();
            let mut checker = Checker::new(&program, &registers.env);
            checker.prepare(output);
            checker.run().map_err(|errors| format!("the register allocation is wrong: {errors:?}"))?;
        }
        self.moves.run(flow, code, output);
        Ok(())
    }

    /// Where each operand of an instruction is.
    pub fn operands(&self, instruction: u32) -> &[Allocation] {
        self.output.inst_allocs(Inst(instruction))
    }

    pub fn spill_slots(&self) -> u32 {
        self.output.num_spillslots as u32
    }
}
