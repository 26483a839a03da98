//! Reads the tree of tests that karma-spec-reporter and karma-mocha-reporter print.

use super::status_line::split_browser;
use crate::Verdict::{self, Failed, Passed, Skipped};
use crate::log::suite_headings::{HeadingStack, is_output};
use crate::log::text_parsing::{join_name, split_duration, split_indent, split_mark};
use crate::log::{Line, TestList};

const MARKS: &[(char, Verdict)] = &[
    ('✓', Passed),
    ('✔', Passed),
    ('√', Passed),
    ('✗', Failed),
    ('✖', Failed),
    ('×', Failed),
    ('-', Skipped),
];

/// The tests of a tree so far.
#[derive(Default)]
pub(super) struct Tree {
    pub(super) tests: TestList,
    /// Whether the failed tests are being printed again, with their errors.
    pub(super) is_repeating: bool,
    headings: HeadingStack,
    /// The name and indentation of the failed test whose error is being printed.
    described: Option<(String, usize)>,
}

impl Tree {
    pub(super) fn line(&mut self, line: Line<'_>) {
        let (indent, text) = split_indent(line.text);
        let depth = (indent / 2).checked_sub(1).filter(|_| indent.is_multiple_of(2));
        if let Some((depth, (verdict, title))) = depth.zip(split_mark(text, MARKS)) {
            return self.read_test(depth, verdict, title, line.number);
        }
        self.described.take_if(|_| line.after_blank && depth.is_some());
        let is_error = |(_, depth): &&(String, usize)| {
            text.starts_with('\t') || self.is_repeating && indent >= *depth
        };
        if let Some((name, _)) = self.described.as_ref().filter(is_error) {
            let is_browser = split_browser(text).is_some_and(|(_, rest)| rest.is_empty());
            if let Some(test) = self.tests.find(name).filter(|_| !is_browser) {
                test.failure_text().line(text);
            }
        } else if let Some(depth) = depth.filter(|_| !is_output(text)) {
            self.headings.enter(depth, text);
        }
    }

    fn read_test(&mut self, depth: usize, verdict: Verdict, title: &str, line: u64) {
        let Some(suite) = self.headings.path(depth).filter(|suite| !suite.is_empty()) else {
            return;
        };
        let skipped = title.strip_suffix(" (skipped)");
        let slow = title.rsplit_once(" (slow: ").map(|(title, _)| title);
        let (title, seconds) = split_duration(skipped.or(slow).unwrap_or(title));
        let verdict = if skipped.is_some() { Skipped } else { verdict };
        // The XML repeats the suite in the case.
        let name = join_name(suite, &format!("{suite} {title}"));
        if !self.is_repeating {
            self.tests.add(&name, Some(verdict), line).seconds = seconds;
        }
        self.described = (verdict == Failed).then_some((name, 2 * depth + 2));
    }
}
