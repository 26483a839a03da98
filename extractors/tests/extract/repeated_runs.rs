//! Tests that a run started by a test is not counted, and that one printed again counts once.

use super::*;

#[test]
fn a_run_that_a_test_starts_is_its_output() {
    for (name, expected) in [
        ("pytest-nested.log", (4, 0, 0)),
        ("unittest-nested.log", (4, 0, 0)),
        ("minitest-nested.log", (3, 0, 0)),
        ("mocha-nested.log", (5, 1, 0)),
        ("gtest-nested.log", (3, 1, 0)),
        ("cargo-workspace.log", (3, 1, 0)),
    ] {
        let got = fixture(name);
        assert_eq!((totals(&got), got.results.len() as u64), (expected, expected.0), "{name}");
        assert_eq!((got.complete, kinds(&got)), (true, vec![]), "{name}");
    }
}

#[test]
fn a_run_inside_a_pytest_progress_row_is_output() {
    let got = fixture("pytest-nested-marks.log");
    assert_eq!((verdicts(&got), totals(&got)), (vec!["test_spawns passed".to_owned()], (2, 0, 0)));
    let crashed = "== test session starts ==\ntest_a.py .Fatal Python error: Aborted\n";
    assert_eq!(
        log(&[crashed, &fixture_text("gtest.log")].concat()).totals,
        fixture("gtest.log").totals
    );
}

#[test]
fn mocha_s_outer_tests_keep_their_suites() {
    let suites: Vec<_> =
        fixture("mocha-nested.log").results.into_iter().map(|it| it.suite).collect();
    assert_eq!(suites, ["Cart", "Spawns", "Spawns again", "Spawns again", "Spawns at last"]);
}

#[test]
fn a_second_mocha_run_is_not_nested() {
    let run = |suite: &str| format!("\n  {suite}\n    ✔ adds\n\n  1 passing (2ms)\n\n");
    let got = log(&["  some output\n", &run("Cart"), &run("Page")].concat());
    assert_eq!(verdicts(&got), ["Cart::adds passed", "Page::adds passed"]);
}

const SUREFIRE_START: &str = "[INFO] Scanning for projects...\n T E S T S\nRunning a.BuildTest\n";
const SUREFIRE_END: &str = "Tests run: 1, Failures: 0, Errors: 0, Skipped: 0, Time elapsed: 9 s - in a.BuildTest\n\
                            Results:\nTests run: 1, Failures: 0, Errors: 0, Skipped: 0\n[INFO] BUILD SUCCESS\n";

#[test]
fn a_running_test_can_print_any_other_runner_s_log() {
    let go = ("=== RUN   TestBuild\n", "--- PASS: TestBuild (1.00s)\nPASS\nok  \tx/a\t1s\n");
    for (start, end) in [(SUREFIRE_START, SUREFIRE_END), go] {
        for inner in [
            "pytest-verbose.log",
            "mocha.log",
            "gtest.log",
            "gradle-events.log",
            "unittest-verbose.log",
        ] {
            let got = log(&[start, &fixture_text(inner), end].concat());
            assert_eq!(
                (totals(&got), got.complete, got.job.failed),
                ((1, 0, 0), true, false),
                "{inner} in {start}"
            );
        }
    }
}

#[test]
fn a_maven_build_is_a_test_s_own_only_if_that_test_then_ends() {
    let inner = fixture_text("surefire.log");
    let got = log(&[SUREFIRE_START, &inner, SUREFIRE_END].concat());
    assert_eq!((verdicts(&got), got.job.failed), (vec!["a.BuildTest passed".to_owned()], false));
    assert_eq!(log(&[SUREFIRE_START, &inner].concat()).totals, log(&inner).totals);
}

#[test]
fn a_run_after_a_crash_is_not_nested_in_it() {
    for (crash, whole) in [("gtest-crash.log", "gtest.log"), ("cargo-crash.log", "cargo.log")] {
        let got = log(&[fixture_text(crash), fixture_text(whole)].join("\n"));
        assert_eq!(verdicts(&got), [verdicts(&fixture(crash)), verdicts(&fixture(whole))].concat());
    }
}

#[test]
fn whatever_cat_prints_again_counts_once() {
    for name in log_names() {
        let text = fixture_text(&name);
        let once = fixture(&name);
        // gotestsum's own total is all that counts the tests of its quiet format.
        if once.complete && name != "go-rerun-quiet.log" {
            let twice = log(&format!("{text}\n##[group]Run cat test.log\n{text}"));
            assert_eq!((verdicts(&twice), twice.totals), (verdicts(&once), once.totals), "{name}");
        }
    }
}

#[test]
fn equal_runs_are_one_only_where_their_durations_rule_out_chance() {
    let run = |seconds: &str| format!("test_a (a.B) ... ok\nRan 1 test in {seconds}s\nOK\n");
    for (first, second, tests) in
        [("12.345", "12.345", 1), ("12.345", "12.346", 2), ("0.150", "0.150", 2)]
    {
        assert_eq!(log(&(run(first) + &run(second))).totals.tests, tests, "{first} {second}");
    }
}

#[test]
fn gradle_s_copy_of_a_test_s_output_holds_no_run() {
    let indented: String =
        fixture_text("gtest.log").lines().map(|line| format!("    {line}\n")).collect();
    let got = log(&format!(
        "> Task :test\n\nATest > b STANDARD_OUT\n{indented}\nATest > b PASSED\nBUILD SUCCESSFUL\n"
    ));
    assert_eq!(verdicts(&got), ["ATest::b passed"]);
}

#[test]
fn gotestsum_after_a_plain_go_test_is_a_run_of_its_own() {
    let got = log("ok  \tx/a\t0.1s\nFAIL b.TestX (0.00s)\nDONE 1 tests, 1 failure in 1s\n");
    assert_eq!(verdicts(&got), ["x/a passed", "b::TestX failed"]);
}
