//! Tables, and the families of declarations that range over their rows.

use std::cell::{Cell as Shared, OnceCell, RefCell};
use std::fmt::{self, Write};
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::scope::{Reported, Resolved, Scope, all, counted};
use crate::diagnostic::Diagnostic;
use crate::source::Span;
use crate::syntax::ast::{self, Expr, ExprKind, Name, Path};

/// The most rows in one family, before its `where`.
pub const MAX_FAMILY_ROWS: usize = 1 << 14;
/// The most rows in all families together.
pub const MAX_ROWS: usize = 1 << 18;
/// The most columns in one family.
pub const MAX_COLUMNS: usize = 64;
/// The longest chain of declarations that are defined by one another.
pub const MAX_DEPTH: usize = 32;

/// What a table cell or an expression stands for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Value {
    /// An integer.
    Int(i64),
    /// A name, a string, or a name with arguments, written without spaces.
    Word(Rc<str>),
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Int(value) => value.fmt(f),
            Self::Word(word) => f.write_str(word),
        }
    }
}

#[derive(Clone, Debug)]
pub(super) struct Cell<'a> {
    pub column: &'a str,
    pub value: Value,
    pub span: Span,
    /// Whether it is in its table's first column, and so part of a member's name.
    key: bool,
}

pub(super) struct Table<'a> {
    declaration: &'a ast::Table,
    rows: Vec<Vec<Cell<'a>>>,
}

/// One row of each table of a family. Outside a family it is empty.
#[derive(Clone, Debug, Default)]
pub struct Row<'a> {
    pub(super) cells: Vec<Cell<'a>>,
}

impl<'a> Row<'a> {
    pub(super) fn cell(&self, column: &str) -> Option<&Cell<'a>> {
        self.cells.iter().find(|cell| cell.column == column)
    }

    /// The name of this row's member of a family: `vec<i32,256>`.
    pub fn member_name(&self, family: &str) -> String {
        with_arguments(family, self.cells.iter().filter(|cell| cell.key).map(|cell| &cell.value))
    }
}

pub(super) fn with_arguments(name: &str, arguments: impl IntoIterator<Item = impl fmt::Display>) -> String {
    let mut text = String::with_capacity(name.len() + 16);
    text.push_str(name);
    for argument in arguments {
        let separator = if text.len() == name.len() { '<' } else { ',' };
        write!(text, "{separator}{argument}").expect("a string takes any text");
    }
    if text.len() > name.len() {
        text.push('>');
    }
    text
}

impl<'a> Scope<'a> {
    pub(super) fn table(&mut self, table: &'a ast::Table) -> Resolved<Table<'a>> {
        self.at_most(table.columns.len(), MAX_COLUMNS, "columns", table.name.span)?;
        let rows = all(table.rows.iter().map(|row| {
            if row.cells.len() != table.columns.len() {
                let (cells, columns) = (counted(row.cells.len(), "cell"), counted(table.columns.len(), "column"));
                return self.error(
                    "table-shape",
                    row.span,
                    format!("this row has {cells}, but its table has {columns}"),
                );
            }
            all(table.columns.iter().zip(&row.cells).enumerate().map(|(index, (column, cell))| {
                let value = self.value(cell, &Row::default())?;
                Ok(Cell { column: &column.text, value, span: cell.span, key: index == 0 })
            }))
        }))?;
        for cell in rows.iter().flatten() {
            if let Value::Word(word) = &cell.value {
                *self.words.entry(word.to_string()).or_default() += 1;
            }
        }
        Ok(Table { declaration: table, rows })
    }

    /// The product of the rows of some tables, the last varying fastest, without those that a filter refuses.
    pub fn rows(&self, family: &[Name], filters: &[&Expr]) -> Resolved<Vec<Row<'a>>> {
        let tables = all(family.iter().map(|name| match self.tables.get(name.text.as_str()) {
            Some(table) => table.as_ref().map_err(|reported| *reported),
            None => Err(self.unknown("table", &name.text, name.span, self.tables.keys())),
        }))?;
        let (mut count, mut columns) = (1, FxHashSet::default());
        for (name, table) in family.iter().zip(&tables) {
            self.mark_used(table.declaration.name.span);
            count *= table.rows.len();
            self.at_most(count, MAX_FAMILY_ROWS, "rows in one family", name.span)?;
            if let Some(column) = table.declaration.columns.iter().find(|column| !columns.insert(&column.text)) {
                return self.error("duplicate-name", name.span, format!("this family has two columns `{column}`"));
            }
            self.at_most(columns.len(), MAX_COLUMNS, "columns in one family", name.span)?;
        }
        if let Some(name) = family.first() {
            let before = self.rows_made.replace(self.rows_made.get() + count);
            if before > MAX_ROWS {
                return Err(Reported::earlier());
            }
            self.at_most(before + count, MAX_ROWS, "rows in all families together", name.span)?;
        }
        let mut rows = Vec::new();
        for index in 0..count {
            let (mut row, mut stride) = (Row { cells: Vec::with_capacity(columns.len()) }, count);
            for table in &tables {
                stride /= table.rows.len();
                row.cells.extend_from_slice(&table.rows[index / stride % table.rows.len()]);
            }
            if self.passes(filters, &row)? {
                rows.push(row);
            }
        }
        match filters.first().map(|filter| filter.span).or(family.first().map(|name| name.span)) {
            Some(span) if rows.is_empty() => self.error("empty-family", span, "no row of this family is left"),
            _ => Ok(rows),
        }
    }

