//! Tests when two `record` calls for one build and variant count as retries of one job, and so can
//! show a flaky test.

use crate::support::*;

/// Records a failing run and a passing one, each with its own variables and options. It does so in
/// one store, and in two that are then merged. Returns whether the test is flaky, and the second
/// run's messages.
fn is_flaky(jobs: [(&[(&str, &str)], &str); 2]) -> (bool, String) {
    let sandbox = Sandbox::new();
    sandbox.write("7.json", r#"{"pull_request": {"number": 7}}"#);
    sandbox.write("8.json", r#"{"pull_request": {"number": 8}}"#);
    let mut messages = Vec::new();
    for (((variables, options), cases), own) in
        jobs.into_iter().zip(["A!", "A"]).zip(["one", "two"])
    {
        sandbox.write("report.xml", junit(cases));
        for store in [own, "both"] {
            let mut command =
                sandbox.command(&format!("record report.xml --store {store}{options}"), &[]);
            messages = command
                .envs(variables.iter().copied())
                .assert()
                .success()
                .get_output()
                .stderr
                .clone();
        }
    }
    sandbox.run("store merge two --store one");
    let [merged, shared] =
        ["one", "both"].map(|store| sandbox.json(&format!("stats --tests --store {store}")));
    assert_eq!(merged, shared);
    assert_eq!(shared[0]["failures"], 1);
    (shared[0]["flaky"] == 1, String::from_utf8(messages).unwrap())
}

fn on_github(more: &[(&'static str, &'static str)]) -> Vec<(&'static str, &'static str)> {
    let all = [
        ("GITHUB_ACTIONS", "true"),
        ("GITHUB_RUN_ID", "5"),
        ("GITHUB_JOB", "test"),
        ("GITHUB_EVENT_NAME", "pull_request"),
        ("GITHUB_REF_NAME", "fix"),
        ("GITHUB_SHA", "1111111111111111111111111111111111111111"),
    ];
    [&all, more].concat()
}

#[test]
fn runs_that_may_differ_make_no_flake() {
    let plain = on_github(&[]);
    let requests = ["7.json", "8.json"].map(|event| on_github(&[("GITHUB_EVENT_PATH", event)]));
    for jobs in [
        [(&[][..], " --build 1"); 2],
        [(&*plain, ""); 2],
        [(&*requests[0], " --variant v"), (&*requests[1], " --variant v")],
    ] {
        let (is_flaky, messages) = is_flaky(jobs);
        assert!(!is_flaky && messages.contains("not as flaky"), "{jobs:?}: {messages}");
    }
}

#[test]
fn a_retry_of_a_named_job_on_one_commit_makes_a_flake() {
    let attempts = ["1", "2"].map(|attempt| on_github(&[("GITHUB_RUN_ATTEMPT", attempt)]));
    let jobs = [(&*attempts[0], " --variant v"), (&*attempts[1], " --variant v")];
    assert_eq!(is_flaky(jobs), (true, String::new()));

    let sandbox = Sandbox::new();
    sandbox.write("r.xml", junit("A! B")).write("r-retry.xml", junit("A"));
    sandbox.run("record r.xml r-retry.xml --build 1");
    assert_eq!(sandbox.json("stats --tests")[0]["flaky"], 1);
}
