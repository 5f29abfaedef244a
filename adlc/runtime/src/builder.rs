//! Lays rules out as [`Tables`], at build time: shares equal rows, numbers the slots and makes the index.

use crate::tables::*;
use std::collections::{HashMap, HashSet};
use std::fmt;
use std::hash::Hash;
use std::ops::Range;

/// A rule before layout. See [`Rule`] for the meaning of the fields.
#[derive(Clone, Debug, Default)]
pub struct RuleSpec {
    /// Its name, with family arguments.
    pub name: String,
    /// Its row of [`TableBuilder::files`].
    pub file: u16,
    /// Its line.
    pub line: u32,
    /// The operand that it produces, or none for a statement.
    pub result: Option<OperandId>,
    /// Its parameters, then the locals of its `expand`.
    pub params: Vec<Param>,
    /// Its pattern in preorder. A second [`Pattern::Operand`] for a parameter becomes [`Pattern::Same`].
    pub pattern: Vec<Pattern>,
    /// Its `ins_cost` or `op_cost`.
    pub cost: u32,
    /// The feature test of its `predicate`.
    pub needs: Needs,
    /// A further test.
    pub test: TestSpec,
    /// What reducing by it gives.
    pub action: ActionSpec,
    /// Its pipe class.
    pub pipe: PipeId,
}

/// A [`Test`] before layout.
#[derive(Clone, Debug, Default)]
pub enum TestSpec {
    /// There is none.
    #[default]
    None,
    /// The least and the greatest value.
    Range(i64, i64),
    /// The values.
    OneOf(Vec<i64>),
    /// A row of [`Tables::predicates`].
    Rust(u32),
}

/// An [`Action`] before layout.
#[derive(Clone, Debug, Default)]
pub enum ActionSpec {
    /// The alternatives, best first.
    Emit(Vec<FormSpec>),
    /// Rules with their arguments. They may be added later, and must not lead back to this one.
    Expand(Vec<(RuleId, Vec<Argument>)>),
    /// See [`Action::Operand`].
    #[default]
    Operand,
    /// Base, index, log2 of the scale, and displacement.
    Address([Part; 4]),
}

/// A [`Form`] before layout.
#[derive(Clone, Debug, Default)]
pub struct FormSpec {
    /// The condition on the CPU.
    pub needs: Needs,
    /// A number for the target's encoder.
    pub encoding: u32,
    /// One for each parameter. Those that are missing ask for nothing.
    pub constraints: Vec<Constraint>,
    /// The registers that it destroys, other than its parameters and the flags.
    pub clobbers: Vec<RegisterId>,
    /// Whether it changes the flags.
    pub writes_flags: bool,
    /// The number of machine instructions.
    pub instructions: u8,
}

/// A description has more of something than the tables hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LimitError {
    /// What there are too many of.
    pub what: &'static str,
    /// How many there may be.
    pub limit: usize,
}

impl fmt::Display for LimitError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "more than {} {}", self.limit, self.what)
    }
}

impl std::error::Error for LimitError {}

fn at_most(count: usize, limit: usize, what: &'static str) -> Result<(), LimitError> {
    if count <= limit { Ok(()) } else { Err(LimitError { what, limit }) }
}

/// An array in which equal runs of rows are stored once.
#[derive(Clone, Debug)]
struct Shared<T> {
    rows: Vec<T>,
    seen: HashMap<Vec<T>, Span>,
}

impl<T> Default for Shared<T> {
    fn default() -> Self {
        Self { rows: Vec::new(), seen: HashMap::new() }
    }
}

impl<T: Clone + Eq + Hash> Shared<T> {
    fn add(&mut self, run: &[T]) -> Span {
        if run.is_empty() {
            return Span::default();
        }
        if let Some(&span) = self.seen.get(run) {
            return span;
        }
        let span = Span(self.rows.len() as u32, run.len() as u32);
        self.rows.extend_from_slice(run);
        self.seen.insert(run.to_vec(), span);
        span
    }

    fn add_one(&mut self, row: T, what: &'static str) -> Result<u16, LimitError> {
        u16::try_from(self.add(&[row]).0).map_err(|_| LimitError { what, limit: 1 << 16 })
    }
}

/// Collects a description. Fill the public fields first, then add operands, then rules.
#[derive(Clone, Debug, Default)]
pub struct TableBuilder<'a> {
    /// See [`Tables::types`].
    pub types: Vec<TypeInfo<'a>>,
    /// See [`Tables::operators`].
    pub operators: Vec<Operator<'a>>,
    /// See [`Tables::registers`].
    pub registers: Vec<Register<'a>>,
    /// See [`Tables::features`].
    pub features: Vec<&'a str>,
    /// See [`Tables::files`].
    pub files: Vec<&'a str>,
    /// See [`Tables::predicates`].
    pub predicates: Vec<Predicate>,
    classes: Vec<RegisterClass<'a>>,
    operands: Vec<Operand<'a>>,
    text: String,
    names: HashMap<String, Span>,
    rules: Vec<Rule>,
    forms: Vec<Form>,
    patterns: Shared<Pattern>,
    params: Shared<Param>,
    constraints: Shared<Constraint>,
    needs: Shared<Needs>,
    register_lists: Shared<RegisterId>,
    addresses: Shared<[Part; 4]>,
    steps: Shared<Step>,
    arguments: Shared<Argument>,
    values: Shared<i64>,
    candidates: Vec<Candidate>,
    index: Vec<u32>,
    slot_counts: Vec<u8>,
}

