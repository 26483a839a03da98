//! Checks a list of tests against the totals that a job printed.

use std::collections::BTreeMap;

use failfirst_extractors::{TestResult as Printed, TestTask, Totals, Verdict};
use foldhash::HashSet;

use super::candidate_list::{Candidate, CandidateList, ListSource};
use crate::assemble::index::merge_results_by_test::{MergedResult, NamedResults};
use crate::assemble::jobs::JobSummary;
use crate::store::CaseCounts;

/// The most by which a suite may have grown since the job that lists it, in percent.
const GROWTH: u64 = 10;
/// The most by which the cases in the source code may be miscounted, in percent.
const MISCOUNT: u64 = 3;
/// The most files that a whole list may leave out because all of their cases depend on a condition,
/// in percent.
const CONDITIONAL: usize = 10;

/// What a job's log shows of how many tests it ran.
#[derive(Clone, Copy, Default)]
pub(super) struct Extent<'a> {
    pub(super) totals: Totals,
    pub(super) tasks: &'a [TestTask],
    /// Whether the log shows a filter, or a stop at a failure.
    pub(super) is_subset: bool,
}

/// The tests of a list that a job ran.
pub(super) struct Fit<'a> {
    pub(super) tests: Vec<&'a MergedResult>,
    /// Whether the job ran no others.
    pub(super) is_whole: bool,
}

impl<'a> Extent<'a> {
    pub(super) fn of(job: &'a JobSummary) -> Self {
        Self { totals: job.totals, tasks: &job.test_tasks, is_subset: job.facts.ran_subset }
    }

    /// Whether the job printed totals for all of its tests. A Gradle task that passes prints none.
    pub(super) fn has_totals(&self) -> bool {
        self.tasks.iter().all(|task| task.totals.is_some())
    }
}

impl Fit<'_> {
    /// Marks the tests as not whole if another one failed. Its name would be among the job's tests
    /// only because it failed.
    pub(super) fn given(mut self, results: &NamedResults) -> Self {
        let names: HashSet<&str> = self.tests.iter().map(|test| test.name.as_str()).collect();
        let mut failed = results.iter().filter(|(_, result)| result.verdict == Verdict::Failed);
        self.is_whole &= failed.all(|(name, _)| names.contains(name));
        self
    }
}

/// Returns the tests of `list` that a job ran, or `None` if the list contradicts the job's totals.
pub(super) fn fit<'a>(list: &'a CandidateList, job: Extent<'_>) -> Option<Fit<'a>> {
    let all: Vec<&Candidate> = list.entries.iter().collect();
    let fit_part = |entries: &[&'a Candidate], listed, printed| match &list.source {
        _ if entries.is_empty() => None,
        ListSource::Code => fit_source(entries, printed).filter(|_| !job.is_subset),
        ListSource::Job { is_subset, .. } => {
            let fit = fit_job(entries, listed, printed)?;
            // Only equal totals suggest that a filter chose the same tests.
            let is_same = fit.is_whole && printed.is_some();
            let is_whole = is_same || fit.is_whole && !is_subset;
            (is_same || !job.is_subset).then_some(Fit { is_whole, ..fit })
        }
    };
    let (their_totals, their_tasks, has_passed) = match &list.source {
        ListSource::Job { totals, tasks, has_passed, .. } => {
            (Some(*totals), &tasks[..], *has_passed)
        }
        ListSource::Code => (None, &[][..], true),
    };
    if job.tasks.is_empty() {
        return fit_part(&all, their_totals, Some(job.totals));
    }
    if their_totals.is_some() && list.tests().all(|test| test.result.module.is_none()) {
        // The list does not say which Gradle task ran which test, so it is checked as a whole.
        let is_comparable = job.totals.failed == 0 || job.has_totals();
        let fit = fit_part(&all, their_totals, sum_totals(job.tasks))
            .filter(|_| is_comparable && ran_all(job.tasks, their_tasks))?;
        return Some(Fit { is_whole: fit.is_whole && (has_passed || job.totals.tests > 0), ..fit });
    }
    let their_tasks = by_module(their_tasks);
    let mut whole = Fit { tests: Vec::new(), is_whole: true };
    for (module, tasks) in by_module(job.tasks) {
        if tasks.iter().all(|task| task.is_cached) {
            continue;
        }
        let entries: Vec<_> =
            all.iter().copied().filter(|entry| entry.test.result.module == *module).collect();
        let part = fit_part(&entries, None, sum_totals(&tasks))
            .filter(|_| ran_all(&tasks, their_tasks.get(module).map_or(&[], Vec::as_slice)));
        whole.is_whole &= part.as_ref().is_some_and(|part| part.is_whole);
        whole.tests.extend(part.into_iter().flat_map(|part| part.tests));
    }
    (!whole.tests.is_empty()).then_some(whole)
}

