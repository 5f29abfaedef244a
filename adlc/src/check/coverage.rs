//! Proves each `require` with the question that the back end asks at run time.

use std::collections::BTreeMap;

use adlc_runtime::{Features, Matcher, OpId, Tables, TypeId};

use crate::diagnostic::{Diagnostic, Diagnostics};
use crate::model::{Description, Requirement};

const HOLES_SHOWN: usize = 8;

/// Gives one error for each operator of a `require` that has holes.
pub(super) fn check(description: &Description, tables: &Tables<'_>, diagnostics: &mut Diagnostics) {
    let mut holes: BTreeMap<_, Vec<&Requirement>> = BTreeMap::new();
    for required in &description.requirements {
        let matcher = Matcher::new(tables, Features(description.cpus[required.cpu].features));
        let inputs: Vec<_> = required.inputs.iter().map(|ty| TypeId(ty.0)).collect();
        if matcher.cost(OpId(required.operator as u16), TypeId(required.result.0), &inputs).is_none() {
            holes.entry(required.span).or_default().push(required);
        }
    }
    for (span, holes) in holes {
        let text = |hole: &&Requirement| format!("`{}` on {}", hole.name, description.cpus[hole.cpu].name);
        let mut error = Diagnostic::error("missing-rule", span, format!("no rule computes {}", text(&holes[0])));
        if let [_, others @ ..] = holes.as_slice()
            && !others.is_empty()
        {
            let mut shown: Vec<_> = others.iter().take(HOLES_SHOWN).map(text).collect();
            shown.extend((others.len() > HOLES_SHOWN).then(|| format!("{} more", others.len() - HOLES_SHOWN)));
            error = error.note(format!("nor {}", shown.join(", ")));
        }
        diagnostics
            .push(error.help("add a rule for this operator alone, with its operands in registers and no predicate"));
    }
}
