//! A structured loop IR with a builder, printer, verifier and interpreter.
//!
//! A [`Function`] is a tree of [`Stmt`]s: conditions, blocks and loops whose labels take parameters. Loads and stores
//! have a place in it. All other [`Node`]s float: they are simplified and shared as they are made, and the back end
//! decides where to compute them. The operators and types come from `ir.ad`, in the crate `ad-files`.
//!
//! ```
//! use adlc_ir::{Arg, Builder, Interpreter, Op, Outcome, Parameter, Prim, Signature, Type};
//!
//! let params = vec![Parameter { name: "bytes".into(), prim: Prim::U8, is_array: true }];
//! let mut b = Builder::new("sum", Signature { params, result: Some(Prim::I32) });
//! let (bytes, zero, one) = (b.array(0), b.int(Type::I32, 0), b.int(Type::I32, 1));
//! let (index, sum) = (b.declare(zero), b.declare(zero));
//!
//! b.begin_loop();
//! let (i, so_far) = (b.get(index), b.get(sum));
//! let is_done = b.binary(Op::Le, bytes.length, i);
//! b.begin_if(is_done);
//! b.ret(Some(so_far));
//! b.end();
//! let byte = b.load(bytes, i);
//! let (next, total) = (b.binary(Op::Add, i, one), b.binary(Op::Add, so_far, byte));
//! b.set(index, next);
//! b.set(sum, total);
//! b.end();
//!
//! let function = b.finish()?;
//! println!("{function}");
//! let outcome = Interpreter::new(&function)?.run(&mut [1, 2, 250], &[Arg::Array { offset: 0, length: 3 }], 1000)?;
//! assert_eq!(outcome, Outcome::Returned(Some(253)));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod builder;
mod clean;
pub mod eval;
mod function;
mod interning;
mod interpret;
mod node;
mod pool;
mod print;
mod signature;
mod simplify;
mod stmt;
mod types;
mod verify;

pub use builder::{Array, BuildError, BuildErrorKind, Builder, MAX_NESTING, MAX_SIZE, Var};
pub use function::{Function, Lanes};
pub use interpret::{Arg, InterpretError, Interpreter, Outcome};
pub use node::{Node, Value};
pub use signature::{Parameter, Prim, Signature};
pub use stmt::{Fault, FaultId, FaultKind, Label, LabelData, Pos, Region, Stmt, Values};
pub use types::{Op, Type};
pub use verify::VerifyError;
