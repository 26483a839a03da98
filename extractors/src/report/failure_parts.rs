//! Gathers what a report says about one failure, which it spreads over several fields.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;

use super::limits::MAX_FAILURE_BYTES;
use crate::failure::FailureText;
use crate::{Failure, FailureKind, TestResult};

/// The fields of one failure in a report. Any of them may be empty.
#[derive(Default)]
pub(super) struct FailureParts {
    type_name: String,
    pub(super) message: String,
    pub(super) trace: String,
    file: String,
    /// The file in which the failure was raised, if there is no trace to show it.
    origin: String,
    pub(super) stated: Option<FailureKind>,
    hinted: Option<FailureKind>,
}

impl FailureParts {
    /// Starts a failure whose kind the report states.
    pub(super) fn stated(kind: FailureKind) -> Self {
        Self { stated: Some(kind), ..Self::default() }
    }

    /// Starts a failure that is of this kind unless its text shows another.
    pub(super) fn hinted(kind: FailureKind) -> Self {
        Self { hinted: Some(kind), ..Self::default() }
    }

    /// Sets the message and the stack trace.
    pub(super) fn with_text(self, message: &str, trace: &str) -> Self {
        Self { message: start_of(message).to_owned(), trace: start_of(trace).to_owned(), ..self }
    }

    /// Sets the test's source file.
    pub(super) fn in_file(self, file: &str) -> Self {
        Self { file: start_of(file).to_owned(), ..self }
    }

    /// Sets the file in which the failure was raised.
    pub(super) fn thrown_in(self, file: &str) -> Self {
        Self { origin: file.to_owned(), ..self }
    }

    /// Sets the exception's type.
    pub(super) fn set_type(&mut self, name: Option<&str>) {
        start_of(name.unwrap_or_default()).clone_into(&mut self.type_name);
    }

    /// Returns the part that an XML element of this name holds, unless it has been read already.
    pub(super) fn part(&mut self, element: &str) -> Option<&mut String> {
        let part = match element {
            "message" | "Message" => &mut self.message,
            "stack-trace" | "StackTrace" | "full-stacktrace" => &mut self.trace,
            _ => return None,
        };
        part.is_empty().then_some(part)
    }

    /// Adds the failure to a result's details, unless nothing is known of it.
    pub(super) fn add_to(&self, result: &mut TestResult) {
        let [message, trace] = [&self.message, &self.trace].map(|text| without_colours(text));
        let mut text = FailureText::of_report(&self.type_name, &message, &trace);
        // NUnit 2 says this of each test in a fixture that could not be set up.
        let setup =
            self.message.starts_with("TestFixtureSetUp failed").then_some(FailureKind::Setup);
        self.stated.or(setup).into_iter().for_each(|kind| text.set_kind(kind));
        self.hinted.into_iter().for_each(|kind| text.hint_kind(kind));
        if !self.origin.is_empty() {
            text.thrown_in(&self.origin);
        }
        text.set_file(&self.file);
        text.add_to(result, None);
    }
}

/// Removes a terminal's colour codes. XML cannot hold their first character, so reporters spell it
/// in several ways.
fn without_colours(text: &str) -> Cow<'_, str> {
    static COLOUR: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?:\x1b|&amp#27;|&#27;|#x1B|\\u001[bB])\[[0-9;]*m").expect("a valid pattern")
    });
    // Most reports have none, and need not compile the pattern.
    let starts_code = |at: usize| {
        let rest = text[at + 1..].trim_start_matches(|c: char| c.is_ascii_digit() || c == ';');
        rest.starts_with('m') && text[..at].ends_with(['\x1b', ';', 'B', 'b'])
    };
    match memchr::memchr_iter(b'[', text.as_bytes()).any(starts_code) {
        true => COLOUR.replace_all(text, ""),
        false => text.into(),
    }
}

/// Returns as much of a failure's text as is read.
pub(super) fn start_of(text: &str) -> &str {
    &text[..text.floor_char_boundary(MAX_FAILURE_BYTES)]
}

/// Returns the memory that a result's failure details take.
pub(super) fn failure_bytes(result: &TestResult) -> usize {
    let bytes = |Failure { file, exception, message, .. }: &Failure| {
        let texts = [file, exception, message].into_iter().flatten();
        size_of::<Failure>() + texts.map(String::len).sum::<usize>()
    };
    result.failure_details.iter().map(bytes).sum()
}
