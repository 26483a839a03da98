//! Tests that a log gives a test one name and one result, whether it passes or fails.

use failfirst_extractors::Totals;

use super::*;

fn names(got: &Extraction) -> Vec<(&str, &str)> {
    got.results
        .iter()
        .map(|result| (result.suite.as_str(), result.case.as_deref().unwrap_or("-")))
        .collect()
}

#[test]
fn a_dotnet_display_name_has_no_class() {
    for (suite, case) in [
        ("", "Returns 404 for v1.2 clients"),
        ("", "Accepts image.png"),
        ("", "Node.js is supported"),
        ("", "v1.2"),
        ("", "Prices (1.5,2)"),
        ("Shop.CartTests", "Prices(price: \"a b.c\")"),
        ("Tests", "adds 1.5 to a cart"),
    ] {
        let name = if suite.is_empty() { case.to_owned() } else { format!("{suite}.{case}") };
        assert_eq!(
            names(&log(&format!("Test run for a.dll\n  Passed {name} [1 ms]\n"))),
            [(suite, case)]
        );
    }
}

#[test]
fn a_line_break_in_a_title_is_a_space() {
    let jest = fixture("jest-titles.log");
    let titles: Vec<&str> =
        names(&jest)[3..].iter().map(|(_, case)| &case["renders ".len()..]).collect();
    assert_eq!(
        titles,
        ["a title and a body", "if (a) { b(); }", "a title - and an item", "the last title"]
    );
    let file = log("FAIL a.js\n  ● one\ntwo › three\n\n- four\n\n    message\n");
    assert_eq!(file.results[0].failed_cases, ["one two three - four"]);

    let gradle = log(
        "> Task :test\n\nATest > one\n\n  two FAILED\n\nATest > three STANDARD_OUT\n    x\n\nATest > three PASSED\n",
    );
    assert_eq!(verdicts(&gradle), ["ATest::one two failed", "ATest::three passed"]);
    let dotnet = log(
        "Test run for a.dll\n  Passed one\ntwo [1 ms]\n  Failed Adds (a\nb) [2 ms]\n  Skipped A.B\n  Passed A.C [1 ms]\n",
    );
    assert_eq!(
        verdicts(&dotnet),
        ["::one two passed", "::Adds (a b) failed", "A::B skipped", "A::C passed"]
    );
}

#[test]
fn rspec_keeps_a_title_s_first_line() {
    assert_eq!(
        verdicts(&fixture("rspec-titles.log"))[..2],
        ["Page renders a title passed", "Page renders a list failed"]
    );
}

#[test]
fn a_failed_subtest_fails_its_test_and_a_skipped_one_does_not_skip_it() {
    for name in ["pytest-subtests.log", "unittest-subtests.log"] {
        let expected = ["test_one_fails failed", "test_one_is_skipped passed"];
        assert_eq!(
            verdicts(&fixture(name)),
            expected.map(|test| format!("test_subtests.Sizes::{test}"))
        );
    }
    let plugin = log(
        "== test session starts ==\na.py::t (i=1) SUBFAIL [ 50%]\na.py::t PASSED [ 50%]\n\
                      a.py::u (i=1) SUBSKIP (no) [100%]\na.py::u PASSED [100%]\n== 1 failed, 2 passed, 1 skipped in 0.1s ==\n",
    );
    assert_eq!(verdicts(&plugin), ["a::t failed", "a::u passed"]);
}

fn class_line(tests: u8, failures: u8, seconds: f64, class: &str) -> String {
    format!(
        "Tests run: {tests}, Failures: {failures}, Errors: 0, Skipped: 0, Time elapsed: {seconds} s -- in {class}\n"
    )
}

