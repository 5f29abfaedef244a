//! Why a rule won, and why the others did not.

use crate::attempt::{Attempt, leaves};
use crate::ir::{Fold, Ir};
use crate::label::{Edge, Forest, Tree};
use crate::matcher::{Matcher, add_costs};
use crate::reduce::NoRule;
use crate::tables::*;
use std::fmt;

/// What became of a rule at a node.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// It is part of the cheapest cover, at this cost with its operands.
    Chosen(u32),
    /// It matches, at this cost with its operands.
    Matches(u32),
    /// It matches, but the CPU lacks it, for this reason.
    Unavailable(String),
    /// It does not match, for this reason.
    Fails(String),
}

/// A rule that could give a node.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rival {
    /// The rule.
    pub rule: RuleId,
    /// Its name and pattern.
    pub text: String,
    /// Its file and line.
    pub position: String,
    /// What became of it.
    pub verdict: Verdict,
}

/// The contest at one node.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Contest {
    /// The node.
    pub node: NodeId,
    /// Its operator and types.
    pub signature: String,
    /// The rules for what its user takes it as: the chosen first, then by cost, then those that do not apply.
    pub rivals: Vec<Rival>,
}

/// The contests behind a cover, the root's first.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Explanation {
    /// The cost of the cover, if there is one.
    pub cost: Option<u32>,
    /// One for each node at which a rule of the cover starts.
    pub contests: Vec<Contest>,
}

impl fmt::Display for Explanation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.cost {
            Some(cost) => writeln!(f, "total cost {cost}")?,
            None => writeln!(f, "no rule covers this tree")?,
        }
        for contest in &self.contests {
            writeln!(f, "\n{}", contest.signature)?;
            if contest.rivals.is_empty() {
                writeln!(f, "  no rule has this operator and type")?;
            }
            for Rival { text, position, verdict, .. } in &contest.rivals {
                match verdict {
                    Verdict::Chosen(cost) => writeln!(f, "  wins {cost:>5}  {text}  {position}")?,
                    Verdict::Matches(cost) => writeln!(f, "  loses {cost:>4}  {text}  {position}")?,
                    Verdict::Unavailable(why) | Verdict::Fails(why) => {
                        writeln!(f, "  no          {text}  {position}: {why}")?;
                    }
                }
            }
        }
        Ok(())
    }
}

impl Matcher<'_> {
    /// Labels `node` and says, at each node of its cover, what every rival costs or why it does not apply.
    pub fn explain(&self, ir: &impl Ir, node: NodeId) -> Explanation {
        let mut forest = Forest::default();
        forest.label(self, ir, node);
        let root = &forest.trees[node.index()];
        let (cost, mut work) = (root.cost(), vec![(root, 0)]);
        if cost.is_none() {
            work.insert(0, (forest.culprit(root), 0));
        }
        let (mut contests, mut seen) = (Vec::new(), std::collections::HashSet::new());
        while let Some((tree, slot)) = work.pop() {
            if seen.insert((tree.id, slot)) {
                contests.push(Judge { matcher: *self, forest: &forest }.contest(tree, slot, &mut work));
            }
        }
        Explanation { cost, contests }
    }
}

struct Judge<'a> {
    matcher: Matcher<'a>,
    forest: &'a Forest,
}

