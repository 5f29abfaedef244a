//! Picks registers at random, with all the freedom that a form's constraints leave to an allocator.

use adlc_arch::{Address, Assembler, Bank, Operand, Storage, Target};
use adlc_runtime::{Action, Argument, FormId, OperandKind, Param, Role, RuleId, Tables};
use fastrand::Rng;

use super::Skip;
use super::tree::{Bound, Tree, type_of};

/// A bit for each register, by bank.
#[derive(Clone, Copy, Default)]
pub struct RegisterSet([u32; 3]);

impl RegisterSet {
    pub fn allocatable(target: &Target) -> RegisterSet {
        RegisterSet(Bank::ALL.map(|bank| target.allocatable(bank).map(|register| 1 << register.encoding).sum()))
    }

    pub fn contains(&self, bank: Bank, number: u8) -> bool {
        self.0[bank as usize] >> number & 1 != 0
    }

    fn insert(&mut self, bank: Bank, number: u8) {
        self.0[bank as usize] |= 1 << number;
    }

    fn remove(&mut self, bank: Bank, number: u8) {
        self.0[bank as usize] &= !(1 << number);
    }

    fn without(self, other: RegisterSet) -> RegisterSet {
        RegisterSet([0, 1, 2].map(|bank| self.0[bank] & !other.0[bank]))
    }

    /// Removes one of the members that are also in `allowed`.
    fn take(&mut self, bank: Bank, allowed: u32, rng: &mut Rng) -> Result<u8, Skip> {
        let members = self.0[bank as usize] & allowed;
        let rank = rng.choice(0..members.count_ones()).ok_or(Skip::TooManyValues)?;
        let number = (0..rank).fold(members, |rest, _| rest & (rest - 1)).trailing_zeros() as u8;
        self.remove(bank, number);
        Ok(number)
    }
}

/// The registers of one trial.
#[derive(Default)]
pub struct Assignment {
    /// By the rule's parameters. Pool constants and labels are left to the caller.
    pub operands: Vec<Operand>,
    /// A node of the tree, and the register that it starts in.
    pub inputs: Vec<(usize, u8)>,
    /// What the code may change.
    pub written: RegisterSet,
}

/// A register parameter's bank, and a bit for each register of its class.
fn class_of(tables: &Tables<'_>, param: Param) -> Option<(Bank, u32)> {
    let operand = tables.operand(param.0);
    let OperandKind::Register(class) = operand.kind else { return None };
    let members = tables.registers_of(class).iter().map(|id| 1 << tables.registers[id.index()].encoding);
    Some((Bank::of(type_of(operand.ty)), members.sum()))
}

fn clobbers(tables: &Tables<'_>, form: FormId) -> RegisterSet {
    let mut set = RegisterSet::default();
    for register in tables.form(form).clobbers.of(tables.register_lists).iter().map(|id| &tables.registers[id.index()])
    {
        if let Some(bank) = Bank::of_register(register) {
            set.insert(bank, register.encoding as u8);
        }
    }
    set
}

/// A register for each of a form's register parameters, out of `free`.
fn allocate(
    tables: &Tables,
    rule: RuleId,
    form: FormId,
    free: &mut RegisterSet,
    rng: &mut Rng,
) -> Result<Vec<Operand>, Skip> {
    let (params, constraints) = (tables.params_of(rule), tables.constraints_of(form));
    let allowed = |at: usize| {
        let partner = constraints.iter().position(|constraint| constraint.tie == Some(at as u8));
        [Some(at), partner].into_iter().flatten().fold(u32::MAX, |allowed, at| {
            let below = constraints[at].limit.map_or(u32::MAX, |limit| !u32::MAX.unbounded_shl(limit.into()));
            allowed & below & class_of(tables, params[at]).map_or(0, |(_, members)| members)
        })
    };
    let is_late = |at: usize| params[at].1 == Role::Result && !constraints[at].early;
    let mut order: Vec<usize> = (0..params.len()).filter(|&at| params[at].1 != Role::Kill).collect();
    order.sort_by_key(|&at| (constraints[at].tie.is_some(), is_late(at), allowed(at).count_ones()));
    let mut operands = vec![Operand::None; params.len()];
    // The inputs' registers that the result may take over.
    let mut dying = RegisterSet::default();
    for at in order {
        let Some((bank, _)) = class_of(tables, params[at]) else { continue };
        let is_fixed = allowed(at).count_ones() == 1;
        let unclobbered = !clobbers(tables, form).0[bank as usize];
        operands[at] = match constraints[at].tie {
            Some(input) => operands[usize::from(input)],
            None if is_fixed => {
                let number = allowed(at).trailing_zeros() as u8;
                free.remove(bank, number);
                Operand::Register(number)
            }
            None if params[at].1 == Role::Input => {
                let number = free.take(bank, allowed(at), rng)?;
                if !constraints.iter().any(|constraint| constraint.tie == Some(at as u8)) {
                    dying.insert(bank, number);
                }
                Operand::Register(number)
            }
            None => {
                let shared = (is_late(at) && rng.bool()).then(|| dying.take(bank, allowed(at) & unclobbered, rng).ok());
                Operand::Register(shared.flatten().map_or_else(|| free.take(bank, allowed(at) & unclobbered, rng), Ok)?)
            }
        };
    }
    Ok(operands)
}

