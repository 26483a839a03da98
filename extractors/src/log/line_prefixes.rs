//! Finds and strips the prefixes that CI services and wrapping tools put on each line, and passes
//! each line to the stream that its prefix names.
//!
//! `prefix_grammar` says what could be a prefix. When a part that is not yet known stands before
//! text that some reader wants, the lines from there on are held back. `prefix_trial` then parses
//! them without the part. If that finds a runner, the part is known from then on. Either way, the
//! held lines are then read as usual, so a log with no prefix is read as it stands.

use std::hash::BuildHasher;
use std::mem;

use foldhash::HashSet;
use foldhash::fast::FixedState;

use super::dispatch::Dispatcher;
use super::prefix_grammar::{MAX_LABEL_BYTES, Package, Part};
use super::prefix_trial::Trial;
use super::streams::{CleanLine, Streams};

/// The most parts in one prefix.
const MAX_PARTS: usize = 5;
/// The most parts that are learned from one log.
const MAX_KNOWN: usize = 1 << 16;
/// The number of lines within which a service begins to stamp a log.
pub(super) const OPENING_LINES: u64 = 100;

/// The part of a line's prefix that has been stripped so far.
#[derive(Clone, Copy, Default)]
pub(super) struct Prefix<'a> {
    /// A hash of the parts, or 0 if there is none.
    pub(super) id: u64,
    pub(super) parts: usize,
    /// The `id` up to the last label, which names the line's stream.
    pub(super) label: Option<u64>,
    package: Option<Package<'a>>,
}

impl<'a> Prefix<'a> {
    /// Returns this prefix with one more part.
    pub(super) fn and(self, part: &Part<'a>) -> Self {
        let id = FixedState::default().hash_one((self.id, part.kind));
        Self {
            id,
            parts: self.parts + 1,
            label: if part.is_label() { Some(id) } else { self.label },
            package: part.package().or(self.package),
        }
    }

    /// Parses the part that follows this prefix, at the start of `text`.
    pub(super) fn next_part(&self, text: &'a [u8]) -> Option<Part<'a>> {
        match self.parts {
            0 => Part::parse(text),
            1..MAX_PARTS => Part::separator(text).or_else(|| Part::parse(text)),
            _ => None,
        }
    }
}

/// The prefixes of one log.
#[derive(Default)]
pub(super) struct Prefixes {
    /// The ids of the prefixes that have been found.
    known: HashSet<u64>,
    trial: Option<Box<Trial>>,
    /// Whether every line must be checked for a prefix: one is known, or is on trial.
    is_active: bool,
    /// Whether the main stream's last line was blank.
    after_blank: bool,
    /// The number and label of the last line that had a label. Text after a carriage return on that
    /// line has none of its own.
    last_label: Option<(u64, u64)>,
}

impl Prefixes {
    /// Passes a line to its stream without its prefix, or holds it back for a trial.
    #[inline(always)]
    pub(super) fn line(&mut self, line: CleanLine<'_>, streams: &mut Streams) {
        if self.is_active || may_show_new_prefix(line) && starts_with_candidate(line) {
            self.prefixed_line(line, true, streams);
        } else {
            streams.main_line(line);
        }
    }

    #[inline(never)]
    fn prefixed_line(&mut self, mut line: CleanLine<'_>, may_hold: bool, streams: &mut Streams) {
        if let Some(trial) = &mut self.trial {
            if !trial.hold(line, &self.known) {
                self.end_trial(streams);
            }
            return;
        }
        let mut prefix = Prefix::default();
        let mut text = line.text;
        while let Some(part) = prefix.next_part(text) {
            let longer = prefix.and(&part);
            if !self.known.contains(&longer.id) {
                let stream = streams.dispatcher(prefix.label);
                // What a test prints is not a run, under any prefix.
                if stream.is_some_and(Dispatcher::is_in_test) || self.known.len() >= MAX_KNOWN {
                    break;
                } else if part.is_certain {
                    self.known.insert(longer.id);
                    self.is_active = true;
                } else if may_hold && is_worth_a_trial(line, prefix, part) {
                    let trial = Trial::new(prefix, stream.map_or(0, Dispatcher::open_parsers));
                    (self.trial, self.is_active) = (Some(Box::new(trial)), true);
                    return self.prefixed_line(line, may_hold, streams);
                } else {
                    break;
                }
            }
            (prefix, text) = (longer, part.rest);
        }
        let same_line = self.last_label.filter(|&(number, _)| number == line.number);
        if let Some(label) = prefix.label.or(same_line.map(|(_, label)| label)) {
            self.after_blank |= line.after_blank;
            self.last_label = Some((line.number, label));
            return streams.labelled_line(label, prefix.package, line, text);
        }
        line.after_blank |= mem::replace(&mut self.after_blank, text.is_empty());
        if line.after_blank || prefix.parts > 0 {
            line = line.with_text(text);
        }
        if !text.is_empty() {
            streams.main_line(line);
        }
    }

