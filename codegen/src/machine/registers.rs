//! The description's registers, as regalloc2 knows them.

use adlc_arch::{Bank, Target};
use adlc_ir::Type;
use adlc_runtime::{ClassId, Register};
use regalloc2::{MachineEnv, PReg, PRegSet, RegClass};

pub const GENERAL: RegClass = RegClass::Int;
pub const VECTOR: RegClass = RegClass::Float;
pub const MASK: RegClass = RegClass::Vector;

const fn class_of_bank(bank: Bank) -> RegClass {
    match bank {
        Bank::General => GENERAL,
        Bank::Vector => VECTOR,
        Bank::Mask => MASK,
    }
}

pub const fn class_of(ty: Type) -> RegClass {
    class_of_bank(Bank::of(ty))
}

/// The register, unless it is the flags.
pub fn physical(register: &Register) -> Option<PReg> {
    Bank::of_register(register).map(|bank| PReg::new(register.encoding.into(), class_of_bank(bank)))
}

/// What a register class of the description allows.
#[derive(Clone, Copy, Debug)]
pub struct Allowed {
    pub class: RegClass,
    /// Its member, if it has just one.
    pub only: Option<PReg>,
}

pub struct Registers {
    pub env: MachineEnv,
    /// How many of each [`RegClass`] there are to allocate.
    pub counts: [u32; 3],
    /// How many of those need no saving.
    pub scratch_counts: [u32; 3],
    classes: Vec<Allowed>,
}

impl Registers {
    pub fn new(target: &Target) -> Registers {
        let (mut preferred, mut others, mut counts) = ([PRegSet::empty(); 3], [PRegSet::empty(); 3], [0; 3]);
        let mut scratch_counts = [0; 3];
        for register in Bank::ALL.into_iter().flat_map(|bank| target.allocatable(bank)) {
            let Some(physical) = physical(register) else { continue };
            // The upper sixteen vector registers make longer instructions.
            let sets = if register.callee_saved || register.encoding >= 16 { &mut others } else { &mut preferred };
            sets[physical.class() as usize].add(physical);
            counts[physical.class() as usize] += 1;
            scratch_counts[physical.class() as usize] += u32::from(!register.callee_saved);
        }
        let tables = target.tables();
        let allowed = |class: usize| {
            let members = tables.registers_of(ClassId(class as u16));
            let first = members.first().and_then(|id| physical(&tables.registers[id.index()]));
            Allowed { class: first.map_or(GENERAL, PReg::class), only: first.filter(|_| members.len() == 1) }
        };
        let env = MachineEnv {
            preferred_regs_by_class: preferred,
            non_preferred_regs_by_class: others,
            scratch_by_class: [None; 3],
            fixed_stack_slots: Vec::new(),
        };
        Registers { env, counts, scratch_counts, classes: (0..tables.classes.len()).map(allowed).collect() }
    }

    pub fn allowed(&self, class: ClassId) -> Allowed {
        self.classes[class.index()]
    }
}
