//! Collects what a runner printed about one failure, and turns it into a [`Failure`].

mod lines;
mod python;

use super::exception::{Exception, is_type_name};
use super::frame::Frame;
use super::signature::Cause;
use super::{Failure, FailureKind, kind};
use crate::TestResult;

/// The longest path of a test's source file, and the most of its name that is read.
const MAX_NAME_BYTES: usize = 1000;

/// What a runner printed about one failure. It keeps a few kilobytes, however much it is given.
///
/// A log's parser passes each line of the failure's block to [`line`](Self::line), and a report's
/// parser calls [`of_report`](Self::of_report). Either may then say what else the runner knows, and
/// ends with [`add_to`](Self::add_to) or [`finish`](Self::finish).
#[derive(Clone, Debug, Default)]
pub(crate) struct FailureText {
    /// The exception that reached the runner.
    thrown: Exception,
    /// The first exception of the chain, if there are several.
    root: Option<Exception>,
    state: lines::State,
    python: python::State,
    in_fixture: bool,
    is_panic: bool,
    stated: Option<FailureKind>,
    hinted: Option<FailureKind>,
    file: Option<String>,
}

impl FailureText {
    /// Reads a failure as a report gives it. Any part may be empty, and `type_name` is ignored
    /// unless it is the name of a type. `trace` is the stack trace or the element's text.
    pub(crate) fn of_report(type_name: &str, message: &str, trace: &str) -> Self {
        let is_pytest = trace.starts_with("E   ") || trace.contains("\nE   ");
        let mut text = if is_pytest { Self::of_pytest() } else { Self::default() };
        text.lines(trace);
        if text.thrown.type_name.is_none() && !message.trim().is_empty() {
            let mut given = Self::default();
            given.lines(message);
            text.thrown.start("", false);
            text.thrown.type_name = given.thrown.type_name;
            given.thrown.message.lines().for_each(|line| text.thrown.add_to_message(line));
            text.thrown.thrown_at = text.thrown.thrown_at.or(given.thrown.thrown_at);
            text.root = text.root.or(given.root);
            text.hinted = text.hinted.or(given.hinted);
            text.stated = text.stated.or(given.stated);
        }
        // In a report, `Failed` is a label.
        if is_type_name(type_name, type_name != "Failed") && text.python.is_unused() {
            text.thrown.type_name = Some(type_name.to_owned());
        }
        text
    }

    /// Starts a failure whose lines are ignored until one names an exception's type.
    pub(crate) fn awaiting_type() -> Self {
        Self { state: lines::State::BeforeType, ..Self::default() }
    }

    /// Forgets the lines read so far, and keeps the kind and the file.
    pub(crate) fn restart(&mut self) {
        let Self { stated, hinted, file, .. } = std::mem::take(self);
        *self = Self { stated, hinted, file, ..Self::default() };
    }

    /// Reads a first line on which the runner prints an exception's type, if there is one.
    pub(crate) fn exception_line(&mut self, line: &str) {
        self.thrown.start(line.trim(), true);
        // pytest leaves out the type of a failed `assert` statement.
        if self.thrown.type_name.is_none() && self.thrown.message.starts_with("assert ") {
            self.thrown.type_name = Some("AssertionError".to_owned());
        }
    }

    /// Adds a line to the message as it is, even if it looks like a type or a frame.
    pub(crate) fn message_line(&mut self, line: &str) {
        self.thrown.add_to_message(line.trim());
    }

    /// Records the file in which the latest exception was thrown, where the runner prints no trace.
    pub(crate) fn thrown_in(&mut self, file: &str) {
        self.add_outer_frame(Frame { file, function: "" });
    }

    /// Ignores any further lines.
    pub(crate) fn end(&mut self) {
        self.state = lines::State::Ended;
    }

    /// Returns whether it is known where the latest exception was thrown.
    pub(crate) fn has_place(&self) -> bool {
        self.root.as_ref().unwrap_or(&self.thrown).thrown_at.is_some()
    }

    /// Returns whether a Rust panic has been read.
    pub(crate) fn is_panic(&self) -> bool {
        self.is_panic
    }

    /// Returns whether the message is over, since a frame or the end of the text has been read.
    pub(crate) fn is_past_message(&self) -> bool {
        matches!(self.state, lines::State::Frames | lines::State::Ended)
    }

