//! The Common Test Report Format.

use super::*;

fn ctrf(tests: &str) -> Extraction {
    let json = format!(
        r#"{{"results": {{"tool": {{"name": "x"}}, "summary": {{}}, "tests": [{tests}]}}}}"#
    );
    extract("anything", json.as_bytes()).unwrap()
}

#[test]
fn tests_are_named_as_in_the_junit_xml_of_the_same_run() {
    let names = |report| {
        let results = fixture(report).results.into_iter().filter(|result| !result.retried);
        sorted(results.map(|r| (r.environment, r.suite, r.case, r.verdict)).collect())
    };
    assert_eq!(names("ctrf-pytest.json"), names("allure-pytest-junit.xml"));
    assert_eq!(names("ctrf-playwright.json"), names("allure-playwright-junit.xml"));
}

#[test]
fn a_retried_test_is_one_result_with_its_longest_attempt() {
    let report = ctrf(
        r#"{"name": "a", "status": "passed", "duration": 10, "retries": 1,
            "retryAttempts": [{"status": "failed", "duration": 1500, "message": "TypeError: no cart"}]},
           {"name": "b", "status": "passed", "retries": 2},
           {"name": "c", "status": "passed", "retries": 2, "flaky": false},
           {"name": "d", "status": "failed", "retries": 2, "flaky": true}"#,
    );
    assert_eq!(
        verdicts(&report),
        ["::a passed flaky", "::b passed flaky", "::c passed", "::d failed"]
    );
    assert_eq!(report.results[0].seconds, Some(1.5));
    assert_eq!(report.results[0].failure_details[0].exception.as_deref(), Some("TypeError"));
}

#[test]
fn parameters_tell_apart_tests_of_one_name() {
    let report = ctrf(
        r#"{"name": "a", "status": "passed", "suite": ["s", "t"], "parameters": {"n": 1}},
           {"name": "a", "status": "failed", "suite": ["s", "t"], "parameters": {"n": "two"}},
           {"name": "b", "status": "passed", "filePath": "/ci/7/b.rb", "parameters": {"seed": 7}}"#,
    );
    assert_eq!(verdicts(&report), ["s > t::a[1] passed", "s > t::a[two] failed", "b.rb::b passed"]);
}

#[test]
fn odd_values_lose_no_other_test() {
    let report = ctrf(
        r#"{"name": "a", "status": "failed", "duration": -1, "message": "cut \ud83d", "suite": null},
           {"name": "b", "status": "other", "rawStatus": "timedOut", "duration": "250"},
           {"name": "c", "status": "pending"}, {"name": "d", "status": "pondering"}"#,
    );
    assert_eq!(verdicts(&report), ["::a failed", "::b failed", "::c skipped"]);
    assert_eq!([report.results[0].seconds, report.results[1].seconds], [None, Some(0.25)]);
    assert_eq!(kinds(&report), [DiagnosticKind::Unclear]);
}

#[test]
fn the_content_decides_whatever_the_name_and_encoding() {
    let text = fixture_text("ctrf-jest.json");
    let utf16: Vec<u8> =
        "\u{feff}".encode_utf16().chain(text.encode_utf16()).flat_map(u16::to_le_bytes).collect();
    let padded = text.replacen('{', &format!(r#"{{"extra": "{}","#, "x".repeat(9000)), 1);
    for (name, bytes) in [
        ("-", text.as_bytes()),
        ("test-report.json", text.as_bytes()),
        ("a.json", &utf16),
        ("a.json", padded.as_bytes()),
    ] {
        assert_eq!(extract(name, bytes).unwrap(), fixture("ctrf-jest.json"), "{name}");
    }
}
