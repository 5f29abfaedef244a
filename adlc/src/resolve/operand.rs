//! Operands and operand classes.

use super::Resolver;
use super::family::Row;
use super::machine::push;
use super::members::{Member, Members};
use super::pattern::{Leaf, Typed};
use super::scope::{Resolved, Scope, all};
use crate::model::{Action, Element, Interface, Needs, Operand, Param, Rule, Test, Usage};
use crate::source::Span;
use crate::syntax::ast::{self, Clause, Declaration, OpClass, Path};

/// The most operands in one `opclass`.
pub const MAX_CLASS_MEMBERS: usize = 256;
/// The greatest `ins_cost` or `op_cost`. It keeps the sums over a tree far from overflow.
pub const MAX_COST: u32 = 1_000_000;

const CLAUSES: [&str; 10] =
    ["type", "constraint", "match", "range", "values", "predicate", "interface", "op_cost", "format", "where"];

/// What may stand before a parameter's name.
#[derive(Clone, Copy)]
pub(super) enum Source<'a> {
    Operand(&'a Declaration),
    Class(&'a OpClass),
}

/// Each member resolves to an index into [`Resolver::choices`].
pub(super) type Operands<'a> = Members<'a, Source<'a>, usize>;

pub(super) fn declare<'a>(scope: &Scope<'a>) -> Operands<'a> {
    let mut members = Members::new("operand");
    for operand in &scope.ast.operands {
        members.add(scope, &operand.name, scope.rows_of(operand), Source::Operand(operand), false);
    }
    for class in &scope.ast.opclasses {
        members.add(
            scope,
            &class.name,
            scope.rows(class.span, &class.family, class.filter.as_ref().as_slice()),
            Source::Class(class),
            false,
        );
    }
    members
}

/// The operand being resolved.
pub(super) struct Draft<'d, 'a> {
    pub member: &'d Member<'a, Source<'a>, usize>,
    pub clauses: &'a [Clause],
    pub params: Vec<Param>,
    pub leaves: Vec<Leaf<'a>>,
    pub patterns: Vec<Typed>,
}

