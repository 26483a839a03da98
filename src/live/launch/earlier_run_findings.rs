//! Loads and saves what earlier runs revealed about a job's tests and runner: which files or
//! classes depend on test order, how many tests each skips when not reordered, and the names of the
//! files that the runner reads its order from.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use failfirst_engine::history::{History, Test, TestProfile};
use jiff::{SignedDuration, Timestamp};

use super::run_results::counts_by_unit;
use crate::dataset::load::HistorySource;
use crate::error::Error;
use crate::live::LiveJob;
use crate::live::notes_between_commands::{LastRun, Notes};
use crate::live::runners::Runner;
use crate::store::{RunnerFact, RunnerRecord, Store};

/// How long to wait for a locked store. It is short, since ordering has already waited for it.
const LOCK_TIMEOUT: Duration = Duration::from_secs(10);
/// How many days a test file or class counts as depending on test order, after the first, the
/// second and any later detection. A detection expires because a flaky test looks the same.
const EXPIRY_DAYS: [i64; 3] = [7, 28, 112];
/// How many of the store's latest records of the files that a runner reads its test order from are
/// used. Several are needed, since Surefire can pick a different file name for each shard, and for
/// an early run of a few classes.
const ORDER_FILE_RECORDS: usize = 8;
/// How many earlier builds are searched to find how many tests a file or class skipped when it last
/// ran. A budget may have left it out of the latest builds.
const BUILDS_SEARCHED: usize = 10;

/// What the store has learned from earlier runs of one test runner in one variant (job
/// configuration): timings, skipped tests, and which tests depend on their order.
#[derive(Default)]
pub(super) struct RunnerState {
    pub(super) last_run: LastRun,
    /// The names of the test files or classes that currently count as depending on test order.
    /// `None` stands for a failure that named no test.
    pub(super) order_dependent: Vec<Option<String>>,
    /// The files that the runner has read its order from, relative to the project's folder.
    order_files: Vec<String>,
    /// How many tests each file or class has been seen to skip when the tests are not reordered.
    usual_skips: BTreeMap<String, u64>,
    /// What this job has found out, which [`RunnerState::save`] adds to the store.
    pub(super) new_facts: Vec<RunnerFact>,
}

/// A test file or class that seems to depend on the order of the tests: its verdict when moved, or
/// when run alone, differed from its verdict in the runner's own order.
pub struct OrderDependentUnit {
    /// The name of the test file or class. `None` if the failing run named no test.
    pub unit: Option<String>,
    /// The variant (job configuration, such as `linux-jdk17`) in which the dependence on test order
    /// was detected.
    pub variant: String,
    /// How many times this file or class has been found to depend on test order.
    pub times: usize,
    /// When the file or class stops counting as dependent on test order. Until then, no tests are
    /// reordered in the job configuration where it was detected.
    pub until: Timestamp,
    /// The test runner that ran the file or class. `None` if this version of failfirst does not
    /// know that runner.
    runner: Option<&'static Runner>,
}

/// The job, runner and variant that a [`RunnerState`] is stored under.
#[derive(Clone, Copy)]
pub(super) struct StateKey<'a> {
    pub(super) job: &'a LiveJob,
    pub(super) runner: &'a Runner,
    pub(super) variant: &'a str,
}

impl RunnerState {
    /// Reads from the job's store what earlier runs revealed about this test runner. Also notes
    /// there that the runner starts now, so that `record` can recognize stale reports.
    pub(super) fn load(StateKey { job, runner, variant }: StateKey<'_>) -> Result<Self, Error> {
        let store = Store::open_for_within(&job.store, "", Some(LOCK_TIMEOUT))?;
        let notes = Notes::of(&store, job);
        let mut records = store.runner_records()?;
        records.retain(|record| record.runner == runner.name && record.variant == variant);
        let detected = OrderDependentUnit::from_records(&records).into_iter();
        let unexpired = detected.filter(|found| found.until > Timestamp::now());
        let mut state = Self {
            last_run: notes.last_run(runner.name),
            order_dependent: unexpired.map(|found| found.unit).collect(),
            ..Self::default()
        };
        let mut order_files = Vec::new();
        for record in records {
            match record.fact {
                RunnerFact::Skips { unit, count } => drop(state.usual_skips.insert(unit, count)),
                RunnerFact::OrderFiles { paths } => order_files.push(paths),
                RunnerFact::DependsOnOrder { .. } => {}
            }
        }
        state.order_files =
            order_files.into_iter().rev().take(ORDER_FILE_RECORDS).flatten().collect();
        // A read-only store is still useful, so this may fail.
        let _ = notes.save_start(SystemTime::now());
        Ok(state)
    }

    /// Writes to the store this job's timings and what it found out about its tests and runner
    /// (`new_facts`).
    pub(super) fn save(&self, key: StateKey<'_>) -> Result<(), Error> {
        let StateKey { job, runner, variant } = key;
        let store = Store::open_within(&job.store, Some(LOCK_TIMEOUT))?;
        for fact in &self.new_facts {
            store.add_runner_record(&RunnerRecord {
                runner: runner.name.to_owned(),
                variant: variant.to_owned(),
                recorded_at: Timestamp::now(),
                fact: fact.clone(),
            })?;
        }
        Ok(Notes::of(&store, job).save_last_run(runner.name, &self.last_run)?)
    }

