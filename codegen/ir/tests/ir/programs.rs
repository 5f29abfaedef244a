//! Random programs give the same result, fault and stores when walked as a tree and when built and interpreted.

use adlc_ir::{Arg, Interpreter, Op, Outcome, Type, eval};
use fastrand::Rng;

use crate::source::{Cond, Expr, Stmt, VARIABLES, lower};

const LENGTH: usize = 8;

fn expr(rng: &mut Rng, depth: u32) -> Expr {
    let inner = |rng: &mut Rng| expr(rng, depth - 1);
    match rng.u32(..if depth == 0 { 5 } else { 13 }) {
        0 | 1 => Expr::Int(rng.i32(-1..4)),
        2..=4 => Expr::Var(rng.usize(..VARIABLES)),
        5..=7 => Expr::Load(rng.usize(..2), index(rng).into()),
        8..=10 => {
            let op = rng.choice([Op::Add, Op::Add, Op::Sub, Op::Sub, Op::Mul, Op::Xor, Op::And, Op::Div]).unwrap();
            Expr::Binary(op, [inner(rng), inner(rng)].into())
        }
        11 => Expr::Choose(cond(rng, depth - 1).into(), [inner(rng), inner(rng)].into()),
        _ => Expr::Assign(rng.usize(..VARIABLES), inner(rng).into()),
    }
}

/// Mostly in bounds, and often the same as another.
fn index(rng: &mut Rng) -> Expr {
    let var = Expr::Var(rng.usize(..2));
    match rng.u32(..12) {
        0 => var,
        1..=5 => Expr::Int(rng.i32(0..2)),
        _ => Expr::Binary(Op::And, [var, Expr::Int(3)].into()),
    }
}

fn cond(rng: &mut Rng, depth: u32) -> Cond {
    match rng.u32(..if depth == 0 { 3 } else { 6 }) {
        0..=2 => {
            Cond::Compare(rng.choice([Op::Eq, Op::Ne, Op::Lt, Op::Le, Op::LtU]).unwrap(), expr(rng, 1), expr(rng, 0))
        }
        3 => Cond::Not(cond(rng, depth - 1).into()),
        _ => Cond::ShortCircuit(rng.bool(), [cond(rng, depth - 1), cond(rng, depth - 1)].into()),
    }
}

fn stmts(rng: &mut Rng, depth: u32, labels: usize) -> Vec<Stmt> {
    let exit = |rng: &mut Rng| match rng.usize(..labels * 2 + 1) / 2 {
        levels if levels < labels => Stmt::Jump(levels),
        _ => Stmt::Return(expr(rng, 1)),
    };
    let stmt = |rng: &mut Rng| match rng.u32(..if depth == 0 { 11 } else { 21 }) {
        0..=4 => Stmt::Set(rng.usize(..VARIABLES), expr(rng, 2)),
        5..=7 => Stmt::Store(rng.usize(..2), index(rng), expr(rng, 1)),
        8 | 9 => Stmt::If(cond(rng, 2), vec![exit(rng)], vec![]),
        10 => exit(rng),
        11..=13 => Stmt::If(cond(rng, 2), stmts(rng, depth - 1, labels), vec![]),
        14..=16 => Stmt::If(cond(rng, 2), stmts(rng, depth - 1, labels), stmts(rng, depth - 1, labels)),
        17 | 18 => Stmt::Block(stmts(rng, depth - 1, labels + 1)),
        _ => {
            let counter = rng.usize(..VARIABLES);
            let next = Expr::Assign(counter, Expr::Binary(Op::Add, [Expr::Var(counter), Expr::Int(1)].into()).into());
            let mut body = vec![Stmt::If(Cond::Compare(Op::LtU, Expr::Int(5), next), vec![Stmt::Jump(1)], vec![])];
            body.extend(stmts(rng, depth - 1, labels + 2));
            Stmt::Block(vec![Stmt::Loop(body)])
        }
    };
    (0..rng.u32(..5)).map(|_| stmt(rng)).collect()
}

#[derive(Debug, PartialEq)]
enum Exit {
    Jump(usize),
    Return(i32),
    Fault { status: i32, index: i32 },
    Endless,
}

struct Walker {
    memory: Vec<i32>,
    starts: [usize; 2],
    variables: [i32; VARIABLES],
    iterations: u32,
}

impl Walker {
    fn element(&mut self, array: usize, index: i32) -> Result<&mut i32, Exit> {
        self.memory[self.starts[array]..][..LENGTH].get_mut(index as usize).ok_or(Exit::Fault { status: 1, index })
    }

    fn apply(&mut self, op: Op, left: &Expr, right: &Expr) -> Result<i32, Exit> {
        match [self.expr(left)?, self.expr(right)?, 0] {
            [_, 0, _] if op == Op::Div => Err(Exit::Fault { status: 2, index: 0 }),
            operands => Ok(eval::scalar(op, Type::I32, Type::I32, operands.map(i64::from)) as i32),
        }
    }

