//! Handles failures that the runner allows, which are written as `skipped` together with `failure`
//! or `error`.
//!
//! A test that skips and then fails in its tear-down looks the same, but the suite's `failures` or
//! `errors` count includes that one.

use super::suite::{Case, Skip, Suite, set_verdict};
use crate::{TestResult, Verdict};

/// Changes from failed to skipped the verdict of each case in `suite` that the runner allows to
/// fail, such as a Node `todo` test.
pub(super) fn mark_skipped(suite: &Suite, results: &mut [TestResult]) {
    let failed = suite.cases.iter().filter(|case| results[case.index].verdict == Verdict::Failed);
    let (also_skipped, only_failed): (Vec<&Case>, Vec<&Case>) =
        failed.partition(|case| case.skip.is_some());
    let header_leaves_them_out =
        suite.declared_failures.is_some_and(|declared| declared <= only_failed.len() as u64);
    for case in also_skipped {
        let is_allowed = match case.skip {
            Some(Skip::Todo) => true,
            // Catch2's header counts assertions, so one other failed case can account for them all.
            Some(Skip::MayFail) => header_leaves_them_out || !only_failed.is_empty(),
            _ => header_leaves_them_out && !case.has_teardown_error,
        };
        if is_allowed {
            set_verdict(&mut results[case.index], Verdict::Skipped);
            results[case.index].failure_details.clear();
        }
    }
}
