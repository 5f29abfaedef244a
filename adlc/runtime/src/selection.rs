//! The reducer's output: instructions with their operands bound.

use crate::tables::{FormId, NodeId, RuleId, Span};

/// A virtual register. Each is written once.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reg {
    /// The value of a node.
    Node(NodeId),
    /// A temporary, numbered from 0 in its [`Selection`]. Its type is that of the parameter that writes it.
    Temp(u32),
}

/// `symbol + base + (index << scale) + disp`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Address {
    /// A node whose value the linker knows, such as the address of read-only data.
    pub symbol: Option<NodeId>,
    /// The base register.
    pub base: Option<Reg>,
    /// The index register.
    pub index: Option<Reg>,
    /// Log2 of the index's factor.
    pub scale: u8,
    /// The displacement.
    pub disp: i64,
}

/// What a parameter is bound to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binding {
    /// Nothing that the reducer chooses: a label, or a killed register.
    None,
    /// A register.
    Register(Reg),
    /// The flags. As an input, they come from the nearest earlier instruction with a flags result.
    Flags,
    /// An immediate.
    Immediate(i64),
    /// An address, or the memory there. The operand's kind says which.
    Address(Address),
    /// The bytes of this constant node, in memory.
    Pool(NodeId),
}

/// A selected instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Instruction {
    /// The rule, which is never an `expand`.
    pub rule: RuleId,
    /// The alternative that the CPU has.
    pub form: FormId,
    /// The node that it computes, or helps to compute.
    pub node: NodeId,
    /// Rows of [`Selection::bindings`], one for each of the rule's parameters.
    pub bindings: Span,
}

/// A reusable buffer that the reducer appends to.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    /// The instructions, each after those that it depends on.
    pub instructions: Vec<Instruction>,
    /// Their operands.
    pub bindings: Vec<Binding>,
    /// The nodes that they read from registers, once for each use. The client has those computed first.
    pub inputs: Vec<NodeId>,
    /// The nodes without a register of their own that they compute, such as folded loads.
    pub folded: Vec<NodeId>,
    /// The number of temporaries.
    pub temps: u32,
}

impl Selection {
    /// Empties it, and keeps its memory.
    pub fn clear(&mut self) {
        self.instructions.clear();
        self.bindings.clear();
        self.inputs.clear();
        self.folded.clear();
        self.temps = 0;
    }

    /// What each parameter of an instruction is bound to.
    #[inline]
    pub fn bindings_of(&self, instruction: &Instruction) -> &[Binding] {
        instruction.bindings.of(&self.bindings)
    }
}
