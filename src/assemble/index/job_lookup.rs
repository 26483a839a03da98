//! Looks up one job in the build index: its variant, its outcome, and its results as printed.

use failfirst_extractors::{TestResult, Totals};

use super::build_index::BuildIndex;
use super::named_results::NamedResults;
use crate::assemble::audit::{Advice, advise};
use crate::assemble::error::Error;
use crate::assemble::jobs::{JobEntry, SetAsideReason, names_without_shard};
use crate::assemble::results::{JobResults, take_worst};
use crate::common::secrets::mask;
use crate::store::{self, JobKey, JobRecord};

/// A used job's variant and totals or, for a job that is set aside, the reason and the advice.
type JobOutcome<'a> = Result<(&'a str, Totals), (SetAsideReason, Vec<Advice>)>;

impl BuildIndex<'_> {
    /// Returns the variant for a job that is about to run: that of the latest job with this name
    /// or of another of its shards, or else what the user's rules make of the name.
    pub fn variant_of(&self, name: &str, workflow: Option<&str>) -> Result<String, Error> {
        if let Some(variant) = self.known_variant(name, workflow) {
            return Ok(variant.clone());
        }
        let masked = mask(name);
        Ok(self.config.variants.apply(&masked)?.unwrap_or(&masked).to_owned())
    }

    /// Finds the latest loaded variant that has this name, or a job of this name and workflow, or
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

    /// Returns whether a stored job is used or set aside, or `None` if the index lacks it.
    pub fn job_outcome(&self, key: &JobKey) -> Option<JobOutcome<'_>> {
        let entry = self.entries.iter().find(|entry| entry.record.key() == *key)?;
        Some(match entry.summary.set_aside {
            Some(reason) => Err((reason, advise(std::slice::from_ref(entry)))),
            None => Ok((entry.variant.as_deref()?, entry.summary.totals)),
        })
    }

    /// Returns a variant's results as its runner printed them, for each loaded build before the
    /// position `builds`, newest first. Each build is read only when the iterator reaches it.
    pub fn printed_results_before(
        &self,
        builds: usize,
        variant: &str,
    ) -> impl Iterator<Item = Result<Vec<TestResult>, store::Error>> {
        let earlier = self.loaded_builds(self.first_loaded()..builds).iter().rev();
        earlier.filter_map(move |build| build.jobs.get(variant)).map(|jobs| {
            let mut results = Vec::new();
            for job in jobs.iter().map(|&job| &self.entries[job]).filter(|job| job.is_used()) {
                let runs = JobResults::read(self.store, &job.record, self.config.granularity)?.runs;
                results.extend(runs.into_iter().flat_map(|run| run.results));
            }
            Ok(results)
        })
    }

    /// Whether another recording of this job has some of the same tests, and is not a retry of it.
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

    /// Reads a job's results under their names in the history, and the tests that it left out.
    pub(super) fn read_job(&self, job: &JobRecord) -> Result<(NamedResults, Vec<String>), Error> {
        let granularity = self.config.granularity;
        let JobResults { runs, files, .. } = JobResults::read(self.store, job, granularity)?;
        Ok((NamedResults::of(runs, &self.identities, granularity), files.deferred))
    }
}
