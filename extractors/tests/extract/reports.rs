//! Tests that apply to every report format, and helpers for the other report tests.

use failfirst_extractors::{DiagnosticKind, Granularity, ReportError};

use super::*;

pub(super) fn report(xml: &str) -> Extraction {
    extract("report.xml", xml.as_bytes()).unwrap()
}

pub(super) fn messages(extraction: &Extraction) -> Vec<&str> {
    extraction.diagnostics.iter().map(|diagnostic| diagnostic.message.as_str()).collect()
}

pub(super) fn started(extraction: &Extraction) -> Option<String> {
    extraction.job.started_at.map(|time| time.to_string())
}

pub(super) fn seconds(extraction: &Extraction) -> Vec<Option<f64>> {
    extraction.results.iter().map(|result| result.seconds).collect()
}

/// Returns each result as `case verdict`, followed by `flaky` and `retried` where they apply.
pub(super) fn attempts(extraction: &Extraction) -> Vec<String> {
    let lines = extraction.results.iter().map(|result| {
        let case = result.case.as_deref().unwrap();
        let flaky = if result.flaky { " flaky" } else { "" };
        let retried = if result.retried { " retried" } else { "" };
        format!("{case} {}{flaky}{retried}", result.verdict.as_str())
    });
    lines.collect()
}

/// Returns a report of Surefire 3 with these cases.
pub(super) fn surefire(name: &str, time: &str, cases: &str) -> Extraction {
    report(&format!(
        r#"<testsuite xsi:noNamespaceSchemaLocation="surefire-test-report.xsd" version="3.0.2"
                      name="{name}" time="{time}">{cases}</testsuite>"#
    ))
}

/// Returns a report of Gradle with these cases, which took 9 s.
pub(super) fn gradle(name: &str, cases: &str) -> Extraction {
    report(&format!(
        r#"<testsuite name="{name}" tests="0" skipped="0" failures="0" errors="0" timestamp=""
                      hostname="h" time="9"><properties/>{cases}</testsuite>"#
    ))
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
        r#"<testsuites errors="1"><testsuite name="a" errors="1"><testcase name="t"/></testsuite></testsuites>"#,
        r#"<test-results failures="1"/>"#,
        r#"<test-run result="Failed"><test-suite name="a.dll" result="Failed" label="Invalid"/></test-run>"#,
        r#"<test-run result="Failed(Child)"/>"#,
        r#"<test-suite name="a" result="Failed" site="SetUp"><test-suite name="b" result="Failed" site="Parent"/></test-suite>"#,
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
        (
            r#"<testsuite name="Firefox 120.0" hostname="h"><properties><property name="browser.fullName"/></properties>
               <testcase name="t" classname="Firefox_120_0.Cart"/></testsuite>"#,
            Granularity::Case,
        ),
        (
            r#"<testsuite name="Elixir.CartTest"><testcase name="t" classname="Elixir.CartTest"/></testsuite>"#,
            Granularity::Case,
        ),
        (
            r#"<testsuites><testsuite name="Cart.Total"><testcase name="t" classname="Cart.Total"/></testsuite>
               <testsuite name="A page"><testcase name="t" classname="A page"/></testsuite></testsuites>"#,
            Granularity::Case,
        ),
    ] {
        assert_eq!(report(xml).results[0].granularity, level, "{xml}");
    }
    assert_eq!(fixture("rspec.xml").results[0].granularity, Granularity::Case);
    let no_package = gradle("A cart", r#"<testcase name="t()" classname="CartTest"/>"#);
    assert_eq!(no_package.results[0].granularity, Granularity::Suite);
}

