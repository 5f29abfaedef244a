//! Recognises reductions, scans and linear recurrences, and finds the narrowest lanes that hold them.

use adlc_ir::{Function, Op, Type, Value};

use super::carried::zero_has_one_sign;
use super::nodes::Nodes;
use super::plan::Plan;
use super::range::Range;
use super::recurrence::{Folded, Kept, Linear, Update};

/// Expressions share their parts, so a walk that does not remember them has a limit.
const MOST_VISITS: u32 = 256;

/// `next = op(term, current * scale)`.
#[derive(Clone, Copy)]
pub struct Fold {
    /// The operator on lanes, which is unsigned where `whole_op` is signed but the lanes are not.
    pub op: Op,
    pub whole_op: Op,
    pub term: Value,
    pub scale: Option<Value>,
    pub scale_varies: bool,
    /// Whether each term must stay in its own lane.
    pub keeps_lanes: bool,
    /// The type of the lanes.
    pub ty: Type,
    /// How an integer lane stands for the whole value.
    pub kept: Kept,
    pub role: Role,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// Only the last value matters.
    Reduce,
    /// Every value matters.
    Scan,
    /// Every value matters, and the term is invariant, so each lane can leap ahead on its own.
    Generate,
}

/// The bits of the value that `op` leaves its other operand unchanged with, in lanes of type `ty`.
pub fn identity(op: Op, ty: Type) -> i64 {
    if ty.is_float() {
        let value: f64 = match op {
            Op::Add => -0.0,
            Op::Mul => 1.0,
            Op::Min | Op::Lesser => f64::INFINITY,
            _ => f64::NEG_INFINITY,
        };
        return if ty.lane() == Type::F32 { (value as f32).to_bits().into() } else { value.to_bits() as i64 };
    }
    match op {
        Op::Mul => 1,
        Op::And | Op::MinU => -1,
        Op::Min => ty.max_signed(),
        Op::Max => ty.min_signed(),
        _ => 0,
    }
}

impl Fold {
    /// The whole value, of type `ty`, for which a scalar lane stands.
    pub fn whole(&self, f: &mut Function, lane: Value, ty: Type) -> Value {
        let (bits, signed) = self.kept;
        if ty == Type::BOOL {
            let (wide, zero) = (f.resized(lane, Type::I32, false), f.int(Type::I32, 0));
            return f.test(Op::Ne, wide, zero);
        }
        if ty.is_float() {
            return if f.ty(lane) == ty { lane } else { f.pure(Op::Bitcast, ty, &[lane]) };
        }
        let value = f.resized(lane, ty, signed);
        if bits < self.ty.bits() && bits < ty.bits() { f.with_int(Op::And, value, (1 << bits) - 1) } else { value }
    }
}

impl Plan {
    pub fn fold(&mut self, f: &mut Function, at: usize, reassociate: bool) -> Option<Fold> {
        let carried = self.carried[at];
        let ty = f.ty(carried.current);
        let role = if carried.observed || carried.distance() > 1 { Role::Scan } else { Role::Reduce };
        if ty.is_float() {
            return self.float_fold(f, at, role, reassociate);
        }
        ty.is_int().then_some(())?;
        let fold = self.linear_fold(f, at, role).or_else(|| {
            let ops = [Op::Max, Op::Min, Op::Xor, Op::Or, Op::And, Op::Mul, Op::MaxU, Op::MinU];
            ops.into_iter().find_map(|op| self.integer_fold(f, at, op, role))
        })?;
        Some(self.narrowed(f, at, fold))
    }

    /// Records that the lanes of a scan hold its whole value.
    fn narrowed(&mut self, f: &Function, at: usize, fold: Fold) -> Fold {
        let carried = self.carried[at];
        if fold.role != Role::Reduce && fold.kept.0 < f.ty(carried.current).bits() {
            let range = Range::of_bits(fold.kept.0, fold.kept.1);
            self.facts.assume(carried.current, range);
            self.facts.assume(carried.next, range);
        }
        fold
    }

