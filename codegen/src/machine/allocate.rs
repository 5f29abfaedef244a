//! Register allocation by regalloc2, and what later phases ask of its result.

use regalloc2::checker::Checker;
use regalloc2::{Allocation, Ctx, Inst, Output, RegallocOptions};

use super::code::Code;
use super::flow::Flow;
use super::moves::Moves;
use super::registers::Registers;

#[derive(Default)]
pub struct Allocator {
    context: Ctx,
    pub moves: Moves,
}

impl Allocator {
    /// With `verify`, regalloc2's checkers examine the input and the result.
    pub fn run(&mut self, flow: &Flow, code: &Code, registers: &Registers, verify: bool) -> Result<(), String> {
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
        self.moves.run(flow, code, output);
        Ok(())
    }

    fn output(&self) -> &Output {
        &self.context.output
    }

    /// Where each operand of an instruction is.
    pub fn operands(&self, instruction: u32) -> &[Allocation] {
        self.output().inst_allocs(Inst(instruction))
    }

    pub fn spill_slots(&self) -> u32 {
        self.output().num_spillslots as u32
    }
}
