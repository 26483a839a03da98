//! `audit.json`: what became of each job.

use std::collections::{BTreeMap, BTreeSet};

use failfirst_engine::history::JobStatus;
use failfirst_extractors::{Origin, Totals};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::advice::{Advice, advise};
use super::{Entry, FindingCount, findings, warnings};
use crate::common::config::VariantRules;
use crate::common::format::counted;
use crate::store::{self, ChangeRecord, Finding, RunRecord, Store};

/// Each job in the store is used, or set aside with a reason.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Audit {
    pub project: String,
    pub jobs_used: usize,
    pub jobs_set_aside: usize,
    /// Jobs that were used although they were cut off, cancelled or crashed.
    pub jobs_incomplete: usize,
    /// Jobs whose log the service failed to give, but for those that are ignored or were recorded.
    pub jobs_unfetched: usize,
    pub reasons: Vec<ReasonCount>,
    /// How to get results from the runners of jobs that were set aside.
    pub advice: Vec<Advice>,
    pub variants: Vec<VariantAudit>,
    /// The builds that are used, by where their code change came from or why it is unknown. Empty
    /// if none was ever sought.
    pub changes: Vec<FindingCount>,
    /// What may make the history differ from what was meant, and what to do about it.
    pub warnings: Vec<String>,
    /// Artifacts, reports and files that count for no job, each with the reason. Only `mine` knows
    /// those of a folder.
    pub stray_files: Vec<String>,
    /// Runs whose jobs or reports the service failed to give, each with the cause.
    pub unfetched_runs: Vec<String>,
    pub jobs: Vec<JobAudit>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct ReasonCount {
    pub reason: Reason,
    pub jobs: usize,
    /// What happened, and what to do about it.
    pub explanation: &'static str,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct VariantAudit {
    pub variant: String,
    /// The names that it had before the rules.
    pub found_as: BTreeSet<String>,
    /// Each attribute, such as `jdk`, and its values in the variant's jobs.
    pub attributes: BTreeMap<String, BTreeSet<String>>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct JobAudit {
    pub build: String,
    /// Its id in the source, or `recorded` if a recorded job has none.
    pub job: String,
    pub attempt: Option<u32>,
    pub workflow: Option<String>,
    pub variant: String,
    /// The variants that its results count under, if it ran its tests in several environments.
    pub environments: Vec<String>,
    pub shard: Option<String>,
    pub fate: Fate,
    pub reason: Option<Reason>,
    pub status: JobStatus,
    /// Where its build's code change came from, or why it is unknown.
    pub change: Finding,
    /// Where its results come from.
    pub results_from: Option<Origin>,
    pub formats: BTreeSet<String>,
    /// Those that its log shows, whether or not they printed a result.
    pub runners: BTreeSet<String>,
    pub totals: Totals,
    pub files: Vec<String>,
    /// The extractors' diagnostics, and each file that was refused.
    pub notes: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Fate {
    Used,
    SetAside,
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub enum Reason {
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
    OnlyTotals,
    OnlyFailures,
    TooCoarse,
    SeveralJobs,
    Unordered,
    Ignored,
    Recorded,
}

impl Reason {
    pub fn explanation(self) -> &'static str {
        match self {
            Self::NoTests => {
                "no test results: it ran no tests, failed before them, or its runner printed none or is not known"
            }
            Self::CutOff => "cut off before any test result",
            Self::NoLog => "no log or report was found for it",
            Self::EmptyLog => "its log is empty",
            Self::LogRemoved => "the service removed its log",
            Self::LogExpired => "its log had expired; harvest more often than the service deletes",
            Self::ReportExpired => {
                "its log has no results, and its test report had expired or given way to a retry's"
            }
            Self::NotRun => "it was skipped, or cancelled before it began",
            Self::NotFetched => "the service failed to give its log; the next harvest tries again",
            Self::InStages => "a whole pipeline, whose results count under its stages",
            Self::Unreadable => "its files are damaged; fetch them again",
            Self::OnlyTotals => {
                "only totals are printed; keep its XML reports, or have the runner name each test"
            }
            Self::OnlyFailures => {
                "its passing tests are not named, so it would look 100% failing; keep its XML reports, or have the runner name each test"
            }
            Self::TooCoarse => {
                "only whole suites are printed; use --granularity suite, keep its XML reports, or have the runner name each test"
            }
            Self::SeveralJobs => {
                "its logs are those of different jobs; give each a BUILD/VARIANT folder"
            }
            Self::Unordered => {
                "its build has no number or start time that places it among the others; number the builds' folders"
            }
            Self::Ignored => "a rule in failfirst.toml ignores its variant",
            Self::Recorded => "it was also recorded, and counts once, as that",
        }
    }
}

impl Audit {
    pub(super) fn of(
        store: &Store,
        entries: &[Entry],
        changes: &BTreeMap<String, ChangeRecord>,
        rules: &VariantRules,
    ) -> Result<Self, store::Error> {
        let mut reasons = BTreeMap::new();
        for reason in entries.iter().filter_map(|entry| entry.evidence.set_aside) {
            *reasons.entry(reason).or_insert(0) += 1;
        }
        let used = || entries.iter().filter(|entry| entry.is_used());
        let mut variants: BTreeMap<&str, Vec<&Entry>> = BTreeMap::new();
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
        // For reading only: this puts build 9 before build 10.
        jobs.sort_by_key(|job| job.build.len());
        Ok(Self {
            project: store.project().to_owned(),
            jobs_used: used().count(),
            jobs_set_aside: reasons.values().sum(),
            jobs_incomplete: used()
                .filter(|entry| entry.evidence.status == JobStatus::Incomplete)
                .count(),
            jobs_unfetched: entries
                .iter()
                .filter(|entry| entry.record.is_unfetched())
                .filter(|entry| {
                    !matches!(entry.evidence.set_aside, Some(Reason::Ignored | Reason::Recorded))
                })
                .count(),
            reasons: reasons
                .into_iter()
                .map(|(reason, jobs)| ReasonCount {
                    reason,
                    jobs,
                    explanation: reason.explanation(),
                })
                .collect(),
            advice: advise(entries),
            variants: variants
                .into_iter()
                .map(|(name, entries)| VariantAudit::of(name, &entries))
                .collect(),
            changes: findings::count(
                used().map(|entry| &*entry.record.build.name).collect(),
                changes,
            ),
            warnings: warnings::of_jobs(entries, rules)
                .into_iter()
                .chain(warnings::of_runs(&runs))
                .collect(),
            stray_files: strays.collect(),
            unfetched_runs: unfetched.collect(),
            jobs,
        })
    }
}

impl VariantAudit {
    fn of(name: &str, entries: &[&Entry]) -> Self {
        let mut audit = Self {
            variant: name.to_owned(),
            found_as: BTreeSet::new(),
            attributes: BTreeMap::new(),
        };
        for Entry { tag, environments, .. } in entries {
            let own = environments.values().filter(|it| it.name.as_deref() == Some(name));
            audit.found_as.extend(own.map(|it| it.found_as.clone()));
            audit.found_as.extend(environments.is_empty().then(|| tag.name.clone()));
            for (key, value) in &tag.attributes {
                audit.attributes.entry(key.clone()).or_default().insert(value.clone());
            }
        }
        audit
    }
}

impl JobAudit {
    fn of(
        entry @ Entry { record, evidence, tag, variant, .. }: &Entry,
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
            environments: entry
                .variants()
                .filter(|_| !entry.environments.is_empty())
                .cloned()
                .collect(),
            shard: tag.shard.clone(),
            fate: if evidence.set_aside.is_some() { Fate::SetAside } else { Fate::Used },
            reason: evidence.set_aside,
            status: evidence.status,
            change: findings::of(&record.build.name, changes),
            results_from: evidence.origin,
            formats: evidence.formats.clone(),
            runners: evidence.runners.clone(),
            totals: evidence.totals,
            files: record.files.iter().map(|file| file.name.clone()).collect(),
            notes: evidence.notes.clone(),
        }
    }
}

/// Why jobs were set aside, and how to get results from their runners, a line each.
pub fn describe_set_aside(reasons: &[ReasonCount], advice: &[Advice]) -> String {
    let reasons = reasons
        .iter()
        .map(|count| format!("  {}: {}\n", counted(count.jobs, "job"), count.explanation));
    let advice = advice.iter().map(|Advice { runner, jobs, remedy }| {
        format!("{} ran {runner}: {remedy}.\n", counted(*jobs, "job"))
    });
    reasons.chain(advice).collect()
}
