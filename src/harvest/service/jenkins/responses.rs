//! The parts of Jenkins's API responses that a harvest uses, and the `tree` queries that select
//! just those.

use failfirst_extractors::{ServiceCase, ServiceSuite};
use jiff::{SignedDuration, Timestamp};
use serde::Deserialize;

use crate::harvest::service::http_api_settings::{Named, percent_decode};
use crate::store::ServiceStatus;

/// The `tree` query that selects the fields of a [`Build`].
pub const BUILD_FIELDS: &str = "number,result,building,timestamp,duration,\
    actions[causes[shortDescription],lastBuiltRevision[SHA1,branch[name]]],\
    runs[number,url,result,building,timestamp,duration]";
/// The `tree` query that selects the suites of a [`TestReport`].
pub const SUITE_FIELDS: &str = "suites[name,enclosingBlockNames,cases[className,name,status,duration,errorDetails,errorStackTrace]]";

/// A Jenkins job, which has builds, or a Jenkins folder, which has jobs.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Item {
    #[serde(rename = "_class")]
    pub class: Option<String>,
    pub all_builds: Option<Vec<Build>>,
    pub jobs: Option<Vec<Named>>,
}

/// A Jenkins build, or one configuration's run in a matrix build.
#[derive(Clone, Deserialize)]
pub struct Build {
    #[serde(default)]
    pub number: u64,
    pub url: Option<String>,
    pub result: Option<String>,
    pub building: Option<bool>,
    timestamp: Option<i64>,
    duration: Option<i64>,
    pub actions: Option<Vec<Option<Action>>>,
    pub runs: Option<Vec<Build>>,
}

/// What a plugin attached to a build. Only the build's causes and Git checkouts are read.
#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Action {
    causes: Option<Vec<Cause>>,
    last_built_revision: Option<Revision>,
}

#[derive(Clone, Deserialize)]
struct Cause {
    #[serde(rename = "_class")]
    class: Option<String>,
}

/// A commit that a build checked out, and the branches that it was on.
#[derive(Clone, Deserialize)]
pub struct Revision {
    #[serde(rename = "SHA1")]
    pub commit: Option<String>,
    branch: Option<Vec<Named>>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct TestReport {
    pub suites: Option<Vec<Suite>>,
    /// The reports of a matrix's runs, or of a Maven job's modules.
    pub child_reports: Option<Vec<ChildReport>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Suite {
    name: Option<String>,
    cases: Option<Vec<ServiceCase>>,
    /// The pipeline stages and parallel branches that the suite was recorded in, innermost first.
    enclosing_block_names: Option<Vec<String>>,
}

/// The test report of one matrix run or Maven module.
#[derive(Deserialize)]
pub struct ChildReport {
    pub child: Option<Child>,
    pub result: Option<TestReport>,
}

/// The matrix run or Maven module that a report belongs to.
#[derive(Deserialize)]
pub struct Child {
    pub url: Option<String>,
}

impl Build {
    pub fn started_at(&self) -> Option<Timestamp> {
        Timestamp::from_millisecond(self.timestamp?).ok()
    }

    pub fn finished_at(&self) -> Option<Timestamp> {
        self.started_at()?.checked_add(SignedDuration::from_millis(self.duration?)).ok()
    }

    /// Returns whether the build is still running. A pipeline can have a result long before it
    /// ends.
    pub fn is_running(&self) -> bool {
        self.building == Some(true)
    }

    pub fn status(&self) -> Option<ServiceStatus> {
        self.result.as_deref().map(|result| match result {
            "SUCCESS" => ServiceStatus::Passed,
            "UNSTABLE" | "FAILURE" => ServiceStatus::Failed,
            _ => ServiceStatus::Unfinished,
        })
    }

    fn actions(&self) -> impl Iterator<Item = &Action> {
        self.actions.iter().flatten().flatten()
    }

    /// Returns the commit of the project's own repository that the build checked out. A pipeline
    /// also checks out its shared libraries, so this is `None` unless there is only one commit, or
    /// only one on `branch`.
    pub fn revision(&self, branch: Option<&str>) -> Option<&Revision> {
        let mut revisions: Vec<_> =
            self.actions().filter_map(|action| action.last_built_revision.as_ref()).collect();
        let is_on_branch = |revision: &&Revision| branch.is_some() && revision.branch() == branch;
        if revisions.iter().any(is_on_branch) {
            revisions.retain(is_on_branch);
        }
        revisions.dedup_by_key(|revision| &revision.commit);
        revisions.pop().filter(|_| revisions.is_empty())
    }

    /// Returns what triggered the Jenkins build, in the word that other CI services use where they
    /// have one, such as `push` or `schedule`.
    pub fn event(&self) -> Option<String> {
        let causes = self.actions().flat_map(|action| action.causes.iter().flatten());
        let class = causes.filter_map(|cause| cause.class.as_deref()).next()?;
        let events = [
            ("Timer", "schedule"),
            ("User", "manual"),
            ("Replay", "manual"),
            ("Upstream", "upstream"),
            ("Ghprb", "pull_request"),
            ("SCM", "push"),
            ("Branch", "push"),
            ("Push", "push"),
        ];
        let known = events.iter().find(|(word, _)| class.contains(word));
        Some(known.map_or("other", |&(_, event)| event).to_owned())
    }
}

impl Suite {
    /// Returns the path of stages that the suite was recorded in, outermost first, and its results.
    pub fn into_results(self) -> (String, ServiceSuite) {
        let blocks: Vec<String> = self.enclosing_block_names.into_iter().flatten().rev().collect();
        (blocks.join(" / "), ServiceSuite { name: self.name, cases: self.cases })
    }
}

impl Revision {
    /// Returns the name of the commit's first branch, without a prefix such as `origin/`.
    pub fn branch(&self) -> Option<&str> {
        let name = self.branch.as_ref()?.first()?.name.as_deref()?;
        let name = name.trim_start_matches("refs/remotes/").trim_start_matches("refs/heads/");
        Some(name.trim_start_matches("origin/"))
    }
}

/// Returns the configuration and the build number in a matrix run's URL, such as
/// `/job/app/jdk=17,os=linux/12/`.
pub fn configuration(url: &str) -> Option<(String, u64)> {
    let mut parts = url.trim_end_matches('/').rsplit('/');
    let number = parts.next()?.parse().ok()?;
    Some((percent_decode(parts.next()?), number))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::Build;

    #[test]
    fn a_library_s_commit_is_not_taken_for_the_project_s() {
        let commit = |checkouts: &[(&str, &str)], branch| {
            let action = |(commit, name): &(&str, &str)| json!({"lastBuiltRevision": {"SHA1": commit, "branch": [{"name": name}]}});
            let actions: Vec<_> = checkouts.iter().map(action).collect();
            let build: Build = serde_json::from_value(json!({"actions": actions})).unwrap();
            build.revision(branch).and_then(|revision| revision.commit.clone())
        };
        let library = ("1", "master");
        let own = ("2", "origin/main");
        assert_eq!(commit(&[own, own], None).as_deref(), Some("2"));
        assert_eq!(commit(&[library, own], Some("main")).as_deref(), Some("2"));
        assert_eq!(commit(&[library, own], None), None);
    }
}
