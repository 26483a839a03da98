//! Replies that the real services gave. They belong to other people, so they are read from
//! `../shared/providers` and are no part of this repository.

use std::collections::BTreeSet;
use std::fs;

use failfirst_extractors::{DiagnosticKind, ServiceReport, ServiceSuite, Totals, extract};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::provider::{Contents, Job, Log};
use super::{github, gitlab, jenkins, travis};
use crate::store::JobRecord;

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../shared/providers");

pub(super) fn reply<T: DeserializeOwned>(name: &str) -> T {
    let json = fs::read(format!("{FOLDER}/{name}.json")).expect("the replies lie in ../shared");
    serde_json::from_slice(&json).unwrap_or_else(|cause| panic!("{name}: {cause}"))
}

/// Null where none were recorded.
pub(super) fn headers(name: &str) -> Value {
    let is_recorded = fs::exists(format!("{FOLDER}/{name}.headers.json")).unwrap();
    if is_recorded {
        reply::<Value>(&format!("{name}.headers"))["headers"].take()
    } else {
        Value::Null
    }
}

fn names() -> BTreeSet<String> {
    let files = walkdir::WalkDir::new(FOLDER).min_depth(2).into_iter();
    let names = files
        .map(|file| crate::common::files::relative_name(file.unwrap().path(), FOLDER.as_ref()));
    names
        .filter(|name| !name.ends_with(".headers.json"))
        .map(|name| name.replace(".json", ""))
        .collect()
}

/// They end in their status.
pub(super) fn refusals() -> Vec<String> {
    names()
        .into_iter()
        .filter(|name| {
            name.rsplit('-').next().unwrap().parse::<u16>().is_ok_and(|status| status >= 400)
        })
        .collect()
}

fn totals(report: &ServiceReport) -> Totals {
    extract(ServiceReport::FILE_NAME, serde_json::to_vec(report).unwrap().as_slice())
        .unwrap()
        .totals
}

#[test]
#[ignore = "needs ../shared/providers"]
fn every_reply_deserializes() {
    let never_asked_for = ["commit-", "stages-"];
    let mut read = 0;
    for name in names().iter().filter(|name| !refusals().contains(name)) {
        let (service, file) = name.split_once('/').unwrap();
        let is = |start: &str| file.starts_with(start);
        let items = match service {
            _ if never_asked_for.into_iter().any(is) => continue,
            "github" if is("compare") => {
                reply::<github::comparison::Comparison>(name).into_answer().unwrap().files.len()
            }
            "gitlab" if is("compare") => {
                reply::<gitlab::comparison::Comparison>(name).into_answer().unwrap().files.len()
            }
            "github" if is("runs-") => reply::<github::replies::Runs>(name).workflow_runs.len(),
            "github" if is("run-") => reply::<github::replies::Run>(name).into_run().workflow.len(),
            "github" if is("artifacts") => {
                reply::<github::replies::Artifacts>(name).artifacts.len()
            }
            "github" => reply::<github::replies::Jobs>(name)
                .jobs
                .iter()
                .filter(|job| job.completed_at.is_some())
                .count(),
            "travis" if is("builds-") => reply::<travis::Builds>(name).builds.len(),
            "travis" if is("build-") => reply::<travis::Build>(name).to_run().id.len(),
            "travis" if is("jobs") => reply::<travis::Jobs>(name).jobs.len(),
            "travis" if is("job-") => [reply::<travis::Job>(name)].len(),
            "travis" => {
                let log = reply::<Value>(name)["content"].take();
                let notes =
                    extract("job.log", log.as_str().unwrap().as_bytes()).unwrap().diagnostics;
                let expected = if is("log-removed") {
                    DiagnosticKind::Removed
                } else {
                    DiagnosticKind::CutOff
                };
                notes.iter().filter(|note| note.kind == expected).count()
            }
            "gitlab" if is("pipelines") => reply::<Vec<gitlab::replies::Pipeline>>(name).len(),
            "gitlab" if is("pipeline-") => {
                reply::<gitlab::replies::Pipeline>(name).created_at.iter().count()
            }
            "gitlab" if is("project-jobs") => reply::<Vec<gitlab::replies::Job>>(name).len(),
            "gitlab" if is("job-") => {
                reply::<gitlab::replies::Job>(name).artifact("junit").iter().count()
            }
            "gitlab" if is("bridge") => {
                reply::<gitlab::replies::Bridge>(name).downstream_pipeline.iter().count()
            }
            "gitlab" => {
                reply::<gitlab::replies::TestReport>(name).test_suites.len()
                    + usize::from(file.ends_with("expired"))
            }
            _ if is("build-with-changes") => {
                let own = "d27afa0805201322d846d7defc29b82c88d9b5ce";
                reply::<jenkins::change_sets::ChangeSets>(name)
                    .into_answer(own)
                    .unwrap()
                    .files
                    .len()
            }
            _ if is("all-builds") => {
                reply::<jenkins::replies::Item>(name).all_builds.unwrap().len()
            }
            _ if is("job") => usize::from(reply::<jenkins::replies::Item>(name).jobs.is_none()),
            _ if is("matrix-test") => {
                reply::<jenkins::replies::TestReport>(name).child_reports.unwrap().len()
            }
            _ => reply::<jenkins::replies::Build>(name).status().iter().count(),
        };
        assert!(items > 0, "{name}");
        read += 1;
    }
    assert!(read > 30);
}

