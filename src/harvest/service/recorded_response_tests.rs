//! Tests the code for each CI service against responses recorded from the real service. Those
//! belong to other people, so they are read from `../shared/providers` and are not part of this
//! repository.

use std::collections::BTreeSet;
use std::fs;

use failfirst_extractors::{DiagnosticKind, ServiceReport, ServiceSuite, Totals, extract};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::ci_run::{Job, Log, RunContents};
use super::github::responses as gh;
use super::gitlab::responses as gl;
use super::jenkins::change_sets::ChangeSets;
use super::jenkins::responses::{Build, Item, TestReport, configuration};
use super::{github, gitlab, jenkins, travis};
use crate::common::files::relative_name;
use crate::store::JobRecord;

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../shared/providers");

/// Reads the body of the recorded response `name`.
pub(super) fn response<T: DeserializeOwned>(name: &str) -> T {
    let json = fs::read(format!("{FOLDER}/{name}.json")).expect("the replies lie in ../shared");
    serde_json::from_slice(&json).unwrap_or_else(|cause| panic!("{name}: {cause}"))
}

/// Returns the headers of the recorded response `name`, or null if none were recorded.
pub(super) fn headers(name: &str) -> Value {
    if !fs::exists(format!("{FOLDER}/{name}.headers.json")).unwrap() {
        return Value::Null;
    }
    response::<Value>(&format!("{name}.headers"))["headers"].take()
}

/// Returns the name of every recorded response, such as `github/runs-page1`.
fn names() -> BTreeSet<String> {
    let files = walkdir::WalkDir::new(FOLDER).min_depth(2).into_iter();
    let names = files.map(|file| relative_name(file.unwrap().path(), FOLDER.as_ref()));
    let bodies = names.filter(|name| !name.ends_with(".headers.json"));
    bodies.map(|name| name.replace(".json", "")).collect()
}

/// Returns the names of the recorded error responses, which end in their HTTP status.
pub(super) fn errors() -> Vec<String> {
    let status = |name: &str| name.rsplit('-').next().unwrap().parse::<u16>();
    names().into_iter().filter(|name| status(name).is_ok_and(|status| status >= 400)).collect()
}

fn totals(report: &ServiceReport) -> Totals {
    let json = serde_json::to_vec(report).unwrap();
    extract(ServiceReport::FILE_NAME, json.as_slice()).unwrap().totals
}

#[test]
#[ignore = "needs ../shared/providers"]
fn every_response_deserializes() {
    let never_requested = ["commit-", "stages-"];
    let mut read = 0;
    for name in names().iter().filter(|name| !errors().contains(name)) {
        let (service, file) = name.split_once('/').unwrap();
        let is = |start: &str| file.starts_with(start);
        let items = match service {
            _ if never_requested.into_iter().any(is) => continue,
            "github" if is("compare") => {
                response::<github::commit_diff::Comparison>(name).into_change().unwrap().files.len()
            }
            "gitlab" if is("compare") => {
                response::<gitlab::commit_diff::Comparison>(name).into_change().unwrap().files.len()
            }
            "github" if is("runs-") => response::<gh::Runs>(name).workflow_runs.len(),
            "github" if is("run-") => response::<gh::Run>(name).into_run().workflow.len(),
            "github" if is("artifacts") => response::<gh::Artifacts>(name).artifacts.len(),
            "github" => {
                response::<gh::Jobs>(name).jobs.iter().filter_map(|job| job.completed_at).count()
            }
            "travis" if is("builds-") => response::<travis::Builds>(name).builds.len(),
            "travis" if is("build-") => response::<travis::Build>(name).to_run().id.len(),
            "travis" if is("jobs") => response::<travis::Jobs>(name).jobs.len(),
            "travis" if is("job-") => [response::<travis::Job>(name)].len(),
            "travis" => {
                use DiagnosticKind::{CutOff, Removed};
                let log = response::<Value>(name)["content"].take();
                let extraction = extract("job.log", log.as_str().unwrap().as_bytes()).unwrap();
                let expected = if is("log-removed") { Removed } else { CutOff };
                extraction.diagnostics.iter().filter(|note| note.kind == expected).count()
            }
            "gitlab" if is("pipelines") => response::<Vec<gl::Pipeline>>(name).len(),
            "gitlab" if is("pipeline-") => response::<gl::Pipeline>(name).created_at.iter().count(),
            "gitlab" if is("project-jobs") => response::<Vec<gl::Job>>(name).len(),
            "gitlab" if is("job-") => response::<gl::Job>(name).artifact("junit").iter().count(),
            "gitlab" if is("bridge") => {
                response::<gl::Bridge>(name).downstream_pipeline.iter().count()
            }
            "gitlab" => {
                response::<gl::TestReport>(name).test_suites.len()
                    + usize::from(file.ends_with("expired"))
            }
            _ if is("build-with-changes") => {
                let own = "d27afa0805201322d846d7defc29b82c88d9b5ce";
                response::<ChangeSets>(name).into_change(own).unwrap().files.len()
            }
            _ if is("all-builds") => response::<Item>(name).all_builds.unwrap().len(),
            _ if is("job") => usize::from(response::<Item>(name).jobs.is_none()),
            _ if is("matrix-test") => response::<TestReport>(name).child_reports.unwrap().len(),
            _ => response::<Build>(name).status().iter().count(),
        };
        assert!(items > 0, "{name}");
        read += 1;
    }
    assert!(read > 30);
}