    /// A linear recurrence whose multiplier varies: a sum that restarts, a hash that skips, or a value that is kept
    /// until it is replaced. Floats and conditions take part as their bits.
    pub fn chain(&mut self, f: &mut Function, at: usize) -> Option<Fold> {
        let carried = self.carried[at];
        let (ty, variable) = (f.ty(carried.current), carried.variable());
        let chain = |term, scale, kept| Fold {
            op: Op::Add,
            whole_op: Op::Add,
            term,
            scale: Some(scale),
            scale_varies: true,
            keeps_lanes: false,
            ty: lane_for(kept),
            kept,
            role: Role::Scan,
        };
        if ty.is_int() {
            let Linear { scale, term, kept } = Linear::of(f, &mut self.facts, variable, 1 << at)?;
            let kept = self.confine(f, at, kept)?;
            return Some(self.narrowed(f, at, chain(term, scale, kept)));
        }
        let kept = (if ty.is_float() { ty.bits() } else { self.narrowest_bits() }, false);
        let wide = Type::int(kept.0.max(32));
        if let Some(Folded { term, .. }) =
            (ty == Type::BOOL).then(|| Folded::of(f, &mut self.facts, variable, 1 << at, Op::Xor, 0)).flatten()
        {
            let term = as_bits(f, term, wide);
            return Some(Fold {
                op: Op::Xor,
                whole_op: Op::Xor,
                scale: None,
                scale_varies: false,
                ..chain(term, term, kept)
            });
        }
        let Update { when, value } = Update::of(f, &mut self.facts, variable, 1 << at)?;
        ((self.facts.sources(f, when) | self.facts.sources(f, value)) >> at & 1 == 0).then_some(())?;
        let (value, [zero, one]) = (as_bits(f, value, wide), [0, 1].map(|constant| f.int(wide, constant)));
        Some(chain(f.choose(when, value, zero), f.choose(when, zero, one), kept))
    }

    fn linear_fold(&mut self, f: &mut Function, at: usize, mut role: Role) -> Option<Fold> {
        let carried = self.carried[at];
        let Linear { scale, term, kept } = Linear::of(f, &mut self.facts, carried.variable(), 1 << at)?;
        self.facts.is_invariant(f, scale).then_some(())?;
        let scale = Some(scale).filter(|&scale| f.as_int(scale) != Some(1));
        if self.facts.is_invariant(f, term) && carried.distance() == 1 && (role == Role::Scan || scale.is_some()) {
            role = Role::Generate;
        }
        let kept = self.confine(f, at, kept)?;
        Some(Fold {
            op: Op::Add,
            whole_op: Op::Add,
            term,
            scale,
            scale_varies: false,
            keeps_lanes: false,
            ty: lane_for(kept),
            kept,
            role,
        })
    }

    /// Makes sure that a value never has more than the `kept` bits: by a guard at first, and by its casts after that.
    fn confine(&mut self, f: &mut Function, at: usize, kept: Option<Kept>) -> Option<Kept> {
        let carried = self.carried[at];
        let ty = f.ty(carried.current);
        let Some((bits, signed)) = kept.filter(|&(bits, _)| bits < ty.bits()) else { return Some((ty.bits(), true)) };
        (ty.bits() >= 32 && carried.distance() == 1).then_some(())?;
        let range = Range::of_bits(bits, signed);
        self.facts.assume(carried.current, range);
        if !self.facts.range(f, carried.next).within(range) {
            self.facts.assume(carried.current, Range::of_bits(ty.bits(), true));
            return None;
        }
        if !self.facts.range(f, carried.init).within(range) {
            let (above, width) = (f.plus_int(carried.init, -range.low), f.int(ty, range.high - range.low));
            let fits = f.test(Op::LeU, above, width);
            self.guard(f, fits);
        }
        Some((bits, signed))
    }

    fn integer_fold(&mut self, f: &mut Function, at: usize, op: Op, role: Role) -> Option<Fold> {
        let carried = self.carried[at];
        let ty = f.ty(carried.current);
        // Zero stands in for the identity until the width is known, since it widens no range.
        let Folded { term, kept, conditional } = self.terms(f, at, op, 0)?;
        let terms = self.facts.range(f, term);
        let orders = matches!(op, Op::Min | Op::Max | Op::MinU | Op::MaxU);
        let narrow = self.facts.natural_bits(f, term);
        let init = self.facts.range(f, carried.init);
        let mut kept = match kept {
            // An order survives casts only if they change nothing.
            Some(_) if orders => self.uncast(f, at, terms)?,
            _ => self.confine(f, at, kept)?,
        };
        if op != Op::Mul && narrow < kept.0 && kept.0 == ty.bits() && ty.bits() >= 32 {
            let joins_last = role == Role::Reduce && (!conditional || matches!(op, Op::Or | Op::Xor));
            let needed = if joins_last { terms } else { terms.hull(init) };
            let lanes = [narrow, narrow * 2].into_iter().flat_map(|bits| [(bits, true), (bits, false)]);
            kept = lanes
                .filter(|&(bits, _)| bits < ty.bits())
                .find(|&(bits, signed)| needed.fits(bits, signed))
                .unwrap_or(kept);
        }
        let lane = lane_for(kept);
        let lane_op = match op {
            Op::Min if !kept.1 => Op::MinU,
            Op::Max if !kept.1 => Op::MaxU,
            _ => op,
        };
        let none = identity(lane_op, lane);
        let none = if kept.1 { none } else { none & Range::of_bits(kept.0, false).high };
        Some(Fold {
            op: lane_op,
            whole_op: op,
            term: self.terms(f, at, op, none)?.term,
            scale: None,
            scale_varies: false,
            keeps_lanes: false,
            ty: lane,
            kept,
            role,
        })
    }

