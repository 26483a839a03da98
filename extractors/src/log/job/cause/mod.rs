//! Decides why a job failed, from the evidence in the step that failed it.
//!
//! Passing steps print errors too, and so do tests and downloads that are retried. So evidence is
//! kept only until its step ends, and is ranked: a build tool's closing statement, then failed
//! tests, then an error just before the end, then what the failed command is for.

mod evidence;
mod task_names;

pub(super) use evidence::triggers;
use evidence::{Evidence, is_network_error};
use task_names::purpose_of_command;

use super::echoed_commands::{Command, Echo};
use crate::JobFailureCause::{self, Dependencies, Infrastructure, Tests, Timeout};
use crate::log::Line;
use crate::log::prefilter::ReaderSet;
use crate::{DiagnosticKind, Extraction, Totals, Verdict};

/// The most lines from an error to the end of its step. Tools print a stack trace or advice after
/// the error that stops them, but an error further back was survived.
const NEAR_LINES: u64 = 40;

/// The length beyond which no more of a step's script is kept.
const MAX_SCRIPT_BYTES: usize = 1 << 16;

/// How one of a job's steps ended, as the service tells it.
#[derive(Clone, Copy)]
pub(in crate::log) enum StepEnd<'a> {
    /// The step passed, or the service says nothing of it.
    Passed,
    /// The step failed. The notice may quote its command, and give its exit status.
    Failed { command: Option<&'a str>, status: Option<u64> },
    /// The step is the last that can fail the job, and only the job's outcome will show if it did.
    Last { status: Option<u64> },
    /// The step before this notice passed after all: its status followed a command of many lines.
    PassedAfterAll,
    /// The step goes on.
    NotYet,
}

/// A piece of evidence, and the number of its line.
#[derive(Clone, Copy)]
struct Seen<T> {
    value: T,
    line: u64,
}

/// The evidence in the current step.
#[derive(Default)]
struct Step {
    /// The numbers of results, diagnostics and failed tests that came before the step.
    earlier: (usize, usize, u64),
    /// The last closing statement. Its cause is `None` if it is not one that we name.
    statement: Option<Seen<Option<JobFailureCause>>>,
    error: Option<Seen<JobFailureCause>>,
    has_failed_tests: bool,
}

/// Follows a job's steps, and keeps the cause of the first that failed.
#[derive(Default)]
pub(in crate::log) struct CauseFinder {
    step: Step,
    /// The current step's script, with `;` between its lines.
    script: String,
    /// The last command that a shell traced in the current step.
    traced: String,
    /// Whether the service echoes each command after `$ `, as Travis and GitLab do.
    echoes_commands: bool,
    /// The cause of the first failed step, once a step has failed.
    failure: Option<Option<JobFailureCause>>,
    /// The value of `failure` before the latest step ended.
    earlier_failure: Option<Option<JobFailureCause>>,
}

impl CauseFinder {
    /// Records any evidence on a line. `rules` has a bit for each of [`triggers`] that it matches.
    pub(super) fn read_line(
        &mut self,
        Line { text, number: line, .. }: Line<'_>,
        rules: ReaderSet,
    ) {
        let step = &mut self.step;
        let Some(evidence) = evidence::read(text.trim_ascii_start(), rules) else { return };
        // A failed download is the network's fault if the same line says so.
        let refined = |cause| match cause {
            Dependencies if is_network_error(text) => Infrastructure,
            _ if evidence::is_machine_error(text) => Infrastructure,
            _ => cause,
        };
        match evidence {
            Evidence::Statement(cause) => {
                let cause = cause.map(refined);
                let value = cause.or(evidence::is_machine_error(text).then_some(Infrastructure));
                step.statement = Some(Seen { value, line });
            }
            Evidence::Detail(cause) => {
                let open = step.statement.as_mut().filter(|seen| is_near(seen.line, line));
                if let Some(seen) = open.filter(|seen| seen.value.is_none_or(|c| c == Dependencies))
                {
                    seen.value = Some(refined(cause));
                }
            }
            Evidence::StatementEnd => step.statement.iter_mut().for_each(|seen| seen.line = line),
            Evidence::Error(cause) => {
                // The errors that follow from a network's failure do not replace it.
                let follows = |seen: Seen<_>| {
                    cause == Dependencies && seen.value == Infrastructure && seen.line + 5 >= line
                };
                let is_effect = step.error.is_some_and(follows);
                let value = if is_effect { Infrastructure } else { refined(cause) };
                step.error = Some(Seen { value, line });
            }
            Evidence::FailedTests => (step.has_failed_tests, step.statement) = (true, None),
            Evidence::WrappedFailure => _ = step.statement.take_if(|seen| seen.value.is_none()),
            Evidence::Success => (step.statement, step.error) = (None, None),
            Evidence::Retry => {
                (step.statement, step.error, step.has_failed_tests) = (None, None, false)
            }
            Evidence::EchoingService => self.echoes_commands = true,
        }
    }