    /// Returns the length of the prefix that `text` starts with, as far as it is known or likely.
    pub(super) fn length(&self, text: &[u8]) -> usize {
        let mut prefix = Prefix::default();
        // A line can be written again any number of times.
        let text = &text[..text.len().min(MAX_PARTS * MAX_LABEL_BYTES)];
        let mut rest = text;
        let mut length = 0;
        while let Some(part) = prefix.next_part(rest).filter(|_| self.is_active) {
            (prefix, rest) = (prefix.and(&part), part.rest);
            let is_likely = self.trial.as_ref().is_some_and(|trial| trial.is_likely(prefix));
            if is_likely || self.known.contains(&prefix.id) {
                length = text.len() - rest.len();
            }
        }
        length
    }

    /// Learns what the trial has found, and passes on the lines that it held.
    fn end_trial(&mut self, streams: &mut Streams) {
        let Some(trial) = self.trial.take() else { return };
        let held = trial.finish(&mut self.known);
        self.is_active = !self.known.is_empty();
        for (line, may_hold) in held.lines() {
            self.prefixed_line(line, may_hold, streams);
        }
    }

    /// Passes on every line that is held back.
    pub(super) fn flush(&mut self, streams: &mut Streams) {
        while self.trial.is_some() {
            self.end_trial(streams);
        }
    }
}

/// Returns whether a line is checked for a prefix in a log that has shown none. For speed, most are
/// not. A prefix that starts with a digit or a capital is noticed in the log's opening, where it
/// stands alone, or on a line that some reader wants.
#[inline(always)]
fn may_show_new_prefix(line: CleanLine<'_>) -> bool {
    match line.text {
        [b'[', b'I', b'N', b'F', b'O', ..] => false,
        [b'[', b' ', ..] => line.number <= OPENING_LINES,
        [b'a'..=b'z' | b'@' | b'#', ..] | [b'S', b't', b'e', b'p', ..] => true,
        [b'[', _, third, ..] if !third.is_ascii_uppercase() => true,
        [b' ', ..] => line.text.trim_ascii_start().starts_with(b"[exec]"),
        [b'0'..=b'9' | b'A'..=b'[' | b'/' | b'|', ..] => {
            line.readers != 0
                || line.number <= OPENING_LINES
                || matches!(line.text, [.., b':' | b'|' | b']'] | [.., b':', _, _])
        }
        _ => false,
    }
}

/// Returns whether a line starts with a part that is certain, or is worth a trial.
#[inline(never)]
fn starts_with_candidate(line: CleanLine<'_>) -> bool {
    Part::parse(line.text)
        .is_some_and(|part| part.is_certain || is_worth_a_trial(line, Prefix::default(), part))
}

/// Returns whether it would matter to some reader if `part` of a line, or that and the parts after
/// it, were stripped.
fn is_worth_a_trial<'a>(line: CleanLine<'_>, mut prefix: Prefix<'a>, mut part: Part<'a>) -> bool {
    // Applications stamp many lines, and a substring pattern matches after a stamp anyway.
    let matched = if part.is_label() { line.matched } else { 0 };
    let line = CleanLine { after_blank: false, matched, ..line };
    if line.number <= OPENING_LINES && !part.is_label() {
        return true;
    }
    while !part.rest.is_empty() && line.with_text(part.rest).readers == 0 {
        prefix.parts += 1;
        let Some(next) = prefix.next_part(part.rest) else { return false };
        part = next;
    }
    true
}
