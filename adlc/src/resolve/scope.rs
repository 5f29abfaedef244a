//! What every declaration can see: constants, tables, and the place to report mistakes.
//!
//! One mistake must give one error. So whatever reports a mistake returns [`Reported`], which callers pass on in
//! silence, and a use of a declaration that failed fails without a word.

use std::cell::{Cell, RefCell};

use rustc_hash::{FxHashMap, FxHashSet};

use super::family::{Row, Table};
use crate::diagnostic::{Diagnostic, Diagnostics};
use crate::source::Span;
use crate::syntax::ast::{Ast, Clause, ClauseKind, Expr, Name};

/// Proof that a mistake has its diagnostic.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reported(());

impl Reported {
    /// For a failure that follows from a mistake reported before.
    pub(crate) fn earlier() -> Self {
        Self(())
    }
}

/// A result whose mistake, if any, has its diagnostic.
pub type Resolved<T> = Result<T, Reported>;

/// Looking for a similar name takes time in proportion to the description, so only the first errors get one.
const MAX_SUGGESTIONS: usize = 100;

/// The most rows in all families together.
pub const MAX_ROWS: usize = 1 << 18;
/// The most text, counting a declaration once for each row and each rule that it gives. This bounds the time.
pub const MAX_EXPANDED_BYTES: usize = 256 << 20;

/// The constants and tables of a description, and its diagnostics so far.
pub struct Scope<'a> {
    /// The description as written.
    pub ast: &'a Ast,
    pub(super) integers: FxHashMap<&'a str, (Resolved<i64>, Span)>,
    pub(super) tables: FxHashMap<&'a str, Resolved<Table<'a>>>,
    /// In how many table cells each word stands. Types count twice, since they are declared.
    pub(super) words: FxHashMap<String, usize>,
    rows_made: Cell<usize>,
    text_expanded: Cell<usize>,
    damaged: FxHashSet<&'a str>,
    used: RefCell<FxHashSet<Span>>,
    diagnostics: RefCell<Diagnostics>,
}

impl<'a> Scope<'a> {
    /// Evaluates the `int_def`s and the tables.
    pub fn new(ast: &'a Ast) -> Self {
        let mut scope = Self {
            ast,
            integers: FxHashMap::default(),
            tables: FxHashMap::default(),
            words: ast.types.iter().map(|ty| (ty.name.text.clone(), 2)).collect(),
            rows_made: Cell::new(0),
            text_expanded: Cell::new(0),
            damaged: ast.damaged.iter().map(|name| name.text.as_str()).collect(),
            used: RefCell::default(),
            diagnostics: RefCell::default(),
        };
        for definition in scope.distinct("int_def", &ast.int_defs, |definition| &definition.name) {
            let value = scope.integer(&definition.value, &Row::default());
            scope.integers.insert(&definition.name.text, (value, definition.name.span));
        }
        for table in scope.distinct("table", &ast.tables, |table| &table.name) {
            let resolved = scope.table(table);
            scope.tables.insert(&table.name.text, resolved);
        }
        scope
    }

    /// Records a diagnostic.
    pub fn report(&self, diagnostic: Diagnostic) -> Reported {
        self.diagnostics.borrow_mut().push(diagnostic);
        Reported(())
    }

    /// Records an error without labels or help.
    pub fn error<T>(&self, code: &'static str, span: Span, message: impl Into<String>) -> Resolved<T> {
        Err(self.report(Diagnostic::error(code, span, message)))
    }

    /// Whether an error has been recorded.
    pub fn has_errors(&self) -> bool {
        self.diagnostics.borrow().has_errors()
    }

    /// The diagnostics recorded.
    pub fn into_diagnostics(self) -> Diagnostics {
        self.diagnostics.into_inner()
    }

    /// Reports that no `what` has this name, unless one had and was left out for a syntax error.
    pub fn unknown<S: AsRef<str>>(
        &self,
        what: &str,
        name: &str,
        span: Span,
        candidates: impl IntoIterator<Item = S>,
    ) -> Reported {
        if self.is_damaged(name) {
            return Reported(());
        }
        let error = Diagnostic::error("unknown-name", span, format!("unknown {what} `{name}`"));
        self.report(self.suggest(error, name, candidates))
    }

    pub(crate) fn is_damaged(&self, name: &str) -> bool {
        self.damaged.contains(super::members::family_of(name))
    }

    pub(crate) fn suggest<S: AsRef<str>>(
        &self,
        error: Diagnostic,
        name: &str,
        candidates: impl IntoIterator<Item = S>,
    ) -> Diagnostic {
        if self.diagnostics.borrow().len() < MAX_SUGGESTIONS { error.suggest(name, candidates) } else { error }
    }

    /// Reports a second declaration of a name.
    pub fn duplicate(&self, what: &str, name: &str, span: Span, first: Span) -> Reported {
        let error = Diagnostic::error("duplicate-name", span, format!("the {what} `{name}` is declared twice"));
        self.report(if span == first {
            error.help("a member is named by the first column of each table, so rows must differ there")
        } else {
            error.label(first, "first declared here")
        })
    }

