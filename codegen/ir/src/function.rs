//! A function and its arenas.

use std::ops::{Index, IndexMut};

use smallvec::SmallVec;

use crate::eval::Datum;
use crate::interning::{IndexTable, Vacancy};
use crate::pool::Pool;
use crate::{Fault, FaultId, FaultKind, Label, LabelData, Node, Op, Pos, Region, Signature, Stmt, Type, Value};

/// The lanes of a constant, each as [`Type::wrap`] gives it.
pub type Lanes = SmallVec<i64, 64>;

/// Room for a typical kernel once it is vectorised and legal, so that the arenas seldom grow.
const TYPICAL_NODES: usize = 512;
const TYPICAL_REGIONS: usize = 40;
const TYPICAL_LABELS: usize = 24;

/// A function: pure nodes that float, and regions of statements that use them.
#[derive(Clone, Debug)]
pub struct Function {
    /// The name of its symbol.
    pub name: String,
    /// What it takes and returns.
    pub signature: Signature,
    /// The outermost region, which never falls through.
    pub body: Region,
    /// Whether float sums and products may be reordered.
    pub reassociate: bool,
    nodes: Vec<Node>,
    positions: Vec<Pos>,
    /// The pure ones among `nodes`.
    interned: IndexTable,
    regions: Vec<Vec<Stmt>>,
    labels: Vec<LabelData>,
    faults: Vec<Fault>,
    pool: Pool,
    current_pos: Pos,
    /// How many rewrites of the simplifier are under way, each inside the last.
    pub(crate) rewrite_depth: u32,
}

impl Function {
    /// A function with an empty body.
    pub fn new(name: impl Into<String>, signature: Signature) -> Function {
        let mut regions = Vec::with_capacity(TYPICAL_REGIONS);
        regions.push(Vec::new());
        Function {
            name: name.into(),
            signature,
            body: Region::new(0),
            reassociate: false,
            nodes: Vec::with_capacity(TYPICAL_NODES),
            positions: Vec::with_capacity(TYPICAL_NODES),
            interned: IndexTable::with_capacity(TYPICAL_NODES),
            regions,
            labels: Vec::with_capacity(TYPICAL_LABELS),
            faults: Vec::with_capacity(8),
            pool: Pool::new(),
            current_pos: Pos::default(),
            rewrite_depth: 0,
        }
    }

    /// The type of a value.
    #[inline]
    pub fn ty(&self, value: Value) -> Type {
        self[value].ty
    }

    /// The number of values made so far, used or not.
    #[inline]
    pub fn value_count(&self) -> usize {
        self.nodes.len()
    }

    /// The number of labels made so far.
    #[inline]
    pub fn label_count(&self) -> usize {
        self.labels.len()
    }

    /// The number of regions made so far.
    #[inline]
    pub fn region_count(&self) -> usize {
        self.regions.len()
    }

    /// Every fault made so far, indexed by [`FaultId`].
    pub fn faults(&self) -> &[Fault] {
        &self.faults
    }

    /// Where the source first computes a value.
    #[inline]
    pub fn pos(&self, value: Value) -> Pos {
        self.positions[value.index()]
    }

    /// Sets the position of the nodes and labels made next.
    #[inline]
    pub fn set_pos(&mut self, pos: Pos) {
        self.current_pos = pos;
    }

    /// The position last set.
    #[inline]
    pub fn current_pos(&self) -> Pos {
        self.current_pos
    }

    /// The value of a pure operator, simplified. Equal nodes are one value.
    #[inline]
    pub fn pure(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        self.make(Node::new(op, ty, args, 0))
    }

    /// As [`Function::pure`], for a node that has an immediate.
    #[inline]
    pub fn make(&mut self, node: Node) -> Value {
        debug_assert!(node.is_pure(), "{} is not pure", node.op);
        crate::simplify::simplify(self, node)
    }

    /// The value of exactly this pure node, not simplified.
    #[inline(always)]
    pub fn intern(&mut self, node: Node) -> Value {
        self.interned.find(&node, |index| &self.nodes[index]).map_or_else(|vacancy| self.add(vacancy, node), Value::new)
    }

    fn add(&mut self, vacancy: Vacancy, node: Node) -> Value {
        let value = self.push(node);
        self.interned.insert(vacancy, value.index(), |index| &self.nodes[index]);
        value
    }

    /// A new load or store. The caller places it with a [`Stmt::Eval`].
    pub fn pinned(&mut self, op: Op, ty: Type, args: &[Value], alias: i64) -> Value {
        debug_assert!(op.is_pinned(), "{op} is neither a load nor a store");
        self.push(Node::new(op, ty, args, alias))
    }

