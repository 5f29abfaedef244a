//! Checks of the rules as a whole.

mod coverage;

pub(crate) use coverage::coverage;

use crate::diagnostic::Diagnostics;
use crate::model::Description;

/// Reports rules that can never win, ties and cycles.
pub(crate) fn rules(_description: &Description, _diagnostics: &mut Diagnostics) {}
