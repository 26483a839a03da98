//! Works out each job's variant, from its name or else from its log's preamble.

use std::collections::{BTreeMap, BTreeSet};

use failfirst_extractors::JobFacts;

use super::Evidence;
use crate::config::VariantRules;
use crate::history::DEFAULT_VARIANT;
use crate::store::JobRecord;

/// A job's variant as found, before any renaming.
pub(super) struct Tag {
    pub(super) name: String,
    /// Such as `1/3`.
    pub(super) shard: Option<String>,
    pub(super) attributes: BTreeMap<String, String>,
}

type Values = BTreeMap<String, String>;

/// `jobs` must be sorted by build.
pub(super) fn tag(jobs: &[(JobRecord, Evidence)], rules: &VariantRules) -> Vec<Tag> {
    let attributes = differing(jobs, |facts| &facts.attributes);
    let variables = differing(jobs, |facts| &facts.env);

    let tag = |(record, evidence): &(JobRecord, Evidence)| {
        let facts = &evidence.facts;
        let is_toolchain = |key: &String| facts.toolchain.as_ref() == Some(key);
        let kept = |(key, _): &(&String, &String)| !rules.ignores_attribute(key);
        let mut shown: Vec<_> = facts.attributes.iter().filter(kept).collect();
        shown.retain(|(key, _)| is_toolchain(key) || attributes.contains(key));
        shown.sort_by_key(|(key, _)| !is_toolchain(key));
        let env = facts.env.iter().filter(kept).filter(|(key, _)| variables.contains(key));

        let words = shown.iter().map(|(_, value)| (*value).clone());
        let described = words
            .chain(env.clone().map(|(key, value)| format!("{key}={value}")))
            .collect::<Vec<_>>()
            .join(" ");
        let given = record.name.as_deref().or(facts.name.as_deref());
        let (name, shard) = given.map_or((described.as_str(), None), split_shard);
        let attributes =
            facts.attributes.iter().chain(env).map(|(key, value)| (key.clone(), value.clone()));
        Tag {
            name: super::merge::printable(if name.trim().is_empty() {
                DEFAULT_VARIANT
            } else {
                name
            }),
            shard: shard.map(str::to_owned),
            attributes: attributes.collect(),
        }
    };
    jobs.iter().map(tag).collect()
}

/// The keys whose value differs between the jobs of some build.
///
/// A job with no results may have died early, or may be a deployment. So its lack of a key does not
/// count, nor does a value that no job with results ever has.
fn differing(
    jobs: &[(JobRecord, Evidence)],
    values: impl Fn(&JobFacts) -> &Values,
) -> BTreeSet<&String> {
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
        keys.extend(
            seen.into_iter()
                .filter(|(_, (_, holders))| (1..tested_jobs).contains(holders))
                .map(|(key, _)| key),
        );
    }
    keys
}

/// GitLab names the shards of `test` as `test 1/3`.
fn split_shard(name: &str) -> (&str, Option<&str>) {
    let is_shard = |word: &str| {
        let numbers = word
            .split_once('/')
            .and_then(|(index, of)| index.parse::<u16>().ok().zip(of.parse::<u16>().ok()));
        numbers.is_some_and(|(index, of)| (1..=of).contains(&index))
    };
    match name.rsplit_once(' ') {
        Some((variant, shard)) if is_shard(shard) => (variant, Some(shard)),
        _ => (name, None),
    }
}
