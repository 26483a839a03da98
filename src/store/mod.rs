//! One project's harvested history on disk. `docs/store.md` describes the format.
//!
//! The truth is the archive: immutable files, named by their content. The index only saves reading
//! them again, and is rebuilt whenever it is missing or damaged.

mod archive;
mod index;
mod record;
mod run;

use std::collections::{BTreeMap, HashSet};
use std::fs::{self, File};
use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use failfirst_extractors::{Extraction, ReportError, extract};
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use archive::Archive;
use index::Index;
pub use record::{BuildRecord, JobKey, JobRecord, NoLog, ServiceStatus, StoredFile};
pub use run::{RunRecord, Stray};

use crate::files::{AtPath, FileError, write_whole};

pub const DEFAULT_FOLDER: &str = ".failfirst";
const MANIFEST: &str = "store.json";
const LOCK: &str = "lock";
const FORMAT: u32 = 1;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    File(#[from] FileError),
    #[error("there is no store in {}; fill one with `failfirst harvest`, or name one with --store", .0.display())]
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
    #[error("{} is damaged or missing: {cause}; restore it, or delete it and harvest again", path.display())]
    Damaged { path: PathBuf, cause: String },
}

/// The contents of `store.json`.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Manifest {
    pub format: u32,
    #[serde(default)]
    pub project: String,
}

/// An open store. Other processes wait until it is dropped.
pub struct Store {
    root: PathBuf,
    project: String,
    files: Archive,
    jobs: Archive,
    runs: Archive,
    index: Index,
    // Last, so that it is released after the index has closed.
    _lock: File,
}

impl Store {
    pub fn open(root: &Path) -> Result<Self, Error> {
        if !root.join(MANIFEST).is_file() {
            return Err(Error::Missing(root.to_owned()));
        }
        Self::locked(root, lock(root)?)
    }

    /// Opens the store of `project`, creating it if need be.
    pub fn open_for(root: &Path, project: &str) -> Result<Self, Error> {
        fs::create_dir_all(root).at("create", root)?;
        let manifest = root.join(MANIFEST);
        let is_foreign = |entry: fs::DirEntry| {
            let name = entry.file_name();
            name != LOCK && !name.as_encoded_bytes().starts_with(b".")
        };
        // The manifest is written first, so it is looked for last: another process may be at work.
        if fs::read_dir(root).at("read", root)?.flatten().any(is_foreign) && !manifest.exists() {
            return Err(Error::Occupied(root.to_owned()));
        }
        let lock = lock(root)?;
        if !manifest.exists() {
            let contents = Manifest { format: FORMAT, project: project.to_owned() };
            write_whole(&manifest, |file| {
                serde_json::to_writer_pretty(&mut *file, &contents)?;
                writeln!(file)
            })?;
        }
        let store = Self::locked(root, lock)?;
        // The services take a project's name in any letter case.
        if !store.project.eq_ignore_ascii_case(project) {
            let (path, offered) = (root.to_owned(), project.to_owned());
            return Err(Error::OtherProject { path, held: store.project, offered });
        }
        [&store.files, &store.jobs, &store.runs].into_iter().for_each(Archive::remove_drafts);
        Ok(store)
    }

    fn locked(root: &Path, lock: File) -> Result<Self, Error> {
        let path = root.join(MANIFEST);
        let parsed = serde_json::from_slice(&fs::read(&path).at("read", &path)?);
        let Manifest { format, project } = parsed.map_err(|cause| damaged(&path, cause))?;
        if format > FORMAT {
            return Err(Error::Newer { path: root.to_owned(), found: format });
        }
        Ok(Self {
            root: root.to_owned(),
            project,
            files: Archive::new(root.join("files")),
            jobs: Archive::new(root.join("jobs")),
            runs: Archive::new(root.join("runs")),
            index: Index::new(root.join("index")),
            _lock: lock,
        })
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn project(&self) -> &str {
        &self.project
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

    /// Archives a job as the revision after `stored`, unless it adds nothing, and gives the job as
    /// it now stands. Its files must be archived first, so that no record ever lacks them.
    pub fn update_job(
        &self,
        mut record: JobRecord,
        stored: Option<&JobRecord>,
    ) -> Result<JobRecord, Error> {
        // A file may come twice, as a log that lies there both packed and unpacked. A whole copy
        // sorts first, and is kept.
        record.files.sort_by_cached_key(|file| (file.name.clone(), file.problem.is_some()));
        record.files.dedup_by(|later, kept| later.name == kept.name);
        if let Some(stored) = stored {
            record = record.on_top_of(stored);
            if record == *stored {
                return Ok(record);
            }
            record.revision = record.revision.saturating_add(1);
        }
        self.jobs.add_record(&record)?;
        Ok(record)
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

    /// Whether a file is still in the archive. The remedy for a damaged one is to delete it.
    pub fn holds(&self, file: &StoredFile) -> bool {
        file.sha256.as_ref().is_none_or(|hash| self.files.path(hash).exists())
    }

    /// The time that a harvest left under this name. Losing it costs only a longer listing.
    pub fn cursor(&self, name: &str) -> Result<Option<Timestamp>, Error> {
        Ok(self.index.cursor(name)?)
    }

    pub fn set_cursor(&self, name: &str, time: Timestamp) -> Result<(), Error> {
        Ok(self.index.set_cursor(name, time)?)
    }

    /// The latest revision of each job, sorted by build and id.
    pub fn jobs(&self) -> Result<Vec<JobRecord>, Error> {
        let mut records: Vec<JobRecord> = self.jobs.records()?;
        records.sort_by_key(|record| record.revision);
        let latest: BTreeMap<_, _> =
            records.into_iter().map(|record| (record.key(), record)).collect();

        // Travis's metadata lists a job without its build's number, which only a log's name gives.
        let with_files = latest.values().filter(|record| !record.files.is_empty());
        let logged: HashSet<_> =
            with_files.filter_map(|r| Some((r.id.clone(), r.build.commit.clone()?))).collect();
        let superseded = |record: &JobRecord| {
            let commit = record
                .build
                .commit
                .clone()
                .filter(|_| record.files.is_empty() && record.no_log.is_none());
            commit.is_some_and(|commit| logged.contains(&(record.id.clone(), commit)))
        };
        Ok(latest.into_values().filter(|record| !superseded(record)).collect())
    }

    /// What the extractors make of a file, or none if nothing of it could be archived.
    pub fn extraction(
        &self,
        file: &StoredFile,
    ) -> Result<Option<Result<Extraction, ReportError>>, Error> {
        let Some(hash) = &file.sha256 else { return Ok(None) };
        if let Some(known) = self.index.get(file)? {
            return Ok(Some(known));
        }
        let read = |content: &mut dyn Read| {
            extract(&file.name, content.chain(Ending(file.problem.as_deref())))
        };
        let extraction = self.files.read(hash, read)?;
        self.index.insert(file, &extraction)?;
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
fn lock(root: &Path) -> Result<File, FileError> {
    let path = root.join(LOCK);
    let file = File::options().create(true).append(true).open(&path).at("lock", &path)?;
    file.lock().at("lock", &path)?;
    Ok(file)
}

fn damaged(path: &Path, cause: impl ToString) -> Error {
    Error::Damaged { path: path.to_owned(), cause: cause.to_string() }
}
