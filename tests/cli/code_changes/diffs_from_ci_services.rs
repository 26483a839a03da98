//! Tests fetching a build's diff from a CI service, which is asked only about commits that the
//! repository lacks.

use serde_json::json;

use super::*;
use crate::mock::*;

const PATCH: &str = "@@ -1,3 +1,3 @@\n a\n-b\n+B\n c";

/// Sets up three builds, with a repository that lacks the third one's commit. Also returns the end
/// of the URL path at which the service is asked for that change.
fn with_a_commit_gone(service: Service) -> (Sandbox, Mock, String) {
    let sandbox = Sandbox::new();
    let code = Code::new(sandbox.path("code"));
    let mut builds: Vec<_> =
        (1..=3).map(|number| Build::new(number, &[("jdk8", maven("A"))])).collect();
    let first = code.adding(&[], "a");
    (builds[0].commit, builds[1].commit) =
        (first.to_string(), code.adding(&[first], "b").to_string());
    let path = match service {
        Service::GitHub => {
            format!("/repos/o/r/compare/{}...{}", builds[1].commit, builds[2].commit)
        }
        Service::Jenkins => "/job/r/3/api/json".to_owned(),
        _ => "/repository/compare".to_owned(),
    };
    (sandbox, Mock::start(service, builds), path)
}

/// Runs `harvest`, and returns the requests for diffs that it sent to the mock service.
fn harvest(sandbox: &Sandbox, mock: &Mock, options: &str) -> Vec<String> {
    let line = format!("harvest {} --repo code{options}", mock.source());
    sandbox.command(&line, &[]).envs(mock.login(TOKEN)).assert().success();
    let paths = mock.take_seen().into_iter().map(|seen| seen.path);
    paths.filter(|path| path.contains("compare") || path.contains("changeSet")).collect()
}

#[test]
fn each_service_s_reply_is_used_once() {
    let whole = json!([{"path": "new", "status": "renamed", "old_path": "old", "hunks": [[2, 1, 2, 1]]}, {"path": "vast", "status": "added"}]);
    for service in [Service::GitHub, Service::GitLab, Service::Jenkins] {
        let (sandbox, mock, path) = with_a_commit_gone(service);
        let [base, head] = [2, 3].map(|build| mock.state().build(build).commit.clone());
        let (reply, expected) = match service {
            Service::GitHub => (
                json!({"merge_base_commit": {"sha": "abc"}, "files": [
                    {"filename": "vast", "status": "added", "changes": 90000},
                    {"filename": "new", "previous_filename": "old", "status": "renamed", "patch": PATCH},
                ]}),
                json!({"base": "abc", "files": whole}),
            ),
            Service::GitLab => (
                json!({"compare_timeout": false, "diffs": [
                    {"old_path": "old", "new_path": "new", "renamed_file": true, "diff": PATCH},
                    {"old_path": "vast", "new_path": "vast", "new_file": true, "diff": ""},
                ]}),
                json!({"files": whole}),
            ),
            _ => (
                json!({"changeSets": [
                    {"items": [{"commitId": "library", "affectedPaths": ["vars/x.groovy"]}]},
                    {"items": [{"commitId": "abc", "affectedPaths": ["b", "a"]}, {"commitId": head, "affectedPaths": ["a"]}]},
                ]}),
                json!({"files": [{"path": "a"}, {"path": "b"}]}),
            ),
        };
        mock.fail(&path, 1, Fault::status(200, &[], reply));
        let asked = harvest(&sandbox, &mock, "");
        assert_eq!(asked.len(), 1, "{asked:?}");
        assert!(
            service != Service::GitLab || asked[0].ends_with(&format!("from={base}&to={head}"))
        );
        assert_eq!(sandbox.changes()[2], expected);
        assert_eq!(sandbox.findings(), "1 repository, 1 service, 1 no-base");
        assert_eq!(harvest(&sandbox, &mock, " --recheck"), [""; 0]);
    }
}

#[test]
fn a_reply_that_is_missing_or_cut_leaves_the_change_unknown() {
    let many = json!({"files": (0..300).map(|file| json!({"filename": file.to_string()})).collect::<Vec<_>>()});
    for (service, status, reply, finding, asks_again) in [
        (Service::GitHub, 404, json!({"message": "Not Found"}), "gone", 0),
        (Service::GitHub, 200, many, "too-large", 0),
        (Service::GitHub, 500, json!({}), "not-fetched", 1),
        (Service::GitLab, 200, json!({"diffs": [], "compare_timeout": true}), "too-large", 0),
        (Service::Jenkins, 200, json!({"changeSet": {"items": []}}), "gone", 0),
    ] {
        let (sandbox, mock, path) = with_a_commit_gone(service);
        mock.fail(&path, usize::MAX, Fault::status(status, &[], reply));
        harvest(&sandbox, &mock, " --retries 0");
        assert_eq!(sandbox.findings(), format!("1 repository, 1 no-base, 1 {finding}"));
        assert_eq!(sandbox.changed_paths(), ["?", "b", "?"]);
        assert_eq!(harvest(&sandbox, &mock, " --retries 0").len(), asks_again, "{finding}");
        assert_eq!(harvest(&sandbox, &mock, " --retries 0 --recheck").len(), 1);
    }
}

/// Checks that no host is asked for diffs when Travis is self-hosted, since the project's code
/// could then be on any host.
#[test]
fn a_self_hosted_travis_server_uses_only_the_repository() {
    let (sandbox, mock, _) = with_a_commit_gone(Service::Travis);
    assert_eq!(harvest(&sandbox, &mock, ""), [""; 0]);
    assert_eq!(sandbox.findings(), "1 repository, 1 no-base, 1 not-in-repository");
}

#[test]
fn a_project_s_clone_lies_beside_its_api() {
    for (source, api, expected) in [
        ("github:o/r", None, Some("https://github.com/o/r.git")),
        ("travis:o/r", None, Some("https://github.com/o/r.git")),
        ("gitlab:g/s/p", None, Some("https://gitlab.com/g/s/p.git")),
        ("github:o/r", Some("https://git.example/api/v3/"), Some("https://git.example/o/r.git")),
        (
            "gitlab:g/p",
            Some("https://git.example/lab/api/v4"),
            Some("https://git.example/lab/g/p.git"),
        ),
        ("gitlab:17", None, None),
        ("travis:o/r", Some("https://ci.example"), None),
        ("jenkins:https://ci.example/job/o/job/r", None, None),
    ] {
        let remote = failfirst::testing::RemoteProject::parse(source, api).unwrap().unwrap();
        assert_eq!(remote.clone_url().as_deref(), expected, "{source}");
    }
}
