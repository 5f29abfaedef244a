//! Sums and hashes modulo a constant, as in `h = (h * 31 + a[i]) % 1000000007`.
//!
//! While nothing is negative and nothing overflows, remainders can wait. So the loop runs in chunks, each a plain sum
//! that is too short to overflow, with one remainder at its end. A hash takes its multiplier's powers from a table.

use adlc_ir::{Function, Label, Op, Pos, Region, Stmt, Type, Value, Values};

use super::body::{Access, Variable};
use super::carried::{Class, Origin};
use super::flatten::load_element;
use super::nodes::Nodes;
use super::pass::Pass;
use super::plan::Plan;
use super::range::Range;
use super::recurrence::Linear;

const SUM_CHUNK: i64 = 2048;
/// Each iteration of a chunk takes four bytes of table.
const HASH_CHUNK: i64 = 256;
const MOST_MODULUS: i64 = i32::MAX as i64;
/// With these, a chunk's total is below 2^63, even that of a sum of sums.
const MOST_SUMMED: i64 = (1 << 40) - 1;
const MOST_HASHED: i64 = (1 << 23) - 1;

/// A variable whose next value is `(current * scale + term) % modulus`.
#[derive(Clone, Copy)]
pub struct Residue {
    at: usize,
    modulus: i64,
    scale: i64,
    term: Term,
}

#[derive(Clone, Copy)]
enum Term {
    /// At most `most`. If its range does not show that, the limit is one less than a power of two, and is tested.
    Free { value: Value, most: i64, is_tested: bool },
    /// An earlier residue, which is a plain sum, before or after its update.
    Residue { number: usize, updated: bool },
}

impl Plan {
    /// The loop's variables other than its inductions, if all are residues.
    pub fn as_residues(&mut self, f: &mut Function) -> Option<Vec<Residue>> {
        (self.first_serial().is_some() && self.only_reads_streams()).then_some(())?;
        let mut order: Vec<usize> = (0..self.carried.len()).collect();
        order.retain(|&at| !matches!(self.carried[at].class, Class::Induction));
        order.sort_by_key(|&at| self.carried[at].next);
        let mut residues = Vec::new();
        for at in order {
            residues.push(self.residue(f, at, &residues)?);
        }
        Some(residues)
    }

    fn residue(&mut self, f: &mut Function, at: usize, earlier: &[Residue]) -> Option<Residue> {
        let carried = self.carried[at];
        let remainder = f[if f[carried.next].op == Op::Trunc { f[carried.next].args[0] } else { carried.next }];
        let is_whole =
            matches!(carried.origin, Origin::Variable) && matches!(f.ty(carried.current), Type::I32 | Type::I64);
        (is_whole && matches!(remainder.op, Op::Rem | Op::RemU)).then_some(())?;
        let modulus = f.as_int(remainder.args[1]).filter(|modulus| (2..=MOST_MODULUS).contains(modulus))?;
        let current = f.resized(carried.current, remainder.ty, true);
        let dividend = Variable { current, init: carried.init, next: remainder.args[0] };
        let Linear { scale, term: value, kept: None } = Linear::of(f, &mut self.facts, dividend, 1 << at)? else {
            return None;
        };
        let scale = f.as_int(scale).filter(|&scale| scale > 0)?;
        let room = remainder.ty.max_signed().checked_sub(scale.checked_mul(modulus - 1)?).filter(|&room| room > 0)?;
        let term = earlier.iter().enumerate().find_map(|(number, other)| {
            let is_sum = (other.modulus, other.scale) == (modulus, 1) && matches!(other.term, Term::Free { .. });
            let updated =
                [self.carried[other.at].current, self.carried[other.at].next].iter().position(|&it| it == value)?;
            (is_sum && scale == 1 && modulus <= room).then_some(Term::Residue { number, updated: updated == 1 })
        });
        let term =
            term.or_else(|| self.free_term(f, value, room.min(if scale == 1 { MOST_SUMMED } else { MOST_HASHED })))?;
        Some(Residue { at, modulus, scale, term })
    }

    fn free_term(&mut self, f: &Function, value: Value, room: i64) -> Option<Term> {
        let sources = self.facts.sources(f, value);
        let is_free = |at: usize| sources >> at & 1 == 0 || self.facts.is_induction(self.carried[at].current);
        (0..self.carried.len()).all(is_free).then_some(())?;
        let range = self.facts.range(f, value);
        let is_tested = !range.within(Range { low: 0, high: room });
        let below_power = (1 << (room + 1).min(2 * range.high.clamp(1, room)).ilog2()) - 1;
        Some(Term::Free { value, most: if is_tested { below_power } else { range.high }, is_tested })
    }

    /// Guards that each residue starts as one.
    pub fn guard_residues(&mut self, f: &mut Function, residues: &[Residue]) {
        for residue in residues {
            let init = self.carried[residue.at].init;
            let modulus = f.int(f.ty(init), residue.modulus);
            let is_reduced = f.test(Op::LtU, init, modulus);
            self.guard(f, is_reduced);
        }
    }

