//! The back end: selects, schedules, prints and simulates. Registers stay virtual.

use std::collections::{BTreeSet, HashMap};
use std::fmt;

use adlc_runtime::{
    Address, Binding, Instruction, Ir, Matcher, NoRule, NodeId, Order, Pipeline, Reg, Role, Scheduler, Selection,
    Selector,
};

use crate::generated::{Argument, ENCODINGS};
use crate::{Graph, Op, TABLES, World};

/// The instructions for a graph.
#[derive(Clone, Debug)]
pub struct Program<'a> {
    graph: &'a Graph,
    /// The instructions, in order, with their operands.
    pub selection: Selection,
}

/// Selects the instructions that compute or perform `roots`, in the order of the graph.
pub fn compile<'a>(matcher: Matcher<'_>, graph: &'a Graph, roots: &[NodeId]) -> Result<Program<'a>, NoRule> {
    let (mut selector, mut selection) = (Selector::default(), Selection::default());
    let mut needed: BTreeSet<NodeId> = roots.iter().copied().collect();
    // Users come before their operands here, so each node's instructions are reversed, and then all of them.
    while let Some(node) = needed.pop_last() {
        let first = selection.instructions.len();
        selector.select(matcher, graph, node, &mut selection)?;
        selection.instructions[first..].reverse();
        needed.extend(selection.inputs.drain(..).filter(|&input| graph.op(input) != Op::Input));
    }
    selection.instructions.reverse();
    Ok(Program { graph, selection })
}

impl Program<'_> {
    /// Reorders the instructions, and returns the cycles that the machine takes to start them.
    pub fn schedule(&mut self, pipeline: &Pipeline<'_>) -> u32 {
        let mut scheduler = Scheduler::default();
        let number = |register| match register {
            Reg::Node(node) => 2 * node.0,
            Reg::Temp(temp) => 2 * temp + 1,
        };
        scheduler.begin();
        for instruction in &self.selection.instructions {
            let params = TABLES.params_of(instruction.rule).iter().map(|param| param.1);
            let operands = params.zip(self.selection.bindings_of(instruction).iter().copied());
            let glued = operands.clone().any(|operand| operand == (Role::Input, Binding::Flags));
            let stores = (self.graph.op(instruction.node) == Op::Write).then_some(0);
            scheduler.push(
                pipeline.timing(&TABLES, instruction.rule, instruction.form),
                Order { glued, stores, ..Order::default() },
            );
            for operand in operands {
                match operand {
                    (Role::Input, Binding::Register(register)) => scheduler.uses(number(register)),
                    (_, Binding::Register(register)) => scheduler.defines(number(register), 0, false),
                    (_, Binding::Address(Address { base, index, .. })) => {
                        base.into_iter().chain(index).for_each(|register| scheduler.uses(number(register)));
                    }
                    _ => {}
                }
            }
        }
        let order = scheduler.run(pipeline, &[TABLES.classes[0].registers.1]);
        self.selection.instructions = order.iter().map(|&at| self.selection.instructions[at as usize]).collect();
        scheduler.cycles()
    }

    /// An instruction's mnemonic and arguments, from its `ins_encode`.
    fn encoded(&self, instruction: &Instruction) -> (&'static str, Vec<Binding>) {
        let bindings = self.selection.bindings_of(instruction);
        let bound = |argument: &Argument| match *argument {
            Argument::Param(param) => bindings[usize::from(param)],
            Argument::Int(value) => Binding::Immediate(value),
            Argument::Apply("Log2", &[Argument::Param(param)])
                if let Binding::Immediate(value) = bindings[usize::from(param)] =>
            {
                Binding::Immediate(value.ilog2().into())
            }
            Argument::Apply(name, _) => unreachable!("the description has no `{name}`"),
        };
        let step = ENCODINGS[TABLES.form(instruction.form).encoding as usize][0];
        (step.mnemonic, step.args.iter().map(bound).collect())
    }

    /// Runs the instructions, and returns the registers that they wrote. It panics if one is read before it is
    /// written, or written twice.
    pub fn run(&self, world: &mut World) -> HashMap<Reg, i32> {
        let (mut registers, mut less) = (HashMap::new(), None);
        for instruction in &self.selection.instructions {
            let (mnemonic, arguments) = self.encoded(instruction);
            let register = |register: Reg| match register {
                Reg::Node(node) if self.graph.op(node) == Op::Input => world.inputs[self.graph.node(node).imm as usize],
                _ => registers[&register],
            };
            let get = |at: usize| match arguments[at] {
                Binding::Register(own) => register(own),
                Binding::Immediate(value) => value as i32,
                Binding::Address(Address { base, index, scale, disp, .. }) => {
                    base.map_or(0, register).wrapping_add(index.map_or(0, register) << scale).wrapping_add(disp as i32)
                }
                _ => less.expect("the instruction before set the flags"),
            };
            let result = match mnemonic {
                "li" | "setlt" | "st" => get(1),
                "add" => get(1).wrapping_add(get(2)),
                "sub" => get(1).wrapping_sub(get(2)),
                "neg" => get(1).wrapping_neg(),
                "sll" => get(1).wrapping_shl(get(2).cast_unsigned()),
                "mul" => get(1).wrapping_mul(get(2)),
                "madd" => get(1).wrapping_mul(get(2)).wrapping_add(get(3)),
                "cmp" => (get(1) < get(2)).into(),
                "sellt" => get(if get(1) != 0 { 2 } else { 3 }),
                "min" => get(1).min(get(2)),
                "ld" => World::read(get(1)),
                _ => unreachable!("the machine has no `{mnemonic}`"),
            };
            match arguments[0] {
                Binding::Register(own) => assert_eq!(registers.insert(own, result), None, "{own:?} is written twice"),
                Binding::Address(_) => drop(world.written.insert(get(0), result)),
                _ => {}
            }
            // Every other instruction destroys the flags.
            less = (arguments[0] == Binding::Flags).then_some(result);
        }
        registers
    }
}

impl fmt::Display for Program<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let register = |register| match register {
            Reg::Node(node) => format!("v{}", node.0),
            Reg::Temp(temp) => format!("t{temp}"),
        };
        let text = |argument: &Binding| match *argument {
            Binding::Register(own) => Some(register(own)),
            Binding::Immediate(value) => Some(value.to_string()),
            Binding::Address(Address { base, index, scale, disp, .. }) => {
                let index = index.map(|index| format!("{} << {scale}", register(index)));
                let parts = base.map(register).into_iter().chain(index).chain((disp != 0).then(|| disp.to_string()));
                Some(format!("[{}]", parts.collect::<Vec<_>>().join(" + ")))
            }
            _ => None,
        };
        self.selection.instructions.iter().try_for_each(|instruction| {
            let (mnemonic, arguments) = self.encoded(instruction);
            writeln!(out, "{mnemonic} {}", arguments.iter().filter_map(text).collect::<Vec<_>>().join(", "))
        })
    }
}
