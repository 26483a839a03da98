//! What earlier starts of a job's runner have shown.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use failfirst_engine::history::{History, Test, TestProfile};
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::observe::counts_by_unit;
use crate::dataset::load::Source;
use crate::error::Error;
use crate::live::LiveJob;
use crate::live::notes::Notes;
use crate::live::runners::Runner;
use crate::live::schedule::Unit;
use crate::store::{RunnerFact, RunnerRecord, Store};

/// Ordering has waited for the store already.
const PATIENCE: Duration = Duration::from_secs(10);
/// A flaky test can look as if it depended on order, so that is believed only for a time: this long at
/// first, and longer each time that it shows again.
const DAYS_BELIEVED: [i64; 3] = [7, 28, 112];
/// Shards and previews can each give Surefire's file another name.
const ORDER_FILE_RECORDS: usize = 8;
/// A unit that a budget leaves out is looked for in so many builds.
const BUILDS_SEARCHED: usize = 10;

#[derive(Default)]
pub(super) struct Memory {
    pub(super) last_run: LastRun,
    /// The units that are believed to depend on order. None stands for one that is not known.
    pub(super) dependent: Vec<Option<String>>,
    /// Below the project's folder.
    order_files: Vec<String>,
    /// How many tests a unit has been seen to skip in the usual order.
    usual_skips: BTreeMap<String, u64>,
    /// What has been found out since the store was read.
    new_facts: Vec<RunnerFact>,
}

/// It is kept in the cache. Without it, only a failing unit is previewed, and always.
#[derive(Default, Serialize, Deserialize)]
pub struct LastRun {
    pub(super) seconds: f64,
    /// What a start of the runner costs, besides its tests.
    pub(super) startup_seconds: Option<f64>,
    /// A unit that failed with no other before it, and how many of its cases did.
    pub(super) failed_alone: Option<(String, u64)>,
}

/// A unit whose verdict in our order, or alone, was not its verdict in the runner's own order.
pub struct OrderDependent {
    /// None if the run named no test.
    pub unit: Option<String>,
    pub variant: String,
    pub times: usize,
    /// Until then, the variant's tests keep their usual order.
    pub until: Timestamp,
    runner: String,
}

/// Whose memory it is.
#[derive(Clone, Copy)]
pub(super) struct Owner<'a> {
    pub(super) job: &'a LiveJob,
    pub(super) runner: &'a Runner,
    pub(super) variant: &'a str,
}

impl LastRun {
    pub(super) fn has_failed_alone(&self, unit: &Unit) -> bool {
        let alone = self.failed_alone.as_ref();
        alone.is_some_and(|(name, failures)| *name == unit.name && *failures == unit.failures)
    }
}

impl Memory {
    /// Also notes that the runner starts now, for `record`.
    pub(super) fn recall(Owner { job, runner, variant }: Owner<'_>) -> Result<Self, Error> {
        let store = Store::open_for_within(&job.store, "", Some(PATIENCE))?;
        let notes = Notes::of(&store, job);
        let mut records = store.runner_records()?;
        records.retain(|record| record.runner == runner.name && record.variant == variant);
        let believed =
            OrderDependent::of(&records).into_iter().filter(|it| it.until > Timestamp::now());
        let mut memory = Self {
            last_run: notes.last_run(runner.name),
            dependent: believed.map(|it| it.unit).collect(),
            ..Self::default()
        };
        let mut order_files = Vec::new();
        for record in records {
            match record.fact {
                RunnerFact::Skips { unit, count } => drop(memory.usual_skips.insert(unit, count)),
                RunnerFact::OrderFiles { paths } => order_files.push(paths),
                RunnerFact::DependsOnOrder { .. } => {}
            }
        }
        memory.order_files =
            order_files.into_iter().rev().take(ORDER_FILE_RECORDS).flatten().collect();
        // A store that cannot be written to is still of use.
        let _ = notes.keep_start(SystemTime::now());
        Ok(memory)
    }

    pub(super) fn save(&self, Owner { job, runner, variant }: Owner<'_>) -> Result<(), Error> {
        let store = Store::open_within(&job.store, Some(PATIENCE))?;
        for fact in &self.new_facts {
            store.add_runner_record(&RunnerRecord {
                runner: runner.name.to_owned(),
                variant: variant.to_owned(),
                recorded_at: Timestamp::now(),
                fact: fact.clone(),
            })?;
        }
        Ok(Notes::of(&store, job).keep_last_run(runner.name, &self.last_run)?)
    }

    pub(super) fn learn(&mut self, fact: RunnerFact) {
        self.new_facts.push(fact);
    }

