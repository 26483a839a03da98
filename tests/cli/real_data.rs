//! Checks against real logs, reports and histories, whose expected results were derived
//! independently. They belong to other people, so they are read from `../shared/corpus` and are not
//! part of this repository.

use std::collections::{BTreeSet, HashMap};
use std::fs;

use serde_json::{Value, json};

use crate::support::*;

const RUNNERS: &[&str] = &[
    "ant", "cargo", "ctest", "dotnet", "go", "gradle", "gtest", "js", "maven", "none", "pytest",
    "ruby", "unittest",
];

fn corpus(path: &str) -> String {
    in_repository(&format!("../shared/corpus/{path}"))
}

fn read(path: &str) -> String {
    fs::read_to_string(corpus(path)).expect("the corpus lies in ../shared")
}

/// Returns the path and the expected results of each file in a corpus folder whose `field` has one
/// of the `wanted` values.
fn expectations(folder: &str, field: &str, wanted: &[&str]) -> Vec<(String, Value)> {
    let lines = read(&format!("{folder}/expected.jsonl"));
    let all = lines.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let chosen = all.filter(|expected| wanted.contains(&text(&expected[field])));
    let cases: Vec<_> = chosen
        .map(|expected| (corpus(&format!("{folder}/{}", text(&expected["file"]))), expected))
        .collect();
    assert!(!cases.is_empty());
    cases
}

/// Asserts that each field of `got` has its expected value. A null expectation is unknown, and is
/// not checked.
fn assert_fields(got: &Value, expected: &Value) {
    for (field, value) in got.as_object().unwrap() {
        assert!(
            expected[field].is_null() || expected[field] == *value,
            "{}: {field} is {value}",
            expected["file"]
        );
    }
}

/// Asserts that exactly the expected tests failed. The corpus spells a name as the runner's log
/// does, and we spell it as the runner's reports do, so names are compared as sets of words.
fn assert_failures_are_named(got: &Value, expected: &Value) {
    let Some(names) = expected["failed_names"].as_array() else { return };
    let words = |name: &str| -> BTreeSet<String> {
        let words = name.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
        words.filter(|word| !["py", "doctest"].contains(word)).map(str::to_owned).collect()
    };
    let mut ours = Vec::new();
    for result in got["results"].as_array().unwrap().iter().filter(|r| r["failures"] != 0) {
        let cases = result["failed_cases"].as_array().unwrap().iter().chain([&result["case"]]);
        let cases = cases.filter_map(Value::as_str);
        ours.extend(cases.map(|case| words(&format!("{} {case}", text(&result["suite"])))));
    }
    let names: Vec<_> = names.iter().map(|name| words(text(name))).collect();
    for failure in &ours {
        assert!(
            names.iter().any(|name| name.is_subset(failure)),
            "{}: {failure:?}",
            expected["file"]
        );
    }
    let diagnostics = got["diagnostics"].as_array().unwrap().iter();
    let outside = diagnostics.filter(|diagnostic| diagnostic["kind"] == "suite-failure");
    ours.extend(outside.map(|diagnostic| words(text(&diagnostic["message"]))));
    for name in &names {
        assert!(
            ours.iter().any(|failure| name.is_subset(failure)),
            "{}: {name:?}",
            expected["file"]
        );
    }
}

#[test]
#[ignore = "needs ../shared/corpus"]
fn every_log_is_exact() {
    let sandbox = Sandbox::new();
    for (path, expected) in expectations("logs", "runner", RUNNERS) {
        let got = &json_lines(&mut sandbox.command("extract --json {}", &[&path]))[0];
        assert_fields(&got["totals"], &expected);
        if expected["runner"] != "maven" {
            assert_failures_are_named(got, &expected);
            continue;
        }
        let results = got["results"].as_array().unwrap();
        let failed = || results.iter().filter(|result| result["failures"] != 0);
        let suites: BTreeSet<&str> = failed().map(|result| text(&result["suite"])).collect();
        let names = failed().flat_map(|result| {
            let suite = text(&result["suite"]);
            let cases = result["failed_cases"].as_array().unwrap().iter().map(text);
            cases.map(move |case| {
                if case == suite || case.contains('#') {
                    case.to_owned()
                } else {
                    format!("{suite}#{case}")
                }
            })
        });
        let names: BTreeSet<String> = names.collect();
        assert_fields(
            &json!({"classes": results.len(), "failed_classes": suites, "failed_names": names}),
            &expected,
        );
        assert!(
            results.iter().all(|result| result["seconds"].is_number() && result["suite"] != ""),
            "{path}"
        );
    }
}

