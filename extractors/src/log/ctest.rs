//! Parses CTest's console output, serial or parallel.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::suite_headings::truncate_name;
use super::text_parsing::FastSplit;
use super::{
    ClosingTotal, Format, Interest, Line, Output, Parser, Trigger, failed_test_reruns, pattern,
};
use crate::failure::FailureText;
use crate::number::{self, DecimalMark};
use crate::{FailureKind, Granularity, TestResult, Totals, Verdict};

pub(super) const FORMAT: Format = Format {
    name: "ctest",
    runner: "ctest",
    triggers: &[
        Trigger::Prefix(&["Test project ", "Start testing: "]),
        Trigger::Suffix(&[" sec"]),
        Trigger::AfterNumber(&["% tests passed"]),
    ],
    parser: || Box::<CTest>::default(),
};

#[derive(Default)]
struct CTest {
    runs: Vec<Run>,
    /// The indexes of the runs that have printed no total, innermost last.
    open: Vec<usize>,
    /// Whether CTest has already run in an earlier command of the job.
    has_emitted: bool,
    /// Whether `LastTest.log` is being printed, which repeats the output of a run already read.
    in_saved_log: bool,
    /// The tests that `--rerun-failed` would run, by the folder of their project.
    last_failed: HashMap<String, NumberedTests>,
}

/// The names of tests, by number.
type NumberedTests = BTreeMap<u64, String>;

#[derive(Default)]
struct Run {
    /// The build folder that CTest prints in its `Test project <folder>` line.
    folder: String,
    /// The name and line of each test that has started and not ended, by number.
    running: BTreeMap<u64, (String, u64)>,
    results: Vec<TestResult>,
    /// The index of each test's result, by test number.
    indexes: HashMap<u64, usize>,
    disabled: u64,
    /// The index in `results` of a test whose duration is yet to be read. When a failure's reason
    /// spans several lines, CTest prints the duration on the last.
    awaiting_seconds: Option<usize>,
    closing: ClosingTotal,
    /// The line on which `--stop-time` ended the run.
    stopped: Option<u64>,
    seconds: Option<f64>,
}

impl Parser for CTest {
    fn line(&mut self, line: Line<'_>, _: &mut Output) -> Interest {
        if line.text.starts_with("Start testing: ") || self.in_saved_log {
            let has_run = self.has_emitted || !self.runs.is_empty();
            self.in_saved_log = has_run && !line.text.starts_with("End testing: ");
        } else if line.text.starts_with("Total Test time (real) = ") {
            if let Some(run) = self.runs.last_mut() {
                run.seconds = trailing_seconds(line.text);
            }
        } else if !self.open.is_empty() || !line.text.ends_with(" sec") || line.text.contains('#') {
            self.read(line);
        }
        match self.open.first() {
            _ if self.in_saved_log => Interest::AllLinesExclusive,
            Some(&outermost) if self.runs[outermost].has_begun() => Interest::AllLinesExclusive,
            open => Interest::all_lines_if(open.is_some()),
        }
    }

    fn finish(mut self: Box<Self>, out: &mut Output) {
        self.end_command(out);
    }

    fn end_command(&mut self, out: &mut Output) -> bool {
        self.has_emitted |= !self.runs.is_empty();
        for run in std::mem::take(&mut self.runs).into_iter().filter(Run::has_begun) {
            let is_rerun = self.track_failed(&run);
            run.finish(is_rerun, out);
        }
        self.open.clear();
        self.in_saved_log = false;
        false
    }
}