    /// Returns whether the text names an exception's type or has a frame.
    pub(crate) fn has_trace(&self) -> bool {
        self.thrown.type_name.is_some() || self.root.is_some() || self.is_past_message()
    }

    /// Reads each line of `text`.
    pub(crate) fn lines(&mut self, text: &str) {
        text.lines().for_each(|line| self.line(line));
    }

    /// Records the kind that the runner states. An assertion or error still gives way to a time-out
    /// or a failed fixture that the text shows.
    pub(crate) fn set_kind(&mut self, kind: FailureKind) {
        self.stated = Some(kind);
    }

    /// Records the kind to assume if the text shows none, as from JUnit's `failure` or `error`.
    pub(crate) fn hint_kind(&mut self, kind: FailureKind) {
        self.hinted = Some(kind);
    }

    /// Records the test's own source file.
    pub(crate) fn set_file(&mut self, path: &str) {
        if !path.is_empty() && path.len() <= MAX_NAME_BYTES && !path.contains("://") {
            self.file = Some(path.to_owned());
        }
    }

    /// Returns whether neither an exception nor a message has been read.
    pub(crate) fn is_empty(&self) -> bool {
        self.thrown.is_empty()
    }

    /// Adds the failure to a result's details, unless nothing is known of it. `case` is the failed
    /// case, as in `failed_cases`, if the result is for a whole suite.
    pub(crate) fn add_to(&self, result: &mut TestResult, case: Option<&str>) {
        let name = case.or(result.case.as_deref()).unwrap_or_default();
        let failure = self.finish(&result.suite, name);
        let named = failure.map(|failure| Failure { case: case.map(str::to_owned), ..failure });
        result.failure_details.extend(named);
    }

    /// Returns the failure of the test with this suite and case, or `None` if nothing is known of
    /// it. Its `case` is not set.
    pub(crate) fn finish(&self, suite: &str, case: &str) -> Option<Failure> {
        let shown = kind::of(&self.thrown);
        let kind = self.kind(shown);
        let root = self.root.as_ref().filter(|root| !root.is_empty()).unwrap_or(&self.thrown);
        let stopped = kind.filter(|kind| matches!(kind, FailureKind::Timeout | FailureKind::Crash));
        let cause = Cause {
            root,
            root_kind: stopped
                .or_else(|| if self.root.is_some() { kind::of(root) } else { shown })
                .or(kind),
            // Where a test was when its time ran out is a matter of chance.
            thrown_at: (root.thrown_at.as_ref().or(self.thrown.thrown_at.as_ref()))
                .filter(|_| kind != Some(FailureKind::Timeout)),
            in_fixture: kind == Some(FailureKind::Setup),
            suite: &suite[..suite.floor_char_boundary(MAX_NAME_BYTES)],
            case: &case[..case.floor_char_boundary(MAX_NAME_BYTES)],
        };
        let failure = Failure {
            case: None,
            file: self.file.clone(),
            kind,
            exception: self.thrown.type_name.clone(),
            signature: (!root.is_empty() || stopped.is_some()).then(|| cause.signature()),
            message: Some(self.thrown.message.clone()).filter(|message| !message.is_empty()),
        };
        (failure != Failure::default()).then_some(failure)
    }

    /// Returns the kind of the failure, given the one that its exception shows.
    fn kind(&self, shown: Option<FailureKind>) -> Option<FailureKind> {
        use FailureKind::{Crash, Setup, Timeout};
        match (self.stated, shown) {
            (Some(kind @ (Crash | Setup | Timeout)), _) | (_, Some(kind @ (Crash | Timeout))) => {
                Some(kind)
            }
            _ if self.in_fixture => Some(Setup),
            (stated, shown) => stated.or(shown).or(self.hinted),
        }
    }

    /// Notes a frame of a trace whose innermost frame comes first.
    fn add_outer_frame(&mut self, frame: Frame<&str>) {
        self.in_fixture |= frame.is_fixture();
        let exception = self.root.as_mut().unwrap_or(&mut self.thrown);
        if exception.thrown_at.is_none() && frame.is_own() {
            exception.thrown_at = Some(frame.to_owned());
        }
    }
}
