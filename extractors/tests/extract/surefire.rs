//! Tests of Surefire's console output, on hand-written samples of the versions that Debian does not
//! package.

use failfirst_extractors::DiagnosticKind::*;

use super::*;

const BANNER: &str = " T E S T S\n";

fn class(tests: u32, failed: u32, rest: &str) -> String {
    format!("Tests run: {tests}, Failures: {failed}, Errors: 0, Skipped: 0, Time elapsed: {rest}\n")
}

fn total(tests: u32, failed: u32) -> String {
    format!("Results :\nTests run: {tests}, Failures: {failed}, Errors: 0, Skipped: 0\n")
}

fn goal(module: &str) -> String {
    format!("[INFO] --- maven-surefire-plugin:2.12.4:test (default-test) @ {module} ---\n{BANNER}")
}

fn timings(extraction: &Extraction) -> Vec<(&str, Option<f64>)> {
    extraction.results.iter().map(|result| (result.suite.as_str(), result.seconds)).collect()
}

#[test]
fn an_unnamed_result_belongs_to_the_class_that_is_running() {
    let got = log(&[
        BANNER,
        BANNER,
        "Running a.OneTest\nRunning migrations now\nRunning Setup\n12:00 DEBUG - Running a.Task\n",
        &class(2, 0, "1,229.5 sec"),
        "Running TestSuite\n</html>",
        &class(1, 0, "0 sec"),
        &total(3, 0),
    ]
    .concat());
    assert_eq!(timings(&got), [("a.OneTest", Some(1229.5)), ("TestSuite", Some(0.0))]);
    assert_eq!((got.complete, kinds(&got)), (true, vec![]));
}

#[test]
fn failed_methods_are_read_in_every_spelling() {
    for (header, name) in [
        ("adds(a.CartTest)  Time elapsed: 0.1 sec  <<< FAILURE!", "adds"),
        ("[ERROR] adds[x (1.5)](a.CartTest)  Time elapsed: 0 s  <<< ERROR!", "adds[x (1.5)]"),
        ("2041 [ERROR] adds  Time elapsed: 0.1 s  <<< FAILURE!", "adds"),
        ("[main] [ERROR] a.CartTest.adds  Time elapsed: 0.1 s  <<< FAILURE!", "adds"),
        (
            "[ERROR] a.CartTest.adds(String)[2] -- Time elapsed: 0.1 s <<< FAILURE!",
            "adds(String)[2]",
        ),
        ("[ERROR] a.CartTest.adds(TestInfo) -- Time elapsed: 0.1 s <<< ERROR!", "adds(TestInfo)"),
        ("adds on adds(a.CartTest)(a.CartTest)  Time elapsed: 0 sec  <<< FAILURE!", "adds"),
        ("adds(b.OtherTest)  Time elapsed: 0 sec  <<< FAILURE!", "b.OtherTest#adds"),
        ("[ERROR] a.CartTest -- Time elapsed: 0 s <<< ERROR!", "a.CartTest"),
    ] {
        let got = log(&[&class(1, 1, "1 s <<< FAILURE! -- in a.CartTest"), header, "\n"].concat());
        assert_eq!(got.results[0].failed_cases, [name], "{header}");
    }
}

#[test]
fn old_versions_name_failures_only_in_the_closing_list() {
    let got = log(&[
        BANNER,
        "Running a.OneTest\n",
        &class(2, 1, "1 sec <<< FAILURE!"),
        "Running a.TwoTest\n",
        &class(2, 2, "1 sec <<< FAILURE!"),
        "Results :\n\nFailed tests:   first(a.OneTest): expected:<1>\n  second one(a.TwoTest)\n\n",
        "Tests in error: \n  a.TwoTest: no deployment\n\nTests run: 4, Failures: 3, Errors: 0, Skipped: 0\n",
    ]
    .concat());
    assert_eq!(got.results[0].failed_cases, ["first"]);
    assert_eq!(got.results[1].failed_cases, ["second one", "a.TwoTest"]);
}

#[test]
fn a_class_that_ran_twice_divides_its_listed_failures() {
    let failing = ["Running a.OneTest\n", &class(2, 1, "1 sec <<< FAILURE!")].concat();
    let list = "Results :\nFailed tests:\n  first(a.OneTest)\n  second(a.OneTest)\n";
    let got = log(&[BANNER, &failing, &failing, list, &total(4, 2)].concat());
    assert_eq!(
        [&got.results[0].failed_cases[..], &got.results[1].failed_cases[..]],
        [["first"], ["second"]]
    );
}

