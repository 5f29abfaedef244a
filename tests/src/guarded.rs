//! Memory between two inaccessible pages, so that an access just outside an array kills the process.

use memmap2::{MmapMut, MmapRaw};

const PAGE: usize = 4096;
const ROOM: usize = 64 * PAGE;
/// Bytes watched on the side of a buffer that does not touch a guard page.
const MARGIN: usize = 256;
const CANARY: u8 = 0xa5;

/// The end of a buffer that touches a guard page.
#[derive(Clone, Copy, Debug)]
pub enum Side {
    Start,
    End,
}

pub struct Guarded(MmapRaw);

#[allow(unsafe_code)]
impl Guarded {
    pub fn new() -> Self {
        let pages = MmapRaw::from(MmapMut::map_anon(ROOM + 2 * PAGE).expect("memory for a test's array"));
        for guard in [0, PAGE + ROOM] {
            // SAFETY: the page is inside this mapping, and `room` is the only way to the mapping from here on.
            let status = unsafe { libc::mprotect(pages.as_mut_ptr().add(guard).cast(), PAGE, libc::PROT_NONE) };
            assert_eq!(status, 0, "cannot protect a guard page");
        }
        Self(pages)
    }

    fn room(&mut self) -> &mut [u8] {
        // SAFETY: these bytes lie between the guards, and are borrowed with `self`.
        unsafe { std::slice::from_raw_parts_mut(self.0.as_mut_ptr().add(PAGE), ROOM) }
    }

    /// A buffer of `length` bytes, and the margin on its other side.
    fn split(&mut self, length: usize, side: Side) -> (&mut [u8], &mut [u8]) {
        match side {
            Side::Start => self.room()[..length + MARGIN].split_at_mut(length),
            Side::End => {
                let (margin, buffer) = self.room()[ROOM - length - MARGIN..].split_at_mut(MARGIN);
                (buffer, margin)
            }
        }
    }

    pub fn place(&mut self, length: usize, side: Side) -> &mut [u8] {
        let (buffer, margin) = self.split(length, side);
        margin.fill(CANARY);
        buffer
    }

    pub fn margin_is_intact(&mut self, length: usize, side: Side) -> bool {
        *self.split(length, side).1 == [CANARY; MARGIN]
    }
}
