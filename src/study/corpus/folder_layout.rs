//! The layout of a corpus on disk: a folder to publish, and a separate one for its raw logs.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use failfirst_engine::progress::Progress;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode, utf8_percent_encode};
use serde::{Deserialize, Serialize};

use super::CatalogEntry;
use crate::common::files::{
    self, AtPath, FileError, OwnedOutputs, absolute, lock_blocking, remove_temporary_files_beside,
    remove_temporary_files_in, write_atomically,
};
use crate::error::Error;
use crate::store::Store;
use crate::study::mine::choose_store_path;

/// The corpus's lock file, which also marks the folder as a corpus.
const LOCK: &str = ".failfirst-corpus";
pub(super) const CATALOG: &str = "catalog.parquet";
const PARTITIONS: &str = "results";
const PROJECTS: &str = "projects";
/// The name of the folder through which workers share the state of their API tokens' rate limits.
const LIMITS: &str = "limits";

/// The file that says which of a project's jobs were used, and why the others were not. It is in
/// the project's folder below `projects/`.
const AUDIT: &str = "audit.json";
/// The table of a project's jobs, beside its audit.
pub(super) const JOBS: &str = "jobs.parquet";
/// The file that summarizes a project's Parquet results, in its folder below `projects/`.
pub(super) const CONTENTS: &str = "contents.json";
/// The error from a project's last mining, in its folder below `projects/`.
const PROBLEM: &str = "problem.txt";
/// The name of a project's store of raw logs, inside the project's unpublished folder.
const STORE: &str = "store";
/// The file, inside a project's unpublished folder, that records which folder of logs the project
/// was mined from.
const ORIGIN: &str = "folder.txt";

/// The characters that are percent-encoded in a project's folder name. Readers of Hive partitions
/// decode them.
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');
const PARTITION_PREFIX: &str = "project=";
const LONGEST_FILE_NAME: usize = 255;

/// The two folders of a corpus of mined projects, one to publish and one for raw logs, as absolute
/// paths.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct CorpusFolder {
    /// The folder that can be published.
    pub(super) root: PathBuf,
    /// The folder that must not be published. It holds the stores, local paths and the tokens' rate
    /// limits.
    raw: PathBuf,
}

fn escaped(name: &str) -> String {
    utf8_percent_encode(name, ESCAPED).to_string()
}

/// Returns the path of a project's Parquet file of test results, relative to the corpus.
pub(super) fn partition_name(project: &str) -> String {
    format!("{PARTITIONS}/{PARTITION_PREFIX}{}/results.parquet", escaped(project))
}

/// Returns the path, relative to the corpus, of the `audit.json` that says which of a project's
/// jobs were used.
pub(super) fn audit_name(project: &str) -> String {
    format!("{PROJECTS}/{}/{AUDIT}", escaped(project))
}

/// Returns the path of a project's table of jobs, relative to the corpus.
pub(super) fn jobs_name(project: &str) -> String {
    format!("{PROJECTS}/{}/{JOBS}", escaped(project))
}

impl CorpusFolder {
    /// Locates the corpus in `out`. Its unpublished folder of raw logs is `stores`, or by default
    /// beside `out`.
    pub(super) fn at(out: &Path, stores: Option<&Path>) -> Result<Self, Error> {
        Ok(Self { root: absolute(out)?, raw: absolute(&choose_store_path::choose(out, stores)?)? })
    }

    /// Checks that a project's name, once escaped, is short enough for a folder's.
    pub(super) fn check_name(name: &str) -> Result<(), String> {
        match PARTITION_PREFIX.len() + escaped(name).len() {
            ..=LONGEST_FILE_NAME => Ok(()),
            _ => Err(format!("\"{name}\" is too long to name a folder; mine it alone")),
        }
    }

    /// Creates the corpus's folders and locks them, waiting for any other mining of it. Fails if
    /// that would replace files that are not part of a corpus.
    pub(super) fn lock(&self, progress: &dyn Progress) -> Result<File, Error> {
        let ours = [CATALOG, PARTITIONS, PROJECTS].map(|name| self.root.join(name));
        let is_corpus = self.root.join(LOCK).is_file();
        if let Some(path) = ours.iter().find(|path| path.exists()).filter(|_| !is_corpus) {
            let cause = "it is not part of a corpus; move it, or choose another --out";
            Err(io::Error::other(cause)).at("replace", path)?;
        }
        fs::create_dir_all(&self.root).at("create", &self.root)?;
        let announce = || {
            progress
                .note(&format!("waiting for another `failfirst mine` in {}", self.root.display()))
        };
        let lock = lock_blocking(&self.root.join(LOCK), announce)?;
        remove_temporary_files_in(&self.root);
        files::create_ignored_folder(&self.raw)?;
        fs::create_dir_all(self.raw.join(PROJECTS)).at("create", &self.raw)?;
        if is_corpus {
            self.move_raw_files(progress)?;
        }
        self.catalog().adopt()?;
        self.catalog().check()?;
        Ok(lock)
    }

