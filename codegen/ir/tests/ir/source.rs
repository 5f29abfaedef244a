//! A small language of `i32`s over two arrays, lowered naively, as a front end would.

use adlc_ir::{Array, Builder, Function, Label, Op, Parameter, Prim, Signature, Type, Value, Var};

pub const VARIABLES: usize = 4;

#[derive(Clone, Debug)]
pub enum Expr {
    Int(i32),
    Var(usize),
    Length(usize),
    Load(usize, Box<Expr>),
    Binary(Op, Box<[Expr; 2]>),
    Choose(Box<Cond>, Box<[Expr; 2]>),
    Assign(usize, Box<Expr>),
}

#[derive(Clone, Debug)]
pub enum Cond {
    Compare(Op, Expr, Expr),
    Not(Box<Cond>),
    /// `&&`, or with `true`, `||`.
    ShortCircuit(bool, Box<[Cond; 2]>),
}

#[derive(Clone, Debug)]
pub enum Stmt {
    Set(usize, Expr),
    Store(usize, Expr, Expr),
    If(Cond, Vec<Stmt>, Vec<Stmt>),
    Block(Vec<Stmt>),
    Loop(Vec<Stmt>),
    /// To the block or loop this many levels out.
    Jump(usize),
    Return(Expr),
}

pub fn signature(params: &[(&str, Prim, bool)], result: Option<Prim>) -> Signature {
    let params = params.iter().map(|&(name, prim, is_array)| Parameter { name: name.into(), prim, is_array });
    Signature { params: params.collect(), result }
}

/// `fn(a: [i32], b: [i32], n: i32) -> i32`. The last variable starts as `n`, the others as 0, and the result is
/// variable 1 unless the body returns.
pub fn lower(body: &[Stmt]) -> Function {
    let params = [("a", Prim::I32, true), ("b", Prim::I32, true), ("n", Prim::I32, false)];
    let mut b = Builder::new("test", signature(&params, Some(Prim::I32)));
    let arrays = [b.array(0), b.array(1)];
    let variables = std::array::from_fn(|index| {
        let init = if index == VARIABLES - 1 { b.argument(2) } else { b.int(Type::I32, 0) };
        b.declare(init)
    });
    let mut lowering = Lowering { b, arrays, variables, labels: Vec::new() };
    lowering.stmts(body);
    lowering.stmts(&[Stmt::Return(Expr::Var(1))]);
    lowering.b.finish().unwrap()
}

struct Lowering {
    b: Builder,
    arrays: [Array; 2],
    variables: [Var; VARIABLES],
    labels: Vec<Label>,
}

impl Lowering {
    fn stmts(&mut self, stmts: &[Stmt]) {
        for stmt in stmts {
            match stmt {
                Stmt::Set(var, value) => self.assign(self.variables[*var], value),
                Stmt::Store(array, index, value) => {
                    let (index, value) = (self.expr(index), self.expr(value));
                    self.b.store(self.arrays[*array], index, value);
                }
                Stmt::If(cond, then, otherwise) => {
                    let cond = self.cond(cond);
                    self.b.begin_if(cond);
                    self.stmts(then);
                    self.b.begin_else();
                    self.stmts(otherwise);
                    self.b.end();
                }
                Stmt::Block(body) | Stmt::Loop(body) => {
                    self.labels.push(if matches!(stmt, Stmt::Loop(_)) {
                        self.b.begin_loop()
                    } else {
                        self.b.begin_block()
                    });
                    self.stmts(body);
                    self.labels.pop();
                    self.b.end();
                }
                Stmt::Jump(levels) => self.b.jump(self.labels[self.labels.len() - 1 - levels]),
                Stmt::Return(value) => {
                    let value = self.expr(value);
                    self.b.ret(Some(value));
                }
            }
        }
    }

    fn assign(&mut self, var: Var, value: &Expr) {
        let value = self.expr(value);
        self.b.set(var, value);
    }

    fn expr(&mut self, expr: &Expr) -> Value {
        match expr {
            Expr::Int(value) => self.b.int(Type::I32, (*value).into()),
            Expr::Var(var) => self.b.get(self.variables[*var]),
            Expr::Length(array) => self.arrays[*array].length,
            Expr::Load(array, index) => {
                let index = self.expr(index);
                self.b.load(self.arrays[*array], index)
            }
            Expr::Binary(op, operands) => {
                let (left, right) = (self.expr(&operands[0]), self.expr(&operands[1]));
                if *op == Op::Div { self.b.divide(*op, left, right) } else { self.b.binary(*op, left, right) }
            }
            Expr::Choose(cond, arms) => {
                let (cond, zero) = (self.cond(cond), self.b.int(Type::I32, 0));
                let result = self.b.declare(zero);
                self.b.begin_if(cond);
                self.assign(result, &arms[0]);
                self.b.begin_else();
                self.assign(result, &arms[1]);
                self.b.end();
                self.b.get(result)
            }
            Expr::Assign(var, value) => {
                self.assign(self.variables[*var], value);
                self.b.get(self.variables[*var])
            }
        }
    }

    fn cond(&mut self, cond: &Cond) -> Value {
        match cond {
            Cond::Compare(op, left, right) => {
                let (left, right) = (self.expr(left), self.expr(right));
                self.b.binary(*op, left, right)
            }
            Cond::Not(cond) => {
                let cond = self.cond(cond);
                self.b.unary(Op::Not, cond)
            }
            Cond::ShortCircuit(is_or, operands) => {
                let left = self.cond(&operands[0]);
                let result = self.b.declare(left);
                self.b.begin_if(left);
                if *is_or {
                    self.b.begin_else();
                }
                let right = self.cond(&operands[1]);
                self.b.set(result, right);
                self.b.end();
                self.b.get(result)
            }
        }
    }
}
