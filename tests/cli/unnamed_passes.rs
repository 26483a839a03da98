//! Tests of the jobs that do not name their passing tests: their granularity, the passes that are
//! inferred for them, and which of them are scored.

use crate::git_repository::Code;
use crate::support::*;

const ROW: &str = "build test verdict evidence test_list";

/// Builds the log of `pytest -q` for `total` tests of `test_a.py`, of which these failed.
fn quiet(total: usize, failed: &str) -> String {
    let failed: Vec<_> = failed.split_whitespace().collect();
    let passed = total - failed.len();
    let marks = "F".repeat(failed.len()) + &".".repeat(passed);
    let list: String =
        failed.iter().map(|name| format!("FAILED test_a.py::{name} - assert 0\n")).collect();
    match failed.len() {
        0 => format!("{marks} [100%]\n{passed} passed in 0.10s\n"),
        count => format!(
            "{marks} [100%]\n=== short test summary info ===\n{list}{count} failed, {passed} passed in 0.10s\n"
        ),
    }
}

/// Builds the default log of Gradle's `test` task with `total` cases, in which these classes failed.
fn gradle(total: usize, failed: &str) -> String {
    let failure = |class| {
        format!("{class} > adds() FAILED\n    java.lang.AssertionError at {class}.java:7\n\n")
    };
    let list: String = failed.split_whitespace().map(failure).collect();
    match failed.split_whitespace().count() {
        0 => "> Task :testClasses\n> Task :test\n\nBUILD SUCCESSFUL in 2s\n".to_owned(),
        count => format!(
            "> Task :testClasses\n\n> Task :test FAILED\n\n{list}{total} tests completed, {count} failed\n\nBUILD FAILED in 2s\n"
        ),
    }
}

/// Returns a sandbox with a build for each log.
fn with_builds(logs: &[&str]) -> Sandbox {
    let sandbox = Sandbox::new();
    for (log, build) in logs.iter().zip(1..) {
        sandbox.write(&format!("logs/{build}/linux/job.log"), log);
    }
    sandbox
}

/// Makes a repository in `code` with three test classes of two cases, and returns its commit.
fn java_project(sandbox: &Sandbox) -> String {
    let class = |name| {
        format!(
            "package shop;\nclass {name} {{\n  @Test void adds() {{}}\n  @Test void removes() {{}}\n}}\n"
        )
    };
    let files = ["CartTest", "PageTest", "TaxTest"]
        .map(|name| (format!("src/test/java/shop/{name}.java"), class(name)));
    let code = Code::new(sandbox.path("code"));
    let commit = code.commit(&[], &files.each_ref().map(|(path, text)| (&**path, &**text)));
    code.branch("main", commit);
    code.check_out(commit);
    commit.to_string()
}

#[test]
fn a_job_gives_its_failures_and_one_with_only_totals_counts_as_a_run() {
    let red = "Results :\nTests run: 4, Failures: 1, Errors: 0, Skipped: 0\n";
    let sandbox = with_builds(&[&quiet(3, ""), red, &quiet(3, "b")]);
    assert_eq!(sandbox.dataset(ROW), ["3 test_a::b failed observed partial"]);
    let counts = serde_json::json!({"builds": 3, "failing_builds": 2, "unscored_jobs": 3});
    assert_holds(&sandbox.json("stats")[0], &counts);
    sandbox.run("export --format jobs --out jobs.csv");
    assert_eq!(
        sandbox.columns("jobs.csv", "status tests failed named_tests fate"),
        ["passed 3 0 none used", "failed 4 1 none used", "failed 3 1 failures used"]
    );
}

#[test]
fn a_project_with_only_totals_is_mined() {
    let sandbox = with_builds(&[&quiet(3, ""), &quiet(4, "")]);
    let (summary, _) = sandbox.run("mine logs --out out");
    assert!(summary.contains("2 jobs used") && summary.contains("--junitxml"), "{summary}");
    assert_eq!(sandbox.rows("out/jobs.csv").len(), 2);
    assert!(sandbox.rows("out/results.csv").is_empty());
}

#[test]
fn a_suite_whose_other_cases_are_unnamed_has_no_count_or_duration() {
    let sandbox = with_builds(&[&fixture("dotnet.log")]);
    assert_eq!(sandbox.dataset("test failures count seconds"), ["Shop.Tests.CartTests 3  "]);
}

