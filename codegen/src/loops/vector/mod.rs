//! The vector version of a loop: one widened body, placed as often as the loop's parts need it.
//!
//! ```text
//! guards
//! if the loop is long:  a partial window that aligns an array, then the unrolled loop
//! while a window fits:  one window
//! the tail:             one partial window
//! ```

mod by_lane;
mod bytes;
mod channels;
mod idioms;
mod inner;
mod interleave;
mod layout;
mod linear;
mod loads;
mod masks;
mod packed;
mod ramps;
mod reductions;
mod rows;
mod scans;
mod selections;
mod shape;
mod skeleton;
mod sliding;
mod state;
mod stores;
mod sums;
mod tables;
mod tabulate;
mod values;
mod window;

use adlc_arch::Target;
use adlc_ir::{Function, Label};
use rustc_hash::FxHashMap;

use self::window::{Context, Usage};
use super::plan::{Fallback, Fast, Plan};
use super::remark::{Obstacle, Reason, Tail, Vectorized};

/// Without a masked tail, a loop of this many lanes is followed by a narrower one. Rows of a nest are often shorter.
const MANY_LANES: u32 = 16;

/// What the caller fixes of a vector loop's shape.
#[derive(Clone, Copy)]
pub struct Limits {
    pub unroll: Option<u32>,
    /// For a loop that takes what is too short for a wider one, its most lanes.
    pub lanes: Option<u32>,
}

/// The statements that run a loop in vectors, and then leave it or jump to `slow`.
pub fn vectorize(
    f: &mut Function,
    plan: &mut Plan,
    target: &Target,
    limits: Limits,
    slow: Label,
) -> Result<(Fast, Vectorized), Obstacle> {
    plan.obstacle.map_or(Ok(()), Err)?;
    // The guards of a rerolled body follow the accesses as written, over as many iterations as two windows hold.
    let rerolled_overlaps = plan.copies().and_then(|copies| {
        let window = 2 * target.vector_bits() / plan.narrowest_bits() / copies as u32 + 2;
        let overlaps = plan.overlap_guards(f, window)?;
        plan.reroll(f, copies, target.vector_bits()).map(|()| overlaps)
    });
    let mut usage = Usage::default();
    if rerolled_overlaps.is_some() {
        usage.note("rerolled body");
    }
    let mut cx = Context {
        f,
        plan,
        target,
        mirrored: false,
        scrambled: false,
        prelude: Vec::new(),
        tables: FxHashMap::default(),
        byte_functions: None,
        repeat: None,
        ramps: Vec::new(),
        spill_limit: None,
        usage,
    };
    let (shape, single) = cx.choose_shape(limits)?;
    let unbounded = Obstacle { pos: cx.plan.body.pos, reason: Reason::VaryingArray };
    let overlaps = rerolled_overlaps.or_else(|| cx.plan.overlap_guards(cx.f, shape.window())).ok_or(unbounded)?;
    let mut fast = cx.plan.enter(cx.f, shape.least_trips(), &overlaps, slow);
    let loops = cx.assemble_loops(&shape, single, slow);
    let many = if cx.plan.nest.is_some() || cx.plan.longest_round(cx.f) > 1 { MANY_LANES / 2 } else { MANY_LANES };
    let leaves_many = shape.tail != Tail::Masked && shape.layout.lanes >= many && cx.spill_limit.is_none();
    let narrow = leaves_many.then_some(Fallback::Narrow((shape.layout.lanes / 4).max(MANY_LANES / 4)));
    // In a nest, the distance is mostly a row's length, which a narrower loop may fit.
    fast.fallback = if cx.plan.may_load_near_stores() {
        narrow.filter(|_| cx.plan.nest.is_some()).or(Some(Fallback::Scalar))
    } else {
        narrow
    };
    fast.all_or_nothing = shape.tail != Tail::Scalar && !cx.plan.may_bail() && cx.plan.ends_at_first_exit;
    if fast.all_or_nothing && shape.least_trips() == 1 && cx.plan.nest.is_none() {
        cx.plan.complete(cx.f, &mut fast, slow);
    }
    fast.rarely_left = shape.tail != Tail::Scalar;
    fast.stmts.extend(cx.prelude.drain(..).chain(loops));
    for feature in cx.plan.carried.iter().filter_map(|carried| carried.feature()) {
        cx.usage.note(feature);
    }
    if cx.plan.exits_early() {
        cx.usage.note("early exit");
    }
    Ok((fast, shape.describe(cx.usage)))
}
