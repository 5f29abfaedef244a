//! Covers a tree with a port's rules.
//!
//! Predicates are C++, so each, short of a plain comparison with a known constant, is assumed
//! to hold and is reported with the rules that depend on it. Otherwise this is
//! HotSpot's selection: the cheapest way to each operand type, bottom-up.

use std::collections::VecDeque;

use rustc_hash::{FxHashMap, FxHashSet};

use super::ideal::{Node, Operands, Rule, commutes, is_constant, is_register, opaque_text};
use super::{Candidate, Condition, Port};
use crate::diagnostic::Diagnostic;
use crate::resolve::Row;
use crate::resolve::scope::{Scope, counted};
use crate::source::{Sources, Span};
use crate::syntax;
use crate::syntax::ast::{AttributeDef, Expr, ExprKind, Pattern, PatternKind};

/// The most ways of matching one pattern that are kept while its repeated operands are compared.
const MAX_WAYS: usize = 16;

struct PricedRule<'a> {
    rule: Rule<'a>,
    is_instruct: bool,
    /// Whether it turns one operand into another, and matches no operator.
    is_chain: bool,
    cost: Option<i64>,
    written_cost: &'a str,
}

impl<'a> PricedRule<'a> {
    fn candidate(&self, sources: &'a Sources, mut way: Way<'a>) -> Candidate<'a> {
        let name = &self.rule.declaration.name;
        way.instructs.pop();
        Candidate {
            name: &name.text,
            location: sources.location(name.span),
            result: self.rule.result,
            total_cost: (!way.has_unknown_cost).then_some(way.cost),
            own_cost: self.written_cost,
            below: way.instructs,
            conditions: way.conditions,
        }
    }
}

/// One way of computing a tree.
#[derive(Clone, Default)]
struct Way<'a> {
    cost: i64,
    has_unknown_cost: bool,
    instructs: Vec<&'a str>,
    conditions: Vec<Condition<'a>>,
}

impl<'a> Way<'a> {
    fn rank(&self) -> (bool, i64, usize, usize) {
        (self.has_unknown_cost, self.cost, self.conditions.len(), self.instructs.len())
    }

    fn and(mut self, other: &Way<'a>) -> Self {
        self.cost = self.cost.saturating_add(other.cost);
        self.has_unknown_cost |= other.has_unknown_cost;
        self.instructs.extend(&other.instructs);
        for condition in &other.conditions {
            if !self.conditions.contains(condition) {
                self.conditions.push(*condition);
            }
        }
        self
    }
}

/// A node of the tree, with the best way to each operand and operand class.
struct Subject<'a> {
    /// The operators that it may be; several for a leaf that leaves its type open.
    operators: Vec<&'a str>,
    /// Its text, to tell whether two subtrees are the same value.
    spelling: String,
    /// The constant, if the tree gives it as an integer.
    value: Option<i64>,
    children: Vec<Subject<'a>>,
    best: FxHashMap<&'a str, Way<'a>>,
}

/// A way of matching part of a pattern, with the subtree that each parameter stands for.
type Partial<'a, 's> = (Way<'a>, Vec<(&'a str, &'s str)>);

pub(super) struct Matcher<'a> {
    scope: Scope<'a>,
    operands: Operands<'a>,
    rules: Vec<PricedRule<'a>>,
    /// Each operator, with a bit for each number of operands that it is used with.
    operators: FxHashMap<&'a str, u8>,
    /// The operand classes that each operand is in.
    classes: FxHashMap<&'a str, Vec<&'a str>>,
}

impl<'a> Matcher<'a> {
    pub fn new(Port { sources, ast, .. }: &'a Port) -> Self {
        let (scope, operands) = (Scope::new(ast), Operands::new(ast));
        let price = |rule: Rule<'a>, keyword: &str, declared: &'a [AttributeDef]| {
            let default = declared.iter().find(|attribute| attribute.name.text == keyword);
            let written = match rule.declaration.attribute(keyword) {
                Some(args) => args.iter().map(|arg: &Expr| arg.span).reduce(|first, last| first.to(last)),
                None => default.map(|attribute| attribute.default.span),
            };
            let value = |span| scope.integer(&syntax::parse_expression(sources, span)?, &Row::default()).ok();
            let names_operand = operands.operands.contains_key(rule.root.name.text.as_str());
            PricedRule {
                rule,
                is_instruct: keyword == "ins_cost",
                is_chain: rule.leaf_type(rule.root).is_some() || names_operand,
                cost: written.map_or(Some(0), value).filter(|&cost| cost >= 0),
                written_cost: written.map_or("0", |span| sources.text(span)),
            }
        };
        let of_operands = ast.operands.iter().flat_map(Rule::of_operand);
        let of_instructs = ast.instructs.iter().flat_map(Rule::of_instruct);
        let rules: Vec<_> = (of_operands.map(|rule| price(rule, "op_cost", &ast.op_attribs)))
            .chain(of_instructs.map(|rule| price(rule, "ins_cost", &ast.ins_attribs)))
            .filter(|priced| !priced.rule.is_short_branch() && !priced.rule.is_disabled())
            .collect();
        let (mut operators, mut classes) = (FxHashMap::<_, u8>::default(), FxHashMap::<_, Vec<_>>::default());
        for PricedRule { rule, .. } in rules.iter().filter(|rule| !rule.is_chain) {
            rule.root.walk(&mut |node| {
                if rule.leaf_type(node).is_none() {
                    *operators.entry(node.name.text.as_str()).or_default() |= 1 << node.children.len().min(7);
                }
            });
        }
        for class in &ast.opclasses {
            for member in &class.members {
                classes.entry(member.name.text.as_str()).or_default().push(class.name.text.as_str());
            }
        }
        Self { scope, operands, rules, operators, classes }
    }

