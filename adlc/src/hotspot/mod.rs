//! Lints HotSpot's own descriptions.
//!
//! They go through the same grammar, syntax tree, name table and pipeline checks as ours. But their operators are
//! not declared and their code is C++, so they are not resolved into typed rules. What HotSpot's adlc refuses is an
//! error here, and what it accepts in silence is a warning.
//!
//! ```
//! use adlc::{hotspot::Port, source::Sources};
//!
//! let mut sources = Sources::new();
//! sources.add("port.ad", "pipeline %{ pipe_class slow() %{ fixed_latency(100); %} %}");
//! let port = Port::read(&sources, Vec::new());
//! assert!(!port.diagnostics.has_errors());
//! assert!(port.diagnostics.iter().any(|warning| warning.code == "latency-overflow"));
//! ```

mod arity;
mod duplicates;
mod explain;
mod ideal;
mod matcher;
mod mentions;
mod names;
mod pipelines;
mod table;

pub use explain::{Candidate, Condition, Explanation};

use crate::diagnostic::{Diagnostic, Diagnostics};
use crate::resolve::scope::Scope;
use crate::source::Sources;
use crate::syntax::ast::Ast;
use crate::syntax::{self, Dialect, Options};

/// The most parameters of a declaration, and the most attributes. Both are searched from end to end.
const MAX_LIST: usize = 256;

/// The description of one of HotSpot's ports, and what is wrong with it.
pub struct Port<'a> {
    sources: &'a Sources,
    /// Every declaration, as written.
    pub ast: Ast,
    /// The errors and warnings.
    pub diagnostics: Diagnostics,
}

impl<'a> Port<'a> {
    /// Reads the files as one description, and checks it. `defines` are the `-D` names with their values.
    pub fn read(sources: &'a Sources, defines: Vec<(String, String)>) -> Self {
        let mut diagnostics = Diagnostics::new();
        let ast = syntax::parse(sources, &Options { dialect: Dialect::HotSpot, defines }, &mut diagnostics);
        if let Some(error) = excess(&ast) {
            diagnostics.push(error);
            return Self { sources, ast, diagnostics };
        }
        let scope = Scope::new(&ast);
        let operands = ideal::Operands::new(&ast);
        let mentions = mentions::Mentions::find(sources, &ast);
        let names = names::Names::check(sources, &scope);
        pipelines::check(&scope);
        arity::check(&scope, &operands);
        duplicates::check(&scope, &operands, &mentions);
        // A declaration that was not read may hold the missing uses.
        if !diagnostics.has_errors() && !scope.has_errors() {
            names.report_unused(&mentions);
        }
        diagnostics.extend(scope.into_diagnostics());
        Self { sources, ast, diagnostics }
    }
}

fn excess(ast: &Ast) -> Option<Diagnostic> {
    let parameter = ast.instructs.iter().chain(&ast.operands).find_map(|declaration| declaration.params.get(MAX_LIST));
    let attribute = ast.ins_attribs.iter().chain(&ast.op_attribs).nth(MAX_LIST);
    let (what, name) = parameter.map(|it| ("parameters", &it.name)).or(attribute.map(|it| ("attributes", &it.name)))?;
    Some(Diagnostic::error("limit-exceeded", name.span, format!("more than {MAX_LIST} {what}")))
}
