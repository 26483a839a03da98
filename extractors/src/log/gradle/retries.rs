//! Detects the retries of Gradle's test-retry plugin, which prints a test again for each attempt
//! and says nothing else.
//!
//! Names also repeat without the plugin: Gradle prints no package, and parameter rows can share a
//! name. But retries come after all the first attempts, so only the end of a task can hold them.

use foldhash::HashMap;

use crate::Verdict;
use crate::log::{Test, TestList};

/// Marks as retried the attempts in one Gradle task's `tests` that the test-retry plugin ran again,
/// if the repeated names and the task's outcome show that it did.
pub(super) fn mark(tests: &mut TestList, task_passed: bool) {
    if tests.count(Verdict::Failed) == 0 {
        return;
    }
    let mut latest = HashMap::default();
    let previous: Vec<Option<&Test>> =
        tests.iter().map(|test| latest.insert(&test.name, test)).collect();
    // A retry of one parameter row runs the others again, so the task's status has to show it.
    let may_be_retry = |previous: &Option<&Test>| {
        previous.is_some_and(|test| task_passed || has_failed(test) && test.name.ends_with("()"))
    };
    let first_retry =
        previous.iter().rposition(|test| !may_be_retry(test)).map_or(0, |last| last + 1);
    let (first_attempts, retries) = tests.split_at(first_retry);
    let first_failures = first_attempts.iter().filter(|test| has_failed(test));
    let mut failures = first_failures.map(|test| latest[&test.name]).peekable();
    let is_certain = if task_passed {
        failures.peek().is_some() && failures.all(|last| !has_failed(last))
    } else {
        // The plugin retries every failure, and the task fails because one failed again.
        let first_line = retries.first().map_or(u64::MAX, |test| test.line);
        failures.clone().any(has_failed) && failures.all(|last| last.line >= first_line)
    };
    if is_certain {
        tests.mark_retried(first_retry);
    }
}

fn has_failed(test: &Test) -> bool {
    test.verdict == Some(Verdict::Failed)
}
