//! Tests of the output of NUnit's runners.

use super::*;

const SUMMARY: &str = "Errors, Failures and Warnings\n\n1) Failed : A.B.Bad\n\nTest Run Summary\n  Overall result: Failed\n  \
                       Test Count: 3, Passed: 2, Failed: 1, Warnings: 0, Inconclusive: 0, Skipped: 0\n";

#[test]
fn labels_with_a_status_give_verdicts() {
    let got = log(&format!("Passed => A.B.One\nFailed => A.B.Bad\nPassed => A.B.Two\n\n{SUMMARY}"));
    assert_eq!(verdicts(&got), ["A.B::One passed", "A.B::Bad failed", "A.B::Two passed"]);
    assert_eq!((got.complete, kinds(&got)), (true, vec![]));
}

#[test]
fn labels_that_only_head_output_are_not_a_list_of_passes() {
    let got = log(&format!("NUnit Console Runner 3.12.0\n=> A.B.One\nhello\n\n{SUMMARY}"));
    assert_eq!((verdicts(&got), totals(&got)), (vec!["A.B::Bad failed".into()], (3, 1, 0)));
}

#[test]
fn version_3_0_spreads_its_counts_over_two_lines() {
    let got = log(
        "Test Run Summary\n    Overall result: Failed\n   Tests run: 59, Passed: 56, Errors: 1, Failures: 1, Inconclusive: 1\n     \
                   Not run: 8, Invalid: 1, Ignored: 4, Explicit: 1, Skipped: 2\n  Start time: 2015-12-03 04:27:39Z\n",
    );
    assert_eq!((totals(&got), got.formats), ((67, 3, 8), vec!["nunit3".to_owned()]));
}

#[test]
fn no_pass_is_inferred_until_the_list_of_failures_is_whole() {
    let text = fixture_text("nunit2-labels.log");
    for cut in ["Tests run: ", "3) Test Failure"] {
        let got = log(&text[..text.find(cut).unwrap()]);
        assert!(verdicts(&got).iter().all(|line| line.ends_with("failed")), "{cut}");
        assert!(!got.diagnostics.is_empty());
    }
}

#[test]
fn two_runs_in_one_log_add_up() {
    for (name, tests) in [("nunit2-labels.log", 20), ("nunit3-documented.log", 16)] {
        let got = log(&fixture_text(name).repeat(2));
        assert_eq!((got.totals.tests, got.results.len() as u64), (tests, tests), "{name}");
    }
}

#[test]
fn an_inherited_test_belongs_to_the_fixture_that_ran_it() {
    let xml = r#"<test-results><test-suite type="TestFixture" name="Heir">
        <test-case name="A.Heir.Base.Old" result="Success"/><test-case name="A.Heir.Own" result="Success"/>
        </test-suite></test-results>"#;
    let got = failfirst_extractors::extract("a.xml", xml.as_bytes()).unwrap();
    assert_eq!(verdicts(&got), ["A.Heir::Base.Old passed", "A.Heir::Own passed"]);
}
