//! Tests of the runner versions, options and plugins that the fixtures do not cover.

use failfirst_extractors::DiagnosticKind::*;

use super::*;

#[track_caller]
fn assert_reads(text: &str, counts: (u64, u64, u64), results: &[&str]) -> Extraction {
    let got = log(text);
    assert_eq!(
        (totals(&got), verdicts(&got)),
        (counts, results.iter().map(|&r| r.into()).collect())
    );
    assert!(got.complete, "{:?}", got.diagnostics);
    got
}

const SESSION: &str = "=== test session starts ===\n";

#[test]
fn pytest_2() {
    let text = "t/a.py:3: Cart.test_adds PASSED\nt/a.py::Cart::()::test_totals xfail\n\
                === 1 passed, 1 xfailed in 0.02 seconds ===\n";
    let results = ["t.a.Cart::test_adds passed", "t.a.Cart::test_totals skipped"];
    assert_reads(&format!("{SESSION}{text}"), (2, 0, 1), &results);
}

#[test]
fn pytest_s_long_lines_have_no_rules() {
    let name = format!("test_{}", "long".repeat(20));
    let text = format!(
        "{SESSION}=== FAILURES ===\n {name} \nE  assert 0\n \
         1 failed, 120 passed, 1 skipped, 1 xfailed, 1 xpassed, 120 warnings in 1.04 seconds \n"
    );
    assert_reads(&text, (124, 1, 2), &[&format!("::{name} failed")]);
}

#[test]
fn pytest_s_progress_rows_match_failures_and_durations_to_files() {
    let text = "t/a.py ..F\nt/b.py F.\n=== FAILURES ===\n___ Cart.test_x ___\n___ test_y[1.5] ___\n\
                === slowest 1 durations ===\n0.50s call     t/b.py::test_z\n0.25s setup    t/b.py::test_z\n\
                === 2 failed, 3 passed in 1.00s ===\n";
    let got = assert_reads(&format!("{SESSION}{text}"), (5, 2, 0), &["t.a failed", "t.b failed"]);
    let failed: Vec<_> = got.results.iter().flat_map(|file| &file.failed_cases).collect();
    assert_eq!(failed, ["t.a.Cart#test_x", "test_y[1.5]"]);
    assert_eq!(got.results[1].case_seconds["test_z"], 0.75);
}

#[test]
fn pytest_s_durations_name_passes_only_if_nothing_else_is_unnamed() {
    let timed = "..  [100%]\n=== slowest durations ===\n0.50s call     a.py::test_x\n0.10s call     a.py::test_y\n";
    let got = assert_reads(
        &format!("{timed}2 passed in 0.70s\n"),
        (2, 0, 0),
        &["a::test_x passed", "a::test_y passed"],
    );
    assert_eq!((got.results[0].seconds, got.results[0].partial), (Some(0.5), false));
    assert!(
        log(&format!("{timed}3 passed in 0.70s\n")).results.iter().all(|result| result.partial)
    );
    assert_reads(&format!("{timed}1 passed, 1 xfailed in 0.70s\n"), (2, 0, 1), &[]);
}

#[test]
fn pytest_s_other_endings() {
    let sugar = "Test session starts (platform: linux)\n\nResults (0.07s):\n   4 passed\n   1 failed\n     \
                 - t/a.py:4 Cart.test_b\n   1 skipped\n";
    assert_reads(sugar, (6, 1, 1), &["t.a.Cart::test_b failed"]);
    assert_reads(&format!("{SESSION}=== 7 tests collected in 0.02s ===\n"), (0, 0, 0), &[]);
    assert_reads("..s.  [100%]\nFinished: SUCCESS\n", (4, 0, 1), &[]);
}

#[test]
fn pytest_s_nested_and_reprinted_runs_count_once_and_a_retry_twice() {
    let inner = format!("{SESSION}in.py::test_i PASSED\n=== 1 passed in 0.01s ===\n");
    let end = "=== 1 failed in 0.30s ===\n";
    let text = format!(
        "{SESSION}a.py::test_x FAILED\n=== FAILURES ===\n___ test_x ___\n{inner}{end}{end}"
    );
    assert_reads(&text, (1, 1, 0), &["a::test_x failed"]);

    let got = log(&format!("{SESSION}a.py::test_x PASSED\nSegmentation fault\n{inner}"));
    assert_eq!((totals(&got), kinds(&got)), ((2, 0, 0), vec![CutOff]));
}

