//! Lowers the static methods of a Java file to the loop IR, with Java's exact meaning.
//!
//! ```
//! let source = "
//!     class Audio {
//!         static void halve(short[] pcm) { for (int i = 0; i < pcm.length; i++) pcm[i] >>= 1; }
//!         static void greet() { System.out.println(); }
//!     }";
//! let program = adlc_java::Program::parse(source)?;
//! let lowered: Vec<_> = program.methods().map(|method| method.lower()).collect();
//! assert_eq!(lowered[0].as_ref().unwrap().name, "Audio_halve");
//! assert_eq!(
//!     lowered[1].as_ref().unwrap_err().to_string(),
//!     "4:31: it calls `System.out.println`, which is outside the subset"
//! );
//! # Ok::<(), adlc_java::Diagnostic>(())
//! ```

mod arithmetic;
mod check;
mod declarations;
mod diagnostic;
mod library;
pub mod limits;
mod lower;
mod program;
mod syntax;
mod typed;

pub use diagnostic::Diagnostic;
pub use program::{Method, Program};
pub use typed::type_name;
