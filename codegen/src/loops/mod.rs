//! Loop analysis and vectorisation.

mod remark;

use adlc_arch::Target;
use adlc_ir::Function;

pub use remark::{Guards, Obstacle, Outcome, Reason, Remark, Tail, Vectorized};

use crate::Options;

/// Puts a faster version in front of each loop that has one, and says what became of every loop.
pub fn optimize(_function: &mut Function, _target: &Target, _options: &Options) -> Vec<Remark> {
    Vec::new()
}
