//! One project's harvested history on disk. `docs/store.md` describes the format.
//!
//! The truth is the archive: immutable files, named by their content. The index and the cache only
//! save reading them again, and are rebuilt whenever they are missing or damaged.

mod archive;
mod cache;
mod changes;
mod check;
mod coverage;
mod index;
mod inventory;
mod jobs;
mod location;
mod marks;
mod merge;
mod packing;
mod prune;
mod record;
mod recorded;
mod run;
mod runner_facts;
mod state;

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use failfirst_extractors::{Extraction, ReportError, extract};
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use archive::Archive;
pub use cache::{Cache, digest};
pub use changes::{ChangeRecord, Finding};
pub use check::{Checked, Fault};
pub use coverage::{Bearing, CoverageRecord};
use index::Index;
pub use inventory::Inventory;
pub use location::{EXTENSION, beside, find};
pub use marks::Marks;
pub use merge::Merged;
pub use prune::{Pruned, Surplus};
pub use record::{BuildRecord, JobKey, JobRecord, NoLog, Recording, ServiceStatus, StoredFile};
pub use recorded::Recorded;
pub use run::{RunRecord, Stray};
pub use runner_facts::{RunnerFact, RunnerRecord};
pub use state::State;

use crate::common::config::DEFAULT_STORE;
use crate::common::files::{self, AtPath, FileError, write_whole};

pub const DEFAULT_FOLDER: &str = DEFAULT_STORE;
const MANIFEST: &str = "store.json";
const LOCK: &str = "lock";
const FILES: &str = "files";
const JOBS: &str = "jobs";
const RUNS: &str = "runs";
const CHANGES: &str = "changes";
const COVERAGE: &str = "coverage";
const RUNNER_FACTS: &str = "runner-facts";
const DAMAGED: &str = "damaged";
const INDEX: &str = "index";
const CACHE: &str = "cache";
const STATE: &str = "state";
const FORMAT: u32 = 1;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    File(#[from] FileError),
    #[error("there is no store in {}; fill one with `failfirst harvest` or `failfirst record`, or name one with --store", .0.display())]
    Missing(PathBuf),
    #[error("{} holds other files and is not a store; choose a new folder for --store", .0.display())]
    Occupied(PathBuf),
    #[error("the store in {} has format {found}, and this failfirst reads up to {FORMAT}; upgrade failfirst", path.display())]
    Newer { path: PathBuf, found: u32 },
    #[error(
        "the store in {} holds \"{held}\", not \"{offered}\"; choose another store or, if they are one project, pass --project \"{held}\"",
        path.display()
    )]
    OtherProject { path: PathBuf, held: String, offered: String },
    #[error("{} is damaged or missing: {cause}; restore it, or run `failfirst store check` to go on without it", path.display())]
    Damaged { path: PathBuf, cause: String },
    #[error("the job in {} is left out, since a file of it is damaged or missing", .0.display())]
    LacksFiles(PathBuf),
    #[error("another process has held the store in {} for {} s", .0.display(), .1.as_secs())]
    Busy(PathBuf, Duration),
}

/// The contents of `store.json`.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Manifest {
    pub format: u32,
    /// Empty until something that names its project is put in.
    #[serde(default)]
    pub project: String,
}

impl Manifest {
    fn read(root: &Path) -> Result<Self, Error> {
        let path = root.join(MANIFEST);
        if !path.is_file() {
            return Err(Error::Missing(root.to_owned()));
        }
        let parsed = serde_json::from_slice(&fs::read(&path).at("read", &path)?);
        match parsed.map_err(|cause| damaged(&path, cause))? {
            Self { format: found, .. } if found > FORMAT => {
                Err(Error::Newer { path: root.to_owned(), found })
            }
            manifest => Ok(manifest),
        }
    }

