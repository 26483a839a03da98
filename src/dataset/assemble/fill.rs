//! The second pass: reads the results of a stretch of builds into a history.

use std::collections::hash_map::Entry as Slot;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use foldhash::HashMap;
use indexmap::IndexMap;
use rayon::prelude::*;

use super::weigh::Entry;
use super::{Error, Layout, Reason, evidence, merge};
use crate::history::{self, Builder, History, JobStatus, Recalled, Snapshot};
use crate::store::{self, Bearing, BuildRecord, digest};

type Contents = (Vec<merge::Merged>, BTreeSet<String>);

impl Layout<'_> {
    /// Adds these builds to what `builder` has. Only one batch of jobs' printed results is in
    /// memory at a time.
    pub fn history(
        &self,
        builds: Range<usize>,
        mut builder: Builder,
        with_coverage: bool,
    ) -> Result<History, Error> {
        let (mut jobs, mut shelved) = (Vec::new(), HashMap::default());
        for (build, position) in self.held(builds.clone()).iter().zip(builds) {
            let BuildRecord { commit, branch, pull_request, started_at: created_at, name, .. } =
                self.describe(build);
            let change = self.read_change(&name)?;
            let bearing = with_coverage.then(|| self.bearing(&name, position)).flatten();
            let coverage =
                bearing.map(|bearing| self.recall(&bearing, &mut shelved)).transpose()?;
            let (id, details) = builder.build(&name);
            *details =
                history::Build { name, commit, branch, pull_request, created_at, change, coverage };
            builder.position_build(id, position as u64);
            for (variant, parts) in &build.jobs {
                jobs.push((variant, Vec::from_iter(parts.iter().map(|&part| &self.entries[part]))));
            }
        }
        for batch in jobs.chunks(4 * rayon::current_num_threads()) {
            let merged = batch.par_iter().map(|(_, parts)| self.merge_results(parts));
            for ((variant, parts), merged) in batch.iter().zip(merged.collect::<Vec<_>>()) {
                add_job(&mut builder, variant, parts, merged?);
            }
        }
        Ok(builder.finish()?)
    }

    /// Many builds go by one coverage, which is checked once and kept in `shelved`.
    fn recall(
        &self,
        Bearing { files, carried }: &Bearing,
        shelved: &mut HashMap<String, Snapshot>,
    ) -> Result<Recalled, store::Error> {
        let snapshot = match shelved.entry(digest(files)) {
            Slot::Occupied(known) => known.into_mut(),
            Slot::Vacant(slot) => slot.insert(self.store.shelve_coverage(files)?),
        };
        Ok(Recalled { snapshot: snapshot.clone(), carried: self.store.change(carried.as_ref())? })
    }

    /// The results and deferred tests of the shards and attempts that make one build of one variant.
    fn merge_results(&self, parts: &[&Entry]) -> Result<Contents, store::Error> {
        let granularity = self.config.granularity;
        let is_recorded = parts.iter().any(|part| part.record.recording.is_some());
        let mut runs = IndexMap::new();
        let mut all_deferred = BTreeSet::new();
        for part in parts.iter().filter(|part| part.is_used()) {
            let (results, deferred) = evidence::results(self.store, &part.record, granularity)?;
            let run = runs.entry(is_recorded.then(|| part.record.run_key()));
            let run = run.or_insert_with(|| merge::Merger::new(granularity));
            run.add(results, part.tag.shard.as_deref());
            all_deferred.extend(deferred);
        }
        let mut merger = merge::Merger::new(granularity);
        runs.into_values().for_each(|run| merger.add_separate_run(run));
        Ok((merger.finish(), all_deferred))
    }
}

fn add_job(builder: &mut Builder, variant: &str, parts: &[&Entry], (merged, deferred): Contents) {
    let (build, _) = builder.build(&parts[0].record.build.name);
    let results: Vec<_> = merged.into_iter().map(|merged| merged.intern(builder)).collect();
    let deferred = deferred.iter().map(|name| builder.test(name).0).collect();
    let variant = builder.variant(variant);
    let job = builder.job(build, variant);
    results.into_iter().for_each(|result| job.add(result, None));
    job.defer(deferred);
    parts.iter().for_each(|part| job.note_start(part.start()));
    job.note_status(status(parts));
}

/// A shard did as well as its best attempt, and the job as badly as its worst shard. One that has
/// not reported leaves the job incomplete. What was recorded in several calls is no new attempt.
fn status(parts: &[&Entry]) -> Option<JobStatus> {
    let mut shards: BTreeMap<_, JobStatus> = BTreeMap::new();
    for part in parts.iter().filter(|part| part.evidence.set_aside != Some(Reason::Recorded)) {
        let status = if part.is_used() { part.evidence.status } else { JobStatus::Incomplete };
        let so_far = shards.entry((&part.tag.name, &part.tag.shard)).or_insert(status);
        *so_far =
            if part.record.recording.is_some() { status.max(*so_far) } else { status.min(*so_far) };
    }
    let lacks_shards = parts.iter().any(|part| part.tag.shard_count() > Some(shards.len()));
    shards.into_values().chain(lacks_shards.then_some(JobStatus::Incomplete)).max()
}
