//! Our pipeline checks, with the levels that HotSpot's behaviour calls for.

use rustc_hash::FxHashSet;

use crate::diagnostic::{Diagnostic, Level};
use crate::pipeline;
use crate::resolve::Scope;
use crate::source::Span;
use crate::syntax::ast::{Clause, ClauseKind};

pub(super) fn check(scope: &Scope) {
    let found = Scope::new(scope.ast);
    pipeline::resolve(&found);

    let pipelines = &scope.ast.pipelines;
    let clauses = || pipelines.iter().flat_map(|pipeline| &pipeline.classes).flat_map(|class| &class.clauses);
    let stages: FxHashSet<Span> = clauses().filter_map(stage).collect();
    let latencies: FxHashSet<Span> = clauses().filter_map(fixed_latency).collect();
    let units: FxHashSet<Span> = pipelines.iter().flat_map(|it| &it.resources).map(|unit| unit.name.span).collect();
    for diagnostic in found.into_diagnostics() {
        let warning = |diagnostic| Diagnostic { level: Level::Warning, ..diagnostic };
        scope.report(match diagnostic.code {
            "latency-overflow" if latencies.contains(&diagnostic.span) => warning(diagnostic)
                .note("HotSpot's scheduler shifts a mask by this latency, which is undefined from 32 on")
                .help("write at most 31"),
            "latency-overflow" if units.contains(&diagnostic.span) => warning(diagnostic),
            // HotSpot sizes its mask from the stages and the resources' cycles, so those always fit.
            "latency-overflow" => continue,
            "unknown-name" if stages.contains(&diagnostic.span) => warning(diagnostic),
            "duplicate-name" => warning(diagnostic),
            _ => diagnostic,
        });
    }
}

fn stage(clause: &Clause) -> Option<Span> {
    match &clause.kind {
        ClauseKind::OperandStage { stage, .. } | ClauseKind::ResourceUse { stage, .. } => Some(stage.span),
        _ => None,
    }
}

fn fixed_latency(clause: &Clause) -> Option<Span> {
    match &clause.kind {
        ClauseKind::Attribute(args) if clause.keyword.text == "fixed_latency" => Some(args.first()?.span),
        _ => None,
    }
}
