//! The tests of one run, under the names that the runner prints.
//!
//! Most runners announce a test, give its verdict some output later, and list the failures again
//! at the end. The roster makes one result of those mentions.

use foldhash::{HashMap, HashSet};

use crate::log::Output;
use crate::{DiagnosticKind, TestResult, Totals, Verdict};

/// Of the tests that started and never ended, so many are named.
const UNFINISHED_NAMED: usize = 20;

/// Of the tests that share a name, a later mention can mean one of the last so many.
const NAMESAKES_SEARCHED: usize = 256;

/// A runner's closing total, and its line.
pub(super) type Closing = Option<(Totals, u64)>;

#[derive(Default)]
pub(super) struct Roster {
    pub(super) tests: Vec<Test>,
    /// The latest place of each name among the first `indexed` tests. Most runs never need it.
    places: HashMap<String, usize>,
    indexed: usize,
    /// Tests are announced, so those that pass are named too.
    announces: bool,
    /// Passes are known only from a list of some tests, such as the slowest.
    pub(super) names_some_passes: bool,
    /// What the whole run took.
    pub(super) seconds: Option<f64>,
}

#[derive(Clone, Default)]
pub(super) struct Test {
    pub(super) name: String,
    pub(super) verdict: Option<Verdict>,
    pub(super) seconds: Option<f64>,
    pub(super) flaky: bool,
    pub(super) line: u64,
    retried: bool,
    /// An entry of a closing list has been taken to mean it.
    is_listed: bool,
    /// The place of the previous test of this name, once this one is indexed.
    namesake: Option<usize>,
}

impl Roster {
    pub(super) fn is_empty(&self) -> bool {
        self.tests.is_empty()
    }

    pub(super) fn count(&self, verdict: Verdict) -> u64 {
        self.tests.iter().filter(|test| test.verdict == Some(verdict)).count() as u64
    }

    pub(super) fn totals(&self) -> Totals {
        let failed = self.count(Verdict::Failed);
        let skipped = self.count(Verdict::Skipped);
        Totals { tests: self.count(Verdict::Passed) + failed + skipped, failed, skipped }
    }

    /// Adds a test, even if one of that name has run before.
    pub(super) fn add(&mut self, name: &str, verdict: Option<Verdict>, line: u64) -> &mut Test {
        self.announces |= verdict.is_none();
        let place = self.tests.len();
        self.tests.push(Test { name: name.to_owned(), verdict, line, ..Test::default() });
        &mut self.tests[place]
    }

    /// The test that started last, if it has no verdict yet.
    pub(super) fn running(&mut self) -> Option<&mut Test> {
        self.tests.last_mut().filter(|test| test.verdict.is_none())
    }

    /// Gives a verdict to the running test of this name, or else adds one.
    pub(super) fn end(&mut self, name: &str, verdict: Verdict, line: u64) -> &mut Test {
        let started = if self.announces { self.place(name) } else { None };
        self.judge(
            started.filter(|&place| self.tests[place].verdict.is_none()),
            name,
            verdict,
            line,
        )
    }

    /// Takes a later mention of a test, as in a closing list. A failure stands.
    pub(super) fn mention(&mut self, name: &str, verdict: Verdict, line: u64) -> &mut Test {
        let agreeing = self.namesakes(name).find(|(_, test)| test.verdict == Some(verdict));
        let place = agreeing.map(|(place, _)| place).or_else(|| self.place(name));
        self.judge(place, name, verdict, line)
    }

    /// Takes an entry of a closing list that has each test once, so that two entries are two tests.
    pub(super) fn list(&mut self, name: &str, verdict: Verdict, line: u64) {
        let unlisted = self.namesakes(name).filter(|(_, test)| !test.is_listed);
        let best = unlisted
            .min_by_key(|(_, test)| (test.verdict != Some(verdict), test.verdict.is_some()));
        let place = best.map(|(place, _)| place);
        self.judge(place, name, verdict, line).is_listed = true;
    }

