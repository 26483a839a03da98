//! Where things lie in a corpus.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use serde::{Deserialize, Serialize};

use super::CatalogEntry;
use crate::files::{AtPath, FileError, lock_patiently, remove_abandoned, write_whole};
use crate::progress::Progress;
use crate::workflow::absolute;

/// It also shows that the folder is a corpus.
const LOCK: &str = ".failfirst-corpus";
const CATALOG: &str = "catalog.parquet";
const PARTITIONS: &str = "results";
const PROJECTS: &str = "projects";
const LIMITS: &str = "limits";

/// These are in a project's own folder.
pub(super) const STORE: &str = "store";
pub(super) const AUDIT: &str = "audit.json";
pub(super) const CONTENTS: &str = "contents.json";
const PROBLEM: &str = "problem.txt";
const ORIGIN: &str = "folder.txt";

/// Readers of Hive's partitions undo these escapes.
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');
const KEY: &str = "project=";
const LONGEST_FILE_NAME: usize = 255;

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Folder(PathBuf);

fn escaped(name: &str) -> String {
    utf8_percent_encode(name, ESCAPED).to_string()
}

/// Below the corpus.
pub(super) fn partition_name(project: &str) -> String {
    format!("{PARTITIONS}/{KEY}{}/results.parquet", escaped(project))
}

impl Folder {
    pub(super) fn at(path: &Path) -> Result<Self, FileError> {
        absolute(path).map(Self)
    }

    pub(super) fn check_name(name: &str) -> Result<(), String> {
        match KEY.len() + escaped(name).len() {
            ..=LONGEST_FILE_NAME => Ok(()),
            _ => Err(format!("\"{name}\" is too long to name a folder; mine it alone")),
        }
    }

    /// Waits for any other mining of the corpus. What is not a corpus is never replaced.
    pub(super) fn claim(&self, progress: &dyn Progress) -> Result<File, FileError> {
        let ours = [CATALOG, PARTITIONS, PROJECTS, LIMITS].map(|name| self.0.join(name));
        if let Some(path) = ours.iter().find(|path| path.exists()).filter(|_| !self.is_claimed()) {
            let cause = "it is no part of a corpus; move it, or choose another --out";
            return Err(io::Error::other(cause)).at("replace", path);
        }
        fs::create_dir_all(&self.0).at("create", &self.0)?;
        let tell = || progress.note(&format!("waiting for another mining in {}", self.0.display()));
        let lock = lock_patiently(&self.0.join(LOCK), tell)?;
        remove_abandoned(&self.0);
        Ok(lock)
    }

    pub(super) fn is_claimed(&self) -> bool {
        self.0.join(LOCK).is_file()
    }

    pub(super) fn root(&self) -> &Path {
        &self.0
    }

    pub(super) fn catalog(&self) -> PathBuf {
        self.0.join(CATALOG)
    }

    pub(super) fn limits(&self) -> PathBuf {
        self.0.join(LIMITS)
    }

    pub(super) fn project(&self, name: &str) -> PathBuf {
        self.0.join(PROJECTS).join(escaped(name))
    }

    /// Ties a name to its folder of logs. Another of that name would mix its builds into the store.
    pub(super) fn reserve(&self, name: &str, logs: &Path) -> Result<(), FileError> {
        // A folder that is missing is its task's problem.
        let Ok(logs) = logs.canonicalize() else { return Ok(()) };
        let (path, logs) = (&self.project(name).join(ORIGIN), logs.to_string_lossy());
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

    /// Every project's, by name.
    pub(super) fn entries(&self) -> Result<Vec<CatalogEntry>, FileError> {
        let (projects, mut entries) = (&self.0.join(PROJECTS), Vec::new());
        for found in fs::read_dir(projects).at("read", projects)? {
            let folder = found.at("read", projects)?.path();
            if !folder.is_dir() {
                continue;
            }
            let read = |name: &str| {
                unless_absent(fs::read_to_string(folder.join(name))).at("read", &folder.join(name))
            };
            let name = folder.file_name().unwrap_or_default().to_string_lossy();
            let project = percent_decode_str(&name).decode_utf8_lossy().into_owned();
            let is_there = self.0.join(partition_name(&project)).is_file();
            let contents = read(CONTENTS)?.and_then(|text| serde_json::from_str(&text).ok());
            let contents = contents.filter(|_| is_there);
            let unfinished =
                || "it was interrupted, or its files are gone; mine it again".to_owned();
            let problem = read(PROBLEM)?.map(|text| text.trim_end().to_owned());
            let problem = problem.or_else(|| contents.is_none().then(unfinished));
            entries.push(CatalogEntry { project, problem, contents });
        }
        entries.sort_by(|one, other| one.project.cmp(&other.project));
        Ok(entries)
    }
}

pub(super) fn unless_absent<T>(outcome: io::Result<T>) -> io::Result<Option<T>> {
    match outcome {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}
