//! One trial of one form: derive, assemble, run and compare.

use std::fmt::Write;

use adlc_arch::harness::{Registers, decode_back};
use adlc_arch::{Assembler, Bank, Cpu, Frame, Image, Level, Operand, Storage, Target, disassemble};
use adlc_ir::Type;
use adlc_ir::eval::Datum;
use adlc_runtime::{FormId, OperandKind, Role, RuleId};
use fastrand::Rng;

use super::Skip;
use super::assign::{Assignment, RegisterSet, assign, emit_with_moves};
use super::machine::{CELL, CELLS, Machine, State};
use super::tree::{Bound, Grammar, Source, Tree};
use crate::CodePages;

/// The bytes behind a `Data` node.
const DATA: &[u8] = b"read-only bytes.";
/// A branch that falls through copies the second of these general registers to the first.
const FALL_THROUGH: [u8; 2] = [0, 1];

pub enum Outcome {
    Passed,
    Skipped(Skip),
    Failed(String),
}

impl From<Skip> for Outcome {
    fn from(reason: Skip) -> Outcome {
        Outcome::Skipped(reason)
    }
}

/// What the trials of one description share.
pub struct Bench {
    grammar: Grammar,
    assembler: Assembler,
    target: Target,
    machine: Option<Machine>,
    /// The registers of the host, and all those that a form which is only decoded may name.
    allocatable: [RegisterSet; 2],
    /// What the registers and memory hold apart from the inputs.
    background: State,
}

struct Trial {
    rule: RuleId,
    form: Option<FormId>,
    tree: Tree,
    assignment: Assignment,
    before: State,
}

impl Bench {
    pub fn new(assembler: Assembler, target: Target, machine: Option<Machine>) -> Bench {
        let widest = Target::with_description(target.description(), Cpu::at(Level::V4));
        let allocatable = [&target, &widest].map(RegisterSet::allocatable);
        let background = State::random(&mut Rng::with_seed(1));
        Bench { grammar: Grammar::new(target.tables()), assembler, target, machine, allocatable, background }
    }

    /// Unless it `runs`, the form is only encoded and decoded.
    pub fn trial(&mut self, rule: RuleId, form: Option<FormId>, runs: bool, rng: &mut Rng) -> Outcome {
        self.attempt(rule, form, runs, rng).err().unwrap_or(Outcome::Passed)
    }

    fn attempt(&mut self, rule: RuleId, form: Option<FormId>, runs: bool, rng: &mut Rng) -> Result<(), Outcome> {
        let mut before = self.background.clone();
        before.registers.flags = rng.u64(..) & Registers::STATUS_FLAGS;
        let tree = Tree::derive(&self.grammar, rule, &before.registers, rng)?;
        let mut free = self.allocatable[usize::from(!runs)];
        let assignment = assign(self.grammar.tables, (rule, form), &tree, &mut free, rng)?;
        let mut trial = Trial { rule, form, tree, assignment, before };
        if form.is_none() && !runs {
            return Ok(());
        }
        let image = self.assemble(&mut trial, free, rng)?;
        let Some(machine) = self.machine.as_mut().filter(|_| runs) else { return Ok(()) };
        let pages = CodePages::map(&image.bytes).map_err(|error| Outcome::Failed(error.to_string()))?;
        if let Some(node) = trial.tree.nodes.iter_mut().find(|node| node.source == Source::Data) {
            let offset = image.bytes.windows(DATA.len()).position(|bytes| bytes == DATA).unwrap_or(0);
            node.value = Datum::scalar(Type::I64, (pages.start().addr() + offset) as i64);
            trial.tree.evaluate();
        }
        let memory = machine.memory_address();
        trial.set_up(memory, rng)?;
        #[allow(unsafe_code)]
        // SAFETY: the code is one rule and a return, for features that the host has. The generator has checked that it
        // accesses only the bytes that its pattern does, and `set_up` has pointed those into the machine's memory. The
        // description is trusted here exactly as it is by the JIT.
        let after = unsafe { machine.run(&pages, &trial.before) };
        let checked = trial
            .check_result(&self.target, after, memory)
            .and_then(|()| trial.check_rest(&self.target, after, memory));
        checked.map_err(|problem| Outcome::Failed(trial.describe(&problem, &image)))
    }

    fn assemble(&mut self, trial: &mut Trial, free: RegisterSet, rng: &mut Rng) -> Result<Image, Outcome> {
        let (assembler, tables) = (&mut self.assembler, self.grammar.tables);
        assembler.reset(false);
        let taken = assembler.new_label();
        let operands = &mut trial.assignment.operands;
        for (at, param) in tables.params_of(trial.rule).iter().enumerate() {
            if let Bound::Pool(node) = trial.tree.params[at] {
                let node = &trial.tree.nodes[node];
                let bytes = if node.source == Source::Data { DATA } else { node.value.bytes() };
                operands[at] = Operand::Pool(assembler.constant(bytes));
            } else if tables.operand(param.0).kind == OperandKind::Label {
                operands[at] = Operand::Label(taken);
            }
        }
        match trial.form {
            Some(form) => {
                decode_back(self.target.description(), form, operands).map_err(Outcome::Failed)?;
                assembler.emit(trial.rule, form, operands);
            }
            None => emit_with_moves((assembler, &self.target), trial.rule, operands, free, rng)?,
        }
        if matches!(trial.tree.root().source, Source::Branch { .. }) {
            assembler.copy(Storage::General, FALL_THROUGH[0], FALL_THROUGH[1]);
        }
        assembler.bind(taken);
        assembler.epilogue(&Frame::default());
        assembler.finish().map_err(|error| Outcome::Failed(error.to_string()))
    }
}

