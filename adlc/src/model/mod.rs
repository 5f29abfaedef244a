//! The resolved model: a description with its families expanded and its names turned into indices.

mod expr;
mod operator;
mod registers;
mod rule;
mod types;

pub use expr::{BinaryOp, Expr, UnaryOp};
pub use operator::{Input, Operator, Property, TypeRef, TypeVariable};
pub use registers::{Register, RegisterClass, Registers};
pub use rule::*;
use serde::Serialize;
pub use types::{Type, TypeId, Types};

use crate::pipeline::Pipelines;
use crate::source::Span;
use crate::syntax::ast::Code;

/// A whole description. Numbers in it are indices into these lists.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Description {
    /// The IR's types.
    pub types: Types,
    /// The IR's operators, in the order of declaration.
    pub operators: Vec<Operator>,
    /// The registers and their classes.
    pub registers: Registers,
    /// The CPU features in use. Bit `i` of a [`FeatureSet`] is feature `i`.
    pub features: Vec<String>,
    /// The `cpu` declarations.
    pub cpus: Vec<Cpu>,
    /// The operands, with each `opclass` of addresses.
    pub operands: Vec<Operand>,
    /// The rules of the operands, then those of the instructs in the order of declaration.
    pub rules: Vec<Rule>,
    /// The forms of instructs that the target lacks.
    pub dropped: Vec<Dropped>,
    /// What `require` demands.
    pub requirements: Vec<Requirement>,
    /// The pipe classes and tunings.
    pub pipelines: Pipelines,
    /// The Rust of `source` blocks.
    pub sources: Vec<Code>,
}

/// CPU features, one bit for each of [`Description::features`].
pub type FeatureSet = u128;

/// A named set of features.
#[derive(Clone, Debug, Serialize)]
pub struct Cpu {
    /// Its name.
    pub name: String,
    /// Its features, with those of the CPUs that it includes.
    #[serde(serialize_with = "rule::bit_numbers")]
    pub features: FeatureSet,
}

/// An operator at concrete types for which a CPU must have a rule.
#[derive(Clone, Debug, Serialize)]
pub struct Requirement {
    /// The operator with its type arguments, as in `Add<v<i8,128>>`.
    pub name: String,
    /// The operator.
    pub operator: usize,
    /// The result's type.
    pub result: TypeId,
    /// The operands' types.
    pub inputs: Vec<TypeId>,
    /// The CPU.
    pub cpu: usize,
    /// Where the operator is named.
    pub span: Span,
}

/// A form of an instruct that was left out.
#[derive(Clone, Debug, Serialize)]
pub struct Dropped {
    /// The member of the family, with its variant.
    pub name: String,
    /// The operand that each parameter stood for.
    pub operands: Vec<usize>,
    /// Why.
    pub reason: String,
    /// The name of the instruct.
    pub span: Span,
}

impl Description {
    /// The names of the features in a set.
    pub fn feature_names(&self, set: FeatureSet) -> impl Iterator<Item = &str> {
        self.features.iter().enumerate().filter(move |(bit, _)| set >> bit & 1 == 1).map(|(_, name)| name.as_str())
    }

    /// A rule's pattern with its operands' names, such as `(Add gpr<i32> imm8<i32>)`.
    pub fn pattern_text(&self, rule: &Rule) -> String {
        if rule.pattern.is_empty() { "(no pattern)".to_owned() } else { self.tree_text(rule, &mut &rule.pattern[..]) }
    }

    fn tree_text(&self, rule: &Rule, rest: &mut &[Element]) -> String {
        match rest.split_off_first() {
            Some(&Element::Op(op, _)) => {
                let Operator { name, inputs, .. } = &self.operators[op];
                let operands: String = inputs.iter().map(|_| " ".to_owned() + &self.tree_text(rule, rest)).collect();
                format!("({name}{operands})")
            }
            Some(Element::Constant(_, _, value)) => value.to_string(),
            Some(&Element::Param(param)) => self.operands[rule.params[param].operand].name.clone(),
            None => String::new(),
        }
    }

    /// The CPU of this name.
    pub fn cpu(&self, name: &str) -> Option<&Cpu> {
        self.cpus.iter().find(|cpu| cpu.name == name)
    }
}
