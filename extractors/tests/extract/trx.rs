//! Tests of Visual Studio's TRX report.

use failfirst_extractors::DiagnosticKind::{CutOff, SuiteFailure, Unfinished};
use failfirst_extractors::Granularity;

use super::reports::{messages, report, seconds, started};
use super::*;

fn trx(results: &str, rest: &str) -> Extraction {
    report(&format!("<TestRun><Results>{results}</Results>{rest}</TestRun>"))
}

fn result(outcome: &str) -> String {
    format!(r#"<UnitTestResult testName="A.{outcome}" outcome="{outcome}"/>"#)
}

#[test]
fn definitions_name_the_class_from_before_or_after() {
    let definitions = r#"<TestDefinitions>
        <UnitTest id="1"><Execution id="9"/><TestMethod codeBase="C:\bin\Shop.dll" className="Shop.Cart, Shop, Version=1.0.0.0"/></UnitTest>
        <UnitTest id="2"><TestMethod className="Shop.Tax(1,2.5d)"/></UnitTest>
        <WebTest id="3"/></TestDefinitions>"#;
    let results = r#"<Results>
        <UnitTestResult testId="1" testName="Adds" outcome="Passed"/>
        <UnitTestResult testId="1" testName="Shop.Cart.Prices(at: 1.5)" outcome="Failed"/>
        <UnitTestResult testId="1" testName="Costs 1.5 each" outcome="Passed"/>
        <UnitTestResult testId="2" testName="Rounds" outcome="Passed"/>
        <WebTestResult testId="3" testName="Login" outcome="Passed"><WebRequestResults><WebRequestResult/></WebRequestResults></WebTestResult>
        <UnitTestResult testId="4" testName="Shop.Page.Renders" outcome="Passed"/></Results>"#;
    let times = r#"<Times start="2024-03-01T10:00:00.5+01:00"/>"#;
    for (first, second) in [(definitions, results), (results, definitions)] {
        let got = report(&format!("<TestRun>{times}{first}{second}</TestRun>"));
        assert_eq!(
            verdicts(&got),
            [
                "Shop.Cart::Adds passed",
                "Shop.Cart::Prices(at: 1.5) failed",
                "Shop.Cart::Costs 1.5 each passed",
                "Shop.Tax(1,2.5d)::Rounds passed",
                "::Login passed",
                "Shop.Page::Renders passed",
            ]
        );
        let first = &got.results[0];
        assert_eq!(
            (first.module.as_deref(), first.granularity),
            (Some("Shop.dll"), Granularity::Suite)
        );
        assert_eq!(
            (started(&got).unwrap(), kinds(&got)),
            ("2024-03-01T09:00:00.5Z".into(), vec![])
        );
    }
}

#[test]
fn each_outcome() {
    for (outcomes, expected) in [
        ("Passed PassedButRunAborted Warning Completed", (4, 0, 0)),
        ("Failed Error Timeout Aborted NotRunnable", (5, 5, 0)),
        ("NotExecuted Inconclusive Pending", (3, 0, 3)),
    ] {
        let results: String = outcomes.split(' ').map(result).collect();
        assert_eq!(totals(&trx(&results, "")), expected, "{outcomes}");
    }
    assert_eq!(verdicts(&trx(r#"<UnitTestResult testName="A.B"/>"#, "")), ["A::B failed"]);
    let hung = trx(&result("InProgress"), "");
    assert_eq!((totals(&hung), kinds(&hung)), ((0, 0, 0), vec![Unfinished, SuiteFailure, CutOff]));
}

#[test]
fn durations_are_time_spans() {
    let spans = ["00:00:00.0181950", "01:02:03", "2.01:00:00.5", "-00:00:01", "00:00:01.1e9", ""];
    let each = spans.map(|span| format!(r#"<UnitTestResult outcome="Passed" duration="{span}"/>"#));
    let got = trx(&each.concat(), "");
    assert_eq!(seconds(&got), [Some(0.018195), Some(3723.0), Some(176_400.5), None, None, None]);
    assert_eq!(
        messages(&got),
        ["\"-00:00:01\" is not a valid duration, so it is unknown (2 in all)"]
    );
}

#[test]
fn only_the_innermost_results_are_cases() {
    let got = trx(
        r#"<TestResultAggregation testId="0" testName="Ordered" outcome="Failed" duration="00:00:09">
           <Counters total="50"/><InnerResults>
             <UnitTestResult testId="1" testName="Rows" outcome="Failed"><InnerResults>
               <UnitTestResult testId="7" testName="Rows (1)" outcome="Failed" duration="00:00:01"/>
               <UnitTestResult outcome="Passed" duration="00:00:02"/>
             </InnerResults></UnitTestResult>
             <UnitTestResult testId="1" testName="NoRows" outcome="Passed"><InnerResults/></UnitTestResult>
           </InnerResults></TestResultAggregation>"#,
        r#"<TestDefinitions><UnitTest id="1"><TestMethod className="A"/></UnitTest></TestDefinitions>
           <ResultSummary outcome="Failed"><Counters total="5" failed="3"/></ResultSummary>"#,
    );
    assert_eq!(verdicts(&got), ["A::Rows (1) failed", "A::Rows passed", "A::NoRows passed"]);
    assert_eq!((seconds(&got), kinds(&got)), (vec![Some(1.0), Some(2.0), None], vec![]));

    let row = result("Passed");
    let parent = format!(
        r#"<UnitTestResult testName="Rows" outcome="Failed"><InnerResults>{row}</InnerResults></UnitTestResult>"#
    );
    assert_eq!(messages(&trx(&parent, "")), ["Rows failed outside any of its tests"]);
}

#[test]
fn errors_of_the_run_are_told_from_echoes_of_failed_tests() {
    let crash = "The active test run was aborted. Reason: Test host process crashed";
    for (test, run, level, text, expected) in [
        ("Passed", "Completed", "Warning", "Slow", vec![]),
        (
            "Failed",
            "Failed",
            "Error",
            "[xUnit.net 00:00:00.39] A.Failed(&quot;x&quot;) [FAIL]",
            vec![],
        ),
        ("Failed", "Failed", "Error", "Exit code indicates failure: '2'.", vec![]),
        (
            "Passed",
            "Completed",
            "Error",
            "[xUnit.net 00:00:00.39] A.Other [FAIL]",
            vec![SuiteFailure],
        ),
        ("Failed", "Failed", "Error", "Could not load Shop.dll", vec![SuiteFailure]),
        ("Passed", "Failed", "Warning", "", vec![SuiteFailure]),
        ("Passed", "Error", "Error", "", vec![SuiteFailure]),
        ("Passed", "Aborted", "Warning", "", vec![SuiteFailure, CutOff]),
        ("Passed", "Failed", "Error", crash, vec![SuiteFailure, CutOff]),
    ] {
        let info = format!(
            r#"<RunInfos><RunInfo outcome="{level}"><Text>{text}</Text></RunInfo></RunInfos>"#
        );
        let got = trx(
            &result(test),
            &format!(r#"<ResultSummary outcome="{run}">{info}</ResultSummary>"#),
        );
        assert_eq!(kinds(&got), expected, "{run} {text}");
    }
}

#[test]
fn a_failure_that_only_the_counters_show_fails_the_run() {
    for key in ["failed", "error", "timeout", "aborted", "notRunnable"] {
        let got = trx("", &format!(r#"<ResultSummary><Counters {key}="1"/></ResultSummary>"#));
        assert_eq!(kinds(&got), [SuiteFailure], "{key}");
    }
}
