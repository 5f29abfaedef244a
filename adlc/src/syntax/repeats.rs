//! A clause that may stand once in a declaration, but stands twice.

use rustc_hash::FxHashMap;

use super::Dialect;
use super::ast::{Ast, Clause, ClauseKind};
use crate::diagnostic::{Diagnostic, Diagnostics, Level};
use crate::source::Span;

/// Clauses that add to the earlier ones of their kind.
const CUMULATIVE: [&str; 4] = ["match", "effect", "peepconstraint", "where"];

pub(super) fn check(ast: &Ast, dialect: Dialect, diagnostics: &mut Diagnostics) {
    let kinds = [&ast.instructs, &ast.operands, &ast.variants, &ast.types, &ast.cpus, &ast.peepholes, &ast.frames];
    let pipe_classes = ast.pipelines.iter().flat_map(|pipeline| &pipeline.classes).chain(&ast.pipe_classes);
    let declarations = kinds.into_iter().flatten().chain(pipe_classes).map(|declaration| &declaration.clauses);
    let blocks = declarations
        .chain(ast.operators.iter().map(|operator| &operator.clauses))
        .chain(ast.pipelines.iter().map(|pipeline| &pipeline.attributes));
    for clauses in blocks {
        check_block(clauses, dialect, diagnostics);
    }
}

fn check_block(clauses: &[Clause], dialect: Dialect, diagnostics: &mut Diagnostics) {
    let mut seen: FxHashMap<_, Span> = FxHashMap::with_capacity_and_hasher(clauses.len(), Default::default());
    for clause in clauses {
        if let ClauseKind::Interface { fields, .. } = &clause.kind {
            check_block(fields, dialect, diagnostics);
        }
        let keyword = &clause.keyword;
        if CUMULATIVE.contains(&keyword.text.as_str()) || matches!(clause.kind, ClauseKind::ResourceUse { .. }) {
            continue;
        }
        // An operand may be both read and written.
        let writes = matches!(clause.kind, ClauseKind::OperandStage { writes: true, .. });
        if let Some(earlier) = seen.insert((&keyword.text, writes), keyword.span) {
            let error = Diagnostic::error("repeated-clause", keyword.span, format!("`{keyword}` is given twice"))
                .label(earlier, "it is first given here");
            let error = match keyword.text.as_str() {
                "predicate" => error.help("join the conditions with `&&`, or remove one"),
                _ => error.help("remove one of them"),
            };
            diagnostics.push(match dialect {
                Dialect::Native => error,
                Dialect::HotSpot => Diagnostic { level: Level::Warning, ..error }.note("HotSpot keeps only the last"),
            });
        }
    }
}
