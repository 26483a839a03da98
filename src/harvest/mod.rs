//! Fills the store from a source of jobs.

mod folder;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::{fmt, io};

use rayon::prelude::*;
use schemars::JsonSchema;
use serde::Serialize;

pub use folder::{Folder, may_hold_results};

use crate::files::{FileError, Member, unpack, without_compression_suffix};
use crate::progress::Progress;
use crate::store::{self, JobRecord, Store, StoredFile};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    File(#[from] FileError),
    #[error(transparent)]
    Store(#[from] store::Error),
    #[error("{} is not a folder; name the folder that holds a project's logs", .0.display())]
    NotAFolder(PathBuf),
    #[error(
        "{} holds no jobs; lay it out as BUILD/VARIANT/files, or name its logs BUILD_SHA_JOB.log or SHA-BUILD.JOB.log",
        .0.display()
    )]
    NoJobs(PathBuf),
    #[error("{} holds several projects, such as {one} and {other}; name one project's folder", path.display())]
    SeveralProjects { path: PathBuf, one: String, other: String },
}

/// A line of `harvest --json`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Harvested {
    pub project: String,
    pub new_jobs: usize,
    pub updated_jobs: usize,
    pub unchanged_jobs: usize,
    /// Files of new or updated jobs that cannot be read in full.
    pub damaged_files: Vec<FileProblem>,
    /// Files that belong to no job.
    pub stray_files: Vec<FileProblem>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct FileProblem {
    pub file: String,
    pub problem: String,
}

impl fmt::Display for FileProblem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.file, self.problem)
    }
}

/// A job that a source offers.
struct Found {
    /// Without its files.
    record: JobRecord,
    /// Each file's name in the source, and where it is.
    files: Vec<(String, PathBuf)>,
}

#[derive(PartialEq)]
enum Change {
    New,
    Updated,
    Unchanged,
}

/// Archives each job of the folder that the store lacks, or has an older state of.
pub fn harvest(folder: Folder, store: &Store, progress: &dyn Progress) -> Result<Harvested, Error> {
    let known: HashMap<_, _> =
        store.jobs()?.into_iter().map(|record| (record.key(), record)).collect();
    progress.begin("Harvesting", folder.jobs.len());
    let take = |found: Found| {
        let earlier = known.get(&found.record.key());
        take_job(found, earlier, store).inspect(|_| progress.step())
    };
    let taken: Vec<_> = folder.jobs.into_par_iter().map(take).collect::<Result<_, _>>()?;
    let count = |wanted: Change| taken.iter().filter(|(change, _)| *change == wanted).count();
    Ok(Harvested {
        project: store.project().to_owned(),
        new_jobs: count(Change::New),
        updated_jobs: count(Change::Updated),
        unchanged_jobs: count(Change::Unchanged),
        damaged_files: taken.into_iter().flat_map(|(_, problems)| problems).collect(),
        stray_files: folder.strays,
    })
}

fn take_job(
    found: Found,
    earlier: Option<&JobRecord>,
    store: &Store,
) -> Result<(Change, Vec<FileProblem>), store::Error> {
    let Found { mut record, files } = found;
    for (name, path) in files {
        record.files.extend(take_file(&name, &path, store)?);
    }
    // A log may lie there both packed and unpacked. A whole copy sorts first, and is kept.
    record.files.sort_by_cached_key(|file| (file.name.clone(), file.problem.is_some()));
    record.files.dedup_by(|later, kept| later.name == kept.name);

    if let Some(earlier) = earlier {
        record = record.on_top_of(earlier);
        if record == *earlier {
            return Ok((Change::Unchanged, Vec::new()));
        }
        record.revision = record.revision.saturating_add(1);
    }
    store.add_job(&record)?;

    let mut problems = Vec::new();
    for file in &record.files {
        let refusal =
            store.extraction(file)?.and_then(Result::err).filter(|refusal| refusal.is_damage());
        let problem = file.problem.clone().or(refusal.map(|refusal| refusal.to_string()));
        problems.extend(problem.map(|problem| FileProblem { file: file.name.clone(), problem }));
    }
    Ok((if earlier.is_some() { Change::Updated } else { Change::New }, problems))
}

/// Only a failure of the store is an error. What is wrong with the file is noted in its entry.
fn take_file(name: &str, path: &Path, store: &Store) -> Result<Vec<StoredFile>, store::Error> {
    let unreadable = |name: String, cause: io::Error| StoredFile {
        name,
        sha256: None,
        problem: Some(cause.to_string()),
    };
    let mut stored = Vec::new();
    let opened = unpack(path, |Member { inner, content }| {
        let name = match inner {
            Some(inner) if !may_hold_results(inner) => return,
            Some(inner) => format!("{name}/{}", without_compression_suffix(inner)),
            None => without_compression_suffix(name).to_owned(),
        };
        stored.push(match content {
            Ok(content) => store.add_file(name, content),
            Err(cause) => Ok(unreadable(name, cause)),
        });
    });
    stored.extend(
        opened
            .err()
            .map(|cause| Ok(unreadable(without_compression_suffix(name).to_owned(), cause))),
    );
    stored.into_iter().collect()
}