    pub(super) fn order_files(&self, project: &Path) -> Vec<PathBuf> {
        self.order_files.iter().map(|path| project.join(path)).collect()
    }

    pub(super) fn learn_order_files(&mut self, mut paths: Vec<String>) {
        paths.retain(|path| !self.order_files.contains(path));
        if !paths.is_empty() {
            self.order_files.extend(paths.iter().cloned());
            self.learn(RunnerFact::OrderFiles { paths });
        }
    }

    /// Forgets skips that have stopped, so that they make no room for a new one.
    pub(super) fn lower_usual_skips(&mut self, skips: &BTreeMap<String, u64>) {
        for (unit, usual) in &mut self.usual_skips {
            let count = skips.get(unit).copied().unwrap_or(0);
            if count < *usual {
                *usual = count;
                self.new_facts.push(RunnerFact::Skips { unit: unit.clone(), count });
            }
        }
    }

    /// Of these units and their skipped tests, returns those that skip more than they used to.
    pub(super) fn new_skips(
        &self,
        Owner { job, runner, variant }: Owner<'_>,
        mut skips: BTreeMap<String, u64>,
    ) -> Result<BTreeMap<String, u64>, Error> {
        skips.retain(|unit, count| Some(&*count) > self.usual_skips.get(unit));
        if skips.is_empty() {
            return Ok(skips);
        }
        let store = Store::open_within(&job.store, Some(PATIENCE))?;
        let layout = job.layout(&store, &())?;
        let earlier = job.build().map_or(layout.build_count(), |name| layout.builds_before(name));
        let mut more = BTreeMap::new();
        for results in layout.printed_before(earlier, variant).take(BUILDS_SEARCHED) {
            for (unit, before) in counts_by_unit(runner, &results?, |result| result.skipped) {
                let now = skips.remove_entry(&unit);
                more.extend(now.filter(|&(_, count)| count > before));
            }
            if skips.is_empty() {
                break;
            }
        }
        more.append(&mut skips);
        Ok(more)
    }
}

impl OrderDependent {
    /// All that a store has ever found. A dataset has none.
    pub fn in_source(source: &Source) -> Result<Vec<Self>, Error> {
        Ok(match source {
            Source::Store { folder, .. } => Self::of(&Store::open(folder)?.runner_records()?),
            Source::Dataset(_) => Vec::new(),
        })
    }

    /// Marks the profiles of the tests in these units.
    pub fn mark(units: &[Self], history: &History, profiles: &mut [TestProfile]) {
        let holds = |it: &Self, test: &Test| {
            Runner::named(&it.runner).is_some_and(|runner| Some(runner.unit_name(test)) == it.unit)
        };
        for profile in profiles {
            let test = history.names().test_named(&profile.test).map(|test| history.test(test));
            profile.depends_on_order =
                test.is_some_and(|test| units.iter().any(|it| holds(it, test)));
        }
    }

    /// `records` are oldest first.
    fn of(records: &[RunnerRecord]) -> Vec<Self> {
        let mut sightings: BTreeMap<_, Vec<Timestamp>> = BTreeMap::new();
        for RunnerRecord { runner, variant, recorded_at, fact } in records {
            if let RunnerFact::DependsOnOrder { unit } = fact {
                sightings.entry((unit, variant, runner)).or_default().push(*recorded_at);
            }
        }
        let each = sightings.into_iter().map(|((unit, variant, runner), times)| {
            let days = DAYS_BELIEVED[times.len().min(DAYS_BELIEVED.len()) - 1];
            let until = times[times.len() - 1].checked_add(SignedDuration::from_hours(24 * days));
            Self {
                unit: unit.clone(),
                variant: variant.clone(),
                times: times.len(),
                until: until.unwrap_or(Timestamp::MAX),
                runner: runner.clone(),
            }
        });
        each.collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_dependence_is_believed_longer_each_time_that_it_shows() {
        let on = |day: &str| RunnerRecord {
            runner: "pytest".to_owned(),
            variant: "v".to_owned(),
            recorded_at: format!("{day}T00:00:00Z").parse().unwrap(),
            fact: RunnerFact::DependsOnOrder { unit: Some("test_b".to_owned()) },
        };
        let records = ["2026-01-01", "2026-02-01", "2026-04-01", "2026-08-01"].map(on);
        let until = |times: usize| {
            format!("{:.10}", OrderDependent::of(&records[..times])[0].until.to_string())
        };
        assert_eq!(
            [1, 2, 3, 4].map(until),
            ["2026-01-08", "2026-03-01", "2026-07-22", "2026-11-21"]
        );
    }
}
