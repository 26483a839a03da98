//! The single pass over a log. It splits the input into lines, strips timestamps, colour and the CI
//! service's markers, and passes the lines on with the patterns that they match.

use std::io::Read;
use std::mem;

use super::chunked_line_reader::{self, Block, MAX_LINE_BYTES};
use super::ci_decorations::{self, ESCAPE};
use super::dispatch::{DECORATIONS, NOTICES, PREFILTER};
use super::line_ends::LineEnds;
use super::line_prefixes::Prefixes;
use super::prefilter::{Prefilter, ReaderSet};
use super::streams::{CleanLine, Streams};
use crate::{DiagnosticKind, Extraction};

/// The number of leading lines that are checked for the columns of `gh run view --log`.
const COLUMN_CHECK_LINES: u64 = 100;

/// Extracts the results from a log. A read error becomes a diagnostic.
pub(crate) fn read(input: impl Read) -> Extraction {
    let mut scanner = Scanner {
        prefilter: &PREFILTER,
        prefixes: Prefixes::default(),
        streams: Streams::default(),
        number: 1,
        after_printed: 0,
        returns: 0,
        has_columns: false,
        pending: Vec::new(),
        pending_number: None,
        plain: Vec::new(),
    };
    if let Err(error) = chunked_line_reader::for_each(input, |block| scanner.block(block)) {
        let message = format!("the rest of the file cannot be read: {error}");
        scanner.diagnose(DiagnosticKind::CutOff, &message);
    }
    scanner.finish()
}

/// Splits a log into clean lines, and feeds them to its streams.
struct Scanner {
    /// [`PREFILTER`], resolved once so that no line pays for checking its lock.
    prefilter: &'static Prefilter,
    prefixes: Prefixes,
    streams: Streams,
    /// The number of the current line.
    number: u64,
    /// The number of the line after the last that was not blank, or 0 if all were.
    after_printed: u64,
    /// The number of carriage returns since the last line feed or text. Where they end lines, two
    /// in a row make a blank line.
    returns: u64,
    has_columns: bool,
    /// A GitLab line that is buffered because the next line may continue it.
    pending: Vec<u8>,
    pending_number: Option<u64>,
    /// A reusable buffer for a line without its escape sequences.
    plain: Vec<u8>,
}

impl Scanner {
    fn block(&mut self, block: Block<'_>) {
        match block {
            Block::Lines(lines) => self.lines(lines),
            Block::Shortened => {
                let limit = MAX_LINE_BYTES >> 20;
                let message = format!("the line is over {limit} MiB; only its end was read");
                self.diagnose(DiagnosticKind::Unclear, &message);
            }
            Block::Tail(tail) => self.raw_line(tail, None),
        }
    }

    fn diagnose(&mut self, kind: DiagnosticKind, message: &str) {
        self.prefixes.flush(&mut self.streams);
        self.streams.main.output.diagnose(kind, Some(self.number), message);
    }

    fn lines(&mut self, block: &[u8]) {
        let next_escape = |from: usize| {
            memchr::memchr2(ESCAPE, 0, &block[from..]).map_or(usize::MAX, |at| from + at)
        };
        let mut start = 0;
        let mut hit = self.prefilter.next_hit(block, 0);
        let mut escape = next_escape(0);
        // Markers and progress bars end in a carriage return, and real output follows it.
        for end in LineEnds::new(block) {
            if end > start {
                let mut readers = None;
                if escape > end {
                    readers = Some(self.prefilter.take_hits(block, &mut hit, end));
                } else {
                    // The line is searched once it is without its escape sequences.
                    escape = next_escape(end);
                    if hit.at < end {
                        hit = self.prefilter.next_hit(block, end);
                    }
                }
                self.raw_line(&block[start..end], readers);
                self.returns = 0;
            }
            if block[end] == b'\n' {
                (self.number, self.returns) = (self.number + 1, 0);
            } else {
                self.flush_pending();
                self.returns += 1;
            }
            start = end + 1;
        }
    }

