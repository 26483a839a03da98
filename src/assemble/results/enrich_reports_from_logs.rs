//! Copies details that only a job's log has onto its reports' results. Where a log and a report
//! have the same test, the report's result is the one that is kept.

use failfirst_extractors::{Granularity, TestResult, Verdict};

use super::job_files::{ResultIndex, Run};

/// Copies a test's verdict and flakiness from its result in a log to its result in a report, if the
/// log names every test. The log is more reliable: a report may call a test skipped because of a
/// subtest, may have only the last attempt, and may make two tests look like a retry.
pub(super) fn copy_verdict(reported: &mut TestResult, logged: &TestResult) {
    if logged.partial {
        return;
    }
    if reported.verdict == logged.verdict {
        reported.flaky |= logged.flaky;
    } else {
        reported.verdict = logged.verdict;
        reported.flaky = logged.flaky;
        reported.failures = u64::from(logged.verdict == Verdict::Failed);
        reported.skipped = u64::from(logged.verdict == Verdict::Skipped);
    }
}

/// Copies a suite's granularity (case or suite), environment (such as a browser) and package from
/// its result in a log to its `cases` in the reports. If the log has one result for the whole
/// suite, the first case that ran also gets any set-up time that the reports lack.
pub(super) fn copy_suite_details(
    reports: &mut [Run],
    cases: &[ResultIndex],
    logged: &TestResult,
    logged_seconds: Option<&f64>,
) {
    // With several reports of a suite, nothing shows which run wrote which.
    let is_in_one_report = cases.iter().all(|&(run, _)| run == cases[0].0);
    let mut seconds = 0.0;
    let mut has_set_up = false;
    for &(run, index) in cases {
        let result = &mut reports[run].results[index];
        seconds += result.seconds.unwrap_or(0.0);
        has_set_up |= result.fixture_seconds.is_some();
        if logged.granularity == Granularity::Suite {
            result.granularity = Granularity::Suite;
        }
        if is_in_one_report {
            result.environment = result.environment.take().or(logged.environment.clone());
            result.package = result.package.take().or(logged.package.clone());
        }
    }
    let has_run =
        |&&(run, index): &&ResultIndex| reports[run].results[index].verdict != Verdict::Skipped;
    let is_whole_suite = logged.case.is_none() && logged.granularity == Granularity::Suite;
    let lacks_set_up = is_whole_suite && !has_set_up;
    if let Some(&(run, index)) = cases.iter().find(has_run).filter(|_| lacks_set_up) {
        let set_up = logged_seconds.map(|whole| whole - seconds).filter(|&rest| rest > 0.0);
        reports[run].results[index].fixture_seconds = set_up;
    }
}
