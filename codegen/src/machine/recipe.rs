//! What each form of a rule asks of the register allocator, worked out when the form is first selected.

use adlc_runtime::{Constraint, Instruction, OperandKind, Param, Role, Tables};
use regalloc2::{Operand, OperandConstraint, OperandKind as Access, OperandPos, PRegSet, RegClass, VReg};

use super::registers::{self, Allowed, GENERAL, Registers};

/// An [`Operand`] that lacks its virtual register.
#[derive(Clone, Copy, Debug)]
pub struct Blank {
    bits: u64,
    pub class: RegClass,
    pub is_written: bool,
}

impl Blank {
    fn new(allowed: Allowed, role: Role, needs: Constraint, registers: &Registers) -> Blank {
        let count = registers.counts[allowed.class as usize];
        let constraint = match (allowed.only, needs.limit.filter(|&limit| u32::from(limit) < count)) {
            (Some(only), _) => OperandConstraint::FixedReg(only),
            (None, Some(limit)) => OperandConstraint::Limit(limit.into()),
            (None, None) => OperandConstraint::Reg,
        };
        let (access, is_early) =
            if role == Role::Input { (Access::Use, true) } else { (Access::Def, needs.early && needs.tie.is_none()) };
        let position = if is_early { OperandPos::Early } else { OperandPos::Late };
        Blank::of(Operand::new(VReg::new(0, allowed.class), constraint, access, position))
    }

    /// For the base or the index of an address.
    #[inline]
    pub fn address() -> Blank {
        Blank::of(Operand::reg_use(VReg::new(0, GENERAL)))
    }

    #[inline]
    fn of(operand: Operand) -> Blank {
        Blank { bits: operand.bits(), class: operand.class(), is_written: operand.kind() == Access::Def }
    }

    /// An operand is packed bit fields, so this changes only its register's number. Packing it anew would branch on
    /// its class and its constraint.
    #[inline]
    pub fn with(self, vreg: VReg) -> Operand {
        let numbered = |number| Operand::any_use(VReg::new(number, GENERAL)).bits();
        Operand::from_bits(self.bits ^ numbered(0) ^ numbered(vreg.vreg()))
    }
}

/// A written parameter that takes over the register of an input. See [`Constraint`].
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
    /// By parameter. Only those of registers mean anything.
    pub blanks: Vec<Blank>,
    pub ties: Vec<Tie>,
    pub clobbers: Option<Box<PRegSet>>,
    /// The bits of its widest register.
    pub widest: u32,
}

impl Recipe {
    #[inline(never)]
    pub fn new(tables: &Tables, registers: &Registers, instruction: &Instruction) -> Recipe {
        let form = tables.form(instruction.form);
        let mut recipe = Recipe { is_free: form.instructions == 0, ..Recipe::default() };
        let destroyed = form.clobbers.of(tables.register_lists).iter();
        let mut clobbers: PRegSet =
            destroyed.filter_map(|id| registers::physical(&tables.registers[id.index()])).collect();
        let params = tables.params_of(instruction.rule).iter().zip(tables.constraints_of(instruction.form));
        for (written, (&Param(operand, role), &needs)) in (0..).zip(params) {
            let (operand, mut allowed) = (tables.operand(operand), Allowed { class: GENERAL, only: None });
            if let OperandKind::Register(class) = operand.kind {
                allowed = registers.allowed(class);
                if role == Role::Kill {
                    allowed.only.into_iter().for_each(|killed| clobbers.add(killed));
                } else {
                    recipe.widest = recipe.widest.max(tables.types[operand.ty.index()].bits);
                }
            }
            recipe.blanks.push(Blank::new(allowed, role, needs, registers));
            recipe.ties.extend(needs.tie.map(|input| Tie { written, input, early: needs.early }));
        }
        recipe.clobbers = (clobbers != PRegSet::empty()).then(|| Box::new(clobbers));
        recipe
    }
}
