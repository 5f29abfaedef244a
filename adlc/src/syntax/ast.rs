//! A description as it was written. Nothing here is resolved, and families are not expanded.

use serde::Serialize;

pub use super::expr::{BinaryOp, Expr, ExprKind, UnaryOp};
use crate::source::Span;

/// An identifier. In a family it may hold columns in braces, as in `vpadd{s}`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Name {
    /// The identifier.
    pub text: String,
    /// Where it is written.
    pub span: Span,
}

impl std::fmt::Display for Name {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.text)
    }
}

/// Rust or C++, kept as written.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Code {
    /// The text between the delimiters.
    pub text: String,
    /// Where that text is.
    pub span: Span,
}

/// Every declaration of every file, by kind, in the order written.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Ast {
    /// `type`
    pub types: Vec<Declaration>,
    /// `operator`
    pub operators: Vec<Operator>,
    /// `table`
    pub tables: Vec<Table>,
    /// `int_def`, in a `definitions` block.
    pub int_defs: Vec<IntDef>,
    /// `reg_def`
    pub reg_defs: Vec<RegDef>,
    /// `reg_class` and `reg_class_dynamic`
    pub reg_classes: Vec<RegClass>,
    /// `alloc_class`
    pub alloc_classes: Vec<RegClass>,
    /// `operand`
    pub operands: Vec<Declaration>,
    /// `opclass`
    pub opclasses: Vec<OpClass>,
    /// `variant`
    pub variants: Vec<Declaration>,
    /// `instruct`
    pub instructs: Vec<Declaration>,
    /// `require`
    pub requires: Vec<Require>,
    /// `cpu`
    pub cpus: Vec<Declaration>,
    /// `pipeline`
    pub pipelines: Vec<Pipeline>,
    /// `pipe_class`, outside any pipeline.
    pub pipe_classes: Vec<Declaration>,
    /// `enc_class`, in an `encode` block.
    pub enc_classes: Vec<EncClass>,
    /// `peephole`. Its name is the keyword.
    pub peepholes: Vec<Declaration>,
    /// `frame`. Its name is the keyword, and its settings are [`ClauseKind::Attribute`]s.
    pub frames: Vec<Declaration>,
    /// `ins_attrib`
    pub ins_attribs: Vec<AttributeDef>,
    /// `op_attrib`
    pub op_attribs: Vec<AttributeDef>,
    /// `source` and `source_hpp`
    pub sources: Vec<Code>,
    /// The declarations that were left out for a syntax error. A use of one is not a second mistake.
    #[serde(skip)]
    pub damaged: Vec<Name>,
    /// The branches of conditionals that were not taken.
    #[serde(skip)]
    pub untaken: Vec<Span>,
}

/// `keyword name<Table, ...>(parameters) %{ clauses %}`, the shape of most declarations.
#[derive(Clone, Debug, Serialize)]
pub struct Declaration {
    /// Its name.
    pub name: Name,
    /// The tables that it is a family over.
    pub family: Vec<Name>,
    /// Its operands.
    pub params: Vec<Param>,
    /// Its clauses.
    pub clauses: Vec<Clause>,
    /// All of it.
    pub span: Span,
}

/// A name with optional arguments: `i32`, `vec<T, W/2>`.
#[derive(Clone, Debug, Serialize)]
pub struct Path {
    /// The name.
    pub name: Name,
    /// What stands between the angle brackets.
    pub args: Vec<Expr>,
    /// All of it.
    pub span: Span,
}

/// `gpr<i32> dst`
#[derive(Clone, Debug, Serialize)]
pub struct Param {
    /// The operand or operand class.
    pub ty: Path,
    /// The local name.
    pub name: Name,
}

/// One statement in a declaration's block.
#[derive(Clone, Debug, Serialize)]
pub struct Clause {
    /// Its first word.
    pub keyword: Name,
    /// What it says.
    pub kind: ClauseKind,
    /// All of it.
    pub span: Span,
}

