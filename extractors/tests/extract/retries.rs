//! Tests that results of one name are marked as attempts only where the log shows a retry.

use super::*;

/// Returns whether the job counts as failed once retries are allowed for: the log says that it
/// failed, or has a failure that was not retried.
fn fails(got: &Extraction) -> bool {
    let retried = got.results.iter().filter(|result| result.retried);
    got.job.failed || got.totals.failed > retried.map(|result| result.failures).sum()
}

fn of_test(got: &Extraction, name: &str) -> Vec<String> {
    let own = verdicts(got)
        .into_iter()
        .filter_map(|line| Some(line.split_once(&format!("::{name} "))?.1.to_owned()));
    own.collect()
}

#[test]
fn gotestsum_accepts_a_rerun_in_every_format() {
    for format in ["testname", "pkgname", "verbose"] {
        let got = fixture(&format!("go-rerun-{format}.log"));
        assert_eq!(of_test(&got, "TestSecondTry"), ["failed retried", "passed"], "{format}");
        assert_eq!((totals(&got), fails(&got)), ((7, 3, 0), false), "{format}");
    }
    assert!(!fails(&fixture("go-rerun-quiet.log")));
}

#[test]
fn gotestsum_s_last_failure_stands() {
    let got = log(
        "DONE 2 tests, 2 failures in 1s\n=== Failed\n=== FAIL: a TestX (0.00s)\n=== FAIL: a TestY (0.00s)\n\
                   === FAIL: a TestX (re-run 1) (0.00s)\nDONE 2 runs, 4 tests, 3 failures in 2s\n",
    );
    assert_eq!(of_test(&got, "TestX"), ["failed retried", "failed"]);
    assert_eq!(of_test(&got, "TestY"), ["failed retried", "passed"]);
    assert!(fails(&got));
}

#[test]
fn gotestsum_passes_json_through() {
    let round = |action: &str| {
        format!(
            "{{\"Action\":\"{action}\",\"Package\":\"x/a\",\"Test\":\"TestX\"}}\n{{\"Action\":\"{action}\",\"Package\":\"x/a\"}}\n"
        )
    };
    let first = round("fail");
    let second = round("pass");
    let got = log(&format!(
        "{first}DONE 1 tests, 1 failure in 1s\n{second}=== Failed\n=== FAIL: a TestX (0.00s)\nDONE 2 runs, 2 tests, 1 failure in 2s\n"
    ));
    assert_eq!(verdicts(&got), ["x/a::TestX failed retried", "x/a::TestX passed"]);
    assert_eq!((totals(&got), fails(&got)), ((2, 1, 0), false));
}

#[test]
fn a_repeat_that_fails_once_is_failed_and_flaky() {
    let go = log(&format!("$ go test -v -count=2\n{}", fixture_text("go-count-verbose.log")));
    assert_eq!(of_test(&go, "TestSecondTry"), ["failed flaky"]);
    assert_eq!(of_test(&go, "TestSteady"), ["passed"]);
    let gtest = fixture("gtest-repeat.log");
    assert_eq!(
        (of_test(&gtest, "SecondTry"), totals(&gtest)),
        (vec!["failed flaky".to_owned()], (6, 1, 0))
    );
}

#[test]
fn go_s_repeats_are_flaky_only_after_a_command_with_count() {
    for (echo, expected) in [
        ("##[group]Run go test -count 10 ./...", "failed flaky"),
        ("CGO_ENABLED=0 gotestsum -- -count=2", "failed flaky"),
        ("", "failed"),
        ("$ go test -count=1 -cpu 1,2", "failed"),
        ("$ go test -count=2 -cpu=1,2", "failed"),
        ("$ go test -count=2 ./a\n$ make test", "failed"),
        ("##[group]Run go test -count=2 ./a\n##[group]Run make test", "failed"),
    ] {
        let got = log(&format!("{echo}\n{}", fixture_text("go-count-verbose.log")));
        assert_eq!(of_test(&got, "TestSecondTry"), [expected], "{echo}");
    }
}

#[test]
fn merged_repeats_add_up_to_the_totals() {
    for got in ["go-count-verbose.log", "gtest-repeat.log"].map(fixture) {
        assert_eq!(failfirst_extractors::Totals::of(&got.results), got.totals);
        assert!(got.results.iter().all(|result| result.count == 2 && !result.partial));
    }
}

#[test]
fn a_go_name_that_repeats_alone_is_two_tests() {
    for name in ["go-twins-verbose.log", "go-twins-testname.log"] {
        assert_eq!(of_test(&fixture(name), "TestAdds"), ["failed", "passed"], "{name}");
    }
}