#[test]
#[ignore = "needs ../shared/corpus"]
fn every_report_is_exact_or_refused() {
    let sandbox = Sandbox::new();
    let formats = ["junit", "nunit2", "nunit3", "trx", "xunit", "testng", "ctest"];
    let reports = expectations("reports", "format", &formats);
    assert_eq!(reports.len(), read("reports/expected.jsonl").lines().count());
    for (path, expected) in reports {
        let mut command = sandbox.command("extract --json {}", &[&path]);
        // The corpus expects Allure 1 to be an unknown format.
        if expected["note"].as_str().is_some_and(|note| note.starts_with("An Allure 1 result")) {
            let totals = json!({"tests": 1, "failed": 0, "skipped": 0});
            assert_eq!(json_lines(&mut command)[0]["totals"], totals);
            continue;
        }
        if expected["valid"] == false {
            command.assert().code(1).stdout("");
            continue;
        }
        let got = &json_lines(&mut command)[0];
        assert_eq!(
            got["formats"],
            json!([text(&expected["format"]).replace("ctest", "ctest-xml")])
        );
        let results = got["results"].as_array().unwrap();
        let with = |field: &'static str, value: Value| {
            results.iter().filter(move |result| result[field] == value)
        };
        let mut names: Vec<&str> =
            with("verdict", json!("failed")).map(|result| text(&result["case"])).collect();
        names.sort_unstable();
        let counts = json!({"cases": results.len(), "failed": names.len(), "skipped": with("verdict", json!("skipped")).count(),
                            "flaky": with("flaky", json!(true)).count(), "failed_names": names});
        assert_fields(&counts, &expected);
        let seconds: f64 = results.iter().filter_map(|result| result["seconds"].as_f64()).sum();
        assert!(
            expected["seconds"].as_f64().is_none_or(|sum| (sum - seconds).abs() < 1e-5),
            "{path}: {seconds}"
        );
    }
}

#[test]
#[ignore = "needs ../shared/corpus"]
fn each_log_s_runner_is_recognized() {
    let sandbox = Sandbox::new();
    // A run that was cut off may have printed nothing that identifies its runner.
    for (path, expected) in expectations("logs", "runner", RUNNERS)
        .into_iter()
        .filter(|(_, log)| !log["tests"].is_null())
    {
        let got = json_lines(&mut sandbox.command("extract --json {}", &[&path])).remove(0);
        let runners: Vec<&str> =
            got["job"]["runners"].as_array().unwrap().iter().map(text).collect();
        let fitting = match text(&expected["runner"]) {
            "none" => vec![],
            "dotnet" => vec!["dotnet", "xunit"],
            "js" => vec!["jest", "mocha"],
            "ruby" => vec!["rspec", "minitest"],
            "unittest" => vec!["unittest", "pytest"],
            runner => vec![runner],
        };
        assert!(
            fitting.iter().any(|runner| runners.contains(runner)) || fitting == runners,
            "{path}: {runners:?}"
        );
    }
}

#[test]
#[ignore = "needs ../shared/corpus"]
fn travis_histories_become_datasets_and_orders() {
    for (project, has_env) in [("ocpsoft@rewrite", true), ("google@guava", false)] {
        let sandbox = Sandbox::new();
        sandbox
            .command("mine {} --out out", &[&corpus(&format!("histories/{project}"))])
            .assert()
            .success();
        let rows = sandbox.rows("out/results.csv");
        let jobs = sandbox
            .write("builds.csv", read(&format!("histories/{project}/builds.csv")))
            .rows("builds.csv");
        for job in jobs.iter().filter(|job| job["classes"] != "0") {
            // Guava's one variable never differs between the jobs of a build.
            let variant =
                if has_env { format!("{} {}", job["jdk"], job["env"]) } else { job["jdk"].clone() };
            let own: Vec<&Row> = rows
                .iter()
                .filter(|row| (&row["build"], &row["variant"]) == (&job["build"], &variant))
                .collect();
            let sum = |column: &str| {
                own.iter().map(|row| row[column].parse::<u64>().unwrap()).sum::<u64>().to_string()
            };
            assert_eq!(
                [own.len().to_string(), sum("count"), sum("failures")],
                ["classes", "tests", "failed"].map(|c| job[c].clone())
            );
            let failed: BTreeSet<&str> = own
                .iter()
                .filter(|row| row["verdict"] == "failed")
                .map(|row| row["test"].as_str())
                .collect();
            assert_eq!(failed, job["failed_classes"].split_whitespace().collect());
            assert_eq!(own[0]["commit"], job["commit"]);
            for strategy in ["vts", "wts"] {
                let order = sandbox.read(&format!("out/orders/{strategy}/{variant}.txt"));
                assert!(
                    failed.is_subset(&order.lines().take(10).collect()),
                    "{strategy} {variant}"
                );
                assert_eq!(order.lines().count() < 60, variant.contains("GLASSFISH"));
            }
        }
    }
}