/// What a clause says.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum ClauseKind {
    /// Any clause without a syntax of its own, told apart by [`Clause::keyword`]: `commutative;`, `bits(32);`,
    /// `where(W > B);`, `type(v<T,W>);`, `ins_cost(100);`, `ins_pipe(alu);`, `range(0, 7);`, `fixed_latency(3);`,
    /// `constraint(ALLOC_IN_RC(gpr));`. Most arguments in HotSpot's dialect are [`ExprKind::Opaque`].
    Attribute(Vec<Expr>),
    /// `match(...)`
    Match(Pattern),
    /// `predicate(...)`. A test made only of `has(FEATURE)`, `!`, `&&` and `||` is a tree; any other is
    /// [`ExprKind::Opaque`].
    Predicate(Expr),
    /// `effect(TEMP t, KILL cr)`
    Effect(Vec<Effect>),
    /// `ins_encode(a(x), b(y) | c(z))`: alternatives, each a sequence of steps. A step is an [`ExprKind::Call`], an
    /// [`ExprKind::Tie`] or a bare name.
    Encode(Vec<Vec<Expr>>),
    /// A block of Rust or C++: `ins_encode %{ ... %}`, `construct %{ ... %}`.
    Code(Code),
    /// `expand %{ ... %}`
    Expand(Vec<ExpandStep>),
    /// `format %{ "..." %}`: adjacent strings joined, with escapes as written, or a template's whole text.
    Format(Code),
    /// `interface(MEMORY_INTER) %{ base($b); %}`
    Interface {
        /// `MEMORY_INTER` and the like.
        kind: Name,
        /// The fields, each an [`ClauseKind::Attribute`]. `$b` is the name `b`.
        fields: Vec<Clause>,
    },
    /// In a pipe class, `dst : S4(write) + 1;`. The operand is the clause's keyword.
    OperandStage {
        /// The stage.
        stage: Name,
        /// Whether it says `write` rather than `read`.
        writes: bool,
        /// The number after `+`.
        extra: Option<Expr>,
    },
    /// In a pipe class, `ALU : S3(2);`. The resource is the clause's keyword.
    ResourceUse {
        /// The stage.
        stage: Name,
        /// For how many cycles; one if absent.
        cycles: Option<Expr>,
    },
}

/// A tree in a `match` clause. `Set dst (Add a b)` is a node like any other, named `Set`.
#[derive(Clone, Debug, Serialize)]
pub struct Pattern {
    /// Its root.
    pub kind: PatternKind,
    /// All of it.
    pub span: Span,
}

/// The root of a [`Pattern`].
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum PatternKind {
    /// An operator and its operands or, without children, perhaps the name of an operand.
    Node {
        /// The name, and the result type if one is stated: `Load<T>`.
        head: Path,
        /// The operands.
        children: Vec<Pattern>,
    },
    /// A constant: `-1`, or an expression in brackets, `[B - 1]`.
    Integer(Expr),
    /// `@`, in a variant: the instruct's own pattern.
    Hole,
}

/// `TEMP t`
#[derive(Clone, Debug, Serialize)]
pub struct Effect {
    /// `TEMP`, `KILL` and the like.
    pub kind: Name,
    /// The operand; `CALL` has none.
    pub operand: Option<Name>,
}

/// One statement in an `expand` block.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum ExpandStep {
    /// `gpr<i32> t;`, or a constant operand with its value, `immI zero %{ 0 %}`.
    Local {
        /// The operand and its name.
        param: Param,
        /// The constant's value.
        value: Option<Expr>,
    },
    /// `other<i32>(t, a);`
    Instruct {
        /// The instruct.
        path: Path,
        /// Its operands.
        args: Vec<Expr>,
    },
}

/// `operator Extract<V: vector, T>(V, const i32) -> T %{ ... %}`
#[derive(Clone, Debug, Serialize)]
pub struct Operator {
    /// Its name.
    pub name: Name,
    /// Its type variables.
    pub generics: Vec<Generic>,
    /// Its operands.
    pub inputs: Vec<OperatorInput>,
    /// Its result type.
    pub result: Path,
    /// Its properties.
    pub clauses: Vec<Clause>,
    /// All of it.
    pub span: Span,
}

/// `T: int | float`
#[derive(Clone, Debug, Serialize)]
pub struct Generic {
    /// The variable.
    pub name: Name,
    /// The kinds that it may have; any if empty.
    pub bounds: Vec<Name>,
}

/// One operand of an [`Operator`].
#[derive(Clone, Debug, Serialize)]
pub struct OperatorInput {
    /// Whether it is marked `const`.
    pub constant: bool,
    /// Its type.
    pub ty: Path,
}

/// `table Int(T, s) %{ i8 b; i16 w; %}`
#[derive(Clone, Debug, Serialize)]
pub struct Table {
    /// Its name.
    pub name: Name,
    /// Its columns.
    pub columns: Vec<Name>,
    /// Its rows.
    pub rows: Vec<Row>,
    /// All of it.
    pub span: Span,
}

/// One row of a [`Table`].
#[derive(Clone, Debug, Serialize)]
pub struct Row {
    /// Names, integers, strings, types, or expressions in parentheses.
    pub cells: Vec<Expr>,
    /// All of it.
    pub span: Span,
}

/// `int_def NAME(100);`, or HotSpot's `int_def NAME(200, 2 * OTHER);`
#[derive(Clone, Debug, Serialize)]
pub struct IntDef {
    /// Its name.
    pub name: Name,
    /// Its value.
    pub value: Expr,
    /// An expression that should have the same value.
    pub check: Option<Expr>,
    /// All of it.
    pub span: Span,
}

