//! What one job's files say, taken together.

use std::collections::BTreeSet;

use failfirst_engine::history::JobStatus;
use failfirst_extractors::{
    DiagnosticKind, Extraction, Granularity, JobFacts, Origin, TestResult, Totals, Verdict,
};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::Reason;
use super::counted::{Counted, is_too_coarse};
use super::file_path::FilePath;
use super::hash::hash;
use super::job_files::JobFiles;
use super::overlaps::Overlaps;
use crate::store::{self, JobRecord, NoLog, ServiceStatus, Store};

const SKETCH_SIZE: usize = 8;

#[derive(Serialize, Deserialize)]
pub(super) struct Evidence {
    /// From its configuration, or else from the first log that describes it.
    pub(super) facts: JobFacts,
    pub(super) started_at: Option<Timestamp>,
    pub(super) status: JobStatus,
    /// Where the results come from, if there are any.
    pub(super) origin: Option<Origin>,
    pub(super) formats: BTreeSet<String>,
    pub(super) runners: BTreeSet<String>,
    pub(super) totals: Totals,
    /// The least hashes of its tests. Jobs that ran the same tests have the same ones.
    pub(super) sketch: BTreeSet<u64>,
    pub(super) set_aside: Option<Reason>,
    /// One runner named each of its tests, and another did not.
    pub(super) has_unnamed_runs: bool,
    pub(super) sources: BTreeSet<Source>,
    pub(super) overlaps: Overlaps,
    /// Two jobs that agree in this have their tests in the same modules and files.
    pub(super) locations_hash: u64,
    pub(super) notes: Vec<String>,
}

/// All that can put some of a job's results in an environment of their own.
#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct Source {
    pub(super) path: Option<FilePath>,
    /// As the runner printed it.
    pub(super) environment: Option<String>,
}

impl Evidence {
    pub(super) fn gather(
        store: &Store,
        record: &JobRecord,
        granularity: Option<Granularity>,
    ) -> Result<Self, store::Error> {
        let (counted, files) = count(store, record, granularity)?;
        let has_results = !counted.runs.is_empty();
        // A log's clock has a zone. A report's often has none, and starts only with the tests.
        let start = |file: &Extraction| file.job.started_at;
        let printed_start = files.logs().filter_map(start).min();
        let printed_start = printed_start.or(files.reports().filter_map(start).min());
        let mut facts = descriptions(&files).next().cloned().unwrap_or_default();
        for JobFacts { build_id, commit, branch, pull_request, .. } in
            files.logs().map(|it| &it.job)
        {
            facts.build_id = facts.build_id.or(*build_id);
            facts.commit = facts.commit.or(commit.clone());
            facts.branch = facts.branch.or(branch.clone());
            facts.pull_request = facts.pull_request.or(*pull_request);
        }
        let runners = files.all().flat_map(|file| file.job.runners.iter().cloned()).collect();
        let job_ids: BTreeSet<_> = files.logs().filter_map(|log| log.job.job_id).collect();
        let mixed = job_ids.len() > 1
            || record.name.is_none() && !descriptions(&files).all(|other| same_job(&facts, other));
        if !record.config.is_empty() {
            facts.apply_travis_config(&record.config);
        }
        let objection = in_services_words(objection(&files, &counted, granularity), record);
        let status = status(&files, &counted, record.status);
        // A budget or shard that held only deleted tests is what shows that they are gone.
        let is_shard = record.recording.as_ref().is_some_and(|recording| recording.shard.is_some());
        let may_be_empty = status == JobStatus::Passed && (is_shard || !files.deferred.is_empty());
        let objection = objection.filter(|&reason| !(reason == Reason::NoTests && may_be_empty));
        Ok(Self {
            facts,
            started_at: record.started_at.or(record.build.started_at).or(printed_start),
            status,
            origin: Some(counted.origin).filter(|_| has_results),
            formats: files.all().flat_map(|file| file.formats.iter().cloned()).collect(),
            runners,
            totals: counted.totals,
            sketch: sketch(counted.results()),
            set_aside: objection.or(mixed.then_some(Reason::SeveralJobs)),
            has_unnamed_runs: counted.has_unnamed_runs,
            sources: sources(&counted),
            overlaps: Overlaps::of(&counted.runs, granularity),
            locations_hash: locations_hash(&counted, record),
            notes: [files.notes, counted.notes].concat(),
        })
    }
}

/// The results that count for a job, and its files without them.
pub(super) fn count(
    store: &Store,
    record: &JobRecord,
    granularity: Option<Granularity>,
) -> Result<(Counted, JobFiles), store::Error> {
    let mut files = JobFiles::read(store, record)?;
    let passed = record.status == Some(ServiceStatus::Passed);
    let mut counted = Counted::of(&mut files, passed, granularity);
    counted.runs.retain(|_| !record.has_stages);
    Ok((counted, files))
}

fn sources(counted: &Counted) -> BTreeSet<Source> {
    let mut sources = BTreeSet::new();
    for run in &counted.runs {
        for alike in run.results.chunk_by(|one, next| one.environment == next.environment) {
            sources.insert(Source {
                path: run.path.clone(),
                environment: alike[0].environment.clone(),
            });
        }
    }
    sources
}

