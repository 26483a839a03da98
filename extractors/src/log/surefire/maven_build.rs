//! Reads what Maven itself prints around the test runs: modules, crashed forks and the build's end.

use foldhash::HashSet;

use jiff::{SignedDuration, Timestamp};

use super::{FORMAT_NAME, after_log_level, is_class_name};
use crate::log::suite_headings::truncate_name;
use crate::log::text_parsing::FastSplit;
use crate::log::{Output, pattern};
use crate::{DiagnosticKind, Granularity, TestResult, Verdict};

/// The placeholder name of the unknown case that was running when its fork died.
const CRASHED_CASE: &str = "(crashed)";
/// The most Surefire or Failsafe goals that are remembered as having started without yet printing
/// their `T E S T S` banner.
const MAX_WAITING: usize = 64;

/// The state of the Maven builds in a log.
#[derive(Default)]
pub(super) struct Build {
    /// The number of builds begun and not ended. Tests and the invoker plugin start builds of their
    /// own.
    pub(super) depth: usize,
    /// Whether a build has begun, or continued, since the last one ended.
    unfinished: bool,
    failed: bool,
    /// Whether Maven may have run tests: the log shows Surefire's goal, or `mvn -q`, which would
    /// hide that goal.
    pub(super) may_run_tests: bool,
    /// Whether modules are built in parallel, as with `mvn -T`.
    pub(super) parallel: bool,
    /// Whether goals are printed. With `mvn -q` they are not.
    prints_goals: bool,
    /// The Maven module, where known, of each test goal that has started and has yet to print its
    /// `T E S T S` banner.
    waiting: Vec<Option<String>>,
    crash: Option<(u64, String)>,
    /// The state of the `Crashed tests:` list: `None` outside it, and `Some(true)` if its lines
    /// have a log level, such as `[ERROR]`.
    crashed_list: Option<bool>,
    /// The Maven module that a crashed class is attributed to: the one whose tests ran last or,
    /// once Maven reports a failed goal, the one that it names.
    module: Option<String>,
    /// The crashed classes, each with its module.
    crashed_classes: Vec<(String, Option<String>)>,
    /// The number of further log lines in which to look for Maven's `Total time:` and
    /// `Finished at:`, after a build has ended.
    closing_lines_left: u8,
    total_time: Option<SignedDuration>,
    started_at: Option<Timestamp>,
}

impl Build {
    /// Returns whether a forked JVM crashed or timed out.
    pub(super) fn has_crashed(&self) -> bool {
        self.crash.is_some() || !self.crashed_classes.is_empty()
    }

    /// Returns whether every log line is needed for now, as inside the `Crashed tests:` list, or
    /// just after a build's end, where Maven prints its times.
    pub(super) fn awaits_lines(&self) -> bool {
        self.crashed_list.is_some() || self.closing_lines_left > 0
    }

    /// Resets the state at the end of a command, even if a build is still open.
    pub(super) fn abandon(&mut self) {
        self.forget_goals();
        self.depth = 0;
    }

    /// Forgets the options and goals of this build, since the next may be run differently.
    fn forget_goals(&mut self) {
        (self.parallel, self.prints_goals, self.waiting) = (false, false, Vec::new());
    }

    /// Returns whether a `T E S T S` banner could open a new run now: a test goal has started and
    /// not yet printed one, or Maven is not printing its goals.
    pub(super) fn may_open_run(&self) -> bool {
        !self.prints_goals || !self.waiting.is_empty()
    }

    /// Handles a `T E S T S` banner, and returns its module. That is unknown if several goals were
    /// waiting, since any could have printed it.
    pub(super) fn open_run(&mut self) -> Option<String> {
        if self.waiting.len() > 1 {
            self.waiting.fill(None);
        }
        self.waiting.pop().flatten()
    }

    /// Reads a line of the `Crashed tests:` list, if that is open.
    pub(super) fn read_crashed(&mut self, text: &str) {
        let Some(has_levels) = self.crashed_list else { return };
        match after_log_level(text) {
            output if has_levels && output == text => {}
            class if is_class_name(class) => {
                self.crashed_classes.push((class.to_owned(), self.module.clone()))
            }
            _ => self.crashed_list = None,
        }
    }