    /// The items, without those that repeat an earlier one's name, which are reported.
    pub fn distinct<'t, T>(&self, what: &str, items: &'t [T], name: impl Fn(&'t T) -> &'t Name) -> Vec<&'t T> {
        let mut seen = FxHashMap::default();
        let is_first = |item: &&'t T| {
            let name = name(item);
            let first = *seen.entry(name.text.as_str()).or_insert(name.span);
            if first != name.span {
                self.duplicate(what, &name.text, name.span, first);
            }
            first == name.span
        };
        items.iter().filter(is_first).collect()
    }

    /// Refuses more than `limit` of something.
    pub fn at_most(&self, count: usize, limit: usize, what: &str, span: Span) -> Resolved<()> {
        if count <= limit { Ok(()) } else { self.error("limit-exceeded", span, format!("more than {limit} {what}")) }
    }

    /// Counts the rows of one more family.
    pub(super) fn spend_rows(&self, rows: usize, span: Span) -> Resolved<()> {
        self.spend(&self.rows_made, rows, MAX_ROWS, "rows in all families together", span)
    }

    /// Counts the text at `span` as read so many more times.
    pub(super) fn spend_text(&self, span: Span, times: usize) -> Resolved<()> {
        let bytes = span.range().len().saturating_mul(times);
        self.spend(&self.text_expanded, bytes, MAX_EXPANDED_BYTES, "bytes of text once families are expanded", span)
    }

    /// Only the first to go over a budget is told.
    pub(super) fn spend(
        &self,
        spent: &Cell<usize>,
        amount: usize,
        limit: usize,
        what: &str,
        span: Span,
    ) -> Resolved<()> {
        match spent.replace(spent.get().saturating_add(amount)) {
            before if before > limit => Err(Reported(())),
            _ => self.at_most(spent.get(), limit, what, span),
        }
    }

    /// Notes a use of the declaration whose name is at `declaration`.
    pub fn mark_used(&self, declaration: Span) {
        self.used.borrow_mut().insert(declaration);
    }

    /// Whether anything has used the declaration whose name is at `declaration`.
    pub fn is_used(&self, declaration: Span) -> bool {
        self.used.borrow().contains(&declaration)
    }

    /// Reports each clause whose keyword is not among `known`.
    pub(crate) fn known_clauses(&self, what: &str, clauses: &[Clause], known: &[&str]) -> Resolved<()> {
        all(clauses.iter().filter(|clause| !known.contains(&clause.keyword.text.as_str())).map(|clause| {
            let Name { text, span } = &clause.keyword;
            let error = Diagnostic::error("unknown-clause", *span, format!("{what} has no clause `{text}`"));
            let error = self.suggest(error.help(format!("it may have {}", known.join(", "))), text, known);
            Err::<(), _>(self.report(error))
        }))
        .map(drop)
    }

    /// The arguments of the clause `keyword`, if there is one.
    pub(super) fn list<'c>(&self, clauses: &'c [Clause], keyword: &str) -> Resolved<Option<&'c [Expr]>> {
        match find(clauses, keyword) {
            None => Ok(None),
            Some(Clause { kind: ClauseKind::Attribute(args), .. }) => Ok(Some(args)),
            Some(clause) => self.error("invalid-clause", clause.span, format!("expected `{keyword}(...);`")),
        }
    }

    /// The `N` arguments of the clause `keyword`, if there is one.
    pub(super) fn arguments<'c, const N: usize>(
        &self,
        clauses: &'c [Clause],
        keyword: &str,
    ) -> Resolved<Option<&'c [Expr; N]>> {
        let (Some(args), Some(clause)) = (self.list(clauses, keyword)?, find(clauses, keyword)) else {
            return Ok(None);
        };
        args.try_into().map(Some).or_else(|_| {
            let message = format!("`{keyword}` takes {}, not {}", counted(N, "argument"), args.len());
            self.error("invalid-clause", clause.span, message)
        })
    }

    /// The only argument of the clause `keyword`, if there is one.
    pub(crate) fn argument<'c>(&self, clauses: &'c [Clause], keyword: &str) -> Resolved<Option<&'c Expr>> {
        Ok(self.arguments::<1>(clauses, keyword)?.map(|[arg]| arg))
    }
}

/// The first clause that starts with `keyword`. A second has been reported by the parser.
pub(super) fn find<'c>(clauses: &'c [Clause], keyword: &str) -> Option<&'c Clause> {
    clauses.iter().find(|clause| clause.keyword.text == keyword)
}

/// Like `collect`, but goes on after a mistake, so that independent ones are all reported.
pub fn all<T>(results: impl IntoIterator<Item = Resolved<T>>) -> Resolved<Vec<T>> {
    let mut outcome = Ok(());
    let values = results.into_iter().filter_map(|result| result.map_err(|error| outcome = Err(error)).ok()).collect();
    outcome.map(|()| values)
}

/// `1 operand`, `2 operands`.
pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
