//! Those who read a log's lines, and which of them each line is shown to.

use std::sync::LazyLock;

use super::cues::{Cues, Readers};
use super::preamble::{self, Preamble};
use super::{Attention, FORMATS, Line, Parser, framing, notices, trials};
use crate::{Extraction, Origin};

// Each format's bit is its place in `FORMATS`. The other readers come after them.
const PARSERS: Readers = (1 << FORMATS.len()) - 1;
const PREAMBLE: Readers = PARSERS + 1;
pub(super) const FRAMING: Readers = PREAMBLE << 1;
pub(super) const NOTICES: Readers = PREAMBLE << 2;

pub(super) static CUES: LazyLock<Cues> = LazyLock::new(|| {
    let formats = FORMATS.iter().enumerate();
    Cues::new(
        formats
            .flat_map(|(place, format)| format.cues.iter().map(move |&cue| (cue, 1 << place)))
            .chain(preamble::cues().map(|cue| (cue, PREAMBLE)))
            .chain(framing::CUES.iter().map(|&cue| (cue, FRAMING)))
            .chain(notices::cues().map(|cue| (cue, NOTICES)))
            .chain(trials::CUES.map(|cue| (cue, NOTICES))),
    )
});

pub(super) struct Audience {
    pub(super) extraction: Extraction,
    /// A parser is made at its first cue, so an absent runner costs nothing.
    parsers: [Option<Box<dyn Parser>>; FORMATS.len()],
    preamble: Preamble,
    /// Those that want every line for now.
    following: Readers,
    /// The parser that has the lines to itself, if any.
    sole: Readers,
}

impl Audience {
    pub(super) fn new() -> Self {
        Self {
            extraction: Extraction::new(Origin::Log),
            parsers: [const { None }; FORMATS.len()],
            preamble: Preamble::default(),
            following: 0,
            sole: 0,
        }
    }

    #[inline]
    pub(super) fn wants(&self, cued: Readers) -> bool {
        cued | self.following != 0
    }

    pub(super) fn show(&mut self, line: Line<'_>, cued: Readers) {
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
        while waiting != 0 && self.sole == 0 {
            let reader = 1 << waiting.trailing_zeros();
            waiting &= !reader;
            self.show_to(reader, line);
        }
    }

    fn show_to(&mut self, reader: Readers, line: Line<'_>) {
        let place = reader.trailing_zeros() as usize;
        let parser = self.parsers[place].get_or_insert_with(FORMATS[place].parser);
        let attention = parser.line(line, &mut self.extraction);
        self.set_following(reader, attention != Attention::Cues);
        self.sole = if attention == Attention::Sole { reader } else { 0 };
    }

    fn set_following(&mut self, reader: Readers, follows: bool) {
        self.following = if follows { self.following | reader } else { self.following & !reader };
    }

    /// A command has ended, and with it every run. The next one gets fresh parsers.
    pub(super) fn end_step(&mut self) {
        (self.following, self.sole) = (self.following & PREAMBLE, 0);
        for slot in &mut self.parsers {
            if let Some(parser) = slot.take_if(|parser| parser.end_step(&mut self.extraction)) {
                parser.finish(&mut self.extraction);
            }
        }
    }

    /// Ends every run, even of a parser that would wait for a reprint.
    pub(super) fn finish_parsers(&mut self) {
        (self.following, self.sole) = (self.following & PREAMBLE, 0);
        for parser in self.parsers.iter_mut().filter_map(Option::take) {
            parser.finish(&mut self.extraction);
        }
    }

    pub(super) fn finish(mut self) -> Extraction {
        self.finish_parsers();
        self.preamble.finish(&mut self.extraction);
        let Extraction { formats, job, .. } = &mut self.extraction;
        // A parser names its runner itself only where that printed no result.
        let found = FORMATS.iter().filter(|format| formats.iter().any(|name| name == format.name));
        job.runners.extend(found.map(|format| format.runner.to_owned()));
        job.runners.sort_unstable();
        job.runners.dedup();
        self.extraction
    }
}
