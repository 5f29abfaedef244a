//! Turns selected rules with physical operands into position-independent bytes.

use std::hash::BuildHasher;

use adlc_runtime::{FormId, RuleId};
use iced_x86::{Code, Encoder, Instruction};
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::encoding::{Reference, Step};
use crate::glue::Choice;
use crate::layout::{Filling, Layout, Opcode, Place};
use crate::{Address, Label, Operand, PoolOffset, Storage, Target};

/// `int3`, which fills the space between the code and its constants.
const TRAP: u8 = 0xcc;

/// Finished code, followed by its constants.
#[derive(Clone, Debug)]
pub struct Image {
    /// All of it. It must be placed at a multiple of [`Image::ALIGNMENT`].
    pub bytes: Vec<u8>,
    /// How many of the bytes are instructions.
    pub code_size: usize,
}

impl Image {
    /// The greatest alignment that a loop or a constant asks for.
    pub const ALIGNMENT: usize = 64;

    /// The instructions.
    pub fn code(&self) -> &[u8] {
        &self.bytes[..self.code_size]
    }
}

/// Why code could not be assembled: a bug in the caller or in the description.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct EncodeError(String);

/// A displacement that must reach into the pool.
struct PoolUse {
    instruction_end: Place,
    /// From the displacement to the instruction's end.
    tail: u8,
    offset: PoolOffset,
}

/// The long and the short code of a branch, and their bytes.
#[derive(Clone, Copy)]
struct BranchOpcodes {
    codes: (Code, Code),
    long: Opcode,
    short: Option<Opcode>,
}

/// Assembles one function at a time, and keeps its buffers. The first failure is reported by
/// [`finish`](Self::finish).
pub struct Assembler {
    pub(crate) target: Target,
    encoder: Encoder,
    /// The length of the encoder's buffer.
    length: usize,
    /// Encodes branches, which are kept out of the buffer.
    branch_encoder: Encoder,
    /// Of each kind of branch that has come up.
    branch_opcodes: Vec<BranchOpcodes>,
    layout: Layout,
    pool: Vec<u8>,
    pool_alignment: usize,
    pool_by_hash: FxHashMap<u64, PoolOffset>,
    pool_uses: Vec<PoolUse>,
    origins: Option<Vec<(Place, RuleId, u32)>>,
    tag: u32,
    error: Option<EncodeError>,
}

impl Assembler {
    /// An empty assembler.
    pub fn new(target: &Target) -> Assembler {
        Assembler {
            target: target.clone(),
            encoder: Encoder::new(64),
            length: 0,
            branch_encoder: Encoder::new(64),
            branch_opcodes: Vec::new(),
            layout: Layout::default(),
            pool: Vec::new(),
            pool_alignment: 1,
            pool_by_hash: FxHashMap::default(),
            pool_uses: Vec::new(),
            origins: None,
            tag: 0,
            error: None,
        }
    }

    /// Starts another function. With `keep_origins`, [`origins`](Self::origins) will tell where each rule went.
    pub fn reset(&mut self, keep_origins: bool) {
        let mut buffer = self.encoder.take_buffer();
        buffer.clear();
        self.encoder.set_buffer(buffer);
        self.length = 0;
        self.layout.clear();
        self.pool.clear();
        self.pool_alignment = 1;
        self.pool_by_hash.clear();
        self.pool_uses.clear();
        self.origins = keep_origins.then(Vec::new);
        self.tag = 0;
        self.error = None;
    }

    /// A label that is not bound yet.
    #[inline]
    pub fn new_label(&mut self) -> Label {
        self.layout.labels.push(None);
        Label(self.layout.labels.len() as u32 - 1)
    }

    /// Puts a label at the next instruction.
    pub fn bind(&mut self, label: Label) {
        self.layout.labels[label.0 as usize] = Some(self.layout.place(self.length));
    }

    /// Pads to a multiple of `boundary`, a power of two up to 64, unless that takes more than `most` bytes.
    pub fn align(&mut self, boundary: u32, most: u32) {
        assert!(boundary.is_power_of_two() && boundary as usize <= Image::ALIGNMENT, "cannot align to {boundary}");
        self.layout.add_gap(self.length, Filling::Padding { boundary, most });
    }

    /// Puts bytes in the pool, aligned to their size up to 64, unless they are there already.
    pub fn constant(&mut self, bytes: &[u8]) -> PoolOffset {
        let alignment = bytes.len().next_power_of_two().min(Image::ALIGNMENT);
        let hash = FxBuildHasher.hash_one(bytes);
        if let Some(&known) = self.pool_by_hash.get(&hash)
            && (known.0 as usize).is_multiple_of(alignment)
            && self.pool[known.0 as usize..].starts_with(bytes)
        {
            return known;
        }
        self.pool_alignment = self.pool_alignment.max(alignment);
        self.pool.resize(self.pool.len().next_multiple_of(alignment), 0);
        let offset = PoolOffset(self.pool.len() as u32);
        self.pool.extend_from_slice(bytes);
        self.pool_by_hash.insert(hash, offset);
        offset
    }

    /// Sets the number that [`origins`](Self::origins) gives for the rules emitted next.
    #[inline]
    pub fn set_tag(&mut self, tag: u32) {
        self.tag = tag;
    }

    /// Emits a form of a rule, with an operand for each of the rule's parameters.
    pub fn emit(&mut self, rule: RuleId, form: FormId, operands: &[Operand]) {
        let description = self.target.description();
        let form = description.tables.form(form);
        if form.instructions == 0 {
            return;
        }
        if let Some(origins) = &mut self.origins {
            origins.push((self.layout.place(self.length), rule, self.tag));
        }
        for &step in &description.encodings.steps[form.encoding as usize..] {
            if let Err(reason) = self.emit_step(step, operands) {
                self.fail_to_encode(rule, operands, &reason);
            }
            if let Step(.., true) = step {
                break;
            }
        }
    }

