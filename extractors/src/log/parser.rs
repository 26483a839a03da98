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
    /// Reads a line, emits any run that it ends, and returns which lines the parser wants next.
    fn line(&mut self, line: Line<'_>, out: &mut Output) -> Interest;

    /// Emits whatever is left, such as a run that never ended.
    fn finish(self: Box<Self>, out: &mut Output);

    /// Handles the end of a command, and returns whether the parser should now be finished. A
    /// parser that must recognize its results when they are printed again emits the command's runs
    /// and returns false.
    fn end_command(&mut self, _: &mut Output) -> bool {
        true
    }

    /// Cancels the run that the last line opened, because that line was the output of another
    /// runner's test. Only a parser whose opening text can be glued to the end of a line needs
    /// this.
    fn cancel_opened_run(&mut self) {}
}

/// The lines that a parser wants next.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Interest {
    /// Only lines that match the parser's triggers.
    Triggers,
    /// Every line.
    AllLines,
    /// Every line, withheld from other parsers: any runner that prints now is a test's own output.
    AllLinesExclusive,
    /// Only lines that match the parser's triggers. Other parsers get none, since a test is
    /// running.
    TriggersExclusive,
}

impl Interest {
    /// Returns the interest of a parser that reads every line while its run `is_open`, and
    /// exclusively while `in_test`. Suits runners that name a test before its output.
    pub(super) fn for_run(is_open: bool, in_test: bool) -> Self {
        if in_test { Self::AllLinesExclusive } else { Self::all_lines_if(is_open) }
    }

    /// Returns an interest in every line if `condition` holds, and else in triggers only.
    pub(super) fn all_lines_if(condition: bool) -> Self {
        if condition { Self::AllLines } else { Self::Triggers }
    }
}

/// A line as the job printed it: no colour, timestamp or fold marker, and never blank.
#[derive(Clone, Copy)]
pub(super) struct Line<'a> {
    pub(super) number: u64,
    pub(super) text: &'a str,
    pub(super) after_blank: bool,
}
