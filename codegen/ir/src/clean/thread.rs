//! Sends jumps that pass a constant condition straight to where that condition leads.
//!
//! `a && b` with a load in `b` is a block that yields a `bool`. When the next statement tests it, and the arm for
//! `false` is only a jump, the jump that yields `false` can be that jump. The next round then dissolves the block.

use super::blocks::{Sites, find_jumps, jump_args};
use super::usage::Usage;
use crate::{Function, Label, Op, Region, Stmt, Type, Value};

/// The most nodes to copy for the arguments of one jump.
const MAX_COPIED_NODES: u32 = 32;

/// Returns whether anything changed.
pub(super) fn thread_jumps(f: &mut Function, usage: &Usage) -> bool {
    thread_region(f, usage, f.body)
}

fn thread_region(f: &mut Function, usage: &Usage, region: Region) -> bool {
    let mut changed = false;
    for index in 0..f[region].len() {
        for nested in f[region][index].regions() {
            changed |= thread_region(f, usage, nested);
        }
    }
    for index in 1..f[region].len() {
        if let Stmt::Block { label, body } = f[region][index - 1]
            && f[label].params.iter().any(|&param| f.ty(param) == Type::BOOL)
        {
            changed |= thread_block(f, usage, region, index, label, body);
        }
    }
    changed
}

/// An `If` on a parameter of the block before it.
struct Test {
    slot: usize,
    /// The arms for the parameter's being false and true.
    arms: [Region; 2],
    /// Whether nothing else uses any parameter of the block.
    is_only_use: bool,
}

fn test_of(f: &Function, usage: &Usage, stmt: &Stmt, label: Label) -> Option<Test> {
    let &Stmt::If { cond, then, otherwise } = stmt else { return None };
    let (param, arms) =
        if f[cond].op == Op::Not { (f[cond].args[0], [then, otherwise]) } else { (cond, [otherwise, then]) };
    let slot = f[label].params.iter().position(|&other| other == param)?;
    Some(Test {
        slot,
        arms,
        is_only_use: f[label].params.len() == 1 && usage.uses(param) == 1 && usage.uses(cond) == 1,
    })
}

/// Threads the jumps to `label`, whose block is followed by the statement at `next`.
fn thread_block(f: &mut Function, usage: &Usage, region: Region, next: usize, label: Label, body: Region) -> bool {
    // The test is the next statement, or opens it if that is the block in which the test's arms meet.
    let (tested_in, at) = match f[region][next] {
        Stmt::Block { body, .. } if !f[body].is_empty() => (body, 0),
        _ => (region, next),
    };
    let Some(test) = test_of(f, usage, &f[tested_in][at], label) else { return false };
    if tested_in != region && !test.is_only_use {
        return false;
    }
    let mut sites = Sites::new();
    find_jumps(f, body, label, &mut sites);
    let mut skip = None;
    let mut changed = false;
    for site in sites {
        let args = jump_args(f, site).clone();
        let Some(truth) = f.as_int(args[test.slot]) else { continue };
        let arm = &f[test.arms[truth as usize]];
        // A loop is easier to analyse with one jump back.
        let repeats = |stmt: &Stmt| matches!(*stmt, Stmt::Jump { label, .. } if usage.is_loop(label));
        let exit = match arm.first().or(f[tested_in].get(at + 1)).filter(|stmt| !repeats(stmt)) {
            Some(exit @ (Stmt::Jump { .. } | Stmt::Return(_))) => with_arguments(f, exit.clone(), label, &args),
            _ if arm.is_empty() && test.is_only_use => {
                Some(Stmt::Jump { label: *skip.get_or_insert_with(|| f.new_label(&[])), args: [][..].into() })
            }
            _ => None,
        };
        if let Some(exit) = exit {
            f[site].pop();
            f[site].push(exit);
            changed = true;
        }
    }
    if changed && (tested_in != region || skip.is_some()) {
        // An empty block holds the place, so that no statement of a long region has to move.
        let filler = Stmt::Block { label: f.new_label(&[]), body: f.new_region(Vec::new()) };
        let block = std::mem::replace(&mut f[region][next - 1], filler);
        if let Some(skip) = skip {
            let test = f[tested_in][at].clone();
            f[tested_in][at] = Stmt::Block { label: skip, body: f.new_region(vec![block, test]) };
        } else {
            f[tested_in].insert(0, block);
        }
    }
    changed
}

/// A jump or return that follows the block of `label`, as it would be for these arguments.
fn with_arguments(f: &mut Function, mut exit: Stmt, label: Label, args: &[Value]) -> Option<Stmt> {
    let mut budget = MAX_COPIED_NODES;
    let operands = match &mut exit {
        Stmt::Jump { args, .. } => &mut args[..],
        Stmt::Return(value) => value.as_mut_slice(),
        _ => return None,
    };
    for operand in operands {
        *operand = substitute(f, *operand, label, args, &mut budget)?;
    }
    Some(exit)
}

fn substitute(f: &mut Function, value: Value, label: Label, args: &[Value], budget: &mut u32) -> Option<Value> {
    let mut node = f[value];
    if node.op == Op::Param && node.imm == label.index() as i64 {
        // A label's parameters are made together, so their ids are consecutive.
        return Some(args[value.index() - f[label].params[0].index()]);
    }
    if !node.is_pure() || value < f[label].params[0] {
        return Some(value);
    }
    *budget = budget.checked_sub(1)?;
    for arg in &mut node.args[..node.op.arity()] {
        *arg = substitute(f, *arg, label, args, budget)?;
    }
    f.set_pos(f.pos(value));
    Some(f.make(node))
}