    /// The value of this pure node, if it has been made.
    pub(crate) fn find(&self, node: Node) -> Option<Value> {
        self.interned.find(&node, |index| &self.nodes[index]).ok().map(Value::new)
    }

    pub(crate) fn redefine(&mut self, value: Value, node: Node) {
        self.nodes[value.index()] = node;
    }

    #[inline]
    pub(crate) fn push(&mut self, node: Node) -> Value {
        let value = Value::new(self.nodes.len());
        self.nodes.push(node);
        self.positions.push(self.current_pos);
        value
    }

    /// A constant, wrapped to its type and repeated in each lane of a vector. Floats and masks take their bits.
    #[inline]
    pub fn int(&mut self, ty: Type, value: i64) -> Value {
        if ty.is_vector() { self.splat_constant(ty, value) } else { self.constant(ty, value) }
    }

    fn constant(&mut self, ty: Type, value: i64) -> Value {
        self.intern(Node::new(Op::Const, ty, &[], ty.wrap(value)))
    }

    fn splat_constant(&mut self, ty: Type, value: i64) -> Value {
        let lane = self.constant(ty.lane(), value);
        self.intern(Node::new(Op::Splat, ty, &[lane], 0))
    }

    /// A float constant, repeated in each lane of a vector.
    pub fn float(&mut self, ty: Type, value: f64) -> Value {
        self.int(ty, ty.float_bits(value))
    }

    /// A constant of type `BOOL`.
    #[inline]
    pub fn bool(&mut self, value: bool) -> Value {
        self.int(Type::BOOL, value.into())
    }

    /// A constant with the given lanes: a `Literal`, or a `Splat` or `Const` where one will do.
    pub fn literal(&mut self, ty: Type, lanes: &[i64]) -> Value {
        debug_assert_eq!(lanes.len(), ty.lanes() as usize, "lanes of {ty}");
        if ty.is_mask() {
            return self.int(ty, lanes.iter().rev().fold(0, |bits, lane| bits << 1 | lane & 1));
        }
        if lanes.iter().all(|&lane| ty.wrap(lane ^ lanes[0]) == 0) {
            return self.int(ty, lanes[0]);
        }
        // Each lane is written as a whole word, whose excess the next lane overwrites.
        let size = ty.lane().bytes() as usize;
        let mut bytes = SmallVec::<u8, 128>::new();
        bytes.resize(lanes.len() * size + 8, 0);
        let image = &mut bytes[..];
        for (at, lane) in lanes.iter().enumerate() {
            image[at * size..][..8].copy_from_slice(&lane.to_le_bytes());
        }
        let node = self.pool_node(Op::Literal, ty, &image[..lanes.len() * size]);
        self.intern(node)
    }

    /// The address of a read-only copy of `bytes`, to be loaded from with alias class 0.
    pub fn data(&mut self, bytes: &[u8]) -> Value {
        let node = self.pool_node(Op::Data, Type::I64, bytes);
        self.intern(node)
    }

    pub(crate) fn pool_node(&mut self, op: Op, ty: Type, bytes: &[u8]) -> Node {
        Node::new(op, ty, &[], self.pool.intern(bytes) as i64)
    }

    /// The bytes of a `Literal`, or those that a `Data` node points to.
    #[inline]
    pub fn bytes(&self, value: Value) -> &[u8] {
        debug_assert!(matches!(self[value].op, Op::Literal | Op::Data));
        self.pool.get(self[value].imm as usize)
    }

    /// The immediate of a `Const`, or of the `Const` in a `Splat`.
    #[inline]
    pub fn as_int(&self, value: Value) -> Option<i64> {
        let node = &self[value];
        let node = if node.op == Op::Splat && node.ty.is_vector() { &self[node.args[0]] } else { node };
        (node.op == Op::Const).then_some(node.imm)
    }

    /// The number in a float `Const`, or in a `Splat` of one.
    pub fn as_float(&self, value: Value) -> Option<f64> {
        let bits = self.as_int(value)?;
        match self.ty(value).lane() {
            Type::F32 => Some(f32::from_bits(bits as u32).into()),
            Type::F64 => Some(f64::from_bits(bits as u64)),
            _ => None,
        }
    }

    /// Whether every lane of a value is known.
    #[inline]
    pub fn is_constant(&self, value: Value) -> bool {
        let node = &self[value];
        if node.op == Op::Splat { self.as_int(value).is_some() } else { matches!(node.op, Op::Const | Op::Literal) }
    }

