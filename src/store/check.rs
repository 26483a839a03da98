//! `store check`: verifies every archived file, and moves damaged ones to `damaged/` so that the
//! store works without them.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::path::Path;

use failfirst_engine::progress::Progress;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::content_addressed_files::Archive;
use super::{
    ChangeRecord, CoverageRecord, Error, JOBS, JobRecord, MANIFEST, Manifest, RunRecord,
    RunnerRecord, Store, StoredFile,
};
use crate::common::files::{AtPath, write_atomically};
use crate::common::parallel;

/// The outcome of checking a store, which `store check --json` prints.
#[derive(Debug, Default, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct CheckOutcome {
    /// The number of archived files that are intact, records included.
    pub files: usize,
    /// The files that this check found damaged or missing.
    pub faults: Vec<StoreFault>,
    /// The number of files, such as logs, that the store's records refer to but that it no longer
    /// has, including those that earlier checks reported.
    pub lost_files: usize,
}

/// A file in the store that is damaged or missing.
#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct StoreFault {
    pub path: String,
    pub cause: String,
    /// What the file belonged to, such as `job 2 of build 7`, if a record says so.
    pub owner: Option<String>,
}

impl Store {
    /// Opens a store even if its `store.json` is lost, and verifies every archived file. Also
    /// deletes any damaged file in `state/`.
    pub fn check(root: &Path, progress: &dyn Progress) -> Result<(Self, CheckOutcome), Error> {
        let mut checked = CheckOutcome::default();
        checked.faults.extend(repair_manifest(root)?);
        let store = Self::open_for(root, "")?;
        store.state().remove_damaged();
        let hashes = store.files.hashes()?;
        progress.begin("Checking", hashes.len());
        let read = |hash: &str| store.files.read(hash, |_| progress.step());
        store.read_or_quarantine(&store.files, hashes, read, &mut checked)?;

        let jobs: Vec<JobRecord> = store.intact_records(&store.jobs, &mut checked)?;
        let runs: Vec<RunRecord> = store.intact_records(&store.runs, &mut checked)?;
        let changes: Vec<ChangeRecord> = store.intact_records(&store.changes, &mut checked)?;
        let coverage: Vec<CoverageRecord> = store.intact_records(&store.coverage, &mut checked)?;
        store.intact_records::<RunnerRecord>(&store.runner_facts, &mut checked)?;
        let mut lost = BTreeSet::new();
        let mut find_missing = |files: Vec<&StoredFile>, owner: &str| {
            let missing = files.into_iter().filter(|file| !store.has_file(file));
            let hashes = missing.filter_map(|file| file.sha256.clone());
            let mut new = hashes.filter(|hash| lost.insert(hash.clone()));
            new.try_for_each(|hash| {
                store.report_missing(&hash, owner.to_owned(), &mut checked.faults)
            })
        };
        for job in &jobs {
            find_missing(
                job.named_files(),
                &format!("job {} of build {}", job.id, job.build.name),
            )?;
        }
        for run in &runs {
            find_missing(run.named_files(), &run.name)?;
        }
        for record in &coverage {
            let time = record.recorded_at;
            find_missing(vec![&record.file], &format!("the coverage recorded at {time}"))?;
        }
        for change in &changes {
            find_missing(change.named_files(), &format!("the change of build {}", change.build))?;
        }
        checked.lost_files = lost.len();
        Ok((store, checked))
    }

    fn intact_records<T: DeserializeOwned + Send>(
        &self,
        archive: &Archive,
        checked: &mut CheckOutcome,
    ) -> Result<Vec<T>, Error> {
        self.read_or_quarantine(archive, archive.hashes()?, |hash| archive.record(hash), checked)
    }

    /// Reads each of an archive's files. Returns those that are intact, and moves the rest to
    /// `damaged/`.
    fn read_or_quarantine<T: Send>(
        &self,
        archive: &Archive,
        hashes: Vec<String>,
        read: impl Fn(&str) -> Result<T, Error> + Sync,
        checked: &mut CheckOutcome,
    ) -> Result<Vec<T>, Error> {
        let outcomes = parallel::map(hashes.iter(), |hash| read(hash));
        let mut intact = Vec::new();
        for (hash, outcome) in hashes.iter().zip(outcomes) {
            match outcome {
                Err(Error::Damaged { path, cause }) => {
                    // A file that cannot be opened, as for lack of permission, is not damaged.
                    File::open(&path).at("read", &path)?;
                    let aside = self.damaged.path(hash);
                    let moved = aside.parent().map_or(Ok(()), fs::create_dir_all);
                    moved.and_then(|()| fs::rename(archive.path(hash), aside)).at("move", &path)?;
                    let path = path.display().to_string();
                    checked.faults.push(StoreFault { path, cause, owner: None });
                }
                outcome => intact.push(outcome?),
            }
        }
        checked.files += intact.len();
        Ok(intact)
    }

    /// Reports a missing file unless an earlier check did. An empty file in `damaged/` shows that
    /// it has been reported.
    fn report_missing(
        &self,
        hash: &str,
        owner: String,
        faults: &mut Vec<StoreFault>,
    ) -> Result<(), Error> {
        let path = self.files.path(hash).display().to_string();
        let aside = self.damaged.path(hash);
        if let Some(fault) = faults.iter_mut().find(|fault| fault.path == path) {
            fault.owner = Some(owner);
        } else if !aside.exists() {
            write_atomically(&aside, |_| Ok(()))?;
            faults.push(StoreFault { path, cause: "it is missing".to_owned(), owner: Some(owner) });
        }
        Ok(())
    }
}

/// Removes the marker in `damaged/` of each lost file that has been restored, so that `store check`
/// reports the file if it is lost again.
impl Drop for Store {
    fn drop(&mut self) {
        let reported = self.damaged.hashes().unwrap_or_default();
        for hash in reported.iter().filter(|hash| self.files.path(hash).exists()) {
            let _ = fs::remove_file(self.damaged.path(hash));
        }
    }
}

/// Rewrites a missing or damaged `store.json`, and returns the fault to report. It does so only if
/// the folder has a readable job record, since nothing else shows that it is a store.
fn repair_manifest(root: &Path) -> Result<Option<StoreFault>, Error> {
    let failure = match Manifest::read(root) {
        Err(failure @ (Error::Missing(_) | Error::Damaged { .. })) => failure,
        intact => return intact.map(|_| None),
    };
    let jobs = Archive::new(root.join(JOBS));
    if !jobs.hashes()?.iter().any(|hash| jobs.record::<JobRecord>(hash).is_ok()) {
        return Err(failure);
    }
    Manifest::write(root, "")?;
    let cause =
        "it could not be read, and is written afresh; the next harvest names the project again";
    let path = root.join(MANIFEST).display().to_string();
    Ok(Some(StoreFault { path, cause: cause.to_owned(), owner: None }))
}
