//! Checks of the rules as a whole.

mod chains;
mod coverage;
mod rivals;
mod shape;

use adlc_runtime::Tables;

use crate::diagnostic::Diagnostics;
use crate::model::Description;

/// Reports rules that can never win, ties, cycles of chain rules, and holes in what is required.
pub(crate) fn rules(description: &Description, tables: &Tables<'_>, diagnostics: &mut Diagnostics) {
    // A rule that was left out for a mistake would show as a hole as well.
    if !diagnostics.has_errors() {
        coverage::check(description, tables, diagnostics);
    }
    chains::check(description, tables, diagnostics);
    rivals::check(description, diagnostics);
    rivals::check_alternatives(description, diagnostics);
}
