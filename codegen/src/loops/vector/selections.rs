//! Selections: each lane keeps its own winner and a stamp of when it won, and the stamps decide between lanes.
//!
//! A stamp is the index of the window, the same in every lane, so one register serves all unrolled copies. The
//! offsets of copies and lanes are added afterwards.

use adlc_ir::{Function, Op, Type, Value};

use super::by_lane::from_lane;
use super::layout::{Layout, Parts, blend, recast, zip, zip_int};
use super::ramps::Ramp;
use super::values::lane_type;
use super::window::{Context, State, Window};
use crate::loops::carried::Class;
use crate::loops::nodes::Nodes;
use crate::loops::recurrence::Contest;

/// The stamp of a lane that has had no winner. It stays negative when offsets are added.
const NEVER: i64 = i32::MIN as i64;

/// What the registers hold of a selection: its value unless that follows from the stamp, then the stamps if it leads.
#[derive(Clone, Copy)]
struct Selection {
    leader: usize,
    contest: Option<Contest>,
    value: Value,
    value_lane: Type,
    value_parts: usize,
    stamp_lane: Type,
}

impl Context<'_> {
    fn selection(&mut self, layout: Layout, at: usize) -> Selection {
        let (leader, value) = match self.plan.carried[at].class {
            Class::Best(contest) => (at, contest.key),
            Class::Latest { update, best } => (best.unwrap_or(at), update.value),
            _ => unreachable!("only selections have stamps"),
        };
        let contest = if let Class::Best(contest) = self.plan.carried[leader].class { Some(contest) } else { None };
        let follows = self.plan.facts.is_invariant(self.f, value) || self.plan.facts.affine(self.f, value).is_some();
        let value_lane = lane_type(self.f.ty(value));
        let value_parts =
            if follows && (leader != at || contest.is_none()) { 0 } else { layout.parts(value_lane.bits()) as usize };
        let wide = contest.map_or(self.plan.narrowest_bits(), |contest| self.f.ty(contest.key).bits()) == 64;
        Selection {
            leader,
            contest,
            value,
            value_lane,
            value_parts,
            stamp_lane: if wide { Type::I64 } else { Type::I32 },
        }
    }

    pub fn start_selection(&mut self, layout: Layout, at: usize) -> Parts {
        let selection = self.selection(layout, at);
        let init = layout.splat(self.f, self.plan.carried[at].init, selection.value_lane);
        let mut held: Parts = std::iter::repeat_n(init, selection.value_parts).collect();
        if selection.leader == at {
            held.extend(layout.repeat(self.f.int(layout.ty(selection.stamp_lane), NEVER), selection.stamp_lane.bits()));
        }
        held
    }

    /// Merges into `state` the winners of a copy whose windows lie `later` iterations after its stamps.
    pub fn merge_selection(&mut self, layout: Layout, leader: usize, state: &mut State, copy: &State, later: u32) {
        let selection = self.selection(layout, leader);
        let (bits, f) = (selection.stamp_lane.bits(), &mut *self.f);
        let ((keys, stamps), (copy_keys, copy_stamps)) =
            (state[leader].split_at(selection.value_parts), copy[leader].split_at(selection.value_parts));
        let copy_stamps = zip_int(f, Op::Add, copy_stamps, later.into());
        let compare = |f: &mut Function, op, a: &[Value], b: &[Value]| {
            a.iter().zip(b).map(|(&a, &b)| layout.compare(f, op, a, b)).collect::<Parts>()
        };
        let last_wins = selection.contest.is_none_or(|contest| contest.ties_win);
        let mut wins =
            if last_wins { compare(f, Op::Lt, stamps, &copy_stamps) } else { compare(f, Op::Lt, &copy_stamps, stamps) };
        if let Some(contest) = selection.contest {
            let (low, high) = if contest.greater_wins { (keys, copy_keys) } else { (copy_keys, keys) };
            let (better, tied) = (compare(f, less(&contest, false), low, high), compare(f, Op::Eq, low, high));
            let by_stamp = zip(f, Op::And, &tied, &wins);
            wins = zip(f, Op::Or, &better, &by_stamp);
        }
        let stamps = blend(f, &wins, &copy_stamps, stamps);
        for at in 0..state.len() {
            if at == leader
                || matches!(self.plan.carried[at].class, Class::Latest { best: Some(best), .. } if best == leader)
            {
                let Selection { value_lane, value_parts, .. } = self.selection(layout, at);
                let wins = layout.convert_mask(self.f, wins.clone(), bits, value_lane.bits());
                state[at] = blend(self.f, &wins, &copy[at][..value_parts], &state[at]);
            }
        }
        state[leader].extend(stamps);
    }

    pub fn finish_selection(&mut self, layout: Layout, state: &State, at: usize) -> Value {
        let selection = self.selection(layout, at);
        let (lane, init) = (selection.stamp_lane, self.plan.carried[at].init);
        let held = &state[selection.leader];
        let (keys, stamps) = held.split_at(held.len() - layout.parts(lane.bits()) as usize);
        let (f, last, mirrored) = (&mut *self.f, i64::from(layout.lanes) - 1, self.mirrored);
        let offsets = layout.constant(f, lane, |lane| if mirrored { last - lane } else { lane });
        let mut iterations = zip(f, Op::Add, stamps, &offsets);
        let pick = if selection.contest.is_none_or(|contest| contest.ties_win) { Op::Max } else { Op::Min };
        if let Some(contest) = selection.contest {
            let op = contest.op(f.ty(contest.key));
            let best = Layout::reduce(f, keys, layout.lanes, |f, a, b| f.binary(op, a, b));
            if selection.leader == at && f.ty(best).is_int() {
                return best;
            }
            let (best, out) =
                (layout.splat(f, best, f.ty(best)), f.int(layout.ty(lane), crate::loops::fold::identity(pick, lane)));
            for (&key, iteration) in keys.iter().zip(&mut iterations) {
                let (low, high) = if contest.greater_wins { (key, best) } else { (best, key) };
                let beaten = layout.compare(f, less(&contest, false), low, high);
                *iteration = f.choose(beaten, out, *iteration);
            }
        }
        let winner = Layout::reduce(f, &iterations, layout.lanes, |f, a, b| f.binary(pick, a, b));
        let value = if selection.value_parts > 0 {
            let winners = layout.splat(f, winner, lane);
            let won = iterations.iter().map(|&iteration| layout.compare(f, Op::Eq, iteration, winners)).collect();
            let (won, int) =
                (layout.convert_mask(f, won, lane.bits(), selection.value_lane.bits()), selection.value_lane.as_int());
            let bits: Parts = state[at][..selection.value_parts].iter().map(|&part| recast(f, part, int)).collect();
            let zero = layout.repeat(f.int(layout.ty(int), 0), int.bits());
            let only = blend(f, &won, &bits, &zero);
            let bits = Layout::reduce(f, &only, layout.lanes, |f, a, b| f.binary(Op::Or, a, b));
            let value =
                if int == selection.value_lane { bits } else { f.pure(Op::Bitcast, selection.value_lane, &[bits]) };
            from_lane(f, value, f.ty(init))
        } else {
            let iteration = f.resized(winner, Type::I64, false);
            self.plan.facts.affine(f, selection.value).map_or(selection.value, |affine| affine.at(f, iteration))
        };
        let zero = f.int(lane, 0);
        let never = f.test(Op::Lt, winner, zero);
        f.choose(never, init, value)
    }
}

