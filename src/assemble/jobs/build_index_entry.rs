//! A job's entry in the build index: its record, its summary and its variant.

use std::collections::{BTreeMap, BTreeSet};

use failfirst_extractors::Granularity;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::set_aside_reason::SetAsideReason;
use super::summary::JobSummary;
use super::variants::VariantTag;
use crate::store::{JobRecord, Store, digest};

/// Everything that the build index knows of one job, short of its results.
#[derive(Serialize, Deserialize)]
pub struct JobEntry {
    /// The job's record, with its build corrected by what its log prints.
    pub record: JobRecord,
    /// The name of the job's build in the store, before any such correction.
    pub stored_build: String,
    pub summary: JobSummary,
    pub version: JobVersion,
    pub tag: VariantTag,
    /// The job's variant after the user's rules. `None` if a rule ignores it.
    pub variant: Option<String>,
    /// The variant of each of the job's environments. Empty unless they are variants of their own.
    #[serde(skip)]
    pub environments: BTreeMap<Option<String>, EnvironmentVariant>,
    /// The distinct variants in `environments` that no rule ignores.
    #[serde(skip)]
    pub environment_variants: BTreeSet<String>,
}

/// Identifies the inputs that a job's results are computed from.
#[derive(Serialize, Deserialize)]
pub struct JobVersion {
    /// A hash of the job's record, the granularity and `missing_files`.
    pub fingerprint: String,
    /// The name of each file that the store lacks, and whether `store check` has reported it.
    missing_files: Vec<(String, bool)>,
}

/// The variant that one environment's results belong to.
pub struct EnvironmentVariant {
    /// The variant's name before the user's rules.
    pub found_as: String,
    /// The variant's name after the rules. `None` if a rule ignores it.
    pub name: Option<String>,
}

impl JobVersion {
    /// Identifies a job as the store has it now.
    pub fn of(job: &JobRecord, store: &Store, granularity: Option<Granularity>) -> Self {
        let missing_files = missing_files(job, store);
        Self { fingerprint: digest(&(job, granularity, &missing_files)), missing_files }
    }
}

impl JobEntry {
    /// Creates the entry of a job in its stored build, with no variant yet.
    pub(super) fn new(record: JobRecord, summary: JobSummary, version: JobVersion) -> Self {
        Self {
            stored_build: record.build.name.clone(),
            record,
            summary,
            version,
            tag: VariantTag::default(),
            variant: None,
            environments: BTreeMap::new(),
            environment_variants: BTreeSet::new(),
        }
    }

    /// Sets the job's variant. With none, a rule ignores the job, and it is set aside.
    pub(super) fn set_variant(&mut self, tag: VariantTag, variant: Option<String>) {
        if variant.is_none() {
            self.summary.set_aside = Some(SetAsideReason::Ignored);
        }
        self.tag = tag;
        self.variant = variant;
    }

    /// Whether a new job is sure to get this job's variant. Both must be recorded, since the
    /// variant of a recorded job depends only on its name, workflow and shard.
    pub fn is_template_for(&self, job: &JobRecord) -> bool {
        fn keys(job: &JobRecord) -> Option<impl PartialEq> {
            Some((&job.name, &job.workflow, &job.recording.as_ref()?.shard))
        }
        keys(job).is_some() && keys(job) == keys(&self.record) && self.summary.origin.is_some()
    }

    /// Builds a new job's entry, reusing this job's variant.
    pub fn entry_for(&self, record: JobRecord, summary: JobSummary, version: JobVersion) -> Self {
        let mut entry = Self::new(record, summary, version);
        entry.set_variant(self.tag.clone(), self.variant.clone());
        entry
    }

    /// Whether none of the job's files has been lost or restored since the entry was made.
    pub fn has_same_files(&self, store: &Store) -> bool {
        self.version.missing_files == missing_files(&self.record, store)
    }

    /// Whether the job is part of the history, and not set aside.
    pub fn is_used(&self) -> bool {
        self.summary.set_aside.is_none()
    }

    /// Returns the variants that the job's results belong to, each once.
    pub fn variants(&self) -> impl Iterator<Item = &String> {
        let own = self.variant.iter().filter(|_| self.environments.is_empty());
        own.chain(&self.environment_variants)
    }

    /// Returns the variant of the job's results in one environment, unless a rule ignores it.
    pub fn variant_in(&self, environment: &Option<String>) -> Option<&String> {
        self.environments.get(environment).map_or(&self.variant, |split| &split.name).as_ref()
    }

    /// Returns a key that is equal for the attempts at one job, among the jobs of one build. A job
    /// with no name is known only by its id.
    pub fn retry_key(&self) -> impl Ord + std::hash::Hash {
        let record = &self.record;
        let name = record.name.as_ref().or(self.summary.facts.name.as_ref());
        let id = (name.is_none() && record.recording.is_none()).then_some(&record.id);
        (name, id, &record.workflow, record.lane, &self.tag.shard, record.run_key())
    }

    /// Returns when the job started, unless it is set aside.
    pub fn start(&self) -> Option<Timestamp> {
        self.summary.started_at.filter(|_| self.is_used())
    }
}

fn missing_files(job: &JobRecord, store: &Store) -> Vec<(String, bool)> {
    let missing = job.files.iter().filter(|file| !store.has_file(file));
    missing.map(|file| (file.name.clone(), store.is_reported_lost(file))).collect()
}
