//! What one job's files say, taken together.

use std::collections::BTreeSet;
use std::hash::BuildHasher;

use failfirst_extractors::{
    DiagnosticKind, Extraction, Granularity, JobFacts, Origin, TestResult, Totals, Verdict,
};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::Reason;
use super::counted::{Counted, Damage, LeftOut, is_too_coarse};
use super::modules::fill_in_modules;
use crate::history::JobStatus;
use crate::store::{self, JobRecord, NoLog, Recorded, ServiceStatus, Store};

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
    pub(super) pull_request: Option<u64>,
    pub(super) totals: Totals,
    /// The least hashes of its tests. Jobs that ran the same tests have the same ones.
    pub(super) sketch: BTreeSet<u64>,
    pub(super) set_aside: Option<Reason>,
    pub(super) left_out: LeftOut,
    pub(super) notes: Vec<String>,
}

/// A job's files, sorted by how they read.
#[derive(Default)]
struct Files {
    logs: Vec<Extraction>,
    reports: Vec<Extraction>,
    report_paths: Vec<String>,
    /// A file that may have held results could not be read.
    lost: bool,
    deferred: Vec<String>,
    notes: Vec<String>,
}

impl Evidence {
    pub(super) fn gather(
        store: &Store,
        record: &JobRecord,
        granularity: Option<Granularity>,
    ) -> Result<Self, store::Error> {
        let mut files = Files::read(store, record)?;
        let Counted { origin, totals, results, left_out, .. } = files.count(record, granularity);
        // A log's clock has a zone. A report's often has none, and starts only with the tests.
        let earliest =
            |files: &[Extraction]| files.iter().filter_map(|file| file.job.started_at).min();
        let printed_start = earliest(&files.logs).or(earliest(&files.reports));
        let mut facts = files.descriptions().next().cloned().unwrap_or_default();
        let runners = files.all().flat_map(|file| file.job.runners.iter().cloned()).collect();
        let checked_out = files.all().find_map(|file| file.job.pull_request);
        let mixed =
            record.name.is_none() && !files.descriptions().all(|other| same_job(&facts, other));
        if !record.config.is_empty() {
            facts.apply_travis_config(&record.config);
        }
        let objection = in_services_words(files.objection(&results, totals, granularity), record);
        let status = files.status(record.status, !results.is_empty());
        // A budget or shard that held only deleted tests is what shows that they are gone.
        let is_shard = record.recording.as_ref().is_some_and(|recording| recording.shard.is_some());
        let may_be_empty = status == JobStatus::Passed && (is_shard || !files.deferred.is_empty());
        let objection = objection.filter(|&reason| !(reason == Reason::NoTests && may_be_empty));
        Ok(Self {
            facts,
            started_at: record.started_at.or(record.build.started_at).or(printed_start),
            status,
            origin: Some(origin).filter(|_| !results.is_empty()),
            formats: files.all().flat_map(|file| file.formats.iter().cloned()).collect(),
            runners,
            pull_request: record.build.pull_request.or(checked_out),
            totals,
            sketch: sketch(&results),
            set_aside: objection.or(mixed.then_some(Reason::SeveralJobs)),
            left_out,
            notes: files.notes,
        })
    }
}

