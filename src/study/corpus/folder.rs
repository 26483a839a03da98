//! Where things lie in a corpus, and in the folder of its raw logs.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use failfirst_engine::progress::Progress;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode, utf8_percent_encode};
use serde::{Deserialize, Serialize};

use super::CatalogEntry;
use crate::common::files::{
    self, AtPath, FileError, Outputs, absolute, lock_patiently, remove_abandoned,
    remove_abandoned_beside, write_whole,
};
use crate::error::Error;
use crate::store::Store;
use crate::study::mine::raw_folder;

/// It also shows that the folder is a corpus.
const LOCK: &str = ".failfirst-corpus";
pub(super) const CATALOG: &str = "catalog.parquet";
const PARTITIONS: &str = "results";
const PROJECTS: &str = "projects";
const LIMITS: &str = "limits";

/// These are in a project's own folder.
const AUDIT: &str = "audit.json";
pub(super) const CONTENTS: &str = "contents.json";
const PROBLEM: &str = "problem.txt";
/// These are in its raw folder.
const STORE: &str = "store";
const ORIGIN: &str = "folder.txt";

/// Readers of Hive's partitions undo these escapes.
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');
const KEY: &str = "project=";
const LONGEST_FILE_NAME: usize = 255;

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Folder {
    /// What can be published.
    root: PathBuf,
    /// What cannot: the stores, local paths and the tokens' rate limits.
    raw: PathBuf,
}

fn escaped(name: &str) -> String {
    utf8_percent_encode(name, ESCAPED).to_string()
}

/// Below the corpus.
pub(super) fn partition_name(project: &str) -> String {
    format!("{PARTITIONS}/{KEY}{}/results.parquet", escaped(project))
}

/// Below the corpus.
pub(super) fn audit_name(project: &str) -> String {
    format!("{PROJECTS}/{}/{AUDIT}", escaped(project))
}

impl Folder {
    pub(super) fn at(out: &Path, stores: Option<&Path>) -> Result<Self, Error> {
        Ok(Self { root: absolute(out)?, raw: absolute(&raw_folder::choose(out, stores)?)? })
    }

    pub(super) fn check_name(name: &str) -> Result<(), String> {
        match KEY.len() + escaped(name).len() {
            ..=LONGEST_FILE_NAME => Ok(()),
            _ => Err(format!("\"{name}\" is too long to name a folder; mine it alone")),
        }
    }

    /// Waits for any other mining of the corpus. What is not a corpus is never replaced.
    pub(super) fn claim(&self, progress: &dyn Progress) -> Result<File, Error> {
        let ours = [CATALOG, PARTITIONS, PROJECTS].map(|name| self.root.join(name));
        let is_claimed = self.root.join(LOCK).is_file();
        if let Some(path) = ours.iter().find(|path| path.exists()).filter(|_| !is_claimed) {
            let cause = "it is no part of a corpus; move it, or choose another --out";
            Err(io::Error::other(cause)).at("replace", path)?;
        }
        fs::create_dir_all(&self.root).at("create", &self.root)?;
        let tell =
            || progress.note(&format!("waiting for another mining in {}", self.root.display()));
        let lock = lock_patiently(&self.root.join(LOCK), tell)?;
        remove_abandoned(&self.root);
        files::create_ignored_folder(&self.raw)?;
        fs::create_dir_all(self.raw.join(PROJECTS)).at("create", &self.raw)?;
        if is_claimed {
            self.move_raw_files(progress)?;
        }
        self.catalog().adopt()?;
        self.catalog().check()?;
        Ok(lock)
    }

