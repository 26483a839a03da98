//! A mock of Jenkins's API. `o/r` is a matrix job, but a build whose jobs have stages is served as
//! a pipeline. `o/branches` is a multibranch project with the same builds.

use std::collections::BTreeSet;

use serde_json::{Value, json};
use wiremock::ResponseTemplate;

use super::*;

/// The URL that the mock puts in its responses. As is common with Jenkins, it is not the one that
/// it is reached by.
const OWN_ADDRESS: &str = "http://jenkins.invalid/job/o/job/r";

pub(super) fn serve(state: &State, parsed: &ParsedRequest<'_>) -> Option<ResponseTemplate> {
    match parsed.header("authorization") {
        None => {
            return Some(
                ResponseTemplate::new(403).set_body_raw("<html>Log in</html>", "text/html"),
            );
        }
        Some(login) if login != format!("Basic {BASIC}") => {
            return Some(ResponseTemplate::new(401));
        }
        Some(_) => {}
    }
    let folder = |class: &str, jobs: BTreeSet<String>| {
        Some(json(
            200,
            json!({"_class": class, "jobs": jobs.iter().map(|name| json!({"name": name})).collect::<Vec<_>>()}),
        ))
    };
    let job_of = |build: &Build| build.branch.replace('/', "%2F");
    let (branch, path) = match parsed.path[..] {
        ["job", "o", "api", "json"] => {
            return folder("Folder", ["r".into(), "branches".into()].into());
        }
        ["job", "o", "job", "branches", "api", "json"] => {
            return folder("WorkflowMultiBranchProject", state.builds.iter().map(job_of).collect());
        }
        ["job", "o", "job", "branches", "job", branch, ref path @ ..] => {
            (Some(branch.replace("%25", "%")), path)
        }
        ["job", "o", "job", "r", ref path @ ..] => (None, path),
        _ => return None,
    };
    Some(match *path {
        ["api", "json"] => {
            let range = parsed
                .get("tree")?
                .strip_prefix("allBuilds[")?
                .split(['{', '}'])
                .nth(1)?
                .split_once(',')?;
            let (start, end): (usize, usize) = (range.0.parse().ok()?, range.1.parse().ok()?);
            let own = state
                .builds
                .iter()
                .rev()
                .filter(|one| branch.as_ref().is_none_or(|job| *job == job_of(one)));
            let builds = own.take(end).skip(start).map(|one| build(one, !state.is_old));
            json(200, json!({"allBuilds": builds.collect::<Vec<_>>()}))
        }
        [number, "api", "json"] => json(200, build(state.numbered(number)?, true)),
        [number, "testReport", "api", "json"] => json(200, report(state.numbered(number)?)?),
        [number, "consoleText"] => text(state.numbered(number)?.jobs.first()?.log.text()?),
        [name, number, "consoleText"] => {
            text(state.numbered(number)?.jobs.iter().find(|job| job.name == name)?.log.text()?)
        }
        _ => return None,
    })
}

fn is_pipeline(build: &Build) -> bool {
    build.jobs.iter().any(|job| job.within.is_some())
}

fn build(build: &Build, whole: bool) -> Value {
    let mut value = json!({
        "number": build.number, "result": "SUCCESS", "building": build.is_running(),
        "timestamp": build.created * 1000, "duration": 700_000,
    });
    if !whole {
        return value;
    }
    let cause = if build.event == "schedule" {
        "TimerTrigger$TimerTriggerCause"
    } else {
        "SCMTrigger$SCMTriggerCause"
    };
    let revision = json!({"SHA1": build.commit, "branch": [{"name": format!("refs/remotes/origin/{}", build.branch)}]});
    value["actions"] =
        json!([{"causes": [{"_class": cause}]}, {}, null, {"lastBuiltRevision": revision}]);
    if !is_pipeline(build) {
        let run = |job: &Job| {
            json!({
                "number": build.number, "url": format!("{OWN_ADDRESS}/{}/{}/", job.name, build.number),
                "result": job.outcome_word(["SUCCESS", "UNSTABLE", "SUCCESS", "NOT_BUILT"]),
                "building": job.outcome == Outcome::Running, "timestamp": job.started * 1000, "duration": 600_000,
            })
        };
        let stale =
            json!({"number": 0, "result": "FAILURE", "url": format!("{OWN_ADDRESS}/retired/0/")});
        value["runs"] = build.jobs.iter().map(run).chain([stale]).collect();
    }
    value
}

fn report(build: &Build) -> Option<Value> {
    let suites = |job: &Job| -> Vec<Value> {
        let suite = |&(class, passed): &(&str, bool)| {
            let status = if passed { "FIXED" } else { "REGRESSION" };
            let case =
                json!({"className": class, "name": "works", "status": status, "duration": 0.5});
            let blocks = job.within.map(|stage| [job.name.as_str(), stage]);
            json!({"name": class, "enclosingBlockNames": blocks, "cases": [case]})
        };
        job.cases.iter().map(suite).collect()
    };
    let child = |job: &Job| json!({"child": {"url": format!("{OWN_ADDRESS}/{}/{}/", job.name, build.number)}, "result": {"suites": suites(job)}});
    build.jobs.iter().find(|job| !job.cases.is_empty())?;
    Some(match is_pipeline(build) {
        true => json!({"suites": build.jobs.iter().flat_map(suites).collect::<Vec<_>>()}),
        false => json!({"childReports": build.jobs.iter().map(child).collect::<Vec<_>>()}),
    })
}
