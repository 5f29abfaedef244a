//! Predicates: tests of CPU features, and Rust.

use super::Resolver;
use super::family::Row;
use super::pattern::Leaf;
use super::scope::Resolved;
use crate::diagnostic::Diagnostic;
use crate::model::{Needs, Predicate, Test};
use crate::source::Span;
use crate::syntax::ast::{BinaryOp, Clause, ClauseKind, Code, Expr, ExprKind, UnaryOp};

/// The most ways in which one predicate can be met.
pub const MAX_CHOICES: usize = 16;
/// The most bytes of Rust in one predicate, which each member of a family may repeat.
pub const MAX_PREDICATE_BYTES: usize = 4096;

/// What the `predicate` clauses of a rule ask for.
pub(super) struct Guard {
    /// The CPU must meet one of these.
    pub choices: Vec<Needs>,
    rust: Vec<Code>,
}

impl Resolver<'_, '_> {
    /// Reads the predicates among some clauses.
    pub(super) fn guard<'c>(&self, clauses: impl IntoIterator<Item = &'c Clause>, row: &Row<'_>) -> Resolved<Guard> {
        let mut guard = Guard { choices: vec![Needs::default()], rust: Vec::new() };
        for clause in clauses {
            let ClauseKind::Predicate(test) = &clause.kind else { continue };
            if let ExprKind::Opaque(text) = &test.kind {
                let code = Code { text: text.clone(), span: test.span };
                self.check_rust(&code)?;
                guard.rust.push(code);
                continue;
            }
            guard.choices = self.both(&guard.choices, &self.feature_test(test, row, true)?, test.span)?;
            if guard.choices.is_empty() {
                return self.scope.error("unreachable-rule", test.span, "no CPU meets this predicate");
            }
        }
        Ok(guard)
    }

    /// The ways in which a test of features can have the value `truth`.
    fn feature_test(&self, test: &Expr, row: &Row<'_>, truth: bool) -> Resolved<Vec<Needs>> {
        match &test.kind {
            ExprKind::Unary(UnaryOp::Not, inner) => self.feature_test(inner, row, !truth),
            ExprKind::Binary(op @ (BinaryOp::And | BinaryOp::Or), left, right) => {
                let (left, right) = (self.feature_test(left, row, truth), self.feature_test(right, row, truth));
                if (*op == BinaryOp::And) == truth {
                    return self.both(&left?, &right?, test.span);
                }
                let either = [left?, right?].concat();
                self.scope.at_most(either.len(), MAX_CHOICES, "ways to meet one predicate", test.span)?;
                Ok(either)
            }
            ExprKind::Call(function, args) if function.text == "has" && args.len() == 1 => {
                let feature = self.machine.feature(self.scope, &self.scope.word(&args[0], row)?, args[0].span)?;
                let (required, forbidden) = if truth { (feature, 0) } else { (0, feature) };
                Ok(vec![Needs { required, forbidden }])
            }
            _ => self.scope.error("invalid-expression", test.span, "expected `has(FEATURE)`"),
        }
    }

    fn both(&self, left: &[Needs], right: &[Needs], span: Span) -> Resolved<Vec<Needs>> {
        let both: Vec<_> = left.iter().flat_map(|left| right.iter().filter_map(|right| left.and(*right))).collect();
        self.scope.at_most(both.len(), MAX_CHOICES, "ways to meet one predicate", span)?;
        Ok(both)
    }

    fn check_rust(&self, code: &Code) -> Resolved<()> {
        *self.checked_rust.borrow_mut().entry(code.span).or_insert_with(|| {
            self.scope.at_most(code.text.len(), MAX_PREDICATE_BYTES, "bytes in one predicate", code.span)?;
            if code.text.contains("has(") && words(&code.text).any(|word| word == "has") {
                let error =
                    Diagnostic::error("invalid-rust", code.span, "a test of features cannot be mixed with Rust");
                return Err(self.scope.report(error.help("move the test of the value to an operand's predicate")));
            }
            super::rust::parse::<syn::Expr>(self.scope, code)
        })
    }

    /// The test of a rule: its Rust with what that names, or else just `within`.
    pub(super) fn test(&self, guard: &Guard, within: Test, leaves: &[Leaf<'_>], row: &Row<'_>) -> Resolved<Test> {
        if guard.rust.is_empty() {
            return Ok(within);
        }
        let mut names: Vec<_> = guard.rust.iter().flat_map(|code| words(&code.text)).collect();
        names.sort_unstable();
        names.dedup();
        let (mut constants, mut params) = (Vec::new(), Vec::new());
        for name in names {
            if let Some(param) = leaves.iter().position(|leaf| leaf.name == name && leaf.constant) {
                params.push((name.to_owned(), param));
            } else if let Some(value) = self.scope.named_integer(name, row)? {
                constants.push((name.to_owned(), value));
            }
        }
        Ok(Test::Rust(Box::new(Predicate {
            conditions: guard.rust.iter().map(|code| code.span).collect(),
            within,
            constants,
            params,
        })))
    }
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}
