//! Gradle's test tasks.
//!
//! By default only failures are named, and only a task that fails prints a total. That total goes
//! to standard error, which a service may show before or after the results. So totals are tied to
//! tasks at the end, by their failures.

mod lines;
mod retries;

use std::collections::VecDeque;

use foldhash::HashMap;

use super::roster::{Closing, Roster};
use super::{Attention, Cue, Format, Line, Output, Parser};
use crate::log::outline::{MAX_TITLE_BYTES, heading};
use crate::{DiagnosticKind, TestResult, Totals, Verdict};

pub(super) const FORMAT: Format = Format {
    name: "gradle",
    runner: "gradle",
    cues: &[
        Cue::Starts("> Task :"),
        Cue::Starts(":"),
        Cue::Ends(" PASSED"),
        Cue::Ends(" FAILED"),
        Cue::Ends(" SKIPPED"),
        Cue::Counts(" tests completed, "),
        Cue::Counts(" test completed, "),
        Cue::Counts(" actionable task"),
        Cue::Starts("SUCCESS: Executed "),
        Cue::Starts("FAILURE: Executed "),
        Cue::Starts("BUILD "),
        Cue::Starts(CRASH),
        Cue::Starts(TASK_FAILED),
    ],
    parser: || Box::<Gradle>::default(),
};

const CRASH: &str = "> Process 'Gradle Test Executor";
const TASK_FAILED: &str = "Execution failed for task '";
/// Few tasks fail at once, so a total's task is among the first so many that have none yet.
const TASKS_AT_ONCE: usize = 64;

#[derive(Default)]
struct Gradle {
    /// The tasks that printed a result.
    tasks: Vec<Task>,
    /// The places of those of the current build.
    places: HashMap<String, usize>,
    /// The task whose output this is.
    current: String,
    current_runs_tests: bool,
    /// The latest line that can be the test-logger plugin's heading for a class.
    class: String,
    /// The lines so far of what may be a name with line breaks.
    unended_name: Option<String>,
    /// Each with the task that it was printed under.
    totals: Vec<(String, Totals, u64)>,
    /// Under a test's `STANDARD_OUT` or `STANDARD_ERROR`.
    in_test_output: bool,
    has_tasks: bool,
    has_test_tasks: bool,
    unfinished: bool,
    build_ended: bool,
}

#[derive(Default)]
struct Task {
    name: String,
    tests: Roster,
    /// As the plugin prints them. Gradle repeats their failures.
    logged: Roster,
    closing: Closing,
    has_failed: bool,
}

impl Parser for Gradle {
    fn line(&mut self, line: Line<'_>, out: &mut Output) -> Attention {
        let Line { number, text, after_blank } = line;
        self.in_test_output = self.in_test_output && text.starts_with("    ")
            || self.current_runs_tests && lines::opens_output(text);
        let joined = self.join_name(line);
        let text = joined.as_deref().unwrap_or(text);
        if let Some(task) = lines::task_heading(text) {
            self.enter(heading(task), text.starts_with('>'));
            if text.ends_with(" FAILED") {
                self.fail(task);
            }
        } else if let Some(task) = text.strip_prefix(TASK_FAILED) {
            self.fail(task.split('\'').next().unwrap_or(task));
        } else if let Some(total) = lines::total(text) {
            self.totals.push((self.current.clone(), total, number));
        } else if let Some(total) = lines::logged_total(text) {
            self.task().closing = Some((total, number));
        } else if text.starts_with("BUILD ") || text.contains(" actionable task") {
            out.job.failed |= self.has_tasks && text.starts_with("BUILD FAILED");
            (self.unfinished, self.build_ended) = (false, true);
            // This one is on standard output, so no result comes after it.
            if !text.starts_with("BUILD ") {
                self.current.clear();
                self.current_runs_tests = false;
            }
        } else if text.trim_start().starts_with(CRASH) {
            let message = "a JVM that Gradle ran tests in died".to_owned();
            out.diagnose(DiagnosticKind::Crashed, Some(number), message);
        } else if let Some((name, verdict)) = lines::event(text, self.has_tasks) {
            self.unfinished |= !self.build_ended;
            self.task().tests.add(name, Some(verdict), number);
        } else if let Some((case, verdict, seconds)) = lines::logged_test(text) {
            if self.current_runs_tests {
                let name = format!("{} > {case}", self.class);
                self.task().logged.add(&name, Some(verdict), number).seconds = seconds;
            }
        } else if after_blank && !text.starts_with([' ', '\t']) {
            heading(text).clone_into(&mut self.class);
        }
        Attention::of_run(self.current_runs_tests && !self.build_ended, self.in_test_output)
    }

