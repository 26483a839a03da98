//! Reads a CI service's own lines in a log, which say when the job began, and when and how it and
//! its steps ended.

use std::mem;

use jiff::Timestamp;

use super::job::StepEnd;
use super::text_parsing::{FastSplit, split_count};
use super::{Trigger, wrapper_commands};
use crate::JobFailureCause::{self, Cancelled, Infrastructure, Timeout};
use crate::{DiagnosticKind, Extraction};

/// What a line of the service says about the job.
#[derive(Clone, Copy)]
enum Notice {
    Passed,
    Failed,
    /// The job or its log ended early, for this reason.
    CutOff(Option<JobFailureCause>),
    /// The service is about to stop the job, or a part of it, for this reason.
    Stopping(JobFailureCause),
    Removed,
    /// One of the job's commands ended.
    StepEnded,
    /// One of the job's commands failed, and so did the job.
    StepFailed,
    /// The last of the commands that can fail the job ended.
    ScriptEnded,
    /// The service is cleaning up after the job.
    CleaningUp,
    /// One of the job's commands ended, if this is a Travis log. Other tools print the same words.
    TravisStepEnded,
}

/// The prefixes of the lines with which services end a step, a job or its log. The first match
/// applies.
const NOTICES: &[(&str, Notice)] = &[
    // Travis
    ("Done. Your build exited with 0", Notice::Passed),
    ("Done. Your build exited with", Notice::Failed),
    ("Done. Build script exited with: 0", Notice::Passed),
    ("Done. Build script exited with 0", Notice::Passed),
    ("Done. Build script exited with", Notice::Failed),
    ("Your build has been stopped", Notice::Failed),
    ("The job exceeded the maximum log length", Notice::CutOff(None)),
    ("The job exceeded the maximum time limit", Notice::CutOff(Some(Timeout))),
    ("The log length has exceeded the limit", Notice::CutOff(None)),
    ("No output has been received in the last", Notice::CutOff(Some(Timeout))),
    ("Done: Job Cancelled", Notice::CutOff(Some(Cancelled))),
    ("Log removed by ", Notice::Removed),
    ("The command \"", Notice::TravisStepEnded),
    // GitHub
    ("##[group]Run ", Notice::StepEnded),
    ("Post job cleanup.", Notice::StepEnded),
    ("Cleaning up orphan processes", Notice::CleaningUp),
    ("##[error]Process completed with exit code", Notice::StepFailed),
    ("##[error]The process '", Notice::StepFailed),
    ("##[error]Gradle build failed", Notice::StepFailed),
    ("##[error]The operation was canceled", Notice::CutOff(Some(Cancelled))),
    ("##[error]The runner has received a shutdown signal", Notice::CutOff(Some(Infrastructure))),
    ("##[error]The job running on runner", Notice::CutOff(Some(Timeout))),
    ("##[error]The job has exceeded the maximum execution", Notice::CutOff(Some(Timeout))),
    ("##[error]The action has timed out", Notice::CutOff(Some(Timeout))),
    ("##[error]The action '", Notice::CutOff(Some(Timeout))),
    // GitLab
    ("Running after_script", Notice::ScriptEnded),
    ("Running after script", Notice::ScriptEnded),
    ("Uploading artifacts for failed job", Notice::ScriptEnded),
    ("Job succeeded", Notice::Passed),
    ("ERROR: Job failed: execution took longer than", Notice::CutOff(Some(Timeout))),
    ("ERROR: Job failed: canceled", Notice::CutOff(Some(Cancelled))),
    ("ERROR: Job failed (system failure)", Notice::CutOff(Some(Infrastructure))),
    ("ERROR: Job failed", Notice::Failed),
    ("Job's log exceeded limit of", Notice::CutOff(None)),
    // Jenkins
    ("Build step '", Notice::ScriptEnded),
    ("Build timed out (after", Notice::Stopping(Timeout)),
    ("Cancelling nested steps due to timeout", Notice::Stopping(Timeout)),
    ("Finished: SUCCESS", Notice::Passed),
    ("Finished: FAILURE", Notice::Failed),
    ("Finished: UNSTABLE", Notice::Failed),
    ("Finished: ABORTED", Notice::CutOff(Some(Cancelled))),
];

