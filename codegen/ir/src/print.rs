//! A function as text. A pure node is shown once, before its first use; constants and arguments are shown in place.

use std::fmt::{self, Display, Formatter, Write};

use crate::{FaultKind, Function, Label, Op, Region, Stmt, Type, Value};

impl Display for Function {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        write!(out, "fn {}(", self.name)?;
        write_list(out, &self.signature.params, |out, param| {
            if param.is_array {
                write!(out, "{}: [{}]", param.name, param.prim)
            } else {
                write!(out, "{}: {}", param.name, param.prim)
            }
        })?;
        out.write_char(')')?;
        if let Some(result) = self.signature.result {
            write!(out, " -> {result}")?;
        }
        Printer { f: self, out, is_shown: vec![false; self.value_count()], depth: 0 }.braced(self.body)
    }
}

impl Function {
    /// A value as the printed function refers to it: a constant, an argument's name, or an id.
    pub fn display(&self, value: Value) -> impl Display {
        fmt::from_fn(move |out| {
            let node = &self[value];
            let name = || self.signature.params.get(node.imm as usize).map_or("?", |param| &param.name);
            match node.op {
                Op::Const => write_lane(out, node.ty, node.imm),
                Op::Argument => out.write_str(name()),
                Op::Length => write!(out, "{}.length", name()),
                _ => write!(out, "{value}"),
            }
        })
    }
}

fn write_lane(out: &mut Formatter<'_>, ty: Type, bits: i64) -> fmt::Result {
    match ty {
        Type::BOOL => write!(out, "{}", bits != 0),
        Type::F32 => write!(out, "{:?}", f32::from_bits(bits as u32)),
        Type::F64 => write!(out, "{:?}", f64::from_bits(bits as u64)),
        _ if ty.is_mask() => write!(out, "{bits:#b}"),
        _ => write!(out, "{bits}"),
    }
}

fn write_list<T>(
    out: &mut Formatter<'_>,
    items: &[T],
    write_item: impl Fn(&mut Formatter<'_>, &T) -> fmt::Result,
) -> fmt::Result {
    items.iter().enumerate().try_for_each(|(index, item)| {
        out.write_str(if index == 0 { "" } else { ", " })?;
        write_item(out, item)
    })
}

struct Printer<'a, 'w> {
    f: &'a Function,
    out: &'a mut Formatter<'w>,
    is_shown: Vec<bool>,
    depth: usize,
}

impl Printer<'_, '_> {
    fn new_line(&mut self) -> fmt::Result {
        write!(self.out, "\n{:1$}", "", self.depth * 2)
    }

    fn braced(&mut self, region: Region) -> fmt::Result {
        self.out.write_str(" {")?;
        self.depth += 1;
        self.f[region].iter().try_for_each(|stmt| self.stmt(stmt))?;
        self.depth -= 1;
        self.new_line()?;
        self.out.write_char('}')
    }

    fn stmt(&mut self, stmt: &Stmt) -> fmt::Result {
        let f = self.f;
        match *stmt {
            Stmt::Eval(value) if f[value].op.is_pinned() => self.show_all(f[value].args())?,
            _ => self.show_all(stmt.operands())?,
        }
        self.new_line()?;
        match *stmt {
            Stmt::Eval(value) if f[value].op.is_pinned() => self.node(value),
            Stmt::Eval(value) => write!(self.out, "eval {}", f.display(value)),
            Stmt::Check { ok, fault } => {
                write!(self.out, "check {} else ", f.display(ok))?;
                match f[fault].kind {
                    FaultKind::OutOfBounds { array, index } => {
                        write!(self.out, "{}[{}]", f.display(array), f.display(index))
                    }
                    FaultKind::DivideByZero => self.out.write_str("division by zero"),
                }
            }
            Stmt::If { cond, then, otherwise } => {
                write!(self.out, "if {}", f.display(cond))?;
                self.braced(then)?;
                if f[otherwise].is_empty() {
                    return Ok(());
                }
                self.out.write_str(" else")?;
                self.braced(otherwise)
            }
            Stmt::Block { label, body } => self.labelled("block", label, &[], body),
            Stmt::Loop { label, ref inits, body } => self.labelled("loop", label, inits, body),
            Stmt::Jump { label, ref args } => {
                write!(self.out, "jump {label}(")?;
                self.values(args)?;
                self.out.write_char(')')
            }
            Stmt::Return(Some(value)) => write!(self.out, "return {}", f.display(value)),
            Stmt::Return(None) => self.out.write_str("return"),
        }
    }

    fn labelled(&mut self, keyword: &str, label: Label, inits: &[Value], body: Region) -> fmt::Result {
        let f = self.f;
        write!(self.out, "{}{keyword} {label}(", if f[label].cold { "cold " } else { "" })?;
        let params: Vec<_> = f[label].params.iter().enumerate().collect();
        write_list(self.out, &params, |out, &(slot, &param)| {
            write!(out, "{param}: {}", f.ty(param))?;
            inits.get(slot).map_or(Ok(()), |&init| write!(out, " = {}", f.display(init)))
        })?;
        self.out.write_char(')')?;
        self.braced(body)
    }

    fn values(&mut self, values: &[Value]) -> fmt::Result {
        write_list(self.out, values, |out, &value| self.f.display(value).fmt(out))
    }

    fn needs_line(&self, value: Value) -> bool {
        let node = &self.f[value];
        node.is_pure() && !matches!(node.op, Op::Const | Op::Argument | Op::Length) && !self.is_shown[value.index()]
    }

    /// Shows the pure nodes behind some values, operands first.
    fn show_all(&mut self, values: &[Value]) -> fmt::Result {
        let mut waiting: Vec<Value> = values.iter().rev().copied().collect();
        while let Some(&value) = waiting.last() {
            if !self.needs_line(value) {
                waiting.pop();
            } else if let Some(&arg) = self.f[value].args().iter().find(|&&arg| self.needs_line(arg)) {
                waiting.push(arg);
            } else {
                self.is_shown[value.index()] = true;
                self.new_line()?;
                self.node(value)?;
            }
        }
        Ok(())
    }

    fn node(&mut self, value: Value) -> fmt::Result {
        let node = &self.f[value];
        if node.ty != Type::VOID {
            write!(self.out, "{value}: {} = ", node.ty)?;
        }
        write!(self.out, "{} ", node.op)?;
        match self.f.as_lanes(value) {
            Some(lanes) if node.op == Op::Literal => {
                write_list(self.out, &lanes, |out, &lane| write_lane(out, node.ty.lane(), lane))
            }
            _ if node.op == Op::Data => write!(self.out, "of {} bytes", self.f.bytes(value).len()),
            _ => self.values(node.args()),
        }
    }
}
