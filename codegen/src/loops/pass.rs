//! A new loop over the loads of one that stores nothing. Once the guards have passed, it needs no checks.

use adlc_ir::{Function, Label, Op, Stmt, Type, Value, Values};

use super::body::Access;
use super::flatten::load_element;
use super::nodes::{Nodes, Rewriter};
use super::plan::Plan;

/// A loop in the making, over the iterations of another.
pub struct Pass {
    /// Takes the iteration, and then the values that the pass carries.
    pub repeat: Label,
    inits: Values,
    ends: Value,
    next: Value,
    /// Turns a value of the other loop into this one's.
    pub rewriter: Rewriter,
    pub stmts: Vec<Stmt>,
}

impl Plan {
    /// Whether passes can take the loop's place.
    pub fn only_reads_streams(&self) -> bool {
        self.memory.streams.iter().any(|stream| stream.stride.unwrap_or(0) != 0)
            && !self.has_stores()
            && self.bails.is_empty()
            && self.memory.indexed.is_empty()
            && self.body.inner_loops.is_empty()
            && self.obstacle.is_none()
    }

    /// The first iteration and the one after the last, as `i32`s.
    pub fn all_iterations(&self, f: &mut Function) -> [Value; 2] {
        [f.int(Type::I32, 0), f.resized(self.trips, Type::I32, true)]
    }

    /// Starts a pass that carries values that start as `inits`.
    pub fn pass(&mut self, f: &mut Function, [from, to]: [Value; 2], backwards: bool, inits: &[Value]) -> Pass {
        f.set_pos(self.body.pos);
        let inits: Values =
            [if backwards { f.plus_int(to, -1) } else { from }].into_iter().chain(inits.iter().copied()).collect();
        let (repeat, mut rewriter, mut stmts) = (f.label_for(&inits), Rewriter::new(), Vec::new());
        let iteration = f[repeat].params[0];
        let ends = if backwards { f.test(Op::Lt, iteration, from) } else { f.test(Op::Le, to, iteration) };
        for variable in &self.body.variables {
            if let Some(affine) = self.facts.affine(f, variable.current) {
                rewriter.bind(variable.current, affine.at(f, iteration));
            }
        }
        for load in self.memory.streams.iter().flat_map(|stream| &stream.loads) {
            let access = Access { index: rewriter.rewrite(f, load.access.index), ..load.access };
            f.set_pos(access.pos);
            let loaded = load_element(f, &access);
            rewriter.bind(access.value, loaded);
            stmts.push(Stmt::Eval(loaded));
        }
        Pass { repeat, inits, ends, next: f.plus_int(iteration, if backwards { -1 } else { 1 }), rewriter, stmts }
    }
}

impl Pass {
    pub fn finish(self, f: &mut Function, (exit, args): (Label, Values), nexts: &[Value]) -> Stmt {
        let again =
            Stmt::Jump { label: self.repeat, args: [self.next].into_iter().chain(nexts.iter().copied()).collect() };
        let stmts = [f.jump_if(self.ends, exit, args)].into_iter().chain(self.stmts).chain([again]).collect();
        Stmt::Loop { label: self.repeat, inits: self.inits, body: f.new_region(stmts) }
    }
}
