//! The store: the folder that keeps one project's CI jobs, whether `failfirst harvest` downloaded
//! them or `failfirst record` saved them. `docs/store.md` describes the format.
//!
//! It has three kinds of content:
//!
//! - The archive is the source of truth. Its files are immutable and named by their content, so a
//!   kill cannot corrupt them, and merging two stores is only copying.
//! - The sled index and the cache only save reading the archive again. They are rebuilt whenever
//!   they are missing or damaged.
//! - The state is the notes that `order` and `record` leave for each other. It cannot be rebuilt,
//!   but matters only to the next few jobs.

mod check;
mod code_changes;
mod content_addressed_files;
mod coverage;
mod cross_command_state;
mod derived_data_cache;
mod error;
mod extraction_encoding;
mod harvested_runs;
mod job_record;
mod location;
mod merge;
mod observed_runner_behaviour;
mod parse_cache_and_cursors;
mod prune;
mod read_write_jobs;
mod recorded_results;
mod sled_index;
mod source_evidence;
mod source_tests;

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

pub use check::{CheckOutcome, StoreFault};
pub use code_changes::{ChangeRecord, ChangeStatus};
pub use content_addressed_files::{Archive, hashes_in};
pub use coverage::{CoverageRecord, CoverageReference};
pub use cross_command_state::State;
pub use derived_data_cache::{Cache, digest};
pub use error::Error;
use error::{FORMAT, damaged};
pub use harvested_runs::{RunRecord, UnattributedArtifact};
pub use job_record::{BuildRecord, JobKey, JobRecord, NoLog, Recording, ServiceStatus, StoredFile};
pub use location::{EXTENSION, beside, find};
pub use merge::MergeOutcome;
pub use observed_runner_behaviour::{RunnerFact, RunnerRecord};
pub use prune::PruneOutcome;
pub use recorded_results::RecordedResults;
use sled_index::Index;
pub use source_evidence::EvidenceByName;
pub use source_tests::{CaseCounts, Language, SourceTest};

use crate::common::config::DEFAULT_STORE;
use crate::common::files::{self, AtPath, FileError, write_json};
use crate::common::own_source_hash::FINGERPRINT;

/// The store's folder when the user names none.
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

/// The contents of `store.json`.
#[derive(Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Manifest {
    /// The version of the store's format.
    pub format: u32,
    /// The project's name. Empty until a harvest or a recorded job names it.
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
        let manifest: Self = parsed.map_err(|cause| damaged(&path, cause))?;
        if manifest.format > FORMAT {
            return Err(Error::Newer { path: root.to_owned(), found: manifest.format });
        }
        Ok(manifest)
    }

    fn write(root: &Path, project: &str) -> Result<(), FileError> {
        write_json(&root.join(MANIFEST), &Self { format: FORMAT, project: project.to_owned() })
    }
}

/// An open store. It is locked, so other processes wait until it is dropped.
pub struct Store {
    root: PathBuf,
    project: String,
    files: Archive,
    jobs: Archive,
    runs: Archive,
    changes: Archive,
    coverage: Archive,
    runner_facts: Archive,
    /// The files that `store check` found damaged, and an empty file for each that it found
    /// missing.
    damaged: Archive,
    index: Index,
    // Last, so that it is released after the index has closed.
    _lock: File,
}

impl Store {
    /// Opens an existing store, waiting as long as another process has it open.
    pub fn open(root: &Path) -> Result<Self, Error> {
        Self::open_within(root, None)
    }

    /// Opens an existing store, waiting at most `timeout` for other processes.
    pub fn open_within(root: &Path, timeout: Option<Duration>) -> Result<Self, Error> {
        Manifest::read(root)?;
        Self::locked(root, lock(root, timeout)?)
    }

    /// Opens the store of `project`, and creates it if need be. An empty name matches any store.
    pub fn open_for(root: &Path, project: &str) -> Result<Self, Error> {
        Self::open_for_within(root, project, None)
    }

