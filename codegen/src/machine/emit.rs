//! Feeds the allocated blocks to the assembler, with their moves, branches, frame changes and fault exits.

use adlc_arch::{Address, Assembler, Frame, Label, Operand, Storage};
use adlc_ir::{Op, Type};
use adlc_runtime::{Binding, FormId, MAX_PARAMS, OperandKind, RuleId};
use regalloc2::{Allocation, PReg};

use super::allocate::Allocated;
use super::code::{Code, Kind, SLOT_BYTES};
use super::convention::RESULTS;
use super::flow::{BlockId, Exit, NONE, Rows};
use super::framing::{Framing, NARROW_BITS};
use super::layout::Layout;
use super::lower::stack_word;
use super::moves::Move;
use super::registers::{GENERAL, MASK};
use super::select::{Purpose, Selected, Subject};

/// A loop starts on a cache line, so that a short one is fetched whole.
const LOOP_ALIGNMENT: u32 = 64;

/// What the code at some point must undo before it returns.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct State {
    framed: bool,
    wide: bool,
}

impl State {
    fn frame(self, framing: &Framing) -> Frame {
        Frame { wide_vectors: self.wide, ..if self.framed { framing.frame } else { Frame::default() } }
    }
}

/// Code that goes after all the blocks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Stub {
    Fault {
        status: u32,
        index: Option<Allocation>,
    },
    /// The way from an early test of a block to its `taken` successor, which expects the moves of `skipped` done.
    CatchUp {
        skipped: Rows,
        to: BlockId,
    },
}

#[derive(Default)]
pub struct Buffers {
    stubs: Vec<(Label, Stub, State)>,
    /// Those of the latest instruction.
    operands: [Operand; MAX_PARAMS],
}

pub struct Emitter<'a> {
    pub subject: Subject<'a>,
    pub selected: &'a Selected,
    pub code: &'a Code,
    pub allocated: &'a Allocated,
    pub framing: &'a Framing,
    pub layout: &'a Layout,
    pub assembler: &'a mut Assembler,
    pub buffers: &'a mut Buffers,
}

/// The label of a block. The blocks' labels are the first that the assembler makes.
pub fn label_of(block: BlockId) -> Label {
    Label(block)
}

