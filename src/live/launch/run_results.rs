//! Reads which tests ran, failed and were skipped in a run, from our plugin's outcome file or from
//! the runner's output or reports.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::{Read, Seek};
use std::path::Path;
use std::time::SystemTime;

use failfirst_engine::history::{Test, test_name};
use failfirst_extractors::{TestResult, Verdict};
use serde::Deserialize;

use crate::common::files::read_json;
use crate::harvest::extract::extract;
use crate::live::job_test_order::Unit;
use crate::live::runners::{OUTCOME_FILE, ResultSource, Runner};
use crate::live::stale_reports::CLOCK_SLACK;

/// How many bytes of a run's output are searched for a phrase that means no test ran. Such a run
/// prints little.
const SEARCHED_BYTES: u64 = 16 << 20;

/// What is known about the tests of one run, summed by unit (file or class).
#[derive(Default)]
pub(super) struct RunResults {
    /// Whether the runner loaded our plugin. `None` for a runner that is not given one.
    pub(super) has_plugin: Option<bool>,
    /// Whether our plugin moved no test, so that they ran in the runner's own order.
    pub(super) kept_order: bool,
    /// Whether our plugin found an option, such as a shuffle, that keeps it from moving tests.
    pub(super) has_own_order: bool,
    /// Whether any test ran. `None` if that is unknown.
    pub(super) has_tests: Option<bool>,
    /// Whether our plugin found tests that belong to another job, such as another shard.
    pub(super) found_others: bool,
    /// The names of the test files or classes that ran, if the runner's output or reports give
    /// them.
    pub(super) ran: BTreeSet<String>,
    /// The number of failed cases in each test file or class that has any.
    pub(super) failed: BTreeMap<String, u64>,
    /// The number of skipped cases in each test file or class that has any.
    pub(super) skipped: BTreeMap<String, u64>,
}

/// The contents of the [`OUTCOME_FILE`], which our pytest and Jest plugins write.
#[derive(Deserialize)]
struct PluginOutcome {
    /// Whether the plugin changed the order of the tests.
    moved: bool,
    #[serde(default)]
    has_own_order: bool,
    /// How many tests (for Jest, files) the plugin let run.
    ran: u64,
    /// How many tests (for Jest, files) the plugin left to other jobs.
    elsewhere: u64,
    /// Each test file that had failures, with its number of failures. Missing if the run ended
    /// early.
    failed: Option<Vec<(String, u64)>>,
    /// Each test file that had skipped tests, with its number of skipped tests.
    #[serde(default)]
    skipped: Vec<(String, u64)>,
}

impl RunResults {
    /// Reads the results of the run that began at `started`, from wherever this runner leaves them.
    /// `output` is a copy of what the runner printed, if one was kept.
    pub(super) fn read(
        runner: &Runner,
        project: &Path,
        out: &Path,
        started: SystemTime,
        output: Option<File>,
    ) -> Self {
        match runner.results {
            ResultSource::Plugin => Self::from_plugin(runner, out, output),
            ResultSource::Output { if_none_ran } => {
                output.map(|file| Self::from_output(runner, file, if_none_ran)).unwrap_or_default()
            }
            ResultSource::Reports(find) => {
                let Some(reports) = find(project, started - CLOCK_SLACK) else {
                    return Self::default();
                };
                let results = extract(&reports).flatten().flat_map(|file| file.extraction.results);
                let by_unit = Self::from_tests(runner, &results.collect::<Vec<_>>());
                Self { has_tests: Some(!reports.is_empty()), ..by_unit }
            }
        }
    }

    /// Whether the runner is known to have accepted our arguments: it loaded our plugin or, if it
    /// has none, ran a test.
    pub(super) fn accepted_arguments(&self) -> bool {
        self.has_plugin.unwrap_or(self.has_tests == Some(true))
    }