impl<'a> Resolver<'_, 'a> {
    /// The operands that a parameter of this operand or class may stand for.
    pub(super) fn choices_at(&mut self, path: &Path, row: &Row<'_>) -> Resolved<Vec<usize>> {
        let index = self.operand_names.find(self.scope, path, row)?;
        self.operand_member(index, path.span).map(|choices| self.choices[choices].clone())
    }

    pub(super) fn operand_member(&mut self, index: usize, span: Span) -> Resolved<usize> {
        let (names, scope) = (self.operand_names, self.scope);
        names.resolve(scope, index, span, |member| {
            let choices = match member.declaration {
                Source::Operand(declaration) => vec![self.operand(member, declaration)?],
                Source::Class(class) => self.class(member, class)?,
            };
            Ok(push(&mut self.choices, choices))
        })
    }

    /// How a pattern sees a parameter.
    pub(super) fn leaf(&self, name: &'a str, choices: Resolved<&[usize]>) -> Leaf<'a> {
        let is_constant = |&operand: &usize| matches!(self.operands[operand].interface, Interface::Constant { .. });
        let constant = choices.is_ok_and(|choices| choices.iter().all(is_constant));
        Leaf { name, ty: choices.map(|choices| self.operands[choices[0]].ty), constant }
    }

    /// A class of addresses is one operand, since every instruction takes them all. Any other forks its users.
    fn class(&mut self, member: &Member<'a, Source<'a>, usize>, class: &OpClass) -> Resolved<Vec<usize>> {
        let mut choices = Vec::new();
        for (path, more) in
            class.members.iter().zip(all(class.members.iter().map(|path| self.choices_at(path, &member.row)))?)
        {
            let (first, this) = (&self.operands[*choices.first().unwrap_or(&more[0])], &self.operands[more[0]]);
            if first.ty != this.ty {
                let message =
                    format!("`{}` and `{}` have different types, so no class holds both", first.name, this.name);
                return self.scope.error("type-mismatch", path.span, message);
            }
            if let Some(&twice) = more.iter().find(|operand| choices.contains(*operand)) {
                let message = format!("`{}` is in this class twice", self.operands[twice].name);
                return self.scope.error("duplicate-name", path.span, message);
            }
            choices.extend(more);
            self.scope.at_most(choices.len(), MAX_CLASS_MEMBERS, "operands in one class", member.span)?;
        }
        let Some(&first) = choices.first() else {
            return self.scope.error("invalid-operand", member.span, "an opclass needs a member");
        };
        if choices.iter().any(|&operand| self.operands[operand].interface != Interface::Address) {
            return Ok(choices);
        }
        let (name, span) = (member.name.clone(), member.span);
        let operand = Operand { name: name.clone(), span, ..self.operands[first] };
        let result = push(&mut self.operands, operand);
        self.operand_rules.extend(choices.into_iter().map(|operand| Rule {
            name: name.clone(),
            span,
            result: Some(result),
            params: vec![Param { name: "member".to_owned(), operand, usage: Usage::Input }],
            pattern: vec![Element::Param(0)],
            cost: 0,
            needs: Needs::default(),
            test: Test::None,
            action: Action::Operand,
            pipe: None,
        }));
        Ok(vec![result])
    }

    fn operand(&mut self, member: &Member<'a, Source<'a>, usize>, declaration: &'a Declaration) -> Resolved<usize> {
        let (scope, clauses, row) = (self.scope, declaration.clauses.as_slice(), &member.row);
        let known = self.operand_attributes.known_clauses(scope, "an operand", clauses, &CLAUSES);
        let stated = scope.argument(clauses, "type")?.map(|ty| self.ir.type_named(scope, ty, row)).transpose();
        let mut draft = Draft { member, clauses, params: Vec::new(), leaves: Vec::new(), patterns: Vec::new() };
        self.operand_params(declaration, &mut draft)?;
        let mut ty = stated?;
        known?;
        for tree in declaration.patterns() {
            let typed = self.reader(row, &draft.leaves).read(tree, None, Ok(ty))?;
            if let Some(unbound) =
                (0..draft.params.len()).find(|&param| !typed.elements.contains(&Element::Param(param)))
            {
                return Err(self.unbound(&declaration.params[unbound].name, tree.span));
            }
            ty = Some(typed.types[0]);
            draft.patterns.push(typed);
        }
        let within = self.within(&draft)?;
        let (interface, action) = self.interface(&draft, ty, &within)?;
        let result = push(&mut self.operands, Operand { name: member.name.clone(), ty, interface, span: member.span });
        let guard = self.guard(clauses, row)?;
        let test = self.test(&guard, within, &draft.leaves, row)?;
        self.spend_rules(declaration, draft.patterns.len() * guard.choices.len())?;
        let cost = self.cost(clauses, "op_cost", self.operand_attributes.default("op_cost"), row)?.unwrap_or(0);
        for (typed, &needs) in
            draft.patterns.iter().flat_map(|typed| guard.choices.iter().map(move |needs| (typed, needs)))
        {
            self.operand_rules.push(Rule {
                name: member.name.clone(),
                span: member.span,
                result: Some(result),
                params: draft.params.clone(),
                pattern: typed.elements.clone(),
                cost,
                needs,
                test: test.clone(),
                action: action.clone(),
                pipe: None,
            });
        }
        Ok(result)
    }

    fn operand_params(&mut self, declaration: &'a Declaration, draft: &mut Draft<'_, 'a>) -> Resolved<()> {
        let scope = self.scope;
        self.check_params(declaration.params.iter(), draft.member.span)?;
        let choices = all(declaration.params.iter().map(|param| self.choices_at(&param.ty, &draft.member.row)))?;
        for (param, choices) in declaration.params.iter().zip(choices) {
            let &[operand] = choices.as_slice() else {
                return scope.error("invalid-operand", param.ty.span, "an operand can only take a class of addresses");
            };
            draft.leaves.push(self.leaf(&param.name.text, Ok(&choices)));
            draft.params.push(Param { name: param.name.text.clone(), operand, usage: Usage::Input });
        }
        Ok(())
    }

    /// The cost in the clause `keyword`, or else the default that an attribute declares.
    pub(super) fn cost(
        &self,
        clauses: &[Clause],
        keyword: &str,
        default: Option<&ast::Expr>,
        row: &Row<'_>,
    ) -> Resolved<Option<u32>> {
        let cost = self.scope.argument(clauses, keyword)?.or(default);
        cost.map(|cost| self.scope.bounded(cost, row, "a cost", 0..=MAX_COST)).transpose()
    }
}
