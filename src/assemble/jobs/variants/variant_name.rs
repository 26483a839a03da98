//! Derives the initial name of a job's variant (build configuration), from the job's own name or
//! from its attributes, such as its JDK.

use std::collections::{BTreeMap, BTreeSet};

use failfirst_engine::history::DEFAULT_VARIANT;
use failfirst_extractors::JobFacts;
use serde::{Deserialize, Serialize};

use crate::assemble::jobs::summary::JobSummary;
use crate::common::config::VariantRules;
use crate::common::secrets::{self, MASK, mask, mask_variable};
use crate::store::JobRecord;

/// A job's variant (a build configuration, such as `linux-jdk17`) as it was detected, before the
/// rules in `failfirst.toml` rename, merge or ignore it.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct VariantTag {
    /// The variant's name, with credentials masked.
    pub name: String,
    /// The credentials that were masked in the name. They must never leave the store.
    pub(super) credentials: Vec<String>,
    /// The job's shard, such as `1/3`.
    pub shard: Option<String>,
    /// The job's attributes and distinguishing variables, with credentials masked.
    pub attributes: BTreeMap<String, String>,
    /// Whether a number was appended to the variant's name, because only the job's position in its
    /// build tells it from other jobs.
    pub is_numbered: bool,
}

impl VariantTag {
    /// Returns the number of shards, if the job's shard states it.
    pub fn shard_count(&self) -> Option<usize> {
        self.shard.as_ref()?.rsplit_once(['/', ' '])?.1.parse().ok()
    }

    /// Returns `text` with its credentials masked, for use in the variant's name, and adds those
    /// credentials to `self.credentials`.
    pub(super) fn mask(&mut self, text: &str) -> String {
        self.credentials.extend(secrets::credentials(text).map(str::to_owned));
        mask(text).into_owned()
    }

    /// Formats an environment variable as `KEY=value` with its credentials masked, for use in the
    /// variant's name. Returns `None` if its value is nothing but a credential, since builds of
    /// pull requests often lack those.
    pub(super) fn mask_variable(&mut self, key: &str, value: &str) -> Option<String> {
        let masked = mask_variable(key, value);
        let hidden = secrets::credentials_of_variable(key, value);
        self.credentials.extend(hidden.map(|credential| format!("{key}={credential}")));
        (masked != MASK).then(|| format!("{key}={masked}"))
    }
}

/// A job's stored record and the summary of its files, which are all that is needed to detect its
/// variant (build configuration).
pub(super) type Job<'a> = (&'a JobRecord, &'a JobSummary);
type Values = BTreeMap<String, String>;

/// Returns an initial variant (build configuration) for each job. It is named after the job or, if
/// the job has no name, after its toolchain and the attributes and environment variables that
/// differ between jobs.
pub(super) fn initial_tags(jobs: &[Job], rules: &VariantRules) -> Vec<VariantTag> {
    let attributes = differing_keys(jobs, |facts| &facts.attributes);
    let variables = differing_keys(jobs, |facts| &facts.env);

    let tag = |(record, summary): &Job| {
        let facts = &summary.facts;
        let is_toolchain = |key: &String| facts.toolchain.as_ref() == Some(key);
        let kept = |(key, _): &(&String, &String)| !rules.ignores_attribute(key);
        let mut shown: Vec<_> = facts.attributes.iter().filter(kept).collect();
        shown.retain(|(key, _)| is_toolchain(key) || attributes.contains(key));
        shown.sort_by_key(|(key, _)| !is_toolchain(key));
        let env = facts.env.iter().filter(kept).filter(|(key, _)| variables.contains(key));

        let mut tag = VariantTag::default();
        let name = given_name(record, facts).map(|name| tag.mask(name)).unwrap_or_else(|| {
            let mut words: Vec<_> = shown.iter().map(|(_, value)| tag.mask(value)).collect();
            words.extend(env.clone().filter_map(|(key, value)| tag.mask_variable(key, value)));
            words.join(" ")
        });
        tag.name = (if name.trim().is_empty() { DEFAULT_VARIANT } else { name.trim() }).to_owned();
        let attributes = facts.attributes.iter().map(|(key, value)| (key, mask(value)));
        let env = env.map(|(key, value)| (key, mask_variable(key, value)));
        let env = env.filter(|(_, value)| value != MASK);
        tag.attributes =
            attributes.chain(env).map(|(key, value)| (key.clone(), value.into_owned())).collect();
        tag
    };
    jobs.iter().map(tag).collect()
}

