//! One pipe class in one tuning. Every number of cycles is checked against the runtime's masks here.

use adlc_runtime::{CycleMask, Latency, UnitSet};
use rustc_hash::FxHashMap;

use super::{Figures, Hold, setting, unknown_clause};
use crate::diagnostic::Diagnostic;
use crate::resolve::{Reported, Resolved, Row, Scope};
use crate::source::Span;
use crate::syntax::ast::{Clause, ClauseKind, Declaration, Expr, ExprKind, Name};

const CLAUSES: &[&str] =
    &["fixed_latency", "instruction_count", "single_instruction", "zero_instructions", "wide", "where"];
/// HotSpot's flags for bundles and delay slots, which this scheduler does not model.
const IGNORED: &[&str] = &[
    "force_serialization",
    "has_delay_slot",
    "instructions_in_first_bundle",
    "may_have_no_code",
    "multiple_bundles",
    "no_instructions",
    "one_instruction",
    "one_instruction_with_delay_slot",
    "single_instruction_with_delay_slot",
];
const SLOWER: &str = "for a slower instruction write `fixed_latency(31)`, and hold its unit for as long as it is busy, \
                      up to `DIV : EX(32);`; `ins_cost` alone decides whether it is selected";

/// A tuning's resources and stages, with where each was declared.
#[derive(Default)]
pub(super) struct Parts<'a> {
    pub resources: FxHashMap<&'a str, (Span, UnitSet)>,
    pub stages: FxHashMap<&'a str, (Span, u32)>,
}

impl Parts<'_> {
    pub fn resource(&self, scope: &Scope<'_>, name: &str, span: Span) -> Resolved<UnitSet> {
        let found = self.resources.get(name).map(|&(_, units)| units);
        found.ok_or_else(|| scope.unknown("resource", name, span, self.resources.keys()))
    }

    fn stage(&self, scope: &Scope<'_>, stage: &Name) -> Resolved<u32> {
        let found = self.stages.get(stage.text.as_str()).map(|&(_, number)| number);
        found.ok_or_else(|| scope.unknown("stage", &stage.text, stage.span, self.stages.keys()))
    }
}

/// A class's figures. Those that are mistaken are reported and left out.
pub(super) fn resolve(scope: &Scope<'_>, declaration: &Declaration, row: &Row<'_>, parts: &Parts<'_>) -> Figures {
    let figures = Figures { latency: 1, instructions: 1, uses: Vec::new() };
    let mut class = Class { scope, declaration, row, parts, figures, last_write: None, first_read: None };
    let mistakes = declaration.clauses.iter().filter(|clause| class.clause(clause).is_err()).count();
    if mistakes == 0
        && declaration.attribute("fixed_latency").is_none()
        && let Some((write, span)) = class.last_write
    {
        let cycles = write.saturating_sub(class.first_read.unwrap_or(0)).max(1);
        let fact = format!("the result is written {cycles} cycles after the operands are read");
        class.figures.latency = latency(scope, cycles, span, &fact).unwrap_or_default();
    }
    class.figures
}

fn latency(scope: &Scope<'_>, cycles: i64, span: Span, fact: &str) -> Resolved<u32> {
    u32::try_from(cycles).ok().filter(|&cycles| cycles <= Latency::MAX).ok_or_else(|| {
        let message = format!("{fact}, but the scheduler's 32-bit masks hold at most {}", Latency::MAX);
        scope.report(Diagnostic::error("latency-overflow", span, message).help(SLOWER))
    })
}

/// The first number with a decimal point in an expression.
fn fraction_in(expr: &Expr) -> Option<&str> {
    match &expr.kind {
        ExprKind::Number(text) => text.contains('.').then_some(text),
        ExprKind::Unary(_, inner) => fraction_in(inner),
        ExprKind::Binary(_, left, right) => fraction_in(left).or_else(|| fraction_in(right)),
        _ => None,
    }
}

struct Class<'a> {
    scope: &'a Scope<'a>,
    declaration: &'a Declaration,
    row: &'a Row<'a>,
    parts: &'a Parts<'a>,
    figures: Figures,
    last_write: Option<(i64, Span)>,
    first_read: Option<i64>,
}

