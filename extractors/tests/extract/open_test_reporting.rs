//! Open Test Reporting's two forms of XML.

use super::*;

const EVENTS: &str = "open-test-reporting-events-documented.xml";

#[test]
fn events_name_tests_by_class_and_method() {
    let report = fixture(EVENTS);
    let expected = [
        "shop.CartTest::adds passed",
        "shop.CartTest::pays failed",
        "shop.CartTest::taxes skipped",
        "shop.CartTest::ships skipped",
        "shop.CartTest::counts(int)[1] passed",
        "shop.CartTest::counts(int)[2] failed",
        "shop.CartTest::Empty.costsNothing passed",
        "shop.SetUpTest failed",
    ];
    assert_eq!(verdicts(&report), expected);
    // The first two tests overlap. The class took a second, and its tests half of that.
    assert_eq!(report.results[0].seconds, Some(0.3));
    assert_eq!(report.results[0].fixture_seconds, Some(0.5));
    assert_eq!((report.complete, kinds(&report)), (true, vec![]));
}

#[test]
fn events_may_come_in_any_order() {
    let text = fixture_text(EVENTS).replace("\n\t", "\t").replace("\n]]>", "]]>");
    let mut lines: Vec<_> = text.lines().collect();
    let last = lines.len() - 1;
    lines[2..last].reverse();
    let reversed = extract("a.xml", lines.concat().as_bytes()).unwrap();
    assert_eq!(sorted(verdicts(&reversed)), sorted(verdicts(&fixture(EVENTS))));
    assert!(reversed.results.iter().all(|result| result.seconds.is_some()));
}

#[test]
fn a_hierarchy_s_leaves_are_its_tests() {
    let report = fixture("open-test-reporting-hierarchy-documented.xml");
    let expected =
        ["shop > cart::adds passed", "shop > cart::pays failed", "shop > cart::taxes skipped"];
    assert_eq!(verdicts(&report), expected);
    assert_eq!((report.results[1].seconds, kinds(&report)), (Some(61.5), vec![]));
}

#[test]
fn a_test_that_never_ends_has_no_verdict() {
    let text = fixture_text(EVENTS);
    let (start, _) = text.split_once(r#"<e:finished id="3""#).unwrap();
    let report = extract("a.xml", format!("{start}</e:events>").as_bytes()).unwrap();
    assert_eq!(
        (verdicts(&report), report.complete),
        (vec!["shop.CartTest::pays failed".into()], false)
    );
    assert!(kinds(&report).contains(&DiagnosticKind::Unfinished));
}

#[test]
fn a_class_that_fails_after_its_tests_fails_the_job() {
    let ending = r#"id="2" time="2026-03-01T10:00:01.000Z"><result status=""#;
    let text =
        fixture_text(EVENTS).replace(&format!("{ending}SUCCESSFUL"), &format!("{ending}FAILED"));
    let report = extract("a.xml", text.as_bytes()).unwrap();
    assert_eq!((totals(&report), kinds(&report)), ((8, 3, 2), vec![DiagnosticKind::SuiteFailure]));
}

#[test]
fn other_events_are_not_a_report() {
    let refusal = extract("a.xml", "<events><started id='1'/></events>".as_bytes()).unwrap_err();
    assert!(!refusal.is_damage());
}
