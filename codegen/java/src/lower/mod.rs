//! From typed bodies to one IR function, with every call inlined.

mod expression;
mod statement;

use crate::program::CheckedMethod;
use crate::typed::{Body, Callee, ExprId, Local, StmtKind, Ty};
use crate::{Diagnostic, library, limits};
use adlc_ir::{Array, Builder, Function, Label, Pos, Prim, Type, Value, Var};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

type Lowered<T> = Result<T, Box<Diagnostic>>;

/// What an expression gives.
#[derive(Clone, Copy)]
enum Operand {
    Nothing,
    Scalar(Value),
    Array(Array),
}

/// Where a variable's value is.
#[derive(Clone, Copy)]
enum Slot {
    Undeclared,
    /// It is never assigned after its declaration.
    Fixed(Operand),
    Scalar(Var),
    Array {
        base: Var,
        length: Var,
        prim: Prim,
    },
}

/// What the inlined copies of methods share.
struct Lowering<'p> {
    b: Builder,
    methods: &'p [CheckedMethod],
    /// The method being compiled, then the calls being inlined.
    calls: Vec<Callee>,
    tables: FxHashMap<(*const i64, Prim), Array>,
    size: u32,
}

/// One copy of a method.
struct Frame<'p, 'l> {
    shared: &'l mut Lowering<'p>,
    body: &'p Body,
    slots: Vec<Slot>,
    exits: Vec<Option<Label>>,
    /// Where an inlined copy leaves its result, and where it then goes.
    returns_to: Option<(Slot, Label)>,
    /// The call that stands for all of a library method's positions.
    fixed_pos: Option<Pos>,
}

pub(crate) fn function(methods: &[CheckedMethod], index: usize) -> Result<Function, Diagnostic> {
    let method = &methods[index];
    let (body, signature) = (method.body.as_ref().map_err(Clone::clone)?, method.signature.clone());
    let Some(signature) = signature else {
        return Err(Diagnostic::new(method.pos, "it returns an array"));
    };
    let arrays: SmallVec<bool, 16> = signature.params.iter().map(|param| param.is_array).collect();
    let mut b = Builder::new(method.symbol(), signature);
    b.set_pos(method.pos);
    let argument =
        |(at, &is_array)| if is_array { Operand::Array(b.array(at)) } else { Operand::Scalar(b.argument(at)) };
    let args: SmallVec<Operand, 8> = arrays.iter().enumerate().map(argument).collect();
    let calls = vec![Callee::Own(index as u32)];
    let mut shared = Lowering { b, methods, calls, tables: FxHashMap::default(), size: body.size() };
    Frame::new(&mut shared, body, &args, None).statement(body.root()).map_err(|refusal| *refusal)?;
    shared.b.finish().map_err(|error| Diagnostic::new(error.pos, error.kind.to_string()))
}

fn refuse<T>(pos: Pos, message: String) -> Lowered<T> {
    Err(Box::new(Diagnostic::new(pos, message)))
}

impl<'p, 'l> Frame<'p, 'l> {
    fn new(shared: &'l mut Lowering<'p>, body: &'p Body, args: &[Operand], fixed_pos: Option<Pos>) -> Self {
        let (slots, exits) = (vec![Slot::Undeclared; body.locals.len()], vec![None; body.exits as usize]);
        let mut frame = Self { shared, body, slots, exits, returns_to: None, fixed_pos };
        (0..).zip(args).for_each(|(local, &arg)| frame.declare(Local(local), Some(arg)));
        frame
    }

    /// The builder, about to build what the source has at `pos`.
    fn at(&mut self, pos: Pos) -> &mut Builder {
        self.shared.b.set_pos(self.fixed_pos.unwrap_or(pos));
        &mut self.shared.b
    }

    fn declare(&mut self, local: Local, value: Option<Operand>) {
        let (at, data) = (local.0 as usize, self.body.locals[local.0 as usize]);
        if let (Some(value), false) = (value, data.is_assigned) {
            self.slots[at] = Slot::Fixed(value);
            return;
        }
        // A variable of a switch's cases is declared twice: before them all, and where the source has it.
        if matches!(self.slots[at], Slot::Undeclared) {
            self.slots[at] = self.new_slot(data.ty, value);
        } else if let Some(value) = value {
            self.set(self.slots[at], value);
        }
    }

