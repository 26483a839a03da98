//! Fills the store from a source of jobs: a folder or a CI service.

pub mod extract;
mod folder;
pub mod service;

use std::fmt;
use std::path::{Path, PathBuf};

use failfirst_engine::progress::Progress;
use schemars::JsonSchema;
use serde::Serialize;

pub use folder::{may_hold_results, number_in_name, visible_entries};
use service::{Network, Remote, Wanted};

use crate::common::files::FileError;
use crate::common::secrets::{mask_in_place, mask_path};
use crate::store::{self, Store};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    File(#[from] FileError),
    #[error(transparent)]
    Store(#[from] store::Error),
    #[error(
        "there is no folder {}; name one, or a project as github:owner/repo, travis:owner/repo, gitlab:group/project or jenkins:URL",
        .0.display()
    )]
    NoSource(PathBuf),
    #[error("{} is not a folder; name the folder that holds a project's logs", .0.display())]
    NotAFolder(PathBuf),
    #[error(
        "{} holds no jobs; lay it out as BUILD/VARIANT/files, or name its logs BUILD_SHA_JOB.log or SHA-BUILD.JOB.log",
        .0.display()
    )]
    NoJobs(PathBuf),
    #[error("{} holds several projects, such as {one} and {other}; name one project's folder", path.display())]
    SeveralProjects { path: PathBuf, one: String, other: String },
    #[error("{file}: {cause}")]
    Report { file: String, cause: failfirst_extractors::ReportError },
    #[error("{0}")]
    Usage(String),
    #[error(
        "the store holds \"{project}\" from another server, {server}; choose another store or, if the project has moved, pass --project \"{project}\""
    )]
    OtherServer { project: String, server: String },
    #[error("cannot set up the network: {0}")]
    Setup(String),
    #[error(transparent)]
    Service(#[from] service::Failure),
    #[error("{0} has no builds; it may use another CI service, or its history may have expired")]
    NoBuilds(String),
    #[error("no build of {0} fits the filters; widen them")]
    NoneWanted(String),
    #[error(
        "the downloads keep failing, as with {0}. What was fetched is kept, and the next harvest goes on from there"
    )]
    GaveUp(service::Failure),
}

/// Where jobs come from.
pub enum Source {
    Folder(PathBuf),
    Service(Box<(Remote, Wanted, Network)>),
}

impl Source {
    /// Where git can fetch the project, if that is known.
    pub fn clone_url(&self) -> Option<String> {
        match self {
            Self::Folder(_) => None,
            Self::Service(service) => service.0.clone_url(),
        }
    }

    /// Fills the store in `store`. `project` overrides the name that the source gives.
    pub fn harvest(
        &self,
        store: &Path,
        project: Option<&str>,
        progress: &dyn Progress,
    ) -> Result<(Store, Harvested), Error> {
        let (store, mut harvested) = match self {
            Self::Folder(root) => {
                let folder = folder::Folder::scan(root)?;
                let store = Store::open_for(store, project.unwrap_or(&folder.project))?;
                let harvested = folder.harvest(&store, progress)?;
                (store, harvested)
            }
            Self::Service(service) => {
                let (remote, wanted, network) = &**service;
                service::harvest(remote, wanted, network, (store, project), progress)?
            }
        };
        harvested.mask();
        Ok((store, harvested))
    }
}

/// What one harvest did.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Harvested {
    pub project: String,
    pub new_jobs: usize,
    pub updated_jobs: usize,
    /// Of those that the source listed.
    pub unchanged_jobs: usize,
    /// They are left for the next harvest.
    pub running_jobs: usize,
    /// The next harvest tries each again.
    pub unfetched: Vec<Unfetched>,
    /// Sent to the service, redirects and retries included.
    pub requests: usize,
    /// A folder's files of new or updated jobs that cannot be read in full.
    pub damaged_files: Vec<FileProblem>,
    /// A folder's files that belong to no job.
    pub stray_files: Vec<FileProblem>,
}

impl Harvested {
    fn mask(&mut self) {
        mask_in_place(&mut self.project);
        for Unfetched { what, problem } in &mut self.unfetched {
            mask_in_place(what);
            mask_in_place(problem);
        }
        for FileProblem { file, problem } in
            self.damaged_files.iter_mut().chain(&mut self.stray_files)
        {
            mask_path(file);
            mask_in_place(problem);
        }
    }
}

/// A job's log, or a run's jobs or reports, that the service failed to give.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
pub struct Unfetched {
    pub what: String,
    pub problem: String,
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
