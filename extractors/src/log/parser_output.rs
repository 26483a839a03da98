//! The output that all log parsers write to: the extraction so far, and the state that spans runs.

use std::ops::{Deref, DerefMut};

use foldhash::HashMap;

use super::duplicate_runs::DuplicateRuns;
use super::partial_test_result::Test;
use crate::{DiagnosticKind, Extraction, TestResult, Totals};

/// A runner's closing total and its line number, or `None` if the run printed no total.
pub(super) type ClosingTotal = Option<(Totals, u64)>;

/// The scope in which a rerun of failed tests is matched with earlier failures: the log format's
/// name, the project's folder, and any tox or nox environment.
type Project = (&'static str, String, Option<String>);

/// A log's extraction so far, with what is needed to retry, deduplicate or discard its runs.
#[derive(Default)]
pub(super) struct Output {
    pub(super) extraction: Extraction,
    pub(super) duplicates: DuplicateRuns,
    /// The failed results that a rerun such as `pytest --last-failed` may retry. For each project,
    /// it maps the hash of a test's name to the index of its result.
    pub(super) failures: HashMap<Project, HashMap<u64, usize>>,
    /// Whether the current command, as the log echoes it, repeats Go tests with `-count`.
    pub(super) has_go_count: bool,
    /// The runs that the current command has printed.
    pub(super) command_runs: Vec<PrintedRun>,
    /// A test run of the current command that broke off inside a test, and may resume once a run
    /// that the test started has ended.
    pub(super) outer_run: Option<OuterRun>,
}

/// A run that the current command printed, even if it duplicates an earlier one.
pub(super) struct PrintedRun {
    pub(super) format: &'static str,
    /// The index of the run's first result.
    pub(super) first: usize,
    pub(super) totals: Totals,
}

/// A run that broke off inside a test, perhaps because that test started a nested run.
pub(super) struct OuterRun {
    pub(super) format: &'static str,
    pub(super) start: RunStart,
    pub(super) tests: Vec<Test>,
}

/// The state of a log's results just before a test run was added. It allows that run and later ones
/// to be discarded, if they turn out to be parts of one run and the runs that its tests started.
#[derive(Clone, Copy)]
pub(super) struct RunStart {
    checkpoint: Checkpoint,
    /// The number of runs that the command had printed.
    pub(super) runs_before: usize,
}

/// The state of the extraction at some line, to which it can be rolled back.
#[derive(Clone, Copy, Default)]
pub(super) struct Checkpoint {
    pub(super) results: usize,
    pub(super) diagnostics: usize,
    pub(super) totals: Totals,
    was_cut_off: bool,
    had_failed: bool,
}

impl Output {
    /// Adds a run, unless it is an earlier one printed again. `seconds` is the whole run's
    /// duration, if the runner prints it.
    pub(super) fn add_run(
        &mut self,
        format: &'static str,
        results: Vec<TestResult>,
        closing: ClosingTotal,
        seconds: Option<f64>,
    ) {
        let sum = Totals::of(&results);
        let total = closing.map_or(sum, |(total, _)| total);
        if self.add_if_new(format, results, total, seconds) && total != sum {
            let message = format!("the runner counts {total}, but its results add up to {sum}");
            self.diagnose(DiagnosticKind::TotalsDiffer, closing.map(|(_, line)| line), &message);
        }
    }

    /// Adds the result of a suite for which the runner printed no count of cases, unless it is an
    /// earlier result printed again. Only its named failed cases are added to the log's totals.
    pub(super) fn add_uncounted(&mut self, format: &'static str, suite: TestResult) {
        let failed = suite.failed_cases.len() as u64;
        self.add_if_new(format, vec![suite], Totals { tests: failed, failed, skipped: 0 }, None);
    }

    /// Adds a run's results and totals, unless the run is a duplicate. Returns whether it did.
    fn add_if_new(
        &mut self,
        format: &'static str,
        mut results: Vec<TestResult>,
        totals: Totals,
        seconds: Option<f64>,
    ) -> bool {
        self.command_runs.push(PrintedRun { format, first: self.results.len(), totals });
        if !self.duplicates.is_new(format, &results, totals, seconds) {
            return false;
        }
        self.note_format(format);
        self.totals += totals;
        let run = self.results.last().map_or(0, |last| last.run.saturating_add(1));
        results.iter_mut().for_each(|result| result.run = run);
        if self.results.is_empty() {
            self.results = results;
        } else {
            self.results.extend(results);
        }
        true
    }

    /// Returns the results from index `first` on. After a run is discarded, there may be none.
    pub(super) fn results_from(&mut self, first: usize) -> &mut [TestResult] {
        self.results.get_mut(first..).unwrap_or_default()
    }

    /// Merges the repeats of each test from index `first` on into one result, adding up their
    /// counts. Any failure fails the test. With `can_be_flaky`, a test that also passed is flaky.
    pub(super) fn merge_repeats(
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
            test.failure_details.extend(
                repeat
                    .failure_details
                    .into_iter()
                    .take(usize::from(test.failures == repeat.failures)),
            );
            test.flaky =
                can_be_flaky && test.failures > 0 && test.count > test.failures + test.skipped;
        }
    }

    /// Notes a run that printed no closing total.
    pub(super) fn cut_off(&mut self, runner: &str) {
        let message = format!("{runner} stopped before its closing total");
        self.diagnose(DiagnosticKind::CutOff, None, &message);
    }

    /// Notes a build that began and did not end, so that runs may be missing.
    pub(super) fn build_cut_off(&mut self, tool: &str) {
        let message = format!("{tool} stopped before the end of its build");
        self.diagnose(DiagnosticKind::CutOff, None, &message);
    }

    /// Notes a failure that belongs to no test.
    pub(super) fn suite_failure(&mut self, line: u64, message: &str) {
        self.diagnose(DiagnosticKind::SuiteFailure, Some(line), message);
    }

    /// Notes a test or class that started on `line` and never ended.
    pub(super) fn unfinished(&mut self, name: &str, line: u64) {
        let message = format!("{name} started and never ended");
        self.diagnose(DiagnosticKind::Unfinished, Some(line), &message);
    }

    /// Notes a run that was stopped from outside, whether or not it then printed a total.
    pub(super) fn interrupted(&mut self, runner: &str, line: u64) {
        let message = format!("{runner} was interrupted, so tests may be missing");
        self.diagnose(DiagnosticKind::CutOff, Some(line), &message);
    }

    /// Returns the current state of the extraction.
    pub(super) fn checkpoint(&self) -> Checkpoint {
        Checkpoint {
            results: self.results.len(),
            diagnostics: self.diagnostics.len(),
            totals: self.totals,
            was_cut_off: !self.complete,
            had_failed: self.job.failed,
        }
    }

    /// Returns the current state of the log's results, so that `discard_runs_since` can later
    /// discard the test runs added after this point.
    pub(super) fn run_start(&self) -> RunStart {
        RunStart { checkpoint: self.checkpoint(), runs_before: self.command_runs.len() }
    }

    /// Downgrades to `Unclear` the diagnostics of failures, crashes and cut-off runs since
    /// `checkpoint`, and restores the job's status. They are from an attempt that was retried, and
    /// so do not decide that status.
    pub(super) fn downgrade_failures_since(&mut self, checkpoint: Checkpoint) {
        self.restore_status(checkpoint);
        use DiagnosticKind::{Crashed, CutOff, SuiteFailure};
        for diagnostic in self.diagnostics.iter_mut().skip(checkpoint.diagnostics) {
            if matches!(diagnostic.kind, CutOff | Crashed | SuiteFailure) {
                diagnostic.kind = DiagnosticKind::Unclear;
                diagnostic.message.insert_str(0, "in an attempt that was retried: ");
            }
        }
    }

    fn restore_status(&mut self, checkpoint: Checkpoint) {
        self.complete = !checkpoint.was_cut_off;
        self.job.failed = checkpoint.had_failed;
    }

    /// Discards the results, totals and diagnostics added since `checkpoint`.
    pub(super) fn discard_since(&mut self, checkpoint: Checkpoint) {
        self.restore_status(checkpoint);
        self.results.truncate(checkpoint.results);
        self.diagnostics.truncate(checkpoint.diagnostics);
        self.totals = checkpoint.totals;
        self.command_runs.retain(|run| run.first < checkpoint.results);
    }

    /// Discards the runs since `start`, unless one is of a format other than `format`. Returns
    /// whether it did.
    pub(super) fn discard_runs_since(&mut self, start: RunStart, format: &str) -> bool {
        let are_own =
            self.command_runs.iter().skip(start.runs_before).all(|run| run.format == format);
        if are_own {
            self.discard_since(start.checkpoint);
        }
        are_own
    }

    /// Forgets the state that applies only within one command.
    pub(super) fn reset_command_state(&mut self) {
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
