//! Loads a build's coverage on demand, and caches the most recently loaded ones.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, PoisonError};

use super::MatchedCoverage;
use crate::history::{BuildCoverage, Change, LazyCoverage, Names, TestId};

/// A cache of the most recently loaded coverages, each matched to one history's tests.
pub(crate) struct CoverageCache<'a> {
    names: &'a Names,
    recent: Mutex<VecDeque<(String, Arc<MatchedCoverage>)>>,
}

/// A handle to a build's coverage, which loads it through a cache when it is needed.
#[derive(Clone, Copy)]
pub struct CoverageHandle<'a> {
    cache: &'a CoverageCache<'a>,
    lazy: &'a LazyCoverage,
    /// The build's diff, in which the paths and line numbers before the change are those that the
    /// coverage uses. `None` if the diff is unknown.
    pub change: Option<&'a Change>,
}

impl<'a> CoverageCache<'a> {
    pub fn new(names: &'a Names) -> Self {
        Self { names, recent: Mutex::default() }
    }

    /// Returns a handle that loads a build's coverage on demand. `change` is the build's diff,
    /// which is used unless `coverage` has a copy mapped to the coverage's paths and line numbers.
    pub fn handle(
        &'a self,
        coverage: &'a BuildCoverage,
        change: Option<&'a Change>,
    ) -> CoverageHandle<'a> {
        let change = coverage.mapped_change.as_ref().or(change);
        CoverageHandle { cache: self, lazy: &coverage.measured, change }
    }
}

impl CoverageHandle<'_> {
    /// Loads the coverage, or returns it from the cache. Returns `None` only if the coverage has
    /// become unavailable since the history was read.
    pub fn fetch(self) -> Option<Arc<MatchedCoverage>> {
        let Self { cache, lazy: LazyCoverage { id, fetch }, .. } = self;
        let mut recent = cache.recent.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, matched)) = recent.iter().find(|(kept, _)| kept == id) {
            return Some(Arc::clone(matched));
        }
        // Each thread replays its own run, and the builds of different branches alternate.
        recent.truncate(rayon::current_num_threads() + 1);
        let matched = Arc::new(MatchedCoverage::new(fetch()?, cache.names));
        recent.push_front((id.clone(), Arc::clone(&matched)));
        Some(matched)
    }

    /// Returns the share of the lines near the change that each test covers, with `None` for a test
    /// that the coverage lacks. Returns `None` if the change or the coverage is unavailable.
    pub(crate) fn change_coverage(self, tests: &[TestId]) -> Option<Vec<Option<f64>>> {
        let change = self.change?;
        let matched = self.fetch()?;
        let nearby = matched.changed_code(change).nearby_lines();
        let count = nearby.count().max(1) as f64;
        let share = |&test: &TestId| {
            matched.has_test(test).then(|| matched.lines(test).count_within(&nearby) as f64 / count)
        };
        Some(tests.iter().map(share).collect())
    }
}
