//! From text to a syntax tree: one grammar for this project's dialect and HotSpot's.
//!
//! ```
//! use adlc::{diagnostic::Diagnostics, source::Sources, syntax};
//!
//! let mut sources = Sources::new();
//! sources.add("example.ad", "operator Neg<T>(T) -> T;");
//! let mut diagnostics = Diagnostics::new();
//! let ast = syntax::parse(&sources, &syntax::Options::default(), &mut diagnostics);
//! assert!(diagnostics.is_empty());
//! assert_eq!(ast.operators[0].name.text, "Neg");
//! ```

pub mod ast;
mod clauses;
mod declarations;
mod expr;
mod expressions;
mod file;
mod files;
mod grammar;
mod preprocess;
mod reader;
mod recover;
mod repeats;

use crate::diagnostic::{Diagnostic, Diagnostics};
use crate::source::{FileId, Sources, Span};
use ast::{Ast, Expr, Pattern};
use grammar::Rule;
use reader::Reader;

/// The deepest pattern or expression. Each operator in a chain such as `a + b + c` counts as a level.
pub const MAX_NESTING: usize = 100;

/// The most text in one description.
pub const MAX_DESCRIPTION_BYTES: usize = 32 << 20;

/// What the arguments of clauses are written in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Dialect {
    /// Costs and the like are integer expressions, and code is Rust.
    #[default]
    Native,
    /// Costs and code are C++, which is kept as text.
    HotSpot,
}

/// How to read a description.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Its dialect.
    pub dialect: Dialect,
    /// Names that are defined for the preprocessor at the start, with their values.
    pub defines: Vec<(String, String)>,
}

/// Reads every file, in order. A declaration with a syntax error is reported, and named in [`Ast::damaged`].
pub fn parse(sources: &Sources, options: &Options, diagnostics: &mut Diagnostics) -> Ast {
    let mut bytes = 0;
    for (id, source) in sources.files() {
        bytes += source.text().len();
        if bytes > MAX_DESCRIPTION_BYTES {
            let message = format!("the description is larger than {} MiB", MAX_DESCRIPTION_BYTES >> 20);
            diagnostics.push(Diagnostic::error("limit-exceeded", Span::new(id, 0..0), message));
            return Ast::default();
        }
    }
    let ast = files::parse(sources, options, diagnostics);
    repeats::check(&ast, options.dialect, diagnostics);
    ast
}

/// Reads a whole file as one tree, such as `(Add a (Load b))`.
pub fn parse_pattern(sources: &Sources, file: FileId) -> Result<Pattern, Box<Diagnostic>> {
    let (text, defines) = (sources.file(file).text(), Default::default());
    let reader = Reader::new(file, text, Dialect::Native, &defines);
    let (reader, mut parts) = reader.within(Rule::lone_tree, Span::new(file, 0..text.len()))?;
    reader.tree(parts.expect(), 0)
}

/// Reads the text at `span` as one expression, if it is one. Most of HotSpot's costs are.
pub fn parse_expression(sources: &Sources, span: Span) -> Option<Expr> {
    let defines = Default::default();
    let reader = Reader::new(span.file, sources.file(span.file).text(), Dialect::Native, &defines);
    let [expression] = reader.expression_list(span).ok()?.try_into().ok()?;
    Some(expression)
}
