//! Parses the single lines that Gradle and its test-logger plugin print about tasks and tests.

use crate::log::text_parsing::{Counts, FastSplit, is_dotted_name, split_count, split_duration};
use crate::{Granularity, TestResult, Totals, Verdict};

/// The starts of the group names that Gradle and TestNG can print before a test's class, as in
/// `Gradle suite > Gradle test > CartTest > adds`.
const WRAPPERS: &[&str] =
    &["Gradle suite", "Gradle test", "Gradle Test Run", "Gradle Test Executor"];

/// Returns the task in `> Task :core:test FAILED`, or before Gradle 4.7, in `:core:test`.
pub(super) fn task_heading(text: &str) -> Option<&str> {
    let heading = text.strip_prefix("> Task ");
    let words = Some(heading.unwrap_or(text)).filter(|words| words.starts_with(':'))?;
    let (task, outcome) = words.split_once(' ').unwrap_or((words, ""));
    let is_bare_heading = || {
        task.len() > 1
            && task.chars().all(|c| c.is_alphanumeric() || ":-_.".contains(c))
            && !task.starts_with("::")
            && outcome.chars().all(|c| c.is_ascii_uppercase() || c == '-')
    };
    (heading.is_some() || is_bare_heading()).then_some(task)
}

/// Splits a task such as `:core:test` into its project, unless that is the root, and its name.
pub(super) fn split_task(task: &str) -> (Option<&str>, &str) {
    let (project, name) = task.rsplit_once(':').unwrap_or(("", task));
    (Some(project.trim_start_matches(':')).filter(|project| !project.is_empty()), name)
}

/// Returns a Gradle task's name without its project, such as `testDebugUnitTest`, if the task runs
/// the tests of one Android variant or Kotlin target.
pub(super) fn build_variant(task: &str) -> Option<&str> {
    const TARGETS: &[&str] =
        &["jvm", "js", "wasm", "desktop", "ios", "macos", "tvos", "watchos", "linux", "mingw"];
    let name = task.rsplit(':').next()?;
    let android = name.strip_prefix("test").and_then(|rest| rest.strip_suffix("UnitTest"));
    let is_target = |rest: &str| rest.starts_with(char::is_uppercase) && rest.ends_with("Test");
    let is_kotlin = TARGETS.iter().any(|target| name.strip_prefix(target).is_some_and(is_target));
    (android.is_some_and(|variant| !variant.is_empty()) || is_kotlin).then_some(name)
}

/// Returns whether a line is the heading of a test's captured output.
pub(super) fn opens_output(text: &str) -> bool {
    text.ends_with(" STANDARD_OUT") || text.ends_with(" STANDARD_ERROR")
}

/// Returns whether a line ends with the word for a test event, such as `PASSED` or `STARTED`.
pub(super) fn ends_event(text: &str) -> bool {
    split_verdict(text).is_some() || text.ends_with(" STARTED") || opens_output(text)
}

fn split_verdict(text: &str) -> Option<(&str, Verdict)> {
    let (name, word) = text.cut_last(" ")?;
    match word {
        "PASSED" => Some((name, Verdict::Passed)),
        "FAILED" => Some((name, Verdict::Failed)),
        "SKIPPED" => Some((name, Verdict::Skipped)),
        _ => None,
    }
}

/// Parses a test's result line, such as `CartTest > adds PASSED`, into the name and the verdict.
/// TestNG's form, `org.x.CartTest.adds PASSED`, is accepted only if `in_build` says that the log
/// has shown a Gradle task.
pub(super) fn event(text: &str, in_build: bool) -> Option<(&str, Verdict)> {
    let (mut name, verdict) =
        split_verdict(text).filter(|_| !text.starts_with([' ', '\t', '>']))?;
    let Some((first, _)) = name.cut(" > ") else {
        return (in_build && name.contains('.') && is_dotted_name(name)).then_some((name, verdict));
    };
    // pytest's parameters can hold the same sign, and `--debug` prints each event twice.
    if first.contains("::") || first.contains("] [") {
        return None;
    }
    while let Some((first, rest)) = name.cut(" > ")
        && (WRAPPERS.iter().any(|wrapper| first.starts_with(wrapper)) && split_name(rest).is_some())
    {
        name = rest;
    }
    Some((name, verdict))
}

/// Parses the test-logger plugin's `  Test adds() PASSED (1.2s)`.
pub(super) fn logged_test(text: &str) -> Option<(&str, Verdict, Option<f64>)> {
    let (text, seconds) =
        split_duration(text.strip_prefix("  ")?.trim_start().strip_prefix("Test ")?);
    split_verdict(text).map(|(name, verdict)| (name, verdict, seconds))
}

/// Splits `CartTest > adds` or `org.x.CartTest.adds[0](1.5)` after the class.
fn split_name(name: &str) -> Option<(&str, &str)> {
    let path = &name[..name.find(['[', '(', ' ']).unwrap_or(name.len())];
    match path.rfind('.').filter(|_| is_dotted_name(path)) {
        Some(dot) if !name[path.len()..].starts_with(' ') => Some((&name[..dot], &name[dot + 1..])),
        _ => name.cut(" > "),
    }
}

/// Builds a result from a test's name as Gradle prints it.
pub(super) fn result(name: &str, verdict: Verdict) -> TestResult {
    let (suite, case) = split_name(name).unwrap_or((name, name));
    TestResult::of_case(suite, case, verdict, Granularity::Suite)
}

/// Parses Gradle's total: `11 tests completed, 4 failed, 2 skipped`.
pub(super) fn total(text: &str) -> Option<Totals> {
    let counts = Counts::before_labels(text);
    let total = counts.totals(&["tests completed", "test completed"], &["failed"], &["skipped"]);
    (total.tests > 0 && counts.has(&["failed"])).then_some(total)
}

/// Parses the test-logger plugin's total:
/// `FAILURE: Executed 3 tests in 1.2s (1 failed, 1 skipped)`.
pub(super) fn logged_total(text: &str) -> Option<Totals> {
    let (_, rest) =
        text.cut(": Executed ").filter(|(word, _)| matches!(*word, "SUCCESS" | "FAILURE"))?;
    let (tests, rest) = split_count(rest).filter(|(_, rest)| rest.starts_with(" test"))?;
    let counts = rest.strip_suffix(')').and_then(|rest| rest.cut_last("("));
    let counts = Counts::before_labels(counts.unwrap_or_default().1);
    Some(Totals { tests, failed: counts.sum(&["failed"]), skipped: counts.sum(&["skipped"]) })
}
