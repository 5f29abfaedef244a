//! Hoists the guards of inner loops out of a loop that stays scalar.
//!
//! The fast version is a copy of the loop that counts its iterations, called rows. A guard of an inner loop that can
//! be shown for every row at once is tested on entry, and the nest as written takes over if it fails.

use adlc_ir::{Function, Label, Op, Region, Stmt, Type, Value, Values};

use super::Source;
use super::body::{Action, Body, Step, Variable};
use super::copy::Copier;
use super::facts::{Affine, Facts};
use super::flatten::first_exit;
use super::nodes::{Nodes, deep};
use super::plan::Plan;

/// Each level copies all those inside it.
const MOST_LEVELS: u32 = 4;

/// The counter of the enclosing loop, which runs from zero to just under `count`.
#[derive(Clone, Copy)]
pub struct Rows {
    pub counter: Value,
    pub count: Value,
}

/// What an inner loop knows of the loop around it.
pub struct Nest {
    rows: Rows,
    facts: Facts,
    /// The extended indices that hoisted guards keep from wrapping.
    unwrapped: Vec<Value>,
}

impl Nest {
    pub fn new(f: &mut Function, rows: Rows) -> Nest {
        let (mut facts, [zero, one]) = (Facts::varying_from(rows.counter), [0, 1].map(|constant| f.long(constant)));
        facts.set_leaf(rows.counter, 1);
        facts.set_induction(rows.counter, Affine::new(f, zero, one));
        Nest { rows, facts, unwrapped: Vec::new() }
    }

    pub fn is_invariant(&mut self, f: &Function, value: Value) -> bool {
        self.facts.is_invariant(f, value)
    }

    /// Conditions, the same in every row, under which `holds` is true in all of them.
    pub fn in_every_row(&mut self, f: &mut Function, holds: Value) -> Option<Values> {
        if self.is_invariant(f, holds) {
            return Some(Values::from([holds]));
        }
        let node = f[holds];
        matches!(node.op, Op::LtU | Op::LeU).then_some(())?;
        let [low, high] = [0, 1].map(|slot| f.resized(node.args[slot], Type::I64, false));
        // The moving side is an extended index plus invariants, and the other side bounds it from above or below.
        let rises = self.is_invariant(f, high);
        let (moving, limit) = if rises { (low, high) } else { (high, low) };
        self.is_invariant(f, limit).then_some(())?;
        let (index, added) = self.split_sum(f, moving)?;
        let (first, step) = self.progress(f, index)?;
        let (repeats, zero) = (f.plus_int(self.rows.count, -1), f.long(0));
        let (range, mut conds) = (self.facts.range(f, step), Values::new());
        let falls = range.high <= 0 || range.low < 0 && is_negated(f, step);
        let size = f.times_int(step, if falls { -1 } else { 1 });
        if range.low < 0 && range.high > 0 {
            conds.push(f.test(Op::Le, zero, size));
        }
        let travel = f.times(repeats, size);
        let (least, most) = if falls { (f.minus(first, travel), first) } else { (first, f.plus(first, travel)) };
        if falls {
            conds.push(f.test(Op::LeU, travel, first));
        }
        let (end, added_range) = (f.long(1 << 32), self.facts.range(f, added));
        // A sum that is under a length shows that its index has not wrapped, unless the rest can be negative or huge.
        let shows_it = rises && self.facts.range(f, limit).fits(32, false) && added_range.fits(40, true);
        if !shows_it {
            let sum = f.plus(least, added);
            conds.extend([f.test(Op::LtU, most, end), f.test(Op::Le, zero, sum)]);
        } else if added_range.low < 0 {
            conds.push(f.test(Op::Le, zero, added));
        }
        let sum = f.plus(if rises { most } else { least }, added);
        conds.push(if rises { f.test(node.op, sum, limit) } else { f.test(node.op, limit, sum) });
        self.unwrapped.push(index);
        Some(conds)
    }

    /// The one term of a sum that varies, and the rest.
    fn split_sum(&mut self, f: &mut Function, sum: Value) -> Option<(Value, Value)> {
        let [a, b, _] = f[sum].args;
        if f[sum].op != Op::Add {
            return Some((sum, f.long(0)));
        }
        let (varying, fixed) = if self.is_invariant(f, b) { (a, b) } else { (b, a) };
        self.is_invariant(f, fixed).then_some(())?;
        let (term, rest) = self.split_sum(f, varying)?;
        Some((term, f.plus(rest, fixed)))
    }

    /// The value in the first row, and the step, of a zero-extended index.
    fn progress(&mut self, f: &mut Function, index: Value) -> Option<(Value, Value)> {
        let narrow = Some(f[index].args[0]).filter(|&narrow| f[index].op == Op::ZExt && f.ty(narrow) == Type::I32)?;
        let affine = self.facts.affine(f, narrow)?;
        Some((f.resized(affine.start, Type::I64, false), self.facts.widened(f, affine.step)))
    }

    /// An extended index as its value in the first row and what the rows have added, if it cannot have wrapped.
    pub fn by_row(&mut self, f: &mut Function, index: Value) -> Option<(Value, Value)> {
        let (first, step) = self.unwrapped.contains(&index).then(|| self.progress(f, index))??;
        Some((first, f.times(self.rows.counter, step)))
    }
}

