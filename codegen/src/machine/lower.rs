//! Gives the selected instructions their virtual registers and constraints. A free rule only renames a register.

use adlc_ir::Op;
use adlc_runtime::{Binding, MAX_PARAMS, NodeId, OperandKind, Param, Reg, Role};
use regalloc2::{Block, Operand, OperandConstraint, OperandKind as Access, OperandPos, PReg, PRegSet, RegClass, VReg};

use super::code::{Code, CodeBlock, Instruction, Kind};
use super::convention::RESULTS;
use super::flow::{BlockId, Exit, NONE, Rows};
use super::graph::Node;
use super::registers::{self, GENERAL, Registers};
use super::select::{Item, Purpose, Selected, Subject, refill};

const NARROWEST_SLOT_BITS: u32 = 128;

/// The registers of an address that the allocator chooses, in the order of their operands.
pub fn address_registers(address: adlc_runtime::Address, nodes: &[Node]) -> impl Iterator<Item = Reg> {
    let base = address.base.filter(|&base| stack_word(base, nodes).is_none());
    base.into_iter().chain(address.index)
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
    vregs: Vec<VReg>,
}

impl Lowering {
    pub fn run(&mut self, subject: Subject, selected: &Selected, registers: &Registers, code: &mut Code) {
        code.blocks.clear();
        code.instructions.clear();
        code.operands.clear();
        code.edges.clear();
        code.passed.clear();
        code.last_read.clear();
        code.classes.clear();
        refill(&mut code.clobbers, 1, PRegSet::empty());
        refill(&mut self.vregs, subject.nodes.len() + selected.selection.temps as usize, VReg::invalid());

        let mut lowerer = Lowerer { subject, selected, registers, code, vregs: &mut self.vregs, widest: 0 };
        lowerer.entry();
        (0..subject.flow.blocks.len()).for_each(|block| lowerer.block(block as BlockId));
        code.widest = code.blocks.iter().map(|block| block.widest).fold(NARROWEST_SLOT_BITS, u32::max);
    }
}

struct Lowerer<'a> {
    subject: Subject<'a>,
    selected: &'a Selected,
    registers: &'a Registers,
    code: &'a mut Code,
    vregs: &'a mut [VReg],
    /// See [`CodeBlock::widest`].
    widest: u32,
}

