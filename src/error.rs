//! The error that any command can fail with. Its message gives the cause, and then the remedy.

use std::path::PathBuf;

use failfirst_engine::replay;

use crate::common::config;
use crate::common::files::FileError;
use crate::source::{coverage, git};
use crate::{assemble, dataset, harvest, store};

/// The reason that a command failed.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A file could not be read or written.
    #[error(transparent)]
    File(#[from] FileError),
    /// A TOML file, such as `failfirst.toml`, is unreadable or invalid.
    #[error(transparent)]
    Config(#[from] config::Error),
    /// The store could not be opened, read or written.
    #[error(transparent)]
    Store(#[from] store::Error),
    /// A project's jobs could not be fetched.
    #[error(transparent)]
    Harvest(#[from] harvest::Error),
    /// A build's change could not be read from git.
    #[error(transparent)]
    Git(#[from] git::Error),
    /// A coverage report could not be read or used.
    #[error(transparent)]
    Coverage(#[from] coverage::Error),
    #[error(
        "the store has no coverage from an ancestor of the build's commit; store some with `record --coverage`, or give --coverage"
    )]
    /// The command needs coverage, and none was given or recorded for an ancestor of the build.
    NoCoverage,
    #[error(
        "the build's code change is unknown; run this in a checkout whose history includes the commit where coverage was measured, or give --repo and --base"
    )]
    /// The command needs the build's code change, which is unknown.
    UnknownChange,
    /// The store lacks the build of this name or, with no name, has no build at all.
    #[error("the store has no {}; give the failing job's reports", .0.as_ref().map_or("build".to_owned(), |name| format!("build \"{name}\"")))]
    NoSuchBuild(Option<String>),
    /// The files given to `blame` hold no test results.
    #[error("no test results were found; name the runner's reports or its log")]
    NoResults,
    #[error(
        "cannot tell which commits are new in the build; name the last commit before them with --base or, if the clone is shallow, fetch more of it"
    )]
    /// `blame` cannot tell which commits are new in the build.
    NoNewCommits,
    /// `--clone` was given no URL, and the source of the CI jobs does not say where the project's
    /// repository is.
    #[error("this source does not say where its repository is; give --clone=URL, or --repo PATH")]
    NoCloneUrl,
    /// The CI jobs in the store could not be assembled into a history of test results.
    #[error(transparent)]
    Assemble(#[from] assemble::Error),
    /// A dataset could not be read or written.
    #[error(transparent)]
    Dataset(#[from] dataset::Error),
    /// Policies cannot be simulated on a history of test results with the options given.
    #[error(transparent)]
    Replay(#[from] replay::Error),
    /// The TOML file that describes an experiment (its plan) is invalid.
    #[error("{}: {problem}", path.display())]
    Plan {
        /// The plan's path.
        path: PathBuf,
        /// What is wrong with the plan.
        problem: String,
    },
    #[error(
        "{0} is an oracle: it needs a build's actual results, so it cannot order a build that has not run; name another policy"
    )]
    /// The named policy needs a build's actual results (it is an oracle), and was asked to order a
    /// build that has not run.
    OraclePolicy(String),
    #[error(
        "the store {} would put raw logs in the output folder {}; name one outside it, or leave --store out",
        store.display(), out.display()
    )]
    /// The store, which holds raw logs, would be inside `mine`'s output folder, which is meant to
    /// be published.
    StoreInOutput {
        /// The store's folder.
        store: PathBuf,
        /// The output folder.
        out: PathBuf,
    },
    /// `record` does not know the build's name.
    #[error("the build's name is not in any CI service's environment variables; give --build ID")]
    UnnamedBuild,
    #[error(
        "no test results were found, so nothing was recorded; name the runner's reports or its log"
    )]
    /// The files given to `record` hold no test results.
    NothingToRecord,
    #[error(
        "{0} is older than this job's run of the tests, so nothing was recorded; make the runner write this report or, if this job did write it, touch the file"
    )]
    /// The named report is left over from an earlier run of the tests.
    StaleResults(String),
    /// The runner ran none of the tests that `--tests` lists.
    #[error("none of the tests in --tests ran; spell their names as the runner or its report does")]
    NoListedTestRan,
    /// `--tests` lists no test, so there is nothing to give the runner.
    #[error("--tests lists no test; if that is as expected, do not start this job")]
    EmptyTestList,
    /// The `--budget` limit on what a job may run is too small for even one test.
    #[error("the budget of {budget} fits no test, not even {shortest}; {remedy}")]
    BudgetTooSmall {
        /// The budget, as the user gave it.
        budget: String,
        /// The name and cost of the cheapest test, or group of tests such as a file or class, that
        /// could run.
        shortest: String,
        /// What the user can do about it.
        remedy: &'static str,
    },
    /// `record` stored the job, but its results cannot be used in the history. Holds the reason.
    #[error("the job is in the store, but is set aside: {0}")]
    JobSetAside(String),
    /// None of a project's CI jobs has test results that can be used. Holds the reasons.
    #[error("no job has results that can be used.\n{}", .0.trim_end())]
    NoUsableJob(String),
    /// A cluster's worker cannot see this folder.
    #[error("a worker cannot see {}; every machine must have it at that path", .0.display())]
    FolderNotShared(PathBuf),
    /// A cluster's worker does not match the process that sent it a task. Holds what differs: the
    /// failfirst version, a policy's code or a history of test results.
    #[error("a worker has a different {0}; use the same one on every machine")]
    WorkerMismatch(String),
    /// The test runner could not be started.
    #[error("cannot start {program}: {cause}")]
    CannotStartRunner {
        /// The program's name or path.
        program: String,
        /// The operating system's error.
        cause: std::io::Error,
    },
    /// A task could not be serialized for a cluster.
    #[error("cannot send a task to the cluster: {0}")]
    UnserializableTask(serde_json::Error),
    #[error(
        "{failed} of {all} tasks failed; the results of the others are saved. The first failure was {first}"
    )]
    /// Some of an experiment's tasks failed on the cluster.
    TasksFailed {
        /// The number of tasks that failed.
        failed: usize,
        /// The number of tasks in all.
        all: usize,
        /// The policy, dataset and error of the first task that failed.
        first: String,
    },
}
