//! Failures that the runner tolerated, which are written as `skipped` together with `failure` or `error`.
//!
//! A test that skips and then fails in its tear-down looks the same, but the header counts that one.

use super::suite::{Case, Skip, Suite, set_verdict};
use crate::report::Report;
use crate::{TestResult, Verdict};

pub(super) fn skip_tolerated_failures(suites: &[Suite], report: &mut Report) {
    let results = &mut report.extraction.results;
    let cases = suites.iter().flat_map(|suite| &suite.cases);
    let only_failed = cases.filter(|case| case.skip.is_none() && has_failed(case, results));
    let report_leaves_them_out = report.claimed.failed <= only_failed.count() as u64;
    for suite in suites {
        skip_in_suite(suite, report_leaves_them_out, results);
    }
}

fn has_failed(case: &Case, results: &[TestResult]) -> bool {
    results[case.index].verdict == Verdict::Failed
}

fn skip_in_suite(suite: &Suite, report_leaves_them_out: bool, results: &mut [TestResult]) {
    let failed = suite.cases.iter().filter(|case| has_failed(case, results));
    let (also_skipped, only_failed): (Vec<&Case>, Vec<&Case>) =
        failed.partition(|case| case.skip.is_some());
    for case in also_skipped {
        let is_uncounted = match suite.claimed_failures {
            Some(claimed) => claimed <= only_failed.len() as u64,
            None => report_leaves_them_out && !case.has_error_or_early_failure,
        };
        let is_tolerated = match case.skip {
            Some(Skip::Todo) => true,
            // Catch2's header counts assertions, so one other failed case can account for them all.
            Some(Skip::MayFail) => is_uncounted || !only_failed.is_empty(),
            _ => is_uncounted && !case.has_teardown_error,
        };
        if is_tolerated {
            set_verdict(&mut results[case.index], Verdict::Skipped);
        }
    }
}