/// The end of Travis's notice that a command passed. The notice has as many lines as the command.
const TRAVIS_PASSED: &str = "\" exited with 0.";

/// A timestamp up to its seconds, as in `2024-01-31T23:59:59`.
type Stamp = [u8; 19];

/// Returns the patterns that select the log lines with which a CI service ends a step, a job or its
/// log.
pub(super) fn triggers() -> impl Iterator<Item = Trigger> {
    let starts = NOTICES.iter().map(|(start, _)| Trigger::Prefix(std::slice::from_ref(start)));
    starts.chain([Trigger::Suffix(&[TRAVIS_PASSED])])
}

/// What the service has said so far about the job's times and outcome.
#[derive(Default)]
pub(super) struct Notices {
    started_at: Option<Timestamp>,
    last_stamp: Stamp,
    /// The last fold marker that has a time.
    last_marker: Vec<u8>,
    /// Whether this is a Travis log. Travis always prints a closing line, so a log without one has
    /// lost its end.
    travis: bool,
    /// Whether Travis is quoting a command of many lines, and has yet to give its exit status.
    awaits_status: bool,
    /// Whether the log goes on to the job's end.
    shows_end: bool,
    failed: Option<bool>,
    stopped_by: Option<JobFailureCause>,
    ended_early: Option<(DiagnosticKind, u64, String)>,
}

