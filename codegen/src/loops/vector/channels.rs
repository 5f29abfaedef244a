//! Groups whose members are all computed alike, from their own channel of groups as wide and with their own constants.
//! Such a computation can run on the memory as it lies, with the constants interleaved instead of the data.

use adlc_ir::{Function, Label, Op, Type, Value, Values};
use rustc_hash::FxHashMap;

use super::interleave::shortcut;
use super::layout::Parts;
use super::window::Window;
use crate::loops::facts::MEMORY;
use crate::loops::memory::Place;
use crate::loops::nodes::deep;

/// One expression that stands for every member, with a parameter wherever they differ.
struct Template {
    label: Label,
    stride: Option<i64>,
    /// Each parameter, and what each member has in its place.
    holes: Vec<(Value, Values)>,
    known: FxHashMap<Values, Value>,
}

impl Window<'_, '_> {
    /// The memory of a stream's group, if its `members` are computed alike.
    pub fn in_channels(&mut self, stream: usize, members: &[Value]) -> Option<Parts> {
        let (bits, stride) = (self.stream(stream).ty.bits(), self.stream(stream).stride);
        (members.len() > 1 && !self.is_flipped(stream) && !self.cx.scrambled).then_some(())?;
        let mut template =
            Template { label: self.cx.f.new_label(&[]), stride, holes: Vec::new(), known: FxHashMap::default() };
        let value = self.unify(&mut template, members.into())?;
        let holes: Vec<(Value, Parts)> =
            template.holes.iter().map(|(hole, members)| (*hole, self.interleaved_hole(*hole, members))).collect();
        let (outer_values, outer_masks) = (std::mem::take(&mut self.values), std::mem::take(&mut self.masks));
        let mut registers = Parts::new();
        for chunk in 0..members.len() {
            for (hole, memory) in &holes {
                self.given.insert(*hole, memory.chunks(memory.len() / members.len()).nth(chunk)?.into());
            }
            registers.extend(self.lanes(value, bits));
            self.values.clear();
            self.masks.clear();
        }
        (self.values, self.masks) = (outer_values, outer_masks);
        self.works_at(bits);
        Some(registers)
    }

    fn unify(&mut self, template: &mut Template, members: Values) -> Option<Value> {
        if let Some(&known) = template.known.get(&members) {
            return Some(known);
        }
        let (node, invariant) = (self.cx.f[members[0]], members.iter().all(|&member| self.is_invariant(member)));
        members.iter().all(|&member| self.cx.f.ty(member) == node.ty).then_some(())?;
        let unified = if invariant && members.iter().all(|&member| member == members[0]) {
            members[0]
        } else if invariant && node.ty != Type::BOOL || self.are_channels(&members, template.stride) {
            self.hole(template, &members)
        } else {
            let alike =
                |f: &Function| members.iter().all(|&member| (f[member].op, f[member].imm) == (node.op, node.imm));
            // A constant that varies by lane would make these slow.
            let needs_one = matches!(node.op, Op::Div | Op::Rem | Op::DivU | Op::RemU | Op::Shl | Op::Shr | Op::Sar)
                && node.ty.is_int();
            let has_one = |f: &Function| members.iter().all(|&member| f[member].args[1] == node.args[1]);
            (node.is_pure() && !invariant && alike(self.cx.f) && (!needs_one || has_one(self.cx.f))).then_some(())?;
            let mut args = node.args;
            for (slot, arg) in args.iter_mut().enumerate().take(node.args().len()) {
                let operands = members.iter().map(|&member| {
                    // Commutative operands are ordered by age, which need not be the same in each member.
                    let args @ [a, b, _] = self.cx.f[member].args;
                    let swapped = node.op.is_commutative() && self.is_invariant(a) && !self.is_invariant(b);
                    if swapped { [b, a][slot] } else { args[slot] }
                });
                let operands = operands.collect();
                *arg = deep(|| self.unify(template, operands))?;
            }
            self.cx.f.make(adlc_ir::Node { args, ..node })
        };
        template.known.insert(members, unified);
        Some(unified)
    }

    /// Whether values are consecutive elements of one stream with the given stride.
    fn are_channels(&self, members: &[Value], stride: Option<i64>) -> bool {
        let place = |member: Value| match self.cx.plan.memory.places.get(&member) {
            Some(&Place::Stream { stream, offset }) if self.carried_by(member).is_none() => Some((stream, offset)),
            _ => None,
        };
        let Some((stream, first)) = place(members[0]) else { return false };
        self.stream(stream).stride == stride
            && members.iter().zip(first..).all(|(&member, offset)| place(member) == Some((stream, offset)))
    }

    fn hole(&mut self, template: &mut Template, members: &Values) -> Value {
        let ty = self.cx.f.ty(members[0]);
        let hole = self.cx.f.add_param(template.label, ty);
        self.cx.plan.facts.set_leaf(hole, MEMORY);
        if ty.is_int() {
            let ranges = members.iter().map(|&member| self.range(member));
            ranges.reduce(|a, b| a.hull(b)).into_iter().for_each(|range| self.cx.plan.facts.assume(hole, range));
        }
        template.holes.push((hole, members.clone()));
        hole
    }

    fn interleaved_hole(&mut self, hole: Value, members: &[Value]) -> Parts {
        let bits = self.cx.plan.facts.natural_bits(self.cx.f, hole);
        let members = members.iter().map(|&member| self.lanes(member, bits)).collect();
        self.interleave(members).iter().map(|&register| shortcut(self.cx.f, register)).collect()
    }
}