#[test]
#[ignore = "needs ../shared/corpus"]
fn replay_agrees_with_an_independent_implementation() {
    const RUNS: f64 = 10.0;
    let sandbox = Sandbox::new();
    let expected = serde_json::from_str::<Value>(&read("datasets/expected.json")).unwrap();
    let dataset = |name: &str| corpus(&format!("datasets/{name}"));
    for (name, shape) in expected["shapes"].as_object().unwrap() {
        assert_fields(
            shape,
            &json_lines(&mut sandbox.command("stats --json {}", &[&dataset(name)]))[0],
        );
    }
    let mut replayed = HashMap::new();
    for row in expected["results"].as_array().unwrap() {
        let key = ["dataset", "policy", "budget"].map(|field| text(&row[field]));
        let lines = replayed.entry(key).or_insert_with(|| {
            let line = "replay {} --policy {} --budget {} --runs 10 --seed 1 --json";
            json_lines(&mut sandbox.command(line, &[&dataset(key[0]), key[1], key[2]]))
        });
        let got = lines
            .iter()
            .find(|got| got["strategy"] == row["strategy"] && got["variant"] == row["variant"])
            .unwrap();
        for metric in ["napfd", "napfd_all_builds", "apfdc", "ntr"] {
            let variance = |line: &Value| line[metric]["sd"].as_f64().unwrap().powi(2);
            let error =
                (variance(got) / RUNS + variance(row) / row["runs"].as_f64().unwrap()).sqrt();
            let tolerance = 5.0 * error + if key[1] == "optimal" { 2e-4 } else { 3e-3 };
            assert!(
                (mean(got, metric) - mean(row, metric)).abs() <= tolerance,
                "{metric} is {} in {row}",
                got[metric]
            );
        }
    }
    assert!(!replayed.is_empty());
}

/// Returns the mean of a metric on each of the five published histories.
fn scores(metric: &str, options: &str) -> Vec<f64> {
    let names = [
        "druid.parquet",
        "retrofit.parquet",
        "deeplearning4j.csv",
        "iofrol.csv",
        "dune-total.parquet",
    ];
    let paths = names.map(|name| corpus(&format!("datasets/{name}")));
    let line = format!("replay {{}} {{}} {{}} {{}} {{}} --runs 3 --seed 1 --json {options}");
    let lines =
        json_lines(&mut Sandbox::new().command(&line, &paths.each_ref().map(String::as_str)));
    lines.iter().map(|line| mean(line, metric)).collect()
}

#[test]
#[ignore = "needs ../shared/corpus"]
fn the_default_policy_beats_coleman_and_recency() {
    let is_never_behind = |ours: &[f64], theirs: &[f64]| {
        ours.iter().zip(theirs).all(|(one, other)| *one > other - 0.005)
    };

    let ours = scores("apfdc", "--budget 100%");
    assert!(ours.iter().sum::<f64>() / 5.0 >= 0.84, "{ours:?}");
    assert!(is_never_behind(&ours, &scores("apfdc", "--policy recent")), "{ours:?}");
    let counted = scores("napfd_all_builds", "--policy auto:objective=count --budget 50%");
    assert!(counted[..4].iter().sum::<f64>() / 4.0 >= 0.825, "{counted:?}");
    let tight = scores("napfd", "--budget 10%");
    assert!(is_never_behind(&tight, &scores("napfd", "--policy frrmab --budget 10%")), "{tight:?}");
}

#[test]
#[ignore = "needs ../shared/corpus"]
fn the_tree_models_beat_coleman() {
    let total = |policy: &str| scores("napfd", &format!("--policy {policy}")).iter().sum::<f64>();
    let [frrmab, lambdamart, forest] = ["frrmab", "lambdamart", "forest"].map(total);
    assert!(lambdamart.min(forest) > frrmab + 5.0 * 0.03, "{frrmab} {lambdamart} {forest}");
}
