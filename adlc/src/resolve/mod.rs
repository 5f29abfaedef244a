//! From the syntax tree to the [model](crate::model): expands families, looks names up, infers types, and has the
//! backend bind each encoding.

mod arguments;
mod attributes;
mod encode;
mod evaluate;
mod expand;
pub(crate) mod family;
mod instruct;
mod interface;
mod ir;
mod machine;
mod members;
mod operand;
mod pattern;
mod predicate;
mod require;
mod roles;
mod rust;
pub(crate) mod scope;
mod unused;

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

pub use family::Row;
pub(crate) use ir::Ir;
pub(crate) use pattern::{Leaf, PatternReader, Typed};
pub use scope::{Reported, Resolved, Scope};

use self::attributes::Attributes;
use crate::backend::Backend;
use crate::diagnostic::Diagnostic;
use crate::model::{Action, Description, Dropped, Operand, Rule};
use crate::pipeline::Pipelines;
use crate::source::Span;
use crate::syntax::ast::Declaration;

/// The most rules in one description, counting those that are dropped.
pub const MAX_RULES: usize = 1 << 19;

struct Resolver<'r, 'a> {
    scope: &'r Scope<'a>,
    ir: &'r Ir<'a>,
    machine: &'r machine::Machine<'a>,
    pipelines: &'r Pipelines,
    backend: &'r mut dyn Backend,
    operand_names: &'r operand::Operands<'a>,
    instruct_names: &'r instruct::Instructs<'a>,
    variants: FxHashMap<&'a str, &'a Declaration>,
    operand_attributes: Attributes<'a>,
    instruct_attributes: Attributes<'a>,
    operands: Vec<Operand>,
    /// For each operand or class, the operands that a parameter of it may stand for.
    choices: Vec<Vec<usize>>,
    /// In the order of the operands that they produce.
    operand_rules: Vec<Rule>,
    /// The instructs' rules. An `expand` comes after the rules that it names.
    rules: Vec<Rule>,
    dropped: Vec<Dropped>,
    rules_made: Cell<usize>,
    /// By an instruct and one of its alternatives or variants: the first refusal, until some member has a form.
    never_bound: BTreeMap<(Span, Span), Option<Diagnostic>>,
    checked_rust: RefCell<FxHashMap<Span, Resolved<()>>>,
}

/// Resolves only the types and operators.
pub(crate) fn resolve_ir(scope: &Scope<'_>) -> Description {
    let Ir { types, operators, .. } = Ir::resolve(scope);
    Description { types, operators, ..Description::default() }
}

/// Resolves a whole description. What has a mistake is reported to `scope` and left out.
pub(crate) fn resolve(scope: &Scope<'_>, backend: &mut dyn Backend) -> Description {
    let (ir, pipelines) = (Ir::resolve(scope), crate::pipeline::resolve(scope));
    let machine = machine::Machine::resolve(scope, backend.feature_names());
    let cpus = machine.cpus(scope);
    let (operand_names, instruct_names) = (operand::declare(scope), instruct::declare(scope));
    let variants = scope.distinct("variant", &scope.ast.variants, |variant| &variant.name);
    let mut resolver = Resolver {
        scope,
        ir: &ir,
        machine: &machine,
        pipelines: &pipelines,
        backend,
        operand_names: &operand_names,
        instruct_names: &instruct_names,
        variants: variants.into_iter().map(|variant| (variant.name.text.as_str(), variant)).collect(),
        operand_attributes: Attributes::new(scope, &scope.ast.op_attribs),
        instruct_attributes: Attributes::new(scope, &scope.ast.ins_attribs),
        operands: Vec::new(),
        choices: Vec::new(),
        operand_rules: Vec::new(),
        rules: Vec::new(),
        dropped: Vec::new(),
        rules_made: Cell::new(0),
        never_bound: BTreeMap::new(),
        checked_rust: Default::default(),
    };
    // Each of these reports its own mistakes, and the others go on.
    for (index, member) in operand_names.list.iter().enumerate() {
        let _ = resolver.operand_member(index, member.span);
    }
    for (index, member) in instruct_names.list.iter().enumerate() {
        let _ = resolver.instruct_member(index, member.span);
    }
    let mut requirements = Vec::new();
    for require in &scope.ast.requires {
        let _ = resolver.require(require, &mut requirements);
    }
    for code in &scope.ast.sources {
        let _ = rust::parse::<syn::File>(scope, code);
    }
    resolver.report_never_bound();
    unused::report(scope, &pipelines);

    let Resolver { operands, operand_rules, rules, dropped, .. } = resolver;
    Description {
        features: machine.features(),
        types: ir.types,
        operators: ir.operators,
        registers: machine.registers,
        cpus,
        operands,
        rules: in_written_order(operand_rules, rules),
        dropped,
        requirements,
        pipelines,
        sources: scope.ast.sources.clone(),
    }
}

impl Resolver<'_, '_> {
    /// Counts more rules from one declaration.
    fn spend_rules(&self, declaration: &Declaration, count: usize) -> Resolved<()> {
        self.scope.spend(&self.rules_made, count, MAX_RULES, "rules in one description", declaration.name.span)?;
        self.scope.spend_text(declaration.span, count)
    }

    /// Records whether a part of an instruct gave a form in one of its members, or what it lacked there.
    fn note_outcome(&mut self, instruct: Span, part: Span, lack: Option<(&instruct::Lack, &str)>) {
        let first =
            self.never_bound.entry((instruct, part)).or_insert_with(|| lack.map(|(lack, name)| lack.error(name)));
        if lack.is_none() {
            *first = None;
        }
    }

    /// An alternative or a variant that gives no form in any member is a mistake, not a gap in the target.
    fn report_never_bound(&mut self) {
        for ((instruct, part), error) in std::mem::take(&mut self.never_bound) {
            if let Some(error) = error.filter(|_| !self.instruct_names.has_failed(instruct)) {
                let error = if part.contains(error.span) { error } else { error.label(part, "with this variant") };
                self.scope.report(error.note("no member of the family has this form"));
            }
        }
    }
}

/// The operands' rules, then the instructs' as they were written: the earlier of two equal covers wins.
fn in_written_order(mut ordered: Vec<Rule>, rules: Vec<Rule>) -> Vec<Rule> {
    let mut rules: Vec<_> = rules.into_iter().enumerate().collect();
    rules.sort_by_key(|(_, rule)| rule.span);
    let mut position = vec![0; rules.len()];
    for (new, (old, _)) in rules.iter().enumerate() {
        position[*old] = ordered.len() + new;
    }
    ordered.extend(rules.into_iter().map(|(_, mut rule)| {
        if let Action::Expand(steps) = &mut rule.action {
            steps.iter_mut().for_each(|(step, _)| *step = position[*step]);
        }
        rule
    }));
    ordered
}
