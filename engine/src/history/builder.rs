//! Collects results in any order, and makes a canonical [`History`] of them.

use std::collections::BTreeMap;
use std::ops::Range;

use foldhash::HashMap;
use jiff::Timestamp;

use super::{
    Build, BuildId, History, Job, JobStatus, Names, Test, TestId, TestResult, Unordered, VariantId,
    build_starts, earliest, place_builds,
};
use crate::interned::Interned;

/// The ids that it gives out hold only until [`Builder::finish`].
#[derive(Default)]
pub struct Builder {
    builds: Interned<Build>,
    variants: Interned<String>,
    tests: Interned<Test>,
    jobs: Vec<JobSlot>,
    job_places: HashMap<(BuildId, VariantId), usize>,
    build_positions: HashMap<BuildId, u64>,
}

/// A job being filled.
pub struct JobSlot {
    job: Job,
    /// Where the source gives them. Otherwise results ran in the order that they were added.
    /// The first so many count up by one, as all of them mostly do, and so take no room.
    first_positions: Range<u64>,
    later_positions: Vec<u64>,
}

impl Builder {
    /// Begins a later part of a history, which keeps every name of the earlier parts.
    pub fn after(earlier: &Names) -> Self {
        let mut builder = Self::default();
        for name in &earlier.variants {
            builder.variant(name);
        }
        for test in &earlier.tests {
            builder.tests.place(&test.name, |_| test.clone());
        }
        builder
    }

    pub fn build(&mut self, name: &str) -> (BuildId, &mut Build) {
        let place = self.builds.place(name, |name| Build { name, ..Build::default() });
        (BuildId::new(place), &mut self.builds.items[place])
    }

    pub fn has_build(&self, name: &str) -> bool {
        self.builds.has(name)
    }

    /// Where the source itself orders its builds. It counts only if each has a position of its own.
    pub fn position_build(&mut self, build: BuildId, position: u64) {
        self.build_positions.insert(build, position);
    }

    pub fn variant(&mut self, name: &str) -> VariantId {
        VariantId::new(self.variants.place(name, |name| name))
    }

    pub fn test(&mut self, name: &str) -> (TestId, &mut Test) {
        let place = self.tests.place(name, Test::named);
        (TestId::new(place), &mut self.tests.items[place])
    }

    pub fn job(&mut self, build: BuildId, variant: VariantId) -> &mut JobSlot {
        // Rows mostly come job by job, so the newest job is tried before the map.
        let is_newest = self
            .jobs
            .last()
            .is_some_and(|slot| (slot.job.build, slot.job.variant) == (build, variant));
        let place = match self.jobs.len() {
            count if is_newest => count - 1,
            count => *self.job_places.entry((build, variant)).or_insert(count),
        };
        if place == self.jobs.len() {
            // A vector's spare room can be as much again.
            self.jobs.last_mut().into_iter().for_each(|slot| slot.job.results.shrink_to_fit());
            let results = Vec::new();
            let deferred = Vec::new();
            let job = Job { build, variant, started_at: None, status: None, results, deferred };
            self.jobs.push(JobSlot { job, first_positions: 0..0, later_positions: Vec::new() });
        }
        &mut self.jobs[place]
    }

