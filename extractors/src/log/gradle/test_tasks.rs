//! Tracks which of Gradle's test tasks ran, including those that passed and printed no result.

use std::collections::BTreeMap;

use super::line_parsers::{build_variant, split_task};
use crate::{TestTask, Totals};

/// The names that builds give to test tasks, without `Test` or `Tests`. Many other tasks end in
/// that word, such as `checkstyleTest`.
const KINDS: &[&str] =
    &["unit", "integ", "integration", "functional", "acceptance", "system", "smoke", "e2e"];

/// How a task ended.
#[derive(Clone, Copy, PartialEq, PartialOrd, Eq, Ord)]
enum Outcome {
    /// The task was skipped, or had no tests.
    Idle,
    Cached,
    Passed,
    Failed,
}

/// The test tasks of one command, by their full names, such as `:core:test`.
#[derive(Default)]
pub(super) struct TestTasks(BTreeMap<String, (Outcome, Option<Totals>)>);

impl TestTasks {
    /// Reads a task's heading, such as `> Task :core:test UP-TO-DATE`.
    pub(super) fn read_heading(&mut self, task: &str, heading: &str) {
        let name = split_task(task).1;
        let kind = name.trim_end_matches('s').strip_suffix("Test");
        if name == "test"
            || build_variant(task).is_some()
            || kind.is_some_and(|k| KINDS.contains(&k))
        {
            let outcome = match heading.rsplit(' ').next() {
                Some("NO-SOURCE" | "SKIPPED") => Outcome::Idle,
                Some("UP-TO-DATE" | "FROM-CACHE") => Outcome::Cached,
                Some("FAILED") => Outcome::Failed,
                _ => Outcome::Passed,
            };
            let known = &mut self.0.entry(task.to_owned()).or_insert((outcome, None)).0;
            *known = outcome.max(*known);
        }
    }

    /// Notes that a task failed.
    pub(super) fn fail(&mut self, task: &str) {
        self.0.entry(task.to_owned()).and_modify(|(outcome, _)| *outcome = Outcome::Failed);
    }

    /// Notes the totals of a task that printed results, whatever its name.
    pub(super) fn count(&mut self, task: &str, totals: Totals) {
        self.0.insert(task.to_owned(), (Outcome::Passed, Some(totals)));
    }

    /// Returns the tasks that passed or printed totals. One that failed without totals may have run
    /// no test.
    pub(super) fn finish(self) -> impl Iterator<Item = TestTask> {
        self.0.into_iter().filter_map(|(task, (outcome, totals))| {
            let (module, name) = split_task(&task);
            matches!(outcome, Outcome::Passed | Outcome::Cached).then(|| TestTask {
                module: module.map(str::to_owned),
                name: name.to_owned(),
                totals,
                is_cached: outcome == Outcome::Cached,
            })
        })
    }
}
