//! Telling reports and logs from files of other formats.

use failfirst_extractors::{ReportError, may_be_report};

use super::*;

#[test]
fn a_file_of_no_known_format_is_refused_but_is_not_damaged() {
    let long = format!(r#"{{"packages": ["{}"]}}"#, "x".repeat(9000));
    for (name, content, what) in [
        ("jest.json", &br#"{"numTotalTests": 2, "testResults": []}"#[..], "JSON"),
        ("test-report.json", br#"{"config": {}, "suites": [{"title": "a", "specs": []}]}"#, "JSON"),
        ("behaviors.json", br#"{"uid": "b1", "name": "behaviors", "children": []}"#, "JSON"),
        ("order.json", br#"{"uuid": "u", "name": "pen", "status": "paid"}"#, "JSON"),
        ("empty.json", b"", "JSON"),
        ("-", b"[1, 2]\n", "JSON"),
        ("-", long.as_bytes(), "JSON"),
        ("job.log", b"<!DOCTYPE html>\n<html><body>Sign in", "HTML"),
        ("report.html", b"<div>3 passed</div>", "HTML"),
        ("results.csv", b"test\n", "a table"),
        ("-", b"test,verdict\n\"a, b\",passed\n", "a table"),
        ("core", b"\x7fELF\x02\x01\x01\0\0\0\0\0\0\0\0\0", "a binary file"),
    ] {
        assert_eq!(extract(name, content), Err(ReportError::OtherFormat(what.into())), "{name}");
        assert!(!may_be_report(name, &content[..content.len().min(4096)]), "{name}");
    }
}

#[test]
fn a_log_is_read_whatever_its_name_or_start() {
    let go = fixture_text("go-json.log");
    for name in ["go.json", "test-report.json"] {
        assert_eq!(extract(name, go.as_bytes()).unwrap(), fixture("go-json.log"));
    }
    let ctest = fixture_text("ctest.log");
    let event = format!("{{\"body\": \"{}\"}}\n", "x".repeat(9000));
    for start in [&*event, "<html>\n", "a,b\n1,2\n", &"\0".repeat(5000)] {
        assert_eq!(log(&format!("{start}\n{ctest}")).totals, fixture("ctest.log").totals);
    }
    for text in ["", "[1/2] Building\n", "Hello, world\nBye, world\n", "{\"a\": 1}\nmake: done\n"] {
        assert_eq!(log(text).results, [], "{text}");
    }
}

#[test]
fn a_json_report_that_is_cut_off_is_never_read_as_a_whole_one() {
    for name in ["ctrf-pytest.json", "allure-pytest-suites.json"] {
        let text = fixture_text(name);
        for length in (0..text.trim_end().len()).step_by(37) {
            let refusal = extract(name, &text.as_bytes()[..length]).unwrap_err();
            assert!(refusal.is_damage() || length < 100, "{name} at {length}");
        }
    }
    let name = "1884b871-44ad-4e62-aad1-5e5e03661960-result.json";
    assert!(extract(name, &b""[..]).unwrap_err().is_damage());
}

#[test]
fn every_report_is_worth_archiving() {
    let id = "1884b871-44ad-4e62-aad1-5e5e03661960-result.json";
    for name in fixture_names().iter().filter(|name| !name.ends_with(".log")) {
        let text = fixture_text(name);
        assert!(may_be_report(name, &text.as_bytes()[..text.len().min(4096)]), "{name}");
    }
    assert!(may_be_report(id, br#"{"name": "a", "description": "long"#));
}
