//! `ins_encode`: reads each alternative's instructions, and has the backend bind them.

use super::Resolver;
use super::instruct::{Fork, Lack};
use super::scope::{Resolved, all, find};
use crate::backend::{self, Access, Arg, Binding, OperandKind, Request, Role, Step};
use crate::model::{self, Constraint, Effect, Form, Interface, Needs, Usage};
use crate::source::Span;
use crate::syntax::ast::{ClauseKind, Expr, ExprKind};

/// The most instructions in one alternative.
pub const MAX_STEPS: usize = 64;
/// The most alternatives in one `ins_encode`.
pub const MAX_ALTERNATIVES: usize = 16;

/// One alternative.
#[derive(Default)]
struct Sequence {
    steps: Vec<Step>,
    spans: Vec<Span>,
    /// Ties that stand on their own: a written parameter, an input, and the tie.
    ties: Vec<(usize, usize, Span)>,
}

impl<'a> Resolver<'_, 'a> {
    /// The forms of a fork, best first; or why the first alternative has none, if none has any.
    pub(super) fn forms(
        &mut self,
        fork: &Fork<'_, '_, 'a>,
        alternatives: &[Vec<Expr>],
    ) -> Resolved<Result<Vec<Form>, Lack>> {
        let instruct = fork.shape.instruct.name.span;
        self.scope.at_most(alternatives.len(), MAX_ALTERNATIVES, "alternatives in one `ins_encode`", instruct)?;
        let operands = self.backend_operands(fork);
        let (mut forms, mut first_lack) = (Vec::new(), None);
        all(alternatives.iter().map(|steps| {
            let span = steps.first().zip(steps.last()).map_or(instruct, |(first, last)| first.span.to(last.span));
            let lack = self.alternative(fork, &operands, steps, span, &mut forms)?.err();
            if fork.shape.variant.is_none() {
                self.note_outcome(instruct, span, lack.as_ref().map(|lack| (lack, fork.shape.name.as_str())));
            }
            if let Some(lack) = lack {
                self.drop_fork(fork, &lack);
                first_lack.get_or_insert(lack);
            }
            Ok(())
        }))?;
        Ok(match first_lack {
            Some(lack) if forms.is_empty() => Err(lack),
            _ => Ok(forms),
        })
    }

    fn alternative(
        &mut self,
        fork: &Fork<'_, '_, 'a>,
        operands: &[backend::Operand],
        steps: &[Expr],
        span: Span,
        forms: &mut Vec<Form>,
    ) -> Resolved<Result<(), Lack>> {
        let mut sequence = self.sequence(fork, steps, span)?;
        if let (Some(result), Some(old)) = (fork.roles.result, fork.roles.old_result) {
            sequence.ties.push((result, old, span));
        }
        if sequence.steps.is_empty() && fork.shape.variant.is_none() {
            forms.push(self.free_form(fork, &sequence, span)?);
            return Ok(Ok(()));
        }
        for (written, input, span) in std::mem::take(&mut sequence.ties) {
            if !tie(sequence.steps.iter_mut().flat_map(|step| &mut step.args), written, input) {
                let message = format!("no instruction leaves `{}` free to be tied", fork.params[written].name);
                return self.scope.error("invalid-encoding", span, message);
            }
        }
        if let Err(lack) = self.add_variant(fork, &mut sequence)? {
            return Ok(Err(lack));
        }
        let request =
            Request { types: &self.ir.types, registers: &self.machine.registers, operands, steps: &sequence.steps };
        match self.backend.bind(&request) {
            Ok(bindings) => {
                forms.extend(all(bindings.iter().map(|binding| self.form(fork, &sequence, binding, span)))?);
                Ok(Ok(()))
            }
            Err(refusal) => {
                let span = sequence.spans.get(refusal.step).copied().unwrap_or(span);
                let lack = Lack { code: refusal.code, span, reason: refusal.message, help: refusal.help };
                if refusal.droppable { Ok(Err(lack)) } else { Err(self.scope.report(lack.error(&fork.shape.name))) }
            }
        }
    }

    fn backend_operands(&self, fork: &Fork<'_, '_, 'a>) -> Vec<backend::Operand> {
        let convert = |(index, param): (usize, &model::Param)| {
            let operand = &self.operands[param.operand];
            let access = fork.roles.accesses.iter().find(|(param, _)| *param == index).map(|(_, access)| *access);
            let kind = match (operand.interface, operand.ty) {
                (Interface::Label, _) | (_, None) => OperandKind::Label,
                (Interface::Register(class) | Interface::Flags(class), Some(ty)) => OperandKind::Register { class, ty },
                (Interface::Constant { min, max }, Some(ty)) => OperandKind::Constant { ty, min, max },
                (Interface::Address, _) => OperandKind::Memory(access.unwrap_or(Access::Address)),
                (Interface::Memory(ty), _) => OperandKind::Memory(Access::Read(ty)),
                (Interface::Broadcast(ty), _) => OperandKind::Memory(Access::Broadcast(ty)),
                (Interface::Pool, Some(ty)) => OperandKind::Memory(access.unwrap_or(Access::Pool(ty))),
            };
            let role = match param.usage {
                Usage::Result => Role::Result,
                Usage::Input if kind != OperandKind::Label => Role::Input,
                _ => Role::Extra,
            };
            backend::Operand { name: param.name.clone(), kind, role, effect: fork.roles.effect(index) }
        };
        fork.params.iter().enumerate().map(convert).collect()
    }

    fn sequence(&self, fork: &Fork<'_, '_, 'a>, steps: &[Expr], span: Span) -> Resolved<Sequence> {
        self.scope.at_most(steps.len(), MAX_STEPS, "instructions in one sequence", span)?;
        let mut sequence = Sequence::default();
        all(steps.iter().map(|step| {
            let (name, args) = match (&step.kind, step.as_name()) {
                (ExprKind::Call(name, args), _) => (name, args.as_slice()),
                (_, Some(name)) => (name, &[][..]),
                (ExprKind::Tie(..), _) => {
                    if let Arg::Operand { operand, tied: Some(input), .. } = self.argument(fork, step)? {
                        sequence.ties.push((operand, input, step.span));
                    }
                    return Ok(());
                }
                _ => return self.scope.error("invalid-encoding", step.span, "expected an instruction"),
            };
            let args = all(args.iter().map(|arg| self.argument(fork, arg)));
            sequence.steps.push(Step { mnemonic: self.scope.name(name, fork.shape.row)?.into_owned(), args: args? });
            sequence.spans.push(step.span);
            Ok(())
        }))?;
        Ok(sequence)
    }

    /// Adds a variant's ties and modifiers to the last instruction, which must be the only one to name the result.
    fn add_variant(&self, fork: &Fork<'_, '_, 'a>, sequence: &mut Sequence) -> Resolved<Result<(), Lack>> {
        let Some((variant, span)) = fork.shape.variant else { return Ok(Ok(())) };
        let additions = match find(&variant.clauses, "ins_encode").map(|clause| (&clause.kind, clause.span)) {
            None => return Ok(Ok(())),
            Some((ClauseKind::Encode(alternatives), _)) if alternatives.len() == 1 => &alternatives[0],
            Some((_, span)) => return self.scope.error("invalid-clause", span, "a variant adds one list of arguments"),
        };
        let lack = |reason: &str| Ok(Err(Lack { code: "no-encoding", span, reason: reason.to_owned(), help: None }));
        let Some((last, earlier)) = sequence.steps.split_last_mut() else {
            return lack("there is no instruction to vary");
        };
        let is_result = |arg: &Arg| matches!(arg, Arg::Operand { operand, .. } if Some(*operand) == fork.roles.result);
        if earlier.iter().flat_map(|step| &step.args).any(is_result) {
            return lack("the result is written before the last instruction");
        }
        for addition in additions {
            match self.argument(fork, addition)? {
                Arg::Operand { operand, tied: Some(input), .. } if tie(&mut last.args, operand, input) => {}
                Arg::Operand { tied: Some(_), .. } => return lack("the result is already tied to another operand"),
                other => last.args.push(other),
            }
        }
        Ok(Ok(()))
    }

    /// `ins_encode(dst = a)`: the result is the input's register.
    fn free_form(&self, fork: &Fork<'_, '_, 'a>, sequence: &Sequence, span: Span) -> Resolved<Form> {
        let ties: Vec<_> = sequence.ties.iter().map(|&(written, input, _)| (written, input)).collect();
        if fork.roles.result.is_some_and(|result| !matches!(ties.as_slice(), [(written, _)] if *written == result)) {
            return self.scope.error(
                "invalid-encoding",
                span,
                "without an instruction, the result must be tied to one input",
            );
        }
        self.form(fork, sequence, &Binding { encoding: u32::MAX, ties, ..Binding::default() }, span)
    }

    fn form(&self, fork: &Fork<'_, '_, 'a>, sequence: &Sequence, binding: &Binding, span: Span) -> Resolved<Form> {
        let required =
            binding.features.iter().try_fold(0, |set, name| Ok(set | self.machine.feature(self.scope, name, span)?))?;
        let mut constraints = vec![Constraint::default(); fork.params.len()];
        for &(written, input) in &binding.ties {
            constraints[written].tie = Some(input as u8);
        }
        for &(param, limit) in &binding.limits {
            constraints[param].limit = Some(limit);
        }
        let (mut clobbers, mut writes_flags) = (binding.clobbers.clone(), false);
        for (index, (param, constraint)) in fork.params.iter().zip(&mut constraints).enumerate() {
            let (effect, interface) = (fork.roles.effect(index), self.interface_of(fork, index));
            constraint.early = matches!(effect, Some(Effect::Temp | Effect::TempDef))
                || (param.usage == Usage::Result && binding.early_result);
            writes_flags |= param.usage != Usage::Input && matches!(interface, Interface::Flags(_));
            if let (Some(Effect::UseKill), Some(class)) = (effect, interface.class()) {
                clobbers.extend(&self.machine.registers.classes[class].members);
            }
        }
        writes_flags |= clobbers.iter().any(|&register| self.machine.is_flags(register));
        clobbers.retain(|&register| !self.machine.is_flags(register));
        clobbers.sort_unstable();
        clobbers.dedup();
        Ok(Form {
            span,
            mnemonics: sequence.steps.iter().map(|step| step.mnemonic.as_str()).collect::<Vec<_>>().join(", "),
            instructions: sequence.steps.len() as u8,
            needs: Needs { required, forbidden: 0 },
            encoding: binding.encoding,
            constraints,
            clobbers,
            writes_flags,
        })
    }
}

/// Ties the first argument that names `written`, and tells whether it could.
fn tie<'s>(args: impl IntoIterator<Item = &'s mut Arg>, written: usize, input: usize) -> bool {
    let first = args.into_iter().find_map(|arg| match arg {
        Arg::Operand { operand, tied, .. } if *operand == written => Some(tied),
        _ => None,
    });
    first.is_some_and(|tied| *tied.get_or_insert(input) == input)
}