    /// Moves out what a corpus had in it before there was a raw folder. It had no ledgers either.
    fn move_raw_files(&self, progress: &dyn Progress) -> Result<(), Error> {
        let mut has_moved = false;
        for name in self.project_names()? {
            let own = self.project(&name);
            remove_abandoned_beside(&own.join(STORE));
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

    /// Fails on a worker that does not see what the command has claimed.
    pub(super) fn check_shared(&self) -> Result<(), Error> {
        for (folder, sign) in [(&self.root, LOCK), (&self.raw, PROJECTS)] {
            if !folder.join(sign).exists() {
                return Err(Error::NotShared(folder.clone()));
            }
        }
        Ok(())
    }

    pub(super) fn root(&self) -> &Path {
        &self.root
    }

    pub(super) fn catalog(&self) -> Outputs {
        Outputs::with_ledger(&self.root, &[CATALOG], &self.root)
    }

    /// A project's audit and partition.
    pub(super) fn outputs(&self, name: &str) -> Outputs {
        let ledger_folder = self.project(name);
        Outputs::with_ledger(
            &self.root,
            &[&audit_name(name), &partition_name(name)],
            &ledger_folder,
        )
    }

    pub(super) fn limits(&self) -> PathBuf {
        self.raw.join(LIMITS)
    }

    pub(super) fn store(&self, name: &str) -> PathBuf {
        self.raw_project(name).join(STORE)
    }

    fn raw_project(&self, name: &str) -> PathBuf {
        self.raw.join(PROJECTS).join(escaped(name))
    }

    pub(super) fn project(&self, name: &str) -> PathBuf {
        self.root.join(PROJECTS).join(escaped(name))
    }

    /// Ties a name to its folder of logs. Another of that name would mix its builds into the store.
    pub(super) fn reserve(&self, name: &str, logs: &Path) -> Result<(), FileError> {
        // A folder that is missing is its task's problem.
        let Ok(logs) = logs.canonicalize() else { return Ok(()) };
        let path = &self.raw_project(name).join(ORIGIN);
        let logs = logs.to_string_lossy();
        match unless_absent(fs::read_to_string(path)).at("read", path)? {
            None => write_whole(path, |file| file.write_all(logs.as_bytes())),
            Some(earlier) if earlier == logs => Ok(()),
            Some(earlier) => Err(io::Error::other(format!(
                "\"{name}\" in the corpus is {earlier}; rename this one or, if that has moved here, delete {}",
                path.display()
            )))
            .at("mine", Path::new(&*logs)),
        }
    }

    /// Says how a project's last mining ended. Its worker may have died, so this is the driver's job.
    pub(super) fn keep_problem(&self, name: &str, problem: Option<&str>) -> Result<(), FileError> {
        let path = &self.project(name).join(PROBLEM);
        match problem {
            Some(problem) => write_whole(path, |file| writeln!(file, "{problem}")),
            None => unless_absent(fs::remove_file(path)).map(drop).at("remove", path),
        }
    }

    fn project_names(&self) -> Result<Vec<String>, FileError> {
        let projects = &self.root.join(PROJECTS);
        let mut names = Vec::new();
        for found in
            unless_absent(fs::read_dir(projects)).at("read", projects)?.into_iter().flatten()
        {
            let found = found.at("read", projects)?;
            if found.path().is_dir() {
                let escaped = found.file_name();
                names.push(
                    percent_decode(escaped.as_encoded_bytes()).decode_utf8_lossy().into_owned(),
                );
            }
        }
        names.sort();
        Ok(names)
    }

    /// Every project's, by name.
    pub(super) fn entries(&self) -> Result<Vec<CatalogEntry>, FileError> {
        let mut entries = Vec::new();
        for project in self.project_names()? {
            let folder = self.project(&project);
            let read = |name: &str| {
                unless_absent(fs::read_to_string(folder.join(name))).at("read", &folder.join(name))
            };
            let is_there = self.root.join(partition_name(&project)).is_file();
            let contents = read(CONTENTS)?.and_then(|text| serde_json::from_str(&text).ok());
            let contents = contents.filter(|_| is_there);
            let unfinished =
                || "it was interrupted, or its files are gone; mine it again".to_owned();
            let problem = read(PROBLEM)?.map(|text| text.trim_end().to_owned());
            let problem = problem.or_else(|| contents.is_none().then(unfinished));
            entries.push(CatalogEntry { project, problem, contents });
        }
        Ok(entries)
    }
}

pub(super) fn unless_absent<T>(outcome: io::Result<T>) -> io::Result<Option<T>> {
    match outcome {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}
