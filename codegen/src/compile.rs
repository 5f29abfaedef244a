//! The driver: the phases from IR to machine code, in order.

use adlc_arch::Target;
use adlc_ir::Function;

use crate::{Compiled, Error, Options};

/// Compiles functions for one target. It keeps its arenas, so later functions compile faster than the first.
pub struct Compiler {
    target: Target,
}

impl Compiler {
    /// A compiler for `target`.
    pub fn new(target: Target) -> Compiler {
        Compiler { target }
    }

    /// The target that it compiles for.
    pub fn target(&self) -> &Target {
        &self.target
    }

    /// Vectorises `function` and turns it into machine code.
    pub fn compile(&mut self, function: Function, _options: &Options) -> Result<Compiled, Error> {
        Err(Error::Internal { function: function.name.clone(), reason: "the machine phases are not wired in".into() })
    }
}
