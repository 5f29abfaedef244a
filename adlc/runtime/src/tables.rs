//! The matcher's tables. A row holds no pointer: it refers to others by index or by [`Span`].

use std::ops::Range;

/// The most operands that an operator has.
pub const MAX_ARITY: usize = 4;
/// The most parameters that a rule has, with the temporaries of its `expand`.
pub const MAX_PARAMS: usize = 24;
/// The most operands of one type. All its register operands count as one.
pub const MAX_SLOTS: usize = 96;
/// The most commutative operators in one pattern.
pub const MAX_COMMUTATIVE: usize = 8;
/// The most operators and leaves in one pattern.
pub const MAX_PATTERN: usize = 32;

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident($int:ty);)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub $int);

        impl $name {
            /// The position in its table.
            #[inline]
            pub const fn index(self) -> usize {
                self.0 as usize
            }
        }
    )*};
}

ids! {
    /// An operator, numbered in the order of declaration.
    OpId(u16);
    /// A type, numbered in the order of declaration.
    TypeId(u16);
    /// A row of [`Tables::operands`].
    OperandId(u16);
    /// A row of [`Tables::rules`].
    RuleId(u32);
    /// A row of [`Tables::forms`].
    FormId(u32);
    /// A row of [`Tables::registers`].
    RegisterId(u16);
    /// A row of [`Tables::classes`].
    ClassId(u16);
    /// A pipe class, which has the same number in every tuning.
    PipeId(u16);
    /// A node of the client's IR. Ids should be dense, since they index an array.
    NodeId(u32);
}

/// Consecutive rows of a shared array: the first, and how many.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Span(pub u32, pub u32);

impl Span {
    /// The indices of the rows.
    #[inline]
    pub const fn range(self) -> Range<usize> {
        self.0 as usize..self.0 as usize + self.1 as usize
    }

    /// The rows themselves.
    #[inline]
    pub fn of<T>(self, rows: &[T]) -> &[T] {
        &rows[self.range()]
    }
}

/// CPU features. Bit `i` is [`Tables::features`]`[i]`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Features(pub u128);

impl Features {
    /// No feature.
    pub const NONE: Self = Self(0);

    /// Whether every one of `other` is here.
    #[inline]
    pub const fn contains(self, other: Self) -> bool {
        self.0 & other.0 == other.0
    }

    /// The features of either.
    #[inline]
    pub const fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// A type of the IR.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TypeInfo<'a> {
    /// As written in a description, such as `v<i32,256>`.
    pub name: &'a str,
    /// Its size.
    pub bits: u32,
}

/// An operator of the IR.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Operator<'a> {
    /// As written in a description.
    pub name: &'a str,
    /// The number of operands.
    pub arity: u8,
    /// Whether the first two operands may change places.
    pub commutative: bool,
    /// Bit `i` is set if operand `i` is always a constant.
    pub constant_operands: u8,
}

/// A machine register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Register<'a> {
    /// As written in a description.
    pub name: &'a str,
    /// Its number in an instruction.
    pub encoding: u16,
    /// Whether a function must preserve it (`SOE`).
    pub callee_saved: bool,
}

/// A set of registers, in order of preference.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RegisterClass<'a> {
    /// As written in a description.
    pub name: &'a str,
    /// Rows of [`Tables::register_lists`].
    pub registers: Span,
}

/// What an operand is to an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum OperandKind {
    /// Any value of the type, in a register of this class.
    Register(ClassId),
    /// A condition in the flags, computed right before its user.
    Flags,
    /// An immediate.
    Constant,
    /// An address that is not read by the operand itself.
    Address,
    /// A folded load.
    Memory,
    /// A folded load of one lane, repeated.
    Broadcast,
    /// Constant bytes in memory.
    Pool,
    /// A branch target. It is in no pattern: the client knows where the instruction goes.
    Label,
}

