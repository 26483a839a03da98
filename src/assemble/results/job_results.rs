//! Decides which of the test results in a job's files count, by removing duplicates and merging
//! retries.

use failfirst_extractors::{Failure, Granularity, Origin, TestResult, Totals, Verdict};
use foldhash::HashSet;
use serde::{Deserialize, Serialize};

use super::drop_duplicate_files::{drop_copied_logs, drop_copied_reports, drop_reprinted_runs};
use super::duplicate_formats::drop_duplicate_formats;
use super::infer_maven_modules::fill_in_modules;
use super::job_files::{JobFiles, Run, take_runs};
use super::level::{Level, LevelVotes};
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
    /// Whether a runner counted a failure that no result names.
    pub has_unnamed_failures: bool,
    /// Which of the job's tests have a result. `None` if the job shows no sign of having run any.
    pub naming: Option<Naming>,
    pub votes: LevelVotes,
    /// The job's files, with their results moved out.
    pub files: JobFiles,
}

/// Which of the tests that a job ran are named in its logs and reports.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Naming {
    /// The passing tests are named, as well as the failing ones.
    All,
    /// One test run names its passing tests, and another names only its failures.
    Mixed,
    /// Only the failing tests are named.
    Failures,
    /// No test is named. The job has only totals, or a test task that passed.
    None,
}

impl Naming {
    /// Returns the value as it is spelled in JSON.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::All => "all",
            Self::Mixed => "mixed",
            Self::Failures => "failures",
            Self::None => "none",
        }
    }
}

impl JobResults {
    /// Reads a stored job's results. A Jenkins pipeline with stages has none of its own, since they
    /// count under the stages.
    pub fn read(store: &Store, record: &JobRecord, level: &Level) -> Result<Self, store::Error> {
        let passed = record.status == Some(ServiceStatus::Passed);
        let mut job = Self::of(JobFiles::read(store, record)?, passed, level);
        job.runs.retain(|_| !record.has_stages);
        Ok(job)
    }

    /// Collects the results that count from a job's files. `job_passed` is whether the CI service
    /// says that the job passed.
    pub fn of(mut files: JobFiles, job_passed: bool, level: &Level) -> Self {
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
        let standing_failures =
            totals.failed.saturating_sub(retried_in_logs.max(retried_in_reports));
        let ran_tasks = logs.iter().any(|log| !log.extraction.test_tasks.is_empty());
        let has_unnamed_passes =
            reported.is_empty() && (totals.passed() > named.passed() || ran_tasks);
        let mut job = Self {
            origin: Origin::Log,
            totals,
            has_failure: standing_failures > 0,
            has_unnamed_failures: false,
            naming: None,
            votes: LevelVotes::default(),
            runs: logged,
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
        let named_failures: u64 = job.results().map(|result| result.failures).sum();
        job.has_unnamed_failures = job.origin == Origin::Log && standing_failures > named_failures;
        let listed = job.files.source_tests.iter().filter(|_| has_unnamed_passes);
        let from_source = listed.map(|test| test.language);
        job.votes = LevelVotes::of(job.results(), from_source);
        job.runs.iter_mut().flat_map(|run| &mut run.results).for_each(|result| level.apply(result));
        job.naming = job.reduce_unnamed_runs(level, has_unnamed_passes);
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

    /// Reduces the test runs that do not name each test to the results that are certain, and
    /// returns which tests the job then names.
    fn reduce_unnamed_runs(&mut self, level: &Level, has_unnamed_passes: bool) -> Option<Naming> {
        let is_unnamed = |result: &TestResult| result.partial || level.is_too_coarse(result);
        // Reports name every test, so they count even if all of theirs failed.
        let shows_whole_run = |result: &TestResult| {
            !is_unnamed(result)
                && (result.verdict == Verdict::Passed
                    || result.uncounted
                    || self.origin == Origin::Report)
        };
        let has_whole_run = self.results().any(shows_whole_run);
        if !self.results().any(is_unnamed) && (has_whole_run || !has_unnamed_passes) {
            let is_counted = self.totals.tests > 0;
            return if self.runs.is_empty() {
                is_counted.then_some(Naming::None)
            } else {
                Some(Naming::All)
            };
        }
        let case = |of: &TestResult| letters_hash("", of.case.as_deref().unwrap_or(&of.suite));
        let failed =
            self.results().filter(|one| one.verdict == Verdict::Failed && !is_unnamed(one));
        // A report may have the same failures under another suite's name.
        let known: HashSet<u64> = failed.filter(|_| has_whole_run).map(case).collect();
        let mut kept = 0;
        for run in &mut self.runs {
            for result in std::mem::take(&mut run.results) {
                let is_case = level.setting.unwrap_or(result.granularity) == Granularity::Case;
                if !is_unnamed(&result) {
                    run.results.push(result);
                } else if result.verdict == Verdict::Failed {
                    let failures = named_failures(result, level).into_iter();
                    let new: Vec<_> = failures.filter(|new| !known.contains(&case(new))).collect();
                    kept += new.len();
                    run.results.extend(new);
                } else if is_case
                    && result.case.is_some()
                    && !has_whole_run
                    && !level.lacks_file(&result)
                {
                    // One case that passed or was skipped says nothing of the rest of its suite.
                    run.results.push(result);
                }
            }
        }
        self.runs.retain(|run| !run.results.is_empty());
        Some(match has_whole_run {
            true if kept == 0 => Naming::All,
            true => Naming::Mixed,
            false if self.runs.is_empty() => Naming::None,
            false => Naming::Failures,
        })
    }
}

/// Returns the failures that a failed result names: the failed cases of a suite that is too coarse,
/// or else the result itself.
fn named_failures(mut result: TestResult, level: &Level) -> Vec<TestResult> {
    if !level.is_too_coarse(&result) {
        return vec![result];
    }
    let details = std::mem::take(&mut result.failure_details);
    let mut cases = std::mem::take(&mut result.failed_cases);
    // A test file that fails to load has no failed case, so the file's name is used as the case.
    cases.extend(cases.is_empty().then(|| result.suite.clone()));
    let seconds = std::mem::take(&mut result.case_seconds);
    let failure = |name: String| {
        let (suite, case) = match name.split_once('#').filter(|_| !result.uncounted) {
            Some((class, case)) => (class.to_owned(), case.to_owned()),
            None => (result.suite.clone(), name.clone()),
        };
        let is_own = |detail: &&Failure| detail.case.as_ref().is_none_or(|case| *case == name);
        TestResult {
            failure_details: details.iter().find(is_own).cloned().into_iter().collect(),
            partial: true,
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
