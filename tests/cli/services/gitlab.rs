//! Harvesting from GitLab CI: the cap on offsets, retries, child pipelines and test reports.

use serde_json::json;

use super::*;

#[test]
fn pipelines_beyond_the_cap_on_offsets_are_listed() {
    let mut history = builds(1);
    history.extend(
        (2..=250).map(|number| Build { event: "schedule", ..Build::new(number, &[("lint", "")]) }),
    );
    let fixture = Fixture::new(Service::GitLab, history);
    fixture.mock.state().cap = Some(100);
    assert_eq!(fixture.harvest("--event push")["jobs_used"], 2);
    // A server with no keyset paging cuts the list of all jobs short too.
    fixture.mock.state().is_old = true;
    assert_eq!(fixture.harvest("--store old --concurrency 32")["new_jobs"], 251);
}

#[test]
fn retries_and_child_pipelines_belong_to_their_build() {
    for is_old in [false, true] {
        let mut history = builds(9);
        history[2].retry(0, 0, maven("A B"));
        history[2].add("unit", maven("C")).within = Some("linux");
        history[2].add("unit", maven("C!")).within = Some("windows");
        let fixture = Fixture::new(Service::GitLab, history);
        fixture.mock.state().is_old = is_old;
        assert_eq!(fixture.harvest("")["jobs_used"], 21);
        let rows = || fixture.rows("build variant test verdict flaky")[11..14].to_vec();
        assert_eq!(
            rows(),
            [
                "30 jdk8 a.B failed true",
                "30 linux / unit a.C passed false",
                "30 windows / unit a.C failed false"
            ]
        );
        if is_old {
            continue;
        }
        let bridges =
            fixture.mock.take_seen().into_iter().filter(|seen| seen.path.contains("/bridges"));
        assert_eq!(bridges.count(), 1);

        // Neither retry is among the newest pipelines, and the second leaves its parent untouched.
        fixture.mock.state().build(1).retry(1, 40, maven("A B"));
        fixture.mock.state().build(3).retry(4, 40, maven("C"));
        assert_holds(&fixture.harvest(""), &json!({"new_jobs": 2, "updated_jobs": 0}));
        assert_eq!(rows()[2], "30 windows / unit a.C failed true");
        assert_eq!(fixture.requested_logs().len(), 2);
    }
}

#[test]
fn a_job_that_is_started_later_is_fetched_then() {
    let mut history = builds(9);
    history[0].jobs[1].outcome = Outcome::Skipped;
    let fixture = Fixture::new(Service::GitLab, history);
    assert_eq!(fixture.harvest("")["jobs_used"], 17);
    fixture.mock.state().build(1).jobs[1].outcome = Outcome::Passed;
    fixture.mock.state().build(1).jobs[1].started += 30 * DAY;
    assert_holds(
        &fixture.harvest(""),
        &json!({"updated_jobs": 1, "jobs_used": 18, "set_aside": []}),
    );
}

#[test]
fn the_test_report_is_assigned_to_the_jobs() {
    let mut build = Build::new(1, &[("", ""); 0]);
    build.add("shards 1/2", maven("A")).cases = vec![("a.A", true)];
    build.add("shards 2/2", "make\n").cases = vec![("a.B", false)];
    build.add("matrix: [x]", "make\n").upload("", reports("Z")).cases =
        vec![("tests.test_a.TestA", true)];
    build.add("zipped", "make\n").upload("", reports("C"));
    build.add("mixed [a]", "make\n").cases = vec![("a.D", true)];
    build.add("mixed [b]", maven("D!")).cases = vec![("a.D", false)];
    let expired = build.add("lapsed", "make\n");
    (expired.cases, expired.has_lapsed) = (vec![("a.E", true)], true);
    build.add("lint", "make\n").has_lapsed = true;
    build.add("retried", maven("F!")).cases = vec![("a.F", false)];
    build.retry(8, 0, "make\n").cases = vec![("a.F", true)];

    let fixture = Fixture::new(Service::GitLab, vec![build]);
    fixture.harvest("");
    let expected = [
        "matrix: [x] tests.test_a.TestA::works passed 0.5 false",
        "mixed [b] a.D failed 1 false",
        "retried a.F failed 1 true",
        "shards a.A passed 1 false",
        "shards a.B failed 0.5 false",
        "zipped a.C passed 0.5 false",
    ];
    assert_eq!(fixture.rows("variant test verdict seconds flaky"), expected);
    assert_eq!(fixture.job_outcomes()[..2], ["lapsed: report-expired", "lint: no-tests"]);
    let stray = "GitLab pipeline 10, test report \"mixed\" of pipeline 10: GitLab merged the results of several variants into it";
    assert_eq!(fixture.audit()["stray_files"], json!([stray]));
}

#[test]
fn a_pipeline_never_gets_the_children_of_another_on_its_commit() {
    let mut history = builds(2);
    history[1].commit = history[0].commit.clone();
    history[0].add("unit", maven("C")).within = Some("child");
    history[1].add("unit", maven("C!")).within = Some("child");
    let fixture = Fixture::new(Service::GitLab, history);
    assert_eq!(fixture.harvest("--until 2024-01-02")["new_jobs"], 3);
    assert_eq!(fixture.harvest("")["jobs_used"], 6);
}

#[test]
fn reports_that_a_later_job_archives_again_are_not_its_own() {
    let mut build = Build::new(
        1,
        &[("test", "make\n"), ("package", "Downloading artifacts for test (100)...\n")],
    );
    build.jobs[0].upload("", reports("A B!")).cases = vec![("a.A", true), ("a.B", false)];
    build.jobs[1].upload("", reports("A B!")).started += 1000;
    build.add("flaky", "make\n").cases = vec![("a.C", false)];
    build.retry(2, 0, "make\n").cases = vec![("a.C", true)];
    let fixture = Fixture::new(Service::GitLab, vec![build]);
    fixture.harvest("");
    assert_eq!(
        fixture.job_outcomes(),
        ["flaky: report-expired", "flaky: used", "package: no-tests", "test: used"]
    );
}
