//! The run-time half of adlc: table types, instruction selection and scheduling, for any IR and any target.
//!
//! A client implements [`Ir`], and a [`Selector`] covers its nodes with the cheapest rules that a [`Matcher`]'s CPU
//! has. A [`Scheduler`] then orders the instructions by a [`Pipeline`], and a [`LoopBound`] says how fast a loop of
//! them can run. Costs decide the selection and latencies the order; neither reads the other.
//!
//! [`Tables`] normally come from a description, through `adlc::Build`. These are made by hand:
//!
//! ```
//! use adlc_runtime::*;
//!
//! const INT: TypeId = TypeId(0);
//! const ARGUMENT: OpId = OpId(0);
//! const NEG: OpId = OpId(1);
//!
//! let mut builder = TableBuilder::default();
//! builder.types.push(TypeInfo { name: "int", bits: 32 });
//! for (name, arity) in [("Argument", 0), ("Neg", 1)] {
//!     builder.operators.push(Operator { name, arity, commutative: false, constant_operands: 0 });
//! }
//! let class = builder.class("any", &[]);
//! let reg = builder.operand("reg", INT, OperandKind::Register(class))?;
//! builder.rule(RuleSpec {
//!     name: "neg".into(),
//!     result: Some(reg),
//!     params: vec![Param(reg, Role::Result), Param(reg, Role::Input)],
//!     pattern: vec![Pattern::Op(NEG, INT), Pattern::Operand(reg, 1)],
//!     cost: 100,
//!     action: ActionSpec::Emit(vec![FormSpec { instructions: 1, ..FormSpec::default() }]),
//!     ..RuleSpec::default()
//! })?;
//! let tables = builder.finish();
//!
//! struct Graph(Vec<Node>);
//! impl Ir for Graph {
//!     fn node(&self, id: NodeId) -> Node {
//!         self.0[id.index()]
//!     }
//!     fn fold(&self, _user: NodeId, operand: NodeId) -> Fold {
//!         if self.node(operand).op == ARGUMENT { Fold::Register } else { Fold::Owned }
//!     }
//! }
//! let graph = Graph(vec![Node::new(ARGUMENT, INT, &[], 0), Node::new(NEG, INT, &[NodeId(0)], 0)]);
//!
//! let mut selection = Selection::default();
//! let cost = Selector::default().select(Matcher::new(&tables, Features::NONE), &graph, NodeId(1), &mut selection)?;
//! assert_eq!((cost, tables.rule_name(selection.instructions[0].rule)), (100, "neg"));
//! assert_eq!(selection.inputs, [NodeId(0)]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod attempt;
mod bound;
mod builder;
mod cover;
mod explain;
mod ir;
mod label;
mod learn;
mod matcher;
mod memo;
mod pipeline;
mod plan;
mod planner;
mod query;
mod reduce;
mod schedule;
mod selection;
mod tables;

pub use bound::*;
pub use builder::*;
pub use explain::*;
pub use ir::*;
pub use matcher::Matcher;
pub use pipeline::*;
pub use query::QueryCache;
pub use reduce::*;
pub use schedule::*;
pub use selection::*;
pub use tables::*;
