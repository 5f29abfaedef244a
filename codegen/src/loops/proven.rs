//! Index checks that a loop's own test proves, as `i < a.length` does for `a[i]`.
//!
//! They go only once the loop has been analysed, since its checks are how the analysis learns of the arrays.

use adlc_ir::{Function, Label, Op, Region, Stmt, Type, Value};

use super::nodes::{Nodes, deep};

/// In the body of a loop, `counter` is from `first` up to, and not including, `length - margin`.
#[derive(Clone, Copy)]
struct Bounds {
    counter: Value,
    first: i64,
    length: Value,
    margin: i64,
}

/// `inits` are the values with which the source starts the loop.
pub fn drop_checks(f: &mut Function, label: Label, inits: &[Value], body: Region) {
    if let Some(bounds) = Bounds::of(f, label, inits, body) {
        bounds.drop_checks(f, body);
    }
}

impl Bounds {
    fn of(f: &Function, label: Label, inits: &[Value], body: Region) -> Option<Bounds> {
        let &Stmt::If { cond, then, .. } = f[body].first()? else { return None };
        let leaves = match f[then][..] {
            [Stmt::Jump { label: target, .. }] => target != label,
            [Stmt::Return(_)] => true,
            _ => false,
        };
        let [limit, counter, _] = f[cond].args;
        (leaves && f[cond].op == Op::Le && f.ty(counter) == Type::I32).then_some(())?;
        let slot = f[label].params.iter().position(|&param| param == counter)?;
        // A length is never negative, so taking from it cannot wrap.
        let (length, margin) = match f.split_constant(limit) {
            (Some(length), offset) if f[length].op == Op::Length && offset < 0 => (length, -offset),
            _ => (limit, 0),
        };
        let mut only_grows = true;
        f.walk(body, &mut |stmt| {
            if let Stmt::Jump { label: target, args } = stmt
                && *target == label
            {
                let (from, step) = f.split_constant(args[slot]);
                only_grows &= from == Some(counter) && (0..=margin + 1).contains(&step);
            }
        });
        let first = f.as_int(inits[slot]).filter(|_| only_grows)?;
        Some(Bounds { counter, first, length, margin })
    }

    fn proves(self, f: &Function, ok: Value) -> bool {
        let [index, length, _] = f[ok].args;
        f[ok].op == Op::LtU && length == self.length && {
            let (from, offset) = f.split_constant(index);
            from == Some(self.counter) && (-self.first..=self.margin).contains(&offset)
        }
    }

    fn drop_checks(self, f: &mut Function, region: Region) {
        let mut stmts = std::mem::take(&mut f[region]);
        stmts.retain(|stmt| {
            stmt.regions().for_each(|nested| deep(|| self.drop_checks(f, nested)));
            !matches!(*stmt, Stmt::Check { ok, .. } if self.proves(f, ok))
        });
        f[region] = stmts;
    }
}
