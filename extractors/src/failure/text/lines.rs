//! Reads the lines of a failure: a message, then frames, then any causes in the same layout.

use super::FailureText;
use crate::FailureKind;
use crate::failure::exception::{Exception, split_type};
use crate::failure::frame::{Frame, without_line};

/// The starts of the lines that name an exception's cause, on the JVM, in .NET and in Node.
const CAUSES: &[&str] = &["Caused by:", "---> ", "----> ", "---- ", "-------- ", "[cause]: "];

/// The part of a failure's text that is being read.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum State {
    #[default]
    Message,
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
    pub(crate) fn line(&mut self, line: &str) {
        let text = line.trim_ascii();
        let indent = line.len() - line.trim_ascii_start().len();
        match self.state {
            _ if text.is_empty() => return,
            State::Ended => return,
            State::Suppressed(depth) if indent >= depth => return,
            State::Suppressed(_) => self.state = State::Frames,
            _ => {}
        }
        if self.read_python(text, indent) {
            return;
        }
        let at = text.strip_prefix("at ").and_then(Frame::parse_at);
        if let Some(frame) = at.or_else(|| Frame::parse_ruby(text)) {
            self.state = State::Frames;
            self.add_outer_frame(frame);
        } else if let Some(cause) = cause(text) {
            self.state = State::Message;
            self.root.insert(Exception::default()).start(cause, false);
        } else if indent > 0 && text.starts_with("Suppressed: ") {
            self.state = State::Suppressed(indent);
        } else if is_quoted_source(text) {
            self.state = State::Frames;
        } else if !self.read_panic(text) && self.state != State::Frames {
            self.read_message(text);
        }
    }

    fn read_message(&mut self, text: &str) {
        let exception = self.root.as_mut().unwrap_or(&mut self.thrown);
        if exception.is_empty() && text.starts_with("Failure/Error:") {
            self.state = State::AfterSource;
            self.hinted = Some(FailureKind::Assertion);
        } else if self.state == State::AfterSource
            && text.strip_suffix(':').is_some_and(is_ruby_class)
        {
            self.state = State::Message;
            exception.start(text, true);
        } else if !exception.is_empty() {
            exception.add_to_message(text);
        } else if let Some((file, message)) = split_go_log(text) {
            exception.start(message, false);
            self.hinted = Some(FailureKind::Assertion);
            self.add_outer_frame(Frame { file, function: "" });
        } else {
            exception.start(text, false);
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
        if let Some(file) = without_line(place) {
            self.add_outer_frame(Frame { file, function: "" });
        }
        true
    }
}

/// Returns the exception on a line that names a cause.
fn cause(text: &str) -> Option<&str> {
    let cause = CAUSES.iter().find_map(|start| text.strip_prefix(start))?.trim_start();
    split_type(cause, false).map(|_| cause)
}

/// Returns whether a line is the source that Jest quotes, such as `> 3 | expect(total)`.
fn is_quoted_source(text: &str) -> bool {
    let text = text.strip_prefix('>').unwrap_or(text).trim_ascii_start();
    let rest = text.trim_start_matches(|c: char| c.is_ascii_digit());
    rest.len() < text.len() && rest.starts_with(" |")
}

/// Returns whether a name in RSpec's message is a class, and not a heading such as `Diff`.
fn is_ruby_class(name: &str) -> bool {
    !name.contains(' ') && name.bytes().filter(u8::is_ascii_uppercase).count() > 1
}

/// Splits `cart_test.go:11: got 4` into the file and the message.
fn split_go_log(text: &str) -> Option<(&str, &str)> {
    let (place, message) = text.split_once(' ').unwrap_or((text, ""));
    let file = without_line(place.strip_suffix(':')?)?;
    file.ends_with(".go").then_some((file, message.trim_start()))
}
