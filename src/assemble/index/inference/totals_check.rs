//! Checks a list of tests against the totals that a job printed.

use std::collections::BTreeMap;

use failfirst_extractors::{TestResult as Printed, TestTask, Totals, Verdict};

use super::candidate_list::{Candidate, CandidateList, ListSource};
use crate::assemble::index::merge_results_by_test::MergedResult;
use crate::assemble::jobs::JobSummary;

/// The most by which a suite may have grown since the job that lists it, in percent.
const GROWTH: u64 = 10;
/// The most by which the source code may seem to have more cases than ran, in percent. Some are
/// defined only under a condition.
const OVERCOUNT: u64 = 3;
/// The most cases that a test which is generated at run time is taken to stand for, on average.
const CASES_PER_GENERATED: u64 = 20;

/// The tests of a list that a job ran.
pub(super) struct Fit<'a> {
    pub(super) tests: Vec<&'a MergedResult>,
    /// Whether the job ran no others.
    pub(super) is_whole: bool,
}

/// Returns the tests of `list` that a job ran, or `None` if the list contradicts the job's totals.
/// A Gradle build is checked module by module.
pub(super) fn fit<'a>(list: &'a CandidateList, job: &JobSummary) -> Option<Fit<'a>> {
    let (their_totals, their_tasks, has_passed) = match &list.source {
        ListSource::Job { totals, tasks, has_passed } => (Some(*totals), &tasks[..], *has_passed),
        ListSource::Code => (None, &[][..], true),
    };
    let all: Vec<&Candidate> = list.entries.iter().collect();
    let modules = by_module(&job.test_tasks);
    if modules.is_empty() {
        return fit_part(&all, list, their_totals, Some(job.totals));
    }
    let has_modules =
        their_totals.is_none() || list.tests().any(|test| test.result.module.is_some());
    if !has_modules {
        // The list does not say which task ran which test, so it is checked as a whole.
        let tasks = &job.test_tasks;
        let is_same_build = their_tasks.is_empty() || has_tasks(tasks, their_tasks);
        let is_comparable = job.totals.failed == 0 || sum_totals(tasks).is_some();
        if !is_same_build || !is_comparable || tasks.iter().any(|task| task.is_cached) {
            return None;
        }
        let part = fit_part(&all, list, their_totals, sum_totals(tasks))?;
        return Some(Fit {
            is_whole: part.is_whole && (has_passed || job.totals.tests > 0),
            ..part
        });
    }
    let mut whole = Fit { tests: Vec::new(), is_whole: true };
    for (module, tasks) in modules {
        let theirs = their_tasks.iter().filter(|task| task.module == *module);
        let entries: Vec<_> =
            all.iter().copied().filter(|entry| entry.test.result.module == *module).collect();
        let ran_all = has_tasks(&tasks, theirs) && tasks.iter().all(|task| !task.is_cached);
        match fit_part(&entries, list, None, sum_totals(&tasks)).filter(|_| ran_all) {
            Some(part) => {
                whole.tests.extend(part.tests);
                whole.is_whole &= part.is_whole;
            }
            None => whole.is_whole = false,
        }
    }
    (!whole.tests.is_empty()).then_some(whole)
}

/// Checks some of a list's entries against `printed`, if the job printed totals for them. `listed`
/// is their own totals, if those are known better than by adding them up.
fn fit_part<'a>(
    entries: &[&'a Candidate],
    list: &CandidateList,
    listed: Option<Totals>,
    printed: Option<Totals>,
) -> Option<Fit<'a>> {
    let sum = |count: fn(&Candidate) -> u64| entries.iter().map(|entry| count(entry)).sum::<u64>();
    let cases = listed.map_or_else(|| sum(|entry| entry.test.result.count), |totals| totals.tests);
    let skipped =
        listed.map_or_else(|| sum(|entry| entry.test.result.skipped), |totals| totals.skipped);
    let is_code = matches!(list.source, ListSource::Code);
    let is_whole = match printed {
        _ if entries.is_empty() => return None,
        None => true,
        Some(printed) if is_code => {
            let most = cases + CASES_PER_GENERATED * sum(|entry| entry.generated);
            (cases - cases * OVERCOUNT / 100..=most + cases * OVERCOUNT / 100)
                .contains(&printed.tests)
                .then_some(true)?
        }
        // Any further skip may be of a listed test.
        Some(printed) if printed.skipped > skipped => return None,
        Some(printed) => {
            let is_same = (printed.tests, printed.skipped) == (cases, skipped);
            (cases..=cases + cases * GROWTH / 100).contains(&printed.tests).then_some(is_same)?
        }
    };
    let skips_nothing = is_code && printed.is_some_and(|printed| printed.skipped == 0);
    let ran = |test: &&MergedResult| match test.result.verdict {
        Verdict::Skipped => skips_nothing,
        _ => test.result.count > 0,
    };
    Some(Fit { tests: entries.iter().map(|entry| &entry.test).filter(ran).collect(), is_whole })
}

/// Whether a test that failed in the job `then` must also have run in the job `now`: the same tasks
/// ran, with no fewer tests and no more skips. A run that stopped sooner has fewer.
pub(super) fn ran_again(test: &Printed, then: &JobSummary, now: &JobSummary) -> bool {
    let covers = |now: Totals, then: Totals| now.tests >= then.tests && now.skipped <= then.skipped;
    if now.test_tasks.is_empty() {
        return now.totals.tests > 0 && covers(now.totals, then.totals);
    }
    let tasks =
        |job: &'_ JobSummary| by_module(&job.test_tasks).remove(&test.module).unwrap_or_default();
    let [now, then] = [tasks(now), tasks(then)];
    !now.is_empty()
        && now.iter().all(|task| !task.is_cached)
        && has_tasks(&now, &then)
        && sum_totals(&now).zip(sum_totals(&then)).is_none_or(|(now, then)| covers(now, then))
}

fn by_module(tasks: &[TestTask]) -> BTreeMap<&Option<String>, Vec<TestTask>> {
    let mut modules: BTreeMap<_, Vec<_>> = BTreeMap::new();
    tasks.iter().for_each(|task| modules.entry(&task.module).or_default().push(task.clone()));
    modules
}

/// Whether `tasks` includes each of the `wanted` ones.
fn has_tasks<'a>(tasks: &[TestTask], wanted: impl IntoIterator<Item = &'a TestTask>) -> bool {
    let is_present = |wanted: &TestTask| {
        tasks.iter().any(|task| (&task.module, &task.name) == (&wanted.module, &wanted.name))
    };
    wanted.into_iter().all(is_present)
}

/// Adds up the totals of Gradle tasks. Returns `None` unless each printed some.
fn sum_totals(tasks: &[TestTask]) -> Option<Totals> {
    tasks.iter().map(|task| task.totals).sum()
}
