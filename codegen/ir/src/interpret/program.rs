//! Flattens a function into a list of instructions.
//!
//! Each pure node is computed as soon as the loads and parameters behind it are known, which takes it out of
//! every loop that it can leave.

use crate::{FaultId, Function, Label, Op, Region, Stmt, Type, Value};

pub(super) enum Inst<'f> {
    /// The common case of `Other`, with its node at hand. Unused operands repeat the first.
    Scalar {
        result: Value,
        op: Op,
        ty: Type,
        source: Type,
        args: [Value; 3],
    },
    Other(Value),
    Check {
        ok: Value,
        fault: FaultId,
    },
    GotoUnless {
        cond: Value,
        target: usize,
    },
    Goto {
        target: usize,
    },
    Pass {
        params: &'f [Value],
        args: &'f [Value],
    },
    Return(Option<Value>),
}

pub(super) fn flatten(f: &Function) -> Vec<Inst<'_>> {
    let mut ready_at = vec![0; f.value_count()];
    number_definitions(f, f.body, &mut ready_at, &mut 0);
    let mut waiting = Vec::new();
    for (index, is_used) in f.used_values().into_iter().enumerate() {
        let value = Value::new(index);
        if is_used && f[value].is_pure() {
            ready_at[index] = f[value].args().iter().map(|arg| ready_at[arg.index()]).max().unwrap_or(0);
            waiting.push((ready_at[index], value));
        }
    }
    waiting.sort_unstable_by(|a, b| b.cmp(a));
    let mut flattener =
        Flattener { f, program: Vec::new(), waiting, defined: 0, jumps: vec![Vec::new(); f.label_count()] };
    flattener.compute_ready();
    flattener.region(f.body);
    flattener.program
}

/// Numbers the loads, stores and labels from 1, in the order in which they define their values.
fn number_definitions(f: &Function, region: Region, numbers: &mut [u32], last: &mut u32) {
    let define = |values: &[Value], numbers: &mut [u32], last: &mut u32| {
        *last += 1;
        values.iter().for_each(|value| numbers[value.index()] = *last);
    };
    for stmt in &f[region] {
        match *stmt {
            Stmt::Eval(value) if f[value].op.is_pinned() => define(&[value], numbers, last),
            Stmt::Loop { label, .. } => define(&f[label].params, numbers, last),
            _ => {}
        }
        stmt.regions().for_each(|nested| number_definitions(f, nested, numbers, last));
        if let Stmt::Block { label, .. } = *stmt {
            define(&f[label].params, numbers, last);
        }
    }
}

struct Flattener<'f> {
    f: &'f Function,
    program: Vec<Inst<'f>>,
    /// The pure nodes still to compute and the definitions that they wait for, the next one last.
    waiting: Vec<(u32, Value)>,
    defined: u32,
    /// For each label, the instructions that go to it.
    jumps: Vec<Vec<usize>>,
}

impl<'f> Flattener<'f> {
    fn region(&mut self, region: Region) {
        let f = self.f;
        for stmt in &f[region] {
            match *stmt {
                Stmt::Eval(value) if f[value].op.is_pinned() => {
                    self.program.push(Inst::Other(value));
                    self.after_definition();
                }
                Stmt::Eval(_) => {}
                Stmt::Check { ok, fault } => self.program.push(Inst::Check { ok, fault }),
                Stmt::If { cond, then, otherwise } => {
                    let skip_then = self.push(Inst::GotoUnless { cond, target: 0 });
                    self.region(then);
                    let skip_otherwise = self.push(Inst::Goto { target: 0 });
                    self.aim(skip_then, self.program.len());
                    self.region(otherwise);
                    self.aim(skip_otherwise, self.program.len());
                }
                Stmt::Block { label, body } => {
                    self.region(body);
                    self.aim_jumps(label, self.program.len());
                    self.after_definition();
                }
                Stmt::Loop { label, ref inits, body } => {
                    let start = self.push(Inst::Pass { params: &f[label].params, args: inits }) + 1;
                    self.after_definition();
                    self.region(body);
                    self.aim_jumps(label, start);
                }
                Stmt::Jump { label, ref args } => {
                    self.program.push(Inst::Pass { params: &f[label].params, args });
                    let jump = self.push(Inst::Goto { target: 0 });
                    self.jumps[label.index()].push(jump);
                }
                Stmt::Return(value) => self.program.push(Inst::Return(value)),
            }
        }
    }

    fn push(&mut self, inst: Inst<'f>) -> usize {
        self.program.push(inst);
        self.program.len() - 1
    }

    fn aim(&mut self, jump: usize, at: usize) {
        if let Inst::Goto { target } | Inst::GotoUnless { target, .. } = &mut self.program[jump] {
            *target = at;
        }
    }

    fn aim_jumps(&mut self, label: Label, at: usize) {
        std::mem::take(&mut self.jumps[label.index()]).into_iter().for_each(|jump| self.aim(jump, at));
    }

    fn after_definition(&mut self) {
        self.defined += 1;
        self.compute_ready();
    }

    fn compute_ready(&mut self) {
        while let Some((_, result)) = self.waiting.pop_if(|(ready_at, _)| *ready_at <= self.defined) {
            let node = &self.f[result];
            self.program.push(if node.op.is_lanewise() && node.ty.is_scalar() {
                let args = node.args.map(|arg| if arg == Value::NONE { node.args[0] } else { arg });
                Inst::Scalar { result, op: node.op, ty: node.ty, source: self.f.ty(args[0]), args }
            } else {
                Inst::Other(result)
            });
        }
    }
}
