//! Pipelines: resolves each tuning's units and pipe classes, checks that they fit the scheduler's masks, and
//! generates their tables.
//!
//! A pipe class is declared once, outside any pipeline or else by the first that describes it. Every tuning must
//! then describe it, or the class must name another that it is `like`.

mod class;
mod generate;
mod tuning;

use std::ops::RangeInclusive;

use adlc_runtime::PipeId;
use rustc_hash::FxHashMap;
use serde::Serialize;

use crate::diagnostic::Diagnostic;
use crate::resolve::{Reported, Resolved, Row, Scope};
use crate::source::Span;
use crate::syntax::ast::{Clause, Declaration, Name};
use tuning::TuningBuilder;

/// The most pipe classes, and the most tunings, in a description.
const MAX_CLASSES: usize = 4096;
const MAX_TUNINGS: usize = 64;

/// Every pipe class and every tuning of a description.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Pipelines {
    /// The pipe classes, by [`PipeId`].
    pub classes: Vec<DeclaredClass>,
    /// The tunings, in the order written.
    pub tunings: Vec<Tuning>,
    #[serde(skip)]
    ids: FxHashMap<String, usize>,
    /// Whether a mistake has left some class undeclared, so that an unknown name is no second mistake.
    #[serde(skip)]
    pub incomplete: bool,
}

/// A pipe class, apart from any tuning.
#[derive(Clone, Debug, Serialize)]
pub struct DeclaredClass {
    /// Its name.
    pub name: String,
    /// Where the name is first written.
    pub span: Span,
    /// The class whose figures it has in a tuning that does not describe it.
    pub like: Option<usize>,
}

/// The model of one CPU.
#[derive(Clone, Debug, Serialize)]
pub struct Tuning {
    /// Its name, or `default`.
    pub name: String,
    /// The most instructions that start in one cycle.
    pub issue_width: u8,
    /// How many instructions can wait for their operands at once, if the tuning says.
    pub queue_size: Option<u16>,
    /// Each resource, with the numbers of the units of which it is any one.
    pub resources: Vec<(String, Vec<u32>)>,
    /// The figures of each pipe class.
    pub classes: Vec<Figures>,
    /// The same for operands of at least `wide_bits`, if any differ.
    pub wide_classes: Vec<Figures>,
    /// Where `wide_classes` take over.
    pub wide_bits: u32,
    /// The class that a folded load adds: of up to 64 bits, and of more.
    pub folded_loads: [Option<u16>; 2],
}

/// What a tuning says of one pipe class.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Figures {
    /// The cycles from its operands to its result.
    pub latency: u32,
    /// The number of instructions that it covers.
    pub instructions: u8,
    /// The units that it holds.
    pub uses: Vec<Hold>,
}

/// A pipe class holds any one of some units for a time.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Hold {
    /// The numbers of the units.
    pub units: Vec<u32>,
    /// The first cycle.
    pub first: u32,
    /// The number of cycles.
    pub cycles: u32,
}

impl Pipelines {
    /// The pipe class of this name.
    pub fn class(&self, name: &str) -> Option<PipeId> {
        self.ids.get(name).map(|&id| PipeId(id as u16))
    }

    /// The names of the pipe classes, by [`PipeId`].
    pub fn class_names(&self) -> impl Iterator<Item = &str> {
        self.classes.iter().map(|class| class.name.as_str())
    }

    /// Whether a tuning or another class refers to a class, so that it is in use without any `ins_pipe`.
    pub fn refers_to(&self, id: PipeId) -> bool {
        self.tunings.iter().any(|tuning| tuning.folded_loads.contains(&Some(id.0)))
            || self.classes.iter().any(|class| class.like == Some(id.index()))
    }

    fn declare(&mut self, scope: &Scope<'_>, name: &str, span: Span) -> Resolved<usize> {
        let first = self.classes.first().map_or(span, |class| class.span);
        scope.at_most(self.classes.len() + 1, MAX_CLASSES, "pipe classes", first)?;
        self.ids.insert(name.to_owned(), self.classes.len());
        self.classes.push(DeclaredClass { name: name.to_owned(), span, like: None });
        Ok(self.classes.len() - 1)
    }

    /// The pipe class that a name refers to. An unknown one is reported.
    pub fn find(&self, scope: &Scope<'_>, name: &str, span: Span) -> Resolved<PipeId> {
        match self.class(name) {
            Some(id) => Ok(id),
            None if self.incomplete => Err(Reported::earlier()),
            None => Err(scope.unknown("pipe class", name, span, self.class_names())),
        }
    }

    /// Declares a class that stands outside any pipeline. It can be `like` only an earlier one, so there are no cycles.
    fn declare_member(&mut self, scope: &Scope<'_>, declaration: &Declaration, row: &Row<'_>) -> Resolved<()> {
        let (name, span) = (scope.name(&declaration.name, row)?, declaration.name.span);
        if let Some(first) = self.class(&name) {
            scope.duplicate("pipe class", &name, span, self.classes[first.index()].span);
            return Ok(());
        }
        let stray =
            declaration.clauses.iter().find(|clause| !["like", "where"].contains(&clause.keyword.text.as_str()));
        let like = match stray {
            Some(clause) => Err(scope.report(
                Diagnostic::error("unknown-clause", clause.span, "outside a pipeline, a pipe class has only `like`")
                    .help("give its latency and units inside each `pipeline`"),
            )),
            None => scope.argument(&declaration.clauses, "like").and_then(|other| {
                other.map(|other| self.find(scope, &scope.word(other, row)?, other.span)).transpose()
            }),
        };
        let id = self.declare(scope, &name, span)?;
        // After a mistake any class will do, so that the tunings are not blamed too.
        self.classes[id].like = like.map_or(id.checked_sub(1), |like| like.map(PipeId::index));
        Ok(())
    }
}

/// Resolves and checks a description's pipelines. Blocks of one name make one tuning.
pub fn resolve(scope: &Scope<'_>) -> Pipelines {
    let mut all = Pipelines::default();
    for declaration in &scope.ast.pipe_classes {
        let declare = |rows: Vec<Row<'_>>| rows.iter().try_for_each(|row| all.declare_member(scope, declaration, row));
        all.incomplete |= scope.rows_of(declaration).and_then(declare).is_err();
    }
    let mut builders: Vec<TuningBuilder<'_>> = Vec::new();
    for block in &scope.ast.pipelines {
        let name = block.name.as_ref().map_or("default", |name| &name.text);
        let at = builders.iter().position(|builder| builder.name == name).unwrap_or(builders.len());
        if scope.at_most(at + 1, MAX_TUNINGS, "pipelines", block.span).is_err() {
            break;
        }
        if at == builders.len() {
            builders.push(TuningBuilder::new(scope, name, block));
        }
        builders[at].add(block, &mut all);
    }
    all.tunings = builders.into_iter().map(|builder| builder.finish(&all)).collect();
    all
}

fn unknown_clause(scope: &Scope<'_>, keyword: &Name, place: &str, known: &[&[&str]]) -> Reported {
    let error = Diagnostic::error("unknown-clause", keyword.span, format!("{place} has no clause `{keyword}`"));
    scope.report(error.suggest(&keyword.text, known.concat()))
}

/// The one argument of a clause, which must be in a range.
fn setting(scope: &Scope<'_>, clause: &Clause, row: &Row<'_>, range: RangeInclusive<u32>) -> Resolved<u32> {
    let keyword = &clause.keyword.text;
    let expr = scope.argument(std::slice::from_ref(clause), keyword)?.ok_or(Reported::earlier())?;
    scope.bounded(expr, row, &format!("`{keyword}`"), range)
}
