//! Removes from a job's logs the results that its reports have too, so that they count once.
//!
//! A log and a report often spell a test differently, so results are matched by case, then by
//! suite, and last by counts. Each reported result replaces one logged result. If several runs
//! wrote the same report file, it has the last run's results, so the log is read backwards.

use std::collections::BTreeSet;

use failfirst_engine::history::test_name::{SCRIPT_EXTENSIONS, without_classes};
use failfirst_extractors::{Granularity, TestResult, Totals, Verdict};
use foldhash::{HashMap, HashSet};
use indexmap::IndexMap;

use super::enrich_reports_from_logs::{copy_suite_details, copy_verdict};
use super::job_files::{ResultIndex, Run};
use super::normalize_names::{letters_hash, simple_name, top_jvm_class};

/// The most test cases of one name in the reports that are tried, when looking for the one in the
/// same module as a case in a log.
const CANDIDATES_SEARCHED: usize = 16;
/// The name under which Surefire logs all the classes of a TestNG run.
const TESTNG_SUITE: &str = "TestSuite";

/// A lookup table of the reports' test cases, keyed by each name hash and verdict that a log may
/// give them. Each value lists the matching cases, as the index of the suite and of the result.
type Cases = HashMap<(u64, u8), Vec<(usize, ResultIndex)>>;

/// The results that a job's reports have for one top-level class or other suite, in one module.
#[derive(Default)]
struct Suite {
    results: Vec<ResultIndex>,
    /// How many of the suite's cases are not yet matched with a logged result.
    unmatched: u64,
    /// How many of the suite's failed or flaky cases in the reports are not yet matched with a case
    /// in a log.
    failures: u64,
    /// The first logged result that the suite was matched with.
    matched_with: Option<ResultIndex>,
}

/// The state of matching the test results in one job's logs with those in its reports.
struct Matcher<'a> {
    logs: &'a [Run],
    reports: &'a [Run],
    suites: Vec<Suite>,
    /// The indexes of the reported suites, under each name that a log may use for them.
    by_spelling: HashMap<&'a str, Vec<usize>>,
    logged_modules: HashSet<&'a str>,
    /// The logged results that a report has too.
    matched: HashSet<ResultIndex>,
    /// The test cases that were matched by name, each as its index in the reports and in the logs.
    pairs: Vec<(ResultIndex, ResultIndex)>,
    /// The duration of each suite for which a log has a single result, by the suite's index in
    /// `suites`.
    logged_seconds: HashMap<usize, f64>,
}

/// Removes the logged results that the reports have too, after copying to the reports the details
/// that only the logs have.
pub(super) fn drop_reported(logs: &mut Vec<Run>, reports: &mut [Run]) {
    if logs.is_empty() || reports.is_empty() {
        return;
    }
    let mut matcher = Matcher::new(logs, reports);
    let found_in = matcher.match_cases();
    matcher.match_suites(&found_in);
    matcher.match_by_count();
    matcher.match_wrappers();
    let Matcher { suites, matched, pairs, logged_seconds, .. } = matcher;

    for (reported, (run, index)) in pairs {
        copy_verdict(&mut reports[reported.0].results[reported.1], &logs[run].results[index]);
    }
    for (suite, Suite { results, matched_with, .. }) in suites.iter().enumerate() {
        let Some((run, index)) = *matched_with else { continue };
        copy_suite_details(reports, results, &logs[run].results[index], logged_seconds.get(&suite));
    }
    for (run, Run { results, .. }) in logs.iter_mut().enumerate() {
        let mut indexes = 0..;
        results.retain(|_| indexes.next().is_some_and(|index| !matched.contains(&(run, index))));
    }
    logs.retain(|run| !run.results.is_empty());
}

