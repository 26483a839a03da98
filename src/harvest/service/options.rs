//! The user's options for harvesting from a service: which builds and artifacts to fetch, and how
//! to use the network.

use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::ci_run::Run;

/// How to send requests to a service: concurrency, retries, timeout and rate limit.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct NetworkOptions {
    /// The number of concurrent requests. The default depends on the service.
    pub concurrency: Option<usize>,
    /// How many times to retry a request after a server error or a broken connection.
    pub retries: usize,
    /// How long a connection may be silent before it counts as broken.
    pub timeout: Duration,
    /// The highest request rate. The default is what a hosted service allows, and no limit for a
    /// self-hosted server.
    pub requests_a_minute: Option<u32>,
    /// A folder through which all the processes that use one token share its rate limit.
    pub shared_in: Option<PathBuf>,
}

impl Default for NetworkOptions {
    fn default() -> Self {
        let timeout = Duration::from_secs(60);
        Self { concurrency: None, retries: 5, timeout, requests_a_minute: None, shared_in: None }
    }
}

/// Which builds and artifacts a harvest fetches from a service.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct FetchOptions {
    /// The builds to fetch.
    pub filter: BuildFilter,
    /// Name patterns of the artifacts to download. If there are none, each artifact's name and
    /// size decide whether it is downloaded.
    pub artifacts: Vec<String>,
    /// Whether to examine every CI run again, even if it is stored and unchanged, and to request
    /// again the logs that an earlier harvest found expired, removed or empty.
    pub recheck: bool,
}

/// Selects builds by time, branch, workflow and event. An empty list accepts every value.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct BuildFilter {
    /// The earliest creation time to accept, inclusive.
    pub since: Option<Timestamp>,
    /// The latest creation time to accept, inclusive.
    pub until: Option<Timestamp>,
    /// The branches to accept.
    pub branches: Vec<String>,
    /// The GitHub workflows to accept, each by its name or its file, in any letter case.
    pub workflows: Vec<String>,
    /// The triggering events to accept, such as `push`, in any service's spelling.
    pub events: Vec<String>,
    /// The most builds to fetch: the newest of those that pass the other conditions.
    pub max_builds: Option<usize>,
}

impl BuildFilter {
    /// Returns a filter that accepts only the `count` newest builds.
    pub(super) fn newest(count: usize) -> Self {
        Self { max_builds: Some(count), ..Self::default() }
    }

    /// Returns whether a run passes every condition but `max_builds`, which the listing applies.
    pub(super) fn accepts(&self, run: &Run) -> bool {
        let passes = |accepted: &[String], fits: &dyn Fn(&str) -> bool| {
            accepted.is_empty() || accepted.iter().any(|value| fits(value))
        };
        let event = run.build.event.as_deref().map(normalize_event);
        let is_workflow =
            |value: &str| run.workflow.iter().any(|name| name.eq_ignore_ascii_case(value));
        self.since.is_none_or(|since| run.created_at >= since)
            && self.until.is_none_or(|until| run.created_at <= until)
            && passes(&self.branches, &|value| run.build.branch.as_deref() == Some(value))
            && passes(&self.events, &|value| event == Some(normalize_event(value)))
            && passes(&self.workflows, &is_workflow)
    }

    /// Returns the branch if exactly one is selected, in which case the server can do the
    /// filtering.
    pub(super) fn only_branch(&self) -> Option<&str> {
        self.branches.first().filter(|_| self.branches.len() == 1).map(String::as_str)
    }
}

/// Writes the filter as command-line options. Different filters must produce different text, since
/// the text is part of the key under which a harvest saves how far it got.
impl fmt::Display for BuildFilter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut options = Vec::new();
        options.extend(self.branches.iter().map(|name| format!("--branch {name:?}")));
        options.extend(self.workflows.iter().map(|name| format!("--workflow {name:?}")));
        options.extend(self.events.iter().map(|name| format!("--event {name:?}")));
        options.extend(self.since.map(|time| format!("--since {time:.0}")));
        options.extend(self.until.map(|time| format!("--until {time:.0}")));
        options.extend(self.max_builds.map(|count| format!("--max-builds {count}")));
        f.write_str(&options.join(" "))
    }
}

/// Converts the name of a build's triggering event to one spelling for all CI services:
/// `merge_request` becomes `pull_request`, and `cron` becomes `schedule`.
pub(super) fn normalize_event(event: &str) -> String {
    match event.to_lowercase().replace(['-', ' '], "_").as_str() {
        "merge_request" | "merge_request_event" | "external_pull_request_event" => "pull_request",
        "cron" => "schedule",
        "workflow_dispatch" | "web" => "manual",
        other => other,
    }
    .to_owned()
}
