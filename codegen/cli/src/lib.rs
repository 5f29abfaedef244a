//! Runs a function both in the interpreter and as machine code, and compares the two.
//!
//! The `vloop run` command is built on this, and so are the differential tests of the compiler.
//!
//! ```
//! use vloop::{Ending, Inputs};
//!
//! let source = "class A { static int last(int[] a) { return a[a.length - 1]; } }";
//! let function = adlc_java::Program::parse(source)?.methods().next().unwrap().lower()?;
//! let mut inputs = Inputs::default();
//! inputs.push_array(adlc_ir::Prim::I32, [4, 5, 6]);
//! let run = vloop::Reference::new(&function)?.run(&inputs, 1000)?;
//! assert_eq!(run.ending, Ending::Returned(Some(6)));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod compare;
mod execute;
mod inputs;

pub use compare::{Ending, Floats, Run, show};
pub use execute::{Native, Reference};
pub use inputs::{Argument, Buffer, Inputs, random_value, real};
