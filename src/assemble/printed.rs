//! A job's results as its runner printed them, before they are merged into one for each test.

use failfirst_extractors::TestResult;

use super::combine::take_worst;
use super::merge::Parts;
use super::weigh::Entry;
use super::{Layout, evidence};
use crate::store::{self, JobRecord};

impl Layout<'_> {
    /// Returns the results of a variant's builds among the first `builds`, the latest build first.
    /// Each is read when it is asked for.
    pub fn printed_before(
        &self,
        builds: usize,
        variant: &str,
    ) -> impl Iterator<Item = Result<Vec<TestResult>, store::Error>> {
        let earlier = self.held(self.first()..builds).iter().rev();
        earlier.filter_map(move |build| build.jobs.get(variant)).map(|parts| {
            let parts = parts.iter().map(|&part| &self.entries[part]).filter(|part| part.is_used());
            let results: Result<Vec<_>, _> = parts.map(|part| self.printed(&part.record)).collect();
            Ok(results?.concat())
        })
    }

    /// Whether another recording of this job has some of the same tests, and is no retry of it.
    pub fn has_separate_run(&self, job: &JobRecord) -> Result<bool, store::Error> {
        let is_separate = |Entry { record: other, .. }: &&Entry| {
            other.recording.is_some()
                && (&other.build.name, &other.name, &other.workflow, other.attempt)
                    == (&job.build.name, &job.name, &job.workflow, job.attempt)
                && other.run_key() != job.run_key()
        };
        let parts = |job: &JobRecord| {
            let (counted, _) = evidence::count(self.store, job, self.config.granularity)?;
            Ok::<_, store::Error>(Parts::of(
                counted.runs,
                &self.identities,
                self.config.granularity,
            ))
        };
        let mut others = Parts::default();
        for other in self.entries.iter().filter(is_separate) {
            others.combine(parts(&other.record)?, take_worst);
        }
        Ok(!others.is_empty() && others.overlaps(&parts(job)?))
    }

    fn printed(&self, job: &JobRecord) -> Result<Vec<TestResult>, store::Error> {
        let (counted, _) = evidence::count(self.store, job, self.config.granularity)?;
        Ok(counted.runs.into_iter().flat_map(|run| run.results).collect())
    }
}
