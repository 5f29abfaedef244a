//! HotSpot's operators are not declared, so each one's number of operands is inferred from its uses.

use rustc_hash::FxHashMap;

use super::ideal::{NO_RESULT, Node, Operands, Rule};
use crate::diagnostic::Diagnostic;
use crate::resolve::scope::{Scope, counted};
use crate::source::Span;

/// HotSpot's patterns are binary trees. `Binary` packs further operands.
const MAX_OPERANDS: usize = 2;

/// The uses of one operator, by their number of operands.
type Uses = [Vec<Span>; MAX_OPERANDS + 1];

pub(super) fn check(scope: &Scope, operands: &Operands) {
    let rules = scope.ast.instructs.iter().flat_map(Rule::of_instruct);
    let mut operators: FxHashMap<&str, Uses> = FxHashMap::default();
    for rule in rules.chain(scope.ast.operands.iter().flat_map(Rule::of_operand)) {
        rule.root.walk(&mut |node| {
            if node.children.len() > MAX_OPERANDS {
                let message = format!("`{}` has {} operands, but a pattern takes 2", node.name, node.children.len());
                let error = Diagnostic::error("wrong-arity", node.name.span, message);
                scope.report(error.help("pack operands in pairs, as in `(Binary a b)`"));
            } else if rule.leaf_type(node).is_none() && !is_exempt(rule, node, operands) {
                operators.entry(&node.name.text).or_default()[node.children.len()].push(node.name.span);
            }
        });
    }
    for (operator, uses) in &operators {
        report_odd_uses(scope, operator, uses);
    }
}

/// A node may differ from its namesakes by a mask, and a bare statement such as `match(SafePoint)` ignores its
/// operands. A rule that is never selected has its pattern only for the type of its node.
fn is_exempt(rule: Rule, node: Node, operands: &Operands) -> bool {
    let last = node.children().last().and_then(|last| rule.leaf_type(last));
    let is_masked = node.children.len() == 2 && last.and_then(|ty| operands.ideal_leaf(ty)) == Some("RegVectMask");
    is_masked || rule.result == NO_RESULT && rule.root.children.is_empty() || rule.is_disabled()
}

fn report_odd_uses(scope: &Scope, operator: &str, uses: &Uses) {
    // Of equally common counts the greatest is taken, since an operand is sooner left out than added.
    let Some((usual, examples)) = uses.iter().enumerate().max_by_key(|(_, spans)| spans.len()) else { return };
    for (count, spans) in uses.iter().enumerate().filter(|&(count, _)| count != usual) {
        for &span in spans {
            let others = counted(examples.len(), "other use");
            let message = format!("`{operator}` has {} here, but {usual} in {others}", counted(count, "operand"));
            let warning = Diagnostic::warning("wrong-arity", span, message);
            scope.report(warning.label(examples[0], format!("here it has {usual}")));
        }
    }
}
