//! A small RISC target with an IR of its own, which uses nothing but `adlc` and `adlc-runtime`.
//!
//! ```
//! use adlc_toy::{Graph, Op, compile, matcher};
//!
//! let mut graph = Graph::default();
//! let [a, b] = [graph.leaf(Op::Input, 0), graph.leaf(Op::Input, 1)];
//! let product = graph.add(Op::Times, &[a, b]);
//! let sum = graph.add(Op::Plus, &[a, product]);
//! assert_eq!(compile(matcher("large"), &graph, &[sum])?.to_string(), "madd v3, v0, v1, v0\n");
//! assert_eq!(compile(matcher("small"), &graph, &[sum])?.to_string(), "mul v2, v0, v1\nadd v3, v0, v2\n");
//! # Ok::<(), adlc_runtime::NoRule>(())
//! ```

mod graph;
mod program;

use adlc_runtime::Matcher;

pub use generated::{PIPELINES, TABLES};
pub use graph::{Graph, Op, World};
pub use program::{Program, compile};

mod generated {
    include!(concat!(env!("OUT_DIR"), "/description.rs"));
}

/// The rules of one of the description's CPUs, `small` or `large`.
pub fn matcher(cpu: &str) -> Matcher<'static> {
    let (_, features) = generated::CPUS.iter().find(|(name, _)| *name == cpu).expect("the description has this CPU");
    Matcher::new(&TABLES, *features)
}