#[test]
fn unittest_s_lines_can_be_far_apart() {
    let output = "saved\n".repeat(300);
    let text = format!(
        "checking for gcc ... ok\ntest_a (m.C)\n{output}Adds. ... ok\nfooter: test_b (m.C) ... ok\n\
         Ran 2 tests in 0.1s\n{output}OK\n"
    );
    assert_reads(&text, (2, 0, 0), &["m.C::test_a passed", "m.C::test_b passed"]);
    assert_reads("Ran 9 tests in 0.1s\n\nPASSED (skips=1, successes=8)\n", (9, 0, 1), &[]);
}

#[test]
fn gradle_with_testng_or_the_test_logger() {
    let testng = ":test\nGradle suite > Gradle test > a.CartTest.totals[0](1.5) FAILED\n\
                  Gradle suite > Gradle test > a.PageTest > renders FAILED\n9 tests completed, 2 failed\nBUILD FAILED\n";
    let got = assert_reads(
        testng,
        (9, 2, 0),
        &["a.CartTest::totals[0](1.5) failed", "a.PageTest::renders failed"],
    );
    assert!(got.results[0].partial && got.job.failed);

    let logger = "> Task :test\n\na.CartTest\n\n  Test adds() PASSED (1.2s)\n  Test totals() FAILED\n\n\
                  CartTest > totals() FAILED\n\nFAILURE: Executed 2 tests in 1.2s (1 failed)\n\
                  2 tests completed, 1 failed\nBUILD FAILED in 3s\n";
    let got = assert_reads(
        logger,
        (2, 1, 0),
        &["a.CartTest::adds() passed", "a.CartTest::totals() failed"],
    );
    assert_eq!(got.results[0].seconds, Some(1.2));
}

#[test]
fn gradle_s_total_finds_its_task_whatever_falls_between() {
    for text in [
        ":a:test\nT > one PASSED\n:b:compileJava\nT > two FAILED\n2 tests completed, 1 failed\nBUILD FAILED\n",
        "> Task :a:test\nT > one PASSED\nBUILD FAILED in 1s\n2 tests completed, 1 failed\n\
         > Task :a:test FAILED\nT > two FAILED\n3 actionable tasks: 3 executed\n",
        ":a:test\nT > one PASSED\n> Building 9%\x1b[13D\x1b[0KT > two FAILED\n2 tests completed, 1 failed\nBUILD FAILED\n",
    ] {
        let got = assert_reads(text, (2, 1, 0), &["T::one passed", "T::two failed"]);
        assert_eq!(got.results[1].module.as_deref(), Some("a"));
    }
}

#[test]
fn ant_s_classes_in_threads() {
    let counts = "Tests run: 2, Failures: 0, Errors: 0, Skipped: 0, Time elapsed: 1,002.5 sec";
    let text = format!(
        "[junit] Running a.One in thread 1\n[junit] Running a.Two in thread 2\n[junit] Running testFoo\n\
         [junit] {counts}, Thread: 1, Class: a.One\n[junit] {counts}, Thread: 2, Class: a.Two\nBUILD SUCCESSFUL\n"
    );
    let got = assert_reads(&text, (4, 0, 0), &["a.One passed", "a.Two passed"]);
    assert_eq!((got.results[0].seconds, kinds(&got)), (Some(1002.5), vec![]));
}

#[test]
fn early_go_and_output_that_looks_like_its_own() {
    let text = "=== RUN TestA-2\n--- PASS: TestA-2 (0.01 seconds)\n=== RUN   TestB\nPASS\n  \
                saved--- FAIL: TestB (0.00s)\n=== RUN: ExampleC\n--- PASS: ExampleC (12.5us)\nFAIL\nFAIL\tx/a\t0.1s\n\
                testing: warning: no tests to run\nPASS\nok  \tx/b\t0.1s\n--- FAIL: TestB (0.00s)\n";
    assert_reads(
        text,
        (3, 1, 0),
        &["x/a::TestA passed", "x/a::TestB failed", "x/a::ExampleC passed"],
    );
}

