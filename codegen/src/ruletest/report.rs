//! What a test of rules found.

use std::collections::BTreeMap;
use std::fmt;

/// The outcome for each form of each rule.
#[derive(Clone, Debug, Default)]
pub struct Report {
    /// How many forms ran and were right in every trial.
    pub passed: usize,
    /// The forms that did not run.
    pub skipped: Vec<Skipped>,
    /// The forms that were wrong, each with its first wrong trial.
    pub failures: Vec<Failure>,
}

/// One expanded rule.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RuleName {
    /// Its name, with family arguments.
    pub name: &'static str,
    /// The operand of each parameter.
    pub operands: Vec<&'static str>,
    /// Its file.
    pub file: &'static str,
    /// Its line.
    pub line: u32,
}

/// A form that did not run.
#[derive(Clone, Debug)]
pub struct Skipped {
    /// Its rule.
    pub rule: RuleName,
    /// Why not.
    pub reason: Skip,
}

/// Why a form did not run.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Skip {
    /// The CPU lacks these features. The form's bytes were still decoded.
    Features(Vec<&'static str>),
    /// The host cannot run it for another reason, such as its architecture.
    Host,
    /// The IR's evaluator has no meaning for this operator or operand.
    NoMeaning(&'static str),
    /// No values were found that pass the rule's predicates.
    NoInput,
    /// Its `expand` holds more values than there are registers.
    TooManyValues,
}

/// A form that is wrong.
#[derive(Clone, Debug)]
pub struct Failure {
    /// Its rule.
    pub rule: RuleName,
    /// What went wrong, then the code and the inputs.
    pub message: String,
}

impl fmt::Display for RuleName {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}:{}: {}({})", self.file, self.line, self.name, self.operands.join(", "))
    }
}

impl fmt::Display for Skip {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Skip::Features(names) => write!(out, "this CPU lacks {}", names.join(", ")),
            Skip::Host => out.write_str("this host cannot run it"),
            Skip::NoMeaning(name) => write!(out, "the evaluator has no meaning for `{name}`"),
            Skip::NoInput => out.write_str("no values were found that pass its predicates"),
            Skip::TooManyValues => out.write_str("its `expand` needs more registers than there are"),
        }
    }
}

/// Shows one failure for each declaration, and counts the skipped forms by reason.
impl fmt::Display for Report {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        for family in self.failures.chunk_by(|a, b| (a.rule.file, a.rule.line) == (b.rule.file, b.rule.line)) {
            writeln!(out, "{}\n  {}", family[0].rule, family[0].message.replace('\n', "\n  "))?;
            if family.len() > 1 {
                writeln!(out, "  and {} more forms of this declaration", family.len() - 1)?;
            }
        }
        let mut reasons = BTreeMap::new();
        for skipped in &self.skipped {
            reasons.entry(&skipped.reason).or_insert((0, skipped.rule.name)).0 += 1;
        }
        for (reason, (count, first)) in reasons {
            writeln!(out, "skipped {count}, such as {first}: {reason}")?;
        }
        write!(out, "{} forms passed, {} failed, {} skipped", self.passed, self.failures.len(), self.skipped.len())
    }
}
