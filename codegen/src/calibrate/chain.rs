//! Builds a loop of copies of one instruction, and times it. The loop's own instructions come from the matcher.
#![allow(unsafe_code)]

use std::time::{Duration, Instant};

use adlc_arch::harness::Registers;
use adlc_arch::{Assembler, Bank, Operand, Target};
use adlc_ir::eval::Datum;
use adlc_ir::{Op, Type};
use adlc_runtime::{
    Binding, Fold, Instruction, Ir, Node, NodeId, OpId, OperandKind, Role, Selection, Selector, TypeId,
};

use super::probe::{COUNTER, MEMORY, Probe, RESULTS, STRIDE, is_constant};
use crate::ruletest::machine::{Machine, State};
use crate::{CodePages, Error};

/// The copies in one iteration: a multiple of every bank's number of result registers.
const COPIES: usize = 130;
const ITERATIONS: u64 = 400;
/// The fastest of this many runs counts.
const RUNS: usize = 9;

/// How the copies of an instruction are related.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    Dependent,
    Independent,
}

/// A loop, and the state that it starts in.
pub struct Chain {
    code: CodePages,
    state: State,
}

pub struct Bench {
    target: Target,
    machine: Machine,
    /// Counts down, and repeats unless that gives zero.
    ending: Selection,
    /// Moves of 64 bits to a general register from a vector register, and back.
    bridges: [Probe; 2],
    subtraction: Probe,
}

/// The length of a cycle, from the fastest runs so far of a chain of dependent integer subtractions.
pub struct Clock {
    chain: Chain,
    /// A run of [`ITERATIONS`], and a run of one.
    busy: Duration,
    idle: Duration,
}

impl Clock {
    pub fn start(bench: &mut Bench) -> Result<Clock, Error> {
        let chain = bench
            .chain(&bench.subtraction.clone(), Shape::Dependent)?
            .ok_or_else(|| internal("no chain of subtractions"))?;
        Ok(Clock { chain, busy: Duration::MAX, idle: Duration::MAX })
    }

    pub fn read(&mut self, bench: &mut Bench) {
        self.busy = self.busy.min(bench.time(&self.chain, ITERATIONS));
        self.idle = self.idle.min(bench.time(&self.chain, 1));
    }

    pub fn cycles(&self, time: Duration) -> f32 {
        time.div_duration_f32(self.busy.saturating_sub(self.idle)) * (ITERATIONS - 1) as f32 * COPIES as f32
    }
}

/// Registers and the operators over them, last the root.
struct Snippet(Vec<Node>);

impl Ir for Snippet {
    fn node(&self, id: NodeId) -> Node {
        self.0[id.index()]
    }

    fn fold(&self, _: NodeId, operand: NodeId) -> Fold {
        if self.node(operand).op == OpId(Op::Param.id()) { Fold::Register } else { Fold::Owned }
    }
}

fn node(op: Op, ty: Type, operands: &[u32], imm: i64) -> Node {
    let operands: Vec<_> = operands.iter().copied().map(NodeId).collect();
    Node::new(OpId(op.id()), TypeId(ty.id()), &operands, imm)
}

fn internal(reason: impl ToString) -> Error {
    Error::Internal { function: "calibrate".into(), reason: reason.to_string() }
}

fn select(target: &Target, nodes: &[Node], out: &mut Selection) -> Result<Instruction, Error> {
    let root = NodeId(nodes.len() as u32 - 1);
    Selector::default().select_tree(target.matcher(), &Snippet(nodes.to_vec()), root, out).map_err(internal)?;
    out.instructions.last().copied().ok_or_else(|| internal("a rule gave no instruction"))
}

impl Bench {
    pub fn new(target: &Target) -> Result<Bench, Error> {
        target.check_host().map_err(|error| Error::Host(error.to_string()))?;
        let machine = Machine::new(target.cpu()).ok_or_else(|| Error::Host("cannot map code".into()))?;
        let register = |ty| node(Op::Param, ty, &[], 0);
        let probe = |nodes: &[Node]| {
            let rule = select(target, nodes, &mut Selection::default())?.rule;
            Probe::new(target, rule)
                .filter(Probe::is_plain)
                .ok_or_else(|| internal("a move or a subtraction is a sequence"))
        };
        let bridge = |from, to| probe(&[register(from), node(Op::Bitcast, to, &[0], 0)]);
        let (long, constant) = (register(Type::I64), |value| node(Op::Const, Type::I64, &[], value));
        let branch = target.operator("Branch").ok_or_else(|| internal("there is no `Branch`"))?;
        let branch = Node::new(branch, TypeId(Type::VOID.id()), &[NodeId(2)], 0);
        let mut ending = Selection::default();
        select(target, &[long, constant(-1), node(Op::Add, Type::I64, &[0, 1], 0)], &mut ending)?;
        select(target, &[long, constant(0), node(Op::Ne, Type::BOOL, &[0, 1], 0), branch], &mut ending)?;
        if ending.temps > 0 || ending.inputs.iter().any(|&input| input != NodeId(0)) || ending.instructions.len() > 3 {
            return Err(internal("counting down takes more than one register"));
        }
        Ok(Bench {
            target: target.clone(),
            machine,
            ending,
            bridges: [bridge(Type::F64, Type::I64)?, bridge(Type::I64, Type::F64)?],
            subtraction: probe(&[long, long, node(Op::Sub, Type::I64, &[0, 1], 0)])?,
        })
    }

