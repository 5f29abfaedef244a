//! A loop body without control flow: a list of steps, each with the condition under which it runs.
//!
//! A step's condition takes for granted that no earlier step has left the loop.

use adlc_ir::{Fault, Pos, Stmt, Type, Value};

#[derive(Clone, Default)]
pub struct Body {
    pub pos: Pos,
    /// The loop's parameters, in the order of its label.
    pub variables: Vec<Variable>,
    pub steps: Vec<Step>,
    pub inner_loops: Vec<InnerLoop>,
    /// The most iterations of any inner loop that was unrolled into the steps.
    pub unrolled_trips: u32,
    /// Whether a load was taken to be unchanged by a store that may overlap it.
    pub assumes_no_overlap: bool,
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
    },
    /// A jump or a return.
    Exit(Stmt),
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

/// A loop in the body that only loads, and whose one exit is its first statement.
#[derive(Clone)]
pub struct InnerLoop {
    pub variables: Vec<Variable>,
    /// What stands for each variable after the loop.
    pub results: Vec<Value>,
    /// The condition on which it goes on.
    pub goes_on: Value,
}

impl Body {
    /// The steps of an iteration that does not leave the loop, with their positions among all steps.
    pub fn staying(&self) -> impl Iterator<Item = (usize, &Step)> {
        self.steps.iter().enumerate().filter(|(_, step)| !step.leaving)
    }

    pub fn stores(&self) -> impl Iterator<Item = &Access> {
        self.staying()
            .filter_map(|(_, step)| if let Action::Store(access) = &step.action { Some(access) } else { None })
    }
}
