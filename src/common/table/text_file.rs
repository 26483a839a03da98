//! Opens a CSV or JSON Lines file as UTF-8, and numbers its lines as an editor would.

use std::collections::VecDeque;
use std::io::{self, Read};
use std::ops::Range;
use std::path::Path;

use crate::common::files::{decode_bom, unpack};

/// How many bytes at the start of a CSV or JSON Lines file are read to detect its format and
/// header.
const HEAD_BYTES: u64 = 64 << 10;

pub(super) const NOT_UTF_8: &str = "it is not UTF-8; save the file as UTF-8";

/// Calls `read` with a file's content, decompressed and decoded to UTF-8.
pub(super) fn with_text(
    path: &Path,
    mut read: impl FnMut(&mut dyn Read) -> Result<(), String>,
) -> Result<(), String> {
    let mut outcome = Err("it is a zip or a workbook; save the table as CSV".to_owned());
    let opened = unpack(path, |member| {
        if member.path_in_zip.is_none() {
            let content = member.content.map_err(|cause| cause.to_string());
            outcome = content.and_then(|bytes| read(&mut decode_bom(bytes)));
        }
    });
    opened.map_err(|cause| cause.to_string()).and(outcome)
}

/// Returns the start of a file's text, from which its format and header are detected.
pub(super) fn head(path: &Path) -> Result<Vec<u8>, String> {
    let mut head = Vec::new();
    with_text(path, |text| {
        text.take(HEAD_BYTES).read_to_end(&mut head).map(drop).map_err(|cause| cause.to_string())
    })?;
    Ok(head)
}

/// A reader that records the line ends passing through it, to map a byte offset to a line number.
/// The csv crate's own count falls behind after CRLF and empty lines.
pub(super) struct LineCounter<R> {
    text: R,
    offset: u64,
    /// The byte range of each sequence of CRs and LFs that `line_at` has not yet passed, and how
    /// many lines it ends.
    ends: VecDeque<(Range<u64>, u64)>,
    after_last_cr: Option<u64>,
    line: u64,
}

impl<R> LineCounter<R> {
    pub(super) fn new(text: R) -> Self {
        Self { text, offset: 0, ends: VecDeque::new(), after_last_cr: None, line: 1 }
    }

    /// Returns the line number of the first text at or after `offset`, which must not decrease
    /// between calls.
    pub(super) fn line_at(&mut self, mut offset: u64) -> u64 {
        while let Some((run, lines)) = self.ends.front().filter(|(run, _)| run.start <= offset) {
            self.line += lines;
            offset = offset.max(run.end);
            self.ends.pop_front();
        }
        self.line
    }
}

impl<R: Read> Read for LineCounter<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.text.read(buffer)?;
        for index in memchr::memchr2_iter(b'\r', b'\n', &buffer[..length]) {
            let end = self.offset + index as u64;
            let is_cr = buffer[index] == b'\r';
            let added = u64::from(is_cr || self.after_last_cr != Some(end));
            match self.ends.back_mut().filter(|(run, _)| run.end == end) {
                Some((run, lines)) => (run.end, *lines) = (end + 1, *lines + added),
                None => self.ends.push_back((end..end + 1, added)),
            }
            self.after_last_cr = is_cr.then_some(end + 1);
        }
        self.offset += length as u64;
        Ok(length)
    }
}
