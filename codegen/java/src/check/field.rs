//! Names, `static final` constants and tables.

use super::{Checker, Context};
use crate::declarations::{Lookup, Owner, excerpt, variable_type};
use crate::diagnostic::{Checked, Stop, error, unsupported};
use crate::library;
use crate::syntax::{Kind, Node, Tree};
use crate::typed::{ExprId, ExprKind, Ty};
use adlc_ir::Prim;
use rustc_hash::FxHashSet;

#[derive(Clone)]
pub(super) enum State {
    Unseen,
    InProgress,
    Done(Checked<(ExprKind, Ty)>),
}

impl Context<'_> {
    /// Finds the errors in constants' initialisers, whether or not a method uses them.
    pub fn check_fields(&mut self) -> Checked<()> {
        for field in (0..self.fields.len()).filter(|&field| self.declarations.fields[field].is_constant) {
            if let Err(error @ Stop::Error(_)) = self.field_value(field) {
                return Err(error);
            }
        }
        Ok(())
    }

    fn field_value(&mut self, id: usize) -> Checked<(ExprKind, Ty)> {
        let field = &self.declarations.fields[id];
        match &self.fields[id] {
            State::Done(value) => return value.clone(),
            State::InProgress => return unsupported(field.declarator.name.pos(), "it is defined by itself"),
            State::Unseen => self.fields[id] = State::InProgress,
        }
        let value = Checker { field: Some(id), ..Checker::new(self, field.class, Ty::Void) }.initial_value(id);
        self.fields[id] = State::Done(value.clone());
        value
    }
}

