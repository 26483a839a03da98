//! Collects the results that a report's parser finds, and applies the checks that all formats
//! share.

use std::collections::HashSet;
use std::ops::Range;

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;

use super::failure_parts::failure_bytes;
use super::limits::MAX_RESULT_BYTES;
use super::{FailureParts, setup_teardown_time};
use crate::number::{self, DecimalMark};
use crate::{DiagnosticKind, Extraction, Origin, TestResult, Totals, Verdict};

/// The results and diagnostics of a report that is being read.
#[derive(Default)]
pub(super) struct ReportBuilder {
    pub(super) results: Vec<TestResult>,
    /// Everything found but the results, which `finish` moves in.
    pub(super) extraction: Extraction,
    /// The decimal separator to assume if none of the report's durations shows which it uses. After
    /// `read_durations`, it is the separator that they were parsed with.
    pub(super) usual_mark: DecimalMark,
    /// The counts of tests and failures that the report states in summary attributes, such as
    /// `tests="12"`, to be checked against the cases found.
    pub(super) declared: Totals,
    /// The failure of the case whose XML element is open. Its message and trace are filled in as
    /// their elements end.
    pub(super) failure: Option<FailureParts>,
    /// The range of each result's duration in `duration_text`. Durations are parsed at the end,
    /// since the decimal mark is detected from all of them.
    durations: Vec<Option<Range<usize>>>,
    duration_text: String,
    suites: Vec<Suite>,
    /// The test classes for which the report gives a duration: for each, the range of its cases in
    /// `results`, and that duration as written.
    classes: Vec<(Range<usize>, String)>,
    /// The number of failures so far, of cases and of suites.
    failures: u64,
    noted: HashSet<String>,
    bad_durations: InvalidValues,
    bad_verdicts: InvalidValues,
    /// An estimate of the memory that is kept until the report ends.
    used_bytes: usize,
}

/// A suite that has a verdict of its own, and has not ended.
struct Suite {
    name: String,
    failed: bool,
    failures_before: u64,
    results_before: usize,
    /// The suite's duration as written, if the suite is a class.
    class_time: Option<String>,
}

/// A tally of a report's values of one kind, such as durations, that could not be parsed: the first
/// such value, and how many there were.
#[derive(Default)]
struct InvalidValues(Option<(String, u64)>);

impl InvalidValues {
    fn add(&mut self, text: &str) {
        self.0.get_or_insert_with(|| (text.to_owned(), 0)).1 += 1;
    }

    fn diagnose(self, consequence: &str, extraction: &mut Extraction) {
        if let Some((first, count)) = self.0 {
            let message = format!("\"{first}\" is not a valid {consequence} ({count} in all)");
            extraction.diagnose(DiagnosticKind::Unclear, None, &message);
        }
    }
}

impl ReportBuilder {
    /// Adds a test case's result to the report. `seconds` is its duration as the report writes it,
    /// to be parsed later, or `None` if there is none or `result` has it already.
    pub(super) fn add(&mut self, mut result: TestResult, seconds: Option<&str>) {
        trim(&mut result.suite);
        result.case.iter_mut().for_each(trim);
        let TestResult { suite, case, module, package, environment, .. } = &result;
        let optional = [case, module, package, environment].into_iter().flatten().map(String::len);
        self.count_item(suite.len() + optional.sum::<usize>() + seconds.map_or(0, str::len));
        self.count_bytes(failure_bytes(&result));
        self.failures += result.failures;
        self.results.push(result);
        let start = self.duration_text.len();
        self.duration_text += seconds.unwrap_or_default();
        self.durations.push(seconds.map(|_| start..self.duration_text.len()));
    }

    /// Adds the open `failure`, if there is one, to the latest result.
    pub(super) fn end_failure(&mut self) {
        if let Some((parts, result)) = self.failure.take().zip(self.results.last_mut()) {
            parts.add_to(result);
            let bytes = failure_bytes(result);
            self.count_bytes(bytes);
        }
    }

