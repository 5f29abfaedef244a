//! Copies statements, with new labels, loads and stores.

use adlc_ir::{Function, Label, Region, Stmt};
use rustc_hash::FxHashMap;

use super::nodes::{Nodes, Rewriter, deep, map_fault};

pub struct Copier {
    pub rewriter: Rewriter,
    /// What each label that the statements may jump to becomes.
    pub labels: FxHashMap<Label, Label>,
}

impl Copier {
    pub fn new() -> Copier {
        Copier { rewriter: Rewriter::new(), labels: FxHashMap::default() }
    }

    pub fn stmts(&mut self, f: &mut Function, stmts: &[Stmt]) -> Region {
        let copies = stmts.iter().map(|stmt| deep(|| self.stmt(f, stmt))).collect();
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
            Stmt::Jump { label, args } => Stmt::Jump { label: self.labels[label], args: rewriter.rewrite_all(f, args) },
            Stmt::Return(_) => rewriter.rewrite_exit(f, stmt),
        }
    }
}