impl Notices {
    /// Reads a line. If it is a notice that ends the current command, returns how that ended.
    pub(super) fn line<'a>(&mut self, number: u64, text: &'a str) -> Option<StepEnd<'a>> {
        let Some(&(_, notice)) = NOTICES.iter().find(|(start, _)| text.starts_with(start)) else {
            let has_passed = text.ends_with(TRAVIS_PASSED) && mem::take(&mut self.awaits_status);
            return has_passed.then_some(StepEnd::PassedAfterAll);
        };
        let mut end_early = |kind: DiagnosticKind| {
            let words = text.trim_start_matches("##[error]").chars().take(200);
            self.ended_early.get_or_insert_with(|| (kind, number, words.collect()));
        };
        let status = || Some(split_count(text.cut("exit code ")?.1)?.0);
        match notice {
            Notice::Passed => (self.failed, self.shows_end) = (Some(false), true),
            Notice::Failed => {
                (self.failed, self.shows_end) = (Some(true), true);
                return Some(StepEnd::Last { status: status() });
            }
            Notice::StepFailed => {
                self.failed = Some(true);
                return Some(StepEnd::Failed { command: None, status: status() });
            }
            Notice::ScriptEnded => return Some(StepEnd::Last { status: None }),
            Notice::CutOff(cause) => {
                end_early(DiagnosticKind::CutOff);
                // A job that is stopped for another reason is then reported as cancelled too.
                self.stopped_by = self.stopped_by.filter(|&c| c != Cancelled).or(cause);
                // Travis times only the commands that end.
                self.shows_end |= cause.is_some() && !self.travis;
            }
            Notice::Stopping(cause) => {
                self.stopped_by = Some(cause);
                return None;
            }
            Notice::CleaningUp => self.shows_end = true,
            Notice::Removed if number > 3 => return None,
            Notice::Removed => end_early(DiagnosticKind::Removed),
            // A command that is retried has not ended.
            Notice::TravisStepEnded => {
                let has_ended = self.travis && !wrapper_commands::is_travis_retry(text);
                return has_ended.then(|| self.travis_step_end(text));
            }
            Notice::StepEnded => {}
        }
        Some(StepEnd::Passed)
    }

    /// Reads `The command "make" exited with 2.` or `... failed and exited with 2 during .`.
    fn travis_step_end<'a>(&mut self, text: &'a str) -> StepEnd<'a> {
        let quoted = &text["The command \"".len()..];
        let outcome = quoted.cut_last("\" exited with ");
        let outcome = outcome.or_else(|| quoted.cut_last("\" failed and exited with "));
        let status = outcome.and_then(|(_, rest)| split_count(rest)).map(|(status, _)| status);
        let is_last_retry = quoted.ends_with("\" failed 3 times.");
        self.awaits_status = outcome.is_none() && !is_last_retry;
        match status {
            Some(0) => StepEnd::Passed,
            _ if is_last_retry => StepEnd::NotYet,
            // The first line of a command does not show what the whole is for.
            _ => StepEnd::Failed { command: Some(outcome.unwrap_or_default().0), status },
        }
    }

    /// Records the log's first timestamp as the job's start, and its last as the job's end.
    #[inline]
    pub(super) fn timestamp(&mut self, stamp: &[u8]) {
        if self.started_at.is_none() {
            self.started_at = String::from_utf8_lossy(stamp).parse().ok();
        }
        if let Some(stamp) = stamp.first_chunk() {
            self.last_stamp = *stamp;
        }
    }

    /// Reads a Travis or GitLab marker that folds a section of the log. It shows whether the log is
    /// Travis's, and the first and last give the job's start and end.
    pub(super) fn fold_marker(&mut self, marker: &[u8]) {
        self.travis |= marker.starts_with(b"travis_");
        if marker.starts_with(b"travis_time:end") || marker.starts_with(b"section_") {
            self.started_at = self.started_at.or_else(|| Some(times_in_marker(marker)?[0]));
            marker.clone_into(&mut self.last_marker);
        }
    }

    /// Writes the job's times and outcome to the extraction. The service overrides what the parsers
    /// found.
    pub(super) fn finish(self, extraction: &mut Extraction) {
        let Self { started_at, travis, failed, ended_early, .. } = self;
        let job = &mut extraction.job;
        job.started_at = started_at.or(job.started_at);
        let stamped = format!("{}Z", String::from_utf8_lossy(&self.last_stamp)).parse().ok();
        // Travis stamps no lines, so any timestamp in its log is a command's own.
        let end = stamped
            .filter(|_| !travis)
            .or(times_in_marker(&self.last_marker).map(|[_, end]| end))
            .filter(|_| self.shows_end);
        // Only the start has a fraction of a second.
        job.finished_at = end.and(end.max(started_at));
        job.failed = failed.unwrap_or(job.failed);
        job.cause = self.stopped_by.or(job.cause).filter(|_| failed != Some(false));
        if let Some((kind, line, notice)) = ended_early {
            extraction.complete = false;
            extraction.diagnose(kind, Some(line), &format!("the service says: {notice}"));
        } else if travis && failed.is_none() && extraction.complete {
            let message = "the log ends before Travis's closing line";
            extraction.diagnose(DiagnosticKind::CutOff, None, message);
        }
    }
}

/// Returns when the section that a marker starts or ends began, and when the marker was written.
fn times_in_marker(marker: &[u8]) -> Option<[Timestamp; 2]> {
    let marker = str::from_utf8(marker).ok()?;
    let time = |digits: &str, per_second: i64| {
        let count: i64 = digits.split([',', ':']).next()?.parse().ok()?;
        Timestamp::from_second(count / per_second).ok()
    };
    if let Some(rest) = marker.strip_prefix("section_") {
        return Some([time(rest.split_once(':')?.1, 1)?; 2]);
    }
    let (_, times) = marker.cut(":start=")?;
    let start = time(times, 1_000_000_000)?;
    let end = times.cut(",finish=").and_then(|(_, digits)| time(digits, 1_000_000_000));
    Some([start, end.unwrap_or(start)])
}