fn less(contest: &Contest, or_equal: bool) -> Op {
    [[Op::Lt, Op::Le], [Op::LtU, Op::LeU]][usize::from(contest.unsigned)][usize::from(or_equal)]
}

impl Window<'_, '_> {
    pub fn advance_selection(&mut self, at: usize) -> Parts {
        let (layout, selection) = (self.layout, self.cx.selection(self.layout, at));
        let stamp_bits = selection.stamp_lane.bits();
        let (values, stamps) = self.held[at].split_at(selection.value_parts);
        let (wins, bits) = match (selection.contest, self.cx.plan.carried[at].class) {
            (Some(contest), _) => (self.winners(&contest, &self.held[selection.leader]), stamp_bits),
            (_, Class::Latest { update, .. }) => self.active_lanes_where(update.when),
            _ => unreachable!("a selection has a contest or a condition"),
        };
        let mut held = Parts::new();
        if selection.value_parts > 0 {
            let newer = self.whole(selection.value);
            let every_lane = self.at.active == super::window::Active::All;
            held = match selection.contest {
                // This does not wait for the comparison.
                Some(contest)
                    if selection.leader == at
                        && every_lane
                        && self.cx.f.is_true(contest.only_when)
                        && (!contest.ties_win || selection.value_lane.is_int()) =>
                {
                    zip(self.cx.f, contest.op(selection.value_lane), &newer, values)
                }
                _ => {
                    let wins = layout.convert_mask(self.cx.f, wins.clone(), bits, selection.value_lane.bits());
                    blend(self.cx.f, &wins, &newer, values)
                }
            };
        }
        if selection.leader == at {
            self.works_at(stamp_bits);
            let [zero, one] = [0, 1].map(|constant| self.cx.f.int(selection.stamp_lane, constant));
            let stamp = self.ramp(Ramp { start: zero, step: one, lane_step: zero, lane: selection.stamp_lane });
            let wins = layout.convert_mask(self.cx.f, wins, bits, stamp_bits);
            held.extend(blend(self.cx.f, &wins, &layout.repeat(stamp, stamp_bits), stamps));
        }
        held
    }

    /// The lanes whose key beats the best so far.
    fn winners(&mut self, contest: &Contest, best: &[Value]) -> Parts {
        let keys = self.whole(contest.key);
        let entered = self.active_mask(contest.only_when, self.cx.f.ty(contest.key).bits());
        let beats = keys.iter().zip(best).map(|(&key, &best)| {
            let (low, high) = if contest.greater_wins { (best, key) } else { (key, best) };
            self.layout.compare(self.cx.f, less(contest, contest.ties_win), low, high)
        });
        let beats: Parts = beats.collect();
        zip(self.cx.f, Op::And, &entered, &beats)
    }
}
