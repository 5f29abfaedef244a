//! Plans: a cover's instructions, worked out once for any nodes that it may lie on.

use crate::label::Tree;
use crate::selection::{Address, Binding, Instruction, Reg, Selection};
use crate::tables::{FormId, MAX_ARITY, NodeId, RuleId, Span};

/// One addition to a [`Selection`]. A plan numbers its temporaries, and the nodes that it reaches from 0 for the root.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Move {
    /// The next node is the operand of this one at this position, and is folded.
    Fold(NodeId, u8),
    /// The same, but it is read from a register.
    Input(NodeId, u8),
    // Each of these is the next binding.
    None,
    Node(NodeId),
    Temp(u32),
    Flags,
    Fixed(i64),
    Immediate(NodeId),
    Pool(NodeId),
    /// With a base and an index, unless they are [`Move::NO_NODE`].
    Address(NodeId, NodeId),
    // Each of these is a part of the last address.
    Symbol(NodeId),
    FixedScale(i64),
    Scale(NodeId),
    FixedDisp(i64),
    Disp(NodeId),
    /// An instruction for this node, with the bindings since the last.
    Emit(RuleId, FormId, NodeId),
    /// The plan has used this many temporaries.
    Temps(u32),
}

impl Move {
    pub const NO_NODE: NodeId = NodeId(u32::MAX);
}

/// What a cover adds to a [`Selection`]. It is one run of memory, since most plans have left the cache when next used.
#[derive(Clone, Debug)]
pub(crate) struct Plan(pub Box<[Move]>);

impl Plan {
    /// Appends the instructions for `root`. It uses `nodes` for those that it reaches.
    pub fn carry_out(&self, trees: &[Tree], root: NodeId, nodes: &mut Vec<NodeId>, out: &mut Selection) {
        if nodes.len() <= self.0.len() {
            nodes.resize(self.0.len() + 1, root);
        }
        let (nodes, mut reached, mut first) = (&mut nodes[..], 0, out.bindings.len() as u32);
        nodes[0] = root;
        for &next in &self.0 {
            let node = |local: NodeId| nodes[local.index()];
            let tree = |local: NodeId| &trees[node(local).index()];
            let register = |local: NodeId| nodes.get(local.index()).copied().map(Reg::Node);
            match next {
                Move::Fold(user, position) => {
                    reached += 1;
                    nodes[reached] = tree(user).args[usize::from(position) % MAX_ARITY];
                    out.folded.push(nodes[reached]);
                }
                Move::Input(user, position) => {
                    reached += 1;
                    nodes[reached] = tree(user).args[usize::from(position) % MAX_ARITY];
                    out.inputs.push(nodes[reached]);
                }
                Move::None => out.bindings.push(Binding::None),
                Move::Node(local) => out.bindings.push(Binding::Register(Reg::Node(node(local)))),
                Move::Temp(temp) => out.bindings.push(Binding::Register(Reg::Temp(out.temps + temp))),
                Move::Flags => out.bindings.push(Binding::Flags),
                Move::Fixed(value) => out.bindings.push(Binding::Immediate(value)),
                Move::Immediate(local) => out.bindings.push(Binding::Immediate(tree(local).imm)),
                Move::Pool(local) => out.bindings.push(Binding::Pool(node(local))),
                Move::Address(base, index) => {
                    let address = Address { base: register(base), index: register(index), ..Address::default() };
                    out.bindings.push(Binding::Address(address));
                }
                Move::Symbol(local) => address(out).symbol = Some(node(local)),
                Move::FixedScale(scale) => address(out).scale = scale as u8,
                Move::Scale(local) => address(out).scale = tree(local).imm as u8,
                Move::FixedDisp(disp) => displace(address(out), disp),
                Move::Disp(local) => displace(address(out), tree(local).imm),
                Move::Emit(rule, form, local) => {
                    let bindings = Span(first, out.bindings.len() as u32 - first);
                    out.instructions.push(Instruction { rule, form, node: node(local), bindings });
                    first += bindings.1;
                }
                Move::Temps(count) => out.temps += count,
            }
        }
    }
}

#[inline]
fn address(out: &mut Selection) -> &mut Address {
    let Some(Binding::Address(address)) = out.bindings.last_mut() else { unreachable!("parts follow their address") };
    address
}

#[inline]
fn displace(address: &mut Address, disp: i64) {
    address.disp = address.disp.wrapping_add(disp);
}
