//! The audit, which `audit.json` holds: what became of each job in the store, and why.
//!
//! No job disappears silently. Each is either used, or set aside with a reason and, where possible,
//! advice on how to get its results.

mod advice;
mod change_counts;
mod warnings;

use std::collections::{BTreeMap, BTreeSet};

use failfirst_engine::history::JobStatus;
use failfirst_extractors::{JobFailureCause, Origin, Totals};
use jiff::Timestamp;
use serde::Serialize;

pub use advice::Advice;
pub(super) use advice::advise;
pub use change_counts::ChangeStatusCount;

use super::jobs::{JobEntry, SetAsideReason};
use super::results::{Level, Naming};
use crate::common::config::VariantRules;
use crate::common::format_numbers::counted;
use crate::store::{self, ChangeRecord, ChangeStatus, RunRecord, Store};

/// A report on every CI job in the store: each is either used in the test history, or set aside
/// (left out of it) with a reason.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Audit {
    pub project: String,
    pub jobs_used: usize,
    pub jobs_set_aside: usize,
    /// The number of jobs that were used although they were cut off, cancelled or crashed.
    pub jobs_incomplete: usize,
    /// The number of used jobs that do not name all of their passing tests.
    pub jobs_without_passes: usize,
    /// What counts as one test, and why.
    pub granularity: String,
    /// The number of jobs whose log could not be downloaded. It leaves out the jobs that need no
    /// log: those that a rule in `failfirst.toml` ignores, and those whose results
    /// `failfirst record` saved.
    pub jobs_unfetched: usize,
    /// How many jobs were left out of the history, for each reason.
    pub reasons: Vec<ReasonCount>,
    /// How to get a result for each test from the test runners whose jobs lack them.
    pub advice: Vec<Advice>,
    pub variants: Vec<VariantAudit>,
    /// How many of the history's builds got their code change from each source, such as the
    /// repository, or lack it for each reason. Empty if code changes were never looked for.
    pub changes: Vec<ChangeStatusCount>,
    /// Warnings that the history may not be what the user intended, such as that a rule in
    /// `failfirst.toml` matches nothing, and what to do about them.
    pub warnings: Vec<String>,
    /// The artifacts, reports and files that belong to no job, each with the reason. Those found in
    /// a local folder of logs are listed only in the audit that `failfirst mine` writes.
    pub stray_files: Vec<String>,
    /// The CI runs whose jobs or reports could not be downloaded, each with the cause.
    pub unfetched_runs: Vec<String>,
    pub jobs: Vec<JobAudit>,
}

/// How many jobs were left out of the history for one reason.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct ReasonCount {
    pub reason: SetAsideReason,
    pub jobs: usize,
    /// Why these jobs were left out of the history, and what to do about it.
    pub explanation: &'static str,
}

/// One variant (a build configuration, such as `linux-jdk17`), with the detected names and the job
/// attributes that it came from.
#[derive(Clone, Debug, Default, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct VariantAudit {
    pub variant: String,
    /// The names under which the variant was detected, before the rules in `failfirst.toml` renamed
    /// or merged them.
    pub found_as: BTreeSet<String>,
    /// Each attribute, such as `jdk`, and its values in the variant's jobs.
    pub attributes: BTreeMap<String, BTreeSet<String>>,
}

/// What became of one job, and what was found in its files.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct JobAudit {
    pub build: String,
    /// The job's id on the CI service or in the folder of logs. It is `recorded` for a job that
    /// `failfirst record` saved without an id.
    pub job: String,
    pub attempt: Option<u32>,
    pub workflow: Option<String>,
    pub variant: String,
    /// The variants (build configurations) that the job's results are divided among, if it ran its
    /// tests in several environments, such as browsers.
    pub environments: Vec<String>,
    pub shard: Option<String>,
    pub fate: JobUsage,
    /// Why the job was left out of the history. Null if it is used.
    pub reason: Option<SetAsideReason>,
    pub status: JobStatus,
    /// Why the job did not pass. Null if it passed, or if the cause is unknown.
    pub cause: Option<JobFailureCause>,
    #[cfg_attr(test, schemars(with = "Option<String>"))]
    pub started_at: Option<Timestamp>,
    #[cfg_attr(test, schemars(with = "Option<String>"))]
    pub finished_at: Option<Timestamp>,
    /// Which of the job's tests its logs and reports name. Null if it ran none.
    pub named_tests: Option<Naming>,
    /// Where the code change of the job's build came from, or why it is unknown.
    pub change: ChangeStatus,
    /// Whether the job's results come from logs or from reports. Null if it has none.
    pub results_from: Option<Origin>,
    pub formats: BTreeSet<String>,
    /// The test runners that the job's log shows, whether or not they printed a result.
    pub runners: BTreeSet<String>,
    pub totals: Totals,
    pub files: Vec<String>,
    /// Notes on the job's logs and reports: the parsers' warnings, each file that could not be
    /// parsed, and any results that were dropped.
    pub notes: Vec<String>,
}

/// Whether a job's results are used in the test history, or set aside (left out of it).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum JobUsage {
    Used,
    SetAside,
}

