//! Operands and operand classes.

use super::Resolver;
use super::family::{Member, Members, Row};
use super::machine::{FLAGS_CLASS, push};
use super::pattern::{Leaf, Typed};
use super::scope::{Resolved, Scope, all, find};
use crate::diagnostic::Diagnostic;
use crate::model::{Action, Element, Interface, Needs, Operand, Param, Part, Property, Rule, Test, TypeId, Usage};
use crate::source::Span;
use crate::syntax::ast::{self, Clause, ClauseKind, Declaration, ExprKind, OpClass, Path};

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
            scope.rows(&class.family, class.filter.as_ref().as_slice()),
            Source::Class(class),
            false,
        );
    }
    members
}

/// The operand being resolved.
struct Draft<'d, 'a> {
    member: &'d Member<'a, Source<'a>, usize>,
    clauses: &'a [Clause],
    params: Vec<Param>,
    leaves: Vec<Leaf<'a>>,
    patterns: Vec<Typed>,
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
        let attributes = scope.ast.op_attribs.iter().map(|attribute| attribute.name.text.as_str());
        let known =
            scope.known_clauses("an operand", clauses, &CLAUSES.into_iter().chain(attributes).collect::<Vec<_>>());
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
        let cost = self.cost(clauses, "op_cost", &scope.ast.op_attribs, row)?.unwrap_or(0);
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
        attributes: &[ast::AttributeDef],
        row: &Row<'_>,
    ) -> Resolved<Option<u32>> {
        let default =
            attributes.iter().find(|attribute| attribute.name.text == keyword).map(|attribute| &attribute.default);
        let cost = self.scope.argument(clauses, keyword)?.or(default);
        cost.map(|cost| self.scope.bounded(cost, row, "a cost", 0..=MAX_COST)).transpose()
    }

    /// The test of `range` or `values`.
    fn within(&self, draft: &Draft<'_, 'a>) -> Resolved<Test> {
        let (scope, row) = (self.scope, &draft.member.row);
        match (scope.arguments(draft.clauses, "range")?, scope.list(draft.clauses, "values")?) {
            (None, None) => Ok(Test::None),
            (Some([min, max]), None) => match (scope.integer(min, row)?, scope.integer(max, row)?) {
                (least, greatest) if least <= greatest => Ok(Test::Range(least, greatest)),
                _ => scope.error("out-of-range", min.span.to(max.span), "this range is empty"),
            },
            (None, Some(values @ [_, ..])) => {
                all(values.iter().map(|value| scope.integer(value, row))).map(Test::OneOf)
            }
            _ => scope.error("invalid-operand", draft.member.span, "an operand has one `range`, or else some `values`"),
        }
    }

    /// What the operand is to an instruction, and what matching it gives.
    fn interface(&self, draft: &Draft<'_, 'a>, ty: Option<TypeId>, within: &Test) -> Resolved<(Interface, Action)> {
        const KINDS: [&str; 6] =
            ["REG_INTER", "CONST_INTER", "MEMORY_INTER", "BROADCAST_INTER", "POOL_INTER", "LABEL_INTER"];
        let (scope, clauses) = (self.scope, draft.clauses);
        let invalid =
            |message: &str| Err(scope.report(Diagnostic::error("invalid-operand", draft.member.span, message)));
        let (kind, fields) = match find(clauses, "interface").map(|clause| &clause.kind) {
            Some(ClauseKind::Interface { kind, fields }) if KINDS.contains(&kind.text.as_str()) => {
                (kind.text.as_str(), &fields[..])
            }
            Some(ClauseKind::Interface { kind, .. }) => {
                return Err(scope.unknown("interface", &kind.text, kind.span, KINDS));
            }
            _ => ("", &[][..]),
        };
        let constraint = scope.argument(clauses, "constraint")?;
        if kind == "LABEL_INTER" || constraint.is_some() {
            let selective = ["match", "range", "values", "predicate", "op_cost"]
                .iter()
                .any(|keyword| find(clauses, keyword).is_some());
            return match constraint {
                _ if selective || !draft.params.is_empty() => {
                    invalid("a register or a label has no pattern, test or cost")
                }
                None => Ok((Interface::Label, Action::Operand)),
                Some(_) if ty.is_none() => invalid("a register operand needs a `type`"),
                Some(_) if !matches!(kind, "" | "REG_INTER") => invalid("only a register operand has a `constraint`"),
                Some(constraint) => Ok((self.register_interface(constraint, &draft.member.row)?, Action::Operand)),
            };
        }
        let (Some(ty), Some(first)) = (ty, draft.patterns.first()) else {
            return invalid("an operand needs a `match`, or a `constraint` if it is a register");
        };
        if kind == "MEMORY_INTER" {
            return Ok((Interface::Address, Action::Address(self.address_parts(draft, fields)?)));
        }
        let loaded = |typed: &Typed| match typed.accesses.as_slice() {
            [(_, crate::backend::Access::Read(ty))] => Some(*ty),
            _ => None,
        };
        if draft.patterns.iter().any(|typed| loaded(typed) != loaded(first)) {
            return invalid("every pattern of an operand must load the same type");
        }
        let inner: Vec<_> = draft.params.iter().map(|param| self.operands[param.operand].interface).collect();
        let interface = match (kind, inner.as_slice(), loaded(first)) {
            ("", [Interface::Address], Some(loaded)) => Interface::Memory(loaded),
            ("BROADCAST_INTER", [Interface::Address], Some(loaded))
            | ("BROADCAST_INTER", &[Interface::Memory(loaded)], None) => Interface::Broadcast(loaded),
            ("POOL_INTER", [], None) => Interface::Pool,
            ("" | "CONST_INTER", [] | [Interface::Constant { .. }], None) => {
                self.constant_interface(draft, first, within)?
            }
            ("", &[inner @ (Interface::Memory(_) | Interface::Broadcast(_))], None) => inner,
            _ => return invalid("this operand is no register, constant, address, folded load or pool constant"),
        };
        let is_known = |element: &Element| match *element {
            Element::Op(op, _) => self.ir.operators[op].is(Property::Constant),
            _ => true,
        };
        if !draft.patterns.iter().all(|typed| typed.elements.last().is_some_and(is_known)) {
            return invalid(&format!("this operand's `{}` is not known when compiling", self.ir.types[ty].name));
        }
        Ok((interface, Action::Operand))
    }

    fn register_interface(&self, constraint: &ast::Expr, row: &Row<'_>) -> Resolved<Interface> {
        let class = match &constraint.kind {
            ExprKind::Call(function, args) if function.text == "ALLOC_IN_RC" && args.len() == 1 => &args[0],
            _ => return self.scope.error("invalid-clause", constraint.span, "expected `ALLOC_IN_RC(class)`"),
        };
        let name = self.scope.word(class, row)?;
        let index = self.machine.class(self.scope, &name, class.span)?;
        Ok(if name == FLAGS_CLASS { Interface::Flags(index) } else { Interface::Register(index) })
    }

    /// The values that the type, the inner operand and the test all allow.
    fn constant_interface(&self, draft: &Draft<'_, 'a>, pattern: &Typed, within: &Test) -> Resolved<Interface> {
        let (min, max) = match draft.params.first().map(|param| self.operands[param.operand].interface) {
            Some(Interface::Constant { min, max }) => (min, max),
            _ => self.ir.types.range(pattern.types[pattern.types.len() - 1]),
        };
        let (min, max) = match within {
            Test::Range(least, greatest) => (min.max(*least), max.min(*greatest)),
            Test::OneOf(values) => {
                let possible = values.iter().filter(|value| (min..=max).contains(value));
                possible.fold((i64::MAX, i64::MIN), |(min, max), &value| (min.min(value), max.max(value)))
            }
            _ => (min, max),
        };
        if min > max {
            let message = format!("no constant of its type is among the values of `{}`", draft.member.name);
            let error = Diagnostic::error("out-of-range", draft.member.span, message);
            return Err(self.scope.report(error.note("integer constants are held sign-extended")));
        }
        Ok(Interface::Constant { min, max })
    }

    fn address_parts(&self, draft: &Draft<'_, 'a>, fields: &[Clause]) -> Resolved<[Part; 4]> {
        const FIELDS: [&str; 4] = ["base", "index", "scale", "disp"];
        let (scope, row) = (self.scope, &draft.member.row);
        scope.known_clauses("an address", fields, &FIELDS)?;
        let mut parts = [Part::None; 4];
        for (position, field) in FIELDS.into_iter().enumerate() {
            let Some(value) = scope.argument(fields, field)? else { continue };
            let is_register = position < 2;
            let leaf = value.as_name().map(|name| self.reader(row, &draft.leaves).leaf_named(name)).transpose()?;
            let interface = leaf.flatten().map(|param| (param, self.operands[draft.params[param].operand].interface));
            parts[position] = match interface {
                Some((param, Interface::Register(_))) if is_register => Part::Param(param),
                Some((param, Interface::Constant { .. })) if !is_register => Part::Param(param),
                None if field != "index" && value.as_name().is_some_and(|name| name.text == "node") => Part::Node,
                None if !is_register => Part::Fixed(scope.bounded(value, row, field, i32::MIN..=i32::MAX)?),
                _ => {
                    let wanted = if is_register { "register" } else { "constant" };
                    let message = format!("the `{field}` of an address must be one of the operand's {wanted}s");
                    return scope.error("invalid-operand", value.span, message);
                }
            };
        }
        match (0..draft.params.len()).find(|&param| !parts.contains(&Part::Param(param))) {
            None => Ok(parts),
            Some(param) => {
                let message = format!("`{}` is matched, but is no part of the address", draft.params[param].name);
                scope.error("invalid-operand", draft.member.span, message)
            }
        }
    }
}
