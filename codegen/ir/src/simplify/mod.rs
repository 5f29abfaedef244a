//! Brings each pure node to its canonical form as it is made.
//!
//! A rule looks a fixed distance into its operands, which are already canonical, so making a node takes constant
//! time. Integer `Mul` and `Div` are left for instruction selection to reduce: they say more than the shifts would.

mod arithmetic;
mod compare;
mod convert;
mod logic;
mod select;

use smallvec::SmallVec;

pub(crate) use compare::inverse_compare;

use crate::eval::{self, Datum};
use crate::{Function, Node, Op, Value};

/// Rules make nodes, to which rules apply in turn. Past this depth a node is left as it is.
const MAX_REWRITE_DEPTH: u32 = 6;

pub(crate) fn simplify(f: &mut Function, mut node: Node) -> Value {
    let [a, b, _] = node.args;
    if a != Value::NONE && node.op != Op::Element {
        let mut starts_constant = f.is_constant(a);
        if node.op.is_commutative() {
            let ends_constant = f.is_constant(b);
            [node.args[0], node.args[1]] = if (starts_constant, a) > (ends_constant, b) { [b, a] } else { [a, b] };
            starts_constant &= ends_constant;
        }
        if f.rewrite_depth < MAX_REWRITE_DEPTH {
            f.rewrite_depth += 1;
            let folded = if starts_constant { fold(f, &node) } else { None };
            let simpler = folded.or_else(|| apply_rules(f, &node));
            f.rewrite_depth -= 1;
            if let Some(simpler) = simpler {
                return simpler;
            }
        }
    }
    f.intern(node)
}

fn apply_rules(f: &mut Function, node: &Node) -> Option<Value> {
    match node.op {
        Op::And | Op::Or => logic::and_or(f, node),
        Op::Xor => logic::xor(f, node),
        Op::Not => logic::not(f, node),
        Op::Shl | Op::Shr | Op::Sar | Op::Rotl => logic::shift(f, node),
        Op::Select => select::select(f, node),
        Op::SExt | Op::ZExt | Op::Trunc => convert::change_width(f, node),
        Op::FloatCast => convert::float_cast(f, node),
        Op::Splat | Op::Broadcast | Op::Bitcast | Op::Resize | Op::High | Op::Concat | Op::Extract => {
            convert::of_splat(f, node).or_else(|| convert::rearrange(f, node))
        }
        Op::Eq | Op::Ne | Op::Lt | Op::Le | Op::LtU | Op::LeU => compare::compare(f, node),
        _ if node.ty.is_int() => arithmetic::integer(f, node),
        _ if node.ty.is_float() => arithmetic::float(f, node),
        _ => None,
    }
}

/// Evaluates a node whose first operand is constant, if the others are too.
fn fold(f: &mut Function, node: &Node) -> Option<Value> {
    let (op, ty, source) = (node.op, node.ty, f.ty(node.args[0]));
    let is_uniform = ty.is_vector() && source.is_vector() && !op.is_compare() && op != Op::Select;
    let scalar = |slot: usize| if node.args[slot] == Value::NONE { Some(0) } else { f.as_int(node.args[slot]) };
    if op.is_lanewise()
        && (ty.is_scalar() || is_uniform)
        && let (Some(a), Some(b), Some(c)) = (scalar(0), scalar(1), scalar(2))
    {
        return Some(f.int(ty, eval::scalar(op, ty.lane(), source.lane(), [a, b, c])));
    }
    if !node.args().iter().all(|&arg| f.is_constant(arg)) || (op == Op::Splat && ty.is_vector()) {
        return None;
    }
    convert::of_splat(f, node).or_else(|| fold_lanes(f, node))
}

/// Evaluates a node of constants lane by lane.
#[inline(never)]
fn fold_lanes(f: &mut Function, node: &Node) -> Option<Value> {
    let (op, ty, args) = (node.op, node.ty, node.args());
    // A vector wider than any register has no `Datum`.
    if !ty.is_declared() || !args.iter().all(|&arg| f.ty(arg).is_declared()) {
        return None;
    }
    let operands = args.iter().filter_map(|&arg| f.as_datum(arg)).collect::<SmallVec<Datum, 3>>();
    let result = eval::evaluate(op, ty, node.imm, &operands)?;
    let lanes = &mut [0; 64][..result.lane_count()];
    lanes.iter_mut().enumerate().for_each(|(i, lane)| *lane = result.lane(i));
    Some(f.literal(ty, lanes))
}

/// `(x op c) op d` is `x op (c op d)`, for an associative operator.
fn fold_chain(f: &mut Function, node: &Node) -> Option<Value> {
    let [x, inner] = operands_of(f, node.args[0], node.op)?;
    if !f.is_constant(inner) || !f.is_constant(node.args[1]) {
        return None;
    }
    let constant = f.pure(node.op, node.ty, &[inner, node.args[1]]);
    Some(f.pure(node.op, node.ty, &[x, constant]))
}

/// The operands of `value`, if it is made by `op`.
fn operands_of<const N: usize>(f: &Function, value: Value, op: Op) -> Option<[Value; N]> {
    let node = &f[value];
    (node.op == op).then(|| std::array::from_fn(|slot| node.args[slot]))
}

/// The other operand of `value`, if it is made by the commutative `op` from `known`.
fn other_operand(f: &Function, value: Value, op: Op, known: Value) -> Option<Value> {
    let [a, b] = operands_of(f, value, op)?;
    if a == known { Some(b) } else { (b == known).then_some(a) }
}

/// Both orders of a pair.
fn either_way([a, b]: [Value; 2]) -> [[Value; 2]; 2] {
    [[a, b], [b, a]]
}

fn is_all_ones(f: &Function, value: Value) -> bool {
    f.as_int(value) == Some(f.ty(value).wrap(-1))
}
