//! The registers and register classes that a description declares.

use serde::Serialize;

/// A `reg_def`.
#[derive(Clone, Debug, Serialize)]
pub struct Register {
    /// Its name.
    pub name: String,
    /// Its number in instructions.
    pub encoding: u16,
    /// Its save policy as written: `SOC`, `SOE`, `NS` or `AS`.
    pub save: String,
}

/// A `reg_class`.
#[derive(Clone, Debug, Serialize)]
pub struct RegisterClass {
    /// Its name.
    pub name: String,
    /// Indices into [`Registers::defs`], in the order written.
    pub members: Vec<usize>,
}

/// Every register and class, in the order of declaration.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Registers {
    /// The registers.
    pub defs: Vec<Register>,
    /// The classes.
    pub classes: Vec<RegisterClass>,
}

impl Registers {
    /// The index of the register with this name.
    pub fn find(&self, name: &str) -> Option<usize> {
        self.defs.iter().position(|register| register.name == name)
    }
}
