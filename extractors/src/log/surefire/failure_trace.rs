//! Reads the stack trace that Surefire prints under a failure's header.
//!
//! Parallel modules and forks share the console, so the trace is read only while nothing else
//! that Maven prints comes between its lines.

use super::events::Event;
use super::failed_case::FailedCase;
use crate::log::Line;

/// The start of a line that names an exception's cause.
pub(super) const CAUSED_BY: &str = "Caused by: ";

/// The starts of Maven's and Surefire's own lines.
const MAVEN_TEXTS: &[&str] =
    &["[INFO]", "[ERROR]", "[WARNING]", "Running ", "Tests run: ", "Results :"];

/// The number of frames after the innermost of the project's own that are searched for a fixture.
const MAX_OUTER_FRAMES: u32 = 6;

/// Follows the trace of the latest failure.
#[derive(Default)]
pub(super) struct Trace {
    /// The index of the result whose last failure is being printed.
    owner: Option<usize>,
    /// The line number of the last failure's header.
    header: Option<u64>,
    /// The number of frames read since the place of the latest exception became known.
    outer_frames: u32,
}

impl Trace {
    /// Returns whether the next line may belong to a trace.
    pub(super) fn is_open(&self) -> bool {
        self.owner.is_some()
    }

    /// Returns whether any line but a `Caused by:` can still add to the trace.
    pub(super) fn needs_every_line(&self) -> bool {
        self.is_open() && self.outer_frames <= MAX_OUTER_FRAMES
    }

    /// Starts the trace of a failure that was added to the result at index `owner`. After two
    /// headers in a row, a trace could be either's, and is not read.
    pub(super) fn open(&mut self, owner: Option<usize>, line: u64) {
        let is_ambiguous = self.header.replace(line).is_some_and(|last| last + 1 == line);
        (self.owner, self.outer_frames) = (owner.filter(|_| !is_ambiguous), 0);
    }

    /// Reads a line, and returns whether it is one of the trace's frames, which says nothing else.
    pub(super) fn line(&mut self, line: Line<'_>, events: &mut [Event]) -> bool {
        let Some(case) = self.case(events) else { return false };
        let text = line.text;
        let is_frame =
            text.starts_with("\tat ") && text.ends_with([')', ']']) || text.starts_with("\t... ");
        let is_maven_s =
            || MAVEN_TEXTS.iter().any(|start| text.starts_with(start)) || text.contains(" <<< ");
        if line.after_blank && case.text.is_past_message() || !is_frame && is_maven_s() {
            self.close(events);
            return false;
        }
        if text.starts_with(CAUSED_BY) {
            self.outer_frames = 0;
        } else if !self.needs_every_line() {
            return is_frame;
        }
        case.text.line(text);
        self.outer_frames += u32::from(case.text.has_place());
        is_frame
    }

    /// Ends the trace. Text with no type or frame was other output, and is dropped.
    pub(super) fn close(&mut self, events: &mut [Event]) {
        if let Some(case) = self.case(events).filter(|case| !case.text.has_trace()) {
            case.text.restart();
        }
        self.owner = None;
    }

    fn case<'a>(&self, events: &'a mut [Event]) -> Option<&'a mut FailedCase> {
        match events.get_mut(self.owner?)? {
            Event::Result(result) => result.failures.last_mut(),
            _ => None,
        }
    }
}
