//! Tests that a log cut at any byte causes no panic, and is incomplete if a run was in progress.

use proptest::prelude::*;

use super::property_based::seeded;
use super::*;

/// The text that marks where a test run starts and ends in each runner's sample logs. Each entry
/// has the prefix of the fixtures' file names, texts in a run's first line, and texts in its last
/// line. Where a runner prints no opening line, its first result counts as the first line.
const RUNS: &[(&str, &[&str], &[&str])] = &[
    (
        "ant",
        &["] Running org", "] Testsuite: ", "[TestNG] Running", "Total tests run"],
        &["BUILD "],
    ),
    ("cargo", &["running "], &["test result: "]),
    ("ctest", &["Start "], &["% tests passed"]),
    ("dotnet-mtp", &["Running tests from "], &["duration: "]),
    ("dotnet", &["Starting test execution"], &["Total time: ", "Passed!", "Failed!"]),
    ("exunit", &["Running ExUnit"], &[" tests, "]),
    ("go-build-failure-json", &[r#""Action":"run""#], &[r#"money","Elapsed""#]),
    ("go-gotestsum", &["PASS db.TestConnects"], &["DONE "]),
    ("go-json", &[r#"cart","Test":"TestAdds"}"#], &[r#"cart","Elapsed""#]),
    ("go", &["=== RUN ", "--- FAIL: "], &["\nPASS", "\nFAIL", "\nok "]),
    ("gradle", &[":compileTestJava"], &["BUILD "]),
    ("gtest-brief", &["[  FAILED  ] "], &["[  PASSED  ] "]),
    ("gtest-ctest", &["Start "], &["% tests passed"]),
    ("gtest", &["[==========] Running"], &["[  PASSED  ] "]),
    ("jasmine", &["  Message:"], &[" specs, "]),
    ("jest", &["PASS ", "FAIL "], &["Tests: "]),
    ("junit3", &["There was "], &["Tests run: "]),
    ("junit4", &["JUnit version "], &["Tests run: ", "OK ("]),
    ("karma-dots", &[" FAILED"], &["): Executed "]),
    ("karma-mocha", &["✔ adds"], &[" tests failed"]),
    ("karma-spec", &["✓ adds"], &["): Executed "]),
    ("karma", &["Executed 0 of"], &["(skipped 1)"]),
    ("minitest", &["Run options: "], &[" runs, "]),
    ("mocha-dot", &["..!!"], &[" failing"]),
    ("mocha", &["✔ adds"], &[" failing"]),
    ("monorepo", &["✔ loads"], &[" passing"]),
    ("nextest", &["Starting "], &["Summary ["]),
    ("node-spec", &["✔ adds"], &["ℹ tests "]),
    ("nose", &[" ... ok", "\nERROR: "], &["\nFAILED"]),
    ("nunit2-labels", &["***** "], &["Tests run: "]),
    ("nunit2", &["ProcessModel: "], &["Tests run: "]),
    ("nunit3", &["Test Files"], &["Test Count: "]),
    ("phpunit-testdox", &["✔ Adds"], &["Tests: "]),
    ("phpunit", &["%)"], &["Tests: ", "OK ("]),
    ("prove", &["t/cart.t .."], &["Files="]),
    (
        "pytest",
        &["test session starts", "%]"],
        &[
            "passed in ",
            " rerun in ",
            " error in ",
            " errors in ",
            " deselected in ",
            " retried in ",
        ],
    ),
    ("rspec", &["(FAILED - ", "Pending: (", "Failure/Error: "], &[" examples, "]),
    ("sbt", &["- should add"], &["Tests: succeeded"]),
    ("scalatest", &["Run starting"], &["Tests: succeeded"]),
    ("surefire", &["T E S T S"], &["BUILD "]),
    ("tap-bail-out", &["ok 1 "], &["never"]),
    ("tap-bats", &["ok 1 "], &["ok 3 "]),
    ("tap-perl", &["not ok 2 - totals"], &["1..5"]),
    ("tap-node", &["TAP version"], &["\n1..4"]),
    ("tap-tape", &["TAP version"], &["1..5"]),
    ("unittest", &[" ... ok", "\nERROR: "], &["\nFAILED", "\nOK"]),
    ("vitest", &[" RUN  v"], &["      Tests  "]),
    ("xcpretty", &["xctest started"], &["Executed "]),
    ("xctest", &["'All tests' started"], &["(0.111)"]),
    ("xunit", &["xUnit.net "], &["Total: "]),
];

/// Returns the ranges of byte offsets at which truncating the log `text` would cut a test run
/// short: after the run's whole first line, and before its last line begins.
fn inside_runs(name: &str, text: &str) -> Vec<std::ops::Range<usize>> {
    let (_, firsts, lasts) = RUNS.iter().find(|(start, ..)| name.starts_with(start)).expect(name);
    let next = |marks: &[&str], from: usize| {
        marks.iter().filter_map(|mark| Some(from + text[from..].find(mark)? + 1)).min()
    };
    let line_end = |at: usize| {
        text.as_bytes()[at..]
            .iter()
            .position(|&byte| byte == b'\n')
            .map_or(text.len(), |end| at + end)
    };
    let mut spans = Vec::new();
    let mut from = 0;
    while let Some(first) = next(firsts, from) {
        let start = line_end(first);
        let last = next(lasts, start).unwrap_or(text.len());
        let line_start =
            text.as_bytes()[..last].iter().rposition(|&byte| byte == b'\n').unwrap_or(0);
        spans.push(start..line_start + 1);
        from = line_end(last);
        // What follows the total of these runners repeats how their runs begin.
        if ["gtest", "rspec", "ctest"].iter().any(|runner| name.starts_with(runner)) {
            break;
        }
    }
    spans
}

fn check_cut(name: &str, text: &str, spans: &[std::ops::Range<usize>], cut: usize) {
    let got = extract("job.log", &text.as_bytes()[..cut]).unwrap();
    if spans.iter().any(|span| span.contains(&cut)) {
        let end = String::from_utf8_lossy(&text.as_bytes()[cut.saturating_sub(80)..cut]);
        assert!(!got.complete, "{name} is complete when it ends in {end:?}");
    }
}

#[test]
fn at_every_line_s_end() {
    let mut inside = 0;
    for name in log_names() {
        let text = fixture_text(&name);
        let spans = inside_runs(&name, &text);
        inside += usize::from(!spans.is_empty());
        for (cut, _) in text.match_indices('\n') {
            check_cut(&name, &text, &spans, cut + 1);
        }
    }
    assert!(10 * inside > 8 * log_names().len(), "only {inside} fixtures hold a run");
}

#[test]
#[ignore = "too slow without optimization"]
fn at_every_byte() {
    for name in log_names() {
        let text = fixture_text(&name);
        let spans = inside_runs(&name, &text);
        (0..text.len()).for_each(|cut| check_cut(&name, &text, &spans, cut));
    }
}

proptest! {
    #![proptest_config(seeded(1000))]

    #[test]
    fn at_any_byte(name in prop::sample::select(log_names()), cut: prop::sample::Index) {
        let text = fixture_text(&name);
        check_cut(&name, &text, &inside_runs(&name, &text), cut.index(text.len()));
    }
}