impl<'a> Judge<'a> {
    /// The contest for one slot of a node. The operands of the winner are added to `work`.
    fn contest(&self, tree: &Tree, goal: u8, work: &mut Vec<(&'a Tree, u8)>) -> Contest {
        let (tables, forest) = (self.matcher.tables, self.forest);
        let mut chosen = Vec::new();
        let label = forest.memo.labels[tree.labelling.labels as usize + usize::from(goal)];
        let mut next = if goal == 0 { tree.labelling.cover } else { label.cover };
        while let Some(cover) = forest.covers.get(next) {
            chosen.push(cover.rule);
            let pattern = tables.pattern_of(cover.rule);
            if let [Pattern::Operand(from, _)] = pattern {
                next = if tables.operand(*from).slot == 0 { tree.labelling.cover } else { cover.leaves[0] };
                continue;
            }
            let mut attempt = Attempt::default();
            forest.try_pattern(tables, tree, pattern, cover.swaps, &mut attempt);
            let first = work.len();
            for (element, operand, _) in leaves(tables, pattern) {
                work.extend(forest.choose(&attempt.edges[element], operand.slot).tree.map(|leaf| (leaf, operand.slot)));
            }
            work[first..].reverse();
            break;
        }

        let contested = |rule: RuleId| {
            let slot = tables.rule(rule).slot;
            slot == goal || chosen.iter().any(|&winner| tables.rule(winner).slot == slot)
        };
        let direct = tables.candidates_for(tree.op, tree.ty).iter().map(|rule| (rule.0, self.direct(tree, rule.0)));
        let chains = tables.chains_for(tree.ty).iter().filter_map(|&rule| Some((rule.0, self.chain(tree, rule)?)));
        let mut rivals: Vec<_> = (direct.chain(chains).filter(|&(rule, _)| contested(rule)))
            .map(|(rule, outcome)| {
                let verdict = match outcome {
                    Ok(cost) if chosen.contains(&rule) => Verdict::Chosen(cost),
                    Ok(cost) if tables.available(rule, self.matcher.cpu) => Verdict::Matches(cost),
                    Ok(_) => Verdict::Unavailable(self.lack(rule)),
                    Err(why) => Verdict::Fails(why),
                };
                let (file, line) = tables.rule_position(rule);
                let text = format!("{} {}", tables.rule_name(rule), tables.pattern_text(rule));
                Rival { rule, text, position: format!("{file}:{line}"), verdict }
            })
            .collect();
        rivals.sort_by_key(|rival| match rival.verdict {
            Verdict::Chosen(cost) => (0, !cost),
            Verdict::Matches(cost) => (1, cost),
            Verdict::Unavailable(_) => (2, 0),
            Verdict::Fails(_) => (3, 0),
        });
        Contest { node: tree.id, signature: forest.signature(tables, tree), rivals }
    }

    /// A rule's least cost at a node, or the reason of the attempt that got furthest.
    fn direct(&self, tree: &Tree, id: RuleId) -> Result<u32, String> {
        let (tables, forest) = (self.matcher.tables, self.forest);
        let rule = tables.rule(id);
        let (mut best, mut furthest) = (None::<u32>, None::<(usize, String)>);
        let (mut next, mut attempt) = (Some(0), Attempt::default());
        while let Some(swaps) = next {
            let fits = forest.try_pattern(tables, tree, tables.pattern_of(id), swaps, &mut attempt);
            let failure = if let Some(element) = attempt.differs.map(usize::from).or((!fits).then_some(attempt.cursor))
            {
                Some((element, self.misfit(tree, tables.pattern_of(id)[element], &attempt)))
            } else if !forest.holds(tables, tree, rule, &attempt) {
                Some((MAX_PATTERN, refusal(tables, rule, attempt.value.unwrap_or(tree.imm))))
            } else {
                best = Some(add_costs(rule.cost, attempt.cost).min(best.unwrap_or(u32::MAX)));
                None
            };
            if failure.as_ref().map(|failure| failure.0) > furthest.as_ref().map(|furthest| furthest.0) {
                furthest = failure;
            }
            next = attempt.next_swaps();
        }
        best.ok_or_else(|| furthest.unwrap_or_default().1)
    }

    /// The same for a chain rule, unless the node is not its operand.
    fn chain(&self, tree: &Tree, Candidate(id, from, ..): Candidate) -> Option<Result<u32, String>> {
        let (tables, labels) = (self.matcher.tables, &self.forest.memo.labels[tree.labelling.labels as usize..]);
        let (rule, source) = (tables.rule(id), labels[usize::from(from)]);
        source.exists().then(|| match self.forest.chain_passes(tables, tree, rule, labels) {
            true => Ok(add_costs(rule.cost, add_costs(tree.least, source.cost))),
            false => Err(refusal(tables, rule, tree.imm)),
        })
    }

    fn misfit(&self, root: &Tree, expected: Pattern, attempt: &Attempt) -> String {
        let tables = self.matcher.tables;
        let expected = match expected {
            Pattern::Same(_) => return "its repeated operand is not one node".to_owned(),
            Pattern::Constant(_, _, value) if attempt.cursor == 0 => return format!("{} is not {value}", root.imm),
            Pattern::Constant(_, _, value) => value.to_string(),
            Pattern::Op(op, ty) => format!("{}<{}>", tables.operators[op.index()].name, tables.types[ty.index()].name),
            Pattern::Operand(operand, _) => tables.operand(operand).name.to_owned(),
        };
        let edge = &attempt.edges[attempt.cursor];
        let ty = tables.types[edge.ty.index()].name;
        let found = match self.forest.folded(edge).map(|tree| (tables.operators[tree.op.index()].name, tree)) {
            Some((name, tree)) if tree.arity == 0 => format!("{name}<{ty}> {}", tree.imm),
            Some((name, _)) => format!("{name}<{ty}>"),
            None => format!("a register of {ty}"),
        };
        format!("needs {expected}, found {found}")
    }

    /// Why the CPU does not have a rule.
    fn lack(&self, id: RuleId) -> String {
        let Matcher { tables, cpu } = self.matcher;
        let names = |bits: u128| {
            let present = tables.features.iter().enumerate().filter(|(bit, _)| bits >> bit & 1 != 0);
            present.map(|(_, name)| *name).collect::<Vec<_>>().join(" and ")
        };
        let unmet = |needs: u16| {
            let needs = tables.needs[usize::from(needs)];
            match needs.required.0 & !cpu.0 {
                0 => format!("a CPU without {}", names(needs.forbidden.0 & cpu.0)),
                missing => names(missing),
            }
        };
        let rule = tables.rule(id);
        match rule.action {
            _ if !tables.needs[usize::from(rule.needs)].met_by(cpu) => format!("needs {}", unmet(rule.needs)),
            Action::Emit(forms) => {
                let each: Vec<_> = forms.of(tables.forms).iter().map(|form| unmet(form.needs)).collect();
                format!("needs {}", each.join(", or "))
            }
            Action::Expand(steps) => {
                let step = steps.of(tables.steps).iter().find(|step| !tables.available(step.0, cpu));
                step.map_or_default(|step| format!("{} {}", tables.rule_name(step.0), self.lack(step.0)))
            }
            Action::Operand | Action::Address(_) => String::new(),
        }
    }
}

fn refusal(tables: &Tables<'_>, rule: &Rule, value: i64) -> String {
    match rule.test {
        Test::Range(at) => {
            format!("{value} is not from {} to {}", tables.values[at as usize], tables.values[at as usize + 1])
        }
        Test::OneOf(values) => format!("{value} is not one of {:?}", values.of(tables.values)),
        Test::None | Test::Rust(_) => "its predicate is false".to_owned(),
    }
}

impl Tables<'_> {
    /// A rule's pattern as text, such as `(Add gpr<i32> imm8<i32>)`.
    pub fn pattern_text(&self, id: RuleId) -> String {
        let mut text = String::new();
        // The number of operands that each open operator still lacks.
        let mut open: Vec<u8> = Vec::new();
        for element in self.pattern_of(id) {
            if let Some(lacking) = open.last_mut() {
                *lacking -= 1;
                text.push(' ');
            }
            match *element {
                Pattern::Op(op, _) => {
                    text.extend(["(", self.operators[op.index()].name]);
                    open.push(self.operators[op.index()].arity);
                }
                Pattern::Constant(_, _, value) => text += &value.to_string(),
                Pattern::Operand(operand, _) => text += self.operand(operand).name,
                Pattern::Same(param) => text += self.operand(self.params_of(id)[usize::from(param)].0).name,
            }
            while open.pop_if(|lacking| *lacking == 0).is_some() {
                text.push(')');
            }
        }
        text
    }
}

impl Forest {
    fn operands(&self, tree: &Tree) -> impl Iterator<Item = Edge> {
        (0..tree.arity).map(|position| self.edge(tree, position))
    }

    fn signature(&self, tables: &Tables<'_>, tree: &Tree) -> String {
        let operands: Vec<_> = self.operands(tree).map(|edge| tables.types[edge.ty.index()].name).collect();
        let (op, ty) = (tables.operators[tree.op.index()].name, tables.types[tree.ty.index()].name);
        format!("{op}({}) -> {ty}", operands.join(", "))
    }

    /// The innermost node that fits no register, among `tree` and the operands that it owns.
    fn culprit<'a>(&'a self, mut tree: &'a Tree) -> &'a Tree {
        let lacks_rule =
            |edge: Edge| self.folded(&edge).filter(|operand| edge.fold == Fold::Owned && operand.cost().is_none());
        while let Some(operand) = self.operands(tree).find_map(lacks_rule) {
            tree = operand;
        }
        tree
    }

    #[cold]
    pub(crate) fn blame(&self, tables: &Tables<'_>, tree: &Tree) -> NoRule {
        let culprit = self.culprit(tree);
        NoRule { node: culprit.id, signature: self.signature(tables, culprit) }
    }
}
