//! Gives every branch its shortest form that reaches, and pads for alignment.
//!
//! The assembler encodes everything else straight into one buffer. A *gap* is a place in that buffer where bytes of a
//! length not yet known will go.

use crate::Label;

/// After this many rounds every branch is made long, which keeps the time linear.
const MAX_ROUNDS: usize = 12;

/// A place in the buffer.
#[derive(Clone, Copy)]
pub(crate) struct Place {
    pub byte: u32,
    /// How many gaps come before it.
    pub gaps: u32,
}

/// A branch's bytes before its displacement.
#[derive(Clone, Copy)]
pub(crate) struct Opcode {
    pub bytes: [u8; 3],
    pub length: u8,
}

#[derive(Clone, Copy)]
pub(crate) enum Filling {
    /// Without a short opcode, the branch is long.
    Branch {
        target: Label,
        short: Option<Opcode>,
        long: Opcode,
    },
    Padding {
        boundary: u32,
        most: u32,
    },
}

#[derive(Default)]
pub(crate) struct Layout {
    pub labels: Vec<Option<Place>>,
    gaps: Vec<(u32, Filling)>,
    /// The total length of the gaps before each gap, and then of them all.
    growth: Vec<u32>,
}

impl Layout {
    pub fn clear(&mut self) {
        self.labels.clear();
        self.gaps.clear();
    }

    pub fn place(&self, byte: usize) -> Place {
        Place { byte: byte as u32, gaps: self.gaps.len() as u32 }
    }

    pub fn add_gap(&mut self, byte: usize, filling: Filling) {
        self.gaps.push((byte as u32, filling));
    }

    /// Where a place ends up, once [`settle`](Self::settle) has run.
    pub fn offset(&self, place: Place) -> u32 {
        place.byte + self.growth[place.gaps as usize]
    }

    pub fn label_offset(&self, label: Label) -> Option<u32> {
        self.labels.get(label.0 as usize).copied().flatten().map(|place| self.offset(place))
    }

    /// Fixes the length of each gap, or gives a label that is branched to and not bound.
    pub fn settle(&mut self) -> Result<(), Label> {
        for round in 0.. {
            self.measure();
            let mut settled = true;
            for gap in 0..self.gaps.len() {
                let Filling::Branch { target, short, long } = self.gaps[gap].1 else { continue };
                let distance = self.distance(gap, target).ok_or(target)?;
                if short.is_some() && (round >= MAX_ROUNDS || i8::try_from(distance).is_err()) {
                    self.gaps[gap].1 = Filling::Branch { target, short: None, long };
                    settled = false;
                }
            }
            if settled {
                break;
            }
        }
        Ok(())
    }

    fn measure(&mut self) {
        self.growth.clear();
        let mut total = 0;
        for &(byte, filling) in &self.gaps {
            self.growth.push(total);
            total += match filling {
                Filling::Branch { short: Some(short), .. } => u32::from(short.length) + 1,
                Filling::Branch { long, .. } => u32::from(long.length) + 4,
                Filling::Padding { boundary, most } => {
                    let padding = (byte + total).wrapping_neg() % boundary;
                    if padding <= most { padding } else { 0 }
                }
            };
        }
        self.growth.push(total);
    }

    /// From the end of a gap to a label.
    fn distance(&self, gap: usize, target: Label) -> Option<i32> {
        Some(self.label_offset(target)?.wrapping_sub(self.gaps[gap].0 + self.growth[gap + 1]) as i32)
    }

    /// The length of the code, for a buffer of this length.
    pub fn length(&self, buffer: usize) -> usize {
        self.offset(self.place(buffer)) as usize
    }

    /// Appends the buffer with its gaps filled.
    pub fn write(&self, buffer: &[u8], out: &mut Vec<u8>) {
        let mut copied = 0;
        for (gap, &(byte, filling)) in self.gaps.iter().enumerate() {
            out.extend_from_slice(&buffer[copied..byte as usize]);
            copied = byte as usize;
            let length = (self.growth[gap + 1] - self.growth[gap]) as usize;
            match filling {
                Filling::Branch { target, short, long } => {
                    let opcode = short.unwrap_or(long);
                    let opcode = &opcode.bytes[..usize::from(opcode.length)];
                    let distance = self.distance(gap, target).expect("settling found every label");
                    out.extend_from_slice(opcode);
                    out.extend_from_slice(&distance.to_le_bytes()[..length - opcode.len()]);
                }
                Filling::Padding { .. } => pad(length, out),
            }
        }
        out.extend_from_slice(&buffer[copied..]);
    }
}

/// Appends the fewest instructions that do nothing and have this length together.
fn pad(mut length: usize, out: &mut Vec<u8>) {
    const NOPS: [&[u8]; 10] = [
        &[0x90],
        &[0x66, 0x90],
        &[0x0f, 0x1f, 0x00],
        &[0x0f, 0x1f, 0x40, 0],
        &[0x0f, 0x1f, 0x44, 0, 0],
        &[0x66, 0x0f, 0x1f, 0x44, 0, 0],
        &[0x0f, 0x1f, 0x80, 0, 0, 0, 0],
        &[0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0],
        &[0x66, 0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0],
        &[0x66, 0x2e, 0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0],
    ];
    while length > 0 {
        let nop = NOPS[length.min(NOPS.len()) - 1];
        out.extend_from_slice(nop);
        length -= nop.len();
    }
}
