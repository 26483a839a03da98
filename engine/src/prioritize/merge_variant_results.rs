//! Merges the variants of a build into one set of results.
//!
//! A policy that all variants (CI configurations) share learns from this merged set. It is also
//! what a dataset with no variants holds.

use super::PerTest;
use crate::history::{Job, TestResult};

/// Merges the results of a build's variants (CI configurations) into one result for each test. It
/// keeps its scratch space from one build to the next.
#[derive(Default)]
pub struct VariantUnion {
    /// Each test's index in the list being merged. All are `None` between calls.
    indexes: PerTest<Option<u32>>,
}

impl VariantUnion {
    /// Merges the jobs of one build into one job, with tests in the order first seen.
    ///
    /// # Panics
    ///
    /// If `jobs` is empty.
    pub fn of_jobs(&mut self, jobs: &[&Job]) -> Job {
        let all = jobs.iter().flat_map(|job| job.candidates()).map(|&result| (result, ()));
        let results = self.merge(all, |(), ()| {}).into_iter().map(|(result, ())| result).collect();
        let started_at = jobs.iter().filter_map(|job| job.started_at).min();
        Job { started_at, results, ..Job::new(jobs[0].build, jobs[0].variant) }
    }

    /// Merges the results of each test into one, with the worst verdict and the greatest duration
    /// and counts. Each result comes with extra data `T`, which `merge_details` combines.
    pub(super) fn merge<T>(
        &mut self,
        results: impl Iterator<Item = (TestResult, T)>,
        merge_details: impl Fn(&mut T, T),
    ) -> Vec<(TestResult, T)> {
        let mut merged: Vec<(TestResult, T)> = Vec::new();
        for (result, details) in results {
            let index = *self.indexes.get_mut(result.test).get_or_insert(merged.len() as u32);
            match merged.get_mut(index as usize) {
                Some((first, first_details)) => {
                    first.absorb_repeat(&result);
                    merge_details(first_details, details);
                }
                None => merged.push((result, details)),
            }
        }
        merged.iter().for_each(|(result, _)| *self.indexes.get_mut(result.test) = None);
        merged
    }
}
