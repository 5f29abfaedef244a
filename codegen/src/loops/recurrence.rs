//! Takes apart the expression that gives a carried value's next value.

use adlc_ir::{Function, Op, Type, Value};
use rustc_hash::FxHashMap;

use super::body::Variable;
use super::clamp::as_cast;
use super::facts::{Facts, Sources};
use super::logic::conjuncts;
use super::nodes::{Nodes, deep};

/// The low bits that casts and masks leave of a value, and whether they are sign-extended.
pub type Kept = (u32, bool);

/// A walk from a variable's next value down to its current one.
struct Walk<'a, T> {
    f: &'a mut Function,
    facts: &'a mut Facts,
    current: Value,
    source: Sources,
    /// The narrowest cast passed.
    kept: Option<Kept>,
    known: FxHashMap<Value, T>,
}

impl<'a, T: Copy> Walk<'a, T> {
    fn new(f: &'a mut Function, facts: &'a mut Facts, variable: Variable, source: Sources) -> Self {
        Walk { f, facts, current: variable.current, source, kept: None, known: FxHashMap::default() }
    }

    fn depends(&mut self, value: Value) -> bool {
        self.facts.sources(self.f, value) & self.source != 0
    }

    fn remember(&mut self, value: Value, derive: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        if let Some(&known) = self.known.get(&value) {
            return Some(known);
        }
        let derived = deep(|| derive(self))?;
        self.known.insert(value, derived);
        Some(derived)
    }

    fn through_cast(&mut self, value: Value) -> Option<Value> {
        let (operand, bits, signed) = as_cast(self.f, value)?;
        // The walk goes from the outside in, and the outermost cast of a width decides the sign.
        if self.kept.is_none_or(|(narrowest, _)| bits < narrowest) {
            self.kept = Some((bits, signed));
        }
        Some(operand)
    }

    /// Converts a coefficient to `ty`, or to `i32` if that is wider, since narrow scalars have no arithmetic.
    fn coefficient(&mut self, value: Value, ty: Type) -> Value {
        if ty.is_int() { self.f.resized(value, if ty == Type::I64 { ty } else { Type::I32 }, true) } else { value }
    }
}

/// `next = current * scale + term`, in the bits that are kept, where only the current value depends on itself.
pub struct Linear {
    pub scale: Value,
    pub term: Value,
    pub kept: Option<Kept>,
}

impl Linear {
    pub fn of(f: &mut Function, facts: &mut Facts, variable: Variable, source: Sources) -> Option<Linear> {
        let mut walk = Walk::new(f, facts, variable, source);
        let [scale, term] = walk.linear(variable.next)?;
        Some(Linear { scale, term, kept: walk.kept })
    }
}

impl Walk<'_, [Value; 2]> {
    fn linear(&mut self, value: Value) -> Option<[Value; 2]> {
        let node = self.f[value];
        let ty = if node.ty == Type::I64 { node.ty } else { Type::I32 };
        if value == self.current {
            return Some([self.f.int(ty, 1), self.f.int(ty, 0)]);
        }
        if !self.depends(value) {
            return Some([self.f.int(ty, 0), self.coefficient(value, ty)]);
        }
        let [a, b, c] = node.args;
        self.remember(value, |walk| match node.op {
            Op::Add | Op::Sub => {
                let (a, b) = (walk.linear(a)?, walk.linear(b)?);
                Some([0, 1].map(|at| walk.f.binary(node.op, a[at], b[at])))
            }
            Op::Neg => Some(walk.linear(a)?.map(|a| walk.f.unary(Op::Neg, a))),
            Op::Mul | Op::Shl if !walk.depends(b) => Some(walk.linear(a)?.map(|a| walk.f.binary(node.op, a, b))),
            Op::Mul if !walk.depends(a) => Some(walk.linear(b)?.map(|b| walk.f.binary(Op::Mul, b, a))),
            Op::Select if !walk.depends(a) => {
                let (then, otherwise) = (walk.linear(b)?, walk.linear(c)?);
                Some([0, 1].map(|at| walk.f.choose(a, then[at], otherwise[at])))
            }
            _ => {
                let operand = walk.through_cast(value)?;
                Some(walk.linear(operand)?.map(|part| walk.coefficient(part, ty)))
            }
        })
    }
}

/// `next = current op term`, for an associative and commutative operator.
pub struct Folded {
    pub term: Value,
    pub kept: Option<Kept>,
    /// Whether some path leaves the value as it is, so that the term is the identity there.
    pub conditional: bool,
}

impl Folded {
    /// `identity` gives the bits of the term where there is none.
    pub fn of(
        f: &mut Function,
        facts: &mut Facts,
        variable: Variable,
        source: Sources,
        op: Op,
        identity: i64,
    ) -> Option<Folded> {
        let mut walk = Walk::new(f, facts, variable, source);
        let (term, conditional) = walk.term(variable.next, op, identity)?;
        Some(Folded { term: term?, kept: walk.kept, conditional })
    }
}

