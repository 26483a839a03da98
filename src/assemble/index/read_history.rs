//! The second pass of assembly: reads the results of a range of builds into a history.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use failfirst_engine::history::{
    self, BuildCoverage, History, HistoryBuilder, JobStatus, LazyCoverage, TestList,
};
use foldhash::HashMap;
use indexmap::IndexMap;
use jiff::Timestamp;

use super::build_index::{BuildIndex, IndexedBuild};
use super::failure_causes::FailureCauses;
use super::inference::{NEARBY_BUILDS, PassInference, lacks_passes};
use super::merge_results_by_test::{MergedResult, NamedResults};
use crate::assemble::error::Error;
use crate::assemble::jobs::{JobEntry, SetAsideReason};
use crate::assemble::names::stable_name;
use crate::assemble::results::{add_up, take_worst, take_worst_attempt};
use crate::common::parallel;
use crate::store::{BuildRecord, CoverageReference, digest};

/// The part of one job's test results that belongs to one variant (build configuration). A job that
/// tested several browsers, for example, has a part for each.
struct VariantShare<'a> {
    job: &'a JobEntry,
    variant: &'a str,
    results: NamedResults,
    test_list: TestList,
    status: JobStatus,
    deferred: Vec<String>,
}

/// The test results of one variant (build configuration) in one build, with its shards and retries
/// merged.
struct MergedJob<'a> {
    build: &'a str,
    variant: &'a str,
    results: Vec<MergedResult>,
    test_list: TestList,
    causes: FailureCauses,
    /// Whether a runner counted a failure that no result names.
    has_unnamed_failures: bool,
    deferred: BTreeSet<String>,
    started_at: Option<Timestamp>,
    status: Option<JobStatus>,
}

/// One or more variants (build configurations) of a build that are read together, because their
/// results come from the same jobs, as when one job tests several browsers.
struct VariantGroup<'a> {
    build: &'a IndexedBuild,
    /// The build's position in the history.
    position: usize,
    variants: Vec<&'a str>,
    /// The jobs that have these variants' results, as indexes into `BuildIndex::entries`.
    jobs: BTreeSet<usize>,
}

