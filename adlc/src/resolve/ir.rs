//! The IR's side of a description: types and operators.

use adlc_runtime::MAX_ARITY;
use rustc_hash::FxHashMap;

use super::family::Row;
use super::members::{Member, Members};
use super::scope::{Reported, Resolved, Scope, all, find};
use crate::diagnostic::Diagnostic;
use crate::model::{Input, Operator, Property, Type, TypeId, TypeRef, TypeVariable, Types};
use crate::source::Span;
use crate::syntax::ast::{self, Declaration, Expr, Path};

/// The most types. The matcher's index has an entry for each pair of a type and an operator.
pub const MAX_TYPES: usize = 1024;
/// The most operators.
pub const MAX_OPERATORS: usize = 2048;
/// The most kinds of type.
pub const MAX_KINDS: usize = 32;

/// The types and operators, with their names.
pub(crate) struct Ir<'a> {
    pub types: Types,
    pub operators: Vec<Operator>,
    type_names: Members<'a, &'a Declaration, ()>,
    operator_names: FxHashMap<&'a str, Resolved<usize>>,
    /// Whether every type resolved. If not, nothing can be said about kinds and lanes.
    types_sound: bool,
}

impl<'a> Ir<'a> {
    pub fn resolve(scope: &Scope<'a>) -> Self {
        let mut type_names = Members::new("type");
        for ty in &scope.ast.types {
            type_names.add(scope, &ty.name, scope.rows_of(ty), ty, false);
        }
        let mut ir = Self {
            types: Types::default(),
            operators: Vec::new(),
            type_names,
            operator_names: FxHashMap::default(),
            types_sound: true,
        };
        ir.resolve_types(scope);
        for operator in scope.distinct("operator", &scope.ast.operators, |operator| &operator.name) {
            let first = scope.ast.operators[0].name.span;
            let room = scope.at_most(ir.operators.len() + 1, MAX_OPERATORS, "operators", first);
            let index = room.and_then(|()| ir.operator(scope, operator)).map(|resolved| {
                ir.operators.push(resolved);
                ir.operators.len() - 1
            });
            ir.operator_names.insert(&operator.name.text, index);
        }
        ir
    }

    fn resolve_types(&mut self, scope: &Scope<'a>) {
        let mut kinds = Vec::new();
        for (index, member) in self.type_names.list.iter().enumerate() {
            if scope.at_most(index + 1, MAX_TYPES, "types", member.span).is_err() {
                self.types_sound = false;
                return;
            }
            let mut ty = Type { name: member.name.clone(), bits: 0, lane: None, kinds: Vec::new() };
            let outcome = self.type_names.resolve(scope, index, member.span, |member| {
                self.fill_type(scope, member, &mut ty)?;
                kinds.extend(ty.kinds.iter().cloned());
                kinds.sort();
                kinds.dedup();
                scope.at_most(kinds.len(), MAX_KINDS, "kinds of type", member.span)
            });
            self.types_sound &= outcome.is_ok();
            self.types.0.push(ty);
        }
    }

    fn fill_type(&self, scope: &Scope<'_>, member: &Member<'_, &Declaration, ()>, ty: &mut Type) -> Resolved<()> {
        let (clauses, row) = (&member.declaration.clauses, &member.row);
        scope.known_clauses("a type", clauses, &["bits", "lane", "kinds", "where"])?;
        let Some(bits) = scope.argument(clauses, "bits")? else {
            return scope.error("missing-clause", member.span, format!("the type `{}` has no `bits`", member.name));
        };
        ty.bits = scope.bounded(bits, row, "a type's size", 0..=1 << 20)?;
        let kinds = scope.list(clauses, "kinds")?.unwrap_or_default();
        ty.kinds = all(kinds.iter().map(|kind| Ok(scope.word(kind, row)?.into_owned())))?;
        if let Some(lane) = scope.argument(clauses, "lane")? {
            let index = self.type_names.find_named(scope, lane, row)?;
            if index >= self.types.0.len() {
                return scope.error("invalid-clause", lane.span, "a lane's type must be declared before its vector");
            }
            ty.lane = Some(self.sound_type(index)?);
        }
        Ok(())
    }

    fn sound_type(&self, index: usize) -> Resolved<TypeId> {
        let sound = index < MAX_TYPES && !self.type_names.has_failed(self.type_names.list[index].span);
        sound.then_some(TypeId(index as u16)).ok_or(Reported::earlier())
    }

