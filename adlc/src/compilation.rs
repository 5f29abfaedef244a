//! The driver: from texts to a checked description, and from that to Rust.

use adlc_runtime::Tables;

use crate::backend::Backend;
use crate::diagnostic::Diagnostics;
use crate::generate::{self, Layout};
use crate::model::Description;
use crate::resolve::{self, Scope};
use crate::source::Sources;
use crate::{check, syntax};

/// A description that has been read and checked.
pub struct Compilation {
    /// Its texts.
    pub sources: Sources,
    /// Its errors and warnings.
    pub diagnostics: Diagnostics,
    description: Description,
    backend: Box<dyn Backend>,
}

impl Compilation {
    /// Parses, resolves and checks a description.
    pub fn new(sources: Sources, mut backend: Box<dyn Backend>) -> Self {
        let (description, mut diagnostics) = read(&sources, |scope| resolve::resolve(scope, backend.as_mut()));
        match Layout::new(&description, &sources) {
            Ok(mut layout) => check::rules(&description, &layout.builder.finish(), &mut diagnostics),
            Err(limit) => diagnostics.push(*limit),
        }
        Self { sources, diagnostics, description, backend }
    }

    /// The resolved model, unless there are errors.
    pub fn description(&self) -> Option<&Description> {
        (!self.diagnostics.has_errors()).then_some(&self.description)
    }

    /// The tables as formatted Rust, unless there are errors. It refers to the crate `adlc_runtime`.
    pub fn rust(&self) -> Option<String> {
        Some(generate::target(&self.description, &self.sources, self.layout()?, self.backend.as_ref()))
    }

    /// Lends the tables that [`Self::rust`] would hold, unless there are errors. Rust predicates are taken to hold.
    pub fn with_tables<T>(&self, visit: impl FnOnce(&Tables<'_>) -> T) -> Option<T> {
        Some(visit(&self.layout()?.builder.finish()))
    }

    fn layout(&self) -> Option<Layout<'_>> {
        Layout::new(self.description()?, &self.sources).ok()
    }
}

/// The `Op` enum and the table of types as formatted Rust. Other declarations are parsed, and no more.
pub fn compile_ir(sources: &Sources) -> Result<String, Diagnostics> {
    let (description, diagnostics) = read(sources, |scope| {
        generate::check_names(scope);
        resolve::resolve_ir(scope)
    });
    if diagnostics.has_errors() { Err(diagnostics) } else { Ok(generate::ir(&description, sources)) }
}

fn read(sources: &Sources, resolve: impl FnOnce(&Scope<'_>) -> Description) -> (Description, Diagnostics) {
    let mut diagnostics = Diagnostics::new();
    let ast = syntax::parse(sources, &syntax::Options::default(), &mut diagnostics);
    let scope = Scope::new(&ast);
    let description = crate::with_deep_stack(|| resolve(&scope));
    diagnostics.extend(scope.into_diagnostics());
    (description, diagnostics)
}
