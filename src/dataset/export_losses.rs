//! Counts the information in a history of test results that a dataset format cannot hold, so that
//! an export can report what it loses.

use failfirst_engine::history::{Build, DEFAULT_VARIANT, History, Job, Test, TestResult, Verdict};
use jiff::Timestamp;
use serde::Serialize;

use crate::common::format_numbers::counted;

/// A kind of information that an export can lose or leave empty.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum LossKind {
    /// Which variant (job configuration) each test result came from.
    Variants,
    /// Which jobs belong to the same build.
    JobsOfBuilds,
    /// The results of tests that were skipped, or that ran no test case.
    SkippedResults,
    /// Builds in which every test was skipped.
    SkippedBuilds,
    /// The names of builds, which are replaced with numbers.
    BuildNames,
    /// The commit of each build.
    Commits,
    /// The files and lines that each build changed.
    CodeChanges,
    /// What the source code says about each test and each build's change.
    SourceEvidence,
    /// Which code each test covers.
    Coverage,
    /// Which tests a job did not run, because a time budget or test selection left them out.
    DeferredTests,
    /// The branch of each build.
    Branches,
    /// The pull request of each build.
    PullRequests,
    /// When each build was requested.
    CreationTimes,
    /// When each job started.
    StartTimes,
    /// The part of a time that is finer than a microsecond.
    TimePrecision,
    /// Whether each job passed, failed or was cut off.
    JobStatuses,
    /// Which part of a test's name is its suite, such as its class, and which is its case.
    Suites,
    /// The Maven module or .NET assembly of each test.
    Modules,
    /// Which test results are marked as flaky: the test both failed and passed in one job.
    FlakyMarks,
    /// Which results were inferred.
    InferredMarks,
    /// Jobs that must not be scored, since their lists of tests are not complete.
    UnscoredJobs,
    /// Why each test failed.
    FailureCauses,
    /// Jobs that name no test, and so have no row.
    EmptyJobs,
    /// How many test cases each result stands for, as when the test is a whole class.
    CaseCounts,
    /// How many test cases failed, in a result where more than one did.
    FailureCounts,
    /// How many test cases failed, in a result whose overall verdict is not a failure.
    AcceptedFailures,
    /// The part of a duration that is finer than a millisecond.
    DurationPrecision,
    /// The fact that a failed result's number of failing test cases is unknown. The export writes 1
    /// for it.
    UnknownFailureCounts,
    /// Test durations that are unknown, and so are left empty.
    UnknownDurations,
    /// Jobs' start times that are unknown, and so are left empty.
    UnknownStartTimes,
    /// Counts of the test cases in a result that are unknown, and so are left empty.
    UnknownCaseCounts,
}

/// The kinds of information that an export keeps in failfirst's own dataset format, and loses in
/// every third-party one.
const ONLY_IN_OWN_FORMAT: &[LossKind] = &[
    LossKind::CodeChanges,
    LossKind::SourceEvidence,
    LossKind::Branches,
    LossKind::PullRequests,
    LossKind::CreationTimes,
    LossKind::JobStatuses,
    LossKind::Suites,
    LossKind::Modules,
    LossKind::FlakyMarks,
    LossKind::InferredMarks,
    LossKind::UnscoredJobs,
    LossKind::FailureCauses,
    LossKind::AcceptedFailures,
];

/// What an export loses or leaves empty. Only what the exported history really has is listed.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Losses {
    /// The information that reading the export will not restore.
    pub lost: Vec<Loss>,
    /// The values that are unknown and so left empty, although the format's own tools expect them.
    pub left_empty: Vec<Loss>,
}

/// One kind of information that an export loses or leaves empty, and how much of it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Loss {
    /// The kind of information.
    pub what: LossKind,
    /// How many items are affected. `explanation` says whether they are variants, builds, jobs,
    /// tests or results.
    pub count: usize,
    /// The loss in words, as the command prints it.
    pub explanation: String,
}

impl Losses {
    /// Counts how much of a history an export loses for each kind in `lost`, and leaves empty for
    /// each in `left_empty`. Kinds that affect nothing are omitted.
    pub(super) fn of(history: &History, lost: &[LossKind], left_empty: &[LossKind]) -> Self {
        let find = |kinds: &[LossKind]| {
            kinds.iter().filter_map(|kind| kind.describe(kind.count(history))).collect()
        };
        // No format holds these. Only the store does.
        let lost = find(
            &[lost, &[LossKind::Coverage, LossKind::DeferredTests, LossKind::EmptyJobs]].concat(),
        );
        Self { lost, left_empty: find(left_empty) }
    }

    /// Counts what an export in a third-party format loses of a history: the kinds in `lost`, and
    /// all that only failfirst's own format holds. `empty` has the kinds that it leaves empty.
    pub(super) fn of_published(history: &History, lost: &[LossKind], empty: &[LossKind]) -> Self {
        Self::of(history, &[lost, ONLY_IN_OWN_FORMAT].concat(), empty)
    }

