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

impl Use {
    /// This use and one more.
    fn and(self, added: Use) -> Use {
        let is_alone = (self == Use::Nothing) | (self == Use::Index) & (added == Use::Index);
        if is_alone { added } else { Use::Shared }
    }
}

/// Rewrites `f` so that `target` has a rule for each node that its statements use. Replaced nodes stay in the arena.
pub fn legalize(f: &mut Function, target: &Target) {
    let Usage { regions, uses, operations } = Usage::of(f);
    let mut legal: Vec<Value> = (0..uses.len()).map(Value::new).collect();
    let cx = Expander::new(f, target);
    for value in operations.into_iter().rev() {
        legal[value.index()] = legalize_node(&cx, value, Legal { values: &legal, uses: &uses });
    }
    for region in regions {
        let mut stmts = std::mem::take(&mut f[region]);
        stmts.retain_mut(|stmt| {
            match *stmt {
                // A pure node that turned out to be a load or a parameter has its place already.
                Stmt::Eval(old) if f[old].is_pure() && !f[legal[old.index()]].is_pure() => return false,
                Stmt::Check { fault, .. } => {
                    if let FaultKind::OutOfBounds { index, .. } = &mut f[fault].kind {
                        // Checks may share a fault, whose index is then already a new value.
                        *index = legal.get(index.index()).copied().unwrap_or(*index);
                    }
                }
                _ => {}
            }
            operands_mut(stmt).iter_mut().for_each(|value| *value = legal[value.index()]);
            true
        });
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

/// What the statements of a function reach.
struct Usage {
    /// Those that have statements.
    regions: Vec<Region>,
    /// By value.
    uses: Vec<Use>,
    /// The values that are used and have operands, latest first.
    operations: Vec<Value>,
}

impl Usage {
    fn of(f: &Function) -> Usage {
        let mut uses = vec![Use::Nothing; f.value_count()];
        let mut regions = Vec::with_capacity(f.region_count());
        regions.push(f.body);
        let mut next = 0;
        while let Some(&region) = regions.get(next) {
            next += 1;
            for stmt in &f[region] {
                stmt.regions().filter(|&nested| !f[nested].is_empty()).for_each(|nested| regions.push(nested));
                stmt.operands().iter().for_each(|value| uses[value.index()] = Use::Shared);
                if let Stmt::Check { fault, .. } = *stmt
                    && let FaultKind::OutOfBounds { index, .. } = f[fault].kind
                {
                    uses[index.index()] = Use::Shared;
                }
            }
        }
        let mut operations = Vec::with_capacity(uses.len());
        for value in (0..uses.len()).rev().map(Value::new) {
            let node = &f[value];
            if (uses[value.index()] == Use::Nothing) | (node.args[0] == Value::NONE) {
                continue;
            }
            operations.push(value);
            let second = if node.op == Op::Element { Use::Index } else { Use::Once };
            for (arg, added) in node.args.into_iter().zip([Use::Once, second, Use::Once]) {
                let Some(so_far) = uses.get_mut(arg.index()) else { break };
                *so_far = so_far.and(added);
            }
        }
        Usage { regions, uses, operations }
    }
}

fn legalize_node<'a>(cx: &'a Expander<'a>, value: Value, legal: Legal) -> Value {
    let original = cx.term(value);
    if original.is_constant() {
        return value;
    }
    let node = original.node();
    let renamed = Node { args: node.args.map(|arg| legal.values.get(arg.index()).copied().unwrap_or(arg)), ..node };
    let existing = (renamed.args == node.args).then_some(value);
    cx.move_to(value);
    match node.op {
        _ if node.op.is_pinned() => existing.unwrap_or_else(|| cx.pinned(renamed)),
        Op::Element => {
            let (base, index) = (original.arg(0), original.arg(1));
            match index.constant_operand(Op::Add) {
                Some((rest, offset)) if legal.uses[index.value.index()] == Use::Index => {
                    element(legal.of(base), legal.of(rest), offset, node.imm).value
                }
                _ => element(legal.of(base), legal.of(index), 0, node.imm).value,
            }
        }
        _ => combine(original, legal).map_or_else(|| cx.emit_node(renamed, existing), |combined| combined.value),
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