impl<'a> Matcher<'a> {
    fn new(logs: &'a [Run], reports: &'a [Run]) -> Self {
        let mut suites: IndexMap<_, Suite, foldhash::fast::RandomState> = IndexMap::default();
        let mut by_spelling: HashMap<&str, Vec<usize>> = HashMap::default();
        let mut listed = HashSet::default();
        for (at, result) in all_results(reports) {
            let entry = suites.entry((top_jvm_class(&result.suite), &result.module));
            let index = entry.index();
            let suite = entry.or_default();
            if suite.results.last().is_none_or(|&(run, _)| run != at.0) {
                for spelling in spellings(result, &reports[at.0]) {
                    if listed.insert((spelling, index)) {
                        by_spelling.entry(spelling).or_default().push(index);
                    }
                }
            }
            suite.results.push(at);
            suite.unmatched += result.count;
            suite.failures += u64::from(result.failures > 0 || result.flaky);
        }
        let logged_modules = all_results(logs).filter_map(|(_, log)| log.module.as_deref());
        Self {
            logs,
            reports,
            suites: suites.into_values().collect(),
            by_spelling,
            logged_modules: logged_modules.collect(),
            matched: HashSet::default(),
            pairs: Vec::new(),
            logged_seconds: HashMap::default(),
        }
    }

