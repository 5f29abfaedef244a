//! Tables, and the families of declarations that range over their rows.

use std::fmt::{self, Write};
use std::rc::Rc;

use rustc_hash::FxHashSet;

use super::evaluate::MAX_NAME;
use super::scope::{Resolved, Scope, all, counted};
use crate::source::Span;
use crate::syntax::ast::{self, Expr, Name};

/// The most rows in one family, before its `where`.
pub const MAX_FAMILY_ROWS: usize = 1 << 14;
/// The most columns in one family.
pub const MAX_COLUMNS: usize = 64;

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
                self.at_most(cell.span.range().len(), MAX_NAME, "bytes in a cell", cell.span)?;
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
    pub fn rows(&self, declaration: Span, family: &[Name], filters: &[&Expr]) -> Resolved<Vec<Row<'a>>> {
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
            self.spend_rows(count, name.span)?;
            self.spend_text(declaration, count)?;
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
        self.rows(declaration.span, &declaration.family, &self.filters(declaration)?)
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
