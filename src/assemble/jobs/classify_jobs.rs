//! Classifies all of a store's jobs: finds each one's build and variant (build configuration), and
//! whether it must be left out of the history.

use std::collections::{BTreeMap, HashSet};

use failfirst_engine::history::{earliest, order_builds};
use failfirst_engine::progress::Progress;
use failfirst_extractors::Granularity;
use foldhash::HashMap;

use super::build_index_entry::{JobEntry, JobVersion};
use super::builds_from_logs::correct_builds;
use super::set_aside_reason::SetAsideReason;
use super::summary::JobSummary;
use super::variants::tag_jobs;
use crate::assemble::error::Error;
use crate::assemble::results::{Level, LevelVotes};
use crate::common::config::Config;
use crate::common::parallel;
use crate::store::{JobRecord, Store, digest};

/// A store's jobs, each with its build and variant (build configuration).
pub struct ClassifiedJobs {
    /// The jobs, sorted by build name.
    pub entries: Vec<JobEntry>,
    pub level: Level,
    /// The votes that `level` was chosen from.
    pub votes: LevelVotes,
    /// How many jobs like the existing ones can be added before the variants must be detected
    /// again.
    pub append_limit: usize,
}

/// A rule that chooses what counts as one test, from the jobs' votes and the user's setting.
pub type LevelRule = fn(&LevelVotes, Option<Granularity>) -> Level;

/// Works out what counts as one test, and the build and variant (build configuration) of every job
/// in the store. Only the jobs whose summaries are not cached are read.
pub fn classify(
    store: &Store,
    config: &Config,
    choose_level: LevelRule,
    progress: &dyn Progress,
) -> Result<ClassifiedJobs, Error> {
    let as_set = Level::of_setting(config.granularity);
    let jobs = classify_at(&as_set, store, config, progress)?;
    let level = choose_level(&jobs.votes, config.granularity);
    if level == as_set { Ok(jobs) } else { classify_at(&level, store, config, progress) }
}

fn classify_at(
    level: &Level,
    store: &Store,
    config: &Config,
    progress: &dyn Progress,
) -> Result<ClassifiedJobs, Error> {
    let records = store.cached_jobs()?;
    let versions = parallel::map(&records, |job| JobVersion::of(job, store, level));
    let keys: Vec<_> = versions.iter().map(|version| version.fingerprint.clone()).collect();
    // Each level has its own table, so that using one does not evict another.
    let table = format!("job-summaries-{}", digest(level));
    let read = |index: usize| JobSummary::read(store, &records[index], level);
    let summaries = store.cache().memoize(&table, &keys, progress, read)?;

    let jobs = records.into_iter().zip(summaries).zip(versions);
    let mut entries: Vec<_> =
        jobs.map(|((record, summary), version)| JobEntry::new(record, summary, version)).collect();
    correct_builds(entries.iter_mut().map(|entry| (&mut entry.record, &entry.summary)));
    entries.sort_by(|one, other| one.record.build.name.cmp(&other.record.build.name));

    let jobs: Vec<_> = entries.iter().map(|entry| (&entry.record, &entry.summary)).collect();
    let (tags, append_limit) = tag_jobs(&jobs, &config.variants);
    for (entry, tag) in entries.iter_mut().zip(tags) {
        let variant = config.variants.apply(&tag.name)?.map(str::to_owned);
        entry.set_variant(tag, variant);
    }
    set_aside_recorded(&mut entries);
    set_aside_unordered(&mut entries);
    let mut votes = LevelVotes::default();
    entries.iter().filter(|job| job.is_used()).for_each(|job| votes.add(&job.summary.votes));
    Ok(ClassifiedJobs { entries, level: level.clone(), votes, append_limit })
}

/// Leaves out of the history each downloaded job whose results `failfirst record` also saved, so
/// that the job counts once.
fn set_aside_recorded(entries: &mut [JobEntry]) {
    let mut recorded: HashMap<&str, Vec<&JobRecord>> = HashMap::default();
    for JobEntry { record, .. } in entries.iter().filter(|entry| entry.is_used()) {
        let keys = [Some(&record.build.name), record.build.commit.as_ref()];
        for key in keys.into_iter().flatten().filter(|_| record.recording.is_some()) {
            recorded.entry(key).or_default().push(record);
        }
    }
    let was_recorded = |JobEntry { record, .. }: &JobEntry| {
        let keys = [Some(&record.build.name), record.build.commit.as_ref()];
        let mut near = keys.into_iter().flatten().filter_map(|key| recorded.get(&**key)).flatten();
        record.recording.is_none() && near.any(|recorded| recorded.is_recording_of(record))
    };
    let duplicates: Vec<_> = entries.iter().map(was_recorded).collect();
    for (entry, _) in entries.iter_mut().zip(duplicates).filter(|&(_, was_recorded)| was_recorded) {
        entry.summary.set_aside = Some(SetAsideReason::Recorded);
    }
}

/// Leaves out of the history the jobs of each build that has neither a number nor a start time to
/// sort it by.
fn set_aside_unordered(entries: &mut [JobEntry]) {
    let mut starts = BTreeMap::new();
    for entry in entries.iter().filter(|entry| entry.is_used()) {
        let start = starts.entry(entry.record.build.name.as_str()).or_default();
        *start = earliest(*start, entry.summary.started_at);
    }
    let starts: Vec<_> = starts.into_iter().collect();
    let unordered: HashSet<String> =
        order_builds(&starts).1.into_iter().map(|build| starts[build].0.to_owned()).collect();
    for entry in entries.iter_mut().filter(|entry| unordered.contains(&entry.record.build.name)) {
        entry.summary.set_aside.get_or_insert(SetAsideReason::Unordered);
    }
}
