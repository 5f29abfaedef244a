//! The classes of a file, their fields and methods, and how names find them.

use crate::diagnostic::{Checked, error, unsupported};
use crate::limits;
use crate::syntax::{Kind, Node};
use crate::typed::Ty;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// Supertypes searched for one name. A class with more counts as having unknown ones.
const ANCESTORS: usize = 64;

pub(crate) type ClassId = usize;

pub(crate) struct Class<'t> {
    pub name: &'t str,
    node: Node<'t>,
    outer: Option<ClassId>,
    /// Itself, then its supertypes in this file.
    ancestors: SmallVec<ClassId, 2>,
    /// It may inherit members that this file does not show.
    is_open: bool,
}

pub(crate) struct Field<'t> {
    pub class: ClassId,
    pub declarator: Declarator<'t>,
    pub ty: Node<'t>,
    pub is_constant: bool,
    is_private: bool,
}

pub(crate) struct Method<'t> {
    pub class: ClassId,
    pub name: Node<'t>,
    pub params: Checked<Vec<Parameter<'t>>>,
    pub result: Checked<Ty>,
    pub is_static: bool,
    pub body: Option<Node<'t>>,
    is_private: bool,
}

pub(crate) struct Parameter<'t> {
    pub name: Node<'t>,
    pub ty: Ty,
    pub is_final: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct Declarator<'t> {
    pub name: Node<'t>,
    pub dimensions: Option<Node<'t>>,
    pub value: Option<Node<'t>>,
}

impl<'t> Declarator<'t> {
    pub fn of(node: Node<'t>) -> Self {
        let mut parts = node.children();
        Self { name: parts.required(), dimensions: parts.next_if(Kind::Dimensions), value: parts.nth(1) }
    }
}

/// What stands before the dot of a static member.
#[derive(Clone, Copy)]
pub(crate) enum Owner<'t> {
    Class(ClassId),
    /// A simple name that may be a class of `java.lang`.
    Lang(&'t str),
    Unknown,
}

pub(crate) enum Lookup<T> {
    Found(T),
    /// It may be declared in another file.
    Elsewhere,
    Missing,
}

