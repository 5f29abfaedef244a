//! Integer sums. It does not matter which lane a term goes to, so narrow terms are added across lanes as they widen.

use adlc_ir::{Op, Type, Value};

use super::layout::{Parts, blend, recast, tree, zip, zip_int};
use super::window::{Active, Window};
use crate::loops::clamp::low_source;
use crate::loops::counters::counted_condition;
use crate::loops::fold::Fold;
use crate::loops::nodes::{Nodes, deep};

/// Terms are taken apart only this far, since they may share subexpressions.
const MOST_SPLITS: u32 = 16;

/// The partial sums of one window.
struct Sum {
    ty: Type,
    vector: Value,
    scalar: Value,
    added: Parts,
    subtracted: Parts,
    splits: u32,
}

/// A value to add, or to subtract, where a condition holds.
#[derive(Clone, Copy)]
struct Term {
    value: Value,
    when: Value,
    negative: bool,
}

impl Window<'_, '_> {
    pub fn advance_sum(&mut self, fold: &Fold, held: &[Value]) -> Parts {
        let ty = self.cx.f.ty(held[0]);
        let mut sum =
            Sum { ty, vector: held[0], scalar: held[1], added: Parts::new(), subtracted: Parts::new(), splits: 0 };
        let always = self.cx.f.bool(true);
        self.add_term(&mut sum, Term { value: fold.term, when: always, negative: false });
        let f = &mut *self.cx.f;
        for (op, vectors) in [(Op::Add, &sum.added), (Op::Sub, &sum.subtracted)] {
            if !vectors.is_empty() {
                let total = tree(f, vectors, &|f, a, b| f.binary(Op::Add, a, b));
                sum.vector = f.binary(op, sum.vector, total);
            }
        }
        Parts::from([sum.vector, sum.scalar])
    }

    fn add_term(&mut self, sum: &mut Sum, term: Term) {
        let bits = sum.ty.lane_bits();
        let value = low_source(self.cx.f, term.value, bits);
        let (uncast, term) = (self.uncast(value), Term { value, ..term });
        let value = self.as_absolute(uncast).unwrap_or(uncast);
        let node = self.cx.f[value];
        let [a, b, c] = node.args;
        // The parts of a narrower sum may be added separately only if it does not wrap.
        let exact = node.ty.bits() >= bits || self.range(value).bits() < node.ty.bits();
        let splits = exact && sum.splits < MOST_SPLITS && !self.is_invariant(value);
        sum.splits += 1;
        match node.op {
            Op::Const if node.imm == 0 => {}
            Op::Neg if splits => self.add_term(sum, Term { value: a, negative: !term.negative, ..term }),
            Op::Select if self.cx.f.as_int(b) == Some(0) || self.cx.f.as_int(c) == Some(0) => {
                let (cond, value) =
                    if self.cx.f.as_int(c) == Some(0) { (a, b) } else { (self.cx.f.unary(Op::Not, a), c) };
                let when = self.cx.f.binary(Op::And, term.when, cond);
                deep(|| self.add_term(sum, Term { value, when, ..term }));
            }
            Op::Add | Op::Sub if splits && self.has_narrow_product(value, MOST_SPLITS / 4) => {
                self.add_term(sum, Term { value: a, ..term });
                self.add_term(sum, Term { value: b, negative: term.negative != (node.op == Op::Sub), ..term });
            }
            _ => {
                let narrow = Term { value, ..term };
                if self.add_count(sum, narrow).or_else(|| self.add_across_lanes(sum, narrow)).is_none() {
                    self.add_plain(sum, term);
                }
            }
        }
    }

    fn has_narrow_product(&mut self, value: Value, depth: u32) -> bool {
        let value = self.uncast(value);
        let node = self.cx.f[value];
        match node.op {
            Op::Mul => self.narrow_pair(node.args[0], node.args[1], 16, 16).is_some(),
            Op::Add | Op::Sub if depth > 0 => node.args().iter().any(|&arg| self.has_narrow_product(arg, depth - 1)),
            _ => false,
        }
    }

    fn add_scalar(&mut self, sum: &mut Sum, value: Value, negative: bool) {
        self.cx.usage.scalar_sums |= self.cx.f.as_int(value) != Some(0);
        sum.scalar = self.cx.f.binary(if negative { Op::Sub } else { Op::Add }, sum.scalar, value);
    }

    /// Adds `each` for every lane of the window, to make up for a bias in the lanes.
    fn add_bias(&mut self, sum: &mut Sum, each: i64, negative: bool) {
        let total = self.cx.f.long(each * i64::from(self.layout.lanes));
        self.add_scalar(sum, total, negative);
    }

