//! Inner loops that store down a column, so that the outer loop's lanes are the neighbours in memory.

use adlc_ir::{Function, Label, Op, Stmt, Type, Value};

use super::body::Action;
use super::carried::Class;
use super::nodes::Nodes;
use super::plan::Plan;

/// For each load or store among the statements of loop `label`, its operator and whether its index moves by a
/// constant. This goes by how the index is written, since it only saves analysing nests in vain.
pub fn accesses_along_rows(f: &Function, label: Label, stmts: &[Stmt]) -> impl Iterator<Item = (Op, bool)> {
    let nexts = match stmts.last() {
        Some(Stmt::Jump { label: target, args }) if *target == label => &args[..],
        _ => &[],
    };
    let counts = move |term: Value| {
        f[label]
            .params
            .iter()
            .zip(nexts)
            .any(|(&param, &next)| param == term && f.split_constant(next).0 == Some(param))
    };
    stmts.iter().filter_map(move |stmt| match *stmt {
        Stmt::Eval(access) if f[access].op.is_pinned() && f[f[access].args[0]].op == Op::Element => {
            Some((f[access].op, has_term(f, f[f[access].args[0]].args[1], 4, &counts)))
        }
        _ => None,
    })
}

fn has_term(f: &Function, sum: Value, depth: u32, wanted: &impl Fn(Value) -> bool) -> bool {
    let node = f[sum];
    let adds = matches!(node.op, Op::Add | Op::Sub) && depth > 0;
    wanted(sum) || adds && node.args().iter().any(|&term| has_term(f, term, depth - 1, wanted))
}

impl Plan {
    pub fn stores_in_inner_loops(&self) -> bool {
        self.body.steps.iter().any(|step| step.inner.is_some() && matches!(step.action, Action::Store(_)))
    }

    /// Guards that no two iterations of the nest store to one element, if it has the form for that.
    pub fn guard_columns(&mut self, f: &mut Function) -> Option<()> {
        let independent = self.carried.iter().all(|carried| matches!(carried.class, Class::Induction));
        (independent && self.bails.is_empty()).then_some(())?;
        let (memory, mut pitches) = (&self.memory, Vec::new());
        for step in self.body.steps.iter().filter(|step| step.inner.is_some()) {
            let Action::Store(store) = step.action else { continue };
            let mut streams = memory.streams.iter().filter(|stream| stream.array == store.array);
            let column = streams.next().filter(|_| streams.next().is_none())?;
            let alone = memory.indexed.iter().all(|other| other.access.array != store.array)
                && memory.fixed.iter().all(|(other, _)| other.array != store.array);
            let is_column = column.inner == step.inner && matches!(column.stride, Some(1 | -1));
            (alone && is_column && column.lowest == column.highest).then_some(())?;
            pitches.push(column.index.inner_steps[0]);
        }
        for pitch in pitches {
            // A small constant makes a row, which is better vectorised along its own loop.
            f.as_int(pitch).is_none_or(|pitch| pitch.abs() > 1).then_some(())?;
            let pitch = f.resized(pitch, Type::I64, true);
            let pitch = f.unary(Op::Abs, pitch);
            let apart = f.test(Op::Le, self.trips, pitch);
            self.guard(f, apart);
        }
        Some(())
    }
}
