//! Tests of verdicts that depend on more than one element of a report.

use super::reports::{attempts, report};
use super::*;

#[test]
fn an_allowed_failure_is_skipped() {
    assert_eq!(
        attempts(&fixture("catch2.xml")),
        ["adds passed", "known bug skipped", "fails twice failed"]
    );
    let node = fixture("node-todo.xml");
    assert_eq!(attempts(&node), ["adds passed", "known bug skipped"]);
    assert!(!node.job.failed);
    assert_eq!(attempts(&fixture("playwright.xml"))[3], "known bug skipped");
}

#[test]
fn the_header_says_whether_a_skipped_case_s_failure_counts() {
    for children in ["<skipped/><failure/>", "<failure/><skipped/>", "<skipped/><error/>"] {
        for (header, verdict) in [
            (r#"failures="1" errors="0""#, "skipped"),
            (r#"failures="2" errors="0""#, "failed"),
            (r#"failures="1" errors="1""#, "failed"),
            ("", "failed"),
        ] {
            let got = report(&format!(
                r#"<testsuite {header}><testcase name="a">{children}</testcase>
                   <testcase name="b"><failure/><failure/></testcase></testsuite>"#
            ));
            assert_eq!(got.results[0].verdict.as_str(), verdict, "{header} {children}");
        }
    }
}

#[test]
fn catch2_s_mark_does_not_hide_the_only_failure_that_its_header_counts() {
    // A false CHECKED_IF leaves the same mark.
    let got = report(
        r#"<testsuite failures="1"><testcase name="a">
           <skipped message="TEST_CASE tagged with !mayfail"/><failure/></testcase></testsuite>"#,
    );
    assert_eq!(attempts(&got), ["a failed"]);
}

#[test]
fn a_skipped_test_with_an_error_in_its_tear_down_has_failed() {
    assert!(attempts(&fixture("pytest-flaky.xml")).contains(&"test_skips_and_leaks failed".into()));
}

#[test]
fn several_skips_in_one_pytest_case_are_its_subtests() {
    assert_eq!(
        attempts(&fixture("pytest-subtests.xml")),
        ["test_skipped skipped", "test_skips_two_sizes passed"]
    );
}

#[test]
fn a_case_that_an_outer_suite_repeats_counts_once() {
    let case = r#"<testcase classname="c" name="a" time="1"/>"#;
    let got = report(&format!(
        r#"<testsuite name="all" tests="4">{case}<testsuite name="inner">{case}</testsuite>{case}
           <testcase classname="c" name="a" time="2"/></testsuite>"#
    ));
    assert_eq!(reports::seconds(&got), [Some(1.0), Some(2.0)]);
    assert_eq!(kinds(&got), []);
    let suite = format!("<testsuite>{case}</testsuite>");
    let siblings = format!("<testsuite>{suite}{suite}<testcase/></testsuite>");
    assert_eq!(totals(&report(&siblings)), (3, 0, 0));
}