    /// Without a value it starts as zero, which definite assignment keeps anyone from reading.
    fn new_slot(&mut self, ty: Ty, value: Option<Operand>) -> Slot {
        let b = &mut self.shared.b;
        let value = value.unwrap_or_else(|| match ty {
            Ty::Void => Operand::Nothing,
            Ty::Prim(prim) => Operand::Scalar(b.int(prim.value_type(), 0)),
            Ty::Array(prim) => Operand::Array(Array::new(b.int(Type::I64, 0), b.int(Type::I32, 0), prim)),
        });
        match value {
            Operand::Nothing => Slot::Fixed(value),
            Operand::Scalar(value) => Slot::Scalar(b.declare(value)),
            Operand::Array(Array { base, length, prim, .. }) => {
                Slot::Array { base: b.declare(base), length: b.declare(length), prim }
            }
        }
    }

    fn get(&mut self, slot: Slot) -> Operand {
        let b = &mut self.shared.b;
        match slot {
            Slot::Undeclared => Operand::Nothing,
            Slot::Fixed(value) => value,
            Slot::Scalar(var) => Operand::Scalar(b.get(var)),
            Slot::Array { base, length, prim } => Operand::Array(Array::new(b.get(base), b.get(length), prim)),
        }
    }

    fn set(&mut self, slot: Slot, value: Operand) {
        match (slot, value) {
            (Slot::Scalar(var), Operand::Scalar(value)) => self.shared.b.set(var, value),
            (Slot::Array { base, length, .. }, Operand::Array(array)) => {
                self.shared.b.set(base, array.base);
                self.shared.b.set(length, array.length);
            }
            _ => unreachable!("the checker matches each value to its variable"),
        }
    }

    fn call(&mut self, callee: Callee, args: &[ExprId], result: Ty, pos: Pos) -> Lowered<Operand> {
        let args = args.iter().map(|&arg| self.operand(arg)).collect::<Lowered<SmallVec<Operand, 8>>>()?;
        let (callee, pos) = match (callee, self.fixed_pos) {
            // The library's own file is the library.
            (Callee::Own(id), Some(outer)) => (Callee::Library(id), outer),
            _ => (callee, pos),
        };
        let body = self.callee_body(callee, pos)?;
        self.shared.calls.push(callee);
        let fixed_pos = matches!(callee, Callee::Library(_)).then_some(pos);
        let value = Frame::new(self.shared, body, &args, fixed_pos).inlined(result, pos)?;
        self.shared.calls.pop();
        Ok(value)
    }

    fn callee_body(&mut self, callee: Callee, pos: Pos) -> Lowered<&'p Body> {
        let body = match callee {
            Callee::Library(id) => &library::METHODS[id as usize].body,
            Callee::Own(id) => {
                let CheckedMethod { name, body, .. } = &self.shared.methods[id as usize];
                if self.shared.calls.contains(&callee) {
                    return refuse(pos, format!("this call of `{name}` is recursive"));
                }
                body.as_ref().or_else(|why| refuse(pos, format!("it calls `{name}`, which is skipped: at {why}")))?
            }
        };
        self.shared.size += body.size();
        if self.shared.size > limits::METHOD_SIZE {
            let limit = limits::METHOD_SIZE;
            return refuse(
                pos,
                format!("inlining makes it larger than the limit of {limit} expressions and statements"),
            );
        }
        if self.shared.calls.len() > limits::INLINING_DEPTH {
            return refuse(pos, format!("calls nest deeper than the limit of {}", limits::INLINING_DEPTH));
        }
        Ok(body)
    }

    fn inlined(&mut self, result: Ty, pos: Pos) -> Lowered<Operand> {
        let body = self.body;
        if let StmtKind::Block(list) = &body[body.root()].kind
            && let &[only] = body.block(list)
            && let StmtKind::Return(Some(value)) = body[only].kind
        {
            return self.operand(value);
        }
        let slot = self.new_slot(result, None);
        self.returns_to = Some((slot, self.at(pos).begin_block()));
        self.statement(body.root())?;
        self.at(pos).end();
        Ok(self.get(slot))
    }
}