#[derive(Default)]
pub(crate) struct Declarations<'t> {
    pub classes: Vec<Class<'t>>,
    pub fields: Vec<Field<'t>>,
    pub methods: Vec<Method<'t>>,
    class_names: FxHashMap<(Option<ClassId>, &'t str), ClassId>,
    field_names: FxHashMap<(ClassId, &'t str), usize>,
    method_names: FxHashMap<(ClassId, &'t str), SmallVec<usize, 2>>,
    imported_classes: FxHashMap<&'t str, Node<'t>>,
    /// The classes that static imports name, by member; `*` stands for all.
    imported_members: FxHashMap<&'t str, Vec<Node<'t>>>,
}

/// The type that a type node and any brackets after the variable's name spell.
pub(crate) fn type_of(node: Node, more: Option<Node>) -> Checked<Ty> {
    let (element, brackets) = match node.kind() {
        Kind::ArrayType => (node.first(), node.child(Kind::Dimensions)),
        _ => (node, None),
    };
    match (element.kind(), brackets.into_iter().chain(more).flat_map(Node::children).count()) {
        (Kind::Void, 0) => Ok(Ty::Void),
        (Kind::Void, _) => error(node.pos(), "there are no arrays of `void`"),
        (Kind::Prim(prim), 0) => Ok(Ty::Prim(prim)),
        (Kind::Prim(prim), 1) => Ok(Ty::Array(prim)),
        (Kind::Prim(_), _) => unsupported(node.pos(), "an array has more than one dimension"),
        _ => unsupported(node.pos(), format!("`{}` is not a primitive type", excerpt(element))),
    }
}

pub(crate) fn variable_type(node: Node, more: Option<Node>) -> Checked<Ty> {
    match type_of(node, more)? {
        Ty::Void => error(node.pos(), "a variable cannot be `void`"),
        ty => Ok(ty),
    }
}

/// The start of a node's text, short enough for a message.
pub(crate) fn excerpt(node: Node) -> String {
    let mut characters = node.text().chars();
    let start: String = characters.by_ref().take_while(|character| !character.is_control()).take(60).collect();
    if characters.next().is_some() { start + "..." } else { start }
}

fn parameter(node: Node) -> Checked<Parameter> {
    let mut parts = node.after_modifiers();
    let is_final = node.has_modifier(Kind::Final);
    match node.kind() {
        Kind::Parameter => {
            let (ty, name) = (parts.required(), parts.required());
            Ok(Parameter { name, ty: variable_type(ty, parts.next())?, is_final })
        }
        _ => unsupported(node.pos(), "it takes a variable number of arguments"),
    }
}

impl<'t> Declarations<'t> {
    pub fn collect(program: Node<'t>) -> Checked<Self> {
        let mut all = Self::default();
        for node in program.children() {
            match node.kind() {
                Kind::Import => all.add_import(node),
                Kind::Package => {}
                Kind::Class | Kind::DerivedClass | Kind::Interface => all.add_class(node, None, 1)?,
                _ => return error(node.pos(), "syntax error: expected a class; methods and statements go inside one"),
            }
        }
        for class in 0..all.classes.len() {
            all.find_ancestors(class);
        }
        Ok(all)
    }

    fn add_import(&mut self, node: Node<'t>) {
        let mut parts = node.children();
        let is_static = parts.next_if(Kind::Static).is_some();
        let path = parts.required();
        let (scope, name) = match (parts.next(), path.kind()) {
            (Some(asterisk), _) => (path, asterisk),
            (None, Kind::QualifiedName) => path.parts::<2>().into(),
            _ => return,
        };
        if is_static {
            self.imported_members.entry(name.text()).or_default().push(scope);
        } else {
            self.imported_classes.insert(name.text(), scope);
        }
    }

    fn add_class(&mut self, node: Node<'t>, outer: Option<ClassId>, depth: u32) -> Checked<()> {
        if depth > limits::CLASS_NESTING {
            return error(node.pos(), format!("classes nest deeper than the limit of {}", limits::CLASS_NESTING));
        }
        let (class, name) = (self.classes.len(), node.after_modifiers().required());
        if self.class_names.insert((outer, name.text()), class).is_some() {
            return error(name.pos(), format!("class `{}` is already defined", name.text()));
        }
        self.classes.push(Class { name: name.text(), node, outer, ancestors: SmallVec::new(), is_open: false });
        for member in node.child(Kind::ClassBody).into_iter().flat_map(Node::children) {
            match member.kind() {
                Kind::Class | Kind::DerivedClass | Kind::Interface => self.add_class(member, Some(class), depth + 1)?,
                Kind::Field => self.add_fields(member, class, node.kind() == Kind::Interface)?,
                Kind::Method => self.add_method(member, class)?,
                _ => {}
            }
        }
        Ok(())
    }

    fn add_fields(&mut self, node: Node<'t>, class: ClassId, in_interface: bool) -> Checked<()> {
        let is_constant = in_interface || node.has_modifier(Kind::Static) && node.has_modifier(Kind::Final);
        let mut parts = node.after_modifiers();
        let ty = parts.required();
        for declarator in parts.map(Declarator::of) {
            let name = declarator.name;
            if self.field_names.insert((class, name.text()), self.fields.len()).is_some() {
                return error(name.pos(), format!("field `{}` is already defined", name.text()));
            }
            self.fields.push(Field {
                class,
                declarator,
                ty,
                is_constant,
                is_private: node.has_modifier(Kind::Private),
            });
        }
        Ok(())
    }

    fn add_method(&mut self, node: Node<'t>, class: ClassId) -> Checked<()> {
        let mut parts = node.after_modifiers();
        let (result, name, parameter_list) = (parts.required(), parts.required(), parts.required());
        if parameter_list.children().count() > limits::PARAMETERS {
            return error(name.pos(), format!("a method takes at most {} parameters", limits::PARAMETERS));
        }
        let result = type_of(result, parts.next_if(Kind::Dimensions));
        let params = parameter_list.children().map(parameter).collect();
        let overloads = self.method_names.entry((class, name.text())).or_default();
        if overloads.len() == limits::OVERLOADS {
            return error(name.pos(), format!("more than {} methods have this name", limits::OVERLOADS));
        }
        if overloads.iter().any(|&other| same_parameters(&self.methods[other].params, &params)) {
            return error(name.pos(), format!("method `{}` is already defined with these parameters", name.text()));
        }
        overloads.push(self.methods.len());
        let (is_static, is_private) = (node.has_modifier(Kind::Static), node.has_modifier(Kind::Private));
        self.methods.push(Method { class, name, params, result, is_static, body: parts.next(), is_private });
        Ok(())
    }

    fn find_ancestors(&mut self, class: ClassId) {
        let (mut ancestors, mut is_open, mut done) = (SmallVec::from([class]), false, 0);
        while let Some(&next) = ancestors.get(done) {
            let Class { node, outer, .. } = self.classes[next];
            is_open |= node.kind() == Kind::DerivedClass;
            let named = node.children().filter(|part| part.kind() == Kind::Supertypes).flat_map(Node::children);
            for supertype in named.take(ANCESTORS) {
                let path = supertype.text().split('<').next().unwrap_or_default();
                match self.owner(outer, path.split('.').map(str::trim)) {
                    Owner::Class(found) if ancestors.contains(&found) => {}
                    Owner::Class(found) if ancestors.len() < ANCESTORS => ancestors.push(found),
                    _ => is_open = true,
                }
            }
            done += 1;
        }
        (self.classes[class].ancestors, self.classes[class].is_open) = (ancestors, is_open);
    }

    pub fn enclosing(&self, class: Option<ClassId>) -> impl Iterator<Item = ClassId> {
        std::iter::successors(class, |&class| self.classes[class].outer)
    }

    fn member_class(&self, class: ClassId, name: &str) -> Option<ClassId> {
        let mut holders = std::iter::once(&class).chain(&self.classes[class].ancestors);
        holders.find_map(|&holder| self.class_names.get(&(Some(holder), name)).copied())
    }

    /// The class that a dotted name means inside `scope`.
    pub fn owner(&self, scope: Option<ClassId>, mut path: impl Iterator<Item = &'t str>) -> Owner<'t> {
        let first = path.next().unwrap_or_default();
        let nested = self.enclosing(scope).find_map(|class| self.member_class(class, first));
        if let Some(class) = nested.or_else(|| self.class_names.get(&(None, first)).copied()) {
            return path
                .try_fold(class, |class, name| self.member_class(class, name))
                .map_or(Owner::Unknown, Owner::Class);
        }
        let is_shadowed = self.imported_classes.get(first).is_some_and(|package| package.text() != "java.lang");
        match (first, path.next(), path.next(), path.next()) {
            (name, None, ..) if !is_shadowed => Owner::Lang(name),
            ("java", Some("lang"), Some(name), None) => Owner::Lang(name),
            _ => Owner::Unknown,
        }
    }

    /// The classes from which static imports may bring `name`.
    pub fn importers(&self, name: &str) -> impl Iterator<Item = Owner<'t>> {
        let scopes = [name, "*"].map(|name| self.imported_members.get(name).map_or(&[][..], Vec::as_slice));
        scopes.into_iter().flatten().map(|scope| self.owner(None, scope.text().split('.').map(str::trim)))
    }

    pub fn is_overloaded(&self, method: &Method<'t>) -> bool {
        self.method_names[&(method.class, method.name.text())].len() > 1
    }

    pub fn is_open(&self, class: ClassId) -> bool {
        self.classes[class].is_open
    }

    fn not_found<T>(&self, class: ClassId) -> Lookup<T> {
        if self.is_open(class) { Lookup::Elsewhere } else { Lookup::Missing }
    }

    pub fn field_of(&self, class: ClassId, name: &str) -> Lookup<usize> {
        let mut fields =
            self.classes[class].ancestors.iter().filter_map(|&holder| self.field_names.get(&(holder, name)));
        let visible = fields.find(|&&field| self.fields[field].class == class || !self.fields[field].is_private);
        visible.map_or_else(|| self.not_found(class), |&field| Lookup::Found(field))
    }

    pub fn methods_of(&self, class: ClassId, name: &str) -> Lookup<SmallVec<usize, 2>> {
        let mut found = SmallVec::<usize, 2>::new();
        for &holder in &self.classes[class].ancestors {
            let is_interface = self.classes[holder].node.kind() == Kind::Interface;
            for &id in self.method_names.get(&(holder, name)).into_iter().flatten() {
                let method = &self.methods[id];
                let is_hidden = || found.iter().any(|&own| same_parameters(&self.methods[own].params, &method.params));
                if holder == class || !(method.is_private || is_interface && method.is_static || is_hidden()) {
                    found.push(id);
                }
            }
        }
        if found.is_empty() { self.not_found(class) } else { Lookup::Found(found) }
    }

    /// Searches a class, then those around it.
    pub fn outwards<T>(&self, class: ClassId, search: impl Fn(ClassId) -> Lookup<T>) -> Lookup<T> {
        self.enclosing(Some(class))
            .map(search)
            .find(|found| !matches!(found, Lookup::Missing))
            .unwrap_or(Lookup::Missing)
    }
}

fn same_parameters(one: &Checked<Vec<Parameter>>, other: &Checked<Vec<Parameter>>) -> bool {
    let (Ok(one), Ok(other)) = (one, other) else { return false };
    one.iter().map(|param| param.ty).eq(other.iter().map(|param| param.ty))
}