    /// The bits of a minimum or maximum, if every cast between its current and next value leaves all values as they are.
    fn uncast(&mut self, f: &mut Function, at: usize, terms: Range) -> Option<Kept> {
        let carried = self.carried[at];
        let (mut pending, mut narrowest) = (vec![carried.next], None::<Kept>);
        let mut visits = 0..MOST_VISITS;
        while let Some(value) = pending.pop() {
            visits.next()?;
            let node = f[value];
            if let Some((operand, bits, signed)) = super::clamp::as_cast(f, value) {
                // The extension that follows a truncation says which sign it has.
                if node.op != Op::Trunc
                    && narrowest.replace((bits, signed)).is_some_and(|other| other != (bits, signed))
                {
                    return None;
                }
                pending.push(operand);
            } else if node.is_pure() {
                pending.extend(node.args().iter().filter(|&&arg| self.facts.sources(f, arg) >> at & 1 != 0));
            }
        }
        let (bits, signed) = narrowest.filter(|&(bits, signed)| terms.fits(bits, signed))?;
        if bits == f.ty(carried.current).bits() {
            Some((bits, signed))
        } else {
            self.confine(f, at, Some((bits, signed)))
        }
    }

    /// The term of a fold by `op`, whether it is written with that operator or as a comparison.
    fn terms(&mut self, f: &mut Function, at: usize, op: Op, identity: i64) -> Option<Folded> {
        let carried = self.carried[at];
        let ty = f.ty(carried.current);
        let written = !matches!(op, Op::Greater | Op::Lesser);
        let folded = written.then(|| Folded::of(f, &mut self.facts, carried.variable(), 1 << at, op, identity));
        folded.flatten().or_else(|| {
            let contest = self.contest(f, at).filter(|contest| contest.op(ty) == op)?;
            let none = f.int(ty, identity);
            let term = f.choose(contest.only_when, contest.key, none);
            Some(Folded { term, kept: None, conditional: !f.is_true(contest.only_when) })
        })
    }

    fn float_fold(&mut self, f: &mut Function, at: usize, role: Role, reassociate: bool) -> Option<Fold> {
        let carried = self.carried[at];
        let ty = f.ty(carried.current);
        let contest = self.contest(f, at).filter(|contest| match role {
            Role::Reduce => zero_has_one_sign(f, contest, carried.init),
            _ => !contest.ties_win && !contest.unordered_wins && carried.distance() == 1,
        });
        let regrouped = (reassociate && role == Role::Reduce).then_some([Op::Add, Op::Mul]);
        let mut ops = contest
            .map(|contest| contest.op(ty))
            .into_iter()
            .chain([Op::Max, Op::Min])
            .chain(regrouped.into_iter().flatten());
        let (op, mut term) = ops.find_map(|op| Some((op, self.terms(f, at, op, identity(op, ty))?.term)))?;
        if role == Role::Scan && matches!(op, Op::Greater | Op::Lesser) {
            // Regrouping these is right only among numbers.
            let (none, is_number) = (f.int(ty, identity(op, ty)), f.test(Op::Eq, carried.init, carried.init));
            term = f.binary(op, term, none);
            self.guard(f, is_number);
        }
        Some(Fold {
            op,
            whole_op: op,
            term,
            scale: None,
            scale_varies: false,
            keeps_lanes: false,
            ty,
            kept: (ty.bits(), true),
            role,
        })
    }
}

/// A scalar as a lane of type `lane`: the low bits of an integer, all those of a float, or 0 or 1 for a condition.
pub fn as_bits(f: &mut Function, value: Value, lane: Type) -> Value {
    match f.ty(value) {
        ty if ty == lane => value,
        ty if ty.is_float() => f.pure(Op::Bitcast, lane, &[value]),
        _ => f.resized(value, lane, false),
    }
}

fn lane_for((bits, _): Kept) -> Type {
    Type::int(bits.next_power_of_two().max(8))
}