impl<'a> TableBuilder<'a> {
    /// Adds a register class. Ids count up from 0.
    pub fn class(&mut self, name: &'a str, registers: &[RegisterId]) -> ClassId {
        self.classes.push(RegisterClass { name, registers: self.register_lists.add(registers) });
        ClassId(self.classes.len() as u16 - 1)
    }

    /// Adds an operand. Ids count up from 0.
    ///
    /// An `opclass` of one interface is an operand too, with a chain rule from each member.
    pub fn operand(&mut self, name: &'a str, ty: TypeId, kind: OperandKind) -> Result<OperandId, LimitError> {
        at_most(self.operands.len() + 1, 1 << 16, "operands")?;
        self.slot_counts.resize(self.types.len(), 1);
        let mut slot = 0;
        if !matches!(kind, OperandKind::Register(_) | OperandKind::Label) {
            slot = self.slot_counts[ty.index()];
            at_most(usize::from(slot) + 1, MAX_SLOTS, "operands of one type")?;
            self.slot_counts[ty.index()] += 1;
        }
        self.operands.push(Operand { name, ty, kind, slot });
        Ok(OperandId((self.operands.len() - 1) as u16))
    }

    /// Adds a rule. Ids count up from 0.
    pub fn rule(&mut self, mut spec: RuleSpec) -> Result<RuleId, LimitError> {
        at_most(spec.params.len(), MAX_PARAMS, "operands in one rule")?;
        at_most(spec.pattern.len(), MAX_PATTERN, "operators and operands in one pattern")?;
        let (mut bound, mut commutative) = ([false; MAX_PARAMS], 0);
        for element in &mut spec.pattern {
            match *element {
                Pattern::Operand(_, param) if std::mem::replace(&mut bound[usize::from(param)], true) => {
                    *element = Pattern::Same(param);
                }
                Pattern::Op(op, _) => {
                    let operator = self.operators[op.index()];
                    at_most(operator.arity.into(), MAX_ARITY, "operands of one operator")?;
                    commutative += usize::from(operator.commutative);
                }
                _ => {}
            }
        }
        at_most(commutative, MAX_COMMUTATIVE, "commutative operators in one pattern")?;
        let rule = Rule {
            pattern: self.patterns.add(&spec.pattern),
            params: self.params.add(&spec.params),
            slot: spec.result.map_or(0, |result| self.operands[result.index()].slot),
            cost: spec.cost,
            needs: self.needs.add_one(spec.needs, "sets of features")?,
            test: match spec.test {
                TestSpec::None => Test::None,
                TestSpec::Range(least, greatest) => Test::Range(self.values.add(&[least, greatest]).0),
                TestSpec::OneOf(values) => Test::OneOf(self.values.add(&values)),
                TestSpec::Rust(predicate) => Test::Rust(predicate),
            },
            action: self.action(spec.action, spec.params.len())?,
            pipe: spec.pipe,
            name: *self.names.entry(spec.name).or_insert_with_key(|name| {
                self.text.push_str(name);
                Span((self.text.len() - name.len()) as u32, name.len() as u32)
            }),
            file: spec.file,
            line: spec.line,
        };
        self.rules.push(rule);
        Ok(RuleId(self.rules.len() as u32 - 1))
    }

    fn action(&mut self, spec: ActionSpec, param_count: usize) -> Result<Action, LimitError> {
        Ok(match spec {
            ActionSpec::Emit(forms) => {
                let span = Span(self.forms.len() as u32, forms.len() as u32);
                for mut form in forms {
                    form.constraints.resize(param_count, Constraint::default());
                    self.forms.push(Form {
                        needs: self.needs.add_one(form.needs, "sets of features")?,
                        encoding: form.encoding,
                        constraints: self.constraints.add(&form.constraints),
                        clobbers: self.register_lists.add(&form.clobbers),
                        writes_flags: form.writes_flags,
                        instructions: form.instructions,
                    });
                }
                Action::Emit(span)
            }
            ActionSpec::Expand(steps) => {
                let steps: Vec<Step> = steps.iter().map(|(rule, args)| Step(*rule, self.arguments.add(args))).collect();
                Action::Expand(self.steps.add(&steps))
            }
            ActionSpec::Operand => Action::Operand,
            ActionSpec::Address(parts) => Action::Address(self.addresses.add_one(parts, "shapes of address")?),
        })
    }

