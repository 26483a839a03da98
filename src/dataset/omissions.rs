//! What a history has and a format cannot hold, counted so that an export can say so.

use failfirst_engine::history::{Build, DEFAULT_VARIANT, History, Job, Test, TestResult, Verdict};
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Serialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Detail {
    Variants,
    JobsOfBuilds,
    SkippedResults,
    SkippedBuilds,
    BuildNames,
    Commits,
    CodeChanges,
    Coverage,
    DeferredTests,
    Branches,
    PullRequests,
    CreationTimes,
    StartTimes,
    TimePrecision,
    JobStatuses,
    Suites,
    Modules,
    FlakyMarks,
    CaseCounts,
    FailureCounts,
    AcceptedFailures,
    DurationPrecision,
    UnknownFailureCounts,
    UnknownDurations,
    UnknownStartTimes,
    UnknownCaseCounts,
}

/// What no published layout holds.
const ONLY_OURS: &[Detail] = &[
    Detail::CodeChanges,
    Detail::Branches,
    Detail::PullRequests,
    Detail::CreationTimes,
    Detail::JobStatuses,
    Detail::Suites,
    Detail::Modules,
    Detail::FlakyMarks,
    Detail::AcceptedFailures,
];

/// Only what this history really has is listed.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Omissions {
    /// What reading the export will not give back.
    pub lost: Vec<Omission>,
    /// What is unknown, and reads back as unknown, but which the format's own tools expect.
    pub left_empty: Vec<Omission>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Omission {
    pub what: Detail,
    /// Of the variants, builds, jobs, tests or results that the explanation names.
    pub count: usize,
    pub explanation: String,
}

impl Omissions {
    pub(super) fn of(history: &History, lost: &[Detail], left_empty: &[Detail]) -> Self {
        let find = |details: &[Detail]| {
            details.iter().filter_map(|detail| detail.omission(detail.count(history))).collect()
        };
        // Only the store holds these two.
        Self {
            lost: find(&[lost, &[Detail::Coverage, Detail::DeferredTests]].concat()),
            left_empty: find(left_empty),
        }
    }

    /// For a published layout, which also loses what only our own format holds.
    pub(super) fn of_published(history: &History, lost: &[Detail], left_empty: &[Detail]) -> Self {
        Self::of(history, &[lost, ONLY_OURS].concat(), left_empty)
    }

    /// Adds the builds that the writer gave other names.
    pub(super) fn with_renamed(mut self, builds: usize) -> Self {
        self.lost.splice(..0, Detail::BuildNames.omission(builds));
        self
    }
}

