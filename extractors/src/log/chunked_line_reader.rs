//! Streams a log as blocks of whole lines, in bounded memory.

use std::io::{self, ErrorKind, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;

/// The initial block size, small enough to stay in the processor's cache while it is searched.
const BLOCK_BYTES: usize = 64 << 10;
/// The length above which a log line is shortened, by dropping its start, to bound memory.
pub(super) const MAX_LINE_BYTES: usize = 4 << 20;
/// The number of bytes kept from the end of an over-long log line. The end is kept because a test
/// runner's own text lands there when it follows output that has no line feed.
const KEPT_BYTES: usize = 64 << 10;

/// A piece of a log, or a notice about the next piece.
pub(super) enum Block<'a> {
    /// Whole lines, ending in a line feed or a carriage return.
    Lines(&'a [u8]),
    /// A notice that the next line was too long, and has lost its start.
    Shortened,
    /// The text after the last line ending.
    Tail(&'a [u8]),
}

/// Calls `visit` with each block of `input`. After a read error the current line is incomplete, so
/// it is dropped.
pub(super) fn for_each(input: impl Read, mut visit: impl FnMut(Block<'_>)) -> io::Result<()> {
    let mut input =
        DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(input);
    let mut buffer = vec![0; BLOCK_BYTES];
    let mut filled = 0;
    let mut shortened = false;
    loop {
        let fresh = match input.read(&mut buffer[filled..]) {
            Ok(0) => {
                visit(Block::Tail(&buffer[..filled]));
                return Ok(());
            }
            Ok(length) => filled..filled + length,
            Err(error) if error.kind() == ErrorKind::Interrupted => continue,
            Err(error) => return Err(error),
        };
        filled = fresh.end;
        let mut done = 0;
        if let Some(last) = memchr::memrchr2(b'\n', b'\r', &buffer[fresh.clone()]) {
            (done, shortened) = (fresh.start + last + 1, false);
            visit(Block::Lines(&buffer[..done]));
        } else if filled > MAX_LINE_BYTES {
            done = filled - KEPT_BYTES;
            if !std::mem::replace(&mut shortened, true) {
                visit(Block::Shortened);
            }
        } else if filled == buffer.len() {
            buffer.resize((2 * filled).min(MAX_LINE_BYTES + 1), 0);
        }
        if done > 0 {
            buffer.copy_within(done..filled, 0);
            filled -= done;
        }
    }
}