    /// Drops the results that are not at these indexes, since they are parts or copies of others.
    pub(super) fn keep_only(&mut self, indexes: impl Iterator<Item = usize>) {
        let results = &mut self.results;
        let before = results.len();
        let mut is_kept = vec![false; before];
        indexes.for_each(|index| is_kept[index] = true);
        let mut is_kept = is_kept.into_iter();
        results.retain(|_| is_kept.next() == Some(true));
        self.declared.tests = self.declared.tests.saturating_sub((before - results.len()) as u64);
    }

    /// Parses a suite's duration, with the decimal mark that the cases' durations had.
    pub(super) fn seconds(&self, text: &str) -> Option<f64> {
        read_seconds(text, self.usual_mark)
    }

    /// Parses a duration that is not written in seconds, and notes it if that fails.
    pub(super) fn duration(
        &mut self,
        text: Option<&str>,
        parse: fn(&str) -> Option<f64>,
    ) -> Option<f64> {
        let seconds = parse(text?);
        if seconds.is_none() {
            self.bad_durations.add(text?);
        }
        seconds
    }

    /// Records, for a diagnostic, that a test case was left out because the report gives it a
    /// verdict, `written`, that is not recognized.
    pub(super) fn unknown_verdict(&mut self, written: Option<&str>) {
        self.bad_verdicts.add(written.unwrap_or_default());
    }

    /// Adds the size of one `TestResult`, plus `text_bytes`, to the estimate of the memory that the
    /// report uses, which is limited.
    pub(super) fn count_item(&mut self, text_bytes: usize) {
        self.count_bytes(size_of::<TestResult>() + text_bytes);
    }

    /// Counts bytes toward the memory limit.
    pub(super) fn count_bytes(&mut self, bytes: usize) {
        self.used_bytes = self.used_bytes.saturating_add(bytes);
    }

    /// Copies a text, and counts it toward the memory limit. Past the limit the copy is empty,
    /// since the report will be refused.
    pub(super) fn copy(&mut self, text: &str) -> String {
        self.count_bytes(text.len());
        if self.is_past_limit() { String::new() } else { text.to_owned() }
    }

    /// Returns whether the report is past the memory limit.
    pub(super) fn is_past_limit(&self) -> bool {
        self.used_bytes > MAX_RESULT_BYTES
    }

    /// Returns whether any case or suite has failed so far.
    pub(super) fn has_failures(&self) -> bool {
        self.failures > 0
    }

    /// Opens a suite that has a verdict of its own.
    pub(super) fn enter_suite(&mut self, name: &str, failed: bool) {
        self.suites.push(Suite {
            name: name.to_owned(),
            failed,
            failures_before: self.failures,
            results_before: self.results.len(),
            class_time: None,
        });
    }

    /// Notes that the innermost suite is a class, with this duration.
    pub(super) fn time_class(&mut self, seconds: Option<&str>) {
        if let Some(seconds) = seconds {
            self.count_item(seconds.len());
        }
        if let Some(suite) = self.suites.last_mut() {
            suite.class_time = seconds.map(str::to_owned);
        }
    }

    /// Closes the innermost suite. If it failed and nothing in it did, notes a failure of the suite
    /// itself.
    pub(super) fn leave_suite(&mut self) {
        let Some(suite) = self.suites.pop() else { return };
        if suite.failed && suite.failures_before == self.failures {
            self.suite_failed(&suite.name);
        }
        let cases = suite.results_before..self.results.len();
        let holds_class = self.classes.last().is_some_and(|(last, _)| last.end > cases.start);
        if let Some(time) = suite.class_time.filter(|_| !holds_class) {
            self.classes.push((cases, time));
        }
    }

    /// Notes that a suite failed outside its tests. An empty name means the whole run.
    pub(super) fn suite_failed(&mut self, name: &str) {
        let name = if name.is_empty() { "the run" } else { name };
        self.note(DiagnosticKind::SuiteFailure, &format!("{name} failed outside any of its tests"));
    }

