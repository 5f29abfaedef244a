//! Copies statements, with new labels, loads and stores.

use adlc_ir::{FaultId, Function, Label, Op, Region, Stmt, Type, Value, Values};
use rustc_hash::FxHashMap;

use super::Source;
use super::nodes::{Nodes, Rewriter, deep, map_fault};

pub struct Copier {
    pub rewriter: Rewriter,
    /// What each label that the statements may jump to becomes, unless it stays as it is.
    pub labels: FxHashMap<Label, Label>,
    /// Whether a guard covers each check, which the copy then leaves out.
    pub guarded: FxHashMap<FaultId, bool>,
}

impl Copier {
    pub fn new() -> Copier {
        Copier { rewriter: Rewriter::new(), labels: FxHashMap::default(), guarded: FxHashMap::default() }
    }

    pub fn stmts(&mut self, f: &mut Function, stmts: &[Stmt]) -> Region {
        let mut copies = Vec::with_capacity(stmts.len());
        for stmt in stmts {
            if !matches!(stmt, Stmt::Check { fault, .. } if self.guarded.get(fault) == Some(&true)) {
                copies.push(deep(|| self.stmt(f, stmt)));
            }
        }
        f.new_region(copies)
    }

    fn region(&mut self, f: &mut Function, region: Region) -> Region {
        self.stmts(f, &f[region].clone())
    }

    pub fn label(&mut self, f: &mut Function, label: Label) -> Label {
        f.set_pos(f[label].pos);
        let copy = f.label_for(&f[label].params.clone());
        f[label].params.iter().zip(&f[copy].params).for_each(|(&param, &new)| self.rewriter.bind(param, new));
        self.labels.insert(label, copy);
        copy
    }

    pub fn stmt(&mut self, f: &mut Function, stmt: &Stmt) -> Stmt {
        let rewriter = &mut self.rewriter;
        match stmt {
            &Stmt::Eval(value) if f[value].is_pure() => Stmt::Eval(rewriter.rewrite(f, value)),
            &Stmt::Eval(value) => {
                let node = f[value];
                let args = rewriter.rewrite_all(f, node.args());
                f.set_pos(f.pos(value));
                let copy = f.pinned(node.op, node.ty, &args, node.imm);
                rewriter.bind(value, copy);
                Stmt::Eval(copy)
            }
            &Stmt::Check { ok, fault } => {
                let fault = map_fault(f[fault], |value| rewriter.rewrite(f, value));
                Stmt::Check { ok: rewriter.rewrite(f, ok), fault: f.new_fault(fault.kind, fault.pos) }
            }
            &Stmt::If { cond, then, otherwise } => Stmt::If {
                cond: rewriter.rewrite(f, cond),
                then: self.region(f, then),
                otherwise: self.region(f, otherwise),
            },
            &Stmt::Block { label, body } => Stmt::Block { label: self.label(f, label), body: self.region(f, body) },
            Stmt::Loop { label, inits, body } => Stmt::Loop {
                inits: rewriter.rewrite_all(f, inits),
                label: self.label(f, *label),
                body: self.region(f, *body),
            },
            Stmt::Jump { label, args } => {
                Stmt::Jump { label: *self.labels.get(label).unwrap_or(label), args: rewriter.rewrite_all(f, args) }
            }
            Stmt::Return(_) => rewriter.rewrite_exit(f, stmt),
        }
    }
}

/// A copy of a loop that stops after `count` iterations, an `i64`, and the variables that it leaves.
pub fn first_iterations(f: &mut Function, source: &Source, count: Value) -> (Stmt, Values) {
    let mut copier = Copier::new();
    let repeat = copier.label(f, source.label);
    let variables = f[repeat].params.clone();
    let [repeated, finished] = [(); 2].map(|()| f.label_for(&variables));
    copier.labels.insert(source.label, repeated);
    let left = f.add_param(repeat, Type::I64);
    let (zero, fewer) = (f.long(0), f.plus_int(left, -1));
    let enough = f.test(Op::Le, left, zero);
    let stmts = vec![
        f.jump_if(enough, finished, variables),
        Stmt::Block { label: repeated, body: copier.region(f, source.body) },
        Stmt::Jump { label: repeat, args: f[repeated].params.iter().copied().chain([fewer]).collect() },
    ];
    let inits = source.inits.iter().copied().chain([count]).collect();
    let copy = Stmt::Loop { label: repeat, inits, body: f.new_region(stmts) };
    (f.block(finished, vec![copy]), f[finished].params.clone())
}
