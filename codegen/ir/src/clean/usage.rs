//! Which values are used, and what each loop changes.

use smallvec::SmallVec;

use super::facts::Classes;
use crate::{FaultKind, Function, Label, Op, Region, Stmt, Value};

pub(super) struct Usage {
    values: Vec<ValueUsage>,
    labels: Vec<LabelUsage>,
    /// Whether some load or parameter is needless, or some loop never repeats.
    pub has_waste: bool,
}

#[derive(Clone, Copy, Default)]
struct ValueUsage {
    uses: u32,
    /// For a parameter: its place among its label's.
    slot: u32,
    /// For a loop's parameter: whether some jump changes it.
    varies: bool,
}

#[derive(Clone, Copy, Default)]
struct LabelUsage {
    is_loop: bool,
    is_jumped_to: bool,
    stored: Classes,
}

/// The values passed to one label by each of its jumps, and first by a loop's entry.
type Incoming<'f> = SmallVec<&'f [Value], 2>;

struct Survey<'f> {
    f: &'f Function,
    usage: Usage,
    incoming: Vec<Incoming<'f>>,
    /// The loads and parameters, each of which is waste unless used.
    optional: Vec<Value>,
    newly_used: Vec<Value>,
}

impl Usage {
    pub fn of(f: &Function) -> Usage {
        let values = vec![ValueUsage::default(); f.value_count()];
        let labels = vec![LabelUsage::default(); f.label_count()];
        let mut survey = Survey {
            f,
            usage: Usage { values, labels, has_waste: false },
            incoming: vec![Incoming::new(); f.label_count()],
            optional: Vec::with_capacity(32),
            newly_used: Vec::with_capacity(64),
        };
        survey.region(f.body);
        survey.propagate();
        let mut usage = survey.usage;
        usage.has_waste |= survey.optional.iter().any(|&value| usage.uses(value) == 0);
        usage
    }

    /// The number of uses by statements and by values that are themselves used.
    pub fn uses(&self, value: Value) -> u32 {
        self.values[value.index()].uses
    }

    pub fn varies(&self, loop_param: Value) -> bool {
        self.values[loop_param.index()].varies
    }

    /// Labels made since the survey are blocks.
    pub fn is_loop(&self, label: Label) -> bool {
        self.labels.get(label.index()).is_some_and(|label| label.is_loop)
    }

    pub fn repeats(&self, loop_label: Label) -> bool {
        self.labels[loop_label.index()].is_jumped_to
    }

    pub fn stored_in(&self, loop_label: Label) -> Classes {
        self.labels[loop_label.index()].stored
    }

    fn add_use(&mut self, value: Value, newly_used: &mut Vec<Value>) {
        let uses = &mut self.values[value.index()].uses;
        *uses += 1;
        if *uses == 1 {
            newly_used.push(value);
        }
    }
}

impl<'f> Survey<'f> {
    /// Returns the alias classes that the region stores to.
    fn region(&mut self, region: Region) -> Classes {
        let f = self.f;
        let mut stored = Classes::default();
        for stmt in &f[region] {
            match *stmt {
                Stmt::Eval(value) if !f[value].op.writes() => self.optional.push(value),
                Stmt::Eval(store) => {
                    stored |= Classes::of(f[store].imm);
                    self.add_use(store);
                }
                Stmt::Check { ok, fault } => {
                    self.add_use(ok);
                    if let FaultKind::OutOfBounds { array, index } = f[fault].kind {
                        self.add_use(array);
                        self.add_use(index);
                    }
                }
                Stmt::If { cond, then, otherwise } => {
                    self.add_use(cond);
                    stored |= self.region(then);
                    stored |= self.region(otherwise);
                }
                Stmt::Block { label, body } => stored |= self.labelled(label, body),
                Stmt::Loop { label, ref inits, body } => {
                    self.usage.labels[label.index()].is_loop = true;
                    self.incoming[label.index()].push(inits);
                    stored |= self.labelled(label, body);
                    self.find_varying(label, inits);
                }
                Stmt::Jump { label, ref args } => {
                    self.usage.labels[label.index()].is_jumped_to = true;
                    self.incoming[label.index()].push(args);
                }
                Stmt::Return(value) => value.into_iter().for_each(|value| self.add_use(value)),
            }
        }
        stored
    }

    fn labelled(&mut self, label: Label, body: Region) -> Classes {
        for (slot, &param) in self.f[label].params.iter().enumerate() {
            self.usage.values[param.index()].slot = slot as u32;
            self.optional.push(param);
        }
        let stored = self.region(body);
        self.usage.labels[label.index()].stored = stored;
        stored
    }

    fn find_varying(&mut self, label: Label, inits: &[Value]) {
        self.usage.has_waste |= !self.usage.repeats(label);
        for (slot, &param) in self.f[label].params.iter().enumerate() {
            let varies =
                self.incoming[label.index()].iter().any(|args| args[slot] != param && args[slot] != inits[slot]);
            self.usage.values[param.index()].varies = varies;
            self.usage.has_waste |= !varies;
        }
    }

    fn add_use(&mut self, value: Value) {
        self.usage.add_use(value, &mut self.newly_used);
    }

    fn propagate(&mut self) {
        while let Some(value) = self.newly_used.pop() {
            let node = &self.f[value];
            node.args().iter().for_each(|&arg| self.add_use(arg));
            if node.op == Op::Param {
                let slot = self.usage.values[value.index()].slot as usize;
                for args in &self.incoming[node.imm as usize] {
                    self.usage.add_use(args[slot], &mut self.newly_used);
                }
            }
        }
    }
}
