//! Pipelines: resolves each tuning's units and pipe classes, checks that they fit the scheduler's masks, and
//! generates their tables.
//!
//! A pipe class is declared once, outside any pipeline or else by the first that describes it. Every tuning must
//! then describe it, or the class must name another that it is `like`.

mod class;
mod generate;
mod tuning;

use adlc_runtime::PipeId;
use rustc_hash::FxHashMap;
use serde::Serialize;

use crate::diagnostic::{Diagnostic, Diagnostics};
use crate::source::Span;
use crate::syntax::ast::{Ast, ClauseKind, Declaration, Expr, Name};
use tuning::TuningBuilder;

/// The most pipe classes, and the most tunings, in a description.
const MAX_CLASSES: usize = 4096;
const MAX_TUNINGS: usize = 64;

/// The constants, and the columns of one member of a family.
pub trait Scope {
    /// The value of an integer expression. Without one, it has reported why.
    fn integer(&self, expr: &Expr, diagnostics: &mut Diagnostics) -> Option<i64>;

    /// A name, with the columns in its braces filled in.
    fn name(&self, name: &Name, _diagnostics: &mut Diagnostics) -> Option<String> {
        Some(name.text.clone())
    }

    /// Visits each member of a family that its `where` keeps. Any other declaration is its own only member.
    fn members(
        &self,
        declaration: &Declaration,
        diagnostics: &mut Diagnostics,
        visit: &mut dyn FnMut(&dyn Scope, &mut Diagnostics),
    );
}

/// A scope without families: a function that evaluates integers.
impl<F: Fn(&Expr, &mut Diagnostics) -> Option<i64>> Scope for F {
    fn integer(&self, expr: &Expr, diagnostics: &mut Diagnostics) -> Option<i64> {
        self(expr, diagnostics)
    }

    fn members(
        &self,
        _: &Declaration,
        diagnostics: &mut Diagnostics,
        visit: &mut dyn FnMut(&dyn Scope, &mut Diagnostics),
    ) {
        visit(self, diagnostics);
    }
}

/// Every pipe class and every tuning of a description.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Pipelines {
    /// The pipe classes, by [`PipeId`].
    pub classes: Vec<DeclaredClass>,
    /// The tunings, in the order written.
    pub tunings: Vec<Tuning>,
    #[serde(skip)]
    ids: FxHashMap<String, usize>,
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

    fn declare(&mut self, name: String, span: Span, diagnostics: &mut Diagnostics) -> Option<usize> {
        if self.classes.len() == MAX_CLASSES {
            let first = self.classes[0].span;
            diagnostics.push(Diagnostic::error(
                "limit",
                first,
                format!("there are more than {MAX_CLASSES} pipe classes"),
            ));
            return None;
        }
        self.ids.insert(name.clone(), self.classes.len());
        self.classes.push(DeclaredClass { name, span, like: None });
        Some(self.classes.len() - 1)
    }

    /// The class that a name refers to. An unknown one is reported, unless its declaration had a syntax error.
    fn find(&self, ast: &Ast, name: &str, span: Span, diagnostics: &mut Diagnostics) -> Option<usize> {
        let found = self.ids.get(name).copied();
        if found.is_none() && !ast.damaged.iter().any(|damaged| damaged.text == name) {
            diagnostics.push(unknown("pipe class", name, span, self.class_names()));
        }
        found
    }

    /// Declares the classes that stand outside any pipeline.
    fn declare_all(&mut self, ast: &Ast, scope: &dyn Scope, diagnostics: &mut Diagnostics) {
        for declaration in &ast.pipe_classes {
            scope.members(declaration, diagnostics, &mut |scope, diagnostics| {
                let Some(name) = scope.name(&declaration.name, diagnostics) else { return };
                if let Some(&first) = self.ids.get(&name) {
                    return diagnostics.push(duplicate(
                        "pipe class",
                        &name,
                        declaration.name.span,
                        self.classes[first].span,
                    ));
                }
                let like = self.like(ast, declaration, scope, diagnostics);
                if let Some(id) = self.declare(name, declaration.name.span, diagnostics) {
                    self.classes[id].like = like;
                }
            });
        }
    }

    /// The class in a declaration's `like`. It is an earlier one, so there are no cycles.
    fn like(
        &self,
        ast: &Ast,
        declaration: &Declaration,
        scope: &dyn Scope,
        diagnostics: &mut Diagnostics,
    ) -> Option<usize> {
        let mut like = None;
        for clause in declaration.clauses.iter().filter(|clause| clause.keyword.text != "where") {
            match &clause.kind {
                ClauseKind::Attribute(args) if clause.keyword.text == "like" => {
                    let other = one_name(clause.span, "like", args, diagnostics);
                    let name = other.and_then(|other| Some((scope.name(other, diagnostics)?, other.span)));
                    like = name.and_then(|(name, span)| self.find(ast, &name, span, diagnostics));
                    // After a mistake any class will do, so that the tunings are not blamed too.
                    like = like.or((!self.classes.is_empty()).then_some(0));
                }
                _ => diagnostics.push(
                    Diagnostic::error(
                        "unknown-clause",
                        clause.span,
                        "outside a pipeline, a pipe class has only `like`",
                    )
                    .help("give its latency and units inside each `pipeline`"),
                ),
            }
        }
        like
    }
}

