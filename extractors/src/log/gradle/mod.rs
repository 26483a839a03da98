//! Parses the output of Gradle's test tasks.
//!
//! By default only failures are named, and only a task that fails prints a total. That total goes
//! to standard error, which a service may show before or after the results. So totals are matched
//! to tasks at the end, by their numbers of failures.

mod failures;
mod line_parsers;
mod retries;
mod test_tasks;

use std::collections::VecDeque;

use foldhash::HashMap;
use test_tasks::TestTasks;

use super::{ClosingTotal, Format, Interest, Line, Output, Parser, TestList, Trigger};
use crate::log::suite_headings::{MAX_TITLE_BYTES, truncate_name};
use crate::{DiagnosticKind, TestResult, Totals, Verdict};

pub(super) const FORMAT: Format = Format {
    name: "gradle",
    runner: "gradle",
    triggers: &[
        Trigger::Prefix(&["> Task :", ":", "BUILD ", CRASH, TASK_FAILED]),
        Trigger::Suffix(&[" PASSED", " FAILED", " SKIPPED"]),
        Trigger::AfterNumber(&[" tests completed, ", " test completed, ", " actionable task"]),
        // The test-logger plugin
        Trigger::Prefix(&["SUCCESS: Executed ", "FAILURE: Executed "]),
    ],
    parser: || Box::<Gradle>::default(),
};

const CRASH: &str = "> Process 'Gradle Test Executor";
const TASK_FAILED: &str = "Execution failed for task '";
/// The most failed Gradle tasks that are considered when finding which task printed a
/// `tests completed` total. Few tasks fail at once.
const TASKS_AT_ONCE: usize = 64;

#[derive(Default)]
struct Gradle {
    /// The tasks that printed a result.
    tasks: Vec<Task>,
    /// The indexes in `tasks` of the current build's tasks, by name.
    indexes: HashMap<String, usize>,
    /// The name of the task that is printing.
    current: String,
    current_runs_tests: bool,
    /// The latest line that can be the test-logger plugin's heading for a class.
    class: String,
    /// The lines read so far of what may be a test name that contains line breaks, joined by
    /// spaces.
    partial_name: Option<String>,
    /// The totals printed so far, each with the task that it appeared under and its line number.
    totals: Vec<(String, Totals, u64)>,
    /// Whether the line is under a test's `STANDARD_OUT` or `STANDARD_ERROR`.
    in_test_output: bool,
    /// Whether a failed test's exception may follow, and whether the test-logger plugin printed that
    /// test.
    failure_is_logged: Option<bool>,
    test_tasks: TestTasks,
    has_tasks: bool,
    has_test_tasks: bool,
    unfinished: bool,
    build_ended: bool,
}

#[derive(Default)]
struct Task {
    name: String,
    tests: TestList,
    /// The task's tests as the test-logger plugin prints them. They are kept apart from `tests`,
    /// since Gradle prints the failed ones again.
    logged: TestList,
    closing: ClosingTotal,
    has_failed: bool,
}

impl Parser for Gradle {
    fn line(&mut self, line: Line<'_>, out: &mut Output) -> Interest {
        let Line { number, text, after_blank } = line;
        self.in_test_output = self.in_test_output && text.starts_with("    ")
            || self.current_runs_tests && line_parsers::opens_output(text);
        let failure_is_logged = self.failure_is_logged.take();
        let joined = self.join_name(line);
        let text = joined.as_deref().unwrap_or(text);
        if let Some(task) = line_parsers::task_heading(text) {
            self.enter(truncate_name(task), text.starts_with('>'));
            self.test_tasks.read_heading(truncate_name(task), text);
            if text.ends_with(" FAILED") {
                self.fail(task);
            }
        } else if let Some(task) = text.strip_prefix(TASK_FAILED) {
            self.fail(task.split('\'').next().unwrap_or(task));
        } else if let Some(total) = line_parsers::total(text) {
            self.totals.push((self.current.clone(), total, number));
        } else if let Some(total) = line_parsers::logged_total(text) {
            self.task().closing = Some((total, number));
        } else if text.starts_with("BUILD ") || text.contains(" actionable task") {
            out.job.failed |= self.has_tasks && text.starts_with("BUILD FAILED");
            (self.unfinished, self.build_ended) = (false, true);
            // The count of actionable tasks is on standard output, so no result comes after it.
            if !text.starts_with("BUILD ") {
                self.current.clear();
                self.current_runs_tests = false;
            }
        } else if text.trim_start().starts_with(CRASH) {
            let message = "a JVM that Gradle ran tests in died";
            out.diagnose(DiagnosticKind::Crashed, Some(number), message);
        } else if let Some((name, verdict)) = line_parsers::event(text, self.has_tasks) {
            self.unfinished |= !self.build_ended;
            self.task().tests.add(name, Some(verdict), number);
            self.failure_is_logged = (verdict == Verdict::Failed).then_some(false);
        } else if let Some((case, verdict, seconds)) = line_parsers::logged_test(text) {
            if self.current_runs_tests {
                let name = format!("{} > {case}", self.class);
                self.task().logged.add(&name, Some(verdict), number).seconds = seconds;
                self.failure_is_logged = (verdict == Verdict::Failed).then_some(true);
            }
        } else if let Some(is_logged) = failure_is_logged.filter(|_| text.starts_with("  ")) {
            let Task { tests, logged, .. } = self.task();
            let last = if is_logged { logged.last_mut() } else { tests.last_mut() };
            last.into_iter().for_each(|test| failures::read_line(test, text));
            self.failure_is_logged = failure_is_logged;
        } else if after_blank && !text.starts_with([' ', '\t']) {
            truncate_name(text).clone_into(&mut self.class);
        }
        let is_open = self.current_runs_tests && !self.build_ended;
        Interest::for_run(is_open || self.failure_is_logged.is_some(), self.in_test_output)
    }