    fn expr(&mut self, expr: &Expr) -> Result<i32, Exit> {
        Ok(match expr {
            Expr::Int(value) => *value,
            Expr::Var(var) => self.variables[*var],
            Expr::Length(_) => LENGTH as i32,
            Expr::Load(array, index) => self.expr(index).and_then(|index| self.element(*array, index).copied())?,
            Expr::Binary(op, operands) => self.apply(*op, &operands[0], &operands[1])?,
            Expr::Choose(cond, arms) => self.cond(cond).and_then(|holds| self.expr(&arms[usize::from(!holds)]))?,
            Expr::Assign(var, value) => self.expr(value).inspect(|&value| self.variables[*var] = value)?,
        })
    }

    fn cond(&mut self, cond: &Cond) -> Result<bool, Exit> {
        Ok(match cond {
            Cond::Compare(op, left, right) => self.apply(*op, left, right)? != 0,
            Cond::Not(cond) => !self.cond(cond)?,
            Cond::ShortCircuit(true, operands) => self.cond(&operands[0])? || self.cond(&operands[1])?,
            Cond::ShortCircuit(false, operands) => self.cond(&operands[0])? && self.cond(&operands[1])?,
        })
    }

    /// Returns whether the body jumped to its own label.
    fn labelled(&mut self, body: &[Stmt]) -> Result<bool, Exit> {
        match self.stmts(body) {
            Err(Exit::Jump(0)) => Ok(true),
            Err(Exit::Jump(levels)) => Err(Exit::Jump(levels - 1)),
            other => other.map(|()| false),
        }
    }

    fn stmts(&mut self, stmts: &[Stmt]) -> Result<(), Exit> {
        for stmt in stmts {
            match stmt {
                Stmt::Set(var, value) => self.variables[*var] = self.expr(value)?,
                Stmt::Store(array, index, value) => {
                    let (index, value) = (self.expr(index)?, self.expr(value)?);
                    *self.element(*array, index)? = value;
                }
                Stmt::If(cond, then, otherwise) => {
                    self.cond(cond).and_then(|holds| self.stmts(if holds { then } else { otherwise }))?
                }
                Stmt::Block(body) => drop(self.labelled(body)?),
                Stmt::Loop(body) => loop {
                    self.iterations = self.iterations.checked_sub(1).ok_or(Exit::Endless)?;
                    self.labelled(body)?;
                },
                Stmt::Jump(levels) => return Err(Exit::Jump(*levels)),
                Stmt::Return(value) => return Err(Exit::Return(self.expr(value)?)),
            }
        }
        Ok(())
    }
}

fn to_bytes(words: &[i32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

#[test]
fn building_and_cleaning_keep_the_meaning() {
    for seed in crate::seeds(1500) {
        let rng = &mut Rng::with_seed(seed);
        let body = stmts(rng, 3, 0);
        let f = lower(&body);
        let interpreter = Interpreter::new(&f).unwrap_or_else(|error| panic!("seed {seed}: {error}\n{f}"));
        for starts in [[0, LENGTH], [0, 0], [1, 0], [0, LENGTH]] {
            let (n, words) = (rng.i32(-1..4), (0..2 * LENGTH).map(|_| rng.i32(-1..4)).collect::<Vec<_>>());
            let mut memory = to_bytes(&words);
            let mut walker = Walker { memory: words, starts, variables: [0, 0, 0, n], iterations: 200 };
            let expected = walker.stmts(&body).err().unwrap_or(Exit::Return(walker.variables[1]));
            if expected == Exit::Endless {
                continue;
            }
            let [a, b] = starts.map(|start| Arg::Array { offset: start * 4, length: LENGTH });
            let actual = match interpreter.run(&mut memory, &[a, b, Arg::Scalar(n.into())], 1_000_000) {
                Ok(Outcome::Returned(value)) => Exit::Return(value.unwrap() as i32),
                Ok(Outcome::Faulted { fault, index }) => Exit::Fault { status: f[fault].kind.status(), index },
                Err(error) => panic!("seed {seed}: {error}\n{f}"),
            };
            assert_eq!((actual, memory), (expected, to_bytes(&walker.memory)), "seed {seed}: {body:?}\n{f}");
        }
    }
}

#[test]
fn no_load_or_parameter_is_left_unused() {
    for seed in crate::seeds(300) {
        let f = lower(&stmts(&mut Rng::with_seed(seed), 3, 0));
        let mut is_operand = vec![false; f.value_count()];
        f.walk(f.body, &mut |stmt| match *stmt {
            adlc_ir::Stmt::Eval(load) if f[load].op == Op::Load => {}
            _ => stmt.operands().iter().for_each(|value| is_operand[value.index()] = true),
        });
        for (index, is_used) in f.used_values().into_iter().enumerate() {
            let args = f[adlc_ir::Value::new(index)].args().iter().filter(|_| is_used);
            args.for_each(|arg| is_operand[arg.index()] = true);
        }
        f.walk(f.body, &mut |stmt| {
            let defined = match stmt {
                adlc_ir::Stmt::Eval(load) => std::slice::from_ref(load),
                adlc_ir::Stmt::Block { label, .. } | adlc_ir::Stmt::Loop { label, .. } => &f[*label].params,
                _ => &[],
            };
            assert!(defined.iter().all(|value| is_operand[value.index()]), "seed {seed}: {stmt:?} in\n{f}");
        });
    }
}