impl Audit {
    /// Builds the report of which jobs are used in the history and which are left out, and of the
    /// CI runs and artifacts that gave no results. `entries` must have all of the store's jobs.
    pub(super) fn of(
        store: &Store,
        entries: &[JobEntry],
        level: &Level,
        changes: &BTreeMap<String, ChangeRecord>,
        rules: &VariantRules,
    ) -> Result<Self, store::Error> {
        let mut reasons = BTreeMap::new();
        for reason in entries.iter().filter_map(|entry| entry.summary.set_aside) {
            *reasons.entry(reason).or_insert(0) += 1;
        }
        let used = || entries.iter().filter(|entry| entry.is_used());
        let mut variants: BTreeMap<&str, Vec<&JobEntry>> = BTreeMap::new();
        for entry in used() {
            entry.variants().for_each(|name| variants.entry(name).or_default().push(entry));
        }
        let runs: Vec<RunRecord> = store.runs()?.into_values().collect();
        let strays = runs.iter().flat_map(|run| {
            run.strays.iter().map(|stray| format!("{}, {}: {}", run.name, stray.name, stray.reason))
        });
        let unfetched =
            runs.iter().filter_map(|run| Some(format!("{}: {}", run.name, run.failure.as_ref()?)));

        let mut jobs: Vec<JobAudit> =
            entries.iter().map(|entry| JobAudit::of(entry, changes)).collect();
        // The jobs are sorted by build name already. This puts build 9 before build 10, for the
        // reader.
        jobs.sort_by_key(|job| job.build.len());
        let incomplete = used().filter(|entry| entry.summary.status == JobStatus::Incomplete);
        let needs_no_log = [Some(SetAsideReason::Ignored), Some(SetAsideReason::Recorded)];
        let lacks_log = |entry: &&JobEntry| {
            entry.record.is_unfetched() && !needs_no_log.contains(&entry.summary.set_aside)
        };
        let count =
            |(reason, jobs)| ReasonCount { reason, jobs, explanation: reason.explanation() };
        let builds = used().map(|entry| &*entry.record.build.name).collect();
        Ok(Self {
            project: store.project().to_owned(),
            jobs_used: used().count(),
            jobs_set_aside: reasons.values().sum(),
            jobs_incomplete: incomplete.count(),
            jobs_without_passes: used()
                .filter(|job| job.summary.naming > Some(Naming::All))
                .count(),
            granularity: level.describe(),
            jobs_unfetched: entries.iter().filter(lacks_log).count(),
            reasons: reasons.into_iter().map(count).collect(),
            advice: advise(entries),
            variants: variants.iter().map(|(name, jobs)| VariantAudit::of(name, jobs)).collect(),
            changes: change_counts::count(builds, changes),
            warnings: [warnings::of_jobs(entries, rules), warnings::of_runs(&runs)].concat(),
            stray_files: strays.collect(),
            unfetched_runs: unfetched.collect(),
            jobs,
        })
    }
}

impl VariantAudit {
    fn of(name: &str, entries: &[&JobEntry]) -> Self {
        let mut audit = Self { variant: name.to_owned(), ..Self::default() };
        for JobEntry { tag, environments, .. } in entries {
            let own = environments.values().filter(|split| split.name.as_deref() == Some(name));
            audit.found_as.extend(own.map(|split| split.found_as.clone()));
            audit.found_as.extend(environments.is_empty().then(|| tag.name.clone()));
            for (key, value) in &tag.attributes {
                audit.attributes.entry(key.clone()).or_default().insert(value.clone());
            }
        }
        audit
    }
}

impl JobAudit {
    /// Returns why the job did not pass, which may be `unknown`, or `None` if it passed or never ran.
    pub fn cause_name(&self) -> Option<&'static str> {
        let has_failed =
            self.status != JobStatus::Passed && self.reason != Some(SetAsideReason::NotRun);
        has_failed.then(|| self.cause.map_or("unknown", JobFailureCause::as_str))
    }

    fn of(
        entry @ JobEntry { record, summary, tag, variant, .. }: &JobEntry,
        changes: &BTreeMap<String, ChangeRecord>,
    ) -> Self {
        Self {
            build: record.build.name.clone(),
            // The store's id of a recorded job is a hash of names that may hold credentials.
            job: match &record.recording {
                Some(recording) => recording.service_id.as_deref().unwrap_or("recorded").to_owned(),
                None => record.id.clone(),
            },
            attempt: record.attempt,
            workflow: record.workflow.clone(),
            variant: variant.as_ref().unwrap_or(&tag.name).clone(),
            environments: entry.environment_variants.iter().cloned().collect(),
            shard: tag.shard.clone(),
            fate: if summary.set_aside.is_some() { JobUsage::SetAside } else { JobUsage::Used },
            reason: summary.set_aside,
            status: summary.status,
            cause: summary.cause,
            started_at: summary.started_at.filter(|_| record.recording.is_none()),
            finished_at: summary.finished_at.or(record.recording.as_ref().and(record.started_at)),
            named_tests: summary.naming,
            change: change_counts::status_of(&record.build.name, changes),
            results_from: summary.origin,
            formats: summary.formats.clone(),
            runners: summary.runners.clone(),
            totals: summary.totals,
            files: record.files.iter().map(|file| file.name.clone()).collect(),
            notes: summary.notes.clone(),
        }
    }
}

/// Formats a line for each reason that jobs were left out of the history, and one for each test
/// runner that needs another option to give a result for each test.
pub fn describe_set_aside(reasons: &[ReasonCount], advice: &[Advice]) -> String {
    let line = |of: &ReasonCount| format!("  {}: {}\n", counted(of.jobs, "job"), of.explanation);
    let advice = advice.iter().map(|Advice { runner, jobs, remedy }| {
        format!("{} ran {runner}: {remedy}.\n", counted(*jobs, "job"))
    });
    reasons.iter().map(line).chain(advice).collect()
}
