//! Checks a function's types, scopes and control flow.

mod types;

use std::ops::Range;

pub(crate) use types::check_types;

use crate::{FaultKind, Function, Label, Op, Region, Stmt, Type, Value};

/// The first broken rule that [`Function::verify`] finds.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("invalid IR in {function}: {message}")]
pub struct VerifyError {
    /// The function's name.
    pub function: String,
    /// What is wrong, in the ids that the printed function shows.
    pub message: String,
}

type Checked<T = ()> = Result<T, String>;

impl Function {
    /// Checks that every statement, and every node that one uses, is well formed, well typed and in scope.
    pub fn verify(&self) -> Result<(), VerifyError> {
        let mut verifier = Verifier {
            f: self,
            point: 0,
            scopes: vec![None; self.value_count()],
            uses: Vec::new(),
            labels: vec![LabelState::Unseen; self.label_count()],
            is_region_seen: vec![false; self.region_count()],
        };
        verifier.function().map_err(|message| VerifyError { function: self.name.clone(), message })
    }

    /// For each value, whether a statement uses it, directly or through other nodes.
    pub fn used_values(&self) -> Vec<bool> {
        let mut is_used = vec![false; self.value_count()];
        self.walk(self.body, &mut |stmt| {
            stmt.operands().iter().for_each(|value| is_used[value.index()] = true);
            if let Stmt::Check { fault, .. } = *stmt
                && let FaultKind::OutOfBounds { index, .. } = self[fault].kind
            {
                is_used[index.index()] = true;
            }
        });
        for index in (0..is_used.len()).rev() {
            if is_used[index] {
                self[Value::new(index)].args().iter().for_each(|arg| is_used[arg.index()] = true);
            }
        }
        is_used
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum LabelState {
    Unseen,
    Open { is_jumped_to: bool },
    Closed,
}

struct Verifier<'f> {
    f: &'f Function,
    /// Numbers the statements in program order.
    point: u32,
    /// The points at which each value may be used.
    scopes: Vec<Option<Range<u32>>>,
    uses: Vec<(Value, u32)>,
    labels: Vec<LabelState>,
    is_region_seen: Vec<bool>,
}

fn ensure(holds: bool, message: impl FnOnce() -> String) -> Checked {
    if holds { Ok(()) } else { Err(message()) }
}

impl Verifier<'_> {
    fn function(&mut self) -> Checked {
        ensure(!self.region(self.f.body)?, || "the body falls through".into())?;
        for (index, is_used) in self.f.used_values().into_iter().enumerate() {
            if is_used {
                let value = Value::new(index);
                self.node(value).map_err(|message| format!("{value}: {message}"))?;
            }
        }
        let is_in_scope = |&&(value, point): &&(Value, u32)| {
            self.scopes[value.index()].as_ref().is_some_and(|scope| scope.contains(&point))
        };
        match self.uses.iter().find(|used| !is_in_scope(used)) {
            Some(&(value, point)) => Err(self.out_of_scope(value, point)),
            None => Ok(()),
        }
    }

    /// Names the load or parameter that puts a value out of scope.
    fn out_of_scope(&self, used: Value, point: u32) -> String {
        let is_out = |value: &Value| !self.scopes[value.index()].as_ref().is_some_and(|scope| scope.contains(&point));
        let mut cause = used;
        while let Some(arg) = self.f[cause].args().iter().copied().find(is_out).filter(|_| self.f[cause].is_pure()) {
            cause = arg;
        }
        if cause == used {
            format!("{used} is used out of scope")
        } else {
            format!("{used} is used where {cause} is out of scope")
        }
    }

    fn node(&mut self, value: Value) -> Checked {
        let node = &self.f[value];
        check_types(self.f, node)?;
        for (slot, &arg) in node.args().iter().enumerate() {
            let is_constant = if node.op == Op::Shuffle && slot == 2 {
                self.f.is_constant(arg)
            } else {
                !node.op.is_const_operand(slot) || self.f[arg].op == Op::Const
            };
            ensure(is_constant, || format!("operand {slot} of {} is not constant", node.op))?;
        }
        if matches!(node.op, Op::Argument | Op::Length) {
            let param = self.f.signature.params.get(node.imm as usize);
            let fits = param.is_some_and(|param| match node.op {
                Op::Length => param.is_array,
                _ => node.ty == if param.is_array { Type::I64 } else { param.prim.memory_type() },
            });
            ensure(fits, || format!("{} {} does not match the signature", node.op, node.imm))?;
        }
        if node.is_pure() {
            self.scopes[value.index()] = node.args().iter().try_fold(0..u32::MAX, |scope, arg| {
                let other = self.scopes[arg.index()].as_ref()?;
                Some(scope.start.max(other.start)..scope.end.min(other.end))
            });
        }
        Ok(())
    }