#[test]
fn pytest_s_plugins_and_jest_show_a_flaky_pass() {
    for name in ["pytest-retry.log", "pytest-flaky.log"] {
        assert_eq!(of_test(&fixture(name), "test_second_try"), ["passed flaky"], "{name}");
        assert_eq!(of_test(&fixture(name), "test_broken"), ["failed"], "{name}");
    }
    let marks = log(
        "== test session starts ==\na.py .R.\nb.py RF.\n== 1 failed, 3 passed, 2 rerun in 0.1s ==\n",
    );
    assert_eq!(verdicts(&marks), ["a passed flaky", "b failed"]);
    let jest = fixture("jest-titles.log");
    assert_eq!(of_test(&jest, "second try"), ["passed flaky"]);
    assert_eq!(of_test(&jest, "twice"), ["passed", "failed"]);
}

#[test]
fn rspec_retry_s_messages_leave_the_tree_whole() {
    let got = log(
        "\nCart\n  adds\n\n1st Try error in ./a_spec.rb:4:\n\nexpected: 2\n\n(compared using ==)\n\n\
                   RSpec::Retry: 2nd try ./a_spec.rb:4\n  totals\n\nFinished in 0.1 seconds (files took 0.1 seconds to load)\n\
                   2 examples, 0 failures\n",
    );
    assert_eq!(verdicts(&got), ["Cart adds passed", "Cart totals passed"]);
}

/// Returns the cases of one Gradle task that are marked as retried.
fn retried_by_gradle(events: &[&str], task_failed: bool) -> Vec<String> {
    let events: String = events.iter().map(|event| format!("\nCartTest > {event}\n")).collect();
    let end = if task_failed { "> Task :test FAILED\nBUILD FAILED" } else { "BUILD SUCCESSFUL" };
    let results = log(&format!("> Task :test\n{events}\n{end} in 1s\n")).results;
    results.into_iter().filter(|result| result.retried).filter_map(|result| result.case).collect()
}

#[test]
fn gradle_s_retries_come_last_and_fit_the_task_s_status() {
    assert_eq!(
        retried_by_gradle(&["a FAILED", "b PASSED", "a FAILED", "a PASSED"], false),
        ["a", "a"]
    );
    assert_eq!(
        retried_by_gradle(&["a() FAILED", "b() FAILED", "a() PASSED", "b() FAILED"], true),
        ["a()", "b()"]
    );
    for distinct in [
        &["a() FAILED", "a() PASSED"][..],
        &["row FAILED", "row FAILED"],
        &["a() FAILED", "b() FAILED", "a() PASSED"],
        &["a() FAILED", "a() FAILED", "b() PASSED"],
    ] {
        assert_eq!(retried_by_gradle(distinct, true), [""; 0], "{distinct:?}");
    }
}

#[test]
fn rows_of_one_name_keep_their_own_verdicts() {
    let nunit = log(
        "NUnit Console 3.16.3\nTest Files\nFailed => A.B.Row\nPassed => A.B.Row\nFailed => A.B.Row\n\
                     Errors, Failures and Warnings\n1) Failed : A.B.Row\n2) Failed : A.B.Row\n\
                     Test Run Summary\nTest Count: 3, Passed: 1, Failed: 2\n",
    );
    assert_eq!(of_test(&nunit, "Row"), ["failed", "passed", "failed"]);
    let rule = "=".repeat(70);
    let nose = log(&format!(
        "It adds ... FAIL\nIt adds ... ok\n{rule}\nFAIL: It adds\nRan 2 tests in 0.1s\nFAILED (failures=1)\n"
    ));
    assert_eq!(of_test(&nose, "It adds"), ["failed", "passed"]);
}

fn maven(class: &str, failures: u8) -> String {
    let counts = format!("Tests run: 1, Failures: {failures}, Errors: 0, Skipped: 0");
    let status = if failures > 0 { "FAILURE" } else { "SUCCESS" };
    format!(
        "[INFO] Scanning for projects...\n T E S T S\nRunning {class}\n{counts}, Time elapsed: 1 s - in {class}\n\
         Results:\n{counts}\n[INFO] BUILD {status}\n"
    )
}

const TRAVIS_RETRY: &str = "The command \"mvn test\" failed. Retrying, 2 of 3.\n";

#[test]
fn a_service_s_retry_excuses_the_failed_attempt() {
    for (begin, retry) in [
        ("$ travis_retry mvn test\n", TRAVIS_RETRY),
        (
            "##[group]Run nick-fields/retry@v3\n",
            "##[warning]Attempt 1 failed. Reason: Child_process exited with error code 1\n",
        ),
        ("[Pipeline] retry\n", "ERROR: script returned exit code 1\nRetrying\n"),
    ] {
        let failed = maven("a.CartTest", 1);
        let passed = maven("a.CartTest", 0);
        let got = log(&format!("{passed}{begin}{failed}{retry}{passed}"));
        assert_eq!(
            verdicts(&got),
            ["a.CartTest passed", "a.CartTest failed retried", "a.CartTest passed"],
            "{begin}"
        );
        assert!(!fails(&got), "{begin}");
        assert!(fails(&log(&format!("{begin}{failed}{retry}{failed}"))), "{begin}");
        assert!(log(&format!("{failed}{begin}{failed}{retry}{passed}")).job.failed, "{begin}");
    }
}

