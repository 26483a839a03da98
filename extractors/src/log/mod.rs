//! Console logs: split into lines, freed of the service's framing, and shown to each runner's parser.

mod ctest;
mod framing;
mod lines;
mod nunit;
mod preamble;
mod secrets;
mod surefire;

use std::io::Read;
use std::sync::LazyLock;

use aho_corasick::AhoCorasick;

use crate::{DiagnosticKind, Extraction, Origin};

const FORMATS: &[Format] = &[surefire::FORMAT, ctest::FORMAT, nunit::V2, nunit::V3];

/// One runner's console output.
struct Format {
    name: &'static str,
    /// The parser sees no line before one of these is printed, so an absent runner costs nothing.
    cues: &'static [&'static str],
    parser: fn() -> Box<dyn Parser>,
}

trait Parser {
    fn line(&mut self, line: Line<'_>);

    /// Adds what was read, and says whether the runner was there at all.
    fn finish(self: Box<Self>, extraction: &mut Extraction) -> bool;
}

/// A line as the job printed it: no colour, timestamp or fold marker, and never blank.
#[derive(Clone, Copy)]
struct Line<'a> {
    number: u64,
    text: &'a str,
}

/// One search for the cues of every format, and the format that each cue belongs to.
static CUES: LazyLock<(AhoCorasick, Vec<usize>)> = LazyLock::new(|| {
    let formats = FORMATS.iter().enumerate();
    let (cues, owners): (Vec<&str>, Vec<usize>) =
        formats.flat_map(|(i, format)| format.cues.iter().map(move |&cue| (cue, i))).unzip();
    (AhoCorasick::new(cues).expect("a few short patterns"), owners)
});

pub(crate) fn read(input: impl Read) -> Extraction {
    let mut parsers: Vec<Option<Box<dyn Parser>>> = FORMATS.iter().map(|_| None).collect();
    let mut preamble = preamble::Preamble::default();
    let mut framing = framing::Framing::default();
    let mut blank = true;
    let (search, owners) = &*CUES;
    let mut show = |line: Line<'_>| {
        blank = false;
        preamble.line(line);
        for cue in search.find_overlapping_iter(line.text) {
            let format = owners[cue.pattern()];
            parsers[format].get_or_insert_with(FORMATS[format].parser);
        }
        parsers.iter_mut().flatten().for_each(|parser| parser.line(line));
    };

    let mut extraction = Extraction::new(Origin::Log);
    lines::for_each(input, &mut extraction, |number, raw| framing.strip(number, raw, &mut show));
    framing.flush(&mut show);

    for (format, parser) in FORMATS.iter().zip(parsers) {
        if parser.is_some_and(|parser| parser.finish(&mut extraction)) {
            extraction.formats.push(format.name.to_owned());
        }
    }
    preamble.finish(&mut extraction);
    framing.finish(&mut extraction);
    if blank && extraction.diagnostics.is_empty() {
        extraction.complete = false;
        extraction.diagnose(DiagnosticKind::Empty, None, "the log is empty".to_owned());
    }
    extraction.diagnostics.sort_by_key(|diagnostic| diagnostic.line.unwrap_or(u64::MAX));
    extraction
}

/// A regular expression that is compiled once.
macro_rules! pattern {
    ($text:expr) => {{
        static PATTERN: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| regex::Regex::new($text).expect("a valid pattern"));
        &*PATTERN
    }};
}
use pattern;

/// The number in a capture group, or 0 if the group took no part. Patterns allow nine digits.
fn count(captures: &regex::Captures<'_>, group: &str) -> u64 {
    captures.name(group).and_then(|digits| digits.as_str().parse().ok()).unwrap_or(0)
}
