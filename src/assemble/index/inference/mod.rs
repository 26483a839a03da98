//! Infers the passes of a job that names only its failures, or no test at all.
//!
//! The job must have run to its end, and named every failure that it counts. Its list of tests is
//! then the first of these that fits its totals:
//!
//! 1. The list of an earlier job of its variant.
//! 2. The test files and classes in its commit.
//! 3. The list of a later job, except in live use.
//! 4. The list of an earlier job with a few tests fewer.
//! 5. The tests that failed in the variant's recent jobs, or in another attempt at this job.
//!
//! Only the first two depend on neither the job's outcome nor later ones, so only they are scored.
//! The last teaches a policy that a test has recovered.

mod candidate_list;
mod totals_check;

use std::ops::Range;
use std::sync::{Arc, Mutex};

use failfirst_engine::history::{JobStatus, TestList};
use failfirst_extractors::Verdict;
use foldhash::HashMap;
use indexmap::IndexMap;

use super::build_index::BuildIndex;
use super::merge_results_by_test::{MergedResult, NamedResults};
use crate::assemble::error::Error;
use crate::assemble::jobs::JobEntry;
use crate::assemble::results::{Naming, add_up};
use candidate_list::CandidateList;
use totals_check::{Extent, Fit};

/// How many builds before or after a job are searched for its list of tests. The live index loads
/// more builds than this.
pub(super) const NEARBY_BUILDS: usize = 24;

/// Infers the passes of an index's jobs.
pub(super) struct PassInference<'a> {
    index: &'a BuildIndex<'a>,
    /// The lists read so far, by build position and index in `BuildIndex::entries`.
    lists: Mutex<HashMap<NearbyJob, Arc<CandidateList>>>,
}

/// A job's build position, and its index in `BuildIndex::entries`.
type NearbyJob = (usize, usize);

/// Whether a job has passes that its logs and reports do not name.
pub(super) fn lacks_passes(job: &JobEntry) -> bool {
    job.is_used() && job.summary.naming > Some(Naming::All)
}

impl<'a> PassInference<'a> {
    pub(super) fn new(index: &'a BuildIndex<'a>) -> Self {
        Self { index, lists: Mutex::default() }
    }

    /// Frees the lists that no job from this build position on can need.
    pub(super) fn forget_before(&mut self, position: usize) {
        let lists = self.lists.get_mut().expect("no reader panics");
        lists.retain(|&(own, _), _| own + NEARBY_BUILDS >= position);
    }

    /// Adds the inferred passes to the `results` of a job in the build at `position`, and returns
    /// how its list of tests is then known. Failures are renamed to match the list, since a log may
    /// print a class without its package. `deferred` has the tests that the job was told to skip.
    pub(super) fn complete(
        &self,
        job: &JobEntry,
        position: usize,
        results: &mut NamedResults,
        deferred: &[String],
    ) -> Result<TestList, Error> {
        if !lacks_passes(job) {
            return Ok(TestList::Complete);
        }
        let earlier = self.nearby(job, position.saturating_sub(NEARBY_BUILDS)..position, true);
        let end = if self.index.is_live { 0 } else { position + 1 + NEARBY_BUILDS };
        let later = self.nearby(job, position + 1..end, false);
        let mut lists = [
            (self.whole_list(job, &earlier)?, TestList::Complete),
            (self.source_list(job)?, TestList::Complete),
            (self.whole_list(job, &later)?, TestList::Later),
        ];
        let extent = Extent::of(&job.summary);
        // With no totals, nothing would show that an earlier job's list is out of date.
        if !extent.has_totals() {
            lists.swap(0, 1);
        }
        let lists: Vec<_> =
            lists.iter().filter_map(|(list, kind)| Some((list.as_deref()?, *kind))).collect();
        let find =
            |name: &str, result: &_| lists.iter().find_map(|(list, _)| list.find(name, result));
        results.rename(find);

        let summary = &job.summary;
        if summary.status == JobStatus::Incomplete
            || summary.has_unnamed_failures
            || summary.has_suite_failure
        {
            return Ok(TestList::Partial);
        }
        let lists =
            lists.iter().filter(|(list, _)| deferred.is_empty() && list.has_failures_of(results));
        let fits = lists.filter_map(|&(list, kind)| {
            match totals_check::fit(list, extent)?.given(results) {
                Fit { tests, is_whole: true } => Some((tests, kind)),
                Fit { tests, .. } => {
                    (kind == TestList::Complete).then_some((tests, TestList::Partial))
                }
            }
        });
        if let Some((tests, kind)) = fits.min_by_key(|&(_, kind)| kind) {
            results.add_passes(&tests);
            return Ok(kind);
        }
        let mut attempts = self.nearby(job, position..position + 1, false);
        attempts.retain(|&(_, other)| self.index.entries[other].retry_key() == job.retry_key());
        let recent = self.recent_failures(job, &[attempts, earlier].concat())?;
        let renamed = recent.iter().map(|test| find(&test.name, &test.result).unwrap_or(test));
        let mut tests: Vec<_> = renamed.filter(|test| !deferred.contains(&test.name)).collect();
        tests.sort_by_key(|test| &test.name);
        if summary.naming != Some(Naming::Mixed) {
            results.add_passes(&tests);
        }
        Ok(TestList::Partial)
    }

