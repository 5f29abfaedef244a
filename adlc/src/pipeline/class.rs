//! One pipe class in one tuning. Every number of cycles is checked against the runtime's masks here.

use adlc_runtime::{CycleMask, Latency, UnitSet};
use rustc_hash::FxHashMap;

use super::{Figures, Hold, Scope, bounded, one_argument, unknown, unknown_clause};
use crate::diagnostic::{Diagnostic, Diagnostics};
use crate::source::Span;
use crate::syntax::ast::{Clause, ClauseKind, Declaration, Expr, ExprKind, Name, UnaryOp};

const CLAUSES: &[&str] =
    &["fixed_latency", "instruction_count", "single_instruction", "zero_instructions", "wide", "where"];
/// HotSpot's flags for bundles and delay slots, which this scheduler does not model.
const IGNORED: &[&str] = &[
    "force_serialization",
    "has_delay_slot",
    "may_have_no_code",
    "multiple_bundles",
    "one_instruction",
    "one_instruction_with_delay_slot",
    "single_instruction_with_delay_slot",
];
const SLOWER: &str = "for a slower instruction write `fixed_latency(31)`, and hold its unit for as long as it is busy, \
                      as in `DIV : EX(32);`; `ins_cost` alone decides whether it is selected";

/// A tuning's resources and stages, with where each was declared.
#[derive(Default)]
pub(super) struct Parts<'a> {
    pub resources: FxHashMap<&'a str, (Span, UnitSet)>,
    pub stages: FxHashMap<&'a str, (Span, u32)>,
}

pub(super) fn resolve(
    declaration: &Declaration,
    parts: &Parts<'_>,
    scope: &dyn Scope,
    diagnostics: &mut Diagnostics,
) -> Figures {
    let figures = Figures { latency: 1, instructions: 1, uses: Vec::new() };
    let mut class = Class { declaration, parts, scope, diagnostics, figures, last_write: None, first_read: None };
    declaration.clauses.iter().for_each(|clause| class.clause(clause));
    if declaration.attribute("fixed_latency").is_none()
        && let Some((write, span)) = class.last_write
    {
        let cycles = write.saturating_sub(class.first_read.unwrap_or(0)).max(1);
        class.set_latency(cycles, span, format!("the result is written {cycles} cycles after the operands are read"));
    }
    class.figures
}

struct Class<'a> {
    declaration: &'a Declaration,
    parts: &'a Parts<'a>,
    scope: &'a dyn Scope,
    diagnostics: &'a mut Diagnostics,
    figures: Figures,
    last_write: Option<(i64, Span)>,
    first_read: Option<i64>,
}

