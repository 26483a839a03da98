//! Reads Python's tracebacks and pytest's. In both, the innermost frame and the exception come
//! last, and a chain starts with its root cause.

use std::mem;

use super::{FailureText, lines};
use crate::failure::exception::{Exception, is_type_name, split_type};
use crate::failure::frame::{Frame, without_line};

/// The longest name of a function that is kept.
const MAX_NAME_BYTES: usize = 200;

/// The state of reading a traceback.
#[derive(Clone, Debug, Default)]
pub(super) struct State {
    layout: Layout,
    /// Whether the text is known to be pytest's, though a cause may be in Python's own layout.
    is_pytest: bool,
    /// The function whose source pytest is quoting.
    function: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum Layout {
    #[default]
    Unknown,
    /// The frames of a traceback whose first line has this indentation.
    Frames(usize),
    /// The message after a traceback's frames.
    Message,
    /// A traceback of pytest's, before its lines that start with `E`.
    PytestSource,
    /// A traceback of pytest's, from its first line that starts with `E`.
    PytestMessage,
}

impl State {
    /// Returns whether a line is in the body of the function that pytest is quoting.
    pub(super) fn is_quoted_body(&self, line: &str) -> bool {
        self.is_pytest && !self.function.is_empty() && line.starts_with(' ')
    }

    /// Returns whether no traceback has been seen.
    pub(super) fn is_unused(&self) -> bool {
        self.layout == Layout::Unknown
    }
}

impl FailureText {
    /// Starts a failure whose lines are a traceback of pytest's, which quotes source code.
    pub(crate) fn of_pytest() -> Self {
        let python = State { layout: Layout::PytestSource, is_pytest: true, ..State::default() };
        Self { python, ..Self::default() }
    }

    /// Reads a line if it belongs to a traceback, and returns whether it does.
    pub(super) fn read_python(&mut self, text: &str, indent: usize) -> bool {
        let layout = self.python.layout;
        let in_pytest = matches!(layout, Layout::PytestSource | Layout::PytestMessage);
        if layout == Layout::Unknown && self.state == lines::State::Frames {
            return false;
        }

        if layout != Layout::Unknown && continues_chain(text) {
            let cause = mem::take(&mut self.thrown);
            self.root.get_or_insert(cause);
            self.python.layout = if in_pytest || self.python.is_pytest {
                Layout::PytestSource
            } else {
                Layout::Message
            };
        } else if text == "Traceback (most recent call last):"
            && (layout == Layout::Unknown
                || layout == Layout::PytestSource && indent == 0
                || layout == Layout::Message && self.is_empty())
            && self.thrown.type_name.is_none()
        {
            self.thrown = Exception::default();
            self.python.layout = Layout::Frames(indent);
        } else if layout != Layout::Unknown && indent == 0 && text.starts_with("-----") {
            self.end();
        } else if let Layout::Frames(depth) = layout {
            if let Some(frame) = Frame::parse_python(text) {
                // Any text since the last frame was other output.
                self.thrown.start("", false);
                self.add_inner_frame(frame);
            } else if indent <= depth && split_type(text, true).is_some() {
                self.thrown.start(text, true);
                self.python.layout = Layout::Message;
            } else if indent <= depth {
                self.thrown.add_to_message(text);
            }
        } else if layout == Layout::Message {
            self.thrown.add_to_message(text);
        } else {
            return self.read_pytest(text, indent) || in_pytest;
        }
        true
    }

    /// Reads a line of pytest's traceback. Returns whether only pytest prints such a line.
    fn read_pytest(&mut self, text: &str, indent: usize) -> bool {
        if indent > 0 || text.starts_with("> ") {
            let source = text.trim_start_matches(['>', ' ']);
            let defined = source.strip_prefix("async ").unwrap_or(source).strip_prefix("def ");
            if let Some((name, _)) = defined.and_then(|rest| rest.split_once('('))
                && self.python.function.is_empty()
                && name.len() <= MAX_NAME_BYTES
            {
                self.python.function = name.to_owned();
            }
            return false;
        }
        if let Some(error) = text.strip_prefix("E   ").map(str::trim_start) {
            // A syntax error's place comes before its type.
            let is_first = self.python.layout != Layout::PytestMessage
                || self.thrown.message.starts_with("File \"") && split_type(error, false).is_some();
            if is_first {
                self.exception_line(error);
            } else {
                self.thrown.add_to_message(error);
            }
            self.python.layout = Layout::PytestMessage;
            return true;
        }

        let (place, rest) = text.split_once(' ').unwrap_or((text, ""));
        let file = place.strip_suffix(':').and_then(without_line);
        let Some(file) = file.filter(|file| file.ends_with(".py")) else {
            // With `pytrace=False` there is only a message. Arguments and xdist's worker come before one.
            if self.python.is_pytest
                && self.is_empty()
                && !text.contains(" = ")
                && !text.starts_with("[gw")
            {
                self.thrown.add_to_message(text);
            }
            return false;
        };
        let quoted = mem::take(&mut self.python.function);
        self.add_inner_frame(Frame { file, function: rest.strip_prefix("in ").unwrap_or(&quoted) });
        if self.python.layout != Layout::PytestMessage {
            self.thrown.start("", false);
            self.python.layout = Layout::PytestSource;
        }
        if self.thrown.type_name.is_none() && is_type_name(rest, true) {
            self.thrown.type_name = Some(rest.to_owned());
        }
        true
    }

    fn add_inner_frame(&mut self, frame: Frame<&str>) {
        self.in_fixture |= frame.is_fixture();
        if frame.is_own() {
            self.thrown.thrown_at = Some(frame.to_owned());
        }
    }
}

/// Returns whether a line says that the exception before it led to another.
fn continues_chain(text: &str) -> bool {
    text.starts_with("During handling of the above exception")
        || text.starts_with("The above exception was the direct cause")
}