impl CTest {
    fn read(&mut self, Line { number, text, .. }: Line<'_>) {
        let start = pattern!(r"(?:^| )Start +(?<id>[0-9]{1,9}): (?<name>.+)");
        let end = pattern!(r"(?:Test|MemCheck) +#(?<id>[0-9]{1,9}): (?<rest>.+)");
        let total = pattern!(
            r"% tests passed(?:, (?<failed>[0-9]{1,9}) tests failed)? out of (?<tests>[0-9]{1,9})"
        );
        // With --verbose, a test's own output follows its number.
        let after_digits = text.trim_start_matches(|c: char| c.is_ascii_digit());
        if after_digits.len() < text.len() && after_digits.starts_with(": ") {
            return;
        }
        if let Some((_, folder)) = text.cut("Test project ") {
            self.open.push(self.runs.len());
            self.runs.push(Run { folder: truncate_name(folder).to_owned(), ..Run::default() });
        } else if let Some(found) = start.captures(text).filter(|_| !self.open.is_empty()) {
            self.current().running.insert(count(&found, "id"), (found["name"].to_owned(), number));
        } else if let Some(found) = end.captures(text) {
            if let Some((name, status)) = split_status(&found["rest"]) {
                self.current().end(count(&found, "id"), name, status);
            }
        } else if let Some(found) = total.captures(text) {
            let tests = count(&found, "tests");
            let failed = count(&found, "failed");
            self.current().closing = Some((Totals { tests, failed, skipped: 0 }, number));
            self.open.pop();
        } else if text.starts_with("The stop time has been passed") && !self.open.is_empty() {
            self.current().stopped = Some(number);
        } else if text.contains("No tests were found") || text.starts_with("Total Tests: ") {
            self.open.pop_if(|&mut run| self.runs[run].results.is_empty());
        } else if let Some(run) = self.open.last().map(|&run| &mut self.runs[run])
            && text.contains("] ")
            && let Some(index) = run.awaiting_seconds
            && let Some(seconds) = trailing_seconds(text)
        {
            run.record_seconds(index, seconds);
        }
    }

    /// Remembers a run's failed tests, and returns whether it ran exactly the previous run's
    /// failures. CTest prints no other sign of `--rerun-failed`.
    fn track_failed(&mut self, run: &Run) -> bool {
        let earlier = self.last_failed.remove(&run.folder);
        let is_rerun = earlier.is_some_and(|failed| failed == run.tests(|_| true));
        let failed = run.tests(|result| result.verdict == Verdict::Failed);
        // If every test failed, a rerun looks like any second run, such as one of another
        // configuration.
        if !failed.is_empty() && (is_rerun || failed.len() < run.indexes.len()) {
            self.last_failed.insert(run.folder.clone(), failed);
        }
        is_rerun
    }

    /// Returns the run that is printing. Drops any runs that began and ended inside it, which were
    /// a test's own output.
    fn current(&mut self) -> &mut Run {
        if self.open.is_empty() {
            self.open.push(self.runs.len());
            self.runs.push(Run::default());
        }
        let current = self.open[self.open.len() - 1];
        self.runs.truncate(current + 1);
        &mut self.runs[current]
    }
}

impl Run {
    fn has_begun(&self) -> bool {
        !self.results.is_empty() || !self.running.is_empty() || self.closing.is_some()
    }

    fn tests(&self, is_selected: fn(&TestResult) -> bool) -> NumberedTests {
        let results = self.indexes.iter().map(|(&id, &index)| (id, &self.results[index]));
        let selected = results.filter(|(_, result)| is_selected(result));
        selected.map(|(id, result)| (id, result.suite.clone())).collect()
    }

