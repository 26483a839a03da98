//! Decides whether what starts some lines is a prefix, by parsing those lines without it.
//!
//! The runners' own parsers are the judges, so there is no list of runners' lines here, and no
//! list of tools.

use std::mem;

use foldhash::{HashMap, HashSet};

use super::FORMATS;
use super::dispatch::{Dispatcher, PREFILTER};
use super::line_prefixes::{OPENING_LINES, Prefix};
use super::prefilter::ReaderSet;
use super::streams::{CleanLine, MAX_STREAMS};
use crate::{Extraction, JobFacts};

/// The memory at which a trial ends. The later half of its lines may then be tried again, since a
/// run may have begun there.
const MAX_HELD_BYTES: usize = 2 << 20;
/// The number of lines in a row with no prefix at which a trial ends.
const MAX_GAP: usize = 8;

/// A stretch of lines that are held back, and the prefixes that they may have.
#[derive(Default)]
pub(super) struct Trial {
    held: HeldLines,
    candidates: HashMap<u64, Candidate>,
    /// The number of lines since the last that may have a prefix.
    gap: usize,
    /// The number of lines that can have no new prefix.
    unprefixed_lines: usize,
    /// For each prefix, the readers that want its lines that have no further part.
    readers: HashMap<u64, ReaderSet>,
}

/// A possible prefix, and the parsers that read what follows it.
#[derive(Default)]
struct Candidate {
    /// The id of the prefix without its last part.
    parent: u64,
    has_label: bool,
    /// The parsers, once one of them has wanted a line.
    dispatcher: Option<Box<Dispatcher>>,
    lines: usize,
    after_blank: bool,
    has_blank_line: bool,
    /// The readers whose patterns have matched right after the prefix.
    at_line_start: ReaderSet,
}

/// Copies of lines.
#[derive(Default)]
pub(super) struct HeldLines {
    text: Vec<u8>,
    /// The length of each line's text, and the line without it.
    lines: Vec<(usize, CleanLine<'static>)>,
    /// Whether the trial ended for lack of room.
    is_full: bool,
}

impl Trial {
    /// Begins a trial of what follows `prefix`, whose lines have opened runs of these `parsers`.
    pub(super) fn new(prefix: Prefix<'_>, parsers: ReaderSet) -> Self {
        Self { readers: [(prefix.id, parsers)].into_iter().collect(), ..Self::default() }
    }

    /// Holds a line, and parses it under each prefix that it may have beyond the `known` ones.
    /// Returns whether the trial goes on.
    pub(super) fn hold(&mut self, line: CleanLine<'_>, known: &HashSet<u64>) -> bool {
        let held = &mut self.held;
        let follows_return = held.lines.last().is_some_and(|(_, last)| last.number == line.number);
        held.text.extend_from_slice(line.text);
        held.lines.push((line.text.len(), CleanLine { text: &[], ..line }));
        let mut is_prefixed = false;
        let mut prefix = Prefix::default();
        let mut text = line.text;
        while let Some(part) = prefix.next_part(text) {
            let parent = prefix.id;
            (prefix, text) = (prefix.and(&part), part.rest);
            let has_label = prefix.label.is_some();
            let is_new = !known.contains(&prefix.id);
            if is_new {
                let new = || Candidate { parent, has_label, ..Candidate::default() };
                self.candidates.entry(prefix.id).or_insert_with(new).read(line, text);
            }
            is_prefixed |= is_new || has_label;
        }
        if is_prefixed {
            self.gap = 0;
        } else if !follows_return {
            self.gap += 1;
            self.unprefixed_lines += 1;
        }
        let readers = if prefix.parts == 0 { line.readers } else { line.with_text(text).readers };
        if readers != 0 {
            *self.readers.entry(prefix.id).or_default() |= readers;
        }
        if self.candidates.len() > 4 * MAX_STREAMS {
            self.candidates.retain(|_, candidate| candidate.lines > 1);
            held.is_full = self.candidates.len() > 2 * MAX_STREAMS;
        }
        held.is_full |= held.text.len() + size_of_val(&held.lines[..]) > MAX_HELD_BYTES;
        !held.is_full && self.gap < MAX_GAP
    }

    /// Returns whether a prefix is likely to be found, since it has stood alone on a line.
    pub(super) fn is_likely(&self, prefix: Prefix<'_>) -> bool {
        self.candidates.get(&prefix.id).is_some_and(|candidate| candidate.has_blank_line)
    }

    /// Adds the prefixes that were found to `known`, and returns the held lines.
    pub(super) fn finish(mut self, known: &mut HashSet<u64>) -> HeldLines {
        let opens_log =
            self.held.lines.first().is_some_and(|(_, line)| line.number <= OPENING_LINES);
        let mut found = Vec::new();
        for (&id, candidate) in &mut self.candidates {
            let outside = self.readers.get(&candidate.parent).copied().unwrap_or(0);
            // A service stamps a job that runs no tests too.
            let stamps_log = opens_log && !candidate.has_label && candidate.parent == 0;
            if stamps_log && candidate.lines >= 10 * self.unprefixed_lines
                || candidate.has_runner(outside, self.held.is_full)
            {
                found.push(id);
            }
        }
        while let Some(id) = found.pop() {
            if let Some(candidate) = self.candidates.get(&id).filter(|_| known.insert(id)) {
                found.push(candidate.parent);
            }
        }
        self.held
    }
}

impl Candidate {
    /// Parses `text`, which follows this prefix on `line`.
    fn read(&mut self, mut line: CleanLine<'_>, text: &[u8]) {
        self.lines += 1;
        line.after_blank |= mem::replace(&mut self.after_blank, text.is_empty());
        if text.is_empty() {
            self.has_blank_line = true;
            return;
        }
        self.at_line_start |= PREFILTER.match_start(text, false);
        let clean = line.with_text(text);
        if clean.readers != 0 || self.dispatcher.as_ref().is_some_and(|it| it.wants_every_line()) {
            clean.decoded(|line| {
                _ = self.dispatcher.get_or_insert_default().dispatch(line, clean.readers)
            });
        }
    }

    /// Returns whether a runner printed the text after this prefix. Where the prefix `goes_on`
    /// beyond the trial, a build that has yet to reach its tests is enough.
    ///
    /// If the runner's parser wants lines `outside` the prefix too, the prefix may be the start of
    /// a test's name or output. It must then stand before a blank line, or before a whole run.
    fn has_runner(&mut self, outside: ReaderSet, goes_on: bool) -> bool {
        let Some(dispatcher) = self.dispatcher.take().filter(|_| self.lines > 1) else {
            return false;
        };
        let Extraction { complete, job: JobFacts { runners, .. }, .. } = dispatcher.finish();
        let is_found = |&index: &usize| runners.iter().any(|name| name == FORMATS[index].runner);
        let found = (0..FORMATS.len()).filter(is_found).fold(0, |all, index| all | 1 << index);
        let is_whole_run = complete && self.at_line_start & found != 0;
        (!runners.is_empty() || goes_on && !complete)
            && (outside & found == 0 || self.has_blank_line || is_whole_run)
    }
}

impl HeldLines {
    /// Returns each line, and whether another trial may begin with it.
    pub(super) fn lines(&self) -> impl Iterator<Item = (CleanLine<'_>, bool)> {
        let mut rest = &self.text[..];
        self.lines.iter().enumerate().map(move |(index, &(length, line))| {
            let text = rest.split_off(..length).unwrap_or_default();
            let is_late = 2 * index > self.lines.len() && 2 * rest.len() < self.text.len();
            (CleanLine { text, ..line }, self.is_full && is_late)
        })
    }
}
