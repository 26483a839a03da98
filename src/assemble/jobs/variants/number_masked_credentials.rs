//! Separates jobs whose names differ only in masked credentials.
//!
//! Two credentials tell variants apart only if some build used both. Otherwise one has replaced the
//! other. So each credential, from the oldest on, gets the lowest number that no credential it ever
//! ran beside has. A number reveals nothing of its credential, and later builds do not change it.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use failfirst_engine::history::order_builds;
use indexmap::IndexMap;

use super::variant_name::{Job, VariantTag, collision_key};
use crate::common::config::VariantRules;
use crate::common::secrets::numbered;

/// Appends a number to the variant names in `tags` that are equal only because their credentials
/// are masked. Returns whether any name was used with more than one credential.
pub(super) fn number(jobs: &[Job], tags: &mut [VariantTag], rules: &VariantRules) -> bool {
    if tags.iter().all(|tag| tag.credentials.is_empty()) {
        return false;
    }
    let mut by_name: BTreeMap<String, Vec<usize>> = BTreeMap::new();
    for index in oldest_first(jobs) {
        by_name.entry(tags[index].name.clone()).or_default().push(index);
    }
    let mut has_several = false;
    for (name, indexes) in &by_name {
        let first = &tags[indexes[0]].credentials;
        if indexes.iter().all(|&index| tags[index].credentials == *first) {
            continue;
        }
        has_several = true;
        let names = (1..).map(|number| numbered(name, number));
        let free = names.filter(|new| new == name || !by_name.contains_key(new));
        for (index, rank) in ranks(jobs, tags, indexes, rules) {
            tags[index].name = free.clone().nth(rank).expect("the numbers never end");
        }
    }
    has_several
}

/// Numbers, from 0, the credentials of the jobs at `indexes`, whose masked names are equal.
/// Credentials that were used side by side in a build get different numbers. Returns each job's
/// index with its number.
fn ranks(
    jobs: &[Job],
    tags: &[VariantTag],
    indexes: &[usize],
    rules: &VariantRules,
) -> Vec<(usize, usize)> {
    let mut users: IndexMap<&[String], Vec<usize>> = IndexMap::new();
    for &index in indexes {
        users.entry(&tags[index].credentials).or_default().push(index);
    }
    let key = |&index: &usize| collision_key(&jobs[index], &tags[index], rules);
    let mut taken: BTreeMap<_, BTreeSet<usize>> = BTreeMap::new();
    let mut ranks = Vec::new();
    for users in users.values() {
        let beside: HashSet<usize> =
            users.iter().filter_map(|user| taken.get(&key(user))).flatten().copied().collect();
        let rank = (0..).find(|rank| !beside.contains(rank)).expect("the numbers never end");
        for user in users {
            taken.entry(key(user)).or_default().insert(rank);
            ranks.push((*user, rank));
        }
    }
    ranks
}

/// Returns the jobs' indexes, oldest build first, and within a build in the order of the CI service
/// or folder that they came from. Jobs with no results come last.
fn oldest_first(jobs: &[Job]) -> Vec<usize> {
    let builds = jobs.chunk_by(|(one, _), (next, _)| one.build.name == next.build.name);
    let start = |build: &[Job]| build.iter().filter_map(|(_, job)| job.started_at).min();
    let builds: Vec<_> = builds.map(|build| (&*build[0].0.build.name, start(build))).collect();
    let (ordered, unordered) = order_builds(&builds);
    let names = ordered.into_iter().chain(unordered).map(|build| builds[build].0);
    let positions: HashMap<&str, usize> = names.zip(0..).collect();

    let mut indexes: Vec<usize> = (0..jobs.len()).collect();
    indexes.sort_by_cached_key(|&index| {
        let (record, summary) = &jobs[index];
        // A recorded job's id is a hash, so its time is used. Other ids are usually numbers.
        let recorded_at = record.recording.as_ref().and(record.started_at);
        let in_build = (record.lane, recorded_at, record.id.parse::<u64>().ok(), &record.id);
        (summary.origin.is_none(), positions[record.build.name.as_str()], in_build)
    });
    indexes
}
