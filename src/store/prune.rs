//! `store prune`: removes old builds, and the archived files that no record refers to.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;
use walkdir::WalkDir;

use super::content_addressed_files::Archive;
use super::{
    ChangeRecord, CoverageRecord, Error, INDEX, JobKey, JobRecord, RunRecord, Store, StoredFile,
};
use crate::common::files::AtPath;

/// What a prune removes or, with `--dry-run`, would remove. `store prune --json` prints this.
#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct PruneOutcome {
    pub dry_run: bool,
    /// The names of the builds that are removed, oldest first, including builds that had no usable
    /// job.
    pub builds: Vec<String>,
    pub jobs: usize,
    pub coverage_records: usize,
    /// The number of logs, reports, results, changes and coverage files that no remaining record
    /// refers to.
    pub files: usize,
    /// The variants (build configurations) that ran only in the builds that are removed.
    pub variants: BTreeSet<String>,
    /// The size of the records and files that are removed.
    pub archive_bytes: u64,
    /// The size of the sled index, which is removed and is rebuilt when it is needed.
    pub index_bytes: u64,
    pub builds_kept: usize,
    /// The size of the whole store before the prune.
    pub store_bytes: u64,
}

/// The archived records and files that a prune will remove.
#[derive(Default)]
pub struct PrunePlan {
    /// The paths to remove. Records come first, so that none is ever left without its files.
    paths: Vec<PathBuf>,
    /// The hashes of the files that the remaining records refer to.
    needed: HashSet<String>,
    pub jobs: usize,
    pub coverage_records: usize,
    /// The number of logs, reports, results, changes and coverage files to remove.
    pub files: usize,
}

impl Store {
    /// Plans the removal of these builds, of the coverage that `is_needed` rejects, and of the
    /// files that nothing then refers to. `moved` has the real build of each job whose log shows
    /// that it is stored under the wrong one.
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
        let is_run_dropped = |run: &RunRecord| dropped_runs.contains(&run.name);
        plan.select_records(&self.runs, is_run_dropped, RunRecord::named_files)?;
        let is_change_dropped = |change: &ChangeRecord| is_dropped(&change.build);
        plan.select_records(&self.changes, is_change_dropped, ChangeRecord::named_files)?;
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

    /// Removes the records and files in a plan.
    pub fn prune(&self, plan: &PrunePlan) -> Result<(), Error> {
        for path in &plan.paths {
            fs::remove_file(path).at("remove", path)?;
            // Removing the folder succeeds only if it is now empty.
            let _ = path.parent().map(fs::remove_dir);
        }
        Ok(())
    }

    /// Returns the size of the whole store on disk.
    pub fn bytes(&self) -> u64 {
        bytes_in(&self.root)
    }

    /// Returns the size of the sled index on disk.
    pub fn index_bytes(&self) -> u64 {
        bytes_in(&self.root.join(INDEX))
    }
}

impl PrunePlan {
    /// Returns the size of everything that the plan removes.
    pub fn bytes(&self) -> u64 {
        self.paths.iter().map(|path| bytes_in(path)).sum()
    }

    /// Adds the records of `archive` that `is_dropped` selects to the plan for removal, and returns
    /// them. The files that the other records refer to are marked as needed.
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
