//! Declarations that nothing uses.

use adlc_runtime::PipeId;

use super::scope::Scope;
use crate::diagnostic::Diagnostic;
use crate::pipeline::Pipelines;
use crate::syntax::ast::Name;

/// Warns of each. After an error it says nothing, since the use may be in what was left out.
pub(super) fn report(scope: &Scope<'_>, pipelines: &Pipelines) {
    let ast = scope.ast;
    if scope.has_errors() || !ast.damaged.is_empty() {
        return;
    }
    let warn = |what: &str, name: &Name| {
        if !scope.is_used(name.span) {
            scope.report(Diagnostic::warning("unused", name.span, format!("the {what} `{name}` is never used")));
        }
    };
    ast.tables.iter().for_each(|table| warn("table", &table.name));
    ast.reg_classes.iter().for_each(|class| warn("register class", &class.name));
    ast.operands.iter().for_each(|operand| warn("operand", &operand.name));
    ast.opclasses.iter().for_each(|class| warn("opclass", &class.name));
    ast.variants.iter().for_each(|variant| warn("variant", &variant.name));
    ast.int_defs.iter().for_each(|definition| warn("constant", &definition.name));
    for instruct in ast.instructs.iter().filter(|instruct| instruct.patterns().next().is_none()) {
        warn("instruct", &instruct.name);
    }
    let classes = || pipelines.classes.iter().enumerate();
    for (_, class) in classes().filter(|(id, _)| pipelines.refers_to(PipeId(*id as u16))) {
        scope.mark_used(class.span);
    }
    classes().for_each(|(_, class)| warn("pipe class", &Name { text: class.name.clone(), span: class.span }));
}