#[test]
#[ignore = "needs ../shared/providers"]
fn recorded_runs_become_the_right_builds() {
    let runs = reply::<github::replies::Runs>("github/runs-page1").workflow_runs;
    let builds: Vec<_> = runs.into_iter().map(|run| run.into_run().build.name).collect();
    // Two pushes started two workflows each.
    assert_eq!((builds.len(), builds.iter().collect::<BTreeSet<_>>().len()), (7, 5));

    let pull = reply::<travis::Builds>("travis/builds-page1").builds[1].to_run();
    assert_eq!((pull.build.name.as_str(), pull.build.pull_request), ("40", Some(3)));
    assert!(
        pull.version.is_some()
            && reply::<travis::Build>("travis/build-restarted").to_run().version.is_none()
    );

    let merge = gitlab::to_run(&reply("gitlab/pipeline-merge-request")).build;
    assert_eq!((merge.pull_request, merge.branch), (Some(5394), None));

    let builds = reply::<jenkins::replies::Item>("jenkins/all-builds").all_builds.unwrap();
    let pushed = jenkins::to_run(None, &builds[0]).build;
    let said = [pushed.commit, pushed.branch, pushed.event].map(Option::unwrap);
    assert_eq!(said, ["aba54481a73573c0587f26fbd4c9788eb2bf2398", "feature-2", "push"]);
}

#[test]
#[ignore = "needs ../shared/providers"]
fn recorded_reports_give_the_services_own_counts() {
    let suite = reply::<gitlab::replies::TestReport>("gitlab/test-report").test_suites.remove(0);
    let suite = ServiceSuite { name: suite.name, cases: suite.test_cases };
    assert_eq!(
        totals(&ServiceReport { suites: vec![suite] }),
        Totals { tests: 1, failed: 0, skipped: 0 }
    );

    let runs = reply::<jenkins::replies::Build>("jenkins/matrix-build").runs.unwrap();
    let job = |run: jenkins::replies::Build| {
        let name = jenkins::replies::configuration(&run.url.unwrap()).map(|(name, _)| name);
        Job::new(JobRecord { name, ..JobRecord::default() }, Log::Shared)
    };
    let mut contents =
        Contents { jobs: runs.into_iter().map(job).collect(), ..Contents::default() };
    jenkins::reports::deal(reply("jenkins/matrix-test-report"), 2392, &mut contents);
    let reports: Vec<_> = contents.jobs.iter().flat_map(|job| &job.report).map(totals).collect();
    assert_eq!((reports.len(), contents.strays.len()), (7, 0));
    assert_eq!(reports.into_iter().sum::<Totals>(), Totals { tests: 742, failed: 4, skipped: 212 });
}
