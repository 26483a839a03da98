//! Verifies the archive, and puts what is damaged where it stops nothing.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::path::Path;

use failfirst_engine::progress::Progress;
use rayon::prelude::*;
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::archive::Archive;
use super::{
    ChangeRecord, CoverageRecord, Error, JOBS, JobRecord, MANIFEST, Manifest, RunRecord,
    RunnerRecord, Store, StoredFile,
};
use crate::common::files::{AtPath, write_whole};

/// What `store check --json` prints.
#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct Checked {
    /// The archived files that are whole, records included.
    pub files: usize,
    /// What this check found damaged or missing.
    pub faults: Vec<Fault>,
    /// The files that records name and the store lacks, whichever check found that.
    pub lost_files: usize,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Fault {
    pub path: String,
    pub cause: String,
    /// What it was of, such as `job 2 of build 7`, if a record says so.
    pub owner: Option<String>,
}

impl Store {
    /// Opens a store even if its manifest is lost, and verifies every archived file.
    pub fn check(root: &Path, progress: &dyn Progress) -> Result<(Self, Checked), Error> {
        let mut checked =
            Checked { faults: mend_manifest(root)?.into_iter().collect(), ..Checked::default() };
        let store = Self::open_for(root, "")?;
        store.state().remove_damaged();
        let hashes = store.files.hashes()?;
        progress.begin("Checking", hashes.len());
        let read = |hash: &str| store.files.read(hash, |_| progress.step());
        store.sift(&store.files, hashes, read, &mut checked)?;

        let jobs: Vec<JobRecord> = store.sound_records(&store.jobs, &mut checked)?;
        let runs: Vec<RunRecord> = store.sound_records(&store.runs, &mut checked)?;
        let changes: Vec<ChangeRecord> = store.sound_records(&store.changes, &mut checked)?;
        let coverage: Vec<CoverageRecord> = store.sound_records(&store.coverage, &mut checked)?;
        store.sound_records::<RunnerRecord>(&store.runner_facts, &mut checked)?;
        let mut lost = BTreeSet::new();
        let mut seek = |files: Vec<&StoredFile>, owner: &dyn Fn() -> String| {
            let lacking = files.into_iter().filter(|file| !store.holds(file));
            let mut hashes = lacking.filter_map(|file| file.sha256.clone());
            hashes.try_for_each(|hash| match lost.insert(hash.clone()) {
                true => store.note_missing(&hash, owner(), &mut checked.faults),
                false => Ok(()),
            })
        };
        for job in &jobs {
            seek(job.named_files(), &|| format!("job {} of build {}", job.id, job.build.name))?;
        }
        for run in &runs {
            seek(run.named_files(), &|| run.name.clone())?;
        }
        for record in &coverage {
            seek(record.named_files(), &|| {
                format!("the coverage recorded at {}", record.recorded_at)
            })?;
        }
        for change in &changes {
            seek(change.named_files(), &|| format!("the change of build {}", change.build))?;
        }
        checked.lost_files = lost.len();
        Ok((store, checked))
    }

    fn sound_records<T: DeserializeOwned + Send>(
        &self,
        archive: &Archive,
        checked: &mut Checked,
    ) -> Result<Vec<T>, Error> {
        self.sift(archive, archive.hashes()?, |hash| archive.record(hash), checked)
    }

    /// Gives what can be read, and moves the rest to `damaged/`.
    fn sift<T: Send>(
        &self,
        archive: &Archive,
        hashes: Vec<String>,
        read: impl Fn(&str) -> Result<T, Error> + Sync,
        checked: &mut Checked,
    ) -> Result<Vec<T>, Error> {
        let outcomes: Vec<_> = hashes.par_iter().map(|hash| read(hash)).collect();
        let mut sound = Vec::new();
        for (hash, outcome) in hashes.iter().zip(outcomes) {
            match outcome {
                Err(Error::Damaged { path, cause }) => {
                    // One that may only not be read is not damaged.
                    File::open(&path).at("read", &path)?;
                    let aside = self.damaged.path(hash);
                    let moved = aside.parent().map_or(Ok(()), fs::create_dir_all);
                    moved.and_then(|()| fs::rename(archive.path(hash), aside)).at("move", &path)?;
                    checked.faults.push(Fault {
                        path: path.display().to_string(),
                        cause,
                        owner: None,
                    });
                }
                outcome => sound.push(outcome?),
            }
        }
        checked.files += sound.len();
        Ok(sound)
    }

    /// An empty file in `damaged/` shows that the loss has been reported.
    fn note_missing(
        &self,
        hash: &str,
        owner: String,
        faults: &mut Vec<Fault>,
    ) -> Result<(), Error> {
        let path = self.files.path(hash).display().to_string();
        let aside = self.damaged.path(hash);
        if let Some(fault) = faults.iter_mut().find(|fault| fault.path == path) {
            fault.owner = Some(owner);
        } else if !aside.exists() {
            write_whole(&aside, |_| Ok(()))?;
            faults.push(Fault { path, cause: "it is missing".to_owned(), owner: Some(owner) });
        }
        Ok(())
    }
}

/// A file that has come back is no longer given up, so that losing it again is reported again.
impl Drop for Store {
    fn drop(&mut self) {
        let given_up = self.damaged.hashes().unwrap_or_default();
        for hash in given_up.iter().filter(|hash| self.files.path(hash).exists()) {
            let _ = fs::remove_file(self.damaged.path(hash));
        }
    }
}

/// Only a job's record shows that a folder with no sound manifest is a store.
fn mend_manifest(root: &Path) -> Result<Option<Fault>, Error> {
    let failure = match Manifest::read(root) {
        Err(failure @ (Error::Missing(_) | Error::Damaged { .. })) => failure,
        sound => return sound.map(|_| None),
    };
    let jobs = Archive::new(root.join(JOBS));
    if !jobs.hashes()?.iter().any(|hash| jobs.record::<JobRecord>(hash).is_ok()) {
        return Err(failure);
    }
    Manifest::write(root, "")?;
    let cause =
        "it could not be read, and is written afresh; the next harvest names the project again";
    Ok(Some(Fault {
        path: root.join(MANIFEST).display().to_string(),
        cause: cause.to_owned(),
        owner: None,
    }))
}
