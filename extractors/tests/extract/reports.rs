use failfirst_extractors::{DiagnosticKind, Granularity, ReportError};

use super::*;

fn report(xml: &str) -> Extraction {
    extract("report.xml", xml.as_bytes()).unwrap()
}

fn seconds(extraction: &Extraction) -> Vec<Option<f64>> {
    extraction.results.iter().map(|result| result.seconds).collect()
}

#[test]
fn junit_verdicts() {
    let got = report(
        r#"<testsuites><testsuite name="outer"><testsuite name="inner">
             <testcase name="both"><failure/><skipped/></testcase>
             <testcase name="off" classname="c" status="notrun"/>
           </testsuite>
           <testcase name="a &amp; b"><flakyError/><system-out>&#0;<![CDATA[<failure/>]]></system-out></testcase>
           <testcase name="again"><error/><rerunFailure/></testcase>
           </testsuite></testsuites>"#,
    );
    assert_eq!(
        verdicts(&got),
        [
            "inner::both failed",
            "c::off skipped",
            "outer::a & b passed flaky",
            "outer::again failed"
        ]
    );
    assert_eq!((seconds(&got), totals(&got)), (vec![None; 4], (4, 2, 1)));
}

#[test]
fn a_failure_outside_any_case_does_not_look_green() {
    for xml in [
        r#"<testsuite name="a"><error message="no class"/></testsuite>"#,
        r#"<test-results><test-suite name="a" result="Error"><test-suite name="b" result="Error"/></test-suite></test-results>"#,
        r#"<test-run><test-suite name="a" result="Failed" site="TearDown"/></test-run>"#,
    ] {
        let got = report(xml);
        assert_eq!(
            (kinds(&got), got.job.failed),
            (vec![DiagnosticKind::SuiteFailure], true),
            "{xml}"
        );
    }
}

#[test]
fn the_decimal_mark_is_judged_for_the_whole_report() {
    let junit = |times: &[&str]| {
        let cases: String =
            times.iter().map(|time| format!(r#"<testcase name="t" time="{time}"/>"#)).collect();
        seconds(&report(&format!("<testsuite>{cases}</testsuite>")))
    };
    assert_eq!(
        junit(&["1,229", "0.5", "3.1e-2", "-1"]),
        [Some(1229.0), Some(0.5), Some(0.031), None]
    );
    assert_eq!(junit(&["1,229", "0,5"]), [Some(1.229), Some(0.5)]);
    for time in ["1,229", "1.229"] {
        let nunit = format!(
            r#"<test-results><test-case name="A.B" success="True" time="{time}"/></test-results>"#
        );
        assert_eq!(seconds(&report(&nunit)), [Some(1.229)]);
    }
}

#[test]
fn the_runner_sets_the_default_level() {
    for (xml, level) in [
        (
            r#"<testsuite name="Cart" hostname="h"><properties/><testcase name="t" classname="x.CartTest"/></testsuite>"#,
            Granularity::Suite,
        ),
        (
            r#"<testsuite name="x.CartTest"><testcase name="t" classname="x.CartTest"/></testsuite>"#,
            Granularity::Suite,
        ),
        (
            r#"<testsuite name="pytest" hostname="h"><testcase name="t" classname="x.TestCart"/></testsuite>"#,
            Granularity::Case,
        ),
        (
            r#"<testsuites><testsuite name="Cart"><testcase name="t" classname="Cart"/></testsuite></testsuites>"#,
            Granularity::Case,
        ),
    ] {
        assert_eq!(report(xml).results[0].granularity, level, "{xml}");
    }
}

#[test]
fn the_declared_encoding_is_used() {
    let xml = |encoding: &str| {
        format!(
            r#"<?xml version="1.0" encoding="{encoding}"?><testsuite name="s"><testcase name="é"/></testsuite>"#
        )
    };
    let latin: Vec<u8> = xml("ISO-8859-1").chars().map(|c| c as u8).collect();
    let wide: Vec<u8> =
        format!("\u{feff}{}", xml("UTF-16")).encode_utf16().flat_map(u16::to_be_bytes).collect();
    for bytes in [latin, wide, xml("utf-16").into_bytes()] {
        assert_eq!(verdicts(&extract("-", bytes.as_slice()).unwrap()), ["s::é passed"]);
    }
}

#[test]
fn a_report_cut_at_any_byte_is_refused() {
    let text = fixture_text("surefire-flaky.xml");
    for end in 0..text.trim_end().len() {
        assert!(extract("report.xml", &text.as_bytes()[..end]).is_err(), "{end}");
    }
    let cut = extract("report.xml", &text.as_bytes()[..text.find("</testsuite>").unwrap()]);
    assert_eq!(cut, Err(ReportError::CutOff("testsuite".into())));
}

#[test]
fn other_xml_is_refused_as_a_report_but_is_only_an_odd_log() {
    let body = "<?xml version=\"1.0\"?><Error><Code>AccessDenied</Code></Error>";
    assert_eq!(extract("pom.XML", body.as_bytes()), Err(ReportError::OtherXml("Error".into())));
    assert_eq!(extract("a.xml", "plain text".as_bytes()), Err(ReportError::NotXml));
    assert_eq!(log(body).results, []);
}

#[test]
fn a_service_s_report_never_guesses_a_verdict() {
    let json = r#"{"test_suites": [{"test_cases": [
        {"classname": "a.B", "name": "c", "status": "error", "execution_time": -1},
        {"classname": "a.B", "name": "d", "status": "pondering"}]}, {"test_cases": null}]}"#;
    let got = failfirst_extractors::extract("test-report.json", json.as_bytes()).unwrap();
    assert_eq!((got.totals.tests, got.totals.failed, got.results[0].seconds), (1, 1, None));
    assert!(got.diagnostics[0].message.contains("pondering"));
    assert!(failfirst_extractors::extract("test-report.json", &json.as_bytes()[..40]).is_err());
}

#[test]
fn an_artifact_s_reports_are_told_from_its_other_xml() {
    for (name, head, expected) in [
        ("a.xml", "<?xml version='1.0'?><testsuites>", true),
        ("a.trx", "<TestRun>", true),
        ("target/TEST-a.xml", "", true),
        ("test/pom.xml", "<project>", false),
        ("test/empty.xml", "", false),
    ] {
        assert_eq!(failfirst_extractors::may_be_report(name, head.as_bytes()), expected, "{name}");
    }
}
