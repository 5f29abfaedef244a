//! From syntax to a typed [`Body`], by the rules of the Java Language Specification.
//!
//! What no Java compiler would accept is an error. What one might accept, but the subset lacks, skips the method.

mod call;
mod expression;
mod field;
mod flow;
mod operator;
mod statement;
mod switch;

use crate::declarations::{ClassId, Declarations, Method};
use crate::diagnostic::{Checked, error, unsupported};
use crate::limits;
use crate::syntax::{Kind, Node, Tree};
use crate::typed::{
    Body, Constant, Exit, Expr, ExprId, ExprKind, Local, LocalData, Operator, Stmt, StmtId, StmtKind, Ty,
};
use adlc_ir::{Function, Pos, Signature};
use rustc_hash::{FxHashMap, FxHashSet};

/// What the methods of one file share.
pub(crate) struct Context<'t> {
    tree: &'t Tree<'t>,
    declarations: &'t Declarations<'t>,
    fields: Vec<field::State>,
    /// The names that appear anywhere but as an array that is read, found on first need.
    escaping_names: Option<FxHashSet<&'t str>>,
    /// Where constants are folded, so that they mean what the IR's operators do.
    scratch: Function,
    depth: u32,
}

#[derive(Clone, Copy)]
struct Variable {
    local: Local,
    constant: Option<Constant>,
    is_read_only: bool,
}

/// A statement that `break`, `continue` or `yield` may leave.
struct Enclosing<'t> {
    kind: Enclosure<'t>,
    exit: Exit,
}

enum Enclosure<'t> {
    /// Its name, and the kind of statement that it labels.
    Label(&'t str, Kind),
    Loop {
        next_iteration: Option<Exit>,
    },
    Switch,
    /// The assignments of its results, which get their conversions once all are known.
    SwitchExpression {
        result: Local,
        yields: Vec<ExprId>,
    },
}

/// Checks one method, or one field's initialiser.
struct Checker<'t, 'c> {
    context: &'c mut Context<'t>,
    class: ClassId,
    /// The field being initialised, if this is no method.
    field: Option<usize>,
    result: Ty,
    body: Body,
    variables: FxHashMap<&'t str, Variable>,
    /// The keys of `variables`, in order of declaration. Java lets no local hide another.
    in_scope: Vec<&'t str>,
    blank_finals: FxHashSet<u32>,
    enclosing: Vec<Enclosing<'t>>,
}

impl<'t> Context<'t> {
    pub fn new(tree: &'t Tree<'t>, declarations: &'t Declarations<'t>) -> Self {
        let fields = vec![field::State::Unseen; declarations.fields.len()];
        let scratch = Function::new("", Signature::default());
        Self { tree, declarations, fields, escaping_names: None, scratch, depth: 0 }
    }

    pub fn check_method(&mut self, method: &Method<'t>) -> Checked<Body> {
        let pos = method.name.pos();
        if !method.is_static {
            return unsupported(pos, "it is not static");
        }
        let (result, params) = (method.result.clone()?, method.params.as_ref().map_err(Clone::clone)?);
        let Some(block) = method.body else { return unsupported(pos, "it has no body") };
        let mut checker = Checker::new(self, method.class, result);
        let expected_size = block.size().min(limits::METHOD_SIZE as usize);
        checker.body.exprs.reserve(expected_size * 2 / 3);
        checker.body.stmts.reserve(expected_size / 4);
        for param in params {
            checker.declare(param.name, param.ty, param.is_final)?;
        }
        checker.statement(block)?;
        if flow::completes(&checker.body, &checker.blank_finals, checker.context.tree)? && result != Ty::Void {
            return error(pos, format!("`{}` can reach its end without returning a value", method.name.text()));
        }
        Ok(checker.body)
    }
}

impl<'t, 'c> Checker<'t, 'c> {
    fn new(context: &'c mut Context<'t>, class: ClassId, result: Ty) -> Self {
        Self {
            context,
            class,
            field: None,
            result,
            body: Body::default(),
            variables: FxHashMap::default(),
            in_scope: Vec::new(),
            blank_finals: FxHashSet::default(),
            enclosing: Vec::new(),
        }
    }

