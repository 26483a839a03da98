//! Reads what a run did, from the runner's plugin, output or reports.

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
use crate::live::freshness::CLOCK_SLACK;
use crate::live::runners::{Context, OUTCOME_FILE, Results, Runner};

/// How much of a run's output is searched for word that no test ran. Such a run says little.
const SEARCHED_BYTES: u64 = 16 << 20;

/// What is known of a run. Each map is by unit, and has no zero.
#[derive(Default)]
pub(super) struct Observed {
    /// Whether the runner loaded our plugin. None if it has none.
    pub(super) has_plugin: Option<bool>,
    /// The plugin found that our order is the runner's own.
    pub(super) kept_order: bool,
    /// The plugin found an option, such as a shuffle, under which it moves nothing.
    pub(super) has_own_order: bool,
    /// None if the run does not tell.
    pub(super) has_tests: Option<bool>,
    /// The plugin found tests that are another job's.
    pub(super) found_others: bool,
    /// The units that ran, if the output or the reports name them.
    pub(super) ran: BTreeSet<String>,
    pub(super) failed: BTreeMap<String, u64>,
    pub(super) skipped: BTreeMap<String, u64>,
}

/// What a plugin writes. Its lists have a file and a count.
#[derive(Deserialize)]
struct Outcome {
    moved: bool,
    #[serde(default)]
    has_own_order: bool,
    ran: u64,
    elsewhere: u64,
    /// Missing if the run ended early.
    failed: Option<Vec<(String, u64)>>,
    #[serde(default)]
    skipped: Vec<(String, u64)>,
}

impl Observed {
    /// `output` is a copy of what the runner printed, if its results are there.
    pub(super) fn read(
        runner: &Runner,
        context: &Context<'_>,
        started: SystemTime,
        output: Option<File>,
    ) -> Self {
        match runner.results {
            Results::Plugin | Results::PluginOrOutput => {
                Self::from_plugin(runner, context.out, output)
            }
            Results::Output { if_none_ran } => {
                output.map(|file| Self::from_output(runner, file, if_none_ran)).unwrap_or_default()
            }
            Results::Reports(find) => {
                let Some(reports) = find(context.project, started - CLOCK_SLACK) else {
                    return Self::default();
                };
                let results = extract(&reports).flatten().flat_map(|file| file.extraction.results);
                let observed = Self::of(runner, &results.collect::<Vec<_>>());
                Self { has_tests: Some(!reports.is_empty()), ..observed }
            }
        }
    }

    /// Whether there is any sign that the runner took our arguments.
    pub(super) fn shows_a_start(&self) -> bool {
        self.has_plugin.unwrap_or(self.has_tests == Some(true))
    }

    fn from_plugin(runner: &Runner, out: &Path, output: Option<File>) -> Self {
        let Ok(outcome) = read_json::<Outcome>(&out.join(OUTCOME_FILE)) else {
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

    fn from_output(runner: &Runner, mut output: File, if_none_ran: &[&str]) -> Self {
        let extraction = output
            .rewind()
            .ok()
            .and_then(|()| failfirst_extractors::extract("output.log", &output).ok());
        let Some(extraction) = extraction else { return Self::default() };
        let observed = Self::of(runner, &extraction.results);
        if !extraction.results.is_empty() || extraction.totals.tests > extraction.totals.skipped {
            return Self { has_tests: Some(true), ..observed };
        }
        let mut start = Vec::new();
        // Output that cannot be read says nothing.
        let _ = output.rewind().and_then(|()| output.take(SEARCHED_BYTES).read_to_end(&mut start));
        let is_said = |phrase: &&str| memchr::memmem::find(&start, phrase.as_bytes()).is_some();
        Self { has_tests: if_none_ran.iter().any(is_said).then_some(false), ..observed }
    }

    fn of(runner: &Runner, results: &[TestResult]) -> Self {
        let counted = |count: fn(&TestResult) -> u64| {
            let mut counts = counts_by_unit(runner, results, count);
            counts.retain(|_, count| *count > 0);
            counts
        };
        Self {
            ran: counted(|result| (result.verdict != Verdict::Skipped).into())
                .into_keys()
                .collect(),
            // Only the last attempt of the runner's own retry counts.
            failed: counted(|result| if result.retried { 0 } else { result.failures }),
            skipped: counted(|result| result.skipped),
            ..Self::default()
        }
    }
}

/// Sums a count over the results of each unit.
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
