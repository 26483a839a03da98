//! Those who read a log's lines, and which of them each line is shown to.

use std::sync::LazyLock;

use super::cues::{Cues, Readers};
use super::preamble::{self, Preamble};
use super::wrappers::{self, Boundary, Wrappers};
use super::{Attention, FORMATS, Line, Output, Parser, framing, notices, trials};
use crate::Extraction;

// Each format's bit is its place in `FORMATS`. The other readers come after them.
const PARSERS: Readers = (1 << FORMATS.len()) - 1;
const PREAMBLE: Readers = PARSERS + 1;
pub(super) const FRAMING: Readers = PREAMBLE << 1;
pub(super) const NOTICES: Readers = PREAMBLE << 2;
const WRAPPERS: Readers = PREAMBLE << 3;

pub(super) static CUES: LazyLock<Cues> = LazyLock::new(|| {
    let formats = FORMATS.iter().enumerate();
    Cues::new(
        formats
            .flat_map(|(place, format)| format.cues.iter().map(move |&cue| (cue, 1 << place)))
            .chain(preamble::cues().map(|cue| (cue, PREAMBLE)))
            .chain(framing::CUES.iter().map(|&cue| (cue, FRAMING)))
            .chain(notices::cues().map(|cue| (cue, NOTICES)))
            .chain(wrappers::CUES.iter().map(|&cue| (cue, WRAPPERS)))
            .chain(trials::CUES.map(|cue| (cue, NOTICES))),
    )
});

pub(super) struct Audience {
    pub(super) output: Output,
    /// A parser is made at its first cue, so an absent runner costs nothing.
    parsers: [Option<Box<dyn Parser>>; FORMATS.len()],
    preamble: Preamble,
    wrappers: Wrappers,
    /// Those that want every line for now.
    following: Readers,
    /// The parser that has the lines to itself, if any.
    sole: Readers,
}

impl Audience {
    pub(super) fn new() -> Self {
        Self {
            output: Output::new(),
            parsers: [const { None }; FORMATS.len()],
            preamble: Preamble::default(),
            wrappers: Wrappers::default(),
            following: 0,
            sole: 0,
        }
    }

    #[inline]
    pub(super) fn wants(&self, cued: Readers) -> bool {
        cued | self.following != 0
    }

    pub(super) fn show(&mut self, line: Line<'_>, cued: Readers) {
        if cued & WRAPPERS != 0
            && let Some(boundary) = self.wrappers.read(line.text, self.sole != 0, &mut self.output)
        {
            self.cross(boundary);
        }
        let readers = cued | self.following;
        if readers & PREAMBLE != 0 {
            self.preamble.line(line);
            self.set_following(PREAMBLE, self.preamble.wants_every_line());
        }
        let mut waiting = readers & PARSERS;
        if self.sole != 0 {
            waiting &= !self.sole;
            self.show_to(self.sole, line);
        }
        let followed = self.following;
        while waiting != 0 && self.sole == 0 {
            let reader = 1 << waiting.trailing_zeros();
            waiting &= !reader;
            self.show_to(reader, line);
            if self.sole != 0 {
                self.forget_runs_opened(self.following & !followed & !reader & PARSERS);
            }
        }
    }

    /// These parsers saw a run open in output that was glued to the start of another runner's test.
    fn forget_runs_opened(&mut self, readers: Readers) {
        self.following &= !readers;
        for (place, parser) in self.parsers.iter_mut().enumerate() {
            if let Some(parser) = parser.as_mut().filter(|_| readers & 1 << place != 0) {
                parser.forget_opening();
            }
        }
    }

    fn show_to(&mut self, reader: Readers, line: Line<'_>) {
        let place = reader.trailing_zeros() as usize;
        let parser = self.parsers[place].get_or_insert_with(FORMATS[place].parser);
        let attention = parser.line(line, &mut self.output);
        self.set_following(reader, matches!(attention, Attention::EveryLine | Attention::Sole));
        self.sole =
            if matches!(attention, Attention::Sole | Attention::SoleCues) { reader } else { 0 };
    }

    fn set_following(&mut self, reader: Readers, follows: bool) {
        self.following = if follows { self.following | reader } else { self.following & !reader };
    }

    /// The service says that a command has ended.
    pub(super) fn end_step(&mut self) {
        self.cross(Boundary::NextCommand);
        self.output.has_go_count = false;
    }

    /// Ends every run. The next command gets fresh parsers.
    fn cross(&mut self, boundary: Boundary<'_>) {
        (self.following, self.sole) = (self.following & PREAMBLE, 0);
        for slot in &mut self.parsers {
            if let Some(parser) = slot.take_if(|parser| parser.end_step(&mut self.output)) {
                parser.finish(&mut self.output);
            }
        }
        self.output.end_command();
        self.wrappers.cross(boundary, &mut self.output);
    }

    /// Ends every run, even of a parser that would wait for a reprint.
    pub(super) fn finish_parsers(&mut self) {
        (self.following, self.sole) = (self.following & PREAMBLE, 0);
        for parser in self.parsers.iter_mut().filter_map(Option::take) {
            parser.finish(&mut self.output);
        }
        self.output.end_command();
    }

    pub(super) fn finish(mut self) -> Extraction {
        self.finish_parsers();
        self.end_step();
        self.preamble.finish(&mut self.output);
        let Extraction { formats, job, .. } = &mut *self.output;
        // A parser names its runner itself only where that printed no result.
        let found = FORMATS.iter().filter(|format| formats.iter().any(|name| name == format.name));
        job.runners.extend(found.map(|format| format.runner.to_owned()));
        job.runners.sort_unstable();
        job.runners.dedup();
        self.output.into_extraction()
    }
}