    fn write(root: &Path, project: &str) -> Result<(), FileError> {
        let contents = Self { format: FORMAT, project: project.to_owned() };
        write_whole(&root.join(MANIFEST), |file| {
            serde_json::to_writer_pretty(&mut *file, &contents)?;
            writeln!(file)
        })
    }
}

/// An open store. Other processes wait until it is dropped.
pub struct Store {
    root: PathBuf,
    project: String,
    files: Archive,
    jobs: Archive,
    runs: Archive,
    changes: Archive,
    coverage: Archive,
    runner_facts: Archive,
    /// What `check` found damaged or missing.
    damaged: Archive,
    index: Index,
    // Last, so that it is released after the index has closed.
    _lock: File,
}

impl Store {
    pub fn open(root: &Path) -> Result<Self, Error> {
        Self::open_within(root, None)
    }

    /// Waits for other processes only so long, if a limit is given.
    pub fn open_within(root: &Path, patience: Option<Duration>) -> Result<Self, Error> {
        Manifest::read(root)?;
        Self::locked(root, lock(root, patience)?)
    }

    /// Opens the store of `project`, creating it if need be. An empty name fits any store.
    pub fn open_for(root: &Path, project: &str) -> Result<Self, Error> {
        Self::open_for_within(root, project, None)
    }

    /// The same, but waits for other processes only so long, if a limit is given.
    pub fn open_for_within(
        root: &Path,
        project: &str,
        patience: Option<Duration>,
    ) -> Result<Self, Error> {
        files::create_ignored_folder(root)?;
        let manifest = root.join(MANIFEST);
        let is_foreign = |entry: fs::DirEntry| {
            let name = entry.file_name();
            name != LOCK && !name.as_encoded_bytes().starts_with(b".")
        };
        // The manifest is written first, so it is looked for last: another process may be at work.
        if fs::read_dir(root).at("read", root)?.flatten().any(is_foreign) && !manifest.exists() {
            return Err(Error::Occupied(root.to_owned()));
        }
        let lock = lock(root, patience)?;
        if !manifest.exists() || !project.is_empty() && Manifest::read(root)?.project.is_empty() {
            Manifest::write(root, project)?;
        }
        let store = Self::locked(root, lock)?;
        // The services take a project's name in any letter case.
        if !project.is_empty() && !store.project.eq_ignore_ascii_case(project) {
            let path = root.to_owned();
            let offered = project.to_owned();
            return Err(Error::OtherProject { path, held: store.project.clone(), offered });
        }
        // With the lock held, any temporary file is one that a killed process left.
        for archive in [FILES, JOBS, RUNS, CHANGES, COVERAGE, RUNNER_FACTS] {
            files::remove_abandoned(&root.join(archive));
        }
        files::remove_abandoned(&store.cache().folder);
        Ok(store)
    }

