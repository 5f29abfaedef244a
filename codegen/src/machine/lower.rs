//! Gives the selected instructions their virtual registers and constraints. A free rule only renames a register.

use adlc_ir::Op;
use adlc_runtime::{Binding, FormId, MAX_PARAMS, NodeId, Reg};
use regalloc2::{PRegSet, RegClass};
use rustc_hash::FxHashMap;

use super::code::{Code, CodeBlock, Demand, Instruction, Kind, Needs, Operand, Virtual};
use super::convention::RESULTS;
use super::flow::{BlockId, Exit, NONE, Rows};
use super::graph::Node;
use super::recipe::{Recipe, Tie};
use super::registers::{self, GENERAL, Registers};
use super::select::{Item, Purpose, Selected, Subject, refill};

const NARROWEST_SLOT_BITS: u32 = 128;

fn node(id: u32) -> Reg {
    Reg::Node(NodeId(id))
}

/// The number of the stack argument that `register` stands for the address of.
pub fn stack_word(register: Reg, nodes: &[Node]) -> Option<u32> {
    match register {
        Reg::Node(id) => nodes[id.index()].stack_word(),
        Reg::Temp(_) => None,
    }
}

#[derive(Default)]
pub struct Lowering {
    /// By placed node, and then by temporary.
    vregs: Vec<Virtual>,
    recipes: FxHashMap<FormId, Recipe>,
}

impl Lowering {
    pub fn run(&mut self, subject: Subject, selected: &Selected, registers: &Registers, code: &mut Code) {
        code.clear();
        refill(&mut code.clobbers, 1, PRegSet::empty());
        refill(&mut self.vregs, subject.nodes.len() + selected.selection.temps as usize, NONE);

        let mut lowerer = Lowerer { subject, selected, registers, code, vregs: &mut self.vregs, widest: 0 };
        lowerer.entry();
        (0..subject.flow.blocks.len()).for_each(|block| lowerer.block(block as BlockId, &mut self.recipes));
        code.widest = code.blocks.iter().map(|block| block.widest).fold(NARROWEST_SLOT_BITS, u32::max);
    }
}

struct Lowerer<'a> {
    subject: Subject<'a>,
    selected: &'a Selected,
    registers: &'a Registers,
    code: &'a mut Code,
    vregs: &'a mut [Virtual],
    /// See [`CodeBlock::widest`].
    widest: u32,
}

