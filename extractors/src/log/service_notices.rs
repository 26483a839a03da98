//! Reads a CI service's own lines in a log, which say when the job began and how it ended.

use jiff::Timestamp;

use super::{Trigger, wrapper_commands};
use crate::{DiagnosticKind, Extraction};

/// What a line of the service says about the job.
#[derive(Clone, Copy)]
enum Notice {
    Passed,
    Failed,
    CutOff,
    Removed,
    /// One of the job's commands ended.
    StepEnded,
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
    ("The job exceeded the maximum log length", Notice::CutOff),
    ("The job exceeded the maximum time limit", Notice::CutOff),
    ("The log length has exceeded the limit", Notice::CutOff),
    ("No output has been received in the last", Notice::CutOff),
    ("Done: Job Cancelled", Notice::CutOff),
    ("Log removed by ", Notice::Removed),
    ("The command \"", Notice::TravisStepEnded),
    // GitHub
    ("##[group]Run ", Notice::StepEnded),
    ("Post job cleanup.", Notice::StepEnded),
    ("##[error]Process completed with exit code", Notice::Failed),
    ("##[error]The operation was canceled", Notice::CutOff),
    ("##[error]The runner has received a shutdown signal", Notice::CutOff),
    ("##[error]The job running on runner", Notice::CutOff),
    // GitLab
    ("Job succeeded", Notice::Passed),
    ("ERROR: Job failed: execution took longer than", Notice::CutOff),
    ("ERROR: Job failed: canceled", Notice::CutOff),
    ("ERROR: Job failed (system failure)", Notice::CutOff),
    ("ERROR: Job failed", Notice::Failed),
    ("Job's log exceeded limit of", Notice::CutOff),
    // Jenkins
    ("Finished: SUCCESS", Notice::Passed),
    ("Finished: FAILURE", Notice::Failed),
    ("Finished: UNSTABLE", Notice::Failed),
    ("Finished: ABORTED", Notice::CutOff),
];

/// Returns the patterns that select the log lines with which a CI service ends a step, a job or its
/// log.
pub(super) fn triggers() -> impl Iterator<Item = Trigger> {
    NOTICES.iter().map(|(start, _)| Trigger::Prefix(std::slice::from_ref(start)))
}

/// What the service has said so far about the job's start and outcome.
#[derive(Default)]
pub(super) struct Notices {
    started_at: Option<Timestamp>,
    /// Whether this is a Travis log. Travis always prints a closing line, so a log without one has
    /// lost its end.
    travis: bool,
    failed: Option<bool>,
    ended_early: Option<(DiagnosticKind, u64, String)>,
}

impl Notices {
    /// Reads a line, and returns whether it is a notice that ends the current command.
    pub(super) fn line(&mut self, number: u64, text: &str) -> bool {
        let Some(&(_, notice)) = NOTICES.iter().find(|(start, _)| text.starts_with(start)) else {
            return false;
        };
        let mut end_early = |kind: DiagnosticKind| {
            let words = text.trim_start_matches("##[error]").chars().take(200);
            self.ended_early.get_or_insert_with(|| (kind, number, words.collect()));
        };
        match notice {
            Notice::Passed => self.failed = Some(false),
            Notice::Failed => self.failed = Some(true),
            Notice::CutOff => end_early(DiagnosticKind::CutOff),
            Notice::Removed if number > 3 => return false,
            Notice::Removed => end_early(DiagnosticKind::Removed),
            // A command that is retried has not ended.
            Notice::TravisStepEnded => {
                return self.travis && !wrapper_commands::is_travis_retry(text);
            }
            Notice::StepEnded => {}
        }
        true
    }

    /// Records the log's first timestamp as the job's start.
    #[inline]
    pub(super) fn timestamp(&mut self, stamp: &[u8]) {
        if self.started_at.is_none() {
            self.started_at = String::from_utf8_lossy(stamp).parse().ok();
        }
    }

    /// Reads a Travis or GitLab marker that folds a section of the log. It shows whether the log is
    /// Travis's, and the first one gives the job's start time.
    pub(super) fn fold_marker(&mut self, marker: &[u8]) {
        self.travis |= marker.starts_with(b"travis_");
        self.started_at =
            self.started_at.or_else(|| time_in_marker(&String::from_utf8_lossy(marker)));
    }

    /// Writes the job's start and outcome to the extraction. The service overrides what the parsers
    /// found.
    pub(super) fn finish(self, extraction: &mut Extraction) {
        let Self { started_at, travis, failed, ended_early } = self;
        extraction.job.started_at = started_at.or(extraction.job.started_at);
        extraction.job.failed = failed.unwrap_or(extraction.job.failed);
        if let Some((kind, line, notice)) = ended_early {
            extraction.complete = false;
            extraction.diagnose(kind, Some(line), &format!("the service says: {notice}"));
        } else if travis && failed.is_none() && extraction.complete {
            let message = "the log ends before Travis's closing line";
            extraction.diagnose(DiagnosticKind::CutOff, None, message);
        }
    }
}

fn time_in_marker(marker: &str) -> Option<Timestamp> {
    if let Some(rest) = marker.strip_prefix("section_start:") {
        return Timestamp::from_second(rest.split(':').next()?.parse().ok()?).ok();
    }
    let nanoseconds: i64 = marker.split_once(":start=")?.1.split(',').next()?.parse().ok()?;
    Timestamp::from_second(nanoseconds / 1_000_000_000).ok()
}
