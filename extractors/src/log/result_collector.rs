//! Collects the tests of one run, under the names that the runner prints.
//!
//! Most runners announce a test, print its verdict after some output, and list the failures again
//! at the end. A [`TestList`] merges those mentions into one result.

use std::ops::{Deref, DerefMut};

use foldhash::{HashMap, HashSet};

use super::parser_output::{ClosingTotal, Output};
use super::partial_test_result::Test;
use crate::{DiagnosticKind, TestResult, Totals, Verdict};

/// The most unfinished tests of one run that get a diagnostic.
const MAX_UNFINISHED: usize = 20;

/// The most tests of one name, latest first, that are searched when the runner names a test again,
/// as in its final list of failures.
const MAX_SAME_NAME: usize = 256;

/// The tests of one run, in the order printed, with a lazy index by name.
#[derive(Default)]
pub(super) struct TestList {
    pub(super) entries: Vec<Test>,
    /// A map from each test name to its latest index in `entries`, covering the first `indexed`
    /// entries. It is filled on demand, since most runs never need it.
    indexes: HashMap<String, usize>,
    indexed: usize,
    /// The index of the test that was last added or given a verdict.
    latest: usize,
    /// Whether the runner names each test as it starts, so that passing tests are named too.
    announces: bool,
    /// Whether passes are known only from a list of some tests, such as the slowest.
    pub(super) names_some_passes: bool,
    /// The duration of the whole run.
    pub(super) seconds: Option<f64>,
}

impl Deref for TestList {
    type Target = [Test];

    fn deref(&self) -> &[Test] {
        &self.entries
    }
}

impl DerefMut for TestList {
    fn deref_mut(&mut self) -> &mut [Test] {
        &mut self.entries
    }
}

impl TestList {
    /// Returns the number of tests with this verdict.
    pub(super) fn count(&self, verdict: Verdict) -> u64 {
        self.entries.iter().filter(|test| test.verdict == Some(verdict)).count() as u64
    }

    /// Returns the totals of the tests that have a verdict.
    pub(super) fn totals(&self) -> Totals {
        let failed = self.count(Verdict::Failed);
        let skipped = self.count(Verdict::Skipped);
        Totals { tests: self.count(Verdict::Passed) + failed + skipped, failed, skipped }
    }

    /// Adds a test, even if one of that name has run before.
    pub(super) fn add(&mut self, name: &str, verdict: Option<Verdict>, line: u64) -> &mut Test {
        self.announces |= verdict.is_none();
        let index = self.entries.len();
        self.latest = index;
        self.entries.push(Test { name: name.to_owned(), verdict, line, ..Test::default() });
        &mut self.entries[index]
    }

    /// Returns the test that started last, if it has no verdict yet.
    pub(super) fn running(&mut self) -> Option<&mut Test> {
        self.entries.last_mut().filter(|test| test.verdict.is_none())
    }

    /// Sets the verdict of the running test of this name, or else adds a test.
    pub(super) fn end(&mut self, name: &str, verdict: Verdict, line: u64) -> &mut Test {
        let started = if self.announces { self.index_of(name) } else { None };
        let running = started.filter(|&index| self.entries[index].verdict.is_none());
        self.merge(running, name, verdict, line)
    }

    /// Records a verdict for a test that the runner names again, as in its final list of failures,
    /// or adds the test if it is new. A failure is never overwritten.
    pub(super) fn merge_mention(&mut self, name: &str, verdict: Verdict, line: u64) -> &mut Test {
        let agreeing = self.with_name(name).find(|(_, test)| test.verdict == Some(verdict));
        let index = agreeing.map(|(index, _)| index).or_else(|| self.index_of(name));
        self.merge(index, name, verdict, line)
    }

    /// Records the verdict from an entry of the runner's final list of failed or skipped tests, or
    /// adds the test if it is new. The list has each test once, so two entries of one name are two
    /// tests.
    pub(super) fn merge_list_entry(
        &mut self,
        name: &str,
        verdict: Verdict,
        line: u64,
    ) -> &mut Test {
        let unlisted = self.with_name(name).filter(|(_, test)| !test.is_listed);
        let best = unlisted
            .min_by_key(|(_, test)| (test.verdict != Some(verdict), test.verdict.is_some()));
        let index = best.map(|(index, _)| index);
        let test = self.merge(index, name, verdict, line);
        test.is_listed = true;
        test
    }

    /// Marks each test whose name recurs, at index `first_retry` or later, as an attempt that was
    /// retried.
    pub(super) fn mark_retried(&mut self, first_retry: usize) {
        let mut later = HashSet::default();
        for (index, test) in self.entries.iter_mut().enumerate().rev() {
            test.retried = later.contains(&test.name);
            if index >= first_retry {
                later.insert(test.name.clone());
            }
        }
    }