    /// Returns whether the region can fall through.
    fn region(&mut self, region: Region) -> Checked<bool> {
        let f = self.f;
        let is_seen = std::mem::replace(&mut self.is_region_seen[region.index()], true);
        ensure(!is_seen || f[region].is_empty(), || format!("{region} is used twice"))?;
        let mut defined = Vec::new();
        let mut falls_through = true;
        for (index, stmt) in f[region].iter().enumerate() {
            let ends = matches!(stmt, Stmt::Jump { .. } | Stmt::Return(_));
            ensure(!ends || index + 1 == f[region].len(), || {
                format!("statements follow a jump or return in {region}")
            })?;
            falls_through &= self.stmt(stmt, &mut defined)?;
        }
        self.end_scope(&defined);
        Ok(falls_through)
    }

    fn stmt(&mut self, stmt: &Stmt, defined: &mut Vec<Value>) -> Checked<bool> {
        let f = self.f;
        self.point += 1;
        let used = match *stmt {
            Stmt::Eval(value) if f[value].op.is_pinned() => f[value].args(),
            _ => stmt.operands(),
        };
        self.uses.extend(used.iter().map(|&value| (value, self.point)));
        match *stmt {
            Stmt::Eval(value) if f[value].op.is_pinned() => self.define(&[value], defined)?,
            Stmt::Eval(_) => {}
            Stmt::Check { ok, fault } => {
                self.expect(ok, Type::BOOL)?;
                if let FaultKind::OutOfBounds { index, .. } = f[fault].kind {
                    self.expect(index, Type::I32)?;
                    self.uses.push((index, self.point));
                }
            }
            Stmt::If { cond, then, otherwise } => {
                self.expect(cond, Type::BOOL)?;
                return Ok(self.region(then)? | self.region(otherwise)?);
            }
            Stmt::Block { label, body } => {
                let (falls_through, is_left) = self.labelled(label, body)?;
                ensure(!falls_through || f[label].params.is_empty(), || {
                    format!("block {label} has parameters but falls through")
                })?;
                self.define(&f[label].params, defined)?;
                return Ok(falls_through || is_left);
            }
            Stmt::Loop { label, ref inits, body } => {
                self.arguments(label, inits)?;
                self.define(&f[label].params, &mut Vec::new())?;
                ensure(!self.labelled(label, body)?.0, || format!("loop {label} falls through"))?;
                self.end_scope(&f[label].params);
                return Ok(false);
            }
            Stmt::Jump { label, ref args } => {
                let LabelState::Open { is_jumped_to } = &mut self.labels[label.index()] else {
                    return Err(format!("a jump to {label} is outside it"));
                };
                *is_jumped_to = true;
                return self.arguments(label, args).map(|()| false);
            }
            Stmt::Return(value) => {
                let fits = value.map(|value| f.ty(value)) == f.signature.result.map(|prim| prim.memory_type());
                return ensure(fits, || "a return does not match the signature".into()).map(|()| false);
            }
        }
        Ok(true)
    }

    /// Returns whether the body falls through, and whether it jumps to its label.
    fn labelled(&mut self, label: Label, body: Region) -> Checked<(bool, bool)> {
        ensure(self.labels[label.index()] == LabelState::Unseen, || format!("{label} is placed twice"))?;
        self.labels[label.index()] = LabelState::Open { is_jumped_to: false };
        let falls_through = self.region(body)?;
        let state = std::mem::replace(&mut self.labels[label.index()], LabelState::Closed);
        Ok((falls_through, state == LabelState::Open { is_jumped_to: true }))
    }

    fn arguments(&self, label: Label, args: &[Value]) -> Checked {
        let params = &self.f[label].params;
        ensure(args.len() == params.len(), || format!("{label} takes {} values, not {}", params.len(), args.len()))?;
        args.iter().zip(params).try_for_each(|(&arg, &param)| self.expect(arg, self.f.ty(param)))
    }

    fn expect(&self, value: Value, ty: Type) -> Checked {
        ensure(self.f.ty(value) == ty, || format!("{value} is {}, where {ty} is expected", self.f.ty(value)))
    }

    fn define(&mut self, values: &[Value], defined: &mut Vec<Value>) -> Checked {
        defined.extend(values);
        values.iter().try_for_each(|value| {
            let earlier = self.scopes[value.index()].replace(self.point + 1..u32::MAX);
            ensure(earlier.is_none(), || format!("{value} is defined twice"))
        })
    }

    fn end_scope(&mut self, values: &[Value]) {
        for value in values {
            self.scopes[value.index()].iter_mut().for_each(|scope| scope.end = self.point + 1);
        }
    }
}