/// A typed operand: a nonterminal of the grammar.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Operand<'a> {
    /// With its arguments, such as `vmem<i32,256>`.
    pub name: &'a str,
    /// The type of the nodes that it matches.
    pub ty: TypeId,
    /// What it is to an instruction.
    pub kind: OperandKind,
    /// Its place among a node's labels. Registers have 0, since the allocator moves values between classes.
    pub slot: u8,
}

/// One element of a pattern, which is stored in preorder.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Pattern {
    /// An operator with its result type. Its operands follow.
    Op(OpId, TypeId),
    /// An operator without operands whose immediate has this value.
    Constant(OpId, TypeId, i64),
    /// Whatever this operand matches, bound to the parameter of this number.
    Operand(OperandId, u8),
    /// The node that is already bound to this parameter.
    Same(u8),
}

/// What a rule does with a parameter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Role {
    /// Writes its result there.
    Result,
    /// Reads it.
    Input,
    /// Uses it for scratch: `TEMP`, or a local of an `expand`.
    Temp,
    /// Destroys it: `KILL`.
    Kill,
}

/// A rule's parameter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Param(pub OperandId, pub Role);

/// Where one part of an address comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Part {
    /// The address has none.
    None,
    /// The rule's parameter of this number.
    Param(u8),
    /// This value.
    Fixed(i32),
    /// The matched node: as a base, a symbol such as read-only data; as a scale or displacement, its immediate.
    Node,
}

/// What reducing by a rule gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Action {
    /// An instruction, in the first of these rows of [`Tables::forms`] that the CPU has.
    Emit(Span),
    /// The instructions of these rows of [`Tables::steps`], if the CPU has them all.
    Expand(Span),
    /// The node as an immediate or a pool constant; or, if the rule has a parameter, what the first is bound to.
    /// That covers a member of an `opclass`, a folded load, and a constant under a `Splat`.
    Operand,
    /// An address, from this row of [`Tables::addresses`].
    Address(u16),
}

/// A test of a match, beyond its shape.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Test {
    /// There is none.
    None,
    /// The value is between the two of [`Tables::values`] that start here, inclusive.
    Range(u32),
    /// The value is among these rows of [`Tables::values`].
    OneOf(Span),
    /// This row of [`Tables::predicates`] holds. A row that is absent, as in `adlc explain`, holds.
    Rust(u32),
}

/// Rust from a description. It gets the matched value, then the value of each parameter that is a constant.
///
/// The matched value is the immediate of the pattern's first operator without operands, or else of its root.
pub type Predicate = fn(i64, &[i64]) -> bool;

/// A condition on the CPU.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Needs {
    /// It has all of these.
    pub required: Features,
    /// It has none of these.
    pub forbidden: Features,
}

impl Needs {
    /// Whether a CPU with these features qualifies.
    #[inline]
    pub const fn met_by(&self, cpu: Features) -> bool {
        cpu.contains(self.required) && cpu.0 & self.forbidden.0 == 0
    }
}

/// One `match` of an `instruct` or an `operand`, at concrete types and operand kinds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rule {
    /// Rows of [`Tables::patterns`]. A lone operand makes a chain rule; with none, only an `expand` can use it.
    pub pattern: Span,
    /// Rows of [`Tables::params`].
    pub params: Span,
    /// The slot of the operand that it produces. A statement has 0, like a register.
    pub slot: u8,
    /// Its own cost, without that of its operands.
    pub cost: u32,
    /// The row of [`Tables::needs`] from its `predicate`.
    pub needs: u16,
    /// A further test.
    pub test: Test,
    /// What reducing by it gives.
    pub action: Action,
    /// Its pipe class. Only [`Action::Emit`] uses it.
    pub pipe: PipeId,
    /// Bytes of [`Tables::text`]: its name, with family arguments.
    pub name: Span,
    /// Its row of [`Tables::files`].
    pub file: u16,
    /// Its line in that file.
    pub line: u32,
}