impl BuildIndex<'_> {
    /// Reads a range of loaded builds into `builder`, and returns the finished history. Only one
    /// batch of jobs' printed results is in memory at a time.
    pub fn history(
        &self,
        builds: Range<usize>,
        mut builder: HistoryBuilder,
        with_coverage: bool,
    ) -> Result<History, Error> {
        let mut jobs =
            self.loaded_builds(builds.clone()).iter().flat_map(IndexedBuild::distinct_jobs);
        if self.first_loaded() > builds.start.saturating_sub(NEARBY_BUILDS)
            && jobs.any(|job| lacks_passes(&self.entries[job]))
        {
            return self.full_index(&())?.history(builds, builder, with_coverage);
        }
        let mut groups = Vec::new();
        let mut loaded = HashMap::default();
        for (build, position) in self.loaded_builds(builds.clone()).iter().zip(builds) {
            let BuildRecord { commit, branch, pull_request, started_at: created_at, name, .. } =
                self.describe(build);
            let change = self.read_change(&name)?;
            let reference = with_coverage.then(|| self.coverage_for(&name, position)).flatten();
            let coverage =
                reference.map(|found| self.load_coverage(&found, &mut loaded)).transpose()?;
            let (id, details) = builder.build(&name);
            *details = history::Build {
                name,
                commit,
                branch,
                pull_request,
                created_at,
                change,
                coverage,
                ..Default::default()
            };
            builder.set_build_position(id, position as u64);
            groups.extend(self.groups(build, position));
        }
        let mut inference = PassInference::new(self);
        for batch in groups.chunks(4 * rayon::current_num_threads()) {
            inference.forget_before(batch[0].position);
            for jobs in parallel::map(batch, |group| self.merge_group(group, &inference)) {
                jobs?.into_iter().for_each(|job| job.add_to(&mut builder, self.config.messages));
            }
        }
        let mut history = builder.finish()?;
        if self.config.observed_only {
            history.remove_inferred();
        }
        self.read_source_evidence(&mut history)?;
        Ok(history)
    }

    /// Prepares a build's coverage for reading on demand. Many builds use the same coverage, so
    /// each is verified once and kept in `loaded`.
    fn load_coverage(
        &self,
        CoverageReference { files, carried }: &CoverageReference,
        loaded: &mut HashMap<String, LazyCoverage>,
    ) -> Result<BuildCoverage, Error> {
        let key = digest(files);
        if !loaded.contains_key(&key) {
            loaded.insert(key.clone(), self.store.read_coverage_lazily(files)?);
        }
        let mapped_change = self.store.change(carried.as_ref())?;
        Ok(BuildCoverage { measured: loaded[&key].clone(), mapped_change })
    }

    /// Groups together the variants (build configurations) of a build whose results come from the
    /// same jobs, so that each job's files are read only once.
    fn groups<'a>(&self, build: &'a IndexedBuild, position: usize) -> Vec<VariantGroup<'a>> {
        let mut groups = Vec::new();
        let mut shared =
            VariantGroup { build, position, variants: Vec::new(), jobs: BTreeSet::new() };
        for (variant, jobs) in &build.jobs {
            if jobs.iter().any(|&job| self.entries[job].variants().count() > 1) {
                shared.variants.push(variant);
                shared.jobs.extend(jobs);
            } else {
                let jobs = jobs.iter().copied().collect();
                groups.push(VariantGroup { build, position, variants: vec![variant], jobs });
            }
        }
        groups.extend(Some(shared).filter(|shared| !shared.variants.is_empty()));
        groups
    }

    /// Reads the results of a group's jobs, and merges the shards and retries into one job for each
    /// variant (build configuration).
    fn merge_group<'a>(
        &'a self,
        group: &VariantGroup<'a>,
        inference: &PassInference<'_>,
    ) -> Result<Vec<MergedJob<'a>>, Error> {
        let mut shares: HashMap<&str, Vec<VariantShare<'_>>> = HashMap::default();
        for job in group.jobs.iter().map(|&job| &self.entries[job]) {
            for share in self.read_shares(job, group.position, inference)? {
                shares.entry(share.variant).or_default().push(share);
            }
        }
        let merge = |&variant: &&'a str| {
            let mut shares = shares.remove(variant).unwrap_or_default();
            let deferred = shares.iter_mut().flat_map(|share| std::mem::take(&mut share.deferred));
            let deferred = deferred.collect();
            let used = || shares.iter().filter(|share| share.job.is_used());
            let ran = |share: &VariantShare<'_>| {
                share.job.summary.totals.passed() + share.job.summary.totals.failed
            };
            let is_counted_apart = |share: &&VariantShare<'_>| share.job.environments.is_empty();
            let counted = used().filter(is_counted_apart).map(ran).max().unwrap_or(0);
            let test_list = used().map(|share| share.test_list).max().unwrap_or_default();
            let has_unnamed_failures = used()
                .any(|share| share.job.summary.has_unnamed_failures && share.results.is_empty());
            let started_at = shares.iter().filter_map(|share| share.job.start()).min();
            let status = status(&shares);
            let results = merge_results(shares);
            let causes = FailureCauses::of(results.iter().map(|merged| &merged.result), counted);
            let build = &group.build.name;
            MergedJob {
                build,
                variant,
                results,
                test_list,
                causes,
                has_unnamed_failures,
                deferred,
                started_at,
                status,
            }
        };
        Ok(group.variants.iter().map(merge).collect())
    }

    /// Reads a job's test results, divided by variant (build configuration). A job that is left out
    /// of the history gives no results, and the status `Incomplete`.
    fn read_shares<'a>(
        &self,
        job: &'a JobEntry,
        position: usize,
        inference: &PassInference<'_>,
    ) -> Result<Vec<VariantShare<'a>>, Error> {
        let mut by_variant = HashMap::default();
        let mut deferred = Vec::new();
        let mut test_list = TestList::Complete;
        if job.is_used() {
            let mut results;
            (results, deferred) = self.read_job(&job.record)?;
            // Neither totals nor another job's list say which environment ran which test.
            test_list = match job.environments.is_empty() || !lacks_passes(job) {
                true => inference.complete(job, position, &mut results, &deferred)?,
                false => TestList::Partial,
            };
            by_variant = match job.environments.is_empty() {
                true => [(job.variant.as_ref(), results)].into_iter().collect(),
                false => results.split(|environment| job.variant_in(environment)),
            };
        }
        let any_failed = by_variant.values().any(NamedResults::has_failure);
        let share = |variant: &'a String| {
            let results = by_variant.remove(&Some(variant)).unwrap_or_default();
            let status = match job.summary.status {
                _ if !job.is_used() => JobStatus::Incomplete,
                // The job failed because of another environment's tests.
                JobStatus::Failed if any_failed && !results.has_failure() => JobStatus::Passed,
                status => status,
            };
            VariantShare { job, variant, results, test_list, status, deferred: deferred.clone() }
        };
        Ok(job.variants().map(share).collect())
    }
}

