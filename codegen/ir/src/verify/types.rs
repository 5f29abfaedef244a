//! The types of one node: its signature in `ir.ad`, and the relations of widths that a signature cannot state.

use crate::{Function, Node, Op, Type};

pub(crate) fn check_types(f: &Function, node: &Node) -> Result<(), String> {
    let arity = node.op.arity();
    let types: [Type; 3] = std::array::from_fn(|slot| if slot < arity { f.ty(node.args[slot]) } else { Type::VOID });
    let is_declared = node.ty.is_declared() && types.iter().all(|ty| ty.is_declared());
    if is_declared
        && node.op.accepts(node.ty.id(), &types.map(Type::id)[..arity])
        && widths_agree(node, &types[..arity])
    {
        return Ok(());
    }
    let operands: Vec<String> = types[..arity].iter().map(Type::to_string).collect();
    Err(format!("{} does not take ({}) to {}", node.op, operands.join(", "), node.ty))
}

/// Whether `mask` can say which lanes of `data` are on.
fn is_mask_for(mask: Type, data: Type) -> bool {
    mask == data.with_lane(Type::BOOL) || (data.is_vector() && mask == data.as_int())
}

fn widths_agree(node: &Node, operands: &[Type]) -> bool {
    let Node { op, ty, .. } = *node;
    if operands.contains(&Type::VOID) || (ty == Type::VOID) != op.writes() {
        return false;
    }
    if op.is_lanewise() && operands.iter().any(|operand| operand.lanes() != ty.lanes()) {
        return false;
    }
    match (op, operands) {
        (Op::Const, []) => !ty.is_vector() && node.imm == ty.wrap(node.imm),
        (_, &[compared, _]) if op.is_compare() => is_mask_for(ty, compared),
        (Op::Select, &[mask, data, _]) | (Op::Compress, &[data, mask]) | (Op::StoreMasked, &[_, data, mask]) => {
            is_mask_for(mask, data)
        }
        (Op::LoadMasked, &[_, mask]) => is_mask_for(mask, ty),
        (Op::SExt | Op::ZExt, &[from]) => !from.is_float() && from.lane_bits() < ty.lane_bits(),
        (Op::Trunc, &[from]) => from.lane_bits() > ty.lane_bits(),
        (Op::Bitcast, &[from]) => from.bits() == ty.bits(),
        (Op::Splat, &[lane]) | (Op::Insert, &[_, lane, _]) => !ty.is_scalar() && lane == ty.lane(),
        (Op::Extract, &[vector, _]) => ty == vector.lane(),
        (Op::Resize, &[from]) => from.lane() == ty.lane(),
        (Op::High, &[whole]) => whole == ty.with_lanes(ty.lanes() * 2),
        (Op::Concat, &[half, _]) => ty == half.with_lanes(half.lanes() * 2),
        (Op::Shuffle | Op::Permute | Op::Permute2, &[.., indices]) => indices.is_int() && indices.lanes() == ty.lanes(),
        _ => true,
    }
}