    /// The type that a path names.
    pub fn type_at(&self, scope: &Scope<'_>, path: &Path, row: &Row<'_>) -> Resolved<TypeId> {
        self.sound_type(self.type_names.find(scope, path, row)?)
    }

    /// The type that an expression names.
    pub fn type_named(&self, scope: &Scope<'_>, expr: &Expr, row: &Row<'_>) -> Resolved<TypeId> {
        self.sound_type(self.type_names.find_named(scope, expr, row)?)
    }

    /// The operator of this name, if one is declared.
    pub fn find_operator(&self, name: &str) -> Option<Resolved<usize>> {
        self.operator_names.get(name).copied()
    }

    pub fn operator_names(&self) -> impl Iterator<Item = &str> {
        self.operator_names.keys().copied()
    }

    fn operator(&self, scope: &Scope<'_>, operator: &ast::Operator) -> Resolved<Operator> {
        let (name, clauses) = (&operator.name, &operator.clauses);
        scope.at_most(operator.inputs.len(), MAX_ARITY, "operands of one operator", name.span)?;
        scope.at_most(operator.generics.len(), MAX_ARITY + 1, "type variables of one operator", name.span)?;
        let generics = scope.distinct("type variable", &operator.generics, |generic| &generic.name);
        let variables = all(generics.iter().map(|generic| {
            let bounds = all(generic.bounds.iter().map(|bound| self.kind(scope, bound)))?;
            Ok(TypeVariable { name: generic.name.text.clone(), bounds })
        }));
        let type_ref = |path: &Path| match generics
            .iter()
            .position(|generic| generic.name.text == path.name.text && path.args.is_empty())
        {
            Some(variable) => Ok(TypeRef::Variable(variable)),
            None => self.type_at(scope, path, &Row::default()).map(TypeRef::Exact),
        };
        let inputs =
            all(operator.inputs.iter().map(|input| Ok(Input { ty: type_ref(&input.ty)?, constant: input.constant })));
        let result = type_ref(&operator.result);
        scope.known_clauses("an operator", clauses, &Property::ALL.map(|(_, keyword)| keyword))?;
        let inputs = inputs?;
        let mut properties = Vec::new();
        for (property, keyword) in Property::ALL {
            if let (Some([]), Some(clause)) = (scope.arguments(clauses, keyword)?, find(clauses, keyword)) {
                check_property(scope, property, &inputs, clause.keyword.span)?;
                properties.push(property);
            }
        }
        let name = name.text.clone();
        Ok(Operator { name, variables: variables?, inputs, result: result?, properties, span: operator.span })
    }

    fn kind(&self, scope: &Scope<'_>, name: &ast::Name) -> Resolved<String> {
        let known = || self.types.0.iter().flat_map(|ty| &ty.kinds);
        match known().find(|kind| **kind == name.text) {
            Some(kind) => Ok(kind.clone()),
            None if !self.types_sound || self.type_names.is_incomplete() || !scope.ast.damaged.is_empty() => {
                Err(Reported::earlier())
            }
            None => Err(scope.unknown("kind", &name.text, name.span, known())),
        }
    }

    /// Reports a type that a variable of an operator cannot stand for.
    pub fn check_bound(&self, scope: &Scope<'_>, op: usize, variable: usize, ty: TypeId, span: Span) -> Resolved<()> {
        let operator = &self.operators[op];
        let variable = &operator.variables[variable];
        if variable.admits(&self.types, ty) {
            return Ok(());
        }
        let (bounds, ty) = (variable.bounds.join(" or "), &self.types[ty].name);
        let message = format!("`{}` needs a type that is {bounds} here, not `{ty}`", operator.name);
        Err(scope.report(Diagnostic::error("type-mismatch", span, message).label(operator.span, "declared here")))
    }
}

fn check_property(scope: &Scope<'_>, property: Property, inputs: &[Input], span: Span) -> Resolved<()> {
    let need = match (property, inputs) {
        (Property::Commutative, [a, b, ..]) if a.ty == b.ty => return Ok(()),
        (Property::Commutative, _) => "two operands of one type",
        (Property::Reads | Property::ReadsConstants, []) => "an address as its first operand",
        (Property::Writes, [] | [_]) => "an address and a value as its first operands",
        (Property::Constant, [_, ..]) => "to have no operands",
        _ => return Ok(()),
    };
    scope.error("invalid-clause", span, format!("such an operator needs {need}"))
}
