//! Parser dispatch: decides which parsers and other readers see each line of a log.

use std::sync::LazyLock;

use super::discarded_run_markers::{RUN_BEGINS, RUN_DISCARDED};
use super::parser_output::Checkpoint;
use super::prefilter::{Prefilter, ReaderSet};
use super::wrapper_commands::{self, Boundary, Wrappers};
use super::{
    FORMATS, Interest, Line, Output, Parser, Trigger, ci_decorations, job, mocha, service_notices,
};
use crate::Extraction;

// Each format's bit is its index in `FORMATS`. The other readers' bits come after those.
const PARSERS: ReaderSet = (1 << FORMATS.len()) - 1;
pub(super) const JOB_FACTS: ReaderSet = PARSERS + 1;
pub(super) const DECORATIONS: ReaderSet = JOB_FACTS << 1;
pub(super) const NOTICES: ReaderSet = JOB_FACTS << 2;
const WRAPPERS: ReaderSet = JOB_FACTS << 3;

/// The filter that finds which log lines each reader needs, built from the patterns of all readers:
/// the test runners' parsers, and the code that reads the job's and the CI service's own lines.
pub(super) static PREFILTER: LazyLock<Prefilter> = LazyLock::new(|| {
    let mut all = Vec::new();
    for (index, format) in FORMATS.iter().enumerate() {
        all.extend(format.triggers.iter().map(|&trigger| (trigger, 1 << index)));
    }
    all.extend(job::triggers().map(|trigger| (trigger, JOB_FACTS)));
    all.extend(ci_decorations::TRIGGERS.iter().map(|&trigger| (trigger, DECORATIONS)));
    all.extend(service_notices::triggers().map(|trigger| (trigger, NOTICES)));
    all.extend(wrapper_commands::TRIGGERS.iter().map(|&trigger| (trigger, WRAPPERS)));
    all.push((Trigger::Prefix(&[RUN_BEGINS, RUN_DISCARDED]), NOTICES));
    Prefilter::new(all)
});

/// Owns the parsers of one stream of lines, and passes each line to those that want it. A log is
/// one stream, unless its lines have labels.
#[derive(Default)]
pub(super) struct Dispatcher {
    pub(super) output: Output,
    /// Whether a tool has dropped the stream's blank lines.
    pub(super) lacks_blank_lines: bool,
    /// The parser of each log format, in the order of `FORMATS`. Each is created when a line first
    /// matches its patterns, so a test runner that is not in the log costs nothing.
    parsers: [Option<Box<dyn Parser>>; FORMATS.len()],
    wrappers: Wrappers,
    /// The parsers that currently want every log line, and not only the lines that match their
    /// patterns.
    wants_all: ReaderSet,
    /// The bit of the parser that is currently the only one to be given log lines, as while its
    /// runner is inside a test, or 0 if there is none.
    exclusive: ReaderSet,
    /// The readers whose patterns matched the last line that any reader wanted.
    last_triggered: ReaderSet,
    /// The state of the results when `failfirst order` last started a test run, to roll back to if
    /// it discards that run. A log of standard output alone lacks the line that marks the start, so
    /// the run is then assumed to start with the log.
    launched_run: Checkpoint,
}

/// What a command's echo says about its output, which may be in other streams than the echo.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Command {
    prints_a_file: bool,
    has_go_count: bool,
}

impl Dispatcher {
    pub(super) fn command(&self) -> Command {
        let Output { duplicates, has_go_count, .. } = &self.output;
        Command { prints_a_file: duplicates.prints_a_file, has_go_count: *has_go_count }
    }

    pub(super) fn set_command(&mut self, command: Command) {
        self.output.duplicates.prints_a_file = command.prints_a_file;
        self.output.has_go_count = command.has_go_count;
    }

    /// Returns whether some parser wants every line, as inside a run.
    #[inline]
    pub(super) fn wants_every_line(&self) -> bool {
        self.wants_all != 0
    }

    /// Returns the parsers that may be inside a run.
    pub(super) fn open_parsers(&self) -> ReaderSet {
        self.wants_all | self.last_triggered
    }

    /// Returns whether a test is running, so that other runners' output is that test's.
    pub(super) fn is_in_test(&self) -> bool {
        self.exclusive != 0
    }

