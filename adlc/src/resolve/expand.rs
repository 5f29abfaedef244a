//! `expand`: an instruct that is a sequence of other instructs.

use adlc_runtime::MAX_PARAMS;

use super::Resolver;
use super::family::Row;
use super::instruct::{Fork, Lack};
use super::operand::MAX_COST;
use super::scope::{Resolved, all, counted};
use crate::model::{Action, Argument, Interface, Param, Rule, Test, Usage};
use crate::source::Span;
use crate::syntax::ast::{self, ExpandStep, Expr};

/// The most instructs that one `expand` comes to, through those that it names.
pub const MAX_EXPANSION: usize = 256;

/// The names in an `expand` block.
struct Locals<'f, 'a> {
    params: &'f mut Vec<Param>,
    /// Whether each parameter has a value yet.
    written: Vec<bool>,
    constants: Vec<(&'a str, i64)>,
    /// The condition that the flags hold.
    in_flags: Option<usize>,
}

impl<'a> Resolver<'_, 'a> {
    /// The steps of a fork and the sum of their costs. Its locals become further parameters.
    pub(super) fn expansion(
        &mut self,
        fork: &mut Fork<'_, '_, 'a>,
        block: &'a [ExpandStep],
    ) -> Resolved<Result<(Action, u32), Lack>> {
        let (scope, row, span) = (self.scope, fork.shape.row, fork.shape.instruct.name.span);
        if fork.roles.old_result.is_some() {
            return scope.error("invalid-expand", span, "the result of an `expand` cannot also be an input");
        }
        scope.at_most(block.len(), MAX_EXPANSION, "statements in one `expand`", span)?;
        let written = fork.params.iter().map(|param| param.usage == Usage::Input).collect();
        let in_flags = fork.params.iter().position(|param| param.usage == Usage::Input && self.is_condition(param));
        let mut locals = Locals { params: &mut fork.params, written, constants: Vec::new(), in_flags };
        let mut steps = Vec::new();
        for step in block {
            match step {
                ExpandStep::Local { param, value } => self.local(param, value.as_ref(), row, &mut locals)?,
                ExpandStep::Instruct { path, args } => match self.expand_step(path, args, row, &mut locals)? {
                    Ok(step) => steps.push(step),
                    Err(lack) => {
                        self.drop_fork(fork, &lack);
                        return Ok(Err(lack));
                    }
                },
            }
        }
        if let Some(result) = fork.roles.result.filter(|&result| !locals.written[result]) {
            return scope.error(
                "invalid-expand",
                span,
                format!("no step writes the result `{}`", locals.params[result].name),
            );
        }
        if let Some(result) = fork.roles.result {
            self.check_order(Argument::Param(result), Usage::Input, span, &mut locals)?;
        }
        let cost = steps.iter().map(|(rule, _)| self.rules[*rule].cost).sum::<u32>().min(MAX_COST);
        let action = Action::Expand(steps);
        scope.at_most(self.length(&action), MAX_EXPANSION, "instructs in one expansion", span)?;
        Ok(Ok((action, cost)))
    }

    fn is_condition(&self, param: &Param) -> bool {
        matches!(self.operands[param.operand].interface, Interface::Flags(_))
    }

    fn writes_flags(&self, action: &Action) -> bool {
        match action {
            Action::Emit(forms) => forms.iter().any(|form| form.writes_flags),
            Action::Expand(steps) => steps.iter().any(|(rule, _)| self.writes_flags(&self.rules[*rule].action)),
            Action::Operand | Action::Address(_) => false,
        }
    }

    fn length(&self, action: &Action) -> usize {
        match action {
            Action::Expand(steps) => {
                1 + steps.iter().map(|(rule, _)| self.length(&self.rules[*rule].action)).sum::<usize>()
            }
            _ => 1,
        }
    }

    fn local(
        &mut self,
        local: &'a ast::Param,
        value: Option<&Expr>,
        row: &Row<'a>,
        locals: &mut Locals<'_, 'a>,
    ) -> Resolved<()> {
        let (scope, name) = (self.scope, &local.name);
        if locals.params.iter().any(|param| param.name == name.text)
            || locals.constants.iter().any(|(text, _)| *text == name.text)
        {
            return scope.error("duplicate-name", name.span, format!("the operand `{name}` is declared twice"));
        }
        match (self.choices_at(&local.ty, row)?.as_slice(), value) {
            (_, Some(value)) => locals.constants.push((&name.text, scope.integer(value, row)?)),
            (&[operand], None) if self.operands[operand].interface.class().is_some() => {
                locals.params.push(Param { name: name.text.clone(), operand, usage: Usage::Temp });
                locals.written.push(false);
            }
            _ => {
                return scope.error(
                    "invalid-expand",
                    local.ty.span,
                    "a local is a register, or a constant with its value",
                );
            }
        }
        scope.at_most(locals.params.len(), MAX_PARAMS, "operands in one rule", name.span)
    }

