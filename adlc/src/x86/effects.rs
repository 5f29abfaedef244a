//! Follows a sequence's reads and writes, to derive its clobbers and ties and to catch what contradicts the rule.

use super::Problem;
use super::arguments::{Actual, Bank, Call, Use};
use super::forms::Choice;
use super::probe::{Probe, Touch, probe};
use crate::backend::{Access, Binding, OperandKind, Refusal, Request, Role};
use crate::model::Effect;

/// The clobbers, ties and early result of a sequence.
pub(super) fn derive(request: &Request<'_>, calls: &[Call], choices: &[Choice]) -> Result<Binding, Refusal> {
    let mut flow = Flow::new(request);
    for (at, (call, choice)) in calls.iter().zip(choices).enumerate() {
        flow.step(call, &probe(call, choice.code)).map_err(|problem| problem.at(at))?;
        flow.binding.early_result |= choice.code.op_code().requires_unique_dest_reg_num();
    }
    flow.finish().map_err(|problem| problem.at(calls.len() - 1))
}

fn mismatch(message: String) -> Problem {
    Problem::mistake("effect-mismatch", message)
}

#[derive(Clone, Copy, Default)]
struct State {
    read: bool,
    written: bool,
    /// An input whose register now holds something else.
    lost: bool,
    /// A result or temporary that was read before it was written.
    read_blank: bool,
}

struct Flow<'a> {
    request: &'a Request<'a>,
    states: Vec<State>,
    flags_written: bool,
    /// A register that has been destroyed and that no operand reserves.
    destroyed: Option<usize>,
    binding: Binding,
}

impl<'a> Flow<'a> {
    fn new(request: &'a Request<'a>) -> Self {
        let states = vec![State::default(); request.operands.len()];
        Flow { request, states, flags_written: false, destroyed: None, binding: Binding::default() }
    }