#[test]
fn passes_come_from_an_earlier_job_with_the_same_total_in_its_order() {
    let sandbox = with_builds(&[&pytest("c a b"), &quiet(3, "b")]);
    assert_eq!(
        sandbox.dataset(&format!("{ROW} seconds"))[3..],
        [
            "2 test_a::c passed inferred complete ",
            "2 test_a::a passed inferred complete ",
            "2 test_a::b failed observed complete "
        ]
    );
    assert_eq!(sandbox.json("replay --runs 1")[0]["failing_builds"], 1);

    sandbox.run("export --observed-only --out observed.csv");
    assert_eq!(sandbox.columns("observed.csv", ROW)[3..], ["2 test_a::b failed observed partial"]);
    sandbox.run("export dataset.csv --observed-only --out filtered.csv");
    assert_eq!(sandbox.read("filtered.csv"), sandbox.read("observed.csv"));
    sandbox.run("export dataset.csv --out again.csv");
    assert_eq!(sandbox.read("again.csv"), sandbox.read("dataset.csv"));
}

#[test]
fn no_pass_is_inferred_from_a_list_that_the_job_contradicts() {
    let cut_off = quiet(3, "b") + "The job exceeded the maximum time limit for jobs\n";
    let unnamed = quiet(3, "b").replace("1 failed, 2 passed", "2 failed, 1 passed");
    let skipping = quiet(3, "b").replace("2 passed", "1 passed, 1 skipped");
    for log in [quiet(2, "b"), quiet(9, "b"), quiet(3, "new"), cut_off, unnamed, skipping] {
        let rows = with_builds(&[&pytest("a b c"), &log]).dataset("verdict test_list");
        assert_eq!(rows[3..], ["failed partial"], "{log}");
    }
}

#[test]
fn a_test_that_failed_recovers_unless_the_next_job_stopped_sooner() {
    let stopped = format!("$ pytest -q -x\n{}", quiet(2, "a"));
    let sandbox = with_builds(&[&quiet(5, "b"), &stopped, &quiet(5, ""), &quiet(5, "b")]);
    assert_eq!(
        sandbox.dataset("build test verdict first_failure"),
        [
            "1 test_a::b failed true",
            "2 test_a::a failed true",
            "3 test_a::a passed false",
            "3 test_a::b passed false",
            "4 test_a::a passed false",
            "4 test_a::b failed true"
        ]
    );
}

#[test]
fn a_list_that_depends_on_outcomes_teaches_and_is_never_scored() {
    // Build 1 takes its list from build 2, and build 3 has only its own failure.
    let sandbox = with_builds(&[&quiet(3, "c"), &pytest("a b c!"), &quiet(9, "new")]);
    let mut lists = sandbox.dataset("build test_list");
    lists.dedup();
    assert_eq!(lists, ["1 later", "2 complete", "3 partial"]);
    for history in ["", " dataset.csv"] {
        let scores = &sandbox.json(&format!("replay{history} --policy recent --runs 8"))[0];
        assert_eq!(scores["failing_builds"], 1);
        // Build 1 taught the policy to run `c` first in build 2.
        assert!((mean(scores, "napfd") - 5.0 / 6.0).abs() < 1e-9, "{scores}");
    }
    sandbox.run("export --format features --out rows.csv");
    assert_eq!(sandbox.columns("rows.csv", "build"), ["2"; 3]);
    let (_, note) = sandbox.run("export --format retecs --out retecs.csv");
    assert_eq!(sandbox.rows("retecs.csv").len(), 3);
    assert!(note.contains("left out 2 jobs whose list of tests is not complete"), "{note}");
}

#[test]
fn an_inferred_job_s_order_does_not_look_ahead_to_its_outcome_or_later_ones() {
    let order = |own: &str, later: &str, policy: &str| {
        let logs = [
            pytest("a b! c d e"),
            quiet(5, "d"),
            quiet(5, own),
            quiet(5, later),
            pytest("a b c d e!"),
        ];
        let sandbox = with_builds(&logs.each_ref().map(String::as_str));
        sandbox.run("harvest logs");
        sandbox.run(&format!("replay --policy {policy} --runs 1 --orders orders.csv"));
        let mut rows = sandbox.columns("orders.csv", "build strategy rank test");
        rows.retain(|row| row.starts_with("3 "));
        assert!(rows.len() >= 5, "{rows:?}");
        rows
    };
    for policy in ["auto", "frrmab", "original", "recent"] {
        assert_eq!(order("a", "c", policy), order("c e", "a b", policy), "{policy}");
    }
    assert_ne!(order("a", "c", "optimal"), order("c e", "a b", "optimal"));
}