    /// The loop over the chunks, which ends at `done`, and the region in it that holds the pass over one chunk.
    /// A chunk with a term that is too large or negative is left to `slow`.
    pub fn chunks(&mut self, f: &mut Function, residues: &[Residue], [done, slow]: [Label; 2]) -> (Stmt, Region) {
        let length = if residues.iter().all(|residue| residue.scale == 1) { SUM_CHUNK } else { HASH_CHUNK };
        let [start, end] = self.all_iterations(f);
        // The short chunk comes first.
        let last = f.plus_int(end, -1);
        let short = f.with_int(Op::And, last, length - 1);
        let inits: Values = [start, f.plus_int(short, 1)].into_iter().chain(self.inits()).collect();
        let repeat = f.label_for(&inits);
        let params = f[repeat].params.clone();
        let (chunk, mut variables) = (Chunk::new(f, [params[0], params[1]], length), Values::from(&params[2..]));

        // The pass carries each residue's total, and then the bits of all its terms.
        let mut stmts = Vec::new();
        let mut carried = chunk.first_totals(f, residues, &variables, &mut stmts);
        carried.extend(residues.iter().filter_map(|residue| residue.tested()).map(|(term, _)| f.int(f.ty(term), 0)));
        let (mut pass, passed) = (self.pass(f, chunk.iterations, false, &carried), f.label_for(&carried));
        let currents = Values::from(&f[pass.repeat].params[1..]);
        let nexts = chunk.advance(f, residues, &mut pass, &currents);
        let pass = pass.finish(f, (passed, currents), &nexts);
        let pass = f.new_region(vec![pass]);
        stmts.push(Stmt::Block { label: passed, body: pass });

        let (results, unchanged) = (f[passed].params.clone(), self.variables_after(f, params[0], |at| variables[at]));
        for ((_, most), &bits) in residues.iter().filter_map(|residue| residue.tested()).zip(&results[residues.len()..])
        {
            let most = f.int(f.ty(bits), most);
            let fit = f.test(Op::LeU, bits, most);
            stmts.push(f.jump_unless(fit, slow, unchanged.clone()));
        }
        for (residue, &total) in residues.iter().zip(&results) {
            let reduced = f.with_int(Op::RemU, total, residue.modulus);
            variables[residue.at] = f.resized(reduced, f.ty(variables[residue.at]), false);
        }
        let (more, further) = (f.test(Op::Lt, params[1], end), f.plus_int(params[1], length));
        stmts.push(f.jump_if(more, repeat, [params[1], further].into_iter().chain(variables.clone()).collect()));
        stmts.push(Stmt::Jump { label: done, args: variables });
        (Stmt::Loop { label: repeat, inits, body: f.new_region(stmts) }, pass)
    }
}

impl Residue {
    fn tested(&self) -> Option<(Value, i64)> {
        if let Term::Free { value, most, is_tested: true } = self.term { Some((value, most)) } else { None }
    }

    /// The greatest total of a sum over a chunk.
    fn most_total(&self, all: &[Residue], length: i64) -> i64 {
        self.modulus
            + length
                * match self.term {
                    Term::Free { most, .. } => most,
                    Term::Residue { number, .. } => all[number].most_total(all, length),
                }
    }
}

struct Chunk {
    iterations: [Value; 2],
    /// That of every chunk but the first.
    length: i64,
    pos: Pos,
}

impl Chunk {
    fn new(f: &Function, iterations: [Value; 2], length: i64) -> Chunk {
        Chunk { iterations, length, pos: f.current_pos() }
    }

    fn first_totals(&self, f: &mut Function, all: &[Residue], variables: &[Value], stmts: &mut Vec<Stmt>) -> Values {
        let narrow =
            all.iter().all(|residue| residue.scale == 1 && residue.most_total(all, self.length) <= i32::MAX.into());
        let total = |residue: &Residue| {
            let total = f.resized(variables[residue.at], if narrow { Type::I32 } else { Type::I64 }, false);
            self.weighted(f, residue, total, self.iterations[0], stmts)
        };
        all.iter().map(total).collect()
    }

    fn advance(&self, f: &mut Function, all: &[Residue], pass: &mut Pass, currents: &[Value]) -> Values {
        let (mut nexts, following) = (Values::new(), f.plus_int(f[pass.repeat].params[0], 1));
        for (residue, &total) in all.iter().zip(currents) {
            let term = match residue.term {
                Term::Free { value, .. } => pass.rewriter.rewrite(f, value),
                Term::Residue { number, updated: true } => nexts[number],
                Term::Residue { number, updated: false } => currents[number],
            };
            let term = f.resized(term, f.ty(total), false);
            let term = self.weighted(f, residue, term, following, &mut pass.stmts);
            nexts.push(f.binary(Op::Add, total, term));
        }
        for ((term, _), &bits) in all.iter().filter_map(Residue::tested).zip(&currents[all.len()..]) {
            let term = pass.rewriter.rewrite(f, term);
            nexts.push(f.binary(Op::Or, bits, term));
        }
        nexts
    }

    /// What `value`, as part of the residue before `iteration`, has been multiplied to by the end of the chunk.
    fn weighted(&self, f: &mut Function, of: &Residue, value: Value, iteration: Value, stmts: &mut Vec<Stmt>) -> Value {
        if of.scale == 1 {
            return value;
        }
        let powers = std::iter::successors(Some(1), |power| Some(power * (of.scale % of.modulus) % of.modulus));
        let powers: Vec<i64> = powers.take(self.length as usize + 1).collect();
        let array = f.data(&powers.iter().rev().flat_map(|&power| (power as u32).to_le_bytes()).collect::<Vec<_>>());
        let left = f.minus(iteration, self.iterations[1]);
        let index = f.plus_int(left, self.length);
        let power = load_element(f, &Access { array, index, value, ty: Type::I32, alias_class: 0, pos: self.pos });
        stmts.push(Stmt::Eval(power));
        let value = f.resized(value, Type::I32, false);
        let [value, power] = [value, power].map(|factor| f.resized(factor, Type::I64, false));
        f.binary(Op::Mul, value, power)
    }
}