/// Checks files or classes from the source code against the totals, if any were printed. A file is
/// kept only if the cases that are missing or skipped are too few to be all of its own.
fn fit_source<'a>(entries: &[&'a Candidate], printed: Option<Totals>) -> Option<Fit<'a>> {
    let all: CaseCounts = entries.iter().map(|entry| entry.cases).sum();
    let Totals { tests, skipped, .. } =
        printed.unwrap_or(Totals { tests: all.fewest, failed: 0, skipped: all.skippable });
    let margin = all.fewest * MISCOUNT / 100;
    // One loop can generate as many cases as the rest of the suite has.
    let most = if all.most > all.fewest { all.most.max(2 * all.fewest) } else { all.most };
    if !(all.fewest - margin..=most + margin).contains(&tests) {
        return None;
    }
    let missing = all.fewest.saturating_sub(tests);
    let unexplained_skips = skipped.saturating_sub(all.skippable);
    let (ran, unsure): (Vec<&Candidate>, Vec<_>) = entries.iter().partition(|entry| {
        entry.cases.unskipped > missing + unexplained_skips
            || entry.cases.fewest > missing + skipped
    });
    let is_conditional = |cases: CaseCounts| cases.fewest == 0 && cases.conditional > 0;
    let conditional = unsure.iter().filter(|entry| is_conditional(entry.cases)).count();
    let is_whole = unsure.iter().all(|entry| entry.cases.unskipped == 0)
        && (100 * conditional <= CONDITIONAL * entries.len()
            || printed.is_some() && tests == all.fewest);
    Some(Fit { tests: ran.into_iter().map(|entry| &entry.test).collect(), is_whole })
}

/// Checks another job's tests against the totals, if any were printed. `listed` is that job's own
/// totals, if they are known better than by adding up its tests.
fn fit_job<'a>(
    entries: &[&'a Candidate],
    listed: Option<Totals>,
    printed: Option<Totals>,
) -> Option<Fit<'a>> {
    let tests = entries.iter().map(|entry| &entry.test);
    let totals = |test: &MergedResult| Totals::of(std::slice::from_ref(&test.result));
    let listed = listed.unwrap_or_else(|| tests.clone().map(totals).sum());
    let printed = printed.unwrap_or(listed);
    let ran = tests.filter(|test| test.result.verdict != Verdict::Skipped && test.result.count > 0);
    let is_whole = (printed.tests, printed.skipped) == (listed.tests, listed.skipped);
    is_grown_from(printed, listed).then(|| Fit { tests: ran.collect(), is_whole })
}

/// Whether `now` can be the totals of the tests of `then` and a few new ones. Any further skip may be
/// of an old test.
fn is_grown_from(now: Totals, then: Totals) -> bool {
    let most = then.tests + then.tests * GROWTH / 100;
    (then.tests..=most).contains(&now.tests) && now.skipped <= then.skipped
}

/// Whether a test that failed in the job `then` must also have run in the job `now`.
pub(super) fn ran_again(test: &Printed, then: Extent<'_>, now: Extent<'_>) -> bool {
    let covers = |new: Totals, old: Totals| match (now.is_subset, then.is_subset) {
        (true, _) => (new.tests, new.skipped) == (old.tests, old.skipped),
        (false, true) => new.tests >= old.tests,
        (false, false) => is_grown_from(new, old),
    };
    if now.tasks.is_empty() {
        return now.totals.tests > 0 && covers(now.totals, then.totals);
    }
    let [new, old] =
        [now, then].map(|job| by_module(job.tasks).remove(&test.module).unwrap_or_default());
    let totals = sum_totals(&new).zip(sum_totals(&old).filter(|_| !old.is_empty()));
    !new.is_empty()
        && ran_all(&new, &old)
        && totals.map_or(!now.is_subset, |(new, old)| covers(new, old))
}

fn by_module(tasks: &[TestTask]) -> BTreeMap<&Option<String>, Vec<TestTask>> {
    let mut modules: BTreeMap<_, Vec<_>> = BTreeMap::new();
    tasks.iter().for_each(|task| modules.entry(&task.module).or_default().push(task.clone()));
    modules
}

/// Whether each of `tasks` ran its tests, and they include the `wanted` ones.
fn ran_all(tasks: &[TestTask], wanted: &[TestTask]) -> bool {
    let is_present = |wanted: &TestTask| {
        tasks.iter().any(|task| (&task.module, &task.name) == (&wanted.module, &wanted.name))
    };
    tasks.iter().all(|task| !task.is_cached) && wanted.iter().all(is_present)
}

/// Adds up the totals of Gradle tasks. Returns `None` unless each printed some.
fn sum_totals(tasks: &[TestTask]) -> Option<Totals> {
    tasks.iter().map(|task| task.totals).sum()
}

#[cfg(test)]
mod tests;
