//! Ends a copied block: shrinks it, drops the parameters that have one value, and removes it if it can.

use smallvec::SmallVec;

use super::rewrite::{Flow, Rewriter, new_if};
use crate::{Function, Label, Region, Stmt, Value, Values};

/// Replacing a jump by an `otherwise` arm nests the rest of the block, so it is done only this often in a block,
const MAX_NESTED_JUMPS: usize = 4;
/// and only this deep in a function.
const MAX_NESTING_DEPTH: usize = 32;

/// The regions that end with a jump to some label.
pub(super) type Sites = SmallVec<Region, 4>;

pub(super) fn find_jumps(f: &Function, region: Region, label: Label, sites: &mut Sites) {
    for stmt in &f[region] {
        stmt.regions().for_each(|nested| find_jumps(f, nested, label, sites));
    }
    if ends_with_jump(&f[region], label) {
        sites.push(region);
    }
}

fn ends_with_jump(stmts: &[Stmt], to: Label) -> bool {
    matches!(stmts.last(), Some(Stmt::Jump { label, .. }) if *label == to)
}

/// The arguments of the jump that ends a region.
pub(super) fn jump_args(f: &mut Function, site: Region) -> &mut Values {
    match f[site].last_mut() {
        Some(Stmt::Jump { args, .. }) => args,
        _ => unreachable!("{site} was found by its jump"),
    }
}

impl Rewriter<'_> {
    pub fn block(&mut self, old_label: Label, old_body: &[Stmt]) -> Flow {
        let label = self.open_label(old_label, false);
        let start = self.stack.len();
        let flow = self.inline(old_body);
        self.depth -= 1;
        let Some(jumped) = self.labels[old_label.index()].memory else { return flow };
        self.facts.memory = if flow == Flow::Continues { self.facts.joined_with(Some(jumped)) } else { jumped };

        let mut sites = Sites::new();
        let mut first_exit = None;
        for (index, pending) in self.stack.iter().enumerate().skip(start) {
            pending.stmt.regions().for_each(|nested| find_jumps(&self.new, nested, label, &mut sites));
            first_exit = first_exit.or((!sites.is_empty()).then_some(index));
        }
        let (old, usage) = (self.old, self.usage);
        let params = old[old_label].params.iter().copied().filter(|&param| usage.uses(param) > 0);
        let ends_with_exit =
            self.stack.last().is_some_and(|last| ends_with_jump(std::slice::from_ref(&last.stmt), label));
        let Some(first_exit) = first_exit else {
            if ends_with_exit && let Some(Stmt::Jump { args, .. }) = self.stack.pop().map(|last| last.stmt) {
                params.zip(args).for_each(|(param, arg)| self.values[param.index()] = arg);
            }
            return Flow::Continues;
        };

        let stmts = self.pop_from(first_exit);
        let body = self.new.new_region(stmts);
        sites.extend(ends_with_exit.then_some(body));
        self.bind_params(label, params, &sites);
        if self.new[label].params.is_empty() && sites.len() <= MAX_NESTED_JUMPS && self.depth <= MAX_NESTING_DEPTH {
            let (mut stmts, mut removed) = (std::mem::take(&mut self.new[body]), 0);
            fall_through(&mut self.new, &mut stmts, label, &mut removed);
            if removed == sites.len() {
                stmts.into_iter().for_each(|stmt| self.push(stmt));
                return Flow::Continues;
            }
            self.new[body] = stmts;
        }
        self.push(Stmt::Block { label, body });
        Flow::Continues
    }

    /// Keeps a parameter only where the jumps differ, or pass a value that is out of scope after the block.
    fn bind_params(&mut self, label: Label, old_params: impl Iterator<Item = Value>, sites: &[Region]) {
        let mut is_kept = SmallVec::<bool, 8>::new();
        for (slot, param) in old_params.enumerate() {
            let value = jump_args(&mut self.new, sites[0])[slot];
            let is_needless = sites[1..].iter().all(|&site| jump_args(&mut self.new, site)[slot] == value)
                && self.height(value) <= self.stack.len();
            if is_needless {
                self.values[param.index()] = value;
            } else {
                self.add_param(label, param);
            }
            is_kept.push(!is_needless);
        }
        for &site in sites {
            let mut is_kept = is_kept.iter();
            jump_args(&mut self.new, site).retain(|_| is_kept.next() == Some(&true));
        }
    }
}

/// Removes the jumps to a block without parameters that `stmts` can do without, given that the block ends with them.
fn fall_through(f: &mut Function, stmts: &mut Vec<Stmt>, label: Label, removed: &mut usize) {
    if ends_with_jump(stmts, label) {
        stmts.pop();
        *removed += 1;
    }
    for index in (0..stmts.len()).rev() {
        let Stmt::If { cond, then, otherwise } = stmts[index] else { continue };
        let is_last = index + 1 == stmts.len();
        if is_last || (f[otherwise].is_empty() && ends_with_jump(&f[then], label)) {
            let [mut then, mut otherwise] = [then, otherwise].map(|arm| std::mem::take(&mut f[arm]));
            fall_through(f, &mut then, label, removed);
            fall_through(f, &mut otherwise, label, removed);
            otherwise.extend(stmts.drain(index..).skip(1));
            stmts.extend(new_if(f, cond, then, otherwise));
        }
    }
}
