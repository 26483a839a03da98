//! What Maven itself prints around the test runs: modules, crashed forks and the build's end.

use foldhash::HashSet;

use jiff::{SignedDuration, Timestamp};

use super::{FORMAT, after_level, is_class_name};
use crate::log::Output;
use crate::log::outline::heading;
use crate::log::pattern;
use crate::log::words::Cut;
use crate::{DiagnosticKind, Granularity, TestResult, Verdict};

/// Stands for the unknown case that was running when its fork died.
const CRASHED_CASE: &str = "(crashed)";
const MAX_WAITING: usize = 64;

#[derive(PartialEq)]
pub(super) enum Progress {
    Continues,
    Ended,
}

#[derive(Default)]
pub(super) struct Build {
    /// Builds begun and not ended. Tests and the invoker plugin start builds of their own.
    depth: usize,
    /// A build has begun, or gone on, since the last one ended.
    unfinished: bool,
    failed: bool,
    /// It shows Surefire's goal, or runs so quietly that it would not.
    may_run_tests: bool,
    parallel: bool,
    /// With `mvn -q` no goal is printed.
    prints_goals: bool,
    /// The modules of the test goals that have yet to print their banner, where they are known.
    waiting: Vec<Option<String>>,
    crash: Option<(u64, String)>,
    /// `Some` under `Crashed tests:`, and `Some(true)` if its lines have a level, such as `[ERROR]`.
    crashed_list: Option<bool>,
    /// The module whose tests ran last or, once Maven sums up, whose goal failed.
    module: Option<String>,
    /// The crashed classes, each with its module.
    blamed: Vec<(String, Option<String>)>,
    /// The build has ended, and its times are among the next so many lines.
    closing_lines_left: u8,
    took: Option<SignedDuration>,
    started_at: Option<Timestamp>,
}

impl Build {
    pub(super) fn has_crashed(&self) -> bool {
        self.crash.is_some() || !self.blamed.is_empty()
    }

    pub(super) fn awaits_lines(&self) -> bool {
        self.crashed_list.is_some() || self.closing_lines_left > 0
    }

    pub(super) fn depth(&self) -> usize {
        self.depth
    }

    pub(super) fn is_parallel(&self) -> bool {
        self.parallel
    }

    /// Its command has ended, even if a build is open.
    pub(super) fn abandon(&mut self) {
        self.forget_goals();
        self.depth = 0;
    }

    /// The next build may be run with other options.
    fn forget_goals(&mut self) {
        (self.parallel, self.prints_goals, self.waiting) = (false, false, Vec::new());
    }

    /// Whether a goal may be waiting to print its banner.
    pub(super) fn may_open_run(&self) -> bool {
        !self.prints_goals || !self.waiting.is_empty()
    }

    /// Takes a banner, and gives its module. Of several waiting goals, any could have printed it.
    pub(super) fn open_run(&mut self) -> Option<String> {
        if self.waiting.len() > 1 {
            self.waiting.fill(None);
        }
        self.waiting.pop().flatten()
    }

    pub(super) fn read_crashed(&mut self, text: &str) {
        let Some(has_levels) = self.crashed_list else { return };
        match after_level(text) {
            output if has_levels && output == text => {}
            class if is_class_name(class) => {
                self.blamed.push((class.to_owned(), self.module.clone()))
            }
            _ => self.crashed_list = None,
        }
    }