    /// Adds a diagnostic, unless one with the same message exists.
    pub(super) fn note(&mut self, kind: DiagnosticKind, message: &str) {
        self.count_item(2 * message.len());
        self.failures += u64::from(kind == DiagnosticKind::SuiteFailure);
        if self.noted.insert(message.to_owned()) {
            self.extraction.diagnose(kind, None, message);
        }
    }

    /// Parses and records a start time. One with no offset is assumed to be UTC.
    pub(super) fn started(&mut self, text: Option<&str>) {
        let civil = |text: &str| TimeZone::UTC.to_timestamp(text.parse::<DateTime>().ok()?).ok();
        self.started_at(text.and_then(|text| text.parse().ok().or_else(|| civil(text))));
    }

    /// Records a start time in milliseconds since 1970. One before 1973 is in some other unit.
    pub(super) fn started_at_millisecond(&mut self, time: Option<f64>) {
        let time = time.filter(|&time| time >= 1e11);
        self.started_at(time.and_then(|time| Timestamp::from_millisecond(time as i64).ok()));
    }

    /// Records a start time. The earliest is the job's.
    pub(super) fn started_at(&mut self, time: Option<Timestamp>) {
        let earliest = &mut self.extraction.job.started_at;
        *earliest = time.into_iter().chain(*earliest).min();
    }

    /// Checks the results against the counts that the report itself states, and returns everything
    /// read from the report.
    pub(super) fn finish(mut self, format: &str) -> Extraction {
        self.extraction.totals = Totals::of(&self.results);
        self.check_headers();
        let Self { results, mut extraction, bad_durations, bad_verdicts, .. } = self;
        bad_durations.diagnose("duration, so it is unknown", &mut extraction);
        bad_verdicts.diagnose("verdict, so its case is left out", &mut extraction);
        extraction.note_format(format);
        Extraction { origin: Origin::Report, results, ..extraction }
    }

    /// Parses the results' durations, once all results have been added.
    pub(super) fn read_durations(&mut self) {
        let texts =
            self.durations.iter().map(|span| span.clone().map(|span| &self.duration_text[span]));
        let shown = texts.clone().flatten().find_map(DecimalMark::detect);
        self.usual_mark = shown.unwrap_or(self.usual_mark);
        for (result, text) in self.results.iter_mut().zip(texts) {
            let Some(text) = text else { continue };
            result.seconds = read_seconds(text, self.usual_mark);
            if result.seconds.is_none() {
                self.bad_durations.add(text);
            }
        }
        for (cases, time) in std::mem::take(&mut self.classes) {
            if let Some(seconds) = self.seconds(&time) {
                setup_teardown_time::add_remainder(&mut self.results, cases, seconds);
            }
        }
    }

    /// Adds a diagnostic if the report's own counts state more tests than were found in it, or
    /// state failures when none was found.
    fn check_headers(&mut self) {
        let Totals { tests, failed, .. } = self.declared;
        let found = self.extraction.totals.tests;
        // Some runners count the failed attempts of a test that passed in the end.
        let is_flake = |result: &TestResult| result.flaky && result.verdict == Verdict::Passed;
        if failed > 0 && !self.has_failures() && !self.results.iter().any(is_flake) {
            let message = format!("the report's headers count {failed} failed, but no case fails");
            self.note(DiagnosticKind::SuiteFailure, &message);
        }
        if tests > found {
            let message = format!("the report's headers count {tests} tests, but it holds {found}");
            self.note(DiagnosticKind::TotalsDiffer, &message);
        }
    }
}

fn read_seconds(text: &str, mark: DecimalMark) -> Option<f64> {
    // No runner groups thousands with a point.
    let only_point = text.contains('.') && !text.contains(',');
    number::seconds(text, if only_point { DecimalMark::Point } else { mark })
}

/// Removes the white space around a name, such as jest-junit's before a test that is in no
/// `describe`.
fn trim(name: &mut String) {
    if name.trim().len() < name.len() {
        *name = name.trim().to_owned();
    }
}
