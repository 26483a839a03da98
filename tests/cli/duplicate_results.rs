//! Tests that a test's result counts once, however many of a job's logs and reports have it, and
//! that no file hides another's results.

use crate::support::*;
use crate::test_identity::{in_module, surefire};

const GO: &str =
    "=== RUN   TestPay\n--- FAIL: TestPay (0.10s)\nFAIL\nFAIL\texample.com/shop\t0.105s\n";

fn rows(files: &[(&str, &str)], columns: &str) -> Vec<String> {
    let sandbox = Sandbox::new();
    files.iter().for_each(|(name, text)| _ = sandbox.write(&format!("logs/1/v/{name}"), text));
    sandbox.dataset(columns)
}

#[test]
fn a_report_does_not_hide_another_runner_s_results() {
    let report = junit("test_shop/a");
    for (log, expected) in [
        (GO, "example.com/shop::TestPay failed"),
        (
            &GO.replace("FAIL\t", "ok  \t").replace("FAIL", "PASS"),
            "example.com/shop::TestPay passed",
        ),
        (&maven("A"), "a.A passed"),
        (&GO.replace("=== RUN   TestPay\n", ""), "example.com/shop failed"),
    ] {
        let found = rows(&[("r.xml", &report), ("job.log", log)], "test verdict");
        assert_eq!(found, ["test_shop::a passed", expected]);
    }
}

#[test]
fn a_name_in_common_hides_no_other_package() {
    let log = |package: &str, names: &[&str]| {
        let passes: String =
            names.iter().map(|it| format!("=== RUN   {it}\n--- PASS: {it} (0.10s)\n")).collect();
        passes + &GO.replace("example.com/shop", package)
    };
    let report = junit("tax/TestNew tax/TestPay!").replace("\"tax", "\"example.com/tax");
    for log in [log("example.com/shop", &["TestNew"]), log("shop", &["TestNew", "TestA", "TestB"])]
    {
        let found = rows(&[("r.xml", &report), ("job.log", &log)], "test");
        assert_eq!(found.len(), 2 + log.matches("=== RUN").count(), "{found:?}");
    }
}

#[test]
fn a_class_that_is_named_like_a_suite_is_not_hidden() {
    let files = [("r.xml", &*junit("test_shop/a!")), ("job.log", &maven("CartSuite! TaxSuite"))];
    assert_eq!(rows(&files, "test"), ["test_shop::a", "a.CartSuite", "a.TaxSuite"]);
}

#[test]
fn a_report_replaces_only_the_classes_modules_and_runs_that_it_holds() {
    let report = surefire("A", 3.0, &["name='x' time='1'", "name='y' time='2'"]);
    let file = "api/target/surefire-reports/TEST-a.A.xml";
    for (log, expected) in [
        (maven("A SlowIT!"), &["a.A 2 0 3", "a.SlowIT 2 1 1"][..]),
        (maven("A=5!") + &maven("A=3 B"), &["a.A 4 1 8", "a.B 2 0 1"]),
        (maven("A=7"), &["a.A 2 0 7"]),
        (maven("A!"), &["a.A 4 1 4"]),
        (in_module("api", "A=3") + &in_module("web", "A=6"), &["api/a.A 2 0 3", "web/a.A 2 0 6"]),
    ] {
        let found = rows(&[(file, &report), ("job.log", &log)], "test count failures seconds");
        assert_eq!(found, expected, "{log}");
    }
}

#[test]
fn a_suite_class_in_the_log_is_covered_by_its_report() {
    let report = surefire("A", 1.0, &["name='x'!"]).replace(" name='a.A'", " name='a.All'");
    assert_eq!(rows(&[("TEST-a.All.xml", &report), ("job.log", &maven("All!"))], "count"), ["1"]);
}