impl Class<'_> {
    fn clause(&mut self, clause: &Clause) -> Resolved<()> {
        let scope = self.scope;
        match (clause.keyword.text.as_str(), &clause.kind) {
            (_, ClauseKind::ResourceUse { stage, cycles }) => self.hold(clause, stage, cycles.as_ref())?,
            (_, ClauseKind::OperandStage { stage, writes, extra }) => {
                self.operand(clause, stage, *writes, extra.as_ref())?
            }
            (keyword @ "fixed_latency", _) => {
                let expr = scope.argument(std::slice::from_ref(clause), keyword)?.ok_or(Reported::earlier())?;
                let cycles = self.cycles(expr, "a latency")?;
                let written = if let ExprKind::Number(text) = &expr.kind { text.clone() } else { cycles.to_string() };
                self.figures.latency = latency(scope, cycles, expr.span, &format!("the latency is {written} cycles"))?;
            }
            ("instruction_count", _) => {
                self.figures.instructions = setting(scope, clause, self.row, 0..=u8::MAX.into())? as u8
            }
            ("zero_instructions", _) => self.figures.instructions = 0,
            (keyword, _) if CLAUSES.contains(&keyword) || IGNORED.contains(&keyword) => {}
            _ => return Err(unknown_clause(scope, &clause.keyword, "a pipe class", &[CLAUSES, IGNORED])),
        }
        Ok(())
    }

    /// A whole number of cycles that is not negative. One too large for an `i64` counts as the largest.
    fn cycles(&self, expr: &Expr, what: &str) -> Resolved<i64> {
        let invalid = |found: &str, help: &str| {
            let message = format!("{what} is a whole number of cycles from 0 to 31, not {found}");
            Err(self.scope.report(Diagnostic::error("latency-invalid", expr.span, message).help(help)))
        };
        let at_once = "write 0 for a result that is ready at once";
        let fraction = "round it up; for two instructions a cycle, give the class a choice of two units";
        match &expr.kind {
            ExprKind::Number(text) if text.starts_with('-') => invalid(text, at_once),
            _ if let Some(text) = fraction_in(expr) => invalid(text, fraction),
            ExprKind::Number(_) => Ok(i64::MAX),
            ExprKind::String(text) => invalid(&format!("\"{text}\""), "leave out the quotes"),
            _ => match self.scope.integer(expr, self.row)? {
                value @ 0.. => Ok(value),
                value => invalid(&value.to_string(), at_once),
            },
        }
    }

    /// `RESOURCE : STAGE(cycles);`
    fn hold(&mut self, clause: &Clause, stage: &Name, cycles: Option<&Expr>) -> Resolved<()> {
        let resource = self.scope.name(&clause.keyword, self.row)?;
        let units = self.parts.resource(self.scope, &resource, clause.keyword.span);
        let first = self.parts.stage(self.scope, stage);
        let count = cycles.map_or(Ok(1), |cycles| self.cycles(cycles, "the time for which a unit is held"));
        let (units, first, count) = (units?, first?, count?);
        let last = i64::from(first).saturating_add(count.max(1) - 1);
        if last >= i64::from(CycleMask::CYCLES) {
            let message =
                format!("`{resource}` is held until cycle {last}, but the scheduler's 32-bit masks end at cycle 31");
            let help = match CycleMask::CYCLES.saturating_sub(first) {
                0 => "use one of the first 32 stages".to_owned(),
                room => format!("for a slower instruction, hold it to the end: `{resource} : {stage}({room});`"),
            };
            let span = cycles.map_or(stage.span, |cycles| cycles.span);
            return Err(self.scope.report(Diagnostic::error("latency-overflow", span, message).help(help)));
        }
        self.figures.uses.extend((count > 0).then(|| Hold {
            units: units.iter().collect(),
            first,
            cycles: count as u32,
        }));
        Ok(())
    }

    /// `operand : STAGE(read) + extra;`
    fn operand(&mut self, clause: &Clause, stage: &Name, writes: bool, extra: Option<&Expr>) -> Resolved<()> {
        let operands = self.declaration.params.iter().map(|param| param.name.text.as_str());
        if !operands.clone().any(|operand| operand == clause.keyword.text) {
            self.scope.unknown("operand", &clause.keyword.text, clause.keyword.span, operands);
        }
        let stage = self.parts.stage(self.scope, stage);
        let cycle = extra.map_or(Ok(0), |extra| self.cycles(extra, "a delay"))?.saturating_add(stage?.into());
        if writes {
            self.last_write = self.last_write.max(Some((cycle, clause.span)));
        } else {
            self.first_read = Some(self.first_read.map_or(cycle, |first| first.min(cycle)));
        }
        Ok(())
    }
}
