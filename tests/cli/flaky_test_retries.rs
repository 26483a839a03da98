//! Checks that a test is marked flaky only if its logs or reports show that it was retried.

use crate::support::*;

const COLUMNS: &str = "test verdict flaky job_status";

#[test]
fn a_report_with_only_the_test_that_another_failed_is_no_retry() {
    let sandbox = Sandbox::new();
    sandbox.write("r/arm.xml", junit("a! b")).write("r/x86.xml", junit("a"));
    let rows = sandbox.recorded(&["r"], "variant test verdict flaky");
    assert_eq!(rows, ["arm a failed false", "arm b passed false", "x86 a passed false"]);
}

#[test]
fn a_second_run_is_no_retry() {
    let sandbox = Sandbox::new();
    sandbox
        .write("1.log", pytest("a! b") + &pytest("a b"))
        .write("2.log", pytest("a!") + &pytest("a"));
    let rows = sandbox.recorded(&["1.log", "2.log"], "test verdict flaky");
    assert_eq!(
        rows[..3],
        ["test_a::a failed false", "test_a::b passed false", "test_a::a #2 passed false"]
    );
    assert_eq!(rows[4..], ["test_a::a failed false", "test_a::a #2 passed false"]);
}

#[test]
fn a_file_that_is_named_as_a_retry_is_one() {
    for (first, second) in [
        ("junit.xml", "junit-rerun.xml"),
        ("results/junit.xml", "results-retry/junit.xml"),
        ("test_attempts/attempt_1.xml", "test.xml"),
        ("try9.xml", "try10.xml"),
    ] {
        let sandbox = Sandbox::new();
        sandbox
            .write(&format!("r/{first}"), junit("a! b"))
            .write(&format!("r/{second}"), junit("a b"));
        let expected = ["a passed true passed", "b passed false passed"];
        assert_eq!(sandbox.recorded(&["r"], COLUMNS), expected, "{second}");
    }
}

#[test]
fn a_package_that_is_named_like_a_retry_is_not_one() {
    let sandbox = Sandbox::new();
    sandbox.write("1/http/junit.xml", junit("a! b")).write("1/http-retry/junit.xml", junit("a"));
    sandbox.write("2/junit.xml", junit("c! d")).write("2/retry/junit.xml", junit("c e"));
    assert_eq!(
        sandbox.recorded(&["1", "2"], "test flaky"),
        [
            "http/a false",
            "b false",
            "http-retry/a false",
            "2/c false",
            "d false",
            "retry/c false",
            "e false"
        ]
    );
}

#[test]
fn a_job_that_passed_has_accepted_the_pass_after_a_failure() {
    let sandbox = Sandbox::new();
    let jobs = r#"[{"id": 1, "pipeline_id": 1, "name": "t", "status": "success"},
        {"id": 2, "pipeline_id": 2, "name": "t", "status": "failed"},
        {"id": 3, "pipeline_id": 3, "name": "t", "status": "success"}]"#;
    sandbox.write("logs/3_abcdef3_3.log", pytest("a! b") + &pytest("a b"));
    sandbox.write("logs/repo-data-jobs-gitlab-ci.json", jobs);
    sandbox
        .write("logs/1_abcdef1_1.xml", junit("a! a"))
        .write("logs/2_abcdef2_2.xml", junit("a! a"));
    assert_eq!(
        sandbox.dataset(COLUMNS),
        [
            "a passed true passed",
            "a failed false failed",
            "a #2 passed false failed",
            "test_a::a passed true passed",
            "test_a::b passed false passed"
        ]
    );
}

#[test]
fn jobs_that_only_look_alike_are_not_merged() {
    let sandbox = Sandbox::new();
    for (job, classes) in [("1.1", "A B"), ("1.2", "A! B"), ("2.1", "A B")] {
        sandbox.write(&format!("logs/abcdef1-{job}.log"), travis("openjdk8", "", &maven(classes)));
    }
    let rows = sandbox.dataset("build variant verdict flaky");
    let of_a: Vec<_> = rows.iter().step_by(2).collect();
    assert_eq!(
        of_a,
        ["1 openjdk8 passed false", "1 openjdk8 #2 failed false", "2 openjdk8 passed false"]
    );
    assert!(sandbox.run("stats").1.contains("some jobs of a build look the same"));
}

#[test]
fn the_logs_of_one_build_s_steps_stay_one_variant() {
    let sandbox = Sandbox::new();
    sandbox.write("logs/1/unit.log", maven("A!")).write("logs/1/integration.log", maven("B"));
    assert_eq!(
        sandbox.dataset("variant test job_status"),
        ["default a.B failed", "default a.A failed"]
    );
}

#[test]
fn real_runners_output_gives_the_rows_that_the_runner_meant() {
    for (file, status, rows) in [
        ("go-rerun-verbose.log", "passed", &["Steady passed false", "SecondTry passed true"][..]),
        ("gotestsum-retries.xml", "failed", &["SecondTry passed true", "Broken failed false"]),
        ("pytest-retries.xml", "failed", &["second_try passed true", "broken failed false"]),
        ("catch2.xml", "failed", &["known bug skipped false"]),
        ("xmlrunner.xml", "failed", &["two_fail failed false", "one_skips passed false"]),
        ("rspec.xml", "failed", &["Cart adds passed false", "Cart totals failed false"]),
        ("pytest-interrupted.log", "incomplete", &["before passed false"]),
        ("cargo-workspace.log", "failed", &["orders/integration::smoke failed false"]),
    ] {
        let sandbox = Sandbox::new();
        let found = sandbox.write(file, fixture(file)).recorded(&[file], COLUMNS);
        for row in rows {
            let alike = found.iter().filter(|it| it.ends_with(&format!("{row} {status}")));
            assert_eq!(alike.count(), 1, "{row} in {found:?}");
        }
        assert!(found.iter().all(|row| !row.contains(" #2")), "{found:?}");
    }
}
