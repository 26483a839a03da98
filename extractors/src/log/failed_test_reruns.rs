//! Handles runs of only the tests that failed before, such as `pytest --last-failed`. The failures
//! that such a run tries again are marked as `retried`.

use std::hash::BuildHasher;

use foldhash::HashMap;
use foldhash::fast::FixedState;

use super::Output;
use super::parser_output::Checkpoint;
use crate::{TestResult, Verdict};

/// Remembers the failures of the test run that was added to `out` since `start`. If `is_rerun` says
/// that it ran only tests that failed before, also marks those earlier failures as retried.
/// `folder` is the project's folder, or empty if the runner prints none.
pub(super) fn track(
    format: &'static str,
    folder: &str,
    start: Checkpoint,
    is_rerun: bool,
    out: &mut Output,
) {
    let project = (format, folder.to_owned(), out.duplicates.environment.clone());
    let mut failures = out.failures.remove(&project).unwrap_or_default();
    let first = start.results;
    if is_rerun {
        let tests = out.totals.tests.saturating_sub(start.totals.tests);
        let (earlier, rerun) = out.results.split_at_mut(first);
        mark_retried(&mut failures, earlier, rerun, tests);
    }
    for (index, result) in out.results.iter().enumerate().skip(first) {
        if result.verdict == Verdict::Failed {
            failures.insert(name_hash(result), index);
        } else if !failures.is_empty() {
            // This result is the next of its name, so a later one cannot replace the failure.
            failures.remove(&name_hash(result));
        }
    }
    if !failures.is_empty() {
        out.failures.insert(project, failures);
    }
}

/// Marks as retried the `earlier` failures whose tests appear in `rerun`, the results of a run of
/// only failed tests. If that run counts more `tests` than it names, and the other earlier failures
/// make up the difference exactly, marks those too.
fn mark_retried(
    failures: &mut HashMap<u64, usize>,
    earlier: &mut [TestResult],
    rerun: &[TestResult],
    tests: u64,
) {
    // After a run is discarded, an index can be another result's.
    let failure = |name: u64, index: usize| {
        let result = earlier.get(index).filter(|result| name_hash(result) == name)?;
        (result.failures > 0).then_some((index, result.failures))
    };
    let mut retried = Vec::new();
    let mut unmatched = tests;
    for result in rerun {
        let name = name_hash(result);
        if let Some((index, count)) = failures.remove(&name).and_then(|index| failure(name, index))
        {
            unmatched = unmatched.saturating_sub(result.count);
            // A pytest file is retried only if each of its failures is.
            retried.extend((count <= result.count).then_some(index));
        }
    }
    if unmatched > 0 {
        let rest: Vec<_> =
            failures.drain().filter_map(|(name, index)| failure(name, index)).collect();
        if rest.iter().map(|&(_, count)| count).sum::<u64>() == unmatched {
            retried.extend(rest.into_iter().map(|(index, _)| index));
        }
    }
    retried.into_iter().for_each(|index| earlier[index].retried = true);
}

fn name_hash(result: &TestResult) -> u64 {
    FixedState::default().hash_one((&result.module, &result.suite, &result.case))
}