#[test]
fn gotestsum_s_reruns_errors_and_quiet_format() {
    let rerun = "FAIL a.TestX (0.00s)\nPASS a.TestY (0.00s)\nDONE 2 tests, 1 failure in 3.5s\n\
                 PASS a.TestX (re-run 1) (0.00s)\n=== Failed\n=== FAIL: a TestX (0.00s)\nDONE 2 runs, 3 tests, 1 failure in 4.1s\n";
    let got = assert_reads(
        rerun,
        (3, 1, 0),
        &["a::TestX failed retried", "a::TestY passed", "a::TestX passed"],
    );
    assert!(!got.job.failed);
    assert!(assert_reads("DONE 2 tests, 1 error in 0.5s\n", (2, 0, 0), &[]).job.failed);
    assert_reads("ok  \tx\t0.1s\nDONE 5 tests, 1 skipped in 0.5s\n", (5, 0, 1), &["x passed"]);
}

#[test]
fn cargo_s_programs_can_be_named_out_of_turn() {
    let run = "running 1 test\ntest x ... ok\ntest result: ok. 1 passed; 0 failed; 0 ignored; 0 measured\n";
    let text = format!(
        "  Running target/debug/deps/a-0123456789abcdef\n  Running tests\\b.rs (target\\debug\\deps\\b-0123456789abcdef.exe)\n{run}{run}"
    );
    let got = assert_reads(&text, (2, 0, 0), &["a::x passed", "b::x passed"]);
    assert_eq!(got.results[1].module.as_deref(), Some("tests/b.rs"));
}

#[test]
fn early_mocha_and_jest() {
    let mocha = "\n  Cart\n    ◦ adds: \x1b[2K\x1b[0G    ✓ adds \n    1) totals\n\n  ✖ 1 of 2 tests failed:\n\n  1) Cart totals:\n";
    assert_reads(mocha, (2, 1, 0), &["Cart::adds passed", "Cart::totals failed"]);
    assert_reads("  ․\n\n  1 test complete (7 ms)\n  2 tests pending\n", (3, 0, 2), &[]);
    let jest = " PASS  b.test.js\n › 2 tests failed, 3 tests passed (5 total in 2 test suites, run time 0.9s)\n";
    assert_reads(jest, (5, 2, 0), &["b.test.js passed"]);
}

#[test]
fn mocha_s_list_reporter_names_a_test_alike_whether_it_fails() {
    let text = "\n  ✓ Cart adds: 8ms\n  1) Cart totals\n\n  1 passing (9ms)\n  a warning\n  1 failing\n\n  1) Cart\n       totals:\n";
    let got = assert_reads(text, (2, 1, 0), &["::Cart adds passed", "::Cart totals failed"]);
    assert_eq!(got.results[0].seconds, Some(0.008));
}

#[test]
fn a_jest_reporter_may_leave_out_the_files_that_pass() {
    let is_partial = |files: &str| {
        let total = "Tests:       1 failed, 30 passed, 31 total\n";
        log(&format!("FAIL a.test.js\nTest Suites: {files} total\n{total}")).results[0].partial
    };
    assert!(is_partial("1 failed, 9 passed, 10"));
    assert!(!is_partial("1 failed, 1"));
}

#[test]
fn jest_s_projects_summary_and_live_totals() {
    let text = " RUNS  a.test.js\nTests:       0 total\nFAIL unit a.test.js (5.8 s)\n  ● Cart › totals\n\n\
                Tests:       1 failed, 1 total\nPASS unit b.Test.js (6 s)\n\nSummary of all failing tests\n\
                FAIL a.test.js\n  ● Cart › totals\n\nTests:       1 failed, 4 passed, 5 total\nRan all test suites.\n";
    let got = assert_reads(text, (5, 1, 0), &["a.test.js failed", "b.Test.js passed"]);
    assert_eq!(
        (got.results[0].module.as_deref(), got.results[0].seconds),
        (Some("unit"), Some(5.8))
    );
    assert_eq!(got.formats, ["jest"]);
}