impl Walk<'_, (Option<Value>, bool)> {
    fn term(&mut self, value: Value, op: Op, identity: i64) -> Option<(Option<Value>, bool)> {
        if value == self.current {
            return Some((None, true));
        }
        let node = self.f[value];
        let [a, b, c] = node.args;
        self.depends(value).then_some(())?;
        self.remember(value, |walk| match node.op {
            Op::Select if !walk.depends(a) => {
                let (then, otherwise) = (walk.term(b, op, identity)?, walk.term(c, op, identity)?);
                let none = walk.f.int(walk.f.ty(then.0.or(otherwise.0)?), identity);
                Some((
                    Some(walk.f.choose(a, then.0.unwrap_or(none), otherwise.0.unwrap_or(none))),
                    then.1 || otherwise.1,
                ))
            }
            _ if (node.op == op || op == Op::Add && node.op == Op::Sub && walk.depends(a))
                && walk.depends(a) != walk.depends(b) =>
            {
                let (chain, mut added) = if walk.depends(a) { (a, b) } else { (b, a) };
                if node.op == Op::Sub {
                    added = walk.f.unary(Op::Neg, added);
                }
                let added = walk.coefficient(added, node.ty);
                Some((
                    Some(walk.term(chain, op, identity)?.0.map_or(added, |term| walk.f.binary(op, term, added))),
                    false,
                ))
            }
            _ => {
                let operand = walk.through_cast(value)?;
                let (term, conditional) = walk.term(operand, op, identity)?;
                Some((term.map(|term| walk.coefficient(term, node.ty)), conditional))
            }
        })
    }
}

/// `next = if when { value } else { current }`. The value does not depend on the current one, but `when` may.
#[derive(Clone, Copy)]
pub struct Update {
    pub when: Value,
    pub value: Value,
}

impl Update {
    pub fn of(f: &mut Function, facts: &mut Facts, variable: Variable, source: Sources) -> Option<Update> {
        Walk::new(f, facts, variable, source).update(variable.next)?
    }
}

impl Walk<'_, Option<Update>> {
    fn update(&mut self, value: Value) -> Option<Option<Update>> {
        if value == self.current {
            return Some(None);
        }
        if !self.depends(value) {
            return Some(Some(Update { when: self.f.bool(true), value }));
        }
        let node = self.f[value];
        let [a, b, c] = node.args;
        self.remember(value, |walk| {
            let (cond, then, otherwise) = match node.op {
                Op::Select => (a, b, c),
                Op::Max | Op::Min | Op::MaxU | Op::MinU if node.ty.is_int() => {
                    let (held, other) = if walk.depends(a) { (a, b) } else { (b, a) };
                    let less = if matches!(node.op, Op::Max | Op::Min) { Op::Lt } else { Op::LtU };
                    let (low, high) = if matches!(node.op, Op::Max | Op::MaxU) { (held, other) } else { (other, held) };
                    (walk.f.test(less, low, high), other, held)
                }
                Op::Greater => (walk.f.test(Op::Lt, b, a), a, b),
                Op::Lesser => (walk.f.test(Op::Lt, a, b), a, b),
                Op::Or | Op::And if node.ty == Type::BOOL => {
                    let (held, other) = if walk.depends(a) { (a, b) } else { (b, a) };
                    let decides = if node.op == Op::Or { other } else { walk.f.unary(Op::Not, other) };
                    (decides, walk.f.bool(node.op == Op::Or), held)
                }
                _ => return None,
            };
            let (then, otherwise) = (walk.update(then)?, walk.update(otherwise)?);
            let unless = walk.f.unary(Op::Not, cond);
            let only = |f: &mut Function, cond, update: Update| Update {
                when: f.binary(Op::And, cond, update.when),
                ..update
            };
            Some(
                match (then.map(|then| only(walk.f, cond, then)), otherwise.map(|other| only(walk.f, unless, other))) {
                    (Some(then), Some(otherwise)) => Some(Update {
                        when: walk.f.binary(Op::Or, then.when, otherwise.when),
                        value: walk.f.choose(cond, then.value, otherwise.value),
                    }),
                    (then, otherwise) => then.or(otherwise),
                },
            )
        })
    }
}

/// A condition that holds where `only_when` does and `key` beats the best so far.
#[derive(Clone, Copy, PartialEq)]
pub struct Contest {
    pub only_when: Value,
    pub key: Value,
    pub greater_wins: bool,
    pub ties_win: bool,
    pub unsigned: bool,
    /// Whether NaN, on either side, makes the key win.
    pub unordered_wins: bool,
}

impl Contest {
    pub fn of(f: &mut Function, facts: &mut Facts, when: Value, best: Value, source: Sources) -> Option<Contest> {
        let (mut only_when, mut comparison) = (f.bool(true), None);
        for cond in conjuncts(f, when) {
            if facts.sources(f, cond) & source == 0 {
                only_when = f.binary(Op::And, only_when, cond);
            } else if comparison.replace(cond).is_some_and(|other| other != cond) {
                return None;
            }
        }
        let mut node = f[comparison?];
        let negated = node.op == Op::Not;
        if negated {
            node = f[node.args[0]];
        }
        let [low, high, _] = node.args;
        matches!(node.op, Op::Lt | Op::Le | Op::LtU | Op::LeU).then_some(())?;
        let key = if low == best { high } else { (high == best).then_some(low)? };
        (facts.sources(f, key) & source == 0).then_some(Contest {
            only_when,
            key,
            greater_wins: (low == best) != negated,
            ties_win: matches!(node.op, Op::Le | Op::LeU) != negated,
            unsigned: matches!(node.op, Op::LtU | Op::LeU),
            unordered_wins: negated,
        })
    }

    /// The operator that picks the winner, whose first operand is the newer key.
    pub fn op(&self, ty: Type) -> Op {
        match (ty.is_float(), self.unsigned, self.greater_wins) {
            (true, _, true) => Op::Greater,
            (true, _, false) => Op::Lesser,
            (_, true, true) => Op::MaxU,
            (_, true, false) => Op::MinU,
            (_, _, true) => Op::Max,
            (_, _, false) => Op::Min,
        }
    }
}