#[test]
fn what_a_test_prints_takes_no_result_and_joins_no_name() {
    for (start, noise, end, suite) in [
        (
            "Running a.OneTest",
            "Running setup.sql\nRunning a.OneTest.first\nRunning a.Helper",
            "",
            "a.OneTest",
        ),
        ("Running TestSuite", "Running a.OneTest", "", "TestSuite"),
        ("Running shutdown hook...Running a.OneTest", "", "", "a.OneTest"),
        (
            "Running a.OneTest",
            "Running a.Helper",
            " - in a.OneTest2016-01-01 INFO closed",
            "a.OneTest",
        ),
    ] {
        let got = log(&format!(
            "{BANNER}{start}\n{noise}\n{}{}",
            class(1, 0, &format!("1 sec{end}")),
            total(1, 0)
        ));
        assert_eq!((timings(&got), kinds(&got)), (vec![(suite, Some(1.0))], vec![]), "{start}");
    }
}

#[test]
fn a_class_whose_fork_left_quietly_takes_no_other_s_result() {
    let ran = |name: &str| format!("Running a.{name}\n{}", class(1, 0, "1 sec"));
    let got =
        log(&[BANNER, "Running a.GoneTest\n", &ran("OneTest"), &ran("TwoTest"), &total(2, 0)]
            .concat());
    assert_eq!(verdicts(&got), ["a.OneTest passed", "a.TwoTest passed"]);
}

#[test]
fn a_class_that_a_suite_runs_again_fails_in_both() {
    let header = "totals(a.CartTest)  Time elapsed: 0 s  <<< FAILURE!\n";
    let list = "Results:\n[ERROR] Failures: \n[ERROR] a.CartTest.totals(a.CartTest)\n[ERROR]   Run 1: no\n[ERROR]   Run 2: no\n";
    let got = log(&[
        BANNER,
        &class(2, 1, "1 s - in a.CartTest"),
        header,
        &class(2, 1, "1 s - in a.SmokeTest"),
        header,
        list,
        &total(3, 1),
    ]
    .concat());
    assert_eq!(verdicts(&got), ["a.CartTest failed", "a.SmokeTest failed"]);
    assert_eq!(got.results[1].failed_cases, ["a.CartTest#totals"]);
}

fn interleaved() -> String {
    [
        &goal("web"),
        "Running x.web.PageTest\n",
        &goal("db"),
        "Running migrations now\nRunning Setup\n",
        "Running x.db.QueryTest\n",
        &class(1, 0, "1 sec"),
        "Running x.web.FormTest\n",
        &class(2, 0, "2 sec"),
        "Running x.db.PoolTest\n",
        &class(4, 0, "4 sec"),
        &total(5, 0),
        &class(8, 0, "8 sec"),
        &total(10, 0),
        "[INFO] BUILD SUCCESS\n",
    ]
    .concat()
}

#[test]
fn parallel_modules_are_told_apart_by_package_and_total() {
    let got = log(&interleaved());
    let expected = [
        ("x.web.PageTest", 1.0),
        ("x.web.FormTest", 4.0),
        ("x.db.QueryTest", 2.0),
        ("x.db.PoolTest", 8.0),
    ];
    assert_eq!(timings(&got), expected.map(|(suite, seconds)| (suite, Some(seconds))));
    let modules: Vec<_> =
        got.results.iter().map(|result| result.module.as_deref().unwrap()).collect();
    assert_eq!(modules, ["web", "web", "db", "db"]);
    assert_eq!(kinds(&got), []);
}

#[test]
fn a_real_parallel_build_gives_the_serial_one_s_results_and_guesses_no_module() {
    let parallel = fixture("surefire-parallel.log");
    let serial = fixture("surefire.log");
    assert_eq!(sorted(verdicts(&parallel)), sorted(verdicts(&serial)));
    assert_eq!((parallel.totals, kinds(&parallel)), (serial.totals, vec![]));
    for result in parallel.results.iter().filter(|result| result.module.is_some()) {
        assert!(
            serial.results.iter().any(|r| (&r.suite, &r.module) == (&result.suite, &result.module))
        );
    }
}

#[test]
fn a_duration_that_may_be_another_class_s_is_unknown() {
    let text = interleaved();
    let unconfirmed = log(&text[..text.find("Running x.db.PoolTest").unwrap()]);
    assert!(
        unconfirmed
            .results
            .iter()
            .all(|result| result.seconds.is_none() && result.module.is_none())
    );
    assert_eq!(totals(&unconfirmed), (3, 0, 0));

    let two_forks = [
        BANNER,
        "Running a.One\nRunning a.Two\n",
        &class(1, 0, "1 sec"),
        &class(1, 0, "9 sec"),
        &total(2, 0),
    ];
    let got = log(&two_forks.concat());
    assert_eq!(
        (sorted(verdicts(&got)), kinds(&got)),
        (vec!["a.One passed".into(), "a.Two passed".into()], vec![Unclear])
    );
    assert!(got.results.iter().all(|result| result.seconds.is_none()));
}

