//! Which builds to fetch.

use std::fmt;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::provider::Run;

/// An empty list lets everything through.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Filter {
    pub since: Option<Timestamp>,
    /// Inclusive.
    pub until: Option<Timestamp>,
    pub branches: Vec<String>,
    pub workflows: Vec<String>,
    pub events: Vec<String>,
    /// Only so many of the newest builds that pass the rest.
    pub max_builds: Option<usize>,
}

impl Filter {
    pub(super) fn accepts(&self, run: &Run) -> bool {
        let passes = |wanted: &[String], fits: &dyn Fn(&str) -> bool| {
            wanted.is_empty() || wanted.iter().any(|one| fits(one))
        };
        let event = run.build.event.as_deref().map(common_event);
        let is_workflow =
            |wanted: &str| run.workflow.iter().any(|n| n.eq_ignore_ascii_case(wanted));
        self.since.is_none_or(|since| run.created_at >= since)
            && self.until.is_none_or(|until| run.created_at <= until)
            && passes(&self.branches, &|wanted| run.build.branch.as_deref() == Some(wanted))
            && passes(&self.events, &|wanted| event == Some(common_event(wanted)))
            && passes(&self.workflows, &is_workflow)
    }

    /// The one branch that is wanted, which a server can look up by itself.
    pub(super) fn only_branch(&self) -> Option<&str> {
        self.branches.first().filter(|_| self.branches.len() == 1).map(String::as_str)
    }
}

/// Distinct for distinct filters.
impl fmt::Display for Filter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let lists =
            [("branch", &self.branches), ("workflow", &self.workflows), ("event", &self.events)];
        let mut options: Vec<String> = lists
            .iter()
            .flat_map(|(option, values)| {
                values.iter().map(move |value| format!("--{option} {value:?}"))
            })
            .collect();
        options.extend(self.since.map(|time| format!("--since {time:.0}")));
        options.extend(self.until.map(|time| format!("--until {time:.0}")));
        options.extend(self.max_builds.map(|count| format!("--max-builds {count}")));
        f.write_str(&options.join(" "))
    }
}

/// One word for what the services call by several.
pub(super) fn common_event(event: &str) -> String {
    match event.to_lowercase().replace(['-', ' '], "_").as_str() {
        "merge_request" | "merge_request_event" | "external_pull_request_event" => "pull_request",
        "cron" => "schedule",
        "workflow_dispatch" | "web" => "manual",
        other => other,
    }
    .to_owned()
}
