//! Summarizes one job's files: its status, totals and environment, and whether it can be used.

use std::collections::BTreeSet;

use failfirst_engine::history::JobStatus;
use failfirst_extractors::{
    DiagnosticKind, Extraction, Granularity, JobFacts, JobFailureCause, Origin, TestTask, Totals,
    Verdict,
};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::set_aside_reason::SetAsideReason;
use crate::assemble::names::NameOverlaps;
use crate::assemble::results::{FilePath, JobFiles, JobResults, Level, LevelVotes, Naming};
use crate::assemble::stable_key_hash::hash;
use crate::store::{self, JobRecord, NoLog, ServiceStatus, Store};

/// The most test name hashes that are kept for a job, as a MinHash sketch of which tests it ran.
const SKETCH_SIZE: usize = 8;

/// A summary of one job's logs and reports: enough to decide its build, its variant (build
/// configuration) and whether it is usable. It is small enough to cache for every job.
#[derive(Serialize, Deserialize)]
pub struct JobSummary {
    /// The job's name, attributes and commit: from its configuration, or else from the first log
    /// that describes it.
    pub facts: JobFacts,
    pub started_at: Option<Timestamp>,
    pub finished_at: Option<Timestamp>,
    pub status: JobStatus,
    /// Why the job did not pass, if that is known.
    pub cause: Option<JobFailureCause>,
    /// Whether the results come from logs or reports. `None` if the job ran no test.
    pub origin: Option<Origin>,
    pub formats: BTreeSet<String>,
    pub runners: BTreeSet<String>,
    pub totals: Totals,
    /// The smallest hashes of the job's tests (a MinHash sketch). Jobs that ran the same tests have
    /// the same sketch.
    pub sketch: BTreeSet<u64>,
    /// Why the job is left out of the history, if it is.
    pub set_aside: Option<SetAsideReason>,
    /// Which of the job's tests are named. `None` if it ran no test.
    pub naming: Option<Naming>,
    /// Whether a runner counted a failure that no result names.
    pub has_unnamed_failures: bool,
    /// Whether something failed outside any test, such as a fixture.
    pub has_suite_failure: bool,
    pub test_tasks: Vec<TestTask>,
    pub votes: LevelVotes,
    /// The distinct pairs of a log or report and an environment, such as a browser, that the job's
    /// results come from.
    pub sources: BTreeSet<ResultSource>,
    pub overlaps: NameOverlaps,
    /// A hash of the packages and modules that have the job's tests and, for a recorded job, of its
    /// files' paths.
    pub locations_hash: u64,
    /// Notes for the job's entry in `audit.json`, such as parser warnings and unreadable files.
    pub notes: Vec<String>,
}

/// Where some of a job's results come from: a log or report, and any environment that the runner
/// printed, such as a browser. Either can cause those results to be tracked as a separate variant
/// (build configuration).
#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct ResultSource {
    pub path: Option<FilePath>,
    /// The environment that the tests ran in, such as `chromium` or `net8.0`, as the runner printed
    /// it.
    pub environment: Option<String>,
}