    /// The move that takes a probe's result back to the bank of its input, if they differ and there is one.
    pub fn bridge(&self, probe: &Probe) -> Option<&Probe> {
        match (Bank::of(probe.result()?), probe.fed_input()?.1) {
            (Bank::Vector, Bank::General) => Some(&self.bridges[0]),
            (Bank::General, Bank::Vector) => Some(&self.bridges[1]),
            _ => None,
        }
    }

    /// The cycles that one copy takes, if copies can be arranged so.
    pub fn cycles(&mut self, probe: &Probe, shape: Shape) -> Result<Option<f32>, Error> {
        let Some(chain) = self.chain(probe, shape)? else { return Ok(None) };
        let mut clock = Clock::start(self)?;
        // The clock is read between the runs, since the core's frequency changes.
        let mut best = Duration::MAX;
        for _ in 0..RUNS {
            best = best.min(self.time(&chain, ITERATIONS));
            clock.read(self);
        }
        Ok(Some(clock.cycles(best.saturating_sub(clock.idle)) / (ITERATIONS - 1) as f32 / COPIES as f32))
    }

    fn time(&mut self, chain: &Chain, iterations: u64) -> Duration {
        let start = Instant::now();
        self.run(chain, iterations);
        start.elapsed()
    }

    pub fn run(&mut self, chain: &Chain, iterations: u64) -> &Registers {
        let mut state = chain.state.clone();
        state.registers.general[usize::from(COUNTER)] = iterations.max(1);
        // SAFETY: the code is rules of the target, whose features this host has. They write neither the stack pointer,
        // the counter nor the register that points into the machine's memory; they access memory only there, or
        // through a pointer loaded from there, which is the same; and every divisor is 1. So the loop ends and returns.
        &unsafe { self.machine.run(&chain.code, &state) }.registers
    }

    pub fn chain(&mut self, probe: &Probe, shape: Shape) -> Result<Option<Chain>, Error> {
        let (feed, bridge) = (shape == Shape::Dependent, self.bridge(probe).cloned());
        let loops_back = probe.fed_input().map(|input| input.1) == probe.result().map(Bank::of) || bridge.is_some();
        if if feed { probe.result().is_none() || !loops_back } else { !probe.is_plain() } {
            return Ok(None);
        }
        let (mut assembler, mut state) = (Assembler::new(&self.target), self.state());
        let top = assembler.new_label();
        assembler.bind(top);
        for copy in 0..COPIES {
            let operands = probe.operands(if feed { 0 } else { copy }, feed);
            fill(&mut state, probe, &operands);
            assembler.emit(probe.rule, probe.form, &operands);
            if let Some(bridge) = bridge.as_ref().filter(|_| feed) {
                assembler.emit(bridge.rule, bridge.form, &bridge.operands(0, true));
            }
        }
        let tables = self.target.tables();
        for instruction in &self.ending.instructions {
            let bound = tables.params_of(instruction.rule).iter().zip(self.ending.bindings_of(instruction));
            let operands = bound.map(|(param, binding)| match *binding {
                Binding::Register(_) => Operand::Register(COUNTER),
                Binding::Immediate(value) => Operand::Immediate(value),
                Binding::Address(address) => Operand::Address(adlc_arch::Address::at(COUNTER, address.disp as i32)),
                _ if tables.operand(param.0).kind == OperandKind::Label => Operand::Label(top),
                _ => Operand::None,
            });
            assembler.emit(instruction.rule, instruction.form, &operands.collect::<Vec<_>>());
        }
        assembler.epilogue(&adlc_arch::Frame::default());
        Ok(Some(Chain { code: CodePages::map(assembler.finish().map_err(internal)?.code())?, state }))
    }

    /// Memory and general registers that all point to one aligned place in that memory.
    fn state(&mut self) -> State {
        let start = self.machine.memory_address().cast_unsigned();
        let aligned = start.next_multiple_of(STRIDE as u64);
        let mut state = State { registers: Registers::default(), memory: std::array::from_fn(|_| 0) };
        let (words, _) = state.memory[(aligned - start) as usize..][..STRIDE * RESULTS[0].len()].as_chunks_mut();
        words.fill(aligned.to_le_bytes());
        state.registers.general.fill(aligned);
        debug_assert!(!RESULTS[0].contains(&MEMORY));
        state
    }
}

/// Gives each input register a value that stays ordinary however often the instruction is applied.
fn fill(state: &mut State, probe: &Probe, operands: &[Operand]) {
    for (&param, operand) in probe.params().iter().zip(operands).filter(|(param, _)| param.1 == Role::Input) {
        let (Some(ty), &Operand::Register(number)) = (probe.register_type(param), operand) else { continue };
        let (lane, one) = (ty.lane(), is_constant(Bank::of(ty), number));
        let value = match lane.is_float() {
            true => lane.float_bits(if one { 1.0 } else { 1.234_567_89 }),
            false if ty.is_mask() => -1,
            false => lane.wrap(if one { 1 } else { 0x1234_5679 }),
        };
        state.put(number, &if ty.is_vector() { Datum::from_lanes(ty, |_| value) } else { Datum::scalar(ty, value) });
    }
}