    /// Whether more than half of the files or classes in `names` ran, not counting those in
    /// `selected`. If so, the runner ignored our filter. A working filter may still let a few
    /// through.
    pub(super) fn ran_most_of<'a>(
        &self,
        names: impl Iterator<Item = String>,
        selected: impl IntoIterator<Item = &'a Unit>,
    ) -> bool {
        let selected: BTreeSet<_> = selected.into_iter().map(|unit| &unit.name).collect();
        let others: BTreeSet<_> = names.filter(|name| !selected.contains(name)).collect();
        2 * others.intersection(&self.ran).count() > others.len()
    }

    /// Reads our plugin's outcome file in `out`. If the run ended before the plugin wrote the
    /// failures, takes those from the runner's `output`.
    fn from_plugin(runner: &Runner, out: &Path, output: Option<File>) -> Self {
        let Ok(outcome) = read_json::<PluginOutcome>(&out.join(OUTCOME_FILE)) else {
            return Self { has_plugin: Some(false), ..Self::default() };
        };
        let by_unit = |counts: Vec<(String, u64)>| {
            let unit = |name| runner.unit_name(&Test::named(name));
            counts.into_iter().map(|(file, count)| (unit(file), count)).collect()
        };
        let printed = || Some(Self::from_output(runner, output?, &[]).failed);
        Self {
            has_plugin: Some(true),
            kept_order: !outcome.moved,
            has_own_order: outcome.has_own_order,
            has_tests: Some(outcome.ran > 0),
            found_others: outcome.elsewhere > 0,
            ran: BTreeSet::new(),
            failed: outcome.failed.map(by_unit).or_else(printed).unwrap_or_default(),
            skipped: by_unit(outcome.skipped),
        }
    }

    /// Parses the runner's console output. `if_none_ran` has the phrases that mean no test ran.
    fn from_output(runner: &Runner, mut output: File, if_none_ran: &[&str]) -> Self {
        let rewound = output.rewind().ok();
        let extraction =
            rewound.and_then(|()| failfirst_extractors::extract("output.log", &output).ok());
        let Some(extraction) = extraction else { return Self::default() };
        let by_unit = Self::from_tests(runner, &extraction.results);
        if !extraction.results.is_empty() || extraction.totals.tests > extraction.totals.skipped {
            return Self { has_tests: Some(true), ..by_unit };
        }
        let mut start = Vec::new();
        // If the output cannot be read, `has_tests` stays unknown.
        let _ = output.rewind().and_then(|()| output.take(SEARCHED_BYTES).read_to_end(&mut start));
        let is_printed = |phrase: &&str| memchr::memmem::find(&start, phrase.as_bytes()).is_some();
        Self { has_tests: if_none_ran.iter().any(is_printed).then_some(false), ..by_unit }
    }

    /// Summarizes test results by file or class: which ran, and how many cases each failed and
    /// skipped.
    fn from_tests(runner: &Runner, results: &[TestResult]) -> Self {
        let counted = |count: fn(&TestResult) -> u64| {
            let mut counts = counts_by_unit(runner, results, count);
            counts.retain(|_, count| *count > 0);
            counts
        };
        let ran = counted(|result| (result.verdict != Verdict::Skipped).into());
        Self {
            ran: ran.into_keys().collect(),
            // Where the runner retried a test, only the last attempt counts.
            failed: counted(|result| if result.retried { 0 } else { result.failures }),
            skipped: counted(|result| result.skipped),
            ..Self::default()
        }
    }
}

/// Sums `count` over the test results of each group that the runner keeps together, such as a file
/// or a class. Returns the sums by the group's name.
pub(super) fn counts_by_unit(
    runner: &Runner,
    results: &[TestResult],
    count: fn(&TestResult) -> u64,
) -> BTreeMap<String, u64> {
    let mut counts = BTreeMap::new();
    for result @ TestResult { suite, case, .. } in results {
        let test = Test {
            name: case.as_ref().map_or_else(|| suite.clone(), |case| test_name::join(suite, case)),
            suite: Some(suite.clone()).filter(|suite| !suite.is_empty()),
            case: case.clone(),
            module: None,
        };
        *counts.entry(runner.unit_name(&test)).or_default() += count(result);
    }
    counts
}