impl JobSummary {
    /// Reads a job's files from the store, and summarizes them.
    pub fn read(store: &Store, record: &JobRecord, level: &Level) -> Result<Self, store::Error> {
        let job = JobResults::read(store, record, level)?;
        let files = &job.files;
        let naming = job.naming.filter(|_| !record.has_stages);
        // A log's times have a zone, so they are preferred. A report's often have none, and start
        // only with the tests.
        let start = |file: &Extraction| file.job.started_at;
        let printed_start = files.logs().filter_map(start).min();
        let printed_start = printed_start.or(files.reports().filter_map(start).min());
        let mut facts = descriptions(files).next().cloned().unwrap_or_default();
        for Extraction { job: printed, .. } in files.logs() {
            facts.build_id = facts.build_id.or(printed.build_id);
            facts.given_options.extend(printed.given_options.iter().cloned());
            facts.ran_subset |= printed.ran_subset;
            facts.commit = facts.commit.or(printed.commit.clone());
            facts.branch = facts.branch.or(printed.branch.clone());
            facts.pull_request = facts.pull_request.or(printed.pull_request);
            facts.merge = facts.merge.or(printed.merge.clone());
        }
        let job_ids: BTreeSet<_> = files.logs().filter_map(|log| log.job.job_id).collect();
        let mixed = job_ids.len() > 1
            || record.name.is_none() && !descriptions(files).all(|other| same_job(&facts, other));
        if !record.config.is_empty() {
            facts.apply_travis_config(&record.config);
        }
        let reason = naming.is_none().then(|| refine_reason(why_no_results(files), record));
        let status = status(&job, record.status);
        // A budget or shard that had only deleted tests runs nothing. That empty job is kept, since
        // it shows that they are gone.
        let is_shard = record.recording.as_ref().is_some_and(|recording| recording.shard.is_some());
        let may_be_empty = status == JobStatus::Passed && (is_shard || !files.deferred.is_empty());
        let reason = reason.filter(|&reason| !(reason == SetAsideReason::NoTests && may_be_empty));
        Ok(Self {
            facts,
            started_at: record.started_at.or(record.build.started_at).or(printed_start),
            finished_at: record
                .finished_at
                .or(files.logs().filter_map(|log| log.job.finished_at).max()),
            status,
            cause: cause(&job).filter(|_| status != JobStatus::Passed),
            origin: naming.map(|_| job.origin),
            formats: files.all().flat_map(|file| file.formats.iter().cloned()).collect(),
            runners: files.all().flat_map(|file| file.job.runners.iter().cloned()).collect(),
            totals: job.totals,
            sketch: sketch(&job),
            set_aside: reason.or(mixed.then_some(SetAsideReason::SeveralJobs)),
            naming,
            has_unnamed_failures: job.has_unnamed_failures,
            has_suite_failure: files.log_has(DiagnosticKind::SuiteFailure),
            test_tasks: files.logs().flat_map(|log| log.test_tasks.iter().cloned()).collect(),
            votes: job.votes.clone(),
            sources: sources(&job),
            overlaps: NameOverlaps::of(&job.runs, level.setting),
            locations_hash: locations_hash(&job, record),
            notes: job.files.notes,
        })
    }
}

fn sources(job: &JobResults) -> BTreeSet<ResultSource> {
    let mut sources = BTreeSet::new();
    for run in &job.runs {
        for alike in run.results.chunk_by(|one, next| one.environment == next.environment) {
            let environment = alike[0].environment.clone();
            sources.insert(ResultSource { path: run.path.clone(), environment });
        }
    }
    sources
}

fn locations_hash(job: &JobResults, record: &JobRecord) -> u64 {
    let mut locations = BTreeSet::new();
    for run in &job.runs {
        let path = run.path.as_ref().filter(|_| record.recording.is_some());
        let modules =
            run.results.chunk_by(|a, b| (&a.package, &a.module) == (&b.package, &b.module));
        locations.extend(modules.map(|alike| (path, &alike[0].package, &alike[0].module)));
    }
    hash(locations)
}

/// Makes the reason for leaving a job out of the history more specific, from what the CI service
/// said of the job. For example, `NoLog` may become `LogExpired`.
fn refine_reason(reason: SetAsideReason, record: &JobRecord) -> SetAsideReason {
    match (reason, &record.no_log) {
        _ if record.has_stages => SetAsideReason::InStages,
        (SetAsideReason::NoLog, Some(NoLog::NotRun)) => SetAsideReason::NotRun,
        (SetAsideReason::NoLog, Some(NoLog::Expired)) => SetAsideReason::LogExpired,
        (SetAsideReason::NoLog, Some(NoLog::Removed)) => SetAsideReason::LogRemoved,
        (SetAsideReason::NoLog, Some(NoLog::Empty)) => SetAsideReason::EmptyLog,
        (SetAsideReason::NoLog, Some(NoLog::NotFetched(_))) => SetAsideReason::NotFetched,
        (SetAsideReason::NoTests, _) if record.report_expired => SetAsideReason::ReportExpired,
        _ => reason,
    }
}