    /// The lanes of any constant: the inverse of [`Function::literal`].
    pub fn as_lanes(&self, value: Value) -> Option<Lanes> {
        let Node { op, ty, .. } = self[value];
        if op == Op::Literal {
            let bytes = self.bytes(value);
            return Some(match ty.lane_bits() {
                8 => lanes_of::<1>(ty, bytes),
                16 => lanes_of::<2>(ty, bytes),
                32 => lanes_of::<4>(ty, bytes),
                _ => lanes_of::<8>(ty, bytes),
            });
        }
        let bits = self.as_int(value)?;
        Some((0..ty.lanes()).map(|lane| if ty.is_mask() { bits >> lane & 1 } else { bits }).collect())
    }

    /// Any constant, as the evaluator takes it.
    pub fn as_datum(&self, value: Value) -> Option<Datum> {
        let Node { op, ty, imm, .. } = self[value];
        match op {
            Op::Const => Some(Datum::scalar(ty, imm)),
            Op::Literal => Some(Datum::from_bytes(ty, self.bytes(value))),
            _ => self.as_int(value).map(|lane| Datum::from_lanes(ty, |_| lane)),
        }
    }

    /// A label with a new parameter of each type.
    pub fn new_label(&mut self, types: &[Type]) -> Label {
        let label = Label::new(self.labels.len());
        self.labels.push(LabelData { pos: self.current_pos, ..LabelData::default() });
        for &ty in types {
            self.add_param(label, ty);
        }
        label
    }

    /// Appends a parameter to a label.
    pub fn add_param(&mut self, label: Label, ty: Type) -> Value {
        let param = self.push(Node::new(Op::Param, ty, &[], label.index() as i64));
        self[label].params.push(param);
        param
    }

    /// A region of the given statements.
    pub fn new_region(&mut self, stmts: Vec<Stmt>) -> Region {
        self.regions.push(stmts);
        Region::new(self.regions.len() - 1)
    }

    /// Records a fault for a [`Stmt::Check`] to report.
    pub fn new_fault(&mut self, kind: FaultKind, pos: Pos) -> FaultId {
        self.faults.push(Fault { kind, pos });
        FaultId::new(self.faults.len() - 1)
    }

    /// The index of the parameter whose address `base` is, unless the array is constant or chosen at run time.
    pub fn array_parameter(&self, base: Value) -> Option<usize> {
        let Node { op, imm, .. } = self[base];
        (op == Op::Argument && self.signature.params.get(imm as usize)?.is_array).then_some(imm as usize)
    }

    /// The name of [`Function::array_parameter`].
    pub fn array_name(&self, base: Value) -> Option<&str> {
        Some(&self.signature.params[self.array_parameter(base)?].name)
    }

    /// Whether control can reach the end of a region. A block is taken to be left by some jump.
    pub fn falls_through(&self, region: Region) -> bool {
        match self[region].last() {
            Some(Stmt::Jump { .. } | Stmt::Return(_) | Stmt::Loop { .. }) => false,
            Some(&Stmt::If { then, otherwise, .. }) => self.falls_through(then) || self.falls_through(otherwise),
            Some(Stmt::Eval(_) | Stmt::Check { .. } | Stmt::Block { .. }) | None => true,
        }
    }

    /// Visits the statements of a region and of those nested in it, in program order.
    pub fn walk(&self, region: Region, visit: &mut impl FnMut(&Stmt)) {
        for stmt in &self[region] {
            visit(stmt);
            stmt.regions().for_each(|nested| self.walk(nested, visit));
        }
    }
}

/// Reads lanes of `SIZE` bytes.
fn lanes_of<const SIZE: usize>(ty: Type, bytes: &[u8]) -> Lanes {
    let lane = |bytes: &[u8; SIZE]| {
        let mut word = [0; 8];
        word[..SIZE].copy_from_slice(bytes);
        ty.wrap(i64::from_le_bytes(word))
    };
    bytes.as_chunks().0.iter().map(lane).collect()
}

macro_rules! arena {
    ($id:ty => $field:ident: $item:ty) => {
        impl Index<$id> for Function {
            type Output = $item;

            #[inline]
            fn index(&self, id: $id) -> &$item {
                &self.$field[id.index()]
            }
        }
    };
    ($id:ty => mut $field:ident: $item:ty) => {
        arena!($id => $field: $item);

        impl IndexMut<$id> for Function {
            #[inline]
            fn index_mut(&mut self, id: $id) -> &mut $item {
                &mut self.$field[id.index()]
            }
        }
    };
}

arena!(Value => nodes: Node);
arena!(Region => mut regions: Vec<Stmt>);
arena!(Label => mut labels: LabelData);
arena!(FaultId => mut faults: Fault);