    fn end(&mut self, id: u64, printed_name: &str, status: &str) {
        // A result line can shorten the name; the line that started the test does not.
        let started = self.running.remove(&id);
        let name = started.as_ref().map_or(printed_name, |(name, _)| name);
        let disabled = status.starts_with("***Not Run (Disabled)");
        let verdict = match status {
            _ if status.starts_with("Passed") => Verdict::Passed,
            _ if disabled || status.starts_with("***Skipped") => Verdict::Skipped,
            // CTest fails a test that it could not start, too.
            _ => Verdict::Failed,
        };
        self.disabled += u64::from(disabled);

        let mut result = TestResult::of_case(name, name, verdict, Granularity::Case);
        failure(status).iter().for_each(|failure| failure.add_to(&mut result, None));
        let index = match self.indexes.get(&id) {
            // With --repeat, the last attempt is the verdict.
            Some(&index) if self.results[index].suite == name => {
                let earlier = &self.results[index];
                result.flaky = earlier.flaky || earlier.failures != result.failures;
                result.seconds = earlier.seconds;
                if result.verdict == Verdict::Passed {
                    result.failure_details.clone_from(&earlier.failure_details);
                }
                self.results[index] = result;
                index
            }
            _ => {
                self.indexes.insert(id, self.results.len());
                self.results.push(result);
                self.results.len() - 1
            }
        };
        self.awaiting_seconds = Some(index);
        if let Some(seconds) = trailing_seconds(status) {
            self.record_seconds(index, seconds);
        }
    }

    fn record_seconds(&mut self, index: usize, seconds: f64) {
        let known = &mut self.results[index].seconds;
        *known = Some(known.map_or(seconds, |earlier| earlier.max(seconds)));
        self.awaiting_seconds = None;
    }

    fn finish(self, is_rerun: bool, out: &mut Output) {
        let closing = self.closing.map(|(Totals { tests, failed, .. }, line)| {
            // CTest's total leaves out disabled tests, and has no separate count of skipped ones.
            let skipped = Totals::of(&self.results).skipped;
            (Totals { tests: tests + self.disabled, failed, skipped }, line)
        });
        if closing.is_none() {
            self.running.into_values().for_each(|(name, line)| out.unfinished(&name, line));
            out.cut_off("CTest");
        }
        if let Some(line) = self.stopped {
            out.interrupted("CTest", line);
        }
        let start = out.checkpoint();
        out.add_run(FORMAT.name, self.results, closing, self.seconds);
        failed_test_reruns::track(FORMAT.name, &self.folder, start, is_rerun, out);
    }
}

/// Returns the number in a capture group, or 0 if the group did not match. The patterns allow nine
/// digits.
fn count(captures: &regex::Captures<'_>, group: &str) -> u64 {
    captures.name(group).and_then(|digits| digits.as_str().parse().ok()).unwrap_or(0)
}

/// Splits the end of a CTest result line, `name ......***Failed  0.01 sec`, into the test's name
/// and its status. After a crash, CTest prints the cause between the dots and the stars.
fn split_status(rest: &str) -> Option<(&str, &str)> {
    let name_and_status = pattern!(concat!(
        r"^(.+?)(?: \.+(?:[A-Za-z][^.*]*)?)? *",
        r"( Passed +[0-9].*|\*\*\*(?:Failed|Timeout|Exception|Skipped|Not Run).*)",
    ));
    let found = name_and_status.captures(rest)?;
    Some((found.get(1)?.as_str(), found.get(2)?.as_str().trim_start()))
}

/// Returns the failure that a status such as `***Exception: SegFault  0.01 sec` shows. `***Failed`
/// is any exit status, and says nothing of the cause.
fn failure(status: &str) -> Option<FailureText> {
    let reason = status.strip_prefix("***")?.split("  ").next()?;
    let kind = match reason {
        _ if reason.starts_with("Timeout") => FailureKind::Timeout,
        _ if reason.starts_with("Exception") => FailureKind::Crash,
        "Not Run" => FailureKind::Setup,
        _ => return None,
    };
    let mut failure = FailureText::default();
    failure.set_kind(kind);
    // It is the test's own program that is missing, so the reason alone identifies no cause.
    if kind != FailureKind::Setup {
        failure.message_line(reason.trim_start_matches("Exception:"));
    }
    Some(failure)
}

fn trailing_seconds(text: &str) -> Option<f64> {
    let before_unit = text.strip_suffix(" sec")?;
    let digits =
        before_unit.rsplit(|c: char| !c.is_ascii_digit() && c != '.' && c != ',').next()?;
    number::seconds(digits, DecimalMark::Point)
}
