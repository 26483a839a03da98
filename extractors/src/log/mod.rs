//! Console logs. `scanner` makes one pass over the `blocks`, removes the `framing`, and shows the
//! lines that have `cues` to the `audience`: a parser for each runner.

mod ant;
mod attempts;
mod audience;
mod blocks;
mod cargo;
mod checkout;
mod ctest;
mod cues;
mod framing;
mod go;
mod gradle;
mod gtest;
mod handover;
mod jest;
mod marks;
mod minitest;
mod mocha;
mod nested_runs;
mod notices;
mod nunit;
mod outline;
mod output;
mod preamble;
mod pytest;
mod reprints;
mod reruns;
mod roster;
mod rspec;
mod scanner;
mod surefire;
mod toolchain;
mod travis_config;
mod trials;
mod unittest;
mod vstest;
mod words;
mod wrappers;
mod xunit;

use std::io::Read;

use cues::Cue;
use output::Output;
pub use travis_config::is_travis_variant_key;
pub use trials::{RUN_BEGINS, RUN_DISCARDED};

use crate::{DiagnosticKind, Extraction};

/// Runners that wrap others come first, since the first to claim a line has it.
const FORMATS: &[Format] = &[
    ctest::FORMAT,
    cargo::NEXTEST,
    pytest::FORMAT,
    jest::FORMAT,
    surefire::FORMAT,
    gradle::FORMAT,
    ant::FORMAT,
    cargo::LIBTEST,
    go::TEXT,
    go::JSON,
    unittest::FORMAT,
    gtest::FORMAT,
    vstest::FORMAT,
    xunit::FORMAT,
    nunit::V2,
    nunit::V3,
    mocha::FORMAT,
    rspec::FORMAT,
    minitest::FORMAT,
    marks::FORMAT,
];

/// One runner's console output.
struct Format {
    name: &'static str,
    /// Its name in `RUNNERS`.
    runner: &'static str,
    /// Its parser sees the lines that have one of these, and others only while it asks for them.
    cues: &'static [Cue],
    parser: fn() -> Box<dyn Parser>,
}

trait Parser {
    /// Reads a line, adds any run that it ends, and says what to show next.
    fn line(&mut self, line: Line<'_>, out: &mut Output) -> Attention;

    /// Adds what is left, such as a run that never ended.
    fn finish(self: Box<Self>, out: &mut Output);

    /// A command has ended. True if the parser is to be finished now. One that must know a later
    /// reprint of its results adds the command's runs, and lives on.
    fn end_step(&mut self, _: &mut Output) -> bool {
        true
    }

    /// The run that the last line opened is the output of another runner's test. Only a parser whose
    /// opening can be glued to the end of a line needs to know.
    fn forget_opening(&mut self) {}
}

/// The lines that a parser wants next.
#[derive(Clone, Copy, PartialEq)]
enum Attention {
    Cues,
    EveryLine,
    /// Every line, and no other parser gets them: a runner that prints now is a test's own output.
    Sole,
    /// No other parser gets a line, since a test is running, but it needs only its cues.
    SoleCues,
}

impl Attention {
    /// For a runner that is followed while `is_open`, and announces a test before the test's output.
    fn of_run(is_open: bool, in_test: bool) -> Self {
        if in_test { Self::Sole } else { Self::every_line_if(is_open) }
    }

    fn every_line_if(follows: bool) -> Self {
        if follows { Self::EveryLine } else { Self::Cues }
    }
}

/// A line as the job printed it: no colour, timestamp or fold marker, and never blank.
#[derive(Clone, Copy)]
struct Line<'a> {
    number: u64,
    text: &'a str,
    after_blank: bool,
}

pub(crate) fn read(input: impl Read) -> Extraction {
    let mut scanner = scanner::Scanner::new();
    if let Err(error) = blocks::for_each(input, |block| scanner.block(block)) {
        let message = format!("the rest of the file cannot be read: {error}");
        scanner.diagnose(DiagnosticKind::CutOff, message);
    }
    scanner.finish()
}

/// A regular expression that is compiled once.
macro_rules! pattern {
    ($text:expr) => {{
        static PATTERN: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| $crate::log::compile($text));
        &*PATTERN
    }};
}
use pattern;

/// Any letter beyond ASCII counts as `\w` here. Unicode's own table takes milliseconds to compile.
fn compile(pattern: &str) -> regex::Regex {
    let pattern = pattern.replace(r"\w", r"[[:word:][:^ascii:]]");
    regex::Regex::new(&pattern).expect("a valid pattern")
}

/// The number in a capture group, or 0 if the group took no part. Patterns allow nine digits.
fn count(captures: &regex::Captures<'_>, group: &str) -> u64 {
    captures.name(group).and_then(|digits| digits.as_str().parse().ok()).unwrap_or(0)
}