    /// Orders the builds, numbers variants and tests by name, and merges repeated tests.
    pub fn finish(self) -> Result<History, Unordered> {
        let starts = build_starts(&self.builds.items, self.jobs.iter().map(|slot| &slot.job));
        let (in_order, unplaced) =
            self.given_order().map_or_else(|| place_builds(&starts), |order| (order, Vec::new()));
        if let Some(&build) = unplaced.first() {
            return Err(Unordered { build: starts[build].0.to_owned() });
        }
        let variants_by_name = by_name(&self.variants.items, |name| name);
        let tests_by_name = by_name(&self.tests.items, |test| &test.name);
        let (builds, build_ids) = reorder(self.builds.items, &in_order);
        let (variants, variant_ids) = reorder(self.variants.items, &variants_by_name);
        let (tests, test_ids) = reorder(self.tests.items, &tests_by_name);

        let mut first_runs = vec![None; tests.len()];
        let mut jobs = Vec::with_capacity(self.jobs.len());
        for slot in self.jobs {
            let mut job = slot.in_running_order();
            job.build = BuildId::new(build_ids[job.build.index()]);
            job.variant = VariantId::new(variant_ids[job.variant.index()]);
            let tests = job.results.iter_mut().map(|result| &mut result.test);
            for test in tests.chain(&mut job.deferred) {
                *test = TestId::new(test_ids[test.index()]);
            }
            merge_repeats(&mut job.results, &mut first_runs);
            jobs.push(job);
        }
        jobs.sort_by_key(|job| (job.build, job.variant));
        Ok(History { builds, names: Names { variants, tests }, jobs })
    }

    /// The builds' places in the order of their positions, if those count.
    pub fn given_order(&self) -> Option<Vec<usize>> {
        let by_position: BTreeMap<u64, usize> =
            self.build_positions.iter().map(|(build, &at)| (at, build.index())).collect();
        (by_position.len() == self.builds.items.len()).then(|| by_position.into_values().collect())
    }
}

impl JobSlot {
    pub fn add(&mut self, result: TestResult, position: Option<u64>) {
        self.job.results.push(result);
        let Some(position) = position else { return };
        let first = &mut self.first_positions;
        match position.checked_add(1).filter(|_| self.later_positions.is_empty()) {
            Some(next) if first.is_empty() => *first = position..next,
            Some(next) if first.end == position => first.end = next,
            _ => self.later_positions.push(position),
        }
    }

    pub fn defer(&mut self, tests: Vec<TestId>) {
        self.job.deferred = tests;
    }

    /// The earliest start that is noted counts.
    pub fn note_start(&mut self, time: Option<Timestamp>) {
        self.job.started_at = earliest(self.job.started_at, time);
    }

    /// The worst status that is noted counts.
    pub fn note_status(&mut self, status: Option<JobStatus>) {
        self.job.status = self.job.status.max(status);
    }

    fn in_running_order(self) -> Job {
        let Self { mut job, first_positions, later_positions } = self;
        let positions: Vec<_> = first_positions.chain(later_positions).collect();
        if positions.len() == job.results.len() && !positions.is_sorted() {
            let mut placed: Vec<_> = positions.into_iter().zip(job.results).collect();
            placed.sort_by_key(|&(position, _)| position);
            job.results = placed.into_iter().map(|(_, result)| result).collect();
        }
        job
    }
}

fn by_name<T>(items: &[T], name: impl Fn(&T) -> &String) -> Vec<usize> {
    let mut order: Vec<usize> = (0..items.len()).collect();
    order.sort_unstable_by_key(|&place| name(&items[place]));
    order
}

/// The items in the given order, and the new place of each.
fn reorder<T: Default>(mut items: Vec<T>, order: &[usize]) -> (Vec<T>, Vec<usize>) {
    let mut new_places = vec![0; items.len()];
    for (new, &old) in order.iter().enumerate() {
        new_places[old] = new;
    }
    (order.iter().map(|&old| std::mem::take(&mut items[old])).collect(), new_places)
}

/// `first_runs` is scratch space with a slot for each test. It is left empty, as it was found.
fn merge_repeats(results: &mut Vec<TestResult>, first_runs: &mut [Option<usize>]) {
    let mut kept = 0;
    for place in 0..results.len() {
        let result = results[place];
        if let Some(first) = first_runs[result.test.index()] {
            results[first].absorb_repeat(&result);
        } else {
            first_runs[result.test.index()] = Some(kept);
            results[kept] = result;
            kept += 1;
        }
    }
    results.truncate(kept);
    results.shrink_to_fit();
    for result in results {
        first_runs[result.test.index()] = None;
    }
}
