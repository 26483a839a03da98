//! Why tests failed, as reports say.

use failfirst_extractors::{Failure, FailureKind, ServiceReport};

use super::*;

fn failures(extraction: &Extraction) -> Vec<&Failure> {
    extraction.results.iter().flat_map(|result| &result.failure_details).collect()
}

fn junit(children: &str) -> Extraction {
    let xml =
        format!("<testsuite><testcase classname='a.B' name='c'>{children}</testcase></testsuite>");
    extract("a.xml", xml.as_bytes()).unwrap()
}

#[test]
fn a_log_and_its_report_share_signatures() {
    for (log, report) in [
        ("surefire.log", "surefire-cart.xml"),
        ("pytest-verbose.log", "pytest.xml"),
        ("nunit2-labels.log", "nunit2.xml"),
        ("dotnet-detailed.log", "dotnet.trx"),
        ("gtest.log", "gtest.xml"),
        ("mocha.log", "mocha.xml"),
        ("nextest.log", "nextest.xml"),
        ("go-json.log", "go.xml"),
    ] {
        let [log, found] = [log, report].map(fixture);
        let signatures = |file| failures(file).into_iter().filter_map(|one| one.signature.clone());
        let logged: Vec<_> = signatures(&log).collect();
        assert!(signatures(&found).any(|signature| logged.contains(&signature)), "{report}");
    }
}

#[test]
fn only_failed_and_flaky_tests_have_details() {
    for name in fixture_names().iter().filter(|name| !name.ends_with(".log")) {
        for result in fixture(name).results {
            let most = usize::from(result.failures > 0 || result.flaky || result.retried);
            assert!(result.failure_details.len() <= most, "{name}: {result:?}");
        }
    }
}

#[test]
fn text_is_decoded_whether_escaped_or_in_cdata() {
    let report = junit("<error>a.BadError: 1 &lt; 2 &nope; <![CDATA[&amp; <3>]]> &#233;</error>");
    assert_eq!(failures(&report)[0].message.as_deref(), Some("1 < 2 &nope; &amp; <3> é"));
}

#[test]
fn colours_are_removed() {
    for escape in ["&#27;", "#x1B", "&amp;amp#27;"] {
        let report = junit(&format!("<error>a.BadError: no {escape}[31mcart{escape}[m</error>"));
        assert_eq!(failures(&report)[0].message.as_deref(), Some("no cart"));
    }
}

#[test]
fn a_huge_failure_is_read_only_at_its_start() {
    use std::io::{Read, repeat};
    let start =
        "<testsuite><testcase name='c'><failure>a.BadError: no cart\n\tat a.B.c(B.java:1)\n";
    let xml = start
        .as_bytes()
        .chain(repeat(b'x').take(70 << 20))
        .chain(&b"</failure></testcase></testsuite>"[..]);
    let report = extract("a.xml", xml).unwrap();
    assert_eq!(failures(&report)[0].message.as_deref(), Some("no cart"));
}

#[test]
fn a_flaky_test_keeps_its_failed_attempt_and_not_its_output() {
    let report = junit(
        "<flakyError type='java.net.ConnectException' message='refused'>\
         <stackTrace>java.net.ConnectException: refused</stackTrace>\
         <system-out>Caused by: a.OtherError: no</system-out></flakyError>",
    );
    let plain = junit("<error>java.net.ConnectException: refused</error>");
    assert_eq!(verdicts(&report), ["a.B::c passed flaky"]);
    assert_eq!(failures(&report), failures(&plain));
}

#[test]
fn each_format_gives_the_exception() {
    let xunit = "<assemblies><assembly><test name='a.B.c' result='Fail'>\
        <failure exception-type='System.IO.IOException'><message>disk full</message></failure></test>\
        <test name='a.B.d' result='Skip'><reason><message>later</message></reason></test></assembly></assemblies>";
    let nunit = "<test-run><test-case fullname='a.B.c' result='Failed' label='Error'><failure>\
        <message>System.IO.IOException : disk full</message></failure></test-case></test-run>";
    let jenkins = r#"{"suites": [{"cases": [{"name": "c", "status": "REGRESSION",
        "errorDetails": "disk full", "errorStackTrace": "System.IO.IOException: disk full"}]}]}"#;
    let gitlab = r#"{"test_suites": [{"test_cases": [{"name": "c", "status": "error",
        "system_output": "System.IO.IOException: disk full"},
        {"name": "d", "status": "success", "system_output": "chatter"}]}]}"#;
    let stored =
        serde_json::to_string(&serde_json::from_str::<ServiceReport>(gitlab).unwrap()).unwrap();
    assert!(!stored.contains("chatter"));
    for text in [xunit, nunit, jenkins, gitlab, &stored] {
        let report = extract("report", text.as_bytes()).unwrap();
        let [Failure { kind, exception, message, .. }] = failures(&report)[..] else {
            panic!("{text}")
        };
        let found = (*kind, exception.as_deref(), message.as_deref());
        assert_eq!(
            found,
            (Some(FailureKind::Error), Some("System.IO.IOException"), Some("disk full")),
            "{text}"
        );
    }
}

#[test]
fn a_service_s_report_may_have_no_text_or_no_case() {
    let stored = r#"{"suites":[{"name":"a","cases":[{"className":"a.B","name":"c","status":"FAILED","duration":0.5}]}]}"#;
    let report = extract(ServiceReport::FILE_NAME, stored.as_bytes()).unwrap();
    assert_eq!((totals(&report), failures(&report).len()), ((1, 1, 0), 0));
    let empty = extract(ServiceReport::FILE_NAME, r#"{"suites":[]}"#.as_bytes()).unwrap();
    assert_eq!(empty.formats, ["service-report"]);
}