#[test]
fn rspec_s_tree_must_agree_with_its_closing_list() {
    let run = |listed: &str| {
        format!(
            "\nCart\n\nDEPRECATION WARNING: old\n  adds\n\n/users\n  lists (FAILED - 1)\n\nFinished in 1 second\n\
             2 examples, 1 failure\n\nFailed examples:\n\nrspec ./a_spec.rb:3 # {listed}\n"
        )
    };
    assert_reads(&run("/users lists"), (2, 1, 0), &["Cart adds passed", "/users lists failed"]);
    assert_reads(&run("Page lists"), (2, 1, 0), &["Page lists failed"]);
}

#[test]
fn ruby_s_parallel_sums_count_once() {
    let rspec = "Finished in 1 second\n3 examples, 0 failures\n";
    assert_reads(&format!("{rspec}{rspec}\n6 examples, 0 failures\n"), (6, 0, 0), &[]);
    let minitest = "Finished in 0.1s\n3 runs, 3 assertions, 0 failures, 0 errors, 1 skips\n";
    let sum = "6 runs, 6 assertions, 0 failures, 0 errors, 2 skips\n";
    assert_reads(&format!("{minitest}{minitest}{sum}"), (6, 0, 2), &[]);
}

#[test]
fn test_unit_and_minitest_reporters() {
    let unit = "Loaded suite t\nFailure: test_a(CartTest)\nError: test_b(CartTest): RuntimeError: x\n\
                4 tests, 1 assertions, 1 failures, 1 errors, 0 pendings, 1 omissions, 0 notifications\n";
    assert_reads(unit, (4, 2, 1), &["CartTest::test_a failed", "CartTest::test_b failed"]);
    let spec = "Started with run options --seed 1\n\nCartTest\n  test_a       PASS (0.25s)\n  test_b       FAIL (0.00s)\n\n\
                2 tests, 2 assertions, 1 failures, 0 errors, 0 skips\n";
    assert_reads(spec, (2, 1, 0), &["CartTest::test_a passed", "CartTest::test_b failed"]);
}

#[test]
fn googletest_s_imitators() {
    let cmocka = "[==========] Running 1 test(s).\n[ RUN      ] a\n[  FAILED  ] a\n[==========] 1 test(s) run.\n\
                  [  PASSED  ] 0 test(s).\n[  FAILED  ] 1 test(s), listed below:\n[  FAILED  ] a\n";
    assert_reads(cmocka, (1, 1, 0), &["::a failed"]);
    let busted = "[ RUN      ] cart adds: 47.5 ms OK\n[ RUN      ] cart totals: FAIL\n\
                  [==========] 2 tests from 1 test file ran. (50 ms total)\n[  PASSED  ] 1 test.\n";
    let got = assert_reads(busted, (2, 1, 0), &["::cart adds passed", "::cart totals failed"]);
    assert_eq!(got.results[0].seconds, Some(0.0475));
}

#[test]
fn ctest_s_saved_log_counts_only_without_its_run() {
    let saved =
        format!("Start testing: Jan 29\n{}End testing: Jan 29\n", fixture_text("gtest.log"));
    assert_eq!(log(&saved).formats, ["gtest"]);
    assert_eq!(log(&(fixture_text("ctest.log") + &saved)), fixture("ctest.log"));
}

#[test]
fn dotnet_s_other_totals() {
    let early = "Starting test execution, please wait...\nFailed   A.B.C\nFailed to load x\n\
                 Total tests: 5. Passed: 3. Failed: 1. Skipped: 1.\n";
    assert_reads(early, (5, 1, 1), &["A.B::C failed"]);
    let summary = "Test summary: total: 7, failed: 2, succeeded: 5, skipped: 0, duration: 1.0s\n";
    assert_reads(&summary.repeat(2), (14, 4, 0), &[]);
    assert_reads(
        "Test run for a.dll (net8.0)\nThe following Tests are available:\n    A\n",
        (0, 0, 0),
        &[],
    );
    let xunit = "xUnit.net Console Runner v2.4.2 (64-bit .NET)\n    A.B.C [STARTING]\n    A.B.C [FINISHED] Time: 0.25s\n\
                 === TEST EXECUTION SUMMARY ===\n   A  Total: 1, Errors: 0, Failed: 0, Skipped: 0, Time: 0.3s\n";
    assert_eq!(assert_reads(xunit, (1, 0, 0), &["A.B::C passed"]).results[0].seconds, Some(0.25));
}

