//! What the values of one loop depend on, and which of them move by a fixed step.

use adlc_ir::{Function, Op, Value};
use rustc_hash::FxHashMap;

use super::body::MOST_INNER_LEVELS;
use super::nodes::{Nodes, deep, presized};
use super::range::Range;

/// What a value depends on: one bit for each carried value, and the flags below. Zero is loop-invariant.
pub type Sources = u64;
/// An element loaded in the loop.
pub const MEMORY: Sources = 1 << 63;
/// A variable of an inner loop.
pub const INNER: Sources = 1 << 62;
/// How many carried values have a bit.
pub const MOST_CARRIED: usize = 62;

/// `start + step * iteration`, and the same for each level of inner loops, wrapping, with invariant coefficients.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Affine {
    pub start: Value,
    pub step: Value,
    pub inner_steps: [Value; MOST_INNER_LEVELS],
}

impl Affine {
    pub fn new(f: &mut Function, start: Value, step: Value) -> Affine {
        Affine { start, step, inner_steps: [f.int(f.ty(start), 0); MOST_INNER_LEVELS] }
    }

    /// Whether no inner loop changes it.
    pub fn is_flat(self, f: &Function) -> bool {
        self.inner_steps.iter().all(|&step| f.as_int(step) == Some(0))
    }

    fn map(self, mut map: impl FnMut(Value) -> Value) -> Affine {
        Affine { start: map(self.start), step: map(self.step), inner_steps: self.inner_steps.map(map) }
    }

    fn zip(self, other: Affine, mut join: impl FnMut(Value, Value) -> Value) -> Affine {
        Affine {
            start: join(self.start, other.start),
            step: join(self.step, other.step),
            inner_steps: std::array::from_fn(|level| join(self.inner_steps[level], other.inner_steps[level])),
        }
    }

    /// The value in iteration `iteration`, an `i64`, of the outer loop.
    pub fn at(self, f: &mut Function, iteration: Value) -> Value {
        let iteration = f.resized(iteration, f.ty(self.start), true);
        let moved = f.times(iteration, self.step);
        f.plus(self.start, moved)
    }
}

/// Remembered answers about the values of one loop.
pub struct Facts {
    /// Values older than every leaf are invariant.
    oldest_leaf: Value,
    /// From here on, a parameter or load that is not among the leaves varies too.
    varying_from: Value,
    leaves: FxHashMap<Value, Sources>,
    sources: FxHashMap<Value, Sources>,
    inductions: FxHashMap<Value, Affine>,
    affine: FxHashMap<Value, Option<Affine>>,
    pub(super) assumed_ranges: FxHashMap<Value, Range>,
    pub(super) ranges: FxHashMap<Value, Range>,
    pub(super) natural_bits: FxHashMap<Value, u32>,
}

impl Facts {
    pub fn new() -> Facts {
        Facts::varying_from(Value::NONE)
    }

    /// For a loop whose statements are not analysed, and whose parameters and loads are no older than `oldest`.
    pub fn varying_from(oldest: Value) -> Facts {
        Facts {
            oldest_leaf: oldest,
            varying_from: oldest,
            leaves: presized(),
            sources: presized(),
            inductions: FxHashMap::default(),
            affine: FxHashMap::default(),
            assumed_ranges: FxHashMap::default(),
            ranges: FxHashMap::default(),
            natural_bits: FxHashMap::default(),
        }
    }

    /// Says what a parameter or load depends on.
    pub fn set_leaf(&mut self, leaf: Value, sources: Sources) {
        self.oldest_leaf = self.oldest_leaf.min(leaf);
        if self.leaves.insert(leaf, sources).is_some_and(|before| before != sources) {
            self.sources.clear();
            self.affine.clear();
        }
    }

    pub fn set_induction(&mut self, param: Value, affine: Affine) {
        self.inductions.insert(param, affine);
        self.affine.clear();
    }

    pub fn is_induction(&self, param: Value) -> bool {
        self.inductions.contains_key(&param)
    }

    pub fn sources(&mut self, f: &Function, value: Value) -> Sources {
        if value < self.oldest_leaf {
            return 0;
        }
        let node = f[value];
        if !node.is_pure() {
            return self.leaves.get(&value).copied().unwrap_or(if value < self.varying_from { 0 } else { MEMORY });
        }
        if node.args().is_empty() {
            return 0;
        }
        if let Some(&known) = self.sources.get(&value) {
            return known;
        }
        let sources = deep(|| node.args().iter().fold(0, |sources, &arg| sources | self.sources(f, arg)));
        self.sources.insert(value, sources);
        sources
    }

    pub fn is_invariant(&mut self, f: &Function, value: Value) -> bool {
        self.sources(f, value) == 0
    }

    pub fn affine(&mut self, f: &mut Function, value: Value) -> Option<Affine> {
        let (node, sources) = (f[value], self.sources(f, value));
        if !node.ty.is_int() || sources & MEMORY != 0 {
            return None;
        }
        if sources == 0 {
            let zero = f.int(node.ty, 0);
            return Some(Affine { start: value, step: zero, inner_steps: [zero; MOST_INNER_LEVELS] });
        }
        if let Some(&known) = self.affine.get(&value) {
            return known;
        }
        let affine = deep(|| self.derive_affine(f, value));
        self.affine.insert(value, affine);
        affine
    }

    fn derive_affine(&mut self, f: &mut Function, value: Value) -> Option<Affine> {
        let node = f[value];
        let [a, b, _] = node.args;
        Some(match node.op {
            Op::Param => *self.inductions.get(&value)?,
            Op::Add => self.affine(f, a)?.zip(self.affine(f, b)?, |a, b| f.plus(a, b)),
            Op::Sub => self.affine(f, a)?.zip(self.affine(f, b)?, |a, b| f.minus(a, b)),
            Op::Neg => self.affine(f, a)?.map(|a| f.times_int(a, -1)),
            Op::Mul if self.is_invariant(f, b) => self.affine(f, a)?.map(|a| f.times(a, b)),
            Op::Mul if self.is_invariant(f, a) => self.affine(f, b)?.map(|b| f.times(b, a)),
            Op::Shl if self.is_invariant(f, b) => {
                let one = f.int(node.ty, 1);
                let factor = f.binary(Op::Shl, one, b);
                self.affine(f, a)?.map(|a| f.times(a, factor))
            }
            Op::Trunc if node.ty.bits() >= 32 => self.affine(f, a)?.map(|a| f.resized(a, node.ty, true)),
            // An even number with its low bits filled in, as in `2 * i | 1`.
            Op::Or => {
                let (mut affine, bits) = (self.affine(f, a)?, f.as_int(b).filter(|&bits| bits > 0)?);
                let below = u64::MAX >> bits.leading_zeros();
                let clear = |value| f.as_int(value).is_some_and(|constant| constant as u64 & below == 0);
                [affine.start, affine.step].into_iter().chain(affine.inner_steps).all(clear).then_some(())?;
                affine.start = f.plus_int(affine.start, bits);
                affine
            }
            _ => return None,
        })
    }
}
