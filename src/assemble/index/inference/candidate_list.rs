//! A list of tests that a job may have run, from another job or from the source code.

use std::collections::BTreeSet;

use failfirst_engine::history::JobStatus;
use failfirst_extractors::{Granularity, TestResult as Printed, TestTask, Totals, Verdict};
use foldhash::HashMap;

use crate::assemble::index::merge_results_by_test::{MergedResult, NamedResults};
use crate::assemble::index::test_identities::TestIdentities;
use crate::assemble::jobs::{JobEntry, JobSummary};
use crate::assemble::results::{Run, add_up, simple_name};
use crate::store::{CaseCounts, Language, SourceTest};

/// The tests that a job may have run, indexed by the ways in which a log can name them.
pub(super) struct CandidateList {
    pub(super) entries: Vec<Candidate>,
    pub(super) source: ListSource,
    by_name: HashMap<String, usize>,
    by_short_name: HashMap<String, Vec<usize>>,
}

/// One test of a list.
pub(super) struct Candidate {
    pub(super) test: MergedResult,
    /// Its cases in the source code. Another job's test has its counts in its result.
    pub(super) cases: CaseCounts,
}

/// Where a list of tests comes from.
pub(super) enum ListSource {
    Job { totals: Totals, tasks: Vec<TestTask>, has_passed: bool, is_subset: bool },
    Code,
}

impl CandidateList {
    /// Lists the tests that another job names.
    pub(super) fn of_job(tests: Vec<MergedResult>, job: &JobSummary) -> Self {
        let entry = |test| Candidate { test, cases: CaseCounts::default() };
        let source = ListSource::Job {
            totals: job.totals,
            tasks: job.test_tasks.clone(),
            has_passed: job.status == JobStatus::Passed,
            is_subset: job.facts.ran_subset,
        };
        Self::new(tests.into_iter().map(entry).collect(), source)
    }

    /// Lists the test files and classes of a job's commit. In a Gradle build, only those of the
    /// tasks that ran are kept, each with its task's module.
    pub(super) fn of_source(
        tests: Vec<SourceTest>,
        job: &JobEntry,
        identities: &TestIdentities,
    ) -> Self {
        let tasks = &job.summary.test_tasks;
        let folders = tests.iter().map(|test| test.module.as_deref().unwrap_or_default()).collect();
        let folder_of = |task: &TestTask| project_folder(task.module.as_deref(), &folders);
        let by_place: HashMap<_, _> = tasks
            .iter()
            .filter_map(|task| Some(((folder_of(task)?, source_set(task)), task)))
            .collect();
        let entry = |test: &SourceTest| {
            let module = match test.language {
                Language::Jvm if !tasks.is_empty() => {
                    let folder = test.module.as_deref().unwrap_or_default();
                    by_place.get(&(folder, test.source_set.as_str()))?.module.clone()
                }
                Language::Jvm if test.source_set != "test" => return None,
                _ => test.module.clone(),
            };
            let suite = Printed::of_case(&test.suite, "", Verdict::Passed, Granularity::Suite);
            let result = Printed { module, case: None, ..suite };
            let run = Run { results: vec![result], ..Run::default() };
            let named = NamedResults::of(vec![run], identities, None).finish(add_up).pop()?;
            Some(Candidate { test: named, cases: test.cases })
        };
        Self::new(tests.iter().filter_map(entry).collect(), ListSource::Code)
    }

    pub(super) fn new(entries: Vec<Candidate>, source: ListSource) -> Self {
        let mut by_short_name: HashMap<_, Vec<_>> = HashMap::default();
        for (index, Candidate { test, .. }) in entries.iter().enumerate() {
            by_short_name.entry(short_name(&test.result).to_owned()).or_default().push(index);
        }
        let by_name = entries.iter().map(|entry| entry.test.name.clone()).zip(0..).collect();
        Self { entries, source, by_name, by_short_name }
    }

    pub(super) fn tests(&self) -> impl Iterator<Item = &MergedResult> {
        self.entries.iter().map(|entry| &entry.test)
    }

    /// Whether every test that failed in `results` is listed. If one is not, it may be listed under
    /// another name, which must not be taken to have passed.
    pub(super) fn has_failures_of(&self, results: &NamedResults) -> bool {
        results.iter().all(|(name, result)| {
            result.verdict != Verdict::Failed || self.by_name.contains_key(name)
        })
    }

    /// Finds the one test that a log's result is of. Gradle prints a class without its package, or
    /// a display name and the class's file. RSpec prints a case without its file.
    pub(super) fn find(&self, name: &str, result: &Printed) -> Option<&MergedResult> {
        if let Some(&index) = self.by_name.get(name) {
            return Some(&self.entries[index].test);
        }
        let only = |short: &str, has_suite: &dyn Fn(&str) -> bool| {
            let alike =
                self.by_short_name.get(short)?.iter().map(|&index| &self.entries[index].test);
            let mut alike = alike.filter(|test| {
                let modules = test.result.module.as_ref().zip(result.module.as_ref());
                has_suite(&test.result.suite) && modules.is_none_or(|(one, other)| one == other)
            });
            alike.next().filter(|_| alike.next().is_none())
        };
        let has_no_suite = result.suite.is_empty() || result.case.as_ref() == Some(&result.suite);
        let is_qualified_suite = |whole: &str| {
            has_no_suite
                || whole.strip_suffix(&result.suite).is_some_and(|rest| rest.ends_with('.'))
        };
        let is_title = result.case.is_none() && !result.suite.contains('.');
        let file = result.failure_details.iter().find_map(|failure| failure.file.as_deref());
        let class_of_file = || Some(file.filter(|_| is_title)?.rsplit_once('.')?.0);
        only(short_name(result), &is_qualified_suite).or_else(|| only(class_of_file()?, &|_| true))
    }
}

/// Returns a result's case or, for a suite, its name without the package.
fn short_name(result: &Printed) -> &str {
    result.case.as_deref().unwrap_or_else(|| simple_name(&result.suite))
}

/// Returns the folder of a Gradle project, among the `folders` that have tests. It is usually the
/// project's path, such as `libs/core` for `libs:core`. Otherwise only one folder must be so named.
fn project_folder<'a>(project: Option<&str>, folders: &BTreeSet<&'a str>) -> Option<&'a str> {
    let path = project.unwrap_or_default().replace(':', "/");
    let mut alike = folders.iter().copied().filter(|folder| {
        folder.strip_suffix(&path).is_some_and(|rest| rest.ends_with('/'))
            || folder.replace('/', "-") == path
    });
    folders.get(path.as_str()).copied().or_else(|| alike.next().filter(|_| alike.next().is_none()))
}

/// Returns the source set that a Gradle task runs, which it is usually named after. Android's
/// `testDebugUnitTest` runs `test`.
fn source_set(task: &TestTask) -> &str {
    if task.name.starts_with("test") { "test" } else { &task.name }
}

#[cfg(test)]
mod tests {
    use super::project_folder;

    #[test]
    fn a_gradle_project_has_one_folder() {
        let folders = ["", "core", "examples/core", "libs/io", "a/web", "b/web"].into();
        let folder = |project| project_folder(project, &folders);
        assert_eq!(folder(None), Some(""));
        assert_eq!(folder(Some("core")), Some("core"));
        for project in ["libs:io", "libs-io", "io"] {
            assert_eq!(folder(Some(project)), Some("libs/io"));
        }
        assert_eq!(folder(Some("web")), None);
    }
}
