//! The life of each class of carried value in registers: start, advance, split among unrolled copies, merge, finish.

use adlc_ir::{Op, Value};

use super::layout::{Layout, Parts, extract};
use super::values::lane_type;
use super::window::{Context, State, Window};
use crate::loops::carried::{Carried, Class};
use crate::loops::clamp::low_source;
use crate::loops::fold::{Fold, Role};
use crate::loops::memory::Place;
use crate::loops::nodes::Nodes;

impl Carried {
    /// Whether each unrolled copy has registers of its own for the value. Otherwise one copy hands it to the next.
    pub fn is_split(&self) -> bool {
        matches!(
            self.class,
            Class::Fold(Fold { role: Role::Reduce | Role::Generate, .. }) | Class::Best(_) | Class::Latest { .. }
        )
    }
}

impl Context<'_> {
    pub fn start(&mut self, layout: Layout) -> State {
        (0..self.plan.carried.len()).map(|at| self.start_one(layout, at)).collect()
    }

    fn start_one(&mut self, layout: Layout, at: usize) -> Parts {
        let carried = self.plan.carried[at];
        match carried.class {
            Class::Induction | Class::Copy { .. } => Parts::new(),
            Class::Counter { .. } | Class::Serial => Parts::from([carried.init]),
            Class::Delayed { .. } => self.start_history(layout, at),
            Class::Fold(fold) => match fold.role {
                Role::Reduce => self.start_reduction(layout, &fold, Some(carried.init)),
                Role::Scan => self.start_scan(layout, at, &fold),
                Role::Generate => self.start_generator(layout, &fold, carried.init),
            },
            Class::Best(_) | Class::Latest { .. } => self.start_selection(layout, at),
        }
    }

    /// The state of each of `copies` windows that follow each other.
    pub fn split(&mut self, layout: Layout, state: &State, copies: u32) -> Vec<State> {
        let part = |cx: &mut Self, copy: u32, at: usize| match cx.plan.carried[at].class {
            // The last copy is the one that no later copy's multiplier applies to.
            Class::Fold(fold @ Fold { role: Role::Reduce, .. }) if copy + 1 < copies => {
                cx.start_reduction(layout, &fold, None)
            }
            Class::Fold(fold @ Fold { role: Role::Generate, .. }) => {
                Parts::from([super::linear::leap(cx.f, layout, &fold, state[at][0], copy * layout.lanes)])
            }
            Class::Fold(Fold { role: Role::Reduce, .. }) => state[at].clone(),
            _ if copy == 0 => state[at].clone(),
            _ if cx.plan.carried[at].is_split() => cx.start_one(layout, at),
            _ => Parts::new(),
        };
        (0..copies).map(|copy| (0..state.len()).map(|at| part(self, copy, at)).collect()).collect()
    }

    /// The inverse of [`Context::split`].
    pub fn merge(&mut self, layout: Layout, copies: &[State]) -> State {
        let mut merged = copies[0].clone();
        for at in 0..merged.len() {
            match self.plan.carried[at].class {
                Class::Fold(fold @ Fold { role: Role::Reduce, .. }) => {
                    merged[at] =
                        self.merge_reduction(layout, &fold, &copies.iter().map(|copy| &copy[at]).collect::<Vec<_>>());
                }
                Class::Best(_) | Class::Latest { best: None, .. } => {
                    for (number, copy) in copies.iter().enumerate().skip(1) {
                        self.merge_selection(layout, at, &mut merged, copy, number as u32 * layout.lanes);
                    }
                }
                _ => {}
            }
        }
        merged
    }

    /// The value of one of the accumulators that take turns in the lanes of `first`.
    fn finish_turn(&mut self, layout: Layout, held: &[Value], first: usize, at: usize) -> Value {
        let Carried { init, turn: (turn, copies), .. } = self.plan.carried[at];
        let per_part = layout.per_part(self.f.ty(init).bits());
        let Class::Fold(fold) = self.plan.carried[first].class else {
            return extract(self.f, held[(turn / per_part) as usize], turn % per_part);
        };
        let totals = Layout::reduce_to(self.f, held, per_part, copies, |f, a, b| fold.combine(f, a, b));
        let total = extract(self.f, totals, turn);
        self.f.binary(fold.whole_op, total, init)
    }

    /// The scalar value of a carried value that is not an induction.
    pub fn finish(&mut self, layout: Layout, state: &State, at: usize) -> Value {
        let carried = self.plan.carried[at];
        match carried.class {
            Class::Induction => carried.init,
            Class::Copy { first } => self.finish_turn(layout, &state[first], first, at),
            _ if carried.turn.1 > 1 => self.finish_turn(layout, &state[at], at, at),
            Class::Counter { .. } | Class::Serial => state[at][0],
            Class::Delayed { .. } => self.finish_history(layout, at, &state[at]),
            Class::Fold(fold) => self.finish_fold(layout, &carried, &fold, &state[at]),
            Class::Best(_) | Class::Latest { .. } => self.finish_selection(layout, state, at),
        }
    }
}