/// `reg_def rax(SOC, 0);`, or HotSpot's `reg_def RAX(SOC, SOC, Op_RegI, 0, rax->as_VMReg());`
#[derive(Clone, Debug, Serialize)]
pub struct RegDef {
    /// Its name.
    pub name: Name,
    /// Who saves it: `SOC`, `SOE`, `NS` or `AS`.
    pub save: Name,
    /// Who saves it in C code.
    pub c_save: Option<Name>,
    /// HotSpot's type for spills.
    pub ideal_type: Option<Name>,
    /// Its number in instructions.
    pub encoding: Expr,
    /// HotSpot's own name for it.
    pub concrete: Option<Code>,
    /// All of it.
    pub span: Span,
}

/// `reg_class gpr(rax, rcx);`
#[derive(Clone, Debug, Serialize)]
pub struct RegClass {
    /// Its name.
    pub name: Name,
    /// Its registers; for `reg_class_dynamic`, the two classes to choose from.
    pub members: Vec<Name>,
    /// The code that computes the class, or that chooses between the two.
    pub code: Option<Code>,
    /// All of it.
    pub span: Span,
}

/// `opclass vsrc<Lane, Width>(vec<T,W>, vmem<T,W>);`
#[derive(Clone, Debug, Serialize)]
pub struct OpClass {
    /// Its name.
    pub name: Name,
    /// The tables that it is a family over.
    pub family: Vec<Name>,
    /// Its operands.
    pub members: Vec<Path>,
    /// The condition of a `where(...)` after the members.
    pub filter: Option<Expr>,
    /// All of it.
    pub span: Span,
}

/// `require Add<v<T,W>> for Int, Width where(W <= 256) on avx2;`
#[derive(Clone, Debug, Serialize)]
pub struct Require {
    /// The operators, separated by commas, with their type arguments.
    pub operators: Vec<Path>,
    /// The tables after `for`.
    pub family: Vec<Name>,
    /// The condition after `where`.
    pub filter: Option<Expr>,
    /// The CPUs after `on`.
    pub cpus: Vec<Name>,
    /// All of it.
    pub span: Span,
}

/// `pipeline zen5 %{ ... %}`
#[derive(Clone, Debug, Default, Serialize)]
pub struct Pipeline {
    /// The tuning's name.
    pub name: Option<Name>,
    /// The settings of the `attributes` block, and any other clause. `a = 3;` reads as `a(3);`.
    pub attributes: Vec<Clause>,
    /// `resources(...)`
    pub resources: Vec<Resource>,
    /// `pipe_desc(...)`
    pub stages: Vec<Name>,
    /// `pipe_class`
    pub classes: Vec<Declaration>,
    /// `define %{ MachNop = empty; %}`, and `pipe_class a = b;`: a name and the class that it gets.
    pub defines: Vec<(Name, Name)>,
    /// The keyword.
    pub span: Span,
}

/// `ALU0`, or `ALU = ALU0 | ALU1`
#[derive(Clone, Debug, Serialize)]
pub struct Resource {
    /// Its name.
    pub name: Name,
    /// The resources of which it is any one; empty for a unit of its own.
    pub any_of: Vec<Name>,
}

/// `enc_class name(rRegI dst) %{ ... %}`
#[derive(Clone, Debug, Serialize)]
pub struct EncClass {
    /// Its name.
    pub name: Name,
    /// Its operands.
    pub params: Vec<Param>,
    /// Its body.
    pub code: Code,
    /// All of it.
    pub span: Span,
}

/// `ins_attrib ins_cost(100);`
#[derive(Clone, Debug, Serialize)]
pub struct AttributeDef {
    /// Its name.
    pub name: Name,
    /// Its value where a declaration gives none.
    pub default: Expr,
    /// All of it.
    pub span: Span,
}

impl Declaration {
    /// The clauses that start with `keyword`.
    pub fn clauses_named<'a>(&'a self, keyword: &'a str) -> impl Iterator<Item = &'a Clause> {
        self.clauses.iter().filter(move |clause| clause.keyword.text == keyword)
    }

    /// The arguments of the last [`ClauseKind::Attribute`] that starts with `keyword`.
    pub fn attribute(&self, keyword: &str) -> Option<&[Expr]> {
        self.clauses.iter().rev().find_map(|clause| match &clause.kind {
            ClauseKind::Attribute(args) if clause.keyword.text == keyword => Some(args.as_slice()),
            _ => None,
        })
    }

    /// The trees of its `match` clauses.
    pub fn patterns(&self) -> impl Iterator<Item = &Pattern> {
        self.clauses.iter().filter_map(|clause| match &clause.kind {
            ClauseKind::Match(pattern) => Some(pattern),
            _ => None,
        })
    }
}
