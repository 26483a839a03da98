//! Runs of only the tests that failed before, such as `pytest --last-failed`. The failures that such
//! a run tries again are `retried`.

use std::hash::BuildHasher;

use foldhash::HashMap;
use foldhash::fast::FixedState;

use super::Output;
use super::output::Checkpoint;
use crate::{TestResult, Verdict};

/// A run of a runner that can rerun its failures.
pub(super) struct Run<'a> {
    pub(super) format: &'static str,
    /// The project's folder, or empty if the runner prints none.
    pub(super) folder: &'a str,
    /// Where the extraction stood before the run was added.
    pub(super) start: Checkpoint,
    /// The runner shows that it ran only earlier failures.
    pub(super) is_rerun: bool,
}

/// The failed results that a later run may retry.
#[derive(Default)]
pub(super) struct Failures {
    /// For each runner, folder and environment: the index of each result, by the hash of its name.
    by_project: HashMap<(&'static str, String, Option<String>), HashMap<u64, usize>>,
}

/// Takes a run that was just added: marks the failures that it retries, and remembers its own.
pub(super) fn track(run: Run<'_>, out: &mut Output) {
    let project = (run.format, run.folder.to_owned(), out.reprints.environment.clone());
    let mut failures = out.failures.by_project.remove(&project).unwrap_or_default();
    let first = run.start.results;
    if run.is_rerun {
        let tests = out.totals.tests.saturating_sub(run.start.totals.tests);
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
        out.failures.by_project.insert(project, failures);
    }
}

/// Marks the failures that `rerun` names, and the others too if they are the rest of its `tests`.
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
        let rest: Vec<_> = std::mem::take(failures)
            .into_iter()
            .filter_map(|(name, index)| failure(name, index))
            .collect();
        if rest.iter().map(|&(_, count)| count).sum::<u64>() == unmatched {
            retried.extend(rest.into_iter().map(|(index, _)| index));
        }
    }
    retried.into_iter().for_each(|index| earlier[index].retried = true);
}

fn name_hash(result: &TestResult) -> u64 {
    FixedState::default().hash_one((&result.module, &result.suite, &result.case))
}
