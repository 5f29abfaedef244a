//! Instructs. Each member of a family becomes a rule for every variant, `match` and choice of operands.

use std::ops::Range;

use adlc_runtime::MAX_PARAMS;

use super::Resolver;
use super::family::Row;
use super::members::{Member, Members};
use super::pattern::{Leaf, PatternReader, Typed};
use super::roles::Roles;
use super::scope::{Reported, Resolved, Scope, all, find};
use crate::diagnostic::Diagnostic;
use crate::model::{Action, Dropped, Param, Rule, Test};
use crate::source::Span;
use crate::syntax::ast::{self, Clause, ClauseKind, Declaration, Name, PatternKind};

/// The cost of an instruct that states none.
pub const DEFAULT_COST: u32 = 100;
/// The most combinations of the operands in the classes of one instruct.
pub const MAX_FORKS: usize = 1024;
/// The most `match` clauses of an instruct, times those of its variant.
pub const MAX_MATCHES: usize = 256;

const CLAUSES: [&str; 10] =
    ["match", "predicate", "effect", "ins_cost", "ins_encode", "expand", "ins_variants", "ins_pipe", "format", "where"];
const VARIANT_CLAUSES: [&str; 7] = ["match", "predicate", "effect", "ins_cost", "ins_encode", "ins_pipe", "where"];

/// Each member resolves to the first of its rules and the one after its last.
pub(super) type Instructs<'a> = Members<'a, &'a Declaration, (usize, usize)>;
type Instruct<'a> = Member<'a, &'a Declaration, (usize, usize)>;

pub(super) fn declare<'a>(scope: &Scope<'a>) -> Instructs<'a> {
    let mut members = Members::new("instruct");
    for instruct in &scope.ast.instructs {
        members.add(scope, &instruct.name, scope.rows_of(instruct), instruct, true);
    }
    members
}

/// A member of an instruct, alone or with one of its variants.
pub(super) struct Shape<'s, 'a> {
    pub name: String,
    pub instruct: &'a Declaration,
    /// The variant, and where the instruct names it.
    pub variant: Option<(&'a Declaration, Span)>,
    pub row: &'s Row<'a>,
    pub params: Vec<&'a ast::Param>,
    pub leaves: Vec<Leaf<'a>>,
    /// The operands that each parameter may stand for.
    choices: Vec<Resolved<Vec<usize>>>,
}

impl<'a> Shape<'_, 'a> {
    /// The instruct's clauses, then the variant's.
    pub fn clauses(&self) -> impl Iterator<Item = &'a Clause> + use<'a> {
        self.instruct.clauses.iter().chain(self.variant.into_iter().flat_map(|(variant, _)| &variant.clauses))
    }
}

/// One rule before it has its instructions.
pub(super) struct Fork<'f, 's, 'a> {
    pub shape: &'f Shape<'s, 'a>,
    pub roles: &'f Roles,
    pub params: Vec<Param>,
}

/// Why a fork has no instructions. It is an error only if no other fork has any.
pub(super) struct Lack {
    pub code: &'static str,
    pub span: Span,
    pub reason: String,
    pub help: Option<String>,
}

impl Lack {
    pub fn error(&self, name: &str) -> Diagnostic {
        let error = Diagnostic::error(self.code, self.span, &self.reason).note(format!("in `{name}`"));
        Diagnostic { help: self.help.clone(), ..error }
    }
}