#[test]
fn a_retry_inside_a_script_leaves_the_script_s_other_runs() {
    let text =
        [&maven("a.PageTest", 1), &maven("a.CartTest", 1), TRAVIS_RETRY, &maven("a.CartTest", 0)];
    let got = log(&text.concat());
    assert_eq!(
        verdicts(&got),
        ["a.PageTest failed", "a.CartTest failed retried", "a.CartTest passed"]
    );
    assert!(fails(&got));
}

#[test]
fn a_retried_crash_or_collection_error_leaves_the_job_whole() {
    let passes = "== test session starts ==\na.py .\n== 1 passed in 0.1s ==\n";
    for name in ["pytest-crash.log", "pytest-collection-error.log"] {
        let got = log(&[&fixture_text(name), "\n", TRAVIS_RETRY, passes].concat());
        assert!(got.complete && !fails(&got), "{name}");
    }
}

#[test]
fn a_test_s_own_words_are_no_retry() {
    for words in [
        "Retrying\n",
        "Attempt 1 failed. Reason: refused\n",
        "[Pipeline] parallel\n[Pipeline] retry\nRetrying\n",
    ] {
        let got = log(&[&maven("a.CartTest", 1), words, &maven("a.CartTest", 0)].concat());
        assert_eq!(verdicts(&got), ["a.CartTest failed", "a.CartTest passed"], "{words}");
    }
}

fn retried(text: &str) -> Vec<String> {
    let results = log(text).results.into_iter().filter(|result| result.retried);
    results.map(|result| result.case.unwrap_or(result.suite)).collect()
}

/// Replaces the last `old` in `text`.
fn replace_last(text: &str, old: &str, new: &str) -> String {
    let (before, after) = text.rsplit_once(old).expect(old);
    [before, new, after].concat()
}

#[test]
fn a_run_of_the_last_failures_retries_them() {
    for (name, expected) in [
        ("pytest-last-failed.log", &["test_second_try", "test_broken"][..]),
        ("rspec-only-failures.log", &["Cart needs a second try"]),
        ("ctest-rerun-failed.log", &["second_try"]),
    ] {
        assert_eq!(retried(&fixture_text(name)), expected, "{name}");
    }
    let next_step = "##[group]Run ctest --rerun-failed\nTest project";
    let text = replace_last(&fixture_text("ctest-rerun-failed.log"), "Test project", next_step);
    assert_eq!(retried(&text), ["second_try"]);
}

#[test]
fn a_second_run_with_no_sign_or_of_another_project_retries_nothing() {
    let in_tox = "py39: commands[0]> pytest\n== test session starts";
    for (name, old, new) in [
        ("pytest-last-failed.log", "previous 2 failures", "previous 2 failures first"),
        ("pytest-last-failed.log", "rerun previous 2 failures", "no previously failed tests"),
        ("pytest-last-failed.log", "rootdir: /build", "rootdir: /other"),
        ("pytest-last-failed.log", "============================= test session starts", in_tox),
        ("rspec-only-failures.log", "last_run_status", "focus"),
        ("ctest-rerun-failed.log", "Test project /build", "Test project /other"),
        ("ctest-rerun-failed.log", "Test #2", "Test #1"),
    ] {
        assert_eq!(retried(&replace_last(&fixture_text(name), old, new)), [""; 0], "{new}");
    }
    let whole = "Test project /b\n1/1 Test #1: a ...***Failed  0.01 sec\n0% tests passed, 1 tests failed out of 1\n";
    assert_eq!(retried(&whole.repeat(2)), [""; 0]);
}

#[test]
fn a_rerun_retries_only_the_failures_that_it_names_or_counts() {
    let first = "== test session starts ==\na.py FF.\nb.py F\n== 3 failed, 1 passed in 0.1s ==\n";
    let start = "== test session starts ==\nrun-last-failure: rerun previous 2 failures\n";
    assert_eq!(retried(&format!("{first}{start}a.py .\nb.py .\n== 2 passed in 0.1s ==\n")), ["b"]);
    let unnamed =
        replace_last(&fixture_text("rspec-only-failures.log"), "Cart\n  needs a second try", ".");
    assert_eq!(retried(&unnamed), ["Cart needs a second try"]);
}