    /// The rows of a declaration that its `where` leaves.
    pub fn rows_of(&self, declaration: &ast::Declaration) -> Resolved<Vec<Row<'a>>> {
        self.rows(&declaration.family, &self.filters(declaration)?)
    }

    /// The conditions of a declaration's `where` clauses.
    pub(super) fn filters<'d>(&self, declaration: &'d ast::Declaration) -> Resolved<Vec<&'d Expr>> {
        let clauses = declaration.clauses_named("where");
        all(clauses.filter_map(|clause| self.argument(std::slice::from_ref(clause), "where").transpose()))
    }

    /// Whether a row meets every condition.
    pub(super) fn passes(&self, filters: &[&Expr], row: &Row<'_>) -> Resolved<bool> {
        filters.iter().try_fold(true, |passes, filter| Ok(passes && self.integer(filter, row)? != 0))
    }
}

/// One row's instance of a declaration `D`, which resolves to a `T` when it is first needed.
pub(super) struct Member<'a, D, T> {
    pub name: String,
    pub declaration: D,
    /// The name in the declaration.
    pub span: Span,
    pub row: Row<'a>,
    state: Shared<State<T>>,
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
    /// Families whose members are not all known.
    incomplete: FxHashSet<&'a str>,
    /// Declarations with a member that failed. The other members would mostly repeat its mistake.
    failed: RefCell<FxHashSet<Span>>,
    depth: Shared<usize>,
    first_too_deep: OnceCell<Span>,
}

impl<'a, D: Copy, T: Copy> Members<'a, D, T> {
    pub fn new(what: &'static str) -> Self {
        let (by_name, incomplete, failed, depth, first_too_deep) = Default::default();
        Self { what, list: Vec::new(), by_name, incomplete, failed, depth, first_too_deep }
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
        let family_of = |name: &'_ str| name.split('<').next().unwrap_or_default().to_owned();
        let family = family_of(name);
        if self.incomplete.contains(family.as_str()) || scope.is_damaged(name) {
            return Reported::earlier();
        }
        let span = scope.stray_cell(path, row).unwrap_or(path.span);
        let siblings: Vec<_> =
            self.list.iter().filter(|member| member.name.split('<').next() == Some(&family)).collect();
        let Some(first) = siblings.first() else {
            return scope.unknown(self.what, &family, span, self.list.iter().map(|member| family_of(&member.name)));
        };
        let mut names: Vec<_> = siblings.iter().take(6).map(|member| member.name.as_str()).collect();
        names.extend((siblings.len() > names.len()).then_some("..."));
        let error =
            Diagnostic::error("unknown-name", span, format!("the {} `{family}` has no member `{name}`", self.what));
        scope.report(error.label(first.span, "declared here").note(format!("it has {}", names.join(", "))))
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
