//! Allure's folders and JSON reports through `extract`, `record` and `harvest`, and files of no
//! known format.

use std::io::{Cursor, Write};

use crate::support::{Sandbox, fixture, json_lines, junit};

/// Returns the files of `allure-results`, with ids that start with `run`.
fn results(run: u32) -> Vec<(String, String)> {
    let id = |index: usize| format!("{run:08}-0000-0000-0000-{index:012}");
    let text = fixture("allure-pytest-results.json");
    let file =
        |(index, line): (usize, &str)| (format!("{}-result.json", id(index)), line.to_owned());
    let mut files: Vec<_> = text.lines().enumerate().map(file).collect();
    files.push((format!("{}-container.json", id(0)), r#"{"uuid": "u", "children": []}"#.into()));
    files.push((format!("{}-attachment.xml", id(0)), junit("attached")));
    files
}

/// Returns the files of a generated report.
fn report() -> Vec<(String, String)> {
    let tree = fixture("allure-pytest-suites.json");
    let other_tree = tree.replace("98d3104e", "b1a82734").replace("\"suites\"", "\"behaviors\"");
    let others = [
        ("data/suites.json", tree),
        ("data/suites.csv", fixture("allure-pytest-suites.csv")),
        ("data/behaviors.json", other_tree),
        ("data/attachments/1f.txt", fixture("ctest.log")),
        ("export/influxDbData.txt", "launch_status failed=2 1\n".into()),
        ("widgets/summary.json", r#"{"statistic": {"total": 10}}"#.into()),
        ("index.html", "<html>".into()),
    ];
    let text = fixture("allure-pytest-cases.json");
    let case = |(index, line): (usize, &str)| {
        (format!("data/test-cases/{index:016}.json"), line.to_owned())
    };
    text.lines()
        .enumerate()
        .map(case)
        .chain(others.map(|(name, text)| (name.into(), text)))
        .collect()
}

fn write(sandbox: &Sandbox, folder: &str, files: Vec<(String, String)>) {
    files.into_iter().for_each(|(name, text)| _ = sandbox.write(&format!("{folder}/{name}"), text));
}

fn zip(files: Vec<(String, String)>) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, text) in files {
        zip.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(text.as_bytes()).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

/// Returns each distinct row with how often it occurs.
fn tally(mut rows: Vec<String>) -> Vec<String> {
    rows.sort();
    rows.chunk_by(|a, b| a == b).map(|same| format!("{} x{}", same[0], same.len())).collect()
}

#[test]
fn extract_lists_each_test_of_a_folder_or_zip_once() {
    let sandbox = Sandbox::new();
    write(&sandbox, "results", results(1));
    write(&sandbox, "report", report());
    sandbox.write("results.zip", zip(results(1))).write("report.zip", zip(report()));
    let named: Vec<_> = results(1).into_iter().map(|(name, _)| format!("results/{name}")).collect();
    for paths in ["results", "report", "results.zip", "report.zip", &named.join(" ")] {
        let files = sandbox.json(&format!("extract {paths}"));
        assert_eq!(files.len(), 1, "{paths}");
        assert_eq!(files[0]["totals"], serde_json::json!({"tests": 10, "failed": 4, "skipped": 1}));
    }
}

#[test]
fn a_published_site_has_a_build_for_each_numbered_report() {
    let sandbox = Sandbox::new();
    for folder in ["logs", "logs/7", "logs/latest", "logs/8/allure-report", "logs/main/9"] {
        write(&sandbox, folder, report());
    }
    write(&sandbox, "logs/8/allure-results", results(8));
    sandbox.write("logs/10/data/suites.json", fixture("allure-pytest-suites.json"));
    sandbox.write("logs/11/data/suites.csv", fixture("allure-pytest-suites.csv"));
    sandbox.write("logs/12/linux/report.zip", zip(report()));
    // Allure 3's report has the results under other names.
    for (index, line) in fixture("allure-pytest-results.json").lines().enumerate() {
        sandbox.write(&format!("logs/13/data/test-results/{index:032}.json"), line);
    }
    sandbox.write("logs/13/widgets/tree.json", "{}").write("logs/13/app.js.LICENSE.txt", "MIT");
    sandbox.write("logs/last-history/history.json", "{}");
    let expected =
        ["10 default", "11 default", "12 linux", "13 default", "7 default", "8 default", "9 main"];
    assert_eq!(tally(sandbox.dataset("build variant")), expected.map(|job| format!("{job} x10")));
    assert_eq!(sandbox.fates().len(), 7);
}

#[test]
fn one_run_in_several_formats_counts_once_and_keeps_its_flakes() {
    let sandbox = Sandbox::new();
    write(&sandbox, "1/allure-results", results(1));
    sandbox.write("1/junit.xml", fixture("allure-pytest-junit.xml"));
    sandbox.write("1/ctrf/ctrf-report.json", fixture("ctrf-pytest.json"));
    sandbox.write("2/junit.xml", fixture("allure-pytest-junit.xml"));
    sandbox.write("2/data/suites.json", fixture("allure-pytest-suites.json"));
    // Without attachments, Playwright's JUnit XML does not show its retries.
    sandbox.write("3/junit.xml", fixture("allure-playwright-junit.xml").replace("ATTACHMENT", ""));
    sandbox.write("3/ctrf.json", fixture("ctrf-playwright.json"));
    sandbox.write("4/junit.xml", fixture("allure-pytest-junit.xml"));
    sandbox.write("4/ctrf.json", fixture("ctrf-jest.json"));
    let expected = [
        "1 false x9",
        "1 true x1",
        "2 false x9",
        "2 true x1",
        "3 false x6",
        "3 true x2",
        "4 false x13",
        "4 true x2",
    ];
    assert_eq!(tally(sandbox.recorded(&["1", "2", "3", "4"], "build flaky")), expected);
}

#[test]
fn results_that_an_earlier_build_left_are_not_retries() {
    let sandbox = Sandbox::new();
    write(&sandbox, "allure-results", results(1));
    sandbox.run("record allure-results --build 0");
    let fixed = |(name, text): (String, String)| {
        (name, text.replace("\"failed\"", "\"passed\"").replace("\"broken\"", "\"passed\""))
    };
    write(&sandbox, "allure-results", results(2).into_iter().map(fixed).collect());
    let rows = tally(sandbox.recorded(&["allure-results"], "build verdict flaky"));
    assert_eq!(rows[rows.len() - 2..], ["1 passed false x9", "1 skipped false x1"]);
}

#[test]
fn a_named_file_of_no_known_format_is_an_error_that_loses_nothing_else() {
    let sandbox = Sandbox::new();
    sandbox.write("out/jest.json", r#"{"numTotalTests": 2}"#).write("out/page.html", "<html>");
    sandbox.write("out/core", [0; 100]).write("out/go.json", fixture("go-json.log"));
    for file in ["out/jest.json", "out/page.html", "out/core"] {
        sandbox.fails(&format!("extract {file}"), 1, &[file, "no supported format"]);
        sandbox.fails(&format!("record {file} --build 1"), 1, &[file, "no supported format"]);
    }
    let files = sandbox.json("extract out");
    assert_eq!((files.len(), &files[0]["file"]), (1, &"out/go.json".into()));

    sandbox.write("junit.xml", junit("a b"));
    sandbox.command("record out/jest.json junit.xml --build 1", &[]).assert().code(1);
    assert_eq!(sandbox.recorded(&[], "build").len(), 2);
}

#[test]
fn a_log_with_no_tests_is_no_error() {
    let sandbox = Sandbox::new();
    sandbox.write("job.log", "$ make docs\nDone.\n");
    assert!(sandbox.run("extract job.log").0.contains("found no test runner's output"));
}

#[test]
fn messages_are_printed_only_on_request_and_masked() {
    let sandbox = Sandbox::new();
    let failure = "<error type='a.BadError' message='no postgres://ci:hunter2@db'/>";
    sandbox
        .write("a.xml", format!("<testsuite><testcase name='a'>{failure}</testcase></testsuite>"));
    let failure = |line| {
        json_lines(&mut sandbox.command(line, &[]))[0]["results"][0]["failure_details"][0].clone()
    };
    let plain = failure("extract a.xml --json");
    assert_eq!((&plain["exception"], plain["message"].is_null()), (&"a.BadError".into(), true));
    assert_eq!(failure("extract a.xml --json --messages")["message"], "no postgres://***@db");
}
