//! What each form of a rule asks of the register allocator, worked out when the form is first selected.

use adlc_runtime::{Instruction, OperandKind, Param, Role, Tables};
use regalloc2::PRegSet;
use smallvec::SmallVec;

use super::code::{Demand, Needs, Operand};
use super::flow::NONE;
use super::registers::{self, GENERAL, Registers};

/// A written parameter that takes over the register of an input. See [`adlc_runtime::Constraint`].
#[derive(Clone, Copy, Debug)]
pub struct Tie {
    pub written: u8,
    pub input: u8,
    pub early: bool,
}

#[derive(Debug, Default)]
pub struct Recipe {
    /// Whether it has no instruction, and so only renames a register.
    pub is_free: bool,
    /// By parameter, an operand that lacks its virtual register. Only those of registers mean anything.
    pub blanks: SmallVec<Operand, 4>,
    pub ties: SmallVec<Tie, 4>,
    pub clobbers: Option<Box<PRegSet>>,
    /// With the number of the result's parameter in place of its position.
    pub needs: Needs,
    /// The bits of its widest register.
    pub widest: u32,
}

impl Recipe {
    #[inline(never)]
    pub fn new(tables: &Tables, registers: &Registers, instruction: &Instruction) -> Recipe {
        let form = tables.form(instruction.form);
        let mut recipe =
            Recipe { is_free: form.instructions == 0, needs: Needs::SimpleWithoutResult, ..Recipe::default() };
        let destroyed = form.clobbers.of(tables.register_lists).iter();
        let mut clobbers: PRegSet =
            destroyed.filter_map(|id| registers::physical(&tables.registers[id.index()])).collect();
        let params = tables.params_of(instruction.rule).iter().zip(tables.constraints_of(instruction.form));
        for (number, (&Param(operand, role), &constraint)) in (0..).zip(params) {
            let (operand, mut blank) = (tables.operand(operand), Operand::input(NONE, GENERAL, Demand::Register));
            if let OperandKind::Register(class) = operand.kind {
                let allowed = registers.allowed(class);
                if role == Role::Kill {
                    allowed.only.into_iter().for_each(|killed| clobbers.add(killed));
                } else {
                    recipe.widest = recipe.widest.max(tables.types[operand.ty.index()].bits);
                    let limit =
                        constraint.limit.filter(|&limit| u32::from(limit) < registers.counts[allowed.class as usize]);
                    let fixed = allowed.only.map(|only| Demand::Fixed(only.hw_enc() as u8));
                    blank.class = allowed.class;
                    blank.demand = fixed.or(limit.map(Demand::Below)).unwrap_or(Demand::Register);
                    blank.is_written = role != Role::Input;
                    blank.is_early = !blank.is_written || constraint.early && constraint.tie.is_none();
                }
            }
            recipe.needs = match recipe.needs {
                _ if blank.demand != Demand::Register || constraint.early && constraint.tie.is_some() => Needs::More,
                Needs::SimpleWithoutResult if blank.is_written => Needs::Simple(number),
                _ if blank.is_written => Needs::More,
                needs => needs,
            };
            recipe.blanks.push(blank);
            recipe.ties.extend(constraint.tie.map(|input| Tie { written: number, input, early: constraint.early }));
        }
        if clobbers != PRegSet::empty() {
            (recipe.clobbers, recipe.needs) = (Some(Box::new(clobbers)), Needs::More);
        }
        recipe
    }
}
