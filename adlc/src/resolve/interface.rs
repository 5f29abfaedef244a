//! What an operand is to an instruction: a register, a constant, an address or memory.

use super::Resolver;
use super::family::Row;
use super::machine::FLAGS_CLASS;
use super::operand::Draft;
use super::pattern::Typed;
use super::scope::{Resolved, all, find};
use crate::diagnostic::Diagnostic;
use crate::model::{Action, Element, Interface, Part, Property, Test, TypeId};
use crate::syntax::ast::{self, Clause, ClauseKind, ExprKind};

/// The most `values` of an operand. The matcher tries them in turn.
pub const MAX_VALUES: usize = 256;

impl<'a> Resolver<'_, 'a> {
    /// The test of `range` or `values`.
    pub(super) fn within(&self, draft: &Draft<'_, 'a>) -> Resolved<Test> {
        let (scope, row) = (self.scope, &draft.member.row);
        match (scope.arguments(draft.clauses, "range")?, scope.list(draft.clauses, "values")?) {
            (None, None) => Ok(Test::None),
            (Some([min, max]), None) => match (scope.integer(min, row)?, scope.integer(max, row)?) {
                (least, greatest) if least <= greatest => Ok(Test::Range(least, greatest)),
                _ => scope.error("out-of-range", min.span.to(max.span), "this range is empty"),
            },
            (None, Some(values @ [_, ..])) => {
                scope.at_most(values.len(), MAX_VALUES, "values of one operand", draft.member.span)?;
                all(values.iter().map(|value| scope.integer(value, row))).map(Test::OneOf)
            }
            _ => scope.error("invalid-operand", draft.member.span, "an operand has one `range`, or else some `values`"),
        }
    }

    /// What the operand is to an instruction, and what matching it gives.
    pub(super) fn interface(
        &self,
        draft: &Draft<'_, 'a>,
        ty: Option<TypeId>,
        within: &Test,
    ) -> Resolved<(Interface, Action)> {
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
        let Some(first) = draft.patterns.first() else {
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
        if draft.params.is_empty() && !draft.patterns.iter().all(|typed| self.has_one_constant(typed)) {
            return invalid("this operand must match exactly one constant operator, such as `Const`");
        }
        if !draft.params.is_empty() && *within != Test::None {
            return invalid("`range` and `values` belong on the operand that matches the constant");
        }
        Ok((interface, Action::Operand))
    }

    /// Whether a pattern has one value for its operand to stand for.
    fn has_one_constant(&self, typed: &Typed) -> bool {
        let operator = |element: &Element| match *element {
            Element::Op(op, _) => Some(&self.ir.operators[op]),
            _ => None,
        };
        let mut leaves = typed.elements.iter().filter_map(operator).filter(|operator| operator.inputs.is_empty());
        leaves.next().is_some_and(|leaf| leaf.is(Property::Constant)) && leaves.next().is_none()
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
            _ => {
                let is_leaf = |element: &Element| matches!(*element, Element::Op(op, _) if self.ir.operators[op].inputs.is_empty());
                self.ir.types.range(pattern.types[pattern.elements.iter().position(is_leaf).unwrap_or_default()])
            }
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
