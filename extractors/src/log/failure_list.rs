//! Reads the numbered list of failures that JUnit's text runner and its descendants print before
//! their total.

use super::text_parsing::{split_count, split_numbered};
use super::{Line, TestList};
use crate::Verdict;

/// Tracks the sections of a list, and the entry whose message is being printed.
#[derive(Default)]
pub(super) struct FailureList {
    /// The verdict of the tests in the current section, if it gives them one.
    verdict: Option<Verdict>,
    /// The number of the section's last entry.
    number: u64,
    /// The name of the failed test that the next lines describe.
    described: Option<String>,
}

impl FailureList {
    /// Starts a section whose tests have this verdict. With `None`, its entries are ignored.
    pub(super) fn start_section(&mut self, verdict: Option<Verdict>) {
        *self = Self { verdict, ..Self::default() };
    }

    /// Returns the title on a line that starts the section's next entry, as `2) adds` does.
    pub(super) fn entry<'a>(&mut self, text: &'a str) -> Option<&'a str> {
        let (number, title) = split_numbered(text).filter(|_| self.verdict.is_some())?;
        (number == self.number + 1).then(|| {
            self.number = number;
            self.described = None;
            title
        })
    }

    /// Adds the current entry's test. If the test is listed twice, its first failure is kept.
    pub(super) fn add(&mut self, name: String, line: Line<'_>, tests: &mut TestList) {
        let Some(verdict) = self.verdict else { return };
        let is_new = tests.merge_mention(&name, verdict, line.number).failure.is_none();
        self.described = (is_new && verdict == Verdict::Failed).then_some(name);
    }

    /// Adds a line to the failure of the current entry's test.
    pub(super) fn describe(&self, text: &str, tests: &mut TestList) {
        if let Some(test) = self.described.as_ref().and_then(|name| tests.find(name)) {
            test.failure_text().line(text);
        }
    }
}

/// Returns what a section lists, such as `failure` for `There were 2 failures:`.
pub(super) fn section_subject(text: &str) -> Option<&str> {
    let counted = text.strip_prefix("There was ").or_else(|| text.strip_prefix("There were "))?;
    let subject = split_count(counted)?.1.strip_suffix(':')?;
    Some(subject.trim_start().trim_end_matches('s'))
}
