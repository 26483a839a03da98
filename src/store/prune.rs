//! Removes builds, and the files that no record names.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use walkdir::WalkDir;

use super::archive::Archive;
use super::{
    ChangeRecord, CoverageRecord, Error, INDEX, JobKey, JobRecord, RunRecord, Store, StoredFile,
};
use crate::common::files::AtPath;

/// What `store prune --json` prints: what is dropped or, with `--dry-run`, would be.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Pruned {
    pub dry_run: bool,
    /// In order, with those whose jobs were all set aside.
    pub builds: Vec<String>,
    pub jobs: usize,
    pub coverage_records: usize,
    /// Logs, reports, results, changes and coverage that no record that stays has a use for.
    pub files: usize,
    /// Those of which no build stays.
    pub variants: BTreeSet<String>,
    /// Of the records and the files.
    pub archive_bytes: u64,
    /// The index is rebuilt when it is needed.
    pub index_bytes: u64,
    pub builds_kept: usize,
    /// The whole store's size beforehand.
    pub store_bytes: u64,
}

/// Archived files that are to be removed.
#[derive(Default)]
pub struct PrunePlan {
    /// Records come first, so that none is ever left without its files.
    paths: Vec<PathBuf>,
    /// The files that the other records name.
    needed: HashSet<String>,
    pub jobs: usize,
    pub coverage_records: usize,
    /// Logs, reports, results, changes and coverage.
    pub files: usize,
}

impl Store {
    /// All that belongs to these builds, the coverage that is not needed, and what nothing names.
    /// `moved` has the build of each job that does not count under its own.
    pub fn plan_prune(
        &self,
        builds: &HashSet<&str>,
        moved: &BTreeMap<JobKey, &str>,
        is_needed: impl Fn(&CoverageRecord) -> bool,
    ) -> Result<PrunePlan, Error> {
        let mut plan = PrunePlan::default();
        let is_dropped = |build: &str| builds.contains(build);
        let has_dropped_job =
            |run: &RunRecord| run.jobs.iter().any(|(build, ..)| is_dropped(build));
        let runs = self.runs()?.into_values();
        let dropped_runs: HashSet<_> = runs.filter(has_dropped_job).map(|run| run.name).collect();
        plan.select_records(
            &self.runs,
            |run| dropped_runs.contains(&run.name),
            RunRecord::named_files,
        )?;
        plan.select_records(
            &self.changes,
            |change| is_dropped(&change.build),
            ChangeRecord::named_files,
        )?;
        let coverage =
            plan.select_records(&self.coverage, |one| !is_needed(one), |one| vec![&one.file])?;
        plan.coverage_records = coverage.len();
        let is_job_dropped =
            |job: &JobRecord| is_dropped(moved.get(&job.key()).unwrap_or(&&*job.build.name));
        let jobs = plan.select_records(&self.jobs, is_job_dropped, JobRecord::named_files)?;
        plan.jobs = jobs.iter().map(JobRecord::key).collect::<BTreeSet<_>>().len();
        let mut unreferenced = self.files.hashes()?;
        unreferenced.retain(|hash| !plan.needed.contains(hash));
        plan.files = unreferenced.len();
        plan.paths.extend(unreferenced.iter().map(|hash| self.files.path(hash)));
        Ok(plan)
    }

    pub fn prune(&self, plan: &PrunePlan) -> Result<(), Error> {
        for path in &plan.paths {
            fs::remove_file(path).at("remove", path)?;
            // This fails unless it was the folder's last file.
            let _ = path.parent().map(fs::remove_dir);
        }
        Ok(())
    }

    pub fn bytes(&self) -> u64 {
        bytes_in(&self.root)
    }

    pub fn index_bytes(&self) -> u64 {
        bytes_in(&self.root.join(INDEX))
    }
}

impl PrunePlan {
    pub fn bytes(&self) -> u64 {
        self.paths.iter().map(|path| bytes_in(path)).sum()
    }

    /// Gives the records that go.
    fn select_records<T: DeserializeOwned + Send>(
        &mut self,
        archive: &Archive,
        is_dropped: impl Fn(&T) -> bool,
        named_files: fn(&T) -> Vec<&StoredFile>,
    ) -> Result<Vec<T>, Error> {
        let hashes = archive.hashes()?;
        let mut dropped = Vec::new();
        for (hash, record) in hashes.iter().zip(archive.records_of(&hashes)?) {
            if is_dropped(&record) {
                self.paths.push(archive.path(hash));
                dropped.push(record);
            } else {
                self.needed
                    .extend(named_files(&record).iter().filter_map(|file| file.sha256.clone()));
            }
        }
        Ok(dropped)
    }
}

fn bytes_in(path: &Path) -> u64 {
    let sizes = WalkDir::new(path).into_iter().flatten().filter_map(|entry| entry.metadata().ok());
    sizes.filter(|entry| entry.is_file()).map(|file| file.len()).sum()
}
