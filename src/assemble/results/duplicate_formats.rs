//! Drops duplicate reports: one run written in several formats, as when TestNG writes its own XML
//! beside JUnit's.
//!
//! Formats spell a test's arguments differently, so results are matched by class and method.

use std::collections::{HashMap, HashSet};

use failfirst_extractors::{Extraction, Granularity, TestResult, Verdict};

use super::job_files::JobFile;

/// The formats that are converted from a runner's own results, and so have less detail.
const CONVERTED_FORMATS: [&str; 2] = ["junit", "service-report"];
/// The formats that are usually written beside another, and may name tests by titles for people.
/// Those with better names come first.
const ADDED_FORMATS: [&str; 7] = [
    "open-test-reporting",
    "ctrf",
    "allure",
    "allure-report",
    "allure1",
    "allure-suites",
    "allure-csv",
];
/// How many of the last letters of two tests' names must agree for the tests to be alike.
const ENDING_LETTERS: usize = 10;

/// The report format that a test method's results are taken from, when several formats have them.
struct Owner {
    format: Vec<String>,
    /// Whether the test method failed according to the chosen report format.
    has_failure: bool,
}

/// Keeps each method's results in one report format only. A failure that the chosen format lacks is
/// kept too: it comes from another run, or is a failed set-up that the other format blames on the
/// method.
pub(super) fn drop_duplicate_formats(reports: &mut [JobFile]) {
    if reports.iter().all(|report| report.extraction.formats == reports[0].extraction.formats) {
        return;
    }
    let mut ranked: Vec<&mut JobFile> = reports.iter_mut().collect();
    ranked.sort_by_cached_key(|JobFile { extraction: Extraction { formats, .. }, .. }| {
        let is_converted = formats.iter().any(|name| CONVERTED_FORMATS.contains(&&**name));
        (added_rank(formats), is_converted, formats.clone())
    });
    share_flakes(&mut ranked);
    drop_renamed_runs(&mut ranked);
    let mut owners: HashMap<(String, String), Owner> = HashMap::new();
    let mut levels: HashMap<String, Granularity> = HashMap::new();
    for JobFile { extraction: Extraction { formats, results, .. }, path, .. } in ranked {
        results.retain_mut(|result| {
            result.granularity = *levels.entry(result.suite.clone()).or_insert(result.granularity);
            let owner = owners
                .entry((result.suite.clone(), method(result).to_owned()))
                .or_insert_with(|| Owner { format: formats.clone(), has_failure: false });
            let is_own = owner.format == *formats;
            let failed = result.failures > 0;
            owner.has_failure |= is_own && failed;
            // Forget the duplicate's path, or it would look like another package or environment.
            path.take_if(|_| !is_own);
            is_own || failed && !owner.has_failure
        });
    }
}

fn added_rank(formats: &[String]) -> Option<usize> {
    ADDED_FORMATS.iter().position(|name| formats.first().is_some_and(|first| first == name))
}

/// Marks a passing test as flaky if CTRF or Allure shows that, since JUnit XML often has only the
/// last attempt.
fn share_flakes(reports: &mut [&mut JobFile]) {
    let key = |of: &TestResult| (of.environment.clone(), of.suite.clone(), of.case.clone());
    let added = reports.iter().filter(|report| added_rank(&report.extraction.formats).is_some());
    let flakes = added.flat_map(|report| &report.extraction.results).filter(|result| result.flaky);
    let flakes: HashMap<_, _> =
        flakes.map(|flake| (key(flake), flake.failure_details.clone())).collect();
    let others = reports
        .iter_mut()
        .filter(|report| !flakes.is_empty() && added_rank(&report.extraction.formats).is_none());
    for result in others.flat_map(|report| &mut report.extraction.results) {
        if let Some(details) =
            flakes.get(&key(result)).filter(|_| result.verdict == Verdict::Passed)
        {
            result.flaky = true;
            result.failure_details.clone_from(details);
        }
    }
}

/// Empties the reports of each added format that has the same run as a better format, under other
/// names. Such a run has as many passes and failures, and most of its tests are alike. `ranked` has
/// the better formats first.
fn drop_renamed_runs(ranked: &mut [&mut JobFile]) {
    let mut better: Vec<([usize; 2], HashSet<String>)> = Vec::new();
    for reports in ranked.chunk_by_mut(|a, b| a.extraction.formats == b.extraction.formats) {
        let results = || {
            reports
                .iter()
                .flat_map(|report| &report.extraction.results)
                .filter(|result| !result.retried)
        };
        let counts = [Verdict::Passed, Verdict::Failed]
            .map(|verdict| results().filter(|result| result.verdict == verdict).count());
        let is_same_run = |(their_counts, names): &([usize; 2], HashSet<String>)| {
            let is_alike =
                |result: &&TestResult| likenesses(result).any(|name| names.contains(&name));
            *their_counts == counts && 2 * results().filter(is_alike).count() > results().count()
        };
        if added_rank(&reports[0].extraction.formats).is_some() && better.iter().any(is_same_run) {
            for report in reports {
                report.extraction.results.clear();
                report.path = None;
            }
        } else {
            better.push((counts, results().flat_map(likenesses).collect()));
        }
    }
}

/// Returns what a test's names in two formats may have in common: the end of its own name, and its
/// suite.
fn likenesses(result: &TestResult) -> impl Iterator<Item = String> {
    let ending = method(result).chars().rev().filter(|c| c.is_alphanumeric()).take(ENDING_LETTERS);
    [ending.collect(), result.suite.clone()].into_iter().filter(|name| !name.is_empty())
}

/// Returns a result's method name, without its class or its arguments.
fn method(result: &TestResult) -> &str {
    let case = result.case.as_deref().unwrap_or_default();
    let unqualified = case.strip_prefix(&result.suite).and_then(|rest| rest.strip_prefix('.'));
    let name = unqualified.unwrap_or(case);
    name.find(['(', '[']).filter(|&at| at > 0).map_or(name, |at| name[..at].trim_end())
}