impl Window<'_, '_> {
    /// The carried value whose current value is `value`.
    pub fn carried_by(&self, value: Value) -> Option<usize> {
        self.cx.plan.carried.iter().position(|carried| carried.current == value)
    }

    /// The lanes of a value that is not computed from its operands, at least `bits` wide if it is an integer.
    pub fn leaf(&mut self, value: Value, bits: u32) -> Option<Parts> {
        for at in 0..self.cx.plan.carried.len() {
            let carried = &self.cx.plan.carried[at];
            let is_current = carried.current == value;
            match carried.class {
                Class::Fold(fold @ Fold { role: Role::Scan | Role::Generate, .. }) => {
                    let source = |bits: u32| low_source(self.cx.f, carried.next, bits);
                    if is_current || value == carried.next || bits <= fold.kept.0 && value == source(bits) {
                        let [current, next, _] = self.scan(at, &fold);
                        return Some(if is_current { current } else { next });
                    }
                }
                Class::Induction if is_current => {
                    let init = carried.init;
                    return Some(self.whole(init));
                }
                Class::Delayed { .. } if is_current => return Some(self.delayed(at)),
                Class::Serial if is_current => {
                    let lane = lane_type(self.cx.f.ty(value));
                    return Some(self.assemble(lane, |window, at| {
                        let scalar = window.scalar(value, at);
                        if lane.is_int() { window.cx.f.resized(scalar, lane, false) } else { scalar }
                    }));
                }
                _ => {}
            }
        }
        match self.cx.f[value].op {
            Op::Load => Some(match self.cx.plan.memory.places[&value] {
                Place::Stream { stream, offset } => self.stream_lanes(stream, offset),
                Place::Indexed(at) => {
                    let load = self.cx.plan.memory.indexed[at];
                    if load.slides {
                        self.slid(load)
                    } else {
                        self.looked_up(load).unwrap_or_else(|| self.gathered(load))
                    }
                }
            }),
            Op::Param => self.given.get(&value).cloned().or_else(|| self.inner_lanes(value)),
            _ => None,
        }
    }

    /// What the registers hold of a carried value after this window.
    pub fn advance(&mut self, at: usize) -> Parts {
        let carried = self.cx.plan.carried[at];
        self.cx.f.set_pos(self.cx.f.pos(carried.next));
        match carried.class {
            Class::Induction | Class::Copy { .. } => Parts::new(),
            Class::Serial => Parts::from([self.scalar(carried.next, self.layout.lanes - 1)]),
            Class::Counter { .. } => self.advance_counter(at),
            Class::Delayed { .. } => self.advance_history(at),
            Class::Fold(fold @ Fold { role: Role::Reduce, .. }) => self.advance_reduction(&fold, &self.held[at]),
            Class::Fold(fold) => self.advance_scan(at, &fold),
            Class::Best(_) | Class::Latest { .. } => self.advance_selection(at),
        }
    }
}