/// Whether a step is written as the negation of something, and so is likely to be negative.
fn is_negated(f: &Function, step: Value) -> bool {
    let node = f[step];
    match node.op {
        Op::SExt => is_negated(f, node.args[0]),
        Op::Mul => f.as_int(node.args[1]).is_some_and(|factor| factor < 0),
        op => op == Op::Neg,
    }
}

/// The variables and the exit of a loop around others, if its one exit is its first statement.
pub fn outline(f: &mut Function, label: Label, inits: &[Value], region: Region) -> Option<(Body, Facts)> {
    let (cond, exit, _) = first_exit(f, &f[region])?;
    let (params, mut inside) = (f[label].params.clone(), vec![label]);
    let (mut oldest, mut exits, mut repeats) = (params.iter().copied().min()?, 0, Vec::new());
    f.walk(region, &mut |stmt| match stmt {
        Stmt::Block { label, .. } | Stmt::Loop { label, .. } => {
            inside.push(*label);
            oldest = f[*label].params.iter().copied().fold(oldest, Value::min);
        }
        &Stmt::Eval(value) => oldest = oldest.min(value),
        Stmt::Jump { label: target, args } if *target == label => repeats.push(args.clone()),
        Stmt::Jump { label, .. } if inside.contains(label) => {}
        Stmt::Jump { .. } | Stmt::Return(_) => exits += 1,
        Stmt::Check { .. } | Stmt::If { .. } => {}
    });
    let leaves = !matches!(exit, Stmt::Jump { label: target, .. } if target == label);
    let ([nexts], 1, true) = (&repeats[..], exits, leaves && levels(f, region) < MOST_LEVELS) else { return None };
    let variables =
        params.iter().zip(inits).zip(nexts).map(|((&current, &init), &next)| Variable { current, init, next });
    let steps = vec![Step { action: Action::Exit(Some(exit)), when: cond, leaving: false, inner: None }];
    let body = Body { pos: f[label].pos, variables: variables.collect(), steps, ..Body::default() };
    Some((body, Facts::varying_from(oldest)))
}

fn levels(f: &Function, region: Region) -> u32 {
    let within = |stmt: &Stmt| stmt.regions().map(|region| deep(|| levels(f, region))).max().unwrap_or(0);
    f[region].iter().map(|stmt| within(stmt) + u32::from(matches!(stmt, Stmt::Loop { .. }))).max().unwrap_or(0)
}

/// A counted copy of a loop, without the checks that its plan guards.
pub struct CountedCopy {
    pub rows: Rows,
    /// One row, which jumps to `row_done` with the next variables.
    pub row: Region,
    row_done: Label,
    repeat: Label,
    kept: Vec<usize>,
}

impl Plan {
    pub fn counted_copy(&mut self, f: &mut Function, &Source { label, body: region, .. }: &Source) -> CountedCopy {
        f.set_pos(self.body.pos);
        let (repeat, mut copier) = (f.new_label(&[Type::I64]), Copier::new());
        let (counter, mut kept) = (f[repeat].params[0], Vec::new());
        for (at, variable) in self.body.variables.iter().enumerate() {
            let value =
                self.facts.affine(f, variable.current).map(|affine| affine.at(f, counter)).unwrap_or_else(|| {
                    kept.push(at);
                    f.add_param(repeat, f.ty(variable.current))
                });
            copier.rewriter.bind(variable.current, value);
        }
        let row_done = f.label_for(&f[label].params.clone());
        copier.labels.insert(label, row_done);
        for (step, &hoisted) in self.body.steps.iter().zip(&self.hoisted) {
            if let Action::Check { written, .. } = step.action {
                *copier.guarded.entry(written).or_insert(true) &= hoisted;
            }
        }
        let starts_with_exit =
            first_exit(f, &f[region]).is_some() && matches!(self.body.steps[0].action, Action::Exit(_));
        let row = copier.stmts(f, &f[region].clone()[usize::from(starts_with_exit && self.hoisted[0])..]);
        CountedCopy { rows: Rows { counter, count: self.trips }, row, row_done, repeat, kept }
    }

    /// Appends the loop over the rows of `copy`, and what follows it.
    pub fn repeat_rows(&mut self, f: &mut Function, copy: CountedCopy, slow: Label, stmts: &mut Vec<Stmt>) {
        let CountedCopy { rows, row, row_done, repeat, kept } = copy;
        let inits = [f.long(0)].into_iter().chain(kept.iter().map(|&at| self.body.variables[at].init)).collect();
        let (nexts, next) = (f[row_done].params.clone(), f.plus_int(rows.counter, 1));
        let more = f.test(Op::Lt, next, rows.count);
        let args = [next].into_iter().chain(kept.iter().map(|&at| nexts[at])).collect();
        let finished = f.label_for(&nexts);
        let repeated = vec![
            Stmt::Block { label: row_done, body: row },
            f.jump_if(more, repeat, args),
            Stmt::Jump { label: finished, args: nexts },
        ];
        let repeated = Stmt::Loop { label: repeat, inits, body: f.new_region(repeated) };
        stmts.push(f.block(finished, vec![repeated]));
        let finals = f[finished].params.clone();
        let values = self.variables_after(f, self.trips, |at| finals[at]);
        self.leave(f, values, true, slow, stmts);
    }
}
