//! Lays the model out as the runtime's tables.

use adlc_runtime::{self as runtime, ActionSpec, LimitError, OpId, OperandId, RegisterId, TableBuilder, TestSpec};
use rustc_hash::FxHashMap;

use crate::diagnostic::Diagnostic;
use crate::model::{
    Action, Argument, Description, Element, Form, Interface, Needs, Part, Predicate, Property, Rule, Test, Usage,
};
use crate::source::Sources;

/// A description's tables, and the Rust that they refer to by number.
pub(crate) struct Layout<'d> {
    pub builder: TableBuilder<'d>,
    pub predicates: Vec<&'d Predicate>,
    /// The members of a family share a predicate unless it names a column.
    numbers: FxHashMap<&'d Predicate, u32>,
}

impl<'d> Layout<'d> {
    /// Operands and rules keep their numbers.
    pub fn new(description: &'d Description, sources: &'d Sources) -> Result<Self, Box<Diagnostic>> {
        let mut layout =
            Self { builder: declarations(description), predicates: Vec::new(), numbers: FxHashMap::default() };
        let exceeded =
            |span| move |error: LimitError| Box::new(Diagnostic::error("limit-exceeded", span, error.to_string()));
        for operand in &description.operands {
            let ty = runtime::TypeId(operand.ty.map_or(0, |ty| ty.0));
            layout
                .builder
                .operand(&operand.name, ty, operand_kind(operand.interface))
                .map_err(exceeded(operand.span))?;
        }
        let mut files = FxHashMap::default();
        for rule in &description.rules {
            let source = sources.file(rule.span.file);
            let file = *files.entry(rule.span.file).or_insert_with(|| {
                layout.builder.files.push(super::portable_name(source));
                layout.builder.files.len() as u16 - 1
            });
            let spec = layout.rule(rule, file, source.line_at(rule.span.start as usize).1 as u32);
            layout.builder.rule(spec).map_err(exceeded(rule.span))?;
        }
        Ok(layout)
    }

    fn rule(&mut self, rule: &'d Rule, file: u16, line: u32) -> runtime::RuleSpec {
        let operand = |operand: usize| OperandId(operand as u16);
        let element = |element: &Element| match *element {
            Element::Op(op, ty) => runtime::Pattern::Op(OpId(op as u16), runtime::TypeId(ty.0)),
            Element::Constant(op, ty, value) => {
                runtime::Pattern::Constant(OpId(op as u16), runtime::TypeId(ty.0), value)
            }
            Element::Param(param) => runtime::Pattern::Operand(operand(rule.params[param].operand), param as u8),
        };
        runtime::RuleSpec {
            name: rule.name.clone(),
            file,
            line,
            result: rule.result.map(operand),
            params: rule.params.iter().map(|param| runtime::Param(operand(param.operand), role(param.usage))).collect(),
            pattern: rule.pattern.iter().map(element).collect(),
            cost: rule.cost,
            needs: needs(rule.needs),
            test: self.test(&rule.test),
            action: action(&rule.action),
            pipe: runtime::PipeId(rule.pipe.unwrap_or_default()),
        }
    }

    fn test(&mut self, test: &'d Test) -> TestSpec {
        match test {
            Test::None => TestSpec::None,
            Test::Range(least, greatest) => TestSpec::Range(*least, *greatest),
            Test::OneOf(values) => TestSpec::OneOf(values.clone()),
            Test::Rust(predicate) => TestSpec::Rust(*self.numbers.entry(predicate).or_insert_with(|| {
                self.predicates.push(predicate);
                self.predicates.len() as u32 - 1
            })),
        }
    }
}

fn declarations(description: &Description) -> TableBuilder<'_> {
    let mut builder = TableBuilder::default();
    builder.types.extend(description.types.0.iter().map(|ty| runtime::TypeInfo { name: &ty.name, bits: ty.bits }));
    builder.operators.extend(description.operators.iter().map(|operator| runtime::Operator {
        name: &operator.name,
        arity: operator.inputs.len() as u8,
        commutative: operator.is(Property::Commutative),
        constant_operands: operator.inputs.iter().rev().fold(0, |bits, input| bits << 1 | u8::from(input.constant)),
    }));
    builder.registers.extend(description.registers.defs.iter().map(|register| runtime::Register {
        name: &register.name,
        encoding: register.encoding,
        callee_saved: register.save == "SOE",
    }));
    builder.features.extend(description.features.iter().map(String::as_str));
    for class in &description.registers.classes {
        builder.class(&class.name, &registers(&class.members));
    }
    builder
}

fn registers(numbers: &[usize]) -> Vec<RegisterId> {
    numbers.iter().map(|&register| RegisterId(register as u16)).collect()
}

fn operand_kind(interface: Interface) -> runtime::OperandKind {
    match interface {
        Interface::Register(class) => runtime::OperandKind::Register(runtime::ClassId(class as u16)),
        Interface::Flags(_) => runtime::OperandKind::Flags,
        Interface::Constant { .. } => runtime::OperandKind::Constant,
        Interface::Address => runtime::OperandKind::Address,
        Interface::Memory(_) => runtime::OperandKind::Memory,
        Interface::Broadcast(_) => runtime::OperandKind::Broadcast,
        Interface::Pool => runtime::OperandKind::Pool,
        Interface::Label => runtime::OperandKind::Label,
    }
}

fn role(usage: Usage) -> runtime::Role {
    match usage {
        Usage::Result => runtime::Role::Result,
        Usage::Input => runtime::Role::Input,
        Usage::Temp => runtime::Role::Temp,
        Usage::Kill => runtime::Role::Kill,
    }
}

fn needs(needs: Needs) -> runtime::Needs {
    runtime::Needs { required: runtime::Features(needs.required), forbidden: runtime::Features(needs.forbidden) }
}

fn action(action: &Action) -> ActionSpec {
    let argument = |argument: &Argument| match *argument {
        Argument::Param(param) => runtime::Argument::Param(param as u8),
        Argument::Int(value) => runtime::Argument::Int(value),
        Argument::Fresh => runtime::Argument::Fresh,
    };
    let step =
        |(rule, args): &(usize, Vec<Argument>)| (runtime::RuleId(*rule as u32), args.iter().map(argument).collect());
    match action {
        Action::Emit(forms) => ActionSpec::Emit(forms.iter().map(form).collect()),
        Action::Expand(steps) => ActionSpec::Expand(steps.iter().map(step).collect()),
        Action::Operand => ActionSpec::Operand,
        Action::Address(parts) => ActionSpec::Address(parts.map(|part| match part {
            Part::None => runtime::Part::None,
            Part::Param(param) => runtime::Part::Param(param as u8),
            Part::Fixed(value) => runtime::Part::Fixed(value),
            Part::Node => runtime::Part::Node,
        })),
    }
}

fn form(form: &Form) -> runtime::FormSpec {
    let constraints = form.constraints.iter();
    runtime::FormSpec {
        needs: needs(form.needs),
        encoding: form.encoding,
        constraints: constraints
            .map(|each| runtime::Constraint { tie: each.tie, limit: each.limit, early: each.early })
            .collect(),
        clobbers: registers(&form.clobbers),
        writes_flags: form.writes_flags,
        instructions: form.instructions,
    }
}
