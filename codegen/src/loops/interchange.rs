//! Swaps the loops of a nest whose outer loop updates one row again and again.
//!
//! ```text
//! for k { for j { row[j] = f(row[j], j, k) } }   becomes   for j { for k { row[j] = f(row[j], j, k) } }
//! ```
//!
//! The row then stays in registers. A nest that stores along rows what it loads down columns is swapped too, and then
//! transposes in blocks. Faults would come in another order, so only the vector version of the swapped
//! nest is ever run: it starts only if nothing can fault and the row overlaps nothing else.

use adlc_ir::{Function, Label, Op, Stmt, Value, Values};

use super::Source;
use super::body::InnerLoop;
use super::columns::accesses_along_rows;
use super::copy::Copier;
use super::facts::Facts;
use super::flatten::first_exit;
use super::nodes::Nodes;
use super::plan::Plan;

/// A longer row no longer waits for its own stores, and the caches prefer it in its source's order.
const MOST_ROW_BYTES: i64 = 2048;

/// The swapped nest, the label that it jumps to when done, and the statement that then leaves the nest as written.
pub fn swap(f: &mut Function, outer: &Source) -> Option<(Source, (Label, Stmt))> {
    let outer_stmts = f[outer.body].clone();
    let (outer_ends, leave, rest) = first_exit(f, &outer_stmts)?;
    let (before, nest) = rest.split_at(rest.iter().position(|stmt| !only_reads(f, stmt))?);
    let (repeated, after) = match nest {
        &[Stmt::Block { label, body }, ref next] if f[label].params.is_empty() => {
            (f[body].clone(), Some((label, next.clone())))
        }
        _ => (nest.to_vec(), None),
    };
    let [Stmt::Loop { label: inner, inits, body }] = &repeated[..] else { return None };
    let inner_stmts = f[*body].clone();
    let (inner_ends, inner_exit, rest) = first_exit(f, &inner_stmts)?;
    let outer_next = match (inner_exit, after) {
        (Stmt::Jump { label, .. }, Some((block, next))) => (label == block).then_some(next)?,
        (exit, _) => exit,
    };
    let Stmt::Jump { label: outer_target, args: outer_nexts } = outer_next else { return None };
    let [reads @ .., Stmt::Eval(store), Stmt::Jump { label: inner_target, args: inner_nexts }] = rest else {
        return None;
    };
    let (store, address) = (f[*store], f[*store].args[0]);
    let plain = store.op == Op::Store && reads.iter().all(|stmt| only_reads(f, stmt));
    (plain && outer_target == outer.label && inner_target == inner).then_some(())?;

    // Each loop's own control must owe nothing to the other, or to memory.
    let mut facts = Facts::new();
    let [of_outer, of_inner, of_memory]: [u64; 3] = [1, 2, 4];
    let loads =
        before.iter().chain(reads).filter_map(|stmt| if let &Stmt::Eval(load) = stmt { Some(load) } else { None });
    loads.for_each(|load| facts.set_leaf(load, of_memory));
    [(outer.label, of_outer), (*inner, of_inner)]
        .iter()
        .for_each(|&(label, source)| f[label].params.iter().for_each(|&param| facts.set_leaf(param, source)));
    let mut only = |values: &[Value], allowed: u64| values.iter().all(|&value| facts.sources(f, value) & !allowed == 0);
    let accesses = || accesses_along_rows(f, *inner, rest);
    let transposes = accesses().any(|access| access == (Op::Store, true))
        && accesses().filter(|&(_, along)| along).count() == 1
        && accesses().count() > 1;
    let separate = only(&outer_nexts, of_outer)
        && only(inner_nexts, of_inner)
        && only(&[inner_ends], of_inner)
        && (transposes || only(&[address], of_inner));
    (separate && only(inits, 0) && only(leave.operands(), 0)).then_some(())?;

    let mut copier = Copier::new();
    let (finished, row_done) = (f.new_label(&[]), f.new_label(&[]));
    let (columns, rows) = (copier.label(f, *inner), copier.label(f, outer.label));
    let [last_column, last_row] = [inner_ends, outer_ends].map(|ends| copier.rewriter.rewrite(f, ends));
    let mut row = vec![f.jump_if(last_row, row_done, Values::new())];
    row.extend(before.iter().chain(&rest[..rest.len() - 1]).map(|stmt| copier.stmt(f, stmt)));
    row.push(Stmt::Jump { label: rows, args: copier.rewriter.rewrite_all(f, &outer_nexts) });
    let all_rows = Stmt::Loop { label: rows, inits: outer.inits.clone(), body: f.new_region(row) };
    let next_column = Stmt::Jump { label: columns, args: copier.rewriter.rewrite_all(f, inner_nexts) };
    let column = vec![f.jump_if(last_column, finished, Values::new()), f.block(row_done, vec![all_rows]), next_column];
    Some((Source { label: columns, inits: inits.clone(), body: f.new_region(column), rows: None }, (finished, leave)))
}

fn only_reads(f: &Function, stmt: &Stmt) -> bool {
    matches!(stmt, Stmt::Check { .. }) || matches!(stmt, &Stmt::Eval(load) if f[load].op == Op::Load)
}

impl Plan {
    /// Prepares the plan of a swapped nest, if it gains, and says how.
    pub fn interchange(&mut self, f: &mut Function) -> Option<&'static str> {
        let streams = &self.memory.streams;
        let contiguous = streams.iter().all(|stream| matches!(stream.stride, Some(-1..=1)));
        let row = streams.iter().find(|stream| !stream.stores.is_empty())?;
        let apart = row.stride != Some(0) && row.lowest == row.highest;
        (apart && matches!(&self.body.inner_loops[..], [InnerLoop { divergence: None, .. }])).then_some(())?;
        self.interchanged = true;
        if self.stores_in_inner_loops() {
            return (self.round_length(f, 0) > 1).then_some("rows transposed in blocks");
        }
        contiguous.then_some(())?;
        let most = f.long(MOST_ROW_BYTES * 8 / i64::from(self.narrowest_bits()));
        let short = f.test(Op::Le, self.trips, most);
        self.guard(f, short);
        Some("short rows kept in registers across the outer loop")
    }
}