    /// Reads one of Maven's own lines, and returns whether it ends the outermost build.
    pub(super) fn line(&mut self, number: u64, text: &str) -> bool {
        self.closing_lines_left = self.closing_lines_left.saturating_sub(1);
        let signs = ["-surefire-plugin:", "- surefire:", "mvn -q ", "mvnw -q "];
        self.may_run_tests = self.may_run_tests || signs.iter().any(|sign| text.contains(sign));
        if let Some((_, rest)) = text.cut(" on project ") {
            self.module = rest.cut(": ").map(|(module, _)| truncate_name(module).to_owned());
        }
        let known_line = pattern!(concat!(
            r"\] (?:Scanning for projects|BUILD (?:SUCCESS|FAILURE|ERROR)|Total time: |Finished at: )",
            r"|(?:surefire|failsafe)(?:-plugin)?:[^ ]+test (?:\([^)]*\) )?@ |Crashed tests:$",
            r"|\] (?:No tests to run|Tests are skipped|Using the [A-Za-z]+Builder|Building with [0-9]+ threads)",
            r"|The forked VM terminated without|There was a timeout (?:or other error )?in the fork",
            r"|There was an error in the forked process|The build could not read ",
        ));
        let Some(found) = known_line.find(text) else { return false };
        let rest = &text[found.end()..];
        match found.as_str().trim_start_matches("] ") {
            "Scanning for projects" => (self.depth, self.unfinished) = (self.depth + 1, true),
            "Total time: " => self.total_time = duration(rest),
            "Finished at: " if self.depth == 0 && self.started_at.is_none() => {
                let finished = rest.parse::<Timestamp>().ok();
                self.started_at = finished.and_then(|at| at.checked_sub(self.total_time?).ok());
            }
            "Finished at: " => {}
            "Crashed tests:" => self.crashed_list = Some(after_log_level(text) != text),
            // A fault in the POMs has no `BUILD FAILURE`.
            end if end.starts_with("BUILD") || end.starts_with("The build") => {
                (self.depth, self.unfinished) = (self.depth.saturating_sub(1), false);
                if self.depth == 0 {
                    self.closing_lines_left = 20;
                    self.failed |= end != "BUILD SUCCESS";
                    self.forget_goals();
                    return true;
                }
            }
            "No tests to run" | "Tests are skipped" => drop(self.waiting.pop()),
            builder if builder.ends_with("Builder") || builder.ends_with("threads") => {
                self.parallel = true
            }
            goal if goal.ends_with("@ ") => {
                // In a serial build, a goal that printed no banner is over.
                self.waiting.truncate(if self.parallel { MAX_WAITING } else { 0 });
                let module = rest.split(' ').next().map(|module| truncate_name(module).to_owned());
                self.module = module.clone().filter(|_| !self.parallel);
                self.waiting.push(module);
                (self.unfinished, self.prints_goals) = (true, true);
            }
            cause => {
                let cause = if cause.contains("timeout") { "timed out" } else { "crashed" };
                self.crash.get_or_insert((number, format!("a forked JVM {cause}")));
            }
        }
        false
    }

    /// Writes the outcome of the command's builds to the output: failure, crashes and crashed
    /// classes.
    pub(super) fn emit(&mut self, out: &mut Output) {
        out.job.failed |= std::mem::take(&mut self.failed);
        if self.has_crashed() {
            out.note_format(FORMAT_NAME);
        }
        if let Some((line, message)) = self.crash.take() {
            out.diagnose(DiagnosticKind::Crashed, Some(line), &message);
        }
        if self.crashed_classes.is_empty() {
            return;
        }
        out.job.failed = true;
        let first = out.command_runs.first().map_or(usize::MAX, |run| run.first);
        let failing = out.results_from(first).iter().filter(|result| result.failures > 0);
        let mut known: HashSet<String> = failing.map(|result| result.suite.clone()).collect();
        let run = out.results.last().map_or(0, |last| last.run);
        // How many of a crashed class's cases ran is unknown, so it adds nothing to the totals.
        for (class, module) in self.crashed_classes.drain(..) {
            if known.insert(class.clone()) {
                let result =
                    TestResult::of_case(&class, CRASHED_CASE, Verdict::Failed, Granularity::Suite);
                out.results.push(TestResult { module, run, ..result });
            }
        }
    }

    /// Writes what applies to the whole log: the job's start, and whether a build was cut off.
    pub(super) fn finish(self, out: &mut Output) {
        out.job.started_at = self.started_at;
        if self.unfinished && out.complete {
            out.build_cut_off("Maven");
        }
    }
}

/// Parses Maven's total time, `3.2 s`, `01:54 min` or `01:02 h`, to the second.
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