impl Lowerer<'_> {
    fn entry(&mut self) {
        for (id, node) in self.subject.nodes.iter().enumerate() {
            if node.op == Op::Argument && node.stack_word().is_none() {
                let class = registers::class_of(node.ty);
                let vreg = self.define(Reg::Node(NodeId(id as u32)), class);
                let demand = Demand::Fixed(node.imm as u8);
                self.code.operands.push(Operand { vreg, class, demand, is_written: true, is_early: false });
            }
        }
        self.push(Kind::Entry, 0, 0, Needs::More);
    }

    fn block(&mut self, id: BlockId, recipes: &mut FxHashMap<FormId, Recipe>) {
        let Subject { flow, nodes, .. } = self.subject;
        let (block, selected) = (flow.block(id), self.selected.blocks[id as usize]);
        let mut lowered =
            CodeBlock { cold: block.cold, first_vreg: self.code.last_read.len() as u32, ..CodeBlock::default() };

        let start = self.code.passed.len();
        for param in block.params.of(&flow.params).iter().filter(|param| param.node != NONE) {
            let vreg = self.define(node(param.node), registers::class_of(nodes[param.node as usize].ty));
            self.code.passed.push(vreg);
        }
        lowered.params = Rows::since(start, &self.code.passed);

        let (first, first_operand) = (self.code.instructions.len(), self.code.operands.len());
        self.widest = 0;
        lowered.free_order = Rows::since(first, &self.code.instructions);
        for at in selected.items.range() {
            self.item(&self.selected.items[at], recipes);
            if at < selected.closing as usize {
                lowered.free_order.end = self.code.instructions.len() as u32;
            }
        }

        let (start, operands) = (self.code.passed.len(), self.code.operands.len());
        match block.exit {
            Exit::Jump { args, .. } => {
                for site in args.of(&flow.uses).iter().filter(|site| site.node != NONE) {
                    let vreg = self.read(node(site.node));
                    self.code.passed.push(vreg);
                }
                self.push(Kind::Jump, operands, 0, Needs::More);
            }
            Exit::Return { results } => {
                for (site, register) in results.of(&flow.uses).iter().zip(RESULTS) {
                    let vreg = self.read(node(site.node));
                    self.code.operands.push(Operand::input(vreg, GENERAL, Demand::Fixed(register)));
                }
                self.push(Kind::Return, operands, 0, Needs::More);
            }
            Exit::Branch { .. } => {}
        }
        lowered.args = Rows::since(start, &self.code.passed);
        lowered.instructions = Rows::since(if id == 0 { 0 } else { first }, &self.code.instructions);
        lowered.operands = Rows::since(first_operand, &self.code.operands);
        lowered.widest = self.widest;
        self.code.blocks.push(lowered);
    }

    fn rename(&mut self, recipe: &Recipe, bindings: &[Binding]) {
        for tie in &recipe.ties {
            if let [Binding::Register(result), Binding::Register(source)] =
                [tie.written, tie.input].map(|at| bindings[usize::from(at)])
            {
                self.vregs[self.slot(result)] = self.vreg(source);
            }
        }
    }

    fn item(&mut self, item: &Item, recipes: &mut FxHashMap<FormId, Recipe>) {
        let selection = &self.selected.selection;
        let instruction = &selection.instructions[item.instruction as usize];
        let new = || Recipe::new(self.subject.target.tables(), self.registers, instruction);
        let (recipe, bindings) =
            (recipes.entry(instruction.form).or_insert_with(new), selection.bindings_of(instruction));
        if recipe.is_free {
            return self.rename(recipe, bindings);
        }
        let start = self.code.operands.len();
        let mut positions = [0; MAX_PARAMS];
        for ((binding, blank), position) in bindings.iter().zip(&recipe.blanks).zip(&mut positions) {
            *position = (self.code.operands.len() - start) as u8;
            if let Binding::Register(register) = *binding {
                let vreg = if blank.is_written { self.define(register, blank.class) } else { self.read(register) };
                self.code.operands.push(Operand { vreg, ..*blank });
            } else if let Binding::Address(address) = binding {
                let base = address.base.filter(|&base| stack_word(base, self.subject.nodes).is_none());
                base.into_iter().chain(address.index).for_each(|register| {
                    let vreg = self.read(register);
                    self.code.operands.push(Operand::input(vreg, GENERAL, Demand::Register));
                });
            }
        }
        for &Tie { written, input, early } in &recipe.ties {
            let [written, input] = [written, input].map(|at| positions[usize::from(at)]);
            tie(&mut self.code.operands[start..], written, input, early);
        }
        if let Purpose::Check { index, .. } = item.purpose
            && index != NONE
        {
            let vreg = self.read(node(index));
            self.code.operands.push(Operand::input(vreg, GENERAL, Demand::Anywhere));
        }
        let mut row = 0;
        if let Some(clobbers) = &recipe.clobbers {
            row = self.code.clobbers.len() as u32;
            self.code.clobbers.push(**clobbers);
        }
        self.widest = self.widest.max(recipe.widest);
        let needs = match recipe.needs {
            Needs::Simple(param) => Needs::Simple(positions[usize::from(param)]),
            needs => needs,
        };
        self.push(Kind::Selected(*item), start, row, needs);
    }

    fn slot(&self, register: Reg) -> usize {
        match register {
            Reg::Node(id) => id.index(),
            Reg::Temp(number) => self.subject.nodes.len() + number as usize,
        }
    }

    /// A node that has no register of its own is read from its holder's.
    #[inline(always)]
    fn vreg(&self, register: Reg) -> Virtual {
        let (Subject { folding, nodes, .. }, slot) = (self.subject, self.slot(register));
        let own = self.vregs[slot];
        if own == NONE { self.vregs[folding.holder(nodes, slot as u32) as usize] } else { own }
    }

    #[inline(always)]
    fn read(&mut self, register: Reg) -> Virtual {
        let vreg = self.vreg(register);
        self.code.last_read[vreg as usize] = self.code.instructions.len() as u32;
        vreg
    }

    #[inline(always)]
    fn define(&mut self, register: Reg, class: RegClass) -> Virtual {
        let vreg = self.code.new_vreg(class);
        self.vregs[self.slot(register)] = vreg;
        vreg
    }

    fn push(&mut self, kind: Kind, first_operand: usize, clobbers: u32, needs: Needs) {
        let operands = Rows::since(first_operand, &self.code.operands);
        self.code.instructions.push(Instruction { kind, operands, clobbers, needs });
    }
}

/// Gives operand `written` the register of operand `input`. If it is written `early`, no other input may share that.
fn tie(operands: &mut [Operand], written: u8, input: u8, early: bool) {
    let (over, [written, input]) = (Demand::Over(input), [written, input].map(usize::from));
    let fixed = match (operands[written].demand, operands[input].demand) {
        (Demand::Fixed(only), _) | (_, Demand::Fixed(only)) => Some(Demand::Fixed(only)),
        // regalloc2 cannot limit an operand that it reuses.
        (Demand::Below(limit), _) | (_, Demand::Below(limit)) => Some(Demand::Fixed(limit - 1)),
        _ => None,
    };
    operands[written].demand = fixed.unwrap_or(over);
    operands[input].demand = fixed.unwrap_or(operands[input].demand);
    let tied = operands[input].vreg;
    for (at, other) in operands.iter_mut().enumerate().filter(|_| early) {
        other.is_early &= at == input || other.vreg != tied;
    }
}
