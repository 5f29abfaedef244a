//! Builds a function from statements over mutable variables.
//!
//! A loop's parameters are known only at its end, so the builder just records steps and checks them.
//! [`Builder::finish`] replays the steps into SSA form and cleans the result.

mod memory;
mod remainder;
mod ssa;

use smallvec::SmallVec;

pub use memory::Array;

use crate::node::arena_id;
use crate::{FaultKind, Function, Label, Node, Op, Pos, Signature, Stmt, Type, Value};

/// The most blocks, loops and conditions that may be open at once.
pub const MAX_NESTING: usize = 256;
/// The most operations in a function, counting one for each variable that each jump carries.
pub const MAX_SIZE: usize = 200_000;

arena_id! {
    /// A mutable variable, which lasts to the end of the block, loop or arm that declares it.
    Var, "var"
}

/// The first mistake made with a [`Builder`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{pos}: {kind}")]
pub struct BuildError {
    /// What is wrong.
    pub kind: BuildErrorKind,
    /// The position that was current.
    pub pos: Pos,
}

/// The kinds of [`BuildError`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum BuildErrorKind {
    /// More than [`MAX_NESTING`] constructs are open.
    #[error("blocks, loops and conditions nest more than {MAX_NESTING} deep")]
    TooDeep,
    /// The function passes [`MAX_SIZE`].
    #[error("the function has more than {MAX_SIZE} operations")]
    TooLarge,
    /// A value, variable or label is used after the end of its construct.
    #[error("a {0} is used outside the loop, block or branch that made it")]
    OutOfScope(&'static str),
    /// An operand has the wrong type.
    #[error("{0}")]
    Type(String),
    /// An `end` or `begin_else` has no beginning, or the reverse.
    #[error("the beginnings and ends of blocks, loops and conditions do not match")]
    Unbalanced,
    /// The end of a function that has a result can be reached.
    #[error("the function can end without returning its result")]
    MissingReturn,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Construct {
    Block,
    Loop,
    If(Value),
}

enum Step {
    /// Defines a placeholder as the variable's current value.
    Get(Var, Value),
    Set(Var, Value),
    Plain(Stmt),
    Jump(Label),
    Begin(Construct, Label),
    Else,
    End,
}

/// A construct's body or one arm of a condition. Of two open scopes, the inner has the greater id.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Scope(u32);

struct Variable {
    ty: Type,
    scope: Scope,
    /// Open constructs with smaller labels already list this variable, or enclose its declaration.
    listed_below: usize,
}

/// Every construct has a label, a condition too.
#[derive(Default)]
struct Target {
    /// The outer variables that the construct assigns.
    assigned: SmallVec<Var, 4>,
    jumps: usize,
    is_open: bool,
}

struct Frame {
    construct: Construct,
    label: Label,
    outer_scope: Scope,
    is_entered: bool,
    in_else: bool,
}

/// Builds a [`Function`]. The crate's front page has an example.
///
/// A mistake is remembered, and [`Builder::finish`] returns it. Unreachable code is accepted and dropped. Loaded
/// values, variables and what is read from them last to the end of their construct; only an outer variable
/// carries a value out.
pub struct Builder {
    f: Function,
    steps: Vec<Step>,
    variables: Vec<Variable>,
    targets: Vec<Target>,
    frames: Vec<Frame>,
    value_scopes: Vec<Scope>,
    open_scopes: Vec<bool>,
    scope: Scope,
    is_reachable: bool,
    size: usize,
    error: Option<BuildError>,
}

impl Builder {
    /// Starts a function.
    pub fn new(name: impl Into<String>, signature: Signature) -> Builder {
        Builder {
            f: Function::new(name, signature),
            steps: Vec::with_capacity(64),
            variables: Vec::with_capacity(16),
            targets: Vec::with_capacity(8),
            frames: Vec::with_capacity(8),
            value_scopes: Vec::with_capacity(128),
            open_scopes: vec![true],
            scope: Scope(0),
            is_reachable: true,
            size: 0,
            error: None,
        }
    }

    /// The signature so far.
    pub fn signature(&self) -> &Signature {
        &self.f.signature
    }

    /// The signature, to append parameters or to set the result before the first return.
    pub fn signature_mut(&mut self) -> &mut Signature {
        &mut self.f.signature
    }

    /// Sets the source position of what is built next.
    pub fn set_pos(&mut self, pos: Pos) {
        self.f.set_pos(pos);
    }

    /// The position last set.
    pub fn pos(&self) -> Pos {
        self.f.current_pos()
    }

    /// The first mistake so far. A front end that can do unbounded work, as by inlining, stops when there is one.
    pub fn error(&self) -> Option<&BuildError> {
        self.error.as_ref()
    }

    /// Whether control can get here, taking no condition to be constant.
    pub fn is_reachable(&self) -> bool {
        self.is_reachable
    }

    /// The type of a value.
    pub fn ty(&self, value: Value) -> Type {
        self.f.ty(value)
    }

    /// The bits of a value that was made as a constant. Nothing is folded before [`Builder::finish`].
    pub fn as_int(&self, value: Value) -> Option<i64> {
        self.f.as_int(value)
    }

    /// A scalar constant, wrapped to its type. A float takes its bits.
    pub fn int(&mut self, ty: Type, value: i64) -> Value {
        self.node(Node::new(Op::Const, ty, &[], ty.wrap(value)), Scope(0))
    }

    /// A scalar float constant.
    pub fn float(&mut self, ty: Type, value: f64) -> Value {
        self.int(ty, ty.float_bits(value))
    }

    /// A constant of type `BOOL`.
    pub fn bool(&mut self, value: bool) -> Value {
        self.int(Type::BOOL, value.into())
    }

    /// Applies a pure operator.
    pub fn pure(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        if args.is_empty() || args.len() != op.arity() || op.is_pinned() {
            self.fail(BuildErrorKind::Type(format!("{op} is not a pure operator of {} operands", args.len())));
            return self.int(ty, 0);
        }
        let node = Node::new(op, ty, args, 0);
        if let Err(message) = crate::verify::check_types(&self.f, &node) {
            self.fail(BuildErrorKind::Type(message));
        }
        let scope = args.iter().map(|&arg| self.scope_of(arg)).max().unwrap_or_default();
        self.node(node, scope)
    }

    /// Applies an operator whose result has the type of its operand.
    pub fn unary(&mut self, op: Op, operand: Value) -> Value {
        self.pure(op, self.ty(operand), &[operand])
    }

    /// Applies a comparison, or an operator whose result has the type of its operands.
    pub fn binary(&mut self, op: Op, left: Value, right: Value) -> Value {
        self.pure(op, if op.is_compare() { Type::BOOL } else { self.ty(left) }, &[left, right])
    }

    /// Chooses between two values that are both computed.
    pub fn select(&mut self, cond: Value, then: Value, otherwise: Value) -> Value {
        self.pure(Op::Select, self.ty(then), &[cond, then, otherwise])
    }

    /// Applies `Div`, `Rem`, `DivU` or `RemU` as Java does: integers fault on a zero divisor, and `Rem` of floats
    /// is exact and has the dividend's sign.
    pub fn divide(&mut self, op: Op, dividend: Value, divisor: Value) -> Value {
        let ty = self.ty(divisor);
        if ty.is_float() && op == Op::Rem {
            return self.float_remainder(dividend, divisor);
        }
        if ty.is_int() {
            let zero = self.int(ty, 0);
            let ok = self.binary(Op::Ne, divisor, zero);
            self.check(ok, FaultKind::DivideByZero);
        }
        self.binary(op, dividend, divisor)
    }

    /// Declares a variable with its first value.
    pub fn declare(&mut self, init: Value) -> Var {
        let var = Var::new(self.variables.len());
        self.variables.push(Variable { ty: self.ty(init), scope: self.scope, listed_below: self.targets.len() });
        self.set(var, init);
        var
    }

    /// A variable's current value.
    pub fn get(&mut self, var: Var) -> Value {
        let ty = self.variable_type(var);
        let placeholder = self.node(Node::new(Op::Param, ty, &[], 0), self.scope);
        self.record(Step::Get(var, placeholder));
        placeholder
    }

    /// Assigns a variable.
    pub fn set(&mut self, var: Var, value: Value) {
        let ty = self.variable_type(var);
        self.expect(value, ty);
        if !self.is_reachable || self.error.is_some() {
            return;
        }
        let listed_below = std::mem::replace(&mut self.variables[var.index()].listed_below, self.targets.len());
        let mut added = 0;
        for frame in self.frames.iter().rev().take_while(|frame| frame.label.index() >= listed_below) {
            self.targets[frame.label.index()].assigned.push(var);
            added += 1;
        }
        self.grow(added);
        self.record(Step::Set(var, value));
    }

    /// Opens a block. A jump to the label goes to its [`Builder::end`].
    pub fn begin_block(&mut self) -> Label {
        self.begin(Construct::Block)
    }

    /// Opens a loop. A jump to the label, or reaching its [`Builder::end`], repeats it; to leave it, jump to an
    /// enclosing block.
    pub fn begin_loop(&mut self) -> Label {
        self.begin(Construct::Loop)
    }

    /// Opens the arm that runs when `cond` holds. [`Builder::begin_else`] may follow, and [`Builder::end`] must.
    pub fn begin_if(&mut self, cond: Value) {
        self.expect(cond, Type::BOOL);
        self.begin(Construct::If(cond));
    }

    /// Closes the first arm of the innermost condition and opens the second.
    pub fn begin_else(&mut self) {
        let Some(&Frame { construct: Construct::If(_), in_else: false, label, is_entered, .. }) = self.frames.last()
        else {
            return self.fail(BuildErrorKind::Unbalanced);
        };
        self.jump(label);
        self.is_reachable = is_entered;
        self.record(Step::Else);
        self.open_scopes[self.scope.0 as usize] = false;
        self.open_scope();
        self.frames.last_mut().expect("matched above").in_else = true;
    }

    /// Closes the innermost block, loop or condition.
    pub fn end(&mut self) {
        if let Some(Frame { construct: Construct::If(_), in_else: false, .. }) = self.frames.last() {
            self.begin_else();
        }
        let Some(Frame { construct, label, outer_scope, is_entered, .. }) = self.frames.pop() else {
            return self.fail(BuildErrorKind::Unbalanced);
        };
        self.jump(label);
        self.is_reachable = is_entered;
        self.record(Step::End);
        self.open_scopes[self.scope.0 as usize] = false;
        self.scope = outer_scope;
        let target = &mut self.targets[label.index()];
        target.is_open = false;
        self.is_reachable = construct != Construct::Loop && target.jumps > 0;
        let carried = target.assigned.len().saturating_mul(target.jumps);
        self.grow(carried);
    }

    /// Leaves a block or repeats a loop.
    pub fn jump(&mut self, label: Label) {
        match self.targets.get_mut(label.index()) {
            Some(target) if target.is_open => target.jumps += usize::from(self.is_reachable),
            _ => self.fail(BuildErrorKind::OutOfScope("label")),
        }
        self.record(Step::Jump(label));
        self.is_reachable = false;
    }

    /// Jumps when `cond` holds.
    pub fn jump_if(&mut self, cond: Value, label: Label) {
        self.begin_if(cond);
        self.jump(label);
        self.end();
    }

    /// Jumps unless `cond` holds.
    pub fn jump_unless(&mut self, cond: Value, label: Label) {
        let fails = self.unary(Op::Not, cond);
        self.jump_if(fails, label);
    }

    /// Returns, with a value of the result's [`Prim::value_type`](crate::Prim::value_type) if there is a result.
    pub fn ret(&mut self, value: Option<Value>) {
        let value = match (self.f.signature.result, value) {
            (Some(prim), Some(value)) => Some(self.narrow(prim, value)),
            (None, None) => None,
            (Some(_), None) => return self.fail(BuildErrorKind::MissingReturn),
            (None, Some(_)) => return self.fail(BuildErrorKind::Type("the function has no result".into())),
        };
        self.record(Step::Plain(Stmt::Return(value)));
        self.is_reachable = false;
    }

    /// The function in clean SSA form, as [`Function::cleaned`] describes it.
    pub fn finish(mut self) -> Result<Function, BuildError> {
        if !self.frames.is_empty() {
            self.fail(BuildErrorKind::Unbalanced);
        }
        if self.is_reachable {
            self.ret(None);
        }
        if let Some(error) = self.error {
            return Err(error);
        }
        ssa::construct(&mut self.f, self.steps, &self.targets, &self.variables);
        Ok(self.f.cleaned())
    }

    fn begin(&mut self, construct: Construct) -> Label {
        if self.frames.len() >= MAX_NESTING {
            self.fail(BuildErrorKind::TooDeep);
        }
        let label = self.f.new_label(&[]);
        self.targets.push(Target { is_open: true, ..Target::default() });
        let (outer_scope, is_entered) = (self.scope, self.is_reachable);
        self.frames.push(Frame { construct, label, outer_scope, is_entered, in_else: false });
        self.open_scope();
        self.record(Step::Begin(construct, label));
        label
    }

    fn open_scope(&mut self) {
        self.scope = Scope(self.open_scopes.len() as u32);
        self.open_scopes.push(true);
    }

    fn check(&mut self, ok: Value, kind: FaultKind) {
        let fault = self.f.new_fault(kind, self.pos());
        self.record(Step::Plain(Stmt::Check { ok, fault }));
    }

    fn node(&mut self, node: Node, scope: Scope) -> Value {
        self.grow(1);
        self.value_scopes.push(scope);
        self.f.push(node)
    }

    fn record(&mut self, step: Step) {
        self.grow(1);
        if self.is_reachable && self.error.is_none() {
            self.steps.push(step);
        }
    }

    fn grow(&mut self, operations: usize) {
        self.size = self.size.saturating_add(operations);
        if self.size > MAX_SIZE {
            self.fail(BuildErrorKind::TooLarge);
        }
    }

    fn scope_of(&mut self, value: Value) -> Scope {
        let scope = self.value_scopes[value.index()];
        if !self.open_scopes[scope.0 as usize] {
            self.fail(BuildErrorKind::OutOfScope("value"));
        }
        scope
    }

    fn variable_type(&mut self, var: Var) -> Type {
        let Variable { ty, scope, .. } = self.variables[var.index()];
        if !self.open_scopes[scope.0 as usize] {
            self.fail(BuildErrorKind::OutOfScope("variable"));
        }
        ty
    }

    fn expect(&mut self, value: Value, ty: Type) {
        self.scope_of(value);
        if self.ty(value) != ty {
            self.fail(BuildErrorKind::Type(format!("expected {ty}, found {}", self.ty(value))));
        }
    }

    #[cold]
    fn fail(&mut self, kind: BuildErrorKind) {
        let pos = self.pos();
        self.error.get_or_insert(BuildError { kind, pos });
    }
}