/// One alternative of an `ins_encode`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Form {
    /// A row of [`Tables::needs`].
    pub needs: u16,
    /// A number that only the target's encoder understands.
    pub encoding: u32,
    /// Rows of [`Tables::constraints`], one for each parameter of the rule.
    pub constraints: Span,
    /// Rows of [`Tables::register_lists`]: the registers that it destroys, other than its parameters and the flags.
    pub clobbers: Span,
    /// Whether it changes the flags.
    pub writes_flags: bool,
    /// The number of machine instructions. With 0, the result is the input that it is tied to.
    pub instructions: u8,
}

/// What a form asks of the registers of one parameter.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Constraint {
    /// For a result or a temporary: the input parameter whose register it takes over.
    pub tie: Option<u8>,
    /// Its register's encoding is below this.
    pub limit: Option<u8>,
    /// For a result or a temporary: it is written while inputs are still to be read, so it shares with none.
    pub early: bool,
}

/// One line of an `expand`: a rule, and rows of [`Tables::arguments`], one for each of that rule's parameters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Step(pub RuleId, pub Span);

/// What an `expand` passes for a parameter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Argument {
    /// The expanding rule's parameter of this number.
    Param(u8),
    /// An immediate.
    Int(i64),
    /// Nothing, for a temporary or a killed parameter.
    Fresh,
}

/// A rule in the index, with two quick ways to pass over it. Unless the position is [`Candidate::ANYWHERE`], the
/// node's operand at that position has that operator; and the last field is the [`Candidate::digest`] of its operands.
///
/// A chain rule has the slot of its operand in place of a position. For a fragment, see [`Tables::fragments_for`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Candidate(pub RuleId, pub u8, pub OpId, pub u8);

impl Candidate {
    /// The position of a candidate that asks for no operator.
    pub const ANYWHERE: u8 = u8::MAX;

    /// A number that is the same for operands of the same types, in any order.
    #[inline]
    pub fn digest(types: impl Iterator<Item = TypeId>) -> u8 {
        types.fold(0, |sum, ty| sum.wrapping_add(ty.0 as u8))
    }
}

/// A whole description. [`crate::TableBuilder`] lays one out, and the generator prints it as a `static`.
#[derive(Clone, Copy, Debug)]
pub struct Tables<'a> {
    /// By [`TypeId`].
    pub types: &'a [TypeInfo<'a>],
    /// By [`OpId`].
    pub operators: &'a [Operator<'a>],
    /// By [`RegisterId`].
    pub registers: &'a [Register<'a>],
    /// By [`ClassId`].
    pub classes: &'a [RegisterClass<'a>],
    /// By [`OperandId`].
    pub operands: &'a [Operand<'a>],
    /// The name of each bit of [`Features`].
    pub features: &'a [&'a str],
    /// The description's files.
    pub files: &'a [&'a str],
    /// Rust blocks.
    pub predicates: &'a [Predicate],
    /// The names of the rules, end to end.
    pub text: &'a str,
    /// By [`RuleId`]. Of two rules that cost the same, the earlier wins.
    pub rules: &'a [Rule],
    /// By [`FormId`].
    pub forms: &'a [Form],
    /// The rules' patterns.
    pub patterns: &'a [Pattern],
    /// The rules' parameters.
    pub params: &'a [Param],
    /// The forms' constraints.
    pub constraints: &'a [Constraint],
    /// The distinct conditions on the CPU.
    pub needs: &'a [Needs],
    /// The members of classes, and clobbers.
    pub register_lists: &'a [RegisterId],
    /// Base, index, log2 of the scale, and displacement.
    pub addresses: &'a [[Part; 4]],
    /// The lines of each `expand`.
    pub steps: &'a [Step],
    /// The arguments of those lines.
    pub arguments: &'a [Argument],
    /// The numbers of tests.
    pub values: &'a [i64],
    /// The rules that have a pattern, by root. Chain rules follow, as if under one more operator, and then the
    /// fragments, as if under each operator again.
    pub candidates: &'a [Candidate],
    /// Where the candidates of operator `o` and type `t` start, at `o * types.len() + t`; then their end.
    pub index: &'a [u32],
    /// The number of slots of each type.
    pub slot_counts: &'a [u8],
}

