//! HotSpot drops a rule that has the result, pattern and predicate text of an earlier one, whatever their costs.

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

use super::ideal::{Node, Operands, Rule, commutes, is_constant, opaque_text};
use super::mentions::Mentions;
use crate::diagnostic::Diagnostic;
use crate::resolve::scope::Scope;

/// What HotSpot compares.
#[derive(PartialEq, Eq, Hash)]
struct Key<'a> {
    result: &'a str,
    pattern: Vec<Step<'a>>,
    /// The predicate's words: only the amount of space between them may differ.
    predicate: Vec<&'a str>,
}

/// A node of a pattern, in preorder.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Step<'a> {
    Operator(&'a str, usize),
    /// Its type, and its name if the pattern names it twice, since HotSpot then adds that name to the predicate.
    Operand(&'a str, Option<&'a str>),
}

pub(super) fn check(scope: &Scope, operands: &Operands, mentions: &Mentions) {
    let mut kept = FxHashMap::with_capacity_and_hasher(scope.ast.instructs.len(), Default::default());
    for instruct in &scope.ast.instructs {
        let (mut rival, mut is_alive) = (None, mentions.instructs.contains(instruct.name.text.as_str()));
        for rule in Rule::of_instruct(instruct).filter(|rule| !rule.is_short_branch() && !rule.is_disabled()) {
            match kept.entry(key(rule, operands)) {
                Entry::Occupied(earlier) => rival = rival.or(Some(*earlier.get())),
                Entry::Vacant(place) => {
                    place.insert(&instruct.name);
                    is_alive = true;
                }
            }
        }
        // Two instructs of one name have their error already.
        if let Some(rival) = rival.filter(|rival| !is_alive && rival.text != instruct.name.text) {
            let name = &instruct.name;
            let message = format!("`{name}` is dropped: `{rival}` has the same result, pattern and predicate");
            scope.report(
                Diagnostic::warning("duplicate-rule", name.span, message)
                    .label(rival.span, "HotSpot keeps this one, whatever their costs")
                    .help("remove one, or give them different predicates"),
            );
        }
    }
}

fn key<'a>(rule: Rule<'a>, operands: &Operands<'a>) -> Key<'a> {
    let mut mentioned: FxHashMap<&str, usize> = FxHashMap::default();
    rule.root.walk(&mut |node| *mentioned.entry(&node.name.text).or_default() += 1);
    let mut pattern = Vec::with_capacity(8);
    flatten(rule, rule.root, operands, &mentioned, &mut pattern);
    let predicate = rule.predicate().and_then(opaque_text).unwrap_or_default().split_ascii_whitespace().collect();
    Key { result: rule.result, pattern, predicate }
}

/// Appends the steps of `node`, with operands that HotSpot tries both ways in a fixed order.
fn flatten<'a>(
    rule: Rule<'a>,
    node: Node<'a>,
    operands: &Operands<'a>,
    mentioned: &FxHashMap<&str, usize>,
    steps: &mut Vec<Step<'a>>,
) {
    let name = node.name.text.as_str();
    if let Some(ty) = rule.leaf_type(node) {
        return steps.push(Step::Operand(ty, Some(name).filter(|name| mentioned[name] > 1)));
    }
    steps.push(Step::Operator(name, node.children.len()));
    let (first, mut last) = (steps.len(), steps.len());
    for child in node.children() {
        last = steps.len();
        flatten(rule, child, operands, mentioned, steps);
    }
    if is_swapped(rule, node, operands) && steps[last..] < steps[first..last] {
        steps[first..].rotate_left(last - first);
    }
}

/// HotSpot swaps operands only if one is itself a tree, and leaves a constant on the right.
fn is_swapped<'a>(rule: Rule<'a>, node: Node<'a>, operands: &Operands<'a>) -> bool {
    let is_immediate = |child| rule.leaf_type(child).and_then(|ty| operands.ideal_leaf(ty)).is_some_and(is_constant);
    node.children().any(|child| !child.children.is_empty()) && commutes(node) && !node.children().any(is_immediate)
}
