//! Cycles of chain rules. A cycle that costs something is how values go both ways between two kinds of operand. One
//! that is free has no cheapest derivation.

use adlc_runtime::{Candidate, MAX_SLOTS, Tables, TypeId};

use crate::diagnostic::{Diagnostic, Diagnostics};
use crate::model::Description;

pub(super) fn check(description: &Description, tables: &Tables<'_>, diagnostics: &mut Diagnostics) {
    for ty in description.types.ids() {
        let chains = tables.chains_for(TypeId(ty.0));
        // For each slot, a bit for each slot that free chain rules make of it.
        let mut reach: [u128; MAX_SLOTS] = std::array::from_fn(|slot| 1 << slot);
        for (position, &Candidate(id, from, ..)) in chains.iter().enumerate() {
            let (rule, to) = (&description.rules[id.index()], usize::from(tables.rule(id).slot));
            let error =
                |message: &str| Diagnostic::error("chain-cycle", rule.span, format!("`{}` {message}", rule.name));
            if usize::from(from) == to {
                let help = "the register allocator makes its own moves; match an operator, or drop `match` and use it in an `expand`";
                diagnostics.push(error("turns a register into a register, so it is never chosen").help(help));
            } else if rule.cost == 0 && reach[to] >> from & 1 == 1 {
                let leads_back = |&&Candidate(other, start, ..): &&Candidate| {
                    let other = tables.rule(other);
                    other.cost == 0 && usize::from(start) == to && reach[usize::from(other.slot)] >> from & 1 == 1
                };
                let back =
                    chains[..position].iter().find(leads_back).map(|other| description.rules[other.0.index()].span);
                let error = error("closes a cycle of chain rules that costs nothing").help("give one of them a cost");
                diagnostics.push(back.into_iter().fold(error, |error, span| error.label(span, "this leads back")));
            } else if rule.cost == 0 {
                let gained = reach[to];
                reach.iter_mut().filter(|reach| **reach >> from & 1 == 1).for_each(|reach| *reach |= gained);
            }
        }
    }
}