#[test]
fn a_rerun_that_prints_its_own_result_is_a_flaky_pass() {
    let got = log(&[
        "[INFO] Running a.CartTest\n[ERROR] ",
        &class(3, 1, "2 s <<< FAILURE! -- in a.CartTest"),
        "[ERROR] a.CartTest.adds(int)[1] -- Time elapsed: 0.1 s <<< FAILURE!\n",
        "[INFO] Running a.CartTest\n[INFO] ",
        &class(1, 0, "1 s -- in a.CartTest"),
        "[INFO] Results:\n[WARNING] Flakes: \n[WARNING] a.CartTest.adds(int)[1]\n",
        "[ERROR]   Run 1: CartTest.adds:3 no\n[INFO]   Run 2: PASS\n",
        "[WARNING] Tests run: 3, Failures: 0, Errors: 0, Skipped: 0, Flakes: 1\n",
    ]
    .concat());
    assert_eq!(verdicts(&got), ["a.CartTest passed flaky", "a.CartTest passed"]);
    assert_eq!((got.results[0].count, got.results[0].failures, totals(&got)), (3, 0, (3, 0, 0)));
    assert_eq!((got.results[1].count, kinds(&got)), (0, vec![]));
}

#[test]
fn a_crashed_fork_s_zero_total_hides_nothing() {
    let got = log(&[
        BANNER,
        "Running a.OneTest\n",
        &class(6, 5, "1 sec <<< FAILURE!"),
        "Running a.TwoTest\n",
        &total(0, 0),
        "[ERROR] The forked VM terminated without saying properly goodbye.\n",
    ]
    .concat());
    assert_eq!(
        (verdicts(&got), totals(&got), got.complete),
        (vec!["a.OneTest failed".into()], (6, 5, 0), false)
    );
    assert!(kinds(&got).contains(&Unfinished) && kinds(&got).contains(&Crashed));
}

#[test]
fn a_log_cut_at_any_byte_invents_no_test_and_is_not_complete() {
    let text = fixture_text("surefire.log");
    let whole = log(&text);
    let first = text.find("Running ").unwrap();
    let last = text.find("BUILD FAILURE").unwrap();
    let near_a_result =
        |&end: &usize| text[end.saturating_sub(130)..end].contains("Tests run") || end % 50 == 0;
    for end in (first..last).filter(near_a_result) {
        let cut = log(&text[..end]);
        assert!(!cut.complete, "{end}");
        assert!(verdicts(&whole).starts_with(&verdicts(&cut)), "{end}: {:?}", verdicts(&cut));
        assert!(
            cut.totals.tests <= whole.totals.tests
                && cut.totals.tests >= cut.results.iter().map(|r| r.count).sum(),
            "{end}"
        );
    }
}

#[test]
fn a_second_run_counts_but_a_duplicate_does_not() {
    let run = |seconds: &str| {
        ["Running a.OneTest\n", &class(2, 1, &format!("{seconds} s - in a.OneTest")), &total(2, 1)]
            .concat()
    };
    let once = [BANNER, &run("1.234")].concat();
    assert_eq!(totals(&log(&[&once, BANNER, &run("1.111")].concat())), (4, 2, 0));
    for reprint in [
        run("1.234"),
        total(2, 1),
        ["target/a.OneTest.txt:", &class(2, 1, "1.234 s")].concat(),
        ["Test set: a.OneTest\n", &class(2, 1, "1.234 s")].concat(),
    ] {
        let got = log(&[once.as_str(), &reprint].concat());
        assert_eq!((totals(&got), got.results.len()), ((2, 1, 0), 1), "{reprint}");
    }
}

#[test]
fn a_build_that_a_test_starts_does_not_end_the_outer_run() {
    let got = log(&[
        "[INFO] Scanning for projects...\n",
        &goal("plugin"),
        "Running a.OneTest\n[INFO] Scanning for projects...\n[INFO] BUILD FAILURE\n",
        &class(1, 0, "1 sec"),
        &total(1, 0),
        "[INFO] BUILD SUCCESS\n",
    ]
    .concat());
    assert_eq!(
        (verdicts(&got), got.complete, got.job.failed),
        (vec!["a.OneTest passed".into()], true, false)
    );
}

#[test]
fn a_class_with_no_case_or_only_skips_did_not_pass() {
    let skips = "Tests run: 2, Failures: 0, Errors: 0, Skipped: 2, Time elapsed: 0 s - in a.Off\n";
    assert_eq!(
        verdicts(&log(&[&class(0, 0, "1 s -- in a.Outer"), skips].concat())),
        ["a.Outer skipped", "a.Off skipped"]
    );
}

#[test]
fn totals_without_results_are_kept_and_noted() {
    let got = log(&[BANNER, &total(40, 3)].concat());
    assert_eq!((totals(&got), got.results.len(), kinds(&got)), ((40, 3, 0), 0, vec![TotalsDiffer]));
}

#[test]
fn ant_s_lookalike_lines_are_not_surefire_s() {
    let line = class(1, 0, "1 sec");
    assert_eq!(
        log(&format!("    [junit] Running a.One\n    [junit] {line}Testsuite: a.Two\n{line}"))
            .formats,
        ["ant"]
    );
}
