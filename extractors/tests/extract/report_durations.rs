//! Tests of durations in reports: the time that a class spends outside its cases, and durations
//! that are written elsewhere than in a `time` attribute.

use super::reports::{gradle, report, seconds, surefire};
use super::*;

fn fixture_seconds(extraction: &Extraction) -> Vec<Option<f64>> {
    extraction.results.iter().map(|result| result.fixture_seconds).collect()
}

fn case(class: &str, time: &str) -> String {
    format!(r#"<testcase name="t" classname="{class}" time="{time}"/>"#)
}

#[test]
fn one_case_that_ran_has_its_class_s_set_up() {
    let skipped = r#"<testcase name="s" classname="a.B"><skipped/></testcase>"#.to_owned();
    let got = surefire("a.B", "6.3", &(skipped + &case("a.B", "0.1") + &case("a.B$In", "0.2")));
    assert_eq!(fixture_seconds(&got), [None, Some(6.0), None]);
    assert_eq!(seconds(&got), [None, Some(0.1), Some(0.2)]);
}

#[test]
fn a_class_s_time_has_its_cases_decimal_mark() {
    for (time, expected) in [("0,25", 1.25), ("0.25", 1499.75)] {
        let got = surefire("a.B", "1,500", &case("a.B", time));
        assert_eq!(fixture_seconds(&got), [Some(expected)]);
    }
}

#[test]
fn no_time_is_added_unless_it_is_surely_the_class_s() {
    let retried = r#"<testcase name="t()" classname="a.B" time="1"><failure/></testcase>
                     <testcase name="t()" classname="a.B" time="1"/>"#;
    for (why, got) in [
        ("cases in parallel", surefire("a.B", "1", &case("a.B", "2"))),
        ("several classes", surefire("a.B", "9", &(case("a.B", "1") + &case("a.C", "1")))),
        ("another class's suite", surefire("a.All", "9", &case("a.B", "1"))),
        ("also in the outer class's time", surefire("a.B$In", "9", &case("a.B$In", "1"))),
        ("a case with no time", surefire("a.B", "9", &case("a.B", ""))),
        ("a nested suite", surefire("a.B", "9", &(case("a.B", "1") + "<testsuite/>"))),
        ("other classes between attempts", gradle("a.B", retried)),
    ] {
        assert!(fixture_seconds(&got).iter().all(Option::is_none), "{why}");
    }
}

#[test]
fn gradle_times_a_nested_class_apart_from_its_outer_class() {
    assert_eq!(fixture_seconds(&gradle("when full", &case("a.B$In", "1"))), [Some(8.0)]);
}

#[test]
fn an_nunit_fixture_s_time_includes_its_set_up() {
    for (root, time, passed) in
        [("test-results", "time", "Success"), ("test-run", "duration", "Passed")]
    {
        let got = report(&format!(
            r#"<{root}><test-suite type="Assembly" name="A.dll" {time}="9">
                 <test-suite type="TestFixture" name="B" {time}="2,5">
                   <test-case name="A.B.c" result="{passed}" {time}="0,25"/>
                   <test-suite name="d" {time}="1"><test-case name="A.B.d(1)" result="{passed}" {time}="1"/></test-suite>
                 </test-suite>
               </test-suite></{root}>"#
        ));
        assert_eq!(fixture_seconds(&got), [Some(1.25), None], "{root}");
    }
}

#[test]
fn testng_s_configuration_methods_are_its_class_s_set_up() {
    let got = report(
        r#"<testng-results><class name="A">
             <test-method name="beforeSuite" is-config="true" status="PASS" duration-ms="60000"/>
             <test-method name="open" is-config="true" status="PASS" duration-ms="1500"/>
             <test-method name="a" status="PASS" duration-ms="1"/>
             <test-method name="close" is-config="true" status="PASS" duration-ms="500"/>
           </class><class name="B"><test-method name="b" status="PASS" duration-ms="1"/></class></testng-results>"#,
    );
    assert_eq!(fixture_seconds(&got), [Some(2.0), None]);
}

#[test]
fn old_bazel_s_duration_is_in_seconds() {
    let got = report(
        r#"<testsuite><testcase name="a" duration="7"/><testcase name="b" duration="7" time="7.5"/></testsuite>"#,
    );
    assert_eq!(seconds(&got), [Some(7.0), Some(7.5)]);
}
