//! Turns recorded steps into regions, with a parameter for each variable that a construct assigns.
//!
//! The result is only fit to be cleaned: a placeholder becomes a `Bitcast` to its own type, of a value that may have
//! a greater id.

use super::{Construct, Step, Target, Variable};
use crate::{Function, Label, Node, Op, Region, Stmt, Value, Values};

struct Open {
    construct: Construct,
    label: Label,
    /// Where the construct's statements start on the stack.
    start: usize,
    /// The values on entry of the variables that it assigns.
    entry: Values,
    then: Option<Region>,
}

pub(super) fn construct(f: &mut Function, steps: Vec<Step>, targets: &[Target], variables: &[Variable]) {
    let mut values = vec![Value::NONE; variables.len()];
    let mut stmts = Vec::with_capacity(32);
    let mut open: Vec<Open> = Vec::with_capacity(8);
    let assigned = |label: Label| targets[label.index()].assigned.iter().map(|var| var.index());
    let bind_params = |f: &mut Function, values: &mut [Value], label| {
        assigned(label).for_each(|var| values[var] = f.add_param(label, variables[var].ty));
    };
    for step in steps {
        match step {
            Step::Get(var, placeholder) => {
                f.redefine(placeholder, Node::new(Op::Bitcast, f.ty(placeholder), &[values[var.index()]], 0));
            }
            Step::Set(var, value) => values[var.index()] = value,
            Step::Plain(stmt) => stmts.push(stmt),
            Step::Jump(label) => {
                stmts.push(Stmt::Jump { label, args: assigned(label).map(|var| values[var]).collect() })
            }
            Step::Begin(construct, label) => {
                let entry = assigned(label).map(|var| values[var]).collect();
                open.push(Open { construct, label, start: stmts.len(), entry, then: None });
                if construct == Construct::Loop {
                    bind_params(f, &mut values, label);
                }
            }
            Step::Else => {
                let innermost = open.last_mut().expect("the builder balances its steps");
                innermost.then = Some(f.new_region(stmts.split_off(innermost.start)));
                assigned(innermost.label).zip(&innermost.entry).for_each(|(var, &value)| values[var] = value);
            }
            Step::End => {
                let Open { construct, label, start, entry, then } = open.pop().expect("the builder balances its steps");
                let mut body = f.new_region(stmts.split_off(start));
                if let (Construct::If(cond), Some(then)) = (construct, then) {
                    body = f.new_region(vec![Stmt::If { cond, then, otherwise: body }]);
                }
                if construct == Construct::Loop {
                    stmts.push(Stmt::Loop { label, inits: entry, body });
                } else {
                    stmts.push(Stmt::Block { label, body });
                    bind_params(f, &mut values, label);
                }
            }
        }
    }
    let body = f.body;
    f[body] = stmts;
}
