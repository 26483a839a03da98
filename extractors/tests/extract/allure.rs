//! Allure's results and generated reports.

use failfirst_extractors::{allure_folder, join_allure_files};

use super::*;

/// Extracts each line of a fixture as a file of its own, which is how Allure writes them.
fn files(name: &str) -> Vec<Extraction> {
    fixture_text(name).lines().map(|line| extract("a.json", line.as_bytes()).unwrap()).collect()
}

fn result(fields: &str) -> Extraction {
    extract("a.json", format!(r#"{{"uuid": "u", "historyId": "h", {fields}}}"#).as_bytes()).unwrap()
}

#[test]
fn tests_are_named_as_in_the_junit_xml_of_the_same_run() {
    let names = |report| {
        let results = fixture(report).results.into_iter().filter(|result| !result.retried);
        sorted(results.map(|r| (r.environment, r.suite, r.case, r.verdict)).collect())
    };
    assert_eq!(names("allure-pytest-results.json"), names("allure-pytest-junit.xml"));
    assert_eq!(names("allure-pytest-cases.json"), names("allure-pytest-junit.xml"));
    assert_eq!(names("allure-playwright-results.json"), names("allure-playwright-junit.xml"));
}

#[test]
fn attempts_in_separate_files_become_one_result_in_any_order() {
    let mut attempts = files("allure-pytest-results.json");
    assert_eq!(attempts.len(), 12);
    let joined = join_allure_files(attempts.clone());
    assert_eq!(totals(&joined), (10, 4, 1));
    let flakes: Vec<_> = joined.results.iter().filter(|result| result.flaky).collect();
    assert_eq!((flakes.len(), flakes[0].case.as_deref()), (1, Some("test_second_try")));
    assert_eq!(flakes[0].failure_details[0].exception.as_deref(), Some("TimeoutError"));
    attempts.reverse();
    assert_eq!(join_allure_files(attempts), joined);
}

#[test]
fn the_last_attempt_that_ran_decides() {
    let join = |statuses: [&str; 2]| {
        let attempt = |(status, start): (&str, u32)| {
            result(&format!(r#""name": "a", "status": "{status}", "start": {start}, "stop": 4000"#))
        };
        let joined =
            join_allure_files(statuses.into_iter().zip([1000, 3000]).map(attempt).collect());
        assert_eq!(joined.results[0].seconds, Some(3.0));
        verdicts(&joined).join(", ")
    };
    assert_eq!(join(["broken", "passed"]), "::a passed flaky");
    assert_eq!(join(["passed", "failed"]), "::a failed flaky");
    assert_eq!(join(["failed", "skipped"]), "::a failed");
    assert_eq!(join(["passed", "passed"]), "::a passed");
}

#[test]
fn a_report_s_most_detailed_form_is_used() {
    let cases = files("allure-pytest-cases.json");
    let [tree, table] =
        ["json", "csv"].map(|form| fixture(&format!("allure-pytest-suites.{form}")));
    let join = |parts: &[&[Extraction]]| join_allure_files(parts.concat());
    let lists = [table.clone(), tree.clone()];
    assert_eq!(join(&[&lists, &cases]).results, join(&[&cases]).results);
    assert_eq!(join(&[&lists]).results, tree.results);
    assert_eq!(join(&[&[table]]).formats, ["allure-csv"]);

    // The tree rules out another run's cases, and stands in for missing ones.
    let earlier = fixture_text("allure-pytest-cases.json").replace(r#"{"uid": ""#, r#"{"uid": "0"#);
    let earlier = [extract("a.json", earlier.as_bytes()).unwrap()];
    assert_eq!(totals(&join(&[&lists, &earlier, &cases[..5]])), (10, 4, 1));
}

#[test]
fn a_report_s_files_share_a_folder() {
    let case = fixture("allure-pytest-cases.json");
    let tree = fixture("allure-pytest-suites.json");
    assert_eq!(allure_folder("7/data/test-cases/a.json", &case), Some("7/data"));
    assert_eq!(allure_folder("7/data/suites.json", &tree), Some("7/data"));
    assert_eq!(allure_folder("7/ctrf.json", &fixture("ctrf-jest.json")), None);
}

#[test]
fn names_keep_what_identifies_a_test() {
    let name = |full_name: &str, labels: &[(&str, &str)], parameters: &str| {
        let label =
            |(name, value): &(&str, &str)| format!(r#"{{"name": "{name}", "value": "{value}"}}"#);
        let labels = labels.iter().map(label).collect::<Vec<_>>().join(",");
        let fields = format!(
            r#""name": "Adds", "status": "passed", "statusDetails": {{"flaky": true}},
               "fullName": "{full_name}", "labels": [{labels}], "parameters": [{parameters}]"#
        );
        verdicts(&result(&fields)).remove(0)
    };
    let parameters = r#"{"name": "n", "value": "1"}, {"name": "at", "value": "9:30", "excluded": true},
                        {"name": "key", "value": "hunter2", "mode": "masked"}"#;
    let java = [("language", "java"), ("testClass", "a.B$C"), ("testMethod", "adds")];
    assert_eq!(name("a.B$C.adds", &java, parameters), "a.B::C.adds[1] passed");
    let dotnet = [("language", "C#"), ("testClass", "B"), ("testMethod", "Adds")];
    assert_eq!(name("Shop.B.Adds(1)", &dotnet, ""), "Shop.B::Adds passed");
    assert_eq!(name("cart.feature:14", &[("suite", "Cart")], ""), "Cart::Adds passed");
    let playwright = [("framework", "playwright"), ("suite", "a.spec.ts"), ("subSuite", "b > c")];
    assert_eq!(name("a.spec.ts:10:5", &playwright, ""), "a.spec.ts::b › c › Adds passed");
}

#[test]
fn a_result_with_no_status_has_no_verdict() {
    let running = result(r#""name": "a", "stage": "running", "start": 1"#);
    assert_eq!((totals(&running), kinds(&running)), ((0, 0, 0), vec![DiagnosticKind::Unclear]));
}
