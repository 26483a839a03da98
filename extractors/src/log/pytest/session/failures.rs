//! Reads the sections under `FAILURES` and `ERRORS`, and matches them to their tests.

use foldhash::HashMap;

use super::{Session, unruled_title};
use crate::failure::FailureText;
use crate::log::Test;
use crate::log::pytest::node_id;
use crate::log::text_parsing::{FastSplit, is_dotted_name};
use crate::{FailureKind, Verdict};

/// One failure's section: its heading and its traceback.
pub(super) struct Report {
    /// The test's name without its file, such as `TestCoupon.test_prices[1.5]`.
    pub(super) title: String,
    pub(super) line: u64,
    /// Whether the section is under `ERRORS`.
    pub(super) is_error: bool,
    pub(super) text: Box<FailureText>,
}

impl Session {
    /// Reads a line under `FAILURES` or `ERRORS`.
    pub(super) fn read_failure(&mut self, text: &str, line: u64) {
        let Some(title) = title(text) else {
            if let Some(report) = self.reports.last_mut().filter(|_| self.in_report) {
                report.text.line(text);
            }
            return;
        };
        let uncollected = title.strip_prefix("ERROR collecting ");
        self.in_report = uncollected.is_none();
        if let Some(file) = uncollected {
            return self.uncollected.push((file.to_owned(), line));
        }
        let erred = title.strip_prefix("ERROR at ").and_then(|rest| rest.cut(" of "));
        let mut text = Box::new(FailureText::of_pytest());
        if erred.is_some() {
            text.set_kind(FailureKind::Setup);
        }
        let title = erred.map_or(title, |(_, name)| name).to_owned();
        self.reports.push(Report { title, line, is_error: erred.is_some(), text });
    }

    /// Gives each failed test the traceback under its title. Titles name no file, so tests that
    /// share one get theirs only if they pair up in order.
    pub(super) fn match_reports_to_tests(&mut self) {
        let mut by_title: HashMap<String, (Vec<&mut Test>, Vec<Report>)> = HashMap::default();
        for test in self.tests.iter_mut().filter(|test| test.verdict == Some(Verdict::Failed)) {
            by_title.entry(node_id::title(&test.name)).or_default().0.push(test);
        }
        for report in self.reports.drain(..) {
            if let Some((_, reports)) = by_title.get_mut(without_subtest(&report.title)) {
                reports.push(report);
            }
        }
        for (tests, mut reports) in by_title.into_values() {
            // A test's own failure matters more than its tear-down's.
            reports.sort_by_key(|report| report.is_error);
            let are_alike = reports.iter().all(|report| report.is_error == reports[0].is_error);
            if tests.len() == 1 || are_alike && tests.len() == reports.len() {
                let pairs = tests.into_iter().zip(reports);
                for (test, report) in pairs.filter(|(_, report)| !report.text.is_empty()) {
                    test.failure = Some(report.text);
                }
            }
        }
    }
}

/// Reads the text after a node id in the short summary, such as ` - ValueError: empty cart`.
pub(super) fn read_summary_message(test: &mut Test, text: &str, is_error: bool) {
    let failure = test.failure.insert(Box::default());
    if is_error {
        failure.set_kind(FailureKind::Setup);
    }
    let message = text.strip_prefix(" - ").unwrap_or_default();
    // pytest cuts the message at the terminal's width, in the middle of a word.
    let whole_words =
        message.strip_suffix("...").map(|cut| cut.cut_last(" ").unwrap_or_default().0);
    failure.exception_line(whole_words.unwrap_or(message));
}

/// Returns the title in a heading such as `____ ERROR at setup of test_starts ____`.
fn title(text: &str) -> Option<&str> {
    let ruled = || {
        let inside = text.strip_prefix('_')?.strip_suffix('_')?.trim_matches('_');
        inside.strip_prefix(' ')?.strip_suffix(' ')
    };
    let is_name = |title: &&str| {
        title.starts_with("ERROR ") || title.split('[').next().is_some_and(is_dotted_name)
    };
    let title = ruled().or_else(|| unruled_title(text).filter(is_name));
    // A row of `_ _ _` separates the frames of a traceback.
    title.filter(|title| !title.starts_with("_ "))
}

/// Removes a subtest's description, as in `test_widths [narrow] (width=2)`, and a doctest's label.
fn without_subtest(title: &str) -> &str {
    let title = title.strip_prefix("[doctest] ").unwrap_or(title);
    title.split_once(' ').map(|(name, _)| name).filter(|name| !name.contains('[')).unwrap_or(title)
}
