//! Tests that same-named results in a report are marked as retried only where they are attempts at
//! one test.

use super::reports::{attempts, gradle, report, surefire};
use super::*;

/// Returns the verdict and flags of each result named `test`, such as `failed retried`.
fn attempts_of(extraction: &Extraction, test: &str) -> Vec<String> {
    let prefix = format!("{test} ");
    attempts(extraction)
        .iter()
        .filter_map(|line| line.strip_prefix(&prefix))
        .map(Into::into)
        .collect()
}

fn retried(extraction: &Extraction) -> usize {
    extraction.results.iter().filter(|result| result.retried).count()
}

/// Returns the XML of one JUnit `testcase` of the class `a.B` for each name. A name that ends in
/// `!` gives a failed case.
fn cases(names: &[&str]) -> String {
    let case = |name: &&str| match name.strip_suffix('!') {
        Some(name) => format!(r#"<testcase classname="a.B" name="{name}"><failure/></testcase>"#),
        None => format!(r#"<testcase classname="a.B" name="{name}"/>"#),
    };
    names.iter().map(case).collect()
}

#[test]
fn gotestsum_s_retry_replaces_a_failure() {
    let got = fixture("gotestsum-retries.xml");
    assert_eq!(attempts_of(&got, "TestSecondTry"), ["failed retried", "passed"]);
    assert_eq!(attempts_of(&got, "TestSecondTry/flaky"), ["failed retried", "passed"]);
    assert_eq!(attempts_of(&got, "TestBroken"), ["failed retried", "failed"]);
    assert_eq!(attempts_of(&got, "TestSteady"), ["passed"]);
}

#[test]
fn the_runs_of_go_s_count_are_distinct() {
    let got = fixture("gotestsum-count.xml");
    assert_eq!(attempts_of(&got, "TestSecondTry"), ["failed", "passed"]);
    assert_eq!(retried(&got), 0);
}

/// Extracts a gotestsum JUnit report of one package that took `seconds`, in which each of the tests
/// `names` took `each` seconds.
fn gotestsum(seconds: f64, each: f64, names: &[&str]) -> Extraction {
    let cases = cases(names).replace("<testcase", &format!(r#"<testcase time="{each}""#));
    report(&format!(
        r#"<testsuite time="{seconds}"><properties><property name="go.version"/></properties>{cases}</testsuite>"#
    ))
}

#[test]
fn a_go_name_that_repeats_is_a_retry_only_where_a_rerun_would_write_it_so() {
    for (names, expected) in [
        (&["A!", "B", "A"][..], 1),
        // A rerun of a function repeats the subtests that passed.
        (&["A/b!", "A!", "A/a", "B", "A/a", "A/b", "A"], 3),
        (&["A/b!", "A!", "A/a", "A/b", "A"], 2),
        // `B` is in two packages, and was not rerun.
        (&["A!", "B", "C", "B", "A"], 1),
        // Every test is repeated.
        (&["A!", "A"], 0),
        (&["A!", "B/1", "B", "B/2", "B", "A"], 0),
        // A rerun would come last.
        (&["A!", "A", "B"], 0),
        // `C` would have been rerun too.
        (&["A!", "C!", "B", "A"], 0),
        // go-junit-report keeps the order of the run.
        (&["A", "B", "C", "A!"], 0),
    ] {
        assert_eq!(retried(&gotestsum(0.003, 0.0, names)), expected, "{names:?}");
    }
}

#[test]
fn a_go_package_s_time_is_that_of_its_last_process() {
    for (seconds, names, expected) in [
        (1.01, &["A!", "B", "A"][..], 1),
        (3.01, &["A!", "B", "A"], 0),
        // `TestMain` is slow.
        (9.0, &["A!", "B", "A"], 1),
        (1.01, &["A!", "A"], 1),
        (2.01, &["A!", "A"], 0),
    ] {
        assert_eq!(retried(&gotestsum(seconds, 1.0, names)), expected, "{seconds} {names:?}");
    }
}

#[test]
fn pytest_s_empty_attempts_have_failed() {
    for got in ["pytest-retries.xml", "pytest-flaky.xml"].map(fixture) {
        assert_eq!(attempts_of(&got, "test_steady"), ["passed"]);
        assert_eq!(attempts_of(&got, "test_second_try"), ["failed retried", "passed"]);
        assert_eq!(attempts_of(&got, "test_broken"), ["failed retried", "failed"]);
        assert_eq!(attempts_of(&got, "test_fails_and_leaks"), ["failed retried", "failed"]);
    }
}

#[test]
fn a_pytest_test_that_skips_on_its_rerun_has_not_failed() {
    let got = report(
        r#"<testsuite name="pytest" tests="1"><testcase name="a"/><testcase name="a"><skipped/></testcase></testsuite>"#,
    );
    assert_eq!(attempts(&got), ["a skipped retried", "a skipped"]);
}

#[test]
fn pytest_s_header_tells_attempts_from_repeats() {
    let each_worker = fixture("pytest-each-worker.xml");
    assert_eq!(retried(&each_worker), 0);
    assert_eq!(attempts_of(&each_worker, "test_fails_and_leaks"), ["failed", "failed"]);
    for (header, names, expected) in [
        (1, &["a", "a"][..], 1),
        (2, &["a", "a"], 0),
        (3, &["a", "a", "b"], 0),
        // xdist's workers write by turns.
        (2, &["a", "b", "a", "b"], 2),
        // Subtests are counted and not written.
        (9, &["a", "a", "b"], 1),
        (9, &["a", "a", "b", "b"], 0),
    ] {
        let xml =
            format!(r#"<testsuite name="pytest" tests="{header}">{}</testsuite>"#, cases(names));
        assert_eq!(retried(&report(&xml)), expected, "{header} {names:?}");
    }
}

#[test]
fn pytest_is_known_under_another_suite_name() {
    let renamed = fixture_text("pytest-retries.xml").replace("name=\"pytest", "name=\"unit");
    assert_eq!(attempts_of(&report(&renamed), "test_second_try"), ["failed retried", "passed"]);
}

#[test]
fn gradle_retries_a_method_that_failed() {
    for (names, expected) in [
        (&["a()!", "b()", "a()!", "a()"][..], 2),
        (&["a!", "b", "a"], 1),
        // Rows of parameterized tests.
        (&["[1] EUR!", "[1] EUR"], 0),
        (&["eur!", "eur", "usd"], 0),
        // The class runs twice.
        (&["a()!", "b()", "a()", "b()"], 0),
    ] {
        assert_eq!(retried(&gradle("a.B", &cases(names))), expected, "{names:?}");
    }
}

#[test]
fn a_shared_name_alone_is_no_retry() {
    let twice = cases(&["a!", "a"]);
    for got in [report(&format!("<testsuite>{twice}</testsuite>")), surefire("a.B", "1", &twice)] {
        assert_eq!(attempts(&got), ["a failed", "a passed"]);
    }
    let rows = r#"<testng-results><class name="A"><test-method name="a" status="FAIL"/>
                  <test-method name="a" status="PASS"/></class></testng-results>"#;
    assert_eq!(attempts(&report(rows)), ["a failed", "a passed"]);
}

#[test]
fn flank_s_flaky_case_has_passed() {
    let got = report(
        r#"<testsuite failures="1" flakes="1"><testcase name="a" flaky="true"><failure/></testcase>
           <testcase name="b" flaky="false"><failure/></testcase></testsuite>"#,
    );
    assert_eq!(attempts(&got), ["a passed flaky", "b failed"]);
}

#[test]
fn playwright_s_retries_show_with_or_without_include_retries() {
    for got in ["playwright.xml", "playwright-retries.xml"].map(fixture) {
        assert_eq!(attempts_of(&got, "steady"), ["passed", "passed"]);
        assert_eq!(attempts_of(&got, "second try"), ["passed flaky", "passed flaky"]);
        assert_eq!(attempts_of(&got, "needs chromium"), ["passed", "failed"]);
    }
    for (attachment, flaky) in [
        (r"out\a-chromium-retry2\attachments\page.png", true),
        ("out/a-chromium/test-failed-1.png", true),
        ("job-retry1/a-retry-button-chromium/video.webm", false),
    ] {
        let got = report(&format!(
            r#"<testsuites id="" name=""><testsuite><testcase name="a">
               <system-out>[[ATTACHMENT|{attachment}]]</system-out></testcase></testsuite></testsuites>"#
        ));
        assert_eq!(got.results[0].flaky, flaky, "{attachment}");
    }
}