    /// Adds one more loss: that the export replaced the names of `builds` builds with numbers.
    pub(super) fn with_renamed(mut self, builds: usize) -> Self {
        self.lost.splice(..0, LossKind::BuildNames.describe(builds));
        self
    }
}

impl LossKind {
    /// Returns how many of a history's variants, builds, jobs, tests or results have this kind of
    /// information to lose.
    fn count(self, history: &History) -> usize {
        let variant_names = history.variants().map(|variant| history.variant_name(variant));
        let is_default_only = variant_names.eq([DEFAULT_VARIANT]);
        let all_jobs = history.jobs().iter();
        let by_build = history.jobs().chunk_by(|one, other| one.build == other.build);
        let builds =
            |has: fn(&Build) -> bool| history.builds().iter().filter(|build| has(build)).count();
        let tests =
            |has: fn(&Test) -> bool| history.tests().iter().filter(|test| has(test)).count();
        let jobs = |has: fn(&Job) -> bool| all_jobs.clone().filter(|job| has(job)).count();
        let results = |has: fn(&TestResult) -> bool| {
            all_jobs.clone().flat_map(|job| &job.results).filter(|result| has(result)).count()
        };
        let is_skipped = |job: &Job| job.test_list.is_scored() && job.candidates().next().is_none();
        match self {
            Self::Variants if is_default_only => 0,
            Self::Variants => history.variants().len(),
            Self::JobsOfBuilds => by_build.filter(|jobs| jobs.len() > 1).count(),
            Self::SkippedResults => results(|result| !result.is_candidate()),
            Self::SkippedBuilds => by_build.filter(|jobs| jobs.iter().all(is_skipped)).count(),
            Self::BuildNames => history.builds().len(),
            Self::Commits => builds(|build| build.commit.is_some()),
            Self::CodeChanges => builds(|build| build.change.is_some()),
            Self::SourceEvidence => builds(|build| !build.source_evidence.is_empty()),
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
            Self::InferredMarks => results(|result| result.inferred),
            Self::UnscoredJobs => jobs(|job| !job.test_list.is_scored() && !job.results.is_empty()),
            Self::FailureCauses => all_jobs.clone().map(|job| job.failures.len()).sum(),
            Self::EmptyJobs => jobs(|job| job.results.is_empty() && job.deferred.is_empty()),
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

    /// Describes this loss for `count` items. Returns `None` if `count` is 0.
    fn describe(self, count: usize) -> Option<Loss> {
        let (noun, words) = match self {
            Self::Variants => ("variant", "left out which of {} each result came from"),
            Self::JobsOfBuilds => ("build", "split {} into one for each variant"),
            Self::SkippedResults => ("result", "left out {} that ran no case (skipped)"),
            Self::SkippedBuilds => ("build", "left out {} in which every test was skipped"),
            Self::BuildNames => ("build", "replaced the name of {} with a new number"),
            Self::Commits => ("build", "left out the commit of {}"),
            Self::CodeChanges => ("build", "left out the code change of {}"),
            Self::SourceEvidence => ("build", "left out the source evidence of {}"),
            Self::Coverage => ("build", "left out the coverage of {}"),
            Self::DeferredTests => ("job", "left out the tests that a budget deferred in {}"),
            Self::Branches => ("build", "left out the branch of {}"),
            Self::PullRequests => ("build", "left out the pull request of {}"),
            Self::CreationTimes => ("build", "left out the creation time of {}"),
            Self::StartTimes => ("job", "left out the start time of {}"),
            Self::TimePrecision => ("job", "cut the times of {} to microseconds"),
            Self::JobStatuses => ("job", "left out the status of {}"),
            Self::Suites => ("test", "left out which part is the suite in the name of {}"),
            Self::Modules => ("test", "left out the module of {}"),
            Self::FlakyMarks => ("result", "left out the flaky mark of {}"),
            Self::InferredMarks => ("inferred result", "left out the mark of {}"),
            Self::UnscoredJobs => ("job", "left out {} whose list of tests is not complete"),
            Self::FailureCauses => ("result", "left out the cause of failure of {}"),
            Self::EmptyJobs => ("job", "left out {} with no named test; see --format jobs"),
            Self::CaseCounts => ("result", "left out the count of cases in {}"),
            Self::FailureCounts => ("result", "left out the count of failures in {} with several"),
            Self::AcceptedFailures => {
                ("result", "left out the count of failed cases in {} whose verdict is not failed")
            }
            Self::DurationPrecision => ("result", "rounded the duration of {} to milliseconds"),
            Self::UnknownFailureCounts => {
                ("failed result", "wrote 1 for the unknown count of failures in {}")
            }
            Self::UnknownDurations => ("result", "left the unknown duration of {} empty"),
            Self::UnknownStartTimes => ("job", "left the unknown start time of {} empty"),
            Self::UnknownCaseCounts => ("result", "left the unknown count of cases in {} empty"),
        };
        let explanation = match (self, count) {
            (Self::Variants, 1) => "left out the variant's name".to_owned(),
            _ => words.replace("{}", &counted(count, noun)),
        };
        (count > 0).then_some(Loss { what: self, count, explanation })
    }
}