    fn locked(root: &Path, lock: File) -> Result<Self, Error> {
        Ok(Self {
            root: root.to_owned(),
            project: Manifest::read(root)?.project,
            files: Archive::new(root.join(FILES)),
            jobs: Archive::new(root.join(JOBS)),
            runs: Archive::new(root.join(RUNS)),
            changes: Archive::new(root.join(CHANGES)),
            coverage: Archive::new(root.join(COVERAGE)),
            runner_facts: Archive::new(root.join(RUNNER_FACTS)),
            damaged: Archive::new(root.join(DAMAGED)),
            index: Index::new(root.join(INDEX)),
            _lock: lock,
        })
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn project(&self) -> &str {
        &self.project
    }

    pub fn cache(&self) -> Cache {
        Cache::of_this_version(&self.root.join(CACHE))
    }

    /// Returns the notes that commands leave for each other, which survive an upgrade.
    pub fn state(&self) -> State {
        State::at(self.root.join(STATE))
    }

    /// Archives a log or report. If reading it fails partway, what was read is kept.
    pub fn add_file(&self, name: String, content: impl Read) -> Result<StoredFile, Error> {
        let (sha256, failure) = self.files.add(content)?;
        Ok(StoredFile {
            name,
            sha256: Some(sha256),
            problem: failure.map(|cause| cause.to_string()),
        })
    }

    fn add_json(&self, name: &str, value: &impl Serialize) -> Result<StoredFile, Error> {
        let json = serde_json::to_vec(value).expect("it is plain data");
        self.add_file(name.to_owned(), json.as_slice())
    }

    /// Archives a run, after its jobs.
    pub fn add_run(&self, record: &RunRecord) -> Result<(), Error> {
        self.runs.add_record(record)
    }

    /// The latest revision of each run, by name.
    pub fn runs(&self) -> Result<BTreeMap<String, RunRecord>, Error> {
        let mut records: Vec<RunRecord> = self.runs.records()?;
        records.sort_by_key(|record| record.revision);
        Ok(records.into_iter().map(|record| (record.name.clone(), record)).collect())
    }

    /// Whether a file is still in the archive.
    pub fn holds(&self, file: &StoredFile) -> bool {
        file.sha256.as_ref().is_none_or(|hash| self.files.path(hash).exists())
    }

    /// Whether `check` has reported the loss of this file.
    pub fn has_given_up(&self, file: &StoredFile) -> bool {
        file.sha256.as_ref().is_some_and(|hash| self.damaged.path(hash).exists())
    }

    /// The hashes of the files that `check` gave up, and that no harvest or merge has brought back.
    pub fn lost_files(&self) -> Result<Vec<String>, Error> {
        Ok(self.files.lacking(&self.damaged)?)
    }

    pub fn remove_index(&self) -> Result<(), Error> {
        Ok(self.index.remove()?)
    }

    /// The time that a harvest left under this name. Losing it costs only a longer listing.
    pub fn cursor(&self, name: &str) -> Result<Option<Timestamp>, Error> {
        Ok(self.index.cursor(name)?)
    }

    pub fn set_cursor(&self, name: &str, time: Timestamp) -> Result<(), Error> {
        Ok(self.index.set_cursor(name, time)?)
    }

    /// What the extractors make of a file, or none if nothing of it could be archived, or `check` gave it up.
    pub fn extraction(
        &self,
        file: &StoredFile,
    ) -> Result<Option<Result<Extraction, ReportError>>, Error> {
        let Some(hash) = &file.sha256 else { return Ok(None) };
        // The index must not hide a loss, which would then show only when it is rebuilt.
        if self.holds(file) {
            if let Some(known) = self.index.get(file)? {
                return Ok(Some(known));
            }
        } else if self.has_given_up(file) {
            return Ok(None);
        }
        let read = |content: &mut dyn Read| {
            extract(&file.name, content.chain(Ending(file.problem.as_deref())))
        };
        let mut extraction = self.files.read(hash, read)?;
        self.index.insert(file, &mut extraction)?;
        Ok(Some(extraction))
    }
}

/// Ends an archived file as its source ended: cleanly, or with the error that cut it short.
struct Ending<'a>(Option<&'a str>);

impl Read for Ending<'_> {
    fn read(&mut self, _: &mut [u8]) -> std::io::Result<usize> {
        self.0.map_or(Ok(0), |problem| Err(std::io::Error::other(problem)))
    }
}

pub fn is_store(folder: &Path) -> bool {
    folder.join(MANIFEST).is_file() && folder.join(LOCK).is_file()
}

/// sled fails at once if another process has it open, so processes queue on a lock of our own.
fn lock(root: &Path, patience: Option<Duration>) -> Result<File, Error> {
    let clock = Instant::now();
    let patience = patience.unwrap_or(Duration::MAX);
    let wait_on = || clock.elapsed() < patience;
    files::lock(&root.join(LOCK), wait_on)?.ok_or_else(|| Error::Busy(root.to_owned(), patience))
}

fn damaged(path: &Path, cause: impl ToString) -> Error {
    Error::Damaged { path: path.to_owned(), cause: cause.to_string() }
}