impl<'a> Tables<'a> {
    /// The rule of this id.
    #[inline]
    pub fn rule(&self, id: RuleId) -> &'a Rule {
        &self.rules[id.index()]
    }

    /// The form of this id.
    #[inline]
    pub fn form(&self, id: FormId) -> &'a Form {
        &self.forms[id.index()]
    }

    /// The operand of this id.
    #[inline]
    pub fn operand(&self, id: OperandId) -> &'a Operand<'a> {
        &self.operands[id.index()]
    }

    /// A rule's parameters, in the order of declaration.
    #[inline]
    pub fn params_of(&self, id: RuleId) -> &'a [Param] {
        self.rule(id).params.of(self.params)
    }

    /// A rule's pattern, in preorder.
    #[inline]
    pub fn pattern_of(&self, id: RuleId) -> &'a [Pattern] {
        self.rule(id).pattern.of(self.patterns)
    }

    /// What a form asks of each parameter.
    #[inline]
    pub fn constraints_of(&self, id: FormId) -> &'a [Constraint] {
        self.form(id).constraints.of(self.constraints)
    }

    /// The members of a register class.
    #[inline]
    pub fn registers_of(&self, id: ClassId) -> &'a [RegisterId] {
        self.classes[id.index()].registers.of(self.register_lists)
    }

    /// A rule's name, with its family arguments.
    pub fn rule_name(&self, id: RuleId) -> &'a str {
        &self.text[self.rule(id).name.range()]
    }

    /// The file and line of a rule.
    pub fn rule_position(&self, id: RuleId) -> (&'a str, u32) {
        let rule = self.rule(id);
        (self.files.get(usize::from(rule.file)).copied().unwrap_or_default(), rule.line)
    }

    /// The feature of this name, if the description uses it.
    pub fn feature(&self, name: &str) -> Option<Features> {
        self.features.iter().position(|&feature| feature == name).map(|bit| Features(1 << bit))
    }

    /// The form in which a CPU runs a rule that emits an instruction.
    #[inline]
    pub fn form_on(&self, id: RuleId, cpu: Features) -> Option<FormId> {
        let Action::Emit(forms) = self.rule(id).action else { return None };
        let found = forms.range().find(|&form| self.needs[usize::from(self.forms[form].needs)].met_by(cpu));
        found.map(|form| FormId(form as u32))
    }

    /// Whether a CPU can use a rule.
    #[inline]
    pub fn available(&self, id: RuleId, cpu: Features) -> bool {
        let rule = self.rule(id);
        self.needs[usize::from(rule.needs)].met_by(cpu)
            && match rule.action {
                Action::Emit(_) => self.form_on(id, cpu).is_some(),
                Action::Expand(steps) => steps.of(self.steps).iter().all(|step| self.available(step.0, cpu)),
                Action::Operand | Action::Address(_) => true,
            }
    }

    /// The rules whose pattern has this root.
    #[inline]
    pub fn candidates_for(&self, op: OpId, ty: TypeId) -> &'a [Candidate] {
        if op.index() < self.operators.len() { self.bucket(op.index(), ty) } else { &[] }
    }

    /// The chain rules of a type.
    #[inline]
    pub fn chains_for(&self, ty: TypeId) -> &'a [Candidate] {
        self.bucket(self.operators.len(), ty)
    }

    /// The distinct parts of patterns that have this root and lie under another operator. Each is a rule that has
    /// the part, the element at which it starts there, and the operator above it.
    #[inline]
    pub fn fragments_for(&self, op: OpId, ty: TypeId) -> &'a [Candidate] {
        if op.index() < self.operators.len() { self.bucket(self.operators.len() + 1 + op.index(), ty) } else { &[] }
    }

    #[inline]
    fn bucket(&self, row: usize, ty: TypeId) -> &'a [Candidate] {
        if ty.index() >= self.types.len() {
            return &[];
        }
        let at = row * self.types.len() + ty.index();
        &self.candidates[self.index[at] as usize..self.index[at + 1] as usize]
    }
}
