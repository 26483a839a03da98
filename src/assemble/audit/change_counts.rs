//! Counts, for the audit, the builds whose code change is known and those whose change is not.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use crate::store::{ChangeRecord, ChangeStatus};

/// How many builds got their code change from one source, or lack it for one reason.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct ChangeStatusCount {
    pub finding: ChangeStatus,
    /// Whether the code change (the diff) of the builds with this status is known.
    pub is_known: bool,
    pub builds: usize,
    /// What this status means, and what to do about it.
    pub explanation: &'static str,
}

/// Returns where a build's code change came from, such as the repository, or why it is unknown.
pub(super) fn status_of(build: &str, changes: &BTreeMap<String, ChangeRecord>) -> ChangeStatus {
    changes.get(build).map_or(ChangeStatus::NotSought, |record| record.finding)
}

/// Counts the builds by where their code change came from, or why it is unknown. The list is empty
/// if code changes were never looked for.
pub(super) fn count(
    builds: BTreeSet<&str>,
    changes: &BTreeMap<String, ChangeRecord>,
) -> Vec<ChangeStatusCount> {
    let mut counts = BTreeMap::new();
    for build in builds.into_iter().filter(|_| !changes.is_empty()) {
        *counts.entry(status_of(build, changes)).or_default() += 1;
    }
    let count = |(status, builds): (ChangeStatus, usize)| {
        let explanation = explain(status);
        ChangeStatusCount { finding: status, is_known: status.is_known(), builds, explanation }
    };
    counts.into_iter().map(count).collect()
}

fn explain(status: ChangeStatus) -> &'static str {
    match status {
        ChangeStatus::Repository => "read from the repository",
        ChangeStatus::Checkout => "read from the checkout of a job that was recorded",
        ChangeStatus::Service => "fetched from the service, since the repository lacks a commit",
        ChangeStatus::Inferred => {
            "inferred from the dates of the pull request's commits, since the merge that was built is gone"
        }
        ChangeStatus::GuessedBase => {
            "read from the checkout of a job that was recorded, with a guessed base, since no earlier build tested an ancestor that it has"
        }
        ChangeStatus::NotSought => "it was never looked up; harvest or record with --repo",
        ChangeStatus::NoCommit => "the source names no commit",
        ChangeStatus::NoBase => {
            "no earlier build tested an ancestor of its commit, or the repository lacks its base commit"
        }
        ChangeStatus::NotInRepository => {
            "the commit or its files cannot be read; check that this is the project's repository, and that it is complete"
        }
        ChangeStatus::NoPullRequestRef => {
            "the merge that was built is gone, and the repository lacks the pull request; use --clone, or a clone made with --mirror"
        }
        ChangeStatus::Rewritten => {
            "the merge that was built is gone, and the pull request's commits have since been rebased, amended or replaced"
        }
        ChangeStatus::Gone => {
            "the commit or its base is neither in the repository nor on the service"
        }
        ChangeStatus::TooLarge => {
            "the repository lacks a commit, and the service lists only part of the change"
        }
        ChangeStatus::NotFetched => {
            "the service failed to give the change; the next harvest tries again"
        }
    }
}
