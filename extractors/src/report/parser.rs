//! The interface that each XML report format's parser implements.

use super::{Element, ReportBuilder};

/// An XML report format, and how to parse it.
pub(super) struct Format {
    /// The name that is listed in `Extraction::formats`.
    pub(super) name: &'static str,
    /// The names that the root element can have.
    pub(super) roots: &'static [&'static str],
    /// A part of the namespace that the root must declare, or empty if it needs none.
    pub(super) namespace: &'static str,
    pub(super) parser: fn() -> Box<dyn Parser>,
}

/// A state machine that reads one format's elements and adds its results to the report.
pub(super) trait Parser {
    /// Reads an element's start tag.
    fn open(&mut self, element: &Element<'_>, report: &mut ReportBuilder);

    /// Returns whether `close` needs the text of the element that has just opened.
    fn wants_text(&self, _: &Element<'_>) -> bool {
        false
    }

    /// Returns whether `close` needs the start of the text of the element that has just opened,
    /// which may be of any length.
    fn wants_text_start(&self, _: &Element<'_>) -> bool {
        false
    }

    /// Receives a raw piece of an element's text, when `wants_text` returned false for that
    /// element.
    fn skipped_text(&mut self, _: &[u8]) {}

    /// Reads an element's end, with its text if that was wanted.
    fn close(&mut self, _name: &str, _text: &str, _: &mut ReportBuilder) {}

    /// Completes the results, after their durations have been parsed. Returns whether the file
    /// really was of this format, since other kinds of XML use the same roots.
    fn finish(self: Box<Self>, _: &mut ReportBuilder) -> bool {
        true
    }
}
