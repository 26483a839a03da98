//! The errors that stop a harvest: the copying of a project's CI logs and reports to a local store.

use std::path::PathBuf;

use super::service::RequestError;
use crate::common::files::FileError;
use crate::store;

/// An error that stops the copying of CI jobs into the local store, or the extraction of test
/// results from one file.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A file or folder could not be read or written.
    #[error(transparent)]
    File(#[from] FileError),
    /// The store could not be opened, read or written.
    #[error(transparent)]
    Store(#[from] store::Error),
    /// What the user named to harvest from is neither an existing folder nor a project on a CI
    /// service.
    #[error(
        "there is no folder {}; name one, or a project as github:owner/repo, travis:owner/repo, gitlab:group/project or jenkins:URL",
        .0.display()
    )]
    NoSource(PathBuf),
    /// The path to harvest from is a file, where a folder is needed.
    #[error("{} is not a folder; name the folder that holds a project's logs", .0.display())]
    NotAFolder(PathBuf),
    /// The folder to harvest from holds no jobs: no file's path fits a known layout, such as
    /// `BUILD/VARIANT/files`.
    #[error(
        "{} holds no jobs; lay it out as BUILD/VARIANT/files, or name its logs BUILD_SHA_JOB.log or SHA-BUILD.JOB.log",
        .0.display()
    )]
    NoJobs(PathBuf),
    /// The source folder holds the logs of more than one project.
    #[error("{} holds several projects, such as {one} and {other}; name one project's folder", path.display())]
    SeveralProjects { path: PathBuf, one: String, other: String },
    /// A test report is damaged, or a file that the user named is not a report.
    #[error("{file}: {cause}")]
    Report { file: String, cause: failfirst_extractors::ReportError },
    /// The project's address, an option or an access token is malformed, or they do not fit
    /// together.
    #[error("{0}")]
    Usage(String),
    /// The store holds a project of the same name that was harvested from a different server.
    #[error(
        "the store holds \"{project}\" from another server, {server}; choose another store or, if the project has moved, pass --project \"{project}\""
    )]
    OtherServer { project: String, server: String },
    /// The HTTP client or the async runtime could not be created.
    #[error("cannot set up the network: {0}")]
    Setup(String),
    /// A request failed, and the harvest cannot continue without it.
    #[error(transparent)]
    Service(#[from] RequestError),
    /// The service lists no builds for the project.
    #[error("{0} has no builds; it may use another CI service, or its history may have expired")]
    NoBuilds(String),
    /// The build filters reject every build of the project.
    #[error("no build of {0} matches the filters; widen them")]
    NoMatchingBuilds(String),
    /// The harvest gave up: too many downloads failed in a row, or some failed and no log or report
    /// has ever been stored.
    #[error(
        "the downloads keep failing, for example {0}. What was fetched is kept, and the next harvest resumes from there"
    )]
    GaveUp(RequestError),
}
