//! Decides which of the test results in a job's files count, by removing duplicates and merging
//! retries.

use failfirst_extractors::{Granularity, Origin, TestResult, Totals, Verdict};
use foldhash::HashSet;

use super::drop_duplicate_files::{drop_copied_logs, drop_copied_reports, drop_reprinted_runs};
use super::duplicate_formats::drop_duplicate_formats;
use super::infer_maven_modules::fill_in_modules;
use super::job_files::{JobFiles, Run, take_runs};
use super::match_logs_to_reports::drop_reported;
use super::nested_classes::discount_nested_time;
use super::normalize_names::letters_hash;
use super::retries::{find_named_attempts, fold_retries};
use crate::store::{self, JobRecord, ServiceStatus, Store};

/// A job's test results, with each execution of a test counted once, however many logs and reports
/// have it.
pub struct JobResults {
    /// Whether the results come from reports, or only from logs.
    pub origin: Origin,
    pub totals: Totals,
    pub runs: Vec<Run>,
    /// Whether a runner counted a failure that no retry fixed.
    pub has_failure: bool,
    /// Whether the job has no report, and its logs count more passes than they name.
    pub has_unnamed_passes: bool,
    /// Whether the job had both a test run that named each of its tests and one that did not. Of
    /// the latter, only the failures are kept.
    pub has_unnamed_runs: bool,
    /// The job's files, with their results moved out.
    pub files: JobFiles,
}

/// Whether a result is for a whole suite, where single cases are wanted.
pub fn is_too_coarse(result: &TestResult, granularity: Option<Granularity>) -> bool {
    result.case.is_none() && granularity.unwrap_or(result.granularity) == Granularity::Case
}

impl JobResults {
    /// Reads a stored job's results. A Jenkins pipeline with stages has none of its own, since they
    /// count under the stages.
    pub fn read(
        store: &Store,
        record: &JobRecord,
        granularity: Option<Granularity>,
    ) -> Result<Self, store::Error> {
        let passed = record.status == Some(ServiceStatus::Passed);
        let mut job = Self::of(JobFiles::read(store, record)?, passed, granularity);
        job.runs.retain(|_| !record.has_stages);
        Ok(job)
    }

    /// Collects the results that count from a job's files. `job_passed` is whether the CI service
    /// says that the job passed.
    pub fn of(mut files: JobFiles, job_passed: bool, granularity: Option<Granularity>) -> Self {
        let JobFiles { logs, reports, .. } = &mut files;
        find_named_attempts(logs);
        find_named_attempts(reports);
        drop_copied_logs(logs);
        if logs.iter().filter(|log| !log.extraction.results.is_empty()).count() < 2 {
            logs.iter_mut().for_each(|log| log.path = None);
        }
        fill_in_modules(reports, logs);
        drop_copied_reports(reports);
        drop_duplicate_formats(reports);
        discount_nested_time(reports);

        let mut logged = take_runs(logs);
        let mut reported = take_runs(reports);
        let named: Totals = logged.iter().map(|run| Totals::of(&run.results)).sum();
        let retried_in_logs = fold_retries(&mut logged, job_passed);
        let retried_in_reports = fold_retries(&mut reported, job_passed);
        drop_reprinted_runs(&mut logged);
        drop_reported(&mut logged, &mut reported);

        let totals: Totals = logs.iter().map(|log| log.extraction.totals).sum();
        let mut job = Self {
            origin: Origin::Log,
            totals,
            has_failure: totals.failed > retried_in_logs.max(retried_in_reports),
            has_unnamed_passes: reported.is_empty() && totals.passed() > named.passed(),
            runs: logged,
            has_unnamed_runs: false,
            files,
        };
        if !reported.is_empty() {
            if let from_logs @ 1.. = job.results().count() {
                job.files.notes.push(format!("results that only a log has: {from_logs}"));
            }
            job.runs.splice(..0, reported);
            job.origin = Origin::Report;
            job.totals = job.runs.iter().map(|run| Totals::of(&run.results)).sum();
        }
        let has_failed_result = job.results().any(|result| result.verdict == Verdict::Failed);
        job.has_failure |= has_failed_result;
        job.drop_nameless();
        job.drop_unnamed_runs(granularity);
        job
    }

    pub fn results(&self) -> impl Iterator<Item = &TestResult> + Clone {
        self.runs.iter().flat_map(|run| &run.results)
    }

    /// Removes the unwanted results, and returns them.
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
        let is_nameless = |result: &TestResult| {
            is_blank(&result.suite) && result.case.as_deref().is_none_or(is_blank)
        };
        if let nameless @ 1.. = self.take_out(is_nameless).len() {
            let note = format!("{nameless} of the results name no test, and are left out");
            self.files.notes.push(note);
        }
    }

    /// Drops the test runs that do not name each test, except for their failures, if another of the
    /// job's runs does name its tests. Otherwise such a run would get the whole job left out of the
    /// history.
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
            let case = |of: &TestResult| letters_hash("", of.case.as_deref().unwrap_or(&of.suite));
            let failed = self.results().filter(|result| result.verdict == Verdict::Failed);
            // A report may have the same failures under another suite's name.
            let known: HashSet<u64> = failed.map(case).collect();
            let failures = unnamed.into_iter().flat_map(named_failures);
            let results: Vec<_> = failures.filter(|new| !known.contains(&case(new))).collect();
            let note = "failures kept from test runs that do not name their passing tests";
            self.files.notes.push(format!("{note}: {}", results.len()));
            self.runs.extend((!results.is_empty()).then(|| Run { results, ..Run::default() }));
            self.has_unnamed_runs = true;
        }
    }
}

/// Returns the failures that a result names: the failed cases of a suite that was printed whole, or
/// else the result itself if it failed.
fn named_failures(mut result: TestResult) -> Vec<TestResult> {
    if result.verdict != Verdict::Failed {
        return Vec::new();
    }
    result.partial = false;
    if result.granularity == Granularity::Suite || result.case.is_some() {
        return vec![result];
    }
    let mut cases = std::mem::take(&mut result.failed_cases);
    // A test file that fails to load has no failed case, so the file's name is used as the case.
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