impl<'t> Checker<'t, '_> {
    fn initial_value(&mut self, id: usize) -> Checked<(ExprKind, Ty)> {
        let field = &self.context.declarations.fields[id];
        let (name, ty) = (field.declarator.name, variable_type(field.ty, field.declarator.dimensions)?);
        let Some(value) = field.declarator.value else { return unsupported(name.pos(), "it has no initialiser") };
        if let Ty::Array(prim) = ty {
            return Ok((self.table(name, value, prim)?, ty));
        }
        let value = self.known_value(value, ty)?;
        Ok((self.body[value].kind.clone(), ty))
    }

    fn known_value(&mut self, node: Node<'t>, ty: Ty) -> Checked<ExprId> {
        let value = self.nested(node.pos(), |checker| checker.assigned(node, ty))?;
        self.body
            .known(value)
            .map_or_else(|| unsupported(node.pos(), "its value is computed at run time"), |_| Ok(value))
    }

    fn table(&mut self, name: Node<'t>, value: Node<'t>, prim: Prim) -> Checked<ExprKind> {
        let elements =
            if value.kind() == Kind::ArrayInitializer { Some(value) } else { value.child(Kind::ArrayInitializer) };
        let Some(elements) = elements else { return unsupported(value.pos(), "its elements are not listed") };
        let mut values = Vec::new();
        for element in elements.children() {
            let element = self.known_value(element, Ty::Prim(prim))?;
            values.extend(self.body.known(element).map(|value| value.bits));
        }
        let tree = self.context.tree;
        if self.context.escaping_names.get_or_insert_with(|| escaping_names(tree)).contains(name.text()) {
            return unsupported(name.pos(), "this file writes the array or passes it on");
        }
        Ok(ExprKind::Table(values.into()))
    }

    pub(super) fn name(&mut self, node: Node<'t>) -> Checked<ExprId> {
        if let Some(&variable) = self.variables.get(node.text()) {
            return Ok(match variable.constant {
                Some(constant) => self.constant(constant, node.pos()),
                None => self.read(variable.local, node.pos()),
            });
        }
        let declarations = self.context.declarations;
        let mut found = declarations.outwards(self.class, |class| declarations.field_of(class, node.text()));
        if matches!(found, Lookup::Missing) {
            for owner in declarations.importers(node.text()) {
                match self.member(owner, node)? {
                    Lookup::Found(expr) => return Ok(expr),
                    Lookup::Elsewhere => found = Lookup::Elsewhere,
                    Lookup::Missing => {}
                }
            }
        }
        match found {
            Lookup::Found(field) => self.field(field, node),
            Lookup::Elsewhere => unsupported(node.pos(), format!("`{}` is not declared in this file", node.text())),
            Lookup::Missing => error(node.pos(), format!("cannot find a variable named `{}`", node.text())),
        }
    }

    fn member(&mut self, owner: Owner, name: Node<'t>) -> Checked<Lookup<ExprId>> {
        Ok(match owner {
            Owner::Class(class) => match self.context.declarations.field_of(class, name.text()) {
                Lookup::Found(field) => Lookup::Found(self.field(field, name)?),
                Lookup::Elsewhere => Lookup::Elsewhere,
                Lookup::Missing => Lookup::Missing,
            },
            Owner::Lang(class) => match library::constant(class, name.text()) {
                Some(constant) => Lookup::Found(self.constant(constant, name.pos())),
                None if matches!(class, "Math" | "StrictMath") => Lookup::Missing,
                None => Lookup::Elsewhere,
            },
            Owner::Unknown => Lookup::Elsewhere,
        })
    }

    fn field(&mut self, id: usize, name: Node) -> Checked<ExprId> {
        let (field, pos) = (&self.context.declarations.fields[id], name.pos());
        if !field.is_constant {
            return unsupported(pos, format!("field `{}` is not `static final`", name.text()));
        }
        let (kind, ty) = match self.context.field_value(id) {
            Err(Stop::Unsupported(why)) if self.field.is_none() => {
                return unsupported(pos, format!("field `{}` is no constant: at {why}", name.text()));
            }
            value => value?,
        };
        // Only constant expressions have their values before their class is initialised.
        let is_ready = |reader: usize| id < reader && field.class == self.class;
        if !matches!(kind, ExprKind::Const(_)) && !self.field.is_none_or(is_ready) {
            return unsupported(pos, "its value depends on the order of initialisation");
        }
        Ok(self.expr(kind, ty, pos))
    }

    pub(super) fn field_access(&mut self, node: Node<'t>) -> Checked<ExprId> {
        let [object, name] = node.parts();
        if let Some(owner) = self.owner(object) {
            return match self.member(owner, name)? {
                Lookup::Found(expr) => Ok(expr),
                Lookup::Missing if name.kind() == Kind::Identifier => {
                    error(name.pos(), format!("`{}` has no field named `{}`", excerpt(object), name.text()))
                }
                _ => unsupported(node.pos(), format!("`{}` is not declared in this file", excerpt(node))),
            };
        }
        let array = self.value(object)?;
        match (self.ty(array), name.text()) {
            (Ty::Array(_), "length") => Ok(self.expr(ExprKind::Length(array), Ty::INT, node.pos())),
            (ty, text) => error(name.pos(), format!("`{ty}` has no field named `{text}`")),
        }
    }

    /// The class that stands before a dot, unless a value does.
    pub(super) fn owner(&self, object: Node<'t>) -> Option<Owner<'t>> {
        let mut path = smallvec::SmallVec::<&str, 4>::new();
        let mut node = object;
        while node.kind() == Kind::FieldAccess {
            let [outer, name] = node.parts();
            path.push(name.text());
            node = outer;
        }
        if node.kind() != Kind::Identifier || self.variables.contains_key(node.text()) {
            return None;
        }
        let declarations = self.context.declarations;
        let is_field = |class, name| matches!(declarations.field_of(class, name), Lookup::Found(_));
        if declarations.enclosing(Some(self.class)).any(|class| is_field(class, node.text())) {
            return None;
        }
        path.push(node.text());
        let owner = |path: &[&'t str]| declarations.owner(Some(self.class), path.iter().rev().copied());
        match owner(&path[1..]) {
            Owner::Class(class) if is_field(class, path[0]) => None,
            _ => Some(owner(&path)),
        }
    }
}

/// The names that are used other than to read an element or a length, to loop over, or to declare a field.
fn escaping_names<'t>(tree: &'t Tree<'t>) -> FxHashSet<&'t str> {
    let (mut is_written, mut is_harmless) = (vec![false; tree.nodes().len()], vec![false; tree.nodes().len()]);
    for node in tree.nodes() {
        let harmless = match node.kind() {
            Kind::Assignment | Kind::Update => {
                let mut place = node.children().find(|part| !matches!(part.kind(), Kind::Step(_)));
                while let Some(outer) = place.filter(|part| matches!(part.kind(), Kind::Parenthesized | Kind::Unary)) {
                    place = outer.children().last();
                }
                place.inspect(|place| is_written[place.index()] = true);
                None
            }
            Kind::ArrayAccess if !is_written[node.index()] => Some(node.first()),
            Kind::FieldAccess if node.parts::<2>()[1].text() == "length" => Some(node.first()),
            Kind::ForEach => node.children().nth(node.children().count() - 2),
            Kind::Declarator => Some(node.first()),
            _ => None,
        };
        if let Some(array) = harmless {
            let name = if array.kind() == Kind::FieldAccess { array.parts::<2>()[1] } else { array };
            is_harmless[name.index()] = true;
        }
    }
    tree.nodes().filter(|node| node.kind() == Kind::Identifier && !is_harmless[node.index()]).map(Node::text).collect()
}
