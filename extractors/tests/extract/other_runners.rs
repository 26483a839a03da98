//! Tests of Vitest, TAP, PHPUnit, sbt, XCTest, Karma, JUnit and others on the console.

use DiagnosticKind::{Crashed, CutOff, SuiteFailure};
use failfirst_extractors::{FailureKind, Granularity, Runner};

use super::*;

#[test]
fn a_log_names_its_tests_as_the_report_of_the_same_tests_does() {
    for (log, report) in [
        ("vitest-verbose.log", "vitest.xml"),
        ("tap-node.log", "tap-node.xml"),
        ("node-spec.log", "tap-node.xml"),
        ("karma-spec.log", "karma.xml"),
        ("karma-mocha.log", "karma.xml"),
    ] {
        let [log, report] = [log, report].map(fixture);
        let unflaky = verdicts(&log).into_iter().map(|test| test.replace(" flaky", ""));
        assert_eq!((unflaky.collect::<Vec<_>>(), log.totals), (verdicts(&report), report.totals));
        assert_eq!(log.results[0].environment, report.results[0].environment);
    }
    let reported = verdicts(&fixture("phpunit.xml"));
    let logged = verdicts(&fixture("phpunit-skips.log"));
    assert_eq!(logged.iter().filter(|test| reported.contains(test)).count(), 6);
}

#[test]
fn each_fixture_s_runner_has_advice() {
    for name in log_names() {
        for runner in fixture(&name).job.runners {
            assert!(Runner::by_name(&runner).is_some(), "{runner} in {name}");
        }
    }
}

#[test]
fn vitest_in_colour_names_projects_and_lists_like_errors_together() {
    let got = log(
        " RUN  v3.2.4 /shop\n ❯  web app  a b.test.ts (3 tests | 2 failed) 9ms 31 MB heap used\n\
         ⎯⎯ Failed Tests 2 ⎯⎯\n FAIL   web app  a b.test.ts > one\n FAIL   web app  a b.test.ts > two\n\
         TypeError: no cart\n⎯⎯[1/3]⎯\n FAIL   web app  a b.test.ts > two\nError: again\n⎯⎯[2/3]⎯\n\
         ⎯⎯ Unhandled Errors ⎯⎯\n Test Files  1 failed (1)\n      Tests  2 failed | 1 passed (3)\n",
    );
    let [file] = &got.results[..] else { panic!("{:?}", got.results) };
    assert_eq!((file.module.as_deref(), &*file.suite), (Some("web app"), "a b.test.ts"));
    assert_eq!(file.failed_cases, ["one", "two"]);
    let exceptions: Vec<_> =
        file.failure_details.iter().map(|it| it.exception.as_deref()).collect();
    assert_eq!(exceptions, [Some("TypeError"); 2]);
    assert_eq!((totals(&got), kinds(&got)), ((3, 2, 0), vec![SuiteFailure]));
}

#[test]
fn vitest_is_incomplete_if_collected_tests_never_ended() {
    let got = log(" Test Files  1 failed (4)\n      Tests  1 failed | 2 passed (10)\n");
    assert_eq!((totals(&got), got.complete), ((3, 1, 0), false));
}

#[test]
fn node_tap_s_subtests_may_follow_their_parent_in_braces() {
    let got = log("TAP version 13\nok 1 - a.js # time=2ms {\n    ok 1 - adds\n    1..1\n}\n\n\
         not ok 2 - b.js # time=3ms\n  ---\n  exitCode: 1\n  ...\n{\n    not ok 1 - totals\n    1..1\n}\n\n1..2\n");
    assert_eq!(verdicts(&got), ["a.js::adds passed", "b.js::totals failed"]);
    assert!(got.results.iter().all(|result| result.granularity == Granularity::Suite));
    assert_eq!(kinds(&got), []);
}

#[test]
fn a_tap_parent_that_fails_alone_fails_the_job_once() {
    let got =
        log("TAP version 14\n        ok 1 - adds\n    not ok 1 - Cart\nnot ok 1 - a.js\n1..1\n");
    assert_eq!(verdicts(&got), ["a.js Cart::adds passed"]);
    assert_eq!(kinds(&got), [SuiteFailure]);
}

#[test]
fn tap_streams_follow_each_other_and_survive_glued_output() {
    let got =
        log("1..2\nok 1 a in 3ms\noutputnot ok 2 b\n1..1\nok 1 c\nok 1 - d\nok 2 - e # 5\n1..2\n");
    assert_eq!(
        verdicts(&got),
        ["::a passed", "::b failed", "::c passed", "::d passed", "::e # 5 passed"]
    );
    assert_eq!((got.results[4].run, kinds(&got)), (2, vec![]));
}