#[test]
fn nested_classes_add_up_to_the_class_around_them() {
    let classes = ["a.CartTest", "a.CartTest$Full", "a.CartTest$Full$Paid"];
    let display_names = ["a.CartTest", "when full", "and paid"];
    for ([outer, middle, inner], [outer_tests, middle_tests], total) in [
        (classes, [0, 0], 3),
        (classes, [2, 1], 6),
        // The counts include those of the classes inside.
        (classes, [6, 4], 6),
        (display_names, [0, 0], 3),
        (["A cart", "when full", "and paid"], [0, 0], 3),
    ] {
        let failures = u8::from(outer_tests == total);
        let got = log(&[
            format!(" T E S T S\nRunning {outer}\nRunning {middle}\nRunning {inner}\n"),
            class_line(3, 1, 0.5, inner),
            "a.CartTest$Full$Paid.ships -- Time elapsed: 0.1 s <<< FAILURE!\n".to_owned(),
            class_line(middle_tests, failures, 2.0, middle),
            class_line(outer_tests, failures, 30.0, outer),
            format!("Results:\nTests run: {total}, Failures: 1, Errors: 0, Skipped: 0\n"),
        ]
        .concat());
        let expected = if inner.contains('$') { [inner, middle, outer] } else { [outer; 3] };
        assert_eq!(names(&got), expected.map(|suite| (suite, "-")));
        assert!(verdicts(&got).iter().all(|line| !line.ends_with("skipped")), "{outer} {total}");
        assert_eq!((Totals::of(&got.results), kinds(&got)), (got.totals, vec![]));
        assert_eq!(got.results.iter().filter_map(|line| line.seconds).sum::<f64>(), 30.0);
        let failed: Vec<&String> = got.results.iter().flat_map(|line| &line.failed_cases).collect();
        assert!(
            outer == "A cart" || failed.len() == 1 && failed[0].ends_with("ships"),
            "{failed:?}"
        );
    }
}

#[test]
fn a_class_that_runs_in_another_fork_is_not_nested() {
    let lines = class_line(1, 0, 1.0, "a.PageTest") + &class_line(0, 0, 2.0, "a.CartTest");
    let got = log(&format!("Running a.CartTest\nRunning a.PageTest\n{lines}"));
    assert_eq!(verdicts(&got), ["a.PageTest passed", "a.CartTest skipped"]);
}

#[test]
fn a_docstring_under_a_test_s_name_is_no_test() {
    for name in ["unittest-docstrings.log", "unittest-xmlrunner.log"] {
        assert_eq!(
            verdicts(&fixture(name)),
            ["test_docstrings.Cart::test_adds passed", "test_docstrings.Cart::test_sizes failed"],
            "{name}"
        );
    }
}

#[test]
fn pytest_s_paths_start_at_the_rootdir_where_the_log_shows_the_working_folder() {
    let reported = verdicts(&fixture("pytest-rootdir.xml"));
    for name in ["pytest-rootdir.log", "pytest-rootdir-durations.log"] {
        assert_eq!(sorted(verdicts(&fixture(name))), reported, "{name}");
    }
}

#[test]
fn a_package_that_is_named_as_its_repository_stays_in_pytest_s_paths() {
    for sign in [
        "",
        "- generated xml file: /work/shop/report.xml -\n",
        "- generated xml file: /work/reports/report.xml -\n",
        "== slowest durations ==\n0.10s call shop/test_a.py::test_a\n",
    ] {
        let got = log(&format!(
            "== test session starts ==\nrootdir: /work/shop\nshop/test_a.py::test_a PASSED\n{sign}== 1 passed in 0.1s ==\n"
        ));
        assert_eq!(verdicts(&got), ["shop.test_a::test_a passed"], "{sign}");
    }
}

#[test]
fn a_jest_file_s_name_may_have_spaces() {
    for (heading, project, file) in [
        ("test/[id] (a+b).test.js", None, "test/[id] (a+b).test.js"),
        ("unit test/big cart.test.js (5 s)", Some("unit"), "test/big cart.test.js"),
        ("@shop/api cart.test.js", Some("@shop/api"), "cart.test.js"),
    ] {
        let got =
            log(&format!("FAIL {heading}\n  ✕ adds (1 ms)\n\nTests:       1 failed, 1 total\n"));
        assert_eq!((got.results[0].module.as_deref(), &*got.results[0].suite), (project, file));
    }
}
