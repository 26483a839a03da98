//! Looks up one job in the build index: its variant (build configuration), whether the history uses
//! it, and its results as the test runner printed them.

use failfirst_extractors::{TestResult, Totals};

use super::build_index::BuildIndex;
use super::merge_results_by_test::NamedResults;
use crate::assemble::audit::{Advice, advise};
use crate::assemble::error::Error;
use crate::assemble::jobs::{JobEntry, SetAsideReason, names_without_shard};
use crate::assemble::results::{JobResults, Naming, take_worst};
use crate::common::secrets::mask;
use crate::store::{self, JobKey, JobRecord};

/// What became of a job: `Ok` with its variant's name and test counts if the history uses it, or
/// `Err` with the reason that it is left out and advice on fixing that.
type JobOutcome<'a> = Result<(&'a str, Totals), (SetAsideReason, Vec<Advice>)>;

/// A job that names no passing test, and whose commit's tests have not been listed.
pub struct UnlistedJob<'a> {
    /// The key that the job is stored under.
    pub key: JobKey,
    /// The ids that are known of the job's commit, the most exact first.
    pub commits: Vec<&'a str>,
    pub runners: Vec<&'a str>,
}

impl BuildIndex<'_> {
    /// Returns the used jobs whose passes could be inferred from a list of their commit's tests. A
    /// shard runs an unknown part of such a list.
    pub fn jobs_to_list_tests_for(&self) -> Vec<UnlistedJob<'_>> {
        let is_unlisted = |job: &&JobEntry| {
            job.is_used()
                && job.summary.naming >= Some(Naming::Failures)
                && job.tag.shard.is_none()
                && job.record.source_tests.is_none()
        };
        let jobs = self.entries.iter().filter(is_unlisted);
        jobs.map(|JobEntry { record, summary, stored_build, .. }| {
            let merged = summary.facts.merge.as_ref().map(|merge| &merge.head);
            let commits = [&summary.facts.commit, &record.build.commit].into_iter().chain(merged);
            UnlistedJob {
                key: (stored_build.clone(), record.id.clone(), record.attempt),
                commits: commits.flatten().map(String::as_str).collect(),
                runners: summary.runners.iter().map(String::as_str).collect(),
            }
        })
        .collect()
    }

    /// Returns the variant (build configuration) of a job that is about to run. It is that of the
    /// latest job with this name, or of another shard of that job. Failing that, it is `name` after
    /// the rules in `failfirst.toml` are applied.
    pub fn variant_of(&self, name: &str, workflow: Option<&str>) -> Result<String, Error> {
        if let Some(variant) = self.known_variant(name, workflow) {
            return Ok(variant.clone());
        }
        let masked = mask(name);
        Ok(self.config.variants.apply(&masked)?.unwrap_or(&masked).to_owned())
    }

    /// Finds the variant (build configuration) that `name` refers to, searching the loaded builds
    /// from the newest. `name` may be that of the variant, of one of its jobs in `workflow`, or of
    /// another shard of such a job.
    pub(super) fn known_variant(&self, name: &str, workflow: Option<&str>) -> Option<&String> {
        let stems = names_without_shard(name);
        let is_alike = |&job: &usize| {
            let JobEntry { record, tag, .. } = &self.entries[job];
            let own = record.name.as_deref().unwrap_or(&tag.name);
            let is_sibling = || names_without_shard(own).iter().any(|stem| stems.contains(stem));
            (own == name || !stems.is_empty() && tag.shard.is_some() && is_sibling())
                && record.workflow.as_deref().zip(workflow).is_none_or(|(one, other)| one == other)
        };
        let mut latest = self.builds.iter().rev().flat_map(|build| &build.jobs);
        Some(latest.find(|(variant, jobs)| *variant == name || jobs.iter().any(is_alike))?.0)
    }

    /// Returns whether the history uses a stored job and, if it does not, why. Returns `None` if
    /// the index lacks the job.
    pub fn job_outcome(&self, key: &JobKey) -> Option<JobOutcome<'_>> {
        let entry = self.entries.iter().find(|entry| entry.record.key() == *key)?;
        Some(match entry.summary.set_aside {
            Some(reason) => Err((reason, advise(std::slice::from_ref(entry)))),
            None => Ok((entry.variant.as_deref()?, entry.summary.totals)),
        })
    }

    /// Returns the test results of one variant (build configuration) as its runner printed them,
    /// for each loaded build before the position `builds`, newest first. Each build is read only
    /// when the iterator reaches it.
    pub fn printed_results_before(
        &self,
        builds: usize,
        variant: &str,
    ) -> impl Iterator<Item = Result<Vec<TestResult>, store::Error>> {
        let earlier = self.loaded_builds(self.first_loaded()..builds).iter().rev();
        earlier.filter_map(move |build| build.jobs.get(variant)).map(|jobs| {
            let mut results = Vec::new();
            for job in jobs.iter().map(|&job| &self.entries[job]).filter(|job| job.is_used()) {
                let runs = JobResults::read(self.store, &job.record, &self.level)?.runs;
                results.extend(runs.into_iter().flat_map(|run| run.results));
            }
            Ok(results)
        })
    }

    /// Whether `failfirst record` has saved another run of this job in the same build, which has
    /// some of the same tests but does not count as a retry.
    pub fn has_separate_run(&self, job: &JobRecord) -> Result<bool, Error> {
        let is_separate = |JobEntry { record: other, .. }: &&JobEntry| {
            other.recording.is_some()
                && (&other.build.name, &other.name, &other.workflow, other.attempt)
                    == (&job.build.name, &job.name, &job.workflow, job.attempt)
                && other.run_key() != job.run_key()
        };
        let mut others = NamedResults::default();
        for other in self.entries.iter().filter(is_separate) {
            others.combine(self.read_job(&other.record)?.0, take_worst);
        }
        Ok(!others.is_empty() && others.overlaps(&self.read_job(job)?.0))
    }

    /// Reads a job's test results, named as they are in the history. Also returns the tests that a
    /// time budget or test selection kept the job from running.
    pub(super) fn read_job(&self, job: &JobRecord) -> Result<(NamedResults, Vec<String>), Error> {
        let JobResults { runs, files, .. } = JobResults::read(self.store, job, &self.level)?;
        Ok((NamedResults::of(runs, &self.identities, self.level.setting), files.deferred))
    }
}