impl Trial {
    /// Points each access at a cell, at any alignment, and puts the inputs in place.
    fn set_up(&mut self, memory: i64, rng: &mut Rng) -> Result<(), Skip> {
        let mut addresses = Vec::new();
        for at in 0..self.tree.nodes.len() {
            let Some(contents) = self.tree.nodes[at].memory else { continue };
            let address = self.tree.nodes[at].args[0];
            if addresses.contains(&address) {
                continue;
            }
            if addresses.len() == CELLS {
                return Err(Skip::TooManyValues);
            }
            let offset = addresses.len() * CELL + rng.usize(64..128);
            addresses.push(address);
            self.tree.point(address, memory + offset as i64)?;
            self.before.memory[offset..][..contents.bytes().len()].copy_from_slice(contents.bytes());
        }
        for &(node, number) in &self.assignment.inputs {
            self.before.put(number, &self.tree.nodes[node].value);
        }
        Ok(())
    }

    /// The bytes of memory that the rule is to write.
    fn stored(&self, memory: i64) -> Option<std::ops::Range<usize>> {
        let root = self.tree.root();
        let Source::Op(op) = root.source else { return None };
        let start = op.writes().then(|| (self.tree.nodes[root.args[0]].value.imm() - memory) as usize)?;
        Some(start..start + root.value.bytes().len())
    }

    fn check_result(&self, target: &Target, after: &State, memory: i64) -> Result<(), String> {
        let (tables, expected) = (target.tables(), self.tree.root().value);
        let params = tables.params_of(self.rule);
        let truth = |holds: bool| Datum::scalar(Type::BOOL, holds.into());
        let actual = match (params.iter().position(|param| param.1 == Role::Result), self.stored(memory)) {
            (_, Some(bytes)) => Datum::from_bytes(expected.ty(), &after.memory[bytes]),
            (Some(at), _) => match self.assignment.operands[at] {
                Operand::Register(number) => after.get(number, expected.ty()).map_err(|bits| {
                    format!("the result's register holds {bits:#x}, but must be zero above a {}", expected.ty())
                })?,
                _ => truth(after.registers.condition(tables.operand(params[at].0).name).ok_or("unknown condition")?),
            },
            (None, None) => {
                let witness = usize::from(FALL_THROUGH[0]);
                truth(after.registers.general[witness] == self.before.registers.general[witness])
            }
        };
        if expected.admits(&actual) {
            Ok(())
        } else {
            Err(format!("wrong result\nexpected {expected:?}\n     got {actual:?}"))
        }
    }

    /// Nothing else may have changed.
    fn check_rest(&self, target: &Target, after: &State, memory: i64) -> Result<(), String> {
        let (old, new) = (&self.before.registers, &after.registers);
        let is_branch = matches!(self.tree.root().source, Source::Branch { .. });
        let changed = |bank, at: usize| match bank {
            Bank::General => old.general[at] != new.general[at] && !(is_branch && at == FALL_THROUGH[0].into()),
            Bank::Vector => old.vector[at] != new.vector[at],
            Bank::Mask => old.mask[at] != new.mask[at],
        };
        for (bank, count) in Bank::ALL.into_iter().zip([old.general.len(), old.vector.len(), old.mask.len()]) {
            if let Some(at) =
                (0..count).find(|&at| changed(bank, at) && !self.assignment.written.contains(bank, at as u8))
            {
                return Err(format!("it changes {} register {at}, which it does not declare", bank_name(bank)));
            }
        }
        let keeps_flags = self.form.is_some_and(|form| !target.tables().form(form).writes_flags);
        if keeps_flags && (old.flags ^ new.flags) & Registers::STATUS_FLAGS != 0 {
            return Err("it changes the flags, which it does not declare".into());
        }
        let stored = self.stored(memory).unwrap_or(0..0);
        let (old, new) = (&self.before.memory, &after.memory);
        if old[..stored.start] != new[..stored.start] || old[stored.end..] != new[stored.end..] {
            return Err("it writes memory that its pattern does not".into());
        }
        Ok(())
    }

    fn describe(&self, problem: &str, image: &Image) -> String {
        let mut lines: Vec<String> = disassemble(image.code()).map(|instruction| instruction.text).collect();
        lines.pop();
        let mut text = format!("{problem}\n    code {}", lines.join("; "));
        for (at, node) in self.tree.nodes.iter().enumerate() {
            let register = self.assignment.inputs.iter().find(|input| input.0 == at);
            let _ = match (node.memory, register) {
                (Some(contents), _) => write!(text, "\n  memory {contents:?}"),
                (None, Some((_, number))) => {
                    write!(
                        text,
                        "\n   input {:?} in {} register {number}",
                        node.value,
                        bank_name(Bank::of(node.value.ty()))
                    )
                }
                (None, None) if node.args.is_empty() => write!(text, "\n   input {:?}", node.value),
                (None, None) => Ok(()),
            };
        }
        text
    }
}

fn bank_name(bank: Bank) -> &'static str {
    match bank {
        Bank::General => "general",
        Bank::Vector => "vector",
        Bank::Mask => "mask",
    }
}