    /// Adds vectors of any width, whose lanes are the sum's own or wider ones with zeros above.
    fn add_vectors(&mut self, sum: &mut Sum, vectors: &[Value], negative: bool) {
        let f = &mut *self.cx.f;
        for &vector in vectors {
            let mut vector = recast(f, vector, sum.ty.lane());
            while f.ty(vector) != sum.ty {
                let zero = f.int(f.ty(vector), 0);
                vector = f.pure(Op::Concat, sum.ty.with_lanes(f.ty(vector).lanes() * 2), &[vector, zero]);
            }
            if negative { &mut sum.subtracted } else { &mut sum.added }.push(vector);
        }
    }

    /// Adds signed lanes of 32 bits to a sum of 32 or 64.
    fn add_ints(&mut self, sum: &mut Sum, ints: &[Value], negative: bool) {
        if sum.ty.lane() == Type::I32 {
            return self.add_vectors(sum, ints, negative);
        }
        let pairs: Parts = ints.iter().map(|&ints| recast(self.cx.f, ints, Type::I64)).collect();
        for field in 0..2 {
            let longs = self.field(&pairs, field, 32, true);
            self.add_vectors(sum, &longs, negative);
        }
    }

    /// The lanes of `value`, with zero wherever the term does not count.
    fn counted_lanes(&mut self, value: Value, when: Value, bits: u32) -> Parts {
        let parts = self.lanes(value, bits);
        self.works_at(bits);
        if self.cx.f.is_true(when) && self.at.active == Active::All && !self.layout.is_padded(bits) {
            return parts;
        }
        let (mask, zero) = (self.active_mask(when, bits), self.cx.f.int(self.cx.f.ty(parts[0]), 0));
        blend(self.cx.f, &mask, &parts, &self.layout.repeat(zero, bits))
    }

    fn add_plain(&mut self, sum: &mut Sum, mut term: Term) {
        if self.cx.f.ty(term.value).bits() < sum.ty.lane_bits() {
            term.value = self.cx.f.resized(term.value, sum.ty.lane(), true);
        }
        let (mut bits, own) = (sum.ty.lane_bits(), self.cx.f.ty(term.value).bits());
        if own > bits && self.natural_bits(term.value) == own && self.range(term.value).fits(bits, false) {
            bits = own;
        }
        let masked = !self.cx.f.is_true(term.when) || self.at.active != Active::All;
        if self.layout.masks && masked && self.layout.ty(Type::int(bits)) == sum.ty && self.layout.parts(bits) == 1 {
            let (lanes, mask) = (self.lanes(term.value, bits), self.active_mask(term.when, bits));
            self.works_at(bits);
            let total = self.cx.f.binary(if term.negative { Op::Sub } else { Op::Add }, sum.vector, lanes[0]);
            sum.vector = self.cx.f.choose(mask[0], total, sum.vector);
            return;
        }
        let parts = self.counted_lanes(term.value, term.when, bits);
        self.add_vectors(sum, &parts, term.negative);
    }

    /// Counts the lanes in which a condition holds.
    fn add_count(&mut self, sum: &mut Sum, term: Term) -> Option<()> {
        let (cond, minus_one) =
            [1, -1].into_iter().find_map(|by| Some((counted_condition(self.cx.f, term.value, by)?, by < 0)))?;
        let (when, negative) = (self.cx.f.binary(Op::And, term.when, cond), term.negative != minus_one);
        let (masks, bits) = self.active_lanes_where(when);
        if self.layout.masks && bits == sum.ty.lane_bits() {
            let one = self.cx.f.int(Type::I64, 1);
            self.add_plain(sum, Term { value: one, when, negative });
        } else if !self.layout.masks && (bits == sum.ty.lane_bits() || bits == 64 && sum.ty.lane() == Type::I32) {
            let ones = if bits == sum.ty.lane_bits() { masks } else { zip_int(self.cx.f, Op::Shr, &masks, 32) };
            self.add_vectors(sum, &ones, !negative);
        } else {
            self.cx.usage.note("count by mask");
            let count = self.count_lanes(&masks);
            self.add_scalar(sum, count, negative);
        }
        Some(())
    }

    fn add_across_lanes(&mut self, sum: &mut Sum, term: Term) -> Option<()> {
        let node = self.cx.f[term.value];
        (sum.ty.lane_bits() >= 32 && !self.is_invariant(term.value)).then_some(())?;
        let difference = (node.op == Op::Abs).then(|| self.narrow_difference(node.args[0])).flatten();
        match (node.op, difference) {
            (_, Some((a, b, 8, signed))) => {
                self.cx.usage.note("absolute difference");
                let [a, b] = [a, b].map(|side| self.counted_lanes(side, term.when, 8));
                let [a, b] = [a, b].map(|side| zip_int(self.cx.f, Op::Xor, &side, if signed { -128 } else { 0 }));
                let sums = self.across(Op::SumAbsDiff, Type::I64, &a, &b);
                self.add_vectors(sum, &sums, term.negative);
                Some(())
            }
            (Op::Mul, _) => self.add_byte_products(sum, term).or_else(|| self.add_short_products(sum, term)),
            _ => None,
        }
        .or_else(|| self.add_narrow(sum, term))
    }