#[test]
fn with_a_repository_the_commit_s_classes_are_the_list() {
    let sandbox = Sandbox::new();
    let commit = java_project(&sandbox);
    for (build, log) in
        [gradle(6, ""), gradle(6, "PageTest"), gradle(2, "TaxTest")].iter().enumerate()
    {
        sandbox.write(&format!("logs/{}_{commit}_{build}.log", build + 1), log);
    }
    sandbox.run("mine logs --repo code --out out");
    assert_eq!(
        sandbox.columns("out/results.csv", ROW),
        [
            "1 shop.CartTest passed inferred complete",
            "1 shop.PageTest passed inferred complete",
            "1 shop.TaxTest passed inferred complete",
            "2 shop.CartTest passed inferred complete",
            "2 shop.PageTest failed observed complete",
            "2 shop.TaxTest passed inferred complete",
            "3 shop.TaxTest failed observed partial"
        ]
    );
    // The store keeps the lists, so nothing later needs the repository.
    let first = sandbox.read("out/results.csv");
    assert_eq!(sandbox.json("mine logs --out out")[0]["harvest"]["unchanged_jobs"], 3);
    assert_eq!(sandbox.read("out/results.csv"), first);
    sandbox.run("store check --store out");
}

#[test]
fn gradle_s_default_log_is_recorded_and_ordered() {
    let sandbox = Sandbox::new();
    java_project(&sandbox);
    let cached = gradle(6, "").replace(":test\n", ":test FROM-CACHE\n");
    for (build, log) in [gradle(6, ""), gradle(6, "TaxTest"), cached].iter().enumerate() {
        sandbox.write("job.log", log).run(&format!("record job.log --build {build}"));
        sandbox.run(&format!("record job.log --build {build} --repo code --store listed"));
    }
    let (order, warning) = sandbox.run("order");
    assert_eq!(order, "TaxTest\n");
    assert!(warning.contains("this is not every test"), "{warning}");
    sandbox.write("tests.txt", "shop.CartTest\nshop.TaxTest\n");
    assert_eq!(sandbox.run("order --tests tests.txt").0, "shop.TaxTest\nshop.CartTest\n");

    let (order, warning) = sandbox.run("order --store listed");
    assert!(order.starts_with("shop.TaxTest\n") && order.lines().count() == 3, "{order}");
    assert_eq!(warning, "");
}

#[test]
fn a_live_order_of_quiet_jobs_is_the_same_without_the_cache() {
    let sandbox = Sandbox::new();
    for build in 1..=70 {
        let failed = ["", "a", "", "c d", "b"][build % 5];
        let log = if build % 20 == 1 { pytest("a b c d") } else { quiet(4, failed) };
        sandbox.write("job.log", log).run(&format!("record job.log --build {build}"));
    }
    let warm = sandbox.run("order --explain").0;
    std::fs::remove_dir_all(sandbox.path(".failfirst/cache")).unwrap();
    assert_eq!(sandbox.run("order --explain").0, warm);
    assert_eq!(sandbox.run("order").0.lines().count(), 4);
}

#[test]
fn a_language_is_tracked_by_file_if_many_of_its_jobs_name_nothing_finer() {
    let go = fixture("go-verbose.log");
    let sandbox = with_builds(&[&fixture("pytest.log"), &fixture("pytest-verbose.log"), &go]);
    let rows = sandbox.dataset("build test verdict");
    let files = ["tests.test_cart failed", "tests.web.test_page failed"];
    assert_eq!(rows[..4], [1, 2].map(|build| files.map(|file| format!("{build} {file}"))).concat());
    assert!(rows[4..].iter().all(|row| row.contains("::")), "{rows:?}");
    assert!(sandbox.run("mine logs --out out").0.contains("A test is a file in Python"));

    // Live orders keep naming cases, and a setting wins.
    assert!(sandbox.run("order").0.contains("tests.test_cart::test_totals\n"));
    sandbox.run("export --granularity case --out cases.csv");
    assert!(sandbox.columns("cases.csv", "test").iter().all(|test| test.contains("::")));
}

#[test]
fn one_coarse_job_among_many_leaves_the_others_their_cases() {
    let dots = "=== test session starts ===\n\ntest_a.py .. [100%]\n\n=== 2 passed in 0.10s ===\n";
    let verbose = pytest("a b");
    let sandbox = with_builds(&[&[&*verbose; 10][..], &[dots]].concat());
    assert_eq!(
        sandbox.dataset("test evidence")[20..],
        ["test_a::a inferred", "test_a::b inferred"]
    );
}

#[test]
fn a_job_with_a_quiet_runner_beside_a_verbose_one_is_unscored_only_if_the_quiet_one_fails() {
    let sandbox = with_builds(&[&(maven("A! B") + &quiet(3, "")), &(maven("A") + &quiet(7, "b"))]);
    assert_eq!(
        sandbox.dataset("build test verdict test_list"),
        [
            "1 a.A failed complete",
            "1 a.B passed complete",
            "2 test_a::b failed partial",
            "2 a.A passed partial"
        ]
    );
}

#[test]
fn advice_names_no_option_that_the_job_gave() {
    let sandbox = with_builds(&[&format!("$ pytest -q --junitxml=out.xml\n{}", quiet(3, "b"))]);
    let (summary, _) = sandbox.run("harvest logs");
    assert!(summary.contains("-vv") && !summary.contains("--junitxml"), "{summary}");
}