    /// Records a command that the log echoes.
    pub(super) fn read_command(&mut self, command: Command<'_>, found: &Extraction) {
        let Self { script, traced, .. } = self;
        match command.echo {
            Echo::Prompt if self.echoes_commands => {
                self.start_step(found);
                self.script.push_str(command.text);
            }
            Echo::FirstLineOfScript => command.text.clone_into(script),
            // Any line of a script can be the one that fails.
            Echo::LaterLineOfScript if script.len() > MAX_SCRIPT_BYTES => {}
            Echo::LaterLineOfScript => script.extend([";", command.text]),
            Echo::Trace => command.text.clone_into(traced),
            // A command that no tool echoes may follow.
            Echo::Prompt | Echo::Tool => {}
        }
    }

    /// Records that tests failed in the current step, in lines that have a package's label.
    pub(in crate::log) fn note_failed_tests(&mut self) {
        self.step.has_failed_tests = true;
    }

    fn start_step(&mut self, found: &Extraction) {
        let earlier = (found.results.len(), found.diagnostics.len(), found.totals.failed);
        self.step = Step { earlier, ..Step::default() };
        self.script.clear();
        self.traced.clear();
    }

    /// Ends the current step on line `line`. `found` must have all of the step's results.
    pub(in crate::log) fn end_step(&mut self, end: StepEnd<'_>, line: u64, found: &Extraction) {
        let cause = match end {
            StepEnd::NotYet => return,
            StepEnd::PassedAfterAll => return self.failure = self.earlier_failure,
            StepEnd::Passed => None,
            StepEnd::Last { .. } if self.failure.is_some() => None,
            StepEnd::Last { status } => Some(self.cause(None, status, line, found)),
            StepEnd::Failed { command, status } => Some(self.cause(command, status, line, found)),
        };
        self.earlier_failure = self.failure;
        // Later failures are often the first one's effects. Failed tests stand on their own.
        if self.failure.is_none() || (self.failure, cause) == (Some(None), Some(Some(Tests))) {
            self.failure = cause;
        }
        self.start_step(found);
    }

    /// Returns why the job failed, supposing that it did. Where no service says that a step failed,
    /// only a closing statement or failed tests can show it.
    pub(super) fn finish(self, found: &Extraction) -> Option<JobFailureCause> {
        let Self { step, failure, .. } = self;
        failure.unwrap_or_else(|| match step.statement {
            Some(Seen { value, .. }) => value,
            None => step.tests_failed(found).then_some(Tests),
        })
    }

    /// Returns why the current step failed, given that it did, on line `end`.
    fn cause(
        &self,
        command: Option<&str>,
        status: Option<u64>,
        end: u64,
        found: &Extraction,
    ) -> Option<JobFailureCause> {
        let is_timed = |command: &str| command.to_ascii_lowercase().contains("timeout ");
        match status {
            // The status of `timeout`, and that of SIGKILL, which a machine out of memory sends.
            Some(124) if command.is_none_or(is_timed) => return Some(Timeout),
            Some(137) => return Some(Infrastructure),
            _ => {}
        }
        let error = self.step.error.filter(|seen| is_near(seen.line, end)).map(|seen| seen.value);
        let tests_failed = self.step.tests_failed(found);
        // A statement far from the end of a failed run is the output of one of its tests.
        match self.step.statement.filter(|seen| !tests_failed || is_near(seen.line, end)) {
            Some(Seen { value: None, .. }) => error.filter(|&cause| cause == Infrastructure),
            Some(Seen { value, .. }) => value,
            None if tests_failed => Some(Tests),
            None => {
                // The shell's statuses for a command that it could not start.
                let has_run = !matches!(status, Some(126 | 127));
                let purpose = purpose_of_command(command.unwrap_or(&self.script));
                error.or(purpose.or_else(|| purpose_of_command(&self.traced)).filter(|_| has_run))
            }
        }
    }
}

impl Step {
    /// Returns whether a test of this step crashed its runner, or failed and was not retried.
    fn tests_failed(&self, found: &Extraction) -> bool {
        let (results, diagnostics, failed) = self.earlier;
        let results = found.results.get(results..).unwrap_or_default();
        let diagnostics = found.diagnostics.get(diagnostics..).unwrap_or_default();
        self.has_failed_tests
            || results.iter().any(|r| r.verdict == Verdict::Failed && !r.retried && !r.flaky)
            || found.totals.failed.saturating_sub(failed) > Totals::of(results).failed
            || diagnostics.iter().any(|diagnostic| diagnostic.kind == DiagnosticKind::Crashed)
    }
}

fn is_near(earlier: u64, later: u64) -> bool {
    earlier + NEAR_LINES >= later
}