    /// Checks something one level deeper, within the limits.
    fn nested<T>(&mut self, pos: Pos, check: impl FnOnce(&mut Self) -> Checked<T>) -> Checked<T> {
        if self.context.depth >= limits::NESTING {
            return unsupported(pos, format!("it nests deeper than the limit of {} levels", limits::NESTING));
        }
        if self.body.size() > limits::METHOD_SIZE {
            let limit = limits::METHOD_SIZE;
            return unsupported(pos, format!("it is larger than the limit of {limit} expressions and statements"));
        }
        self.context.depth += 1;
        let checked = limits::with_stack(|| check(self));
        self.context.depth -= 1;
        checked
    }

    fn scoped<T>(&mut self, check: impl FnOnce(&mut Self) -> Checked<T>) -> Checked<T> {
        let outer = self.in_scope.len();
        let checked = check(self);
        for name in self.in_scope.drain(outer..) {
            self.variables.remove(name);
        }
        checked
    }

    fn declare(&mut self, name: Node<'t>, ty: Ty, is_read_only: bool) -> Checked<Local> {
        let local = self.new_local(ty);
        if name.text() != "_"
            && self.variables.insert(name.text(), Variable { local, constant: None, is_read_only }).is_some()
        {
            return error(name.pos(), format!("variable `{}` is already defined", name.text()));
        }
        self.in_scope.push(name.text());
        Ok(local)
    }

    fn new_local(&mut self, ty: Ty) -> Local {
        self.body.locals.push(LocalData { ty, is_assigned: false });
        Local(self.body.locals.len() as u32 - 1)
    }

    fn new_exit(&mut self) -> Exit {
        self.body.exits += 1;
        Exit(self.body.exits - 1)
    }

    fn ty(&self, expr: ExprId) -> Ty {
        self.body[expr].ty
    }

    fn expr(&mut self, kind: ExprKind, ty: Ty, pos: Pos) -> ExprId {
        let body = &self.body;
        let pure = |expr: &ExprId| body[*expr].is_pure;
        let cannot_fault = |divisor: &ExprId| body.known(*divisor).is_some_and(|divisor| divisor.bits != 0);
        let is_pure = match &kind {
            ExprKind::Const(_) | ExprKind::Known(_) | ExprKind::Table(_) | ExprKind::Local(_) => true,
            ExprKind::Length(operand) | ExprKind::Convert(operand) => pure(operand),
            ExprKind::Binary(operator, left, right) => {
                let is_float = ty.number().is_some_and(|prim| prim.is_float());
                let is_total = match operator {
                    Operator::Div => is_float || cannot_fault(right),
                    Operator::Rem => !is_float && cannot_fault(right),
                    _ => true,
                };
                is_total && pure(left) && pure(right)
            }
            ExprKind::Primitive(op, args) => !crate::arithmetic::divides(*op) && body.arguments(args).iter().all(pure),
            ExprKind::ShortCircuit { left, right, .. } => pure(left) && pure(right),
            ExprKind::Conditional { test, then, otherwise } => pure(test) && pure(then) && pure(otherwise),
            _ => false,
        };
        self.body.exprs.push(Expr { kind, ty, pos, is_pure });
        ExprId(self.body.exprs.len() as u32 - 1)
    }

    fn constant(&mut self, constant: Constant, pos: Pos) -> ExprId {
        self.expr(ExprKind::Const(constant), Ty::Prim(constant.prim), pos)
    }

    /// A variable as the target of an assignment.
    fn written(&mut self, local: Local, pos: Pos) -> ExprId {
        self.body.locals[local.0 as usize].is_assigned = true;
        self.read(local, pos)
    }

    fn read(&mut self, local: Local, pos: Pos) -> ExprId {
        self.expr(ExprKind::Local(local), self.body.locals[local.0 as usize].ty, pos)
    }

    fn stmt(&mut self, kind: StmtKind, pos: Pos) -> StmtId {
        self.body.stmts.push(Stmt { kind, pos });
        self.body.root()
    }

    fn block_of(&mut self, stmts: &[StmtId], pos: Pos) -> StmtId {
        let start = self.body.blocks.len() as u32;
        self.body.blocks.extend_from_slice(stmts);
        self.stmt(StmtKind::Block(start..self.body.blocks.len() as u32), pos)
    }
}

fn outside_subset<T>(node: Node) -> Checked<T> {
    unsupported(node.pos(), format!("{} is outside the subset", node.description()))
}
