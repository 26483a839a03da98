//! What a log or report says about the job that wrote it.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

/// What a file says about the job that wrote it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct JobFacts {
    /// The job's name, where the service prints it.
    pub name: Option<String>,
    /// The key in `attributes` of the job's main toolchain, such as `jdk`.
    pub toolchain: Option<String>,
    /// Toolchains and platform, such as `jdk: oraclejdk7` or `os: trusty`.
    pub attributes: BTreeMap<String, String>,
    /// The environment variables that the build's configuration set. They may hold credentials.
    pub env: BTreeMap<String, String>,
    /// When the job started.
    #[cfg_attr(feature = "schemars", schemars(with = "Option<String>"))]
    pub started_at: Option<Timestamp>,
    /// When the job ended.
    #[serde(default)]
    #[cfg_attr(feature = "schemars", schemars(with = "Option<String>"))]
    pub finished_at: Option<Timestamp>,
    /// Whether the service or the build tool said that the job failed, whatever its tests did.
    pub failed: bool,
    /// Why the job failed or ended early. Null if it passed, or if the log does not show why.
    #[serde(default)]
    pub cause: Option<JobFailureCause>,
    /// The test runners that appear in the log, including those that printed no result.
    pub runners: Vec<String>,
    /// The options that advice could name, and that the job's commands already have. Each is the
    /// runner's name and the option as the advice spells it, such as `pytest -vv`.
    #[serde(default)]
    pub given_options: BTreeSet<String>,
    /// Whether a command or a runner shows that only some tests ran, as with a filter or a stop at
    /// the first failure.
    #[serde(default)]
    pub ran_subset: bool,
    /// The service's id of the job's build, where the log prints it.
    #[serde(default)]
    pub build_id: Option<u64>,
    /// The service's id of the job itself.
    #[serde(default)]
    pub job_id: Option<u64>,
    /// The commit that the job checked out, abbreviated where the log prints no more.
    #[serde(default)]
    pub commit: Option<String>,
    /// The branch or tag that the job checked out.
    #[serde(default)]
    pub branch: Option<String>,
    /// The pull request that the job checked out.
    pub pull_request: Option<u64>,
    /// Set if the job checked out the service's merge of a pull request, and not its own commit.
    #[serde(default)]
    pub merge: Option<PullRequestMerge>,
    /// The GitHub artifacts that the job uploaded.
    pub uploads: Vec<Upload>,
    /// Whether the job downloaded any artifact.
    pub downloads_artifacts: bool,
}

/// The commit that a service makes to test a pull request, by merging it into its target branch.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct PullRequestMerge {
    /// The pull request's last commit, where the log prints it.
    pub head: Option<String>,
    /// The target branch's last commit, where the log prints it.
    pub target: Option<String>,
}

/// A GitHub artifact that a job uploaded.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct Upload {
    /// The artifact's name.
    pub name: String,
    /// The artifact's id, where the log prints it.
    pub id: Option<u64>,
}

/// Why a job failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum JobFailureCause {
    /// A test failed, or crashed its runner.
    Tests,
    /// The project's code or tests did not compile.
    Compilation,
    /// A dependency could not be resolved, built or installed.
    Dependencies,
    /// The network, the machine or the CI service failed.
    Infrastructure,
    /// The job or one of its commands was stopped for running too long or printing nothing.
    Timeout,
    /// A person or a newer build cancelled the job.
    Cancelled,
    /// A check of style, formatting or licences failed.
    Lint,
}

impl JobFailureCause {
    /// Returns the cause as it is spelled in JSON.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Tests => "tests",
            Self::Compilation => "compilation",
            Self::Dependencies => "dependencies",
            Self::Infrastructure => "infrastructure",
            Self::Timeout => "timeout",
            Self::Cancelled => "cancelled",
            Self::Lint => "lint",
        }
    }
}
