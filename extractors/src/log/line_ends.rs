//! Finds the line endings in a block, 64 bytes at a time. Lines are short, so a `memchr` for each
//! would spend most of its time starting up.

use wide::u8x64;

const CHUNK_BYTES: usize = 64;

/// The offsets of a block's line feeds and carriage returns, in order.
pub(super) struct LineEnds<'a> {
    block: &'a [u8],
    /// The offset after the current chunk.
    end: usize,
    /// A bit for each line ending in the current chunk that has not been returned.
    found: u64,
}

impl<'a> LineEnds<'a> {
    pub(super) fn new(block: &'a [u8]) -> Self {
        Self { block, end: 0, found: 0 }
    }
}

impl Iterator for LineEnds<'_> {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        while self.found == 0 {
            let rest = self.block.get(self.end..)?;
            let chunk =
                u8x64::from_array(rest.first_chunk().copied().unwrap_or_else(|| padded(rest)));
            let is = |ending| chunk.simd_eq(u8x64::splat(ending));
            self.found = (is(b'\n') | is(b'\r')).to_bitmask();
            self.end += CHUNK_BYTES;
        }
        let offset = self.end - CHUNK_BYTES + self.found.trailing_zeros() as usize;
        self.found &= self.found - 1;
        Some(offset)
    }
}

#[cold]
fn padded(rest: &[u8]) -> [u8; CHUNK_BYTES] {
    let mut chunk = [0; CHUNK_BYTES];
    chunk[..rest.len()].copy_from_slice(rest);
    chunk
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_ending_is_found_wherever_the_block_ends() {
        let text = format!("a\r\n\n{}\n{}\r", "é".repeat(29), "b".repeat(130)).repeat(2);
        for length in 0..=text.len() {
            let block = &text.as_bytes()[..length];
            assert!(super::LineEnds::new(block).eq(memchr::memchr2_iter(b'\n', b'\r', block)));
        }
    }
}
