//! Branches, loops and exits.

use adlc_ir::{Label, Op, Type};

use super::{Builder, Prim, Value};

/// What [`Builder::end`] has to close.
#[derive(Clone, Copy)]
pub(super) enum Construct {
    If,
    Loop { exit: Label, next: Label, counted_up: Option<adlc_ir::Var> },
}

impl Builder {
    /// Opens the branch that runs when `cond` holds. [`Builder::begin_else`] may follow, and [`Builder::end`] must.
    #[track_caller]
    pub fn begin_if(&mut self, cond: Value) {
        self.locate();
        let cond = self.expect(cond, Prim::Bool, "a condition");
        self.ir.begin_if(cond);
        self.open.push(Construct::If);
    }

    /// Closes the first branch of the innermost condition and opens the second.
    #[track_caller]
    pub fn begin_else(&mut self) {
        self.locate();
        self.ir.begin_else();
    }

    /// Opens a loop that repeats until [`Builder::break_loop`] or [`Builder::ret`].
    #[track_caller]
    pub fn begin_loop(&mut self) {
        self.locate();
        let exit = self.ir.begin_block();
        self.ir.begin_loop();
        self.begin_body(exit, None);
    }

    /// Opens a loop over the `i32`s of `start..end`, and returns the current one.
    #[track_caller]
    pub fn begin_for(&mut self, start: Value, end: Value) -> Value {
        self.begin_counted(start, end, false)
    }

    /// As [`Builder::begin_for`], from the last to the first.
    #[track_caller]
    pub fn begin_for_rev(&mut self, start: Value, end: Value) -> Value {
        self.begin_counted(start, end, true)
    }

    /// Closes the innermost loop or condition.
    #[track_caller]
    pub fn end(&mut self) {
        self.locate();
        self.ir.end();
        if let Some(Construct::Loop { counted_up, .. }) = self.open.pop() {
            counted_up.into_iter().for_each(|counter| _ = self.count(counter, 1));
            self.ir.end();
            self.ir.end();
        }
    }

    /// Leaves the innermost loop, and `outer` more around it.
    #[track_caller]
    pub fn break_loop(&mut self, outer: usize) {
        self.locate();
        if let Some((exit, _)) = self.enclosing_loop(outer) {
            self.ir.jump(exit);
        }
    }

    /// Goes on to the next iteration of the innermost loop, or of the one `outer` levels around it.
    #[track_caller]
    pub fn continue_loop(&mut self, outer: usize) {
        self.locate();
        if let Some((_, next)) = self.enclosing_loop(outer) {
            self.ir.jump(next);
        }
    }

    /// Ends the kernel, with a value if it has a result.
    #[track_caller]
    pub fn ret(&mut self, value: Option<Value>) {
        self.locate();
        let result = self.ir.signature().result;
        let id = value.map(|value| self.expect(value, result.unwrap_or(value.prim), "the result"));
        self.ir.ret(id);
    }

    #[track_caller]
    fn begin_counted(&mut self, start: Value, end: Value, is_reversed: bool) -> Value {
        self.locate();
        let [start, end] = [start, end].map(|bound| self.expect(bound, Prim::I32, "a loop's bound"));
        let exit = self.ir.begin_block();
        let counter = self.ir.declare(if is_reversed { end } else { start });
        self.ir.begin_loop();
        let current = self.ir.get(counter);
        let goes_on = self.ir.pure(Op::Lt, Type::BOOL, &if is_reversed { [start, current] } else { [current, end] });
        self.ir.jump_unless(goes_on, exit);
        // Counting down before the body never passes `start`, which may be the least `i32`.
        let index = if is_reversed { self.count(counter, -1) } else { current };
        self.begin_body(exit, (!is_reversed).then_some(counter));
        self.value(index, Prim::I32)
    }

    fn begin_body(&mut self, exit: Label, counted_up: Option<adlc_ir::Var>) {
        let next = self.ir.begin_block();
        self.open.push(Construct::Loop { exit, next, counted_up });
    }

    fn count(&mut self, counter: adlc_ir::Var, step: i64) -> adlc_ir::Value {
        let (current, step) = (self.ir.get(counter), self.ir.int(Type::I32, step));
        let next = self.ir.binary(Op::Add, current, step);
        self.ir.set(counter, next);
        next
    }

    fn enclosing_loop(&mut self, outer: usize) -> Option<(Label, Label)> {
        let mut loops = self.open.iter().rev().take(adlc_ir::MAX_NESTING).filter_map(|construct| match *construct {
            Construct::Loop { exit, next, .. } => Some((exit, next)),
            Construct::If => None,
        });
        let labels = loops.nth(outer);
        if labels.is_none() {
            self.fail("there is no such loop to break or continue".into());
        }
        labels
    }
}
