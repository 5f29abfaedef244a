//! Takes the choice in a conditional float sum or product off its chain.
//!
//! `if (c) s += x` becomes `s += c ? x : -0.0`, which gives the same value, and waits only for the addition.

use adlc_ir::{Function, Op, Value};

use super::body::Body;
use super::facts::Facts;
use super::fold::identity;
use super::nodes::{Nodes, Rewriter};

impl Body {
    pub fn choose_addends(&mut self, f: &mut Function) {
        for at in 0..self.variables.len() {
            let next = self.variables[at].next;
            if f.ty(next).is_float() && f[next].op == Op::Select && self.inner_loops.is_empty() {
                let mut chain =
                    Chain { facts: self.facts_about(f, at), current: self.variables[at].current, visits: 0 };
                let step = [Op::Add, Op::Mul].into_iter().find_map(|op| Some((op, chain.operand(f, next, op)?)));
                if let Some((op, operand)) = step {
                    let mut rewriter = Rewriter::new();
                    f.set_pos(f.pos(next));
                    rewriter.bind(next, f.binary(op, chain.current, operand));
                    self.rewrite(f, &mut rewriter);
                }
            }
        }
    }
}

/// Choices share their arms, so the work on them is bounded, not their depth.
const MOST_VISITS: u32 = 64;

struct Chain {
    /// The variable is source 1.
    facts: Facts,
    current: Value,
    visits: u32,
}

impl Chain {
    /// The `x` for which `value` is `current op x`, if no path applies `op` twice.
    fn operand(&mut self, f: &mut Function, value: Value, op: Op) -> Option<Value> {
        let (node, current) = (f[value], self.current);
        let [a, b, c] = node.args;
        self.visits += 1;
        let mut is_free = |value| self.facts.sources(f, value) & 1 == 0;
        match node.op {
            _ if self.visits > MOST_VISITS => None,
            _ if value == current => Some(f.int(node.ty, identity(op, node.ty))),
            Op::Select if is_free(a) => {
                let (then, otherwise) = (self.operand(f, b, op)?, self.operand(f, c, op)?);
                Some(f.choose(a, then, otherwise))
            }
            Op::Sub if op == Op::Add && a == current && is_free(b) => Some(f.unary(Op::Neg, b)),
            _ if node.op == op && a == current && is_free(b) => Some(b),
            _ if node.op == op && b == current && is_free(a) => Some(a),
            _ => None,
        }
    }
}