    /// The instructs that match at the root, cheapest first.
    pub fn candidates(&self, sources: &'a Sources, tree: &Pattern) -> Result<Vec<Candidate<'a>>, Box<Diagnostic>> {
        let subject = self.label(tree)?;
        let mut ranked = Vec::new();
        for rule in self.rules.iter().filter(|rule| rule.is_instruct) {
            if let Some(way) = self.apply(rule, &subject).filter(|_| !rule.is_chain || subject.children.is_empty()) {
                ranked.push((way.rank(), rule, way));
            }
        }
        ranked.sort_by_key(|(rank, ..)| (rank.0, rank.1));
        let mut seen = FxHashSet::default();
        ranked.retain(|(_, rule, _)| seen.insert(rule.rule.declaration.name.span));
        Ok(ranked.into_iter().map(|(_, rule, way)| rule.candidate(sources, way)).collect())
    }

    fn label(&self, tree: &Pattern) -> Result<Subject<'a>, Box<Diagnostic>> {
        let mut subject = self.describe(tree)?;
        let mut pending = VecDeque::from_iter(subject.best.keys().copied());
        for rule in self.rules.iter().filter(|rule| !rule.is_chain) {
            if let Some(way) = self.apply(rule, &subject) {
                self.offer(&mut subject, rule.rule.result, way, &mut pending);
            }
        }
        while let Some(improved) = pending.pop_front() {
            for rule in self.rules.iter().filter(|rule| rule.is_chain && source_of_chain(rule.rule) == improved) {
                if let Some(way) = self.apply(rule, &subject) {
                    self.offer(&mut subject, rule.rule.result, way, &mut pending);
                }
            }
        }
        Ok(subject)
    }

    /// Records a way to an operand and its classes, where it is the best so far.
    fn offer(&self, subject: &mut Subject<'a>, operand: &'a str, way: Way<'a>, improved: &mut VecDeque<&'a str>) {
        for &name in std::iter::once(&operand).chain(self.classes.get(operand).into_iter().flatten()) {
            if subject.best.get(name).is_none_or(|best| way.rank() < best.rank()) {
                subject.best.insert(name, way.clone());
                improved.push_back(name);
            }
        }
    }

