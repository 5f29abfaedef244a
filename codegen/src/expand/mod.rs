//! Legalisation: rewrites every pure node that the target has no rule for into nodes that it has rules for.
//!
//! - It is total: any well-typed operator on vectors of up to [`Target::vector_bits`] has an expansion, if only lane
//!   by lane. `coverage.ad` lists the rules that this takes for granted.
//! - Expansions name no instruction. They choose among primitives by asking the tables, so a new rule for an operator
//!   replaces its expansion, here and inside every other.
//! - An expansion is pure, so the part of it that depends on invariants alone leaves a loop like any other node.

mod arithmetic;
mod bits;
mod combine;
mod compare;
mod compress;
mod convert;
mod cost;
mod divide;
mod expander;
mod float;
mod fma;
mod fold;
mod lanes;
mod mask;
mod multiply;
mod pack;
mod permute;
mod range;
mod shift;
mod shuffle;
mod term;

pub use cost::{cost, node_cost};
pub use divide::divide_by_invariant;

use adlc_arch::Target;
use adlc_ir::{FaultKind, Function, Node, Op, Region, Stmt, Type, Value};

use combine::{Legal, combine};
use expander::Expander;
use term::Term;

/// What a value is used for.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Use {
    Nothing,
    /// Only as the index of elements, so a constant that it adds can become a displacement.
    Index,
    Once,
    Shared,
}

/// Rewrites `f` so that `target` has a rule for each node that its statements use. Replaced nodes stay in the arena.
pub fn legalize(f: &mut Function, target: &Target) {
    let mut regions = vec![f.body];
    let uses = find_uses(f, &mut regions);
    let mut legal: Vec<Value> = (0..uses.len()).map(Value::new).collect();
    let cx = Expander::new(f, target);
    for index in (0..uses.len()).filter(|&index| uses[index] != Use::Nothing) {
        legal[index] = legalize_node(&cx, Value::new(index), Legal { values: &legal, uses: &uses });
    }
    for region in regions {
        // A pure node that turned out to be a load or a parameter has its place already.
        let mut stmts = std::mem::take(&mut f[region]);
        stmts.retain(|stmt| !matches!(*stmt, Stmt::Eval(old) if f[old].is_pure() && !f[legal[old.index()]].is_pure()));
        for stmt in &mut stmts {
            if let Stmt::Check { fault, .. } = *stmt
                && let FaultKind::OutOfBounds { index, .. } = &mut f[fault].kind
            {
                // Checks may share a fault, whose index is then already a new value.
                *index = legal.get(index.index()).copied().unwrap_or(*index);
            }
            operands_mut(stmt).iter_mut().for_each(|value| *value = legal[value.index()]);
        }
        f[region] = stmts;
    }
}

fn operands_mut(stmt: &mut Stmt) -> &mut [Value] {
    match stmt {
        Stmt::Eval(value) | Stmt::Check { ok: value, .. } | Stmt::If { cond: value, .. } => std::slice::from_mut(value),
        Stmt::Loop { inits: values, .. } | Stmt::Jump { args: values, .. } => values,
        Stmt::Return(value) => value.as_mut_slice(),
        Stmt::Block { .. } => &mut [],
    }
}

/// The use of each value. Extends `regions` with those nested in it.
fn find_uses(f: &Function, regions: &mut Vec<Region>) -> Vec<Use> {
    let mut uses = vec![Use::Nothing; f.value_count()];
    let mut next = 0;
    while let Some(&region) = regions.get(next) {
        next += 1;
        for stmt in &f[region] {
            regions.extend(stmt.regions());
            stmt.operands().iter().for_each(|value| uses[value.index()] = Use::Shared);
            if let Stmt::Check { fault, .. } = *stmt
                && let FaultKind::OutOfBounds { index, .. } = f[fault].kind
            {
                uses[index.index()] = Use::Shared;
            }
        }
    }
    for index in (0..uses.len()).rev() {
        if uses[index] == Use::Nothing {
            continue;
        }
        let node = &f[Value::new(index)];
        for (slot, arg) in node.args().iter().enumerate() {
            uses[arg.index()] = match uses[arg.index()] {
                Use::Nothing | Use::Index if node.op == Op::Element && slot == 1 => Use::Index,
                Use::Nothing => Use::Once,
                _ => Use::Shared,
            };
        }
    }
    uses
}

fn legalize_node<'a>(cx: &'a Expander<'a>, value: Value, legal: Legal) -> Value {
    let original = cx.term(value);
    let node = original.node();
    if node.args().is_empty() || original.as_int().is_some() {
        return value;
    }
    let renamed = node.map_args(|arg| legal.values[arg.index()]);
    cx.move_to(value);
    match node.op {
        _ if node.op.is_pinned() && renamed == node => value,
        _ if node.op.is_pinned() => cx.pinned(renamed),
        Op::Element => {
            let (base, index) = (original.arg(0), original.arg(1));
            match index.constant_operand(Op::Add) {
                Some((rest, offset)) if legal.uses[index.value.index()] == Use::Index => {
                    element(legal.of(base), legal.of(rest), offset, node.imm).value
                }
                _ => element(legal.of(base), legal.of(index), 0, node.imm).value,
            }
        }
        _ => {
            combine(original, legal).unwrap_or_else(|| cx.emit_node(renamed, (renamed == node).then_some(value))).value
        }
    }
}

/// The address of element `index + offset`, in the shape of an addressing mode.
fn element<'a>(base: Term<'a>, index: Term<'a>, offset: i64, log2_size: i64) -> Term<'a> {
    let Node { op, imm, .. } = index.node();
    if op == Op::Const {
        return base + ((imm + offset) << log2_size);
    }
    // The sum is in bounds, so this extension is the one under which adding the offset cannot have wrapped.
    let wide = index.convert(if offset > 0 { Op::SExt } else { Op::ZExt }, Type::I64);
    base + wide.shl(log2_size) + (offset << log2_size)
}

#[cfg(test)]
mod tests;