#[test]
fn test_points_that_another_runner_counts_are_not_counted_again() {
    let got = log("ok 1 - a\nok 2 - b\n[info] Passed: Total 2, Failed 0, Errors 0, Passed 2\n");
    assert_eq!((totals(&got), got.complete), ((2, 0, 0), true));
    let got = log(&(fixture_text("prove.log") + &fixture_text("tap-perl.log")));
    assert_eq!(totals(&got), (7, 2, 0));
}

#[test]
fn a_runner_leaves_the_next_one_its_results() {
    let passing_prove = "t/a.t .. ok\nAll tests successful.\nFiles=1, Tests=2,  0 wallclock secs\n";
    for (first, second) in [
        (fixture_text("karma-mocha.log"), "mocha.log"),
        (fixture_text("rspec-documentation.log"), "mocha-dot.log"),
        (fixture_text("tap-bats.log"), "rspec-documentation.log"),
        (passing_prove.to_owned(), "tap-bats.log"),
    ] {
        let alone = [verdicts(&log(&first)), verdicts(&fixture(second))].concat();
        let together = verdicts(&log(&format!("{first}\n{}", fixture_text(second))));
        assert_eq!(sorted(together), sorted(alone), "{second}");
    }
}

#[test]
fn a_passed_todo_in_prove_s_summary_is_no_failure() {
    let got = log("t/a.t .. ok\nAll tests successful.\n\nTest Summary Report\n-----\n\
         t/a.t (Wstat: 0 Tests: 4 Failed: 0)\n  TODO passed:   2\nFiles=1, Tests=4,  0 wallclock secs\n");
    assert_eq!((verdicts(&got), totals(&got)), (vec!["t/a.t passed".into()], (4, 0, 0)));
}

#[test]
fn newer_node_prints_errors_only_after_its_totals() {
    let got = log(
        "▶ Cart\n  ✖ totals (1.480255ms)\n  ⚠ ships (0.256761ms) # later\n✖ Cart (2.346898ms)\n\
         ℹ tests 2\n\n✖ failing tests:\n\ntest at a.js:6:3\n✖ totals (1.480255ms)\n  TypeError: no cart\n",
    );
    assert_eq!(verdicts(&got), ["Cart::totals failed", "Cart::ships skipped"]);
    assert_eq!(got.results[0].failure_details[0].exception.as_deref(), Some("TypeError"));
}

#[test]
fn newer_phpunit_s_data_sets_are_named_as_in_its_report() {
    let got = log("Time: 01:02.500, Memory: 8.00 MB\n\nThere were 2 failures:\n\n\
         1) Shop\\CartTest::adds#0 with data (2, 3)\nNo.\n\n2) Shop\\CartTest::adds@a b with data (1)\nNo.\n\n\
         --\n\n1 test triggered 1 deprecation:\n\n1) /shop/Cart.php:3\n\nFAILURES!\nTests: 5, Assertions: 5, Failures: 2, Deprecations: 1.\n");
    assert_eq!(
        verdicts(&got),
        [
            "Shop.CartTest::adds with data set #0 failed",
            "Shop.CartTest::adds with data set \"a b\" failed"
        ]
    );
    assert!(!got.job.failed && totals(&got) == (5, 2, 0));
}

#[test]
fn junit_s_text_runner_is_read_inside_ant() {
    let got = log("    [junit] Time: 8.856\n    [junit] \n    [junit] OK (863 tests)\n\
         [junit] Time: 9.1\n[junit] There was 1 failure:\n[junit] 1) adds[f(x)](a.CartTest)\n\
         [junit] FAILURES!!!\n[junit] Tests run: 863,  Failures: 1,  Errors: 0\nBUILD FAILED\n");
    assert_eq!(verdicts(&got), ["a.CartTest::adds[f(x)] failed"]);
    assert_eq!((totals(&got), got.complete), ((1726, 1, 0), true));
}

#[test]
fn sbt_adds_up_projects_that_run_at_once() {
    let total = "[info] Tests: succeeded 1, failed 0, canceled 0, ignored 0, pending 0\n";
    let got = log(&format!(
        "[info] ASpec:\n[info] - a\n[info] BSpec:\n[info] - b\n{total}{total}[info] ASpec:\n[info] - a\n{total}"
    ));
    let runs: Vec<_> = got.results.iter().map(|result| (result.run, result.partial)).collect();
    assert_eq!(runs, [(0, false), (0, false), (1, false)]);
    assert_eq!((totals(&got), kinds(&got)), ((3, 0, 0), vec![]));
}

#[test]
fn sbt_names_the_failed_classes_of_any_framework() {
    let got = log("[error] Error: Total 9, Failed 1, Errors 1, Passed 7\n[error] Failed tests:\n\
         [error] \ta.CartSpec\n[error] Error during tests:\n[error] \ta.PageSpec\n[error] Total time: 1 s\n");
    assert_eq!(verdicts(&got), ["a.CartSpec failed", "a.PageSpec failed"]);
    assert!(got.results.iter().all(|result| result.partial && result.uncounted));
    assert_eq!(totals(&got), (9, 2, 0));
}

