//! Tests of why each test failed, as read from logs.

use failfirst_extractors::Failure;
use failfirst_extractors::FailureKind::*;

use super::*;

fn failures(extraction: Extraction) -> Vec<Failure> {
    extraction.results.into_iter().flat_map(|result| result.failure_details).collect()
}

/// Returns each failure as `case exception message`, with `-` for what is unknown.
fn described(text: &str) -> Vec<String> {
    let describe = |failure: Failure| {
        let parts = [failure.case, failure.exception, failure.message];
        parts.map(|part| part.unwrap_or("-".into())).join(" ")
    };
    failures(log(text)).into_iter().map(describe).collect()
}

/// Returns each failure's signature as the index of the first failure that has it.
fn groups(text: &str) -> Vec<usize> {
    let signatures: Vec<_> =
        failures(log(text)).into_iter().map(|f| f.signature.unwrap()).collect();
    signatures.iter().map(|own| signatures.iter().position(|other| other == own).unwrap()).collect()
}

#[test]
fn details_belong_to_failed_cases() {
    for name in log_names() {
        for result in fixture(&name).results {
            let details = &result.failure_details;
            assert!(details.is_empty() || result.failures > 0 || result.flaky, "{name}");
            if result.case.is_some() {
                assert!(details.len() < 2 && details.iter().all(|f| f.case.is_none()), "{name}");
            } else {
                let is_listed =
                    |f: &Failure| result.failed_cases.contains(f.case.as_ref().unwrap());
                assert!(details.iter().all(is_listed), "{name}");
            }
        }
    }
}

#[test]
fn a_runner_s_options_do_not_change_signatures() {
    for names in [
        ["pytest.log", "pytest-verbose.log", "pytest-xdist.log", "pytest-times.log"].as_slice(),
        &["jest.log", "jest-verbose.log"],
        &["rspec.log", "rspec-documentation.log"],
        &["mocha.log", "mocha-dot.log"],
        &["go.log", "go-verbose.log", "go-json.log", "go-1.19-verbose.log"],
        &["gradle.log", "gradle-events.log"],
        &["unittest.log", "unittest-verbose.log"],
        &["minitest.log", "minitest-verbose.log"],
        &["dotnet.log", "dotnet-normal.log", "dotnet-terminal-logger.log"],
    ] {
        let signatures = |name| {
            sorted(failures(fixture(name)).into_iter().map(|f| f.signature.unwrap()).collect())
        };
        assert!(signatures(names[0]).len() > 2, "{names:?}");
        for name in &names[1..] {
            assert_eq!(signatures(name), signatures(names[0]), "{name}");
        }
    }
}

const SUREFIRE: &str = "Running a.CartTest\n\
    Tests run: 2, Failures: 0, Errors: 2, Skipped: 0, Time elapsed: 1 sec <<< FAILURE!\n";

fn surefire_error(method: &str, trace: &str) -> String {
    format!("{method}(a.CartTest)  Time elapsed: 0 sec  <<< ERROR!\n{trace}")
}

#[test]
fn surefire_s_root_cause_is_found_after_any_number_of_frames() {
    let trace = |outer: &str, port: u32| {
        let frames = "\tat a.Cart.sum(Cart.java:1)\n".repeat(100);
        format!(
            "{outer}\n{frames}Caused by: java.net.BindException: Port {port} in use\n{frames}\n"
        )
    };
    let adds = surefire_error("adds", &trace("a.AException: no cart", 80));
    let removes = surefire_error("removes", &trace("a.BException: no stock", 81));
    assert_eq!(groups(&format!("{SUREFIRE}{adds}{removes}")), [0, 0]);
}

#[test]
fn surefire_s_interleaved_lines_give_no_test_another_s_failure() {
    let trace = "a.AException: no cart\n\tat a.Cart.sum(Cart.java:1)\n\n";
    let [adds, removes] = ["adds", "removes"].map(|method| surefire_error(method, ""));
    assert_eq!(
        described(&format!("{SUREFIRE}{adds}{removes}{trace}")),
        ["adds - -", "removes - -"]
    );
    assert_eq!(described(&format!("{SUREFIRE}{adds}Running b.PageTest\n{trace}")), ["adds - -"]);
    assert_eq!(described(&format!("{SUREFIRE}{adds}server started\n")), ["adds - -"]);

    let alone = failures(log(&format!("{SUREFIRE}{adds}{trace}")));
    let other = "b.BException: late\nCaused by: b.CException: disk is full\n";
    assert_eq!(failures(log(&format!("{SUREFIRE}{adds}{trace}{other}"))), alone);
}