impl MergedJob<'_> {
    fn add_to(self, builder: &mut HistoryBuilder, with_messages: bool) {
        let (build, _) = builder.build(self.build);
        let intern = |one: MergedResult| {
            let failure = self.causes.failure(&one.result, with_messages);
            (one.intern(builder), failure)
        };
        let results: Vec<_> = self.results.into_iter().map(intern).collect();
        let deferred =
            self.deferred.iter().map(|name| builder.test(&stable_name(name)).0).collect();
        let variant = builder.variant(self.variant);
        let job = builder.job(build, variant);
        for (result, failure) in results {
            job.add(result, None);
            failure.into_iter().for_each(|failure| job.record_failure(result.test, failure));
        }
        job.record_test_list(self.test_list);
        if self.has_unnamed_failures {
            job.record_unnamed_failure();
        }
        job.set_deferred(deferred);
        job.record_start(self.started_at);
        job.record_status(self.status);
    }
}

/// Merges the results of one variant (build configuration) in one build into one result for each
/// test. It merges first the attempts at each job, then the jobs of each shard, and last the
/// shards, which add up.
fn merge_results(shares: Vec<VariantShare<'_>>) -> Vec<MergedResult> {
    let mut shards: IndexMap<_, IndexMap<_, NamedResults>> = IndexMap::new();
    let mut has_retry = false;
    for VariantShare { job, results, .. } in shares.into_iter().filter(|share| share.job.is_used())
    {
        let jobs = shards.entry(&job.tag.shard).or_default();
        has_retry |= jobs.contains_key(&job.retry_key());
        jobs.entry(job.retry_key()).or_default().combine(results, take_worst_attempt);
    }
    let has_several_jobs = shards.values().any(|jobs| jobs.len() > 1);
    let mut all = NamedResults::default();
    for jobs in shards.into_values() {
        let mut shard = NamedResults::default();
        jobs.into_values().for_each(|job| shard.combine(job, take_worst));
        all.add_shard(shard);
    }
    all.finish(match (has_retry, has_several_jobs) {
        (true, _) => take_worst_attempt,
        (false, true) => take_worst,
        (false, false) => add_up,
    })
}

/// Returns the status of one variant (build configuration) in one build: the worst of its jobs,
/// each taken at its best attempt. A shard that has not reported makes it incomplete. A job that
/// was saved by several calls of `failfirst record` is taken at its worst, since those are not
/// attempts.
fn status(shares: &[VariantShare<'_>]) -> Option<JobStatus> {
    let mut jobs: BTreeMap<_, JobStatus> = BTreeMap::new();
    let counting =
        shares.iter().filter(|share| share.job.summary.set_aside != Some(SetAsideReason::Recorded));
    for &VariantShare { job, status, .. } in counting {
        let so_far = jobs.entry((&job.tag.name, &job.tag.shard)).or_insert(status);
        *so_far =
            if job.record.recording.is_some() { status.max(*so_far) } else { status.min(*so_far) };
    }
    let lacks_shards = shares.iter().any(|share| share.job.tag.shard_count() > Some(jobs.len()));
    let status = jobs.into_values().chain(lacks_shards.then_some(JobStatus::Incomplete)).max();
    status.max(has_standing_failure(shares).then_some(JobStatus::Failed))
}

/// Whether some job failed, and no retry of that same job passed.
fn has_standing_failure(shares: &[VariantShare<'_>]) -> bool {
    let jobs_that = |status: JobStatus| -> BTreeSet<_> {
        let ended_so = shares.iter().filter(|share| share.status == status);
        ended_so.map(|share| share.job.retry_key()).collect()
    };
    !jobs_that(JobStatus::Failed).is_subset(&jobs_that(JobStatus::Passed))
}
