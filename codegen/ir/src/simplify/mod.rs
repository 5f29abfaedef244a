//! Brings each pure node to its canonical form as it is made.

use crate::{Function, Node, Value};

pub(crate) fn simplify(f: &mut Function, node: Node) -> Value {
    f.rewrite_depth = 0;
    f.intern(node)
}
