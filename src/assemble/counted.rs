//! Which of the results in a job's files count.

use failfirst_extractors::{Granularity, Origin, TestResult, Totals, Verdict};
use foldhash::HashSet;

use super::copies::{drop_copied_logs, drop_copied_reports, drop_reprinted_runs};
use super::covered::drop_covered;
use super::job_files::{JobFiles, Run, take_runs};
use super::modules::fill_in_modules;
use super::nested_classes::discount_nested_time;
use super::retries::{find_named_attempts, fold_retries};
use super::spellings::letters;
use super::twins::drop_twins;

/// A job's results, with each run of a test once, however many files hold it.
pub(super) struct Counted {
    pub(super) origin: Origin,
    pub(super) totals: Totals,
    pub(super) runs: Vec<Run>,
    /// A runner counts a failure that no retry made good.
    pub(super) has_failure: bool,
    /// Its logs count passes that no result names, and it has no report.
    pub(super) has_unnamed_passes: bool,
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
        let named: Totals = logged.iter().map(|run| Totals::of(&run.results)).sum();
        let retried_in_logs = fold_retries(&mut logged, job_passed);
        let retried_in_reports = fold_retries(&mut reported, job_passed);
        drop_reprinted_runs(&mut logged);
        drop_covered(&mut logged, &mut reported);

        let totals: Totals = logs.iter().map(|log| log.extraction.totals).sum();
        let mut counted = Self {
            origin: Origin::Log,
            totals,
            has_failure: totals.failed > retried_in_logs.max(retried_in_reports),
            has_unnamed_passes: reported.is_empty() && totals.passed() > named.passed(),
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

    /// A run that does not name its tests must not cost the job those of its other runs. Its failures stay.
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
            let case = |it: &TestResult| letters(&["", it.case.as_deref().unwrap_or(&it.suite)]);
            let failed = self.results().filter(|result| result.verdict == Verdict::Failed);
            // A report may have them under another suite's name.
            let known: HashSet<u64> = failed.map(case).collect();
            let failures = unnamed.into_iter().flat_map(named_failures);
            let results: Vec<_> = failures.filter(|it| !known.contains(&case(it))).collect();
            self.notes.push(format!(
                "of the runs that do not name each test, only the failures count: {}",
                results.len()
            ));
            self.runs.extend(
                Some(Run { results, ..Run::default() }).filter(|it| !it.results.is_empty()),
            );
            self.has_unnamed_runs = true;
        }
    }
}

/// The failed cases of a suite that was printed whole, or else the result itself if it failed.
fn named_failures(mut result: TestResult) -> Vec<TestResult> {
    if result.verdict != Verdict::Failed {
        return Vec::new();
    }
    result.partial = false;
    if result.granularity == Granularity::Suite || result.case.is_some() {
        return vec![result];
    }
    let mut cases = std::mem::take(&mut result.failed_cases);
    // A file that does not load has no case to blame, and so stands for itself.
    cases.extend(cases.is_empty().then(|| result.suite.clone()));
    let seconds = std::mem::take(&mut result.case_seconds);
    let failure = |name: String| {
        let (suite, case) = match name.split_once('#').filter(|_| !result.uncounted) {
            Some((class, case)) => (class.to_owned(), case.to_owned()),
            None => (result.suite.clone(), name.clone()),
        };
        TestResult {
            suite,
            case: Some(case),
            seconds: seconds.get(&name).copied(),
            count: 1,
            failures: 1,
            skipped: 0,
            uncounted: false,
            ..result.clone()
        }
    };
    cases.into_iter().map(failure).collect()
}
