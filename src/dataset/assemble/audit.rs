//! `audit.json`: what became of each job.

use std::collections::{BTreeMap, BTreeSet};

use failfirst_extractors::{Origin, Totals};
use schemars::JsonSchema;
use serde::Serialize;

use super::Entry;
use crate::config::VariantRules;
use crate::history::{DEFAULT_VARIANT, History, JobStatus};

/// Each job in the store is used, or set aside with a reason.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Audit {
    pub project: String,
    pub jobs_used: usize,
    pub jobs_set_aside: usize,
    /// Jobs that were used although they were cut off, cancelled or crashed.
    pub jobs_incomplete: usize,
    pub reasons: Vec<ReasonCount>,
    pub variants: Vec<VariantAudit>,
    /// What may make the history differ from what was meant, and what to do about it.
    pub warnings: Vec<String>,
    /// Files in the source that belong to no job, each with its cause. Only `mine` knows them.
    pub stray_files: Vec<String>,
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
    pub job: String,
    pub variant: String,
    pub shard: Option<String>,
    pub fate: Fate,
    pub reason: Option<Reason>,
    pub status: JobStatus,
    /// Where its results come from.
    pub results_from: Option<Origin>,
    pub formats: BTreeSet<String>,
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

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Reason {
    NoTests,
    CutOff,
    NoLog,
    EmptyLog,
    LogRemoved,
    Unreadable,
    OnlyTotals,
    OnlyFailures,
    TooCoarse,
    SeveralJobs,
    Unordered,
    Ignored,
}

impl Reason {
    pub fn explanation(self) -> &'static str {
        match self {
            Self::NoTests => {
                "no test results: it ran no tests, failed before them, or uses a runner that is not read"
            }
            Self::CutOff => "cut off before any test result",
            Self::NoLog => "no log or report was found for it",
            Self::EmptyLog => "its log is empty",
            Self::LogRemoved => "the service removed its log",
            Self::Unreadable => "its files are damaged; fetch them again",
            Self::OnlyTotals => {
                "only totals are printed; keep its XML reports, or have the runner name each test (NUnit: labels; Surefire: printSummary)"
            }
            Self::OnlyFailures => {
                "only failures are named, so it would look 100% failing; keep its XML reports, or have the runner name each test (NUnit: labels; Maven: no -q)"
            }
            Self::TooCoarse => {
                "only whole suites are printed; keep its XML reports, or use --granularity suite"
            }
            Self::SeveralJobs => {
                "its logs are those of different jobs; give each a BUILD/VARIANT folder"
            }
            Self::Unordered => {
                "its build has no number or start time that places it among the others; number the builds' folders"
            }
            Self::Ignored => "a rule in failfirst.toml ignores its variant",
        }
    }
}

impl Audit {
    pub(super) fn of(
        project: &str,
        entries: &[Entry],
        history: &History,
        rules: &VariantRules,
    ) -> Self {
        let mut reasons = BTreeMap::new();
        for reason in entries.iter().filter_map(|entry| entry.evidence.set_aside) {
            *reasons.entry(reason).or_insert(0) += 1;
        }
        let used = || entries.iter().filter(|entry| entry.is_used());
        let variants = history.variants().map(|variant| {
            let name = history.variant_name(variant);
            VariantAudit::of(name, used().filter(|entry| entry.variant.as_deref() == Some(name)))
        });

        let mut jobs: Vec<JobAudit> = entries.iter().map(JobAudit::of).collect();
        // For reading only: this puts build 9 before build 10.
        jobs.sort_by_key(|job| job.build.len());
        Self {
            project: project.to_owned(),
            jobs_used: used().count(),
            jobs_set_aside: reasons.values().sum(),
            jobs_incomplete: used()
                .filter(|entry| entry.evidence.status == JobStatus::Incomplete)
                .count(),
            reasons: reasons
                .into_iter()
                .map(|(reason, jobs)| ReasonCount {
                    reason,
                    jobs,
                    explanation: reason.explanation(),
                })
                .collect(),
            variants: variants.collect(),
            warnings: warnings(entries, rules),
            stray_files: Vec::new(),
            jobs,
        }
    }
}

fn warnings(entries: &[Entry], rules: &VariantRules) -> Vec<String> {
    let found: BTreeSet<&str> = entries.iter().map(|entry| entry.tag.name.as_str()).collect();
    let unused = rules.unused(found.iter().copied()).into_iter();
    let mut warnings: Vec<_> =
        unused.map(|pattern| format!("the rule for \"{pattern}\" matches no variant")).collect();

    let used = || entries.iter().filter(|entry| entry.is_used());

    let mut seen = BTreeSet::new();
    if let Some(twin) = used()
        .find(|entry| entry.tag.name == DEFAULT_VARIANT && !seen.insert(&entry.record.build.name))
    {
        warnings.push(format!(
            "build {} has several jobs that show no variant, so they count as repeats of one; if they are not, give each a BUILD/VARIANT folder",
            twin.record.build.name
        ));
    }
    if let Some(entry) = used().find(|entry| entry.evidence.has_unreported_failures) {
        warnings.push(format!(
            "a log of build {} has failures that its reports lack, and only the reports count; keep every report, or none. The audit lists each",
            entry.record.build.name
        ));
    }
    warnings
}

impl VariantAudit {
    fn of<'a>(name: &str, entries: impl Iterator<Item = &'a Entry>) -> Self {
        let mut audit = Self {
            variant: name.to_owned(),
            found_as: BTreeSet::new(),
            attributes: BTreeMap::new(),
        };
        for Entry { tag, .. } in entries {
            audit.found_as.insert(tag.name.clone());
            for (key, value) in &tag.attributes {
                audit.attributes.entry(key.clone()).or_default().insert(value.clone());
            }
        }
        audit
    }
}

impl JobAudit {
    fn of(Entry { record, evidence, tag, variant }: &Entry) -> Self {
        Self {
            build: record.build.name.clone(),
            job: record.id.clone(),
            variant: variant.as_ref().unwrap_or(&tag.name).clone(),
            shard: tag.shard.clone(),
            fate: if evidence.set_aside.is_some() { Fate::SetAside } else { Fate::Used },
            reason: evidence.set_aside,
            status: evidence.status,
            results_from: evidence.origin,
            formats: evidence.formats.clone(),
            totals: evidence.totals,
            files: record.files.iter().map(|file| file.name.clone()).collect(),
            notes: evidence.notes.clone(),
        }
    }
}