    fn finish(mut self: Box<Self>, out: &mut Output) {
        if !self.has_tasks && self.totals.is_empty() && !self.build_ended {
            // Nothing but the shape of some lines suggests Gradle.
            let names_a_test =
                |task: &Task| task.tests.tests.iter().any(|t| t.name.contains("Test"));
            self.tasks.retain(|task| task.closing.is_some() || names_a_test(task));
            self.unfinished &= !self.tasks.is_empty();
        }
        if self.unfinished {
            out.build_cut_off("Gradle");
        }
        out.job.runners.extend(self.has_test_tasks.then(|| FORMAT.runner.to_owned()));
        for task in
            self.tasks.iter_mut().filter(|task| task.logged.tests.len() > task.tests.tests.len())
        {
            task.tests = std::mem::take(&mut task.logged);
        }
        self.tie_totals_to_tasks();
        for Task { name, mut tests, closing, has_failed, .. } in self.tasks {
            // With `--quiet` no task is named.
            let has_passed = !has_failed && !self.unfinished && !name.is_empty();
            retries::mark(&mut tests, has_passed);
            let environment = lines::build_variant(&name);
            let project = name.rsplit_once(':').map(|(project, _)| project.trim_start_matches(':'));
            let module = project.filter(|project| !project.is_empty());
            tests.report(FORMAT.name, closing, out, |name, verdict| TestResult {
                module: module.map(str::to_owned),
                environment: environment.map(str::to_owned),
                ..lines::result(name, verdict)
            });
        }
    }
}

impl Gradle {
    /// `is_repeated`: from 4.7, a task's heading is printed again whenever its output goes on.
    fn enter(&mut self, task: &str, is_repeated: bool) {
        // `BUILD FAILED` is on standard error, and can come before a task's last results.
        if !(is_repeated && task == self.current) && std::mem::take(&mut self.build_ended) {
            self.places.clear();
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

    /// Gives a test's whole line, if this one ends a name with line breaks.
    fn join_name(&mut self, Line { text, after_blank, .. }: Line<'_>) -> Option<String> {
        let start = self.unended_name.take();
        if lines::task_heading(text).is_some() || text.starts_with("BUILD ") {
            return None;
        }
        if after_blank && text.contains(" > ") {
            let may_begin = self.current_runs_tests
                && !text.starts_with([' ', '\t'])
                && !lines::ends_event(text);
            self.unended_name = may_begin.then(|| text.to_owned());
            return None;
        }
        let joined = format!(
            "{} {}",
            start.filter(|start| start.len() < MAX_TITLE_BYTES)?,
            text.trim_start()
        );
        if lines::ends_event(text) {
            return Some(joined);
        }
        self.unended_name = Some(joined);
        None
    }

    fn fail(&mut self, task: &str) {
        if let Some(&place) = self.places.get(task) {
            self.tasks[place].has_failed = true;
        }
    }

    fn task(&mut self) -> &mut Task {
        let place = self.places.get(&self.current).copied().unwrap_or(self.tasks.len());
        if place == self.tasks.len() {
            self.places.insert(self.current.clone(), place);
            self.tasks.push(Task { name: self.current.clone(), ..Task::default() });
        }
        &mut self.tasks[place]
    }

    fn tie_totals_to_tasks(&mut self) {
        let failed = |task: &Task| match task.closing {
            Some((total, _)) => total.failed,
            None => task.tests.count(Verdict::Failed),
        };
        let failures = self.tasks.iter().map(failed).enumerate();
        let mut untied: VecDeque<_> = failures.filter(|&(_, failed)| failed > 0).collect();
        for (heading, total, line) in std::mem::take(&mut self.totals) {
            let misfit = |&(at, &(place, failed)): &(usize, &(usize, u64))| {
                (failed != total.failed, self.tasks[place].name != heading, at)
            };
            let best = untied.iter().take(TASKS_AT_ONCE).enumerate().min_by_key(misfit);
            let closing = Some((total, line));
            match best.map(|(at, _)| at).and_then(|at| untied.remove(at)) {
                Some((place, _)) => self.tasks[place].closing = closing,
                None => self.tasks.push(Task { name: heading, closing, ..Task::default() }),
            }
        }
    }
}