    /// Indexes the rules, and lends the tables.
    pub fn finish(&mut self) -> Tables<'_> {
        self.slot_counts.resize(self.types.len(), 1);
        let mut entries: Vec<_> = (0..self.rules.len() as u32).filter_map(|id| self.entry(RuleId(id))).collect();
        entries.extend(self.fragments());
        entries.sort_by_key(|&(bucket, _)| bucket);
        self.index = vec![0; (2 * self.operators.len() + 1) * self.types.len() + 1];
        for &(bucket, _) in &entries {
            self.index[bucket + 1] += 1;
        }
        for bucket in 1..self.index.len() {
            self.index[bucket] += self.index[bucket - 1];
        }
        self.candidates = entries.into_iter().map(|(_, candidate)| candidate).collect();
        Tables {
            types: &self.types,
            operators: &self.operators,
            registers: &self.registers,
            classes: &self.classes,
            operands: &self.operands,
            features: &self.features,
            files: &self.files,
            predicates: &self.predicates,
            text: &self.text,
            rules: &self.rules,
            forms: &self.forms,
            patterns: &self.patterns.rows,
            params: &self.params.rows,
            constraints: &self.constraints.rows,
            needs: &self.needs.rows,
            register_lists: &self.register_lists.rows,
            addresses: &self.addresses.rows,
            steps: &self.steps.rows,
            arguments: &self.arguments.rows,
            values: &self.values.rows,
            candidates: &self.candidates,
            index: &self.index,
            slot_counts: &self.slot_counts,
        }
    }

    /// The bucket and the entry of each of [`Tables::fragments_for`].
    fn fragments(&self) -> Vec<(usize, Candidate)> {
        let (mut entries, mut seen) = (Vec::new(), HashSet::new());
        let unnumbered = |element: &Pattern| match *element {
            Pattern::Operand(operand, _) => Pattern::Operand(operand, 0),
            Pattern::Same(_) => Pattern::Same(0),
            other => other,
        };
        for (id, rule) in (0..).zip(&self.rules) {
            let pattern = rule.pattern.of(&self.patterns.rows);
            for (at, &element) in pattern.iter().enumerate() {
                let Pattern::Op(user, _) = element else { continue };
                for part in self.operands_at(pattern, at) {
                    if let Pattern::Op(op, ty) | Pattern::Constant(op, ty, _) = pattern[part.start]
                        && seen.insert((user, pattern[part.clone()].iter().map(unnumbered).collect::<Vec<_>>()))
                    {
                        let bucket = (self.operators.len() + 1 + op.index()) * self.types.len() + ty.index();
                        let types = self.digest_at(pattern, part.start);
                        entries.push((bucket, Candidate(RuleId(id), part.start as u8, user, types)));
                    }
                }
            }
        }
        entries
    }

    /// The elements that make up each operand of element `at` of a pattern.
    fn operands_at(&self, pattern: &[Pattern], at: usize) -> Vec<Range<usize>> {
        let arity = if let Pattern::Op(op, _) = pattern[at] { self.operators[op.index()].arity } else { 0 };
        let mut end = at + 1;
        let mut next = || {
            let start = Some(end).filter(|&start| start < pattern.len())?;
            end = self.operands_at(pattern, start).last().map_or(start + 1, |last| last.end);
            Some(start..end)
        };
        (0..arity).map_while(|_| next()).collect()
    }

    /// The [`Candidate::digest`] of the operands of element `at` of a pattern.
    fn digest_at(&self, pattern: &[Pattern], at: usize) -> u8 {
        let bound = |param| {
            pattern.iter().find_map(|element| match *element {
                Pattern::Operand(operand, own) if own == param => Some(self.operands[operand.index()].ty),
                _ => None,
            })
        };
        Candidate::digest(self.operands_at(pattern, at).iter().filter_map(|part| match pattern[part.start] {
            Pattern::Op(_, ty) | Pattern::Constant(_, ty, _) => Some(ty),
            Pattern::Operand(_, param) | Pattern::Same(param) => bound(param),
        }))
    }

    /// A rule's bucket and its entry there.
    fn entry(&self, id: RuleId) -> Option<(usize, Candidate)> {
        let pattern = self.rules[id.index()].pattern.of(&self.patterns.rows);
        let (row, ty) = match *pattern.first()? {
            Pattern::Op(op, ty) | Pattern::Constant(op, ty, _) => (op.index(), ty),
            Pattern::Operand(operand, _) => {
                let Operand { ty, slot, .. } = self.operands[operand.index()];
                return Some((self.operators.len() * self.types.len() + ty.index(), Candidate(id, slot, OpId(0), 0)));
            }
            Pattern::Same(_) => return None,
        };
        // Everything before the first inner operator is a leaf, so its place in the pattern is its position.
        let inner = pattern[1..].iter().enumerate().find_map(|(position, element)| match *element {
            Pattern::Op(op, _) | Pattern::Constant(op, ..) => Some((position as u8, op)),
            _ => None,
        });
        let (position, op) = inner.unwrap_or((Candidate::ANYWHERE, OpId(0)));
        Some((row * self.types.len() + ty.index(), Candidate(id, position, op, self.digest_at(pattern, 0))))
    }
}
