//! Lends constants and families to the pipelines, which resolve themselves.

use super::family::Row;
use super::scope::Scope;
use crate::diagnostic::Diagnostics;
use crate::pipeline::{self, Pipelines};
use crate::syntax::ast::{Declaration, Expr, Name};

struct InRow<'s, 'a>(&'s Scope<'a>, &'s Row<'a>);

impl pipeline::Scope for InRow<'_, '_> {
    fn integer(&self, expr: &Expr, _: &mut Diagnostics) -> Option<i64> {
        self.0.integer(expr, self.1).ok()
    }

    fn name(&self, name: &Name, _: &mut Diagnostics) -> Option<String> {
        self.0.name(name, self.1).ok().map(Into::into)
    }

    fn members(
        &self,
        declaration: &Declaration,
        diagnostics: &mut Diagnostics,
        visit: &mut dyn FnMut(&dyn pipeline::Scope, &mut Diagnostics),
    ) {
        for row in self.0.rows_of(declaration).unwrap_or_default() {
            visit(&InRow(self.0, &row), diagnostics);
        }
    }
}

impl Scope<'_> {
    /// Resolves and checks the pipelines.
    pub fn pipelines(&self) -> Pipelines {
        let mut diagnostics = Diagnostics::new();
        let pipelines = pipeline::resolve(self.ast, &InRow(self, &Row::default()), &mut diagnostics);
        for diagnostic in diagnostics {
            self.report(diagnostic);
        }
        pipelines
    }
}