    /// Returns the full paths of the files that the runner has read its order from.
    pub(super) fn order_files(&self, project: &Path) -> Vec<PathBuf> {
        self.order_files.iter().map(|path| project.join(path)).collect()
    }

    /// Records files that the runner read its order from, unless they are known already.
    pub(super) fn add_order_files(&mut self, paths: impl Iterator<Item = String>) {
        let paths: Vec<_> = paths.filter(|path| !self.order_files.contains(path)).collect();
        if !paths.is_empty() {
            self.order_files.extend(paths.iter().cloned());
            self.new_facts.push(RunnerFact::OrderFiles { paths });
        }
    }

    /// Lowers the number of tests that each file or class is expected to skip to its count in
    /// `skips`, where that is smaller. Otherwise a test that is no longer skipped could hide
    /// another that now is.
    pub(super) fn lower_usual_skips(&mut self, skips: &BTreeMap<String, u64>) {
        for (unit, usual) in &mut self.usual_skips {
            let count = skips.get(unit).copied().unwrap_or(0);
            if count < *usual {
                *usual = count;
                self.new_facts.push(RunnerFact::Skips { unit: unit.clone(), count });
            }
        }
    }

    /// Filters `skips`, the number of skipped tests in each file or class, down to those that skip
    /// more than they used to: more than when not reordered, and more than in their last recorded
    /// build.
    pub(super) fn new_skips(
        &self,
        StateKey { job, runner, variant }: StateKey<'_>,
        mut skips: BTreeMap<String, u64>,
    ) -> Result<BTreeMap<String, u64>, Error> {
        skips.retain(|unit, count| Some(&*count) > self.usual_skips.get(unit));
        if skips.is_empty() {
            return Ok(skips);
        }
        let store = Store::open_within(&job.store, Some(LOCK_TIMEOUT))?;
        let index = job.open_index(&store, &())?;
        let earlier = job.build().map_or(index.build_count(), |name| index.builds_before(name));
        let mut increased = BTreeMap::new();
        for results in index.printed_results_before(earlier, variant).take(BUILDS_SEARCHED) {
            for (unit, before) in counts_by_unit(runner, &results?, |result| result.skipped) {
                let now = skips.remove_entry(&unit);
                increased.extend(now.filter(|&(_, count)| count > before));
            }
            if skips.is_empty() {
                break;
            }
        }
        increased.append(&mut skips);
        Ok(increased)
    }
}

impl OrderDependentUnit {
    /// Returns every test file or class that a store has recorded as depending on test order, even
    /// if that finding has expired. A dataset file has none.
    pub fn find_all(source: &HistorySource) -> Result<Vec<Self>, Error> {
        let HistorySource::Store { folder, .. } = source else { return Ok(Vec::new()) };
        Ok(Self::from_records(&Store::open(folder)?.runner_records()?))
    }

    /// Sets `depends_on_order` in each test's statistics (`profiles`) to whether the test is in one
    /// of these order-dependent files or classes.
    pub fn mark_profiles(units: &[Self], history: &History, profiles: &mut [TestProfile]) {
        let contains = |found: &Self, test: &Test| {
            found.runner.is_some_and(|runner| Some(runner.unit_name(test)) == found.unit)
        };
        for profile in profiles {
            let test = history.names().find_test(&profile.test).map(|test| history.test(test));
            profile.depends_on_order =
                test.is_some_and(|test| units.iter().any(|found| contains(found, test)));
        }
    }

    /// Collects the files or classes that were found to depend on test order, from a store's
    /// records of what test runs revealed. The records must be oldest first.
    fn from_records(records: &[RunnerRecord]) -> Vec<Self> {
        let mut detections: BTreeMap<_, Vec<Timestamp>> = BTreeMap::new();
        for RunnerRecord { runner, variant, recorded_at, fact } in records {
            if let RunnerFact::DependsOnOrder { unit } = fact {
                detections.entry((unit, variant, runner)).or_default().push(*recorded_at);
            }
        }
        let each = detections.into_iter().map(|((unit, variant, runner), times)| {
            let days = EXPIRY_DAYS[times.len().min(EXPIRY_DAYS.len()) - 1];
            let until = times[times.len() - 1].checked_add(SignedDuration::from_hours(24 * days));
            Self {
                unit: unit.clone(),
                variant: variant.clone(),
                times: times.len(),
                until: until.unwrap_or(Timestamp::MAX),
                runner: Runner::named(runner),
            }
        });
        each.collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_order_dependence_lasts_longer_each_time_it_is_detected() {
        let on = |day: &str| RunnerRecord {
            runner: "pytest".to_owned(),
            variant: "v".to_owned(),
            recorded_at: format!("{day}T00:00:00Z").parse().unwrap(),
            fact: RunnerFact::DependsOnOrder { unit: Some("test_b".to_owned()) },
        };
        let records = ["2026-01-01", "2026-02-01", "2026-04-01", "2026-08-01"].map(on);
        let until =
            |times| OrderDependentUnit::from_records(&records[..times])[0].until.to_string();
        let days = [1, 2, 3, 4].map(|times| format!("{:.10}", until(times)));
        assert_eq!(days, ["2026-01-08", "2026-03-01", "2026-07-22", "2026-11-21"]);
    }
}