impl Lowerer<'_> {
    fn entry(&mut self) {
        for (id, node) in self.subject.nodes.iter().enumerate() {
            if node.op == Op::Argument && node.stack_word().is_none() {
                let class = registers::class_of(node.ty);
                self.vregs[id] = self.new_vreg(class);
                self.code.operands.push(Operand::reg_fixed_def(self.vregs[id], PReg::new(node.imm as usize, class)));
            }
        }
        self.push(Kind::Entry, 0, 0);
    }

    fn block(&mut self, id: BlockId) {
        let Subject { flow, nodes, .. } = self.subject;
        let (block, selected) = (flow.block(id), self.selected.blocks[id as usize]);
        let mut lowered =
            CodeBlock { cold: block.cold, first_vreg: self.code.last_read.len() as u32, ..CodeBlock::default() };

        let start = self.code.passed.len();
        for param in block.params.of(&flow.params).iter().filter(|param| param.node != NONE) {
            let vreg = self.new_vreg(registers::class_of(nodes[param.node as usize].ty));
            self.vregs[param.node as usize] = vreg;
            self.code.passed.push(vreg);
        }
        lowered.params = Rows::since(start, &self.code.passed);

        let first = self.code.instructions.len();
        self.widest = 0;
        (selected.items.start..selected.closing).for_each(|item| self.item(self.selected.items[item as usize]));
        lowered.free_order = Rows::since(first, &self.code.instructions);
        (selected.closing..selected.items.end).for_each(|item| self.item(self.selected.items[item as usize]));

        let (start, operands) = (self.code.passed.len(), self.code.operands.len());
        match block.exit {
            Exit::Jump { args, .. } => {
                for site in args.of(&flow.uses).iter().filter(|site| site.node != NONE) {
                    let vreg = self.read(site.node as usize);
                    self.code.passed.push(vreg);
                }
                self.push(Kind::Jump, operands, 0);
            }
            Exit::Return { results } => {
                for (site, register) in results.of(&flow.uses).iter().zip(RESULTS) {
                    let vreg = self.read(site.node as usize);
                    self.code.operands.push(Operand::reg_fixed_use(vreg, PReg::new(register.into(), GENERAL)));
                }
                self.push(Kind::Return, operands, 0);
            }
            Exit::Branch { .. } => {}
        }
        self.code.instructions.last_mut().expect("every exit is an instruction").ends_block = true;
        lowered.args = Rows::since(start, &self.code.passed);
        lowered.instructions = Rows::since(if id == 0 { 0 } else { first }, &self.code.instructions);
        lowered.preds = self.edges(block.preds.iter().copied());
        lowered.successors = self.edges(block.exit.successors());
        lowered.widest = self.widest;
        self.code.blocks.push(lowered);
    }

    fn edges(&mut self, blocks: impl Iterator<Item = BlockId>) -> Rows {
        let start = self.code.edges.len();
        self.code.edges.extend(blocks.map(Block));
        Rows::since(start, &self.code.edges)
    }

    fn item(&mut self, item: Item) {
        let tables = self.subject.target.tables();
        let instruction = &self.selected.selection.instructions[item.instruction as usize];
        let bindings = self.selected.selection.bindings_of(instruction);
        let (form, constraints) = (tables.form(instruction.form), tables.constraints_of(instruction.form));
        if form.instructions == 0 {
            for (binding, constraint) in bindings.iter().zip(constraints) {
                let source = constraint.tie.map(|tie| bindings[usize::from(tie)]);
                if let (&Binding::Register(result), Some(Binding::Register(source))) = (binding, source) {
                    self.vregs[self.slot(result)] = self.vregs[self.slot(source)];
                }
            }
            return;
        }

        let start = self.code.operands.len();
        let destroyed = form.clobbers.of(tables.register_lists).iter();
        let mut clobbers: PRegSet =
            destroyed.filter_map(|id| registers::physical(&tables.registers[id.index()])).collect();
        let mut positions = [0; MAX_PARAMS];
        for (at, &Param(operand, role)) in tables.params_of(instruction.rule).iter().enumerate() {
            positions[at] = self.code.operands.len() - start;
            let operand = tables.operand(operand);
            match (bindings[at], operand.kind) {
                (Binding::Address(address), _) => {
                    for register in address_registers(address, self.subject.nodes) {
                        let vreg = self.read(self.slot(register));
                        self.code.operands.push(Operand::reg_use(vreg));
                    }
                }
                (Binding::Register(register), OperandKind::Register(class)) => {
                    self.widest = self.widest.max(tables.types[operand.ty.index()].bits);
                    self.register(register, self.registers.allowed(class), role, constraints[at]);
                }
                (_, OperandKind::Register(class)) => {
                    self.registers.allowed(class).only.into_iter().for_each(|killed| clobbers.add(killed));
                }
                _ => {}
            }
        }
        for (at, constraint) in constraints.iter().enumerate() {
            if let Some(input) = constraint.tie {
                tie(&mut self.code.operands[start..], positions[at], positions[usize::from(input)], constraint.early);
            }
        }
        if let Purpose::Check { index, .. } = item.purpose
            && index != NONE
        {
            let vreg = self.read(self.slot(Reg::Node(NodeId(index))));
            self.code.operands.push(Operand::any_use(vreg));
        }
        let mut row = 0;
        if clobbers != PRegSet::empty() {
            row = self.code.clobbers.len() as u32;
            self.code.clobbers.push(clobbers);
        }
        self.push(Kind::Selected(item), start, row);
    }

    fn register(&mut self, register: Reg, allowed: registers::Allowed, role: Role, needs: adlc_runtime::Constraint) {
        let count = self.registers.counts[allowed.class as usize];
        let constraint = match (allowed.only, needs.limit.filter(|&limit| u32::from(limit) < count)) {
            (Some(only), _) => OperandConstraint::FixedReg(only),
            (None, Some(limit)) => OperandConstraint::Limit(limit.into()),
            (None, None) => OperandConstraint::Reg,
        };
        let slot = self.slot(register);
        let operand = if role == Role::Input {
            Operand::new(self.read(slot), constraint, Access::Use, OperandPos::Early)
        } else {
            self.vregs[slot] = self.new_vreg(allowed.class);
            let position = if needs.early && needs.tie.is_none() { OperandPos::Early } else { OperandPos::Late };
            Operand::new(self.vregs[slot], constraint, Access::Def, position)
        };
        self.code.operands.push(operand);
    }

    fn slot(&self, register: Reg) -> usize {
        match register {
            Reg::Node(id) => self.subject.folding.holder(self.subject.nodes, id.0) as usize,
            Reg::Temp(number) => self.subject.nodes.len() + number as usize,
        }
    }

    fn read(&mut self, slot: usize) -> VReg {
        let vreg = self.vregs[slot];
        self.code.last_read[vreg.vreg()] = self.code.instructions.len() as u32;
        vreg
    }

    fn new_vreg(&mut self, class: RegClass) -> VReg {
        self.code.last_read.push(0);
        self.code.classes.push(class);
        VReg::new(self.code.last_read.len() - 1, class)
    }

    fn push(&mut self, kind: Kind, first_operand: usize, clobbers: u32) {
        let operands = Rows::since(first_operand, &self.code.operands);
        self.code.instructions.push(Instruction { kind, operands, clobbers, ends_block: false });
    }
}

/// Gives operand `written` the register of operand `input`. If it is written `early`, no other input may share that.
fn tie(operands: &mut [Operand], written: usize, input: usize, early: bool) {
    let with = |operand: Operand, constraint| Operand::new(operand.vreg(), constraint, operand.kind(), operand.pos());
    let fixed = match (operands[written].constraint(), operands[input].constraint()) {
        (OperandConstraint::FixedReg(only), _) | (_, OperandConstraint::FixedReg(only)) => Some(only),
        // regalloc2 cannot limit an operand that it reuses.
        (OperandConstraint::Limit(limit), _) | (_, OperandConstraint::Limit(limit)) => {
            Some(PReg::new(limit - 1, operands[input].class()))
        }
        _ => None,
    };
    operands[written] =
        with(operands[written], fixed.map_or(OperandConstraint::Reuse(input), OperandConstraint::FixedReg));
    if let Some(only) = fixed {
        operands[input] = with(operands[input], OperandConstraint::FixedReg(only));
    }
    let tied = operands[input].vreg();
    for (at, other) in operands.iter_mut().enumerate() {
        if early && at != input && other.kind() == Access::Use && other.vreg() == tied {
            *other = Operand::new(tied, other.constraint(), Access::Use, OperandPos::Late);
        }
    }
}