#[test]
fn a_fault_in_the_poms_ends_maven_s_build() {
    let text =
        "[INFO] Scanning for projects...\n[ERROR] The build could not read 1 project -> [Help 1]\n";
    assert!(assert_reads(text, (0, 0, 0), &[]).job.failed);
}

#[test]
fn a_crashed_runner_does_not_hide_the_next_step_s() {
    let crashed = format!(
        "{SESSION}a.py F\n=== FAILURES ===\n##[error]Process completed with exit code 139.\n"
    );
    let got = log(&(crashed + &fixture_text("gtest.log")));
    assert_eq!((totals(&got), got.complete), ((13, 5, 2), false));
}

#[test]
fn a_long_log_of_builds_is_read_like_each_of_them() {
    let build = |number: usize| {
        fixture_text("surefire.log").replace("Time elapsed: ", &format!("Time elapsed: {number}"))
    };
    let one = log(&build(1));
    let all = log(&(1..=800).map(build).collect::<String>());
    assert_eq!(
        (all.totals.tests, all.results.len()),
        (800 * one.totals.tests, 800 * one.results.len())
    );
    assert!(all.complete);
}

#[test]
fn pytest_s_durations_in_place_of_percentages() {
    for (timed, plain) in [
        ("pytest-times.log", "pytest.log"),
        ("pytest-times-verbose.log", "pytest-verbose.log"),
        ("pytest-times-xdist.log", "pytest-xdist.log"),
    ] {
        let [timed, plain] = [timed, plain].map(|name| sorted(verdicts(&fixture(name))));
        assert_eq!(timed, plain);
    }
}

#[test]
fn text_after_pytest_s_verdict_counts_unless_another_verdict_follows() {
    let got = log("=== test session starts ===\n\
        a.py::test_a FAILED    [ 25%] [ 25%]\n\
        a.py::test_b SKIPPED (no)  [ 50%]2024-07-16 server stopped\n\
        a.py::test_c ERROR is what it prints\n\
        PASSED\n\
        a.py::test_d FAILED (0.12s)\n\
        === 2 failed, 1 passed, 1 skipped in 0.02s ===\n");
    assert_eq!(
        verdicts(&got),
        ["a::test_a failed", "a::test_b skipped", "a::test_c passed", "a::test_d failed"]
    );
    let cut = log("=== test session starts ===\na.py::test_c ERROR is what it prints\n");
    assert!(cut.results.is_empty());
}

#[test]
fn dotnet_test_in_each_language() {
    let english = fixture("dotnet-detailed.log");
    let got = fixture("dotnet-languages.log");
    assert_eq!((totals(&got), kinds(&got)), ((130, 39, 13), vec![]));
    assert_eq!(verdicts(&got), vec![verdicts(&english); 13].concat());
    for (result, expected) in got.results.iter().zip(english.results.iter().cycle()) {
        assert_eq!(result.failure_details, expected.failure_details);
    }
    let [russian, english] = ["dotnet-russian-crash.log", "dotnet-crash.log"].map(fixture);
    assert_eq!((totals(&russian), kinds(&russian)), (totals(&english), kinds(&english)));
}

#[test]
fn dotnet_s_terminal_logger() {
    let normal = fixture("dotnet-normal.log");
    let got = fixture("dotnet-terminal-logger-normal.log");
    assert_eq!((verdicts(&got), got.totals), (verdicts(&normal), normal.totals));

    let mut failed = verdicts(&normal);
    failed.retain(|test| test.ends_with(" failed"));
    for name in ["dotnet-terminal-logger.log", "dotnet-french-terminal-logger.log"] {
        let got = fixture(name);
        assert_eq!((verdicts(&got), totals(&got)), (failed.clone(), (10, 3, 1)), "{name}");
    }
}
