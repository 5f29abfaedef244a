//! If-conversion: turns a loop's statements into a [`Body`].

mod inner;

use adlc_ir::{FaultId, Function, Label, Op, Region, Stmt, Value, Values};

use self::inner::Cell;
use super::body::{Access, Action, Body, Step, Variable};
use super::clamp::as_clamp;
use super::logic::{both, first_match, implies};
use super::nodes::{Nodes, Rewriter, deep, map_fault};
use super::remark::Reason;

/// Several analyses compare steps in pairs, so larger bodies are left as they are.
const MOST_STATEMENTS: u32 = 2048;
/// Each load of an element chooses among all the conditional stores to it so far.
const MOST_OVERWRITES: usize = 64;

/// A jump to a label inside the loop that has not been reached yet.
struct Pending {
    label: Label,
    /// Relative to the start of the statements being walked.
    when: Value,
    args: Values,
}

struct Flattener<'a> {
    f: &'a mut Function,
    body: Body,
    rewriter: Rewriter,
    pending: Vec<Pending>,
    /// The conditions of the jumps to the label whose scope has just ended.
    arrivals: Values,
    open_labels: Vec<Label>,
    inner: Option<usize>,
    leaving: bool,
    mode: Mode,
    cell: Option<Cell>,
    /// Whether the inner loop being walked may store to more than its cell.
    stores_columns: bool,
    statements: u32,
}

#[derive(Clone, Copy)]
pub struct Mode {
    /// Whether an element keeps its known value even past stores to other arrays.
    pub across_stores: bool,
    pub inner_loops: InnerLoops,
    /// A condition that the caller will show to be false.
    pub excluded: Option<Value>,
}

/// How the inner loops are taken to run in different iterations of the outer one.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum InnerLoops {
    InStep,
    Diverging,
    /// They mostly end at once, and vector code bails where one does not.
    Brief,
}

pub fn flatten(f: &mut Function, label: Label, inits: &[Value], region: Region, mode: Mode) -> Result<Body, Reason> {
    let mut flattener = Flattener {
        body: Body { pos: f[label].pos, ..Body::default() },
        f,
        rewriter: Rewriter::new(),
        pending: Vec::new(),
        arrivals: Values::new(),
        open_labels: Vec::new(),
        inner: None,
        leaving: false,
        mode,
        cell: None,
        stores_columns: false,
        statements: 0,
    };
    mode.excluded.into_iter().for_each(|cond| flattener.rewriter.assume_false(flattener.f, cond));
    let stmts = flattener.f[region].clone();
    flattener.body.variables = flattener.iteration(label, &flattener.f[label].params.clone(), inits, &stmts)?;
    Ok(flattener.body)
}