/// A report in each format, with the one passing test `é`.
const EACH_FORMAT: [(&str, &str); 7] = [
    ("junit", r#"<testsuite><testcase name="é"/></testsuite>"#),
    ("nunit2", r#"<test-results><test-case name="é" result="Success"/></test-results>"#),
    ("nunit3", r#"<test-run><test-case name="é" result="Passed"/></test-run>"#),
    (
        "trx",
        r#"<t:TestRun><t:Results><t:UnitTestResult testName="é" outcome="Passed"/></t:Results></t:TestRun>"#,
    ),
    ("xunit", r#"<assembly><test name="é" result="Pass"/></assembly>"#),
    ("testng", r#"<testng-results><test-method name="é" status="PASS"/></testng-results>"#),
    ("ctest-xml", r#"<Site><Testing><Test Status="passed"><Name>é</Name></Test></Testing></Site>"#),
];

#[test]
fn each_format_is_read_in_each_encoding_whatever_it_declares() {
    let wide =
        |text: &str, order: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(order).collect();
    for (format, body) in EACH_FORMAT {
        let xml = |encoding: &str| format!(r#"<?xml version="1.0" encoding="{encoding}"?>{body}"#);
        let mut files: Vec<Vec<u8>> = vec![xml("ISO-8859-1").chars().map(|c| c as u8).collect()];
        for text in [xml("utf-8"), xml("utf-16")] {
            for text in [format!("\u{feff}{text}"), text] {
                files.extend([wide(&text, u16::to_le_bytes), wide(&text, u16::to_be_bytes)]);
                files.push(text.into_bytes());
            }
        }
        for (number, bytes) in files.iter().enumerate() {
            let got = extract("-", bytes.as_slice()).unwrap();
            assert_eq!(got.formats, [format], "{number}");
            assert_eq!(got.results[0].case.as_deref(), Some("é"), "{format} {number}");
        }
    }
}

#[test]
fn each_format_is_refused_when_cut_and_kept_from_an_artifact() {
    for (format, xml) in EACH_FORMAT {
        for end in 0..xml.len() {
            let refusal = extract("a.xml", &xml.as_bytes()[..end]).unwrap_err();
            assert!(refusal.is_damage(), "{format} {end}");
        }
        assert!(failfirst_extractors::may_be_report("a.xml", xml.as_bytes()), "{format}");
    }
}

#[test]
fn an_unknown_verdict_is_never_guessed() {
    for (format, xml) in &EACH_FORMAT[1..] {
        let words = ["Success", "Passed", "Pass", "PASS", "passed"];
        let got =
            report(&words.iter().fold((*xml).to_owned(), |xml, word| xml.replace(word, "Odd")));
        let message = "\"Odd\" is not a valid verdict, so its case is left out (1 in all)";
        assert_eq!((totals(&got), messages(&got)), ((0, 0, 0), vec![message]), "{format}");
    }
}

#[test]
fn other_xml_with_a_report_s_root_is_refused() {
    for (root, rest) in [
        ("Site", "><Build/>"),
        ("Site", r#"><DynamicAnalysis><Test Status="passed"/></DynamicAnalysis>"#),
        ("TestRun", "><FailedTests><FailedTest/></FailedTests>"),
        ("assembly", "><id>bin</id>"),
        ("test-suite", r#"><name>a</name><test-case status="failed"/>"#),
    ] {
        let got = extract("a.xml", format!("<{root}{rest}</{root}>").as_bytes());
        assert_eq!(got, Err(ReportError::OtherXml(root.into())));
    }
}

#[test]
fn joined_reports_are_read_if_they_are_of_one_format() {
    let junit = EACH_FORMAT[0].1;
    let xunit = EACH_FORMAT[4].1;
    let got = report(&format!("{junit}\n<?xml version='1.0'?>{junit}{xunit}"));
    assert_eq!(totals(&got), (2, 0, 0));
    assert_eq!(messages(&got), ["<assembly> follows the report, and may hold unread results"]);
}

#[test]
fn junit_failures_that_have_no_failure_element() {
    let got = report(
        r#"<testsuite name="s"><testcase name="a" status="FAILED"/>
           <testcase name="b" status="notrun"><skipped message="Fixture dependency failed"/></testcase>
           </testsuite>"#,
    );
    assert_eq!(verdicts(&got), ["s::a failed", "s::b failed"]);
    let flake =
        r#"<testsuite failures="1"><testcase name="a"><flakyFailure/></testcase></testsuite>"#;
    assert_eq!(kinds(&report(flake)), []);
}

#[test]
fn a_cancelled_nunit_run_is_incomplete() {
    let got = report(
        r#"<test-run result="Failed" label="Cancelled"><test-case name="a" result="Warning"/>
           <test-case name="b" result="Failed" label="Cancelled"/></test-run>"#,
    );
    assert_eq!((totals(&got), got.complete), ((2, 1, 0), false));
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
    assert_eq!(extract("a.xml", "<\0a\0/\0>\0".as_bytes()), Err(ReportError::NotXml));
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

#[test]
fn an_interrupted_pytest_is_incomplete_and_its_last_case_is_no_test() {
    let xml = r#"<testsuite name="pytest" tests="1"><testcase classname="a" name="b" time="0.1"/><testcase time="0.000"/></testsuite>"#;
    let got = failfirst_extractors::extract("a.xml", xml.as_bytes()).unwrap();
    assert_eq!((verdicts(&got), got.complete), (vec!["a::b passed".to_owned()], false));
    // Jest writes a test whose title is empty.
    let untitled = xml.replace("<testcase time", r#"<testcase name="" time"#);
    assert!(failfirst_extractors::extract("a.xml", untitled.as_bytes()).unwrap().complete);
}