impl<'a> Resolver<'_, 'a> {
    pub(super) fn reader<'r>(&'r self, row: &'r Row<'a>, leaves: &'r [Leaf<'r>]) -> PatternReader<'r, 'a> {
        PatternReader { scope: self.scope, ir: self.ir, row, leaves }
    }

    /// The rules of one member of an instruct, which is used at `span`.
    pub(super) fn instruct_member(&mut self, index: usize, span: Span) -> Resolved<Range<usize>> {
        let (names, scope) = (self.instruct_names, self.scope);
        let (start, end) = names.resolve(scope, index, span, |member| {
            let rules = self.instruct(member)?;
            let start = self.rules.len();
            self.rules.extend(rules);
            Ok((start, self.rules.len()))
        })?;
        Ok(start..end)
    }

    fn instruct(&mut self, member: &Instruct<'a>) -> Resolved<Vec<Rule>> {
        let (scope, instruct) = (self.scope, member.declaration);
        let variants = scope.list(&instruct.clauses, "ins_variants")?.unwrap_or_default();
        let variants = all(variants.iter().map(|name| Ok((self.variant(name, &member.row)?, name.span))));
        // A misspelt clause would also be reported as a missing one.
        self.instruct_attributes.known_clauses(scope, "an instruct", &instruct.clauses, &CLAUSES)?;
        let mut rules = Vec::new();
        if let Some(lack) = self.shape(member, None, &mut rules)? {
            return Err(scope.report(lack.error(&member.name)));
        }
        for (variant, span) in variants? {
            if scope.passes(&scope.filters(variant)?, &member.row)? {
                let lack = self.shape(member, Some((variant, span)), &mut rules)?;
                self.note_outcome(member.span, span, lack.as_ref().map(|lack| (lack, member.name.as_str())));
            }
        }
        Ok(rules)
    }

    fn variant(&self, name: &ast::Expr, row: &Row<'_>) -> Resolved<&'a Declaration> {
        let (scope, text) = (self.scope, self.scope.word(name, row)?);
        let Some(&variant) = self.variants.get(text.as_ref()) else {
            return Err(scope.unknown("variant", &text, name.span, self.variants.keys()));
        };
        scope.mark_used(variant.name.span);
        scope.known_clauses("a variant", &variant.clauses, &VARIANT_CLAUSES)?;
        if let Some(table) = variant.family.first() {
            return scope.error(
                "invalid-clause",
                table.span,
                "a variant has no tables: it sees its instruct's columns",
            );
        }
        Ok(variant)
    }

    /// Adds the rules of one shape. If there are none, tells why.
    fn shape(
        &mut self,
        member: &Instruct<'a>,
        variant: Option<(&'a Declaration, Span)>,
        rules: &mut Vec<Rule>,
    ) -> Resolved<Option<Lack>> {
        let (scope, instruct, row) = (self.scope, member.declaration, &member.row);
        let own_params = variant.iter().flat_map(|(variant, _)| &variant.params);
        let params: Vec<_> = instruct.params.iter().chain(own_params).collect();
        self.check_params(params.iter().copied(), member.span)?;
        let choices: Vec<_> = params.iter().map(|param| self.choices_at(&param.ty, row)).collect();
        let leaves = params.iter().zip(&choices);
        let leaves =
            leaves.map(|(param, choices)| self.leaf(&param.name.text, choices.as_deref().map_err(|e| *e))).collect();
        let name =
            variant.map_or_else(|| member.name.clone(), |(variant, _)| format!("{}.{}", member.name, variant.name));
        let shape = Shape { name, instruct, variant, row, params, leaves, choices };

        let (matches, guard) = (self.matches(&shape), self.guard(shape.clauses(), row));
        let (cost, pipe) = (self.shape_cost(&shape), self.pipe(&shape));
        let choices = all(shape.choices.iter().map(|choices| choices.as_deref().map_err(|reported| *reported)))?;
        let (matches, guard) = (matches?, guard?);
        let test = self.test(&guard, Test::None, &shape.leaves, row)?;
        let forks = choices.iter().fold(1, |forks: usize, choices| forks.saturating_mul(choices.len()));
        scope.at_most(forks, MAX_FORKS, "combinations of operands in one instruct", member.span)?;
        let count = matches.len() * forks * guard.choices.len();
        self.spend_rules(instruct, count)?;
        variant.map_or(Ok(()), |(variant, _)| scope.spend_text(variant.span, count))?;

        let (before, mut first_lack) = (rules.len(), None);
        for (roles, fork) in matches.iter().flat_map(|roles| (0..forks).map(move |fork| (roles, fork))) {
            let mut fork = Fork { shape: &shape, roles, params: roles.params(&shape, &combination(&choices, fork)) };
            self.check_roles(&fork)?;
            let (action, own_cost) = match self.action(&mut fork)? {
                Ok(action) => action,
                Err(lack) => {
                    first_lack.get_or_insert(lack);
                    continue;
                }
            };
            let pipe = pipe?;
            self.check_pipe(&shape, pipe, &action)?;
            let (stated, extra) = cost?;
            let rule = Rule {
                name: shape.name.clone(),
                span: member.span,
                result: roles.result.map(|result| fork.params[result].operand),
                params: fork.params,
                pattern: roles.pattern.clone(),
                cost: stated.unwrap_or(own_cost) + extra,
                needs: guard.choices[0],
                test: test.clone(),
                action,
                pipe,
            };
            let others: Vec<_> = guard.choices[1..].iter().map(|&needs| Rule { needs, ..rule.clone() }).collect();
            rules.push(rule);
            rules.extend(others);
        }
        Ok(first_lack.filter(|_| rules.len() == before))
    }

    /// What a fork does, and its cost if it states none.
    fn action(&mut self, fork: &mut Fork<'_, '_, 'a>) -> Resolved<Result<(Action, u32), Lack>> {
        let (scope, instruct) = (self.scope, fork.shape.instruct);
        let (encode, expand) = (find(&instruct.clauses, "ins_encode"), find(&instruct.clauses, "expand"));
        match (encode.map(|clause| &clause.kind), expand.map(|clause| &clause.kind)) {
            (Some(ClauseKind::Encode(alternatives)), None) => {
                Ok(self.forms(fork, alternatives)?.map(|forms| (Action::Emit(forms), DEFAULT_COST)))
            }
            (None, Some(ClauseKind::Expand(steps))) if fork.shape.variant.is_none() => self.expansion(fork, steps),
            _ => match (encode, expand) {
                (None, None) => {
                    let message = format!("the instruct `{}` has no `ins_encode` or `expand`", instruct.name);
                    scope.error("missing-clause", instruct.name.span, message)
                }
                (Some(encode), None) => {
                    let error =
                        Diagnostic::error("invalid-clause", encode.keyword.span, "expected a list of instructions");
                    Err(scope.report(error.help("write `ins_encode(first(a, b), second(a));`, or use `expand`")))
                }
                (_, Some(expand)) => scope.error(
                    "invalid-clause",
                    expand.keyword.span,
                    "an `expand` goes with no `ins_encode` or variant",
                ),
            },
        }
    }

    /// Each `match`, typed, with what it makes of the parameters. An instruct without one has an empty pattern.
    fn matches(&self, shape: &Shape<'_, 'a>) -> Resolved<Vec<Roles>> {
        if shape.instruct.patterns().next().is_none() {
            return Ok(vec![self.roles(shape, None, None)?]);
        }
        let wrappers: Vec<_> = shape.variant.iter().flat_map(|(variant, _)| variant.patterns().map(Some)).collect();
        let wrappers = if wrappers.is_empty() { &[None][..] } else { &wrappers };
        let count = shape.instruct.patterns().count() * wrappers.len();
        self.scope.at_most(count, MAX_MATCHES, "patterns in one instruct", shape.instruct.name.span)?;
        let pairs = shape.instruct.patterns().flat_map(|tree| wrappers.iter().map(move |wrapper| (tree, *wrapper)));
        all(pairs.map(|(tree, wrapper)| {
            let (result, typed) = self.typed_match(shape, tree, wrapper)?;
            self.roles(shape, result, Some((typed, wrapper.unwrap_or(tree).span)))
        }))
    }

    fn typed_match(
        &self,
        shape: &Shape<'_, 'a>,
        tree: &ast::Pattern,
        wrapper: Option<&ast::Pattern>,
    ) -> Resolved<(Option<usize>, Typed)> {
        let (scope, reader) = (self.scope, self.reader(shape.row, &shape.leaves));
        let (result, tree) = match &tree.kind {
            PatternKind::Node { head, children } if head.name.text == "Set" => match children.as_slice() {
                [target @ ast::Pattern { kind: PatternKind::Node { head, children }, .. }, value]
                    if children.is_empty() =>
                {
                    let names = shape.leaves.iter().map(|leaf| leaf.name);
                    let unknown = || scope.unknown("operand", &head.name.text, head.span, names);
                    (reader.leaf(target).and_then(|leaf| leaf.ok_or_else(unknown)).map(Some), value)
                }
                _ => return scope.error("wrong-arity", tree.span, "`Set` takes the result's name and one tree"),
            },
            _ => (Ok(None), tree),
        };
        let root = result.and_then(|result| result.map_or(Ok(None), |result| shape.leaves[result].ty));
        let typed = reader.read(wrapper.unwrap_or(tree), wrapper.map(|_| tree), root)?;
        let result = result?;
        let ty = &self.ir.types[typed.types[0]];
        if result.is_none() && ty.bits != 0 {
            let error = Diagnostic::error("type-mismatch", tree.span, format!("this `{}` has nowhere to go", ty.name));
            return Err(scope.report(error.help("name the result, as in `match(Set dst (...))`")));
        }
        Ok((result, typed))
    }

    /// The cost that the instruct states, and what its variant adds.
    fn shape_cost(&self, shape: &Shape<'_, 'a>) -> Resolved<(Option<u32>, u32)> {
        let expands = find(&shape.instruct.clauses, "expand").is_some();
        let default = self.instruct_attributes.default("ins_cost").filter(|_| !expands);
        let extra =
            shape.variant.map_or(Ok(None), |(variant, _)| self.cost(&variant.clauses, "ins_cost", None, shape.row));
        Ok((self.cost(&shape.instruct.clauses, "ins_cost", default, shape.row)?, extra?.unwrap_or(0)))
    }

    fn pipe(&self, shape: &Shape<'_, 'a>) -> Resolved<Option<u16>> {
        let scope = self.scope;
        let own = shape.variant.map_or(Ok(None), |(variant, _)| scope.argument(&variant.clauses, "ins_pipe"))?;
        let Some(class) = own.or(scope.argument(&shape.instruct.clauses, "ins_pipe")?) else { return Ok(None) };
        let name = match scope.value(class, shape.row)? {
            super::family::Value::Word(name) => name,
            _ => return scope.error("invalid-expression", class.span, "expected the name of a pipe class"),
        };
        let id = self.pipelines.find(scope, &name, class.span)?;
        scope.mark_used(self.pipelines.classes[id.index()].span);
        Ok(Some(id.0))
    }

    /// Where there are pipe classes at all, every instruction must be in one.
    fn check_pipe(&self, shape: &Shape<'_, 'a>, pipe: Option<u16>, action: &Action) -> Resolved<()> {
        let emits = matches!(action, Action::Emit(forms) if forms.iter().any(|form| form.instructions > 0));
        if pipe.is_some() || !emits || self.pipelines.classes.is_empty() {
            return Ok(());
        }
        let Name { text, span } = &shape.instruct.name;
        let error = Diagnostic::error("missing-pipe-class", *span, format!("the instruct `{text}` has no pipe class"));
        Err(self.scope.report(error.help("add `ins_pipe(class);`, so that the scheduler knows its latency")))
    }

    pub(super) fn check_params<'p>(&self, params: impl Iterator<Item = &'p ast::Param>, span: Span) -> Resolved<()> {
        let mut names: Vec<&Name> = Vec::new();
        for param in params {
            // One is kept for a result that is also an input.
            self.scope.at_most(names.len() + 1, MAX_PARAMS - 1, "operands in one rule", span)?;
            if let Some(first) = names.iter().find(|name| name.text == param.name.text) {
                return Err(self.scope.duplicate("parameter", &first.text, param.name.span, first.span));
            }
            names.push(&param.name);
        }
        Ok(())
    }

    /// Records that a fork was left out.
    pub(super) fn drop_fork(&mut self, fork: &Fork<'_, '_, 'a>, lack: &Lack) {
        self.dropped.push(Dropped {
            name: fork.shape.name.clone(),
            operands: fork.params.iter().map(|param| param.operand).collect(),
            reason: lack.reason.clone(),
            span: fork.shape.instruct.name.span,
        });
    }

    pub(super) fn unbound(&self, name: &Name, pattern: Span) -> Reported {
        let error = Diagnostic::error("unbound-operand", name.span, format!("the operand `{name}` gets no value"));
        let error = if pattern == name.span { error } else { error.label(pattern, "it is not in this pattern") };
        self.scope.report(error)
    }
}

/// The combination of this number, the last choice varying fastest.
fn combination(choices: &[&[usize]], mut number: usize) -> Vec<usize> {
    let mut chosen = vec![0; choices.len()];
    for (chosen, choices) in chosen.iter_mut().zip(choices).rev() {
        *chosen = choices[number % choices.len()];
        number /= choices.len();
    }
    chosen
}
