//! Tests that huge or deeply nested input is read in bounded memory, or refused.

use std::io::{self, Read};

use failfirst_extractors::{Limit, ReportError};

use super::reports::{messages, report};
use super::*;

/// Reads a report with `mebibytes` of `x` between two texts.
fn padded(before: &str, mebibytes: u64, after: &str) -> Result<Extraction, ReportError> {
    let padding = io::repeat(b'x').take(mebibytes << 20);
    extract("a.xml", before.as_bytes().chain(padding).chain(after.as_bytes()))
}

fn refusal(xml: &str) -> Option<ReportError> {
    extract("a.xml", xml.as_bytes()).err()
}

#[test]
fn depth() {
    let nested = |depth| "<testsuite>".repeat(depth) + &"</testsuite>".repeat(depth);
    assert_eq!(refusal(&nested(1000)), None);
    assert_eq!(refusal(&nested(1001)), Some(Limit::Depth.into()));
}

#[test]
fn attributes() {
    let tag = |count| format!("<testsuite{}/>", " a=''".repeat(count));
    assert_eq!(refusal(&tag(100_000)), None);
    assert_eq!(refusal(&tag(100_001)), Some(Limit::Attributes.into()));
}

#[test]
fn output_is_skipped_at_any_size() {
    for (start, end) in [("", ""), ("<![CDATA[", "]]>")] {
        let before = format!("<testsuite><system-out>{start}");
        let after = format!("{end}</system-out><testcase name='t'/></testsuite>");
        assert_eq!(verdicts(&padded(&before, 65, &after).unwrap()), ["::t passed"]);
    }
}

#[test]
fn a_cdata_section_is_skipped_wherever_its_delimiters_fall() {
    for length in (4096 - 60..4096).chain(65_536 - 60..65_536).chain(8192 - 60..8192) {
        let text = "x".repeat(length);
        let xml =
            format!("<testsuite>{text}<![CDATA[<error/>]]]]><testcase name='t'/></testsuite>");
        let got = report(&xml);
        assert_eq!((totals(&got), kinds(&got)), ((1, 0, 0), vec![]), "{length}");
    }
}

#[test]
fn markup_that_must_be_buffered() {
    for (before, after) in [
        ("<testsuite name='", "'/>"),
        ("<testsuite><!--", "--></testsuite>"),
        ("<Site><Testing><Test><Name>", "</Name></Test></Testing></Site>"),
    ] {
        assert_eq!(padded(before, 64, after).err(), Some(Limit::Markup.into()), "{before}");
    }
}

#[test]
fn a_long_name_repeated_for_each_failure() {
    let failures = format!("'>{}</testsuite>", "<error/>".repeat(100_000));
    assert_eq!(padded("<testsuite name='", 16, &failures).err(), Some(Limit::Results.into()));
}

#[test]
fn a_long_environment_repeated_for_each_case() {
    let cases =
        format!("'>{}</testsuite></testsuites>", "<testcase classname='c'/>".repeat(100_000));
    let got = padded("<testsuites id='' name=''><testsuite hostname='", 16, &cases);
    assert_eq!(got.err(), Some(Limit::Results.into()));
}

#[test]
fn playwright_s_attachments_are_found_after_output_of_any_size() {
    let before = "<testsuites id='' name=''><testsuite><testcase name='t'><system-out><![CDATA[";
    let after =
        "[[ATTACHMENT|t-retry1/trace.zip]]\n]]></system-out></testcase></testsuite></testsuites>";
    assert_eq!(verdicts(&padded(before, 65, after).unwrap()), ["::t passed flaky"]);
}

#[test]
fn entities_are_not_expanded() {
    let got = report(
        r#"<!DOCTYPE Site [<!ENTITY a "aaaa"><!ENTITY b "&a;&a;"><!ENTITY c SYSTEM "other.xml">]>
           <Site><Testing><Test Status="passed"><Name>&b;&c;</Name></Test></Testing></Site>"#,
    );
    assert_eq!(verdicts(&got), ["&b;&c; passed"]);
    assert_eq!(messages(&got), ["the report declares entities, which are not expanded"]);
}

#[test]
fn a_long_heading_is_not_repeated_whole_in_each_result() {
    let long = "a".repeat(100_000);
    for log in [
        format!("# Running:\n\n{long}\n  t PASS (0s)\n"),
        format!("PASS {long} {long}.js\n  ✓ t\n"),
        format!("> Task :{}:test{long}\nATest > b PASSED\n", &long[..990]),
        format!("=== RUN   TestA\n--- PASS: TestA (0.00s)\nPASS\nok  \t{long}/b\t0.1s\n"),
        format!(
            "     Running {long}.rs (target/debug/deps/{long}-0123456789abcdef)\nrunning 1 test\ntest t ... ok\n"
        ),
    ] {
        let results = extract("a.log", log.as_bytes()).unwrap().results;
        let longest = results
            .iter()
            .map(|it| it.suite.len().max(it.module.as_ref().map_or(0, String::len)))
            .max();
        assert!(
            longest.is_some_and(|bytes| (990..=1000).contains(&bytes)),
            "{longest:?} {}",
            &log[..12]
        );
    }
}
