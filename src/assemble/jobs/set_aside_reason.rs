//! The reasons for which a job is set aside, and left out of the history.

use serde::{Deserialize, Serialize};

/// Why a job is set aside, and left out of the history.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum SetAsideReason {
    NoTests,
    CutOff,
    NoLog,
    EmptyLog,
    LogRemoved,
    LogExpired,
    ReportExpired,
    NotRun,
    NotFetched,
    InStages,
    Unreadable,
    SeveralJobs,
    Unordered,
    Ignored,
    Recorded,
}

impl SetAsideReason {
    /// Returns the audit's text for this reason: what happened, and what to do about it.
    pub fn explanation(self) -> &'static str {
        match self {
            Self::NoTests => {
                "no test results: it ran no tests, failed before them, or its runner printed none or is not known"
            }
            Self::CutOff => "cut off before any test result",
            Self::NoLog => "no log or report was found for it",
            Self::EmptyLog => "its log is empty",
            Self::LogRemoved => "the service removed its log",
            Self::LogExpired => {
                "its log had expired; harvest again before the service deletes newer logs"
            }
            Self::ReportExpired => {
                "its log has no results, and its test report had expired or been replaced by a retry"
            }
            Self::NotRun => "it was skipped, or cancelled before it began",
            Self::NotFetched => "the service failed to give its log; the next harvest tries again",
            Self::InStages => "it is a whole pipeline, and its results are listed under its stages",
            Self::Unreadable => "its files are damaged; fetch them again",
            Self::SeveralJobs => {
                "its logs come from different jobs; put each job in its own BUILD/VARIANT folder"
            }
            Self::Unordered => {
                "its build has no number or start time that places it among the others; number the builds' folders"
            }
            Self::Ignored => "a rule in failfirst.toml ignores its variant",
            Self::Recorded => "`failfirst record` stored the same job, and that copy is used",
        }
    }
}
