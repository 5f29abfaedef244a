//! Which of a port's rules can match a tree.

use std::fmt;

use super::Port;
use super::matcher::Matcher;
use crate::diagnostic::Diagnostic;
use crate::source::Location;
use crate::syntax::ast::{Pattern, PatternKind};

/// The instructs that can match a tree, cheapest first.
#[derive(Debug)]
pub struct Explanation<'a>(pub Vec<Candidate<'a>>);

/// An instruct that can match a tree.
#[derive(Debug)]
pub struct Candidate<'a> {
    /// Its name.
    pub name: &'a str,
    /// Where it is declared.
    pub location: Location<'a>,
    /// The operand that it produces.
    pub result: &'a str,
    /// Its cost with that of the cheapest rules for its operands, unless only C++ can compute one of them.
    pub total_cost: Option<i64>,
    /// Its own cost, as written.
    pub own_cost: &'a str,
    /// The instructs that compute its operands.
    pub below: Vec<&'a str>,
    /// The predicates that must hold: its own, and those of the rules for its operands.
    pub conditions: Vec<Condition<'a>>,
}

/// A predicate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Condition<'a> {
    /// The instruct or operand that has it.
    pub owner: &'a str,
    /// Its C++.
    pub predicate: &'a str,
}

impl fmt::Display for Explanation<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.0.is_empty() {
            return writeln!(f, "no rule matches");
        }
        let one_line = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
        for Candidate { name, location, result, total_cost, own_cost, below, conditions } in &self.0 {
            let total = total_cost.map_or("?".to_owned(), |cost| cost.to_string());
            writeln!(f, "{total:>6}  {name} -> {result}, own cost {}, at {location}", one_line(own_cost))?;
            if !below.is_empty() {
                writeln!(f, "        after {}", below.join(", "))?;
            }
            for Condition { owner, predicate } in conditions {
                let owner = if owner == name { String::new() } else { format!("{owner}: ") };
                writeln!(f, "        if {owner}{}", one_line(predicate))?;
            }
        }
        Ok(())
    }
}

impl Port<'_> {
    /// The instructs that can match `tree`. A leaf is an operand's name, an ideal leaf such as `ConI`, an integer for
    /// an `int` or `long` constant, or any other name for a value in any register.
    pub fn explain(&self, tree: &Pattern) -> Result<Explanation<'_>, Box<Diagnostic>> {
        let tree = match &tree.kind {
            PatternKind::Node { head, children } if head.name.text == "Set" && children.len() == 2 => &children[1],
            _ => tree,
        };
        Matcher::new(self).candidates(self.sources, tree).map(Explanation)
    }
}
