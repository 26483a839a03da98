//! Reads the lines of a failure: a message, then frames, then any causes in the same layout.

use super::FailureText;
use crate::FailureKind;
use crate::failure::exception::{Exception, is_type_name, split_type};
use crate::failure::frame::{self, Frame, without_line};

/// The starts of the lines that name an exception's cause, on the JVM, in .NET and in Node.
const CAUSES: &[&str] = &["Caused by:", "---> ", "----> ", "---- ", "-------- ", "[cause]: "];

/// The starts of NUnit's messages for a failed set-up or tear-down.
const FIXTURES: &[&str] = &["SetUp : ", "TearDown : ", "OneTimeSetUp: "];

/// The part of a failure's text that is being read.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum State {
    #[default]
    Message,
    /// Text that the runner prints before the exception.
    BeforeType,
    /// The source that RSpec quotes, and the message after it, which may start with a type.
    AfterSource,
    Frames,
    /// A suppressed exception, whose lines have at least this indentation.
    Suppressed(usize),
    /// Text that says no more about the failure, such as the test's output.
    Ended,
}

impl FailureText {
    /// Reads the next line of the failure's message or stack trace, with its indentation. The
    /// layouts of the JVM, .NET, Node, Python, pytest, Ruby, RSpec, Go and Rust are recognized, and
    /// any other text is taken as the message.
    #[inline]
    pub(crate) fn line(&mut self, line: &str) {
        // Most lines say nothing more, and are passed over quickly.
        let is_outer_frame = || {
            self.state == State::Frames
                && line.trim_ascii_start().starts_with("at ")
                && self.has_place()
                && (self.in_fixture || !frame::may_be_fixture(line))
        };
        if self.state != State::Ended && !self.python.is_quoted_body(line) && !is_outer_frame() {
            self.read_line(line);
        }
    }

    fn read_line(&mut self, line: &str) {
        let text = line.trim_ascii();
        let indent = line.len() - line.trim_ascii_start().len();
        match self.state {
            _ if text.is_empty() || is_download_progress(text) => return,

            State::BeforeType if split_type(text, false).is_none() => return,
            State::BeforeType => self.state = State::Message,
            State::Suppressed(depth) if indent >= depth => return,
            State::Suppressed(_) => self.state = State::Frames,
            _ => {}
        }
        if self.read_python(text, indent) {
            return;
        }
        if let Some(frame) = Frame::parse_at(text).or_else(|| Frame::parse_ruby(text)) {
            self.state = State::Frames;
            self.add_outer_frame(frame);
        } else if let Some(cause) = cause(text) {
            self.state = State::Message;
            self.root.insert(Exception::default()).start(cause, false);
        } else if indent > 0 && text.starts_with("Suppressed: ") {
            self.state = State::Suppressed(indent);
        } else if is_quoted_source(text) || text == "Stack Trace:" {
            self.state = State::Frames;
        } else if self.state != State::Frames {
            if !self.read_panic(text) {
                self.read_message(text);
            }
        } else if split_type(text, false).is_some() {
            // The causes that follow are another exception's.
            self.state = State::Ended;
        }
    }

    fn read_message(&mut self, text: &str) {
        let exception = self.root.as_mut().unwrap_or(&mut self.thrown);
        if self.state == State::AfterSource
            && text.strip_suffix(':').is_some_and(|name| is_type_name(name, true))
        {
            self.state = State::Message;
            exception.start(text, true);
        } else if !exception.is_empty() || self.is_panic {
            exception.add_to_message(text);
        } else if text.starts_with("Failure/Error:") {
            self.state = State::AfterSource;
            self.hinted = Some(FailureKind::Assertion);
        } else if let Some((file, message)) = split_go_log(text) {
            exception.add_to_message(message);
            self.hinted = Some(FailureKind::Assertion);
            self.thrown_in(file);
        } else if let Some(rest) = FIXTURES.iter().find_map(|start| text.strip_prefix(start)) {
            self.in_fixture = true;
            exception.start(rest, false);
        } else if !(text.starts_with("Test method ") && text.ends_with(" threw exception:")) {
            exception.start(text.strip_prefix("Uncaught ").unwrap_or(text), false);
        }
    }

    /// Reads the first line of a panic in Go or Rust, which replaces what the test printed before.
    /// Returns whether the line is one.
    fn read_panic(&mut self, text: &str) -> bool {
        if let Some(message) = text.strip_prefix("panic: ") {
            self.thrown = Exception::default();
            self.thrown.start(message.split(" [recovered").next().unwrap_or(message), false);
            let is_timeout = message.starts_with("test timed out");
            self.stated = Some(if is_timeout { FailureKind::Timeout } else { FailureKind::Crash });
            self.state = State::Ended;
            return true;
        }
        let panic = text.strip_prefix("thread '").and_then(|rest| rest.split_once(" panicked at "));
        let Some((_, rest)) = panic else {
            let is_end = text == "stack backtrace:" || text.starts_with("note: run with `RUST_");
            self.state = if is_end { State::Ended } else { self.state };
            return is_end;
        };
        // Before Rust 1.73, the message came first, in quotes.
        let (message, place) = match rest.strip_prefix('\'') {
            Some(quoted) => quoted.rsplit_once("', ").unwrap_or((quoted, "")),
            None => ("", rest.trim_end_matches(':')),
        };
        (self.thrown, self.root) = (Exception::default(), None);
        self.thrown.add_to_message(message);
        (self.hinted, self.is_panic) = (Some(FailureKind::Error), true);
        if let Some(file) = without_line(place) {
            self.thrown_in(file);
        }
        true
    }
}

/// Returns the exception on a line that names a cause.
fn cause(text: &str) -> Option<&str> {
    let cause = CAUSES.iter().find_map(|start| text.strip_prefix(start))?.trim_start();
    // Gradle prints the exception on the next line.
    (cause.is_empty() || split_type(cause, false).is_some()).then_some(cause)
}

/// Returns whether a line is like `4/5 KB`, which Maven prints for one module while another's tests
/// run.
fn is_download_progress(text: &str) -> bool {
    let is_amount = |c: char| c.is_ascii_digit() || " /.kKMB".contains(c);
    text.ends_with('B')
        && (text.starts_with("Progress (") || text.contains('/') && text.chars().all(is_amount))
}

/// Returns whether a line is the source that Jest quotes, such as `> 3 | expect(total)`.
fn is_quoted_source(text: &str) -> bool {
    let text = text.strip_prefix('>').unwrap_or(text).trim_ascii_start();
    let rest = text.trim_start_matches(|c: char| c.is_ascii_digit());
    rest.len() < text.len() && rest.starts_with(" |")
}

/// Splits `cart_test.go:11: got 4` into the file and the message.
fn split_go_log(text: &str) -> Option<(&str, &str)> {
    let (place, message) = text.split_once(' ').unwrap_or((text, ""));
    let file = without_line(place.strip_suffix(':')?)?;
    file.ends_with(".go").then_some((file, message.trim_start()))
}