    /// A node with its children labelled, and what it is said to be.
    fn describe(&self, tree: &Pattern) -> Result<Subject<'a>, Box<Diagnostic>> {
        let leaf = |operators, spelling| Subject {
            operators,
            spelling,
            value: None,
            children: Vec::new(),
            best: Default::default(),
        };
        let node = match &tree.kind {
            PatternKind::Node { head, children } => Node { name: &head.name, children },
            PatternKind::Integer(Expr { kind: ExprKind::Integer(value), .. }) => {
                let operators = if i32::try_from(*value).is_ok() { vec!["ConI", "ConL"] } else { vec!["ConL"] };
                return Ok(Subject { value: Some(*value), ..leaf(operators, value.to_string()) });
            }
            _ => return Err(Diagnostic::error("syntax", tree.span, "expected a name or an integer").into()),
        };
        let name = node.name.text.as_str();
        let mut subject = leaf(Vec::new(), name.to_owned());
        if let Some((&operator, &counts)) = self.operators.get_key_value(name) {
            if counts >> node.children.len().min(7) & 1 == 0 {
                let usual = counted(counts.ilog2() as usize, "operand");
                let message = format!("the rules give `{name}` {usual}, not {}", node.children.len());
                return Err(Diagnostic::error("wrong-arity", node.name.span, message).into());
            }
            subject.operators.push(operator);
            subject.children = node.children.iter().map(|child| self.label(child)).collect::<Result<_, _>>()?;
            subject.children.iter().for_each(|child| subject.spelling += &format!("({})", child.spelling));
        } else if !node.children.is_empty() {
            let error = Diagnostic::error("unknown-name", node.name.span, format!("no rule has the operator `{name}`"));
            return Err(error.suggest(name, self.operators.keys()).into());
        } else {
            self.describe_leaf(name, &mut subject);
        }
        Ok(subject)
    }

    fn describe_leaf(&self, name: &str, subject: &mut Subject<'a>) {
        let members = self.operands.classes.get(name).into_iter().flat_map(|class| &class.members);
        let operand = self.operands.operands.get(name).map(|operand| &operand.name);
        for operand in members.map(|member| &member.name).chain(operand) {
            self.offer(subject, &operand.text, Way::default(), &mut VecDeque::new());
            subject.operators.extend(self.operands.ideal_leaf(&operand.text));
        }
        if subject.best.is_empty() && !is_constant(name) {
            subject.operators.extend(self.operators.keys().filter(|operator| is_register(operator)));
        }
    }

    /// The best way for a rule to match at `subject`.
    fn apply(&self, priced: &PricedRule<'a>, subject: &Subject<'a>) -> Option<Way<'a>> {
        let rule = priced.rule;
        let below = match priced.is_chain {
            true => subject.best.get(source_of_chain(rule))?.clone(),
            false => ways(rule, rule.root, subject).into_iter().map(|(way, _)| way).min_by_key(Way::rank)?,
        };
        let owner = rule.declaration.name.text.as_str();
        let predicate = rule.predicate().and_then(opaque_text);
        let verdict = predicate.zip(subject.value).and_then(|(predicate, value)| self.decide(predicate, value));
        if verdict == Some(false) {
            return None;
        }
        let open_predicate = predicate.filter(|_| verdict.is_none());
        let own = Way {
            cost: priced.cost.unwrap_or(0),
            has_unknown_cost: priced.cost.is_none(),
            instructs: Vec::new(),
            conditions: Vec::from_iter(open_predicate.map(|predicate| Condition { owner, predicate })),
        };
        let mut way = own.and(&below);
        way.instructs.extend(priced.is_instruct.then_some(owner));
        Some(way)
    }

    /// Whether a predicate holds of a constant, if it does nothing but compare the constant with numbers.
    fn decide(&self, predicate: &str, value: i64) -> Option<bool> {
        // In C++ a hexadecimal literal may be unsigned, and arithmetic may wrap at 32 bits.
        let comparisons = predicate.replace("n->get_int()", "@").replace("n->get_long()", "@");
        if !comparisons.chars().all(|c| c.is_ascii_digit() || c.is_whitespace() || "@L()<=>!&|-".contains(c))
            || comparisons.contains("<<")
        {
            return None;
        }
        let mut sources = Sources::new();
        let text = comparisons.replace('L', "").replace('@', &format!("({value})"));
        let whole = 0..text.len();
        let span = Span::new(sources.add("predicate", text), whole);
        Some(self.scope.integer(&syntax::parse_expression(&sources, span)?, &Row::default()).ok()? != 0)
    }
}

fn source_of_chain(rule: Rule<'_>) -> &str {
    rule.leaf_type(rule.root).unwrap_or(&rule.root.name.text)
}

fn ways<'a, 's>(rule: Rule<'a>, pattern: Node<'a>, subject: &'s Subject<'a>) -> Vec<Partial<'a, 's>> {
    let name = pattern.name.text.as_str();
    if let Some(operand) = rule.leaf_type(pattern) {
        let bound = |way: &Way<'a>| (way.clone(), vec![(name, subject.spelling.as_str())]);
        return subject.best.get(operand).map(bound).into_iter().collect();
    }
    if !subject.operators.contains(&name) || subject.children.len() != pattern.children.len() {
        return Vec::new();
    }
    let mut found = in_order(rule, pattern, subject.children.iter());
    if commutes(pattern) {
        found.extend(in_order(rule, pattern, subject.children.iter().rev()));
    }
    found.sort_by_key(|(way, _)| way.rank());
    found.truncate(MAX_WAYS);
    found
}

fn in_order<'a: 's, 's>(
    rule: Rule<'a>,
    pattern: Node<'a>,
    subjects: impl Iterator<Item = &'s Subject<'a>>,
) -> Vec<Partial<'a, 's>> {
    pattern.children().zip(subjects).fold(vec![Partial::default()], |so_far, (child, subject)| {
        let next = ways(rule, child, subject);
        let pairs = so_far.iter().flat_map(|left| next.iter().map(move |right| (left, right)));
        let agree = |(left, right): &(&Partial, &Partial)| {
            left.1.iter().all(|(name, value)| right.1.iter().all(|(other, its)| name != other || value == its))
        };
        pairs
            .filter(agree)
            .map(|(left, right)| (left.0.clone().and(&right.0), [&*left.1, &*right.1].concat()))
            .collect()
    })
}
