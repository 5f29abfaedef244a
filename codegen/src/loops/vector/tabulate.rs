//! A costly function of one loaded byte becomes a table of its 256 results, where registers can hold that.

use adlc_ir::{Function, Op, Type, Value, eval};
use rustc_hash::FxHashMap;

use super::layout::Parts;
use super::window::{Context, Window};
use crate::loops::body::Access;
use crate::loops::memory::Indexed;
use crate::loops::nodes::{Nodes, deep};

/// In simple instructions on a register of bytes. A look-up takes about half as many.
const LEAST_WORK: u32 = 11;
const DIVISION_WORK: u32 = 4;
/// A longer function has its parts tabulated.
const MOST_NODES: usize = 200;

#[derive(Default)]
pub struct ByteFunctions {
    /// The byte that each value depends on, if it depends on nothing else, and a bound on its work.
    keys: FxHashMap<Value, Option<(Value, u32)>>,
    tables: FxHashMap<Value, Option<Value>>,
}

impl Context<'_> {
    pub fn may_tabulate(&self) -> bool {
        self.plan.memory.streams.iter().any(|stream| stream.ty == Type::I8 && !stream.loads.is_empty())
            && self.holds_table(256, Type::I8)
    }

    fn work(&mut self, value: Value) -> u32 {
        let node = self.f[value];
        let bytes = self.plan.facts.natural_bits(self.f, value) / 8;
        match node.op {
            Op::SExt | Op::ZExt | Op::Trunc | Op::Not => 0,
            Op::Div | Op::Rem | Op::DivU | Op::RemU | Op::Sqrt => bytes * DIVISION_WORK,
            _ => bytes,
        }
    }

    /// The bound counts a shared operand once for each use.
    fn key(&mut self, value: Value) -> Option<(Value, u32)> {
        let node = self.f[value];
        if !node.is_pure() || node.args().is_empty() {
            return (node.op == Op::Load && node.ty == Type::I8).then_some((value, 0));
        }
        if let Some(&known) = self.byte_functions.as_ref()?.keys.get(&value) {
            return known;
        }
        let mut found = Some((Value::NONE, self.work(value)));
        for &arg in node.args() {
            if let Some((key, work)) = found.filter(|_| self.f[arg].op != Op::Const) {
                let theirs = deep(|| self.key(arg)).filter(|&(other, _)| key == Value::NONE || key == other);
                found = theirs.map(|(key, more)| (key, work.saturating_add(more)));
            }
        }
        self.byte_functions.as_mut()?.keys.insert(value, found);
        found
    }

    /// The address of the low bytes of a function's results, if it is worth a table.
    fn table_of(&mut self, value: Value, key: Value) -> Option<Value> {
        if let Some(&known) = self.byte_functions.as_ref()?.tables.get(&value) {
            return known;
        }
        let nodes = nodes_after(self.f, key, value);
        let worthwhile = nodes.filter(|nodes| nodes.iter().map(|&node| self.work(node)).sum::<u32>() >= LEAST_WORK);
        let table = worthwhile.map(|nodes| self.f.data(&results(self.f, key, &nodes)));
        self.byte_functions.as_mut()?.tables.insert(value, table);
        table
    }
}

/// The operations that make `value` from `key`, in an order in which they can be done.
fn nodes_after(f: &Function, key: Value, value: Value) -> Option<Vec<Value>> {
    let (mut nodes, mut next) = (vec![value], 0);
    while let Some(&node) = nodes.get(next) {
        (next < MOST_NODES).then_some(())?;
        for &arg in f[node].args() {
            if arg != key && f[arg].op != Op::Const && !nodes.contains(&arg) {
                nodes.push(arg);
            }
        }
        next += 1;
    }
    nodes.sort_unstable();
    Some(nodes)
}

fn results(f: &Function, key: Value, nodes: &[Value]) -> [u8; 256] {
    let mut columns: FxHashMap<Value, [i64; 256]> = FxHashMap::default();
    let mut column = std::array::from_fn(|byte| (byte as i8).into());
    columns.insert(key, column);
    for &value in nodes {
        let node = f[value];
        let operands = node.args.map(|arg| match columns.get(&arg) {
            Some(&column) => column,
            None => [if arg == Value::NONE { 0 } else { f[arg].imm }; 256],
        });
        let source = f.ty(node.args[0]);
        column = std::array::from_fn(|at| eval::scalar(node.op, node.ty, source, operands.each_ref().map(|of| of[at])));
        columns.insert(value, column);
    }
    column.map(|result| result as u8)
}

impl Window<'_, '_> {
    /// The low byte of an integer, or 0 or 1 for a condition, if a table is the quicker way to it.
    pub fn tabulated(&mut self, value: Value) -> Option<Parts> {
        self.cx.byte_functions.as_ref()?;
        let (key, _) = self.cx.key(value).filter(|&(key, work)| key != Value::NONE && work >= LEAST_WORK)?;
        let (array, f) = (self.cx.table_of(value, key)?, &mut *self.cx.f);
        let (index, when) = (f.resized(key, Type::I32, false), f.bool(true));
        let access = Access { array, index, value, ty: Type::I8, alias_class: 0, pos: f.pos(value) };
        self.looked_up(Indexed { highest: Some(255), ..Indexed::new(access, when, 0, false) })
    }
}