/// Names the unnamed jobs after the only Jenkins stage that ever has a report, if there is just
/// one. A build that fails before it publishes a report shows no stage.
pub(super) fn name_after_only_stage(jobs: &[Job], tags: &mut [VariantTag]) {
    let staged = jobs.iter().map(|(record, _)| record).filter(|record| record.is_stage);
    let stages: BTreeSet<&String> = staged.filter_map(|record| record.name.as_ref()).collect();
    if let [only] = stages.into_iter().collect::<Vec<_>>()[..] {
        let unnamed = jobs.iter().zip(tags).filter(|((record, _), _)| record.name.is_none());
        unnamed.for_each(|(_, tag)| {
            tag.credentials.clear();
            tag.name = tag.mask(only);
        });
    }
}

/// Returns the attribute or variable keys whose value differs between the jobs of some build.
///
/// A job with no results may have died early, or may be a deployment. So its lack of a key does not
/// count, nor does a value that no job with results ever has. Jobs from `failfirst record` have no
/// keys, and are skipped.
pub(super) fn differing_keys<'a>(
    jobs: &[Job<'a>],
    values: impl Fn(&JobFacts) -> &Values,
) -> BTreeSet<&'a String> {
    let jobs: Vec<_> = jobs.iter().filter(|(record, _)| record.recording.is_none()).collect();
    let with_results = jobs.iter().filter(|(_, job)| job.origin.is_some());
    let tested: BTreeSet<_> = with_results.flat_map(|(_, job)| values(&job.facts)).collect();
    let mut keys = BTreeSet::new();
    for build in jobs.chunk_by(|(one, _), (other, _)| one.build.name == other.build.name) {
        let tested_jobs = build.iter().filter(|(_, job)| job.origin.is_some()).count();
        // For each key: its first value, and the number of jobs with results that have it.
        let mut seen: BTreeMap<&String, (&String, usize)> = BTreeMap::new();
        for (_, job) in build {
            for (key, value) in values(&job.facts).iter().filter(|pair| tested.contains(pair)) {
                let (first, holders) = seen.entry(key).or_insert((value, 0));
                *holders += usize::from(job.origin.is_some());
                keys.extend((*first != value).then_some(key));
            }
        }
        seen.retain(|_, (_, holders)| (1..tested_jobs).contains(holders));
        keys.extend(seen.into_keys());
    }
    keys
}

/// Returns a key for finding jobs of one name that clash: their build, their shard, and the
/// attributes that `failfirst.toml` ignores. Jobs with equal keys need telling apart. Jobs of one
/// build with different keys are meant to be merged.
pub(super) fn collision_key<'a>(
    &(record, job): &Job<'a>,
    tag: &'a VariantTag,
    rules: &VariantRules,
) -> impl Ord + use<'a> {
    let all = job.facts.attributes.iter().chain(&job.facts.env);
    let ignored: Vec<_> = all.filter(|(key, _)| rules.ignores_attribute(key)).collect();
    (&record.build.name, &tag.shard, ignored)
}

/// Returns a job's name, from its record or else from its log. GitHub truncates long names, so the
/// log's name is preferred if it completes the record's.
fn given_name<'a>(record: &'a JobRecord, facts: &'a JobFacts) -> Option<&'a str> {
    let stem = record.name.as_deref().and_then(|name| name.strip_suffix("..."));
    let whole =
        facts.name.as_deref().filter(|name| stem.is_some_and(|stem| name.starts_with(stem)));
    whole.or(record.name.as_deref()).or(facts.name.as_deref())
}