    fn expand_step(
        &mut self,
        path: &ast::Path,
        args: &[Expr],
        row: &Row<'a>,
        locals: &mut Locals<'_, 'a>,
    ) -> Resolved<Result<(usize, Vec<Argument>), Lack>> {
        let scope = self.scope;
        let member = self.instruct_names.find(scope, path, row)?;
        let candidates = self.instruct_member(member, path.span)?;
        let given = all(args.iter().map(|arg| self.expand_argument(arg, row, locals)))?;
        let first = &self.rules[candidates.start];
        let declared = &first.params[..self.instruct_names.list[member].declaration.params.len()];
        let least = declared
            .iter()
            .rposition(|param| matches!(param.usage, Usage::Result | Usage::Input))
            .map_or(0, |last| last + 1);
        if !(least..=declared.len()).contains(&given.len()) {
            let message = format!("`{}` takes {}, not {}", first.name, counted(least, "operand"), given.len());
            return scope.error("wrong-arity", path.span, message);
        }
        if first.params[declared.len()..].iter().any(|param| param.usage == Usage::Input) {
            let message = format!("`{}` reads its own result, so no `expand` can use it", first.name);
            return scope.error("invalid-expand", path.span, message);
        }
        let misfit = |rule: &Rule| {
            rule.params.iter().zip(&given).position(|(param, given)| !self.fits(param, *given, locals.params))
        };
        let mut plain = candidates.clone().filter(|&rule| self.rules[rule].name == first.name);
        let Some(rule) = plain.find(|&rule| misfit(&self.rules[rule]).is_none()) else {
            let at = misfit(first).unwrap_or_default();
            let reason = format!("no form of `{}` takes this as its `{}`", first.name, first.params[at].name);
            return Ok(Err(Lack { code: "type-mismatch", span: args[at].span, reason, help: None }));
        };
        let mut arguments = vec![Argument::Fresh; self.rules[rule].params.len()];
        for usage in [Usage::Input, Usage::Result] {
            if usage == Usage::Result && self.writes_flags(&self.rules[rule].action) {
                locals.in_flags = None;
            }
            for at in (0..given.len()).filter(|&at| declared[at].usage == usage) {
                self.check_order(given[at], usage, args[at].span, locals)?;
                arguments[at] = given[at];
            }
        }
        Ok(Ok((rule, arguments)))
    }

    fn expand_argument(&self, arg: &Expr, row: &Row<'a>, locals: &Locals<'_, 'a>) -> Resolved<Argument> {
        if let Some(name) = arg.as_name() {
            let spelt = self.scope.name(name, row)?;
            let named = |text: &str| {
                let param = locals.params.iter().position(|param| param.name == text).map(Argument::Param);
                param.or_else(|| {
                    locals.constants.iter().find(|(name, _)| *name == text).map(|(_, value)| Argument::Int(*value))
                })
            };
            if let Some(argument) = named(&name.text).or_else(|| named(&spelt)) {
                return Ok(argument);
            }
            if self.scope.named_integer(&name.text, row)?.is_none() {
                return Err(self.scope.unknown(
                    "operand",
                    &spelt,
                    name.span,
                    locals.params.iter().map(|param| &param.name),
                ));
            }
        }
        self.scope.integer(arg, row).map(Argument::Int)
    }

    /// Whether a parameter of another rule can take an argument.
    fn fits(&self, param: &Param, argument: Argument, own: &[Param]) -> bool {
        let wanted = &self.operands[param.operand];
        match (argument, wanted.interface) {
            _ if matches!(param.usage, Usage::Temp | Usage::Kill) => true,
            (Argument::Int(value), Interface::Constant { min, max }) => {
                self.takes_all(param.operand, value, value) && (min..=max).contains(&value)
            }
            (Argument::Param(index), _) => {
                let given = &self.operands[own[index].operand];
                own[index].operand == param.operand
                    || match (given.interface, wanted.interface) {
                        (Interface::Register(_), Interface::Register(_)) => given.ty == wanted.ty,
                        (Interface::Constant { min, max }, Interface::Constant { min: least, max: greatest }) => {
                            least <= min && max <= greatest && self.takes_all(param.operand, min, max)
                        }
                        _ => false,
                    }
            }
            _ => false,
        }
    }

    /// Whether the `values` of a constant operand, if it has any, cover a range. Its Rust cannot be run here.
    fn takes_all(&self, operand: usize, min: i64, max: i64) -> bool {
        let rules = &self.operand_rules;
        let first = rules.get(rules.partition_point(|rule| rule.result < Some(operand)));
        match first.map(|rule| &rule.test) {
            Some(Test::OneOf(values)) => (min..=max).all(|value| values.contains(&value)),
            _ => true,
        }
    }

    /// Each register is written once, before it is read, and a condition is read before the flags change.
    fn check_order(&self, argument: Argument, usage: Usage, span: Span, locals: &mut Locals<'_, 'a>) -> Resolved<()> {
        let Argument::Param(index) = argument else { return Ok(()) };
        let fault = match (usage, std::mem::replace(&mut locals.written[index], true)) {
            (Usage::Input, false) => "is read before any step writes it",
            (Usage::Result, true) => "already has a value: declare another local",
            _ if !self.is_condition(&locals.params[index]) => return Ok(()),
            (Usage::Input, _) if locals.in_flags != Some(index) => "is lost: a step has changed the flags since",
            _ => {
                locals.in_flags = Some(index);
                return Ok(());
            }
        };
        self.scope.error("invalid-expand", span, format!("`{}` {fault}", locals.params[index].name))
    }
}