    pub(super) fn line(&mut self, number: u64, text: &str) -> Progress {
        self.closing_lines_left = self.closing_lines_left.saturating_sub(1);
        self.may_run_tests = self.may_run_tests
            || ["-surefire-plugin:", "- surefire:", "mvn -q ", "mvnw -q "]
                .iter()
                .any(|sign| text.contains(sign));
        if let Some((_, rest)) = text.cut(" on project ") {
            self.module = rest.cut(": ").map(|(module, _)| heading(module).to_owned());
        }
        let news = pattern!(concat!(
            r"\] (?:Scanning for projects|BUILD (?:SUCCESS|FAILURE|ERROR)|Total time: |Finished at: )",
            r"|(?:surefire|failsafe)(?:-plugin)?:[^ ]+test (?:\([^)]*\) )?@ |Crashed tests:$",
            r"|\] (?:No tests to run|Tests are skipped|Using the [A-Za-z]+Builder|Building with [0-9]+ threads)",
            r"|The forked VM terminated without|There was a timeout (?:or other error )?in the fork",
            r"|There was an error in the forked process|The build could not read ",
        ));
        let Some(found) = news.find(text) else { return Progress::Continues };
        let rest = &text[found.end()..];
        match found.as_str().trim_start_matches("] ") {
            "Scanning for projects" => (self.depth, self.unfinished) = (self.depth + 1, true),
            "Total time: " => self.took = duration(rest),
            "Finished at: " if self.depth == 0 && self.started_at.is_none() => {
                let finished = rest.parse::<Timestamp>().ok();
                self.started_at =
                    finished.zip(self.took).and_then(|(at, took)| at.checked_sub(took).ok());
            }
            "Finished at: " => {}
            "Crashed tests:" => self.crashed_list = Some(after_level(text) != text),
            // A fault in the POMs has no `BUILD FAILURE`.
            end if end.starts_with("BUILD") || end.starts_with("The build") => {
                (self.depth, self.unfinished) = (self.depth.saturating_sub(1), false);
                if self.depth == 0 {
                    self.closing_lines_left = 20;
                    self.failed |= end != "BUILD SUCCESS";
                    self.forget_goals();
                    return Progress::Ended;
                }
            }
            "No tests to run" | "Tests are skipped" => drop(self.waiting.pop()),
            builder if builder.ends_with("Builder") || builder.ends_with("threads") => {
                self.parallel = true
            }
            goal if goal.ends_with("@ ") => {
                // In a serial build, a goal that printed no banner is over.
                self.waiting.truncate(if self.parallel { MAX_WAITING } else { 0 });
                let module = rest.split(' ').next().map(|module| heading(module).to_owned());
                self.module = module.clone().filter(|_| !self.parallel);
                self.waiting.push(module);
                (self.unfinished, self.prints_goals) = (true, true);
            }
            cause => {
                let cause = if cause.contains("timeout") { "timed out" } else { "crashed" };
                self.crash.get_or_insert((number, format!("a forked JVM {cause}")));
            }
        }
        Progress::Continues
    }

    /// Adds how the command's builds ended.
    pub(super) fn report(&mut self, out: &mut Output) {
        out.job.failed |= std::mem::take(&mut self.failed);
        if self.has_crashed() {
            out.note_format(FORMAT.name);
        }
        if let Some((line, message)) = self.crash.take() {
            out.diagnose(DiagnosticKind::Crashed, Some(line), message);
        }
        if self.blamed.is_empty() {
            return;
        }
        out.job.failed = true;
        let first = out.command_runs.first().map_or(usize::MAX, |run| run.first);
        let failing = out.results_from(first).iter().filter(|result| result.failures > 0);
        let mut known: HashSet<String> = failing.map(|result| result.suite.clone()).collect();
        let run = out.results.last().map_or(0, |last| last.run);
        let crashed = self.blamed.drain(..).filter(|(class, _)| known.insert(class.clone())).map(
            |(class, module)| TestResult {
                module,
                run,
                ..TestResult::of_case(&class, CRASHED_CASE, Verdict::Failed, Granularity::Suite)
            },
        );
        // How many of its cases ran is unknown, so a blamed class adds nothing to the totals.
        out.results.extend(crashed);
    }

    /// Adds what holds for the whole log.
    pub(super) fn finish(self, out: &mut Output) {
        out.job.runners.extend(self.may_run_tests.then(|| FORMAT.runner.to_owned()));
        out.job.started_at = self.started_at;
        if self.unfinished && out.complete {
            out.build_cut_off("Maven");
        }
    }
}

/// Reads Maven's `3.2 s`, `01:54 min` or `01:02 h`, to the second.
fn duration(text: &str) -> Option<SignedDuration> {
    let (amount, unit) = text.trim().split_once(' ')?;
    let (large, small) = amount.split_once(':').unwrap_or(("0", amount));
    let read = |text: &str| text.replace(',', ".").parse::<f64>().ok();
    let scale = match unit {
        "s" | "min" => 1.0,
        "h" => 60.0,
        _ => return None,
    };
    SignedDuration::try_from_secs_f64(((read(large)? * 60.0 + read(small)?) * scale).round()).ok()
}
