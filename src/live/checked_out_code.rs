//! The code that a job is about to test, and what it says about the job's tests.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use failfirst_engine::history::{Change, EvidenceByTest, FileStatus, Names, TestId};
use foldhash::HashMap;

use super::notes_between_commands::Notes;
use super::test_list::RankedLine;
use super::{LiveJob, RunnerOptions};
use crate::harvest::extract::extract;
use crate::source::coverage;
use crate::source::evidence::{Comparison, TestEvidence};
use crate::source::git::{Commit, Error, Repo, Tree};
use crate::source::index::SourceIndex;
use crate::source::index::file_roles::Content;
use crate::source::test_files::TestLister;
use crate::store::Store;

/// A job's working tree, and its change.
pub(super) struct CheckedOutCode {
    pub(super) repo: Repo,
    pub(super) base: Commit,
    pub(super) tree: Tree,
    pub(super) change: Change,
}

/// What the source code says about a job's tests.
#[derive(Default)]
pub(super) struct JobEvidence {
    pub(super) by_test: EvidenceByTest,
    reasons: HashMap<TestId, String>,
}

impl CheckedOutCode {
    /// Reads the change from `base` to `tree`. `is_own` says whether the command, or an earlier one,
    /// reads or writes a file. Those and untracked reports are left out, since as new files they
    /// would make `select` run every test.
    pub(super) fn read(
        repo: Repo,
        base: Commit,
        tree: Tree,
        is_own: impl Fn(&Path) -> bool,
    ) -> Result<Self, Error> {
        let mut change = repo.change(base, &tree)?;
        if let Some(root) = repo.root() {
            change.files.retain(|file| {
                let path = root.join(&file.path);
                let mut ancestors = path.ancestors().take_while(|&ancestor| ancestor != root);
                let may_be_report =
                    tree.is_untracked(&file.path) && Content::of(&file.path) != Content::Code;
                file.status != Some(FileStatus::Added)
                    || !(ancestors.any(&is_own) || may_be_report && is_report(&path))
            });
        }
        Ok(Self { repo, base, tree, change })
    }

    /// Returns the names of the files, classes or functions that a runner would find in the code.
    pub(super) fn units(&self, options: &RunnerOptions) -> Option<Vec<String>> {
        let Some(units) = options.find_units(&std::env::current_dir().ok()?) else {
            let tests = TestLister::new(&self.repo)
                .list(self.repo.head().ok()?, &[options.runner.name])
                .ok()?;
            return Some(tests.into_iter().map(|test| test.suite).collect());
        };
        Some(units.into_iter().map(|unit| unit.name).collect::<BTreeSet<_>>().into_iter().collect())
    }

    /// Works out the evidence for these tests.
    pub(super) fn evidence(
        &self,
        index: &mut SourceIndex,
        tests: &[TestId],
        names: &Names,
    ) -> Result<JobEvidence, Error> {
        let Self { ref repo, base, ref tree, ref change } = *self;
        let named: Vec<_> = tests.iter().map(|&test| names.test(test)).collect();
        let found = index.evidence(&Comparison { repo, base, tree, change }, &named)?;
        let mut all = JobEvidence::default();
        for (&test, found) in tests.iter().zip(found) {
            let Some(TestEvidence { evidence, reason }) = found else { continue };
            all.by_test.insert(test, evidence);
            all.reasons.extend(reason.map(|reason| (test, reason)));
        }
        Ok(all)
    }
}

impl JobEvidence {
    /// Adds to the policy's reason for a line's rank that of the line's test with the best score.
    pub(super) fn explain(&self, line: &mut RankedLine) {
        let scored =
            line.tests.iter().filter_map(|test| Some((self.by_test.get(test)?.score(), test)));
        let best = scored.max_by(|one, other| one.0.total_cmp(&other.0));
        let Some(own) = best.and_then(|(_, test)| self.reasons.get(test)) else { return };
        line.step.reason = Some(match &line.step.reason {
            Some(past) => format!("{past}; {own}"),
            None => own.clone(),
        });
    }
}

/// Returns a function that says whether a path is one of `own_files`, or was read by `record`.
pub(super) fn is_own_file(
    own_files: &[PathBuf],
    job: &LiveJob,
    store: Option<&Store>,
) -> impl Fn(&Path) -> bool + use<> {
    let recorded = store.map(|store| Notes::of(store, job).recorded_files()).unwrap_or_default();
    let own: Vec<_> = own_files.iter().filter_map(|file| file.canonicalize().ok()).collect();
    move |path| own.iter().any(|file| file == path) || recorded.has(path)
}

/// Whether a file is a report or log of a test run, or a coverage report.
fn is_report(path: &Path) -> bool {
    let has_results =
        || extract(&[path.to_owned()]).flatten().any(|file| !file.extraction.formats.is_empty());
    coverage::is_report(path) || has_results()
}