fn locations_hash(counted: &Counted, record: &JobRecord) -> u64 {
    let mut places = BTreeSet::new();
    for run in &counted.runs {
        let path = run.path.as_ref().filter(|_| record.recording.is_some());
        let modules =
            run.results.chunk_by(|a, b| (&a.package, &a.module) == (&b.package, &b.module));
        places.extend(modules.map(|alike| (path, &alike[0].package, &alike[0].module)));
    }
    hash(places)
}

/// The service may know better than the files why they hold no results.
fn in_services_words(objection: Option<Reason>, record: &JobRecord) -> Option<Reason> {
    Some(match (objection?, &record.no_log) {
        _ if record.has_stages => Reason::InStages,
        (Reason::NoLog, Some(NoLog::NotRun)) => Reason::NotRun,
        (Reason::NoLog, Some(NoLog::Expired)) => Reason::LogExpired,
        (Reason::NoLog, Some(NoLog::Removed)) => Reason::LogRemoved,
        (Reason::NoLog, Some(NoLog::Empty)) => Reason::EmptyLog,
        (Reason::NoLog, Some(NoLog::NotFetched(_))) => Reason::NotFetched,
        (Reason::NoTests, _) if record.report_expired => Reason::ReportExpired,
        (reason, _) => reason,
    })
}

fn sketch<'a>(results: impl Iterator<Item = &'a TestResult>) -> BTreeSet<u64> {
    let mut least = BTreeSet::new();
    // A shard may list the others' tests as skipped.
    for result in results.filter(|result| result.verdict != Verdict::Skipped) {
        let case = result.case.as_ref().filter(|_| result.granularity == Granularity::Case);
        let hash = hash((&result.suite, case));
        if (least.len() < SKETCH_SIZE || least.last() > Some(&hash))
            && least.insert(hash)
            && least.len() > SKETCH_SIZE
        {
            least.pop_last();
        }
    }
    least
}

/// Logs of one job's steps can differ in what they mention, but not in its name or variables.
fn same_job(one: &JobFacts, other: &JobFacts) -> bool {
    let agrees =
        |(key, value): (&String, &String)| other.attributes.get(key).is_none_or(|v| v == value);
    match (&one.name, &other.name) {
        (Some(one), Some(other)) => one == other,
        _ => one.env == other.env && one.attributes.iter().all(agrees),
    }
}

/// What the logs say of the job, for those that say anything.
fn descriptions(files: &JobFiles) -> impl Iterator<Item = &JobFacts> {
    let says_something = |facts: &&JobFacts| {
        facts.name.is_some() || !facts.attributes.is_empty() || !facts.env.is_empty()
    };
    files.logs().map(|log| &log.job).filter(says_something)
}

fn status(files: &JobFiles, counted: &Counted, service: Option<ServiceStatus>) -> JobStatus {
    // An empty file beside the real log, such as a captured standard error, lacks nothing.
    let is_spare = |file: &Extraction| {
        !counted.runs.is_empty()
            && file.diagnostics.iter().any(|it| it.kind == DiagnosticKind::Empty)
    };
    let cut_off = files.all().any(|file| !file.complete && !is_spare(file));
    match service {
        _ if files.lost || cut_off => JobStatus::Incomplete,
        Some(ServiceStatus::Unfinished) => JobStatus::Incomplete,
        _ if counted.has_failure => JobStatus::Failed,
        Some(ServiceStatus::Failed) => JobStatus::Failed,
        None if files.all().any(|file| file.job.failed) => JobStatus::Failed,
        _ => JobStatus::Passed,
    }
}

/// Why the job cannot be used, if it cannot.
fn objection(
    files: &JobFiles,
    counted: &Counted,
    granularity: Option<Granularity>,
) -> Option<Reason> {
    if counted.runs.is_empty() {
        return Some(why_no_results(files, counted.totals));
    }
    let has = |is_such: &dyn Fn(&TestResult) -> bool| counted.results().any(is_such);
    let names_a_pass = has(&|result| result.verdict == Verdict::Passed || result.uncounted);
    if !names_a_pass && counted.has_unnamed_passes {
        Some(Reason::OnlyFailures)
    } else if has(&|result| is_too_coarse(result, granularity)) {
        Some(Reason::TooCoarse)
    } else {
        has(&|result| result.partial).then_some(Reason::OnlyFailures)
    }
}

fn why_no_results(files: &JobFiles, totals: Totals) -> Reason {
    if totals.tests > 0 {
        Reason::OnlyTotals
    } else if files.lost {
        Reason::Unreadable
    } else if files.all().next().is_none() {
        Reason::NoLog
    } else if files.log_says(DiagnosticKind::Removed) {
        Reason::LogRemoved
    } else if files.logs.len() == 1 && files.log_says(DiagnosticKind::Empty) {
        Reason::EmptyLog
    } else if files.log_says(DiagnosticKind::CutOff) || files.log_says(DiagnosticKind::Crashed) {
        Reason::CutOff
    } else {
        Reason::NoTests
    }
}