#[test]
fn sbt_names_scalacheck_s_properties() {
    let got = log(
        "[info] + Cart.adds: OK, passed 100 tests.\n[info] ! Cart.totals: Falsified after 2 passed tests.\n\
         [error] Failed: Total 2, Failed 1, Errors 0, Passed 1\n",
    );
    assert_eq!(verdicts(&got), ["Cart::adds passed", "Cart::totals failed"]);
}

#[test]
fn xctest_restarts_after_a_crash_and_retries_a_failure() {
    let got = log("Test Suite 'All tests' started at 1\nTest Case 'A.testA' started at 1\n\
         Restarting after unexpected exit, crash, or test timeout\nTest Suite 'Selected tests' started at 2\n\
         Test Case 'A.testB' started (Iteration 1 of 2).\nTest Case 'A.testB' failed (0.1 seconds)\n\
         Test Case 'A.testB' started (Iteration 2 of 2).\nTest Case 'A.testB' passed (0.1 seconds)\n\
         Test Suite 'Selected tests' failed at 3\n\t Executed 2 tests, with 1 failure (0 unexpected) in 1 (1) seconds\n");
    assert_eq!(verdicts(&got), ["A::testA failed", "A::testB failed retried", "A::testB passed"]);
    assert_eq!(got.results[0].failure_details[0].kind, Some(FailureKind::Crash));
    assert_eq!((totals(&got), got.complete), ((3, 2, 0), true));
}

#[test]
fn xctest_in_parallel_ends_with_xcodebuild_s_verdict() {
    let text =
        "Test case 'CartTests.testAdds()' passed on 'Clone 1 of iPhone (12)' (0.002 seconds)\n";
    let got = log(&format!("{text}** TEST SUCCEEDED **\n"));
    assert_eq!(verdicts(&got), ["CartTests::testAdds passed"]);
    assert_eq!((got.results[0].seconds, kinds(&got)), (Some(0.002), vec![]));
    assert_eq!(kinds(&log(text)), [CutOff]);
}

#[test]
fn karma_counts_each_browser_once_however_often_it_redraws() {
    let chrome =
        "Chrome Headless 120.0 (Linux x86_64): Executed 2 of 2 SUCCESS (0.1 secs / 0.05 secs)\n";
    let got = log(&format!(
        "{chrome}Firefox 121.0 (Ubuntu 0.0.0) Cart adds FAILED\n{chrome}\
         Firefox 121.0 (Ubuntu 0.0.0): Executed 1 of 2 (1 FAILED) (0 secs / 0.1 secs)\n{chrome}\
         Firefox 121.0 (Ubuntu 0.0.0): Executed 2 of 2 (1 FAILED) (1 min 2.5 secs / 0.2 secs)\n"
    ));
    assert_eq!((totals(&got), got.complete), ((4, 1, 0), true));
    assert_eq!(got.results[0].environment.as_deref(), Some("Firefox"));
    let got = log("IE 11.0 (Windows 10): Executed 1 of 9 DISCONNECTED (30 secs / 0.1 secs)\n");
    assert!(kinds(&got).contains(&Crashed));
}

#[test]
fn totals_are_read_where_no_test_is_named() {
    for (text, expected) in [
        (
            "$ karma start\n\n  Cart\n    ✓ adds\n\nChrome 90 (Linux): Executed 1 of 1 SUCCESS (0.1 secs / 0.1 secs)",
            (1, 0, 0),
        ),
        ("Started\n...\n\n3 specs, 0 failures\nFinished in 0.01 seconds", (3, 0, 0)),
        ("Finished in 1 seconds\n3 tests, 0 failures (2 excluded)", (3, 0, 0)),
        ("Finished in 1 seconds\nResult: 8/9 passed, 2 excluded", (11, 1, 2)),
        ("Finished in 1 seconds\nResult: 2 passed (1 doctest, 1 test)", (2, 0, 0)),
        ("Testing a.b: TEST COMPLETE, 5 ok, 1 failed, 2 skipped of 8 test cases", (8, 1, 2)),
        ("All 6 tests passed (0.12s)\n1 out of 4 tests failed (1.00s)", (10, 1, 0)),
        ("  Tests:    1 failed, 1 risky, 2 skipped, 5 passed (9 assertions)", (9, 1, 2)),
    ] {
        let got = log(text);
        assert_eq!((totals(&got), got.results.len(), got.complete), (expected, 0, true), "{text}");
        assert!(matches!(&got.job.runners[..], [runner] if Runner::by_name(runner).is_some()));
    }
    let got = log("Testing shop.cart_SUITE: TEST COMPLETE, 2 ok, 0 failed of 2 test cases\n");
    assert_eq!(verdicts(&got), ["cart_SUITE passed"]);
}
