//! `ins_attrib` and `op_attrib`: further clauses that instructs or operands may have.

use rustc_hash::FxHashMap;

use super::scope::{Resolved, Scope, all};
use crate::syntax::ast::{AttributeDef, Clause, Expr};

/// Each attribute's default.
pub(super) struct Attributes<'a>(FxHashMap<&'a str, &'a Expr>);

impl<'a> Attributes<'a> {
    pub fn new(scope: &Scope<'_>, declared: &'a [AttributeDef]) -> Self {
        let distinct = scope.distinct("attribute", declared, |attribute| &attribute.name);
        Self(distinct.into_iter().map(|attribute| (attribute.name.text.as_str(), &attribute.default)).collect())
    }

    pub fn default(&self, name: &str) -> Option<&'a Expr> {
        self.0.get(name).copied()
    }

    /// Reports each clause that is neither built in nor declared.
    pub fn known_clauses(&self, scope: &Scope<'_>, what: &str, clauses: &[Clause], built_in: &[&str]) -> Resolved<()> {
        let undeclared = clauses.iter().filter(|clause| !self.0.contains_key(clause.keyword.text.as_str()));
        all(undeclared.map(|clause| scope.known_clauses(what, std::slice::from_ref(clause), built_in))).map(drop)
    }
}
