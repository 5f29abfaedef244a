//! Turns selected rules with physical operands into position-independent bytes.

use std::hash::BuildHasher;

use adlc_runtime::{FormId, RuleId};
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::encoding::Step;
use crate::glue::Choice;
use crate::layout::{Filling, Layout, Place};
use crate::pieces::{Lack, Pieces};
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

/// Assembles one function at a time, and keeps its buffers. The first failure is reported by
/// [`finish`](Self::finish).
pub struct Assembler {
    pub(crate) target: Target,
    pieces: Pieces,
    /// The code without its branches and padding.
    buffer: Vec<u8>,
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
            pieces: Pieces::new(target.description().encodings),
            buffer: Vec::new(),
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
        self.buffer.clear();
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
        self.layout.labels[label.0 as usize] = Some(self.layout.place(self.buffer.len()));
    }

    /// Pads to a multiple of `boundary`, a power of two up to 64, unless that takes more than `most` bytes.
    pub fn align(&mut self, boundary: u32, most: u32) {
        assert!(boundary.is_power_of_two() && boundary as usize <= Image::ALIGNMENT, "cannot align to {boundary}");
        self.layout.add_gap(self.buffer.len(), Filling::Padding { boundary, most });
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
            origins.push((self.layout.place(self.buffer.len()), rule, self.tag));
        }
        for row in form.encoding.. {
            if let Err(reason) = self.emit_step(row, operands) {
                let name = description.tables.rule_name(rule);
                self.fail(format!("cannot encode `{name}` with {operands:?}: {reason}"));
            }
            if let Step(.., true) = description.encodings.steps[row as usize] {
                break;
            }
        }
    }

    #[inline]
    fn emit_step(&mut self, row: u32, operands: &[Operand]) -> Result<(), String> {
        let piece = self.pieces.get(row, operands)?;
        // A copy of a fixed size needs no call.
        let end = self.buffer.len() + usize::from(piece.length);
        self.buffer.extend_from_slice(&piece.padded);
        self.buffer.truncate(end);
        if let Lack::Pool { parameter, tail } = piece.lack
            && let Operand::Pool(offset) = operands[usize::from(parameter)]
        {
            self.pool_uses.push(PoolUse { instruction_end: self.layout.place(end), tail, offset });
        } else if let Lack::Branch { parameter, short, long } = piece.lack
            && let Operand::Label(target) = operands[usize::from(parameter)]
        {
            self.layout.add_gap(end, Filling::Branch { target, short, long });
        }
        Ok(())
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
        let code_size = self.layout.length(self.buffer.len());
        let pool_start = code_size.next_multiple_of(self.pool_alignment);
        let mut bytes = Vec::with_capacity(pool_start + self.pool.len());
        self.layout.write(&self.buffer, &mut bytes);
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