fn sketch(job: &JobResults) -> BTreeSet<u64> {
    // Jobs that name no passes ran the same tests if they have the same tasks, or else total.
    if job.naming >= Some(Naming::Failures) {
        let tasks = job.files.logs().flat_map(|log| &log.test_tasks);
        let tasks: BTreeSet<_> = tasks.map(|task| hash((&task.module, &task.name))).collect();
        return if tasks.is_empty() { [hash(job.totals.tests)].into() } else { tasks };
    }
    let mut least = BTreeSet::new();
    // A shard may list the others' tests as skipped.
    for result in job.results().filter(|result| result.verdict != Verdict::Skipped) {
        let case = result.case.as_ref().filter(|_| result.granularity == Granularity::Case);
        let hash = hash((&result.suite, case));
        if least.len() < SKETCH_SIZE {
            least.insert(hash);
        } else if least.last() > Some(&hash) && least.insert(hash) {
            least.pop_last();
        }
    }
    least
}

/// Whether two logs can be of one job. The logs of a job's steps may mention different attributes,
/// but cannot differ in the job's name or variables.
fn same_job(one: &JobFacts, other: &JobFacts) -> bool {
    let agrees =
        |(key, value): (&String, &String)| other.attributes.get(key).is_none_or(|v| v == value);
    match (&one.name, &other.name) {
        (Some(one), Some(other)) => one == other,
        _ => one.env == other.env && one.attributes.iter().all(agrees),
    }
}

/// Returns what each log says of the job's name, attributes and variables, skipping logs that say
/// nothing.
fn descriptions(files: &JobFiles) -> impl Iterator<Item = &JobFacts> {
    let says_something = |facts: &&JobFacts| {
        facts.name.is_some() || !facts.attributes.is_empty() || !facts.env.is_empty()
    };
    files.logs().map(|log| &log.job).filter(says_something)
}

/// Decides how a job ended, from its files and from the status that the service gave.
fn status(job: &JobResults, service: Option<ServiceStatus>) -> JobStatus {
    let files = &job.files;
    // An empty file beside the real log, such as a captured standard error, does not make the job
    // incomplete.
    let is_spare = |file: &Extraction| {
        job.naming.is_some()
            && file.diagnostics.iter().any(|note| note.kind == DiagnosticKind::Empty)
    };
    let cut_off = files.all().any(|file| !file.complete && !is_spare(file));
    match service {
        _ if files.lost || cut_off => JobStatus::Incomplete,
        Some(ServiceStatus::Unfinished) => JobStatus::Incomplete,
        _ if job.has_failure => JobStatus::Failed,
        Some(ServiceStatus::Failed) => JobStatus::Failed,
        None if files.all().any(|file| file.job.failed) => JobStatus::Failed,
        _ => JobStatus::Passed,
    }
}

/// Returns why a job failed: as its log shows, or else because a report has a failed test.
fn cause(job: &JobResults) -> Option<JobFailureCause> {
    let in_logs = job.files.logs().find_map(|log| log.job.cause);
    let in_reports = job.files.reports().any(|report| report.job.failed);
    in_logs.or((job.has_failure || in_reports).then_some(JobFailureCause::Tests))
}

fn why_no_results(files: &JobFiles) -> SetAsideReason {
    if files.lost {
        SetAsideReason::Unreadable
    } else if files.all().next().is_none() {
        SetAsideReason::NoLog
    } else if files.log_has(DiagnosticKind::Removed) {
        SetAsideReason::LogRemoved
    } else if files.logs.len() == 1 && files.log_has(DiagnosticKind::Empty) {
        SetAsideReason::EmptyLog
    } else if files.log_has(DiagnosticKind::CutOff) || files.log_has(DiagnosticKind::Crashed) {
        SetAsideReason::CutOff
    } else {
        SetAsideReason::NoTests
    }
}