    /// Passes a log line to the readers whose patterns it matched (`triggered`), and to those that
    /// want every line. While one parser has claimed the lines for itself, no other parser gets
    /// them. Returns the boundary that the line marks, if any.
    pub(super) fn dispatch<'a>(
        &mut self,
        line: Line<'a>,
        triggered: ReaderSet,
    ) -> Option<Boundary<'a>> {
        self.last_triggered = triggered;
        let mut boundary = None;
        if triggered & WRAPPERS != 0 {
            boundary = self.wrappers.read(line.text, self.is_in_test(), &mut self.output);
            boundary.inspect(|&boundary| self.apply_boundary(boundary));
        }
        let mut waiting = (triggered | self.wants_all) & PARSERS;
        if self.exclusive != 0 {
            waiting &= !self.exclusive;
            self.dispatch_to(self.exclusive, line);
        }
        let wants_all_before = self.wants_all;
        while waiting != 0 && self.exclusive == 0 {
            let reader = 1 << waiting.trailing_zeros();
            waiting &= !reader;
            self.dispatch_to(reader, line);
            if self.exclusive != 0 {
                self.cancel_opened_runs(self.wants_all & !wants_all_before & !reader);
            }
        }
        boundary
    }

    /// Cancels the test runs that the parsers in `readers` opened on the current line. Another
    /// parser has found that one of its tests starts on that line, so the rest was that test's own
    /// output.
    fn cancel_opened_runs(&mut self, readers: ReaderSet) {
        self.wants_all &= !readers;
        for (index, parser) in self.parsers.iter_mut().enumerate() {
            if let Some(parser) = parser.as_mut().filter(|_| readers & 1 << index != 0) {
                parser.cancel_opened_run();
            }
        }
    }

    fn dispatch_to(&mut self, reader: ReaderSet, mut line: Line<'_>) {
        let index = reader.trailing_zeros() as usize;
        // Mocha's parser takes a line for an outermost suite only after a blank one.
        line.after_blank |= self.lacks_blank_lines && FORMATS[index].name == mocha::FORMAT.name;
        let parser = self.parsers[index].get_or_insert_with(FORMATS[index].parser);
        let (wants_all, exclusive) = match parser.line(line, &mut self.output) {
            Interest::Triggers => (false, 0),
            Interest::AllLines => (true, 0),
            Interest::AllLinesExclusive => (true, reader),
            Interest::TriggersExclusive => (false, reader),
        };
        self.wants_all = if wants_all { self.wants_all | reader } else { self.wants_all & !reader };
        self.exclusive = exclusive;
    }

    /// Handles the service's notice that a command has ended.
    pub(super) fn end_command(&mut self) {
        self.apply_boundary(Boundary::NextCommand);
        self.output.has_go_count = false;
    }

    /// Ends every open test run when the log moves on to another command, retry or tox environment.
    /// What follows is read by fresh parsers, except for those that ask to be kept.
    pub(super) fn apply_boundary(&mut self, boundary: Boundary<'_>) {
        (self.wants_all, self.exclusive) = (0, 0);
        for slot in &mut self.parsers {
            if let Some(parser) = slot.take_if(|parser| parser.end_command(&mut self.output)) {
                parser.finish(&mut self.output);
            }
        }
        self.output.reset_command_state();
        self.wrappers.apply_boundary(boundary, &mut self.output);
    }

    /// Handles the lines with which `failfirst order` starts a run or discards it.
    pub(super) fn read_launch_marker(&mut self, text: &str) {
        if text.starts_with(RUN_BEGINS) {
            self.finish_parsers();
            self.launched_run = self.output.checkpoint();
        } else if text.starts_with(RUN_DISCARDED) {
            self.finish_parsers();
            self.output.discard_since(self.launched_run);
        }
    }

    /// Finishes every parser, even those that would outlive the end of a command.
    fn finish_parsers(&mut self) {
        (self.wants_all, self.exclusive) = (0, 0);
        for parser in self.parsers.iter_mut().filter_map(Option::take) {
            parser.finish(&mut self.output);
        }
        self.output.reset_command_state();
    }

    /// Finishes every parser, and returns what they found.
    pub(super) fn finish(mut self) -> Extraction {
        self.finish_parsers();
        self.end_command();
        let Extraction { formats, job, .. } = &mut *self.output;
        // A parser adds its runner's name itself only if the runner printed no result.
        let found = FORMATS.iter().filter(|format| formats.iter().any(|name| name == format.name));
        job.runners.extend(found.map(|format| format.runner.to_owned()));
        self.output.extraction
    }
}
