//! A buffered reader that can skip XML text without holding it. Nearly all of a large report is
//! captured output, which the XML parser would buffer whole.

use std::io::{self, BufRead, ErrorKind, Read};

use memchr::{memchr, memmem};

const BUFFER_BYTES: usize = 64 << 10;
const CDATA_START: &[u8] = b"<![CDATA[";
const CDATA_END: &[u8] = b"]]>";

/// A buffered reader of a report's decoded text, which can skip to the next markup.
pub(super) struct TextSkipper<R> {
    input: R,
    buffer: Vec<u8>,
    /// The start of the part of `buffer` that is yet to be consumed.
    start: usize,
    end: usize,
    /// The number of bytes consumed so far.
    pub(super) position: u64,
}

impl<R: Read> TextSkipper<R> {
    pub(super) fn new(input: R) -> Self {
        Self { input, buffer: vec![0; BUFFER_BYTES], start: 0, end: 0, position: 0 }
    }

    /// Skips text and CDATA sections, up to other markup or the end. Passes what it skips to
    /// `visit`, piece by piece, with whether the piece is in a CDATA section.
    pub(super) fn skip_text(&mut self, mut visit: impl FnMut(&[u8], bool)) -> io::Result<()> {
        loop {
            let ahead = self.peek(CDATA_START.len())?;
            if ahead.starts_with(CDATA_START) {
                self.consume(CDATA_START.len());
                self.skip_cdata(&mut visit)?;
                continue;
            }
            match memchr(b'<', ahead).unwrap_or(ahead.len()) {
                0 => return Ok(()),
                length => {
                    visit(&ahead[..length], false);
                    self.consume(length);
                }
            }
        }
    }

    fn skip_cdata(&mut self, mut visit: impl FnMut(&[u8], bool)) -> io::Result<()> {
        loop {
            let ahead = self.peek(CDATA_END.len())?;
            let (length, end) = match memmem::find(ahead, CDATA_END) {
                Some(at) => (at, Some(CDATA_END.len())),
                None if ahead.len() < CDATA_END.len() => (ahead.len(), Some(0)),
                // The last bytes may begin the `]]>`.
                None => (ahead.len() + 1 - CDATA_END.len(), None),
            };
            visit(&ahead[..length], true);
            self.consume(length + end.unwrap_or(0));
            if end.is_some() {
                return Ok(());
            }
        }
    }

    /// Returns the buffered bytes: at least `min_bytes`, unless the input ends first.
    fn peek(&mut self, min_bytes: usize) -> io::Result<&[u8]> {
        while self.end - self.start < min_bytes {
            self.buffer.copy_within(self.start..self.end, 0);
            (self.start, self.end) = (0, self.end - self.start);
            match self.input.read(&mut self.buffer[self.end..]) {
                Ok(0) => break,
                Ok(length) => self.end += length,
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
        Ok(&self.buffer[self.start..self.end])
    }
}

impl<R: Read> BufRead for TextSkipper<R> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        self.peek(1)
    }

    fn consume(&mut self, length: usize) {
        self.start += length;
        self.position += length as u64;
    }
}

impl<R: Read> Read for TextSkipper<R> {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        let length = self.fill_buf()?.read(bytes)?;
        self.consume(length);
        Ok(length)
    }
}
