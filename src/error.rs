//! Why a command failed, and what to do about it.

use std::path::PathBuf;

use failfirst_engine::replay;

use crate::common::config;
use crate::common::files::FileError;
use crate::{assemble, dataset, store};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    File(#[from] FileError),
    #[error(transparent)]
    Config(#[from] config::Error),
    #[error(transparent)]
    Store(#[from] store::Error),
    #[error(transparent)]
    Harvest(#[from] crate::harvest::Error),
    #[error(transparent)]
    Changes(#[from] crate::source::git::Error),
    #[error(transparent)]
    Coverage(#[from] crate::source::coverage::Error),
    #[error(
        "the store has no coverage from an ancestor of the build; keep some with `record --coverage`, or give --coverage"
    )]
    NoCoverage,
    #[error(
        "the change is unknown; run this in a checkout that reaches back to the coverage's commit, or give --repo and --base"
    )]
    NoChange,
    #[error("the store has no {}; give the failing job's reports", .0.as_ref().map_or("build".to_owned(), |name| format!("build \"{name}\"")))]
    NoSuchBuild(Option<String>),
    #[error("no test results were found; name the runner's reports or its log")]
    NoResults,
    #[error(
        "no commit is known to be new in the build; name the one before them with --base or, if the clone is shallow, fetch more of it"
    )]
    NoCommits,
    #[error("this source does not say where its repository is; give --clone=URL, or --repo PATH")]
    NoCloneUrl,
    #[error(transparent)]
    Assemble(#[from] assemble::Error),
    #[error(transparent)]
    Dataset(#[from] dataset::Error),
    #[error(transparent)]
    Replay(#[from] replay::Error),
    #[error("{}: {problem}", path.display())]
    Plan { path: PathBuf, problem: String },
    #[error(
        "{0} is an oracle: it needs a build's answers, so it cannot order the next one; name another policy"
    )]
    Oracle(String),
    #[error(
        "the store {} would put raw logs in the output folder {}; name one outside it, or leave --store out",
        store.display(), out.display()
    )]
    StoreInOutput { store: PathBuf, out: PathBuf },
    #[error("no CI service's variables name the build; give --build ID")]
    NoBuild,
    #[error(
        "no test results were found, so nothing was recorded; name the runner's reports or its log"
    )]
    NothingToRecord,
    #[error(
        "{0} is older than this job's run of the tests, so nothing was recorded; have the runner write it or, if it is this job's, touch it"
    )]
    StaleResults(String),
    #[error("no test that --tests lists has run; list them as the runner or its report names them")]
    NoListedTestRan,
    #[error("--tests lists no test; if that is as expected, do not start this job")]
    EmptyList,
    #[error("the budget of {budget} fits no test, not even {shortest}; {remedy}")]
    NothingFits { budget: String, shortest: String, remedy: &'static str },
    #[error("the job is in the store, but is set aside: {0}")]
    SetAside(String),
    #[error("no job has results that can be used.\n{}", .0.trim_end())]
    NoUsableJob(String),
    #[error("a worker cannot see {}; every machine must have it at that path", .0.display())]
    NotShared(PathBuf),
    #[error("a worker has another {0}; give every machine the same")]
    Unlike(String),
    #[error("cannot start {program}: {cause}")]
    Start { program: String, cause: std::io::Error },
    #[error("a task cannot be sent, since {0}")]
    Unsent(serde_json::Error),
    #[error(
        "{failed} of {all} tasks failed, and the others' runs are saved. The first was {first}"
    )]
    Tasks { failed: usize, all: usize, first: String },
}
