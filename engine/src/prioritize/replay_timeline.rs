//! A history prepared for replay: each variant's builds in order, with their real results.

use std::sync::OnceLock;

use foldhash::HashMap;

use super::agent::Settings;
use super::{Cycle, PerTest, VariantUnion, keyed_rng};
use crate::features::ContextCache;
use crate::history::{BuildId, History, Job, ResultClassifier, TestId, VariantId};
use crate::score::{Filter, FilterState, TestBudget};
use crate::stats::median;

/// The first failures of each job that has any, sorted.
type FirstFailures = HashMap<(VariantId, BuildId), Vec<TestId>>;

/// A history prepared for replay. Any number of policies and runs can share one.
pub struct Timeline<'h> {
    history: &'h History,
    filter: Filter,
    name_hashes: Vec<u64>,
    context_cache: ContextCache<'h>,
    /// For each variant, the builds in which it had something to order.
    cycles: Vec<Vec<Cycle<'h>>>,
    /// The union of each build's variants. Only WTS needs them.
    unions: OnceLock<Vec<Cycle<'h>>>,
    /// Computed on first use, since only some reports need them.
    first_failures: OnceLock<FirstFailures>,
}

impl<'h> Timeline<'h> {
    /// Prepares a history. The filter chooses which failures are scored.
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

    /// Uses the first `builds` builds as an unscored warm-up.
    #[must_use]
    pub fn with_warm_up(mut self, builds: usize) -> Self {
        let early = self.cycles.iter_mut().flatten().filter(|cycle| cycle.build.index() < builds);
        early.for_each(Cycle::exclude_from_scoring);
        self
    }

    /// Returns the history that it was made from.
    pub fn history(&self) -> &'h History {
        self.history
    }

    /// Returns the scoring filter.
    pub fn filter(&self) -> Filter {
        self.filter
    }

    /// Returns a variant's builds in order, without those that had no test to order.
    pub fn cycles(&self, variant: VariantId) -> &[Cycle<'h>] {
        &self.cycles[variant.index()]
    }

    /// Returns a job's failing tests that are neither repeats nor known flakes, sorted, if it has
    /// any. The scoring filter has no effect on them.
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

    /// Returns the union of each build's variants.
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
                if flags.is_first_failure() && !flags.flaky {
                    all.entry((variant, job.build)).or_default().push(result.test);
                }
            }
        }
    }
    all.values_mut().for_each(|tests| tests.sort());
    all
}