    /// Strips a log line's timestamp and passes the line on to be parsed. `matched` is the set of
    /// parsers and other readers whose substring patterns occur in the line, or `None` if that is
    /// not yet known, as when the line has escape sequences.
    #[inline(always)]
    fn raw_line(&mut self, raw: &[u8], matched: Option<ReaderSet>) {
        let raw = ci_decorations::without_byte_order_mark(raw);
        let mut stamped = ci_decorations::split_timestamp(raw);
        if stamped.is_none() && (self.has_columns || self.number <= COLUMN_CHECK_LINES) {
            stamped = ci_decorations::split_columns(raw);
            self.has_columns |= stamped.is_some();
        }
        let text = match stamped {
            None => raw,
            Some((stamp, text)) => {
                self.streams.notices.timestamp(stamp);
                match ci_decorations::split_gitlab_stream(text) {
                    Some((continues, text)) => return self.buffer_pending(text, continues),
                    None => text,
                }
            }
        };
        self.flush_pending();
        match matched {
            Some(matched) => self.plain_line(self.number, text, matched),
            None => self.coloured_line(self.number, text),
        }
    }

    fn buffer_pending(&mut self, text: &[u8], continues: bool) {
        if !continues || self.pending.len() > MAX_LINE_BYTES {
            self.flush_pending();
        }
        self.pending_number.get_or_insert(self.number);
        self.pending.extend_from_slice(text);
    }

    #[inline]
    fn flush_pending(&mut self) {
        if let Some(number) = self.pending_number.take() {
            let pending = mem::take(&mut self.pending);
            self.coloured_line(number, &pending);
            self.pending = pending;
            self.pending.clear();
        }
    }

    fn coloured_line(&mut self, number: u64, text: &[u8]) {
        if let Some(time) = ci_decorations::buildkite_time(text) {
            self.streams.notices.timestamp(time.to_string().as_bytes());
        }
        let mut plain = mem::take(&mut self.plain);
        ci_decorations::remove_escapes(text, &mut plain, |text| self.prefixes.length(text));
        if !plain.is_empty() {
            self.plain_line(number, &plain, self.prefilter.contained_in(&plain));
        }
        self.plain = plain;
    }

    #[inline(always)]
    fn plain_line(&mut self, number: u64, text: &[u8], matched: ReaderSet) {
        let text = text.trim_ascii_end();
        if text.is_empty() {
            return;
        }
        let after_blank = number > self.after_printed || self.returns > 1;
        let readers = matched | self.prefilter.match_edges(text, after_blank);
        let line = CleanLine { number, text, after_blank, matched, readers };
        if readers & DECORATIONS != 0 {
            return self.marked_line(line);
        }
        self.after_printed = number + 1;
        self.prefixes.line(line, &mut self.streams);
    }

    /// Reads the service's markers on a line, and passes on any other text.
    #[cold]
    fn marked_line(&mut self, mut line: CleanLine<'_>) {
        if let Some((output, marker)) = ci_decorations::split_fold_marker(line.text) {
            self.streams.notices.fold_marker(marker);
            line = line.with_text(output);
        }
        if line.readers & NOTICES != 0 {
            self.prefixes.flush(&mut self.streams);
            self.streams.read_notice(line);
        }
        if let Some(text) = ci_decorations::after_marker(line.text) {
            line = line.with_text(text);
        }
        if !line.text.is_empty() {
            self.after_printed = line.number + 1;
            line.readers &= !NOTICES;
            self.prefixes.line(line, &mut self.streams);
        }
    }

    fn finish(mut self) -> Extraction {
        self.flush_pending();
        self.prefixes.flush(&mut self.streams);
        let mut extraction = self.streams.finish();
        if self.after_printed == 0 && extraction.diagnostics.is_empty() {
            extraction.complete = false;
            extraction.diagnose(DiagnosticKind::Empty, None, "the log is empty");
        }
        extraction.diagnostics.sort_by_key(|diagnostic| diagnostic.line.unwrap_or(u64::MAX));
        extraction
    }
}
