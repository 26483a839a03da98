//! What the parsers write to: the extraction so far, and the rules that hold for every runner's runs.

use std::ops::{Deref, DerefMut};

use foldhash::HashMap;

use super::nested_runs::OuterRun;
use super::reprints::Reprints;
use super::reruns::Failures;
use super::roster::Closing;
use crate::{DiagnosticKind, Extraction, Origin, TestResult, Totals};

pub(super) struct Output {
    extraction: Extraction,
    pub(super) reprints: Reprints,
    pub(super) failures: Failures,
    /// The current command, as the log echoes it, repeats Go tests with `-count`.
    pub(super) has_go_count: bool,
    /// The runs that the current command has printed.
    pub(super) command_runs: Vec<PrintedRun>,
    /// One of them that may go on, after a run that its test started.
    pub(super) outer_run: Option<OuterRun>,
}

pub(super) struct PrintedRun {
    pub(super) format: &'static str,
    /// The index of its first result.
    pub(super) first: usize,
    pub(super) totals: Totals,
}

/// How far the extraction had come at some line.
#[derive(Clone, Copy, Default)]
pub(super) struct Checkpoint {
    pub(super) results: usize,
    pub(super) diagnostics: usize,
    pub(super) totals: Totals,
    was_cut_off: bool,
    had_failed: bool,
}

impl Output {
    pub(super) fn new() -> Self {
        Self {
            extraction: Extraction::new(Origin::Log),
            reprints: Reprints::default(),
            failures: Failures::default(),
            has_go_count: false,
            command_runs: Vec::new(),
            outer_run: None,
        }
    }

    pub(super) fn into_extraction(self) -> Extraction {
        self.extraction
    }

    /// Adds a run, unless it is an earlier one printed again.
    pub(super) fn add_run(
        &mut self,
        format: &'static str,
        results: Vec<TestResult>,
        closing: Closing,
    ) {
        self.add_timed_run(format, results, closing, None);
    }

    /// The same, for a runner that prints how many `seconds` the whole run took.
    pub(super) fn add_timed_run(
        &mut self,
        format: &'static str,
        results: Vec<TestResult>,
        closing: Closing,
        seconds: Option<f64>,
    ) {
        let totals = closing.map_or_else(|| Totals::of(&results), |(total, _)| total);
        self.command_runs.push(PrintedRun { format, first: self.results.len(), totals });
        if self.reprints.is_new(format, &results, totals, seconds) {
            self.extraction.add_run(format, results, closing);
        }
    }

    /// Adds a suite whose cases no total counts, unless it is an earlier one printed again.
    pub(super) fn add_uncounted(&mut self, format: &'static str, suite: TestResult) {
        let failed = suite.failed_cases.len() as u64;
        let totals = Totals { tests: failed, failed, skipped: 0 };
        self.command_runs.push(PrintedRun { format, first: self.results.len(), totals });
        if self.reprints.is_new(format, std::slice::from_ref(&suite), totals, None) {
            self.extraction.add_uncounted(format, suite);
        }
    }

    /// The results from this index on. A discarded run can leave fewer than that.
    pub(super) fn results_from(&mut self, first: usize) -> &mut [TestResult] {
        self.results.get_mut(first..).unwrap_or_default()
    }

    /// Makes one result of the repeats of each test from index `first` on, with the counts of them
    /// all. Any failure fails it. With `can_be_flaky`, it is flaky if it passed too.
    pub(super) fn fold_repeats(
        &mut self,
        first: usize,
        can_be_flaky: bool,
        is_repeated: impl Fn(&TestResult) -> bool,
    ) {
        let mut indexes = HashMap::default();
        for repeat in self.results.split_off(first) {
            let name = (repeat.suite.clone(), repeat.case.clone());
            let index = *indexes.entry(name).or_insert(self.results.len());
            let Some(test) = self.results.get_mut(index).filter(|test| is_repeated(test)) else {
                self.results.push(repeat);
                continue;
            };
            test.verdict = test.verdict.max(repeat.verdict);
            test.seconds = test.seconds.into_iter().chain(repeat.seconds).reduce(f64::max);
            test.count += repeat.count;
            test.failures += repeat.failures;
            test.skipped += repeat.skipped;
            test.flaky =
                can_be_flaky && test.failures > 0 && test.count > test.failures + test.skipped;
        }
    }

    /// Notes a run that was stopped from outside, whether or not it then printed a total.
    pub(super) fn interrupted(&mut self, runner: &str, line: u64) {
        let message = format!("{runner} was interrupted, so tests may be missing");
        self.diagnose(DiagnosticKind::CutOff, Some(line), message);
    }

    pub(super) fn checkpoint(&self) -> Checkpoint {
        Checkpoint {
            results: self.results.len(),
            diagnostics: self.diagnostics.len(),
            totals: self.totals,
            was_cut_off: !self.complete,
            had_failed: self.job.failed,
        }
    }

    /// What failed or crashed since `checkpoint` was retried, and does not decide the job's status.
    pub(super) fn excuse_since(&mut self, checkpoint: Checkpoint) {
        self.restore_status(checkpoint);
        for diagnostic in self.diagnostics.iter_mut().skip(checkpoint.diagnostics) {
            if matches!(
                diagnostic.kind,
                DiagnosticKind::CutOff | DiagnosticKind::Crashed | DiagnosticKind::SuiteFailure
            ) {
                diagnostic.kind = DiagnosticKind::Unclear;
                diagnostic.message.insert_str(0, "in an attempt that was retried: ");
            }
        }
    }

    fn restore_status(&mut self, checkpoint: Checkpoint) {
        self.complete = !checkpoint.was_cut_off;
        self.job.failed = checkpoint.had_failed;
    }

    /// Takes back the runs since `checkpoint`.
    pub(super) fn discard_since(&mut self, checkpoint: Checkpoint) {
        self.restore_status(checkpoint);
        self.results.truncate(checkpoint.results);
        self.diagnostics.truncate(checkpoint.diagnostics);
        self.totals = checkpoint.totals;
        self.command_runs.retain(|run| run.first < checkpoint.results);
    }

    pub(super) fn end_command(&mut self) {
        self.command_runs.clear();
        self.outer_run = None;
    }
}

impl Deref for Output {
    type Target = Extraction;

    fn deref(&self) -> &Extraction {
        &self.extraction
    }
}

impl DerefMut for Output {
    fn deref_mut(&mut self) -> &mut Extraction {
        &mut self.extraction
    }
}
