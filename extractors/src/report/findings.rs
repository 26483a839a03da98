//! What a format has found in a report, and the checks that all formats share.

use std::collections::HashSet;
use std::ops::Range;

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;

use super::fixture_time;
use super::limits::MAX_RESULT_BYTES;
use crate::number::{self, DecimalMark};
use crate::{DiagnosticKind, Extraction, Origin, TestResult, Totals, Verdict};

/// What a format fills in.
pub(super) struct Report {
    pub(super) extraction: Extraction,
    /// The mark to assume if no duration shows one. Once they are read, the one that they had.
    pub(super) usual_mark: DecimalMark,
    /// What the headers count.
    pub(super) claimed: Totals,
    /// Where each result's duration is in `written`. The decimal mark is judged from all of them at the end.
    durations: Vec<Option<Range<usize>>>,
    written: String,
    suites: Vec<Suite>,
    /// The results of each class that has a duration of its own, and that duration as written.
    classes: Vec<(Range<usize>, String)>,
    /// Of cases and of suites, so far.
    failures: u64,
    noted: HashSet<String>,
    bad_durations: Oddity,
    bad_verdicts: Oddity,
    held_bytes: usize,
}

/// A suite that has a verdict of its own, and has not ended.
struct Suite {
    name: String,
    failed: bool,
    failures_before: u64,
    results_before: usize,
    /// Its duration as written, if it is a class.
    class_time: Option<String>,
}

/// Values that could not be read: the first, and how many.
#[derive(Default)]
struct Oddity(Option<(String, u64)>);

impl Oddity {
    fn add(&mut self, text: &str) {
        self.0.get_or_insert_with(|| (text.to_owned(), 0)).1 += 1;
    }

    fn explain(self, consequence: &str, extraction: &mut Extraction) {
        if let Some((first, count)) = self.0 {
            let message = format!("\"{first}\" is no {consequence} ({count} in all)");
            extraction.diagnose(DiagnosticKind::Unclear, None, message);
        }
    }
}

impl Default for Report {
    fn default() -> Self {
        Self {
            extraction: Extraction::new(Origin::Report),
            usual_mark: DecimalMark::Point,
            claimed: Totals::default(),
            durations: Vec::new(),
            written: String::new(),
            suites: Vec::new(),
            classes: Vec::new(),
            failures: 0,
            noted: HashSet::new(),
            bad_durations: Oddity::default(),
            bad_verdicts: Oddity::default(),
            held_bytes: 0,
        }
    }
}

impl Report {
    /// Adds a case. `seconds` is its duration as a decimal number, unless it has one already.
    pub(super) fn add(&mut self, mut result: TestResult, seconds: Option<&str>) {
        trim(&mut result.suite);
        result.case.iter_mut().for_each(trim);
        let texts = [
            Some(&*result.suite),
            result.case.as_deref(),
            result.module.as_deref(),
            result.package.as_deref(),
            result.environment.as_deref(),
            seconds,
        ];
        self.hold(texts.into_iter().flatten().map(str::len).sum());
        self.failures += result.failures;
        self.extraction.results.push(result);
        let start = self.written.len();
        self.written += seconds.unwrap_or_default();
        self.durations.push(seconds.map(|_| start..self.written.len()));
    }

    /// Leaves out the results that are not at these indexes, since they are parts or copies of others.
    pub(super) fn keep_only(&mut self, indexes: impl Iterator<Item = usize>) {
        let results = &mut self.extraction.results;
        let before = results.len();
        let mut is_kept = vec![false; before];
        indexes.for_each(|index| is_kept[index] = true);
        let mut is_kept = is_kept.into_iter();
        results.retain(|_| is_kept.next() == Some(true));
        self.claimed.tests = self.claimed.tests.saturating_sub((before - results.len()) as u64);
    }

    /// Reads a suite's duration, with the decimal mark that the cases' durations had.
    pub(super) fn seconds(&self, text: &str) -> Option<f64> {
        read_seconds(text, self.usual_mark)
    }

    /// Reads a duration that is not written in seconds.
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

    /// Notes a case that is left out, since its format has no such verdict.
    pub(super) fn no_verdict(&mut self, written: Option<&str>) {
        self.bad_verdicts.add(written.unwrap_or_default());
    }

    /// Accounts for one thing that is kept until the report ends, with this much text.
    pub(super) fn hold(&mut self, text_bytes: usize) {
        self.hold_bytes(size_of::<TestResult>() + text_bytes);
    }

    pub(super) fn hold_bytes(&mut self, bytes: usize) {
        self.held_bytes = self.held_bytes.saturating_add(bytes);
    }

    /// Copies a text that is kept. Past the limit the copy is empty, since the report will be refused.
    pub(super) fn copy(&mut self, text: &str) -> String {
        self.hold_bytes(text.len());
        if self.is_full() { String::new() } else { text.to_owned() }
    }

    pub(super) fn is_full(&self) -> bool {
        self.held_bytes > MAX_RESULT_BYTES
    }

    pub(super) fn claim(&mut self, tests: Option<&str>) {
        self.claimed.tests += count(tests);
    }