#[test]
fn each_real_runner_s_log_adds_nothing_to_its_report() {
    for (log, report) in [
        ("ant-testng-verbose.log", "testng.xml"),
        ("ctest.log", "ctest-junit.xml"),
        ("dotnet.log", "dotnet.trx"),
        ("dotnet-detailed.log", "dotnet.trx"),
        ("go.log", "go.xml"),
        ("go-gotestsum.log", "go.xml"),
        ("go-json.log", "go.xml"),
        ("gtest.log", "gtest.xml"),
        ("jest-verbose.log", "jest.xml"),
        ("mocha.log", "mocha.xml"),
        ("nextest.log", "nextest.xml"),
        ("nose-verbose.log", "nose.xml"),
        ("nunit2-labels.log", "nunit2.xml"),
        ("pytest.log", "pytest.xml"),
        ("pytest-quiet.log", "pytest.xml"),
        ("pytest-rerun.log", "pytest-rerun.xml"),
        ("pytest-verbose.log", "pytest.xml"),
    ] {
        let report = (report, &*fixture(report));
        let columns = "test failures count seconds flaky";
        assert_eq!(
            rows(&[report, (log, &fixture(log))], columns),
            rows(&[report], columns),
            "{log}"
        );
    }
}

#[test]
fn the_log_shows_that_a_test_with_a_skipped_subtest_passed() {
    let files =
        [("r.xml", &*junit("test_a/plain test_a/sizes?")), ("job.log", &pytest("plain sizes"))];
    assert_eq!(rows(&files, "test verdict"), ["test_a::plain passed", "test_a::sizes passed"]);
}

#[test]
fn the_log_shows_that_a_program_that_is_missing_failed() {
    let files = [("Test.xml", &*fixture("ctest-test.xml")), ("job.log", &fixture("ctest.log"))];
    assert!(rows(&files, "test verdict count").contains(&"missing failed 1".to_owned()));
}

#[test]
fn the_log_shows_a_flake_that_the_report_does_not() {
    let log = pytest("a")
        .replace("test_a.py::a PASSED", "test_a.py::a RERUN [100%]\ntest_a.py::a PASSED");
    assert_eq!(
        rows(&[("r.xml", &junit("test_a/a")), ("job.log", &log)], "verdict flaky"),
        ["passed true"]
    );
}

#[test]
fn a_run_that_is_printed_again_counts_once() {
    for run in [GO, &pytest("a!"), &maven("A!")] {
        assert_eq!(rows(&[("job.log", &run.repeat(2))], "failures"), ["1"], "{run}");
    }
}

#[test]
fn a_log_and_a_report_of_one_name_are_one_job() {
    let sandbox = Sandbox::new();
    for (job, cases) in [("1/arm", "a! b"), ("1/x86", "a b")] {
        sandbox.write(&format!("logs/{job}.log"), pytest(cases));
        sandbox.write(
            &format!("logs/{job}.xml"),
            junit(&format!("test_a/{}", cases.replace(' ', " test_a/"))),
        );
    }
    assert_eq!(
        sandbox.dataset("variant count seconds"),
        ["arm 1 1", "arm 1 1", "x86 1 1", "x86 1 1"]
    );
}

#[test]
fn a_copy_of_a_file_counts_once() {
    let class = |name: &str| surefire(name, 1.0, &["name='x' time='1'"]);
    let one = class("A");
    let other = class("B");
    let both = format!("<testsuites>{one}{other}</testsuites>");
    for files in [
        &[("api/target/TEST-a.A.xml", &*one), ("TEST-a.A.xml", &one), ("TEST-a.B.xml", &other)][..],
        &[("TEST-a.A.xml", &one), ("TEST-a.B.xml", &other), ("TESTS-TestSuites.xml", &both)],
        &[("shard1.xml", &one), ("shard2.xml", &other), ("merged.xml", &both)],
        &[("0_test.txt", &maven("A B")), ("test/3_Run.txt", &maven("A B"))],
        &[("job.log", &maven("A B")), ("surefire-reports/a.B.txt", &maven("B"))],
    ] {
        let mut found = rows(files, "variant test seconds");
        found.sort();
        assert_eq!(found, ["v a.A 1", "v a.B 1"], "{files:?}");
    }
}