/// The results that count for a job, and the tests that a budget left out of it.
pub(super) fn results(
    store: &Store,
    record: &JobRecord,
    granularity: Option<Granularity>,
) -> Result<(Vec<TestResult>, Vec<String>), store::Error> {
    let mut files = Files::read(store, record)?;
    Ok((files.count(record, granularity).results, files.deferred))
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

fn sketch(results: &[TestResult]) -> BTreeSet<u64> {
    let hasher = foldhash::quality::FixedState::default();
    let mut least = BTreeSet::new();
    // A shard may list the others' tests as skipped.
    for result in results.iter().filter(|result| result.verdict != Verdict::Skipped) {
        let case = result.case.as_ref().filter(|_| result.granularity == Granularity::Case);
        let hash = hasher.hash_one((&result.suite, case));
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

impl Files {
    fn read(store: &Store, record: &JobRecord) -> Result<Self, store::Error> {
        let mut files = Self::default();
        if let Some(NoLog::NotFetched(cause)) = &record.no_log {
            files.notes.push(format!("its log was not fetched: {cause}"));
        }
        for file in &record.files {
            if record.recording.is_some() {
                let deleted = || Recorded { lost: true, ..Recorded::default() };
                let recorded = store.recorded(file)?.unwrap_or_else(deleted);
                recorded.extractions.into_iter().for_each(|one| files.add(&file.name, one));
                (files.lost, files.deferred) = (recorded.lost, recorded.deferred);
                continue;
            }
            let problem = match store.extraction(file)? {
                Some(Ok(extraction)) => {
                    files.add(&file.name, extraction);
                    continue;
                }
                Some(Err(refusal)) => {
                    files.lost |= refusal.is_damage();
                    refusal.to_string()
                }
                None => {
                    files.lost = true;
                    let given_up = || "the store's copy was damaged or missing".to_owned();
                    file.problem.clone().unwrap_or_else(given_up)
                }
            };
            files.notes.push(format!("{}: {problem}", file.name));
        }
        Ok(files)
    }

    fn add(&mut self, name: &str, extraction: Extraction) {
        self.notes.extend(extraction.diagnostics.iter().map(|note| format!("{name}: {note}")));
        match extraction.origin {
            Origin::Log => self.logs.push(extraction),
            Origin::Report => {
                self.reports.push(extraction);
                self.report_paths.push(name.to_owned());
            }
        }
    }

    fn count(&mut self, record: &JobRecord, granularity: Option<Granularity>) -> Counted {
        let damage = Damage { lost: self.lost, crashed: self.says(DiagnosticKind::Crashed) };
        fill_in_modules(&mut self.reports, &self.report_paths, &self.logs);
        let mut counted = Counted::of(&mut self.logs, &mut self.reports, damage, granularity);
        counted.results.retain(|_| !record.has_stages);
        self.notes.append(&mut counted.notes);
        counted
    }

    fn all(&self) -> impl Iterator<Item = &Extraction> {
        self.logs.iter().chain(&self.reports)
    }

    /// What the logs say of the job, for those that say anything.
    fn descriptions(&self) -> impl Iterator<Item = &JobFacts> {
        let says_something = |facts: &&JobFacts| {
            facts.name.is_some() || !facts.attributes.is_empty() || !facts.env.is_empty()
        };
        self.logs.iter().map(|log| &log.job).filter(says_something)
    }

    fn status(&self, service: Option<ServiceStatus>, has_results: bool) -> JobStatus {
        // An empty file beside the real log, such as a captured standard error, lacks nothing.
        let is_empty = |file: &Extraction| {
            file.diagnostics.iter().any(|note| note.kind == DiagnosticKind::Empty)
        };
        let cut_off = self.all().any(|file| !(file.complete || has_results && is_empty(file)));
        match service {
            _ if self.lost || cut_off => JobStatus::Incomplete,
            Some(ServiceStatus::Unfinished) => JobStatus::Incomplete,
            _ if self.all().any(|file| file.totals.failed > 0) => JobStatus::Failed,
            Some(ServiceStatus::Failed) => JobStatus::Failed,
            None if self.all().any(|file| file.job.failed) => JobStatus::Failed,
            _ => JobStatus::Passed,
        }
    }

    fn says(&self, kind: DiagnosticKind) -> bool {
        self.logs.iter().flat_map(|log| &log.diagnostics).any(|note| note.kind == kind)
    }

    /// Why the job cannot be used, if it cannot.
    fn objection(
        &self,
        results: &[TestResult],
        totals: Totals,
        granularity: Option<Granularity>,
    ) -> Option<Reason> {
        let names_a_pass =
            results.iter().any(|result| result.verdict == Verdict::Passed || result.uncounted);
        Some(match results {
            [] if totals.tests > 0 => Reason::OnlyTotals,
            [] if self.lost => Reason::Unreadable,
            [] if self.logs.is_empty() && self.reports.is_empty() => Reason::NoLog,
            [] if self.says(DiagnosticKind::Removed) => Reason::LogRemoved,
            [] if self.logs.len() == 1 && self.says(DiagnosticKind::Empty) => Reason::EmptyLog,
            [] if self.says(DiagnosticKind::CutOff) || self.says(DiagnosticKind::Crashed) => {
                Reason::CutOff
            }
            [] => Reason::NoTests,
            _ if !names_a_pass && totals.passed() > Totals::of(results).passed() => {
                Reason::OnlyFailures
            }
            _ if results.iter().any(|result| is_too_coarse(result, granularity)) => {
                Reason::TooCoarse
            }
            _ if results.iter().any(|result| result.partial) => Reason::OnlyFailures,
            _ => return None,
        })
    }
}
