//! Console logs: split into lines, freed of the service's framing, and shown to each runner's parser.

mod ctest;
mod framing;
mod handover;
mod lines;
mod nunit;
mod preamble;
mod secrets;
mod surefire;
mod travis_config;

use std::io::Read;
use std::sync::LazyLock;

use aho_corasick::AhoCorasick;

pub use travis_config::is_travis_variant_key;

use crate::runners::RUNNERS;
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

/// Whose cue it is: a place in `FORMATS` or in `RUNNERS`.
#[derive(Clone, Copy)]
enum Owner {
    Format(usize),
    Runner(usize),
}

/// One search for every cue, and the owner of each.
static CUES: LazyLock<(AhoCorasick, Vec<Owner>)> = LazyLock::new(|| {
    let formats = FORMATS.iter().enumerate().map(|(i, format)| (format.cues, Owner::Format(i)));
    let runners = RUNNERS.iter().enumerate().map(|(i, runner)| (runner.cues, Owner::Runner(i)));
    let each = formats.chain(runners);
    let (cues, owners): (Vec<&str>, Vec<Owner>) =
        each.flat_map(|(cues, owner)| cues.iter().map(move |&cue| (cue, owner))).unzip();
    (AhoCorasick::new(cues).expect("a few short patterns"), owners)
});

pub(crate) fn read(input: impl Read) -> Extraction {
    let mut parsers: Vec<Option<Box<dyn Parser>>> = FORMATS.iter().map(|_| None).collect();
    let mut preamble = preamble::Preamble::default();
    let mut framing = framing::Framing::default();
    let mut blank = true;
    let mut ran = [false; RUNNERS.len()];
    let (search, owners) = &*CUES;
    let mut show = |line: Line<'_>| {
        blank = false;
        preamble.line(line);
        for cue in search.find_overlapping_iter(line.text) {
            match owners[cue.pattern()] {
                Owner::Format(i) => _ = parsers[i].get_or_insert_with(FORMATS[i].parser),
                Owner::Runner(i) => ran[i] |= line.text.starts_with(RUNNERS[i].cue_line_starts),
            }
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
    let runners = RUNNERS.iter().zip(ran).filter(|&(_, ran)| ran);
    extraction.job.runners = runners.map(|(runner, _)| runner.name.to_owned()).collect();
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
