//! Merges the attempts at each test that was retried within a job into one result.
//!
//! Two results of one name are distinct unless something shows a retry: the runner, the files'
//! names, or a job that passed with a failure in it.

use std::collections::{BTreeMap, VecDeque};

use failfirst_extractors::{TestResult, Verdict};
use foldhash::{HashMap, HashSet};

use super::combine::take_worst_attempt;
use super::distinctive_path_words::{Attempt, FilePath};
use super::job_files::{JobFile, Run};
use crate::assemble::stable_key_hash::hash;

/// Finds logs or reports whose names mark them as attempts at one test run, such as `junit.xml` and
/// `junit-rerun.xml`. If one attempt has all the tests of the others, gives the files a common
/// `path`, and sets the `attempt` of each.
pub(super) fn find_named_attempts(files: &mut [JobFile]) {
    let mut alike: HashMap<FilePath, Vec<(Attempt, usize)>> = HashMap::default();
    for (index, file) in files.iter().enumerate().filter(|_| files.len() > 1) {
        if let Some((path, attempt)) = file.path.as_ref().map(FilePath::split_attempt) {
            alike.entry(path).or_default().push((attempt, index));
        }
    }
    alike.retain(|_, members| members.iter().any(|&(attempt, _)| attempt != members[0].0));
    for (path, members) in alike {
        let mut tests: BTreeMap<Attempt, HashSet<u64>> = BTreeMap::new();
        for &(attempt, index) in &members {
            let results = &files[index].extraction.results;
            tests.entry(attempt).or_default().extend(results.iter().map(key));
        }
        let most = tests.values().max_by_key(|tests| tests.len());
        if tests.values().all(|own| most.is_some_and(|most| own.is_subset(most))) {
            for (attempt, index) in members {
                files[index].attempt = attempt;
                files[index].path = Some(path.clone());
            }
        }
    }
}

/// Merges the attempts at each retried test into its first result, which gets the verdict of the
/// last attempt. Returns how many failures were replaced by a later attempt.
pub(super) fn fold_retries(runs: &mut Vec<Run>, job_passed: bool) -> u64 {
    mark_named_attempts(runs);
    if job_passed {
        mark_accepted_failures(runs);
    }
    let replaced_failures = fold_marked(runs);
    runs.retain(|run| !run.results.is_empty());
    replaced_failures
}

/// Marks a result as retried if a file that is named as a later attempt has the same test, as
/// `junit-rerun.xml` retries `junit.xml`.
fn mark_named_attempts(runs: &mut [Run]) {
    if runs.iter().all(|run| run.attempt == runs[0].attempt) {
        return;
    }
    runs.sort_by_key(|run| run.attempt);
    let mut later = HashMap::default();
    for run in runs.iter_mut().rev() {
        for result in &mut run.results {
            let last = *later.entry(hash((&run.path, key(result)))).or_insert(run.attempt);
            result.retried |= last > run.attempt;
        }
    }
}

/// Marks each failure as retried if the same test passes later. This is for a job that passed, and
/// so can have no failure that was not fixed by a retry. If the pass is in a later run, as with
/// `make test || make test`, every result that the later runs repeat is marked too.
fn mark_accepted_failures(runs: &mut [Run]) {
    if runs.iter().flat_map(|run| &run.results).all(|result| result.verdict != Verdict::Failed) {
        return;
    }
    let mut passed_later = HashSet::default();
    let mut in_later_runs = HashSet::default();
    for Run { results, path, .. } in runs.iter_mut().rev() {
        let key = |result: &TestResult| hash((&path, key(result)));
        let passes_later =
            |one: &TestResult| one.verdict == Verdict::Failed && passed_later.contains(&key(one));
        let is_run_retried = results.iter().any(passes_later);
        for result in results.iter_mut().rev() {
            result.retried |= is_run_retried && in_later_runs.contains(&key(result));
            match result.verdict {
                Verdict::Passed => drop(passed_later.insert(key(result))),
                Verdict::Failed => result.retried |= passed_later.contains(&key(result)),
                Verdict::Skipped => {}
            }
        }
        in_later_runs.extend(results.iter().map(key));
    }
}

/// Merges each result that is marked as retried with its next attempt. Returns how many failures
/// were replaced.
fn fold_marked(runs: &mut [Run]) -> u64 {
    if !runs.iter().flat_map(|run| &run.results).any(|result| result.retried) {
        return 0;
    }
    let mut replaced_failures = 0;
    let mut waiting: HashMap<u64, VecDeque<AwaitingRetry>> = HashMap::default();
    for run in 0..runs.len() {
        let printed = std::mem::take(&mut runs[run].results);
        // In a run that was retried whole, two results of one name are still two tests.
        let is_retried_whole = printed.iter().all(|result| result.retried);
        let path = hash(&runs[run].path);
        for result in printed {
            let queue = waiting.entry(hash((path, key(&result)))).or_default();
            let is_due = queue.front().is_some_and(|next| next.last_run < run || !is_retried_whole);
            let earlier = is_due.then(|| queue.pop_front()).flatten();
            let retried = result.retried;
            let (first_run, index) = match earlier {
                Some(AwaitingRetry { first_run, index, .. }) => {
                    let first = &mut runs[first_run].results[index];
                    // The last attempt that was not skipped decides the verdict.
                    let last = if result.verdict == Verdict::Skipped { &*first } else { &result };
                    let decided = (last.verdict, last.failures);
                    if result.verdict != Verdict::Skipped {
                        replaced_failures += first.failures;
                    }
                    take_worst_attempt(first, &result);
                    (first.verdict, first.failures) = decided;
                    // The latest failure says why the test failed, or why it is flaky.
                    if !result.failure_details.is_empty() {
                        first.failure_details = result.failure_details;
                    }
                    (first_run, index)
                }
                None => {
                    runs[run].results.push(TestResult { retried: false, ..result });
                    (run, runs[run].results.len() - 1)
                }
            };
            queue.extend(retried.then_some(AwaitingRetry { first_run, index, last_run: run }));
        }
    }
    replaced_failures
}

/// A result that is marked as retried, and whose next attempt has not been reached yet.
struct AwaitingRetry {
    /// The index of the test run that has the retried test's first attempt.
    first_run: usize,
    /// The index of the test's first attempt among the results of `first_run`.
    index: usize,
    /// The index of the test run that has the retried test's latest attempt so far.
    last_run: usize,
}

/// Hashes everything that identifies a result's test.
fn key(TestResult { environment, package, module, suite, case, .. }: &TestResult) -> u64 {
    hash((environment, package, module, suite, case))
}
