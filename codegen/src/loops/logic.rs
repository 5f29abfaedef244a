//! Reasoning about conditions, by truth tables over the comparisons in them.

use adlc_ir::{Function, Node, Op, Type, Value, Values};

use super::nodes::Nodes;

/// The truth table of each of six variables.
const VARIABLES: [u64; 6] = [
    0xaaaa_aaaa_aaaa_aaaa,
    0xcccc_cccc_cccc_cccc,
    0xf0f0_f0f0_f0f0_f0f0,
    0xff00_ff00_ff00_ff00,
    0xffff_0000_ffff_0000,
    0xffff_ffff_0000_0000,
];

/// Conditions can share subexpressions, so the work on one is bounded, not its depth.
const MOST_VISITS: u32 = 200;

#[derive(Default)]
struct Tables {
    atoms: Values,
    visits: u32,
}

impl Tables {
    fn of(&mut self, f: &mut Function, cond: Value) -> Option<u64> {
        self.visits += 1;
        if self.visits > MOST_VISITS {
            return None;
        }
        let node = f[cond];
        let [a, b, c] = node.args;
        Some(match node.op {
            Op::Const => (node.imm as u64).wrapping_neg(),
            Op::Not => !self.of(f, a)?,
            Op::And => self.of(f, a)? & self.of(f, b)?,
            Op::Or => self.of(f, a)? | self.of(f, b)?,
            Op::Xor => self.of(f, a)? ^ self.of(f, b)?,
            Op::Select => {
                let chosen = self.of(f, a)?;
                chosen & self.of(f, b)? | !chosen & self.of(f, c)?
            }
            _ => {
                let inverse = f.unary(Op::Not, cond);
                if let Some(at) = self.atoms.iter().position(|&atom| atom == inverse) {
                    return Some(!*VARIABLES.get(at)?);
                }
                if !self.atoms.contains(&cond) {
                    self.atoms.push(cond);
                }
                *VARIABLES.get(self.atoms.iter().position(|&atom| atom == cond)?)?
            }
        })
    }
}

/// Whether `conclusion` is sure to hold wherever `premise` does.
pub fn implies(f: &mut Function, premise: Value, conclusion: Value) -> bool {
    if premise == conclusion || f.is_true(conclusion) {
        return true;
    }
    let mut tables = Tables::default();
    tables.of(f, premise).zip(tables.of(f, conclusion)).is_some_and(|(premise, conclusion)| premise & !conclusion == 0)
}

pub fn equivalent(f: &mut Function, a: Value, b: Value) -> bool {
    implies(f, a, b) && implies(f, b, a)
}

/// `a || b`, as a constant if one of them must hold.
pub fn either(f: &mut Function, a: Value, b: Value) -> Value {
    let neither = f.unary(Op::Not, a);
    if implies(f, neither, b) { f.bool(true) } else { f.binary(Op::Or, a, b) }
}

/// `a && b`. Where `b` is a case of a switch, it leaves out that the other cases have failed.
pub fn both(f: &mut Function, mut a: Value, b: Value) -> Value {
    let case = f[b];
    if case.op == Op::Eq && f.ty(case.args[0]).is_int() && f.is_constant(case.args[1]) && !f.is_true(a) {
        let mut conds = conjuncts(f, a);
        let before = conds.len();
        conds.retain(|&cond| {
            let Node { op, args: [selector, other, _], .. } = f[cond];
            !(op == Op::Ne && selector == case.args[0] && f.is_constant(other) && other != case.args[1])
        });
        if conds.len() < before {
            a = all(f, conds);
        }
    }
    f.binary(Op::And, a, b)
}

fn all(f: &mut Function, conds: Values) -> Value {
    conds.into_iter().fold(f.bool(true), |all, cond| f.binary(Op::And, all, cond))
}

/// The conditions that hold together exactly where `cond` holds.
pub fn conjuncts(f: &mut Function, cond: Value) -> Values {
    let (mut found, mut pending) = (Values::new(), Values::from([cond]));
    let mut visits = 0;
    while let Some(cond) = pending.pop() {
        visits += 1;
        let node = f[cond];
        debug_assert_eq!(node.ty, Type::BOOL);
        match node.op {
            Op::And if visits < MOST_VISITS => pending.extend([node.args[1], node.args[0]]),
            Op::Not if visits < MOST_VISITS && f[node.args[0]].op == Op::Or => {
                let [a, b, _] = f[node.args[0]].args;
                pending.extend([f.unary(Op::Not, b), f.unary(Op::Not, a)]);
            }
            _ if f.is_true(cond) => {}
            _ => found.push(cond),
        }
    }
    found
}

/// The value of the first case whose condition holds, or of the last. Each condition is tested only as far as the
/// failure of those before it leaves open.
pub fn first_match(f: &mut Function, cases: &[(Value, Value)]) -> Value {
    let (mut failed, mut conds) = (f.bool(true), Values::new());
    for &(when, _) in &cases[..cases.len() - 1] {
        let open: Values = conjuncts(f, when).into_iter().filter(|&cond| !implies(f, failed, cond)).collect();
        conds.push(all(f, open));
        let unless = f.unary(Op::Not, when);
        failed = f.binary(Op::And, failed, unless);
    }
    conds
        .iter()
        .zip(cases)
        .rev()
        .fold(cases[cases.len() - 1].1, |rest, (&cond, &(_, value))| f.choose(cond, value, rest))
}