    /// Matches the logs' test cases with the reports', by suite and name and then by name alone.
    /// Returns, for each suite in the logs, the reports' suites in which its cases were found.
    fn match_cases(&mut self) -> HashMap<&'a str, BTreeSet<usize>> {
        let mut found_in: HashMap<&str, BTreeSet<usize>> = HashMap::default();
        if all_results(self.logs).all(|(_, result)| result.case.is_none()) {
            return found_in;
        }
        let mut cases = self.index_cases();
        let renamed = self.renamed_suites(&cases);
        let mut taken = HashSet::default();
        for with_suite in [true, false] {
            for (at, logged) in all_results(self.logs).rev() {
                let Some(case) = &logged.case else { continue };
                if self.matched.contains(&at) || !with_suite && !renamed.contains(&*logged.suite) {
                    continue;
                }
                let name = letters_hash(if with_suite { &logged.suite } else { "" }, case);
                // Some reports mark a pending test as passed.
                let other_verdict = match logged.verdict {
                    Verdict::Skipped => Some(Verdict::Passed),
                    _ => with_suite.then_some(Verdict::Skipped),
                };
                let found = [logged.verdict].into_iter().chain(other_verdict).find_map(|verdict| {
                    let all = cases.get_mut(&(name, verdict as u8))?;
                    while all.pop_if(|(_, reported)| taken.contains(reported)).is_some() {}
                    let mut latest = all.iter().rev().take(CANDIDATES_SEARCHED);
                    let fits = |other: ResultIndex| {
                        !taken.contains(&other) && self.may_be_same(logged, other)
                    };
                    latest.find(|&&(_, reported)| fits(reported)).copied()
                });
                let Some((suite, reported)) = found else { continue };
                taken.insert(reported);
                self.matched.insert(at);
                self.pairs.push((reported, at));
                self.take(suite, at, 1);
                let failures = &mut self.suites[suite].failures;
                *failures = failures.saturating_sub(logged.failures);
                found_in.entry(&logged.suite).or_default().insert(suite);
            }
        }
        found_in
    }

    /// Returns the logged suites that the reports seem to have under another name, because the
    /// reports have most of their cases. One case in common is more likely chance.
    fn renamed_suites(&self, cases: &Cases) -> HashSet<&'a str> {
        let mut votes: HashMap<&str, isize> = HashMap::default();
        for (_, logged) in all_results(self.logs).filter(|(_, log)| log.verdict != Verdict::Skipped)
        {
            let name = letters_hash("", logged.case.as_deref().unwrap_or_default());
            let is_reported = cases.contains_key(&(name, logged.verdict as u8));
            *votes.entry(&logged.suite).or_default() += if is_reported { 1 } else { -1 };
        }
        let suites = all_results(self.logs).map(|(_, logged)| logged.suite.as_str());
        suites.filter(|suite| votes.get(suite).is_none_or(|&votes| votes > 0)).collect()
    }

    fn index_cases(&self) -> Cases {
        let mut cases: HashMap<_, Vec<_>> = HashMap::default();
        for (suite, Suite { results, .. }) in self.suites.iter().enumerate() {
            for &at in results {
                let result = self.reported(at);
                let case = result.case.as_deref().unwrap_or_default();
                let spellings = [&*result.suite, simple_name(&result.suite), ""];
                let mut names = spellings.map(|suite| letters_hash(suite, case)).to_vec();
                names.dedup();
                let is_flake = result.flaky && result.verdict == Verdict::Passed;
                let also_failed = is_flake.then_some(Verdict::Failed);
                for verdict in [result.verdict].into_iter().chain(also_failed) {
                    for &name in &names {
                        cases.entry((name, verdict as u8)).or_default().push((suite, at));
                    }
                }
            }
        }
        cases
    }

    /// Matches the logs' remaining results with the reports by suite, one test run at a time. A
    /// suite that still has unmatched cases in the reports replaces all of the run's results of
    /// that suite, since logs and reports may count cases differently. A failure in the log is
    /// replaced only if the reports' suite has a failure too.
    fn match_suites(&mut self, found_in: &HashMap<&str, BTreeSet<usize>>) {
        for (run, Run { results, .. }) in self.logs.iter().enumerate().rev() {
            // For each logged suite: the reported suites that it may be, and whether any failed.
            let mut open = HashMap::default();
            let mut matches = Vec::new();
            for (index, logged) in results.iter().enumerate() {
                if self.matched.contains(&(run, index)) {
                    continue;
                }
                let (suites, has_failure) = open
                    .entry((&logged.suite, &logged.module))
                    .or_insert_with(|| self.candidate_suites(logged, found_in));
                if !suites.is_empty() && (logged.failures == 0 || *has_failure) {
                    matches.push(index);
                }
            }
            for index in matches {
                let logged = &results[index];
                let (suites, _) = open.entry((&logged.suite, &logged.module)).or_default();
                if let ([suite], None, Some(seconds)) = (&suites[..], &logged.case, logged.seconds)
                {
                    *self.logged_seconds.entry(*suite).or_default() += seconds;
                }
                let mut left = if logged.uncounted { u64::MAX } else { logged.count };
                while let Some(&suite) = suites.last() {
                    left -= self.take(suite, (run, index), left);
                    if left == 0 {
                        break;
                    }
                    suites.pop();
                }
                self.matched.insert((run, index));
            }
        }
    }

    /// Returns the reported suites that can still match a logged result, and whether any of them
    /// has a failure.
    fn candidate_suites(
        &self,
        logged: &TestResult,
        found_in: &HashMap<&str, BTreeSet<usize>>,
    ) -> (Vec<usize>, bool) {
        let spelled = self.by_spelling.get(top_jvm_class(&logged.suite)).into_iter().flatten();
        let all = spelled.chain(found_in.get(&*logged.suite).into_iter().flatten());
        let is_open = |&suite: &usize| {
            let Suite { results, unmatched, .. } = &self.suites[suite];
            *unmatched > 0 && self.may_be_same(logged, results[0])
        };
        let open: Vec<usize> = all.copied().filter(is_open).collect();
        let has_failure = open.iter().any(|&suite| self.suites[suite].failures > 0);
        (open, has_failure)
    }

    /// Treats the leftover cases of a partly matched test run in a log as matched, if the reports
    /// have exactly as many unmatched cases. Their names can differ, since a log may print a
    /// docstring or a display name instead of a case's name.
    fn match_by_count(&mut self) {
        // For each logged run: how many cases its reported suites have left, and whether any of
        // them may have failed.
        let mut left: HashMap<Option<usize>, (u64, bool)> = HashMap::default();
        for suite in self.suites.iter().filter(|suite| suite.unmatched > 0) {
            let (cases, has_failure) = left.entry(suite.matched_with.map(|at| at.0)).or_default();
            *cases += suite.unmatched;
            *has_failure |= suite.failures > 0;
        }
        for (run, Run { results, .. }) in self.logs.iter().enumerate() {
            let is_unmatched = |&index: &usize| !self.matched.contains(&(run, index));
            let unmatched: Vec<usize> = (0..results.len()).filter(is_unmatched).collect();
            if unmatched.len() == results.len() || results[0].case.is_none() {
                continue;
            }
            let failed = unmatched.iter().any(|&index| results[index].failures > 0);
            let own = left.get(&Some(run)).copied().unwrap_or_default();
            let others = left.get(&None).copied().unwrap_or_default();
            let fits = |(cases, has_failure): (u64, bool)| {
                cases == unmatched.len() as u64 && (has_failure || !failed)
            };
            if fits(own) || fits((own.0 + others.0, own.1 || others.1)) {
                self.matched.extend(unmatched.iter().map(|&index| (run, index)));
            }
        }
    }

    /// Matches each result in a log that stands for several of the reports' suites under another
    /// name, such as that of a JUnit suite class or of a Jest file.
    fn match_wrappers(&mut self) {
        // Counts the reported suites of one kind that match nothing yet, and sums their cases.
        let unmatched = |is_such: fn(&TestResult) -> bool| {
            let suites = self.suites.iter().filter(|suite| suite.matched_with.is_none());
            let suites = suites.filter(|suite| is_such(self.reported(suite.results[0])));
            let totals =
                suites.map(|of| Totals { tests: of.unmatched, failed: of.failures, skipped: 0 });
            (totals.clone().count(), totals.sum::<Totals>())
        };
        let (classes, in_classes) = unmatched(|case| case.granularity == Granularity::Suite);
        // By default, jest-junit writes a test's name where its file's name belongs.
        let (_, in_no_file) = unmatched(|case| case.case.as_ref() == Some(&case.suite));
        let is_left = |(at, log): &(ResultIndex, &TestResult)| {
            log.case.is_none() && !self.matched.contains(at)
        };
        let left: Vec<_> = all_results(self.logs).filter(is_left).collect();
        let counts_agree = left.len() < classes
            && left.iter().map(|(_, logged)| logged.count).sum::<u64>() == in_classes.tests;
        for (at, logged) in left {
            let extension = logged.suite.rsplit('.').next().unwrap_or_default();
            let names_other_classes = logged.failed_cases.iter().any(|case| {
                case.split_once('#').is_some_and(|(class, _)| self.by_spelling.contains_key(class))
            });
            let wraps_classes = counts_agree || names_other_classes || logged.suite == TESTNG_SUITE;
            let reported = match logged.granularity {
                Granularity::Case if SCRIPT_EXTENSIONS.contains(&extension) => in_no_file,
                Granularity::Suite if wraps_classes => in_classes,
                _ => continue,
            };
            if reported.tests > 0 && (logged.failures == 0 || reported.failed > 0) {
                self.matched.insert(at);
            }
        }
    }

    /// Marks up to `cases` of the cases of a suite in the reports as matched with the log's result
    /// `logged`. Returns how many were marked.
    fn take(&mut self, suite: usize, logged: ResultIndex, cases: u64) -> u64 {
        let suite = &mut self.suites[suite];
        let taken = cases.min(suite.unmatched);
        suite.unmatched -= taken;
        suite.matched_with.get_or_insert(logged);
        taken
    }

    /// Whether a logged and a reported result can be the same test: nothing puts them in different
    /// modules, Go packages or files. A report's module counts only if the log uses that module
    /// name too.
    fn may_be_same(&self, logged: &TestResult, reported: ResultIndex) -> bool {
        let reported = self.reported(reported);
        let module = reported.module.as_deref().filter(|name| self.logged_modules.contains(name));
        let is_path = |suite: &str| suite.contains('/') && !suite.contains(' ');
        let is_other_path = |one: &str, other: &str| {
            is_path(one) && is_path(other) && !one.ends_with(other) && !other.ends_with(one)
        };
        logged.module.as_deref().zip(module).is_none_or(|(one, other)| one == other)
            && !is_other_path(&logged.suite, &reported.suite)
    }

    fn reported(&self, (run, index): ResultIndex) -> &'a TestResult {
        &self.reports[run].results[index]
    }
}

/// Returns the names that a log may use for a reported result's suite: its class, the class without
/// its package as Gradle prints it, its Python file, and the suite class or program that the report
/// is named after.
fn spellings<'a>(result: &'a TestResult, report: &'a Run) -> impl Iterator<Item = &'a str> {
    let class = top_jvm_class(&result.suite);
    let is_class = result.granularity == Granularity::Suite;
    let file = if is_class { class } else { without_classes(class) };
    let title = Some(&*report.title).filter(|title| !title.is_empty());
    [class, simple_name(class), file].into_iter().chain(title)
}

/// Iterates over the results of all the test runs, each with the index of its run and its index in
/// that run.
fn all_results(runs: &[Run]) -> impl DoubleEndedIterator<Item = (ResultIndex, &TestResult)> {
    runs.iter().enumerate().flat_map(|(run, Run { results, .. })| {
        results.iter().enumerate().map(move |(index, result)| ((run, index), result))
    })
}
