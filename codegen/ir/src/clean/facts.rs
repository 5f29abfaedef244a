//! What is known at one point of a function: which conditions hold, and what memory contains.

use std::ops::BitOrAssign;

use crate::simplify::inverse_compare;
use crate::{Function, Node, Op, Type, Value};

/// Alias classes this far apart share a version, which is safe and keeps [`Memory`] cheap to copy.
const BUCKETS: usize = 16;
/// How far to look into a condition made of `And` and `Or`.
const CONDITION_DEPTH: u32 = 3;

fn bucket(alias: i64) -> usize {
    alias as usize % BUCKETS
}

/// A set of alias classes.
#[derive(Clone, Copy, Default)]
pub(super) struct Classes(u16);

impl Classes {
    pub fn of(alias: i64) -> Classes {
        Classes(1 << bucket(alias))
    }
}

impl BitOrAssign for Classes {
    fn bitor_assign(&mut self, other: Classes) {
        self.0 |= other.0;
    }
}

/// A version of each alias class. Where two points of a function have the same one, nothing was stored between.
#[derive(Clone, Copy, Default)]
pub(super) struct Memory([u32; BUCKETS]);

#[derive(Clone, Copy, Default)]
enum Fact {
    #[default]
    Unknown,
    Truth(bool),
    /// True, or a `Check` would have ended the function.
    Checked,
    /// Of an address.
    Holds {
        content: Value,
        alias: i64,
        version: u32,
    },
}

/// A state of [`Facts`] to go back to.
#[derive(Clone, Copy)]
pub(super) struct Mark(usize);

#[derive(Default)]
pub(super) struct Facts {
    by_value: Vec<Fact>,
    undo: Vec<(Value, Fact)>,
    pub memory: Memory,
    last_version: u32,
}

impl Facts {
    pub fn with_capacity(values: usize) -> Facts {
        Facts { by_value: vec![Fact::Unknown; values], undo: Vec::with_capacity(32), ..Facts::default() }
    }

    pub fn mark(&self) -> Mark {
        Mark(self.undo.len())
    }

    pub fn forget_since(&mut self, mark: Mark) {
        for (value, fact) in self.undo.drain(mark.0..).rev() {
            self.by_value[value.index()] = fact;
        }
    }

    fn get(&self, value: Value) -> Fact {
        self.by_value.get(value.index()).copied().unwrap_or_default()
    }

    fn set(&mut self, value: Value, fact: Fact) {
        if self.by_value.len() <= value.index() {
            self.by_value.resize(value.index() * 2 + 1, Fact::Unknown);
        }
        self.undo.push((value, std::mem::replace(&mut self.by_value[value.index()], fact)));
    }

    pub fn assume(&mut self, f: &Function, cond: Value, truth: bool) {
        self.assume_within(f, cond, truth, CONDITION_DEPTH);
    }

    pub fn note_checked(&mut self, cond: Value) {
        self.set(cond, Fact::Checked);
    }

    pub fn is_checked(&self, cond: Value) -> bool {
        matches!(self.get(cond), Fact::Checked)
    }

    fn assume_within(&mut self, f: &Function, cond: Value, truth: bool, depth: u32) {
        if !self.is_checked(cond) {
            self.set(cond, Fact::Truth(truth));
        }
        let parts = match (f[cond].op, truth) {
            _ if depth == 0 => return,
            (Op::Not, _) => !truth,
            (Op::And, true) | (Op::Or, false) => truth,
            _ => return,
        };
        f[cond].args().iter().for_each(|&part| self.assume_within(f, part, parts, depth - 1));
    }

    pub fn truth(&self, f: &Function, cond: Value) -> Option<bool> {
        let recorded = |value| match self.get(value) {
            Fact::Truth(truth) => Some(truth),
            Fact::Checked => Some(true),
            Fact::Unknown | Fact::Holds { .. } => None,
        };
        let node = f[cond];
        if node.op == Op::Const {
            return Some(node.imm != 0);
        }
        recorded(cond).or_else(|| {
            let opposite = if node.op == Op::Not { node.args[0] } else { f.find(inverse_compare(f, node)?)? };
            recorded(opposite).map(|truth| !truth)
        })
    }

    /// The value that a load would give.
    pub fn content(&self, f: &Function, load: &Node) -> Option<Value> {
        let Fact::Holds { content, alias, version } = self.get(load.args[0]) else { return None };
        (alias == load.imm && version == self.memory.0[bucket(alias)] && f.ty(content) == load.ty).then_some(content)
    }

    pub fn note_content(&mut self, f: &Function, access: &Node, content: Value) {
        debug_assert_eq!(f.ty(access.args[0]), Type::I64);
        let version = self.memory.0[bucket(access.imm)];
        self.set(access.args[0], Fact::Holds { content, alias: access.imm, version });
    }

    pub fn clobber(&mut self, classes: Classes) {
        self.last_version += 1;
        for (bucket, version) in self.memory.0.iter_mut().enumerate() {
            if classes.0 >> bucket & 1 != 0 {
                *version = self.last_version;
            }
        }
    }

    /// The memory where the current path meets another.
    pub fn joined_with(&mut self, other: Option<Memory>) -> Memory {
        let Some(other) = other else { return self.memory };
        self.last_version += 1;
        Memory(std::array::from_fn(|i| if self.memory.0[i] == other.0[i] { other.0[i] } else { self.last_version }))
    }
}
