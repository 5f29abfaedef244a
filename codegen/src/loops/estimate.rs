//! Bounds the cycles of a loop from its IR and the pipeline model, before any instruction is selected.

use adlc_arch::Target;
use adlc_ir::{Function, Op, Stmt, Type, Value};
use adlc_runtime::{LoopBound, Timing};
use rustc_hash::FxHashMap;

use super::nodes::{deep, presized};
use crate::expand;

/// What `ins_cost` gives one simple instruction.
const SIMPLE_COST: u32 = 100;

#[derive(Clone, Copy)]
struct Counted {
    latency: u32,
    /// The latency of the longest chain that ends in it.
    depth: u32,
}

pub struct Estimate<'a> {
    f: &'a Function,
    target: &'a Target,
    bound: LoopBound<'static>,
    /// Older values are invariant.
    oldest: Value,
    /// Each value that has been counted, or `None` if it is invariant.
    counted: FxHashMap<Value, Option<Counted>>,
    /// The latency of the longest chain.
    pub deepest: u32,
    pub loads: u32,
    pub stores: u32,
}

impl<'a> Estimate<'a> {
    /// An empty loop, in which parameters and loads from `oldest` on vary.
    pub fn new(f: &'a Function, target: &'a Target, oldest: Value) -> Self {
        let bound = LoopBound::new(target.pipeline());
        Estimate { f, target, bound, oldest, counted: presized(), deepest: 0, loads: 0, stores: 0 }
    }

    pub fn throughput_cycles(&self) -> f32 {
        self.bound.throughput_cycles()
    }

    /// Counts statements, those of an inner loop once.
    pub fn run(&mut self, stmts: &[Stmt]) {
        for stmt in stmts {
            stmt.operands().iter().for_each(|&value| self.compute(value));
            stmt.regions().for_each(|region| self.run(&self.f[region]));
        }
    }

    pub fn compute(&mut self, value: Value) {
        self.visit(value, false);
    }

    /// Counts one instruction that has no node.
    pub fn add(&mut self, op: Op, ty: Type, operands: &[Type]) {
        self.target.timing(op, ty, operands).iter().for_each(|timing| self.bound.add(timing, 1));
    }

    /// Returns a value's depth if it varies. Arithmetic in an address is taken to fold into the addressing mode.
    fn visit(&mut self, value: Value, in_address: bool) -> Option<u32> {
        if value < self.oldest {
            return None;
        }
        if let Some(known) = self.counted.get(&value) {
            return known.map(|counted| counted.depth);
        }
        let node = self.f[value];
        let mut ready = (!node.is_pure()).then_some(0);
        for (slot, &arg) in node.args().iter().enumerate() {
            let in_address = if node.op.is_pinned() { slot == 0 } else { in_address && node.op != Op::Extract };
            ready = ready.max(deep(|| self.visit(arg, in_address)));
        }
        let folds = in_address && node.is_pure() && node.op != Op::Extract || self.extends_load(value);
        let counted = ready.map(|ready| {
            let latency = if folds || node.op == Op::Param { 0 } else { self.count(value) };
            Counted { latency, depth: ready + if node.is_pure() { latency } else { 0 } }
        });
        self.counted.insert(value, counted);
        self.deepest = self.deepest.max(counted.map_or(0, |counted| counted.depth));
        counted.map(|counted| counted.depth)
    }

    fn extends_load(&self, value: Value) -> bool {
        let node = self.f[value];
        node.ty.is_scalar() && matches!(node.op, Op::SExt | Op::ZExt) && self.f[node.args[0]].op == Op::Load
    }

    /// Adds a node's instructions, and returns their latency.
    fn count(&mut self, value: Value) -> u32 {
        let node = self.f[value];
        self.loads += u32::from(node.op.reads());
        self.stores += u32::from(node.op.writes());
        let operands = node.args.map(|arg| if arg == Value::NONE { Type::VOID } else { self.f.ty(arg) });
        let operands = &operands[..node.args().len()];
        let by_constant = matches!(node.op, Op::Mul | Op::Shl | Op::Shr | Op::Sar) && self.f.is_constant(node.args[1]);
        let direct = self.target.timing(node.op, node.ty, operands);
        let (timing, times) = direct.map(|timing| (timing, 1)).unwrap_or_else(|| {
            let widest = operands.iter().copied().chain([node.ty]).max_by_key(|ty| ty.bits()).unwrap_or(node.ty);
            let simple =
                if widest.is_vector() { Type::vector(Type::I32, widest.bits().max(128) / 32) } else { Type::I32 };
            let cost = if by_constant && node.op != Op::Mul {
                SIMPLE_COST
            } else {
                expand::node_cost(self.target, self.f, value)
            };
            (self.target.timing(Op::Add, simple, &[simple, simple]).unwrap_or(Timing::FREE), cost.div_ceil(SIMPLE_COST))
        });
        self.bound.add(&timing, times);
        timing.latency * times
    }

    /// The latency of the longest path between two values that have been counted.
    pub fn chain(&self, from: Value, to: Value) -> u32 {
        self.longest(from, to, &mut presized()).unwrap_or(0)
    }

    fn longest(&self, from: Value, to: Value, known: &mut FxHashMap<Value, Option<u32>>) -> Option<u32> {
        if to <= from {
            return (to == from).then_some(0);
        }
        if let Some(&length) = known.get(&to) {
            return length;
        }
        let before = self.f[to].args().iter().filter_map(|&arg| deep(|| self.longest(from, arg, known))).max();
        let length =
            before.map(|before| before + self.counted.get(&to).copied().flatten().map_or(0, |counted| counted.latency));
        known.insert(to, length);
        length
    }
}