    fn finish(mut self: Box<Self>, out: &mut Output) {
        if !self.has_tasks && self.totals.is_empty() && !self.build_ended {
            // Nothing but the shape of some lines suggests Gradle.
            let names_a_test = |task: &Task| task.tests.iter().any(|t| t.name.contains("Test"));
            self.tasks.retain(|task| task.closing.is_some() || names_a_test(task));
            self.unfinished &= !self.tasks.is_empty();
        }
        if self.unfinished {
            out.build_cut_off("Gradle");
        }
        out.job.runners.extend(self.has_test_tasks.then(|| FORMAT.runner.to_owned()));
        for task in self.tasks.iter_mut().filter(|task| task.logged.len() > task.tests.len()) {
            task.tests = std::mem::take(&mut task.logged);
        }
        self.match_totals_to_tasks();
        for Task { name, mut tests, closing, has_failed, .. } in self.tasks {
            // With `--quiet` no task is named.
            let has_passed = !has_failed && !self.unfinished && !name.is_empty();
            retries::mark(&mut tests, has_passed);
            let environment = line_parsers::build_variant(&name);
            let module = line_parsers::split_task(&name).0;
            if let Some((totals, _)) = closing.filter(|_| !name.is_empty()) {
                self.test_tasks.count(&name, totals);
            }
            tests.emit(FORMAT.name, closing, out, |name, verdict| TestResult {
                module: module.map(str::to_owned),
                environment: environment.map(str::to_owned),
                ..line_parsers::result(name, verdict)
            });
        }
        // In a build that was cut off, any task may still have been running.
        out.test_tasks.extend(self.test_tasks.finish().filter(|_| !self.unfinished));
    }
}

impl Gradle {
    /// Makes `task` the current task. `is_repeated` says that the heading is in the style of Gradle
    /// 4.7 and later, which prints it again whenever the task's output resumes.
    fn enter(&mut self, task: &str, is_repeated: bool) {
        // `BUILD FAILED` is on standard error, and can come before a task's last results.
        if !(is_repeated && task == self.current) && std::mem::take(&mut self.build_ended) {
            self.indexes.clear();
            self.current_runs_tests = false;
        }
        let name = task.rsplit(':').next().unwrap_or_default();
        let is_compiling =
            name.starts_with("compile") || name.starts_with("process") || name.ends_with("Classes");
        let runs_tests = !is_compiling && (name.starts_with("test") || name.contains("Test"));
        let shows_tests = runs_tests || name == "compileTestJava" || name == "testClasses";
        if runs_tests || is_repeated || !self.current_runs_tests {
            task.clone_into(&mut self.current);
            self.current_runs_tests = runs_tests;
        }
        self.has_tasks = true;
        self.has_test_tasks |= shows_tests;
        self.unfinished |= shows_tests && !self.build_ended;
    }

    /// Collects the lines of a test name that contains line breaks. Returns them joined into one
    /// line when this line is the last, which ends in a word such as `PASSED`.
    fn join_name(&mut self, Line { text, after_blank, .. }: Line<'_>) -> Option<String> {
        let start = self.partial_name.take();
        if line_parsers::task_heading(text).is_some() || text.starts_with("BUILD ") {
            return None;
        }
        if after_blank && text.contains(" > ") {
            let may_begin = self.current_runs_tests
                && !text.starts_with([' ', '\t'])
                && !line_parsers::ends_event(text);
            self.partial_name = may_begin.then(|| text.to_owned());
            return None;
        }
        let start = start.filter(|start| start.len() < MAX_TITLE_BYTES)?;
        let joined = format!("{start} {}", text.trim_start());
        if line_parsers::ends_event(text) {
            return Some(joined);
        }
        self.partial_name = Some(joined);
        None
    }

    fn fail(&mut self, task: &str) {
        self.test_tasks.fail(task);
        if let Some(&index) = self.indexes.get(task) {
            self.tasks[index].has_failed = true;
        }
    }

    fn task(&mut self) -> &mut Task {
        let index = self.indexes.get(&self.current).copied().unwrap_or(self.tasks.len());
        if index == self.tasks.len() {
            self.indexes.insert(self.current.clone(), index);
            self.tasks.push(Task { name: self.current.clone(), ..Task::default() });
        }
        &mut self.tasks[index]
    }

    /// Assigns each `tests completed` total to the failed Gradle task that it belongs to. Prefers a
    /// task with as many failures as the total counts, and then the task that it was printed under.
    fn match_totals_to_tasks(&mut self) {
        let failed = |task: &Task| match task.closing {
            Some((total, _)) => total.failed,
            None => task.tests.count(Verdict::Failed),
        };
        let failures = self.tasks.iter().map(failed).enumerate();
        let mut unmatched: VecDeque<_> = failures.filter(|&(_, failed)| failed > 0).collect();
        for (heading, total, line) in std::mem::take(&mut self.totals) {
            let mismatch = |&(at, &(index, failed)): &(usize, &(usize, u64))| {
                (failed != total.failed, self.tasks[index].name != heading, at)
            };
            let best = unmatched.iter().take(TASKS_AT_ONCE).enumerate().min_by_key(mismatch);
            let closing = Some((total, line));
            match best.map(|(at, _)| at).and_then(|at| unmatched.remove(at)) {
                Some((index, _)) => self.tasks[index].closing = closing,
                None => self.tasks.push(Task { name: heading, closing, ..Task::default() }),
            }
        }
    }
}