/// `rax`, `rcx`, `rdx` and `xmm0`, which the steps of an `expand` may need for themselves.
const IMPLICIT: RegisterSet = RegisterSet([0b111, 1, 0]);

/// Registers for a form of a rule, or for the parameters of its `expand`, out of `free`.
pub fn assign(
    tables: &Tables<'_>,
    (rule, form): (RuleId, Option<FormId>),
    tree: &Tree,
    free: &mut RegisterSet,
    rng: &mut Rng,
) -> Result<Assignment, Skip> {
    let params = tables.params_of(rule);
    let mut assignment = Assignment::default();
    if let Some(form) = form {
        assignment.operands = allocate(tables, rule, form, free, rng)?;
        assignment.written = clobbers(tables, form);
    } else {
        *free = free.without(IMPLICIT);
        assignment.operands = homes(tables, params, free, rng)?;
        // Its steps are rules, whose clobbers have tests of their own.
        assignment.written = RegisterSet([u32::MAX; 3]);
    }
    for (at, &param) in params.iter().enumerate() {
        if let (Some((bank, _)), Operand::Register(number), false) =
            (class_of(tables, param), assignment.operands[at], param.1 == Role::Input)
        {
            assignment.written.insert(bank, number);
        }
    }
    for (operand, bound) in assignment.operands.iter_mut().zip(&tree.params) {
        match (*bound, *operand) {
            (Bound::Register(node), Operand::Register(number)) => assignment.inputs.push((node, number)),
            (Bound::Immediate(node), _) => *operand = Operand::Immediate(tree.nodes[node].value.imm()),
            (Bound::Address(parts), _) => {
                let mut place = |node: usize| {
                    let number = free.take(Bank::General, !assignment.written.0[0] | !0b111, rng)?;
                    assignment.inputs.push((node, number));
                    Ok(number)
                };
                *operand = Operand::Address(Address {
                    base: parts.base.map(&mut place).transpose()?,
                    index: parts.index.map(&mut place).transpose()?,
                    scale: tree.number(parts.scale) as u8,
                    displacement: tree.number(parts.displacement) as i32,
                });
            }
            _ => {}
        }
    }
    Ok(assignment)
}

/// A register of its own for each register parameter.
fn homes(tables: &Tables<'_>, params: &[Param], free: &mut RegisterSet, rng: &mut Rng) -> Result<Vec<Operand>, Skip> {
    let mut home = |&param| match class_of(tables, param) {
        Some((bank, _)) => free.take(bank, u32::MAX, rng).map(Operand::Register),
        None => Ok(Operand::None),
    };
    params.iter().map(&mut home).collect()
}

/// Emits a rule whose operands are in any registers, with moves to and from those that its forms ask for.
pub fn emit_with_moves(
    (assembler, target): (&mut Assembler, &Target),
    rule: RuleId,
    given: &[Operand],
    mut free: RegisterSet,
    rng: &mut Rng,
) -> Result<(), Skip> {
    let tables = target.tables();
    let params = tables.params_of(rule);
    let merge = |own: Vec<Operand>, keep_given: bool| -> Vec<Operand> {
        let pick = |(own, &given)| match (own, given) {
            (Operand::None, _) => given,
            (_, Operand::Register(_)) if keep_given => given,
            _ => own,
        };
        own.into_iter().zip(given.iter().chain(std::iter::repeat(&Operand::None))).map(pick).collect()
    };
    if let Action::Expand(steps) = tables.rule(rule).action {
        let mut scratch = free;
        let operands = merge(homes(tables, params, &mut scratch, rng)?, true);
        for (&param, operand) in params.iter().zip(&operands) {
            if let (Some((bank, _)), &Operand::Register(number)) = (class_of(tables, param), operand) {
                free.remove(bank, number);
            }
        }
        return steps.of(tables.steps).iter().try_for_each(|step| {
            let arguments = step.1.of(tables.arguments).iter().map(|argument| match *argument {
                Argument::Param(param) => operands[usize::from(param)],
                Argument::Int(value) => Operand::Immediate(value),
                Argument::Fresh => Operand::None,
            });
            emit_with_moves((assembler, target), step.0, &arguments.collect::<Vec<_>>(), free, rng)
        });
    }
    let form = tables.form_on(rule, target.features()).ok_or(Skip::Host)?;
    let operands = merge(allocate(tables, rule, form, &mut free, rng)?, false);
    let moves = |role| {
        params.iter().zip(operands.iter().zip(given)).filter_map(move |(param, pair)| match pair {
            (&Operand::Register(own), &Operand::Register(given)) if param.1 == role => {
                Some((Storage::of(type_of(tables.operand(param.0).ty)), own, given))
            }
            _ => None,
        })
    };
    moves(Role::Input).for_each(|(storage, own, given)| assembler.copy(storage, own, given));
    assembler.emit(rule, form, &operands);
    moves(Role::Result).for_each(|(storage, own, given)| assembler.copy(storage, given, own));
    Ok(())
}