    /// Opens or creates the store of `project`, waiting at most `timeout` for other processes.
    pub fn open_for_within(
        root: &Path,
        project: &str,
        timeout: Option<Duration>,
    ) -> Result<Self, Error> {
        files::create_ignored_folder(root)?;
        let manifest = root.join(MANIFEST);
        let is_foreign = |entry: fs::DirEntry| {
            let name = entry.file_name();
            name != LOCK && !name.as_encoded_bytes().starts_with(b".")
        };
        // Another process may be creating the store. It writes the manifest first, so look for that
        // last.
        if fs::read_dir(root).at("read", root)?.flatten().any(is_foreign) && !manifest.exists() {
            return Err(Error::Occupied(root.to_owned()));
        }
        let lock = lock(root, timeout)?;
        if !manifest.exists() || !project.is_empty() && Manifest::read(root)?.project.is_empty() {
            Manifest::write(root, project)?;
        }
        let store = Self::locked(root, lock)?;
        // CI services accept a project's name in any letter case.
        if !project.is_empty() && !store.project.eq_ignore_ascii_case(project) {
            let path = root.to_owned();
            let offered = project.to_owned();
            return Err(Error::OtherProject { path, stored: store.project.clone(), offered });
        }
        // With the lock held, any temporary file is one that a killed process left.
        for archive in [FILES, JOBS, RUNS, CHANGES, COVERAGE, RUNNER_FACTS] {
            files::remove_temporary_files_in(&root.join(archive));
        }
        files::remove_temporary_files_in(&store.cache().folder);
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

    /// Returns the store's folder.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Returns the project's name, which is empty until something names it.
    pub fn project(&self) -> &str {
        &self.project
    }

    /// Returns the store's cache for this version of failfirst, and deletes those of other
    /// versions.
    pub fn cache(&self) -> Cache {
        let versions = Cache::at(self.root.join(CACHE));
        versions.retain(|name| name == *FINGERPRINT);
        versions.within(&FINGERPRINT)
    }

    /// Returns the store's `state/` folder, in which one command, such as `order`, leaves data for
    /// a later one, such as `record`. Unlike the cache, it survives an upgrade.
    pub fn state(&self) -> State {
        State(Cache::at(self.root.join(STATE)))
    }

    /// Archives a log or report. If reading it fails partway, what was read is kept.
    pub fn add_file(&self, name: String, content: impl Read) -> Result<StoredFile, Error> {
        let (sha256, failure) = self.files.add(content)?;
        Ok(StoredFile { name, sha256: Some(sha256), problem: failure.map(|why| why.to_string()) })
    }

    fn add_json(&self, name: &str, value: &impl Serialize) -> Result<StoredFile, Error> {
        let json = serde_json::to_vec(value).expect("it is plain data");
        self.add_file(name.to_owned(), json.as_slice())
    }

    /// Returns the archive of job records, for detecting which ones are new.
    pub fn job_archive(&self) -> &Archive {
        &self.jobs
    }

    /// Returns the archive of change records, for detecting which ones are new.
    pub fn change_archive(&self) -> &Archive {
        &self.changes
    }

    /// Whether a file is still in the archive. A file of which nothing could be read was never
    /// archived, and counts as present.
    pub fn has_file(&self, file: &StoredFile) -> bool {
        file.sha256.as_ref().is_none_or(|hash| self.files.path(hash).exists())
    }

    /// Whether `store check` has reported this file as damaged or missing.
    pub fn is_reported_lost(&self, file: &StoredFile) -> bool {
        file.sha256.as_ref().is_some_and(|hash| self.damaged.path(hash).exists())
    }

    /// Returns the hashes of the files that `store check` reported lost, and that no harvest or
    /// merge has restored.
    pub fn lost_files(&self) -> Result<Vec<String>, Error> {
        Ok(self.files.missing_from(&self.damaged)?)
    }
}

/// Whether a folder is a store that has been opened at least once.
pub fn is_store(folder: &Path) -> bool {
    folder.join(MANIFEST).is_file() && folder.join(LOCK).is_file()
}

/// Takes the store's lock. sled fails at once if another process has it open, so processes queue on
/// this lock instead.
fn lock(root: &Path, timeout: Option<Duration>) -> Result<File, Error> {
    let clock = Instant::now();
    let timeout = timeout.unwrap_or(Duration::MAX);
    let keep_waiting = || clock.elapsed() < timeout;
    files::lock(&root.join(LOCK), keep_waiting)?
        .ok_or_else(|| Error::Busy(root.to_owned(), timeout))
}
