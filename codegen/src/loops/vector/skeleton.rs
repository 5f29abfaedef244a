//! Joins windows into loops.
//!
//! Every label here takes the number of iterations done, and then the state.

use adlc_ir::{Label, Op, Stmt, Value, Values};

use super::layout::{Layout, Parts};
use super::shape::Shape;
use super::window::{Active, Code, Context, Position, State, any_lane, first_hit};
use crate::loops::carried::{Carried, Class};
use crate::loops::nodes::Nodes;
use crate::loops::remark::Tail;

/// Fewer windows than this do not repay the head or the way to the unrolled loop.
const LEAST_LONG_WINDOWS: u32 = 4;

/// With this many lanes, many loops are all tail, and go there first.
const LANES_OF_MANY_SHORT_LOOPS: u32 = 64;

/// The loop of one window an iteration. It is made first, since its timing decides the rest.
pub struct Single {
    pub index: Value,
    pub held: State,
    pub code: Code,
    start: State,
    repeat: Label,
    /// Where the loop is entered, and where all vector code ends.
    entry: Label,
    done: Label,
    ramps: (Values, Values),
}

fn pack(index: Value, state: &[Parts]) -> Values {
    let mut values = Values::from([index]);
    state.iter().flatten().for_each(|&part| values.push(part));
    values
}

pub fn whole_window(layout: Layout, index: Value) -> Position {
    Position {
        index,
        offset: 0,
        period: layout.lanes,
        active: Active::All,
        masked: false,
        eager: false,
        stops_short: false,
    }
}

fn jump(label: Label, args: Values) -> Stmt {
    Stmt::Jump { label, args }
}