    /// Returns the used jobs of the same variant and shard in a range of builds, nearest first.
    fn nearby(&self, job: &JobEntry, builds: Range<usize>, is_before: bool) -> Vec<NearbyJob> {
        let index = self.index;
        let mut found = Vec::new();
        for position in builds.start..builds.end.min(index.build_count()) {
            let build = &index.loaded_builds(position..position + 1)[0];
            let others = job.variants().filter_map(|variant| build.jobs.get(variant)).flatten();
            let is_alike = |&&other: &&usize| {
                index.entries[other].is_used() && index.entries[other].tag.shard == job.tag.shard
            };
            found.extend(others.filter(is_alike).map(|&other| (position, other)));
        }
        if is_before {
            found.reverse();
        }
        found
    }

    /// Returns the list of the nearest job that names all of its tests, preferring one with the same
    /// total as `job`.
    fn whole_list(
        &self,
        job: &JobEntry,
        nearby: &[NearbyJob],
    ) -> Result<Option<Arc<CandidateList>>, Error> {
        let summary = |&(_, entry): &NearbyJob| &self.index.entries[entry].summary;
        let whole = nearby.iter().filter(|other| {
            summary(other).naming == Some(Naming::All)
                && summary(other).status != JobStatus::Incomplete
        });
        let best =
            whole.min_by_key(|other| summary(other).totals.tests != job.summary.totals.tests);
        best.map(|&other| self.list_of(other)).transpose()
    }

    /// Returns the test files and classes of the job's commit, if they were listed and the history
    /// tracks such suites.
    fn source_list(&self, job: &JobEntry) -> Result<Option<Arc<CandidateList>>, Error> {
        let tests = self.index.store.source_tests(&job.record)?;
        let is_usable = !tests.is_empty()
            && job.tag.shard.is_none()
            && job.summary.naming != Some(Naming::Mixed)
            && tests.iter().all(|test| self.index.level.tracks_suites_of(test.language));
        Ok(is_usable
            .then(|| Arc::new(CandidateList::of_source(tests, job, &self.index.identities))))
    }

    /// Returns the tests that failed in the `others`, and that `job` must have run too.
    fn recent_failures(
        &self,
        job: &JobEntry,
        others: &[NearbyJob],
    ) -> Result<Vec<MergedResult>, Error> {
        let mut tests = IndexMap::new();
        let now = Extent::of(&job.summary);
        for &other in others {
            let then = Extent::of(&self.index.entries[other.1].summary);
            if then.totals.failed > 0 {
                let list = self.list_of(other)?;
                for test in list.tests().filter(|test| test.result.verdict == Verdict::Failed) {
                    if totals_check::ran_again(&test.result, then, now) {
                        tests.entry(test.name.clone()).or_insert_with(|| test.clone());
                    }
                }
            }
        }
        Ok(tests.into_values().collect())
    }

    /// Returns the tests that a job names.
    fn list_of(&self, job: NearbyJob) -> Result<Arc<CandidateList>, Error> {
        let lists = || self.lists.lock().expect("no reader panics");
        if let Some(list) = lists().get(&job) {
            return Ok(Arc::clone(list));
        }
        let entry = &self.index.entries[job.1];
        let tests = self.index.read_job(&entry.record)?.0.finish(add_up);
        let list = Arc::new(CandidateList::of_job(tests, &entry.summary));
        lists().insert(job, Arc::clone(&list));
        Ok(list)
    }
}
