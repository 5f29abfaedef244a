//! Every cover of a tree, by trying everything: no labels, no index, and no code of the matcher's.

use adlc_runtime::*;
use std::collections::BTreeSet;

pub struct Search<'a, I> {
    pub matcher: Matcher<'a>,
    pub ir: &'a I,
}

/// One way in which a pattern lies on a tree: its leaves, each with its parameter, operand, node and fold.
type Fit = Vec<(u8, OperandId, NodeId, Fold)>;

impl<I: Ir> Search<'_, I> {
    pub fn cheapest(&self, root: NodeId) -> Option<u32> {
        self.covers(root, 0, false, &[]).first().copied()
    }

    /// The cost of each way to get a node as the operands of a slot. `visited` has the slots of the chain so far.
    fn covers(&self, id: NodeId, slot: u8, in_register: bool, visited: &[u8]) -> BTreeSet<u32> {
        let (tables, node) = (self.matcher.tables, self.ir.node(id));
        if in_register && slot == 0 {
            return [0].into();
        }
        let mut costs = BTreeSet::new();
        for (number, rule) in (0..).zip(tables.rules) {
            if rule.slot != slot || visited.contains(&slot) || !tables.available(RuleId(number), self.matcher.cpu) {
                continue;
            }
            match tables.pattern_of(RuleId(number)) {
                [] => {}
                &[Pattern::Operand(from, _)] => {
                    let from = tables.operand(from);
                    if from.ty == node.ty && (rule.test == Test::None || !in_register && self.passes(rule, node.imm)) {
                        let sources = self.covers(id, from.slot, in_register, &[visited, &[slot]].concat());
                        costs.extend(sources.iter().map(|cost| cost + rule.cost));
                    }
                }
                pattern if !in_register && self.passes(rule, node.imm) => {
                    for fit in self.fits(pattern, id, Fold::Owned, Fit::new()) {
                        costs.extend(fit.iter().fold(BTreeSet::from([rule.cost]), |sums, &(_, operand, id, fold)| {
                            let own = self.leaf(id, tables.operand(operand).slot, fold);
                            sums.iter().flat_map(|sum| own.iter().map(move |cost| sum + cost)).collect()
                        }));
                    }
                }
                _ => {}
            }
        }
        costs
    }

    fn leaf(&self, id: NodeId, slot: u8, fold: Fold) -> BTreeSet<u32> {
        let held = |extra: u32| self.covers(id, slot, true, &[]).into_iter().map(move |cost| cost + extra);
        match fold {
            Fold::Register => held(0).collect(),
            Fold::Owned => self.covers(id, slot, false, &[]),
            Fold::Shared(extra) if slot == 0 => [extra.into()].into(),
            Fold::Shared(extra) => held(extra.into()).chain(self.covers(id, slot, false, &[])).collect(),
        }
    }

    /// The grammars that are searched test only the value of a pattern's root.
    fn passes(&self, rule: &Rule, value: i64) -> bool {
        let tables = self.matcher.tables;
        match rule.test {
            Test::None => true,
            Test::Range(at) => tables.values[at as usize] <= value && value <= tables.values[at as usize + 1],
            Test::OneOf(values) => values.of(tables.values).contains(&value),
            Test::Rust(predicate) => tables.predicates[predicate as usize](value, &[0; MAX_PARAMS]),
        }
    }

    /// Each way to extend a fit by laying the first tree of `pattern` on a node.
    fn fits(&self, pattern: &[Pattern], id: NodeId, fold: Fold, mut fit: Fit) -> Vec<Fit> {
        let (tables, node) = (self.matcher.tables, self.ir.node(id));
        let is = |op, ty| fold != Fold::Register && (node.op, node.ty) == (op, ty);
        match pattern[0] {
            Pattern::Operand(operand, param) if tables.operand(operand).ty == node.ty => {
                fit.push((param, operand, id, fold));
                vec![fit]
            }
            Pattern::Same(param) if fit.iter().any(|leaf| (leaf.0, leaf.2) == (param, id)) => vec![fit],
            Pattern::Constant(op, ty, value) if is(op, ty) && node.imm == value => vec![fit],
            Pattern::Op(op, ty) if is(op, ty) => {
                let Operator { arity, commutative, .. } = tables.operators[op.index()];
                let mut orders = vec![node.args; 1 + usize::from(commutative)];
                orders.iter_mut().skip(1).for_each(|args| args.swap(0, 1));
                let lay = |args: &[NodeId; MAX_ARITY]| {
                    let (mut fits, mut rest) = (vec![fit.clone()], &pattern[1..]);
                    for &arg in &args[..arity.into()] {
                        fits =
                            fits.into_iter().flat_map(|fit| self.fits(rest, arg, self.ir.fold(id, arg), fit)).collect();
                        rest = self.skip(rest);
                    }
                    fits
                };
                orders.iter().flat_map(lay).collect()
            }
            _ => Vec::new(),
        }
    }

    fn skip<'p>(&self, pattern: &'p [Pattern]) -> &'p [Pattern] {
        let arity =
            if let Pattern::Op(op, _) = pattern[0] { self.matcher.tables.operators[op.index()].arity } else { 0 };
        (0..arity).fold(&pattern[1..], |rest, _| self.skip(rest))
    }
}
