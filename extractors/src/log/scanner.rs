//! The one pass over a log: it splits blocks into lines, frees each of its framing, and decodes
//! only those that someone wants. Nothing is allocated for the others.

use std::borrow::Cow;
use std::mem;

use super::Line;
use super::audience::{Audience, CUES, FRAMING, NOTICES};
use super::blocks::{Block, MAX_LINE_BYTES};
use super::cues::{Cues, Readers};
use super::framing::{self, ESCAPE};
use super::notices::Notices;
use super::trials::Trials;
use crate::{DiagnosticKind, Extraction};

/// A log that `gh run view --log` printed shows it within so many lines.
const LINES_THAT_SHOW_COLUMNS: u64 = 100;

pub(super) struct Scanner {
    cues: &'static Cues,
    audience: Audience,
    notices: Notices,
    trials: Trials,
    number: u64,
    /// The number of the last line that was not blank.
    last_printed: Option<u64>,
    /// Carriage returns since the last line feed or text. Where they end lines, two make a blank one.
    returns: u64,
    has_columns: bool,
    /// A GitLab line, held back because the next one may continue it, and its number.
    held: Vec<u8>,
    held_number: Option<u64>,
    /// Room for a line without its colour.
    plain: Vec<u8>,
}

impl Scanner {
    pub(super) fn new() -> Self {
        Self {
            cues: &CUES,
            audience: Audience::new(),
            notices: Notices::default(),
            trials: Trials::default(),
            number: 1,
            last_printed: None,
            returns: 0,
            has_columns: false,
            held: Vec::new(),
            held_number: None,
            plain: Vec::new(),
        }
    }

    pub(super) fn block(&mut self, block: Block<'_>) {
        match block {
            Block::Lines(lines) => self.lines(lines),
            Block::Shortened => {
                let limit = MAX_LINE_BYTES >> 20;
                let message = format!("the line is over {limit} MiB; only its end was read");
                self.diagnose(DiagnosticKind::Unclear, message);
            }
            Block::Tail(tail) => self.raw_line(tail, None),
        }
    }

    pub(super) fn diagnose(&mut self, kind: DiagnosticKind, message: String) {
        self.audience.output.diagnose(kind, Some(self.number), message);
    }

    fn lines(&mut self, block: &[u8]) {
        let next_escape = |from: usize| {
            memchr::memchr2(ESCAPE, 0, &block[from..]).map_or(usize::MAX, |at| from + at)
        };
        let mut start = 0;
        let mut hit = self.cues.next_hit(block, 0);
        let mut escape = next_escape(0);
        // Markers and progress bars end in a carriage return, and real output follows it.
        while let Some(length) = memchr::memchr2(b'\n', b'\r', &block[start..]) {
            let end = start + length;
            if length > 0 {
                let readers = self.cues.take_hits(block, &mut hit, end);
                self.raw_line(&block[start..end], (escape > end).then_some(readers));
                self.returns = 0;
                if escape < end {
                    escape = next_escape(end);
                }
            }
            start = end;
            while let Some(&ending @ (b'\n' | b'\r')) = block.get(start) {
                if ending == b'\n' {
                    (self.number, self.returns) = (self.number + 1, 0);
                } else {
                    self.release_held();
                    self.returns += 1;
                }
                start += 1;
            }
        }
    }

    /// `holders` are the readers of the cues in the line, which are known if it has no escapes.
    #[inline(always)]
    fn raw_line(&mut self, raw: &[u8], holders: Option<Readers>) {
        let mut stamped = framing::split_timestamp(raw);
        if stamped.is_none() && (self.has_columns || self.number <= LINES_THAT_SHOW_COLUMNS) {
            stamped = framing::split_columns(raw);
            self.has_columns |= stamped.is_some();
        }
        let text = match stamped {
            None => framing::without_clock(raw),
            Some((stamp, text)) => {
                self.notices.timestamp(stamp);
                match framing::split_gitlab_stream(text) {
                    Some((continues, text)) => return self.hold(text, continues),
                    None => text,
                }
            }
        };
        self.release_held();
        match holders {
            Some(holders) => self.plain_line(self.number, text, holders),
            None => self.coloured_line(self.number, text),
        }
    }

    fn hold(&mut self, text: &[u8], continues: bool) {
        if !continues || self.held.len() > MAX_LINE_BYTES {
            self.release_held();
        }
        self.held_number.get_or_insert(self.number);
        self.held.extend_from_slice(text);
    }

    #[inline]
    fn release_held(&mut self) {
        if let Some(number) = self.held_number.take() {
            let held = mem::take(&mut self.held);
            self.coloured_line(number, &held);
            self.held = held;
            self.held.clear();
        }
    }

    fn coloured_line(&mut self, number: u64, text: &[u8]) {
        let mut plain = mem::take(&mut self.plain);
        framing::remove_escapes(text, &mut plain);
        self.plain_line(number, &plain, self.cues.held_by(&plain));
        self.plain = plain;
    }

    #[inline(always)]
    fn plain_line(&mut self, number: u64, text: &[u8], holders: Readers) {
        let text = text.trim_ascii_end();
        if text.is_empty() {
            return;
        }
        let after_blank =
            self.last_printed.is_none_or(|last| number > last + 1) || self.returns > 1;
        let readers = holders | self.cues.at_edges_of(text, after_blank);
        if readers & (FRAMING | NOTICES) != 0 {
            return self.framed_line(number, text, holders, readers & NOTICES != 0, after_blank);
        }
        self.show(number, text, readers, after_blank);
    }

    #[inline(always)]
    fn show(&mut self, number: u64, text: &[u8], readers: Readers, after_blank: bool) {
        self.last_printed = Some(number);
        if self.audience.wants(readers) {
            self.audience.show(Line { number, text: &decode(text), after_blank }, readers);
        }
    }

    /// Takes what the service printed on a line, and shows what the job did.
    #[cold]
    fn framed_line(
        &mut self,
        number: u64,
        mut text: &[u8],
        holders: Readers,
        may_be_notice: bool,
        after_blank: bool,
    ) {
        if let Some((output, marker)) = framing::split_fold_marker(text) {
            self.notices.fold_marker(marker);
            text = output;
        }
        if may_be_notice {
            let text = decode(text);
            if self.notices.line(number, &text) {
                self.audience.end_step();
            }
            self.trials.line(&text, &mut self.audience);
        }
        let text = framing::without_prefix(text);
        if !text.is_empty() {
            let readers = holders | self.cues.at_edges_of(text, after_blank);
            self.show(number, text, readers, after_blank);
        }
    }

    pub(super) fn finish(mut self) -> Extraction {
        self.release_held();
        let mut extraction = self.audience.finish();
        self.notices.finish(&mut extraction);
        if self.last_printed.is_none() && extraction.diagnostics.is_empty() {
            extraction.complete = false;
            extraction.diagnose(DiagnosticKind::Empty, None, "the log is empty".to_owned());
        }
        extraction.diagnostics.sort_by_key(|diagnostic| diagnostic.line.unwrap_or(u64::MAX));
        extraction
    }
}

#[inline]
fn decode(text: &[u8]) -> Cow<'_, str> {
    // The lossy one alone takes several times as long over valid text.
    simdutf8::basic::from_utf8(text).map_or_else(|_| String::from_utf8_lossy(text), Cow::Borrowed)
}