impl Flattener<'_> {
    /// Walks one iteration of the loop `label`, with `currents` for its parameters.
    fn iteration(
        &mut self,
        label: Label,
        currents: &[Value],
        inits: &[Value],
        stmts: &[Stmt],
    ) -> Result<Vec<Variable>, Reason> {
        self.bind_params(label, currents);
        let always = self.f.bool(true);
        let nexts = self.labelled(label, stmts, always)?.ok_or(Reason::NothingToDo)?;
        Ok(currents
            .iter()
            .zip(inits)
            .zip(nexts)
            .map(|((&current, &init), next)| Variable { current, init, next })
            .collect())
    }

    /// Walks the scope of `label`, and merges the arguments of the jumps to it.
    fn labelled(&mut self, label: Label, stmts: &[Stmt], when: Value) -> Result<Option<Values>, Reason> {
        let first = self.pending.len();
        self.open_labels.push(label);
        let walked = self.walk(stmts, when);
        self.open_labels.pop();
        walked?;
        let jumps: Vec<Pending> = self.pending.extract_if(first.., |jump| jump.label == label).collect();
        self.arrivals = jumps.iter().map(|jump| jump.when).collect();
        let merged =
            |at: usize| first_match(self.f, &jumps.iter().map(|jump| (jump.when, jump.args[at])).collect::<Vec<_>>());
        Ok(jumps.first().map(|first| (0..first.args.len()).map(merged).collect()))
    }

    fn arrives(&mut self) -> Value {
        self.arrivals.iter().fold(self.f.bool(false), |any, &when| self.f.binary(Op::Or, any, when))
    }

    fn walk(&mut self, stmts: &[Stmt], entered: Value) -> Result<(), Reason> {
        let mut alive = self.f.bool(true);
        for (at, stmt) in stmts.iter().enumerate() {
            let when = both(self.f, entered, alive);
            let first = self.pending.len();
            let goes_on = deep(|| self.statement(stmt, &stmts[at + 1..], when))?;
            let reached = alive;
            for jump in &mut self.pending[first..] {
                let stays = self.f.unary(Op::Not, jump.when);
                alive = self.f.binary(Op::And, alive, stays);
                jump.when = both(self.f, reached, jump.when);
            }
            // The jumps to a block's end say more briefly what is left than a greater number that pass it by.
            if let &Stmt::Block { body, .. } = stmt
                && self.arrivals.len() <= self.pending.len() - first
                && !self.f.falls_through(body)
            {
                let any = self.arrives();
                alive = both(self.f, reached, any);
            }
            if !goes_on || self.f.as_int(alive) == Some(0) {
                break;
            }
        }
        Ok(())
    }

    /// Returns whether `rest`, the statements after this one, are still to be walked.
    fn statement(&mut self, stmt: &Stmt, rest: &[Stmt], when: Value) -> Result<bool, Reason> {
        self.statements += 1;
        if self.statements > MOST_STATEMENTS {
            return Err(Reason::TooLarge);
        }
        match stmt {
            &Stmt::Eval(value) => self.access(value, when)?,
            &Stmt::Check { ok, fault } => self.check(ok, fault, when),
            &Stmt::If { cond, then, otherwise } => return self.branch(cond, [then, otherwise], rest, when),
            &Stmt::Block { label, body } => {
                let args = self.labelled(label, &self.f[body].clone(), when)?;
                self.bind_params(label, args.as_deref().unwrap_or_default());
                return Ok(args.is_some() || self.f.falls_through(body));
            }
            Stmt::Loop { label, inits, body } => self.inner_loop(*label, inits, &self.f[*body].clone(), when)?,
            Stmt::Jump { label, args } if self.open_labels.contains(label) => self.jump(*label, args),
            Stmt::Jump { .. } | Stmt::Return(_) if self.inner.is_some() => return Err(Reason::InnerLoop),
            Stmt::Jump { .. } | Stmt::Return(_) => {
                let action = Action::Exit(Some(self.rewriter.rewrite_exit(self.f, stmt)));
                self.body.steps.push(Step { action, when, leaving: false, inner: None });
            }
        }
        Ok(true)
    }

    fn rewrite(&mut self, value: Value) -> Value {
        self.rewriter
            .rewrite_with(self.f, value, &mut |f, _, made| as_clamp(f, made, f.ty(made).bits()).unwrap_or(made))
    }

    fn check(&mut self, ok: Value, written: FaultId, when: Value) {
        let (ok, fault) = (self.rewrite(ok), map_fault(self.f[written], |value| self.rewrite(value)));
        self.push(Action::Check { ok, fault, written }, when);
    }

    fn jump(&mut self, label: Label, args: &[Value]) {
        let args = args.iter().map(|&arg| self.rewrite(arg)).collect();
        self.pending.push(Pending { label, when: self.f.bool(true), args });
    }

    fn push(&mut self, action: Action, when: Value) {
        self.body.steps.push(Step { action, when, leaving: self.leaving, inner: self.inner });
    }

    fn bind_params(&mut self, label: Label, values: &[Value]) {
        self.f[label].params.iter().zip(values).for_each(|(&param, &value)| self.rewriter.bind(param, value));
    }

    fn branch(&mut self, cond: Value, arms: [Region; 2], rest: &[Stmt], when: Value) -> Result<bool, Reason> {
        let cond = self.rewrite(cond);
        let conds = [cond, self.f.unary(Op::Not, cond)];
        let falls = arms.map(|arm| self.f.falls_through(arm));
        let stmts = arms.map(|arm| self.f[arm].clone());
        for (this, other) in [(0, 1), (1, 0)] {
            let absorbs_rest = stmts[this].is_empty() && !falls[other];
            let path = if absorbs_rest { rest } else { &stmts[this] };
            if self.f.as_int(conds[this]) != Some(0) {
                if !self.always_leaves(path) {
                    continue;
                }
                let leaves = self.f.binary(Op::And, when, conds[this]);
                let was_leaving = std::mem::replace(&mut self.leaving, true);
                let walked = self.walk(path, leaves);
                self.leaving = was_leaving;
                walked?;
            }
            // What remains needs no condition: the other path has left the loop.
            self.walk(&stmts[other], when)?;
            return Ok(falls[other]);
        }
        for (arm, cond) in stmts.iter().zip(conds) {
            let first = self.pending.len();
            let entered = both(self.f, when, cond);
            self.walk(arm, entered)?;
            for jump in &mut self.pending[first..] {
                jump.when = both(self.f, cond, jump.when);
            }
        }
        Ok(true)
    }

    /// Whether every path through `stmts` ends outside the loop.
    fn always_leaves(&self, stmts: &[Stmt]) -> bool {
        let stays = |stmt: &Stmt| matches!(stmt, Stmt::Jump { label, .. } if self.open_labels.contains(label));
        if !stmts.last().is_some_and(|last| matches!(last, Stmt::Jump { .. } | Stmt::Return(_)) && !stays(last)) {
            return false;
        }
        let mut leaves = true;
        for stmt in stmts {
            stmt.regions().for_each(|region| self.f.walk(region, &mut |nested| leaves &= !stays(nested)));
        }
        leaves
    }

    fn source_access(&mut self, value: Value) -> Result<Access, Reason> {
        let node = self.f[value];
        let address = self.f[node.args[0]];
        if address.op != Op::Element || !matches!(node.op, Op::Load | Op::Store) {
            return Err(Reason::NothingToDo);
        }
        let [array, index] = [0, 1].map(|slot| self.rewrite(address.args[slot]));
        let ty = if node.op == Op::Load { node.ty } else { self.f.ty(node.args[1]) };
        Ok(Access { array, index, value, ty, alias_class: node.imm, pos: self.f.pos(value) })
    }

    fn access(&mut self, value: Value, when: Value) -> Result<(), Reason> {
        let (node, access) = (self.f[value], self.source_access(value)?);
        let cell = self.cell.filter(|cell| cell.element.same_element(&access));
        if cell.is_some() && self.inner.is_some_and(|inner| self.body.inner_loops[inner].level > 0) {
            return Err(Reason::InnerLoop);
        }
        if node.op == Op::Load {
            let loaded = cell.map_or_else(|| self.load(access, when), |cell| Ok(cell.value))?;
            self.rewriter.bind(value, loaded);
            return Ok(());
        }
        let stored = self.rewrite(node.args[1]);
        match cell {
            Some(cell) => self.cell = Some(Cell { value: self.f.choose(when, stored, cell.value), ..cell }),
            None if self.inner.is_none() || self.stores_columns => {
                self.push(Action::Store(Access { value: stored, ..access }), when)
            }
            None => return Err(Reason::InnerLoop),
        }
        Ok(())
    }

    /// The value of an element, from what this iteration has already loaded or stored there where that is known.
    fn load(&mut self, mut access: Access, when: Value) -> Result<Value, Reason> {
        let mut overwrites: Vec<(Value, Value)> = Vec::new();
        let (mut known, mut reloaded, mut crossed) = (None, false, false);
        // A step of an inner loop that has ended is of no use.
        let visible =
            |step: &&Step| !step.leaving && !self.leaving && (step.inner == self.inner || step.inner.is_none());
        for step in self.body.steps.iter().rev().filter(visible) {
            match &step.action {
                Action::Store(store) if store.same_element(&access) => {
                    self.body.for_vectors_only |= crossed;
                    if implies(self.f, when, step.when) {
                        (known, reloaded) = (Some(store.value), false);
                        break;
                    }
                    overwrites.push((step.when, store.value));
                }
                Action::Store(store) if store.alias_class == access.alias_class && !self.mode.across_stores => break,
                Action::Store(store) => crossed |= store.alias_class == access.alias_class,
                // Vectors load before they store, so even stores before this load still have to be applied.
                Action::Load(load)
                    if known.is_none() && load.same_element(&access) && implies(self.f, when, step.when) =>
                {
                    self.body.for_vectors_only |= crossed;
                    (known, reloaded) = (Some(load.value), crossed);
                }
                _ => {}
            }
        }
        (overwrites.len() <= MOST_OVERWRITES).ok_or(Reason::TooLarge)?;
        self.f.set_pos(access.pos);
        access.value = known.unwrap_or_else(|| load_element(self.f, &access));
        // A repeated load stays a step, so that the overlap guards cover the stores that it has crossed.
        if known.is_none() || reloaded {
            self.push(Action::Load(access), when);
        }
        Ok(overwrites.iter().rev().fold(access.value, |older, &(when, stored)| self.f.choose(when, stored, older)))
    }
}

/// The condition and the jump or return of an exit that is the first of `stmts`, and the statements after it.
pub fn first_exit<'a>(f: &Function, stmts: &'a [Stmt]) -> Option<(Value, Stmt, &'a [Stmt])> {
    let (&Stmt::If { cond, then, otherwise }, rest) = stmts.split_first()? else { return None };
    let ([exit @ (Stmt::Jump { .. } | Stmt::Return(_))], []) = (&f[then][..], &f[otherwise][..]) else { return None };
    Some((cond, exit.clone(), rest))
}

/// The address of the element that `access` goes to.
pub fn element(f: &mut Function, access: &Access) -> Value {
    let size = access.ty.bytes().ilog2().into();
    f.make(adlc_ir::Node::new(Op::Element, adlc_ir::Type::I64, &[access.array, access.index], size))
}

/// A new load of the element that an access names.
pub fn load_element(f: &mut Function, access: &Access) -> Value {
    let address = element(f, access);
    f.pinned(Op::Load, access.ty, &[address], access.alias_class)
}
