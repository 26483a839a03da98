//! A job's results as its runner printed them, before they are merged into one for each test.

use failfirst_extractors::TestResult;
use foldhash::HashSet;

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
        let mut others = HashSet::default();
        for other in self.entries.iter().filter(is_separate) {
            others.extend(self.printed(&other.record)?.into_iter().map(|it| (it.suite, it.case)));
        }
        Ok(!others.is_empty()
            && self.printed(job)?.into_iter().any(|it| others.contains(&(it.suite, it.case))))
    }

    fn printed(&self, job: &JobRecord) -> Result<Vec<TestResult>, store::Error> {
        Ok(evidence::results(self.store, job, self.config.granularity)?.0)
    }
}