#[test]
#[ignore = "needs ../shared/providers"]
fn recorded_runs_become_the_right_builds() {
    let runs = response::<gh::Runs>("github/runs-page1").workflow_runs;
    let builds: Vec<_> = runs.into_iter().map(|run| run.into_run().build.name).collect();
    // Two pushes started two workflows each.
    assert_eq!((builds.len(), builds.iter().collect::<BTreeSet<_>>().len()), (7, 5));

    let pull = response::<travis::Builds>("travis/builds-page1").builds[1].to_run();
    assert_eq!((pull.build.name.as_str(), pull.build.pull_request), ("40", Some(3)));
    assert!(pull.version.is_some());
    assert!(response::<travis::Build>("travis/build-restarted").to_run().version.is_none());

    let merge = response::<gl::Pipeline>("gitlab/pipeline-merge-request").to_run().build;
    assert_eq!((merge.pull_request, merge.branch), (Some(5394), None));

    let builds = response::<Item>("jenkins/all-builds").all_builds.unwrap();
    let pushed = jenkins::to_run(None, &builds[0]).build;
    let fields = [pushed.commit, pushed.branch, pushed.event].map(Option::unwrap);
    assert_eq!(fields, ["aba54481a73573c0587f26fbd4c9788eb2bf2398", "feature-2", "push"]);
}

#[test]
#[ignore = "needs ../shared/providers"]
fn recorded_reports_give_the_services_own_counts() {
    let suite = response::<gl::TestReport>("gitlab/test-report").test_suites.remove(0);
    let suite = ServiceSuite { name: suite.name, cases: suite.test_cases };
    let report = ServiceReport { suites: vec![suite] };
    assert_eq!(totals(&report), Totals { tests: 1, failed: 0, skipped: 0 });

    let runs = response::<Build>("jenkins/matrix-build").runs.unwrap();
    let job = |run: Build| {
        let name = configuration(&run.url.unwrap()).map(|(name, _)| name);
        Job::new(JobRecord { name, ..JobRecord::default() }, Log::InParentJob)
    };
    let mut contents =
        RunContents { jobs: runs.into_iter().map(job).collect(), ..RunContents::default() };
    jenkins::assign_suites_to_jobs::assign_suites(
        response("jenkins/matrix-test-report"),
        2392,
        &mut contents,
    );
    let reports: Vec<_> = contents.jobs.iter().flat_map(|job| &job.report).map(totals).collect();
    assert_eq!((reports.len(), contents.unattributed.len()), (7, 0));
    assert_eq!(reports.into_iter().sum::<Totals>(), Totals { tests: 742, failed: 4, skipped: 212 });
}