    fn name(&self, operand: usize) -> &'a str {
        &self.request.operands[operand].name
    }

    fn role(&self, operand: usize) -> Role {
        self.request.operands[operand].role
    }

    fn is_killed(&self, operand: usize) -> bool {
        self.request.operands[operand].effect == Some(Effect::Kill)
    }

    /// The operands whose class is just this register. The flags have the number 0.
    fn operands_in(&self, bank: Bank, number: u16) -> impl Iterator<Item = usize> + use<'a> {
        let request = self.request;
        (0..request.operands.len()).filter(move |&at| Bank::of_operand(request, at) == Some((bank, Some(number))))
    }

    fn register(&self, bank: Bank, number: u16) -> Option<usize> {
        self.request.registers.defs.iter().position(|def| Bank::of(&def.name) == bank && def.encoding == number)
    }

    fn step(&mut self, call: &Call, probe: &Probe) -> Result<(), Problem> {
        for (actual, &touch) in call.actuals.iter().zip(&probe.arguments) {
            self.read_argument(call, actual, touch)?;
        }
        if let Some(mask) = call.mask {
            self.read(call, mask.operand)?;
        }
        for &(bank, number, _) in probe.implicit.iter().filter(|(.., touch)| touch.reads) {
            self.read_implicit(call, bank, number)?;
        }
        self.touch_flags(call, probe.flags)?;
        for (actual, touch) in call.actuals.iter().zip(&probe.arguments) {
            if let (&Actual::Register { operand, .. }, true) = (actual, touch.writes) {
                self.write(call, operand)?;
            }
        }
        for &(bank, number, _) in probe.implicit.iter().filter(|(.., touch)| touch.writes) {
            self.write_implicit(call, bank, number)?;
        }
        Ok(())
    }

    fn read_argument(&mut self, call: &Call, actual: &Actual, touch: Touch) -> Result<(), Problem> {
        match *actual {
            Actual::Register { operand, .. } if self.is_killed(operand) => {
                let message = format!("`{}` names `{}`, which is declared KILL", call.mnemonic, self.name(operand));
                Err(mismatch(message).help("declare it TEMP, which gives it a register"))
            }
            Actual::Register { operand, tied: Some(input), .. } if !self.binding.ties.contains(&(operand, input)) => {
                self.tie(call, operand, input)
            }
            Actual::Register { operand, .. } if touch.reads => self.read(call, operand),
            Actual::Memory { operand, usage, .. } => {
                if touch.writes && usage != Use::Write {
                    let name = self.name(operand);
                    return Err(mismatch(format!(
                        "`{}` writes to `{name}`, which the pattern only reads",
                        call.mnemonic
                    )));
                }
                self.states[operand].written |= touch.writes;
                if usage == Use::Pool { Ok(()) } else { self.read(call, operand) }
            }
            Actual::Sum { base, index, .. } => base.into_iter().chain(index).try_for_each(|at| self.read(call, at)),
            _ => Ok(()),
        }
    }

    fn tie(&mut self, call: &Call, written: usize, input: usize) -> Result<(), Problem> {
        let (left, right) = (self.name(written), self.name(input));
        if self.role(written) == Role::Input || self.role(input) != Role::Input {
            return Err(mismatch(format!("`{left} = {right}` must tie the result or a temporary to an input")));
        }
        if self.states[written].written || self.binding.ties.iter().any(|tie| tie.0 == written || tie.1 == input) {
            return Err(mismatch(format!("`{left} = {right}` comes after one of them was written or tied")));
        }
        self.binding.ties.push((written, input));
        self.read(call, input)
    }

    fn read(&mut self, call: &Call, operand: usize) -> Result<(), Problem> {
        if self.role(operand) != Role::Input {
            let tied = self.binding.ties.iter().any(|tie| tie.0 == operand);
            self.states[operand].read_blank |= !self.states[operand].written && !tied;
            return Ok(());
        }
        let name = self.name(operand);
        if self.states[operand].lost {
            let message = format!("`{}` reads `{name}` after its register was overwritten", call.mnemonic);
            return Err(mismatch(message).help(format!("copy `{name}` with a move, in place of the tie")));
        }
        let anywhere = Bank::of_operand(self.request, operand).is_none_or(|(_, fixed)| fixed.is_none());
        if let (Some(register), true) = (self.destroyed, anywhere) {
            let register = &self.request.registers.defs[register].name;
            let message =
                format!("`{name}` may be in {register}, which is destroyed before `{}` reads it", call.mnemonic);
            return Err(mismatch(message).help(format!("add a TEMP operand whose class is just {register}")));
        }
        let result_written = (0..self.states.len()).any(|at| self.role(at) == Role::Result && self.states[at].written);
        self.binding.early_result |= result_written;
        self.states[operand].read = true;
        Ok(())
    }

    fn read_implicit(&mut self, call: &Call, bank: Bank, number: u16) -> Result<(), Problem> {
        let register = self.register(bank, number);
        if self.operands_in(bank, number).any(|at| self.states[at].written)
            || register.is_some_and(|register| self.binding.clobbers.contains(&register))
        {
            return Ok(());
        }
        match self.operands_in(bank, number).find(|&at| self.role(at) == Role::Input) {
            Some(input) => self.read(call, input),
            None => {
                let name = register.map_or("a register", |register| &self.request.registers.defs[register].name);
                let message = format!("`{}` also reads {name}, which holds no input", call.mnemonic);
                Err(mismatch(message).help(format!("give that input a class of just {name}")))
            }
        }
    }

    fn touch_flags(&mut self, call: &Call, touch: Touch) -> Result<(), Problem> {
        if touch.reads && !self.flags_written {
            let input = self.operands_in(Bank::Flags, 0).find(|&at| self.role(at) == Role::Input);
            let message = || format!("`{}` reads the flags, which no input or earlier step has set", call.mnemonic);
            self.states[input.ok_or_else(|| mismatch(message()))?].read = true;
        }
        self.flags_written |= touch.writes;
        Ok(())
    }

    fn write(&mut self, call: &Call, operand: usize) -> Result<(), Problem> {
        if self.role(operand) == Role::Input {
            let name = self.name(operand);
            let message = format!("`{}` overwrites `{name}`, which is an input", call.mnemonic);
            return Err(mismatch(message).help(format!("tie the result or a temporary to it, as in `dst = {name}`")));
        }
        self.states[operand].written = true;
        if let Some(&(_, input)) = self.binding.ties.iter().find(|tie| tie.0 == operand) {
            self.states[input].lost = true;
        }
        if let Some((bank, Some(number))) = Bank::of_operand(self.request, operand) {
            self.lose_inputs_in(bank, number);
        }
        Ok(())
    }

    fn lose_inputs_in(&mut self, bank: Bank, number: u16) {
        for at in self.operands_in(bank, number) {
            self.states[at].lost = self.role(at) == Role::Input;
        }
    }

    fn write_implicit(&mut self, call: &Call, bank: Bank, number: u16) -> Result<(), Problem> {
        let holder = self.operands_in(bank, number).find(|&at| self.role(at) != Role::Input);
        if let Some(holder) = holder {
            self.write(call, holder)?;
        }
        if holder.is_none_or(|holder| self.is_killed(holder))
            && let Some(register) = self.register(bank, number)
        {
            self.lose_inputs_in(bank, number);
            self.destroyed = Some(register);
            if !self.binding.clobbers.contains(&register) {
                self.binding.clobbers.push(register);
            }
        }
        Ok(())
    }

    fn finish(mut self) -> Result<Binding, Problem> {
        for at in self.operands_in(Bank::Flags, 0) {
            self.states[at].written = self.flags_written && self.role(at) != Role::Input;
        }
        (0..self.states.len()).try_for_each(|at| self.check_operand(at))?;
        if self.flags_written {
            self.binding.clobbers.extend(self.register(Bank::Flags, 0));
        }
        Ok(self.binding)
    }

    fn check_operand(&self, at: usize) -> Result<(), Problem> {
        let (operand, state) = (&self.request.operands[at], self.states[at]);
        let name = &operand.name;
        let bank = Bank::of_operand(self.request, at).map(|(bank, _)| bank);
        if operand.role == Role::Result && !state.written {
            return Err(mismatch(format!("no instruction writes the result `{name}`")));
        }
        if matches!(operand.kind, OperandKind::Memory(Access::Write(_))) && !state.written {
            return Err(mismatch(format!("the pattern stores to `{name}`, but no instruction does")));
        }
        let declared = match operand.effect {
            Some(Effect::Kill) => Some("KILL"),
            Some(Effect::Def) => Some("DEF"),
            Some(Effect::UseDef) => Some("USE_DEF"),
            Some(Effect::UseKill) => Some("USE_KILL"),
            _ => None,
        };
        if let Some(effect) = declared.filter(|_| !state.written && !state.lost) {
            let problem = mismatch(format!("`{name}` is declared {effect}, but no instruction changes it"));
            return Err(problem.help("remove the effect: what an instruction destroys is derived"));
        }
        if operand.effect == Some(Effect::Use) && (state.written || state.lost && bank == Some(Bank::Flags)) {
            return Err(mismatch(format!("`{name}` is declared USE, but an instruction writes it")));
        }
        if operand.role != Role::Input || state.read || bank.is_none() {
            return Ok(());
        }
        if bank == Some(Bank::Flags) {
            return Err(mismatch(format!("no instruction reads the condition `{name}` before the flags change")));
        }
        // A result may be read blank, as by an idiom for all ones, and an input may go unused. Both at once is a
        // forgotten tie.
        match (0..self.states.len()).find(|&at| self.states[at].read_blank).map(|at| self.name(at)) {
            Some(blank) => Err(mismatch(format!("`{blank}` is read before it is written, and `{name}` is never read"))
                .help(format!("if they are one register, write `{blank} = {name}`"))),
            None => Ok(()),
        }
    }
}
