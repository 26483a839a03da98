//! A list of tests that a job may have run, from another job or from the source code.

use failfirst_engine::history::JobStatus;
use failfirst_extractors::{Granularity, TestResult as Printed, TestTask, Totals, Verdict};
use foldhash::HashMap;

use crate::assemble::index::merge_results_by_test::{MergedResult, NamedResults};
use crate::assemble::index::test_identities::TestIdentities;
use crate::assemble::jobs::{JobEntry, JobSummary};
use crate::assemble::results::{Run, add_up, simple_name};
use crate::store::{Language, SourceTest};

/// The tests that a job may have run, indexed by the ways in which a log can name them.
pub(super) struct CandidateList {
    pub(super) entries: Vec<Candidate>,
    pub(super) source: ListSource,
    by_name: HashMap<String, usize>,
    by_short_name: HashMap<String, Vec<usize>>,
}

/// One test of a list.
pub(super) struct Candidate {
    /// The test. Its result's `count` is the fewest cases that it can have.
    pub(super) test: MergedResult,
    /// How many of its cases are generated at run time, so that each may stand for several.
    pub(super) generated: u64,
}

/// Where a list of tests comes from.
pub(super) enum ListSource {
    Job { totals: Totals, tasks: Vec<TestTask>, has_passed: bool },
    Code,
}

impl CandidateList {
    /// Lists the tests that another job names.
    pub(super) fn of_job(tests: Vec<MergedResult>, job: &JobSummary) -> Self {
        let entries = tests.into_iter().map(|test| Candidate { test, generated: 0 }).collect();
        let has_passed = job.status == JobStatus::Passed;
        Self::new(
            entries,
            ListSource::Job { totals: job.totals, tasks: job.test_tasks.clone(), has_passed },
        )
    }

    /// Lists the test files and classes of a job's commit. In a Gradle build, only those of the
    /// tasks that ran are kept, each with its task's module.
    pub(super) fn of_source(
        tests: Vec<SourceTest>,
        job: &JobEntry,
        identities: &TestIdentities,
    ) -> Self {
        let tasks = &job.summary.test_tasks;
        let entry = |test: SourceTest| {
            let module = match test.language {
                Language::Jvm if !tasks.is_empty() => {
                    tasks.iter().find(|task| runs(task, &test))?.module.clone()
                }
                Language::Jvm if test.source_set != "test" => return None,
                _ => test.module.clone(),
            };
            // Nothing shows whether a suite that can be skipped as a whole was.
            let verdict = if test.may_be_skipped { Verdict::Skipped } else { Verdict::Passed };
            let suite = Printed::of_case(&test.suite, "", verdict, Granularity::Suite);
            let result = Printed { module, case: None, count: test.cases, ..suite };
            let run = Run { results: vec![result], ..Run::default() };
            let named = NamedResults::of(vec![run], identities, None).finish(add_up).pop()?;
            Some(Candidate { test: named, generated: test.generated })
        };
        Self::new(tests.into_iter().filter_map(entry).collect(), ListSource::Code)
    }

    fn new(entries: Vec<Candidate>, source: ListSource) -> Self {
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

/// Whether a Gradle task runs a class. A project is usually named after its folder, and a task after
/// its source set. Android's `testDebugUnitTest` runs the source set `test`.
fn runs(task: &TestTask, test: &SourceTest) -> bool {
    let project = task.module.as_deref().map(|path| path.replace(':', "/"));
    let is_own_folder = match (project, &test.module) {
        (Some(project), Some(folder)) => {
            folder.strip_suffix(&project).is_some_and(|rest| rest.is_empty() || rest.ends_with('/'))
                || folder.replace('/', "-") == project
        }
        (project, folder) => project.is_none() && folder.is_none(),
    };
    let source_set = if task.name.starts_with("test") { "test" } else { &task.name };
    is_own_folder && test.source_set == source_set
}
