//! The interface that each runner's log parser implements.

use super::{Output, Trigger};

/// A log format: one runner's console output, and how to parse it.
pub(super) struct Format {
    /// The name that is listed in `Extraction::formats`.
    pub(super) name: &'static str,
    /// The runner's name in `RUNNERS`.
    pub(super) runner: &'static str,
    /// The patterns that select lines for the parser. It sees other lines only while it asks for
    /// them.
    pub(super) triggers: &'static [Trigger],
    pub(super) parser: fn() -> Box<dyn Parser>,
}

/// A state machine that reads one runner's lines and writes its runs to the output.
pub(super) trait Parser {
    /// Reads a log line, adds to `out` any test run that the line ends, and returns which lines the
    /// parser wants next.
    fn line(&mut self, line: Line<'_>, out: &mut Output) -> Interest;

    /// Ends parsing, and adds to `out` the results that the parser still holds, such as those of a
    /// run that never ended.
    fn finish(self: Box<Self>, out: &mut Output);

    /// Handles the end of one of the job's commands, and returns whether the parser should now be
    /// finished and dropped. A parser that must recognize its results if a later command prints
    /// them again adds this command's runs to the output, and returns false.
    fn end_command(&mut self, _: &mut Output) -> bool {
        true
    }

    /// Cancels the test run that the last line opened, because that line was the output of another
    /// runner's test. Only a parser that accepts its opening text after other text on a line needs
    /// this.
    fn cancel_opened_run(&mut self) {}
}

/// The lines that a parser wants next.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Interest {
    /// The parser wants only the lines that match the patterns in its `Format::triggers`.
    Triggers,
    /// The parser wants every line of the log.
    AllLines,
    /// The parser wants every line, and other parsers get none: whatever looks like another
    /// runner's output now is printed by a test.
    AllLinesExclusive,
    /// The parser wants only the lines that match its `Format::triggers`. Other parsers get no
    /// lines, since a test is running.
    TriggersExclusive,
}

impl Interest {
    /// Returns which lines a parser wants next: every line while its run `is_open`, withheld from
    /// other parsers while `in_test`, and otherwise only those that match its patterns. Suits
    /// runners that name a test before its output.
    pub(super) fn for_run(is_open: bool, in_test: bool) -> Self {
        if in_test { Self::AllLinesExclusive } else { Self::all_lines_if(is_open) }
    }

    /// Returns a parser's request for every log line if `condition` holds, and otherwise for only
    /// the lines that match its patterns.
    pub(super) fn all_lines_if(condition: bool) -> Self {
        if condition { Self::AllLines } else { Self::Triggers }
    }
}

/// A line as the job printed it: no colour, prefix or fold marker, and never blank.
#[derive(Clone, Copy)]
pub(super) struct Line<'a> {
    pub(super) number: u64,
    pub(super) text: &'a str,
    pub(super) after_blank: bool,
}
