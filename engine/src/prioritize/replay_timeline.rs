//! A history prepared for replay: each variant's builds in order, with their real results.

use std::sync::OnceLock;

use foldhash::HashMap;

use super::policy_driver::Settings;
use super::{Cycle, PerTest, VariantUnion, keyed_rng};
use crate::features::ContextCache;
use crate::history::{BuildId, History, Job, ResultClassifier, TestId, VariantId};
use crate::score::{Filter, FilterState, TestBudget};
use crate::stats::median;

/// The newly failing tests of each job that has any, sorted. They are new or passed their previous
/// run, and are not known to be flaky.
type FirstFailures = HashMap<(VariantId, BuildId), Vec<TestId>>;

/// A CI history prepared for replay, with each job's tests sorted and its unknown durations
/// estimated. Any number of policies and repetitions can share one.
pub struct Timeline<'h> {
    history: &'h History,
    filter: Filter,
    name_hashes: Vec<u64>,
    context_cache: ContextCache<'h>,
    /// For each variant, the tests and results of each build in which it ran a test, oldest first.
    cycles: Vec<Vec<Cycle<'h>>>,
    /// Each build's tests and results, merged over its variants. They are computed on first use,
    /// since only a policy that all variants share needs them.
    unions: OnceLock<Vec<Cycle<'h>>>,
    /// Each job's newly failing tests, without known flakes. They are computed on first use, since
    /// only some reports need them.
    first_failures: OnceLock<FirstFailures>,
}

impl<'h> Timeline<'h> {
    /// Prepares a history for replay. `filter` chooses which failures count toward the scores.
    pub fn new(history: &'h History, filter: Filter) -> Self {
        let overall_median = OnceLock::new();
        let typical_seconds = || {
            let results = history.jobs().iter().flat_map(Job::candidates);
            *overall_median
                .get_or_init(|| median(results.filter_map(|r| r.seconds())).unwrap_or(0.0))
        };
        let starts = history.build_starts();
        let cycles_of = |variant: VariantId| {
            let mut cycles = Vec::new();
            let mut filter_state = FilterState::new(filter);
            let mut is_measured = true;
            for job in history.jobs_of(variant) {
                let build = history.build(job.build);
                let (_, started_at) = starts[job.build.index()];
                cycles.extend(Cycle::of(job, build, started_at, cycles.last(), &mut filter_state));
                is_measured &= job.candidates().all(|result| result.seconds().is_some());
            }
            let mut past = PerTest::default();
            for cycle in cycles.iter_mut().filter(|_| !is_measured) {
                cycle.estimate_unknown_durations(&mut past, typical_seconds);
            }
            cycles
        };
        let cycles = history.variants().map(cycles_of).collect();
        Self {
            history,
            filter,
            name_hashes: keyed_rng::name_hashes(history.names()),
            context_cache: ContextCache::new(history.names()),
            cycles,
            unions: OnceLock::new(),
            first_failures: OnceLock::new(),
        }
    }

    /// Makes the first `builds` builds a warm-up: policies learn from them, but they are not
    /// scored.
    #[must_use]
    pub fn with_warm_up(mut self, builds: usize) -> Self {
        let early = self.cycles.iter_mut().flatten().filter(|cycle| cycle.build.index() < builds);
        early.for_each(Cycle::exclude_from_scoring);
        self
    }

    /// Returns the history that the timeline was made from.
    pub fn history(&self) -> &'h History {
        self.history
    }

    /// Returns the filter that chooses which failures count toward the scores.
    pub fn filter(&self) -> Filter {
        self.filter
    }

    /// Returns a variant's builds in order, without those that had no test to order.
    pub fn cycles(&self, variant: VariantId) -> &[Cycle<'h>] {
        &self.cycles[variant.index()]
    }

    /// Returns the tests that failed in a job, without those that also failed their previous run or
    /// are known to be flaky. They are sorted, and `None` if there are none. The filter on which
    /// failures are scored has no effect on them.
    pub fn first_failures(&self, variant: VariantId, cycle: &Cycle) -> Option<&[TestId]> {
        let all = self.first_failures.get_or_init(|| first_failures(self.history));
        all.get(&(variant, cycle.build)).map(Vec::as_slice)
    }

    pub(crate) fn settings<'a>(&'a self, budget: &'a TestBudget, is_live: bool) -> Settings<'a> {
        let Self { history, name_hashes, context_cache, .. } = self;
        Settings {
            history,
            name_hashes,
            context_cache,
            budget,
            is_live,
            selector: None,
            only_failing: false,
            with_runner_order: false,
        }
    }

    /// Returns each build's tests and results, merged over its variants.
    pub(super) fn unions(&self) -> &[Cycle<'h>] {
        self.unions.get_or_init(|| {
            let mut all: Vec<&Cycle> = self.cycles.iter().flatten().collect();
            all.sort_by_key(|cycle| cycle.build);
            let builds = all.chunk_by(|one, next| one.build == next.build);
            let union = &mut VariantUnion::default();
            builds.map(|cycles| Cycle::union(cycles, union)).collect()
        })
    }
}

fn first_failures(history: &History) -> FirstFailures {
    let mut all = FirstFailures::default();
    for variant in history.variants() {
        let mut classifier = ResultClassifier::new(history, variant);
        for job in history.jobs_of(variant) {
            for (result, flags) in classifier.classify(job) {
                if flags.is_first_failure() && !flags.flaky && job.test_list.is_scored() {
                    all.entry((variant, job.build)).or_default().push(result.test);
                }
            }
        }
    }
    all.values_mut().for_each(|tests| tests.sort());
    all
}
