//! Tells gotestsum's `--rerun-fails` from the other causes of a repeated name: `-count`, `-cpu`,
//! and a function that both `package a` and `package a_test` have.
//!
//! gotestsum marks no rerun. It lists a package's failures, then its skips, then its passes, each
//! in the order in which they ended. A package's time is that of the last process that ran it.

use foldhash::HashSet;

use super::detect_reporter::Reporter;
use super::suite::{Suite, name_of};
use crate::report::ReportBuilder;
use crate::{TestResult, Verdict};

/// The precision to which Go rounds a test's time.
const PRECISION_SECONDS: f64 = 0.01;
/// The shortest running time of tests that can be told apart from the time that starting a process
/// takes.
const MIN_MEASURABLE_SECONDS: f64 = 0.1;

/// Returns the attempts at each test that gotestsum reran, as indexes of results.
pub(super) fn retried_tests(suites: &[Suite], report: &ReportBuilder) -> Vec<Vec<usize>> {
    let suites = suites.iter().filter(|suite| suite.reporter == Reporter::Go);
    let packages: Vec<_> = suites.map(|suite| Package::new(suite, report)).collect();
    let has_reruns = packages.iter().any(Package::took_several_processes)
        || !repeats_every_test(&packages) && packages.iter().all(Package::fits_reruns);
    if !has_reruns {
        return Vec::new();
    }
    packages.into_iter().flat_map(Package::into_failed_tests).collect()
}

/// Returns whether a Go report looks as if every test was repeated, as by `-count`, and not only
/// the failed ones. It does if no test ran just once, or if, of the functions that did not fail,
/// more were repeated than ran once.
fn repeats_every_test(packages: &[Package<'_>]) -> bool {
    let steady = packages.iter().flat_map(|package| {
        package.functions().filter(|runs| !package.is_of_failed_function(runs[0]))
    });
    let (once, repeated): (Vec<_>, Vec<_>) = steady.partition(|runs| runs.len() == 1);
    repeated.len() > once.len()
        || packages.iter().flat_map(|package| &package.tests).all(|runs| runs.len() > 1)
}

/// The results of one Go package, grouped by test.
struct Package<'a> {
    suite: &'a Suite,
    results: &'a [TestResult],
    seconds: Option<f64>,
    /// The package's test functions and subtests, each as the indexes in `results` of its
    /// executions.
    tests: Vec<Vec<usize>>,
    /// The functions whose first result is a failure.
    failed_functions: HashSet<&'a str>,
}

impl<'a> Package<'a> {
    fn new(suite: &'a Suite, report: &'a ReportBuilder) -> Self {
        let results = &report.results;
        let tests = suite.group_by_name(results);
        let firsts = tests.iter().map(|runs| &results[runs[0]]);
        let failed_functions =
            firsts.filter(|first| first.verdict == Verdict::Failed).map(function_of).collect();
        Self { suite, results, seconds: suite.seconds(report), tests, failed_functions }
    }

    fn is_function(&self, index: usize) -> bool {
        !name_of(&self.results[index]).1.contains('/')
    }

    fn is_of_failed_function(&self, index: usize) -> bool {
        self.failed_functions.contains(function_of(&self.results[index]))
    }

    fn functions(&self) -> impl Iterator<Item = &Vec<usize>> {
        self.tests.iter().filter(|runs| self.is_function(runs[0]))
    }

    fn runs_of_failed_functions(&self) -> impl Iterator<Item = &Vec<usize>> {
        self.functions().filter(|runs| self.is_of_failed_function(runs[0]))
    }

    fn seconds_of(&self, index: usize) -> f64 {
        self.results[index].seconds.unwrap_or_default()
    }

    /// Returns whether the runs of one function took longer than the package did, so that they
    /// cannot have been in one process.
    fn took_several_processes(&self) -> bool {
        let Some(seconds) = self.seconds.filter(|&seconds| seconds > 0.0) else { return false };
        !self.failed_functions.is_empty()
            && self.functions().any(|runs| {
                let least = runs.iter().map(|&run| self.seconds_of(run) - PRECISION_SECONDS);
                least.sum::<f64>() > seconds
            })
    }

    /// Returns whether the Go package's time shows that all its tests ran in one process, and so
    /// were not rerun: it is close to the sum of all its functions' times, and well above what a
    /// rerun alone would take.
    fn took_one_process(&self) -> bool {
        let all: f64 = self.functions().flatten().map(|&run| self.seconds_of(run)).sum();
        let runs = self.runs_of_failed_functions().flatten();
        let rerun = runs.map(|&run| self.seconds_of(run)).reduce(f64::max);
        let Some((seconds, rerun)) = self.seconds.zip(rerun) else { return false };
        let others = all - rerun;
        others >= MIN_MEASURABLE_SECONDS && (seconds - all).abs() < others / 10.0
    }

    /// Returns whether the results fit `--rerun-fails`, which repeats each failed function in a new
    /// process, after all the others have ended.
    fn fits_reruns(&self) -> bool {
        let passes = self.suite.indexes().filter(|&index| {
            self.results[index].verdict == Verdict::Passed && self.is_function(index)
        });
        self.runs_of_failed_functions().all(|runs| runs.len() > 1)
            && passes.map(|index| self.is_of_failed_function(index)).is_sorted()
            && !self.took_one_process()
    }

    /// Returns the executions of each failed test function and of each of its subtests, as indexes
    /// of results. Subtests that passed are included, since a rerun may repeat them too.
    fn into_failed_tests(mut self) -> Vec<Vec<usize>> {
        let mut tests = std::mem::take(&mut self.tests);
        tests.retain(|runs| self.is_of_failed_function(runs[0]));
        tests
    }
}

/// Returns a test's top-level function: `TestCart` for `TestCart/empty`.
fn function_of(result: &TestResult) -> &str {
    let (_, name) = name_of(result);
    name.split_once('/').map_or(name, |(function, _)| function)
}