    fn across(&mut self, op: Op, lane: Type, a: &[Value], b: &[Value]) -> Parts {
        let ty = Type::vector(lane, self.cx.f.ty(a[0]).bits() / lane.bits());
        a.iter().zip(b).map(|(&a, &b)| self.cx.f.pure(op, ty, &[a, b])).collect()
    }

    /// Bytes are summed as unsigned and shorts as signed; the other kinds are biased to become those.
    fn add_narrow(&mut self, sum: &mut Sum, term: Term) -> Option<()> {
        let bits = self.natural_bits(term.value);
        (bits <= 16 && !self.layout.is_padded(bits)).then_some(())?;
        self.cx.usage.note("widening sum");
        let parts = self.counted_lanes(term.value, term.when, bits);
        let bias = match (bits, self.range(term.value).fits(bits, bits == 16)) {
            (_, true) => 0,
            (8, _) => -0x80,
            _ => 0x8000,
        };
        self.add_bias(sum, bias, term.negative);
        let parts = zip_int(self.cx.f, Op::Xor, &parts, bias);
        let other = self.layout.repeat(self.cx.f.int(self.cx.f.ty(parts[0]), (bits == 16).into()), bits);
        if bits == 8 {
            let sums = self.across(Op::SumAbsDiff, Type::I64, &parts, &other);
            self.add_vectors(sum, &sums, term.negative);
        } else {
            let sums = self.across(Op::DotPairs, Type::I32, &parts, &other);
            self.add_ints(sum, &sums, term.negative);
        }
        Some(())
    }

    fn add_short_products(&mut self, sum: &mut Sum, term: Term) -> Option<()> {
        let [a, b, _] = self.cx.f[term.value].args;
        self.narrow_pair(a, b, 16, 16)?;
        (self.range(a).hull(self.range(b)).fits(16, true) && !self.layout.is_padded(16)).then_some(())?;
        self.cx.usage.note("dot product");
        let (a, b) = (self.counted_lanes(a, term.when, 16), self.lanes(b, 16));
        let mut sums = self.across(Op::DotPairs, Type::I32, &a, &b);
        if sum.ty.lane() == Type::I64 && self.range(term.value).high >= 1 << 30 {
            // Two products of the least short sum to 2^31, which fits once one is taken off.
            sums = zip_int(self.cx.f, Op::Add, &sums, -1);
            let pairs = self.cx.f.long((self.layout.lanes / 2).into());
            self.add_scalar(sum, pairs, term.negative);
        }
        self.add_ints(sum, &sums, term.negative);
        Some(())
    }

    /// The instruction multiplies unsigned by signed bytes. An operand of the other kind is biased by 128, and the
    /// product of that bias is then taken off.
    fn add_byte_products(&mut self, sum: &mut Sum, term: Term) -> Option<()> {
        let [mut a, mut b, _] = self.cx.f[term.value].args;
        let (bytes, ints) = (self.layout.ty(Type::I8), sum.ty.with_lanes(self.layout.ty(Type::I8).lanes() / 4));
        (self.natural_bits(a).max(self.natural_bits(b)) == 8 && ints == sum.ty && ints.lane() == Type::I32)
            .then_some(())?;
        (self.range(a).bits().max(self.range(b).bits()) == 8 && !term.negative && !self.layout.is_padded(8))
            .then_some(())?;
        self.cx.target.cost(Op::DotQuads, ints, &[ints, bytes, bytes])?;
        self.cx.usage.note("dot product");
        if !self.range(a).fits(8, false) || !self.range(b).fits(8, true) && self.range(a).fits(8, true) {
            (a, b) = (b, a);
        }
        let (a_fits, b_fits) = (self.range(a).fits(8, false), self.range(b).fits(8, true));
        let (mut unsigned, mut signed) = (self.counted_lanes(a, term.when, 8), self.lanes(b, 8));
        let (f, mut excess) = (&mut *self.cx.f, Vec::new());
        let bias = self.layout.repeat(f.int(bytes, -128), 8);
        if !a_fits {
            unsigned = zip(f, Op::Xor, &unsigned, &bias);
            excess.extend(bias.iter().copied().zip(signed.clone()));
        } else if !b_fits {
            signed = zip(f, Op::Xor, &signed, &bias);
            excess.extend(unsigned.iter().copied().zip(bias));
        }
        let dot = |f: &mut adlc_ir::Function, total, (a, b)| f.pure(Op::DotQuads, ints, &[total, a, b]);
        sum.vector = unsigned.into_iter().zip(signed).fold(sum.vector, |total, pair| dot(f, total, pair));
        if !excess.is_empty() {
            let zero = f.int(ints, 0);
            sum.subtracted.push(excess.into_iter().fold(zero, |total, pair| dot(f, total, pair)));
        }
        Some(())
    }
}
