//! A job's entry in the build index: its stored record, a summary of its files, and its variant
//! (build configuration).

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::set_aside_reason::SetAsideReason;
use super::summary::JobSummary;
use super::variants::VariantTag;
use crate::assemble::results::Level;
use crate::store::{JobRecord, Store, digest};

/// Everything that the build index knows of one job, short of its results.
#[derive(Serialize, Deserialize)]
pub struct JobEntry {
    /// The job's record, with its build corrected by what its log prints.
    pub record: JobRecord,
    /// The name of the build that the job is stored under. It differs from `record.build.name` if
    /// the job's log shows that it belongs to another build.
    pub stored_build: String,
    pub summary: JobSummary,
    pub version: JobVersion,
    pub tag: VariantTag,
    /// The name of the job's variant (build configuration), after the rules in `failfirst.toml` are
    /// applied. `None` if a rule ignores the job.
    pub variant: Option<String>,
    /// The variant (build configuration) of each environment, such as a browser, that the job ran
    /// its tests in. Empty unless the job's results are split by environment.
    #[serde(skip)]
    pub environments: BTreeMap<Option<String>, EnvironmentVariant>,
    /// The distinct names of the variants in `environments`, except those that a rule in
    /// `failfirst.toml` ignores.
    #[serde(skip)]
    pub environment_variants: BTreeSet<String>,
}

/// Identifies the inputs that a job's results are computed from.
#[derive(Serialize, Deserialize)]
pub struct JobVersion {
    /// A hash of the job's record, of `missing_files`, and of whether tests are tracked as cases or
    /// as suites.
    pub fingerprint: String,
    /// The name of each of the job's files that the store lacks, and whether `store check` has
    /// reported it lost.
    missing_files: Vec<(String, bool)>,
}

/// The variant (build configuration) that a job's results from one environment, such as one
/// browser, belong to.
pub struct EnvironmentVariant {
    /// The variant's name as it was detected, before the rules in `failfirst.toml` are applied.
    pub found_as: String,
    /// The variant's name after the rules in `failfirst.toml` are applied. `None` if a rule ignores
    /// the variant.
    pub name: Option<String>,
}

impl JobVersion {
    /// Hashes a job's record and notes which of its files the store lacks, so that a later change
    /// to either can be detected.
    pub fn of(job: &JobRecord, store: &Store, level: &Level) -> Self {
        let missing_files = missing_files(job, store);
        Self { fingerprint: digest(&(job, level, &missing_files)), missing_files }
    }
}

impl JobEntry {
    /// Creates a job's entry under the build that its record names. Its variant (build
    /// configuration) is set later.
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

    /// Sets the job's variant (build configuration): `tag` as it was detected, and `variant` after
    /// the rules in `failfirst.toml`. `None` means that a rule ignores the job, which is then left
    /// out of the history.
    pub(super) fn set_variant(&mut self, tag: VariantTag, variant: Option<String>) {
        if variant.is_none() {
            self.summary.set_aside = Some(SetAsideReason::Ignored);
        }
        self.tag = tag;
        self.variant = variant;
    }

    /// Whether the new `job` is sure to get the same variant (build configuration) as this one.
    /// Both must come from `failfirst record`, since the variant of such a job depends only on its
    /// name, workflow and shard.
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

    /// Returns the names of the variants (build configurations) that the job's results belong to,
    /// each once.
    pub fn variants(&self) -> impl Iterator<Item = &String> {
        let own = self.variant.iter().filter(|_| self.environments.is_empty());
        own.chain(&self.environment_variants)
    }

    /// Returns the variant (build configuration) that the job's results from one environment, such
    /// as a browser, belong to. Returns `None` if a rule in `failfirst.toml` ignores that variant.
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

    /// Returns when the job started, or `None` if that is unknown or the job is left out of the
    /// history.
    pub fn start(&self) -> Option<Timestamp> {
        self.summary.started_at.filter(|_| self.is_used())
    }
}

fn missing_files(job: &JobRecord, store: &Store) -> Vec<(String, bool)> {
    let missing = job.files.iter().chain(&job.source_tests).filter(|file| !store.has_file(file));
    missing.map(|file| (file.name.clone(), store.is_reported_lost(file))).collect()
}