    /// Merges a verdict into the test at index `at`, or with `None`, adds a test.
    fn merge(&mut self, at: Option<usize>, name: &str, verdict: Verdict, line: u64) -> &mut Test {
        let Some(index) = at else { return self.add(name, Some(verdict), line) };
        self.latest = index;
        let test = &mut self.entries[index];
        test.verdict = test.verdict.max(Some(verdict));
        test
    }

    /// Returns the test that was last added or given a verdict, if it has failed. Most runners print
    /// why right after naming it.
    pub(super) fn just_failed(&mut self) -> Option<&mut Test> {
        self.entries.get_mut(self.latest).filter(|test| test.verdict == Some(Verdict::Failed))
    }

    /// Returns the latest test of this name.
    pub(super) fn find(&mut self, name: &str) -> Option<&mut Test> {
        self.index_of(name).map(|index| &mut self.entries[index])
    }

    fn index_of(&mut self, name: &str) -> Option<usize> {
        if self.entries.last()?.name == name {
            return Some(self.entries.len() - 1);
        }
        self.update_indexes();
        self.indexes.get(name).copied()
    }

    /// Returns the tests of this name with their indexes, latest first.
    fn with_name(&mut self, name: &str) -> impl Iterator<Item = (usize, &Test)> {
        self.update_indexes();
        let tests = &self.entries;
        let latest = self.indexes.get(name).copied();
        let indexes = std::iter::successors(latest, |&at| tests[at].same_name_before);
        indexes.take(MAX_SAME_NAME).map(|index| (index, &tests[index]))
    }

    fn update_indexes(&mut self) {
        for (index, test) in self.entries.iter_mut().enumerate().skip(self.indexed) {
            test.same_name_before = self.indexes.insert(test.name.clone(), index);
        }
        self.indexed = self.entries.len();
    }

    /// Keeps only the tests that `keep` accepts.
    pub(super) fn retain(&mut self, keep: impl FnMut(&Test) -> bool) {
        let mut tests = std::mem::take(&mut self.entries);
        tests.retain(keep);
        self.replace_tests(tests);
    }

    /// Replaces all tests, and resets the index by name.
    pub(super) fn replace_tests(&mut self, tests: Vec<Test>) {
        self.entries = tests;
        self.indexes = HashMap::default();
        self.indexed = 0;
    }

    /// Returns whether the list names every test that the total counts as failed or skipped.
    pub(super) fn names_all_but_passes(&self, total: Totals) -> bool {
        self.count(Verdict::Failed) >= total.failed && self.count(Verdict::Skipped) >= total.skipped
    }

    /// Marks the tests with no verdict as passed, if every failure and skip is accounted for. A
    /// test's output can hide its verdict.
    pub(super) fn infer_passes(&mut self, total: Totals) {
        let undecided = self.entries.iter().filter(|test| test.verdict.is_none()).count() as u64;
        if self.names_all_but_passes(total)
            && self.count(Verdict::Passed) + undecided <= total.passed()
        {
            self.iter_mut().for_each(|test| _ = test.verdict.get_or_insert(Verdict::Passed));
        }
    }

    /// Adds the run to the output. `result` builds a test's result, splitting its name into suite
    /// and case.
    pub(super) fn emit(
        self,
        format: &'static str,
        closing: ClosingTotal,
        out: &mut Output,
        mut result: impl FnMut(&str, Verdict) -> TestResult,
    ) {
        let unfinished = self.entries.iter().filter(|test| test.verdict.is_none());
        for Test { name, line, .. } in unfinished.take(MAX_UNFINISHED) {
            let message = format!("{name} started and shows no verdict");
            out.diagnose(DiagnosticKind::Unfinished, Some(*line), &message);
        }
        let passed = self.count(Verdict::Passed);
        let partial = match closing {
            Some((total, _)) if self.names_some_passes => passed < total.passed(),
            Some((total, _)) => !names_most_passes(passed, total),
            None => passed == 0 && !self.announces,
        };
        let results = self.entries.into_iter().filter_map(|test| {
            let Test { name, verdict, seconds, flaky, retried, failure, .. } = test;
            let mut result =
                TestResult { seconds, flaky, retried, partial, ..result(&name, verdict?) };
            if let Some(failure) = failure.filter(|_| flaky || result.verdict == Verdict::Failed) {
                failure.add_to(&mut result, None);
            }
            Some(result)
        });
        out.add_run(format, results.collect(), closing, self.seconds);
    }
}

/// Returns whether a run's output is taken to name every passing test, given that it names `passed`
/// of those that `total` counts. Half will do: output garbles a few, and a runner may count a test
/// as passed whose tear-down then failed.
pub(super) fn names_most_passes(passed: u64, total: Totals) -> bool {
    2 * passed >= total.passed()
}
