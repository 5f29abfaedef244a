//! What an instruct's pattern and `effect` make of each of its parameters.

use super::Resolver;
use super::instruct::{Fork, Shape};
use super::pattern::Typed;
use super::scope::{Resolved, all};
use crate::backend::Access;
use crate::model::{Effect, Element, Interface, Param, Usage};
use crate::source::Span;
use crate::syntax::ast::ClauseKind;

const EFFECTS: [(&str, Effect); 7] = [
    ("USE", Effect::Use),
    ("DEF", Effect::Def),
    ("USE_DEF", Effect::UseDef),
    ("KILL", Effect::Kill),
    ("USE_KILL", Effect::UseKill),
    ("TEMP", Effect::Temp),
    ("TEMP_DEF", Effect::TempDef),
];

/// One `match` of an instruct.
pub(super) struct Roles {
    pub pattern: Vec<Element>,
    pub accesses: Vec<(usize, Access)>,
    pub result: Option<usize>,
    /// If the result is also read, the parameter that is added for its old value: a register is written only once.
    pub old_result: Option<usize>,
    usages: Vec<Usage>,
    pub effects: Vec<Option<(Effect, Span)>>,
}

impl Roles {
    /// The parameters, with these operands.
    pub fn params(&self, shape: &Shape<'_, '_>, operands: &[usize]) -> Vec<Param> {
        let param =
            |index: usize, usage| Param { name: shape.leaves[index].name.to_owned(), operand: operands[index], usage };
        let old_result = self.old_result.and(self.result).map(|result| param(result, Usage::Input));
        self.usages.iter().enumerate().map(|(index, &usage)| param(index, usage)).chain(old_result).collect()
    }

    pub fn effect(&self, param: usize) -> Option<Effect> {
        self.effects.get(param).copied().flatten().map(|(effect, _)| effect)
    }
}

impl<'a> Resolver<'_, 'a> {
    pub(super) fn roles(
        &self,
        shape: &Shape<'_, 'a>,
        result: Option<usize>,
        typed: Option<(Typed, Span)>,
    ) -> Resolved<Roles> {
        let effects = self.effects(shape)?;
        let has = |param: usize, wanted: &[Effect]| effects[param].is_some_and(|(effect, _)| wanted.contains(&effect));
        let count = shape.leaves.len();
        let (mut pattern, accesses, span) =
            typed.map_or((Vec::new(), Vec::new(), None), |(typed, span)| (typed.elements, typed.accesses, Some(span)));
        let defined = (0..count).find(|&param| has(param, &[Effect::Def, Effect::UseDef, Effect::TempDef]));
        let result = if span.is_some() { result } else { defined };
        let is_read = |param| match span {
            Some(_) => pattern.contains(&Element::Param(param)),
            None => has(param, &[Effect::Use, Effect::UseDef, Effect::UseKill]),
        };
        let usages = all((0..count).map(|param| {
            let name = &shape.params[param].name;
            let (usage, allowed, place): (_, &[_], _) = match effects[param] {
                _ if result == Some(param) && is_read(param) => {
                    (Usage::Result, &[Effect::Def, Effect::Use, Effect::UseDef], "both the result and an input")
                }
                _ if result == Some(param) => {
                    (Usage::Result, &[Effect::Def, Effect::Temp, Effect::TempDef], "the result")
                }
                _ if is_read(param) => (Usage::Input, &[Effect::Use, Effect::UseKill], "an input"),
                // A label has no type, and the client supplies it.
                _ if shape.leaves[param].ty?.is_none() => (Usage::Input, &[Effect::Use], "a label"),
                Some((Effect::Kill, _)) => (Usage::Kill, &[Effect::Kill], ""),
                Some(_) => (Usage::Temp, &[Effect::Temp], "not in the pattern"),
                None => return Err(self.unbound(name, span.unwrap_or(name.span))),
            };
            match effects[param] {
                Some((effect, span)) if !allowed.contains(&effect) => self.scope.error(
                    "effect-mismatch",
                    span,
                    format!("`{name}` is {place}, so it cannot have this effect"),
                ),
                _ => Ok(usage),
            }
        }))?;
        let old_result = result.filter(|&result| is_read(result)).map(|_| count);
        for element in pattern.iter_mut().filter(|element| Some(**element) == result.map(Element::Param)) {
            *element = Element::Param(count);
        }
        Ok(Roles { pattern, accesses, result, old_result, usages, effects })
    }

    fn effects(&self, shape: &Shape<'_, 'a>) -> Resolved<Vec<Option<(Effect, Span)>>> {
        let (scope, mut effects) = (self.scope, vec![None; shape.leaves.len()]);
        let written = shape.clauses().flat_map(|clause| match &clause.kind {
            ClauseKind::Effect(effects) => effects.as_slice(),
            _ => &[],
        });
        all(written.map(|written| {
            let (kind, name) = (&written.kind, &written.operand);
            let (Some(&(_, effect)), Some(name)) = (EFFECTS.iter().find(|(text, _)| *text == kind.text), name) else {
                return Err(scope.unknown("effect", &kind.text, kind.span, EFFECTS.map(|(text, _)| text)));
            };
            let Some(param) = self.reader(shape.row, &shape.leaves).leaf_named(name)? else {
                return Err(scope.unknown("operand", &name.text, name.span, shape.leaves.iter().map(|leaf| leaf.name)));
            };
            match effects[param].replace((effect, kind.span.to(name.span))) {
                None => Ok(()),
                Some(_) => scope.error("effect-mismatch", name.span, format!("`{name}` has two effects")),
            }
        }))?;
        Ok(effects)
    }

    /// Checks that each parameter's operand can play its role.
    pub(super) fn check_roles(&self, fork: &Fork<'_, '_, 'a>) -> Resolved<()> {
        let mut reads_flags = false;
        for (index, (param, written)) in fork.params.iter().zip(&fork.shape.params).enumerate() {
            let operand = &self.operands[param.operand];
            let class = operand.interface.class().map(|class| &self.machine.registers.classes[class]);
            let is_fixed = class.is_some_and(|class| class.members.len() == 1);
            let need = match (param.usage, fork.roles.effect(index)) {
                (Usage::Result | Usage::Temp | Usage::Kill, _) if class.is_none() => {
                    "is written, so it must be a register"
                }
                (_, Some(Effect::Kill | Effect::UseKill)) if !is_fixed => {
                    "is destroyed, so its class must be one register"
                }
                _ if operand.interface == Interface::Label && fork.roles.pattern.contains(&Element::Param(index)) => {
                    "is in the pattern, so it cannot be a label"
                }
                (Usage::Input, _)
                    if matches!(operand.interface, Interface::Flags(_))
                        && std::mem::replace(&mut reads_flags, true) =>
                {
                    "is a second condition, but the flags hold only one"
                }
                _ => continue,
            };
            return self.scope.error("effect-mismatch", written.ty.span, format!("`{}` {need}", param.name));
        }
        Ok(())
    }
}
