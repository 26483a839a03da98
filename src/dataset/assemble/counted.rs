//! Which of the results in a job's files count.

use failfirst_extractors::{Granularity, Origin, TestResult, Totals, Verdict};

use super::copies::{drop_copied_logs, drop_copied_reports};
use super::covered::drop_covered;
use super::job_files::{JobFiles, Run, take_runs};
use super::modules::fill_in_modules;
use super::nested_classes::discount_nested_time;
use super::retries::{find_named_attempts, fold_retries};
use super::twins::drop_twins;

/// A job's results, with each run of a test once, however many files hold it.
pub(super) struct Counted {
    pub(super) origin: Origin,
    pub(super) totals: Totals,
    pub(super) runs: Vec<Run>,
    /// A runner counts a failure that no retry made good.
    pub(super) has_failure: bool,
    /// One runner named each of its tests, and another did not.
    pub(super) has_unnamed_runs: bool,
    pub(super) notes: Vec<String>,
}

pub(super) fn is_too_coarse(result: &TestResult, granularity: Option<Granularity>) -> bool {
    result.case.is_none() && granularity.unwrap_or(result.granularity) == Granularity::Case
}

impl Counted {
    /// Takes the results out of the files. `job_passed` is the service's word.
    pub(super) fn of(
        JobFiles { logs, reports, .. }: &mut JobFiles,
        job_passed: bool,
        granularity: Option<Granularity>,
    ) -> Self {
        find_named_attempts(logs);
        find_named_attempts(reports);
        drop_copied_logs(logs);
        if logs.iter().filter(|log| !log.extraction.results.is_empty()).count() < 2 {
            logs.iter_mut().for_each(|log| log.path = None);
        }
        fill_in_modules(reports, logs);
        drop_copied_reports(reports);
        drop_twins(reports);
        discount_nested_time(reports);

        let mut logged = take_runs(logs);
        let mut reported = take_runs(reports);
        let retried_in_logs = fold_retries(&mut logged, Origin::Log, job_passed);
        let retried_in_reports = fold_retries(&mut reported, Origin::Report, job_passed);
        drop_covered(&mut logged, &mut reported);

        let totals: Totals = logs.iter().map(|log| log.extraction.totals).sum();
        let mut counted = Self {
            origin: Origin::Log,
            totals,
            has_failure: totals.failed > retried_in_logs.max(retried_in_reports),
            runs: logged,
            has_unnamed_runs: false,
            notes: Vec::new(),
        };
        if !reported.is_empty() {
            if let from_logs @ 1.. = counted.results().count() {
                counted.notes.push(format!("results that only a log has: {from_logs}"));
            }
            counted.runs.splice(..0, reported);
            counted.origin = Origin::Report;
            counted.totals = counted.runs.iter().map(|run| Totals::of(&run.results)).sum();
        }
        let has_failed_result = counted.results().any(|result| result.verdict == Verdict::Failed);
        counted.has_failure |= has_failed_result;
        counted.drop_nameless();
        counted.drop_unnamed_runs(granularity);
        counted
    }

    pub(super) fn results(&self) -> impl Iterator<Item = &TestResult> + Clone {
        self.runs.iter().flat_map(|run| &run.results)
    }

    /// Returns the results that were taken out.
    fn take_out(&mut self, is_unwanted: impl Fn(&TestResult) -> bool) -> Vec<TestResult> {
        let mut unwanted = Vec::new();
        for run in &mut self.runs {
            unwanted.extend(run.results.extract_if(.., |result| is_unwanted(result)));
        }
        self.runs.retain(|run| !run.results.is_empty());
        unwanted
    }

    fn drop_nameless(&mut self) {
        let is_blank = |text: &str| text.trim().is_empty();
        let is_nameless =
            |it: &TestResult| is_blank(&it.suite) && it.case.as_deref().is_none_or(is_blank);
        if let nameless @ 1.. = self.take_out(is_nameless).len() {
            self.notes.push(format!("{nameless} of the results name no test, and are left out"));
        }
    }

    /// A run that does not name its tests must not cost the job those of its other runs.
    fn drop_unnamed_runs(&mut self, granularity: Option<Granularity>) {
        let is_unnamed = |result: &TestResult| {
            result.partial || granularity.is_none() && is_too_coarse(result, None)
        };
        // Reports name every test, so they count even if all of theirs failed.
        let shows_whole_run = |result: &TestResult| {
            !is_unnamed(result)
                && (result.verdict == Verdict::Passed || self.origin == Origin::Report)
        };
        if self.results().any(is_unnamed) && self.results().any(shows_whole_run) {
            let unnamed = self.take_out(is_unnamed);
            let failed = unnamed.iter().filter(|result| result.failures > 0).count();
            self.notes.push(format!(
                "results of runs that do not name each test are left out: {}, of which {failed} failed",
                unnamed.len()
            ));
            self.has_unnamed_runs = true;
        }
    }
}
