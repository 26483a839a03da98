//! Reads the stack trace that Surefire prints under a failure's header.
//!
//! Parallel modules and forks share the console, so the trace is read only while nothing else
//! that Maven prints comes between its lines.

use super::events::Event;
use super::failed_case::FailedCase;
use crate::log::Line;

/// The texts that show a line to be Maven's or Surefire's own.
const MAVEN_TEXTS: &[&str] = &["[INFO]", "[ERROR]", "[WARNING]", "Tests run: ", "Results :"];

/// Follows the trace of the latest failure.
#[derive(Default)]
pub(super) struct Trace {
    /// The index of the result whose last failure is being printed.
    owner: Option<usize>,
    /// Whether the last line was a failure's header.
    after_header: bool,
}

impl Trace {
    /// Returns whether the next line may belong to a trace.
    pub(super) fn is_open(&self) -> bool {
        self.owner.is_some()
    }

    /// Starts the trace of a failure that was added to the result at index `owner`. After two
    /// headers in a row, a trace could be either's, and is not read.
    pub(super) fn open(&mut self, owner: Option<usize>) {
        let is_ambiguous = self.after_header;
        (self.owner, self.after_header) = (owner.filter(|_| !is_ambiguous), true);
    }

    /// Reads a line that is not a failure's header, and returns whether it is one of the trace's
    /// frames, which says nothing else.
    pub(super) fn line(&mut self, line: Line<'_>, events: &mut [Event]) -> bool {
        self.after_header = false;
        let Some(case) = self.case(events) else { return false };
        let text = line.text;
        let is_maven_s =
            text.starts_with("Running ") || MAVEN_TEXTS.iter().any(|start| text.starts_with(start));
        if is_maven_s || line.after_blank && case.text.is_past_message() {
            self.close(events);
            return false;
        }
        case.text.line(text);
        text.starts_with("\tat ") && text.ends_with(')')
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
