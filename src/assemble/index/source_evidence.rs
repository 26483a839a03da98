//! Adds the builds' source evidence to the store, and reads it into a history.

use std::collections::BTreeSet;

use failfirst_engine::history::{EvidenceByTest, History, HistoryBuilder, Test};
use foldhash::HashSet;

use super::build_index::BuildIndex;
use crate::assemble::error::Error;
use crate::common::parallel;
use crate::store::{ChangeRecord, EvidenceByName, digest};

/// The tests of a build that lack source evidence.
pub struct TestsWithoutEvidence {
    /// The tests, and the suite of each that is a case.
    pub tests: Vec<Test>,
    /// A hash of the jobs that the build has so far.
    jobs: String,
}

impl BuildIndex<'_> {
    /// Returns the tests that have yet to be looked for in the source code, of the build with this
    /// name and position. Returns `None` if there are none, or the index lacks that build.
    pub fn tests_without_evidence(
        &self,
        name: &str,
        position: usize,
    ) -> Result<Option<TestsWithoutEvidence>, Error> {
        let Some(build) =
            self.builds.get(position - self.first_loaded()).filter(|build| build.name == name)
        else {
            return Ok(None);
        };
        let keys = build.distinct_jobs().map(|job| self.entries[job].record.key());
        let jobs = digest(&keys.collect::<Vec<_>>());
        let stored = self.change_of(&build.name);
        if stored.is_some_and(|stored| stored.has_evidence_for(&jobs)) {
            return Ok(None);
        }
        let known = stored
            .map(|stored| self.store.source_evidence(stored))
            .transpose()?
            .unwrap_or_default();
        let history = self.history(position..position + 1, HistoryBuilder::default(), false)?;
        let cases = history.tests().iter().filter(|test| test.case.is_some());
        let suites: BTreeSet<_> =
            cases.filter_map(|test| Some((test.suite.as_ref()?, &test.module))).collect();
        let whole = |(suite, module): (&String, &Option<String>)| Test {
            suite: Some(suite.clone()),
            module: module.clone(),
            ..Test::named(suite)
        };
        let mut tests: Vec<_> =
            suites.into_iter().map(whole).chain(history.tests().iter().cloned()).collect();
        tests.retain(|test| !known.0.contains_key(&test.name));
        Ok((!tests.is_empty()).then_some(TestsWithoutEvidence { tests, jobs }))
    }

    /// Stores the evidence for some of a build's tests, and returns the build's new change record.
    pub fn add_source_evidence(
        &self,
        change: &ChangeRecord,
        tests: &TestsWithoutEvidence,
        evidence: &EvidenceByName,
    ) -> Result<ChangeRecord, Error> {
        Ok(self.store.add_source_evidence(change, &tests.jobs, evidence)?)
    }

    /// Gives each build of a history the stored evidence for the tests that its jobs have.
    pub(super) fn read_source_evidence(&self, history: &mut History) -> Result<(), Error> {
        let by_build = history.jobs().chunk_by(|one, next| one.build == next.build);
        let with_change = by_build
            .filter_map(|jobs| Some((jobs, self.change_of(&history.build(jobs[0].build).name)?)));
        let with_evidence = with_change.filter(|(_, change)| !change.source_evidence.is_empty());
        let found = parallel::try_map::<_, _, Error>(with_evidence, |(jobs, change)| {
            let stored = self.store.source_evidence(change)?;
            let ran = jobs.iter().flat_map(|job| &job.results).map(|result| result.test);
            let tests: HashSet<_> =
                ran.chain(jobs.iter().flat_map(|job| &job.deferred).copied()).collect();
            let evidence =
                tests.into_iter().filter_map(|test| Some((test, stored.get(history.test(test))?)));
            Ok((jobs[0].build, evidence.collect::<EvidenceByTest>()))
        })?;
        for (build, evidence) in found {
            history.builds_mut()[build.index()].source_evidence = evidence;
        }
        Ok(())
    }
}
