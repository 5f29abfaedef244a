//! Brings each pure node to its canonical form as it is made.

use crate::{Function, Node, Op, Value};

pub(crate) fn simplify(f: &mut Function, node: Node) -> Value {
    f.rewrite_depth = 0;
    if node.op == Op::Bitcast && f.ty(node.args[0]) == node.ty {
        return node.args[0];
    }
    f.intern(node)
}

pub(crate) fn inverse_compare(_: &Function, _: Node) -> Option<Node> {
    None
}