impl Context<'_> {
    /// The parameters of a label, in the form of `like`.
    fn unpack(&self, label: Label, like: &[Parts]) -> (Value, State) {
        let (&index, mut rest) = self.f[label].params.split_first().expect("every label takes the index");
        let mut take = |count| Parts::from(rest.split_off(..count).expect("the label was made in this form"));
        (index, like.iter().map(|parts| take(parts.len())).collect())
    }

    fn label_like(&mut self, state: &[Parts]) -> Label {
        self.f.set_pos(self.plan.body.pos);
        self.f.label_for(&pack(self.plan.trips, state))
    }

    pub fn single_loop(&mut self, layout: Layout) -> Single {
        let start = self.start(layout);
        self.count_ahead(layout, &start);
        let [entry, done, repeat] = [(); 3].map(|()| self.label_like(&start));
        let (index, held) = self.unpack(repeat, &start);
        self.repeat = Some(repeat);
        let code = self.window(layout, whole_window(layout, index), &held, (done, &pack(index, &held)));
        let ramps = self.take_ramps(layout, self.f[entry].params[0], layout.lanes);
        Single { index, held, code, start, repeat, entry, done, ramps }
    }

    /// Whether `index + iterations` leaves the tail its share.
    fn has_room(&mut self, shape: &Shape, index: Value, iterations: u32) -> Value {
        let needed = i64::from(iterations + shape.reserve());
        let (low, high) = match self.f.as_int(index) {
            Some(index) => (self.f.long(index + needed), self.plan.trips),
            None => (index, self.f.plus_int(self.plan.trips, -needed)),
        };
        self.f.test(Op::Le, low, high)
    }

    pub fn assemble_loops(&mut self, shape: &Shape, single: Single, slow: Label) -> Vec<Stmt> {
        let Single { index, held, code, start, repeat, entry, done, ramps } = single;
        let (layout, tail) = (shape.layout, self.label_like(&start));

        let mut stmts = Vec::new();
        if layout.lanes >= LANES_OF_MANY_SHORT_LOOPS {
            let zero = self.f.long(0);
            let room = self.has_room(shape, zero, layout.lanes);
            stmts.push(self.f.jump_unless(room, tail, pack(zero, &start)));
        }
        let long_run = self.long_run(shape, &start, entry);
        (self.f[entry].aside, self.f[repeat].brief) = (long_run.len() > 1, shape.unroll > 1);
        stmts.push(self.f.block(entry, long_run));

        let room = self.has_room(shape, index, layout.lanes);
        let mut repeated = vec![self.f.jump_unless(room, tail, pack(index, &held))];
        repeated.extend(code.early);
        if let Some(hit) = &code.hit {
            // The masked tail does the iterations before the one that bails.
            let to_tail = shape.tail == Tail::Masked && !self.plan.only_searches();
            repeated.push(self.bail(layout, hit, index, if to_tail { tail } else { done }, pack(index, &held)));
        }
        repeated.extend(code.late);
        let next = self.f.plus_int(index, layout.lanes.into());
        repeated.push(jump(repeat, pack(next, &code.state).into_iter().chain(ramps.1).collect()));
        let inits = self.f[entry].params.iter().copied().chain(ramps.0).collect();
        stmts.push(Stmt::Loop { label: repeat, inits, body: self.f.new_region(repeated) });

        let mut stmts = vec![self.f.block(tail, stmts)];
        let (mut index, state) = self.unpack(tail, &start);
        if self.plan.nest.is_some() && shape.tail == Tail::Masked && self.plan.bails.is_empty() {
            // In this form it is the same for every row, and so is the tail's mask.
            let last = self.f.plus_int(self.plan.trips, -1);
            index = self.f.with_int(Op::And, last, -i64::from(layout.lanes));
        }
        self.tail(shape, index, &state, done, &mut stmts);
        let mut stmts = vec![self.f.block(done, stmts)];
        self.finish_all(shape, &start, done, slow, &mut stmts);
        stmts
    }

    /// Jumps to `label` if a lane of the window at `index` bails. A search goes straight to that lane's iteration.
    fn bail(&mut self, layout: Layout, hit: &(Parts, u32), index: Value, label: Label, mut args: Values) -> Stmt {
        if self.plan.only_searches() {
            let before = first_hit(self.f, layout, hit, self.mirrored);
            args[0] = self.f.plus(index, before);
        }
        let any = any_lane(self.f, &hit.0);
        self.f.jump_if(any, label, args)
    }

    /// The code for a long loop, which ends at `entry`.
    fn long_run(&mut self, shape: &Shape, start: &State, entry: Label) -> Vec<Stmt> {
        let (layout, zero) = (shape.layout, self.f.long(0));
        let untouched = pack(zero, start);
        if shape.unroll == 1 && shape.aligned.is_none() {
            return vec![jump(entry, untouched)];
        }
        let head = if shape.aligned.is_some() { 1 + u32::from(shape.in_pairs) } else { 0 };
        let body = shape.unroll.max(LEAST_LONG_WINDOWS);
        let long = self.has_room(shape, zero, (head + body) * layout.lanes);
        let mut stmts = vec![self.f.jump_unless(long, entry, untouched.clone())];
        let (mut index, mut state) = (zero, start.clone());
        if let Some(stream) = shape.aligned {
            (index, state) = self.head(shape, stream, start, (entry, &untouched), &mut stmts);
        }
        if shape.unroll > 1 {
            (index, state) = self.unrolled_loop(shape, index, &state, &mut stmts);
        }
        stmts.push(jump(entry, pack(index, &state)));
        stmts
    }

    /// Runs windows with all their loads first and one test of their bails, and returns the state after the last.
    fn together(
        &mut self,
        layout: Layout,
        windows: &[Position],
        state: &State,
        bail: (Label, &Values),
        stmts: &mut Vec<Stmt>,
    ) -> State {
        let mut codes: Vec<Code> = Vec::new();
        for &at in windows {
            let at = Position { eager: windows.len() > 1, ..at };
            codes.push(self.window(layout, at, codes.last().map_or(state, |code| &code.state), bail));
        }
        self.join(&mut codes, bail, stmts);
        codes.pop().map_or_else(|| state.clone(), |code| code.state)
    }

    fn join(&mut self, codes: &mut [Code], (label, args): (Label, &Values), stmts: &mut Vec<Stmt>) {
        codes.iter_mut().for_each(|code| stmts.append(&mut code.early));
        let hits: Parts = codes.iter().flat_map(|code| code.hit.iter().flat_map(|hit| hit.0.clone())).collect();
        if !hits.is_empty() {
            let any = any_lane(self.f, &hits);
            stmts.push(self.f.jump_if(any, label, args.clone()));
        }
        codes.iter_mut().for_each(|code| stmts.append(&mut code.late));
    }

    /// Does the iterations up to the first that is aligned in `stream`.
    fn head(
        &mut self,
        shape: &Shape,
        stream: usize,
        start: &State,
        bail: (Label, &Values),
        stmts: &mut Vec<Stmt>,
    ) -> (Value, State) {
        let (layout, stream, f) = (shape.layout, &self.plan.memory.streams[stream], &mut *self.f);
        let (zero, lanes) = (f.long(0), i64::from(layout.lanes));
        let offset = stream.stores.first().map_or(stream.lowest, |store| store.offset);
        let mut edge = stream.address(f, zero, 0, offset + i64::from(stream.stride < Some(0)));
        edge = f.times_int(edge, stream.stride.unwrap_or(1));
        edge = f.with_int(Op::Shr, edge, stream.size().ilog2().into());
        let past = f.with_int(Op::And, edge, i64::from(layout.per_part(stream.ty.bits())) - 1);
        let before = f.times_int(past, -1);
        let count = f.plus_int(before, lanes);
        let first = if shape.tail == Tail::Masked {
            // A window that ended past the edge would hold up the next one's loads, though its lanes there are off.
            Position { active: Active::Last(count), masked: true, ..whole_window(layout, before) }
        } else {
            Position { active: Active::First(count), ..whole_window(layout, zero) }
        };
        if shape.in_pairs {
            let next = f.plus_int(count, lanes);
            return (next, self.together(layout, &[first, whole_window(layout, count)], start, bail, stmts));
        }
        (count, self.together(layout, &[first], start, bail, stmts))
    }

    fn unrolled_loop(&mut self, shape: &Shape, first: Value, state: &State, stmts: &mut Vec<Stmt>) -> (Value, State) {
        let period = shape.unroll * shape.layout.lanes;
        let layout = if shape.jams { Layout { lanes: period, ..shape.layout } } else { shape.layout };
        let copies = period / layout.lanes;
        let split = self.split(layout, state, copies).concat();
        let (repeat, finished) = (self.label_like(&split), self.label_like(&split));
        let (index, held) = self.unpack(repeat, &split);
        let unchanged = pack(index, &held);
        let by_copy = |all: &[Parts]| {
            (0..copies as usize).map(|copy| all[copy * state.len()..][..state.len()].to_vec()).collect::<Vec<_>>()
        };
        let (mut held, mut codes, mut repeated) = (by_copy(&held), Vec::new(), Vec::new());
        let chained: Vec<usize> = (0..state.len()).filter(|&at| !self.plan.carried[at].is_split()).collect();
        self.repeat = Some(repeat);
        for copy in 0..held.len() {
            let offset = copy as i64 * i64::from(layout.lanes);
            let at = Position { offset, period, eager: shape.shares_test, ..whole_window(layout, index) };
            let mut code = self.window(layout, at, &held[copy], (finished, &unchanged));
            held[copy] = std::mem::take(&mut code.state);
            let successor = (copy + 1) % held.len();
            chained.iter().for_each(|&at| held[successor][at] = std::mem::take(&mut held[copy][at]));
            codes.push(code);
        }
        for together in codes.chunks_mut(if shape.shares_test { copies as usize } else { 1 }) {
            self.join(together, (finished, &unchanged), &mut repeated);
        }
        let ramps = self.take_ramps(layout, first, period);
        let next = self.f.plus_int(index, period.into());
        let (more, args) = (self.has_room(shape, next, period), pack(next, &held.concat()));
        repeated.extend([
            self.f.jump_if(more, repeat, args.iter().copied().chain(ramps.1).collect()),
            jump(finished, args),
        ]);
        let inits = pack(first, &split).into_iter().chain(ramps.0).collect();
        let repeated = Stmt::Loop { label: repeat, inits, body: self.f.new_region(repeated) };
        stmts.push(self.f.block(finished, vec![repeated]));
        let (index, held) = self.unpack(finished, &split);
        (index, self.merge(layout, &by_copy(&held)))
    }

    /// Does the iterations from `index` on, and jumps to `done`.
    fn tail(&mut self, shape: &Shape, index: Value, state: &State, done: Label, stmts: &mut Vec<Stmt>) {
        let (layout, trips, unchanged) = (shape.layout, self.plan.trips, pack(index, state));
        let (left, last_start) = (self.f.minus(trips, index), self.f.plus_int(trips, -i64::from(layout.lanes)));
        let last = |count| Position { active: Active::Last(count), ..whole_window(layout, last_start) };
        let (mut reached, bail) = (trips, (done, &unchanged));
        let state = match shape.tail {
            Tail::Scalar => return stmts.push(jump(done, unchanged)),
            Tail::Masked if self.plan.carried.iter().any(Carried::is_weighted_sum) => {
                self.together(layout, &[Position { masked: true, ..last(left) }], state, bail, stmts)
            }
            Tail::Masked => {
                let after_bail = !self.plan.bails.is_empty() && !self.plan.only_searches();
                let count = if after_bail { self.f.with_int(Op::Min, left, layout.lanes.into()) } else { left };
                let at = Position {
                    active: Active::First(count),
                    masked: true,
                    stops_short: true,
                    ..whole_window(layout, index)
                };
                let code = self.window(layout, at, state, bail);
                reached = code.done.map_or(trips, |done| self.f.plus(index, done));
                stmts.extend(code.early.into_iter().chain(code.late));
                code.state
            }
            Tail::Overlapped if shape.in_pairs => {
                let count = self.f.minus(last_start, index);
                self.together(layout, &[whole_window(layout, index), last(count)], state, bail, stmts)
            }
            Tail::Overlapped => {
                let code = self.window(layout, last(left), state, bail);
                stmts.extend(code.early);
                stmts.extend(code.hit.map(|hit| self.bail(layout, &hit, last_start, done, unchanged.clone())));
                stmts.extend(code.late);
                code.state
            }
        };
        stmts.push(jump(done, pack(reached, &state)));
    }

    /// Turns the state at `done` back into scalars, and leaves.
    fn finish_all(&mut self, shape: &Shape, like: &State, done: Label, slow: Label, stmts: &mut Vec<Stmt>) {
        let (mut reached, state) = self.unpack(done, like);
        let may_bail = self.plan.may_bail();
        let did_all = !may_bail && shape.tail != Tail::Scalar;
        if did_all {
            reached = self.plan.trips;
        }
        // Accumulators that are narrower than their value mean nothing until they have taken a term.
        if may_bail && self.plan.carried.iter().any(|carried| matches!(carried.class, Class::Fold(_))) {
            let zero = self.f.long(0);
            let none = self.f.test(Op::Eq, reached, zero);
            stmts.push(self.f.jump_if(none, slow, self.plan.inits()));
        }
        let finals: Values = (0..state.len()).map(|at| self.finish(shape.layout, &state, at)).collect();
        self.plan.store_elements(self.f, |at| finals[at], stmts);
        let values = self.plan.variables_after(self.f, reached, |at| finals[at]);
        self.plan.leave(self.f, values, did_all, slow, stmts);
    }
}