    /// Marks each test whose name comes again, at `first_retry` or later, as an attempt that was retried.
    pub(super) fn mark_retried(&mut self, first_retry: usize) {
        let mut later = HashSet::default();
        for (place, test) in self.tests.iter_mut().enumerate().rev() {
            test.retried = later.contains(&test.name);
            if place >= first_retry {
                later.insert(test.name.clone());
            }
        }
    }

    fn judge(&mut self, at: Option<usize>, name: &str, verdict: Verdict, line: u64) -> &mut Test {
        let Some(place) = at else { return self.add(name, Some(verdict), line) };
        let test = &mut self.tests[place];
        test.verdict = test.verdict.max(Some(verdict));
        test
    }

    pub(super) fn find(&mut self, name: &str) -> Option<&mut Test> {
        self.place(name).map(|place| &mut self.tests[place])
    }

    fn place(&mut self, name: &str) -> Option<usize> {
        if self.tests.last()?.name == name {
            return Some(self.tests.len() - 1);
        }
        self.index();
        self.places.get(name).copied()
    }

    /// The tests of this name with their places, the latest first.
    fn namesakes(&mut self, name: &str) -> impl Iterator<Item = (usize, &Test)> {
        self.index();
        let tests = &self.tests;
        let places =
            std::iter::successors(self.places.get(name).copied(), |&place| tests[place].namesake);
        places.take(NAMESAKES_SEARCHED).map(|place| (place, &tests[place]))
    }

    fn index(&mut self) {
        for (place, test) in self.tests.iter_mut().enumerate().skip(self.indexed) {
            test.namesake = self.places.insert(test.name.clone(), place);
        }
        self.indexed = self.tests.len();
    }

    pub(super) fn retain(&mut self, keep: impl FnMut(&Test) -> bool) {
        let mut tests = std::mem::take(&mut self.tests);
        tests.retain(keep);
        self.replace_tests(tests);
    }

    pub(super) fn replace_tests(&mut self, tests: Vec<Test>) {
        self.tests = tests;
        self.places = HashMap::default();
        self.indexed = 0;
    }

    /// Whether it names every test that the total counts as failed or skipped.
    pub(super) fn names_all_but_passes(&self, total: Totals) -> bool {
        self.count(Verdict::Failed) >= total.failed && self.count(Verdict::Skipped) >= total.skipped
    }

    /// Output can hide a verdict. The test passed if every failure and skip is accounted for.
    pub(super) fn pass_the_rest(&mut self, total: Totals) {
        let undecided = self.tests.iter().filter(|test| test.verdict.is_none()).count() as u64;
        if self.names_all_but_passes(total)
            && self.count(Verdict::Passed) + undecided <= total.passed()
        {
            self.tests.iter_mut().for_each(|test| _ = test.verdict.get_or_insert(Verdict::Passed));
        }
    }

    /// Adds the run. `result` tells a name's suite from its case.
    pub(super) fn report(
        self,
        format: &'static str,
        closing: Closing,
        out: &mut Output,
        mut result: impl FnMut(&str, Verdict) -> TestResult,
    ) {
        let unfinished = self.tests.iter().filter(|test| test.verdict.is_none());
        for Test { name, line, .. } in unfinished.take(UNFINISHED_NAMED) {
            let message = format!("{name} started and shows no verdict");
            out.diagnose(DiagnosticKind::Unfinished, Some(*line), message);
        }
        let passed = self.count(Verdict::Passed);
        let partial = match closing {
            Some((total, _)) if self.names_some_passes => passed < total.passed(),
            Some((total, _)) => !names_its_passes(passed, total),
            None => passed == 0 && !self.announces,
        };
        let results = self.tests.into_iter().filter_map(|test| {
            let Test { seconds, flaky, retried, .. } = test;
            Some(TestResult {
                seconds,
                flaky,
                retried,
                partial,
                ..result(&test.name, test.verdict?)
            })
        });
        out.add_timed_run(format, results.collect(), closing, self.seconds);
    }
}

/// Whether so many named passes show that a run names each. Output garbles a few, and a runner may
/// count a test as passed whose tear-down then failed.
pub(super) fn names_its_passes(passed: u64, total: Totals) -> bool {
    2 * passed >= total.passed()
}