impl Class<'_> {
    fn clause(&mut self, clause: &Clause) {
        match (clause.keyword.text.as_str(), &clause.kind) {
            (_, ClauseKind::ResourceUse { stage, cycles }) => self.hold(clause, stage, cycles.as_ref()),
            (_, ClauseKind::OperandStage { stage, writes, extra }) => {
                self.operand(clause, stage, *writes, extra.as_ref())
            }
            (keyword @ "fixed_latency", ClauseKind::Attribute(args)) => {
                if let Some(expr) = one_argument(clause.span, keyword, args, self.diagnostics)
                    && let Some(cycles) = self.cycles(expr, "a latency")
                {
                    self.set_latency(cycles, expr.span, format!("the latency is {} cycles", written(expr, cycles)));
                }
            }
            (keyword @ "instruction_count", ClauseKind::Attribute(args)) => {
                let count = bounded((clause.span, keyword, args), 0..=255, self.scope, self.diagnostics);
                self.figures.instructions = count.unwrap_or(1) as u8;
            }
            ("zero_instructions", _) => self.figures.instructions = 0,
            (keyword, _) if CLAUSES.contains(&keyword) || IGNORED.contains(&keyword) => {}
            _ => self.diagnostics.push(unknown_clause(&clause.keyword, "a pipe class", &[CLAUSES, IGNORED])),
        }
    }

    fn set_latency(&mut self, cycles: i64, span: Span, fact: String) {
        if cycles > i64::from(Latency::MAX) {
            let message = format!("{fact}, but the scheduler's 32-bit masks hold at most {}", Latency::MAX);
            self.diagnostics.push(Diagnostic::error("latency-overflow", span, message).help(SLOWER));
        }
        self.figures.latency = cycles.min(Latency::MAX.into()) as u32;
    }

    /// A whole number of cycles that is not negative. One too large for an `i64` counts as the largest.
    fn cycles(&mut self, expr: &Expr, what: &str) -> Option<i64> {
        let invalid = |found: &str| {
            Diagnostic::error(
                "latency-invalid",
                expr.span,
                format!("{what} is a whole number from 0 to 31, not {found}"),
            )
        };
        let error = match &expr.kind {
            ExprKind::Number(text) if !text.contains('.') && text.starts_with(|c: char| c.is_ascii_digit()) => {
                return Some(i64::MAX);
            }
            ExprKind::Number(text) => {
                invalid(text).help("round it up; for two instructions a cycle, give the class two units")
            }
            ExprKind::Unary(UnaryOp::Neg, inner) if let ExprKind::Number(text) = &inner.kind => {
                invalid(&format!("-{text}"))
            }
            _ => {
                let mut reasons = Diagnostics::new();
                match self.scope.integer(expr, &mut reasons) {
                    Some(value) if value >= 0 => return Some(value),
                    Some(value) => invalid(&value.to_string()).help("write 0 for a result that is ready at once"),
                    None => match reasons.into_iter().next()? {
                        reason if reason.code == "unknown-name" => reason,
                        reason => invalid("this").note(reason.message),
                    },
                }
            }
        };
        self.diagnostics.push(error);
        None
    }

    fn stage(&mut self, stage: &Name) -> Option<u32> {
        let found = self.parts.stages.get(stage.text.as_str()).map(|&(_, number)| number);
        if found.is_none() {
            let error = unknown("stage", &stage.text, stage.span, self.parts.stages.keys().copied());
            self.diagnostics.push(if error.help.is_some() { error } else { error.help("list it in `pipe_desc(...)`") });
        }
        found
    }

    /// `RESOURCE : STAGE(cycles);`
    fn hold(&mut self, clause: &Clause, stage: &Name, cycles: Option<&Expr>) {
        let Some(resource) = self.scope.name(&clause.keyword, self.diagnostics) else { return };
        let units = self.parts.resources.get(resource.as_str()).map(|&(_, units)| units);
        if units.is_none() {
            self.diagnostics.push(unknown(
                "resource",
                &resource,
                clause.keyword.span,
                self.parts.resources.keys().copied(),
            ));
        }
        let first = self.stage(stage);
        let count = cycles.map_or(Some(1), |cycles| self.cycles(cycles, "the time for which a unit is held"));
        let (Some(units), Some(first), Some(count)) = (units, first, count) else { return };
        let last = i64::from(first).saturating_add(count.max(1) - 1);
        if last >= i64::from(CycleMask::CYCLES) {
            let message =
                format!("`{resource}` is held until cycle {last}, but the scheduler's 32-bit masks end at cycle 31");
            let help = match CycleMask::CYCLES.checked_sub(first).filter(|&room| room > 0) {
                Some(room) => format!("for a slower instruction, hold it to the end: `{resource} : {stage}({room});`"),
                None => "use one of the first 32 stages".to_owned(),
            };
            let span = cycles.map_or(stage.span, |cycles| cycles.span);
            self.diagnostics.push(Diagnostic::error("latency-overflow", span, message).help(help));
        } else if count > 0 {
            self.figures.uses.push(Hold { units: units.iter().collect(), first, cycles: count as u32 });
        }
    }

    /// `operand : STAGE(read) + extra;`
    fn operand(&mut self, clause: &Clause, stage: &Name, writes: bool, extra: Option<&Expr>) {
        let operands = self.declaration.params.iter().map(|param| param.name.text.as_str());
        if !operands.clone().any(|operand| operand == clause.keyword.text) {
            self.diagnostics.push(unknown("operand", &clause.keyword.text, clause.keyword.span, operands));
        }
        let stage = self.stage(stage);
        let extra = extra.map_or(Some(0), |extra| self.cycles(extra, "a delay"));
        let (Some(stage), Some(extra)) = (stage, extra) else { return };
        let cycle = extra.saturating_add(stage.into());
        if writes {
            self.last_write = self.last_write.max(Some((cycle, clause.span)));
        } else {
            self.first_read = Some(self.first_read.map_or(cycle, |first| first.min(cycle)));
        }
    }
}

/// A number as its author knows it.
fn written(expr: &Expr, value: i64) -> String {
    if let ExprKind::Number(text) = &expr.kind { text.clone() } else { value.to_string() }
}
