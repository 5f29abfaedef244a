//! The text that tree-sitter gets. Its lexer spends more on a space than on a letter, and a third of a file is spaces.

use std::ops::Range;

/// A part of a file, without the spaces that separate nothing.
#[derive(Default)]
pub(super) struct Compact {
    pub text: Vec<u8>,
    /// Where the file has each byte of `text`, and then where the part ends.
    offsets: Vec<u32>,
}

/// Classes of bytes, as bits. A space that stands between two bytes of no common class can go.
const WORD: u8 = 1;
const OPERATOR: u8 = 2;

/// Bytes that are not listed have both classes. That covers `.`, `+` and `-`, which also occur inside numbers.
const CLASSES: [u8; 256] = {
    let (mut classes, mut byte) = ([WORD | OPERATOR; 256], 0u8);
    while byte.is_ascii() {
        classes[byte as usize] = match byte {
            b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_' => WORD,
            b'=' | b'<' | b'>' | b'*' | b'/' | b'%' | b'&' | b'|' | b'^' | b'!' | b'~' | b'?' | b':' => OPERATOR,
            b'(' | b')' | b'[' | b']' | b'{' | b'}' | b';' | b',' | b'\n' => 0,
            _ => WORD | OPERATOR,
        };
        byte += 1;
    }
    classes
};

impl Compact {
    pub fn fill(&mut self, file: &[u8], part: Range<usize>) {
        self.text.resize(part.len(), 0);
        self.offsets.resize(part.len(), 0);
        let (text, offsets) = (&mut self.text[..part.len()], &mut self.offsets[..part.len()]);
        let (mut kept, mut before, mut follows_space) = (0, 0, false);
        for (at, &byte) in (part.start as u32..).zip(&file[part.clone()]) {
            // A space is written like any byte, and then perhaps overwritten: a branch could not be predicted.
            let class = CLASSES[usize::from(byte)];
            let is_space = byte == b' ';
            kept -= usize::from(follows_space & (is_space | (before & class == 0)));
            (text[kept], offsets[kept]) = (byte, at);
            kept += 1;
            (before, follows_space) = (if is_space { before } else { class }, is_space);
        }
        self.text.truncate(kept);
        self.offsets.truncate(kept);
        self.offsets.push(part.end as u32);
    }

    /// Where the file has what starts at `offset`.
    pub fn start(&self, offset: usize) -> usize {
        self.offsets[offset] as usize
    }

    /// Where the file has the end of what ends at `offset`.
    pub fn end(&self, offset: usize) -> usize {
        offset.checked_sub(1).map_or_else(|| self.start(0), |last| self.start(last) + 1)
    }
}