impl Detail {
    fn count(self, history: &History) -> usize {
        let all_jobs = history.jobs().iter();
        let by_build = history.jobs().chunk_by(|one, other| one.build == other.build);
        let builds = |has: fn(&Build) -> bool| history.builds().iter().filter(|b| has(b)).count();
        let tests = |has: fn(&Test) -> bool| history.tests().iter().filter(|t| has(t)).count();
        let jobs = |has: fn(&Job) -> bool| all_jobs.clone().filter(|job| has(job)).count();
        let results = |has: fn(&TestResult) -> bool| {
            all_jobs.clone().flat_map(|job| &job.results).filter(|result| has(result)).count()
        };
        match self {
            Self::Variants => match history.variants().next() {
                Some(only) if history.variants().len() == 1 => {
                    (history.variant_name(only) != DEFAULT_VARIANT).into()
                }
                _ => history.variants().len(),
            },
            Self::JobsOfBuilds => by_build.filter(|jobs| jobs.len() > 1).count(),
            Self::SkippedResults => results(|result| !result.is_candidate()),
            Self::SkippedBuilds => by_build
                .filter(|jobs| jobs.iter().flat_map(Job::candidates).next().is_none())
                .count(),
            Self::BuildNames => history.builds().len(),
            Self::Commits => builds(|build| build.commit.is_some()),
            Self::CodeChanges => builds(|build| build.change.is_some()),
            Self::Coverage => history.builds_with_coverage(),
            Self::DeferredTests => jobs(|job| !job.deferred.is_empty()),
            Self::Branches => builds(|build| build.branch.is_some()),
            Self::PullRequests => builds(|build| build.pull_request.is_some()),
            Self::CreationTimes => builds(|build| build.created_at.is_some()),
            Self::StartTimes => jobs(|job| job.started_at.is_some()),
            Self::TimePrecision => {
                let is_fine = |time: Timestamp| time.subsec_nanosecond() % 1_000 != 0;
                let times = |job: &Job| [job.started_at, history.build(job.build).created_at];
                all_jobs.clone().filter(|job| times(job).into_iter().flatten().any(is_fine)).count()
            }
            Self::JobStatuses => jobs(|job| job.status.is_some()),
            Self::Suites => tests(|test| test.suite.is_some() || test.case.is_some()),
            Self::Modules => tests(|test| test.module.is_some()),
            Self::FlakyMarks => results(|result| result.flaky),
            Self::CaseCounts => results(|result| result.count().is_some()),
            Self::FailureCounts => results(|result| result.faults() > 1),
            Self::AcceptedFailures => {
                results(|result| result.verdict != Verdict::Failed && result.failures() > Some(0))
            }
            Self::DurationPrecision => results(|result| {
                let is_finer = |seconds: f64| (seconds * 1e3).round() / 1e3 != seconds;
                result.is_candidate() && result.seconds().is_some_and(is_finer)
            }),
            Self::UnknownFailureCounts => {
                results(|result| result.verdict == Verdict::Failed && result.failures() < Some(1))
            }
            Self::UnknownDurations => {
                results(|result| result.is_candidate() && result.seconds().is_none())
            }
            Self::UnknownStartTimes => jobs(|job| job.started_at.is_none()),
            Self::UnknownCaseCounts => {
                results(|result| result.is_candidate() && result.count().is_none())
            }
        }
    }

    fn omission(self, count: usize) -> Option<Omission> {
        let (noun, words) = match self {
            Self::Variants => ("variant", "left out which of {} each result came from"),
            Self::JobsOfBuilds => ("build", "split {} into one for each variant"),
            Self::SkippedResults => ("result", "left out {} that ran no case (skipped)"),
            Self::SkippedBuilds => ("build", "left out {} in which every test was skipped"),
            Self::BuildNames => ("build", "replaced the name of {} with a new number"),
            Self::Commits => ("build", "left out the commit of {}"),
            Self::CodeChanges => ("build", "left out the code change of {}"),
            Self::Coverage => ("build", "left out the coverage known to {}"),
            Self::DeferredTests => ("job", "left out which tests a budget kept out of {}"),
            Self::Branches => ("build", "left out the branch of {}"),
            Self::PullRequests => ("build", "left out the pull request of {}"),
            Self::CreationTimes => ("build", "left out the creation time of {}"),
            Self::StartTimes => ("job", "left out the start time of {}"),
            Self::TimePrecision => ("job", "cut the times of {} to microseconds"),
            Self::JobStatuses => ("job", "left out the status of {}"),
            Self::Suites => ("test", "left out which part is the suite in the name of {}"),
            Self::Modules => ("test", "left out the module of {}"),
            Self::FlakyMarks => ("result", "left out the flaky mark of {}"),
            Self::CaseCounts => ("result", "left out the count of cases in {}"),
            Self::FailureCounts => ("result", "left out the count of failures in {} with several"),
            Self::AcceptedFailures => ("result", "left out the failures in {} that did not fail"),
            Self::DurationPrecision => ("result", "rounded the duration of {} to milliseconds"),
            Self::UnknownFailureCounts => {
                ("failed result", "wrote 1 for the unknown count of failures in {}")
            }
            Self::UnknownDurations => ("result", "left the unknown duration of {} empty"),
            Self::UnknownStartTimes => ("job", "left the unknown start time of {} empty"),
            Self::UnknownCaseCounts => ("result", "left the unknown count of cases in {} empty"),
        };
        let counted = format!("{count} {noun}{}", if count == 1 { "" } else { "s" });
        let explanation = match (self, count) {
            (Self::Variants, 1) => "left out the variant's name".to_owned(),
            _ => words.replace("{}", &counted),
        };
        (count > 0).then_some(Omission { what: self, count, explanation })
    }
}
