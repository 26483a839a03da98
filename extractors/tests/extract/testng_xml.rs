//! Tests of TestNG's XML report.

use failfirst_extractors::Granularity;

use super::reports::{attempts, messages, report, seconds, started};
use super::*;

#[test]
fn configuration_methods_are_no_cases_but_can_fail_the_job() {
    let got = report(
        r#"<testng-results total="9" ignored="6" passed="1" failed="0" skipped="1">
           <suite started-at="2024-03-01T10:00:00 UTC"><groups><group><method name="adds"/></group></groups><test>
           <class name="Cart" package="org.x">
             <test-method name="open" is-config="true" status="PASS" duration-ms="7"/>
             <test-method name="adds" status="PASS" duration-ms="1250"/>
             <test-method name="mostly" status="SUCCESS_PERCENTAGE_FAILURE" duration-ms="-3"/>
           </class><class name="Server" package="[default]">
             <test-method name="connect" is-config="true" status="FAIL"/>
             <test-method name="connect" is-config="true" status="FAIL"/>
             <test-method name="starts" is-config="false" status="SKIP" duration-ms="0"/>
           </class></test></suite></testng-results>"#,
    );
    assert_eq!(
        verdicts(&got),
        ["org.x.Cart::adds passed", "org.x.Cart::mostly passed flaky", "Server::starts skipped"]
    );
    assert_eq!(seconds(&got), [Some(1.25), None, Some(0.0)]);
    assert_eq!(
        messages(&got),
        [
            "the configuration method Server.connect failed",
            "\"-3\" is not a valid duration, so it is unknown (1 in all)"
        ]
    );
    assert_eq!((got.job.failed, got.results[0].granularity), (true, Granularity::Suite));
    assert_eq!(started(&got).unwrap(), "2024-03-01T10:00:00Z");
}

#[test]
fn only_the_row_that_was_retried_is_flaky() {
    let rows = [
        ("PASS", false, 1),
        ("PASS", false, 2),
        ("SKIP", true, 2),
        ("SKIP", true, 3),
        ("FAIL", false, 3),
    ];
    let calls = rows.map(|(status, retried, row)| {
        format!(
            r#"<test-method name="t" status="{status}" retried="{retried}">
               <params><param><value> <![CDATA[{row}]]> </value></param></params></test-method>"#
        )
    });
    let got = report(&format!(
        r#"<testng-results><class name="A">{}</class></testng-results>"#,
        calls.concat()
    ));
    assert_eq!(
        attempts(&got),
        ["t passed", "t skipped retried", "t passed flaky", "t skipped retried", "t failed"]
    );
}

#[test]
fn results_in_other_files_leave_it_incomplete() {
    let got = report(r#"<testng-results><suite url="a/testng-results.xml"/></testng-results>"#);
    assert_eq!((kinds(&got), got.complete), (vec![DiagnosticKind::CutOff], false));
}
