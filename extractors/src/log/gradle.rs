//! Gradle's test tasks.
//!
//! By default only failures are named, and only a task that fails prints a total. That total goes
//! to standard error, which a service may show before or after the results. So totals are tied to
//! tasks at the end, by their failures.

use super::roster::{Closing, Roster};
use super::words::{Cut, Tally, is_dotted_name};
use super::{Attention, Cue, Format, Line, Parser};
use crate::{DiagnosticKind, Extraction, Granularity, TestResult, Totals, Verdict};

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
        Cue::Starts("BUILD "),
        Cue::Starts("> Process 'Gradle Test Executor"),
    ],
    parser: || Box::<Gradle>::default(),
};

/// Headings that Gradle and TestNG put above the classes.
const WRAPPERS: &[&str] =
    &["Gradle suite", "Gradle test", "Gradle Test Run", "Gradle Test Executor"];

#[derive(Default)]
struct Gradle {
    /// The tasks that printed a result.
    tasks: Vec<Task>,
    /// The name in the latest heading.
    current: String,
    /// Each with the heading that it was printed under.
    totals: Vec<(String, Totals, u64)>,
    has_tasks: bool,
    has_test_tasks: bool,
    unfinished: bool,
    /// The tasks before this one are those of builds that have ended.
    first_of_build: usize,
    build_ended: bool,
}

struct Task {
    name: String,
    tests: Roster,
    closing: Closing,
}

impl Parser for Gradle {
    fn line(&mut self, Line { number, text, .. }: Line<'_>, out: &mut Extraction) -> Attention {
        if let Some(task) = task_heading(text) {
            self.enter(task);
        } else if let Some(total) = total(text) {
            self.totals.push((self.current.clone(), total, number));
        } else if text.starts_with("BUILD ") || text.contains(" actionable task") {
            out.job.failed |= self.has_tasks && text.starts_with("BUILD FAILED");
            (self.unfinished, self.build_ended) = (false, true);
        } else if text.contains("> Process 'Gradle Test Executor") {
            let message = "a JVM that Gradle ran tests in died".to_owned();
            out.diagnose(DiagnosticKind::Crashed, Some(number), message);
        } else if let Some((name, verdict)) = self.event(text) {
            self.unfinished |= !self.build_ended;
            self.task().tests.add(name, Some(verdict), number);
        }
        Attention::Cues
    }

    fn finish(mut self: Box<Self>, out: &mut Extraction) {
        if !self.has_tasks && self.totals.is_empty() && !self.build_ended {
            // Nothing but the shape of some lines suggests Gradle.
            self.tasks
                .retain(|task| task.tests.tests.iter().any(|test| test.name.contains("Test")));
            self.unfinished &= !self.tasks.is_empty();
        }
        if self.unfinished {
            let message = "Gradle stopped before the end of its build".to_owned();
            out.diagnose(DiagnosticKind::CutOff, None, message);
        }
        out.job.runners.extend(self.has_test_tasks.then(|| FORMAT.runner.to_owned()));
        self.tie_totals_to_tasks();
        for Task { name, tests, closing } in self.tasks {
            let project = name.rsplit_once(':').map(|(project, _)| project.trim_start_matches(':'));
            let module = project.filter(|project| !project.is_empty());
            tests.report(FORMAT.name, closing, out, |name, verdict| {
                let (suite, case) =
                    name.cut(" > ").or_else(|| name.rsplit_once('.')).unwrap_or((name, name));
                let result = TestResult::of_case(suite, case, verdict, Granularity::Suite);
                TestResult { module: module.map(str::to_owned), ..result }
            });
        }
    }
}

impl Gradle {
    fn enter(&mut self, task: &str) {
        if std::mem::take(&mut self.build_ended) {
            self.first_of_build = self.tasks.len();
        }
        task.clone_into(&mut self.current);
        let name = task.rsplit(':').next().unwrap_or_default();
        let is_test =
            name.starts_with("test") || name.ends_with("Test") || name == "compileTestJava";
        self.has_tasks = true;
        self.has_test_tasks |= is_test;
        self.unfinished |= is_test;
    }

    fn task(&mut self) -> &mut Task {
        let own =
            self.tasks[self.first_of_build..].iter().rposition(|task| task.name == self.current);
        let place = own.map_or(self.tasks.len(), |place| self.first_of_build + place);
        if own.is_none() {
            self.tasks.push(Task {
                name: self.current.clone(),
                tests: Roster::default(),
                closing: None,
            });
        }
        &mut self.tasks[place]
    }

    /// Reads `CartTest > adds PASSED`.
    fn event<'a>(&self, text: &'a str) -> Option<(&'a str, Verdict)> {
        let (mut name, word) =
            text.rsplit_once(' ').filter(|_| !text.starts_with([' ', '\t', '>']))?;
        let verdict = match word {
            "PASSED" => Verdict::Passed,
            "FAILED" => Verdict::Failed,
            "SKIPPED" => Verdict::Skipped,
            _ => return None,
        };
        let Some((first, _)) = name.cut(" > ") else {
            // TestNG's failures outside a test method.
            let is_method = self.has_tasks && name.contains('.') && is_dotted_name(name);
            return is_method.then_some((name, verdict));
        };
        // pytest's parameters can hold the same sign, and `--debug` prints each event twice.
        if first.contains("::") || first.contains("] [") {
            return None;
        }
        while let Some((_, rest)) = name.cut(" > ").filter(|(first, rest)| {
            rest.contains(" > ") && WRAPPERS.iter().any(|wrapper| first.starts_with(wrapper))
        }) {
            name = rest;
        }
        Some((name, verdict))
    }

    fn tie_totals_to_tasks(&mut self) {
        let failed: Vec<u64> =
            self.tasks.iter().map(|task| task.tests.count(Verdict::Failed)).collect();
        let mut untied: Vec<usize> = (0..failed.len()).filter(|&place| failed[place] > 0).collect();
        for (heading, total, line) in std::mem::take(&mut self.totals) {
            // Few tasks fail at once, so a total's task is among the first that have none yet.
            let fit = |&(at, &place): &(usize, &usize)| {
                (failed[place] != total.failed, self.tasks[place].name != heading, at)
            };
            let closing = Some((total, line));
            match untied.iter().take(64).enumerate().min_by_key(fit).map(|(at, _)| at) {
                Some(at) => self.tasks[untied.remove(at)].closing = closing,
                None => self.tasks.push(Task { name: heading, tests: Roster::default(), closing }),
            }
        }
    }
}

/// The task in `> Task :core:test FAILED`, or before Gradle 4.7, in `:core:test`.
fn task_heading(text: &str) -> Option<&str> {
    let heading = text.strip_prefix("> Task ");
    let (task, outcome) =
        heading.unwrap_or(text).split_once(' ').unwrap_or((heading.unwrap_or(text), ""));
    let is_bare_heading = || {
        task.len() > 1
            && task.chars().all(|c| c.is_alphanumeric() || ":-_.".contains(c))
            && !task.starts_with("::")
            && outcome.chars().all(|c| c.is_ascii_uppercase() || c == '-')
    };
    (task.starts_with(':') && (heading.is_some() || is_bare_heading())).then_some(task)
}

/// Reads `11 tests completed, 4 failed, 2 skipped`.
fn total(text: &str) -> Option<Totals> {
    let counts = Tally::counts_first(text);
    let tests = counts.sum(&["tests completed", "test completed"]);
    (tests > 0 && counts.has(&["failed"])).then(|| Totals {
        tests,
        failed: counts.sum(&["failed"]),
        skipped: counts.sum(&["skipped"]),
    })
}
