//! Looks up the declarations of one kind by name.

use rustc_hash::FxHashMap;

use crate::diagnostic::Diagnostic;
use crate::resolve::Scope;
use crate::source::Span;
use crate::syntax::ast::Name;

/// The declarations of one kind: where each is named, and how many operands it takes.
pub(super) struct Table<'a> {
    pub what: &'static str,
    pub entries: FxHashMap<&'a str, (Span, usize)>,
}

impl<'a> Table<'a> {
    /// Of two declarations with one name, the first counts.
    pub fn new(what: &'static str, names: impl DoubleEndedIterator<Item = (&'a Name, usize)>) -> Self {
        Self { what, entries: names.rev().map(|(name, count)| (name.text.as_str(), (name.span, count))).collect() }
    }

    /// Notes a use of the name, and gives its number of operands, if it is declared.
    pub fn find(&self, scope: &Scope, name: &str) -> Option<usize> {
        self.entries.get(name).map(|&(declaration, count)| {
            scope.mark_used(declaration);
            count
        })
    }

    /// For the kinds of name that HotSpot lets a later declaration take over.
    pub fn warn_of_duplicates<'n>(&self, scope: &Scope, names: impl Iterator<Item = &'n Name>) {
        for name in names {
            let (first, _) = self.entries[name.text.as_str()];
            if first != name.span {
                let message = format!("the {} `{name}` is declared twice", self.what);
                scope.report(
                    Diagnostic::warning("duplicate-name", name.span, message).label(first, "first declared here"),
                );
            }
        }
    }

    pub fn require(&self, scope: &Scope, name: &Name) -> Option<usize> {
        let found = self.find(scope, &name.text);
        if found.is_none() {
            scope.unknown(self.what, &name.text, name.span, self.entries.keys());
        }
        found
    }
}
