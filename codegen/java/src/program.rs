//! A checked file, and its methods.

use crate::check::Context;
use crate::declarations::{self, Declarations};
use crate::diagnostic::{Diagnostic, Stop};
use crate::syntax::Tree;
use crate::typed::{Body, Callee, Ty};
use adlc_ir::{Function, Parameter, Pos, Signature};

/// A Java file that has no syntax or type error.
pub struct Program {
    methods: Vec<CheckedMethod>,
}

pub(crate) struct CheckedMethod {
    pub class: String,
    pub name: String,
    pub pos: Pos,
    /// None where the object interface cannot express it.
    pub signature: Option<Signature>,
    pub body: Result<Body, Diagnostic>,
    is_called: bool,
    is_overloaded: bool,
}

/// One method of a [`Program`], in the subset or not.
#[derive(Clone, Copy)]
pub struct Method<'p> {
    program: &'p Program,
    index: usize,
}

impl CheckedMethod {
    pub fn symbol(&self) -> String {
        [&self.class, "_", &self.name].concat()
    }
}

fn signature(method: &declarations::Method) -> Option<Signature> {
    let result = match *method.result.as_ref().ok()? {
        Ty::Array(_) => return None,
        ty => ty.prim(),
    };
    let params = method.params.as_ref().ok()?.iter().map(|param| {
        Some(Parameter {
            name: param.name.text().into(),
            prim: param.ty.prim()?,
            is_array: matches!(param.ty, Ty::Array(_)),
        })
    });
    Some(Signature { params: params.collect::<Option<_>>()?, result })
}

impl Program {
    /// Parses and checks a file, and stops at its first error. A method outside the subset is no error.
    pub fn parse(source: &str) -> Result<Program, Diagnostic> {
        let fatal = |(Stop::Error(diagnostic) | Stop::Unsupported(diagnostic))| *diagnostic;
        let tree = Tree::parse(source)?;
        let declarations = Declarations::collect(tree.root()).map_err(fatal)?;
        let mut context = Context::new(&tree, &declarations);
        context.check_fields().map_err(fatal)?;

        let mut methods = Vec::with_capacity(declarations.methods.len());
        let mut is_called = vec![false; declarations.methods.len()];
        for method in &declarations.methods {
            let body = match context.check_method(method) {
                Ok(body) => Ok(body),
                Err(Stop::Unsupported(reason)) => Err(*reason),
                Err(Stop::Error(error)) => return Err(*error),
            };
            for callee in body.iter().flat_map(|body| &body.callees) {
                if let Callee::Own(id) = *callee {
                    is_called[id as usize] = true;
                }
            }
            methods.push(CheckedMethod {
                class: declarations.classes[method.class].name.into(),
                name: method.name.text().into(),
                pos: method.name.pos(),
                signature: signature(method),
                body,
                is_called: false,
                is_overloaded: declarations.is_overloaded(method),
            });
        }
        methods.iter_mut().zip(is_called).for_each(|(method, is_called)| method.is_called = is_called);
        Ok(Program { methods })
    }

    /// Every method of every class, in source order.
    pub fn methods(&self) -> impl ExactSizeIterator<Item = Method<'_>> + Clone {
        (0..self.methods.len()).map(|index| Method { program: self, index })
    }
}

impl<'p> Method<'p> {
    fn checked(self) -> &'p CheckedMethod {
        &self.program.methods[self.index]
    }

    /// The simple name of its class.
    pub fn class(self) -> &'p str {
        &self.checked().class
    }

    /// Its own name.
    pub fn name(self) -> &'p str {
        &self.checked().name
    }

    /// Where its name stands.
    pub fn pos(self) -> Pos {
        self.checked().pos
    }

    /// Whether it is an overload that takes no array and that the file calls, as `clamp(int)` beside `clamp(float)`.
    /// Such a helper is there to be inlined, and its symbol would clash with its overloads'.
    pub fn is_overloaded_helper(self) -> bool {
        let method = self.checked();
        let is_scalar = |signature: &Signature| signature.params.iter().all(|param| !param.is_array);
        method.is_overloaded && method.is_called && method.signature.as_ref().is_some_and(is_scalar)
    }

    /// The method as a function named `Class_method`, with its calls inlined, or why it is outside the subset.
    pub fn lower(self) -> Result<Function, Diagnostic> {
        crate::lower::function(&self.program.methods, self.index)
    }
}