/// Resolves and checks a description's pipelines. Blocks of one name make one tuning.
pub fn resolve(ast: &Ast, scope: &dyn Scope, diagnostics: &mut Diagnostics) -> Pipelines {
    let mut pipelines = Pipelines::default();
    pipelines.declare_all(ast, scope, diagnostics);
    let mut builders: Vec<TuningBuilder<'_>> = Vec::new();
    for block in &ast.pipelines {
        let name = block.name.as_ref().map_or("default", |name| &name.text);
        let known = builders.iter().position(|builder| builder.name == name);
        if known.is_none() && builders.len() == MAX_TUNINGS {
            diagnostics.push(Diagnostic::error(
                "limit",
                block.span,
                format!("there are more than {MAX_TUNINGS} pipelines"),
            ));
            break;
        }
        let at = known.unwrap_or_else(|| {
            builders.push(TuningBuilder::new(ast, name, block));
            builders.len() - 1
        });
        builders[at].add(block, scope, &mut pipelines, diagnostics);
    }
    pipelines.tunings = builders.into_iter().map(|builder| builder.finish(&pipelines, diagnostics)).collect();
    pipelines
}

fn unknown<'a>(what: &str, name: &str, span: Span, known: impl Iterator<Item = &'a str>) -> Diagnostic {
    Diagnostic::error("unknown-name", span, format!("unknown {what} `{name}`")).suggest(name, known)
}

fn duplicate(what: &str, name: &str, span: Span, first: Span) -> Diagnostic {
    Diagnostic::error("duplicate-name", span, format!("{what} `{name}` is declared twice")).label(first, "first here")
}

fn one_argument<'a>(span: Span, keyword: &str, args: &'a [Expr], diagnostics: &mut Diagnostics) -> Option<&'a Expr> {
    if let [only] = args {
        return Some(only);
    }
    diagnostics.push(Diagnostic::error(
        "bad-clause",
        span,
        format!("`{keyword}` takes one argument, not {}", args.len()),
    ));
    None
}

fn one_name<'a>(span: Span, keyword: &str, args: &'a [Expr], diagnostics: &mut Diagnostics) -> Option<&'a Name> {
    class_name(one_argument(span, keyword, args, diagnostics)?, diagnostics)
}

fn class_name<'a>(expr: &'a Expr, diagnostics: &mut Diagnostics) -> Option<&'a Name> {
    if expr.as_name().is_none() {
        diagnostics.push(Diagnostic::error("bad-clause", expr.span, "expected the name of a pipe class"));
    }
    expr.as_name()
}

/// The one argument of a clause, which must be in a range.
fn bounded(
    (span, keyword, args): (Span, &str, &[Expr]),
    range: std::ops::RangeInclusive<i64>,
    scope: &dyn Scope,
    diagnostics: &mut Diagnostics,
) -> Option<i64> {
    let expr = one_argument(span, keyword, args, diagnostics)?;
    let value = scope.integer(expr, diagnostics)?;
    if !range.contains(&value) {
        let message = format!("`{keyword}` is from {} to {}, not {value}", range.start(), range.end());
        diagnostics.push(Diagnostic::error("bad-clause", expr.span, message));
    }
    Some(value).filter(|value| range.contains(value))
}

fn unknown_clause(keyword: &Name, place: &str, known: &[&[&str]]) -> Diagnostic {
    Diagnostic::error("unknown-clause", keyword.span, format!("unknown clause `{keyword}` in {place}"))
        .suggest(&keyword.text, known.concat())
}