    pub(super) fn claim_failed(&mut self, tests: Option<&str>) {
        self.claimed.failed += count(tests);
    }

    pub(super) fn has_failures(&self) -> bool {
        self.failures > 0
    }

    pub(super) fn enter_suite(&mut self, name: &str, failed: bool) {
        self.suites.push(Suite {
            name: name.to_owned(),
            failed,
            failures_before: self.failures,
            results_before: self.extraction.results.len(),
            class_time: None,
        });
    }

    /// Notes that the innermost suite is a class, with this duration.
    pub(super) fn time_class(&mut self, seconds: Option<&str>) {
        if let Some(seconds) = seconds {
            self.hold(seconds.len());
        }
        if let Some(suite) = self.suites.last_mut() {
            suite.class_time = seconds.map(str::to_owned);
        }
    }

    /// A suite that failed, with nothing in it that did, failed by itself.
    pub(super) fn leave_suite(&mut self) {
        let Some(suite) = self.suites.pop() else { return };
        if suite.failed && suite.failures_before == self.failures {
            self.suite_failed(&suite.name);
        }
        let cases = suite.results_before..self.extraction.results.len();
        let holds_class = self.classes.last().is_some_and(|(last, _)| last.end > cases.start);
        if let Some(time) = suite.class_time.filter(|_| !holds_class) {
            self.classes.push((cases, time));
        }
    }

    /// An empty name stands for the whole run.
    pub(super) fn suite_failed(&mut self, name: &str) {
        let name = if name.is_empty() { "the run" } else { name };
        self.note(DiagnosticKind::SuiteFailure, format!("{name} failed outside any of its tests"));
    }

    /// Adds a diagnostic, unless the same has been said.
    pub(super) fn note(&mut self, kind: DiagnosticKind, message: String) {
        self.hold(2 * message.len());
        self.failures += u64::from(kind == DiagnosticKind::SuiteFailure);
        if self.noted.insert(message.clone()) {
            self.extraction.diagnose(kind, None, message);
        }
    }

    /// Notes a start time. One with no offset is taken as UTC.
    pub(super) fn started(&mut self, text: Option<&str>) {
        let civil = |text: &str| TimeZone::UTC.to_timestamp(text.parse::<DateTime>().ok()?).ok();
        self.started_at(text.and_then(|text| text.parse().ok().or_else(|| civil(text))));
    }

    pub(super) fn started_at(&mut self, time: Option<Timestamp>) {
        let earliest = &mut self.extraction.job.started_at;
        *earliest = time.into_iter().chain(*earliest).min();
    }

    pub(super) fn finish(mut self, format: &str) -> Extraction {
        self.extraction.totals = Totals::of(&self.extraction.results);
        self.check_headers();
        let Self { mut extraction, bad_durations, bad_verdicts, .. } = self;
        bad_durations.explain("duration, so it is unknown", &mut extraction);
        bad_verdicts.explain("verdict, so its case is left out", &mut extraction);
        extraction.formats.push(format.to_owned());
        extraction
    }

    /// Gives the results their durations, once all have been added.
    pub(super) fn read_durations(&mut self) {
        let texts = self.durations.iter().map(|span| span.clone().map(|span| &self.written[span]));
        let shown = texts.clone().flatten().find_map(DecimalMark::shown_by);
        self.usual_mark = shown.unwrap_or(self.usual_mark);
        for (result, text) in self.extraction.results.iter_mut().zip(texts) {
            let Some(text) = text else { continue };
            result.seconds = read_seconds(text, self.usual_mark);
            if result.seconds.is_none() {
                self.bad_durations.add(text);
            }
        }
        for (cases, time) in std::mem::take(&mut self.classes) {
            if let Some(seconds) = self.seconds(&time) {
                fixture_time::add_remainder(&mut self.extraction.results, cases, seconds);
            }
        }
    }

    fn check_headers(&mut self) {
        let Totals { tests, failed, .. } = self.claimed;
        let found = self.extraction.totals.tests;
        // Some runners count the failed attempts of a test that passed in the end.
        let is_flake = |result: &TestResult| result.flaky && result.verdict == Verdict::Passed;
        if failed > 0 && !self.has_failures() && !self.extraction.results.iter().any(is_flake) {
            let message = format!("the report's headers count {failed} failed, but no case fails");
            self.note(DiagnosticKind::SuiteFailure, message);
        }
        if tests > found {
            let message = format!("the report's headers count {tests} tests, but it holds {found}");
            self.note(DiagnosticKind::TotalsDiffer, message);
        }
    }
}

fn read_seconds(text: &str, mark: DecimalMark) -> Option<f64> {
    // No runner groups thousands with a point.
    let only_point = text.contains('.') && !text.contains(',');
    number::seconds(text, if only_point { DecimalMark::Point } else { mark })
}

/// Removes the white space around a name, such as jest-junit's before a test that is in no `describe`.
fn trim(name: &mut String) {
    if name.trim().len() < name.len() {
        *name = name.trim().to_owned();
    }
}

/// A header's number, or 0 if it gives none.
pub(super) fn count(text: Option<&str>) -> u64 {
    text.and_then(|text| text.trim().parse::<u32>().ok()).map_or(0, u64::from)
}
