//! A loop body without control flow: a list of steps, each with the condition under which it runs.
//!
//! A step's condition takes for granted that no earlier step has left the loop.

use adlc_ir::{Fault, FaultId, Function, Pos, Stmt, Type, Value, Values};

use super::nodes::{Rewriter, map_fault};

pub const MOST_INNER_LEVELS: usize = 2;

#[derive(Clone, Default)]
pub struct Body {
    pub pos: Pos,
    /// The loop's parameters, in the order of its label.
    pub variables: Vec<Variable>,
    pub steps: Vec<Step>,
    pub inner_loops: Vec<InnerLoop>,
    /// The most iterations of any inner loop that was unrolled into the steps.
    pub unrolled_trips: u32,
    /// How many first iterations the steps do not hold for.
    pub leading: u32,
    /// Whether the steps rest on what only vector code tests, such as a load being unchanged by a store.
    pub for_vectors_only: bool,
}

/// A value that each iteration hands to the next.
#[derive(Clone, Copy)]
pub struct Variable {
    /// Its value as an iteration starts.
    pub current: Value,
    pub init: Value,
    pub next: Value,
}

#[derive(Clone)]
pub struct Step {
    pub action: Action,
    pub when: Value,
    /// Whether the step lies on a path that always ends by leaving the loop.
    pub leaving: bool,
    /// The inner loop that repeats the step.
    pub inner: Option<usize>,
}

#[derive(Clone)]
pub enum Action {
    Load(Access),
    Store(Access),
    Check {
        ok: Value,
        fault: Fault,
        /// The fault of the statement that it comes from.
        written: FaultId,
    },
    /// A jump or a return. Without one, vector code leaves the iteration to the loop as written.
    Exit(Option<Stmt>),
    /// Marks the start of the step's inner loop.
    Enter,
    Leave,
}

#[derive(Clone, Copy)]
pub struct Access {
    pub array: Value,
    pub index: Value,
    /// The value loaded or stored.
    pub value: Value,
    pub ty: Type,
    pub alias_class: i64,
    pub pos: Pos,
}

impl Access {
    pub fn same_element(&self, other: &Access) -> bool {
        self.array == other.array && self.index == other.index
    }
}

/// A loop in the body. It stores nothing, or only down columns.
#[derive(Clone)]
pub struct InnerLoop {
    pub variables: Vec<Variable>,
    /// What stands for each variable, or each outcome, after the loop.
    pub results: Vec<Value>,
    /// The condition on which it goes on.
    pub goes_on: Value,
    pub parent: Option<usize>,
    /// How many inner loops lie around it.
    pub level: usize,
    /// Without this, its one exit is its first statement, and every iteration of the outer loop repeats it as often.
    pub divergence: Option<Divergence>,
}

/// How the iterations of the outer loop each leave an inner loop in their own time.
#[derive(Clone)]
pub struct Divergence {
    pub entered: Value,
    /// The value of each result if the current iteration is the last.
    pub outcomes: Values,
}

impl InnerLoop {
    /// The values that its results are made from.
    pub fn inputs(&self) -> impl Iterator<Item = Value> {
        let divergent = self.divergence.iter().flat_map(|it| it.outcomes.iter().copied().chain([it.entered]));
        self.variables.iter().flat_map(|variable| [variable.init, variable.next]).chain(divergent).chain([self.goes_on])
    }
}

impl Body {
    /// The steps of an iteration that does not leave the loop, with their positions among all steps.
    pub fn staying(&self) -> impl Iterator<Item = (usize, &Step)> {
        self.steps.iter().enumerate().filter(|(_, step)| !step.leaving)
    }

    /// The inner loop `innermost` and those around it.
    pub fn enclosing(&self, innermost: Option<usize>) -> impl Iterator<Item = usize> {
        std::iter::successors(innermost, |&inner| self.inner_loops[inner].parent)
    }

    /// Substitutes values in a body that has no inner loops. Loaded values stay as they are.
    pub fn rewrite(&mut self, f: &mut Function, rewriter: &mut Rewriter) {
        self.variables.iter_mut().for_each(|variable| variable.next = rewriter.rewrite(f, variable.next));
        for step in &mut self.steps {
            step.when = rewriter.rewrite(f, step.when);
            match &mut step.action {
                Action::Load(load) => {
                    [load.array, load.index] = [load.array, load.index].map(|value| rewriter.rewrite(f, value))
                }
                Action::Store(store) => {
                    [store.array, store.index, store.value] =
                        [store.array, store.index, store.value].map(|value| rewriter.rewrite(f, value));
                }
                Action::Check { ok, fault, .. } => {
                    (*ok, *fault) = (rewriter.rewrite(f, *ok), map_fault(*fault, |value| rewriter.rewrite(f, value)))
                }
                Action::Exit(exit) => *exit = exit.as_ref().map(|exit| rewriter.rewrite_exit(f, exit)),
                Action::Enter | Action::Leave => {}
            }
        }
    }

    pub fn stores(&self) -> impl Iterator<Item = &Access> {
        self.staying()
            .filter_map(|(_, step)| if let Action::Store(access) = &step.action { Some(access) } else { None })
    }
}
