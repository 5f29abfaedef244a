//! The members of families, by name. Each is resolved when it is first needed, so declarations come in any order.

use std::cell::{Cell, OnceCell, RefCell};

use rustc_hash::{FxHashMap, FxHashSet};

use super::family::Row;
use super::scope::{Reported, Resolved, Scope};
use crate::diagnostic::Diagnostic;
use crate::source::Span;
use crate::syntax::ast::{Expr, ExprKind, Name, Path};

/// The longest chain of declarations that are defined by one another.
pub const MAX_DEPTH: usize = 32;

/// One row's instance of a declaration `D`, which resolves to a `T` when it is first needed.
pub(super) struct Member<'a, D, T> {
    pub name: String,
    pub declaration: D,
    /// The name in the declaration.
    pub span: Span,
    pub row: Row<'a>,
    state: Cell<State<T>>,
}

#[derive(Clone, Copy)]
enum State<T> {
    Waiting,
    Started,
    Done(T),
}

/// The members of every declaration of one kind. Families may share a name if their members do not.
pub(super) struct Members<'a, D, T> {
    what: &'static str,
    pub list: Vec<Member<'a, D, T>>,
    by_name: FxHashMap<String, usize>,
    families: FxHashMap<String, Vec<usize>>,
    /// Families whose members are not all known.
    incomplete: FxHashSet<&'a str>,
    /// Declarations with a member that failed. The other members would mostly repeat its mistake.
    failed: RefCell<FxHashSet<Span>>,
    depth: Cell<usize>,
    first_too_deep: OnceCell<Span>,
}

impl<'a, D: Copy, T: Copy> Members<'a, D, T> {
    pub fn new(what: &'static str) -> Self {
        let (by_name, families, incomplete, failed, depth, first_too_deep) = Default::default();
        Self { what, list: Vec::new(), by_name, families, incomplete, failed, depth, first_too_deep }
    }

    /// Adds a member for each row. With `namesakes`, rows of this declaration may share a name.
    pub fn add(
        &mut self,
        scope: &Scope<'a>,
        name: &'a Name,
        rows: Resolved<Vec<Row<'a>>>,
        declaration: D,
        namesakes: bool,
    ) {
        let added = rows.and_then(|rows| {
            for row in rows {
                let member = row.member_name(&scope.interpolate(name, &row)?);
                let first = *self.by_name.entry(member.clone()).or_insert(self.list.len());
                if let Some(first) = self.list.get(first).filter(|first| !namesakes || first.span != name.span) {
                    return Err(scope.duplicate(self.what, &member, name.span, first.span));
                }
                self.families.entry(family_of(&member).to_owned()).or_default().push(self.list.len());
                self.list.push(Member {
                    name: member,
                    declaration,
                    span: name.span,
                    row,
                    state: State::Waiting.into(),
                });
            }
            Ok(())
        });
        if added.is_err() {
            self.incomplete.insert(&name.text);
        }
    }

    /// The index of the member that `path` names.
    pub fn find(&self, scope: &Scope<'_>, path: &Path, row: &Row<'_>) -> Resolved<usize> {
        let name = scope.path(path, row)?;
        let Some(&index) = self.by_name.get(name.as_ref()) else { return Err(self.missing(scope, &name, path, row)) };
        scope.mark_used(self.list[index].span);
        Ok(index)
    }

    /// Like [`Self::find`], for an expression that should be a name.
    pub fn find_named(&self, scope: &Scope<'_>, expr: &Expr, row: &Row<'_>) -> Resolved<usize> {
        match &expr.kind {
            ExprKind::Path(path) => self.find(scope, path, row),
            _ => scope.error("invalid-expression", expr.span, format!("expected the name of the {}", self.what)),
        }
    }

    fn missing(&self, scope: &Scope<'_>, name: &str, path: &Path, row: &Row<'_>) -> Reported {
        const SHOWN: usize = 6;
        let family = family_of(name);
        if self.incomplete.contains(family) || scope.is_damaged(name) {
            return Reported::earlier();
        }
        let span = scope.stray_cell(path, row).unwrap_or(path.span);
        let Some(siblings) = self.families.get(family) else {
            return scope.unknown(self.what, family, span, self.families.keys());
        };
        let mut names: Vec<_> = siblings.iter().take(SHOWN).map(|&member| self.list[member].name.as_str()).collect();
        names.extend((siblings.len() > SHOWN).then_some("..."));
        let message = format!("the {} `{family}` has no member `{name}`", self.what);
        let error =
            Diagnostic::error("unknown-name", span, message).label(self.list[siblings[0]].span, "declared here");
        scope.report(error.note(format!("it has {}", names.join(", "))))
    }

    /// What a member resolves to, by `resolve` if this is its first use, which is at `span`.
    pub fn resolve(
        &self,
        scope: &Scope<'_>,
        index: usize,
        span: Span,
        resolve: impl FnOnce(&Member<'a, D, T>) -> Resolved<T>,
    ) -> Resolved<T> {
        let member = &self.list[index];
        match member.state.get() {
            State::Done(value) => return Ok(value),
            _ if self.failed.borrow().contains(&member.span) => return Err(Reported::earlier()),
            State::Started => {
                let message = format!("the {} `{}` is defined in terms of itself", self.what, member.name);
                return scope.error("definition-cycle", span, message);
            }
            State::Waiting => {}
        }
        if self.depth.get() > MAX_DEPTH {
            // The rest of a long chain would be reported again and again.
            let first = self.first_too_deep.get_or_init(|| span);
            scope.at_most(self.depth.get(), MAX_DEPTH, "declarations that are each defined by the next", *first)?;
        }
        member.state.set(State::Started);
        self.depth.update(|depth| depth + 1);
        let outcome = resolve(member);
        self.depth.update(|depth| depth - 1);
        match outcome {
            Ok(value) => member.state.set(State::Done(value)),
            Err(_) => drop(self.failed.borrow_mut().insert(member.span)),
        }
        outcome
    }

    /// Whether some declaration's members are not all known.
    pub fn is_incomplete(&self) -> bool {
        !self.incomplete.is_empty()
    }

    /// Whether a member of the declaration whose name is at `span` has failed.
    pub fn has_failed(&self, span: Span) -> bool {
        self.failed.borrow().contains(&span)
    }
}

/// A member's name without its arguments.
pub(super) fn family_of(member: &str) -> &str {
    member.split_once('<').map_or(member, |(family, _)| family)
}