    /// Upgrades a corpus of the older layout, which kept raw logs in the published folder and had
    /// no record of which files failfirst wrote. Its stores and other private files are moved to
    /// the unpublished folder.
    fn move_raw_files(&self, progress: &dyn Progress) -> Result<(), Error> {
        let mut has_moved = false;
        for name in self.project_names()? {
            let own = self.project(&name);
            remove_temporary_files_beside(&own.join(STORE));
            files::relocate(&own.join(ORIGIN), &self.raw_project(&name).join(ORIGIN))?;
            if own.join(STORE).is_dir() {
                files::relocate(&self.root.join(LIMITS), &self.limits())?;
                self.outputs(&name).adopt()?;
                Store::relocate(&own.join(STORE), &self.store(&name))?;
                has_moved = true;
            }
        }
        if has_moved {
            let raw = self.raw.display();
            progress.note(&format!("moved the stores to {raw}, since they hold raw logs"));
        }
        Ok(())
    }

    /// Checks that this cluster worker can see the corpus's folders, which the `mine` command has
    /// created, perhaps on another machine.
    pub(super) fn check_shared(&self) -> Result<(), Error> {
        for (folder, marker) in [(&self.root, LOCK), (&self.raw, PROJECTS)] {
            if !folder.join(marker).exists() {
                return Err(Error::FolderNotShared(folder.clone()));
            }
        }
        Ok(())
    }

    /// Returns the catalog as an output that is replaced only if failfirst wrote it.
    pub(super) fn catalog(&self) -> OwnedOutputs {
        OwnedOutputs::with_ledger(&self.root, &[CATALOG], &self.root)
    }

    /// Returns a project's audit, jobs and results, as outputs that are replaced only if failfirst
    /// wrote them.
    pub(super) fn outputs(&self, name: &str) -> OwnedOutputs {
        let files = [audit_name(name), jobs_name(name), partition_name(name)];
        OwnedOutputs::with_ledger(
            &self.root,
            &files.each_ref().map(String::as_str),
            &self.project(name),
        )
    }

    /// Returns the folder in which workers share their rate limits.
    pub(super) fn limits(&self) -> PathBuf {
        self.raw.join(LIMITS)
    }

    pub(super) fn store(&self, name: &str) -> PathBuf {
        self.raw_project(name).join(STORE)
    }

    fn raw_project(&self, name: &str) -> PathBuf {
        self.raw.join(PROJECTS).join(escaped(name))
    }

    /// Returns the published folder that holds a project's `audit.json`.
    pub(super) fn project(&self, name: &str) -> PathBuf {
        self.root.join(PROJECTS).join(escaped(name))
    }

    /// Reserves a project's name for its folder of logs. Another folder of the same name is
    /// refused, since its builds would be mixed into the same store.
    pub(super) fn reserve(&self, name: &str, logs: &Path) -> Result<(), FileError> {
        // If the folder is missing, the project's task reports that.
        let Ok(logs) = logs.canonicalize() else { return Ok(()) };
        let path = &self.raw_project(name).join(ORIGIN);
        let logs = logs.to_string_lossy();
        match read_if_present(path)? {
            None => write_atomically(path, |file| file.write_all(logs.as_bytes())),
            Some(earlier) if earlier == logs => Ok(()),
            Some(earlier) => Err(io::Error::other(format!(
                "the corpus already has a \"{name}\", mined from {earlier}; rename this folder or, if it is the same project moved, delete {}",
                path.display()
            )))
            .at("mine", Path::new(&*logs)),
        }
    }

    /// Saves the error from a project's last mining, or clears it. The `mine` command calls this,
    /// and not the worker that mined the project, since that worker may have died.
    pub(super) fn save_problem(&self, name: &str, problem: Option<&str>) -> Result<(), FileError> {
        let path = &self.project(name).join(PROBLEM);
        match problem {
            Some(problem) => write_atomically(path, |file| writeln!(file, "{problem}")),
            None => none_if_missing(fs::remove_file(path)).map(drop).at("remove", path),
        }
    }

    fn project_names(&self) -> Result<Vec<String>, FileError> {
        let projects = &self.root.join(PROJECTS);
        let entries = none_if_missing(fs::read_dir(projects)).at("read", projects)?;
        let mut names = Vec::new();
        for entry in entries.into_iter().flatten() {
            let entry = entry.at("read", projects)?;
            if entry.path().is_dir() {
                let escaped = entry.file_name();
                names.push(percent_decode(escaped.as_encoded_bytes()).decode_utf8_lossy().into());
            }
        }
        names.sort();
        Ok(names)
    }

    /// Reads every project's catalog entry from disk, sorted by name.
    pub(super) fn entries(&self) -> Result<Vec<CatalogEntry>, FileError> {
        let mut entries = Vec::new();
        for project in self.project_names()? {
            let folder = self.project(&project);
            let has_partition = self.root.join(partition_name(&project)).is_file();
            let json = read_if_present(&folder.join(CONTENTS))?.filter(|_| has_partition);
            let contents = json.and_then(|json| serde_json::from_slice(json.as_bytes()).ok());
            let unfinished = "it was interrupted, or its files are gone; mine it again";
            let saved = read_if_present(&folder.join(PROBLEM))?;
            let problem = saved.map(|text| text.trim_end().to_owned());
            let problem = problem.or_else(|| contents.is_none().then(|| unfinished.to_owned()));
            entries.push(CatalogEntry { project, problem, contents });
        }
        Ok(entries)
    }
}

fn read_if_present(path: &Path) -> Result<Option<String>, FileError> {
    none_if_missing(fs::read_to_string(path)).at("read", path)
}

/// Turns a "not found" error into `None`.
pub(super) fn none_if_missing<T>(outcome: io::Result<T>) -> io::Result<Option<T>> {
    match outcome {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}