#[test]
fn surefire_s_closing_list_stands_in_for_missing_traces() {
    let text = format!(
        "{SUREFIRE}\nResults :\n\nFailed tests:   adds(a.CartTest): expected:<1>\n\n\
        Tests in error: \n  removes(a.CartTest): no stock\n\n\
        Tests run: 2, Failures: 1, Errors: 1, Skipped: 0\n"
    );
    assert_eq!(described(&text), ["adds - expected:<1>", "removes - no stock"]);
    let kinds: Vec<_> = failures(log(&text)).iter().map(|failure| failure.kind).collect();
    assert_eq!(kinds, [Some(Assertion), Some(Error)]);
}

#[test]
fn pytest_s_tests_of_one_title_get_their_own_failures() {
    let session = |outcomes: [&str; 2], sections: &str| {
        let [one, other] = outcomes;
        format!(
            "=== test session starts ===\na.py::test_x {one}\nb.py::test_x {other}\n{sections}\
            === 2 failed in 0.1s ===\n"
        )
    };
    let failed = "=== FAILURES ===\n___ test_x ___\nE   KeyError: 1\n";
    let both = format!("{failed}___ test_x ___\nE   OSError: 2\n");
    assert_eq!(described(&session(["FAILED"; 2], &both)), ["- KeyError 1", "- OSError 2"]);
    // The order of the sections does not show which test's set-up failed.
    let mixed =
        format!("=== ERRORS ===\n___ ERROR at setup of test_x ___\nE   OSError: 2\n{failed}");
    assert_eq!(described(&session(["FAILED", "ERROR"], &mixed)), ["- - -", "- - -"]);
}

#[test]
fn pytest_s_tests_that_die_of_one_connection_error_share_a_signature() {
    let section = |test: &str, pool: &str| {
        format!(
            "___ {test} ___\n    def {test}():\n>       get()\n\n{test}.py:4: \n\
            E   ConnectionError: {pool}(host='{test}.tld', port=80): Max retries exceeded with url: /{test}\n\
            --- Captured stderr call ---\nE   KeyError: {test}\n"
        )
    };
    let sections =
        section("test_a", "HTTPConnectionPool") + &section("test_b", "HTTPSConnectionPool");
    let other = "___ test_c ___\nE   ConnectionError: Connection aborted by peer\n";
    assert_eq!(
        groups(&format!("=== FAILURES ===\n{sections}{other}=== 3 failed in 0.1s ===\n")),
        [0, 0, 2]
    );
}

#[test]
fn gradle_s_short_format_groups_only_broken_environments() {
    let failed = |test: &str, cause: &str| {
        format!(
            "\n{test}Test > works FAILED\n    java.lang.IllegalStateException at {test}Test.java:7\n        \
            Caused by: {cause} at Net.java:1\n"
        )
    };
    let causes = [["java.net.ConnectException"; 2], ["a.CartException"; 2]].concat();
    let text: String = ["A", "B", "C", "D"].iter().zip(causes).map(|(t, c)| failed(t, c)).collect();
    assert_eq!(groups(&text), [0, 0, 2, 3]);
    assert_eq!(failures(log(&text))[1].file.as_deref(), Some("BTest.java"));
}

#[test]
fn gradle_s_full_format_and_a_library_s_file() {
    let text = "ATest > works FAILED\n    a.AException: no cart\n        at a.Cart.sum(Cart.java:1)\n\n        \
        Caused by:\n        a.DbException: disk is full\n\n\
        BTest > works FAILED\n    a.DbException: disk is full\n\n\
        CTest > works FAILED\n    org.opentest4j.AssertionFailedError at AssertionUtils.java:55\n";
    assert_eq!(groups(text), [0, 0, 2]);
    assert_eq!(failures(log(text))[2].file, None);
}

#[test]
fn rspec_names_the_file_even_without_a_message() {
    let text = "Finished in 1 second\n2 examples, 2 failures\n\nFailed examples:\n\n\
        rspec ./spec/a_spec.rb:12 # A works\nrspec './spec/b_spec.rb[1:2]' # B works\n";
    let files: Vec<_> = failures(log(text)).into_iter().map(|f| f.file.unwrap()).collect();
    assert_eq!(files, ["./spec/a_spec.rb", "./spec/b_spec.rb"]);
}

#[test]
fn go_s_last_message_is_the_failure() {
    let text = "--- FAIL: TestA (0.00s)\n    a_test.go:1: starting\n    a_test.go:2: \n        \
        \tError Trace:\ta_test.go:2\n        \tError:      \tShould be true\nFAIL\nFAIL\ta\t0.1s\n";
    assert_eq!(described(text), ["TestA - Should be true"]);
}

#[test]
fn a_test_that_passed_when_retried_keeps_its_failure() {
    for name in ["nextest-retries.log", "gtest-repeat.log"] {
        let flaky = fixture(name).results.into_iter().find(|result| result.flaky).unwrap();
        assert_eq!(flaky.failure_details[0].kind, Some(Assertion), "{name}");
    }
}