impl Emitter<'_> {
    /// Emits the function. Each rule's tag is its index among the selected instructions, or [`NONE`].
    pub fn run(&mut self) {
        self.buffers.stubs.clear();
        for _ in &self.code.blocks {
            self.assembler.new_label();
        }
        let order = &self.layout.order;
        for (at, &block) in order.iter().enumerate() {
            if self.layout.spot(block).starts_loop && !self.subject.flow.block(self.subject.shape.header(block)).brief {
                self.assembler.align(LOOP_ALIGNMENT, LOOP_ALIGNMENT - 1);
            }
            self.assembler.bind(label_of(block));
            self.block(block, self.framing.is_after_wide(block), order.get(at + 1).copied().unwrap_or(NONE));
        }
        for at in 0..self.buffers.stubs.len() {
            let (label, stub, state) = self.buffers.stubs[at];
            self.assembler.bind(label);
            self.stub(stub, state);
        }
    }

    /// Emits a block, or a copy of it, in front of the block `following`.
    fn block(&mut self, block: BlockId, after_wide: bool, following: BlockId) {
        let rows = self.code.block(block).instructions;
        let wide = after_wide || self.code.block(block).widest > NARROW_BITS;
        let state = State { framed: self.framing.is_framed(block), wide };
        if self.framing.changes_on_entry(block) {
            self.change_frame(state.framed);
        }
        let exit = self.subject.flow.block(block).exit;
        for at in rows.start..rows.end {
            self.moves(self.allocated.moves.before(Rows { start: at, end: at + 1 }), state);
            let instruction = &self.code.instructions[at as usize];
            let (places, rest) = (self.allocated.operands(instruction), Rows { start: at + 1, end: rows.end });
            let Kind::Selected(item) = instruction.kind else {
                match instruction.kind {
                    Kind::Park(slot) => self.copy(places[0], self.allocated.parked(slot), state),
                    Kind::Fetch(slot) => self.copy(self.allocated.parked(slot), places[0], state),
                    _ => {}
                }
                continue;
            };
            let label = match (item.purpose, exit) {
                (Purpose::Check { status, index }, _) => {
                    let index = places.last().copied().filter(|_| index != NONE);
                    Some(self.stub_label(Stub::Fault { status, index }, state))
                }
                (Purpose::Leave, Exit::Branch { taken, next, .. }) if rest.is_empty() => {
                    return self.branch(block, item.instruction, [taken, next], state, following);
                }
                (Purpose::Leave, Exit::Branch { taken, .. }) => {
                    let is_direct = self.allocated.moves.needed_by(rest, taken).is_empty();
                    let stub = Stub::CatchUp { skipped: rest, to: taken };
                    Some(if is_direct {
                        label_of(self.layout.spot(taken).destination)
                    } else {
                        self.stub_label(stub, state)
                    })
                }
                _ => None,
            };
            self.instruction(item.instruction, None, places, label, state);
        }
        match exit {
            Exit::Jump { to, .. } => {
                if self.framing.changes_on_jump(block, to) {
                    self.change_frame(!state.framed);
                }
                self.go_to(block, self.layout.spot(to).destination, wide, following);
            }
            _ => self.leave(state),
        }
    }

    fn branch(&mut self, block: BlockId, instruction: u32, targets: [BlockId; 2], state: State, following: BlockId) {
        let [taken, next] = targets.map(|target| self.layout.spot(target).destination);
        let Subject { flow, shape, .. } = self.subject;
        // The other way takes a second jump unless it follows, so the likelier way gets the branch.
        let weight = |to: BlockId| (shape.is_within(to, shape.header(block)), !flow.block(to).cold);
        let inverts = next != following && (taken == following || weight(next) > weight(taken));
        let opposite = if inverts { self.opposite(instruction) } else { None };
        let (first, second) = if opposite.is_some() { (next, taken) } else { (taken, next) };
        self.instruction(instruction, opposite, &[], Some(label_of(first)), state);
        match second {
            // A copy of a loop's test must not lead to another.
            _ if second == following => {}
            _ if self.layout.is_short_exit(second) => self.go_to(block, second, state.wide, following),
            _ => self.jump(second),
        }
    }

    /// The rule that branches on the same flags when this one does not.
    fn opposite(&self, instruction: u32) -> Option<(RuleId, FormId)> {
        let Subject { target, branches, nodes, .. } = self.subject;
        let (tables, given) = (target.tables(), &self.selected.selection.instructions[instruction as usize]);
        let node = self.selected.extra.get(given.node.index().checked_sub(nodes.len())?)?;
        let candidates = tables.candidates_for(branches[usize::from(node.op == branches[0])], node.ty);
        let rule = candidates.iter().find(|other| tables.params_of(other.0) == tables.params_of(given.rule))?.0;
        Some((rule, tables.form_on(rule, target.features())?))
    }

    fn go_to(&mut self, from: BlockId, to: BlockId, wide: bool, following: BlockId) {
        let Subject { flow, shape, .. } = self.subject;
        let closes_loop = to <= from && shape.header(to) == to && shape.last_block(to) == from;
        if to == following {
        } else if closes_loop && self.layout.body_if_rotated(flow, shape, to).is_some()
            || self.layout.is_short_exit(to) && !flow.block(from).cold
        {
            self.block(to, wide, following);
        } else {
            self.jump(to);
        }
    }

    fn jump(&mut self, to: BlockId) {
        self.assembler.set_tag(NONE);
        self.assembler.jump(label_of(to));
    }

    fn change_frame(&mut self, opens: bool) {
        self.assembler.set_tag(NONE);
        if opens {
            self.assembler.prologue(&self.framing.frame);
        } else {
            self.assembler.close_frame(&self.framing.frame);
        }
    }

    fn leave(&mut self, state: State) {
        self.assembler.set_tag(NONE);
        self.assembler.epilogue(&state.frame(self.framing));
    }

    fn stub_label(&mut self, stub: Stub, state: State) -> Label {
        // Only the few exits that report no index can be shared, and those come up again at once.
        let recent = self.buffers.stubs.iter().rev().take(8).find(|known| (known.1, known.2) == (stub, state));
        recent.map(|known| known.0).unwrap_or_else(|| {
            let label = self.assembler.new_label();
            self.buffers.stubs.push((label, stub, state));
            label
        })
    }

    fn stub(&mut self, stub: Stub, state: State) {
        let [status_register, value_register] =
            RESULTS.map(|number| Allocation::reg(PReg::new(number.into(), GENERAL)));
        match stub {
            Stub::Fault { status, index } => {
                if let Some(index) = index.filter(|&index| index != value_register) {
                    self.copy(index, value_register, state);
                }
                self.instruction(status, None, &[status_register], None, state);
                self.leave(state);
            }
            Stub::CatchUp { skipped, to } => {
                self.moves(&self.allocated.moves.needed_by(skipped, to), state);
                self.jump(self.layout.spot(to).destination);
            }
        }
    }

    fn moves(&mut self, moves: &[Move], state: State) {
        moves.iter().for_each(|step| self.copy(step.from, step.to, state));
    }

    fn copy(&mut self, from: Allocation, to: Allocation, state: State) {
        let storage = |register: PReg| match register.class() {
            GENERAL => Storage::General,
            MASK => Storage::Mask,
            _ => Storage::of(Type::vector(Type::I64, if state.wide { self.code.widest } else { NARROW_BITS } / 64)),
        };
        let slot = |place: Allocation| self.framing.frame.spill_slot(place.index() as u32 * SLOT_BYTES);
        self.assembler.set_tag(NONE);
        match (from.as_reg(), to.as_reg()) {
            (Some(from), Some(to)) => self.assembler.copy(storage(to), to.hw_enc() as u8, from.hw_enc() as u8),
            (Some(from), None) => self.assembler.spill(storage(from), slot(to), from.hw_enc() as u8),
            (None, Some(to)) => self.assembler.reload(storage(to), to.hw_enc() as u8, slot(from)),
            (None, None) => unreachable!("regalloc2 never moves from stack to stack"),
        }
    }

    /// Emits a selected instruction, or `instead` with the same operands.
    fn instruction(
        &mut self,
        index: u32,
        instead: Option<(RuleId, FormId)>,
        places: &[Allocation],
        label: Option<Label>,
        state: State,
    ) {
        let (tables, selection) = (self.subject.target.tables(), &self.selected.selection);
        let instruction = &selection.instructions[index as usize];
        let mut places = places.iter();
        let mut register = || places.next()?.as_reg().map(|register| register.hw_enc() as u8);
        let bindings = selection.bindings_of(instruction);
        for (at, (binding, operand)) in bindings.iter().zip(&mut self.buffers.operands).enumerate() {
            match *binding {
                Binding::Register(_) => *operand = register().map_or(Operand::None, Operand::Register),
                Binding::Immediate(value) => *operand = Operand::Immediate(value),
                Binding::Pool(node) => *operand = constant(self.assembler, &self.subject, node.index()),
                Binding::Address(ref address) => {
                    let start = match address.base.and_then(|base| stack_word(base, self.subject.nodes)) {
                        Some(word) => state.frame(self.framing).stack_argument(word),
                        None => Address { base: address.base.and_then(|_| register()), ..Address::default() },
                    };
                    let index = address.index.and_then(|_| register());
                    let displacement = start.displacement + address.disp as i32;
                    *operand = Operand::Address(Address { index, scale: address.scale, displacement, ..start });
                }
                Binding::None | Binding::Flags => match label {
                    Some(label)
                        if tables.operand(tables.params_of(instruction.rule)[at].0).kind == OperandKind::Label =>
                    {
                        *operand = Operand::Label(label);
                    }
                    _ => *operand = Operand::None,
                },
            }
        }
        let (rule, form) = instead.unwrap_or((instruction.rule, instruction.form));
        self.assembler.set_tag(index);
        self.assembler.emit(rule, form, &self.buffers.operands[..bindings.len()]);
    }
}

/// Puts the bytes of node `id` in the pool.
#[inline(never)]
fn constant(assembler: &mut Assembler, subject: &Subject, id: usize) -> Operand {
    let Subject { nodes, function, .. } = *subject;
    let node = &nodes[id];
    if matches!(node.op, Op::Literal | Op::Data) {
        return Operand::Pool(assembler.constant(function.bytes(node.value)));
    }
    let lane = if node.op == Op::Splat { &nodes[node.args[0] as usize] } else { node };
    // The lane is repeated to fill a word, and the word to fill a vector.
    let unused = u64::BITS - lane.ty.bits().next_multiple_of(8);
    let word = (lane.imm.cast_unsigned() & u64::MAX >> unused) * (u64::MAX / (u64::MAX >> unused));
    let words = [word.to_le_bytes(); 8];
    Operand::Pool(assembler.constant(&words.as_flattened()[..node.ty.bits().div_ceil(8) as usize]))
}