    fn emit_step(&mut self, step: Step, operands: &[Operand]) -> Result<(), String> {
        let mut instruction = Instruction::default();
        let reference = self.target.description().encodings.build(step, operands, &mut instruction);
        let reference = reference.ok_or("an operand does not fit its instruction")?;
        if let Reference::Label(target) = reference {
            let known = self.branch_opcodes.iter().find(|known| known.codes == (step.0, step.1));
            let BranchOpcodes { long, short, .. } =
                known.copied().map_or_else(|| self.learn_branch(instruction, step), Ok)?;
            self.layout.add_gap(self.length, Filling::Branch { target, short, long });
            return Ok(());
        }
        let length = self.encoder.encode(&instruction, 0).map_err(|error| error.to_string())?;
        self.length += length;
        if let Reference::Pool(offset) = reference {
            let tail = (length - self.encoder.get_constant_offsets().displacement_offset()) as u8;
            self.pool_uses.push(PoolUse { instruction_end: self.layout.place(self.length), tail, offset });
        }
        Ok(())
    }

    #[cold]
    fn learn_branch(&mut self, branch: Instruction, step: Step) -> Result<BranchOpcodes, String> {
        let Step(long, short, ..) = step;
        let opcodes = BranchOpcodes {
            codes: (long, short),
            long: self.branch_opcode(branch, long, 4)?,
            short: (short != Code::INVALID).then(|| self.branch_opcode(branch, short, 1)).transpose()?,
        };
        self.branch_opcodes.push(opcodes);
        Ok(opcodes)
    }

    fn branch_opcode(&mut self, mut branch: Instruction, code: Code, displacement: usize) -> Result<Opcode, String> {
        branch.set_code(code);
        let length = self.branch_encoder.encode(&branch, 0).map_err(|error| error.to_string())? - displacement;
        let mut buffer = self.branch_encoder.take_buffer();
        let mut bytes = [0; 3];
        bytes[..length].copy_from_slice(&buffer[..length]);
        buffer.clear();
        self.branch_encoder.set_buffer(buffer);
        Ok(Opcode { bytes, length: length as u8 })
    }

    #[cold]
    fn fail_to_encode(&mut self, rule: RuleId, operands: &[Operand], reason: &str) {
        let name = self.target.tables().rule_name(rule);
        self.fail(format!("cannot encode `{name}` with {operands:?}: {reason}"));
    }

    #[cold]
    fn fail(&mut self, message: String) {
        self.error.get_or_insert(EncodeError(message));
    }

    pub(crate) fn emit_glue(&mut self, choice: Choice, operands: &[Operand]) {
        match choice {
            Some((rule, form)) => self.emit(rule, form, operands),
            None => self.fail(format!("control.ad has no rule for {operands:?} on {}", self.target.cpu())),
        }
    }

    /// Copies one register to another of its bank.
    pub fn copy(&mut self, storage: Storage, to: u8, from: u8) {
        self.emit_glue(self.target.glue.copy[storage as usize], &[Operand::Register(to), Operand::Register(from)]);
    }

    /// Stores a register, at any alignment.
    pub fn spill(&mut self, storage: Storage, to: Address, from: u8) {
        self.emit_glue(self.target.glue.spill[storage as usize], &[Operand::Address(to), Operand::Register(from)]);
    }

    /// Loads a register, at any alignment.
    pub fn reload(&mut self, storage: Storage, to: u8, from: Address) {
        self.emit_glue(self.target.glue.reload[storage as usize], &[Operand::Register(to), Operand::Address(from)]);
    }

    /// Jumps to a label.
    pub fn jump(&mut self, target: Label) {
        self.emit_glue(self.target.glue.jump, &[Operand::Label(target)]);
    }

    /// Lays out the function. Call [`reset`](Self::reset) before the next.
    pub fn finish(&mut self) -> Result<Image, EncodeError> {
        if let Some(error) = &self.error {
            return Err(error.clone());
        }
        self.layout.settle().map_err(|label| EncodeError(format!("label {} is used but not bound", label.0)))?;
        let code_size = self.layout.length(self.length);
        let pool_start = code_size.next_multiple_of(self.pool_alignment);
        let mut bytes = Vec::with_capacity(pool_start + self.pool.len());
        let buffer = self.encoder.take_buffer();
        self.layout.write(&buffer, &mut bytes);
        self.encoder.set_buffer(buffer);
        bytes.resize(pool_start, TRAP);
        bytes.extend_from_slice(&self.pool);
        for PoolUse { instruction_end, tail, offset } in &self.pool_uses {
            let end = self.layout.offset(*instruction_end) as usize;
            let distance = (pool_start + offset.0 as usize - end) as u32;
            bytes[end - usize::from(*tail)..][..4].copy_from_slice(&distance.to_le_bytes());
        }
        Ok(Image { bytes, code_size })
    }

    /// After [`finish`](Self::finish): where a label is, if it was bound.
    pub fn label_offset(&self, label: Label) -> Option<u32> {
        self.layout.label_offset(label)
    }

    /// After [`finish`](Self::finish): each emitted rule's offset, the rule and its tag, in address order.
    pub fn origins(&self) -> impl Iterator<Item = (u32, RuleId, u32)> {
        self.origins.iter().flatten().map(|&(place, rule, tag)| (self.layout.offset(place), rule, tag))
    }
}
