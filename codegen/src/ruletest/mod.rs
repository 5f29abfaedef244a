//! Tests every rule of a description on the hardware, with no test written by hand.
//!
//! Each form of each rule gets several trials. A trial derives a tree from the rule's pattern, fills it with edge and
//! random values, and picks registers as an allocator might. The form's code then runs with every register and its
//! memory set to known contents. Its result must be what the IR's evaluator gives, it must change nothing that it does
//! not declare, and its bytes must decode to what was encoded.
//!
//! ```
//! use adlc_codegen::ruletest::RuleTest;
//!
//! let report = RuleTest::new(&adlc_arch::DESCRIPTION).file("integer.ad").run();
//! assert!(report.failures.is_empty(), "{report}");
//! ```

mod assign;
pub(crate) mod machine;
mod report;
mod sample;
#[cfg(all(test, target_arch = "x86_64"))]
mod tests;
mod tree;
mod trial;

use adlc_arch::{Assembler, Cpu, Description, Level, Target};
use adlc_runtime::{Action, FormId, RuleId, Tables};
use fastrand::Rng;

use self::machine::Machine;
pub use self::report::{Failure, Report, RuleName, Skip, Skipped};
use self::trial::{Bench, Outcome};

/// Tests the rules in one of a description's files, such as an extension's own.
///
/// # Panics
///
/// If a rule fails, or the file has no rule.
#[track_caller]
pub fn assert_rules(description: &'static Description, file: &str) {
    let report = RuleTest::new(description).file(file).run();
    assert!(report.passed + report.skipped.len() + report.failures.len() > 0, "no rule comes from `{file}`");
    assert!(report.failures.is_empty(), "{report}");
    println!("{report}");
}

/// Which rules to test, and how hard.
#[derive(Clone)]
pub struct RuleTest<'a> {
    description: &'static Description,
    file: &'a str,
    name: &'a str,
    trials: u32,
    seed: u64,
    cpu: Option<Cpu>,
    announce: bool,
}

impl<'a> RuleTest<'a> {
    /// Every rule of a description, on all that this host has.
    pub fn new(description: &'static Description) -> Self {
        RuleTest { description, file: "", name: "", trials: 32, seed: 0, cpu: Cpu::native().ok(), announce: false }
    }

    /// Only the rules of the files whose path ends in this.
    pub fn file(self, file: &'a str) -> Self {
        RuleTest { file, ..self }
    }

    /// Only the rules whose name starts with this.
    pub fn name(self, name: &'a str) -> Self {
        RuleTest { name, ..self }
    }

    /// The trials of a form that takes vectors. One that takes only scalars gets eight times as many.
    pub fn trials(self, trials: u32) -> Self {
        RuleTest { trials: trials.max(1), ..self }
    }

    /// The seed of the random values.
    pub fn seed(self, seed: u64) -> Self {
        RuleTest { seed, ..self }
    }

    /// Runs only what this CPU has. If the host lacks any of that, every form is only decoded.
    pub fn cpu(self, cpu: Cpu) -> Self {
        RuleTest { cpu: cpu.check_host().is_ok().then_some(cpu), ..self }
    }

    /// Prints each rule's name to standard error first, to find one that crashes the process.
    pub fn announce(self) -> Self {
        RuleTest { announce: true, ..self }
    }

    /// Runs the trials.
    pub fn run(&self) -> Report {
        let tables = self.description.tables;
        let machine = self.cpu.and_then(Machine::new);
        let host = self.cpu.filter(|_| machine.is_some()).map(|cpu| Target::with_description(self.description, cpu));
        let target = host.clone().unwrap_or_else(|| Target::with_description(self.description, Cpu::at(Level::V4)));
        let mut bench = Bench::new(Assembler::new(&target), target, machine);
        let mut report = Report::default();
        for rule in (0..tables.rules.len() as u32).map(RuleId) {
            let ((file, line), name) = (tables.rule_position(rule), tables.rule_name(rule));
            if !file.ends_with(self.file) || !name.starts_with(self.name) {
                continue;
            }
            for form in forms_of(tables, rule) {
                let label = RuleName { name, operands: operand_names(tables, rule), file, line };
                if self.announce {
                    eprintln!("{label}");
                }
                let lacking = missing_features(tables, host.as_ref(), rule, form);
                match (self.try_form(&mut bench, rule, form, lacking.is_none()), lacking) {
                    (Outcome::Failed(message), _) => report.failures.push(Failure { rule: label, message }),
                    (Outcome::Skipped(reason), _) | (Outcome::Passed, Some(reason)) => {
                        report.skipped.push(Skipped { rule: label, reason });
                    }
                    (Outcome::Passed, None) => report.passed += 1,
                }
            }
        }
        report
    }

    fn try_form(&self, bench: &mut Bench, rule: RuleId, form: Option<FormId>, runs: bool) -> Outcome {
        let tables = self.description.tables;
        // Seeded by name, so that a failure stays when other rules are added or left out.
        let seed =
            tables.rule_name(rule).bytes().fold(self.seed, |seed, byte| seed.wrapping_mul(257) ^ u64::from(byte));
        let mut rng = Rng::with_seed(seed);
        let scalar = tables.params_of(rule).iter().all(|param| tree::type_of(tables.operand(param.0).ty).is_scalar());
        let trials = if scalar && runs { self.trials.saturating_mul(8) } else { self.trials };
        let mut outcomes = (0..trials).map(|_| bench.trial(rule, form, runs, &mut rng));
        outcomes.find(|outcome| !matches!(outcome, Outcome::Passed)).unwrap_or(Outcome::Passed)
    }
}

/// A rule's forms, or `None` for its `expand`. A rule that makes an operand is tested through its users.
fn forms_of(tables: &Tables<'_>, rule: RuleId) -> Vec<Option<FormId>> {
    match tables.rule(rule).action {
        _ if tables.pattern_of(rule).is_empty() => Vec::new(),
        Action::Emit(forms) => forms.range().map(|form| Some(FormId(form as u32))).collect(),
        Action::Expand(_) => vec![None],
        Action::Operand | Action::Address(_) => Vec::new(),
    }
}

fn operand_names(tables: &'static Tables<'static>, rule: RuleId) -> Vec<&'static str> {
    tables.params_of(rule).iter().map(|param| tables.operand(param.0).name).collect()
}

fn missing_features(
    tables: &'static Tables,
    host: Option<&Target>,
    rule: RuleId,
    form: Option<FormId>,
) -> Option<Skip> {
    let Some(target) = host else { return Some(Skip::Host) };
    let host = target.features();
    let required = |needs: u16| tables.needs[usize::from(needs)].required;
    let own = required(tables.rule(rule).needs);
    let all = form.map_or(own, |form| own.union(required(tables.form(form).needs)));
    let missing: Vec<_> = (0..).zip(tables.features).filter(|(bit, _)| (all.0 & !host.0) >> bit & 1 != 0).collect();
    if !missing.is_empty() {
        return Some(Skip::Features(missing.into_iter().map(|(_, &name)| name).collect()));
    }
    // A form may have no instruction, or a narrower one than its operands, but their registers must exist.
    let mut types = tables.params_of(rule).iter().map(|param| tree::type_of(tables.operand(param.0).ty));
    if let Some(ty) = types.find(|&ty| !target.holds(ty)) {
        return Some(Skip::Features(vec![if ty.bits() == 256 { "AVX" } else { "AVX512F" }]));
    }
    let Action::Expand(steps) = tables.rule(rule).action else { return None };
    (!steps.of(tables.steps).iter().all(|step| tables.available(step.0, host))).then_some(Skip::Host)
}
