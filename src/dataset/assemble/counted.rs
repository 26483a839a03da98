//! Which of the results in a job's files count.

use std::collections::HashSet;

use failfirst_extractors::{Extraction, Granularity, Origin, TestResult, Totals, Verdict};
use serde::{Deserialize, Serialize};

use super::twins::drop_twins;

pub(super) struct Counted {
    pub(super) origin: Origin,
    pub(super) totals: Totals,
    pub(super) results: Vec<TestResult>,
    pub(super) left_out: LeftOut,
    pub(super) notes: Vec<String>,
}

/// What a job's log shows that does not count.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct LeftOut {
    /// A suite fails in the log and is in no report.
    pub(super) unreported_failures: bool,
    /// The log has more tests than the reports, and suites that they lack.
    pub(super) unreported_suites: bool,
    /// One runner named each of its tests, and another did not.
    pub(super) unnamed_runs: bool,
}

/// Why a job's reports may lack what its log has.
#[derive(Clone, Copy)]
pub(super) struct Damage {
    pub(super) lost: bool,
    pub(super) crashed: bool,
}

pub(super) fn is_too_coarse(result: &TestResult, granularity: Option<Granularity>) -> bool {
    result.case.is_none() && granularity.unwrap_or(result.granularity) == Granularity::Case
}

impl Counted {
    /// Takes the files' results. A job with both reports and a log counts once, from the reports.
    pub(super) fn of(
        logs: &mut [Extraction],
        reports: &mut [Extraction],
        damage: Damage,
        granularity: Option<Granularity>,
    ) -> Self {
        let take = |files: &mut [Extraction]| -> Vec<TestResult> {
            files.iter_mut().flat_map(|file| std::mem::take(&mut file.results)).collect()
        };
        drop_twins(reports);
        let (reported, logged) = (take(reports), take(logs));
        let mut counted = Self {
            origin: Origin::Log,
            totals: logs.iter().map(|log| log.totals).sum(),
            results: reported,
            left_out: LeftOut::default(),
            notes: Vec::new(),
        };
        if counted.results.is_empty() {
            counted.results = logged;
        } else {
            if !logged.is_empty() {
                counted.set_against(logged, damage);
            }
            (counted.origin, counted.totals) = (Origin::Report, Totals::of(&counted.results));
        }
        counted.drop_nameless();
        counted.drop_unnamed_runs(granularity);
        counted
    }

    /// Takes from the log what the reports cannot know, and notes what else it has.
    fn set_against(&mut self, logged: Vec<TestResult>, damage: Damage) {
        // A report does not name its runner, so where the log shows one, that sets the level.
        let by_suite = logged.iter().filter(|result| result.granularity == Granularity::Suite);
        let by_suite: HashSet<&str> = by_suite.map(|result| result.suite.as_str()).collect();
        for result in &mut self.results {
            if spellings(&result.suite).iter().any(|name| by_suite.contains(name)) {
                result.granularity = Granularity::Suite;
            }
        }
        let suites = self.results.iter().flat_map(|result| spellings(&result.suite));
        let suites: HashSet<String> = suites.map(str::to_owned).collect();
        // The log still knows a suite whose report is damaged, or whose fork died before writing it.
        let unreported = |result: &TestResult| {
            (damage.lost || damage.crashed && result.case.is_some())
                && !result.partial
                && !suites.contains(&result.suite)
        };
        let (filled_in, unused): (Vec<_>, Vec<_>) = logged.into_iter().partition(unreported);
        // A suite that wraps other classes is in the reports under their names.
        let covered =
            |case: &String| case.split_once('#').is_some_and(|(class, _)| suites.contains(class));
        // Only a JVM's class is sure to be spelled alike in both, so for others the counts decide.
        let has_more_failures = Totals::of(&unused).failed > Totals::of(&self.results).failed;
        let left_out = unused.iter().filter(|result| {
            let is_class = result.case.is_none() && result.granularity == Granularity::Suite;
            result.failures > 0
                && (is_class || has_more_failures)
                && !suites.contains(&result.suite)
                && !result.failed_cases.iter().any(covered)
        });
        let mut noted = HashSet::new();
        for TestResult { suite, .. } in left_out.filter(|result| noted.insert(&result.suite)) {
            self.notes.push(format!(
                "{suite} fails in the log, but no report holds it, so it is left out"
            ));
            self.left_out.unreported_failures = true;
        }
        self.results.extend(filled_in);
        let lacking = unused.iter().map(|result| &result.suite);
        let lacking: HashSet<_> = lacking.filter(|&suite| !suites.contains(suite)).collect();
        if !lacking.is_empty()
            && !self.left_out.unreported_failures
            && Totals::of(&unused).tests > Totals::of(&self.results).tests
        {
            self.notes.push(format!(
                "the log has suites that no report holds, which are left out: {}",
                lacking.len()
            ));
            self.left_out.unreported_suites = true;
        }
    }

    fn drop_nameless(&mut self) {
        let is_name = |text: &str| !text.trim().is_empty();
        let printed = self.results.len();
        self.results
            .retain(|result| is_name(&result.suite) || result.case.as_deref().is_some_and(is_name));
        if let nameless @ 1.. = printed - self.results.len() {
            self.notes.push(format!("{nameless} of the results name no test, and are left out"));
        }
    }

    /// A run that does not name its tests must not cost the job those of its other runs.
    fn drop_unnamed_runs(&mut self, granularity: Option<Granularity>) {
        let is_unnamed = |result: &TestResult| {
            result.partial || granularity.is_none() && is_too_coarse(result, None)
        };
        let (unnamed, named): (Vec<_>, Vec<_>) = self.results.iter().partition(|r| is_unnamed(r));
        if !unnamed.is_empty() && named.iter().any(|result| result.verdict == Verdict::Passed) {
            let failed = unnamed.iter().filter(|result| result.failures > 0).count();
            self.notes.push(format!(
                "results of runs that do not name each test are left out: {}, of which {failed} failed",
                unnamed.len()
            ));
            self.results.retain(|result| !is_unnamed(result));
            self.left_out.unnamed_runs = true;
        }
    }
}

/// A class in full, and as Gradle prints it: the outermost, without its package.
fn spellings(suite: &str) -> [&str; 2] {
    let simple = suite.rsplit('.').next().unwrap_or(suite);
    [suite, simple.split('$').next().unwrap_or(simple)]
}
