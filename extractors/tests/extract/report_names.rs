//! Tests that a test has the same name in a report as in a log, passing or failing.

use super::reports::{attempts, gradle, report, seconds, surefire};
use super::*;

/// Returns the XML of one passing JUnit `testcase` named `t` for each of `classes`.
fn cases_of(classes: &[&str]) -> String {
    classes.iter().map(|class| format!(r#"<testcase name="t" classname="{class}"/>"#)).collect()
}

#[test]
fn jest_junit_s_names_are_the_log_s() {
    let got = report(
        r#"<testsuites><testsuite name="undefined">
             <testcase classname="cart.test.js" name=" adds"/>
             <testcase classname=" adds" name=" adds"/>
             <testcase classname="Cart adds" name="Cart adds" file="cart.test.js"/>
           </testsuite><testsuite name="page.test.tsx">
             <testcase classname=" opens" name=" opens"/>
           </testsuite></testsuites>"#,
    );
    assert_eq!(
        verdicts(&got),
        [
            "cart.test.js::adds passed",
            "adds passed",
            "cart.test.js::Cart adds passed",
            "page.test.tsx::opens passed"
        ]
    );
}

#[test]
fn a_line_break_in_a_title_is_kept_however_it_is_written() {
    for line_break in ["\n", "&#10;"] {
        let got = report(&format!(r#"<testsuite><testcase name="a{line_break}  b"/></testsuite>"#));
        assert_eq!(attempts(&got), ["a\n  b passed"]);
    }
}

#[test]
fn unittest_s_subtests_belong_to_their_test() {
    for got in ["xmlrunner.xml", "nose2.xml"].map(fixture) {
        assert_eq!(
            sorted(verdicts(&got)),
            [
                "test_ledger.Ledger::test_all_pass passed",
                "test_ledger.Ledger::test_one_skips passed",
                "test_ledger.Ledger::test_skipped skipped",
                "test_ledger.Ledger::test_skips_and_fails failed",
                "test_ledger.Ledger::test_two_fail failed",
            ]
        );
        assert_eq!(kinds(&got), []);
    }
}

#[test]
fn only_python_s_reporters_have_such_subtests() {
    let cases = r#"<testcase classname="c" name="test_a (i=1)" time="1"/>
                   <testcase classname="c" name="test_a [big]" time="2"/>"#;
    let python = report(&format!(r#"<testsuite name="c" file="c.py">{cases}</testsuite>"#));
    assert_eq!(attempts(&python), ["test_a passed"]);
    assert_eq!(seconds(&python), [Some(3.0)]);
    let other = report(&format!(r#"<testsuite name="c">{cases}</testsuite>"#));
    assert_eq!(attempts(&other), ["test_a (i=1) passed", "test_a [big] passed"]);
}

#[test]
fn surefire_s_cases_count_under_their_top_level_class() {
    for (suite, classes, expected) in [
        (
            "a.B",
            &["a.B", "a.B$In", "a.B$In$Deep"][..],
            &["a.B::t", "a.B::In.t", "a.B::In$Deep.t"][..],
        ),
        // Up to 3.5.2, a nested class's report holds its outer class's cases too.
        ("a.B$In", &["a.B", "a.B$In"], &["a.B::t", "a.B::In.t"]),
        // An inherited nested class.
        ("a.B", &["a.B", "a.Base$In"], &["a.B::t", "a.B::In.t"]),
        // A suite of several classes.
        ("a.All", &["a.B", "a.C$In"], &["a.B::t", "a.C::In.t"]),
        ("TestSuite", &["B", "a.C$In"], &["B::t", "a.C::In.t"]),
        // Display names.
        ("a.B", &["B", "Empty", "costs $1.50"], &["a.B::t", "a.B::Empty.t", "a.B::costs $1.50.t"]),
        ("A cart", &["A cart", "when empty"], &["A cart::t", "A cart::when empty.t"]),
    ] {
        let expected: Vec<_> = expected.iter().map(|name| format!("{name} passed")).collect();
        assert_eq!(verdicts(&surefire(suite, "1", &cases_of(classes))), expected);
    }
}

#[test]
fn gradle_s_nested_classes_are_named_as_in_its_log() {
    let got = gradle("when full", &cases_of(&["a.B$In$Deep"]));
    assert_eq!(verdicts(&got), ["a.B::In > Deep > t passed"]);
}

#[test]
fn another_jvm_runner_s_nested_class_stays_if_it_ran_as_a_suite() {
    for (suite, expected) in [("a.B", "a.B::In.t passed"), ("a.B$In", "a.B$In::t passed")] {
        let cases = cases_of(&["a.B$In"]);
        let xml =
            format!(r#"<testsuite name="{suite}" hostname="h"><properties/>{cases}</testsuite>"#);
        assert_eq!(verdicts(&report(&xml)), [expected]);
    }
}

#[test]
fn a_report_of_display_names_alone_is_still_a_jvm_class_s() {
    let cases = cases_of(&["when empty"]);
    for header in [r#"version="3.0.2">"#, r#"hostname="h"><properties/>"#] {
        let got = report(&format!(r#"<testsuite name="a.B" {header}{cases}</testsuite>"#));
        assert_eq!(verdicts(&got), ["a.B::when empty.t passed"], "{header}");
    }
}

#[test]
fn node_s_suite_is_the_enclosing_describe_blocks() {
    assert_eq!(verdicts(&fixture("node-todo.xml"))[0], "Cart::adds passed");
    let case = r#"<testcase name="adds" time="0" classname="test"/>"#;
    let got = report(&format!(
        r#"<testsuites>{case}<testsuite name="Cart">{case}<testsuite name="when empty">{case}</testsuite></testsuite>
           <testsuite name="User">{case}</testsuite></testsuites>"#
    ));
    let suites: Vec<_> = got.results.iter().map(|result| &result.suite).collect();
    assert_eq!(suites, ["", "Cart", "Cart when empty", "User"]);
    assert!(got.results.iter().all(|result| result.environment.is_none()));
}

#[test]
fn mocha_s_reports_name_a_test_as_its_log_does() {
    let logged = verdicts(&fixture("mocha.log"));
    assert_eq!(verdicts(&fixture("mocha.xml"))[..2], logged[..2]);
    for (attributes, expected) in [
        (r#"name="Cart when empty adds" classname="adds""#, "Cart when empty::adds passed"),
        (r#"name="adds" classname="Cart when empty adds""#, "Cart when empty::adds passed"),
        (r#"name="adds" classname="adds""#, "::adds passed"),
        (r#"name="adds" classname="Cart.readds""#, "Cart.readds::adds passed"),
    ] {
        let got = report(&format!(
            r#"<testsuites name="Mocha Tests"><testsuite name="when empty"><testcase {attributes}/></testsuite></testsuites>"#
        ));
        assert_eq!(verdicts(&got), [expected]);
    }
}
